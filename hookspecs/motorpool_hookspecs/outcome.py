"""How an action ended, and which plugins had a hand in it."""

from __future__ import annotations

from itertools import starmap
from typing import Any, Generic, TypeVar

from msgspec import Struct

from motorpool_hookspecs.base import ChangeLog, Event

E_co = TypeVar("E_co", bound=Event, covariant=True)


class TraceEntry(Struct):
    """What one plugin did to an action. `changes` maps a field to its (before, after) values."""

    plugin: str
    changes: dict[str, tuple[Any, Any]] = {}
    cancelled: bool = False
    error: str | None = None


class Outcome(Generic[E_co]):
    """The result of a call to the manager. It is true if the action took effect."""

    __slots__ = ("_cancelled_by", "_event", "_log", "_reason", "_trace")

    def __init__(
        self,
        event: E_co,
        reason: str | None = None,
        cancelled_by: str | None = None,
        trace: list[TraceEntry] | None = None,
        _log: ChangeLog | None = None,
    ) -> None:
        self._event = event
        self._reason = reason
        self._cancelled_by = cancelled_by
        # Where plugins only changed fields, the trace is made from the log once someone wants it.
        self._trace = trace
        self._log = _log

    @property
    def ok(self) -> bool:
        """Whether the action took effect."""
        return self._reason is None

    @property
    def reason(self) -> str | None:
        """Why it was refused, in words for a player; None if it wasn't."""
        return self._reason

    @property
    def cancelled_by(self) -> str | None:
        """The plugin that refused it; None if the manager did, or nobody."""
        return self._cancelled_by

    @property
    def event(self) -> E_co:
        """The event, with its final values."""
        return self._event

    @property
    def trace(self) -> list[TraceEntry]:
        """One entry for each plugin that changed the event, cancelled it or failed on it."""
        if self._trace is None:
            self._trace, self._log = list(starmap(TraceEntry, self._log or ())), None
        return self._trace

    def __bool__(self) -> bool:
        return self._reason is None

    def __repr__(self) -> str:
        if self.ok:
            return f"<Outcome ok: {self._event!r}>"
        return f"<Outcome refused by {self._cancelled_by or 'the manager'}: {self._reason}>"
