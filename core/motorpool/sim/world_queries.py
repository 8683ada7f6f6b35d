"""Where the ground is and whether a way is clear, by the map or by the seams that replace it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil, inf
from typing import Any

import numpy as np

from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.overrides import (
    GroundQuery,
    Seam,
    SweepQuery,
    read_ground,
    read_sweep,
)
from motorpool.sim.record_arrays import Array, raw, view
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.world import SimWorld
from motorpool.sim.world.clear_path import SURFACING_METRES, path_is_clear
from motorpool.sim.world.ground import probe_ground
from motorpool.sim.world.trace import GROUND_SLOP

NO_VEHICLE = 0
"""The id in a query that is about no vehicle. Vehicles' ids start at 1."""

# A seam is asked about a path in pieces no longer than a car's move in a substep.
_PIECE_METRES, _MAX_PIECES = 0.25, 4096


def seam_in(seams: Sequence[Seam], name: str, zone: int) -> Seam | None:
    for seam in seams:
        if seam.name == name and seam.zone in (None, zone):
            return seam
    return None


def ground_height(world: SimWorld, seams: Sequence[Seam], zone: int, point: Triple) -> float | None:
    if seams and (seam := seam_in(seams, "ground", zone)):
        heights = _own_ground(seam, zone, np.array([point], float))
        if heights is not None:
            return None if heights[0] == -inf else float(heights[0])
    ground = probe_ground(world.views, zone, *point, inf)
    return ground[1] if ground[0] else None


def is_clear(
    world: SimWorld, seams: Sequence[Seam], zone: int, start: Triple, end: Triple, radius: float
) -> bool:
    terrain, replaced = world.terrain if loader.is_loaded() else world.views, list[str]()
    for name, grids, ask in _REPLACEMENTS if seams else ():
        if seam := seam_in(seams, name, zone):
            clear = ask(seam, zone, _points_along(start, end), radius)
            if clear is False:
                return False
            replaced += grids if clear else ()
    if replaced:
        zones = raw(world.terrain.zones).copy()
        for grid in replaced:
            zones[grid][zone] = 0
        terrain = terrain._replace(zones=zones if loader.is_loaded() else view(zones))
    search = loader.compiled(path_is_clear) if loader.is_loaded() else path_is_clear
    return search(terrain, zone, start, end, radius)


def _points_along(start: Triple, end: Triple) -> Array:
    span = length(length(end[0] - start[0], end[2] - start[2]), end[1] - start[1])
    pieces = min(max(ceil(span / _PIECE_METRES), 1), _MAX_PIECES)
    shares = np.arange(pieces + 1)[:, None] / pieces
    return np.multiply(start, 1.0 - shares) + np.multiply(end, shares)


def _about(zone: int, count: int) -> tuple[Array, Array]:
    return np.full(count, NO_VEHICLE), np.full(count, zone)


def _consult(seam: Seam, query: Any, read: Callable[[Any, int], tuple[Array, ...]]) -> Array | None:
    """The first part of the seam's answer, or None if it fails."""
    answer, error = seam.consult(seam.name, seam.answer, query)
    if error is None:
        answer, error = seam.consult(f"{seam.name} answer", read, answer, len(query.ids))
    return answer[0] if error is None else None


def _own_ground(seam: Seam, zone: int, points: Array) -> Array | None:
    return _consult(seam, GroundQuery(*_about(zone, len(points)), points), read_ground)


def _clears_ground(seam: Seam, zone: int, points: Array, radius: float) -> bool | None:
    """Whether the ball's middle stays above the seam's ground, or None if the seam fails."""
    levels, raised = points[:, 1], points.copy()
    # From the higher neighbour's level, to find a floor that lies between the two.
    raised[:-1, 1] = np.maximum(raised[:-1, 1], levels[1:])
    raised[1:, 1] = np.maximum(raised[1:, 1], levels[:-1])
    if (heights := _own_ground(seam, zone, raised)) is None:
        return None
    buried = heights > levels + GROUND_SLOP
    # As on a heightmap, a path that starts under a hill may come out of it.
    first = ceil(SURFACING_METRES / _PIECE_METRES) if heights[0] > max(levels[:2]) else 0
    return not buried[min(first, len(buried) - 1) :].any()


def _clears_walls(seam: Seam, zone: int, points: Array, radius: float) -> bool | None:
    """Whether the ball meets none of the seam's walls, or None if the seam fails."""
    count = len(points) - 1
    ball = np.full(count, radius), np.zeros((count, 3)), np.full(count, ALL_LAYERS)
    query = SweepQuery(*_about(zone, count), points[:-1].copy(), points[1:], *ball)
    shares = _consult(seam, query, read_sweep)
    return None if shares is None else bool((shares == 1.0).all())


# Each seam, the grids of a zone that it replaces, and how it is asked.
_REPLACEMENTS = (
    ("ground", ("height_grid", "floor_grid"), _clears_ground),
    ("sweep", ("wall_grid",), _clears_walls),
)
