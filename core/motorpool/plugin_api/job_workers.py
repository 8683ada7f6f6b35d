"""The threads and asyncio loops on which background jobs run."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import CoroutineType, NoneType
from typing import Any

from motorpool.common.errors import MotorpoolError
from motorpool.host.plugin_state import PluginVersion
from motorpool.plugin_api.callbacks import as_it_is
from motorpool.plugin_api.event_loop import EventLoop
from motorpool.plugin_api.futures import Future

THREADS_PER_PLUGIN = 8
MAX_JOBS = 1000


@dataclass(slots=True)
class Job:
    load: PluginVersion
    function: Callable[..., Any]
    args: tuple[Any, ...]
    then: Callable[..., object] | None
    on_error: Callable[..., object] | None
    # The player whose input started it.
    player: str | None = None
    number: int = 0
    is_async: bool = False
    # If so, `function` is the server's own, and returns a future at once.
    is_request: bool = False
    # Weak, so that a recording can leave out a result that nobody is able to await.
    future: Callable[[], Future[Any] | None] = NoneType
    # Set once its result is no longer wanted.
    dropped: bool = False
    cancel: Callable[[], object] | None = None


class Workers:
    """Runs jobs on daemon threads that end with their work, so none can hold up a shutdown.

    `concurrent.futures` joins its threads at exit, and keeps them when idle. Coroutines run on
    an asyncio loop for each version of a plugin.
    """

    def __init__(self, deliver: Callable[[Job, Any, BaseException | None], object]) -> None:
        """`deliver` gets each job's result or error, on the thread that ran it."""
        self._deliver = deliver
        self._lock = threading.Lock()
        # By version, so that the jobs that hang in one don't hold up the next.
        self._waiting: dict[PluginVersion, deque[Job]] = {}
        self._threads: dict[PluginVersion, int] = {}
        self._loops: dict[PluginVersion, EventLoop] = {}
        self._stopping: list[threading.Thread] = []

    def check_room(self, load: PluginVersion) -> None:
        if len(self._waiting.get(load, ())) >= MAX_JOBS:
            raise MotorpoolError(
                f"{MAX_JOBS:,} background jobs are waiting already. Start fewer, or batch them."
            )

    def drop(self, job: Job) -> None:
        with self._lock:
            job.dropped = True
        # A loop that stops cancels each coroutine, and a second cancel would cut its cleanup short.
        if job.cancel is not None and job.load.live:
            job.cancel()

    def stop_loop_of(self, load: PluginVersion) -> None:
        if loop := self._loops.pop(load, None):
            loop.stop()
            self._stopping = [*filter(threading.Thread.is_alive, self._stopping), loop.thread]

    def wait_for_loops(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._stopping:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _launch_on_loop(self, job: Job, call: Callable[[], Any]) -> None:
        async def run() -> None:
            try:
                self._deliver(job, await call(), None)
            except BaseException as error:
                self._deliver(job, None, error)

        with self._lock:
            if not job.dropped:
                if job.load not in self._loops:
                    self._loops[job.load] = EventLoop(job.load)
                job.cancel = self._loops[job.load].start(run())

    def launch(self, job: Job) -> None:
        load = job.load
        if job.is_async:
            self._launch_on_loop(job, partial(job.function, *job.args))
            return
        with self._lock:
            self._waiting.setdefault(load, deque()).append(job)
            if self._threads.get(load, 0) >= THREADS_PER_PLUGIN:
                return
            self._threads[load] = self._threads.get(load, 0) + 1
        name = f"motorpool-background-{load.name}"
        threading.Thread(target=self._work, args=(load,), name=name, daemon=True).start()

    def _work(self, load: PluginVersion) -> None:
        while True:
            with self._lock:
                if not self._waiting[load]:
                    self._threads[load] -= 1
                    if not self._threads[load]:
                        del self._threads[load], self._waiting[load]
                    return
                job = self._waiting[load].popleft()
            try:
                value = load.run(job.function, job.args)
            except BaseException as error:
                self._deliver(job, None, error)
            else:
                if type(value) is CoroutineType:  # Such as from a lambda that calls an async def.
                    self._launch_on_loop(job, partial(as_it_is, value))
                else:
                    self._deliver(job, value, None)
