"""An interval timer with a signal that no program expects to have, unlike `setitimer`'s SIGALRM.

Python has no binding for `timer_create`. The layouts here are Linux's.
"""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from functools import cache

# A real-time signal. Libraries take theirs from either end of the range, which is 32 to 64.
SIGNAL = 49

_CLOCK_MONOTONIC = 1
_SIGEV_THREAD_ID = 4
# Seconds and nanoseconds: first of the interval, then until the next signal.
_Times = ctypes.c_long * 4


class _SignalEvent(ctypes.Structure):
    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("thread", ctypes.c_int),
        ("padding", ctypes.c_int * 12),
    )


class PosixTimer:
    """Signals the thread that made it."""

    def __init__(self) -> None:
        # Unlike CDLL, this keeps the GIL, which a busy thread would be slow to give back.
        self._library, self._id = ctypes.PyDLL(None), ctypes.c_void_p()
        if not hasattr(self._library, "timer_create"):
            self._library = ctypes.PyDLL("librt.so.1")
        event = _SignalEvent(None, SIGNAL, _SIGEV_THREAD_ID, threading.get_native_id())
        if self._library.timer_create(
            _CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._id)
        ):
            raise OSError("timer_create failed")

    def set(self, seconds: float, interval: float) -> tuple[float, float]:
        """As `signal.setitimer` does, this returns the setting that it replaces."""
        old = _Times()
        self._library.timer_settime(self._id, 0, _times(seconds, interval), old)
        return old[2] + old[3] / 1e9, old[0] + old[1] / 1e9


@cache
def process_timer() -> PosixTimer | None:
    """The process's one timer, if it can have one. Call this on the main thread."""
    try:
        return PosixTimer() if sys.platform == "linux" else None
    except OSError:
        return None


def _times(seconds: float, interval: float) -> ctypes.Array[ctypes.c_long]:
    return _Times(*divmod(round(interval * 1e9), 10**9), *divmod(round(seconds * 1e9), 10**9))


if sys.platform == "linux":
    # A child inherits no timer.
    os.register_at_fork(after_in_child=process_timer.cache_clear)
