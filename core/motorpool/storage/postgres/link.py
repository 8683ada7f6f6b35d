"""The thread that keeps a server's lease, hears of other servers' changes, and asks for things.

It does one thing at a time, and repeats it until the database has answered. So what it passes on
is in the order in which it was true.
"""

from __future__ import annotations

import logging
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from msgspec import json

from motorpool.common.errors import FileError
from motorpool.storage.community import Changes, Claimed, News, ServerInfo, Versioned
from motorpool.storage.postgres import tables
from motorpool.storage.postgres.connection import Address, Connection, escaped, value_of
from motorpool.storage.postgres.lease import Lease
from motorpool.storage.rows import DataRow, LeaseLost

log = logging.getLogger("motorpool.storage")

_POLL_SECONDS, _RECONNECT_SECONDS, _RETRY_SECONDS = 1.0, 0.5, 0.1
# With no answer for this long, the database counts as away.
_SILENT_SECONDS = 5.0
# After an outage all leases have expired. The others get this long to come back and renew theirs.
_GRACE_SECONDS = 3.0
_CLAIM_SECONDS, _PING_SECONDS = 20.0, 2.0
# What a request gives to be run again shortly.
_AGAIN: Any = object()


class _Request(NamedTuple):
    run: Callable[[Connection], Any]
    result: Future[Any]


