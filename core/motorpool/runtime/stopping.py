"""Ctrl-C and SIGTERM ask the run loop to stop, so that no tick is ever cut in half."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, n)]
# Wrappers such as `timeout` deliver one signal twice, and that is no demand to skip the save.
_ECHO_SECONDS = 2.0
_STRAY_THREAD_SECONDS = 2.0


class Stop:
    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._at_once = False

    @property
    def asked(self) -> bool:
        return self._asked_at is not None

    def ask(self) -> None:
        """Any thread may call this. The server stops after the tick under way."""
        if self._asked_at is None:
            self._asked_at = time.monotonic()

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        numbers = list(_SIGNALS)
        # A closed terminal stops the server too, unless it was started under nohup.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            numbers.append(signal.SIGHUP)
        theirs = {number: signal.signal(number, self._on_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in theirs.items():
                signal.signal(number, handler)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For long work with nothing to save. The compiler would swallow an exception."""
        self._at_once = True
        try:
            yield
        finally:
            self._at_once = False

    def _on_signal(self, *_: object) -> None:
        if self._at_once:
            os._exit(0)
        if self._asked_at is not None and time.monotonic() - self._asked_at > _ECHO_SECONDS:
            os._exit(1)
        self.ask()


def abandon_stray_threads(status: int) -> None:
    """For when all is saved. Python would wait for good for a thread that a plugin left running."""

    def leave() -> None:
        main = threading.main_thread()
        if any(not thread.daemon and thread is not main for thread in threading.enumerate()):
            os._exit(status)

    timer = threading.Timer(_STRAY_THREAD_SECONDS, leave)
    timer.daemon = True
    timer.start()
