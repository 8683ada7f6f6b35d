"""Decides how far a run goes, and which of its bodies must wait for their turn.

Most steps touch only the body and its load. The exception is a dynamics body that a contact has
pushed: it looks for vehicles above and below it, and presses on them. It must find those before
it in the awake list stepped, and those after it not yet. So it is deferred to the merge, which
goes in order, and so is each later body that it might find. No body is deferred for the sake of a
later one, so a stretch can be stepped while the next is planned.
"""

from __future__ import annotations

from motorpool.sim.bodies.sleep import next_in_load, root_of
from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.dynamics.vehicle_contacts import is_searching, search_span
from motorpool.sim.maths.scalars import length
from motorpool.sim.planar.handling import MAX_SPEED
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import DYNAMICS, NOBODY, BodyArrays
from motorpool.sim.threads.state import Team

# The most that one body adds to the log or the events in a substep: a wall, a vehicle, an impact,
# the water, and its cell twice. With no cooldown, every slide along a wall is an event.
_MOST_ENTRIES, _MOST_ENTRIES_WITHOUT_COOLDOWN = 6, 32
# In a pile nearly all would be deferred, so a run ends once one body in this many searches.
_BODIES_A_SEARCH, _FIRST_SEARCHES = 4, 8

Plan = tuple[int, int, int, int]
"""A run's first place, its end so far, the log's rows that it may need, and its searches."""


@kernel
def plan_stretch(arrays: BodyArrays, rigs: Rows[Rig], team: Team, plan: Plan, count: int) -> Plan:
    """Add a stretch to a run, or less if the run ends there. Give each batch its part of the log.

    A run stops short of a body that calls Python, which may read or change any other. It also
    stops where the events might overflow, because a step goes otherwise if they do.
    """
    (first, end, entries, searches), job = plan, team.job[0]
    has_cooldown = arrays.tuning[0].wall_cooldown_substeps > 0
    most = _MOST_ENTRIES if has_cooldown else _MOST_ENTRIES_WITHOUT_COOLDOWN
    room, size = len(arrays.events) - arrays.counters[0].events, job.batch_size
    # A script may have shortened the list.
    last = min(end + job.stretch, min(count, arrays.counters[0].awake))
    for start in range(end, last, size):
        batch = team.batches[(start - first) // size]
        batch.first_entry, batch.is_done = entries, False
        for index in range(start, min(start + size, last)):
            root = arrays.awake[index]
            slot = root if arrays.bodies[root].carrier == NOBODY else NOBODY
            while slot != NOBODY:
                entries += most
                is_rigged = arrays.bodies[slot].model == DYNAMICS
                if entries > room or (is_rigged and rigs[slot].calls != 0):
                    return first, index, entries, searches
                if is_rigged and is_searching(arrays, slot):
                    searches += 1
                    if searches > _FIRST_SEARCHES + (index - first) // _BODIES_A_SEARCH:
                        return first, index, entries, searches
                    defer_around(arrays, team.deferred, slot, index, rigs[slot].is_laden)
                slot = next_in_load(arrays.bodies, root, slot)
    return first, max(end, last), entries, searches


@kernel
def defer_around(
    arrays: BodyArrays, deferred: Rows[bool], slot: int, index: int, is_laden: bool
) -> None:
    """Defer the place `index`, and each later one with a body in the cells that `slot` searches."""
    bodies, body = arrays.bodies, arrays.bodies[slot]
    # A body that steps before it may press on it, and a faster body searches further.
    gain = MAX_SPEED if deferred[index] or is_laden else 0.0
    span = search_span(arrays, slot, length(body.vx, body.vz) + gain)
    deferred[index] = True
    for column in range(cell_index(body.x - span), cell_index(body.x + span) + 1):
        for row in range(cell_index(body.z - span), cell_index(body.z + span) + 1):
            key = cell_key(body.zone, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                other, link = link - 1, arrays.nodes[link - 1].following
                if arrays.nodes[other].cell == key:
                    place = bodies[root_of(bodies, other)].awake_index
                    if place > index:
                        deferred[place] = True