class Link:
    """Any thread may make a request. `news` is for the server's, which `wake` is to summon."""

    def __init__(self, address: Address, lease: Lease, snapshot: str) -> None:
        self.news: deque[News] = deque()
        self.wake: Callable[[], object] = lambda: None
        self.lost: LeaseLost | None = None
        # The stores of mail that this server can deliver.
        self.mailboxes: list[str] = []
        self._address, self._lease, self._snapshot = address, lease, snapshot
        self._failure: Exception | None = None
        self._info: ServerInfo | None = None
        self._sent_info: ServerInfo | None = None
        self._requests: deque[_Request] = deque()
        self._later: list[_Request] = []
        self._writes = count(1)
        self._polled_at = self._connected_at = time.monotonic()
        # For each player who is being claimed, the time until which others must let go.
        self._claims: dict[str, float] = {}
        self._polls_begun = self._polls_done = 0
        self._must_poll = self._must_retry = self._closing = False
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._thread = threading.Thread(target=self._work, name="motorpool-link", daemon=True)
        self._thread.start()

    @property
    def is_away(self) -> bool:
        return self._failure is not None or time.monotonic() - self._polled_at > _SILENT_SECONDS

    def publish(self, info: ServerInfo) -> None:
        self._info = info
        self._ring()

    def catch_up(self) -> Callable[[], bool]:
        """Gives a test of whether `news` has had all that other servers have saved by now."""
        begun, self._must_poll = self._polls_begun, True
        self._ring()
        return lambda: self._polls_done > begun

    def claim(self, player: str, *, insist: bool) -> None:
        """Try to hold a player. It ends in one `Claimed`. With `insist`, others must let go."""
        self._claims[player] = time.monotonic() + _CLAIM_SECONDS * insist
        self._must_retry = True
        self._ring()

    def read_shared(self, plugin: str, key: str) -> Future[Versioned]:
        return self._ask(lambda db: _shared_value(db, plugin, key))

    def write_shared(
        self, plugin: str, key: str, version: int, value: bytes
    ) -> Future[Versioned | None]:
        arguments = next(self._writes), escaped(plugin), escaped(key), version, value.decode()

        def run(db: Connection) -> Versioned | None:
            query = "SELECT write_shared(%s, %s, %s, %s, %s, %s, %s)"
            is_written = value_of(db, query, *self._lease, *arguments)
            return None if is_written else _shared_value(db, plugin, key)

        return self._ask(run)

    def servers(self) -> Future[dict[str, ServerInfo | None]]:
        """Each server of the community, with None for those that take no players."""

        def run(db: Connection) -> dict[str, ServerInfo | None]:
            self._poll(db)
            return list_servers(db)

        return self._ask(run)

    def ping(self, server: str) -> Future[dict[str, ServerInfo | None]]:
        """Like `servers`, but `server` counts as down unless it answers now."""
        since: list[Any] = []

        def run(db: Connection) -> Any:
            if not since:
                query = "SELECT clock_timestamp(), pg_notify('motorpool', '')"
                since[:] = value_of(db, query), time.monotonic() + _PING_SECONDS
            query = "SELECT renewed > %s FROM servers WHERE name = %s AND owner IS NOT NULL"
            if value_of(db, query, since[0], server) is not False:
                return list_servers(db)
            return _AGAIN if time.monotonic() < since[1] else list_servers(db) | {server: None}

        return self._ask(run)

    def close(self) -> None:
        self._closing = True
        self._ring()
        # It may be stuck on a dead network, and is then left behind.
        self._thread.join(_SILENT_SECONDS)

    def _ask(self, run: Callable[[Connection], Any]) -> Future[Any]:
        self._requests.append(request := _Request(run, Future()))
        self._ring()
        return request.result

    def _ring(self) -> None:
        with suppress(OSError):
            self._ringer.send(b".")

    def _tell(self, news: News) -> None:
        self.news.append(news)
        self.wake()

    def _work(self) -> None:
        with self._bell, self._ringer:
            while not (self._closing or self.lost):
                try:
                    with self._address.errors(), self._address.connect() as db:
                        self._serve(db)
                except LeaseLost as error:
                    self.lost = error
                except Exception as error:
                    if self._failure is None:
                        ours = None if isinstance(error, FileError) else error
                        told = "%s Play goes on, but nobody can join until it is back."
                        log.error(told, error, exc_info=ours)
                    self._failure = error
                    time.sleep(_RECONNECT_SECONDS)

    def _serve(self, db: Connection) -> None:
        db.add_notify_handler(lambda _: setattr(self, "_must_poll", True))
        db.execute("LISTEN motorpool")
        self._connected_at, self._sent_info, retry_at = time.monotonic(), None, 0.0
        self._poll(db)
        if self._failure is not None:
            log.warning("The database is back.")
        self._failure = None
        with selectors.DefaultSelector() as selector:
            selector.register(db.fileno(), selectors.EVENT_READ)
            selector.register(self._bell, selectors.EVENT_READ)
            while not self._closing:
                now = time.monotonic()
                is_due = now >= self._polled_at + _POLL_SECONDS or self._info is not self._sent_info
                if self._must_poll or is_due:
                    self._poll(db)
                    # What is being waited for may have happened.
                    retry_at = min(retry_at, now + _RETRY_SECONDS / 10)
                if self._must_retry or now >= retry_at:
                    self._must_retry, retry_at = False, now + _RETRY_SECONDS
                    self._requests.extend(self._later)
                    self._later.clear()
                    self._run_claims(db)
                if self._requests:
                    self._run_first(db)
                elif not self._must_poll:
                    is_waiting = self._later or self._claims
                    until = retry_at if is_waiting else self._polled_at + _POLL_SECONDS
                    for ready, _ in selector.select(until - time.monotonic()):
                        if ready.fileobj is self._bell:
                            self._bell.recv(4096)
                        else:
                            self._must_poll = True

    def _run_claims(self, db: Connection) -> None:
        """All at once, so that a crowd which joins waits for no more round trips than one."""
        if not (claims := self._claims.copy()):
            return
        now, players = time.monotonic(), sorted(claims)
        holders: dict[str, str | None] = dict(
            db.execute(
                "SELECT id, claim(%s, %s, id, insist)"
                " FROM unnest(%s::text[], %s::boolean[]) AS claims (id, insist)",
                (*self._lease, players, [now < claims[player] for player in players]),
            ).fetchall()
        )
        data = {id: list[DataRow]() for id in players if holders[id] == self._lease.server}
        if data:
            # In this order, so that no mail falls between the two.
            self._poll(db)
            for player, plugin, key, value in tables.read_players(db, list(data)):
                data[player].append((plugin, player, key, value.encode()))
        for player in players:
            if player in data or now >= claims[player]:
                del self._claims[player], holders[player]
                self._tell(Claimed(player, data.get(player)))
        if now - self._connected_at > _GRACE_SECONDS:
            for holder in set(filter(None, holders.values())):
                if value_of(db, "SELECT end_lease(%s, NULL)", holder):
                    log.warning('The server "%s" is out of touch, so its players are free.', holder)

    def _run_first(self, db: Connection) -> None:
        """One that meets an error stays first in line."""
        request = self._requests[0]
        result = request.run(db)
        self._requests.popleft()
        if result is _AGAIN:
            self._later.append(request)
        else:
            request.result.set_result(result)

    def _poll(self, db: Connection) -> None:
        self._must_poll, info = False, self._info
        self._polls_begun += 1
        new_info = None if info is self._sent_info else json.encode(info).decode()
        arguments = self._snapshot, new_info, self.mailboxes
        found = value_of(db, "SELECT poll(%s, %s, %s, %s, %s)", *self._lease, *arguments)
        changes = json.decode(found, type=Changes)
        self._snapshot, self._sent_info, self._polled_at = changes.snapshot, info, time.monotonic()
        if changes.directory or changes.wanted or changes.mail or changes.addressees:
            self._tell(changes)
        self._polls_done = self._polls_begun


def list_servers(db: Connection) -> dict[str, ServerInfo | None]:
    query = "SELECT name, CASE WHEN NOT has_expired(renewed) THEN info END FROM servers ORDER BY 1"
    return {name: info and json.decode(info, type=ServerInfo) for name, info in db.execute(query)}


def _shared_value(db: Connection, plugin: str, key: str) -> Versioned:
    query = "SELECT version, value FROM shared WHERE key_digest(plugin, key) = key_digest(%s, %s)"
    row = db.execute(query, (escaped(plugin), escaped(key))).fetchone()
    return (row[0], row[1].encode()) if row else (0, None)
