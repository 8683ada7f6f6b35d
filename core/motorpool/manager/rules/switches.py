"""Lights, sirens, a blimp's lift and the horn. Plugins hear of these, but have no say."""

from __future__ import annotations

from typing import Literal, get_args

from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.preconditions import not_driving, unusable
from motorpool.manager.state.records import FLAT_BATTERY
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.outcome import Outcome
from motorpool_hookspecs.reports import HornEvent, SwitchEvent

Switch = Literal["headlights", "taillights", "sirens", "blimp"]

SWITCHES: tuple[Switch, ...] = get_args(Switch)
_ELECTRIC: tuple[Switch, ...] = ("headlights", "taillights", "sirens")


def switch(
    state: WorldState, vehicle: Vehicle, switch: Switch, on: bool, *, player: Player | None = None
) -> Outcome[SwitchEvent]:
    """Turn "headlights", "taillights", "sirens" or "blimp" on or off. Only the driver may."""
    if switch not in SWITCHES:
        raise validation.wrong("switch", f"one of {', '.join(SWITCHES)}", switch)
    event = SwitchEvent(
        **state.parties(vehicle, player), switch=switch, on=validation.flag(on, "on")
    )
    outcome = state.pipeline.rule("switch", event, switch_precondition(event))
    if outcome:
        _apply_switch(state, event)
    return outcome


def horn(
    state: WorldState, vehicle: Vehicle, *, player: Player | None = None
) -> Outcome[HornEvent]:
    """Sound the horn. A player must be the driver."""
    event = HornEvent(**state.parties(vehicle, player))
    outcome = state.pipeline.rule("horn", event, horn_precondition(event))
    if outcome:
        state.pipeline.tell("on_horn", event)
    return outcome


def switch_off_if_flat(state: WorldState, vehicle: Vehicle) -> None:
    if _no_current(vehicle):
        switch_off(state, vehicle, _ELECTRIC)


def switch_off(state: WorldState, vehicle: Vehicle, switches: tuple[Switch, ...]) -> None:
    for switch in switches:
        if vehicle.exists and getattr(vehicle, switch):
            _apply_switch(state, SwitchEvent(vehicle=vehicle, player=None, switch=switch, on=False))


def _apply_switch(state: WorldState, event: SwitchEvent) -> None:
    setattr(event.vehicle._record, event.switch, event.on)
    state.vehicle_table.refresh(event.vehicle)
    state.pipeline.tell("on_switch", event)


def switch_precondition(event: SwitchEvent) -> str | None:
    vehicle, switch, kind = event.vehicle, event.switch, event.vehicle.kind
    if reason := unusable(vehicle) or not_driving(vehicle, event.player):
        return reason
    if getattr(vehicle, switch) == event.on:
        return f"That is {'on' if event.on else 'off'} already."
    if not event.on:
        return None
    if switch == "blimp":
        return None if kind.envelope or kind.engine == "blimp" else "This vehicle is no blimp."
    if not {"headlights": kind.has_headlights, "sirens": kind.has_sirens}.get(switch, True):
        return f"This vehicle has no {switch}."
    return _no_current(vehicle)


def horn_precondition(event: HornEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unusable(vehicle) or not_driving(vehicle, event.player):
        return reason
    return _no_current(vehicle) if vehicle.kind.has_horn else "This vehicle has no horn."


def _no_current(vehicle: Vehicle) -> str | None:
    if vehicle.kind.power == "stamina" or vehicle.battery > FLAT_BATTERY:
        return None
    return "The battery is flat." if vehicle.battery else "The vehicle has no battery."
