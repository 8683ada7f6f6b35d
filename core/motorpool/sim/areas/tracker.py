"""The Python side of areas: it keeps their shapes filed, and follows the bodies among them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from motorpool.sim.areas.search import (
    CELLS_A_SHAPE,
    CellEntry,
    Crossing,
    Path,
    file_shapes,
    find_crossings,
    trace_bodies,
)
from motorpool.sim.areas.shapes import Shape
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import Triple, sin_cos
from motorpool.sim.record_arrays import Array, numbers, raw, row_bytes, table, view
from motorpool.sim.state import BodyArrays

Found = tuple[float, bool, int, int]
"""A `Crossing`: the share of the path, whether it leads in, the shape's number, and the mover."""
Move = tuple[Triple, Triple, int, int]
"""A `Path`: its start, its end, its zone and its mover."""

_FIRST_ROOM = 64


def ball(center: Triple, radius: float, zone: int) -> Shape:
    return Shape(*center, reach=radius, heading_z=1.0, zone=zone)


def box(center: Triple, size: Triple, yaw: float, zone: int) -> Shape:
    (sine, cosine), (across, up, along) = sin_cos(yaw), (side / 2 for side in size)
    along_x = abs(cosine) * across + abs(sine) * along
    along_z = abs(sine) * across + abs(cosine) * along
    return Shape(*center, max(along_x, along_z), across, up, along, sine, cosine, zone, is_box=True)


class AreaTracker:
    """Numbered shapes. As `Simulation.areas`, it hears of each step and of each jump."""

    def __init__(self, arrays: BodyArrays, capacity: int) -> None:
        # The slots of bodies that were added or moved from outside.
        self.jumped: set[int] = set()
        # Those of the latest step, with entity ids as movers.
        self.crossings: list[Found] = []
        self._bodies, self._moved = raw(arrays.bodies), raw(arrays.moved)
        self._positions = row_bytes(arrays.bodies).view(np.float64)[:capacity, :3]
        self._seen = numbers(float, 3 * capacity)
        self._paths = table(Path, capacity)
        self._found = table(Crossing, _FIRST_ROOM)
        self._rows: dict[int, int] = {}
        self._shapes = table(Shape, 0)
        self._make_room(_FIRST_ROOM)
        self._levels: int | None = None

    def put(self, number: int, shape: Shape) -> None:
        """Add a shape, or replace the one with this number."""
        row = self._rows.setdefault(number, len(self._rows))
        if row == len(self._shapes):
            self._make_room(2 * row)
        shape.number = number
        self._shape_view[row], self._levels = shape, None

    def remove(self, number: int) -> None:
        if (row := self._rows.pop(number, None)) is not None:
            self._shape_view[row] = last = self._shape_view[len(self._rows)]
            if last.number != number:
                self._rows[last.number] = row
            self._levels = None

    def restart_paths(self, slots: list[int]) -> None:
        """Let these bodies' next paths start where they are now."""
        self._seen.reshape(-1, 3)[slots] = self._positions[slots]

    def holding_bodies(self, slots: list[int]) -> list[Found]:
        """An entry for each shape that one of these bodies is in."""
        paths, count = self._paths[: len(slots)], len(slots)
        for axis, values in zip("xyz", self._positions[slots].T, strict=True):
            paths[axis] = paths[f"from_{axis}"] = values
        paths["zone"] = self._bodies["zone"][slots]
        paths["mover"] = self._bodies["entity_id"][slots]
        return self._search(self._paths, count, swept=False)

    def search(self, moves: Sequence[Move], *, swept: bool) -> list[Found]:
        """The crossings of these moves; or unless `swept`, an entry for each shape at its end."""
        rows = [(*start, *end, zone, mover) for start, end, zone, mover in moves]
        return self._search(np.array(rows, self._paths.dtype), len(rows), swept=swept)

    def follow_step(self, end: int) -> None:
        """Find the crossings of the bodies in the slots below `end`."""
        count = loader.run(trace_bodies, self._bodies, self._moved, end, self._seen, self._paths)
        self.crossings = self._search(self._paths, count, swept=True)

    def _search(self, paths: Array, count: int, *, swept: bool) -> list[Found]:
        if not count:
            return []
        if self._levels is None:
            self._buckets[:] = 0
            filed = self._shapes, len(self._rows), self._buckets, self._listings
            self._levels = loader.run(file_shapes, *filed)
        asked = self._shapes, self._buckets, self._listings, self._levels, paths, count, swept
        while (total := loader.run(find_crossings, *asked, self._found)) > len(self._found):
            self._found = table(Crossing, 2 * total)
        found: list[Found] = self._found[:total].tolist()
        return found

    def _make_room(self, count: int) -> None:
        old, self._shapes = self._shapes, table(Shape, count)
        self._shapes[: len(old)] = old
        self._shape_view = view(self._shapes)
        self._listings = table(CellEntry, CELLS_A_SHAPE * count)
        self._buckets = numbers(int, 8 * count + 1)
