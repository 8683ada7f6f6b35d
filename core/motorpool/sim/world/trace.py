"""Finds the first box or triangle on a straight path, in any direction and at any length.

What moves is a point, or a ball. To walls a ball is an upright cylinder, as a vehicle's capsule is.
"""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import cross, dot, plus, scaled
from motorpool.sim.world.index import cells_over, levels_of, peak_of, place_of
from motorpool.sim.world.layout import NOTHING, Floor, Terrain, Wall
from motorpool.sim.world.wall_distance import Outline, floor_outline, outline_of, separation

Meeting = tuple[float, Triple, int]
"""The share of the move made, the solid's unit normal, and what it is.

The share is negative if the move starts in the solid.
"""

GROUND_SLOP = 1e-3
"""A ball's middle may be this far into the ground, so that a path may lie on it."""

_NEVER = 2.0
_UP, _STILL = (0.0, 1.0, 0.0), (0.0, 0.0, 0.0)
_MISS = (_NEVER, _UP, NOTHING)
_ROUNDING = 1e-6
_SLICE_METRES, _MAX_SLICES = 0.25, 64.0


@kernel
def clip(enter: float, leave: float, at: float, rate: float, half: float) -> tuple[float, float]:
    """The part of a span of time in which `at + rate * time` is within `half` of zero."""
    if rate == 0.0:
        return (enter, leave) if abs(at) < half else (_NEVER, -_NEVER)
    middle, spread = -at / rate, half / abs(rate)
    return max(enter, middle - spread), min(leave, middle + spread)


@kernel
def passes_within(
    outline: Outline, start: Triple, move: Triple, enter: float, leave: float, radius: float
) -> bool:
    """Whether part of a move comes this near to an outline, seen from above."""
    middle, half = plus(start, move, 0.5 * (enter + leave)), 0.5 * (leave - enter)
    gap = separation(outline, (middle[0], middle[2]), (move[0] * half, move[2] * half))[0]
    return gap < radius + _ROUNDING


@kernel
def meet_wall(wall: Wall, start: Triple, move: Triple, radius: float) -> Meeting:
    offset = (start[0] - wall.x, start[1] - 0.5 * (wall.low + wall.high), start[2] - wall.z)
    enter, leave, normal = -1.0, 1.0, _UP
    reach = radius if wall.solid else radius + _ROUNDING
    for axis, half in (
        (_UP, 0.5 * (wall.high - wall.low)),
        ((wall.along_x, 0.0, wall.along_z), wall.half_along),
        ((wall.along_z, 0.0, -wall.along_x), wall.half_across),
    ):
        later, leave = clip(enter, leave, dot(offset, axis), dot(move, axis), half + reach)
        if later > leave or leave <= 0.0:
            return _MISS
        if later > enter:
            enter, normal = later, axis
    slices = 1
    if not wall.solid:
        a = (wall.a_x, wall.low, wall.a_z)
        normal = cross(
            plus((wall.b_x, wall.b_y, wall.b_z), a, -1.0),
            plus((wall.c_x, wall.high, wall.c_z), a, -1.0),
        )
        normal = scaled(normal, 1.0 / sqrt(dot(normal, normal)))
        half = radius * (length(normal[0], normal[2]) + abs(normal[1]))
        enter, leave = clip(
            enter, leave, dot(plus(start, a, -1.0), normal), dot(move, normal), half
        )
        if enter > leave or leave <= 0.0:
            return _MISS
        # A triangle's outline changes with height.
        slices += int(min(abs(move[1]) * (leave - enter) / _SLICE_METRES, _MAX_SLICES))
    first = max(enter, 0.0)
    step = (leave - first) / slices
    for index in range(slices):
        begin = first + step * index
        y, half = start[1] + move[1] * (begin + 0.5 * step), 0.5 * abs(move[1]) * step + reach
        outline = outline_of(wall, y - half, y + half)
        if passes_within(outline, start, move, begin, begin + step, radius):
            return enter, scaled(normal, -1.0 if dot(move, normal) > 0.0 else 1.0), wall.what
    return _MISS


