"""Who is acting just now, and the rows that say what they did."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec import Struct

DONE = "done"


class Actor(NamedTuple):
    """Who acts, and by what route. `player` is their id, if they are a player."""

    who: str
    via: str
    player: str | None = None

    @classmethod
    def of(cls, via: str) -> Actor:
        """Whoever uses this route without being a player."""
        return cls("owner" if via == "page" else via, via)

    @classmethod
    def of_player(cls, id: str, name: str, via: str) -> Actor:
        """A player whose name could pass for the owner or a plugin goes by their id."""
        folded = name.casefold()
        return cls(id if folded in _NO_PLAYERS or folded.startswith("plugin ") else name, via, id)

    @classmethod
    def of_plugin(cls, name: str) -> Actor:
        return cls(f"plugin {name}", "plugin")


SERVER = Actor.of("server")
CONSOLE = Actor.of("console")
RCON = Actor.of("rcon")
COMMAND_LINE = Actor.of("command line")
SCHEDULE = Actor.of("schedule")
OWNER_ON_PAGE = Actor.of("page")
COMMUNITY = Actor("another server", "community")
HAND_EDIT = Actor("hand edit", "file")
_NO_PLAYERS = {
    actor.who
    for actor in (
        SERVER,
        CONSOLE,
        RCON,
        COMMAND_LINE,
        SCHEDULE,
        OWNER_ON_PAGE,
        COMMUNITY,
        HAND_EDIT,
    )
}


class AuditRow(Struct, gc=False):
    """This is a stored format: add fields with a default."""

    # Seconds since 1970. It rises from row to row, so it also serves as a cursor.
    time: float
    who: str
    what: str
    via: str
    player: str | None = None
    ok: bool = True
    result: str = DONE


class Audit:
    """`engine.audit`. Without a listener, as in a replay, rows go nowhere."""

    def __init__(self, actor: Actor = SERVER) -> None:
        self.actor = actor
        # Each is given a row, and whether it is routine.
        self.listeners: list[Callable[[AuditRow, bool], object]] = []
        self.count = 0
        self._latest = 0.0

    @contextmanager
    def acting(self, actor: Actor) -> Iterator[None]:
        before, self.actor = self.actor, actor
        try:
            yield
        finally:
            self.actor = before

    def now(self) -> float:
        self._latest = round(max(time.time(), self._latest + 2e-6), 6)
        return self._latest

    def record(
        self,
        what: str,
        *,
        refusal: str | None = None,
        result: str = DONE,
        routine: bool = False,
        began: float | None = None,
    ) -> None:
        """Add a row for the current actor. `routine` marks what any player could cause."""
        self.count += 1
        who, via, player = self.actor
        result = result if refusal is None else f"refused: {refusal}"
        row = AuditRow(began or self.now(), who, what, via, player, refusal is None, result)
        for listener in self.listeners:
            listener(row, routine)
