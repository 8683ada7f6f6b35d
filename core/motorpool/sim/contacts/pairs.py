"""The broad phase: which bodies could touch before the tick ends."""

from __future__ import annotations

from motorpool.sim.bodies.sleep import root_of
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyArrays, BodyState, ChassisParams

# Room for a tick's acceleration and for the shifts that part overlapping bodies.
_MARGIN_METRES = 0.35
_MAX_REACH_METRES = 200.0


@kernel
def find_pairs(arrays: BodyArrays, seconds: float) -> None:
    """List each pair once. The body with the longer reach finds it; a sleeper has none.

    Within a tick, only the bodies that a contact has surprised search again.
    """
    counters, nodes = arrays.counters[0], arrays.nodes
    now, largest = counters.substep, min(counters.largest_radius, _MAX_REACH_METRES)
    everyone = now >= counters.pairs_until
    if everyone:
        counters.pairs, counters.longest_reach = 0, largest
        counters.pairs_until = now + int(seconds / arrays.tuning[0].dt + 0.5)
    drop_searchers_pairs(arrays)
    for index in range(counters.awake):
        slot = arrays.awake[index]
        body, node = arrays.bodies[slot], nodes[slot]
        if everyone or node.searches_in == now:
            reach = arrays.params[slot].radius + length(body.vx, body.vz) * seconds + _MARGIN_METRES
            node.reach, node.searches_in = clamp(reach, _MARGIN_METRES, _MAX_REACH_METRES), now
            counters.longest_reach = max(counters.longest_reach, node.reach)
    for index in range(counters.awake):
        slot = arrays.awake[index]
        if nodes[slot].searches_in == now:
            theirs = max(nodes[slot].reach, largest) if everyone else counters.longest_reach
            search_around(arrays, slot, nodes[slot].reach + theirs)


@inlined
def drop_searchers_pairs(arrays: BodyArrays) -> None:
    counters, kept = arrays.counters[0], 0
    for index in range(counters.pairs):
        a, b = arrays.pairs[index].a, arrays.pairs[index].b
        if max(arrays.nodes[a].searches_in, arrays.nodes[b].searches_in) < counters.substep:
            arrays.pairs[kept].a, arrays.pairs[kept].b = a, b
            kept += 1
    counters.pairs = kept


@inlined
def search_around(arrays: BodyArrays, slot: int, span: float) -> None:
    node = arrays.nodes[slot]
    first_row, last_row = cell_index(node.z - span), cell_index(node.z + span)
    for column in range(cell_index(node.x - span), cell_index(node.x + span) + 1):
        for row in range(first_row, last_row + 1):
            key = cell_key(node.cell >> 42, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                other, found = link - 1, arrays.nodes[link - 1]
                link = found.following
                reach = node.reach + (found.reach or arrays.params[other].radius)
                dx, dz = found.x - node.x, found.z - node.z
                if dx * dx + dz * dz < reach * reach and other != slot and found.cell == key:
                    mine = found.reach < node.reach or (found.reach == node.reach and other > slot)
                    if mine or found.searches_in != node.searches_in:
                        add_pair(arrays, slot, other)


@kernel
def may_touch(bodies: Rows[BodyState], params: Rows[ChassisParams], a: int, b: int) -> bool:
    first, second = params[a], params[b]
    if not (first.layer & second.contact_mask and second.layer & first.contact_mask):
        return False
    return root_of(bodies, a) != root_of(bodies, b)


@kernel
def add_pair(arrays: BodyArrays, a: int, b: int) -> None:
    counters = arrays.counters[0]
    if not may_touch(arrays.bodies, arrays.params, a, b):
        return
    if counters.pairs == len(arrays.pairs):
        counters.dropped_pairs += 1
        return
    pair = arrays.pairs[counters.pairs]
    pair.a, pair.b = a, b
    counters.pairs += 1
