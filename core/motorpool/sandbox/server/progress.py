"""Counts the steps of sandboxed plugins, so that a replay can end a process where it ended."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, cast

from msgspec import Struct

from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.plugin_state import PluginVersion
from motorpool.sandbox import wire
from motorpool.sandbox.server.api import description

# What a process reads is left out: it depends on what the process has cached.
_ACTS = frozenset(
    (
        *(n for s in description().values() for n, sort in s.members.items() if sort == "action"),
        *("random", "register"),
    )
)


class Counted(Protocol):
    """A `PluginProcess`."""

    load: PluginVersion
    _is_closing: bool

    @property
    def has_ended(self) -> bool: ...
    def end(self, problem: str) -> None: ...


class End(Struct, array_like=True):
    """A plugin's process ended after so many `steps` in this tick. Recordings store this."""

    plugin: str
    steps: int
    # False for a version that was being loaded.
    running: bool
    in_a_call: bool
    timed_out: bool
    problem: str


class Progress:
    """A step is the start or the end of a call to a process, an act of its own, or a write."""

    def __init__(self) -> None:
        # Only a recording and a replay need the counts.
        self.is_on = False
        self.ends: list[End] = []
        # In a replay, the ends that have yet to be repeated in this tick.
        self.due: list[End] = []
        self._steps: Counter[str] = Counter()
        self._acts: Counter[str] = Counter()

    def take_acts(self) -> dict[str, int]:
        """How often each plugin has acted. The counts then begin again."""
        acts = dict(self._acts)
        self._acts.clear()
        self._steps.clear()
        return acts

    def end_if_due(self, process: Counted, *, in_a_call: bool = False) -> None:
        load = process.load
        for end in [end for end in self.due if end.plugin == load.name]:
            # While a new version loads, the running one is asked for its state.
            version = load.plugin.load if end.running and not end.in_a_call else load
            is_here = version is not None and _is_running(version) == end.running
            if is_here and end.steps == self._steps[load.name] and in_a_call >= end.in_a_call:
                self.due.remove(end)
                ended = cast("Counted | None", version and version.process)
                if ended is not None:
                    repeat_end(ended, end.problem, in_a_call=end.in_a_call)
                if end.timed_out and end.in_a_call:
                    raise PluginTimeout


class StepCounter:
    """One process's part in `Progress`. Its connection calls it, while a plugin's call runs."""

    def __init__(self, progress: Progress, process: Counted) -> None:
        self.timed_out, self.acts = False, 0
        self._progress, self._process, self._name = progress, process, process.load.name

    def around(self, name: str, exchange: Callable[..., Any], *args: Any) -> Any:
        progress, process = self._progress, self._process
        # Another process asks for a service's method once, and keeps it.
        if not progress.is_on or name == "attribute":
            return exchange(*args)
        if progress.due:
            progress.end_if_due(process)
        progress._steps[self._name] += not process.has_ended
        result = exchange(*args)
        progress._steps[self._name] += 1
        if progress.due:
            progress.end_if_due(process)
        return result

    def check(self) -> bool:
        """End the process if a replay has come to its end. Gives whether it has ended."""
        if self._progress.due:
            self._progress.end_if_due(self._process, in_a_call=True)
        return self._process.has_ended

    def note_updates(self, updates: list[wire.Update]) -> bool:
        """Count a write, and then `check`."""
        if self._progress.is_on and any(type(update) is wire.Stored for update in updates):
            self._progress._steps[self._name] += 1
        return self.check()

    def note_request(self, request: wire.Call | wire.Read) -> None:
        if type(request) is wire.Call and request.name in _ACTS:
            self.acts += 1
            if self._progress.is_on:
                self._progress._steps[self._name] += 1
                self._progress._acts[self._name] += 1

    def note_end(self, problem: str, in_a_call: bool) -> None:
        if self._progress.is_on:
            place = self._progress._steps[self._name], _is_running(self._process.load), in_a_call
            self._progress.ends.append(End(self._name, *place, self.timed_out, problem))


def repeat_end(process: Counted, problem: str, *, in_a_call: bool) -> None:
    """Between calls, the host hears of it only from the recording's "sandbox.ended"."""
    process._is_closing |= not in_a_call
    process.end(problem)


def _is_running(load: PluginVersion) -> bool:
    return load.plugin.load is load
