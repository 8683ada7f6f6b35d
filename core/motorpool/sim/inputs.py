"""Validates and holds each body's steer, drive and handbrake, from players and bots alike."""

from __future__ import annotations

from math import isfinite

from motorpool.sim.bodies.sleep import wake
from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import NO_TICK, BodyArrays, BodyState

LAST_TICK = 0xFFFFFFFF
DRIVER_FIELDS = 9
# No input comes this many ticks late: about an hour's worth, at 20 a second.
_LATEST_ARRIVAL = 1 << 16


@kernel
def tick_follows(arrays: BodyArrays, slot: int, tick: int) -> bool:
    """Whether `tick` may follow the last accepted, which must never lock a driver out."""
    body, window = arrays.bodies[slot], arrays.tuning[0].max_input_ahead_ticks
    ahead = tick - body.input_tick
    # A new driver's counter may start anywhere.
    if body.input_tick == NO_TICK or 0 < ahead <= window:
        return True
    # The counter has wrapped around, or the last tick was absurd.
    if ahead < -_LATEST_ARRIVAL:
        return True
    # During a silence, a counter may have run on past the window, or begun again.
    is_silent = arrays.counters[0].substep >= body.input_expires
    return is_silent and (ahead < -window or window < ahead <= LAST_TICK // 2)


@kernel
def accept_input(
    arrays: BodyArrays, slot: int, steer: float, drive: float, brake: bool, flags: int, tick: int
) -> bool:
    """Drop non-finite axes and stale, repeated or far-ahead ticks. Clamp and hold the rest."""
    body, tuning = arrays.bodies[slot], arrays.tuning[0]
    if not (isfinite(steer) and isfinite(drive)):
        return False
    if tick != NO_TICK:
        if not tick_follows(arrays, slot, tick):
            return False
        body.input_tick = tick
    body.held_steer = clamp(steer, -1.0, 1.0)
    body.held_drive = clamp(drive, -1.0, 1.0)
    body.held_handbrake = brake
    body.flags = flags
    body.input_expires = arrays.counters[0].substep + tuning.input_stale_substeps
    if steer != 0.0 or drive != 0.0:
        wake(arrays, slot)
    return True


@kernel
def accept_inputs(
    arrays: BodyArrays,
    slots: Rows[int],
    steer: Rows[float],
    drive: Rows[float],
    handbrake: Rows[bool],
    accepted: Rows[bool],
) -> None:
    for i in range(len(slots)):
        flags = arrays.bodies[slots[i]].flags
        accepted[i] = accept_input(
            arrays, slots[i], steer[i], drive[i], handbrake[i], flags, NO_TICK
        )


@kernel
def accept_drivers(
    arrays: BodyArrays, dynamics: DynamicsArrays, rows: Rows[int], axis_steps: int
) -> None:
    """Each row is a slot, a tick, steer, drive, the handbrake, flags, pitch, roll and lift."""
    for at in range(0, len(rows), DRIVER_FIELDS):
        slot, tick, brake, flags = rows[at], rows[at + 1], rows[at + 4] != 0, rows[at + 5] & 0xFF
        steer, drive = rows[at + 2] / axis_steps, rows[at + 3] / axis_steps
        is_taken = accept_input(arrays, slot, steer, drive, brake, flags, tick)
        if is_taken and dynamics.rigs[slot].is_craft:
            axes = rows[at + 6] / axis_steps, rows[at + 7] / axis_steps, rows[at + 8] / axis_steps
            hold_axes(arrays, dynamics.crafts[slot], slot, axes)


@kernel
def hold_axes(arrays: BodyArrays, craft: Craft, slot: int, axes: Triple) -> None:
    """Hold a craft's pitch, roll and lift for as long as steer and drive are held."""
    pitch, roll, lift = axes
    craft.held_pitch, craft.held_roll = clamp(pitch, -1.0, 1.0), clamp(roll, -1.0, 1.0)
    craft.held_lift = clamp(lift, -1.0, 1.0)
    craft.held_steps = arrays.tuning[0].input_stale_substeps + 1
    if pitch != 0.0 or roll != 0.0 or lift != 0.0:
        wake(arrays, slot)


@kernel
def live_input(body: BodyState, substep: int) -> tuple[float, float, bool]:
    """The steer, drive and handbrake that count now. Stale input counts as none."""
    if substep >= body.input_expires or body.frozen:
        return 0.0, 0.0, False
    return body.held_steer, body.held_drive if body.powered else 0.0, body.held_handbrake
