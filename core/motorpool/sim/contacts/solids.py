"""Vehicles as solids in three dimensions: a box, or a bed, a cab and a ramp."""

from __future__ import annotations

from math import inf

from motorpool.sim.compile.markers import kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import Frame, dot, frame_of, plus, scaled, to_local, to_world
from motorpool.sim.state import BodyState, ChassisParams

Solid = tuple[Triple, Frame, Triple]
"""A box's middle, its axes, and half its size along each. Its top is along the second axis."""

BED, CAB, RAMP, PARTS = 0, 1, 2, 3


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
    tall = 0.5 * max(top - floor, 0.0)
    middle = plus(base, to_world(frame, (0.0, top - tall, params.half_length - long)), 1.0)
    return middle, frame, (params.half_width, tall, long)


@kernel
def place_in(solid: Solid, point: Triple) -> Triple:
    return to_local(solid[1], plus(point, solid[0], -1.0))


@kernel
def facing(solid: Solid, toward: Triple, scores: Triple) -> Solid:
    """The same box, with the axis that scores highest as its top, on the side of `toward`."""
    middle, (x, y, z), (wide, tall, long) = solid
    if scores[0] > max(scores[1], scores[2]):
        x, y, wide, tall = y, x, tall, wide
    elif scores[2] > scores[1]:
        z, y, long, tall = y, z, tall, long
    return middle, (x, scaled(y, -1.0 if dot(y, toward) < 0.0 else 1.0), z), (wide, tall, long)


@kernel
def facing_along(solid: Solid, direction: Triple) -> Solid:
    x, y, z = to_local(solid[1], direction)
    return facing(solid, direction, (abs(x), abs(y), abs(z)))


@kernel
def gap_along(solid: Solid, other: Solid, axis: int) -> float:
    """How far `other` is from `solid` along one of its axes. Negative if they overlap."""
    direction = solid[1][axis]
    x, y, z = to_local(other[1], direction)
    apart = abs(dot(plus(other[0], solid[0], -1.0), direction))
    return apart - solid[2][axis] - dot((abs(x), abs(y), abs(z)), other[2])


@kernel
def gaps_between(solid: Solid, other: Solid) -> Triple:
    return gap_along(solid, other, 0), gap_along(solid, other, 1), gap_along(solid, other, 2)


@kernel
def least_gap(
    body: BodyState, params: ChassisParams, other: BodyState, other_params: ChassisParams
) -> float:
    """No more than the distance between two vehicles."""
    least = inf
    for pair in range(PARTS * PARTS):
        own, theirs = pair // PARTS, pair % PARTS
        if has_part(params, own) and has_part(other_params, theirs):
            a, b = solid_of(body, params, own, 0.0), solid_of(other, other_params, theirs, 0.0)
            gap = -inf
            for axis in range(3):
                gap = max(gap, max(gap_along(a, b, axis), gap_along(b, a, axis)))
            least = min(least, gap)
    return least
