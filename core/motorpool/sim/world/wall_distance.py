"""Walls seen from above, and how far a capsule's axis is from one."""

from __future__ import annotations

from math import inf, sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.world.layout import Floor, Wall

Point = tuple[float, float]
Outline = tuple[Point, Point, Point, Point, Point]
"""A convex polygon, in which corners may repeat."""

_TINY = 1e-18


@kernel
def _on_edge(start: Triple, end: Triple, y: float) -> Point:
    share = clamp((y - start[1]) / (end[1] - start[1]), 0.0, 1.0) if end[1] > start[1] else 0.0
    return start[0] + (end[0] - start[0]) * share, start[2] + (end[2] - start[2]) * share


@kernel
def outline_of(wall: Wall, bottom: float, top: float) -> Outline:
    """The part of a wall between two heights."""
    if wall.solid:
        ux, uz = wall.along_x * wall.half_along, wall.along_z * wall.half_along
        vx, vz = wall.along_z * wall.half_across, -wall.along_x * wall.half_across
        x, z = wall.x, wall.z
        last = (x - ux + vx, z - uz + vz)
        return (
            (x + ux + vx, z + uz + vz),
            (x + ux - vx, z + uz - vz),
            (x - ux - vx, z - uz - vz),
            last,
            last,
        )
    a, c = (wall.a_x, wall.low, wall.a_z), (wall.c_x, wall.high, wall.c_z)
    b = (wall.b_x, wall.b_y, wall.b_z)
    lower = _on_edge(a, b, bottom) if bottom < b[1] else _on_edge(b, c, bottom)
    upper = _on_edge(a, b, top) if top < b[1] else _on_edge(b, c, top)
    middle = lower if b[1] <= bottom else upper if b[1] > top else (b[0], b[2])
    return _on_edge(a, c, bottom), lower, middle, upper, _on_edge(a, c, top)


@kernel
def floor_outline(floor: Floor) -> Outline:
    scale = 1.0 / (floor.u_x * floor.v_z - floor.u_z * floor.v_x)
    last = (floor.x - floor.u_z * scale, floor.z + floor.u_x * scale)
    second = (floor.x + floor.v_z * scale, floor.z - floor.v_x * scale)
    return (floor.x, floor.z), second, last, last, last


@kernel
def _offset_from_segment(x: float, z: float, run_x: float, run_z: float) -> Point:
    """From the nearest point of the segment that joins the origin to `run`, to `(x, z)`."""
    share = clamp((x * run_x + z * run_z) / (run_x * run_x + run_z * run_z + _TINY), 0.0, 1.0)
    return x - run_x * share, z - run_z * share


@kernel
def _gap_along(outline: Outline, middle: Point, axis: Point, nx: float, nz: float) -> float:
    gap = inf
    for corner in outline:
        gap = min(gap, (middle[0] - corner[0]) * nx + (middle[1] - corner[1]) * nz)
    return gap - abs(axis[0] * nx + axis[1] * nz)


@kernel
def separation(outline: Outline, middle: Point, axis: Point) -> Triple:
    """The distance from the outline to the segment `middle ± axis`, and its direction as x and z.

    Where they cross, it is negative, and the direction is the shortest way out.
    """
    nearest, nx, nz = inf, 0.0, 0.0
    before = outline[4]
    for corner in outline:
        x, z = middle[0] - corner[0], middle[1] - corner[1]
        edge_x, edge_z = before[0] - corner[0], before[1] - corner[1]
        before = corner
        for dx, dz in (
            _offset_from_segment(x + axis[0], z + axis[1], edge_x, edge_z),
            _offset_from_segment(x - axis[0], z - axis[1], edge_x, edge_z),
            _offset_from_segment(x + axis[0], z + axis[1], 2.0 * axis[0], 2.0 * axis[1]),
        ):
            if dx * dx + dz * dz < nearest:
                nearest, nx, nz = dx * dx + dz * dz, dx, dz
    if nearest > _TINY:
        distance = sqrt(nearest)
        if _gap_along(outline, middle, axis, nx / distance, nz / distance) > 0.0:
            return distance, nx / distance, nz / distance
    return _way_out(outline, middle, axis)


@kernel
def _way_out(outline: Outline, middle: Point, axis: Point) -> Triple:
    best = (_gap_along(outline, middle, axis, 1.0, 0.0), 1.0, 0.0)
    for index in range(6):
        edge_x, edge_z = axis
        if index < 5:
            start, end = outline[index], outline[(index + 1) % 5]
            edge_x, edge_z = end[0] - start[0], end[1] - start[1]
        size = length(edge_x, edge_z)
        if size > 1e-9:
            for sign in (1.0 / size, -1.0 / size):
                gap = _gap_along(outline, middle, axis, edge_z * sign, -edge_x * sign)
                if gap > best[0]:
                    best = (gap, edge_z * sign, -edge_x * sign)
    return best
