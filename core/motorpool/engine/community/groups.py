"""Keeps who is in which group alike in a server's permissions.toml and in its community."""

from __future__ import annotations

import logging
from collections import defaultdict

from msgspec import json

from motorpool.common.audit import COMMUNITY
from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.permissions.rules import Rules
from motorpool.storage.directory import GROUPS, SYNCED
from motorpool.storage.secrets import Secrets

log = logging.getLogger("motorpool.server")

# A longer one would not fit the directory's index. Such a player's groups stay this server's own.
_LONGEST_NAME = 2500


class GroupSync:
    """A three-way merge. What the file has gained or lost since the last one is an edit made here.

    A new folder has had no merge, so its file removes nobody.
    What a group may do stays each server's own, and so a group that the file lacks is left alone.
    """

    def __init__(self, engine: Engine, secrets: Secrets, folder_id: str) -> None:
        self._engine, self._secrets, self._own_entry = engine, secrets, SYNCED + folder_id
        self._rules: Rules | None = None
        # Whether the community's entries have changed since the last merge.
        self._is_due = True
        self._entries = {name for name in secrets if name.startswith(GROUPS)}

    def follow(self, entry: str) -> None:
        self._entries.add(entry)
        self._is_due = True

    def merge_if_due(self) -> None:
        secrets, rules = self._secrets, self._engine.services.rules
        if rules is self._rules and not self._is_due:
            return
        before = secrets.get(self._own_entry, "{}")
        synced, shared = (
            json.decode(before, type=dict[str, set[str]]),
            defaultdict[str, set[str]](set),
        )
        for entry in self._entries & secrets.keys():
            id, group = json.decode(entry.removeprefix(GROUPS), type=tuple[str, str])
            shared[id].add(group)
        for id in sorted({*shared, *synced, *rules.players}):
            synced[id] = self._merge(id, synced.get(id, set()), shared[id])
        self._rules, self._is_due = self._engine.services.rules, False
        after = json.encode({id: sorted(groups) for id, groups in synced.items() if groups})
        if after.decode() != before:
            secrets.set(self._own_entry, after.decode())

    def _merge(self, id: str, synced: set[str], shared: set[str]) -> set[str]:
        """Returns the groups that the file gives the player afterwards."""
        engine, rules = self._engine, self._engine.services.rules
        own = rules.table_of("players", id).groups
        added, removed = set(own) - synced, (synced & rules.groups.keys()) - set(own)
        merged = (shared | added) - removed
        # An entry for each, so that two servers' edits of one player don't undo each other.
        for group in merged ^ shared:
            if len(name := json.encode([id, group])) > _LONGEST_NAME:
                return set(own) & synced
            self._entries.add(entry := GROUPS + name.decode())
            self._secrets.set(entry, "1" if group in merged else None)
        if (wanted := merged & rules.groups.keys()) != set(own):
            groups = [name for name in dict.fromkeys([*own, *sorted(wanted)]) if name in wanted]
            try:
                engine.inbox.perform_as(COMMUNITY, "community.groups", name=id, groups=groups)
            except MotorpoolError as error:
                log.error("The groups of %s can't follow them here. %s", id, error)
                return set(own)
            log.info("Another server has put %s in %s.", id, ", ".join(groups) or "no group")
        return wanted
