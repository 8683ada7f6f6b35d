"""`ctx.background`: runs slow work on threads that never touch the world."""

from __future__ import annotations

import concurrent.futures
import inspect
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from motorpool.common.errors import MotorpoolError
from motorpool.host.guard.guard import Attempt
from motorpool.host.plugin_state import PluginVersion
from motorpool.plugin_api.callbacks import name_of
from motorpool.plugin_api.futures import Future
from motorpool.plugin_api.job_workers import Job, Workers
from motorpool.plugin_api.tasks import Tasks

T = TypeVar("T")

MAX_COROUTINES = 1000

# How long a server that stops waits for cancelled coroutines to clean up.
_CLEANUP_SECONDS = 1.0


class Background:
    """The jobs under way, each until its result has reached its plugin."""

    def __init__(self, tasks: Tasks, submit: Callable[..., object]) -> None:
        self.jobs: dict[int, Job] = {}
        # A replay swaps this out, and delivers the recorded results.
        self.launch: Callable[[Job], None] = self._launch
        self.last_number = 0
        self._tasks = tasks
        self._submit = submit
        self._workers = Workers(self._deliver)

    def prepare(self, job: Job) -> Future[Any]:
        """Check that there is room for a job, and return what a task awaits for its result."""
        job.is_async = inspect.iscoroutinefunction(job.function)
        if job.is_async:
            if sum(j.is_async and j.load is job.load for j in self.jobs.values()) >= MAX_COROUTINES:
                raise MotorpoolError(
                    f"{MAX_COROUTINES:,} background coroutines are running already. "
                    "Start fewer, or batch them."
                )
        else:
            self._workers.check_room(job.load)
        future: Future[Any] = Future(None if job.then or job.on_error else partial(self._drop, job))
        job.future = weakref.ref(future)
        return future

    def request(
        self,
        load: PluginVersion,
        function: Callable[..., concurrent.futures.Future[T]],
        *args: Any,
    ) -> Future[T]:
        """Ask the database for a task. The answer comes, and is recorded, as a job's does."""
        job = Job(load, function, args, None, None, self._tasks.guard.player, is_request=True)
        future: Future[T] = Future(partial(self._drop, job))
        job.future = weakref.ref(future)
        self.start(job)
        return future

    def named(self, plugin: str, function: str) -> list[int]:
        """The numbers of a plugin's jobs that run functions of one name, oldest first."""
        return [
            number
            for number, job in self.jobs.items()
            if job.load.name == plugin and name_of(job.function) == function
        ]

    def start(self, job: Job) -> None:
        job.number = self.last_number = self.last_number + 1
        self.jobs[job.number] = job
        self.launch(job)

    def finish(self, number: int, value: Any, error: BaseException | None) -> None:
        """Hand a result to its plugin, on the server's thread, unless that version has gone."""
        job = self.jobs.pop(number, None)
        if job is None or not job.load.live:
            return
        guard, label = self._tasks.guard, f"background {name_of(job.function)}"
        follow_up, result = (job.then, value) if error is None else (job.on_error, error)
        future = job.future() or Future()
        is_awaited = bool(future._waiters)
        with guard.acting_for(job.player):
            future._settle(Attempt(value, error))
            if follow_up is not None:
                self._tasks.call(job.load, label, follow_up, (result,), None)
                return
            site = guard.site(job.load, label)
            site.count(0.0)
            if error is not None and not is_awaited:
                guard.blame(site, error)

    def drop_all_of(self, load: PluginVersion) -> None:
        """Discard a version's results, and cancel its coroutines. Jobs on threads still run."""
        for job in [job for job in self.jobs.values() if job.load is load]:
            self._drop(job)
            if future := job.future():  # Another plugin's task may be waiting.
                future.set_exception(MotorpoolError(f"{load.name} unloaded before its job ended."))
        self._workers.stop_loop_of(load)

    def wait_for_cleanup(self) -> None:
        self._workers.wait_for_loops(_CLEANUP_SECONDS)

    def _drop(self, job: Job) -> None:
        self.jobs.pop(job.number, None)
        self._workers.drop(job)

    def _deliver(self, job: Job, value: Any, error: BaseException | None) -> None:
        self._submit("background.finish", number=job.number, value=value, error=error)

    def _launch(self, job: Job) -> None:
        if job.is_request:
            asked = job.function(*job.args)
            asked.add_done_callback(lambda _: self._deliver(job, asked.result(), None))
        elif (process := job.load.process) is None:
            self._workers.launch(job)
        else:
            job.cancel = partial(process.drop_job, job.number)
            process.start_job(job.number, job.function, job.args)
