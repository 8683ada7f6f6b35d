"""What a server asks of its community and hears from it. A lone server answers for itself."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from motorpool.storage.rows import DataRow, SharedKey

# A shared value's version and its JSON, or 0 and None if there is none.
Versioned = tuple[int, bytes | None]


class ServerInfo(Struct, frozen=True):
    """What a running server tells the others. They may be newer: add fields with a default."""

    title: str
    # Where its page is. A server inside a program has none.
    address: str
    # Each kind's GUID and name.
    kinds: list[str]
    players: list[str]
    max_players: int


class Changes(Struct):
    """What has changed since the last time."""

    snapshot: str
    # The number of this server's latest save that these changes include.
    saved: int
    directory: list[tuple[str, str | None]]
    # Players whom this server holds, and another asks for.
    wanted: list[str]
    # New mail for those it holds: the store, player, key and message.
    mail: list[tuple[str, str, str, str]]
    # Players whom nobody holds, and who have mail that this server could deliver.
    addressees: list[str]


class Claimed(NamedTuple):
    player: str
    # None if another server still holds them.
    data: list[DataRow] | None


News = Changes | Claimed


class Backend(Protocol):
    """A recording names each request by its method, so every back end has the same."""

    def read_shared(self, plugin: str, key: str) -> Future[Versioned]: ...

    def write_shared(
        self, plugin: str, key: str, version: int, value: bytes
    ) -> Future[Versioned | None]:
        """Gives None if the version was still `version`, and else what is there now."""

    def find_server(self, name: str) -> Future[str | dict[str, Any]]:
        """Gives its `ServerInfo` as plain data, or why nobody can go there."""


class Alone:
    """The back end of a server with no community. `unsaved` goes into the world's next save."""

    def __init__(self, values: dict[SharedKey, bytes]) -> None:
        self._values: dict[SharedKey, Versioned] = {key: (1, it) for key, it in values.items()}
        self.unsaved: dict[SharedKey, bytes] = {}

    def read_shared(self, plugin: str, key: str) -> Future[Versioned]:
        return done(self._values.get((plugin, key), (0, None)))

    def write_shared(
        self, plugin: str, key: str, version: int, value: bytes
    ) -> Future[Versioned | None]:
        if (now := self._values.get((plugin, key), (0, None)))[0] != version:
            return done(now)
        self._values[plugin, key], self.unsaved[plugin, key] = (version + 1, value), value
        return done(None)

    def find_server(self, name: str) -> Future[str | dict[str, Any]]:
        return done(f'There is no server "{name}": this one is not part of a community.')


def server_rows(servers: dict[str, ServerInfo | None], own: str) -> list[dict[str, Any]]:
    """A community's servers, as listings show them."""
    return [
        {
            "name": name,
            "this": name == own,
            "running": info is not None,
            "title": info and info.title,
            "address": info and info.address,
            "players": info.players if info else [],
        }
        for name, info in servers.items()
    ]


def done(result: Any) -> Future[Any]:
    future = Future[Any]()
    future.set_result(result)
    return future
