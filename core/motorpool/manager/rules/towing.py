"""Towing. A trailer rolls behind, and any other load is rigid, on a hook or a deck."""

from __future__ import annotations

from functools import partial
from typing import Literal

from motorpool.assets.kind import Kind
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission
from motorpool.manager.rules.decks import fits_deck, has_way_aboard, unload, winch_aboard
from motorpool.manager.rules.preconditions import not_driving, unable, unusable
from motorpool.manager.rules.reach import hook_walled_off
from motorpool.manager.state.vehicle_bounds import gap_to, to_world
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.specs import is_trailer
from motorpool_hookspecs.actions import TowEvent, UnhookEvent
from motorpool_hookspecs.outcome import Outcome

Way = Literal["hook", "trailer", "deck"]


def tow(
    state: WorldState, vehicle: Vehicle, target: Vehicle, *, player: Player | None = None
) -> Outcome[TowEvent]:
    """Hook `target`, hitch it if it is a trailer, or winch it onto the deck if there is one.

    The hook is at the tail, or on the belly of a helicopter or a blimp.
    """
    event = TowEvent(**state.parties(vehicle, player), target=state.check_vehicle(target, "target"))
    outcome = state.pipeline.ask(event, partial(tow_precondition, state))
    if outcome:
        hitch(state, vehicle, target)
        if way_of_towing(vehicle.kind, target.kind) == "deck":
            winch_aboard(state.sim, vehicle, target)
        state.pipeline.report(outcome)
    return outcome


def release(state: WorldState, vehicle: Vehicle) -> Vehicle | None:
    """Let go of what `vehicle` tows, and return it."""
    if load := unhitch(state, state.check_vehicle(vehicle)):
        state.note_change(vehicle, "towing")
    return load


def unhook(
    state: WorldState, vehicle: Vehicle, *, player: Player | None = None
) -> Outcome[UnhookEvent]:
    """Take `vehicle` off the hook that tows it. Its lock must admit the player."""
    event = UnhookEvent(**state.parties(vehicle, player))
    lock = Admission(state, vehicle, player, "unhook")
    outcome = state.pipeline.ask(event, partial(unhook_precondition, lock))
    if outcome:
        take_off_hook(state, vehicle)
        state.pipeline.report(outcome)
    return outcome


def tow_precondition(state: WorldState, event: TowEvent, *, walls: bool = True) -> str | None:
    vehicle, target, towers = event.vehicle, event.target, towers_of(event.vehicle)
    # A trailer is worked from the cab.
    cab = towers[-1] if is_hitched(vehicle) else vehicle
    if reason := unusable(vehicle) or not_driving(cab, event.player) or unusable(target):
        return reason
    way = way_of_towing(vehicle.kind, target.kind)
    if way is None:
        has_deck = vehicle.kind.deck is not None
        return "That doesn't fit on the deck." if has_deck else "This vehicle has no tow hook."
    if vehicle.towing:
        return "The deck is in use." if way == "deck" else "The hook is in use."
    if vehicle.towed_by and not is_hitched(vehicle):
        return "The vehicle is being towed."
    if target in towers or target.kind.model == "rail" or target.entity:
        return "That can't be towed."
    if target.towed_by or not target.empty:
        return "That is being towed already." if target.towed_by else "Someone is in it."
    if way != "trailer" and target.towing and is_hitched(target.towing):
        return "Unhitch its trailer first."
    return _out_of_reach(state, vehicle, target, way, walls)


