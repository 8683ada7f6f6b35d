"""Finds the walls or floors near a place, in the grids that `filing` makes."""

from __future__ import annotations

from math import floor

from motorpool.sim.compile.markers import kernel
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows
from motorpool.sim.world.layout import Grid

Area = tuple[float, float, float, float]
"""The least x and z, and the greatest."""

CROWD = 16
"""A list that is longer than this is worth searching by other means."""

_FARTHEST_CELL = 1e9
_ROW_SCATTER = 2654435761


@kernel
def cell_at(grid: Grid, x: float, z: float) -> tuple[int, int]:
    """The column and row of a plain grid that are nearest to a point."""
    column = clamp((x - grid.x) * grid.columns_per_metre, 0.0, grid.columns - 1.0)
    return int(column), int(clamp((z - grid.z) * grid.rows_per_metre, 0.0, grid.rows - 1.0))


@kernel
def place_at(grid: Grid, x: float, z: float) -> int:
    """Where a plain grid stores the sample or cell nearest to a point."""
    column, row = cell_at(grid, x, z)
    return grid.first + row * grid.columns + column


@kernel
def wrapped(column: int, row: int, buckets: int) -> int:
    """A wrapping grid lays all its rows in one ring, each from a different start."""
    return (column + (row * _ROW_SCATTER >> 7)) & (buckets - 1)


@kernel
def line_at(grid: Grid, at: float) -> int:
    """The column of a wrapping grid at an x, or its row at a z."""
    return floor(clamp(at * grid.columns_per_metre, -_FARTHEST_CELL, _FARTHEST_CELL))


@kernel
def place_of(grid: Grid, column: int, row: int) -> int:
    if grid.wraps:
        return grid.first + wrapped(column, row, grid.columns)
    return grid.first + row * grid.columns + column


@kernel
def cells_over(grid: Grid, area: Area) -> tuple[int, int, int, int]:
    """The first column and row to search, and those after the last."""
    if not grid.wraps:
        column, row = cell_at(grid, area[0], area[1])
        last_column, last_row = cell_at(grid, area[2], area[3])
        return column, row, last_column + 1, last_row + 1
    column, row = line_at(grid, area[0]), line_at(grid, area[1])
    end_column, end_row = line_at(grid, area[2]) + 1, line_at(grid, area[3]) + 1
    if (end_column - column) * (end_row - row) > grid.columns:
        return 0, 0, grid.columns, 1
    return column, row, end_column, end_row


@kernel
def levels_of(grids: Rows[Grid], plain: int) -> tuple[int, int]:
    """The range of the best grids that between them hold all of a plain grid's shapes."""
    finer = grids[plain].finer
    return plain + min(finer, 1), plain + finer + min(plain, 1)


@kernel
def peak_of(grid: Grid, cells: Rows[int], place: int) -> float:
    """No floor in this cell has any of its underside above this height."""
    return 0.01 * cells[place + grid.columns * grid.rows + 1]


@kernel
def skip_far(
    grids: Rows[Grid], cells: Rows[int], plain: int, area: Area, entry: int, end: int
) -> int:
    """Go on through one list of a plain grid, to the next shape that may be in `area`."""
    if entry == end:
        return end
    least, most = cells[entry], cells[end - 1]
    shape = most + 1
    for level in range(plain + 1, plain + 1 + grids[plain].finer):
        first_column, first_row, end_column, end_row = cells_over(grids[level], area)
        for row in range(first_row, end_row):
            for column in range(first_column, end_column):
                place = place_of(grids[level], column, row)
                for near in range(cells[place], cells[place + 1]):
                    if least <= cells[near] < shape:
                        shape = cells[near]
    # The list rises by one or more at each entry, which leaves little to search in a full one.
    entry, end = max(entry, end - 1 - most + shape), min(end, entry + shape - least)
    while entry < end:
        middle = (entry + end) >> 1
        if cells[middle] < shape:
            entry = middle + 1
        else:
            end = middle
    return entry
