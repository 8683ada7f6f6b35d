"""Lays out rows of bays around a pile, wherever a vehicle could get to from its middle."""

from __future__ import annotations

from math import inf

from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.boxes import extent
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import scaled
from motorpool.sim.planar.ground_contact import headroom_of
from motorpool.sim.record_arrays import Rows
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.state import DYNAMICS, Bay, BodyArrays, BodyState, ChassisParams
from motorpool.sim.world.ground import highest_ground
from motorpool.sim.world.layout import BOUNDS, MAX_GROUND_SLOPE, NOTHING, Terrain
from motorpool.sim.world.sweep import SHORES, sweep_capsule

_POINT = (0.0, 0.0, 0.001)
_STILL = (0.0, 0.0, 0.0)
_MOST_STRIDES = 64
_COLUMN_PLACES = 131


@kernel
def find_bays(
    arrays: BodyArrays, terrain: Terrain, slot: int, size: tuple[float, float], wanted: int
) -> bool:
    """Fill `bays` in, ring by ring around a body, until `wanted` are free. Returns if they are."""
    bays, body, params = arrays.bays, arrays.bodies[slot], arrays.params[slot]
    bays[0].x, bays[0].z = body.x, body.z
    note_level(terrain, body, params, bays[0], probe_of(body, params))
    count, first, radius = add_bay(bays, 0, 0, 0), 0, 0.0
    while wanted > 0 and first < count:
        index = first
        while wanted > 0 and index < count:
            bay = bays[index]
            if not bay.is_done and length(bay.x - body.x, bay.z - body.z) <= radius:
                bay.is_done = True
                if fits(terrain, body, params, bay, size) and is_empty(arrays, body, bay, size):
                    bay.is_free, wanted = True, wanted - 1
                count = add_neighbours(bays, terrain, body, params, bay, size, count)
            index += 1
        while first < count and bays[first].is_done:
            first += 1
        radius += max(size[0], size[1])
    for index in range(count):
        bays[place_of(bays, bays[index].column, bays[index].row)].first = 0
    return wanted == 0


@kernel
def place_of(bays: Rows[Bay], column: int, row: int) -> int:
    return (column * _COLUMN_PLACES + row) & (len(bays) - 1)


@kernel
def add_bay(bays: Rows[Bay], count: int, column: int, row: int) -> int:
    bay, home = bays[count], bays[place_of(bays, column, row)]
    bay.column, bay.row, bay.is_done, bay.is_free = column, row, False, False
    bay.following, home.first = home.first, count + 1
    return count + 1


@kernel
def add_neighbours(
    bays: Rows[Bay],
    terrain: Terrain,
    body: BodyState,
    params: ChassisParams,
    bay: Bay,
    size: tuple[float, float],
    count: int,
) -> int:
    for way in range(4):
        step = 1 if way & 1 else -1
        column, row = bay.column + (0 if way & 2 else step), bay.row + (step if way & 2 else 0)
        link = bays[place_of(bays, column, row)].first
        while link and (bays[link - 1].column != column or bays[link - 1].row != row):
            link = bays[link - 1].following
        if not link and count < len(bays):
            new = bays[count]
            new.x, new.z = body.x + column * size[0], body.z + row * size[1]
            if walk(terrain, body, params, bay, new):
                count = add_bay(bays, count, column, row)
    return count


@kernel
def walk(terrain: Terrain, body: BodyState, params: ChassisParams, start: Bay, end: Bay) -> bool:
    """Follow the ground, and note its level at `end`. False at a wall, a drop or a shore."""
    dx, dz, headroom = end.x - start.x, end.z - start.z, headroom_of(params)
    # Each stride is so short that the ground can't rise past a probe from under the roof.
    strides = min(int(length(dx, dz) * MAX_GROUND_SLOPE / headroom) + 1, _MOST_STRIDES)
    move, radius = (dx / strides, 0.0, dz / strides), min(params.half_width, params.half_length)
    x, z, end.level = start.x, start.z, start.level
    for _ in range(strides):
        if (
            what_stops(terrain, body, params, (x, end.level, z), move, (0.0, 0.0, radius))
            != NOTHING
        ):
            return False
        x, z, above = x + move[0], z + move[2], end.level
        note_level(terrain, body, params, end, (x, above + headroom, z))
        if end.level < above - headroom:
            return False
    return end.is_wet == start.is_wet


