"""Ways to interrupt the main thread at intervals. Each gives back the signal that it borrows."""

from __future__ import annotations

import _thread
import importlib
import math
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from motorpool.host.guard import posix_timer

Ring = Callable[[int, FrameType | None], None]

# The public wrappers turn each handler into an enum, at ten times the cost of the call.
_signals = importlib.import_module("_signal")

# The thread outlasts the gaps between ticks, as starting one costs more than a hook's call.
_LINGER_SECONDS = 1.0


class ThreadAlarm:
    """For Windows, which has no timer signal. A simulated one only arrives between bytecodes.

    Its thread counts `heartbeats`, which show that the process was running and the GIL was free.
    """

    number: int = signal.SIGABRT
    # Whether it may be left on for a while after the last call, with no harm to the program.
    may_stay_on = False

    def __init__(self, interval: float) -> None:
        self.heartbeats = 0
        self._interval = interval
        self._lock = threading.Lock()
        self._on = False
        self._thread: threading.Thread | None = None
        self._started = 0.0

    def start(self, ring: Ring) -> None:
        self._handler: Any = _signals.signal(self.number, ring)
        with self._lock:
            self._on, self._started = True, time.perf_counter()
            if self._thread is None:
                self._start_thread()

    def maybe_paused(self) -> bool:
        """Whether the process may lately have been stopped, as by a tool that throttles it."""
        return True

    def repeat_every(self, seconds: float) -> None:
        """A thread can't ring much more often than it does."""

    def stop(self) -> None:
        with self._lock:
            self._on = False
        _signals.signal(self.number, self._handler)

    def end_thread(self) -> None:
        if not self._on and (thread := self._thread) is not None:
            self._started = -math.inf
            thread.join()

    def _start_thread(self) -> None:
        self._thread = threading.Thread(target=self._run, name="motorpool-budget", daemon=True)
        self._thread.start()

    def _ring(self) -> None:
        _thread.interrupt_main(signal.Signals(self.number))

    def _run(self) -> None:
        while True:
            time.sleep(self._interval)
            with self._lock:
                self.heartbeats += 1
                if self._on:
                    self._ring()
                elif time.perf_counter() - self._started > _LINGER_SECONDS:
                    self._thread = None
                    return


class TimerAlarm(ThreadAlarm):
    """A real signal, which also ends a sleep, a blocking read or a regular expression."""

    number = getattr(signal, "SIGALRM", signal.SIGABRT)
    _listens = False
    _continued = -math.inf

    def start(self, ring: Ring) -> None:
        self._handler = _signals.signal(self.number, ring)
        self._on, self._started = True, time.perf_counter()
        # No lock, as many hook calls pay for this. At worst one call goes without heartbeats.
        if self._thread is None:
            self._start_thread()
        self._timer = self._set_timer(self._interval, self._interval)

    def maybe_paused(self) -> bool:
        """It listens from the first time that it is asked, which most dispatches never do."""
        if not self._listens and signal.getsignal(signal.SIGCONT) == signal.SIG_DFL:
            signal.signal(signal.SIGCONT, self._on_continue)
            self._listens = True
            return True
        return not self._listens or time.perf_counter() - self._continued < _LINGER_SECONDS

    def _on_continue(self, *_: object) -> None:
        self._continued = time.perf_counter()

    def repeat_every(self, seconds: float) -> None:
        self._set_timer(seconds, seconds)

    def stop(self) -> None:
        self._set_timer(0, 0)
        self._on, elapsed = False, time.perf_counter() - self._started
        if elapsed >= self._interval:
            # This discards a signal that another thread has yet to take, which would be fatal.
            _signals.signal(self.number, _signals.SIG_IGN)
        _signals.signal(self.number, self._handler)
        if self._listens:
            self._listens = False
            if signal.getsignal(signal.SIGCONT) == self._on_continue:
                signal.signal(signal.SIGCONT, signal.SIG_DFL)
        left, interval = self._timer
        if left:
            self._set_timer(max(left - elapsed, 1e-6), interval)

    def _set_timer(self, seconds: float, interval: float) -> tuple[float, float]:
        return signal.setitimer(signal.ITIMER_REAL, seconds, interval)

    def _ring(self) -> None:
        """The timer rings."""


class PosixAlarm(TimerAlarm):
    """For Linux. It leaves SIGALRM and its timer to the program, so it needn't stop at once."""

    number = posix_timer.SIGNAL

    def start(self, ring: Ring) -> None:
        super().start(ring)
        self.may_stay_on = self._handler == _signals.SIG_DFL

    def _set_timer(self, seconds: float, interval: float) -> tuple[float, float]:
        timer = posix_timer.process_timer()
        return timer.set(seconds, interval) if timer else (0.0, 0.0)


def alarm_type() -> type[ThreadAlarm]:
    if not hasattr(signal, "setitimer"):
        return ThreadAlarm
    is_main = threading.current_thread() is threading.main_thread()
    return PosixAlarm if is_main and posix_timer.process_timer() else TimerAlarm
