"""Joins a running engine to its community. All here is for the server's thread, and never waits."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.engine.community.groups import GroupSync
from motorpool.engine.community.holds import Holds
from motorpool.engine.engine import Engine
from motorpool.storage.community import Changes, Claimed, ServerInfo, Versioned, done, server_rows
from motorpool.storage.directory import GROUPS, PROFILE, Profile
from motorpool.storage.rows import Batch, LeaseLost
from motorpool.storage.secrets import Secrets
from motorpool.storage.writer import Writer

if TYPE_CHECKING:
    from motorpool.storage.postgres.database import PostgresDatabase

AWAY = "The community's database is away. Try again in a minute."
STILL_HELD = "You are still on another server, which doesn't answer. Try again in a minute."
# How long a join waits for the database, and in all.
AWAY_SECONDS, JOIN_SECONDS = 5.0, 20.0

Servers = dict[str, ServerInfo | None]


class Member:
    def __init__(
        self,
        engine: Engine,
        database: PostgresDatabase,
        writer: Writer,
        secrets: Secrets,
        save: Callable[[], None],
    ) -> None:
        link = database.link
        self.name, self.link = engine.settings.database.name, link
        self._engine, self._writer, self._secrets, self._save = engine, writer, secrets, save
        self.holds = Holds(engine, link, writer)
        # Where this server's page is, and each other's as it was last seen.
        self.addresses: dict[str, str] = {}
        self._groups = GroupSync(engine, secrets, database.membership.id)
        # For each entry of the directory that was changed here, the number of the save that has it.
        # Until that is written, the directory's value is older than ours.
        self._changed_in: dict[str, int] = {}
        self._deadlines: list[tuple[float, Callable[[], object]]] = []
        self._described: tuple[object, ...] = ()
        engine.services.community = self
        engine.services.fetch_player = self._fetch
        engine.inbox.register("community.news", self.take_news, changes=False)
        engine.after_tick.append(self._after_tick)
        engine.manager.pipeline.followers["on_leave"].append(lambda _: self._save_afterwards())
        link.wake = partial(engine.inbox.submit, "community.news")
        link.wake()

    @property
    def lost(self) -> LeaseLost | None:
        failure = self._writer.failure
        return failure if isinstance(failure, LeaseLost) else self.link.lost

    def read_shared(self, plugin: str, key: str) -> Future[Versioned]:
        return self.link.read_shared(plugin, key)

    def write_shared(
        self, plugin: str, key: str, version: int, value: bytes
    ) -> Future[Versioned | None]:
        return self.link.write_shared(plugin, key, version, value)

    def find_server(self, name: str) -> Future[str | dict[str, Any]]:
        def judge(servers: Servers) -> str | dict[str, Any]:
            if name not in servers:
                return f'There is no server "{name}".{did_you_mean(name, servers)}'
            if (info := servers[name]) is None:
                return f'The server "{name}" is down.'
            self.addresses[name] = info.address
            return msgspec.structs.asdict(info)

        if name == self.name:
            return done(f'You are on the server "{name}" already.')
        return self._ask(partial(self.link.ping, name), judge, lambda late: late.set_result(AWAY))

    def list_servers(self) -> Future[list[dict[str, Any]]]:
        rows = partial(server_rows, own=self.name)
        error = MotorpoolError(AWAY)
        return self._ask(self.link.servers, rows, lambda late: late.set_exception(error))

    def add_to(self, batch: Batch, leaving: list[str]) -> None:
        secrets, players = self._secrets, self._engine.manager.player_table.players
        for id in batch.players:
            player = players[id]
            profile = str(Profile(player._name, player._group, player._language))
            if secrets.get(PROFILE + id) != profile:
                secrets.set(PROFILE + id, profile)
        self._changed_in |= dict.fromkeys(secrets.unsaved, self._writer.submitted + 1)
        self.holds.add_to(batch, leaving)

    def publish(self) -> None:
        """Tell the others that this server takes players, and whom it has."""
        engine = self._engine
        self.link.mailboxes = engine.services.mail.mailboxes
        online, catalog = engine.manager.player_table.online, engine.manager.catalog
        address = self.addresses.get(self.name, "")
        if (now := (list(online), catalog, len(catalog), address)) != self._described:
            self._described, settings = now, engine.settings
            kinds = [name for kind in catalog for name in (kind.guid, kind.name)]
            names = [player._name for player in online.values()]
            most = settings.network.max_players
            self.link.publish(ServerInfo(settings.server.name, address, kinds, names, most))

    def _ask(
        self,
        ask: Callable[[], Future[Servers]],
        judge: Callable[[Servers], Any],
        give_up: Callable[[Future[Any]], None],
    ) -> Future[Any]:
        result = Future[Any]()

        def finish(asked: Future[Servers] | None) -> None:
            with suppress(InvalidStateError):
                give_up(result) if asked is None else result.set_result(judge(asked.result()))

        if self.link.is_away:
            give_up(result)
        else:
            ask().add_done_callback(finish)
            self._deadlines.append((time.monotonic() + AWAY_SECONDS, partial(finish, None)))
        return result

    def _after_tick(self) -> None:
        while self._deadlines and self._deadlines[0][0] < time.monotonic():
            self._deadlines.pop(0)[1]()
        self._groups.merge_if_due()
        if self._engine.clock.tick % 5 == 0 or not self._described:
            self.publish()
        self._save_if_wanted()

    def take_news(self) -> None:
        news = self.link.news
        while news:
            if isinstance(item := news.popleft(), Claimed):
                self.holds.take_claimed(item)
            else:
                self._follow_directory(item)
                self.holds.take_changes(item)
        self._groups.merge_if_due()

    def _follow_directory(self, changes: Changes) -> None:
        secrets, profiles = self._secrets, {}
        self._changed_in = {name: n for name, n in self._changed_in.items() if n > changes.saved}
        for name, value in changes.directory:
            if name in self._changed_in or name in secrets.unsaved or secrets.get(name) == value:
                continue
            secrets.take_in(name, value)
            if name.startswith(PROFILE) and value is not None:
                profiles[name.removeprefix(PROFILE)] = value
            elif name.startswith(GROUPS):
                self._groups.follow(name)
        if profiles:
            self._engine.inbox.perform("community.profiles", profiles=profiles)

    def _save_if_wanted(self) -> None:
        """Other servers wait for these, so they don't wait for `save_seconds`."""
        if self._secrets.unsaved or self.holds.wants_save:
            self._save()

    def _save_afterwards(self) -> None:
        """A program's server may not tick again before the player joins another."""
        # The last of these runs first. Tasks that the leaving woke still find the player's data.
        tasks, afterwards = self._engine.services.tasks, self._engine.manager.pipeline.afterwards
        afterwards[:0] = self._save_if_wanted, tasks.run_ready

    def _fetch(self, player: str) -> None:
        """Wait for a player whom a program joins, between its ticks."""
        began = time.monotonic()
        self._save_afterwards()
        try:
            while player not in self.holds:
                waited = time.monotonic() - began
                if self.lost is not None:
                    raise self.lost
                if waited > (AWAY_SECONDS if self.link.is_away else JOIN_SECONDS):
                    raise MotorpoolError(AWAY if self.link.is_away else STILL_HELD)
                self.holds.claim(player)
                time.sleep(0.001)
                self.take_news()
        finally:
            self.holds.stop_waiting_for(player)
