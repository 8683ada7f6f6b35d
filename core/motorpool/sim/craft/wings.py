"""Wings: lift, drag and the stall, and the tail and ailerons that turn the body in the airflow."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.controls import flared, is_assisted, is_supported, turn_toward
from motorpool.sim.craft.specs import AIR_DENSITY
from motorpool.sim.craft.state import Craft, Load
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import Triple, atan2
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.maths.vectors import Frame, cross, dot, plus, scaled, to_local, to_world
from motorpool.sim.state import BodyState, Tuning

Airflow = tuple[Triple, float, float, float]
"""The force of the air, and the angle of attack, lift and upward share of that lift."""

# Over this angle past the stall, the wing comes to act as a flat plate with this coefficient.
_STALL_WIDTH, _PLATE = 0.12, 1.2
_INVERTED_SHARE = 0.8
_AIR_BRAKE = 0.08
# How briskly the tail and ailerons work at the stall speed and at most, per second.
_AUTHORITY, _MOST_AUTHORITY = 4.0, 10.0
# Angles close this much more slowly than rates, which leaves them well damped.
_ANGLE_SHARE = 0.4
_ROLL_RATE, _RUDDER_SLIP, _MOST_PATH_RATE = 1.5, 0.2, 2.0
# The assists keep under this share of the stall angle, and over this multiple of its speed.
_SAFE_ANGLE, _SAFE_SPEED = 0.9, 1.25
_STEEPEST_CLIMB, _CLIMB_RESPONSE, _SPEED_SECONDS, _MOST_PULL = 0.3, 1.2, 2.5, 0.8
# Near the ground they keep its tail clear, but always allow this angle.
_LEAST_ROTATION = 0.15
_HEIGHT_RESPONSE, _MOST_HOLDING = 0.25, 2.0


@kernel
def airflow(body: BodyState, rig: Rig, craft: Craft, frame: Frame, dt: float) -> Airflow:
    velocity = (body.vx, body.vy, body.vz)
    side, up, ahead = to_local(frame, velocity)
    flow = length(up, ahead) + 1e-9
    speed, angle, sine, cosine = length(flow, side), atan2(-up, ahead), -up / flow, ahead / flow
    attached = clamp(angle, -_INVERTED_SHARE * craft.stall_angle, craft.stall_angle)
    lift = craft.wing_lift + craft.lift_slope * attached
    drag = craft.induced_drag * lift * lift
    stalled = min(abs(angle - attached) / _STALL_WIDTH, 1.0)
    lift += (_PLATE * sine * cosine - lift) * stalled
    drag += (_PLATE * sine * sine - drag) * stalled + craft.wing_drag + _AIR_BRAKE * rig.brake_input
    # Newtons for each m/s and unit of coefficient. The limit keeps a very light body stable.
    most = 0.5 * rig.mass / dt
    grip = min(0.5 * AIR_DENSITY * craft.wing_area * flow, most / craft.lift_slope)
    across = plus(scaled(frame[1], cosine), frame[2], sine)
    force = plus(scaled(across, lift * grip * flow), velocity, -drag * grip)
    force = plus(force, frame[0], -side * min(0.5 * AIR_DENSITY * craft.side_area * speed, most))
    return force, angle, lift * grip * flow, across[1]


@kernel
def fly_wings(
    body: BodyState,
    rig: Rig,
    craft: Craft,
    frame: Frame,
    tuning: Tuning,
    air: Airflow,
    force: Triple,
    height: float,
) -> Load:
    """Turn toward the angle of attack and the roll that are asked for. `force` is all so far."""
    velocity = (body.vx, body.vy, body.vz)
    local, squared = to_local(frame, velocity), dot(velocity, velocity) + 1e-9
    speed, steer = sqrt(squared), body.steer * craft.steering_scale
    pace = speed / craft.stall_speed
    rate = min(_AUTHORITY * pace, min(_MOST_AUTHORITY, 0.5 / tuning.dt))
    if is_supported(body, rig):
        rate *= craft.ground_authority
    closing, slip = _ANGLE_SHARE * rate, local[0] / speed
    if is_assisted(craft):
        attack = assisted_attack(body, rig, craft, tuning.gravity, air, force, height)
        # It banks less when slow, and not at all with a wing near the ground.
        room = clamp(3.0 * (pace - 1.0), 0.3, 1.0) * clamp(height / 3.0, 0.0, 1.0)
        bank = clamp(craft.roll_input + steer, -1.0, 1.0) * craft.max_bank * room
        roll = clamp(closing * (bank - atan2(-frame[0][1], frame[1][1])), -_ROLL_RATE, _ROLL_RATE)
    else:
        pitch, end = craft.pitch_input, craft.stall_angle + _STALL_WIDTH
        attack = craft.trim_angle * (1.0 - abs(pitch)) + pitch * end
        roll = craft.roll_input * _ROLL_RATE * min(0.5 * pace, 2.0)
        slip += steer * _RUDDER_SLIP
    # The body also turns as its path does, or it would lag behind in every turn.
    path = cross(local, (rig.acceleration_x, rig.acceleration_y, rig.acceleration_z))
    path = scaled(path, 1.0 / max(squared, sqrt(dot(path, path)) / _MOST_PATH_RATE))
    pitching = clamp(closing * (air[1] - attack), -_ROLL_RATE, _ROLL_RATE)
    spin = to_world(frame, plus(path, (pitching, closing * slip, -roll), 1.0))
    return turn_toward(body, rig, frame, spin, rate, False, tuning.dt)


@kernel
def assisted_attack(
    body: BodyState,
    rig: Rig,
    craft: Craft,
    gravity: float,
    air: Airflow,
    force: Triple,
    height: float,
) -> float:
    """The angle of attack for the climb that is asked for, or for as much as its speed allows."""
    asked = clamp(craft.pitch_input + craft.lift_input, -1.0, 1.0)
    if asked <= 0.0 and is_supported(body, rig):
        return 0.0
    velocity, (_, _, lift, upward) = (body.vx, body.vy, body.vz), air
    squared = dot(velocity, velocity) + 1e-9
    speed, upward_at_least = sqrt(squared), max(upward, 0.3)
    safe = _SAFE_SPEED * craft.stall_speed / sqrt(max(upward, 0.5))
    spare = (dot(force, velocity) / rig.mass + (speed - safe) * speed / _SPEED_SECONDS) / gravity
    holding = _HEIGHT_RESPONSE * (craft.held_height - body.y)
    if asked != 0.0 or holding > spare or abs(holding) > _MOST_HOLDING:
        craft.held_height, holding = body.y + body.vy / _CLIMB_RESPONSE, 0.0
    climb = min(asked * _STEEPEST_CLIMB * speed + holding, spare)
    if asked >= 0.0:
        climb = flared(climb, height)
    pull = clamp(_CLIMB_RESPONSE * (climb - body.vy), -_MOST_PULL * gravity, _MOST_PULL * gravity)
    wanted = (rig.mass * (gravity + pull) - force[1] + lift * upward) / upward_at_least
    if upward < 0.0:
        wanted = 0.0  # Upside down, pulling would dive. It rolls upright first.
    coefficient = wanted / (0.5 * AIR_DENSITY * craft.wing_area * squared)
    tail_clear = max((rig.clearance + height) / craft.tail_length, _LEAST_ROTATION)
    most = min(_SAFE_ANGLE * craft.stall_angle, tail_clear)
    return clamp((coefficient - craft.wing_lift) / craft.lift_slope, -0.5 * most, most)
