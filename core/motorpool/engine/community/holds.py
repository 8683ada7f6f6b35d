"""Which players' data is on this server: claiming it, taking in their mail, and letting go."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING

from motorpool.engine.engine import Engine
from motorpool.storage.community import Changes, Claimed
from motorpool.storage.rows import MAIL, Batch
from motorpool.storage.writer import Writer

if TYPE_CHECKING:
    from motorpool.storage.postgres.link import Link


class Holds:
    """A player is held while they are online here, and for a moment when they have mail."""

    def __init__(self, engine: Engine, link: Link, writer: Writer) -> None:
        self._engine, self._link, self._writer = engine, link, writer
        self._stores, self._perform = engine.services.stores, engine.inbox.perform
        self._online = engine.manager.player_table.online
        # Told before a player is sent away, because they have joined another server.
        self.on_evict: list[Callable[[str], None]] = []
        # For each player who is held, the keys of the mail that has been taken in.
        self._held: dict[str, set[str]] = {}
        self._claiming: set[str] = set()
        # For each, the tick until which they stay held for a join that waits.
        self._awaited: dict[str, int] = {}
        # The number of the save that must be written before each is claimed.
        self._unwritten: dict[str, int] = {}
        # The database says that we hold them, and the engine doesn't: an answer was lost.
        self._strays: set[str] = set()

    def __contains__(self, player: str) -> bool:
        return player in self._held

    def claim(self, player: str, *, for_join: bool = True) -> None:
        """Ask for a player, unless that has been done. Call it until they are held."""
        if for_join:
            self._awaited[player] = self._engine.clock.tick + 1
        if (
            not self._stores.has_player(player)
            and player not in self._claiming
            and player not in self._strays
            and self._unwritten.get(player, 0) <= self._writer.written
        ):
            self._claiming.add(player)
            self._link.claim(player, insist=for_join)

    def stop_waiting_for(self, player: str) -> None:
        self._awaited.pop(player, None)

    def take_claimed(self, claimed: Claimed) -> None:
        player, rows = claimed
        self._claiming.remove(player)
        if rows is None:
            return
        # A plugin has meanwhile joined a player of its own under this name.
        if self._stores.has_player(player):
            self._strays.add(player)
            return
        self._held[player] = {key for store, _, key, _ in rows if store.endswith(MAIL)}
        self._perform("community.hold", player=player, rows=rows)

    def take_changes(self, changes: Changes) -> None:
        rows = []
        for store, player, key, message in changes.mail:
            if player in self._held and key not in self._held[player]:
                self._held[player].add(key)
                rows.append((store, player, key, message.encode()))
        if rows:
            self._perform("community.mail", rows=rows)
        for player in changes.wanted:
            if player in self._held:
                self._evict(player)
            elif player not in self._claiming:
                self._strays.add(player)
        for player in changes.addressees:
            self.claim(player, for_join=False)

    def _evict(self, player: str) -> None:
        for listener in self.on_evict:
            listener(player)
        if player in self._online:
            self._perform("community.evict", player=player)

    @property
    def wants_save(self) -> bool:
        return bool(self._strays or self._engine.services.mail.outbox or self.idle())

    def idle(self) -> list[str]:
        """Those who can be let go. While the database is away they stay, and so can rejoin."""
        assert self._stores.held is not None
        if len(self._stores.held) == len(self._online) or self._link.is_away:
            return []
        tick, gone = self._engine.clock.tick, self._stores.held - self._online.keys()
        return sorted(player for player in gone if self._awaited.get(player, -1) < tick)

    def add_to(self, batch: Batch, leaving: list[str]) -> None:
        """Complete the batch that is about to be submitted. Then call `release`."""
        for player in leaving:
            batch.data |= self._stores.last_changes_of(player)
        # Those whom a plugin has joined are not held, and their data is not kept.
        for row in [row for row in batch.data if type(row[1]) is str and row[1] not in self._held]:
            del batch.data[row]
        # Mail that was put aside here will come back as a change, and is not new.
        for store, subject, key in batch.data:
            if type(subject) is str and store.endswith(MAIL):
                self._held[subject].add(key)
        outbox, written = self._engine.services.mail.outbox, self._writer.written
        batch.data |= {(store, to, uuid.uuid4().hex): message for store, to, message in outbox}
        batch.released = self._strays | (self._held.keys() & leaving)
        self._unwritten = {id: n for id, n in self._unwritten.items() if n > written}
        # So that their mail from here is delivered before anything later.
        waiting = batch.released.union(to for _, to, _ in outbox)
        self._unwritten |= dict.fromkeys(waiting, self._writer.submitted + 1)
        tick = self._engine.clock.tick
        self._awaited = {id: until for id, until in self._awaited.items() if until >= tick}
        self._strays = set()
        outbox.clear()

    def release(self, leaving: list[str]) -> None:
        if leaving:
            for player in leaving:
                self._held.pop(player, None)
            self._perform("community.release", players=leaving)
