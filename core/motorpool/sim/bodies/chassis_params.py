"""Turns a chassis into the numbers that kernels read."""

from __future__ import annotations

from functools import lru_cache

from motorpool.sim.maths.scalars import length
from motorpool.sim.specs import Axle, BodySpec, Chassis, Deck, Handling, Rail
from motorpool.sim.state import ChassisParams

# A boat has no axles, and turns as if it had two this far apart, as a share of its length.
_WHEELBASE_SHARE = 0.6
_LEAST_WHEELBASE = 0.01
# An engine breathes at this share of the body's height.
_INTAKE_SHARE = 0.6


def params_of(chassis: Chassis) -> ChassisParams:
    rail = chassis.rail if chassis.model == "rail" else None
    return _params(chassis.body, chassis.handling, chassis.axles, rail, chassis.deck)


@lru_cache(maxsize=1024)
def _params(
    body: BodySpec,
    handling: Handling,
    axles: tuple[Axle, ...],
    rail: Rail | None,
    deck: Deck | None,
) -> ChassisParams:
    params = ChassisParams()
    for name in ChassisParams.__annotations__:
        for source in (body, handling, rail):
            if getattr(source, name, None) is not None:
                setattr(params, name, getattr(source, name))
    params.half_length = (rail.car_length if rail else body.length) / 2
    params.half_width = body.width / 2
    params.intake_height = _INTAKE_SHARE * body.height
    params.bed_height = body.height
    if deck is not None:
        params.bed_height, front, _, params.ramp_length = deck.sized(body)
        params.cab_length = body.length / 2 - front
    params.radius = length(params.half_length + params.ramp_length, params.half_width)
    if body.obstacle_radius is None:
        params.obstacle_radius = min(params.half_length, params.half_width)
    offsets = [axle.offset for axle in axles] or [0.0]
    spread = max(offsets) - min(offsets)
    params.wheelbase = spread if spread >= _LEAST_WHEELBASE else body.length * _WHEELBASE_SHARE
    return params


def yaw_inertia_of(body: BodySpec) -> float:
    """The stated inertia, or a solid box's."""
    return (
        body.yaw_inertia or body.mass * (body.length * body.length + body.width * body.width) / 12
    )


def wheel_sides(chassis: Chassis) -> list[tuple[int, int]]:
    """Each wheel's axle and side: -1 for left, 1 for right, and 0 for a lone wheel."""
    return [
        (index, side)
        for index, axle in enumerate(chassis.axles)
        for side in ((-1, 1) if axle.track else (0,))
    ]
