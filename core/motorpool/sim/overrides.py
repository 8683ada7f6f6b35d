"""Seams: a plugin's functions that replace the map's ground, walls or handling.

Each seam is called once a substep, with a row for each awake body but trains. A dynamics body has
a row of ground for its middle, each corner and each wheel. `ids` are vehicle ids, and `zones` are
indices of `world.zones`. An answer that is not finite counts as no answer. A seam may read the
simulation, but must not change it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common.errors import MotorpoolError
from motorpool.sim.dynamics.api.controller_binding import Runner, unguarded
from motorpool.sim.dynamics.pools import Pools
from motorpool.sim.dynamics.state import FIRST_WHEEL_PROBE, NO_PROBE
from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.state import (
    COLLIDE,
    CONTROL,
    DYNAMICS,
    MAX_MULTIPLIER,
    MOVE,
    NOBODY,
    OWN_GROUND,
    OWN_HANDLING,
    OWN_SWEEP,
    PLANAR,
    SETTLE,
    BodyArrays,
)

SeamName = Literal["ground", "sweep", "handling"]
SEAM_NAMES = get_args(SeamName)

_MAX_SLOPE = 10.0
_MAX_HEIGHT = 1e9


class HandlingQuery(NamedTuple):
    """Answer with (n, 4) multipliers of speed, acceleration, grip and steering."""

    ids: Array
    zones: Array
    positions: Array
    surfaces: Array


class SweepQuery(NamedTuple):
    """Answer with each move's free share (1 if it is clear), and the (n, 3) normals of hits.

    `starts` and `ends` are the middle of a capsule, and `axes` half of the line within it.
    """

    ids: Array
    zones: Array
    starts: Array
    ends: Array
    radii: Array
    axes: Array
    masks: Array


class GroundQuery(NamedTuple):
    """Answer with the height of the ground below each point (NaN if none), and (n, 3) normals."""

    ids: Array
    zones: Array
    points: Array


class Seam(NamedTuple):
    """One override, in `zone` or with None in every zone.

    `answer` is called through `run` in a substep, and through `consult` for any other question.
    """

    name: SeamName
    answer: Callable[[Any], Any]
    zone: int | None = None
    run: Runner = unguarded
    consult: Runner = unguarded


def substep_with(
    seams: Sequence[Seam], arrays: BodyArrays, pools: Pools, run: Callable[[int], None]
) -> None:
    """One substep in stages. Where a seam fails, the baked world answers."""
    run(COLLIDE)
    awake: Array = np.sort(raw(arrays.awake)[: raw(arrays.counters)["awake"][0]])
    step_with(seams, arrays, pools, awake, run)


def step_with(
    seams: Sequence[Seam],
    arrays: BodyArrays,
    pools: Pools,
    slots: Array,
    run: Callable[[int], None],
) -> None:
    """The stages after contacts, for the bodies in `slots`."""
    bodies, params, rows = raw(arrays.bodies), raw(arrays.params), raw(arrays.seams)
    answered, tuning = rows["answered"], raw(arrays.tuning)
    answered[slots], rows["first_probe"][slots] = 0, NO_PROBE
    models, rolls = bodies["model"][slots], bodies["carrier"][slots] == NOBODY
    asked = slots[((models == PLANAR) | (models == DYNAMICS)) & (rolls | bodies["hitched"][slots])]
    is_planar = bodies["model"][asked] == PLANAR
    planar, remaining = asked[is_planar], CONTROL | MOVE | SETTLE
    tuning["has_seams"] = True
    try:
        for seam, among in _with_bodies(seams, "handling", bodies, asked):
            if _ask(seam, _handling_query(arrays, among), _take_handling, arrays, among):
                answered[among] |= OWN_HANDLING
        # A bit that is set in the stage before makes a planar body write down the question.
        answered[planar] |= OWN_SWEEP
        run(CONTROL | OWN_HANDLING | OWN_SWEEP)
        answered[planar], remaining = OWN_GROUND, MOVE | SETTLE
        solid = asked[params["obstacle_radius"][asked] != 0]
        for seam, among in _with_bodies(seams, "sweep", bodies, solid):
            if _ask(seam, _sweep_query(arrays, among), _take_sweep, arrays, among):
                answered[among] |= OWN_SWEEP
        grounded = asked[~is_planar | params["grounded"][asked]]
        grounds = list(_with_bodies(seams, "ground", bodies, grounded))
        probes = _share_probes(arrays, pools, [among for _, among in grounds])
        run(MOVE | OWN_SWEEP | OWN_GROUND)
        answered[planar], remaining = 0, SETTLE | OWN_GROUND
        for (seam, among), (own, counts) in zip(grounds, probes, strict=True):
            query = _ground_query(arrays, among, own, counts)
            if _ask(seam, query, _take_ground, arrays, among, own):
                answered[among] |= OWN_GROUND
    finally:
        try:
            run(remaining)
        finally:
            tuning["has_seams"] = False


def _with_bodies(
    seams: Sequence[Seam], name: SeamName, bodies: Array, among: Array
) -> Iterator[tuple[Seam, Array]]:
    for seam in (seam for seam in seams if seam.name == name):
        slots = among if seam.zone is None else among[bodies["zone"][among] == seam.zone]
        if len(slots):
            yield seam, slots


def _ask(seam: Seam, query: Any, take: Callable[..., None], *args: Any) -> bool:
    # Called bare, because a call that is overdue can't be stopped through a frame of ours.
    answer, error = seam.run(seam.name, seam.answer, query)
    # Through `run` too, so that a misshapen answer counts against its author.
    return error is None and seam.run(f"{seam.name} answer", take, answer, *args)[1] is None


def _handling_query(arrays: BodyArrays, slots: Array) -> HandlingQuery:
    bodies = raw(arrays.bodies)
    positions = np.stack([bodies[axis][slots] for axis in "xyz"], axis=1)
    return HandlingQuery(*_who(bodies, slots), positions, bodies["surface"][slots])


def _take_handling(answer: Any, arrays: BodyArrays, slots: Array) -> None:
    rows, scales = raw(arrays.seams), _shaped(answer, (len(slots), 4), "handling")
    scales = np.where(np.isfinite(scales), np.clip(scales, 0.0, MAX_MULTIPLIER), 1.0)
    stacks = rows["answered"][slots] & OWN_HANDLING
    for name, values in zip(("speed", "acceleration", "grip", "steering"), scales.T, strict=True):
        so_far = np.where(stacks, rows[name][slots], 1.0)
        rows[name][slots] = np.minimum(so_far * values, MAX_MULTIPLIER)


def _sweep_query(arrays: BodyArrays, slots: Array) -> SweepQuery:
    bodies, asked, level = raw(arrays.bodies), raw(arrays.seams)[slots], np.zeros(len(slots))
    middle = asked["bottom"] + asked["height"] / 2
    starts = np.stack([bodies["x"][slots], middle, bodies["z"][slots]], axis=1)
    ends = starts + np.stack([asked["move_x"], level, asked["move_z"]], axis=1)
    axes = np.stack([asked["axis_x"], level, asked["axis_z"]], axis=1)
    masks = raw(arrays.params)["obstacle_mask"][slots]
    return SweepQuery(*_who(bodies, slots), starts, ends, asked["radius"], axes, masks)


def _take_sweep(answer: Any, arrays: BodyArrays, slots: Array) -> None:
    names = ("fraction", "normal_x", "normal_z")
    for name, values in zip(names, read_sweep(answer, len(slots)), strict=True):
        raw(arrays.seams)[name][slots] = values


def read_sweep(answer: Any, count: int) -> tuple[Array, Array, Array]:
    """Each move's free share, and the x and z of the unit normal where that is under 1."""
    shares, (x, _, z) = _with_normals(answer, count, "sweep")
    with np.errstate(all="ignore"):
        size = np.sqrt(x * x + z * z)
        hit = np.isfinite(shares) & np.isfinite(size) & (size > 1e-9)
        return np.where(hit, np.clip(shares, 0.0, 1.0), 1.0), x / size, z / size


