"""Burns each running engine's fuel, and charges or drains batteries."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.record_arrays import Record, Rows, record
from motorpool.sim.state import DYNAMICS, NOBODY, BodyState


@record
class Supply(Record):
    """A slot's fuel and charge. The rates are for a second, and a negative charge drains."""

    fuel: float
    battery: float
    fuel_rate: float
    charge_running: float
    charge_idle: float
    powered: bool
    manned: bool


@kernel
def burn_energy(
    bodies: Rows[BodyState],
    rigs: Rows[Rig],
    crafts: Rows[Craft],
    supplies: Rows[Supply],
    awake: Rows[int],
    standing: Rows[int],
    substep: int,
    seconds: float,
    battery_range: tuple[float, float],
    changed: Rows[bool],
    crossed: Rows[int],
) -> int:
    """Mark the slots that `changed`. Returns how many gained or lost power, listed in `crossed`.

    `standing` lists the slots that use energy even while asleep. `rigs` may be empty.
    """
    flat, full = battery_range
    count = 0
    for index in range(len(awake) + len(standing)):
        is_awake = index < len(awake)
        slot = awake[index] if is_awake else standing[index - len(awake)]
        if slot >= len(supplies):
            continue  # One of a train's cars.
        body, supply = bodies[slot], supplies[slot]
        if not is_awake and body.awake_index != NOBODY:
            continue
        is_driven = body.input_expires > substep and body.held_drive != 0.0
        if body.model == DYNAMICS and not is_driven:
            is_driven = rigs[slot].throttle_input != 0.0 or crafts[slot].running
        runs = supply.powered and (supply.manned or (is_awake and is_driven))
        if not runs and supply.charge_idle == 0.0:
            continue
        before = supply.battery
        after = before + (supply.charge_running if runs else supply.charge_idle) * seconds
        supply.battery = after = min(max(after, min(before, flat)), full)
        burnt = 0.0
        if runs:
            burnt = supply.fuel_rate * _take_burn(rigs, slot, seconds)
            supply.fuel = max(supply.fuel - burnt, 0.0)
        if before != after or burnt > 0.0:
            changed[slot] = True
        if (before > flat) != (after > flat) or (burnt > 0.0 and supply.fuel == 0.0):
            crossed[count] = slot
            count += 1
    return count


@kernel
def _take_burn(rigs: Rows[Rig], slot: int, seconds: float) -> float:
    """`seconds`, less what a dynamics engine has saved by not working hard."""
    if slot >= len(rigs):
        return seconds
    rig = rigs[slot]
    spared = max(seconds - rig.fuel_used, 0.0) * rig.load_burn
    rig.fuel_used = 0.0
    return seconds - spared
