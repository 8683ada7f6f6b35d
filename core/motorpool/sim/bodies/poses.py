"""Keeps a body's quaternion, yaw and heading in step, and moves loads with their carriers."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Quadruple, multiply, sin_cos, turned, yaw_of
from motorpool.sim.state import BodyState


@inlined
def set_rotation(body: BodyState, rotation: Quadruple) -> None:
    body.qx, body.qy, body.qz, body.qw = rotation
    body.yaw = yaw_of(rotation)
    body.heading_x, body.heading_z = sin_cos(body.yaw)


@kernel
def set_rotation_from_slopes(body: BodyState) -> None:
    """Build the quaternion from the heading and the two slopes, with no trigonometry."""
    sine, cosine = body.heading_x, body.heading_z
    # Each of these is a half-angle pair of some length. One division then makes the product unit.
    yaw = (0.0, sine, 0.0, 1.0 + cosine) if cosine >= 0.0 else (0.0, 1.0 - cosine, 0.0, sine)
    run = sqrt(1.0 + body.slope_ahead * body.slope_ahead)
    pitch = (-body.slope_ahead, 0.0, 0.0, 1.0 + run)
    roll = (0.0, 0.0, body.slope_right, run + sqrt(run * run + body.slope_right * body.slope_right))
    x, y, z, w = multiply(multiply(yaw, pitch), roll)
    scale = (-1.0 if w < 0.0 else 1.0) / sqrt(x * x + y * y + z * z + w * w)
    body.qx, body.qy, body.qz, body.qw = x * scale, y * scale, z * scale, w * scale


@kernel
def follow_carrier(body: BodyState, carrier: BodyState) -> None:
    frame = (carrier.qx, carrier.qy, carrier.qz, carrier.qw)
    x, y, z = turned(frame, (body.carried_x, body.carried_y, body.carried_z))
    body.x, body.y, body.z = carrier.x + x, carrier.y + y, carrier.z + z
    held = (body.carried_qx, body.carried_qy, body.carried_qz, body.carried_qw)
    set_rotation(body, multiply(frame, held))
    body.vx = carrier.vx + carrier.wy * z - carrier.wz * y
    body.vy = carrier.vy + carrier.wz * x - carrier.wx * z
    body.vz = carrier.vz + carrier.wx * y - carrier.wy * x
    body.wx, body.wy, body.wz = carrier.wx, carrier.wy, carrier.wz
    body.zone = carrier.zone


@kernel
def hold_in_place(body: BodyState, carrier: BodyState) -> None:
    """Record where `body` is now, in the carrier's frame."""
    inverse = (-carrier.qx, -carrier.qy, -carrier.qz, carrier.qw)
    offset = (body.x - carrier.x, body.y - carrier.y, body.z - carrier.z)
    body.carried_x, body.carried_y, body.carried_z = turned(inverse, offset)
    held = multiply(inverse, (body.qx, body.qy, body.qz, body.qw))
    body.carried_qx, body.carried_qy, body.carried_qz, body.carried_qw = held
