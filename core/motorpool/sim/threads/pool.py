"""Starts and ends the worker threads. Each lives inside one kernel call, so none needs the GIL."""

from __future__ import annotations

import logging
import threading
import weakref
from collections.abc import Callable

from motorpool.sim.compile import loader
from motorpool.sim.dynamics.state import Contact, DynamicsArrays
from motorpool.sim.record_arrays import table, views
from motorpool.sim.state import BodyArrays
from motorpool.sim.threads.batches import advance_together, dismiss, work
from motorpool.sim.threads.locks import NativeLock, acquire
from motorpool.sim.threads.state import CALLER, arrays_ahead, new_team
from motorpool.sim.world.layout import Terrain

log = logging.getLogger("motorpool.sim")

BATCH_SIZE = 64
BATCHES_A_STRETCH = 4


class WorkerPool:
    """`threads` counts the caller's. The workers end at `close`, or when the pool is collected."""

    def __init__(
        self, arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, threads: int
    ) -> None:
        self.dynamics = dynamics
        team = new_team(arrays, threads)
        self._locks = mutex, *signals = [NativeLock() for _ in range(1 + threads)]
        job, members = views(team).job[0], views(team).members
        job.mutex, job.batch_size = mutex.address, BATCH_SIZE
        job.stretch = BATCHES_A_STRETCH * BATCH_SIZE
        for member, signal in enumerate(signals):
            members[member].signal = signal.address
            acquire(signal.address)
        self._tables = arrays, arrays_ahead(arrays, team, CALLER), terrain, dynamics, team
        self._dismiss = weakref.finalize(self, _call, self._locks, loader.compiled(dismiss), team)
        # A worker that woke while the interpreter shuts down could run code that is being freed.
        self._dismiss.atexit = False
        self._threads: list[threading.Thread] = []
        for member in range(CALLER + 1, threads):
            own = dynamics._replace(contacts=table(Contact, len(dynamics.contacts)))
            tables = arrays_ahead(arrays, team, member), terrain, own, team
            if not self._start(loader.compiled(work), *tables, member):
                log.warning("The system allowed only %d of %d physics threads.", member, threads)
                break

    def advance(self, substeps: int, stages: int) -> None:
        loader.compiled(advance_together)(*self._tables, substeps, stages)

    def close(self) -> None:
        self._dismiss()
        for thread in self._threads:
            thread.join()

    def _start(self, *call: object) -> bool:
        thread = threading.Thread(
            target=_call, args=(self._locks, *call), name="motorpool-physics", daemon=True
        )
        try:
            thread.start()
        except RuntimeError:
            return False
        self._threads.append(thread)
        return True


def _call(locks: list[NativeLock], kernel: Callable[..., None], *arguments: object) -> None:
    """Keeps the locks alive while a kernel uses their addresses."""
    kernel(*arguments)
