"""The ball joint between a trailer and what tows it.

The tower has already made its move when its trailer is stepped. Impulses give the two the same
velocity at the ball, which adds no energy. A shift closes what gap is left.
"""

from __future__ import annotations

from math import sqrt

from motorpool.sim.bodies.poses import hold_in_place
from motorpool.sim.compile.markers import kernel
from motorpool.sim.dynamics.body_ground_contact import add_contact, apply_impulse, turn_from
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import Contact, Rig
from motorpool.sim.maths.rotation import Triple, atan2
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import (
    Frame,
    cross,
    dot,
    frame_of,
    plus,
    scaled,
    to_world,
    velocity_at,
)
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import DYNAMICS, BodyArrays, BodyState, ChassisParams
from motorpool.sim.trailers.state import Hitch

_DRAW_IN_SPEED = 1.5
_STEADY_PULL = 20.0
# A gap in height closes by this share in a step, as a planar tower climbs a kerb all at once.
_LIFT_SHARE = 0.2
# The stop is looked at from this angle before it. It undoes an overshoot at this rate, or less.
_NEAR_STOP, _STOP_RECOVERY, _FASTEST_RECOVERY = 0.5, 4.0, 0.3
_SLOW, _GIVE_METRES = 0.5, 0.02


@kernel
def gap_of(body: BodyState, hitch: Hitch, tower: BodyState, params: ChassisParams) -> Triple:
    """From the coupling to where it belongs. `params` are the tower's."""
    ball = to_world(frame_of(tower), (0.0, hitch.height, -params.half_length))
    coupling = to_world(frame_of(body), (0.0, hitch.height, hitch.offset))
    slack = (hitch.slack_x, hitch.slack_y, hitch.slack_z)
    apart = (tower.x - body.x, tower.y - body.y, tower.z - body.z)
    return plus(plus(plus(apart, ball, 1.0), coupling, -1.0), slack, 1.0)


@kernel
def fold_of(frame: Frame, theirs: Frame, hitch: Hitch) -> tuple[Triple, float]:
    """The axis about which a trailer has folded from its tower, and the angle left to its stop."""
    axis = cross(theirs[2], frame[2])
    sine = sqrt(dot(axis, axis))
    angle = atan2(sine, dot(theirs[2], frame[2]))
    return scaled(axis, 1.0 / (sine + 1e-12)), hitch.max_angle - angle


@kernel
def lower_stand(
    body: BodyState,
    rig: Rig,
    hitch: Hitch,
    wheels: Rows[WheelRecord],
    contacts: Rows[Contact],
    count: int,
    dt: float,
) -> int:
    """Add the jockey wheel of an unhitched trailer, on the plane that its wheels stand on."""
    if not rig.grounded_wheels:
        return count
    wheel, arm = wheels[0], to_world(frame_of(body), (0.0, -rig.cog_height, hitch.offset))
    normal = (wheel.normal_x, wheel.normal_y, wheel.normal_z)
    gap = dot(plus(arm, (wheel.arm_x, wheel.arm_y, wheel.arm_z), -1.0), normal)
    return count + 1 if add_contact(body, contacts[count], arm, normal, gap, dt) else count


@kernel
def follow_brakes(body: BodyState, rig: Rig, tower: BodyState, towing: Rig) -> None:
    """Brake when the tower does, and while it stands with no drive."""
    speed = tower.vx * tower.heading_x + tower.vz * tower.heading_z
    if tower.hitched:
        rig.brake_input = towing.brake_input
    elif tower.model == DYNAMICS:
        standing = abs(speed) < _SLOW and towing.throttle_input == 0.0 and towing.parked
        rig.brake_input = 1.0 if standing else towing.brake_input
    elif abs(speed) < _SLOW:
        rig.brake_input = 1.0 if tower.drive == 0.0 else 0.0
    else:
        rig.brake_input = abs(tower.drive) if tower.drive * speed < 0.0 else 0.0
    # Sleeping wheels would hold a heavy trailer against all of its tower's pull.
    body.drive = tower.drive
    rig.inhibit_sleep |= body.drive != 0.0


@kernel
def turn_of(body: BodyState, rig: Rig, frame: Frame, moment: Triple) -> Triple:
    """The spin that an angular impulse gives. A planar body only yaws."""
    if body.frozen:
        return 0.0, 0.0, 0.0
    if body.model == DYNAMICS:
        return turn_from(rig, frame, moment)
    return 0.0, moment[1] * body.inverse_yaw_inertia, 0.0


@kernel
def response(body: BodyState, rig: Rig, frame: Frame, arm: Triple, impulse: Triple) -> Triple:
    """How an impulse at `arm` changes the velocity there. The ground holds a planar body."""
    turning = cross(turn_of(body, rig, frame, cross(arm, impulse)), arm)
    if body.model == DYNAMICS:
        return plus(turning, impulse, 0.0 if body.frozen else 1.0 / rig.mass)
    free = (impulse[0], impulse[1] if body.airborne else 0.0, impulse[2])
    return plus(turning, free, 0.0 if body.frozen else body.inverse_mass)


@kernel
def give(body: BodyState, rig: Rig, frame: Frame, impulse: Triple, moment: Triple) -> None:
    if body.frozen:
        return
    if body.model == DYNAMICS:
        apply_impulse(body, rig, frame, impulse, moment)
    else:
        body.vx += impulse[0] * body.inverse_mass
        body.vy += impulse[1] * body.inverse_mass if body.airborne else 0.0
        body.vz += impulse[2] * body.inverse_mass
        body.wy += moment[1] * body.inverse_yaw_inertia


