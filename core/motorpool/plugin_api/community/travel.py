"""`ctx.travel`. Vehicles make the journey inside their driver's data, so they exist just once."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING, Any

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import players, seats, towing
from motorpool.manager.rules.destruction import destroy_vehicle
from motorpool.manager.rules.free_spot import MAX_RADIUS, find_spot
from motorpool.manager.rules.spawn_options import describe
from motorpool.manager.rules.spawning import resolve_kind, spawn
from motorpool.manager.state.vehicle_bounds import to_world
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.store.stores import Stores
from motorpool.server_dir.settings import SERVER_NAME
from motorpool_hookspecs.actions import JoinEvent, TravelEvent
from motorpool_hookspecs.outcome import Outcome

if TYPE_CHECKING:
    from motorpool.plugin_api.scope import PluginScope

# A player's store, under a name that no plugin can have. One key lists snapshots of vehicles, each
# with whether the one before it tows it.
TRAVEL_STORE, _VEHICLES = "motorpool:travel", "vehicles"
_STAYS = "stays"

_NEAR, _TOWING_GAP = 30.0, 0.5


async def travel(scope: PluginScope, player: Player, server: str) -> Outcome[TravelEvent]:
    services, state = scope.services, scope.services.manager.state
    state.check_player(player)
    if not re.fullmatch(SERVER_NAME, validation.text(server, "server").casefold()):
        raise validation.wrong("server", 'a name under [database], such as "race"', server)
    server = server.casefold()
    found = await services.background.request(scope.load, services.community.find_server, server)
    state.gate.enter("ctx.travel")
    with state.pipeline.one_action("ctx.travel"):
        event = TravelEvent(player=player, vehicle=_driven_by(player), server=server)
        outcome = state.pipeline.ask(event, partial(_precondition, services.stores, found))
        if not outcome:
            players.tell(state, player, outcome.reason or "You can't travel.")
            return outcome
        _pack(state, services.stores, event)
        state.pipeline.report(outcome)
        players.leave(state, player, reason=f"travelled to {server}")
    return outcome


def hold_for_plugin(stores: Stores, player: str) -> None:
    """A tick can't wait for the database, so a plugin's own player gets data that isn't kept.

    A vehicle would be lost in that, so they can't travel.
    """
    stores.hold(player)
    stores.live(TRAVEL_STORE, player)._put_checked(_STAYS, True)


def _driven_by(player: Player) -> Vehicle | None:
    return player.vehicle if player.seat == 0 else None


def _with_loads(vehicle: Vehicle | None) -> list[Vehicle]:
    return [vehicle, *_with_loads(vehicle.towing)] if vehicle else []


def _precondition(stores: Stores, found: str | dict[str, Any], event: TravelEvent) -> str | None:
    player, server = event.player, event.server
    if not player.online or _driven_by(player) is not event.vehicle:
        return f"{player.name} is no longer where they were."
    if isinstance(found, str):
        return found
    if _STAYS in (stores.find(TRAVEL_STORE, player.id) or ()):
        return f"{player.name} is a plugin's own player, and belongs to this server."
    if len(found["players"]) >= found["max_players"]:
        return f'The server "{server}" is full.'
    for vehicle in _with_loads(event.vehicle):
        kind = vehicle.kind
        if kind.model == "rail" or vehicle.entity is not None:
            return f"A {kind.display_name} can't leave this server."
        if not vehicle.health:
            return f"The {kind.display_name} is about to explode."
        if kind.guid not in found["kinds"] and kind.name not in found["kinds"]:
            return f'The server "{server}" has no {kind.display_name}. Get out to go without it.'
    return None


def _pack(state: WorldState, stores: Stores, event: TravelEvent) -> None:
    store, vehicles = stores.live(TRAVEL_STORE, event.player.id), _with_loads(event.vehicle)
    for vehicle in vehicles:
        # If one can't be copied, this raises while all are still here.
        describe(state, vehicle, data=True)
    for vehicle in vehicles:
        # First, so that the snapshot has whatever plugins note when a drive ends.
        for passenger in list(vehicle._seats):
            if passenger is not None and passenger._vehicle is vehicle:
                seats.force_exit(state, passenger, "destroy")
        # A handler may have dealt with it.
        if vehicle.exists:
            snapshot = describe(state, vehicle, data=True)
            entry = {"snapshot": snapshot, "is_towed": vehicle is not event.vehicle}
            store._put_checked(_VEHICLES, [*_entries(store), entry])
            reason = f"travelled to {event.server}"
            destroy_vehicle(state, vehicle, reason, event.player, stored=True)


def _entries(store: dict[str, Any] | None) -> list[dict[str, Any]]:
    return list(dict.get(store or {}, _VEHICLES, ()))


def follow_join(state: WorldState, stores: Stores, event: JoinEvent) -> None:
    """Unpack on whichever server they join next, as they may never reach the one they left for."""
    if stores.find(TRAVEL_STORE, event.player.id):
        state.pipeline.afterwards.append(partial(_unpack, state, stores, event.player))


def _unpack(state: WorldState, stores: Stores, player: Player) -> None:
    store, tower = stores.live(TRAVEL_STORE, player.id), None
    with state.pipeline.one_action():
        for entry in _entries(store):
            if not player.online:
                break
            snapshot = plain_copy(entry["snapshot"], "A snapshot")
            tower = tower if entry["is_towed"] and tower and tower.exists else None
            try:
                vehicle = _bring_in(state, player, snapshot, tower)
            except MotorpoolError as error:
                kept = "It is kept, and comes with you when you next join a server."
                players.tell(
                    state, player, f"Your {snapshot['kind_name']} can't come. {error} {kept}"
                )
                tower = None
                continue
            if rest := [each for each in _entries(store) if each is not entry]:
                store._put_checked(_VEHICLES, rest)
            else:
                del store[_VEHICLES]
            if tower and vehicle.exists:
                towing.tow(state, tower, vehicle)
            elif not entry["is_towed"] and player.vehicle is None and vehicle.exists:
                seats.enter(state, vehicle, player, seat=0, force=True)
            tower = vehicle


def _bring_in(
    state: WorldState, player: Player, snapshot: dict[str, Any], tower: Vehicle | None
) -> Vehicle:
    kind = resolve_kind(state, snapshot["kind"], snapshot["kind_name"]).kind
    near, yaw, zone = player.position, player.yaw, player.zone
    if tower is not None:
        nose = kind.hitch.reach(kind.body) if kind.hitch else kind.body.length / 2 + _TOWING_GAP
        behind = 0.0, 0.0, -tower.kind.body.length / 2 - nose
        near, yaw = to_world(tower.position, tower.rotation, behind), tower.yaw
    for radius in (_NEAR, MAX_RADIUS):
        if spot := find_spot(state, kind, near, yaw, radius, zone, ignoring=tower or player):
            return spawn(state, snapshot, position=spot, yaw=yaw, zone=zone, player=player)
    raise MotorpoolError("There is no room for it here.")
