"""The spatial index of bodies: a hash grid of linked lists, which parked bodies never touch."""

from __future__ import annotations

from math import floor

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.walls import report
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.state import CELL_ENTRY, BodyArrays

CELL_METRES = 16.0
_HALF_SPAN = 1 << 20


@kernel
def cell_index(coordinate: float) -> int:
    return floor(clamp(coordinate / CELL_METRES, 1.0 - _HALF_SPAN, _HALF_SPAN - 1.0)) + _HALF_SPAN


@kernel
def cell_key(zone: int, column: int, row: int) -> int:
    """Never zero, which marks a body that is not filed."""
    return zone << 42 | column << 21 | row


@kernel
def bucket_of(key: int, buckets: int) -> int:
    # Cells in a column share cache lines. No product leaves 64 bits, so Python agrees.
    return ((key >> 21) % 2147483647 * 506832829 // 256 + key) & (buckets - 1)


@kernel
def refile(arrays: BodyArrays, slot: int, key: int) -> None:
    """Move a body to the cell `key`, or out of the index if that is zero."""
    nodes, buckets = arrays.nodes, arrays.buckets
    node = nodes[slot]
    if node.previous:
        nodes[node.previous - 1].following = node.following
    elif node.cell:
        buckets[bucket_of(node.cell, len(buckets))] = node.following
    if node.following:
        nodes[node.following - 1].previous = node.previous
    node.cell = key
    node.previous = node.following = 0
    if key:
        bucket = bucket_of(key, len(buckets))
        node.following = buckets[bucket]
        if node.following:
            nodes[node.following - 1].previous = slot + 1
        buckets[bucket] = slot + 1


@inlined
def note_move(arrays: BodyArrays, slot: int) -> None:
    """Every change of pose ends here."""
    body = arrays.bodies[slot]
    arrays.moved[slot] = True
    node = arrays.nodes[slot]
    node.x, node.z = body.x, body.z
    key = cell_key(body.zone, cell_index(body.x), cell_index(body.z))
    if key != node.cell:
        if len(arrays.buckets):
            refile(arrays, slot, key)
        else:
            # A step that is out of turn has no grid, as the order of each list must not vary.
            report(arrays, CELL_ENTRY, slot, key, 0.0, 0.0, 0.0)


def slots_around(
    arrays: BodyArrays, zone: int, x: float, z: float, radius: float
) -> list[int] | None:
    """The bodies in every cell that a circle touches, or None if that is very many cells."""
    columns = range(cell_index(x - radius), cell_index(x + radius) + 1)
    rows = range(cell_index(z - radius), cell_index(z + radius) + 1)
    if len(columns) * len(rows) > 64:
        return None
    found = []
    for column in columns:
        for row in rows:
            key = cell_key(zone, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                node = arrays.nodes[link - 1]
                if node.cell == key:
                    found.append(link - 1)
                link = node.following
    return found
