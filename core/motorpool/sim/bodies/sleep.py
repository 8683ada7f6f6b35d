"""The list of awake bodies. A step visits no other. A carrier and its load wake together."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import NOBODY, BodyArrays, BodyState


@kernel
def root_of(bodies: Rows[BodyState], slot: int) -> int:
    """The body that this one wakes and sleeps with: its outermost carrier, or itself."""
    while bodies[slot].carrier != NOBODY:
        slot = bodies[slot].carrier
    return slot


@kernel
def mover_of(bodies: Rows[BodyState], slot: int) -> int:
    """The body that this one is rigid with, and that takes its blows. A trailer takes its own."""
    while bodies[slot].carrier != NOBODY and not bodies[slot].hitched:
        slot = bodies[slot].carrier
    return slot


@kernel
def next_in_load(bodies: Rows[BodyState], root: int, slot: int) -> int:
    """Walk all that `root` carries, carriers first. `NOBODY` ends the walk."""
    if bodies[slot].first_follower != NOBODY:
        return bodies[slot].first_follower
    while slot != root:
        if bodies[slot].next_follower != NOBODY:
            return bodies[slot].next_follower
        slot = bodies[slot].carrier
    return NOBODY


@kernel
def next_trailer(bodies: Rows[BodyState], root: int, slot: int) -> int:
    """Walk the trailers behind `root`, as `next_in_load` does."""
    slot = next_in_load(bodies, root, slot)
    while slot != NOBODY and not bodies[slot].hitched:
        slot = next_in_load(bodies, root, slot)
    return slot


@kernel
def wake(arrays: BodyArrays, slot: int) -> None:
    counters = arrays.counters[0]
    root = member = root_of(arrays.bodies, slot)
    while member != NOBODY:
        body = arrays.bodies[member]
        body.rest_seconds = 0.0
        if body.awake_index == NOBODY:
            body.awake_index = counters.awake
            arrays.awake[counters.awake] = member
            counters.awake += 1
        member = next_in_load(arrays.bodies, root, member)


@kernel
def halt(body: BodyState) -> None:
    body.vx = body.vy = body.vz = body.wx = body.wy = body.wz = 0.0
    body.push_x = body.push_z = body.drift = 0.0


@kernel
def fall_asleep(arrays: BodyArrays, slot: int) -> None:
    body, counters = arrays.bodies[slot], arrays.counters[0]
    halt(body)
    arrays.nodes[slot].reach = 0.0
    if body.awake_index != NOBODY:
        counters.awake -= 1
        last = arrays.awake[counters.awake]
        arrays.awake[body.awake_index] = last
        arrays.bodies[last].awake_index = body.awake_index
        body.awake_index = NOBODY
