"""The ball joint between a trailer and what tows it.

The tower has already made its move when its trailer is stepped. Impulses give the two the same
velocity at the ball, and a shift closes what gap is left, so the joint adds no energy.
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
_STOP_ITERATIONS = 12
# The stop is looked at from this angle before it, and undoes an overshoot at this rate.
_NEAR_STOP, _STOP_RECOVERY = 0.1, 2.0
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
def angle_between(body: BodyState, tower: BodyState) -> float:
    """How far the trailer has yawed from its tower."""
    sine = body.heading_x * tower.heading_z - body.heading_z * tower.heading_x
    return atan2(sine, body.heading_x * tower.heading_x + body.heading_z * tower.heading_z)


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
def response(body: BodyState, rig: Rig, frame: Frame, arm: Triple, impulse: Triple) -> Triple:
    """How an impulse at `arm` changes the velocity there. A planar body gives only on the level."""
    if body.frozen:
        return 0.0, 0.0, 0.0
    moment = cross(arm, impulse)
    if body.model == DYNAMICS:
        return plus(cross(turn_from(rig, frame, moment), arm), impulse, 1.0 / rig.mass)
    turning = cross((0.0, moment[1] * body.inverse_yaw_inertia, 0.0), arm)
    return plus(turning, (impulse[0], 0.0, impulse[2]), body.inverse_mass)


@kernel
def give(body: BodyState, rig: Rig, frame: Frame, impulse: Triple, moment: Triple) -> None:
    if body.frozen:
        return
    if body.model == DYNAMICS:
        apply_impulse(body, rig, frame, impulse, moment)
    else:
        body.vx += impulse[0] * body.inverse_mass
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

    angle = angle_between(body, tower)
    way, room = (1.0 if angle > 0.0 else -1.0), hitch.max_angle - abs(angle)
    allowed = room / dt if room > 0.0 else room * _STOP_RECOVERY
    inertia = 1.0 / (body.inverse_yaw_inertia + tower.inverse_yaw_inertia)
    for _ in range(_STOP_ITERATIONS if room < _NEAR_STOP else 1):
        folding = (body.wy - tower.wy) * way - allowed
        twist = (0.0, -way * max(folding, 0.0) * inertia, 0.0)
        give(body, rig, frame, (0.0, 0.0, 0.0), twist)
        give(tower, towing, theirs, (0.0, 0.0, 0.0), scaled(twist, -1.0))
        parting = plus(velocity_at(tower, ball), velocity_at(body, arm), -1.0)
        impulse = scaled(to_world(inverse, parting), scale)
        give(body, rig, frame, impulse, cross(arm, impulse))
        give(tower, towing, theirs, scaled(impulse, -1.0), cross(impulse, ball))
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
    if size > _GIVE_METRES:
        tower.push_x -= x
        tower.push_z -= z
        away = max(((tower.vx - body.vx) * x + (tower.vz - body.vz) * z) / (size * size), 0.0)
        tower.vx -= away * x
        tower.vz -= away * z
    # A planar body that rolls against its drive only brakes, so the least pull would pin it.
    speed = tower.vx * tower.heading_x + tower.vz * tower.heading_z
    braked = params.braking * abs(tower.drive) * arrays.tuning[0].dt
    if tower.model != DYNAMICS and tower.drive * speed < 0.0 and abs(speed) < braked:
        tower.vx -= speed * tower.heading_x
        tower.vz -= speed * tower.heading_z
