"""An interval timer with a signal that no program expects to have, unlike `setitimer`'s SIGALRM.

Python has no binding for `timer_create`. The layouts here are Linux's.
"""

from __future__ import annotations

import ctypes
import os
import struct
import sys
import threading
from functools import cache, lru_cache

# A real-time signal. Libraries take theirs from either end of the range, which is 32 to 64.
SIGNAL = 49

_CLOCK_MONOTONIC = 1
_SIGEV_THREAD_ID = 4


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
        self._setting = 0.0, 0.0

    def set(self, seconds: float, interval: float) -> tuple[float, float]:
        """Signal after `seconds`, and then at each interval. It returns the last arguments."""
        self._library.timer_settime(self._id, 0, _encoded(seconds, interval), None)
        old, self._setting = self._setting, (seconds, interval)
        return old


@cache
def process_timer() -> PosixTimer | None:
    """The process's one timer, if it can have one. Call this on the main thread."""
    try:
        return PosixTimer() if sys.platform == "linux" else None
    except OSError:
        return None


@lru_cache(maxsize=8)
def _encoded(seconds: float, interval: float) -> bytes:
    """A `struct itimerspec`."""
    parts = (divmod(round(each * 1e9), 10**9) for each in (interval, seconds))
    return b"".join(struct.pack("ll", *part) for part in parts)


if sys.platform == "linux":
    # A child inherits no timer.
    os.register_at_fork(after_in_child=process_timer.cache_clear)
