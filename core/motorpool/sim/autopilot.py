"""Turns "go to this point" into steer and drive, which then take the same path as a player's."""

from __future__ import annotations

from math import inf, isfinite, sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.inputs import accept_input
from motorpool.sim.maths.rotation import atan2
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import NO_TICK, RAIL, BodyArrays, BodyState, ChassisParams, Tuning

DRIVING, ARRIVED, BACKING_OUT, REFUSED = 0, 1, 2, 3

# Drive for each m/s short of the wanted speed, and the excess that is left to coasting.
_THROTTLE_GAIN = 0.5
_SPEED_TOLERANCE = 1.0
# The lock narrows with speed, so a real turn is wider than the one at rest.
_CIRCLE_MARGIN = 1.3
# In multiples of `reverse_seconds` since getting stuck: the end of the straight run that follows
# backing out, and of the time in which getting stuck again counts as the same obstacle.
_DETOUR_END = 3.0
_MEMORY_END = 8.0


@kernel
def drive_toward(
    arrays: BodyArrays,
    slots: Rows[int],
    xs: Rows[float],
    zs: Rows[float],
    paces: Rows[float],
    statuses: Rows[int],
) -> None:
    tuning, now = arrays.tuning[0], arrays.counters[0].substep
    for i in range(len(slots)):
        body = arrays.bodies[slots[i]]
        dx, dz = xs[i] - body.x, zs[i] - body.z
        if not isfinite(dx * dx + dz * dz + paces[i]):
            statuses[i] = REFUSED
            continue
        # Time in which nobody drove doesn't count toward being stuck.
        elapsed = now - body.driver_substep
        seconds = elapsed * tuning.dt if elapsed <= tuning.input_stale_substeps else 0.0
        body.driver_substep = now
        pace = clamp(paces[i], 0.0, 1.0)
        status, steer, drive = decide(body, arrays.params[slots[i]], tuning, dx, dz, pace, seconds)
        accept_input(arrays, slots[i], steer, drive, status == ARRIVED, body.flags, NO_TICK)
        statuses[i] = status


@kernel
def decide(
    body: BodyState,
    params: ChassisParams,
    tuning: Tuning,
    dx: float,
    dz: float,
    pace: float,
    seconds: float,
) -> tuple[int, float, float]:
    """The status, steer and drive for a goal at this offset."""
    remaining = length(dx, dz) - tuning.arrive_radius
    if remaining <= 0.0:
        body.stuck_seconds = body.detour_side = 0.0
        return ARRIVED, 0.0, 0.0
    ahead = dx * body.heading_x + dz * body.heading_z
    right = dx * body.heading_z - dz * body.heading_x
    speed = body.vx * body.heading_x + body.vz * body.heading_z
    steer = clamp(atan2(right, ahead) / tuning.full_steer_angle, -1.0, 1.0)
    top = params.max_speed * body.speed_scale

    stalled = pace * top > tuning.stuck_speed > abs(speed)
    escape = track_escape(body, tuning, stalled, right, seconds)
    if escape < 1.0:
        # Opposite lock in reverse swings the nose to that side.
        return BACKING_OUT, -body.detour_side, -1.0
    if escape < _DETOUR_END:
        steer = 0.0
        pace = min(pace, tuning.corner_speed / top) if top > 0.0 else 0.0
    elif body.model == RAIL:
        steer = 0.0
    elif params.pivot_rate == 0.0 and params.steer_at_rest > 0.0:
        # A goal inside the turning circle would be orbited for ever, so first drive clear of it.
        circle = params.wheelbase / params.steer_at_rest * _CIRCLE_MARGIN
        if length(ahead, abs(right) - circle) < circle - tuning.arrive_radius:
            steer = 0.0
    corner = tuning.corner_speed
    wanted = sqrt(corner * corner + 2.0 * params.braking * tuning.braking_share * remaining)
    wanted = min(wanted, pace * top)
    wanted += (min(corner, wanted) - wanted) * abs(steer)
    if body.airborne:
        wanted = max(wanted, params.least_speed)
    drive = (wanted - speed) * _THROTTLE_GAIN
    if speed < wanted + _SPEED_TOLERANCE and top > 0.0:
        drive = max(drive + wanted / top, 0.0) if wanted > 0.0 else 0.0
    return DRIVING, steer, drive


@kernel
def track_escape(
    body: BodyState, tuning: Tuning, stalled: bool, right: float, seconds: float
) -> float:
    """The time since the driver last got stuck, in multiples of `reverse_seconds`."""
    body.since_stuck += seconds
    escape = body.since_stuck / tuning.reverse_seconds if body.detour_side else inf
    body.stuck_seconds = body.stuck_seconds + seconds if stalled and escape >= 1.0 else 0.0
    if body.stuck_seconds < tuning.stuck_seconds:
        return escape
    # Keeping to one side works along a wall. A detour that is itself blocked tries the other.
    if escape > _MEMORY_END:
        body.detour_side = 1.0 if right >= 0.0 else -1.0
    elif escape < _DETOUR_END + tuning.stuck_seconds / tuning.reverse_seconds:
        body.detour_side = -body.detour_side
    body.since_stuck = 0.0
    return 0.0
