"""Clutches, gears, differentials and propellers. Each has a pass toward the engine, and back."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.part_records import (
    CONVERTER,
    DRIVE,
    FORCED_OFF,
    FORCED_ON,
    LOCKED,
    MANUAL,
    OPEN,
    PARK,
    REVERSE,
    UNLIMITED,
    VISCOUS,
    BlockRecord,
    ShaftRecord,
)
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows

# A converter multiplies torque until its output reaches this share of its input's speed.
_COUPLING_POINT = 0.85
# An upshift must leave the engine this far above the point at which it would shift down again.
_SHIFT_MARGIN = 1.1
_PAWL_SPEED = 20.0
_OVERSPEED = 2.0


@kernel
def gear_upstream(ratio: float, shaft: ShaftRecord, output: ShaftRecord) -> None:
    inverse = 1.0 / ratio
    shaft.momentum = output.momentum * inverse
    shaft.inertia = output.inertia * inverse * inverse
    shaft.reaction = output.reaction * inverse
    shaft.capacity = output.capacity * abs(inverse)


@kernel
def bite(clutch: BlockRecord, source: BlockRecord, output: ShaftRecord) -> float:
    """How far a clutch that works itself has closed. It grips more as either side speeds up."""
    speed = max(source.speed, output.momentum / output.inertia)
    span = max(clutch.lock_speed - source.idle_speed, 1.0)
    along = clamp((speed - source.idle_speed) / span, 0.0, 1.0)
    return clutch.idle_lock + (1.0 - clutch.idle_lock) * along * along


@inlined
def clutch_upstream(
    rig: Rig, clutch: BlockRecord, source: BlockRecord, shaft: ShaftRecord, output: ShaftRecord
) -> None:
    """A disc is left to the pedal alone only where the driver shifts, and may stall the engine."""
    clutch.lock = clutch.engagement
    if clutch.kind == CONVERTER or rig.gear_mode != MANUAL or not source.can_stall:
        clutch.lock *= bite(clutch, source, output)
    if clutch.kind == CONVERTER:
        # It multiplies the torque while it slips.
        coupled = output.inertia * _COUPLING_POINT * max(source.speed, 1.0)
        slipping = clamp(1.0 - output.momentum / coupled, 0.0, 1.0)
        clutch.ratio = 1.0 + (clutch.stall_ratio - 1.0) * slipping
    gear_upstream(1.0, shaft, output)
    shaft.capacity = min(output.capacity, clutch.max_torque * clutch.lock)


@kernel
def gear_ratio(box: BlockRecord, numbers: Rows[float], gear: int) -> float:
    """Gear -1 is reverse, and 0 is neutral."""
    return numbers[box.first_number + min(max(gear + 1, 0), box.number_count - 1)]


@kernel
def choose_gear(box: BlockRecord, numbers: Rows[float], throttle: float, at_once: bool) -> int:
    top = box.number_count - 2
    if box.mode == REVERSE:
        return -1
    if box.mode == MANUAL or (box.mode >= DRIVE and not box.shifts_itself):
        return min(max(box.wanted_gear, -1), top)
    if box.mode < DRIVE:
        return 0
    if box.mode > DRIVE:
        top = min(top, box.mode - DRIVE)
    gear = min(max(box.gear, 1), top)
    pace = box.speed / (box.coasting_share + (1.0 - box.coasting_share) * throttle)
    if at_once or box.gear < 1:
        gear = 1
        while gear < top and pace * gear_ratio(box, numbers, gear) > box.up_speed:
            gear += 1
    elif box.since_shift >= box.shift_seconds + box.shift_interval:
        speed = pace * gear_ratio(box, numbers, gear)
        if gear < top and speed > box.up_speed:
            return gear + 1
        lower = pace * gear_ratio(box, numbers, gear - 1)
        if gear > 1 and speed < box.down_speed and lower * _SHIFT_MARGIN < box.up_speed:
            return gear - 1
    return gear


@inlined
def gearbox_upstream(
    rig: Rig, box: BlockRecord, numbers: Rows[float], shaft: ShaftRecord, output: ShaftRecord
) -> None:
    box.speed = output.momentum / output.inertia
    box.since_shift += rig.pass_seconds
    gear = choose_gear(box, numbers, rig.throttle_input, rig.resync)
    if gear != box.gear:
        between_gears = gear > 0 and box.gear > 0 and not rig.resync
        box.shift_from = gear_ratio(box, numbers, box.gear)
        box.since_shift = 0.0 if between_gears else box.shift_seconds
        box.gear = box.wanted_gear = gear
    box.ratio = gear_ratio(box, numbers, gear)
    if box.since_shift < box.shift_seconds:
        blended = (
            box.shift_from + (box.ratio - box.shift_from) * box.since_shift / box.shift_seconds
        )
        box.ratio = blended if box.blends else 0.0
    gear_upstream(box.ratio if box.ratio != 0.0 else 1.0, shaft, output)
    if box.ratio == 0.0:
        shaft.capacity = 0.0


@inlined
def gearbox_downstream(
    box: BlockRecord, shaft: ShaftRecord, output: ShaftRecord, seconds: float
) -> None:
    output.torque = shaft.torque * box.ratio
    if box.mode == PARK and abs(box.speed) < _PAWL_SPEED:
        output.torque = -output.momentum / seconds - output.reaction


@kernel
def coupling_of(differential: BlockRecord) -> int:
    if differential.lock_override == FORCED_ON:
        return LOCKED
    return OPEN if differential.lock_override == FORCED_OFF else differential.coupling


@inlined
def differential_upstream(
    differential: BlockRecord, shaft: ShaftRecord, a: ShaftRecord, b: ShaftRecord
) -> None:
    share_a, share_b = differential.split, 1.0 - differential.split
    if coupling_of(differential) == LOCKED:
        shaft.momentum, shaft.inertia = a.momentum + b.momentum, a.inertia + b.inertia
        shaft.reaction = a.reaction + b.reaction
    else:
        # The input turns at the outputs' mean speed, weighted as the torque is split.
        ease_a, ease_b = share_a / a.inertia, share_b / b.inertia
        shaft.inertia = 1.0 / (share_a * ease_a + share_b * ease_b)
        shaft.momentum = (a.momentum * ease_a + b.momentum * ease_b) * shaft.inertia
        reaction_a = a.reaction + differential.transfer
        reaction_b = b.reaction - differential.transfer
        shaft.reaction = (reaction_a * ease_a + reaction_b * ease_b) * shaft.inertia
    shaft.capacity = a.capacity + b.capacity
    if coupling_of(differential) == OPEN:
        shaft.capacity = min(a.capacity / share_a, b.capacity / share_b)
    gear_upstream(differential.ratio, shaft, shaft)


@inlined
def differential_downstream(
    differential: BlockRecord, shaft: ShaftRecord, a: ShaftRecord, b: ShaftRecord, seconds: float
) -> None:
    """Split the torque, then move some from the faster output to the slower."""
    torque = shaft.torque * differential.ratio
    torque_a, torque_b = torque * differential.split, torque * (1.0 - differential.split)
    coupling, transfer = coupling_of(differential), 0.0
    if coupling != OPEN:
        speed_a = (a.momentum + (a.reaction + torque_a) * seconds) / a.inertia
        speed_b = (b.momentum + (b.reaction + torque_b) * seconds) / b.inertia
        ease = seconds / a.inertia + seconds / b.inertia
        transfer = (speed_b - speed_a) / ease
        if coupling == VISCOUS:
            transfer *= differential.viscosity * ease / (1.0 + differential.viscosity * ease)
        elif coupling != LOCKED:
            powering = shaft.torque * shaft.momentum >= 0.0
            lock = differential.power_lock if powering else differential.coast_lock
            limit = differential.preload + 0.5 * lock * abs(torque)
            transfer = clamp(transfer, -limit, limit)
    differential.transfer = transfer
    a.torque = clamp(torque_a + transfer, -a.capacity, a.capacity)
    b.torque = clamp(torque_b - transfer, -b.capacity, b.capacity)


@kernel
def propeller_upstream(block: BlockRecord, shaft: ShaftRecord) -> None:
    """Its torque grows with the square of its speed, and so its power with the cube."""
    pace = block.speed / block.max_speed
    shaft.inertia, shaft.momentum = block.inertia, block.inertia * block.speed
    shaft.reaction, shaft.capacity = -block.max_torque * pace * abs(pace), UNLIMITED


@kernel
def propeller_downstream(block: BlockRecord, shaft: ShaftRecord, seconds: float) -> None:
    speed = block.speed + (shaft.torque + shaft.reaction) * seconds / block.inertia
    block.speed = clamp(speed, -_OVERSPEED * block.max_speed, _OVERSPEED * block.max_speed)
    pace = block.speed / block.max_speed
    block.load = pace * pace * pace
