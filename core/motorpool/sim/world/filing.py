"""Files walls and floors in the grids that `index` searches.

One plain grid covers all the shapes. Where far shapes have stretched its cells until they are
crowded, wrapping grids follow it. Those have no edges, so where a shape lies can't change their
cells' size, and each holds the shapes of one range of sizes, so a huge shape fills none of them.
"""

from __future__ import annotations

from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from motorpool.sim.record_arrays import Array
from motorpool.sim.world.index import CROWD, wrapped

_LEVEL_RATIO = 8.0
_MOST_CELLS_A_SHAPE = 256
_LEAST_BUCKETS = 64


class Filing(NamedTuple):
    """One grid: where each cell's list starts, and the lists, each in the order of the shapes."""

    x: float
    z: float
    size: float
    columns: int
    rows: int
    starts: Array
    lists: Array


def file_shapes(corners: Array) -> list[Filing]:
    """The plain grid, and then any wrapping ones, given each shape's corners."""
    low, high = corners[:, :, ::2].min(axis=1) - 1e-6, corners[:, :, ::2].max(axis=1) + 1e-6
    typical = min(max(float(np.median((high - low).max(axis=1))), 1.0), 4.0)
    budget = 16 * len(corners) + (1 << 18)
    plain = _plain(low, high, typical, budget)
    if plain.size < 2.0 * typical or np.diff(plain.starts).max() <= CROWD:
        return [plain]
    filings, size, left = [plain], typical, np.arange(len(corners))
    while len(left):
        first, spans = _covered(low[left], high[left], size)
        fits = spans.prod(axis=1) <= min(budget // len(corners), _MOST_CELLS_A_SHAPE)
        if fits.any():
            filings.append(_wrapping(left[fits], first[fits], spans[fits], size))
        left, size = left[~fits], size * _LEVEL_RATIO
    return filings


def highest_in_cells(filing: Filing, heights: Array) -> Array:
    """For each cell, the greatest of its shapes' heights, in whole centimetres."""
    peaks = np.full(len(filing.starts) - 1, np.iinfo(np.int32).min, np.int32)
    used = np.diff(filing.starts).nonzero()[0]
    peaks[used] = np.ceil(100 * np.maximum.reduceat(heights[filing.lists], filing.starts[used]))
    return peaks


def _plain(low: Array, high: Array, size: float, budget: int) -> Filing:
    """Cells of this size, or larger until they fit the budget. Their order breaks sweeps' ties."""
    origin = low.min(axis=0)
    extent = high.max(axis=0) - origin
    while True:
        columns, rows = (int(side / size) + 1 for side in extent)
        if columns * rows <= budget:
            first, spans = _covered(low - origin, high - origin, size)
            if spans.prod(axis=1).sum() <= budget:
                break
        size *= sqrt(2.0)
    shapes, column, row = _entries(first, spans)
    lists = _lists(shapes, row * columns + column, columns * rows)
    return Filing(origin[0], origin[1], size, columns, rows, *lists)


def _wrapping(members: Array, first: Array, spans: Array, size: float) -> Filing:
    shapes, column, row = _entries(first, spans)
    # Mostly empty, so that open ground seldom shares a list with a shape elsewhere.
    buckets = max(1 << (2 * len(shapes)).bit_length(), _LEAST_BUCKETS)
    places: Any = wrapped(column, row, buckets)
    return Filing(0.0, 0.0, size, buckets, 1, *_lists(members[shapes], places, buckets))


def _covered(low: Array, high: Array, size: float) -> tuple[Array, Array]:
    """Each shape's first column and row, and how many of each it covers."""
    first, last = (np.floor(edge / size).astype(np.int64) for edge in (low, high))
    return first, last - first + 1


def _entries(first: Array, spans: Array) -> tuple[Array, Any, Any]:
    """The shape, column and row of each cell that a shape covers."""
    counts = spans.prod(axis=1)
    shapes = np.repeat(np.arange(len(first)), counts)
    row, column = np.divmod(
        np.arange(len(shapes)) - (np.cumsum(counts) - counts)[shapes], spans[shapes, 0]
    )
    return shapes, first[shapes, 0] + column, first[shapes, 1] + row


def _lists(shapes: Array, places: Array, count: int) -> tuple[Array, Array]:
    starts = np.concatenate([[0], np.cumsum(np.bincount(places, minlength=count))])
    return starts, shapes[np.argsort(places, kind="stable")]
