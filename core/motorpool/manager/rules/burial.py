"""Whether the map has grown over a saved place, and where its ground is now.

A save doesn't hold the map that it was made on, so this goes by shape alone. What has room under
a bridge or a roof is not buried.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import tau

from motorpool.common.validation import MAX_COMPONENT
from motorpool.common.vectors import Vec3
from motorpool.manager.rules.footing import KERB, THIN, is_free, is_open, on_the_map
from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.simulation import Simulation
from motorpool.sim.world.layout import MAX_GROUND_SLOPE

_DIRECTIONS = [sin_cos(tau * turn / 16) for turn in range(16)]
_SHORTEST_STEP = 0.25
_MOST_STEPS = 2000
_BELOW = 1e-3


def ground_over(
    sim: Simulation, zone: str, middle: Vec3, sunk: float, corners: Sequence[Vec3] | None
) -> float | None:
    """The height of the open ground over something that is buried, or None if it is not.

    Ground higher than `sunk` that passes under `middle` buries it, and so does a hill over it. A
    box does if all the `corners` are inside boxes too, because a mere wall pushes a vehicle aside.
    """
    x, y, z = middle
    height = sim.ground_height(zone, x, y, z)
    found = height if height is not None and height > sunk else None
    point = middle if found is None else Vec3(x, found + KERB, z)
    while (cover := _cover(sim, zone, point)) is not None:
        if is_free(sim, zone, on_the_map(sim, zone, point)):
            is_buried = _is_under_a_mesh_hill(sim, zone, point, cover)
        else:
            around = (on_the_map(sim, zone, Vec3(at.x, point.y, at.z)) for at in corners or ())
            is_buried = corners is not None and not any(is_free(sim, zone, at) for at in around)
        if not is_buried:
            break
        found, point = cover, Vec3(x, cover + KERB, z)
    return found


def _cover(sim: Simulation, zone: str, point: Vec3) -> float | None:
    """The height of the lowest ground above a point."""
    lowest, below = None, MAX_COMPONENT
    while (height := sim.ground_height(zone, point.x, below, point.z)) is not None:
        # A heightmap is found from beneath too.
        if not point.y < height <= below:
            break
        lowest, below = height, height - _BELOW
    return lowest


def _is_under_a_mesh_hill(sim: Simulation, zone: str, point: Vec3, cover: float) -> bool:
    """A mesh has no inside. But a hill slopes down all around, and a roof has edges or walls."""
    if sim.world.specs[zone].mesh is None:
        return False
    if not is_free(sim, zone, Vec3(point.x, cover - 2 * THIN, point.z)):
        return False
    ends = []
    for direction in _DIRECTIONS:
        if (end := _follow_cover(sim, zone, point, cover, direction)) is None:
            return False
        ends.append(end)
    if max(ends) - point.y <= MAX_GROUND_SLOPE * _SHORTEST_STEP:
        return True
    # It runs on to the bounds. So does a ceiling, but that is level or has a floor under it.
    has_floor = sim.ground_height(zone, *point) is not None
    return not has_floor and max(cover, *ends) - min(cover, *ends) > THIN


def _follow_cover(
    sim: Simulation, zone: str, start: Vec3, cover: float, direction: tuple[float, float]
) -> float | None:
    """Its last height before it sinks to `start` or meets the bounds. None at an edge or a wall."""
    point = start
    for _ in range(_MOST_STEPS):
        # The steepest ground can't come down in less.
        step = max((cover - start.y) / MAX_GROUND_SLOPE / 2, _SHORTEST_STEP)
        ahead = Vec3(point.x + direction[0] * step, start.y, point.z + direction[1] * step)
        is_beyond = on_the_map(sim, zone, ahead)[::2] != ahead[::2]
        if is_beyond or (following := _cover(sim, zone, ahead)) is None:
            has_sunk = cover - start.y <= MAX_GROUND_SLOPE * _SHORTEST_STEP
            # The last stretch is left out, where the line may graze the slope.
            short = point.lerp(start, 0.1)
            return cover if (is_beyond or has_sunk) and is_open(sim, zone, start, short) else None
        point, cover = ahead, following
    return None
