"""The quick test that spares a body on open ground the rules of this package."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined
from motorpool.sim.contacts.walls import rise_of
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.record_arrays import Rows
from motorpool.sim.solids.boxes import Pose, middle_at, pose_of
from motorpool.sim.state import (
    BodyArrays,
)
from motorpool.sim.world.index import Area, cells_over, levels_of, peak_of, place_of
from motorpool.sim.world.layout import Floor, Grid, Terrain
from motorpool.sim.world.trace import depth_under

_SKIN = 0.01


@inlined
def may_meet_solid(arrays: BodyArrays, terrain: Terrain, slot: int, pose: Pose) -> bool:
    """False if no floor is high enough to matter, and no wall can have been missed."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    zone, grids, (position, _) = terrain.zones[body.zone], terrain.grids, pose
    y = position[1]
    quarter = 0.25 * params.height
    under_middle = min(y, body.y) - body.hang - params.ride_height + quarter
    floors = zone.floor_grid != 0 and grids[zone.floor_grid].peak > under_middle
    # The capsule has swept the middle's path, unless it was cut short or passed at another height.
    walls = zone.wall_grid != 0 and (
        body.airborne
        or body.hang > 0.0
        or abs(body.y - y) > quarter
        or body.braced_until > arrays.counters[0].substep
        or params.step_height + rise_of(body, params) >= 0.5 * params.height
    )
    if not (floors or walls):
        return False
    start, end = middle_at(pose, params), middle_at(pose_of(body), params)
    if walls and is_by_a_wall(grids, terrain.cells, zone.wall_grid, area_around(start, end, _SKIN)):
        return True
    area = area_around(start, end, max(params.half_length, params.obstacle_radius))
    return floors and is_under_a_floor(
        grids, terrain.cells, terrain.floors, zone.floor_grid, area, start, end
    )


@inlined
def area_around(start: Triple, end: Triple, reach: float) -> Area:
    x, z = min(start[0], end[0]) - reach, min(start[2], end[2]) - reach
    return x, z, max(start[0], end[0]) + reach, max(start[2], end[2]) + reach


@inlined
def is_by_a_wall(grids: Rows[Grid], cells: Rows[int], plain: int, area: Area) -> bool:
    first_level, end_level = levels_of(grids, plain)
    for level in range(first_level, end_level):
        first_column, first_row, end_column, end_row = cells_over(grids[level], area)
        for row in range(first_row, end_row):
            for column in range(first_column, end_column):
                place = place_of(grids[level], column, row)
                if cells[place] != cells[place + 1]:
                    return True
    return False


@inlined
def is_under_a_floor(
    grids: Rows[Grid],
    cells: Rows[int],
    floors: Rows[Floor],
    plain: int,
    area: Area,
    start: Triple,
    end: Triple,
) -> bool:
    """Whether either point is under the plane of a floor in the area."""
    lowest = min(start[1], end[1]) - _SKIN
    first_level, end_level = levels_of(grids, plain)
    for level in range(first_level, end_level):
        grid = grids[level]
        first_column, first_row, end_column, end_row = cells_over(grid, area)
        for row in range(first_row, end_row):
            for column in range(first_column, end_column):
                place = place_of(grid, column, row)
                if peak_of(grid, cells, place) < lowest:
                    continue
                for entry in range(cells[place], cells[place + 1]):
                    floor = floors[cells[entry]]
                    if max(depth_under(floor, start), depth_under(floor, end)) > -_SKIN:
                        return True
    return False
