"""The broad phase: which bodies could touch before the tick ends."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel, prefetch
from motorpool.sim.contacts.boxes import may_touch
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.contacts.piles import EXCUSED, part_pile
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.state import BodyArrays
from motorpool.sim.world.layout import Terrain

# Room for a tick's acceleration and for the shifts that part overlapping bodies.
_MARGIN_METRES = 0.35
_MAX_REACH_METRES = 200.0
_LOOK_AHEAD = 4
# A body is buried by this many whose middles are nearer than this share of the smaller radius.
_BURYING_BODIES, _BURYING_SHARE = 8, 0.7


@kernel
def find_pairs(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, seconds: float
) -> None:
    """List each pair once. The body with the longer reach finds it; a sleeper has none.

    Within a tick, only the bodies that a contact has surprised search again.
    """
    counters, nodes = arrays.counters[0], arrays.nodes
    now, largest = counters.substep, min(counters.largest_radius, _MAX_REACH_METRES)
    everyone = now >= counters.pairs_until
    if everyone:
        counters.pairs, counters.longest_reach = 0, largest
        counters.pairs_until = now + int(seconds / arrays.tuning[0].dt + 0.5)
    drop_pairs(arrays, now)
    for index in range(counters.awake):
        slot = arrays.awake[index]
        body, node = arrays.bodies[slot], nodes[slot]
        if everyone or node.searches_in == now:
            reach = arrays.params[slot].radius + length(body.vx, body.vz) * seconds + _MARGIN_METRES
            node.reach, node.searches_in = clamp(reach, _MARGIN_METRES, _MAX_REACH_METRES), now
            counters.longest_reach = max(counters.longest_reach, node.reach)
    met_pile = False
    for index in range(counters.awake):
        if everyone:
            prefetch_coming(arrays, index)
        slot = arrays.awake[index]
        if nodes[slot].searches_in == now and nodes[slot].reach != EXCUSED:
            theirs = max(nodes[slot].reach, largest) if everyone else counters.longest_reach
            if search_around(arrays, slot, nodes[slot].reach + theirs) >= _BURYING_BODIES:
                met_pile |= part_pile(arrays, terrain, dynamics, slot)
    if met_pile:
        drop_pairs(arrays, now + 1)


@inlined
def prefetch_coming(arrays: BodyArrays, index: int) -> None:
    """Ask for the buckets around a body further down the awake list."""
    if index + _LOOK_AHEAD < arrays.counters[0].awake:
        cell, buckets = arrays.nodes[arrays.awake[index + _LOOK_AHEAD]].cell, arrays.buckets
        for column in (-1, 0, 1):
            prefetch(buckets, bucket_of(cell + column * cell_key(0, 1, 0), len(buckets)))


@inlined
def drop_pairs(arrays: BodyArrays, since: int) -> None:
    """Those of the bodies that are in a pile, or that search in this substep or a later one."""
    counters, kept = arrays.counters[0], 0
    for index in range(counters.pairs):
        a, b = arrays.pairs[index].a, arrays.pairs[index].b
        first, second = arrays.nodes[a], arrays.nodes[b]
        is_excused = first.reach == EXCUSED or second.reach == EXCUSED
        if max(first.searches_in, second.searches_in) < since and not is_excused:
            arrays.pairs[kept].a, arrays.pairs[kept].b = a, b
            kept += 1
    counters.pairs = kept


@inlined
def search_around(arrays: BodyArrays, slot: int, span: float) -> int:
    """List the pairs that are this body's to find, and return how many bodies bury it."""
    node, burying = arrays.nodes[slot], 0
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
                square = dx * dx + dz * dz
                if square < reach * reach and other != slot and found.cell == key:
                    mine = found.reach < node.reach or (found.reach == node.reach and other > slot)
                    if (mine or found.searches_in != node.searches_in) and found.reach != EXCUSED:
                        add_pair(arrays, slot, other)
                    if buries(arrays, slot, other, square):
                        burying += 1
    return burying


@inlined
def buries(arrays: BodyArrays, a: int, b: int, square: float) -> bool:
    """`square` is that of the distance between them, as seen from above."""
    near = _BURYING_SHARE * arrays.params[a].radius
    if square >= near * near:
        return False
    near = _BURYING_SHARE * arrays.params[b].radius
    return square < near * near and may_touch(arrays.bodies, arrays.params, a, b)


@inlined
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
