"""The ordered queue of operations from the network, console and watcher, run between ticks."""

from __future__ import annotations

import contextlib
import logging
import queue
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

from motorpool.common.audit import Actor, Audit
from motorpool.common.errors import MotorpoolError

log = logging.getLogger("motorpool.server")

# A command writes its own audit row, and a scan only applies what someone else has changed.
_UNAUDITED = ("exec", "scan")
# The arguments that say what an operation acts on. Others may be large, or secret.
_AUDITED_ARGUMENTS = ("name", "plugin", "id", "kind", "owner", "old", "new")

_Queued = tuple[Actor | None, str, dict[str, Any], Future[Any]]


class OperationHandler(NamedTuple):
    run: Callable[..., Any]
    # One that only reads needs no place in a recording.
    changes: bool


class OperationQueue:
    """Runs named operations in order. Any thread may `submit`; the rest is for the server's."""

    def __init__(self) -> None:
        self.audit = Audit()
        self.operations: dict[str, OperationHandler] = {}
        # Each is told the name and arguments of an operation that changes things, before it runs.
        self.listeners: list[Callable[[str, dict[str, Any]], None]] = []
        # Each runs as the last part of an operation that changes things.
        self.afterwards: list[Callable[[], None]] = []
        self._queue: queue.Queue[_Queued] = queue.Queue()
        # The operation that is changing things just now.
        self.changing: str | None = None
        self.is_closed = False
        # Of operations that have run, and whose results are still to come.
        self._unanswered: set[Future[Any]] = set()

    def register(self, name: str, run: Callable[..., Any], *, changes: bool = True) -> None:
        """Add an operation. It takes plain data, by keyword, and returns plain data.

        If its result comes in a later tick, it returns a `Future` of that.
        """
        self.operations[name] = OperationHandler(run, changes)

    def submit(
        self, operation: str, /, actor: Actor | None = None, **arguments: Any
    ) -> Future[Any]:
        """Queue an operation. `actor` is whom the audit log names for it."""
        future: Future[Any] = Future()
        self._queue.put((actor, operation, arguments, future))
        if self.is_closed:
            self.close()
        return future

    def perform_as(self, actor: Actor | None, operation: str, /, **arguments: Any) -> Any:
        """Run an operation for someone. If it changes things and adds no audit row, it gets one."""
        if actor is None:
            return self.perform(operation, **arguments)
        audit, count, handler = self.audit, self.audit.count, self.operations.get(operation)
        named = [str(arguments[key]) for key in _AUDITED_ARGUMENTS if arguments.get(key)]
        refusal: str | None = "It failed. The server's log says why."
        with audit.acting(actor):
            try:
                result, refusal = self.perform(operation, **arguments), None
            except MotorpoolError as error:
                refusal = str(error)
                raise
            finally:
                audited = handler and handler.changes and operation not in _UNAUDITED
                if audited and audit.count == count:
                    audit.record(" ".join([*operation.split("."), *named]), refusal=refusal)
        return result

    def perform(self, operation: str, /, **arguments: Any) -> Any:
        """Run an operation now."""
        if operation not in self.operations:
            raise MotorpoolError(f'The server has no operation "{operation}". Restart it.')
        run, changes = self.operations[operation]
        # What one operation performs in turn is part of it.
        if not changes or self.changing is not None:
            return run(**arguments)
        for listener in self.listeners:
            listener(operation, arguments)
        self.changing = operation
        try:
            return run(**arguments)
        finally:
            try:
                for finish in self.afterwards:
                    finish()
            finally:
                self.changing = None

    def drain(self, wait: float = 0.0) -> None:
        """Run what is queued now; if nothing is, what comes first within `wait` seconds."""
        for _ in range(self._queue.qsize() or wait > 0):
            try:
                actor, operation, arguments, future = self._queue.get(timeout=max(wait, 0.0))
            except queue.Empty:
                return
            # It runs even if whoever asked has given up, so that order alone decides the world.
            awaited = future.set_running_or_notify_cancel()
            try:
                result = self.perform_as(actor, operation, **arguments)
            except Exception as error:
                if not isinstance(error, MotorpoolError):
                    log.exception("%s failed. This is a fault in motorpool.", operation)
                if awaited:
                    future.set_exception(error)
            else:
                if awaited and isinstance(result, Future):
                    self._unanswered.add(future)
                    result.add_done_callback(partial(self._answer, future))
                elif awaited:
                    future.set_result(result)

    def _answer(self, future: Future[Any], result: Future[Any]) -> None:
        try:
            self._unanswered.remove(future)
        except KeyError:
            return
        if error := result.exception():
            future.set_exception(error)
        else:
            future.set_result(result.result())

    def close(self) -> None:
        self.is_closed = True
        with contextlib.suppress(KeyError):
            while True:
                self._unanswered.pop().set_exception(MotorpoolError("The server has stopped."))
        with contextlib.suppress(queue.Empty):
            while True:
                *_, future = self._queue.get_nowait()
                if future.set_running_or_notify_cancel():
                    future.set_exception(MotorpoolError("The server has stopped."))
