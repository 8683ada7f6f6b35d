"""Threads step a run's batches in any order, and the caller merges them in the awake list's.

A batch is stepped on `ahead`: the same arrays, but with the thread's own counters, the log for
its events, and no grid to file bodies in. Merging replays the log on the real ones. The caller
merges while the workers go on, and it steps batches too, so it never waits for one to start.
"""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.grid import refile
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.state import CELL_ENTRY, DEFERRED_ENTRY, BodyArrays
from motorpool.sim.threads.locks import acquire, release
from motorpool.sim.threads.plan import plan_stretch
from motorpool.sim.threads.state import CALLER, Batch, Team
from motorpool.sim.tick import collide_bodies, end_substep, step_bodies
from motorpool.sim.world.layout import Terrain


@kernel
def advance_together(
    arrays: BodyArrays,
    ahead: BodyArrays,
    terrain: Terrain,
    dynamics: DynamicsArrays,
    team: Team,
    substeps: int,
    stages: int,
) -> None:
    """`tick.advance`, with the team's help. No worker is at work while Python runs, or after."""
    pairs_are_stale = True
    for left in range(substeps, 0, -1):
        pairs_are_stale = collide_bodies(arrays, terrain, dynamics, left, stages, pairs_are_stale)
        first, count = 0, arrays.counters[0].awake
        while first < count:
            end = share_run(arrays, ahead, terrain, dynamics, team, (first, count), stages)
            # Step the body that ended the run, or the stretch that was too short to share.
            first, end = end, min(end + (1 if end > first else team.job[0].stretch), count)
            step_bodies(arrays, terrain, dynamics, first, end, stages)
            first = end
        end_substep(arrays, left, stages)


@kernel
def work(
    ahead: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, team: Team, member: int
) -> None:
    """A worker's whole life."""
    job = team.job[0]
    acquire(job.mutex)
    while not job.is_over:
        if job.unclaimed < job.end:
            step_batch(ahead, terrain, dynamics, team)
            notify(team, CALLER)
        else:
            wait(team, member)
    release(job.mutex)


@kernel
def dismiss(team: Team) -> None:
    job = team.job[0]
    acquire(job.mutex)
    job.is_over = True
    for member in range(len(team.members)):
        notify(team, member)
    release(job.mutex)


@inlined
def share_run(
    arrays: BodyArrays,
    ahead: BodyArrays,
    terrain: Terrain,
    dynamics: DynamicsArrays,
    team: Team,
    places: tuple[int, int],
    stages: int,
) -> int:
    """Step a run from the first of these places on, and return its end."""
    job, (first, count) = team.job[0], places
    plan = plan_stretch(arrays, dynamics.rigs, team, (first, first, 0, 0), count)
    if plan[1] < first + job.stretch:
        return first
    for member in range(len(team.members)):
        team.counters[member] = arrays.counters[0]
        team.counters[member].envelope_clamps = 0
    acquire(job.mutex)
    job.first, job.unclaimed, job.end, job.stages = first, first, first, stages
    while True:
        is_last, job.end = plan[1] < job.end + job.stretch, plan[1]
        # A thread is worth waking for two batches.
        for member in range(min(len(team.members), (job.end - first) // (2 * job.batch_size))):
            notify(team, member)
        if is_last:
            break
        release(job.mutex)
        plan = plan_stretch(arrays, dynamics.rigs, team, plan, count)
        acquire(job.mutex)
    for number in range((job.end - first - 1) // job.batch_size + 1):
        batch = team.batches[number]
        while not batch.is_done:
            if job.unclaimed < job.end:
                step_batch(ahead, terrain, dynamics, team)
            else:
                wait(team, CALLER)
        release(job.mutex)
        merge(arrays, terrain, dynamics, team, batch, stages)
        acquire(job.mutex)
    release(job.mutex)
    for member in range(len(team.members)):
        arrays.counters[0].envelope_clamps += team.counters[member].envelope_clamps
    return plan[1]


@inlined
def step_batch(ahead: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, team: Team) -> None:
    """Claim the next batch and step it. The mutex is held before and after, but not meanwhile."""
    job, counters = team.job[0], ahead.counters[0]
    first, stages = job.unclaimed, job.stages
    batch = team.batches[(first - job.first) // job.batch_size]
    end = job.unclaimed = min(first + job.batch_size, job.end)
    release(job.mutex)
    counters.events = batch.first_entry
    while first < end:
        stop = first
        while stop < end and not team.deferred[stop]:
            stop += 1
        step_bodies(ahead, terrain, dynamics, first, stop, stages)
        if stop < end:
            team.deferred[stop] = False
            entry = team.log[counters.events]
            entry.kind, entry.other = DEFERRED_ENTRY, stop
            counters.events += 1
        first = stop + 1
    acquire(job.mutex)
    batch.end_entry, batch.is_done = counters.events, True


@inlined
def merge(
    arrays: BodyArrays,
    terrain: Terrain,
    dynamics: DynamicsArrays,
    team: Team,
    batch: Batch,
    stages: int,
) -> None:
    counters = arrays.counters[0]
    for index in range(batch.first_entry, batch.end_entry):
        entry = team.log[index]
        if entry.kind == DEFERRED_ENTRY:
            step_bodies(arrays, terrain, dynamics, entry.other, entry.other + 1, stages)
        elif entry.kind != CELL_ENTRY:
            arrays.events[counters.events] = entry
            counters.events += 1
        elif entry.other != arrays.nodes[entry.slot].cell:
            refile(arrays, entry.slot, entry.other)


@kernel
def wait(team: Team, member: int) -> None:
    """Sleep until notified, without the mutex."""
    team.members[member].is_waiting = True
    release(team.job[0].mutex)
    acquire(team.members[member].signal)
    acquire(team.job[0].mutex)


@kernel
def notify(team: Team, member: int) -> None:
    if team.members[member].is_waiting:
        team.members[member].is_waiting = False
        release(team.members[member].signal)
