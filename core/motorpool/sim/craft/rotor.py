"""A helicopter's rotor: thrust along the body's upright, which it tilts in order to travel."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.controls import (
    added,
    is_assisted,
    is_supported,
    turn_toward,
    wanted_climb,
)
from motorpool.sim.craft.state import Craft, Load
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, cross, dot, plus, scaled, to_world
from motorpool.sim.state import BodyState, ChassisParams, Tuning

# The tangents of the most tilt that the assists use, and of what they brake with when let go.
ROTOR_TILT, _BRAKING_TILT = 0.5, 0.13
# These are per second.
_AUTHORITY, _LEVELLING, _CLIMB_RESPONSE, _SPEED_RESPONSE = 9.0, 3.0, 2.5, 0.8
_UNASSISTED_RATE = 1.2
_SETTLING_SECONDS, _SETTLING_AUTHORITY = 3.0, 20.0


@kernel
def fly_rotor(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    craft: Craft,
    frame: Frame,
    tuning: Tuning,
    drive: float,
    force: Triple,
    height: float,
) -> Load:
    """`force` is what its other parts give, so that the rotor carries only the rest."""
    was_running, up, weight = craft.running, frame[1], rig.mass * tuning.gravity
    settling = is_supported(body, rig) and craft.lift_input <= 0.0
    craft.bearing = max(craft.bearing - tuning.dt / _SETTLING_SECONDS, 0.0) if settling else 1.0
    if is_supported(body, rig):
        craft.running = not settling or (was_running and craft.bearing > 0.0)
    else:
        craft.running |= craft.manned or rig.follows_input or craft.lift_input != 0.0
    craft.running &= body.powered and rig.key >= 0
    if not (was_running and craft.running):
        craft.held_height = body.y
    velocity = (body.vx, body.vy, body.vz)
    damping = craft.air_damping / max(craft.speed_scale, 1.0)
    drag = scaled((body.vx, 0.0, body.vz), -damping * rig.mass)
    spin, authority = scaled(cross(up, (0.0, 1.0, 0.0)), _LEVELLING), _AUTHORITY
    if not craft.running:
        # Autorotation: the air that it falls through turns the rotor, which slows the fall.
        sinking = max(-dot(velocity, up), 0.0)
        share = sinking / craft.rotor_sink_rate
        thrust = min(weight * share * share, min(2.0 * weight, rig.mass * sinking / tuning.dt))
        authority *= clamp(-body.vy / craft.rotor_sink_rate, 0.0, 1.0)
    elif settling:
        # It lets its weight down slowly, or on a slope it would drop onto its far end.
        spin, authority, thrust = (0.0, 0.0, 0.0), _SETTLING_AUTHORITY, 0.0
        drag = plus(drag, (0.0, 1.0, 0.0), min(craft.bearing * weight, craft.rotor_thrust))
    elif is_assisted(craft):
        spin = assisted_spin(body, params, craft, up, tuning.gravity, drive)
        pull = _CLIMB_RESPONSE * (wanted_climb(body, craft, height) - body.vy)
        thrust = (weight + rig.mass * pull - force[1]) / max(up[1], 0.5) if up[1] > 0.0 else 0.0
    else:
        rates = (drive - craft.pitch_input, 0.0, -craft.roll_input)
        spin = scaled(to_world(frame, rates), _UNASSISTED_RATE)
        spin = plus(spin, up, body.steer * craft.steering_scale * craft.turn_rate)
        thrust = weight + craft.lift_input * abs(craft.rotor_thrust - weight)
    if craft.running:
        thrust = clamp(thrust, 0.0, craft.rotor_thrust)
    turn = turn_toward(body, rig, frame, spin, authority, craft.running, tuning.dt)
    return added(turn, (plus(drag, up, thrust), (0.0, 0.0, 0.0)))


@kernel
def assisted_spin(
    body: BodyState, params: ChassisParams, craft: Craft, up: Triple, gravity: float, drive: float
) -> Triple:
    """Tilt as far as the controls ask, bank into turns, and with none, come to a hover."""
    sine, cosine = body.heading_x, body.heading_z
    ahead, side = body.vx * sine + body.vz * cosine, body.vx * cosine - body.vz * sine
    push = clamp(drive - craft.pitch_input, -1.0, 1.0)
    most = ROTOR_TILT * min(craft.power_scale, 1.5)
    forward = clamp(-_SPEED_RESPONSE * ahead / gravity, -_BRAKING_TILT, _BRAKING_TILT)
    if craft.propeller_thrust and drive > 0.0:
        # Its propeller drives it. Nose down, its wings would push it into the ground.
        forward = -craft.pitch_input * _BRAKING_TILT
    elif push != 0.0:
        top = params.max_speed if push > 0.0 else -params.max_reverse_speed
        cruising = craft.air_damping / max(craft.speed_scale, 1.0) * ahead
        needed = (_SPEED_RESPONSE * (top * craft.speed_scale - ahead) + cruising) / gravity
        forward = clamp(needed, -abs(push) * most, abs(push) * most)
    tightest = ROTOR_TILT * gravity / (abs(ahead) + 1e-9)
    yaw = body.steer * craft.steering_scale * min(craft.turn_rate, tightest)
    right = craft.roll_input * most
    if craft.roll_input == 0.0:
        limit = ROTOR_TILT if yaw != 0.0 else _BRAKING_TILT
        right = clamp((ahead * yaw - _SPEED_RESPONSE * side) / gravity, -limit, limit)
    wanted = (forward * sine + right * cosine, 1.0, forward * cosine - right * sine)
    tilting = scaled(cross(up, wanted), _LEVELLING / sqrt(dot(wanted, wanted)))
    return plus(tilting, (0.0, 1.0, 0.0), yaw)
