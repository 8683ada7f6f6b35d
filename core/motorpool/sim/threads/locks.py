"""The interpreter's own native locks, on which a kernel can wait without ever taking the GIL."""

from __future__ import annotations

import weakref
from ctypes import CFUNCTYPE, c_int, c_void_p, pythonapi

_allocate = CFUNCTYPE(c_void_p)(("PyThread_allocate_lock", pythonapi))
_free = CFUNCTYPE(None, c_void_p)(("PyThread_free_lock", pythonapi))
_acquire = CFUNCTYPE(c_int, c_void_p, c_int)(("PyThread_acquire_lock", pythonapi))
_release = CFUNCTYPE(None, c_void_p)(("PyThread_release_lock", pythonapi))


class NativeLock:
    """Its `address` is good for as long as this object lives."""

    def __init__(self) -> None:
        self.address: int = _allocate()
        if not self.address:
            raise MemoryError
        # At exit, a daemon thread may still be waiting on it.
        weakref.finalize(self, _free, self.address).atexit = False


def acquire(address: int) -> None:
    _acquire(address, 1)


def release(address: int) -> None:
    """Any thread may release a lock, and not only the one that acquired it."""
    _release(address)
