"""Checks each tick of a replay against its record, and finds who is behind the first mismatch."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from motorpool.history.entries import HistoryEntry
from motorpool.host.loading.sources import PluginSource
from motorpool.recording.schema import Check, Tick
from motorpool.replay.action_diff import Difference, compare_actions
from motorpool.replay.playback import Playback
from motorpool.replay.trust import was_sandboxed

_UNREPEATABLE = frozenset(
    ("time", "datetime", "random", "secrets", "uuid", "os", "numpy.random", "threading", "socket")
)


class Verifier:
    """Compares ticks. Each kind of difference is reported once, since all after it differs."""

    def __init__(self, playback: Playback, first_tick: int) -> None:
        self._playback = playback
        self._checked_at = first_tick
        self._world_differs = False
        self._told: set[str] = set()
        # Sandboxed here alone. Their calls and state are counted otherwise, so can't be compared.
        self.moved: dict[str, None] = {}
        # Those that have called the API since the last check.
        self._callers: set[str] = set()

    def check(
        self, tick: Tick, actions: list[HistoryEntry], calls: dict[str, int], motion: int
    ) -> Iterator[Difference]:
        self._callers.update(calls)
        engine = self._playback.engine
        for name, plugin in engine.host.plugins.items():
            if plugin.sandbox and plugin.state != "disabled" and not was_sandboxed(engine, name):
                self.moved[name] = None
        if tick.actions or actions:
            for difference in compare_actions(tick.number, tick.actions, actions, exact=True):
                self._world_differs = True
                yield difference
        if self._world_differs:
            return
        if calls != tick.api_calls:
            yield from self._calls(tick, calls)
        if motion != tick.motion:
            yield self._world(tick, "motion", "vehicles moved otherwise")
        elif tick.check is not None:
            yield from self._digests(tick, tick.check)

    def _calls(self, tick: Tick, calls: dict[str, int]) -> Iterator[Difference]:
        for name in {**tick.api_calls, **calls}:
            was, now = tick.api_calls.get(name, 0), calls.get(name, 0)
            if was != now and name not in self._told and name not in self.moved:
                self._told.add(name)
                text = f"{name} made {now} API calls, and {was} in the recording"
                yield Difference(tick=tick.number, what="calls", text=text, plugins=[name])

    def _digests(self, tick: Tick, recorded: Check) -> Iterator[Difference]:
        found = self._playback.tick_digest.check()
        since = f"since tick {self._checked_at}"
        for name in {**recorded.plugins, **found.plugins}:
            if name in self.moved and (name in recorded.plugins) == (name in found.plugins):
                continue
            if recorded.plugins.get(name) != found.plugins.get(name) and name not in self._told:
                self._told.add(name)
                text = f"{name}'s state, store or chance has come to differ {since}"
                if (name in recorded.plugins) != (name in found.plugins):
                    text = f"{name} is {'' if name in found.plugins else 'not '}running this time"
                yield Difference(tick=tick.number, what="plugin", text=text, plugins=[name])
        if found.world != recorded.world:
            yield self._world(tick, "world", f"the world has come to differ {since}")
        self._checked_at, self._callers = tick.number, set()

    def _world(self, tick: Tick, what: Literal["motion", "world"], text: str) -> Difference:
        """Report a changed world. Steering leaves no trace, so this names the likely plugins."""
        self._world_differs = True
        # Another sim is a far likelier cause than any plugin's imports.
        loads = () if self._playback.sim_changed else self._playback.engine.host.loads()
        suspects = {
            load.name: found
            for load in loads
            if load.name in self._callers and (found := _unrepeatable_imports(load.source))
        }
        for name, modules in suspects.items():
            text += f"; {name} acted before that, and imports {', '.join(modules)}"
        return Difference(tick=tick.number, what=what, text=text, plugins=list(suspects))


def _unrepeatable_imports(source: PluginSource) -> list[str]:
    imported = set()
    for file, data in source.files.items():
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(data)) if file.endswith(".py") else ():
                if isinstance(node, ast.Import):
                    imported |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported |= {str(node.module), *(f"{node.module}.{a.name}" for a in node.names)}
    return sorted(imported & _UNREPEATABLE)
