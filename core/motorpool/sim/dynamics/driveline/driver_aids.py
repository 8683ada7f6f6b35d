"""The standard controller: from the driver's input to pedals, and from pedals to blocks."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.part_records import (
    AS_CONFIGURED,
    CONVERTER,
    DIFFERENTIAL,
    DRIVE,
    FORCED_ON,
    GEARBOX,
    MANUAL,
    MOTOR,
    OWN_SOURCE,
    REVERSE,
    BlockRecord,
    ShaftRecord,
    WheelRecord,
)
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.inputs import live_input
from motorpool.sim.maths.rotation import atan2, sin_cos
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.planar.handling import pivot_yaw_rate
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams

# Below this speed a vehicle counts as stopped: it may change direction, and holds its brakes.
_STOPPED = 0.5
# The governor closes the throttle over this last stretch, in m/s.
_GOVERNOR_BAND = 0.5
_TRACTION_GAIN = 0.5
_TRACTION_RATE = 3.0
_LEAST_TRACTION = 0.05
# Stability control works above this speed, between these tangents of the body's slip angle.
_STABILITY_SPEED = 5.0
_STABILITY_FROM, _STABILITY_FULL = 0.07, 0.2
# Skid steering asks for at most this share of the cornering that the treads can hold.
_SKID_CORNERING = 0.6


@kernel
def enabled(configured: bool, override: int) -> bool:
    return configured if override == AS_CONFIGURED else override == FORCED_ON


@inlined
def read_input(body: BodyState, rig: Rig, substep: int) -> None:
    """Fresh input takes over the bus's pedals. Drive against the way it rolls is braking."""
    fresh = substep < body.input_expires
    if not (fresh or rig.follows_input):
        return
    rig.follows_input = fresh
    rig.steer_input, power, handbrake = live_input(body, substep)
    rig.handbrake_input = 1.0 if handbrake else 0.0
    # Brakes work with a dead engine too, which `live_input` counts as no drive.
    drive = body.held_drive if fresh else 0.0
    body.drive, braking = power, drive < 0.0
    if drive != 0.0 and (rig.gear_mode >= DRIVE or rig.gear_mode == REVERSE):
        braking = rig.forward_speed * _sign(drive) < -_STOPPED
        if not braking:
            rig.gear_mode = max(rig.gear_mode, DRIVE) if drive > 0.0 else REVERSE
    rig.throttle_input = 0.0 if braking else abs(power)
    rig.brake_input = abs(drive) if braking else 0.0


@inlined
def steer_wheels(body: BodyState, rig: Rig, wheels: Rows[WheelRecord], scale: float) -> None:
    steer = body.steer * scale
    if rig.steering_grip > 0.0:
        squared = rig.forward_speed * rig.forward_speed
        # Steering into a slide needs the slide's angle on top.
        sliding = max(rig.side_speed * body.steer, 0.0) * max(rig.forward_speed, 0.0)
        useful = (rig.wheelbase * rig.steering_grip + sliding) / (squared + 1e-9)
        steer *= min(useful / rig.steer_lock, 1.0)
    body.steer_angle = steer * rig.steer_lock
    known, sine, cosine = 0.0, 0.0, 1.0
    for index in range(len(wheels)):
        wheel = wheels[index]
        angle = clamp(steer * wheel.steer_max, -1.5, 1.5)
        if rig.ackermann > 0.0 and angle != 0.0:
            if angle != known:
                known, (sine, cosine) = angle, sin_cos(angle)
            lever = wheel.z - rig.pivot_z
            ideal = atan2(abs(lever) * sine, abs(lever) * cosine - wheel.x * sine * _sign(lever))
            angle += (ideal - angle) * rig.ackermann
        wheel.steer_angle = angle


@inlined
def steer_tracks(
    body: BodyState, params: ChassisParams, rig: Rig, wheels: Rows[WheelRecord], scale: float
) -> float:
    """The yaw rate that skid steering drives the tracks for, in rad/s."""
    if not (params.skid_steering and body.powered):
        return 0.0
    grip = 0.0
    for index in range(len(wheels)):
        grip += wheels[index].adherent_friction * wheels[index].grip_load
    most = _SKID_CORNERING * grip / (rig.mass * max(abs(rig.forward_speed), _STOPPED))
    return clamp(pivot_yaw_rate(body, params, rig.forward_speed, scale), -most, most)


@kernel
def _sign(value: float) -> float:
    return -1.0 if value < 0.0 else 1.0


