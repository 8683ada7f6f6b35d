"""Stops plugin code that runs too long, at a moment when that harms nothing else."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter, thread_time
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, TypeVar

import motorpool_hookspecs
from motorpool.common.gate import Gate
from motorpool.host.alarms import alarm_for
from motorpool.host.importer import PASS_THROUGH, package_of

if TYPE_CHECKING:
    from motorpool.host.sites import Site

F = TypeVar("F", bound=Callable[..., Any])
Outer = tuple["Site | None", float, int, float]

# How often the running call is looked at, as a share of the budget.
_LOOKS_PER_BUDGET = 10
_RETRY_SECONDS = 0.001
# Slow handlers further down don't count against their caller, up to this many budgets.
_MAX_NESTED_BUDGETS = 4
# One site is excused a stall of the whole machine at most this often.
_SECONDS_BETWEEN_STALLS = 60.0

_OUR_CODE = tuple(
    f"{Path(file).parents[up] / '_'}"[:-1]
    for file, up in ((__file__, 1), (motorpool_hookspecs.__file__, 0))
)
_call_sites: set[CodeType] = set()


class PluginTimeout(BaseException):
    """Raised inside an overdue plugin. It is no Exception, so `except Exception` lets it by."""


def call_site(function: F) -> F:
    """Mark a function that calls plugin code, and catches whatever that raises."""
    _call_sites.add(function.__code__)
    return function


def run_as_plugin(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """Counts as the plugin's own frame, so that even a bare `time.sleep` can be stopped."""
    return function(*args)


class Budget:
    """One repeating timer serves a whole dispatch: arming one for each handler costs too much.

    Callers set `running` and `started` around each call into a plugin, between `open` and `close`.
    """

    def __init__(self, gate: Gate, seconds: float) -> None:
        self.seconds = seconds
        self.running: Site | None = None
        self.started = 0.0
        # How often the running call has been told to stop.
        self.strikes = 0
        self.depth = 0
        self._gate = gate
        self._excused = 0.0
        self._holds = 0
        self._paused = 0
        self._armed = False
        # The wall time and this thread's CPU time at the latest look.
        self._looked = (0.0, 0.0)
        self._tracer_before: list[Any] = []
        self._alarm = alarm_for(gate.owner) if seconds else None

    def open(self) -> Outer:
        """Begin calling plugins, perhaps from inside another plugin's call."""
        outer = (self.running, self.started, self.strikes, perf_counter())
        self.running = self._gate.trip = None
        self.strikes = 0
        if self.depth == 0:
            self._excused = 0.0
            if not self._armed:
                self._arm()
        self.depth += 1
        return outer

    def close(self, outer: Outer) -> None:
        self.running = None
        self.depth -= 1
        site, self.started, self.strikes, opened = outer
        if site is not None:
            spent = perf_counter() - opened
            slow = spent * _LOOKS_PER_BUDGET > self.seconds
            if slow and self._excused < self.seconds * _MAX_NESTED_BUDGETS:
                self.started += spent
                self._excused += spent
            self.running = site
            if self.strikes or self._is_overdue():
                self._gate.trip = self._stop_if_overdue
        elif self.depth == 0 and not self._holds:
            self._disarm()

    def forgive(self) -> bool:
        """End the running call. True if it had been told to stop."""
        struck = self.strikes > 0
        self.running = self._gate.trip = None
        self.strikes = 0
        if self._tracer_before:
            sys.settrace(self._tracer_before.pop())
        if struck:
            self._look_every(self.seconds / _LOOKS_PER_BUDGET)
        return struck

    def hold(self) -> None:
        """Keep the timer armed between dispatches, until `release`."""
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        if not self._holds and self.depth == 0:
            self._disarm()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For work that a plugin sets off but isn't to blame for, such as compiling a kernel."""
        began = perf_counter()
        self._paused += 1
        try:
            yield
        finally:
            self.started += perf_counter() - began
            self._paused -= 1

    def _arm(self) -> None:
        if self._alarm is not None:
            self._armed, self._looked = True, (perf_counter(), thread_time())
            self._alarm.start(self._look, self.seconds / _LOOKS_PER_BUDGET)

    def _disarm(self) -> None:
        if self._armed and self._alarm is not None:
            self._armed = False
            self._alarm.stop()

    def _look_every(self, seconds: float) -> None:
        if self._armed and self._alarm is not None:
            self._alarm.repeat_every(seconds)

    def _is_overdue(self) -> bool:
        site = self.running
        if site is None or self._paused or not self._armed:
            return False
        return perf_counter() - self.started > site.limit

    def _look(self, signal_number: int, frame: FrameType | None) -> None:
        if self._alarm is not None and self._alarm.wakes_sleepers:
            self._excuse_a_stall()
        if self.running is not None and _under_a_debugger():
            self.started = math.inf
        if not self._is_overdue():
            return
        self._gate.trip = self._stop_if_overdue
        frames = _plugin_frames(frame)
        if not frames:
            # It is inside a call to the manager, which must finish. Its next one won't start.
            self._look_every(_RETRY_SECONDS)
            return
        if self.strikes:
            self._stop_in_its_except_clause(frames)
        self._strike()

    def _excuse_a_stall(self) -> None:
        """Looks that never came, while no CPU time passed: the process was suspended or starved.

        A wait that no signal can end looks the same, so a site gets away with it only now and then.
        """
        (then, cpu_then), site = self._looked, self.running
        now, cpu = self._looked = perf_counter(), thread_time()
        lost = now - max(then, self.started) - (cpu - cpu_then)
        if site and lost > self.seconds / 2 and now - site.stalled_at > _SECONDS_BETWEEN_STALLS:
            site.stalled_at = now
            self.started += lost

    def _stop_if_overdue(self) -> None:
        if self._is_overdue():
            self._strike()

    def _strike(self) -> None:
        self.strikes += 1
        raise PluginTimeout

    def _stop_in_its_except_clause(self, frames: list[FrameType]) -> None:
        """It swallowed the first stop. Raised again from its handler, the stop gets past it."""

        def on_next_line(frame: FrameType, event: str, arg: Any) -> Any:
            if event == "line" and self.strikes:
                raise PluginTimeout
            return on_next_line

        if not self._tracer_before:
            self._tracer_before.append(sys.gettrace())
        for frame in frames:
            frame.f_trace = on_next_line
        sys.settrace(_trace_nothing)


def _trace_nothing(frame: FrameType, event: str, arg: Any) -> None:
    return None


def _plugin_frames(frame: FrameType | None) -> list[FrameType]:
    """The frames that a stop would unwind, or none while our own code is at work for the plugin."""
    frames: list[FrameType] = []
    while frame is not None:
        code = frame.f_code
        if code in _call_sites:
            return frames
        passes = code in PASS_THROUGH or code is run_as_plugin.__code__
        if not passes and code.co_filename.startswith(_OUR_CODE):
            # Where we call back into a plugin, such as for a sort key, it may raise anyway.
            return frames if any(map(package_of, frames)) else []
        frames.append(frame)
        frame = frame.f_back
    return []


def _under_a_debugger() -> bool:
    monitoring = getattr(sys, "monitoring", None)
    if "pydevd" in sys.modules or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)):
        return True
    tracer = sys.gettrace()
    if tracer is None or tracer is _trace_nothing:
        return False
    return not type(getattr(tracer, "__self__", tracer)).__module__.startswith("coverage")
