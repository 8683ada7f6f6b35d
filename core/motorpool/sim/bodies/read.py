"""Queries of bodies: one body's motion, and those near a point."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from motorpool.common.vectors import Vec3
from motorpool.sim.contacts.grid import slots_around
from motorpool.sim.inputs import live_input
from motorpool.sim.record_arrays import Array
from motorpool.sim.state import NO_TICK, BodyArrays, BodyState


class MotionState(NamedTuple):
    """A body's integrator state. `steer` and `drive` are the smoothed axes."""

    position: Vec3
    velocity: Vec3
    yaw: float
    yaw_rate: float
    steer: float
    drive: float
    handbrake: bool
    flags: int
    drift: float
    surface: int
    locomotion: int
    airborne: bool
    input_tick: int | None


def motion_state(body: BodyState, substep: int) -> MotionState:
    return MotionState(
        position=Vec3(body.x, body.y, body.z),
        velocity=Vec3(body.vx, body.vy, body.vz),
        yaw=body.yaw,
        yaw_rate=body.wy,
        steer=body.steer,
        drive=body.drive,
        handbrake=live_input(body, substep)[2],
        flags=body.flags,
        drift=body.drift,
        surface=body.surface,
        locomotion=body.locomotion,
        airborne=body.airborne,
        input_tick=None if body.input_tick == NO_TICK else body.input_tick,
    )


def near(views: BodyArrays, used: Array, zone: int, position: Vec3, radius: float) -> list[int]:
    """`used` is the rows of `bodies` to scan if the radius is too large for the grid."""
    x, y, z = position
    slots = slots_around(views, zone, x, z, radius)
    if slots is None:
        inside = (abs(used["x"] - x) <= radius) & (abs(used["z"] - z) <= radius)
        slots = (inside & (used["zone"] == zone)).nonzero()[0].tolist()
    found = []
    for slot in slots:
        body = views.bodies[slot]
        dx, dy, dz = body.x - x, body.y - y, body.z - z
        if sqrt(dx * dx + dy * dy + dz * dz) <= radius:
            found.append((body.entity_id, slot))
    return [slot for _, slot in sorted(found)]
