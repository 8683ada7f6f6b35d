"""Vehicles as solids in three dimensions: a box, or a bed, a cab and a ramp."""

from __future__ import annotations

from math import inf, sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import (
    Frame,
    cross,
    dot,
    frame_of,
    plus,
    scaled,
    to_local,
    to_world,
)
from motorpool.sim.state import BodyState, ChassisParams

Solid = tuple[Triple, Frame, Triple]
"""A box's middle, its axes, and half its size along each. Its top is along the second axis."""

BED, CAB, RAMP, PARTS = 0, 1, 2, 3
# The sine of an angle within which two edges give no axis of their own.
_PARALLEL = 1e-3


@kernel
def has_part(params: ChassisParams, part: int) -> bool:
    return part == BED or (params.cab_length if part == CAB else params.ramp_length) > 0.0


@kernel
def solid_of(body: BodyState, params: ChassisParams, part: int, floor: float) -> Solid:
    """One part, from `floor` above the wheels' level up. With no deck, the bed is the body."""
    frame, base = frame_of(body), (body.x, body.y, body.z)
    top = params.height if part == CAB else params.bed_height
    if part == RAMP:
        slant = length(params.ramp_length, top)
        up = to_world(frame, (0.0, params.ramp_length / slant, -top / slant))
        along = to_world(frame, (0.0, top / slant, params.ramp_length / slant))
        middle = to_world(frame, (0.0, 0.5 * top, -params.half_length - 0.5 * params.ramp_length))
        middle = plus(plus(base, middle, 1.0), up, -0.25 * top)
        return middle, (frame[0], up, along), (params.half_width, 0.25 * top, 0.5 * slant)
    long = 0.5 * params.cab_length if part == CAB else params.half_length
    tall = 0.5 * max(top - floor, 0.5 * top)
    middle = plus(base, to_world(frame, (0.0, top - tall, params.half_length - long)), 1.0)
    return middle, frame, (params.half_width, tall, long)


@kernel
def place_in(solid: Solid, point: Triple) -> Triple:
    return to_local(solid[1], plus(point, solid[0], -1.0))


@kernel
def facing_along(solid: Solid, direction: Triple) -> Solid:
    """The same box, with the face that looks most in this direction as its top."""
    middle, (x, y, z), (wide, tall, long) = solid
    along_x, along_y, along_z = to_local(solid[1], direction)
    if abs(along_x) > max(abs(along_y), abs(along_z)):
        x, y, wide, tall = y, x, tall, wide
    elif abs(along_z) > abs(along_y):
        z, y, long, tall = y, z, tall, long
    return middle, (x, scaled(y, -1.0 if dot(y, direction) < 0.0 else 1.0), z), (wide, tall, long)


@kernel
def extent_along(solid: Solid, direction: Triple) -> float:
    x, y, z = to_local(solid[1], direction)
    return dot((abs(x), abs(y), abs(z)), solid[2])


@kernel
def separation(a: Solid, b: Solid, enough: float) -> tuple[float, Triple]:
    """The widest gap along any axis, negative if they overlap, and that axis from `a` to `b`.

    It stops at the first gap that is `enough`.
    """
    apart, widest, normal = plus(b[0], a[0], -1.0), -inf, a[1][1]
    for index in range(15):
        axis = a[1][index % 3] if index < 3 else b[1][index % 3]
        if index >= 6:
            axis = cross(a[1][(index - 6) // 3], axis)
        size = sqrt(dot(axis, axis))
        if size > _PARALLEL:
            gap = (abs(dot(apart, axis)) - extent_along(a, axis) - extent_along(b, axis)) / size
            if gap > widest:
                widest, normal = gap, scaled(axis, (-1.0 if dot(apart, axis) < 0.0 else 1.0) / size)
            if gap >= enough:
                break
    return widest, normal


@kernel
def are_within(
    body: BodyState,
    params: ChassisParams,
    other: BodyState,
    other_params: ChassisParams,
    gap: float,
) -> bool:
    """Whether two vehicles may be nearer than `gap`."""
    for pair in range(PARTS * PARTS):
        own, theirs = pair // PARTS, pair % PARTS
        if has_part(params, own) and has_part(other_params, theirs):
            a, b = solid_of(body, params, own, 0.0), solid_of(other, other_params, theirs, 0.0)
            if separation(a, b, gap)[0] < gap:
                return True
    return False
