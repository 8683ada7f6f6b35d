"""Where a game can answer for planar bodies in place of the baked world.

Each seam is called once a substep, with one row for each awake planar body. `zones` holds indices
of `World.zone_names`. An answer that is not finite counts as no answer. A seam may read the
simulation, but must not change it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common.errors import MotorpoolError
from motorpool.sim.records import Array, raw
from motorpool.sim.state import (
    COLLIDE,
    CONTROL,
    MAX_MULTIPLIER,
    MOVE,
    NOBODY,
    OWN_GROUND,
    OWN_HANDLING,
    OWN_SWEEP,
    PLANAR,
    SETTLE,
    Fleet,
)

_MAX_SLOPE = 10.0
_MAX_HEIGHT = 1e9


class HandlingQuery(NamedTuple):
    """Answer with (n, 4) multipliers of speed, acceleration, grip and steering."""

    slots: Array
    zones: Array
    positions: Array
    surfaces: Array


class SweepQuery(NamedTuple):
    """Answer with each move's free share (1 if it is clear), and the (n, 3) normals of hits.

    `starts` and `ends` are the middle of a capsule, and `axes` half of the line within it.
    """

    slots: Array
    zones: Array
    starts: Array
    ends: Array
    radii: Array
    axes: Array
    masks: Array


class GroundQuery(NamedTuple):
    """Answer with the height of the ground below each point (NaN if none), and (n, 3) normals."""

    slots: Array
    zones: Array
    points: Array


class Seams(NamedTuple):
    handling: Callable[[HandlingQuery], ArrayLike] | None = None
    sweep: Callable[[SweepQuery], tuple[ArrayLike, ArrayLike]] | None = None
    ground: Callable[[GroundQuery], tuple[ArrayLike, ArrayLike]] | None = None


def substep_with(seams: Seams, fleet: Fleet, run: Callable[[int], None]) -> None:
    """One substep in stages. If a seam raises, the substep ends on the baked world's answers."""
    bodies = raw(fleet.bodies)
    own = (OWN_SWEEP if seams.sweep else 0) | (OWN_GROUND if seams.ground else 0)

    def asked(needs: str | None = None) -> Array:
        slots: Array = np.sort(raw(fleet.awake)[: raw(fleet.tally)["awake"][0]])
        wanted = (bodies["model"][slots] == PLANAR) & (bodies["carrier"][slots] == NOBODY)
        if needs is not None:
            wanted &= raw(fleet.builds)[needs][slots] != 0
        return slots.compress(wanted)

    remaining = CONTROL | MOVE | SETTLE
    try:
        run(COLLIDE)
        if seams.handling:
            _ask_handling(seams.handling, fleet, asked())
            own |= OWN_HANDLING
        run(CONTROL | own)
        remaining = MOVE | SETTLE
        if seams.sweep:
            _ask_sweep(seams.sweep, fleet, asked("obstacle_radius"))
        run(MOVE | own)
        remaining = SETTLE
        if seams.ground:
            _ask_ground(seams.ground, fleet, asked("grounded"))
        remaining |= own
    finally:
        run(remaining)


def _ask_handling(seam: Callable[[HandlingQuery], ArrayLike], fleet: Fleet, slots: Array) -> None:
    if not len(slots):
        return
    bodies, rows = raw(fleet.bodies), raw(fleet.seams)
    positions = np.stack([bodies[axis][slots] for axis in "xyz"], axis=1)
    query = HandlingQuery(slots.copy(), bodies["zone"][slots], positions, bodies["surface"][slots])
    scales = _shaped(seam(query), (len(slots), 4), "handling")
    scales = np.where(np.isfinite(scales), np.clip(scales, 0.0, MAX_MULTIPLIER), 1.0)
    for name, values in zip(("speed", "acceleration", "grip", "steering"), scales.T, strict=True):
        rows[name][slots] = values


def _ask_sweep(
    seam: Callable[[SweepQuery], tuple[ArrayLike, ArrayLike]], fleet: Fleet, slots: Array
) -> None:
    if not len(slots):
        return
    bodies, rows = raw(fleet.bodies), raw(fleet.seams)
    asked, level = rows[slots], np.zeros(len(slots))
    middle = asked["bottom"] + asked["height"] / 2
    starts = np.stack([bodies["x"][slots], middle, bodies["z"][slots]], axis=1)
    ends = starts + np.stack([asked["move_x"], level, asked["move_z"]], axis=1)
    axes = np.stack([asked["axis_x"], level, asked["axis_z"]], axis=1)
    masks = raw(fleet.builds)["obstacle_mask"][slots]
    zones = bodies["zone"][slots]
    query = SweepQuery(slots.copy(), zones, starts, ends, asked["radius"], axes, masks)
    shares, (x, _, z) = _with_normals(seam(query), len(slots), "sweep")
    with np.errstate(all="ignore"):
        size = np.sqrt(x * x + z * z)
        hit = np.isfinite(shares) & np.isfinite(size) & (size > 1e-9)
    slots = slots[hit]
    rows["fraction"][slots] = np.clip(shares[hit], 0.0, 1.0)
    rows["normal_x"][slots], rows["normal_z"][slots] = x[hit] / size[hit], z[hit] / size[hit]


def _ask_ground(
    seam: Callable[[GroundQuery], tuple[ArrayLike, ArrayLike]], fleet: Fleet, slots: Array
) -> None:
    if not len(slots):
        return
    bodies, rows = raw(fleet.bodies), raw(fleet.seams)
    points = np.stack([bodies["x"][slots], rows["from_y"][slots], bodies["z"][slots]], axis=1)
    query = GroundQuery(slots.copy(), bodies["zone"][slots], points)
    heights, (x, y, z) = _with_normals(seam(query), len(slots), "ground")
    found = np.isfinite(heights)
    rows["ground"][slots] = np.where(found, np.clip(heights, -_MAX_HEIGHT, _MAX_HEIGHT), -np.inf)
    with np.errstate(all="ignore"):
        for name, slopes in (("slope_x", -x / y), ("slope_z", -z / y)):
            rows[name][slots] = np.where(found & (abs(slopes) < _MAX_SLOPE), slopes, 0.0)


def _with_normals(
    answer: tuple[ArrayLike, ArrayLike], count: int, seam: str
) -> tuple[Array, Array]:
    try:
        values, normals = answer
    except (TypeError, ValueError):
        raise MotorpoolError(f"The {seam} seam must return a pair: numbers, and normals.") from None
    return _shaped(values, (count,), seam), _shaped(normals, (count, 3), seam).T


def _shaped(answer: ArrayLike, shape: tuple[int, ...], seam: str) -> Array:
    try:
        return np.broadcast_to(np.asarray(answer).astype(float, casting="same_kind"), shape)
    except (TypeError, ValueError):
        raise MotorpoolError(f"The {seam} seam must return numbers of shape {shape}.") from None
