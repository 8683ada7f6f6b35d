"""Tires, and the wheel as the last block of a driveline.

The tread is a spring and damper in series with the friction curve. In a steady state only the
curve shows. At rest only the spring does, so a braked car holds on a slope without creeping.
"""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.part_records import UNLIMITED, ShaftRecord, WheelRecord
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.maths.scalars import approach, length
from motorpool.sim.maths.vectors import Frame, cross, dot, plus, scaled, velocity_at
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState

# A tire slips under a small force only by rolling. It does so fully from this speed on.
_ROLLING_SPEED = 5.0
_LEAST_CURVE_SCALE = 0.5
# Wheels may sleep on a slope up to this sine, under a torque up to this share of their load.
_SLEEP_SLOPE = 0.03
_SLEEP_TORQUE = 0.02
_SLEEP_HOLD = 0.15
# A rear wheel gives up this much braking slip for each m/s that it slides sideways, down to this
# share of its adherent slip. That keeps a braking car straight.
_REAR_ABS_YIELD, _REAR_ABS_SHARE = 8.0, 0.3
_MAX_SPIN = 5000.0


@inlined
def friction_at(wheel: WheelRecord, slip: float) -> float:
    """The most friction at a slip velocity. Below the adherent slip, the tread sets the force."""
    if slip <= wheel.adherent_slip:
        return wheel.adherent_friction
    if slip >= wheel.limit_slip:
        return wheel.limit_friction
    if slip < wheel.peak_slip:
        short = (wheel.peak_slip - slip) / (wheel.peak_slip - wheel.adherent_slip)
        return wheel.peak_friction + (wheel.adherent_friction - wheel.peak_friction) * short * short
    past = (slip - wheel.peak_slip) / (wheel.limit_slip - wheel.peak_slip)
    fall = past * past * (3.0 - 2.0 * past)
    return wheel.peak_friction + (wheel.limit_friction - wheel.peak_friction) * fall


@kernel
def uprightness(wheel: WheelRecord) -> float:
    """The cosine of the contact angle."""
    return sqrt(max(1.0 - wheel.lean * wheel.lean, 1e-6))


@inlined
def aim_tire(body: BodyState, rig: Rig, wheel: WheelRecord, frame: Frame, skid_rate: float) -> None:
    """Find the contact patch's axes and velocity, and how firmly the tread grips in this step.

    A track's tread moves under its hub, so that it has no slip when the body yaws at `skid_rate`.
    """
    axle = frame[0]
    if wheel.steer_angle != 0.0:
        sine, cosine = sin_cos(wheel.steer_angle)
        axle = plus(scaled(axle, cosine), frame[2], -sine)
    normal = (wheel.normal_x, wheel.normal_y, wheel.normal_z)
    wheel.lean = dot(axle, normal)
    upright = uprightness(wheel)
    ahead = scaled(cross(axle, normal), 1.0 / upright)
    wheel.ahead_x, wheel.ahead_y, wheel.ahead_z = ahead
    arm = (wheel.arm_x, wheel.arm_y, wheel.arm_z)
    velocity = velocity_at(body, arm)
    if skid_rate != 0.0:
        velocity = plus(velocity, cross(frame[1], arm), -skid_rate)
    wheel.ground_ahead = dot(velocity, ahead)
    side = cross(normal, ahead)
    wheel.ground_side = dot(velocity, side)
    if rig.resync:
        wheel.speed = wheel.ground_ahead / wheel.radius
        # Ready to bear a slope, or a car that is put down on one would first sag down it.
        weight = wheel.static_load if wheel.grounded else 0.0
        wheel.held_ahead, wheel.held_side = weight * ahead[1], weight * side[1]

    grip = wheel.ground_grip * wheel.friction_multiplier
    if not wheel.intact:
        grip *= wheel.flat_grip
    wheel.grip_load = wheel.load * grip * (upright if rig.contact_angle_matters else 1.0)
    rolling = abs(wheel.ground_ahead)
    if wheel.slip_per_speed > 0.0:
        stretch = rolling * wheel.slip_per_speed
        wheel.curve_scale = max(stretch, _LEAST_CURVE_SCALE)
    else:
        stretch = min(rolling * (1.0 / _ROLLING_SPEED), 1.0)
        wheel.curve_scale = 1.0
    # Slip per newton, before the curve bends.
    give = stretch * wheel.adherent_slip / (wheel.adherent_friction * wheel.grip_load + 1e-9)
    wheel.side_damping = wheel.sidewall_damping
    wheel.firmness_ahead = 1.0 / (1.0 + wheel.tread_damping * give)
    if rig.side_deflection_rate > 0.0:
        rate = wheel.side_damping * give * rig.tire_relaxation / rig.pass_seconds
        wheel.side_damping *= rig.side_deflection_rate / max(rate, rig.side_deflection_rate)
    wheel.firmness_side = 1.0 / (1.0 + wheel.side_damping * give)
    wheel.mean_ahead = wheel.mean_side = 0.0


@kernel
def may_sleep(rig: Rig, wheel: WheelRecord) -> bool:
    return (
        wheel.grounded
        and abs(wheel.ground_ahead) + abs(wheel.ground_side) < rig.sleep_velocity
        and abs(wheel.speed) * wheel.radius < rig.sleep_velocity
        and abs(wheel.ahead_y) < _SLEEP_SLOPE
    )