@kernel
def note_level(
    terrain: Terrain, body: BodyState, params: ChassisParams, bay: Bay, probe: Triple
) -> None:
    """The height at which a body would meet walls, from a point down. In water it keeps its own."""
    floor, water = floor_below(terrain, body, params, probe), terrain.zones[body.zone].water_level
    bay.level, bay.is_wet = max(floor - params.ride_height, min(body.y, water)), floor < water


@kernel
def fits(
    terrain: Terrain, body: BodyState, params: ChassisParams, bay: Bay, size: tuple[float, float]
) -> bool:
    """Whether no wall or bound reaches into a bay."""
    radius = 0.5 * min(size[0], size[1])
    outline = (0.5 * size[0] - radius, 0.5 * size[1] - radius, radius)
    return what_stops(terrain, body, params, (bay.x, bay.level, bay.z), _STILL, outline) == NOTHING


@kernel
def is_empty(arrays: BodyArrays, body: BodyState, bay: Bay, size: tuple[float, float]) -> bool:
    """Whether no vehicle in the zone of `body` is in a bay, or above or below it."""
    span = 0.5 * max(size[0], size[1]) + arrays.counters[0].largest_radius
    for column in range(cell_index(bay.x - span), cell_index(bay.x + span) + 1):
        for row in range(cell_index(bay.z - span), cell_index(bay.z + span) + 1):
            key = cell_key(body.zone, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                node, params = arrays.nodes[link - 1], arrays.params[link - 1]
                other, link = arrays.bodies[link - 1], node.following
                aside = abs(node.x - bay.x) - 0.5 * size[0] - params.ramp_length
                ahead = abs(node.z - bay.z) - 0.5 * size[1] - params.ramp_length
                if (
                    node.cell == key
                    and aside < extent(other, params, 1.0, 0.0)
                    and ahead < extent(other, params, 0.0, 1.0)
                ):
                    return False
    return True


@kernel
def is_wall_between(terrain: Terrain, a: BodyState, params: ChassisParams, b: BodyState) -> bool:
    """It looks both ways, because a sweep that starts inside a wall may leave it."""
    y, move = max(a.y, b.y) - params.ride_height, (b.x - a.x, 0.0, b.z - a.z)
    if move[0] == 0.0 and move[2] == 0.0:
        return False
    there = what_stops(terrain, a, params, (a.x, y, a.z), move, _POINT)
    back = what_stops(terrain, a, params, (b.x, y, b.z), scaled(move, -1.0), _POINT)
    return max(there, back) > BOUNDS


@kernel
def what_stops(
    terrain: Terrain,
    body: BodyState,
    params: ChassisParams,
    foot: Triple,
    move: Triple,
    outline: Triple,
) -> int:
    """Sweep a capsule of this axis and radius. One that moves may leave a wall that it is in."""
    step = min(params.step_height, 0.5 * params.height)
    start = (foot[0], foot[1] + step, foot[2])
    shape = (outline[0], outline[1], outline[2], params.height - step)
    mask = ALL_LAYERS | (SHORES if keeps_height(body, params) else 0)
    escape = outline[2] if move[0] == 0.0 and move[2] == 0.0 else 0.0
    return sweep_capsule(terrain, body.zone, start, move, shape, mask, escape, inf)[4]


@kernel
def keeps_height(body: BodyState, params: ChassisParams) -> bool:
    return body.model != DYNAMICS and not params.grounded


@kernel
def probe_of(body: BodyState, params: ChassisParams) -> Triple:
    """The point below which the ground is that of a body."""
    return body.x, body.y - body.hang - params.ride_height + params.step_height, body.z


@kernel
def floor_below(terrain: Terrain, body: BodyState, params: ChassisParams, probe: Triple) -> float:
    """The y at which a body would stand, if it came down from a point."""
    ground = highest_ground(terrain, body.zone, probe[0], probe[1], probe[2])[0]
    if ground == -inf or keeps_height(body, params):
        return body.base_height
    if body.just_placed:
        # As in `floor_under`: one that was put down on a roof can't keep that height beside it.
        lowest = min(terrain.zones[body.zone].lowest, ground)
        body.base_height = min(body.base_height, lowest + params.ride_height)
    return ground + params.ride_height
