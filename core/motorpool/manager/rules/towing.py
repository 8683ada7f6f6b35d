"""Towing by hook. The load follows rigidly, and admits nobody."""

from __future__ import annotations

from functools import partial

from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission
from motorpool.manager.rules.preconditions import not_driving, unable, unusable
from motorpool.manager.rules.reach import hook_walled_off
from motorpool.manager.state.vehicle_bounds import gap_to, to_world
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import TowEvent, UnhookEvent
from motorpool_hookspecs.outcome import Outcome


def tow(
    state: WorldState, vehicle: Vehicle, target: Vehicle, *, player: Player | None = None
) -> Outcome[TowEvent]:
    """Hook `target`. The hook is at the tail, or on the belly of an aircraft."""
    event = TowEvent(**state.parties(vehicle, player), target=state.check_vehicle(target, "target"))
    outcome = state.pipeline.ask(event, partial(_tow_precondition, state))
    if outcome:
        hitch(state, vehicle, target)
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
    outcome = state.pipeline.ask(event, partial(_unhook_precondition, lock))
    if outcome:
        take_off_hook(state, vehicle)
        state.pipeline.report(outcome)
    return outcome


def _tow_precondition(state: WorldState, event: TowEvent) -> str | None:
    vehicle, target, body = event.vehicle, event.target, event.vehicle.kind.body
    if reason := unusable(vehicle) or not_driving(vehicle, event.player) or unusable(target):
        return reason
    if not vehicle.kind.has_hook:
        return "This vehicle has no tow hook."
    if vehicle.towing or vehicle.towed_by:
        return "The hook is in use." if vehicle.towing else "The vehicle is being towed."
    if target is vehicle or target.kind.model == "rail" or target.entity:
        return "That can't be towed."
    if target.towed_by or not target.empty:
        return "That is being towed already." if target.towed_by else "Someone is in it."
    tail = 0.0 if vehicle.kind.engine in ("helicopter", "blimp") else -body.length / 2
    hook = to_world(vehicle.position, vehicle.rotation, (0.0, 0.0, tail))
    if target.zone != vehicle.zone or gap_to(target, hook) > state.settings.tow_reach:
        return "That is too far from the hook."
    return hook_walled_off(state.sim, vehicle, hook, target)


def hitch(state: WorldState, vehicle: Vehicle, target: Vehicle) -> None:
    state.sim.set_carried(target._slot, vehicle._slot)
    vehicle._towing, target._record.towed_by = target, vehicle.id
    state.vehicle_table.refresh(target)
    state.vehicle_table.touch(vehicle.id)


def unhitch(state: WorldState, vehicle: Vehicle) -> Vehicle | None:
    target = vehicle._towing
    if target is not None:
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


def _unhook_precondition(lock: Admission, event: UnhookEvent) -> str | None:
    vehicle, player = event.vehicle, event.player
    if reason := unable(player) or unusable(vehicle):
        return reason
    if vehicle.towed_by is None:
        return "The vehicle is not being towed."
    return lock.lacks_key("Only its owner can unhook it.")
