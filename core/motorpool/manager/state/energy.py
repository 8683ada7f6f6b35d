"""Fuel and charge. They change on every tick of a running engine, so they live in arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from motorpool.assets.kind import Kind
from motorpool.manager.state.records import FLAT_BATTERY, FULL_BATTERY, VehicleRecord
from motorpool.sim.compile import loader
from motorpool.sim.energy import Supply, burn_energy
from motorpool.sim.record_arrays import Array, numbers, raw, table, view
from motorpool.sim.simulation import Simulation

_BATTERY_RANGE = float(FLAT_BATTERY), float(FULL_BATTERY)


class Energy:
    """Each slot's fuel and charge. A powered engine runs while it has a driver or drive input."""

    def __init__(self, slots: int) -> None:
        self._supplies: Array = table(Supply, slots)
        self._rows = view(self._supplies)
        self._fuel, self._battery = self._supplies["fuel"], self._supplies["battery"]
        # Views, because they read one number twice as fast.
        self.fuel: Any = self._fuel.data
        self.battery: Any = self._battery.data
        self._changed, self._crossed = numbers(bool, slots), numbers(int, slots)
        # The slots that use energy even while asleep; and those as an array, until they change.
        self._standing: set[int] = set()
        self._standing_slots: Array | None = None

    def columns(self, slots: Array) -> tuple[Array, Array]:
        return self._fuel[slots], self._battery[slots]

    def whole_columns(self, slots: Array) -> tuple[Array, Array]:
        """Fuel and charge, rounded up as `Vehicle.fuel` and `Vehicle.battery` are."""
        return np.ceil(self._fuel[slots] - 1e-9), np.ceil(self._battery[slots] - 1e-9)

    def configure(self, slot: int, kind: Kind, record: VehicleRecord, *, manned: bool) -> bool:
        """Follow a change in the vehicle, and return whether it has power."""
        battery = self.battery[slot]
        burns_fuel = kind.power == "fuel" and kind.max_fuel > 0
        powered = (
            record.health > 0
            and record.towed_by is None
            and not record.drowned
            and (kind.power == "stamina" or battery > FLAT_BATTERY)
            and (not burns_fuel or self.fuel[slot] > 0)
        )
        has_battery = battery >= FLAT_BATTERY and record.exploded_at is None
        idle = _charge_rate(kind, record, kind.battery.empty) if has_battery else 0.0
        running = _charge_rate(kind, record, kind.battery.driving) if has_battery else 0.0
        supply = self._rows[slot]
        supply.fuel_rate = kind.fuel_burn_rate if burns_fuel else 0.0
        supply.charge_running, supply.charge_idle = running, idle
        supply.powered, supply.manned = powered, manned
        self._set_standing(slot, (manned and powered) or idle != 0.0)
        return powered

    def release(self, slot: int) -> None:
        self._set_standing(slot, False)

    def burn(self, sim: Simulation, seconds: float) -> list[int]:
        """Burn fuel and charge. Returns the slots that gained or lost power, in order."""
        awake = raw(sim.arrays.awake)[: sim.awake_count]
        if not (len(awake) or self._standing):
            return []
        if self._standing_slots is None:
            self._standing_slots = np.fromiter(self._standing, np.int64, len(self._standing))
        dynamics = sim.dynamics.pools.arrays
        rigs = dynamics.rigs if sim.dynamics.chassis else raw(dynamics.rigs)[:0]
        count = loader.run(
            burn_energy,
            *(sim.arrays.bodies, rigs, dynamics.crafts, self._supplies),
            *(awake, self._standing_slots, sim.substep, seconds, _BATTERY_RANGE),
            *(self._changed, self._crossed),
        )
        return sorted(self._crossed[:count].tolist()) if count else []

    def take_changed(self) -> Array:
        """The slots in which `burn` has changed anything since the last call."""
        slots: Array = self._changed.nonzero()[0]
        self._changed[slots] = False
        return slots

    def _set_standing(self, slot: int, is_standing: bool) -> None:
        if is_standing != (slot in self._standing):
            self._standing ^= {slot}
            self._standing_slots = None


def _charge_rate(kind: Kind, record: VehicleRecord, engine_mode: str) -> float:
    """Charge gained a second. Charging overrides draining, and drains don't add up."""
    battery = kind.battery
    modes = (
        engine_mode,
        battery.headlights if record.headlights else "none",
        battery.sirens if record.sirens else "none",
    )
    if kind.power == "stamina":
        return 0.0
    if "charge" in modes:
        return battery.charge_rate
    return -battery.burn_rate if "burn" in modes else 0.0
