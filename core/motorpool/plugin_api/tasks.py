"""Tasks: a plugin's coroutines, run step by step on the server's thread and clock."""

from __future__ import annotations

import inspect
import logging
from asyncio import CancelledError
from collections import Counter, deque
from collections.abc import Callable, Coroutine, Generator
from contextlib import nullcontext, suppress
from types import CoroutineType
from typing import Any, Generic, TypeVar

from motorpool.common.call_gate import CallGate
from motorpool.common.clock import Clock
from motorpool.common.errors import MotorpoolError
from motorpool.host.guard.guard import CANCELLED, NOBODY, Attempt, Guard, barred_because
from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.action_pipeline import MAX_NESTING, ActionPipeline
from motorpool.plugin_api.callbacks import is_async, with_ctx
from motorpool.plugin_api.coroutines import NO_ASYNCIO, abandon, is_cancel, outcome_of
from motorpool.plugin_api.futures import Alarms
from motorpool.plugin_api.futures import Future as Future
from motorpool.plugin_api.handles import may_change
from motorpool_hookspecs.base import Event

log = logging.getLogger("motorpool.host")

T = TypeVar("T")

MAX_TASKS = 10_000
# Counted apart, so that no player can use up what the plugin needs for its own work.
MAX_TASKS_A_PLAYER = 1_000

# Tasks that keep starting or waking each other go on later, so that the tick can end.
_FOLLOWING_STEPS = 1_000
# How often a task that must end is cancelled, and how many of a plugin's may hang over that.
_LAST_CANCELS = 10
_LAST_TIMEOUTS = 3
# What a command tells the console beyond this goes to the log, since it may never end.
_MAX_REPLY_LINES = 1_000

_UNCHANGED = nullcontext()

OnEnd = Callable[[Attempt], object]


class Task(Generic[T]):
    """What `ctx.task` returns. Awaiting it gives the coroutine's result, or raises its error."""

    def __init__(
        self,
        tasks: Tasks,
        site: CallSite,
        coroutine: Any,
        on_end: OnEnd | None = None,
        told: list[str] | None = None,
    ) -> None:
        self._tasks = tasks
        self._site = site
        self._coroutine = coroutine
        # Judges how it ended. Without one, an error that no task waits for is the plugin's fault.
        self._on_end = on_end
        # A command's reply so far.
        self._told = told
        # The player whose input last started, woke or cancelled it.
        self._player = tasks.guard.player or NOBODY
        self._account = site.load, self._player
        self._result: Future[T] = Future()
        self._awaited: Future[Any] | None = None
        self._to_throw: BaseException | None = None
        # Until its first step, the events that were being handled when `ctx.task` made it.
        self._origin: tuple[Event, ...] = ()

    def __repr__(self) -> str:
        return f"<{self._site.name} of {self._site.load.name}{', done' * self.done}>"

    def __await__(self) -> Generator[Any, None, T]:
        return self._result.__await__()

    @property
    def done(self) -> bool:
        """Whether it has returned, failed or been cancelled."""
        return self._result.done

    def cancel(self) -> None:
        """Raise `asyncio.CancelledError` at its `await`, once the calling code has returned."""
        self._tasks.gate.check_thread("task.cancel")
        if not self.done and may_change(self._site.load, self._tasks.guard):
            self._stop_waiting()
            self._to_throw = CancelledError()
            self._wake()
            self._tasks.run_ready()

    def _wake(self) -> None:
        self._awaited = None
        self._player = self._tasks.guard.player or self._player
        self._tasks.make_ready(self)

    def _stop_waiting(self) -> None:
        awaited, self._awaited = self._awaited, None
        if awaited is not None:
            awaited._waiters.remove(self._wake)
            awaited._cancel_if_unwanted()


