"""The rigid body: the forces on it, and its turn and travel. Its velocity is its centre's."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.bodies.sleep import halt
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.body_ground_contact import apply_impulse, hang_of
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import Quadruple, Triple, multiply
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.maths.vectors import (
    Frame,
    cross,
    dot,
    frame_of,
    plus,
    scaled,
    to_local,
    velocity_at,
)
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams

# Past this cosine, which is that of the steepest ground, a body counts as overturned.
UPRIGHT = 0.64
_MAX_FALL, _MAX_SPIN = 300.0, 30.0
# How briskly a rider finds the lean that a turn needs, in rad/s, and the sine of the most lean.
_BALANCE_RATE, _MAX_LEAN = 8.0, 0.6
_GLANCE_ITERATIONS = 12


@inlined
def push_of(wheel: WheelRecord) -> Triple:
    """The ground's force on a wheel."""
    normal = (wheel.normal_x, wheel.normal_y, wheel.normal_z)
    ahead = (wheel.ahead_x, wheel.ahead_y, wheel.ahead_z)
    push = plus(scaled(normal, wheel.load), ahead, wheel.mean_ahead)
    return plus(push, cross(normal, ahead), wheel.mean_side)


@inlined
def apply_forces(
    body: BodyState, rig: Rig, wheels: Rows[WheelRecord], frame: Frame, gravity: float, dt: float
) -> None:
    # Drag acts at road level while it drives, so that it shifts no load between the axles.
    arm = scaled(frame[1], -rig.cog_height if rig.grounded_wheels else 0.0)
    air = velocity_at(body, arm)
    force = scaled(air, -min(rig.drag * sqrt(dot(air, air)), 0.25 * rig.mass / dt))
    moment = cross(arm, force)
    force = plus(force, frame[1], -rig.downforce * rig.forward_speed * rig.forward_speed)
    for index in range(len(wheels)):
        wheel = wheels[index]
        push = push_of(wheel)
        force = plus(force, push, 1.0)
        moment = plus(moment, cross((wheel.arm_x, wheel.arm_y, wheel.arm_z), push), 1.0)
        wheel.distance += wheel.ground_ahead * dt if wheel.grounded else 0.0
    if rig.balances and frame[1][1] > UPRIGHT:
        lean = clamp(-rig.forward_speed * body.wy / gravity, -_MAX_LEAN, _MAX_LEAN) - frame[0][1]
        rate = min(_BALANCE_RATE, 0.5 / dt)
        rolling = dot((body.wx, body.wy, body.wz), frame[2])
        wanted = rig.roll_inertia * rate * (rate * lean - 2.0 * rolling)
        moment = plus(moment, frame[2], wanted - dot(moment, frame[2]))
    apply_impulse(body, rig, frame, scaled(force, dt), scaled(moment, dt))
    body.vy = clamp(body.vy - gravity * dt, -_MAX_FALL, _MAX_FALL)
    body.wx, body.wz = clamp(body.wx, -_MAX_SPIN, _MAX_SPIN), clamp(body.wz, -_MAX_SPIN, _MAX_SPIN)


@inlined
def spun(body: BodyState, dt: float) -> Quadruple:
    """The rotation after `dt` at the present angular velocity."""
    half = 0.5 * dt
    turn = (body.wx * half, body.wy * half, body.wz * half, 1.0)
    x, y, z, w = multiply(turn, (body.qx, body.qy, body.qz, body.qw))
    scale = 1.0 / sqrt(x * x + y * y + z * z + w * w)
    return x * scale, y * scale, z * scale, w * scale


@inlined
def note_tilt(body: BodyState, params: ChassisParams, rig: Rig, frame: Frame) -> None:
    """Describe the pose as walls and other vehicles see it."""
    right, up, ahead = frame
    if up[1] > UPRIGHT:
        body.slope_ahead, body.slope_right, body.hang = ahead[1] / up[1], right[1] / up[1], 0.0
    else:
        body.slope_ahead, body.slope_right, body.hang = 0.0, 0.0, hang_of(params, rig, frame)


