"""Stops plugin code that runs too long, at a moment when that harms nothing else."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from time import perf_counter
from types import FrameType
from typing import Any, NamedTuple

from motorpool.common.call_gate import CallGate
from motorpool.host.guard import stack
from motorpool.host.guard.stopwatch import Stopwatch
from motorpool.host.guard.timer_signal import alarm_type
from motorpool.host.loading.importer import PluginPackage
from motorpool.host.plugin_state import CallSite

# The call that was running when a dispatch began: its site, its start and its strikes.
Outer = tuple[CallSite | None, float, int]

# How often the running call is looked at, as a share of the budget, and within which bounds.
_LOOKS_PER_BUDGET = 10
_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.005, 0.025
_RETRY_SECONDS = 0.001
# Time that is probably not a call's own counts this much, so that an endless call still ends.
_DISCOUNT = 0.1
# After this many stops that a plugin has swallowed, the next doesn't wait for a library to return.
_PATIENT_STRIKES = 3
# How long a library's function may take to return before it counts as hung. On a busy machine each
# look charges it a little, so these don't shrink with the budget. The server needs logging's locks.
_LIBRARY_SECONDS, _LOGGING_SECONDS = 0.025, 0.1


class Overrun(NamedTuple):
    """Why a call is stopped."""

    # The plugin that took the time. It may be one whose service the running plugin called.
    plugin: str
    # It took more than its share of the last few seconds, and not too long in this one call.
    over_share: bool = False


class PluginTimeout(BaseException):
    """Raised inside an overdue plugin. It is no Exception, so `except Exception` lets it by."""

    overrun: Overrun | None = None


class Budget:
    """One repeating timer serves a whole dispatch: arming one for each handler costs too much.

    Callers set `running` and `started` around each call into a plugin, between `open` and `close`.
    Each time that the timer rings, the time since the last look is charged to the running call.
    Arming costs more than a whole dispatch, so where it may, the timer stays on after one, until
    it rings while no dispatch is open.
    """

    def __init__(
        self,
        gate: CallGate,
        seconds: float,
        tick_seconds: float,
        use_share: Callable[[CallSite, PluginPackage, float], bool],
        say_off: Callable[[str], None],
    ) -> None:
        """`use_share` is told of a plugin's time, and returns whether it has had too much."""
        self.seconds = seconds
        self.running: CallSite | None = None
        self.started = 0.0
        # How often the running call has been told to stop.
        self.strikes = 0
        self.depth = 0
        # The calls under way that are to be stopped, each by its site and start.
        self.overruns: dict[tuple[CallSite | None, float], Overrun] = {}
        self._gate = gate
        self._use_share = use_share
        self._say_off = say_off
        self._outer: list[Outer] = []
        # The time of each call under way: by site and start, or for a function by its frame.
        self._charges: dict[Hashable, float] = {}
        self._holds = self._paused = 0
        self._armed = self._looking = False
        self._tracer_before: list[Any] = []
        often = min(seconds / _LOOKS_PER_BUDGET, tick_seconds / 2, _LONGEST_INTERVAL)
        self._interval = max(often, _SHORTEST_INTERVAL)
        self._alarm = alarm = alarm_type()(self._interval)
        self._stopwatch = Stopwatch(self._interval, lambda: alarm.heartbeats)
        self._off_because = self._find_why_off()

    @property
    def is_paused(self) -> bool:
        return self._paused > 0

    @property
    def is_watching(self) -> bool:
        """False where the timer can't be used, as on any thread but the main one."""
        return self._armed

    def callers(self) -> list[str]:
        """The plugins whose calls are under way, innermost first."""
        sites = [self.running, *(outer[0] for outer in reversed(self._outer))]
        return [site.load.name for site in sites if site is not None]

    def open(self) -> Outer:
        """Begin calling plugins, perhaps from inside another plugin's call."""
        outer = (self.running, self.started, self.strikes)
        self.running = self._gate.pending_timeout = None
        self.strikes = 0
        # First, and last in `close`, since a ring disarms the timer while this is 0.
        self.depth += 1
        if outer[0] is not None:
            self._outer.append(outer)
        elif not self._armed:
            self._arm()
        return outer

    def close(self, outer: Outer) -> None:
        self.running = None
        site, self.started, self.strikes = outer
        if site is not None:
            self._outer.pop()
            self.running = site
            if self.strikes or (self.overruns and self._is_overdue()):
                self._gate.pending_timeout = self._stop_if_overdue
        elif self._charges and self.depth == 1:
            self._charges.clear()
            self.overruns.clear()
            self._look_every(self._interval)
        self.depth -= 1
        if not self._alarm.may_stay_on:
            self.disarm_if_idle()

    def forgive(self, site: CallSite) -> Overrun | None:
        """End the running call. If it had been told to stop, this says why."""
        overrun = self.overruns.pop((site, self.started), None)
        struck = self.strikes > 0
        self.running = self._gate.pending_timeout = None
        self.strikes = 0
        if self._tracer_before:
            sys.settrace(self._tracer_before.pop())
        if not struck:
            return None
        self._look_every(self._interval)
        return overrun or Overrun(site.load.name)

    def hold(self) -> None:
        """Keep the timer armed between dispatches, until `release`."""
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        self.disarm_if_idle()

    def disarm_if_idle(self) -> None:
        if self._armed and not self.depth and not self._holds:
            self._armed = False
            _armed.remove(self)
            self._alarm.stop()

    def shut_down(self) -> None:
        self.disarm_if_idle()
        self._alarm.end_thread()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For work that a plugin sets off but isn't to blame for, such as compiling a kernel."""
        self._paused += 1
        try:
            with self._stopwatch.stopped() if self._paused == 1 else contextlib.nullcontext():
                yield
        finally:
            self._paused -= 1

    def _find_why_off(self) -> str | None:
        if not self.seconds:
            return "call_budget_ms is 0 in motorpool.toml"
        if self._gate.owner != threading.main_thread().ident:
            return "this server is not on the main thread"
        if signal.getsignal(self._alarm.number) is None:
            names = {each.value: each.name for each in signal.Signals}
            name = names.get(self._alarm.number, f"signal {self._alarm.number}")
            return f"C code handles {name}, which the budget needs"
        return None

    def _arm(self) -> None:
        if self._off_because is not None:
            self._say_off(self._off_because)
            return
        _disarm_idle_budgets()
        _armed.append(self)
        self._armed = True
        self._alarm.start(self._on_ring)
        self._stopwatch.start()

    def _look_every(self, seconds: float) -> None:
        if self._armed:
            self._alarm.repeat_every(seconds)

    def _is_overdue(self) -> bool:
        return not self._paused and (self.running, self.started) in self.overruns

    def _on_ring(self, signal_number: int, frame: FrameType | None) -> None:
        self.disarm_if_idle()
        if self._looking or self._paused or not self._armed:
            return
        self._looking = True
        try:
            self._look(frame)
        finally:
            self._looking = False

    def _look(self, frame: FrameType | None) -> None:
        passed, own = self._stopwatch.lap(maybe_paused=self._alarm.maybe_paused())
        if self.running is None:
            return
        if stack.is_being_debugged(frame):
            self._say_off("a debugger is attached")
            return
        spent = max(own, min(passed, self._interval) * _DISCOUNT)
        self._charge(self.running, frame, spent)
        if self._is_overdue():
            self._stop(frame, spent)

    def _charge(self, site: CallSite, frame: FrameType | None, spent: float) -> None:
        """The innermost call pays. Those around it pay too if they are of the same plugin.

        Another plugin's slow call is not its caller's fault, but a long run of quick ones is.
        """
        sites = [(s, started) for s, started, _ in self._outer if s] + [(site, self.started)]
        services = stack.service_calls(frame, site.load.package)
        calls: list[tuple[Hashable, PluginPackage | None]] = [
            *((call, call[0].load.package) for call in sites),
            *services,
        ]
        innermost, payer = calls[-1]
        is_quick = innermost not in self._charges
        # A call that began since the last look has not had all of that time.
        had = min(spent, perf_counter() - self.started)
        for call, package in calls:
            part = 1.0 if package is payer else _DISCOUNT if is_quick else 0.0
            self._charges[call] = self._charges.get(call, 0.0) + had * part

        for call in sites:
            if self._charges[call] > call[0].limit:
                self.overruns.setdefault(call, Overrun(call[0].load.name))
        for service, package in reversed(services):
            if self._charges[service] > site.limit:
                self.overruns.setdefault(sites[-1], Overrun(package.source.name))
        sharer = site.load.package if is_quick else payer
        if sharer is not None and self._use_share(site, sharer, min(spent, had + self._interval)):
            self.overruns.setdefault(sites[-1], Overrun(sharer.source.name, over_share=True))

    def _stop(self, frame: FrameType | None, spent: float) -> None:
        self._gate.pending_timeout = self._stop_if_overdue
        self._look_every(_RETRY_SECONDS)
        frames = stack.stoppable_frames(frame)
        if not frames:
            return  # It is inside a call to the manager, which must finish. Its next won't start.
        library = stack.library_call(frames)
        if library is not None and self._waits_for(library, frames, spent):
            return
        self._look_every(self._interval)
        if self.strikes:
            # It swallowed the first stop. Raised again from its handler, the stop gets past it.
            self._stop_at("line", [each for each in frames if not stack.is_logging(each)])
        self._strike()

    def _waits_for(self, library: FrameType, frames: list[FrameType], spent: float) -> bool:
        """A stop at just any place in a library could leave one of its locks held for good.

        So it comes as the library's function returns, unless that function is what hangs.
        """
        is_logging = any(map(stack.is_logging, frames))
        if self.strikes >= _PATIENT_STRIKES and not is_logging:
            return False
        if library not in self._charges:
            self._charges[library] = 0.0
            self.strikes += 1
            self._stop_at("return", [library])
            return True
        self._charges[library] += spent
        return self._charges[library] < (_LOGGING_SECONDS if is_logging else _LIBRARY_SECONDS)

    def _stop_if_overdue(self) -> None:
        if self._is_overdue():
            self._strike()

    def _strike(self) -> None:
        self.strikes += 1
        raise PluginTimeout

    def _stop_at(self, moment: str, frames: list[FrameType]) -> None:
        def trace(frame: FrameType, event: str, arg: Any) -> Any:
            if event == moment and self.strikes:
                raise PluginTimeout
            return trace

        if not self._tracer_before:
            self._tracer_before.append(sys.gettrace())
        for frame in frames:
            frame.f_trace = trace
        sys.settrace(stack.trace_nothing)


# The budgets that have borrowed the process's one signal. Each gives it back to the one before.
_armed: list[Budget] = []


def _disarm_idle_budgets() -> None:
    for budget in _armed[::-1]:
        budget.disarm_if_idle()


# Python drops its signal handlers as it exits, and a ring would then kill the process.
atexit.register(_disarm_idle_budgets)
if sys.platform == "linux":
    os.register_at_fork(after_in_child=_disarm_idle_budgets)