@inlined
def limit_traction(
    rig: Rig, wheels: Rows[WheelRecord], shafts: Rows[ShaftRecord], dt: float
) -> float:
    """The most throttle that keeps every driven wheel short of its peak slip."""
    excess = -1.0
    for index in range(len(wheels)):
        wheel = wheels[index]
        if wheel.driven and wheel.grounded:
            slip = (wheel.speed * wheel.radius - wheel.ground_ahead) * _sign(shafts[index].torque)
            allowed = 0.5 * (wheel.adherent_slip + wheel.peak_slip) * wheel.curve_scale
            excess = max(excess, min(slip / allowed - 1.0, 3.0))
    rig.traction_limit = clamp(rig.traction_limit - excess * _TRACTION_RATE * dt, 0.0, 1.0)
    return max(rig.traction_limit - excess * _TRACTION_GAIN, _LEAST_TRACTION)


@kernel
def oversteer(rig: Rig) -> float:
    """From -1 to 1: how far stability control must step in, signed as the slide."""
    wanted = enabled(rig.has_stability_control, rig.stability_override)
    if not wanted or rig.forward_speed < _STABILITY_SPEED or rig.handbrake_input > 0.0:
        return 0.0
    slide = rig.side_speed / rig.forward_speed
    share = (abs(slide) - _STABILITY_FROM) / (_STABILITY_FULL - _STABILITY_FROM)
    return clamp(share, 0.0, 1.0) * _sign(slide)


@inlined
def work_pedals(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    wheels: Rows[WheelRecord],
    shafts: Rows[ShaftRecord],
    speed_scale: float,
    dt: float,
) -> float:
    """Set each wheel's brakes, and return the throttle that the aids and the governor leave."""
    throttle, brake = rig.throttle_input, rig.brake_input
    stopped = abs(rig.forward_speed) < _STOPPED
    driven = throttle != 0.0 or (rig.follows_input and body.powered)
    rig.parked = not driven and (rig.parked or (stopped and abs(rig.side_speed) < _STOPPED))
    if rig.auto_hold and throttle == 0.0 and (stopped or rig.parked):
        brake = 1.0
    slide = oversteer(rig)
    if slide * body.wy > 0.0:
        slide = 0.0  # In a tight slow turn the middle drifts inward, and that is no slide.
    rig.stability_engaged = slide != 0.0
    for index in range(len(wheels)):
        wheel = wheels[index]
        outer_front = wheel.z > 0.0 and wheel.x * slide > 0.0
        wheel.brake_torque = wheel.max_brake * max(brake, abs(slide) if outer_front else 0.0)
        wheel.handbrake_torque = wheel.max_handbrake * rig.handbrake_input

    limit = 1.0
    if enabled(rig.has_traction_control, rig.traction_override):
        limit = limit_traction(rig, wheels, shafts, dt)
    rig.abs_on = enabled(rig.has_abs, rig.abs_override)
    rig.traction_engaged = limit < throttle
    return min(min(throttle, limit), min(governor(params, rig, speed_scale), 1.0 - abs(slide)))


@kernel
def governor(params: ChassisParams, rig: Rig, speed_scale: float) -> float:
    """The most throttle that keeps to the top speed."""
    top = params.max_speed if rig.forward_speed >= 0.0 else params.max_reverse_speed
    return clamp((top * speed_scale - abs(rig.forward_speed)) / _GOVERNOR_BAND, 0.0, 1.0)


@inlined
def work_blocks(rig: Rig, blocks: Rows[BlockRecord], throttle: float) -> None:
    for index in range(len(blocks)):
        block = blocks[index]
        if block.kind <= MOTOR or block.kind == OWN_SOURCE:
            block.throttle = throttle
        elif block.kind <= CONVERTER:
            block.engagement = 1.0 - rig.clutch_input
        elif block.kind == DIFFERENTIAL:
            between = block.between_axles
            block.lock_override = rig.driveline_lock if between else rig.differential_lock
        elif block.kind == GEARBOX:
            block.shifts_itself = enabled(block.auto_shift, rig.auto_shift_override)
            block.mode = rig.gear_mode
            gear = rig.manual_gear if rig.gear_mode == MANUAL else block.gear
            gear = min(max(gear + rig.gear_shift, -1), block.number_count - 2)
            block.wanted_gear = max(gear, 1) if rig.gear_mode >= DRIVE else gear
            rig.manual_gear, rig.gear_shift = gear, 0
            if block.ratio == 0.0 and block.gear != 0:
                blocks[block.source].throttle = 0.0  # Lift off for a manual shift.
