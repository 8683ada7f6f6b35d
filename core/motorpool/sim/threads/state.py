"""The records through which threads share out a run, which is a stretch of the awake list."""

from __future__ import annotations

from typing import NamedTuple

from motorpool.sim.record_arrays import Record, Rows, numbers, raw, record, table
from motorpool.sim.state import BodyArrays, EventRecord, SimCounters

CALLER = 0
"""The member that called the step. It alone changes what bodies share, and calls Python."""


@record
class Job(Record):
    """The run that is under way."""

    mutex: int  # It guards this record, `Batch.is_done` and `Member.is_waiting`.
    batch_size: int
    stretch: int  # The places that are planned at a time, in whole batches. No run is shorter.
    stages: int
    first: int  # These three are places in the awake list.
    unclaimed: int
    end: int  # It moves on while the caller plans.
    is_over: bool


@record
class Batch(Record):
    """Consecutive places of a run, which one thread steps, and their stretch of the log."""

    first_entry: int
    end_entry: int
    is_done: bool


@record
class Member(Record):
    """One thread."""

    signal: int  # A lock that is held, until another thread releases it to end this one's wait.
    is_waiting: bool


class Team(NamedTuple):
    job: Rows[Job]
    members: Rows[Member]
    counters: Rows[SimCounters]  # Each member's own.
    batches: Rows[Batch]
    deferred: Rows[bool]  # The places in the awake list that are left to the merge.
    log: Rows[EventRecord]


def new_team(arrays: BodyArrays, threads: int) -> Team:
    return Team(
        job=table(Job, 1),
        members=table(Member, threads),
        counters=table(SimCounters, threads),
        batches=table(Batch, len(arrays.awake)),
        deferred=numbers(bool, len(arrays.awake)),
        log=table(EventRecord, len(arrays.events)),
    )


def arrays_ahead(arrays: BodyArrays, team: Team, member: int) -> BodyArrays:
    """What a member steps batches on. See `batches`."""
    counters = raw(team.counters)[member : member + 1]
    return arrays._replace(counters=counters, events=team.log, buckets=numbers(int, 0))
