"""Listings of players and permissions, for the command line and the panel."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from motorpool.common import validation
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.net.game.player_keys import PlayerKeys
from motorpool.permissions.editor import rows_of
from motorpool.permissions.rules import player_id
from motorpool.storage.rows import NO_VEHICLE

Row = dict[str, Any]

_MODERATION = "moderation"
_SORTS, _MOST_LISTED = ("ban", "mute", "whitelist"), 500


class PlayerOperations:
    def __init__(self, persistent: PersistentEngine) -> None:
        self._engine = engine = persistent.engine
        self._keys = PlayerKeys(persistent)
        register = engine.inbox.register
        register("players.list", self._list, changes=False)
        register("players.moderation", self._moderation, changes=False)
        register("players.moderated", self._moderated, changes=False)
        register("players.kept_out", self._kept_out, changes=False)
        register("permissions.nodes", engine.checked_nodes, changes=False)
        register("permissions.check", engine.permissions.allowed, changes=False)
        register("permissions.list", lambda: rows_of(engine.services.rules), changes=False)

    def _list(self, search: str = "", limit: int | None = None) -> list[Row]:
        """Everyone, by id. With a `limit`, an exact match is first, and then those online."""
        manager, wanted = self._engine.manager, validation.text(search, "search").casefold()
        players = [
            player
            for player in manager.players.known
            if wanted in player.name.casefold() or wanted in player.id.removeprefix("local:")
        ]
        if limit is not None:
            exact = player_id(search)
            players.sort(key=lambda player: (player.id != exact, not player.online))
            del players[validation.whole(limit, "limit") :]
        dormant = Counter(saved.record.owner for saved in manager.vehicle_table.dormant.values())
        return [self._row(player, dormant[player.id]) for player in players]

    def _row(self, player: Player, dormant: int) -> Row:
        rules = self._engine.services.rules
        table = rules.table_of("players", player.id)
        return {
            "id": player.id,
            "name": player.name,
            "online": player.online,
            "group": player.group,
            "vehicles": len(self._engine.manager.vehicle_table.owned_by(player.id)) + dormant,
            "groups": list(table.groups),
            "rank": rules.rank(table),
            "has_key": self._keys.is_taken(player.id),
        }

    def _kept_out(self, player: str) -> str | None:
        """Why a player may not join. Their panel, schedules and invites then stop working too."""
        if reason := self._engine.services.rules.kept_out(player_id(player)):
            return reason
        return "You are banned." if (self._moderation(player) or {}).get("ban") else None

    def _moderated(self) -> Row | None:
        """Who is banned, muted or whitelisted, the newest first. None as for `_moderation`."""
        if not self._has_moderation:
            return None
        shared = dict(dict.items(self._engine.services.stores.find(_MODERATION, NO_VEHICLE) or {}))
        known = self._engine.manager.player_table.players
        lists: Row = {"whitelist_on": bool(shared.get("whitelist_on"))}
        for sort in _SORTS:
            lists[sort] = [
                {"id": id, "name": known[id].name if id in known else id, **entry}
                for id in list(shared.get(sort, ()))[::-1][:_MOST_LISTED]
                if (entry := (self._moderation(id) or {})[sort])
            ]
        return lists

    @property
    def _has_moderation(self) -> bool:
        plugin = self._engine.host.plugins.get(_MODERATION)
        return bool(plugin and plugin.state != "disabled" and plugin.source.origin == "bundled")

    def _moderation(self, player: str) -> Row | None:
        """What the bundled plugin holds against a player, or None if it is off or replaced.

        `ban`, `mute` and `whitelist` are None, or have `reason`, `by`, `since` and `until`.
        """
        engine, id = self._engine, player_id(player)
        if not self._has_moderation:
            return None
        # Only looking must not load the data, since a replay would not.
        stores = engine.services.stores
        if (store := stores.find(_MODERATION, id)) is not None:
            data = msgspec.to_builtins(dict(dict.items(store)))
        elif not stores.has_player(id):
            copies: Row = dict.get(stores.find(_MODERATION, NO_VEHICLE) or {}, "copies", {})
            found = {sort: copies.get(f"{sort} {id}") for sort in _SORTS}
            data = {sort: copy["entry"] for sort, copy in found.items() if copy and copy["entry"]}
        else:
            rows = stores.read_player(id)
            data = {key: msgspec.json.decode(v) for name, _, key, v in rows if name == _MODERATION}
        state: Row = {"whitelisted": "whitelist" in data}
        for sort in _SORTS:
            entry, state[sort] = data.get(sort), None
            if entry and (entry["until"] is None or entry["until"] > engine.clock.wall()):
                state[sort] = {key: entry[key] for key in ("reason", "by", "since", "until")}
        return state
