"""The broad phase: which bodies could touch before the tick ends."""

from __future__ import annotations

from motorpool.sim.grid import bucket_of, cell_index, cell_key
from motorpool.sim.jit import kernel
from motorpool.sim.scalars import clamp, length
from motorpool.sim.sleep import root_of
from motorpool.sim.state import Fleet

# Room for a tick's acceleration and for the shifts that part overlapping bodies.
_MARGIN_METRES = 0.35
_MAX_REACH_METRES = 200.0


@kernel
def find_pairs(fleet: Fleet, seconds: float) -> None:
    """List each pair once. The body with the longer reach finds it; a sleeper has none."""
    tally, nodes = fleet.tally[0], fleet.nodes
    tally.pairs = 0
    for index in range(tally.awake):
        slot = fleet.awake[index]
        body = fleet.bodies[slot]
        reach = fleet.builds[slot].radius + length(body.vx, body.vz) * seconds + _MARGIN_METRES
        nodes[slot].reach = clamp(reach, _MARGIN_METRES, _MAX_REACH_METRES)
    largest = min(tally.largest_radius, _MAX_REACH_METRES)
    for index in range(tally.awake):
        slot = fleet.awake[index]
        node = nodes[slot]
        span = node.reach + max(node.reach, largest)
        for column in range(cell_index(node.x - span), cell_index(node.x + span) + 1):
            for row in range(cell_index(node.z - span), cell_index(node.z + span) + 1):
                key = cell_key(node.cell >> 42, column, row)
                link = fleet.buckets[bucket_of(key, len(fleet.buckets))]
                while link:
                    other, found = link - 1, nodes[link - 1]
                    link = found.following
                    mine = found.reach < node.reach or (found.reach == node.reach and other > slot)
                    if found.cell == key and mine:
                        reach = node.reach + (found.reach or fleet.builds[other].radius)
                        dx, dz = found.x - node.x, found.z - node.z
                        if dx * dx + dz * dz < reach * reach:
                            add_pair(fleet, slot, other)


@kernel
def add_pair(fleet: Fleet, a: int, b: int) -> None:
    first, second, tally = fleet.builds[a], fleet.builds[b], fleet.tally[0]
    if not (first.layer & second.contact_mask and second.layer & first.contact_mask):
        return
    if root_of(fleet.bodies, a) == root_of(fleet.bodies, b):
        return
    if tally.pairs == len(fleet.pairs):
        tally.dropped_pairs += 1
        return
    pair = fleet.pairs[tally.pairs]
    pair.a, pair.b = a, b
    tally.pairs += 1
