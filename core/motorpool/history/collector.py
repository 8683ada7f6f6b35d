"""Turns each action that passes through the action pipeline into a history entry."""

from __future__ import annotations

import re
import threading
from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import compress
from numbers import Real
from operator import is_not
from time import time
from typing import Any

from msgspec import Raw, Struct, json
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
_LOSSES = frozenset(("explode", "destroy"))
# In all other actions, the fields that plugins may change hold plain data.
_CHANGES_TO_CONVERT = ("trunk_change",)
_MAX_TEXT = 1000
# Text in an event has been checked by the manager.
_AS_THEY_ARE = frozenset((bool, int, float, str, Vec3, type(None)))
_NOT_VALUES = frozenset(("vehicle", "player", "outcome", "_asked", "_draft", "_cancelled"))
# With no writer to collect the notes, the server's thread does so once this many wait.
_MAX_NOTES = 2000

Fields = dict[str, Any]
_encode = json.Encoder().encode
# Shared by most entries. Each container that waits for the writer brings a collection nearer.
_EMPTY_LIST: list[Any] = []
_EMPTY_DICT: Fields = {}


class _Note(Struct, gc=False):
    # It lacks its number and player, and its values are still the event's.
    entry: HistoryEntry
    # Its one cause, if that has yet to be described.
    report: Event | None
    also_to: list[HistoryEntry] | None


class ActionCollector:
    """Takes a note of each action when it ends, so a nested action may come first.

    `collect` turns the notes into entries. To do that for many at once costs a fraction of doing
    it for each, in the middle of a tick whose other work has the processor's caches.
    """

    def __init__(self, engine: Engine) -> None:
        # Each is given new entries, in order, on the thread that collects them.
        self.listeners: list[Callable[[list[HistoryEntry]], None]] = []
        # The entry of an action that ends now will also be added to this list.
        self.current: list[HistoryEntry] | None = None
        self.last_number = 0
        self._clock = engine.clock
        self._inbox = engine.inbox
        self._budget = engine.host.guard.budget
        self._damaged_by = engine.losses.damaged_by
        self._causes = engine.manager.pipeline.causes
        self._notes: deque[_Note] = deque()
        self._collecting = threading.Lock()
        engine.manager.pipeline.auditors.append(self)

    def ended(self, action: str, outcome: Outcome[Any]) -> None:
        """Note all that may yet change. Ids, and the events that only report, never do."""
        fields, reason = outcome._event.__dict__, outcome._reason
        asked = fields.pop("_asked") if "_asked" in fields else fields
        vehicle, site, causes = fields.get("vehicle"), self._budget.running, self._causes
        entry = HistoryEntry(
            0,
            self._clock.tick,
            time(),
            action,
            None if vehicle is None else vehicle._id,
            None,
            None if site is None else site.load.name,
            self._inbox.changing if site is None else site.name,
            _EMPTY_LIST,
            asked,
            _trace_of(action, outcome) if outcome._log or outcome._trace else _EMPTY_LIST,
            reason is None,
            reason,
            outcome._cancelled_by,
            _EMPTY_DICT if asked is fields or asked == fields else _changed(asked, fields),
            vehicle._record.owner if vehicle is not None and vehicle._listed else None,
        )
        if action in _LOSSES and vehicle:
            entry.damaged_by = dict(self._damaged_by(vehicle._id)) or None
        report = None
        if len(causes) == 1 and not isinstance(causes[0], ActionEvent):
            report = causes[0]
        elif causes:
            entry.causes = list(map(_cause, causes[-_MAX_CAUSES:]))
        self._notes.append(_Note(entry, report, self.current))
        if len(self._notes) > _MAX_NOTES:
            self.collect()

    def collect(self) -> None:
        """Pass on an entry for each action that has ended so far. Any thread may call this."""
        with self._collecting:
            entries, report, causes = [], None, _EMPTY_LIST
            for _ in range(len(self._notes)):
                note = self._notes.popleft()
                entries.append(entry := note.entry)
                entry.number = self.last_number + len(entries)
                # A program may have passed the event to a hook again.
                fields = entry.values.get("_asked", entry.values).copy()
                if (player := fields.get("player")) is not None:
                    entry.player = player._id
                entry.values = _values(fields)
                if note.report is not None:
                    # One event often causes several actions in a row.
                    if note.report is not report:
                        report, causes = note.report, [_cause(note.report)]
                    entry.causes = causes
                if entry.reason:
                    entry.reason = _plain(entry.reason)
                if note.also_to is not None:
                    note.also_to.append(entry)
            self.last_number += len(entries)
            for listener in self.listeners:
                listener(entries)


def _trace_of(action: str, outcome: Outcome[Any]) -> Any:
    if outcome._log and action not in _CHANGES_TO_CONVERT:
        # Kept as objects, traces cost more in cache misses and collections than in all else.
        return Raw(_encode(outcome._log))
    return list(map(_effect, outcome.trace))


def _changed(asked: Fields, final: Fields) -> Fields:
    changed = {}
    # One is a copy of the other, so their order is the same.
    for name in compress(asked, map(is_not, asked.values(), final.values())):
        if (now := final[name]) != asked[name] and name not in _NOT_VALUES:
            changed[name] = now if type(now) in _AS_THEY_ARE else _plain(now)
    return changed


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