@inlined
def set_brakes(rig: Rig, wheels: Rows[WheelRecord], shafts: Rows[ShaftRecord]) -> None:
    """Gather each wheel's brakes for this step. Sleeping wheels are held still."""
    sleepers = 0
    for index in range(len(wheels)):
        wheel = wheels[index]
        idle = abs(shafts[index].torque) < _SLEEP_TORQUE * wheel.static_load * wheel.radius
        if idle and may_sleep(rig, wheel):
            sleepers += 1
    enough = sleepers == len(wheels) if rig.relaxed_sleep else 2 * sleepers >= len(wheels)
    rig.wheels_asleep = enough and not rig.inhibit_sleep and rig.throttle_input == 0.0

    for index in range(len(wheels)):
        wheel = wheels[index]
        resistance = _SLEEP_HOLD if rig.wheels_asleep else wheel.rolling_resistance
        if wheel.grounded:
            resistance += wheel.ground_drag + (0.0 if wheel.intact else wheel.flat_resistance)
        wheel.holding_torque = (
            wheel.handbrake_torque + resistance * wheel.static_load * wheel.radius
        )
        wheel.service_torque = wheel.brake_torque + wheel.added_brake_torque
        if wheel.lasting_brake_steps:
            wheel.service_torque += wheel.lasting_brake_torque
            wheel.lasting_brake_steps -= 1
            wheel.lasting_brake_torque *= wheel.lasting_brake_steps > 0
        wheel.added_brake_torque = wheel.abs_speed = 0.0
        wheel.abs_engaged = False
        if rig.abs_on and wheel.service_torque > 0.0 and wheel.grounded:
            slip = wheel.peak_slip * wheel.curve_scale
            if wheel.z * wheel.ground_ahead < 0.0:
                least = wheel.adherent_slip * wheel.curve_scale * _REAR_ABS_SHARE
                slip = max(slip - _REAR_ABS_YIELD * abs(wheel.ground_side), least)
            wheel.abs_speed = max(abs(wheel.ground_ahead) - slip, 0.0) / wheel.radius


@kernel
def tread_force(wheel: WheelRecord) -> float:
    """The force along the wheel at its present spin, if friction had no limit."""
    slip = wheel.speed * wheel.radius - wheel.ground_ahead
    return wheel.firmness_ahead * (wheel.held_ahead + wheel.tread_damping * slip)


@inlined
def wheel_upstream(wheel: WheelRecord, shaft: ShaftRecord, seconds: float) -> None:
    """Report the tire's force, and its slope as added inertia: that makes the solver implicit."""
    ahead = tread_force(wheel)
    side = wheel.firmness_side * (wheel.held_side - wheel.side_damping * wheel.ground_side)
    slope = wheel.firmness_ahead * wheel.tread_damping
    slip_ahead = wheel.speed * wheel.radius - wheel.ground_ahead
    slip_squared = slip_ahead * slip_ahead + wheel.ground_side * wheel.ground_side
    adherent = wheel.adherent_slip * wheel.curve_scale
    friction = wheel.adherent_friction
    if slip_squared > adherent * adherent:
        friction = friction_at(wheel, sqrt(slip_squared) / wheel.curve_scale)
    limit = friction * wheel.grip_load
    squared = ahead * ahead + side * side
    wheel.sliding = squared > limit * limit
    if wheel.sliding:
        shrink = limit / sqrt(squared)
        slope *= shrink * side * side / squared
        ahead *= shrink
        side *= shrink
    wheel.force_ahead, wheel.force_side = ahead, side
    wheel.force_slope, wheel.force_limit = slope, limit
    shaft.inertia = wheel.inertia + slope * wheel.radius * wheel.radius * seconds
    shaft.momentum = shaft.inertia * wheel.speed
    shaft.reaction = wheel.braking - ahead * wheel.radius
    shaft.capacity = UNLIMITED


@inlined
def spin(
    wheel: WheelRecord, torque: float, force: float, slope: float, seconds: float
) -> tuple[float, float, float]:
    """The new spin, tire force and brake torque, under a tire force that is linear in slip."""
    inertia = wheel.inertia + slope * wheel.radius * wheel.radius * seconds
    gain = seconds / inertia
    free = wheel.speed + (torque - force * wheel.radius) * gain
    size = abs(free)
    size = max(size - wheel.service_torque * gain, min(size, wheel.abs_speed))
    speed = approach(size if free > 0.0 else -size, 0.0, wheel.holding_torque * gain)
    speed = approach(0.0, speed, _MAX_SPIN)
    return speed, force + slope * wheel.radius * (speed - wheel.speed), (speed - free) / gain


@inlined
def wheel_downstream(rig: Rig, wheel: WheelRecord, torque: float) -> None:
    seconds, side = rig.pass_seconds, wheel.force_side
    speed, ahead, braking = spin(wheel, torque, wheel.force_ahead, wheel.force_slope, seconds)
    if wheel.sliding:
        # A light wheel could pass right through the narrow band in which it grips again.
        slope = wheel.firmness_ahead * wheel.tread_damping
        gripping = spin(wheel, torque, tread_force(wheel), slope, seconds)
        if (gripping[1] - ahead) * wheel.force_ahead < 0.0:
            speed, ahead, braking = gripping
    if ahead * ahead + side * side > wheel.force_limit * wheel.force_limit:
        shrink = wheel.force_limit / length(ahead, side)
        side *= shrink
        speed, ahead, braking = spin(wheel, torque, ahead * shrink, 0.0, seconds)
    if wheel.abs_speed > 0.0 and abs(braking) < wheel.service_torque:
        wheel.abs_engaged = True
    wheel.speed, wheel.braking = speed, braking
    wheel.held_ahead += (ahead - wheel.held_ahead) * rig.tire_relaxation
    wheel.held_side += (side - wheel.held_side) * rig.tire_relaxation
    wheel.mean_ahead += ahead / rig.substeps
    wheel.mean_side += side / rig.substeps
