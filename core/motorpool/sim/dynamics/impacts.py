"""Sorts the body's contacts into impacts, which are reported, and drag, which can be read."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.state import HIT_VEHICLE, HIT_WALL, Rig
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.maths.vectors import dot, frame_of, plus, scaled, to_local
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import DYNAMICS, NOBODY, BodyArrays, BodyState, ChassisParams

_DRAG_SECONDS = 0.1
_LEAST_DRAG_SPEED = 0.05
# Square on, the middle of a side meets a wall. At an angle of a few degrees, a corner does.
_FAR = 20.0


@kernel
def note_contact(
    body: BodyState, rig: Rig, arm: Triple, normal: Triple, velocity: Triple, what: int, hard: bool
) -> None:
    """`velocity` is the body's at `arm`, against what it touches. An impact is left in the rig."""
    speed = sqrt(dot(velocity, velocity))
    if speed < _LEAST_DRAG_SPEED:
        return
    frame = frame_of(body)
    x, y, z = to_local(frame, arm)
    if -dot(velocity, normal) < rig.impact_threshold * speed:
        rig.drag_until, rig.drag_hard = rig.time + _DRAG_SECONDS, hard
        rig.drag_x, rig.drag_y, rig.drag_z = x, y + rig.cog_height, z
        rig.drag_vx, rig.drag_vy, rig.drag_vz = to_local(frame, velocity)
    elif (
        speed >= rig.impact_min_speed
        and rig.time >= rig.next_impact_time
        and not rig.impact_pending
    ):
        # Uneven, so that a tumble doesn't sound like a drum, and yet the same in every replay.
        chance = rig.steps * 40503 % 65536 / 32768.0 - 1.0
        wait = rig.impact_interval * (1.0 + rig.impact_interval_random * chance)
        rig.next_impact_time = rig.time + wait
        rig.impact_pending, rig.impact_with, rig.impact_hard = True, what, hard
        rig.impact_x, rig.impact_y, rig.impact_z = x, y + rig.cog_height, z
        rig.impact_vx, rig.impact_vy, rig.impact_vz = to_local(frame, velocity)


@kernel
def edge_toward(body: BodyState, params: ChassisParams, dx: float, dz: float) -> Triple:
    """The arm of the point in the footprint that is nearest to an offset."""
    sine, cosine = body.heading_x, body.heading_z
    ahead = clamp(dx * sine + dz * cosine, -params.half_length, params.half_length)
    right = clamp(dx * cosine - dz * sine, -params.half_width, params.half_width)
    return ahead * sine + right * cosine, 0.0, ahead * cosine - right * sine


@kernel
def feel_wall(
    body: BodyState, params: ChassisParams, rig: Rig, before: Triple, x: float, z: float
) -> None:
    """A wall whose normal lies along `(x, z)` has changed the velocity from `before`."""
    size = length(x, z) + 1e-12
    normal = (x / size, 0.0, z / size)
    arm = edge_toward(body, params, -normal[0] * _FAR, -normal[2] * _FAR)
    note_contact(body, rig, arm, normal, before, HIT_WALL, True)


@kernel
def feel_solid(body: BodyState, params: ChassisParams, rig: Rig, before: Triple) -> None:
    """A ceiling, or any other solid, may have changed the velocity from `before`."""
    change = plus((body.vx, body.vy, body.vz), before, -1.0)
    size = sqrt(dot(change, change))
    if size > 0.0:
        x, y, z = scaled(change, 1.0 / size)
        arm_x, _, arm_z = edge_toward(body, params, -x * params.radius, -z * params.radius)
        arm = (arm_x, max(-y, 0.0) * (params.height - rig.cog_height), arm_z)
        note_contact(body, rig, arm, (x, y, z), before, HIT_WALL, True)


@inlined
def feel_vehicles(arrays: BodyArrays, rigs: Rows[Rig], first: int) -> None:
    """Pass the vehicle contacts from event `first` on to the dynamics bodies in them."""
    for index in range(2 * first, 2 * arrays.counters[0].events):
        event = arrays.events[index // 2]
        slot, other = (event.other, event.slot) if index & 1 else (event.slot, event.other)
        body, hit = arrays.bodies[slot], arrays.bodies[other]
        free = body.carrier == NOBODY or body.hitched
        if body.model == DYNAMICS and free and not rigs[slot].paused:
            way = 1.0 if index & 1 else -1.0
            normal = (event.normal_x * way, 0.0, event.normal_z * way)
            # The blow has changed the velocity along the normal alone.
            after = (body.vx - hit.vx, 0.0, body.vz - hit.vz)
            before = plus(after, normal, -event.speed - dot(after, normal))
            arm = edge_toward(body, arrays.params[slot], hit.x - body.x, hit.z - body.z)
            note_contact(body, rigs[slot], arm, normal, before, HIT_VEHICLE, True)
