"""Turns boxes, triangles and tracks into records, with arithmetic that is the same everywhere."""

from __future__ import annotations

from math import ceil

import numpy as np

from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.record_arrays import Array, table
from motorpool.sim.settings import BoxSpec, TrackSpec
from motorpool.sim.world.layout import CLIFF_BLOCK_METRES, MAX_GROUND_SLOPE, TrackPoint, Wall

_TRACK_STEP_METRES = 1.0
_MAX_TRACK_POINTS = 20_000


def box_walls(boxes: tuple[BoxSpec, ...]) -> Array:
    walls: Array = table(Wall, len(boxes))
    centers = np.array([box.center for box in boxes], float).reshape(-1, 3)
    halves = np.array([box.size for box in boxes], float).reshape(-1, 3) / 2
    walls["x"], walls["z"] = centers[:, 0], centers[:, 2]
    walls["along_x"], walls["along_z"] = np.reshape([sin_cos(box.yaw) for box in boxes], (-1, 2)).T
    walls["half_across"], walls["half_along"] = halves[:, 0], halves[:, 2]
    walls["low"], walls["high"] = centers[:, 1] - halves[:, 1], centers[:, 1] + halves[:, 1]
    walls["layer"] = [box.layer for box in boxes]
    walls["solid"] = True
    return walls


def box_corners(walls: Array) -> Array:
    """The corners of the top of each wall's box, with the shape (count, 4, 3)."""
    along = np.outer(walls["half_along"], (1, 1, -1, -1))
    across = np.outer(walls["half_across"], (1, -1, -1, 1))
    ux, uz = walls["along_x"][:, None], walls["along_z"][:, None]
    x = walls["x"][:, None] + along * ux + across * uz
    z = walls["z"][:, None] + along * uz - across * ux
    return np.stack([x, np.broadcast_to(walls["high"][:, None], x.shape), z], axis=2)


def classify(triangles: Array) -> tuple[Array, Array]:
    """Which triangles are floors, and which are walls. One with no area is neither."""
    x, y, z = _normals(triangles)
    level = x * x + z * z
    real = level + y * y > 1e-24
    gentle = level <= MAX_GROUND_SLOPE * MAX_GROUND_SLOPE * y * y
    return real & gentle, real & ~gentle


def shape_floors(floors: Array, triangles: Array) -> None:
    first, second = _edges(triangles)
    x, y, z = _normals(triangles)
    floors["x"], floors["y"], floors["z"] = triangles[:, 0].T
    floors["u_x"], floors["u_z"] = -second[2] / y, second[0] / y
    floors["v_x"], floors["v_z"] = first[2] / y, -first[0] / y
    floors["slope_x"], floors["slope_z"] = -x / y, -z / y


def triangle_walls(triangles: Array) -> Array:
    walls: Array = table(Wall, len(triangles))
    order = np.argsort(triangles[:, :, 1], axis=1, kind="stable")
    a, b, c = np.take_along_axis(triangles, order[:, :, None], axis=1).transpose(1, 2, 0)
    walls["a_x"], walls["low"], walls["a_z"] = a
    walls["b_x"], walls["b_y"], walls["b_z"] = b
    walls["c_x"], walls["high"], walls["c_z"] = c
    x, _, z = _normals(triangles)
    size = np.sqrt(x * x + z * z)
    ux, uz = walls["along_x"], walls["along_z"] = -z / size, x / size
    xs, zs = triangles[:, :, 0].T, triangles[:, :, 2].T
    along, across = xs * ux + zs * uz, xs * uz - zs * ux
    walls["half_along"] = np.ptp(along, axis=0) / 2
    walls["half_across"] = np.ptp(across, axis=0) / 2
    middle_along = along.min(axis=0) + walls["half_along"]
    middle_across = across.min(axis=0) + walls["half_across"]
    walls["x"] = middle_along * ux + middle_across * uz
    walls["z"] = middle_along * uz - middle_across * ux
    return walls


def _edges(triangles: Array) -> tuple[Array, Array]:
    return (triangles[:, 1] - triangles[:, 0]).T, (triangles[:, 2] - triangles[:, 0]).T


def _normals(triangles: Array) -> tuple[Array, Array, Array]:
    (ax, ay, az), (bx, by, bz) = _edges(triangles)
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def near_cliffs(
    levels: Array, across: float, down: float, metres_per_level: float
) -> tuple[Array, tuple[int, int]]:
    """Mark each block of a heightmap that may hold a cliff, and its neighbours.

    `across` and `down` are samples per metre. Also returns a block's size in samples.
    """
    wide, deep = (max(ceil(CLIFF_BLOCK_METRES * density), 4) for density in (across, down))
    x = _largest_rises(levels, wide, deep) * (across * metres_per_level)
    z = _largest_rises(levels.T, deep, wide).T * (down * metres_per_level)
    steep = np.pad(np.sqrt(x * x + z * z) > MAX_GROUND_SLOPE - 1e-6, 1)
    near = np.lib.stride_tricks.sliding_window_view(steep, (3, 3)).any(axis=(2, 3))
    return np.asarray(near, np.uint8), (wide, deep)


def _largest_rises(levels: Array, wide: int, deep: int) -> Array:
    """In each block, the largest difference between neighbours in a row."""
    rises: Array = np.maximum(levels[:, 1:], levels[:, :-1])
    rises -= np.minimum(levels[:, 1:], levels[:, :-1])
    # A cell has two edges along each axis.
    rises = np.maximum(rises[1:], rises[:-1])
    for axis, size in ((1, wide), (0, deep)):
        rises = np.maximum.reduceat(rises, range(0, rises.shape[axis], size), axis)
    return rises


def track_points(spec: TrackSpec) -> Array:
    """A track as short straight pieces. A loop ends on its first point."""
    points = _without_repeats(np.array(spec.points + spec.points[: spec.loop], float))
    if spec.smooth and len(points) > 2:
        points = _without_repeats(_curve_through(points, spec.loop))
    result: Array = table(TrackPoint, len(points))
    result["x"], result["y"], result["z"] = points.T
    result["distance"][1:] = np.cumsum(_lengths(np.diff(points, axis=0)))
    return result


def _lengths(vectors: Array) -> Array:
    x, y, z = vectors.T
    lengths: Array = np.sqrt(x * x + y * y + z * z)
    return lengths


def _without_repeats(points: Array) -> Array:
    kept: Array = points[np.concatenate([[True], _lengths(np.diff(points, axis=0)) > 1e-3])]
    return kept


def _curve_through(points: Array, loop: bool) -> Array:
    """Cubic pieces whose tangents scale with their own chord, so uneven spacing can't overshoot."""
    chords = np.diff(points, axis=0)
    lengths = _lengths(chords)
    ways = chords / lengths[:, None]
    before, after = (ways[-1:], ways[:1]) if loop else (ways[:1], ways[-1:])
    tangents = np.concatenate([before, ways]) + np.concatenate([ways, after])
    tangents /= np.maximum(_lengths(tangents), 1e-9)[:, None]
    step = max(_TRACK_STEP_METRES, np.cumsum(lengths)[-1] / _MAX_TRACK_POINTS)
    pieces = []
    for index, length in enumerate(lengths):
        count = ceil(length / step)
        t = (np.arange(count) / count)[:, None]
        bend = t * (1 - t) * ((1 - t) * tangents[index] - t * tangents[index + 1]) * length
        pieces.append(points[index] + chords[index] * (t * t * (3 - 2 * t)) + bend)
    return np.concatenate([*pieces, points[-1:]])
