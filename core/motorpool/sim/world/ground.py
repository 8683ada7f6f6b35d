"""Finds the ground below a point: its height, its slope and its surface."""

from __future__ import annotations

from math import inf, nan, sqrt

from motorpool.sim.compile.markers import inlined, kernel, prefetch
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows
from motorpool.sim.world.index import CROWD, line_at, place_at, place_of
from motorpool.sim.world.layout import Floor, Grid, Terrain

Ground = tuple[bool, float, float, float, float, int]
"""Whether there is ground, its height, its unit normal's x, y and z, and its surface id."""

# Triangles overlap by this share of an edge, so that no probe falls between two.
_OVERLAP = 1e-9


@inlined
def prefetch_ground(terrain: Terrain, zone_index: int, x: float, z: float) -> None:
    """Ask for what probes and sweeps around a point will read."""
    zone = terrain.zones[zone_index]
    if zone.height_grid:
        grid = terrain.grids[zone.height_grid]
        near = place_at(grid, x, z)
        for row in range(-1, 3):
            prefetch(terrain.heights, near + row * grid.columns)
    if zone.surface_grid:
        prefetch(terrain.surface_ids, place_at(terrain.grids[zone.surface_grid], x, z))
    for index in (zone.wall_grid, zone.floor_grid):
        if index:
            grid = terrain.grids[index]
            cell = place_at(grid, x, z)
            for row in range(-1, 2):
                prefetch(terrain.cells, cell + row * grid.columns)


@inlined
def sample_heights(grid: Grid, heights: Rows[int], x: float, z: float) -> Triple:
    """A heightmap's height, and its rise along x and along z. Its edges run on level."""
    free_u, free_v = (x - grid.x) * grid.columns_per_metre, (z - grid.z) * grid.rows_per_metre
    u, v = clamp(free_u, 0.0, grid.columns - 1.0), clamp(free_v, 0.0, grid.rows - 1.0)
    column, row = min(int(u), grid.columns - 2), min(int(v), grid.rows - 2)
    near = grid.first + row * grid.columns + column
    far = near + grid.columns
    near_level, far_level = float(heights[near]), float(heights[far])
    near_rise, far_rise = heights[near + 1] - near_level, heights[far + 1] - far_level
    near_level += near_rise * (u - column)
    rise_z = (far_level + far_rise * (u - column) - near_level) * grid.metres_per_level
    rise_x = (near_rise + (far_rise - near_rise) * (v - row)) * grid.metres_per_level
    return (
        grid.low + near_level * grid.metres_per_level + rise_z * (v - row),
        rise_x * grid.columns_per_metre if u == free_u else 0.0,
        rise_z * grid.rows_per_metre if v == free_v else 0.0,
    )


@inlined
def height_on(floor: Floor, x: float, z: float) -> float:
    """A floor's height at a place, or NaN beside it."""
    dx, dz = x - floor.x, z - floor.z
    u, v = dx * floor.u_x + dz * floor.u_z, dx * floor.v_x + dz * floor.v_z
    if u >= -_OVERLAP and v >= -_OVERLAP and u + v <= 1.0 + _OVERLAP:
        return floor.y + dx * floor.slope_x + dz * floor.slope_z
    return nan


@kernel
def highest_entry(
    grids: Rows[Grid],
    cells: Rows[int],
    floors: Rows[Floor],
    plain: int,
    x: float,
    from_y: float,
    z: float,
) -> int:
    """Where a finer grid lists the highest floor under a point, or 0. The last of equals wins."""
    best, height = 0, -inf
    for level in range(plain + 1, plain + 1 + grids[plain].finer):
        grid = grids[level]
        place = place_of(grid, line_at(grid, x), line_at(grid, z))
        for entry in range(cells[place], cells[place + 1]):
            y = height_on(floors[cells[entry]], x, z)
            if y <= from_y + _OVERLAP and (
                y > height or (y == height and cells[entry] > cells[best])
            ):
                best, height = entry, y
    return best


@inlined
def highest_ground(
    terrain: Terrain, zone_index: int, x: float, from_y: float, z: float
) -> tuple[float, float, float, int]:
    """The height (or minus infinity), the rise along x and z, and a floor's own surface id."""
    zone = terrain.zones[zone_index]
    height, slope_x, slope_z, surface = -inf, 0.0, 0.0, 0
    if zone.height_grid:
        grid = terrain.grids[zone.height_grid]
        height, slope_x, slope_z = sample_heights(grid, terrain.heights, x, z)
    if zone.floor_grid:
        grid, cells = terrain.grids[zone.floor_grid], terrain.cells
        place = place_at(grid, x, z)
        first, end = int(cells[place]), int(cells[place + 1])
        if grid.finer and end - first > CROWD:
            first = highest_entry(
                terrain.grids, cells, terrain.floors, zone.floor_grid, x, from_y, z
            )
            end = first + min(first, 1)
        for entry in range(first, end):
            floor = terrain.floors[cells[entry]]
            y = height_on(floor, x, z)
            if height <= y <= from_y + _OVERLAP:
                height, surface = y, floor.surface
                slope_x, slope_z = floor.slope_x, floor.slope_z
    return height, slope_x, slope_z, surface


@inlined
def mapped_surface(terrain: Terrain, zone_index: int, x: float, z: float) -> int:
    grid = terrain.grids[terrain.zones[zone_index].surface_grid]
    u, v = (x - grid.x) * grid.columns_per_metre, (z - grid.z) * grid.rows_per_metre
    if 0.0 <= u < grid.columns and 0.0 <= v < grid.rows:
        return int(terrain.surface_ids[grid.first + int(v) * grid.columns + int(u)])
    return 0


@inlined
def probe_ground(
    terrain: Terrain, zone_index: int, x: float, from_y: float, z: float, max_drop: float
) -> Ground:
    """The highest ground at `(x, z)`, from `from_y` down to `max_drop` below it.

    A heightmap is solid, so it is found from beneath too. The surface id is valid even where there
    is no ground: a body then stands on its `base_height`.
    """
    height, slope_x, slope_z, surface = highest_ground(terrain, zone_index, x, from_y, z)
    if height == -inf or height < from_y - max_drop:
        return False, 0.0, 0.0, 1.0, 0.0, mapped_surface(terrain, zone_index, x, z)
    if surface == 0:
        surface = mapped_surface(terrain, zone_index, x, z)
    up = 1.0 / sqrt(1.0 + slope_x * slope_x + slope_z * slope_z)
    return True, height, -slope_x * up, up, -slope_z * up, surface
