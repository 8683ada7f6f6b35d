"""Refuelling, siphoning, and charging or changing batteries."""

from __future__ import annotations

from functools import partial

from motorpool.assets.kind import parse_guid
from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission
from motorpool.manager.rules.preconditions import gone, unable, unusable
from motorpool.manager.rules.switches import switch_off_if_flat
from motorpool.manager.state.records import FULL_BATTERY
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import BatteryChangeEvent, RefuelEvent, SiphonEvent
from motorpool_hookspecs.base import finalise
from motorpool_hookspecs.outcome import Outcome


def siphon(
    state: WorldState, vehicle: Vehicle, player: Player | None, amount: int
) -> Outcome[SiphonEvent]:
    """Draw up to `amount` fuel; the outcome's event holds what was drawn."""
    event = SiphonEvent(**state.parties(vehicle, player), amount=validation.amount(amount))
    lock = Admission(state, vehicle, player, "siphon")
    outcome = state.pipeline.ask(event, partial(siphon_precondition, lock), _no_fuel_moved)
    if outcome:
        # Clamped last, because a plugin may have raised the amount.
        finalise(event, amount=min(event.amount, vehicle.fuel))
        _add_fuel(state, vehicle, -event.amount)
        state.pipeline.report(outcome)
    return outcome


def refuel(
    state: WorldState, vehicle: Vehicle, amount: int, *, player: Player | None = None
) -> Outcome[RefuelEvent]:
    """Add up to `amount` fuel; the outcome's event holds what went in."""
    event = RefuelEvent(**state.parties(vehicle, player), amount=validation.amount(amount))
    outcome = state.pipeline.ask(event, refuel_precondition, _no_fuel_moved)
    if outcome:
        finalise(event, amount=min(event.amount, vehicle.kind.max_fuel - vehicle.fuel))
        vehicle._record.last_active = state.clock.now
        _add_fuel(state, vehicle, event.amount)
        state.pipeline.report(outcome)
    return outcome


def set_fuel(state: WorldState, vehicle: Vehicle, fuel: int) -> Outcome[RefuelEvent | SiphonEvent]:
    """Set the fuel, whoever drives. Plugins see the difference as a refuel or a siphon."""
    most = state.check_vehicle(vehicle).kind.max_fuel
    change = min(validation.amount(fuel, "fuel"), most) - vehicle.fuel
    event_type = SiphonEvent if change < 0 else RefuelEvent
    event: RefuelEvent | SiphonEvent = event_type(vehicle=vehicle, player=None, amount=abs(change))
    if not change:
        return Outcome(event)
    outcome = state.pipeline.ask(event, lambda _: unusable(vehicle), _no_fuel_moved)
    if outcome:
        level = vehicle.fuel
        wanted = level - event.amount if change < 0 else level + event.amount
        state.vehicle_table.set_fuel(vehicle, wanted)
        finalise(event, amount=abs(vehicle.fuel - level))
        state.pipeline.report(outcome)
    return outcome


def charge_battery(
    state: WorldState, vehicle: Vehicle, *, player: Player | None = None
) -> Outcome[BatteryChangeEvent]:
    """Charge the battery in full. A vehicle that has none is fitted with one."""
    event = BatteryChangeEvent(**state.parties(vehicle, player), charge=FULL_BATTERY)
    outcome = state.pipeline.ask(event, charge_precondition, _no_charge_added)
    if outcome:
        vehicle._record.last_active = state.clock.now
        state.vehicle_table.set_battery(vehicle, event.charge)
        state.pipeline.report(outcome)
    return outcome


def set_battery(
    state: WorldState, vehicle: Vehicle, charge: int, *, item: str | None = None
) -> Outcome[BatteryChangeEvent]:
    """Fit a battery with `charge`, from 1 (flat) to 10,000, or take it out with 0."""
    record = state.check_vehicle(vehicle)._record
    charge, item = validation.whole(charge, "charge", 0, FULL_BATTERY), battery_item(item)
    event = BatteryChangeEvent(vehicle=vehicle, player=None, charge=charge)
    outcome = state.pipeline.ask(event, lambda _: gone(vehicle))
    if outcome:
        if item is not None or not event.charge:
            record.battery_item = item
        record.last_active = state.clock.now
        state.vehicle_table.set_battery(vehicle, event.charge)
        state.pipeline.report(outcome)
        if vehicle.exists:
            switch_off_if_flat(state, vehicle)
    return outcome


def _add_fuel(state: WorldState, vehicle: Vehicle, amount: int) -> None:
    state.vehicle_table.set_fuel(vehicle, state.vehicle_table.energy.fuel[vehicle._slot] + amount)


def battery_item(value: object) -> str | None:
    guid = parse_guid(value) if isinstance(value, str) else None
    if guid is None and value is not None:
        raise validation.wrong("A battery's item", "a GUID of 32 hex digits", value)
    return guid


def siphon_precondition(lock: Admission, event: SiphonEvent) -> str | None:
    vehicle, player = event.vehicle, event.player
    if reason := unable(player) or unusable(vehicle) or lock.barred():
        return reason
    if not vehicle.fuel:
        return "The tank is empty."
    return "Someone is driving it." if vehicle.driver else None


def refuel_precondition(event: RefuelEvent) -> str | None:
    vehicle = event.vehicle
    full = "The tank is full." if vehicle.fuel >= vehicle.kind.max_fuel else None
    return unable(event.player) or unusable(vehicle) or full


def _no_fuel_moved(event: SiphonEvent | RefuelEvent) -> str | None:
    return None if event.amount else "That would move no fuel."


def charge_precondition(event: BatteryChangeEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unable(event.player) or unusable(vehicle):
        return reason
    if vehicle.kind.power == "stamina":
        return "This vehicle needs no battery."
    return "The battery is full." if vehicle.battery >= FULL_BATTERY else None


def _no_charge_added(event: BatteryChangeEvent) -> str | None:
    return None if event.charge > event.vehicle.battery else "That would add no charge."
