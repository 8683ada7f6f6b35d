"""Whether a ball can pass from one place to another."""

from __future__ import annotations

from math import floor, inf, sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.vectors import dot, plus
from motorpool.sim.record_arrays import Rows
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.world.ground import sample_heights
from motorpool.sim.world.layout import NOTHING, Grid, Terrain
from motorpool.sim.world.trace import GROUND_SLOP, trace

# So that a ball which only touches a solid is clear of it.
_TOUCH = 2e-6
# A path that starts under a heightmap has this far to come out.
SURFACING_METRES = 0.5


@kernel
def path_is_clear(
    terrain: Terrain, zone_index: int, start: Triple, end: Triple, radius: float
) -> bool:
    """Whether a ball gets from `start` to `end`, and fits there, with its middle above ground."""
    zone, move = terrain.zones[zone_index], plus(end, start, -1.0)
    radius = max(radius, 2.0 * GROUND_SLOP) - _TOUCH
    x, _, z = end
    if min(min(x - zone.min_x, zone.max_x - x), min(z - zone.min_z, zone.max_z - z)) < radius:
        return False
    grid = terrain.grids[zone.height_grid]
    if zone.height_grid and not clears_hills(grid, terrain.heights, start, move):
        return False
    for at, way in ((end, (0.0, 0.0, 0.0)), (start, move)):
        if trace(terrain, zone_index, at, way, radius, ALL_LAYERS)[2] != NOTHING:
            return False
    return True


@kernel
def depth_in_hills(grid: Grid, heights: Rows[int], point: Triple) -> float:
    return sample_heights(grid, heights, point[0], point[2])[0] - point[1]


@kernel
def next_line(at: float, rate: float, lines: int, share: float) -> float:
    """The share, after `share`, at which `at + rate * share` is next a whole number of `lines`."""
    if rate < 0.0:
        at, rate = lines - 1.0 - at, -rate
    if rate > 0.0:
        for line in range(floor(min(max(at + rate * share, 0.0), float(lines))), lines):
            if (line - at) / rate > share:
                return (line - at) / rate
    return inf


@kernel
def clears_hills(grid: Grid, heights: Rows[int], start: Triple, move: Triple) -> bool:
    """Between the lines that join samples, the depth is a parabola, which three looks fix."""
    u, v = (start[0] - grid.x) * grid.columns_per_metre, (start[2] - grid.z) * grid.rows_per_metre
    share = 0.0
    if depth_in_hills(grid, heights, start) > GROUND_SLOP:
        share = SURFACING_METRES / max(sqrt(dot(move, move)), SURFACING_METRES)
    first = depth_in_hills(grid, heights, plus(start, move, share))
    while first <= GROUND_SLOP:
        if share >= 1.0:
            return True
        column = next_line(u, move[0] * grid.columns_per_metre, grid.columns, share)
        end = min(min(column, next_line(v, move[2] * grid.rows_per_metre, grid.rows, share)), 1.0)
        middle = depth_in_hills(grid, heights, plus(start, move, 0.5 * (share + end)))
        last = depth_in_hills(grid, heights, plus(start, move, end))
        bulge, rise = 2.0 * middle - first - last, 0.5 * (last - first)
        if abs(rise) < bulge and middle + 0.5 * rise * rise / bulge > GROUND_SLOP:
            return False
        share, first = end, last
    return False
