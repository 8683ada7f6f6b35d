"""Turns each action that passes the referee into plain data."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from functools import cache
from numbers import Real
from typing import Any

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.manager.entity import Entity
from motorpool.manager.vehicle import Vehicle
from motorpool.recorder.actions import Action, Cause, Touch
from motorpool_hookspecs.base import Event
from motorpool_hookspecs.outcome import Outcome, TraceEntry

_MAX_CAUSES = 4
_MAX_TEXT = 1000
_AS_THEY_ARE = frozenset((bool, int, float, type(None)))
_NOT_VALUES = frozenset(("vehicle", "player", "outcome", "_asked", "_draft", "_cancelled"))


class Audit:
    """Tells each listener of every action, once it has ended. So a nested one may come first."""

    def __init__(self, engine: Engine) -> None:
        self.listeners: list[Callable[[Action], None]] = []
        self.last_number = 0
        self._clock = engine.clock
        self._inbox = engine.inbox
        self._budget = engine.host.guard.budget
        self._causes = engine.manager.referee.causes
        engine.manager.referee.auditors.append(self)

    def asked(self, event: Event) -> None:
        fields = event.__dict__
        fields["_asked"] = fields.copy()

    def ended(self, action: str, outcome: Outcome[Any]) -> None:
        fields = outcome.event.__dict__
        asked = fields.pop("_asked", fields)
        site = self._budget.running
        self.last_number += 1
        entry = Action(
            self.last_number,
            self._clock.tick,
            time.time(),
            action,
            *_subjects(fields),
            site.load.name if site else None,
            site.name if site else self._inbox.changing,
            [_cause(event) for event in self._causes[-_MAX_CAUSES:]],
            _values(asked),
            [_touch(entry) for entry in outcome.trace],
            outcome.ok,
            _plain(outcome.reason),
            outcome.cancelled_by,
            {
                name: _plain(fields[name])
                for name, value in asked.items()
                if fields[name] is not value and fields[name] != value and name != "vehicle"
            },
        )
        for listener in self.listeners:
            listener(entry)


def _subjects(fields: dict[str, Any]) -> tuple[int | None, str | None]:
    vehicle, player = fields.get("vehicle"), fields.get("player")
    return None if vehicle is None else vehicle._id, None if player is None else player._id


def _values(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if type(value) in _AS_THEY_ARE else _plain(value)
        for name, value in fields.items()
        if name not in _NOT_VALUES
    }


def _cause(event: Event) -> Cause:
    fields = event.__dict__
    return Cause(_name_of(type(event).__name__), *_subjects(fields), _values(fields))


@cache
def _name_of(event_type: str) -> str:
    return re.sub("(?<=.)([A-Z])", r"_\1", event_type.removesuffix("Event")).lower()


def _touch(entry: TraceEntry) -> Touch:
    changes = {name: _plain(pair) for name, pair in entry.changes.items()}
    return Touch(entry.plugin, changes, entry.cancelled, _plain(entry.error))


def _plain(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, str):
        return value[:_MAX_TEXT].encode(errors="replace").decode()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Vehicle):
        return {"vehicle": value.id}
    if isinstance(value, Entity):
        return value.id
    if isinstance(value, Kind):
        return value.name
    return float(value) if isinstance(value, Real) else type(value).__name__
