"""Steps a simulation: how many substeps are due, on how many threads, and what happened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from motorpool.common.cores import usable_cores
from motorpool.common.validation import non_negative
from motorpool.common.vectors import Vec3
from motorpool.sim import state, tick
from motorpool.sim.dynamics.model import DynamicsModel
from motorpool.sim.events import Event, Submersion, VehicleContact, WallContact
from motorpool.sim.held_inputs import Kernel
from motorpool.sim.overrides import Seam, substep_with
from motorpool.sim.record_arrays import raw
from motorpool.sim.threads.pool import WorkerPool

# The contacts and the merge are on one thread, so more than this gain little.
_MOST_DEFAULT_THREADS = 8
LEAST_SHARED_COST = 2048
"""In awake planar bodies. Threads would save a smaller world less time than they cost."""
_DYNAMICS_COST = 3


class Stepper:
    """With 0 `threads`, it suits the machine. `compiled` gives the version of a kernel to run."""

    def __init__(
        self, dynamics: DynamicsModel, threads: int, compiled: Callable[[Kernel], Kernel]
    ) -> None:
        self.threads = threads or min(usable_cores(), _MOST_DEFAULT_THREADS)
        # Contacts from outside, which the next step reports.
        self.notified: list[VehicleContact] = []
        self._dynamics, self._compiled = dynamics, compiled
        sim = dynamics.sim
        self._settings, self._world, self._arrays = sim.settings, sim.world, sim.arrays
        self._counters = dynamics.arrays.counters[0]
        # A view, because it reads one number several times as fast.
        self._ids = raw(sim.arrays.bodies)["entity_id"].data
        self._pool: WorkerPool | None = None

    def step(self, seconds: float | None, seams: Sequence[Seam]) -> None:
        self._dynamics.check_idle("step")
        substeps = self._substeps_due(seconds)
        if self._counters.awake and seams:
            for _ in range(substeps):
                substep_with(seams, self._arrays, self._dynamics.pools, partial(self.advance, 1))
        elif self._counters.awake and substeps:
            self.advance(substeps, state.WHOLE)
        else:
            self._counters.substep += substeps

    def advance(self, substeps: int, stages: int) -> None:
        """The one call into the kernels. Workers start when a world first grows large enough."""
        advance, dynamics, awake = (
            self._compiled(tick.advance),
            self._dynamics,
            self._counters.awake,
        )
        tables = self._arrays, self._world.terrain, dynamics.pools.arrays
        cost = awake + (_DYNAMICS_COST - 1) * min(awake, len(dynamics.chassis))
        if self.threads == 1 or cost < LEAST_SHARED_COST:
            dynamics.scripts.around(advance, *tables, substeps, stages)
            return
        # Workers keep the arrays that they start with, and those are replaced as they grow.
        if self._pool is None or self._pool.dynamics is not dynamics.pools.arrays:
            self.end_threads()
            self._pool = WorkerPool(*tables, self.threads)
        dynamics.scripts.around(self._pool.advance, substeps, stages)

    def end_threads(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()

    def contact(self, a: int, b: int, magnitude: float) -> VehicleContact:
        if self._ids[a] > self._ids[b]:
            a, b = b, a
        return VehicleContact(a, b, magnitude)

    def take_events(self) -> list[Event]:
        events: list[Event] = [*self.notified]
        names = self._world.obstacle_names
        rows = raw(self._arrays.events)[: self._counters.events].tolist()
        for kind, slot, other, speed, x, y, z, nx, ny, nz in rows:
            if kind == state.WALL_EVENT:
                point, normal = Vec3(x, y, z), Vec3(nx, ny, nz)
                events.append(WallContact(slot, speed, point, normal, names[other]))
            elif kind == state.IMPACT_EVENT:
                events.append(self._dynamics.take_impact(slot))
            elif kind == state.WATER_EVENT:
                events.append(Submersion(slot, bool(other)))
            else:
                events.append(self.contact(slot, other, speed))
        self.notified.clear()
        self._counters.events = 0
        return events

    def _substeps_due(self, seconds: float | None) -> int:
        settings, counters = self._settings, self._counters
        hz = settings.substep_hz
        seconds = None if seconds is None else non_negative(seconds, "seconds")
        owed = counters.owed_substeps + (hz / settings.tick_hz if seconds is None else seconds * hz)
        if owed + tick.SUBSTEP_ROUNDING >= settings.max_substeps_per_tick + 1:
            counters.dropped_seconds += (owed - settings.max_substeps_per_tick) / hz
            owed = settings.max_substeps_per_tick
        return tick.take_substeps(counters, owed)
