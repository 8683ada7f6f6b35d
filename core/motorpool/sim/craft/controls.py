"""What the parts of a craft share: its controls, and the assists that hold height and attitude."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.state import Craft, Load
from motorpool.sim.dynamics.driveline.driver_aids import enabled
from motorpool.sim.dynamics.part_records import REVERSE
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, dot, plus, scaled, to_local, to_world
from motorpool.sim.state import BodyState, SeamRecord

# The assists touch down at this speed, and allow this much more for each metre of height.
_TOUCHDOWN_SPEED, _FLARE_RATE = 0.8, 0.3
# The height that is held lies this many seconds ahead when lift is let go.
_STOPPING_SECONDS = 0.4
# Pushed further than this from the height that it holds, it gives way.
_HEIGHT_SLACK = 3.0
_LEAST_AIRSPEED_SQUARED = 0.25


@kernel
def read_axes(body: BodyState, craft: Craft, seam: SeamRecord, answered: int) -> None:
    """Fresh input takes over the bus's pitch, roll and lift, and leaves them at zero."""
    scales = (seam.speed, seam.acceleration, seam.steering) if answered else (1.0, 1.0, 1.0)
    craft.speed_scale = body.speed_scale * scales[0]
    craft.power_scale = body.acceleration_scale * scales[1]
    craft.steering_scale = body.steering_scale * scales[2]
    if craft.held_steps:
        craft.held_steps -= 1
        live = 1.0 if craft.held_steps and not body.frozen else 0.0
        craft.pitch_input, craft.roll_input = live * craft.held_pitch, live * craft.held_roll
        craft.lift_input = live * craft.held_lift


@kernel
def drive_of(rig: Rig) -> float:
    """The pedals as one axis again. Braking is thrust against the motion."""
    throttle = -rig.throttle_input if rig.gear_mode == REVERSE else rig.throttle_input
    return throttle - (rig.brake_input if rig.forward_speed > 0.0 else -rig.brake_input)


@kernel
def is_assisted(craft: Craft) -> bool:
    return enabled(craft.has_assists, craft.assists_override)


@kernel
def is_supported(body: BodyState, rig: Rig) -> bool:
    """Whether it stands on something or floats. One that was just put down may be in mid-air."""
    return not (body.airborne or rig.resync)


@kernel
def flared(climb: float, height: float) -> float:
    """A rate of climb that is gentle by the time that `height` has run out."""
    return max(climb, -_TOUCHDOWN_SPEED - _FLARE_RATE * max(height, 0.0))


@kernel
def wanted_climb(body: BodyState, craft: Craft, height: float) -> float:
    """What `lift` asks for, or with none, what holds the height."""
    if craft.lift_input != 0.0:
        craft.held_height = body.y + body.vy * _STOPPING_SECONDS
        return flared(craft.lift_input * craft.climb_rate, height)
    craft.held_height = clamp(craft.held_height, body.y - _HEIGHT_SLACK, body.y + _HEIGHT_SLACK)
    return clamp(craft.held_height - body.y, -craft.climb_rate, craft.climb_rate)


@kernel
def turn_toward(
    body: BodyState, rig: Rig, frame: Frame, spin: Triple, rate: float, powered: bool, dt: float
) -> Load:
    """The moment that closes on the angular velocity `spin`, by `rate` of the gap each second.

    Unless an engine turns it, the work comes out of its airspeed, so that it gains no energy.
    """
    now = (body.wx, body.wy, body.wz)
    gain = scaled(plus(spin, now, -1.0), min(rate, 0.5 / dt))
    x, y, z = to_local(frame, gain)
    moment = to_world(frame, (x * rig.pitch_inertia, y * rig.yaw_inertia, z * rig.roll_inertia))
    work = 0.0 if powered else max(dot(moment, plus(now, gain, 0.5 * dt)), 0.0)
    velocity = (body.vx, body.vy, body.vz)
    slowing = work / max(dot(velocity, velocity), _LEAST_AIRSPEED_SQUARED)
    return scaled(velocity, -min(slowing, 0.25 * rig.mass / dt)), moment


@kernel
def added(first: Load, second: Load) -> Load:
    return plus(first[0], second[0], 1.0), plus(first[1], second[1], 1.0)
