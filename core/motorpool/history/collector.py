"""Turns each action that passes through the action pipeline into a history entry."""

from __future__ import annotations

import re
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache
from numbers import Real
from typing import Any

from msgspec.structs import asdict

from motorpool.assets.kind import Kind
from motorpool.common.trunk import TrunkItem
from motorpool.common.vectors import Vec3
from motorpool.engine.engine import Engine
from motorpool.history.entries import Cause, HistoryEntry, PluginEffect
from motorpool.manager.api.vehicle_and_player import Entity, Vehicle
from motorpool_hookspecs.base import ActionEvent, Event
from motorpool_hookspecs.outcome import Outcome, TraceEntry

_MAX_CAUSES = 4
_LOSSES = ("explode", "destroy")
_MAX_TEXT = 1000
# Text in an event has been checked by the manager.
_AS_THEY_ARE = frozenset((bool, int, float, str, Vec3, type(None)))
_NOT_VALUES = frozenset(("vehicle", "player", "outcome", "_asked", "_draft", "_cancelled"))
_NOTHING: list[Any] = []
# With no writer to complete the entries, the server's thread does so once this many wait.
_MAX_INCOMPLETE = 2000

Fields = dict[str, Any]
# An entry, its causes, its event's final fields if they changed, and what plugins changed.
_Incomplete = tuple[HistoryEntry, list[Event], Fields | None, Fields | None]


class ActionCollector:
    """Passes each action to its listeners when it ends, so a nested action may come first.

    They must call `complete` before they read an entry. To turn many into plain data at once costs
    a fraction of doing so for each, in the middle of a tick whose other work has the caches.
    """

    def __init__(self, engine: Engine) -> None:
        self.listeners: list[Callable[[HistoryEntry], None]] = []
        self.last_number = 0
        self._clock = engine.clock
        self._inbox = engine.inbox
        self._budget = engine.host.guard.budget
        self._damaged_by = engine.losses.damaged_by
        self._causes = engine.manager.pipeline.causes
        self._incomplete: deque[_Incomplete] = deque()
        self._completing = threading.Lock()
        engine.manager.pipeline.auditors.append(self)

    def asked(self, event: Event) -> None:
        fields = event.__dict__
        fields["_asked"] = fields.copy()

    def ended(self, action: str, outcome: Outcome[Any]) -> None:
        """Take down all that may yet change. Ids, and the events that only report, never do."""
        event, trace, reason = outcome._event, outcome._trace, outcome._reason
        fields = event.__dict__
        asked = fields.pop("_asked", None) or fields.copy()
        final = None if fields == asked else fields.copy()
        vehicle, player, site = fields.get("vehicle"), fields.get("player"), self._budget.running
        self.last_number = number = self.last_number + 1
        entry = HistoryEntry(
            number,
            self._clock.tick,
            time.time(),
            action,
            None if vehicle is None else vehicle._id,
            None if player is None else player._id,
            None if site is None else site.load.name,
            self._inbox.changing if site is None else site.name,
            _NOTHING,
            asked,
            _NOTHING,
            reason is None,
            reason,
            outcome._cancelled_by,
            {},
            vehicle._record.owner if vehicle is not None and vehicle._listed else None,
        )
        if action in _LOSSES and vehicle:
            entry.damaged_by = dict(self._damaged_by(vehicle._id)) or None
        causes, changes = self._causes[-_MAX_CAUSES:], None
        for cause in causes:
            if isinstance(cause, ActionEvent):
                entry.causes, causes = list(map(_cause, causes)), _NOTHING
                break
        if trace and isinstance(trace, dict) and _changes_are_plain(event):
            changes = trace
        elif trace:
            entry.trace = list(map(_effect, outcome.trace))
        self._incomplete.append((entry, causes, final, changes))
        if len(self._incomplete) > _MAX_INCOMPLETE:
            self.complete()
        for listener in self.listeners:
            listener(entry)

    def complete(self) -> None:
        """Finish every entry that has been passed on so far. Any thread may call this."""
        with self._completing:
            events: list[Event] = []
            described: list[Cause] = []
            for _ in range(len(self._incomplete)):
                entry, causes, final, changes = self._incomplete.popleft()
                if causes:
                    # One event often causes several actions in a row.
                    if causes != events:
                        events, described = causes, list(map(_cause, causes))
                    entry.causes = described
                if final is not None:
                    entry.result = _changed(entry.values, final)
                _values(entry.values)
                if changes is not None:
                    entry.trace = list(map(PluginEffect, changes, changes.values()))
                if entry.reason:
                    entry.reason = _plain(entry.reason)


def _changes_are_plain(event: ActionEvent) -> bool:
    fields = event.__dict__
    return _AS_THEY_ARE.issuperset(map(type, map(fields.get, event.changeable)))


def _changed(asked: Fields, final: Fields) -> Fields:
    return _values({name: final[name] for name, value in asked.items() if final[name] != value})


def _values(fields: Fields) -> Fields:
    """Turn an event's fields into plain data, in place."""
    for name in _NOT_VALUES.intersection(fields):
        del fields[name]
    for name, value in fields.items():
        if type(value) not in _AS_THEY_ARE:
            fields[name] = {"vehicle": value._id} if type(value) is Vehicle else _plain(value)
    return fields


def _cause(event: Event) -> Cause:
    fields = event.__dict__.copy()
    vehicle, player = fields.get("vehicle"), fields.get("player")
    return Cause(
        _name_of(type(event).__name__),
        None if vehicle is None else vehicle._id,
        None if player is None else player._id,
        _values(fields),
    )


@cache
def _name_of(event_type: str) -> str:
    return re.sub("(?<=.)([A-Z])", r"_\1", event_type.removesuffix("Event")).lower()


def _effect(entry: TraceEntry) -> PluginEffect:
    changes = {name: _plain(pair) for name, pair in entry.changes.items()}
    return PluginEffect(entry.plugin, changes, entry.cancelled, _plain(entry.error))


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value[:_MAX_TEXT].encode(errors="replace").decode()
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Vehicle):
        return {"vehicle": value.id}
    if isinstance(value, Entity):
        return value.id
    if isinstance(value, TrunkItem):
        return {name: _plain(part) for name, part in asdict(value).items()}
    if isinstance(value, Kind):
        return value.name
    return float(value) if isinstance(value, Real) else type(value).__name__
