"""Ways to interrupt the main thread at intervals. Each gives back the signal that it borrows."""

from __future__ import annotations

import _thread
import importlib
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, Protocol

Ring = Callable[[int, FrameType | None], None]

# The public wrappers turn each handler into an enum, at ten times the cost of the call.
_signals = importlib.import_module("_signal")


class Alarm(Protocol):
    wakes_sleepers: bool

    def start(self, ring: Ring, seconds: float) -> None: ...
    def repeat_every(self, seconds: float) -> None: ...
    def stop(self) -> None: ...


class TimerAlarm:
    """A real signal, which also ends a sleep or a blocking read."""

    wakes_sleepers = True

    def start(self, ring: Ring, seconds: float) -> None:
        self._handler: Any = _signals.signal(signal.SIGALRM, ring)
        self._timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        self._started = time.perf_counter()

    def repeat_every(self, seconds: float) -> None:
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        _signals.signal(signal.SIGALRM, self._handler)
        left, interval = self._timer
        if left:
            left -= time.perf_counter() - self._started
            signal.setitimer(signal.ITIMER_REAL, max(left, 1e-6), interval)


class ThreadAlarm:
    """For Windows, which has no timer signal. A simulated one only arrives between bytecodes."""

    wakes_sleepers = False

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._on = self._has_thread = False

    def start(self, ring: Ring, seconds: float) -> None:
        self._handler: Any = _signals.signal(signal.SIGABRT, ring)
        with self._lock:
            self._on, self._seconds = True, seconds
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._run, name="motorpool-budget", daemon=True).start()

    def repeat_every(self, seconds: float) -> None:
        self._seconds = seconds

    def stop(self) -> None:
        with self._lock:
            self._on = False
        _signals.signal(signal.SIGABRT, self._handler)

    def _run(self) -> None:
        while True:
            time.sleep(self._seconds)
            with self._lock:
                if not self._on:
                    self._has_thread = False
                    return
                _thread.interrupt_main(signal.SIGABRT)


def alarm_for(thread: int) -> Alarm | None:
    """None off the main thread, or where C code owns the signal and we couldn't give it back."""
    if thread != threading.main_thread().ident:
        return None
    if hasattr(signal, "setitimer"):
        return None if signal.getsignal(signal.SIGALRM) is None else TimerAlarm()
    return None if signal.getsignal(signal.SIGABRT) is None else ThreadAlarm()