@inlined
def note_motion(body: BodyState, rig: Rig, frame: Frame, dt: float) -> None:
    """Work out the accelerations since the last step, contacts included."""
    velocity, spin = (body.vx, body.vy, body.vz), (body.wx, body.wy, body.wz)
    gained = to_local(frame, plus(velocity, (rig.last_vx, rig.last_vy, rig.last_vz), -1.0))
    rig.acceleration_x, rig.acceleration_y, rig.acceleration_z = scaled(gained, 1.0 / dt)
    gained = to_local(frame, plus(spin, (rig.last_wx, rig.last_wy, rig.last_wz), -1.0))
    rig.spin_up_x, rig.spin_up_y, rig.spin_up_z = scaled(gained, 1.0 / dt)
    remember_velocity(body, rig)
    side, ahead = dot(velocity, frame[0]), dot(velocity, frame[2])
    body.drift = abs(side) / length(side, ahead) if abs(side) > rig.sleep_velocity else 0.0


@kernel
def remember_velocity(body: BodyState, rig: Rig) -> None:
    rig.last_vx, rig.last_vy, rig.last_vz = body.vx, body.vy, body.vz
    rig.last_wx, rig.last_wy, rig.last_wz = body.wx, body.wy, body.wz


@kernel
def note_placed(
    body: BodyState, params: ChassisParams, rig: Rig, craft: Craft, lowest: float
) -> None:
    """Take up a pose or velocity that was set from outside. `lowest` is the zone's."""
    note_tilt(body, params, rig, frame_of(body))
    # A planar body keeps its height where there is no geometry, but this one falls.
    body.base_height = lowest
    was = (0.0, 0.0, 0.0) if rig.paused else (rig.last_vx, rig.last_vy, rig.last_vz)
    if body.just_placed or (body.vx, body.vy, body.vz) != was:
        rig.resync, rig.parked = True, body.vx == 0.0 and body.vz == 0.0
        remember_velocity(body, rig)
    if rig.is_craft:
        craft.held_height = body.y
    if rig.paused:
        halt(body)


@kernel
def glance_off(body: BodyState, params: ChassisParams, before: Triple, dt: float) -> None:
    """Turn a body along a wall that it has hit with one corner.

    The sweep has stopped the body as if at its middle, and this gives the blow to its corners.
    Otherwise its tires would go on driving it at the wall, and roll it over.
    """
    nx, nz = body.brace_x, body.brace_z
    lost = before[0] * before[0] + before[2] * before[2] - body.vx * body.vx - body.vz * body.vz
    # Between two walls, this must not give back more than was taken.
    closing = min(-(before[0] * nx + before[2] * nz), sqrt(max(lost, 0.0)))
    ahead = body.heading_x * nx + body.heading_z * nz
    aside = body.heading_z * nx - body.heading_x * nz
    long = -params.half_length if ahead > 0.0 else params.half_length
    wide = -params.half_width if aside > 0.0 else params.half_width
    lever = long * aside - wide * ahead
    # A nose that meets the wall this squarely crumples, where a rigid one would spin away.
    if closing <= 0.0 or abs(long * aside) <= abs(wide * ahead):
        return
    # The turn swings the other end in, which is what stops a body that lies along the wall.
    next_gap, next_lever = 2.0 * abs(long * ahead), -long * aside - wide * ahead
    ease, first, second = body.inverse_yaw_inertia / body.inverse_mass, 0.0, 0.0
    for _ in range(_GLANCE_ITERATIONS):
        spin = body.wy + ease * second * next_lever
        first = blow_at(lever, closing - second, spin, ease)
        spin = body.wy + ease * first * lever
        second = blow_at(next_lever, closing - first - next_gap / dt, spin, ease)
    body.vx -= (closing - first - second) * nx
    body.vz -= (closing - first - second) * nz
    body.wy += ease * (first * lever + second * next_lever)


@kernel
def blow_at(lever: float, closing: float, spin: float, ease: float) -> float:
    """The change of speed that stops a corner. `ease` is mass over yaw inertia."""
    return max(closing - spin * lever, 0.0) / (1.0 + ease * lever * lever)
