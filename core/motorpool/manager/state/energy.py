"""Fuel and charge. They change on every tick of a running engine, so they live in arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from motorpool.assets.kind import Kind
from motorpool.manager.state.records import FLAT_BATTERY, FULL_BATTERY, VehicleRecord
from motorpool.sim.record_arrays import Array
from motorpool.sim.simulation import Simulation

_NO_SLOTS: Array = np.zeros(0, np.int64)


class Energy:
    """Each slot's fuel and charge. A powered engine runs while it has a driver or drive input."""

    def __init__(self, slots: int) -> None:
        self._fuel: Array = np.zeros(slots)
        self._battery: Array = np.zeros(slots)
        self.fuel_rate: Array = np.zeros(slots)
        self._charge_running: Array = np.zeros(slots)
        self._charge_idle: Array = np.zeros(slots)
        self._powered: Array = np.zeros(slots, bool)
        # Views, because they read one number twice as fast.
        self.fuel: Any = self._fuel.data
        self.battery: Any = self._battery.data
        self._manned: set[int] = set()
        self._idling: set[int] = set()

    def columns(self, slots: Array) -> tuple[Array, Array]:
        return self._fuel[slots], self._battery[slots]

    def whole_columns(self, slots: Array) -> tuple[Array, Array]:
        """Fuel and charge, rounded up as `Vehicle.fuel` and `Vehicle.battery` are."""
        return np.ceil(self._fuel[slots] - 1e-9), np.ceil(self._battery[slots] - 1e-9)

    def configure(self, slot: int, kind: Kind, record: VehicleRecord, *, manned: bool) -> bool:
        """Follow a change in the vehicle, and return whether it has power."""
        battery = float(self._battery[slot])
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
        self.fuel_rate[slot] = kind.fuel_burn_rate if burns_fuel else 0.0
        self._charge_running[slot], self._charge_idle[slot] = running, idle
        self._powered[slot] = powered
        _mark(self._manned, slot, manned and powered)
        _mark(self._idling, slot, idle != 0.0)
        return powered

    def release(self, slot: int) -> None:
        self._manned.discard(slot)
        self._idling.discard(slot)

    def burn(self, sim: Simulation, seconds: float) -> tuple[Array, list[int]]:
        """Burn fuel and charge. Returns the slots that changed, and those whose power did."""
        driven = sim.driven_slots()
        if not (len(driven) or self._manned or self._idling):
            return _NO_SLOTS, []
        running = driven[self._powered[driven]]
        if self._manned:
            running = np.union1d(running, _as_array(self._manned))
        slots, rates = running, self._charge_running[running]
        if self._idling:
            idle = np.setdiff1d(_as_array(self._idling), running, assume_unique=True)
            slots = np.concatenate([running, idle])
            rates = np.concatenate([rates, self._charge_idle[idle]])
        before = self._battery[slots]
        after = np.clip(before + rates * seconds, np.minimum(before, FLAT_BATTERY), FULL_BATTERY)
        self._battery[slots] = after
        crossed = (before > FLAT_BATTERY) != (after > FLAT_BATTERY)
        changed = before != after
        burnt = self.fuel_rate[running] * sim.dynamics.take_burn(running, seconds)
        self._fuel[running] = fuel = np.maximum(self._fuel[running] - burnt, 0.0)
        crossed[: len(running)] |= (fuel == 0.0) & (burnt > 0.0)
        changed[: len(running)] |= burnt > 0.0
        return slots[changed], sorted(slots[crossed].tolist())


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


def _mark(slots: set[int], slot: int, member: bool) -> None:
    if member:
        slots.add(slot)
    else:
        slots.discard(slot)


def _as_array(slots: set[int]) -> Array:
    return np.fromiter(slots, np.int64, len(slots))
