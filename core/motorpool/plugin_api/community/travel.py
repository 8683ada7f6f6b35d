"""`ctx.travel`. Vehicles make the journey inside their driver's data, so they exist just once."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import players, seats
from motorpool.manager.rules.destruction import destroy_vehicle
from motorpool.manager.rules.spawn_options import describe
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.community.arrival import STAYS, TRAVEL_STORE, VEHICLES, carried
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.store.stores import Stores
from motorpool.server_dir.settings import SERVER_NAME
from motorpool_hookspecs.actions import TravelEvent
from motorpool_hookspecs.outcome import Outcome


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
    if STAYS in (stores.find(TRAVEL_STORE, player.id) or ()):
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
            store._put_checked(VEHICLES, [*carried(store), entry])
            reason = f"travelled to {event.server}"
            destroy_vehicle(state, vehicle, reason, event.player, stored=True)
