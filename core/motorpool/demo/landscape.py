"""Makes the demo's map from its plan, in the same bytes on every system."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from motorpool.demo import plan
from motorpool.demo.fields import Field, Grid, mix, ramp, scatter
from motorpool.demo.png import grey_png, indexed_png

_HALF_SIDE = plan.ZONE["bounds"][2]
_LOWEST, _HIGHEST = plan.ZONE["heightmap"]["low"], plan.ZONE["heightmap"]["high"]
_HEIGHT_STEP = 4
_PALETTE = bytes.fromhex("5a5a60 bee1f0 608c50 dec894 927252 9e9e9c 808080 eeeee8 d8524a")
# Beside a road the ground is level, and then meets the hillside over the width of the bank.
_VERGE, _BANK = 4, 22
_TREE_SPACING, _TREE_REACH = 12, 330


def heightmap_png() -> bytes:
    return grey_png((_heights() - _LOWEST) * (0xFFFF / (_HIGHEST - _LOWEST)))


def surfaces_png() -> bytes:
    return indexed_png(_surfaces(), _PALETTE)


def ramp_obj() -> bytes:
    lines = [
        f"v {x} {y} {z}"
        for z, height in plan.RAMP
        for x in (-plan.RAMP_HALF_WIDTH, plan.RAMP_HALF_WIDTH)
        for y in (-0.5, height)
    ]
    # Each rib has four corners: left foot, left top, right foot and right top.
    ribs = range(1, len(lines), 4)
    for near, far in pairwise(ribs):
        sides = ((0, 1), (1, 3), (3, 2))
        lines += [f"f {near + a} {far + a} {far + b} {near + b}" for a, b in sides]
    return "\n".join([*lines, ""]).encode()


def trees() -> list[tuple[int, float, int, int]]:
    """The x, y and z of each tree's foot, and its height."""
    grid = Grid(np.arange(-_TREE_REACH, _TREE_REACH, _TREE_SPACING, dtype=float))
    chance = 0.12 + 0.6 * ramp(_woods(grid), 0.5, 0.7)
    chance *= ramp(grid.distance_to(-30, 20), _TREE_REACH + 30, _TREE_REACH - 30)
    chance *= (grid.distance_to(0, 0) > plan.TOWN_RADIUS + 10) & (grid.outside(*plan.AIRFIELD) > 8)
    # Whoever slides off a road has room to stop.
    for road in (*plan.ROADS, plan.RAILWAY):
        room = road.half_width + 11
        chance *= grid.nearest(road.line, room)[0] >= room
    dice = [scatter(grid.x + throw, grid.z) for throw in range(4)]
    found = []
    for row, column in np.argwhere(dice[0] < chance):
        east, north, size = (throw[row, column] for throw in dice[1:])
        x, z = int(grid.x[0, column] + 8 * east - 4), int(grid.z[row, 0] + 8 * north - 4)
        if _surfaces()[z + _HALF_SIDE, x + _HALF_SIDE] == plan.GRASS:
            foot = _fine_heights()[z + _HALF_SIDE, x + _HALF_SIDE]
            found.append((x, round(float(foot) - 0.5, 1), z, int(8 + 6 * size)))
    return found


def _woods(grid: Grid) -> Field:
    return 0.75 * grid.noise(70) + 0.25 * grid.noise(23)


@cache
def _heights() -> Field:
    grid = Grid(np.arange(-_HALF_SIDE, _HALF_SIDE + 1, _HEIGHT_STEP, dtype=float))
    rough = 0.65 * grid.noise(90) + 0.27 * grid.noise(37) + 0.08 * grid.noise(13)
    # A range of hills closes the view, but for the gaps at which the runway points.
    rim = ramp(grid.distance_to(-20, 20), 340, 500) * ramp(abs(grid.x - 178), 30, 170)
    height = rough * (3 + 60 * rim * rough + 12 * rim)
    lake = sum((ramp(grid.distance_to(x, z), r, 0.45 * r) for x, z, r in plan.BASINS), 0 * height)
    height = mix(height, _LOWEST, np.minimum(lake, 1))
    for x, z, radius, top in plan.HILLS:
        height += top * ramp(grid.distance_to(x, z), radius, 0) * (0.8 + 0.4 * rough)
    x, z, radius = plan.ICE_RINK
    height *= ramp(grid.distance_to(x, z) - radius, _VERGE, _BANK)
    height *= ramp(grid.distance_to(0, 0) - plan.TOWN_RADIUS, _VERGE, _BANK)
    height *= ramp(grid.outside(*plan.AIRFIELD), _VERGE, 2 * _BANK)
    for road in (plan.RAILWAY, *plan.ROADS):
        # A wide bank would fill the lake beside the slipway.
        edge, bank = road.half_width + _VERGE, 6 if road is plan.SLIPWAY else _BANK
        distance, level = grid.nearest(road.line, edge + bank)
        height = mix(height, level, ramp(distance, edge + bank, edge))
    return np.clip(height, _LOWEST, _HIGHEST)


@cache
def _fine_heights() -> Field:
    """The height in the middle of each square metre."""
    places = (np.arange(2 * _HALF_SIDE) + 0.5) / _HEIGHT_STEP
    before, height = places.astype(int), _heights()
    for _ in "xz":
        height = mix(height[:, before], height[:, before + 1], places - before).T
    return height


@cache
def _surfaces() -> NDArray[np.uint8]:
    grid = Grid(np.arange(-_HALF_SIDE, _HALF_SIDE) + 0.5)
    height, from_middle = _fine_heights(), grid.distance_to(0, 0)
    ids = np.full(height.shape, plan.GRASS, np.uint8)
    ids[height > 34] = plan.ROCK
    for x, z, radius in plan.BASINS:
        ids[(grid.distance_to(x, z) < radius) & (height < 0.3)] = plan.SAND
    ids[grid.distance_to(*plan.ICE_RINK[:2]) < plan.ICE_RINK[2]] = plan.ICE
    for width, surface in ((5, plan.SAND), (1.8, plan.KERB)):
        edge = plan.CIRCUIT.half_width + width
        ids[grid.nearest(plan.CIRCUIT.line, edge)[0] < edge] = surface
    from_street = np.minimum(abs(grid.x), abs(grid.z))
    ids[(from_street < plan.STREET_HALF_WIDTH + 4) & (from_middle < plan.RING_RADIUS)] = (
        plan.PAVEMENT
    )
    ids[(grid.outside(*plan.SQUARE) < 2) | (grid.outside(*plan.APRON) < 2)] = plan.PAVEMENT
    for road in plan.ROADS:
        ids[grid.nearest(road.line, road.half_width)[0] < road.half_width] = road.surface
    ids[abs(from_middle - plan.RING_RADIUS) < plan.STREET_HALF_WIDTH] = plan.ROAD
    ids[_markings(grid)] = plan.MARKING
    return ids


def _markings(grid: Grid) -> NDArray[np.bool_]:
    x, z = plan.START_LINE
    start_line = (abs(grid.x - x) < 1) & (abs(grid.z - z) < plan.CIRCUIT.half_width)
    (x, _, south), (_, _, north) = plan.RUNWAY.line
    across, from_end = abs(grid.x - x), np.minimum(grid.z - south, north - grid.z)
    centre_line = (across < 1) & (from_end > 24) & (grid.z % 24 < 12)
    thresholds = (across < 10) & (across % 4 > 2) & (from_end > 0) & (from_end < 14)
    return np.asarray(start_line | centre_line | thresholds)
