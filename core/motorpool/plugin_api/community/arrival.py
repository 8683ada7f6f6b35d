"""The vehicles that a traveller carries in their data, and their spawning at the next join."""

from __future__ import annotations

from functools import partial
from typing import Any

from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import players, seats, towing
from motorpool.manager.rules.free_spot import MAX_RADIUS, find_spot
from motorpool.manager.rules.spawning import resolve_kind, spawn
from motorpool.manager.state.vehicle_bounds import to_world
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.store.stores import Stores
from motorpool_hookspecs.actions import JoinEvent

# A player's store, under a name that no plugin can have. One key lists snapshots of vehicles, each
# with whether the one before it tows it.
TRAVEL_STORE, VEHICLES = "motorpool:travel", "vehicles"
STAYS = "stays"

_NEAR, _TOWING_GAP = 30.0, 0.5


def hold_for_plugin(stores: Stores, player: str) -> None:
    """A tick can't wait for the database, so a plugin's own player gets data that isn't kept.

    A vehicle would be lost in that, so they can't travel.
    """
    stores.hold(player)
    stores.live(TRAVEL_STORE, player)._put_checked(STAYS, True)


def carried(store: dict[str, Any] | None) -> list[dict[str, Any]]:
    return list(dict.get(store or {}, VEHICLES, ()))


def follow_join(state: WorldState, stores: Stores, event: JoinEvent) -> None:
    """Unpack on whichever server they join next, as they may never reach the one they left for."""
    if stores.find(TRAVEL_STORE, event.player.id):
        state.pipeline.afterwards.append(partial(_unpack, state, stores, event.player))


def _unpack(state: WorldState, stores: Stores, player: Player) -> None:
    store, tower = stores.live(TRAVEL_STORE, player.id), None
    with state.pipeline.one_action():
        for entry in carried(store):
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
            if rest := [each for each in carried(store) if each is not entry]:
                store._put_checked(VEHICLES, rest)
            else:
                del store[VEHICLES]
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
