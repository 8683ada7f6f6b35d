"""Stops plugin code that runs too long, at a moment when that harms nothing else."""

from __future__ import annotations

import contextlib
import importlib
import math
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, TypeVar

import motorpool_hookspecs
from motorpool.common.gate import Gate
from motorpool.host.importer import PASS_THROUGH

if TYPE_CHECKING:
    from motorpool.host.sites import Site

F = TypeVar("F", bound=Callable[..., Any])
Outer = tuple["Site | None", float, int, float]

# How often the running call is looked at, as a share of the budget.
_LOOKS_PER_BUDGET = 10
_RETRY_SECONDS = 0.001
# Slow handlers further down don't count against their caller, up to this many budgets.
_MAX_NESTED_BUDGETS = 4

_OUR_CODE = tuple(
    f"{Path(file).parents[up] / '_'}"[:-1]
    for file, up in ((__file__, 1), (motorpool_hookspecs.__file__, 0))
)
_call_sites: set[CodeType] = set()
# The public wrapper turns each handler into an enum, at ten times the cost of the call.
_set_handler = importlib.import_module("_signal").signal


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
        self._displaced: tuple[Any, tuple[float, float], float] | None = None
        self._tracer_before: list[Any] = []
        self._can_arm = hasattr(signal, "setitimer") and gate.owner == threading.main_thread().ident

    def open(self) -> Outer:
        """Begin calling plugins, perhaps from inside another plugin's call."""
        outer = (self.running, self.started, self.strikes, perf_counter())
        self.running = self._gate.trip = None
        self.strikes = 0
        if self.depth == 0:
            self._excused = 0.0
            if self._displaced is None and self._can_arm and self.seconds:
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
        if struck and self._displaced is not None:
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
        if signal.getsignal(signal.SIGALRM) is None:
            self._can_arm = False  # C code owns the signal, and we couldn't give it back.
            return
        timer = signal.setitimer(signal.ITIMER_REAL, 0)
        self._displaced = (_set_handler(signal.SIGALRM, self._look), timer, perf_counter())
        self._look_every(self.seconds / _LOOKS_PER_BUDGET)

    def _disarm(self) -> None:
        if self._displaced is None:
            return
        handler, (left, interval), armed = self._displaced
        self._displaced = None
        signal.setitimer(signal.ITIMER_REAL, 0)
        _set_handler(signal.SIGALRM, handler)
        if left:
            signal.setitimer(signal.ITIMER_REAL, max(left - perf_counter() + armed, 1e-6), interval)

    def _look_every(self, seconds: float) -> None:
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)

    def _is_overdue(self) -> bool:
        site = self.running
        if site is None or self._paused or self._displaced is None:
            return False
        return perf_counter() - self.started > site.limit

    def _look(self, signal_number: int, frame: FrameType | None) -> None:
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
    """The frames above the call site, or none if some of our own code is among them."""
    frames: list[FrameType] = []
    while frame is not None:
        code = frame.f_code
        if code in _call_sites:
            return frames
        passes = code in PASS_THROUGH or code is run_as_plugin.__code__
        if not passes and code.co_filename.startswith(_OUR_CODE):
            break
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