@kernel
def ball_arm(hitch: Hitch, tower: BodyState, params: ChassisParams, towing: Rig) -> Triple:
    centre = towing.cog_height if tower.model == DYNAMICS else hitch.height
    return to_world(frame_of(tower), (0.0, hitch.height - centre, -params.half_length))


@kernel
def bear_trailer(tower: BodyState, params: ChassisParams, towing: Rig, hitch: Hitch) -> None:
    """Take the last step's pull before moving. Without it, a parked tower would creep."""
    pull, hitch.borne = (-hitch.pull_x, -hitch.pull_y, -hitch.pull_z), True
    give(tower, towing, frame_of(tower), pull, cross(ball_arm(hitch, tower, params, towing), pull))


@kernel
def pull_trailer(
    body: BodyState,
    rig: Rig,
    hitch: Hitch,
    tower: BodyState,
    params: ChassisParams,
    towing: Rig,
    dt: float,
) -> None:
    """`params` and `towing` are the tower's. Call it before the trailer moves."""
    frame, theirs = frame_of(body), frame_of(tower)
    arm = to_world(frame, (0.0, hitch.height - rig.cog_height, hitch.offset))
    ball = ball_arm(hitch, tower, params, towing)
    pull = scaled((hitch.pull_x, hitch.pull_y, hitch.pull_z), 1.0 if hitch.borne else 0.0)
    give(body, rig, frame, pull, cross(arm, pull))
    x = y = z = (0.0, 0.0, 0.0)
    for unit in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        own = response(body, rig, frame, arm, unit)
        x, y, z = y, z, plus(own, response(tower, towing, theirs, ball, unit), 1.0)
    # The inverse of those three columns, by Cramer's rule.
    inverse = (cross(y, z), cross(z, x), cross(x, y))
    scale = 1.0 / (dot(x, inverse[0]) + 1e-300)

    parting = plus(velocity_at(tower, ball), velocity_at(body, arm), -1.0)
    impulse, twist = scaled(to_world(inverse, parting), scale), (0.0, 0.0, 0.0)
    axis, room = fold_of(frame, theirs, hitch)
    if room < _NEAR_STOP:
        # A twist at the stop also parts the two at the ball, whose answer takes some of it back.
        own, other = turn_of(body, rig, frame, axis), turn_of(tower, towing, theirs, axis)
        parts = plus(cross(own, arm), cross(other, ball), 1.0)
        answer = scaled(to_world(inverse, parts), scale)
        folding = dot(axis, (body.wx - tower.wx, body.wy - tower.wy, body.wz - tower.wz))
        allowed = room / dt if room > 0.0 else max(room * _STOP_RECOVERY, -_FASTEST_RECOVERY)
        excess = max(folding + dot(parts, impulse) - allowed, 0.0)
        size = excess / (dot(axis, plus(own, other, 1.0)) - dot(parts, answer) + 1e-300)
        impulse, twist = plus(impulse, answer, size), scaled(axis, -size)
    give(body, rig, frame, impulse, plus(cross(arm, impulse), twist, 1.0))
    give(tower, towing, theirs, scaled(impulse, -1.0), plus(cross(impulse, ball), twist, -1.0))
    pull = plus(pull, impulse, 1.0)
    # A crash's pull is no guide to the next step's.
    steady = _STEADY_PULL * rig.mass * dt
    hitch.pull_x, hitch.pull_y, hitch.pull_z = scaled(
        pull, steady / max(sqrt(dot(pull, pull)), steady)
    )
    hitch.borne = False

    slack = (hitch.slack_x, hitch.slack_y, hitch.slack_z)
    left = max(1.0 - _DRAW_IN_SPEED * dt / (sqrt(dot(slack, slack)) + 1e-12), 0.0)
    hitch.slack_x, hitch.slack_y, hitch.slack_z = scaled(slack, left)
    gap = plus(gap_of(body, hitch, tower, params), velocity_at(body, arm), -dt)
    # This replaces what contacts asked for, which reaches the tower through its velocity.
    body.push_x, body.push_z = gap[0], gap[2]
    body.y += gap[1] * _LIFT_SHARE


@kernel
def hold_back(arrays: BodyArrays, hitch: Hitch, slot: int, root: int) -> None:
    """After its move, a trailer keeps its tower awake, and stops it if a wall is in the way."""
    body, leader = arrays.bodies[slot], arrays.bodies[root]
    tower, params = arrays.bodies[body.carrier], arrays.params[body.carrier]
    leader.rest_seconds = min(leader.rest_seconds, body.rest_seconds)
    hold_in_place(body, tower)
    x, _, z = gap_of(body, hitch, tower, params)
    size = length(x, z)
    # A tumble leaves a gap too, and to stop the tower for that would add energy.
    blocked = body.braced_until > arrays.counters[0].substep or body.vx == body.vz == 0.0
    if blocked and size > _GIVE_METRES:
        tower.push_x -= x
        tower.push_z -= z
        away = max((tower.vx * x + tower.vz * z) / (size * size), 0.0)
        tower.vx -= away * x
        tower.vz -= away * z
    # A planar body that rolls against its drive only brakes, so the least pull would pin it.
    speed = tower.vx * tower.heading_x + tower.vz * tower.heading_z
    braked = params.braking * abs(tower.drive) * arrays.tuning[0].dt
    if tower.model != DYNAMICS and tower.drive * speed < 0.0 and abs(speed) < braked:
        tower.vx -= speed * tower.heading_x
        tower.vz -= speed * tower.heading_z