class Tasks:
    """All unfinished tasks. They resume in the order that they became ready."""

    def __init__(
        self, gate: CallGate, clock: Clock, guard: Guard, pipeline: ActionPipeline
    ) -> None:
        self.gate = gate
        self.guard = guard
        # No version is listed with none.
        self.pending: dict[PluginVersion, dict[Task[Any], None]] = {}
        self.alarms = Alarms(clock)
        # Where each call under way tells the console, innermost last. None stands for the log.
        self.console_replies: list[list[str] | None] = []
        # The `_origin` of the task that is running.
        self.origin: tuple[Event, ...] = ()
        # While this is set, no task resumes.
        self.held = False
        self._pipeline = pipeline
        self._counts: Counter[tuple[PluginVersion, str]] = Counter()
        self._ready: deque[Task[Any]] = deque()
        self._is_deferred = False
        self._ending: PluginVersion | None = None

    def call(
        self,
        load: PluginVersion,
        label: str,
        fn: Callable[..., Any],
        args: tuple[Any, ...],
        player_id: str | None,
        on_timeout: Callable[[], object] | None = None,
    ) -> Attempt:
        """Call a plugin's callback, plain or async. If that has yet to end, the value is a Task."""
        guard = self.guard
        site = guard.site(load, label)
        ended: list[Attempt] = []

        def on_end(attempt: Attempt) -> None:
            ended.append(attempt)
            if on_timeout is not None and isinstance(attempt.error, PluginTimeout):
                on_timeout()
            if attempt.error is not None:
                guard.blame(site, attempt.error)

        with _UNCHANGED if player_id is None else guard.acting_for(player_id):
            if guard.bars_until and guard.bars(site):
                return Attempt(None, MotorpoolError(barred_because(site)))
            task = self.begin(site, *with_ctx(fn, args, load), on_end)
        return ended[0] if ended else Attempt(task)

    def begin(
        self,
        site: CallSite,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        on_end: OnEnd,
        told: list[str] | None = None,
    ) -> Task[Any] | None:
        """Call `function` and, if it gives a coroutine, run that up to its first wait.

        `on_end` is told how it ended. For a task that was cancelled, that is `CANCELLED`.
        """
        outer = self.guard.budget.open()
        try:
            attempt = None
            if is_async(function):
                # This runs none of its code. Wrong arguments fail again below, under the guard.
                with suppress(TypeError):
                    attempt = Attempt(function(*args))
            attempt = attempt or self.guard.attempt(site, function, args)
            if type(attempt.value) is CoroutineType and attempt.error is None:
                try:
                    task = self._add(Task(self, site, attempt.value, on_end, told))
                except MotorpoolError as error:
                    attempt = Attempt(None, error)
                else:
                    if not task.done:
                        self._step(task)
                    return task
            on_end(attempt)
            return None
        finally:
            self.guard.close(outer)

    def start(self, load: PluginVersion, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        """Add a task. Its first step comes once the caller has returned, and `load` is live."""
        assert isinstance(coroutine, CoroutineType)
        site = self.guard.site(load, f"task {coroutine.__name__}")
        task = self._add(Task(self, site, coroutine))
        task._origin = (*self.origin, *self._pipeline.causes)[:MAX_NESTING]
        self.make_ready(task)
        self.run_ready()
        return task

    def make_ready(self, task: Task[Any]) -> None:
        self._ready.append(task)
        self._defer()

    def run_due(self) -> None:
        """End the sleeps that are over, and resume what is ready."""
        self.alarms.end_due()
        self.run_ready()

    def run_ready(self) -> None:
        """Resume the tasks that are ready. Inside a plugin's call or an action, at its end."""
        ready, pipeline = self._ready, self._pipeline
        if not ready or self.held or self._defer() or pipeline.causes or self.gate.closed_because:
            return
        self.held = True
        self.guard.budget.hold()
        try:
            for _ in range(len(ready) + _FOLLOWING_STEPS):
                if not ready:
                    break
                task = ready.popleft()
                if not task.done and task._awaited is None and task._site.load.live:
                    self._step(task)
        finally:
            self.guard.budget.release()
            self.held = False

    def end_all_of(self, load: PluginVersion) -> None:
        """Cancel a version's tasks, newest first, and see each to its end now."""
        before, self._ending, timeouts = self._ending, load, 0
        try:
            for task in reversed(list(self.pending.get(load, ()))):
                if not task.done:
                    may_run = timeouts < _LAST_TIMEOUTS
                    timeouts += self._step(task, _LAST_CANCELS if may_run else 0)
        finally:
            self._ending = before
        self.alarms.drop_cancelled()

    def _defer(self) -> bool:
        """Whether a plugin or an action is under way. If so, `run_ready` follows it."""
        if not self.guard.budget.depth and not self._pipeline.depth:
            return False
        if not self._is_deferred and not self.held:
            self._is_deferred = True
            if self.guard.budget.depth:
                self.guard.deferred.append(self._run_deferred)
            else:
                self._pipeline.afterwards.insert(0, self._run_deferred)
        return True

    def _run_deferred(self) -> None:
        self._is_deferred = False
        self.run_ready()

    def _add(self, task: Task[Any]) -> Task[Any]:
        site, coroutine, account = task._site, task._coroutine, task._account
        if inspect.getcoroutinestate(coroutine) != inspect.CORO_CREATED:
            raise MotorpoolError("This coroutine has run already. Call its function again.")
        if self._counts[account] >= (most := MAX_TASKS_A_PLAYER if task._player else MAX_TASKS):
            coroutine.close()
            whose = " for one player" if task._player else ""
            raise MotorpoolError(
                f"A plugin can have {most:,} unfinished tasks{whose}. "
                "Cancel those that it no longer needs."
            )
        self._counts[account] += 1
        self.pending.setdefault(site.load, {})[task] = None
        if site.load is self._ending:
            self._step(task, 0)
        return task

    def _step(self, task: Task[Any], cancels: int | None = None) -> bool:
        """Run a task up to its next wait; or with `cancels`, end it. True if it ran out of time."""
        guard, told = self.guard, task._told
        self.console_replies.append(None if len(told or ()) >= _MAX_REPLY_LINES else told)
        before, self.origin, task._origin = self.origin, task._origin, ()
        outer = guard.budget.open()
        try:
            with guard.acting_for(task._player):
                outcome = self._advance(task) if cancels is None else self._end(task, cancels)
                if outcome is not None:
                    self._finish(task, outcome)
            return outcome is not None and isinstance(outcome.error, PluginTimeout)
        finally:
            self.origin = before
            self.console_replies.pop()
            guard.close(outer)

    def _advance(self, task: Task[Any]) -> Attempt | None:
        site, coroutine, guard = task._site, task._coroutine, self.guard
        error, task._to_throw = task._to_throw, None
        if (error and not coroutine.cr_suspended) or (guard.bars_until and guard.bars(site)):
            return self._end(task, _LAST_CANCELS)
        resume = coroutine.send if error is None else coroutine.throw
        awaited, error = guard.attempt(site, resume, (error,))
        if error is not None:
            if coroutine.cr_suspended:
                self._end(task, _LAST_CANCELS)  # It ran out of time, and went on to an `await`.
            return outcome_of(error)
        if site.failed_at == site.calls - 1:
            site.failed_at += 1  # Only a task that returns ends a streak of failures.
        if not issubclass(type(awaited), Future):
            task._to_throw = task._to_throw or RuntimeError(NO_ASYNCIO)
            self._ready.append(task)
        else:
            task._awaited = awaited
            awaited._waiters.append(task._wake)
            if task._to_throw is not None:
                task._stop_waiting()  # It has cancelled itself.
        return None

    def _end(self, task: Task[Any], cancels: int) -> Attempt:
        """Cancel a task at each `await` that it comes to. One that won't end is abandoned."""
        site, coroutine = task._site, task._coroutine
        outcome = Attempt(None, CancelledError())
        task._stop_waiting()
        for _ in range(cancels if coroutine.cr_suspended else 0):
            awaited, error = self.guard.attempt(site, coroutine.throw, (CancelledError(),))
            if error is not None:
                outcome = outcome_of(error)
                break
            if issubclass(type(awaited), Future):
                awaited._cancel_if_unwanted()
        if coroutine.cr_suspended:
            told = "%s: %s would not end, and was abandoned. Let CancelledError pass through it."
            if cancels:
                log.warning(told, site.load.name, site.name)
            abandon(coroutine)
        else:
            coroutine.close()
        return outcome

    def _finish(self, task: Task[Any], outcome: Attempt) -> None:
        site, error, on_end = task._site, outcome.error, task._on_end
        task._coroutine = task._on_end = task._told = None
        own, account = self.pending[site.load], task._account
        del own[task]
        if not own:
            del self.pending[site.load]
        self._counts[account] -= 1
        if not self._counts[account]:
            del self._counts[account]
        timed_out = isinstance(error, PluginTimeout)
        is_awaited = bool(task._result._waiters) and not timed_out
        if timed_out:
            task._result.set_exception(MotorpoolError(f"The {site.name} ran out of time."))
        else:
            task._result._settle(outcome)
        cancelled = error is not None and is_cancel(error)
        if on_end is not None:
            on_end(CANCELLED if cancelled else outcome)
        elif error is not None and not is_awaited and not cancelled:
            self.guard.blame(site, error)