def _share_probes(
    arrays: BodyArrays, pools: Pools, groups: list[Array]
) -> list[tuple[Array, Array]]:
    """Give each body its rows of probes. Returns each group's rows, and each body's count."""
    models, wheels = raw(arrays.bodies)["model"], raw(pools.arrays.rigs)["wheel_count"]
    spans, used = [], 0
    for slots in groups:
        counts = np.where(models[slots] == PLANAR, 1, FIRST_WHEEL_PROBE + wheels[slots])
        ends = used + np.cumsum(counts)
        raw(arrays.seams)["first_probe"][slots] = ends - counts
        spans.append((slice(used, used := ends[-1]), counts))
    pools.reserve_probes(used)
    return [(raw(pools.arrays.probes)[span], counts) for span, counts in spans]


def _planar_rows(arrays: BodyArrays, slots: Array) -> tuple[Array, Array]:
    """The planar bodies among `slots`, and the row of each in their query."""
    firsts = raw(arrays.seams)["first_probe"]
    planar = slots[raw(arrays.bodies)["model"][slots] == PLANAR]
    return planar, firsts[planar] - firsts[slots[0]]


def _ground_query(arrays: BodyArrays, slots: Array, probes: Array, counts: Array) -> GroundQuery:
    bodies, (planar, rows) = raw(arrays.bodies), _planar_rows(arrays, slots)
    points = np.stack([probes[axis] for axis in "xyz"], axis=1)
    from_y = raw(arrays.seams)["from_y"][planar]
    points[rows] = np.stack([bodies["x"][planar], from_y, bodies["z"][planar]], axis=1)
    return GroundQuery(*_who(bodies, np.repeat(slots, counts)), points)


def _take_ground(answer: Any, arrays: BodyArrays, slots: Array, probes: Array) -> None:
    planar, rows = _planar_rows(arrays, slots)
    names = ("ground", "slope_x", "slope_z")
    for name, values in zip(names, read_ground(answer, len(probes)), strict=True):
        probes[name], raw(arrays.seams)[name][planar] = values, values[rows]


def read_ground(answer: Any, count: int) -> tuple[Array, Array, Array]:
    """Each height, or minus infinity, and the rise along x and along z."""
    heights, (x, y, z) = _with_normals(answer, count, "ground")
    found = np.isfinite(heights)
    with np.errstate(all="ignore"):
        along_x, along_z = (
            np.where(found & (abs(slopes) < _MAX_SLOPE), slopes, 0.0) for slopes in (-x / y, -z / y)
        )
    return np.where(found, np.clip(heights, -_MAX_HEIGHT, _MAX_HEIGHT), -np.inf), along_x, along_z


def _who(bodies: Array, slots: Array) -> tuple[Array, Array]:
    return bodies["entity_id"][slots], bodies["zone"][slots]


def _with_normals(answer: Any, count: int, seam: str) -> tuple[Array, Array]:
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