def _out_of_reach(
    state: WorldState, vehicle: Vehicle, target: Vehicle, way: Way, walls: bool
) -> str | None:
    kind, reach = vehicle.kind, state.settings.tow_reach
    tail = 0.0 if _hooks_below(kind) else -kind.body.length / 2
    hook = to_world(vehicle.position, vehicle.rotation, (0.0, 0.0, tail))
    if way == "deck" and kind.deck:
        reach += kind.deck.sized(kind.body).ramp_length
    elif way == "trailer" and (coupling := target.kind.hitch):
        reach += max(coupling.reach(target.kind.body) - target.kind.body.length / 2, 0.0)
    if target.zone != vehicle.zone or gap_to(target, hook) > reach:
        return "That is too far from the hook."
    if way == "trailer" and not state.sim.trailers.lines_up(target._slot, vehicle._slot):
        return "The trailer faces another way. Back up to its hitch."
    if not walls:
        return None
    if reason := hook_walled_off(state.sim, vehicle, hook, target):
        return reason
    blocked = way == "deck" and not has_way_aboard(state.sim, vehicle, target)
    return "Something solid is in its way onto the deck." if blocked else None


def way_of_towing(tower: Kind, load: Kind) -> Way | None:
    """How one kind takes another along, if it can."""
    if tower.has_hook and is_trailer(load) and tower.model != "rail" and not _hooks_below(tower):
        return "trailer"
    return "deck" if fits_deck(tower, load) else "hook" if tower.has_hook else None


def _hooks_below(kind: Kind) -> bool:
    return kind.engine in ("helicopter", "blimp") or bool(kind.rotor or kind.envelope)


def is_hitched(vehicle: Vehicle) -> bool:
    tower = vehicle.towed_by
    return tower is not None and way_of_towing(tower.kind, vehicle.kind) == "trailer"


def towers_of(vehicle: Vehicle) -> list[Vehicle]:
    """The vehicle, and then each that is ahead of it."""
    towers = [vehicle]
    while tower := towers[-1].towed_by:
        towers.append(tower)
    return towers


def hitch(state: WorldState, vehicle: Vehicle, target: Vehicle) -> None:
    way = way_of_towing(vehicle.kind, target.kind)
    state.sim.set_carried(target._slot, vehicle._slot, hitched=way == "trailer")
    if vehicle.kind.deck:
        state.sim.trailers.set_cargo(vehicle._slot, target.kind.body.mass * (way == "deck"))
    vehicle._towing, target._record.towed_by = target, vehicle.id
    state.vehicle_table.refresh(target)
    state.vehicle_table.touch(vehicle.id)


def follow_kind(state: WorldState, vehicle: Vehicle) -> None:
    """Its kind has changed, and with that perhaps the way in which it tows or is towed."""
    for tower, load in ((vehicle.towed_by, vehicle), (vehicle, vehicle.towing)):
        if tower and load and (load.kind.hitch or tower.kind.deck):
            hitch(state, tower, load)


def unhitch(state: WorldState, vehicle: Vehicle) -> Vehicle | None:
    target = vehicle._towing
    if target is not None:
        if way_of_towing(vehicle.kind, target.kind) == "deck":
            unload(state.sim, vehicle, target)
            state.sim.trailers.set_cargo(vehicle._slot, 0.0)
        state.sim.set_carried(target._slot, None)
        vehicle._towing = None
        end_tow(state, target)
        state.vehicle_table.touch(vehicle.id)
    return target


def end_tow(state: WorldState, load: Vehicle) -> None:
    load._record.towed_by, load._record.last_active = None, state.clock.now
    state.vehicle_table.refresh(load)


def take_off_hook(state: WorldState, load: Vehicle) -> None:
    if tower := load.towed_by:
        unhitch(state, tower)


def end_all_tows(state: WorldState, vehicle: Vehicle) -> None:
    """Free it from whatever tows it, and from whatever it tows."""
    take_off_hook(state, vehicle)
    unhitch(state, vehicle)


def unhook_precondition(lock: Admission, event: UnhookEvent) -> str | None:
    vehicle, player = event.vehicle, event.player
    if reason := unable(player) or unusable(vehicle):
        return reason
    if vehicle.towed_by is None:
        return "The vehicle is not being towed."
    return lock.lacks_key("Only its owner can unhook it.")
