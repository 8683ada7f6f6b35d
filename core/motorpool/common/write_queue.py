"""Writes on a thread of its own, so that a slow or full disk never stalls or stops a tick."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_MAX_WAITING = 100_000
_CLOSING_SECONDS = 10.0


class WriteQueue(Generic[T]):
    """Passes items to `write` in order, with None where some were dropped. It must not raise."""

    def __init__(
        self,
        name: str,
        write: Callable[[list[T | None]], None],
        gather_seconds: float = 0.25,
        fetch: Callable[[], None] = lambda: None,
    ) -> None:
        """`fetch` runs before each write, and may put items."""
        self._write, self._fetch = write, fetch
        # Items gather for this long, so that one write serves many.
        self._gather_seconds = gather_seconds
        self._waiting: deque[T | None] = deque()
        self._writing = threading.Lock()
        self._closing = threading.Event()
        self._dropping = self._started = False
        self._thread = threading.Thread(target=self._work, name=f"motorpool-{name}", daemon=True)

    def put(self, item: T) -> None:
        waiting = self._waiting
        if len(waiting) < _MAX_WAITING:
            waiting.append(item)
            self._dropping = False
        elif not self._dropping:
            waiting.append(None)
            self._dropping = True
        if not self._started:
            self.start()

    def put_all(self, items: list[T]) -> None:
        if len(self._waiting) + len(items) <= _MAX_WAITING:
            self._waiting.extend(items)
            self._dropping = False
        else:
            for item in items:
                self.put(item)

    def start(self) -> None:
        """Start its thread, as the first `put` does."""
        self._started = True
        self._thread.start()

    def flush(self) -> None:
        """Write what waits, on the caller's thread."""
        with self._writing:
            self._fetch()
            if items := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                self._write(items)

    def close(self) -> bool:
        """Write what waits. False if the disk hangs, in which case the thread is left behind."""
        self._closing.set()
        if self._started:
            self._thread.join(_CLOSING_SECONDS)
        return not self._thread.is_alive()

    def _work(self) -> None:
        # It polls, because waking it from a tick would make the tick hand over the interpreter.
        while not self._closing.wait(self._gather_seconds):
            self.flush()
        self.flush()
