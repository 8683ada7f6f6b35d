"""Engines and electric motors: the blocks that have inertia of their own, and no input."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.part_records import BlockRecord, ShaftRecord
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows

# Friction doubles by this speed, and gains as much again with the square of the second.
_FRICTION_LINEAR_SPEED = 200.0
_FRICTION_SQUARE_SPEED = 450.0
_STALL_SHARE = 0.5
# A motor's torque fades over this last share of its speed, and its braking under the same share.
_MOTOR_FADE = 0.05


@kernel
def engine_friction(engine: BlockRecord, speed: float) -> float:
    fast = speed * (1.0 / _FRICTION_SQUARE_SPEED)
    return engine.friction * (1.0 + abs(speed) * (1.0 / _FRICTION_LINEAR_SPEED) + fast * fast)


@inlined
def curve_torque(engine: BlockRecord, numbers: Rows[float], speed: float) -> float:
    """Net torque at full throttle. The curve is pairs of speed and torque."""
    at, last = engine.first_number, engine.first_number + engine.number_count - 4
    while at < last and speed > numbers[at + 2]:
        at += 2
    along = clamp((speed - numbers[at]) / (numbers[at + 2] - numbers[at]), 0.0, 1.0)
    return numbers[at + 1] + (numbers[at + 3] - numbers[at + 1]) * along


@inlined
def couple(source: BlockRecord, shaft: ShaftRecord, torque: float, seconds: float) -> None:
    """Pass on the torque that leaves source and shaft at one speed, or what the clutch holds."""
    own = source.speed * source.inertia + torque * seconds
    load = shaft.momentum + shaft.reaction * seconds
    locking = (own * shaft.inertia - load * source.inertia) / (
        (source.inertia + shaft.inertia) * seconds
    )
    shaft.torque = clamp(locking, -shaft.capacity, shaft.capacity)
    source.speed = (own - shaft.torque * seconds) / source.inertia
    source.torque = torque


@inlined
def run_engine(rig: Rig, engine: BlockRecord, shaft: ShaftRecord, numbers: Rows[float]) -> None:
    seconds = rig.pass_seconds
    if rig.resync and shaft.capacity > 0.0:
        engine.speed = clamp(shaft.momentum / shaft.inertia, engine.idle_speed, engine.max_speed)
    if rig.key > 0:
        engine.stalled = False
    elif engine.can_stall and engine.working and engine.speed < _STALL_SHARE * engine.idle_speed:
        engine.stalled = True
    was_working = engine.working
    engine.working = rig.powered and rig.key >= 0 and not engine.stalled
    if engine.working and not was_working:
        engine.speed = max(engine.speed, engine.idle_speed)

    stopping = engine.speed * engine.inertia / seconds
    friction = engine_friction(engine, engine.speed)
    full = curve_torque(engine, numbers, engine.speed) * rig.power_scale + friction
    engine.limiting = engine.speed >= engine.max_speed
    burn = 0.0
    if engine.working and not engine.limiting:
        to_idle = (engine.idle_speed - engine.speed) * engine.inertia / seconds + friction
        # The pedal opens from where the engine idles, so that its first stretch does something.
        idling = min(engine_friction(engine, engine.idle_speed), full)
        asked = idling + min(engine.throttle, 1.0) * (full - idling)
        burn = clamp(to_idle, asked if engine.throttle > 0.0 else 0.0, full)
    else:
        friction = clamp(stopping, -friction, friction)
    engine.load = burn / (full + 1e-9)
    engine.fuel_power = burn * abs(engine.speed)
    rig.fuel_used += engine.fuel_power * seconds / engine.max_power
    couple(engine, shaft, burn - friction, seconds)


@kernel
def run_motor(rig: Rig, motor: BlockRecord, shaft: ShaftRecord) -> None:
    """A negative throttle turns it backward."""
    if rig.resync and shaft.capacity > 0.0:
        motor.speed = shaft.momentum / shaft.inertia
    motor.working = rig.powered and rig.key >= 0
    throttle = clamp(motor.throttle, -1.0, 1.0) if motor.working else 0.0
    full = min(motor.max_torque, motor.max_power / (abs(motor.speed) + 1e-9))
    band = _MOTOR_FADE * motor.max_speed
    if throttle == 0.0:
        torque = -motor.friction * full * clamp(motor.speed / band, -1.0, 1.0)
    else:
        headroom = motor.max_speed - (motor.speed if throttle > 0.0 else -motor.speed)
        torque = throttle * full * rig.power_scale * clamp(headroom / band, 0.0, 1.0)
    motor.load = abs(throttle)
    motor.fuel_power = max(torque * motor.speed, 0.0)
    rig.fuel_used += motor.fuel_power * rig.pass_seconds / motor.max_power
    couple(motor, shaft, torque, rig.pass_seconds)
