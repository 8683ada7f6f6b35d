"""Curves, distances and noise over a square grid.

The arithmetic is + - * / and square roots alone, which round alike on every system.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]
Points = Sequence[Sequence[float]]

_PIECES = 8


class Grid:
    """`x` and `z` broadcast to a field, which has a row for each z."""

    def __init__(self, places: Field) -> None:
        self._places = places
        self.x, self.z = places[None, :], places[:, None]

    def filled(self, value: float) -> Field:
        return np.full((len(self._places),) * 2, float(value))

    def distance_to(self, x: float, z: float) -> Field:
        return _length(self.x - x, self.z - z)

    def outside(self, west: float, south: float, east: float, north: float) -> Field:
        """The distance to a rectangle, which is 0 inside it."""
        across = np.maximum(np.maximum(west - self.x, self.x - east), 0)
        along = np.maximum(np.maximum(south - self.z, self.z - north), 0)
        return _length(across, along)

    def nearest(self, line: Points, reach: float) -> tuple[Field, Field]:
        """The distance to a line, up to `reach`, and the line's height at its nearest point."""
        distance, height = self.filled(reach), self.filled(0)
        for (x0, y0, z0), (x1, y1, z1) in pairwise(line):
            rows, columns = self._span(z0, z1, reach), self._span(x0, x1, reach)
            x, z, dx, dz = self.x[:, columns] - x0, self.z[rows] - z0, x1 - x0, z1 - z0
            along = np.clip((x * dx + z * dz) / (dx * dx + dz * dz), 0, 1)
            gap = _length(x - along * dx, z - along * dz)
            nearer = gap < distance[rows, columns]
            distance[rows, columns][nearer] = gap[nearer]
            height[rows, columns][nearer] = (y0 + along * (y1 - y0))[nearer]
        return distance, height

    def noise(self, wavelength: float) -> Field:
        """Smooth, from 0 to 1."""
        x, z = self.x / wavelength, self.z / wavelength
        column, row = np.floor(x), np.floor(z)
        across, along = ramp(x - column, 0, 1), ramp(z - row, 0, 1)
        south = mix(scatter(column, row), scatter(column + 1, row), across)
        north = mix(scatter(column, row + 1), scatter(column + 1, row + 1), across)
        return mix(south, north, along)

    def _span(self, one: float, other: float, reach: float) -> slice:
        ends = min(one, other) - reach, max(one, other) + reach
        return slice(*np.searchsorted(self._places, ends))


def curve(points: Points, *, loop: bool = False) -> Points:
    """A Catmull-Rom spline through the points."""
    ends = ([points[-1]], points[:2]) if loop else ([points[0]], [points[-1]])
    knots = np.array([*ends[0], *points, *ends[1]], float)
    a, b, c, d = (knots[first : len(knots) - 3 + first, None] for first in range(4))
    t = np.arange(_PIECES)[:, None] / _PIECES
    line = b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
    return [*line.reshape(-1, 3).tolist(), knots[-2].tolist()]


def ramp(value: Field, zero_at: float, one_at: float) -> Field:
    """Eases from 0 to 1."""
    share = np.clip((value - zero_at) / (one_at - zero_at), 0, 1)
    return share * share * (3 - 2 * share)


def mix(one: Field, other: Field | float, share: Field) -> Field:
    return one + (other - one) * share


def scatter(column: Field, row: Field) -> Field:
    """A number from 0 to 1 that looks random, for each pair of whole numbers."""
    bits = (column.astype(np.int64) * 374_761_393 + row.astype(np.int64) * 668_265_263) % 2**31
    bits = (bits ^ bits >> 13) * 1_274_126_177 % 2**31
    return np.asarray((bits ^ bits >> 16) % 2**16 / 2**16)


def _length(east: Field, north: Field) -> Field:
    return np.sqrt(east * east + north * north)
