"""The tables of a kind that floats or flies, in SI units. Importing this loads no kernel.

A key whose default is None is worked out from the kind's `[body]` and `[handling]`.
"""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct

Metres = Annotated[float, Meta(ge=0.01, le=1000)]
Amount = Annotated[float, Meta(ge=0, le=1e10)]
Speed = Annotated[float, Meta(ge=0.1, le=1000)]
Efficiency = Annotated[float, Meta(ge=0.05, le=1)]

MAX_WINGS = 8
AIR_DENSITY, WATER_DENSITY = 1.225, 1000.0
_STALL_SHARE = 0.45


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class HullSpec(_Table, frozen=True, kw_only=True):
    """A watertight box on the body's underside. `max_speed` is its top speed in water."""

    length: Metres | None = None
    width: Metres | None = None
    height: Metres | None = None
    max_speed: Speed | None = None


class WingSpec(_Table, frozen=True, kw_only=True):
    """A wing, from tip to tip. The coefficients of `lift` and `drag` hold with the nose level."""

    area: Annotated[float, Meta(ge=0.01, le=1e5)] | None = None
    span: Metres | None = None
    lift: Annotated[float, Meta(ge=0, le=5)] = 0.25
    max_lift: Annotated[float, Meta(ge=0.1, le=5)] = 1.5
    drag: Annotated[float, Meta(ge=0.001, le=1)] = 0.03
    efficiency: Efficiency = 0.75

    def __post_init__(self) -> None:
        if self.lift >= self.max_lift:
            raise ValueError(f"max_lift must be above lift, which is {self.lift}")

    def usual_area(self, weight: float, top_speed: float) -> float:
        """The area with which it carries `weight` down to under half of the top speed."""
        slowest = _STALL_SHARE * max(top_speed, 1.0)
        return 2 * weight / (AIR_DENSITY * self.max_lift * slowest * slowest)


class PropellerSpec(_Table, frozen=True, kw_only=True):
    """`power` is the engine's, and `thrust` is the pull at rest."""

    power: Amount | None = None
    thrust: Amount | None = None
    efficiency: Efficiency = 0.8


class RotorSpec(_Table, frozen=True, kw_only=True):
    """`sink_rate` is how fast it comes down without power."""

    thrust: Amount | None = None
    climb_rate: Speed = 5.0
    sink_rate: Speed = 7.0


class EnvelopeSpec(_Table, frozen=True, kw_only=True):
    """`sink_rate` is how fast it comes down with its switch off."""

    climb_rate: Speed = 2.5
    sink_rate: Speed = 1.2


class FlightSpec(_Table, frozen=True, kw_only=True):
    """How an aircraft answers its controls, in radians and seconds."""

    assists: bool = True
    max_bank: Annotated[float, Meta(ge=0.05, le=1.3)] = 0.7
    turn_rate: Annotated[float, Meta(ge=0.01, le=10)] | None = None