@inlined
def depth_under(floor: Floor, point: Triple) -> float:
    """How far the plane of a floor's underside is above a point."""
    rise = (point[0] - floor.x) * floor.slope_x + (point[2] - floor.z) * floor.slope_z
    return floor.y - floor.thickness + rise - point[1]


@kernel
def meet_floor(floor: Floor, start: Triple, move: Triple, radius: float) -> Meeting:
    """Seen from above a floor is ground, which stops only a ball's middle."""
    down = (floor.slope_x, -1.0, floor.slope_z)
    size, rate = sqrt(dot(down, down)), dot(move, down)
    half = max(0.5 * (radius * size - GROUND_SLOP), 0.0)
    enter, leave = clip(-1.0, 1.0, depth_under(floor, start) - radius * size + half, rate, half)
    met = enter <= leave and leave > 0.0
    if met and passes_within(floor_outline(floor), start, move, max(enter, 0.0), leave, radius):
        return enter, scaled(down, (-1.0 if rate > 0.0 else 1.0) / size), floor.what
    return _MISS


@kernel
def past_wall(wall: Wall, start: Triple, move: Triple, radius: float) -> Meeting:
    met = meet_wall(wall, start, move, radius)
    if met[0] < 0.0 and move != _STILL and meet_wall(wall, start, _STILL, radius)[0] < 0.0:
        return meet_wall(wall, start, move, 0.0)
    return met


@kernel
def past_floor(floor: Floor, start: Triple, move: Triple, radius: float) -> Meeting:
    met = meet_floor(floor, start, move, radius)
    if met[0] < 0.0 and move != _STILL and meet_floor(floor, start, _STILL, radius)[0] < 0.0:
        return meet_floor(floor, start, move, 0.0)
    return met


@kernel
def trace(
    terrain: Terrain, zone_index: int, start: Triple, move: Triple, radius: float, mask: int
) -> Meeting:
    """The first solid in `mask` that the move meets. Bounds and heightmaps are not looked at.

    A solid that a moving ball touches from the start stops only its middle, so that it can leave.
    """
    zone, cells, best = terrain.zones[zone_index], terrain.cells, _MISS
    for plain in (zone.wall_grid, zone.floor_grid):
        is_floor = plain == zone.floor_grid
        first_level, end_level = levels_of(terrain.grids, plain)
        for level in range(first_level, end_level):
            grid = terrain.grids[level]
            # In pieces of about two cells, unless it is less work to search the whole grid once.
            crossed = length(move[0], move[2]) * grid.columns_per_metre
            across = 3.0 + 2.0 * radius * grid.columns_per_metre
            is_long = crossed * across * across > 2.0 * grid.columns * grid.rows
            pieces = int(0.5 * crossed) + 1 if crossed > 2.0 and not is_long else 1
            half = scaled((abs(move[0]), abs(move[1]), abs(move[2])), 0.5 / pieces)
            half = plus(half, (1.0, 1.0, 1.0), radius)
            for piece in range(pieces):
                if best[0] * pieces < piece:
                    break
                x, y, z = plus(start, move, (piece + 0.5) / pieces)
                area = (x - half[0], z - half[2], x + half[0], z + half[2])
                first_column, first_row, end_column, end_row = cells_over(grid, area)
                for row in range(first_row, end_row):
                    for column in range(first_column, end_column):
                        place = place_of(grid, column, row)
                        if is_floor and peak_of(grid, cells, place) < y - half[1]:
                            continue
                        for entry in range(cells[place], cells[place + 1]):
                            met = best
                            if is_floor:
                                floor = terrain.floors[cells[entry]]
                                # The top of a box is met as part of the box.
                                if floor.layer & mask and floor.thickness == 0.0:
                                    met = past_floor(floor, start, move, radius)
                            elif terrain.walls[cells[entry]].layer & mask:
                                met = past_wall(terrain.walls[cells[entry]], start, move, radius)
                            if met[0] < best[0]:
                                best = met
    return best
