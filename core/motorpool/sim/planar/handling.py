"""How the controls change a planar body's velocity."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.maths.scalars import approach, clamp, length
from motorpool.sim.state import BodyState, ChassisParams, SimCounters, Tuning

Scales = tuple[float, float, float, float]
"""Multipliers of speed, acceleration, grip and steering."""

# Tires bite even in a slow slide, as if it were this much faster, so that the slide ends.
_BITE_SPEED = 0.1
MAX_SPEED = 1000.0
_MAX_YAW_RATE = 12.0
_MAX_STEER_ANGLE = 1.4


@kernel
def smooth_axes(
    body: BodyState, params: ChassisParams, steer: float, drive: float, dt: float
) -> None:
    body.steer = approach(body.steer, steer, params.steer_rate * dt)
    body.drive = approach(body.drive, drive, params.drive_rate * dt)


@kernel
def next_speed(
    speed: float,
    drive: float,
    handbrake: bool,
    params: ChassisParams,
    scales: Scales,
    drag: float,
    dt: float,
) -> float:
    """Drive asks for that share of top speed. Against the motion, it brakes and then reverses."""
    traction = min(scales[2], 1.0)
    slowing = params.coasting + params.drag * abs(speed) + drag
    if handbrake:
        return approach(speed, 0.0, (slowing + params.handbrake * traction) * dt)
    if drive * speed < 0.0:
        return approach(speed, 0.0, (slowing + params.braking * traction * abs(drive)) * dt)
    target = drive * scales[0] * (params.max_speed if drive > 0.0 else params.max_reverse_speed)
    if abs(speed) < abs(target):
        return approach(speed, target, params.acceleration * scales[1] * abs(drive) * dt)
    return approach(speed, target, slowing * dt)


@kernel
def share_of_top_speed(params: ChassisParams, speed: float) -> float:
    return min(abs(speed) / params.max_speed, 1.0) if params.max_speed > 0.0 else 0.0


@kernel
def pivot_yaw_rate(body: BodyState, params: ChassisParams, speed: float, scale: float) -> float:
    """The turn that steer asks of tracks, in rad/s."""
    share = 1.0 + (params.pivot_share_at_max_speed - 1.0) * share_of_top_speed(params, speed)
    return body.steer * params.pivot_rate * scale * share


@kernel
def set_steer_angle(body: BodyState, params: ChassisParams, speed: float, scale: float) -> None:
    pace = share_of_top_speed(params, speed)
    lock = params.steer_at_rest + (params.steer_at_max_speed - params.steer_at_rest) * pace
    body.steer_angle = clamp(body.steer * lock * scale, -_MAX_STEER_ANGLE, _MAX_STEER_ANGLE)


@kernel
def apply_controls(
    body: BodyState, params: ChassisParams, handbrake: bool, scales: Scales, drag: float, dt: float
) -> None:
    forward = body.vx * body.heading_x + body.vz * body.heading_z
    sideways = body.vx * body.heading_z - body.vz * body.heading_x
    set_steer_angle(body, params, forward, scales[3])
    if body.airborne:
        return
    forward = next_speed(forward, body.drive, handbrake, params, scales, drag, dt)
    bite = params.grip * scales[2] * dt
    slide_bite = bite * params.handbrake_grip if handbrake else bite
    sideways = approach(sideways, 0.0, (abs(sideways) + _BITE_SPEED) * slide_bite)
    body.vx = forward * body.heading_x + sideways * body.heading_z
    body.vz = forward * body.heading_z - sideways * body.heading_x
    body.drift = abs(sideways) / length(forward, sideways) if abs(sideways) > _BITE_SPEED else 0.0

    pull = body.flat_bias * params.flat_tire_pull * params.steer_at_max_speed
    sine, cosine = sin_cos(clamp(body.steer_angle + pull, -_MAX_STEER_ANGLE, _MAX_STEER_ANGLE))
    wanted = forward * sine / (cosine * params.wheelbase)
    if body.powered:
        wanted += pivot_yaw_rate(body, params, forward, scales[3])
    body.wy = approach(body.wy, wanted, (abs(body.wy - wanted) + _BITE_SPEED) * bite)


@inlined
def hold_envelope(
    body: BodyState, params: ChassisParams, scale: float, tuning: Tuning, counters: SimCounters
) -> None:
    """Cap the horizontal speed, whatever produced it."""
    limit = max(params.max_speed, params.max_reverse_speed) * scale * tuning.speed_envelope_slack
    limit = min(limit, MAX_SPEED)
    if body.vx * body.vx + body.vz * body.vz > limit * limit:
        share = limit / length(body.vx, body.vz)
        body.vx *= share
        body.vz *= share
        counters.envelope_clamps += 1
    body.wy = clamp(body.wy, -_MAX_YAW_RATE, _MAX_YAW_RATE)
