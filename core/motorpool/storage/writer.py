"""Writes batches on a thread of its own, so that a slow or full disk never stalls a tick."""

from __future__ import annotations

import logging
import threading
import time
from typing import Protocol

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.storage.rows import Batch, LeaseLost

log = logging.getLogger("motorpool.storage")

_RETRY_SECONDS = 1.0


class Destination(Protocol):
    # Whether a batch that failed may join the next, or must first be written as it is.
    joins_failed_saves: bool

    def write(self, batch: Batch) -> None: ...
    def close(self) -> None: ...


class Writer:
    """Writes batches in order. One that fails is kept, and tried again."""

    def __init__(self, database: Destination) -> None:
        self.failure: FileError | None = None
        self.saves = self.failed_saves = 0
        # Spent writing, in all.
        self.seconds = 0.0
        # The numbers of the latest batch that was submitted, tried and written.
        self.submitted = self._attempted = self.written = 0
        self._database = database
        self._changed = threading.Condition()
        self._waiting: Batch | None = None
        self._failed: Batch | None = None
        self._closing = False
        self._thread = threading.Thread(target=self._work, name="motorpool-writer", daemon=True)
        self._thread.start()

    def submit(self, batch: Batch) -> None:
        with self._changed:
            batch.number = self.submitted = self.submitted + 1
            self._waiting = _joined(self._waiting, batch)
            self._changed.notify_all()

    def flush(self, timeout: float | None = None) -> None:
        """Wait until all that was submitted is written. Raises MotorpoolError if it can't be."""
        with self._changed:
            number = self.submitted
            if not self._changed.wait_for(lambda: self._attempted >= number, timeout):
                raise MotorpoolError(f"The database has not answered for {timeout:g} s.")
            if self.written < number and self.failure is not None:
                raise type(self.failure)(self.failure.path, self.failure.problem)

    def wait_until_written(self, timeout: float) -> None:
        """Like `flush`, but it sits out failures for this long."""
        with self._changed:
            self._changed.wait_for(
                lambda: self.written == self.submitted or isinstance(self.failure, LeaseLost),
                timeout,
            )
        self.flush(_RETRY_SECONDS)

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
            is_stuck = self._attempted < self.submitted
        self._thread.join(_RETRY_SECONDS if is_stuck else None)
        if not self._thread.is_alive():
            self._database.close()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._closing or self._attempted < self.submitted,
                    None if self._failed is None else _RETRY_SECONDS,
                )
                if self._closing and self._attempted == self.submitted:
                    return
                number, batches = self.submitted, [self._failed, self._waiting]
                self._failed = self._waiting = None
            if self._database.joins_failed_saves:
                batches = [_joined(*batches)]
            self._write_all(list(filter(None, batches)), number)

    def _write_all(self, batches: list[Batch], number: int) -> None:
        began, failure = time.perf_counter(), None
        while batches and (failure := self._write(batches[0])) is None:
            self.written = batches.pop(0).number
        if failure is None and self.failure is not None:
            log.warning("Saving works again, and nothing was lost.")
        with self._changed:
            self.seconds += time.perf_counter() - began
            self.saves += failure is None
            self.failed_saves += failure is not None
            if batches:
                self._failed = batches.pop(0)
                self._waiting = _joined(batches.pop() if batches else None, self._waiting)
            self.failure, self._attempted = failure, number
            self._changed.notify_all()

    def _write(self, batch: Batch) -> FileError | None:
        try:
            self._database.write(batch)
        except FileError as error:
            if self.failure is None and not isinstance(error, LeaseLost):
                log.error("%s The server runs on, and keeps trying.", error)
            return error
        return None


def _joined(earlier: Batch | None, later: Batch | None) -> Batch | None:
    if earlier is not None and later is not None:
        earlier.absorb(later)
    return earlier or later
