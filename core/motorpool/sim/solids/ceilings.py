"""Keeps a body's box under ceilings: floor triangles seen from below, and boxes' undersides."""

from __future__ import annotations

from math import inf, sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.walls import hit_solid, mask_of
from motorpool.sim.dynamics.body import UPRIGHT
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import cross, dot, plus, scaled
from motorpool.sim.solids.boxes import Box, Pose, axis_of, ground_below, put_at, reach_along
from motorpool.sim.state import PLANAR, BodyArrays, ChassisParams
from motorpool.sim.world.index import cells_over, levels_of, peak_of, place_of
from motorpool.sim.world.layout import MAX_GROUND_SLOPE, NOTHING, Floor, Terrain
from motorpool.sim.world.trace import depth_under, trace
from motorpool.sim.world.wall_distance import floor_outline, separation

_UP = (0.0, 1.0, 0.0)
_ROUNDING = 1e-9
# A body stops this far under a ceiling, so that no probe from its roof finds the ceiling's top.
_SKIN = 1e-3
# A solid must reach this far into the capsule, so that one which acts as a wall is no ceiling too.
_INSET = 0.01
# How far a ceiling may press a body down on its springs.
_SQUASH = 0.05
_MAX_NUDGE = 0.05


@kernel
def depth_in(floor: Floor, box: Box, params: ChassisParams, risen: float) -> float:
    """How far a box must go down to be under a ceiling that it touches, or has `risen` through.

    Each axis that could separate the two limits the vertical shifts at which they overlap.
    """
    (middle, frame), outline, height = box, floor_outline(floor), params.height
    if separation(outline, (middle[0], middle[2]), axis_of(frame, params))[0] > (
        params.obstacle_radius - _INSET
    ):
        return 0.0
    if frame[1][1] > UPRIGHT:
        # The lower half is the ground's affair: a nose may dig into a slope.
        middle, height = plus(middle, frame[1], 0.25 * height), 0.5 * height
    corners = (
        corner_from(floor, outline[0], middle),
        corner_from(floor, outline[1], middle),
        corner_from(floor, outline[2], middle),
    )
    lowest, highest = -inf, inf
    for index in range(13):
        axis = (-floor.slope_x, 1.0, -floor.slope_z)
        if index < 9:
            edge = plus(corners[index // 3], corners[(index // 3 + 1) % 3], -1.0)
            axis = cross(frame[index % 3], scaled(edge, 1.0 / sqrt(dot(edge, edge))))
        elif index < 12:
            axis = frame[index % 3]
        axis = scaled(axis, -1.0 if axis[1] < 0.0 else 1.0)
        a, b, c = dot(corners[0], axis), dot(corners[1], axis), dot(corners[2], axis)
        reach = reach_along(frame, params, height, axis)
        low, high = min(min(a, b), c) - reach, max(max(a, b), c) + reach
        if axis[1] > _ROUNDING:
            lowest, highest = max(lowest, low / axis[1]), min(highest, high / axis[1])
        elif low > _INSET or high < -_INSET:
            return 0.0
    return -lowest if lowest <= highest and highest + floor.thickness > -risen else 0.0


@kernel
def corner_from(floor: Floor, corner: tuple[float, float], origin: Triple) -> Triple:
    x, z = corner
    return x - origin[0], depth_under(floor, (x, origin[1], z)), z - origin[2]


@kernel
def is_overhead(terrain: Terrain, zone_index: int, floor: Floor, eye: Triple, mask: int) -> bool:
    """Whether its underside shows. The far side of a hill is above the eye too, but is hidden."""
    outline = floor_outline(floor)
    distance, out_x, out_z = separation(outline, (eye[0], eye[2]), (0.0, 0.0))
    if distance <= 0.0:
        return True
    x, z = eye[0] - out_x * distance, eye[2] - out_z * distance
    in_x = (outline[0][0] + outline[1][0] + outline[2][0]) / 3.0 - x
    in_z = (outline[0][1] + outline[1][1] + outline[2][1]) / 3.0 - z
    share = min(_INSET / length(in_x, in_z), 1.0)
    sight = corner_from(floor, (x + in_x * share, z + in_z * share), eye)
    _, normal, what = trace(terrain, zone_index, eye, scaled(sight, 1.0 + _INSET), 0.0, mask)
    return what != NOTHING and normal[1] < -0.5


@kernel
def deepest_ceiling(
    terrain: Terrain, zone_index: int, params: ChassisParams, box: Box, eye: Triple, risen: float
) -> tuple[float, int]:
    """Of the ceilings over `eye`, the greatest `depth_in`, and the index of that floor."""
    (middle, frame), cells, mask = box, terrain.cells, mask_of(params)
    axis_x, axis_z = axis_of(frame, params)
    reach_x, reach_z = abs(axis_x) + params.obstacle_radius, abs(axis_z) + params.obstacle_radius
    area = (middle[0] - reach_x, middle[2] - reach_z, middle[0] + reach_x, middle[2] + reach_z)
    deepest, found = 0.0, 0
    first_level, end_level = levels_of(terrain.grids, terrain.zones[zone_index].floor_grid)
    for level in range(first_level, end_level):
        grid = terrain.grids[level]
        first_column, first_row, end_column, end_row = cells_over(grid, area)
        for row in range(first_row, end_row):
            for column in range(first_column, end_column):
                place = place_of(grid, column, row)
                if peak_of(grid, cells, place) < eye[1]:
                    continue
                for entry in range(cells[place], cells[place + 1]):
                    floor = terrain.floors[cells[entry]]
                    if depth_under(floor, eye) <= 0.0 or not floor.layer & mask:
                        continue
                    up = (-floor.slope_x, 1.0, -floor.slope_z)
                    if depth_under(floor, middle) >= reach_along(frame, params, params.height, up):
                        continue
                    depth = depth_in(floor, box, params, risen)
                    if depth > deepest and is_overhead(terrain, zone_index, floor, eye, mask):
                        deepest, found = depth, int(cells[entry])
    return deepest, found


@kernel
def depth_gained(
    terrain: Terrain, zone_index: int, params: ChassisParams, was: Box, box: Box, risen: float
) -> tuple[float, int]:
    """How much deeper into a ceiling a move leads. A body that was put deep in one moves freely."""
    depth, floor = deepest_ceiling(terrain, zone_index, params, box, was[0], risen)
    if depth > 0.0:
        before = deepest_ceiling(terrain, zone_index, params, was, was[0], 0.0)[0]
        depth = depth - before if before < _SQUASH else 0.0
    return depth if depth > _ROUNDING else 0.0, floor


@kernel
def underside_of(floor: Floor) -> Triple:
    down = (floor.slope_x, -1.0, floor.slope_z)
    return scaled(down, 1.0 / sqrt(dot(down, down)))


@kernel
def stop_at_ceiling(
    arrays: BodyArrays, terrain: Terrain, slot: int, pose: Pose, was: Box, box: Box
) -> None:
    """Press the body down. Where the ground leaves no room for that, undo its move from `pose`."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    middle, frame = box
    move = plus(middle, was[0], -1.0)
    risen = max(move[1], 0.0)
    depth, index = depth_gained(terrain, body.zone, params, was, box, risen)
    if depth == 0.0:
        return
    floor = terrain.floors[index]
    height, slope_x, slope_z = ground_below(terrain, body.zone, middle)
    if height == -inf:
        height = body.base_height - params.ride_height
    room = middle[1] - height - reach_along(frame, params, params.height, (-slope_x, 1.0, -slope_z))
    if body.airborne:
        room = max(room, risen)
    elif body.model == PLANAR:
        room = 0.0
    else:
        room += _SQUASH
    # Any more depth than the move explains is from meeting the ceiling's edge, as a wall.
    spin = (body.wx, body.wy, body.wz)
    swing = sqrt(dot(spin, spin)) * arrays.tuning[0].dt * (params.radius + params.height)
    explained = risen + MAX_GROUND_SLOPE * length(move[0], move[2]) + swing
    if depth <= min(room, explained) + _ROUNDING:
        body.y -= depth + _SKIN
        hit_solid(arrays, slot, underside_of(floor), floor.what)
        return
    put_at(body, pose)
    x, z = floor.slope_x - slope_x, floor.slope_z - slope_z
    if x * move[0] + z * move[2] >= 0.0 or depth > explained:
        x, z = -move[0], -move[2]
    else:
        # Its next move starts that much further out, so that it can slide along.
        out = min(depth / length(x, z), _MAX_NUDGE) / length(x, z)
        body.push_x, body.push_z = x * out, z * out
    if length(x, z) > _ROUNDING:
        hit_solid(arrays, slot, scaled((x, 0.0, z), 1.0 / length(x, z)), floor.what)
    hit_solid(arrays, slot, scaled(_UP, -1.0), floor.what)
    body.vy = body.wx = body.wy = body.wz = 0.0
