"""Finds what an upright capsule hits on its way from one place to the next.

The volume is a capsule seen from above, with a flat underside and top. So a kerb below it is driven
over, and a low wall stops a wide vehicle as squarely as a high one.
"""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.world.cliffs import may_meet_cliff, sweep_cliffs
from motorpool.sim.world.index import CROWD, cell_at, skip_far
from motorpool.sim.world.layout import (
    BOUNDS,
    MAX_GROUND_SLOPE,
    MISS,
    Capsule,
    Hit,
    Terrain,
    Wall,
    Zone,
)
from motorpool.sim.world.wall_distance import outline_of, separation

SHORES = 1 << 32
"""In a mask: any terrain above the underside is a wall, however gentle. For boats and aircraft."""

_ROUNDING = 1e-6
# A sweep aims this far into a wall, so that sliding along one never snags on the next in line.
_SLOP = 1e-3
_ADVANCES = 12


@kernel
def meet_plane(
    best: Hit,
    gap: float,
    outward: float,
    normal_x: float,
    normal_z: float,
    escape: float,
    what: int,
) -> Hit:
    """The earlier of `best` and a plane `gap` away, from which the move leads `outward`."""
    if gap < 0.0:
        depth = min(-gap, escape)
        if outward < depth - _ROUNDING and (best[0] > 0.0 or depth > best[3]):
            return 0.0, normal_x, normal_z, depth, what
    elif gap < -outward * best[0]:
        return gap / -outward, normal_x, normal_z, 0.0, what
    return best


@inlined
def sweep_bounds(zone: Zone, start: Triple, move: Triple, capsule: Capsule, escape: float) -> Hit:
    x, _, z = start
    reach_x, reach_z = abs(capsule[0]) + capsule[2], abs(capsule[1]) + capsule[2]
    hit = meet_plane(MISS, x - reach_x - zone.min_x, move[0], 1.0, 0.0, escape, BOUNDS)
    hit = meet_plane(hit, zone.max_x - x - reach_x, -move[0], -1.0, 0.0, escape, BOUNDS)
    hit = meet_plane(hit, z - reach_z - zone.min_z, move[2], 0.0, 1.0, escape, BOUNDS)
    return meet_plane(hit, zone.max_z - z - reach_z, -move[2], 0.0, -1.0, escape, BOUNDS)


@kernel
def within_box(wall: Wall, start: Triple, move: Triple, capsule: Capsule) -> bool:
    """Whether the swept volume reaches the wall's box along each of that box's axes."""
    x, z = start[0] + 0.5 * move[0] - wall.x, start[2] + 0.5 * move[2] - wall.z
    for ux, uz, half in (
        (wall.along_z, -wall.along_x, wall.half_across),
        (wall.along_x, wall.along_z, wall.half_along),
    ):
        reach = abs(capsule[0] * ux + capsule[1] * uz) + 0.5 * abs(move[0] * ux + move[2] * uz)
        if abs(x * ux + z * uz) > half + reach + capsule[2]:
            return False
    return True


@kernel
def sweep_wall(
    best: Hit, wall: Wall, start: Triple, move: Triple, capsule: Capsule, escape: float
) -> Hit:
    """Step to the plane that separates the two, again and again. That can never overshoot."""
    bottom = start[1] + min(move[1], 0.0)
    outline = outline_of(wall, bottom, bottom + abs(move[1]) + capsule[3])
    fraction = 0.0
    for advance in range(_ADVANCES):
        middle = (start[0] + move[0] * fraction, start[2] + move[2] * fraction)
        distance, normal_x, normal_z = separation(outline, middle, (capsule[0], capsule[1]))
        gap, outward = distance - capsule[2], move[0] * normal_x + move[2] * normal_z
        if gap < 0.0 and advance == 0:
            # A body that is buried where two boxes meet has no one way out, so it may drive any.
            buried = wall.solid and within_box(wall, start, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0))
            if buried and escape == 0.0:
                return best
            return meet_plane(best, gap, outward, normal_x, normal_z, escape, wall.what)
        if gap < 0.0 or advance == _ADVANCES - 1:
            return fraction, normal_x, normal_z, max(-gap, 0.0), wall.what
        if gap + _SLOP >= -outward * (best[0] - fraction):
            break
        fraction += (gap + _SLOP) / -outward
    return best


@inlined
def sweep_capsule(
    terrain: Terrain,
    zone_index: int,
    start: Triple,
    move: Triple,
    capsule: Capsule,
    mask: int,
    escape: float,
    roof: float,
) -> Hit:
    """The first wall in `mask`, or bound, that stops `move`. `start` is the underside's middle.

    A wall that the capsule is already inside stops it at once, unless the move leads out of it,
    wholly or by `escape`. But a box that it is under, above `roof`, is a ceiling and no wall.
    Terrain is on layer 1.
    """
    zone = terrain.zones[zone_index]
    hit = sweep_bounds(zone, start, move, capsule, escape)
    blocks, marks = terrain.grids[zone.cliff_grid], terrain.surface_ids
    hills = zone.height_grid and mask & 1
    if hills and (mask & SHORES or may_meet_cliff(blocks, marks, start, move, capsule)):
        steepest = 0.0 if mask & SHORES else MAX_GROUND_SLOPE
        grid = terrain.grids[zone.height_grid]
        hit = sweep_cliffs(hit, grid, terrain.heights, start, move, capsule, steepest)
    if not zone.wall_grid:
        return hit
    grid, cells = terrain.grids[zone.wall_grid], terrain.cells
    x, z = start[0] + 0.5 * move[0], start[2] + 0.5 * move[2]
    reach_x = abs(capsule[0]) + capsule[2] + 0.5 * abs(move[0])
    reach_z = abs(capsule[1]) + capsule[2] + 0.5 * abs(move[2])
    bottom = start[1] + min(move[1], 0.0)
    top = bottom + abs(move[1]) + capsule[3]
    area = (x - reach_x, z - reach_z, x + reach_x, z + reach_z)
    first_column, first_row = cell_at(grid, area[0], area[1])
    last_column, last_row = cell_at(grid, area[2], area[3])
    # A wall is listed in each cell that it crosses, and is most often met again at once.
    latest = -1
    # Walls that tie are met in the plain grid's order, even where finer grids thin its lists.
    for row in range(first_row, last_row + 1):
        line = grid.first + row * grid.columns
        if cells[line + first_column] == cells[line + last_column + 1]:
            continue
        for place in range(line + first_column, line + last_column + 1):
            entry, end = int(cells[place]), int(cells[place + 1])
            crowded = grid.finer > 0 and end - entry > CROWD
            while True:
                if crowded:
                    entry = skip_far(terrain.grids, cells, zone.wall_grid, area, entry, end)
                if entry == end:
                    break
                entry += 1
                if cells[entry - 1] == latest:
                    continue
                latest = cells[entry - 1]
                wall = terrain.walls[latest]
                level = wall.low < top and wall.high > bottom
                if level and wall.layer & mask and within_box(wall, start, move, capsule):
                    overhead = wall.solid and wall.low >= roof
                    if not (overhead and within_box(wall, start, (0.0, 0.0, 0.0), capsule)):
                        hit = sweep_wall(hit, wall, start, move, capsule, escape)
    return hit
