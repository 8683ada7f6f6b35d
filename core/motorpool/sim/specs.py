"""`Chassis`: the physical settings of a kind of vehicle. Importing this loads no kernel."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from motorpool.sim.craft.specs import (
    MAX_WINGS,
    EnvelopeSpec,
    FlightSpec,
    HullSpec,
    PropellerSpec,
    RotorSpec,
    WingSpec,
)
from motorpool.sim.dynamics.specs import Dynamics, TireSpec

Positive = Annotated[float, Meta(ge=1e-6, le=1e9)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Signed = Annotated[float, Meta(ge=-100, le=100)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Layers = Annotated[int, Meta(ge=0, le=0xFFFFFFFF)]
Size = Annotated[float, Meta(ge=0.01, le=200)]
Distance = Annotated[float, Meta(ge=0, le=200)]
Speed = Annotated[float, Meta(ge=0, le=1000)]
Rate = Annotated[float, Meta(ge=0, le=1000)]
PositiveRate = Annotated[float, Meta(ge=0.001, le=1000)]
Lock = Annotated[float, Meta(ge=0, le=1.5)]
Inertia = Annotated[float, Meta(ge=0.001, le=1e12)]

ALL_LAYERS = 0xFFFFFFFF
# A ramp is this many times as long as it is high, so that a low nose clears it.
_RAMP_RUN = 4.0


class BodySpec(Struct, frozen=True, kw_only=True):
    """Mass and shape, in kilograms and metres."""

    mass: Annotated[float, Meta(ge=0.1, le=1e8)] = 1200.0
    length: Size = 4.2
    width: Size = 1.8
    height: Size = 1.4
    yaw_inertia: Inertia | None = None
    pitch_inertia: Inertia | None = None
    roll_inertia: Inertia | None = None
    cog_height: Size = 0.55
    layer: Layers = 1
    contact_mask: Layers = ALL_LAYERS
    obstacle_mask: Layers = ALL_LAYERS
    obstacle_radius: Distance | None = None
    step_height: Distance = 0.4
    ride_height: Signed = 0.0


class Axle(Struct, frozen=True, kw_only=True):
    """One axle. A `track` of 0 gives it a single wheel."""

    offset: Signed = 0.0
    track: Distance = 1.5
    wheel_radius: Size = 0.32
    steer_max: Annotated[float, Meta(ge=-1.5, le=1.5)] = 0.0
    driven: bool = False
    cornering_stiffness: Positive | None = None
    spring: Positive | None = None
    damper: NonNegative | None = None
    anti_roll: NonNegative | None = None
    wheel_inertia: Inertia | None = None
    tire: TireSpec | None = None


class Handling(Struct, frozen=True, kw_only=True):
    """How a planar vehicle answers its controls, in metres, seconds and radians."""

    max_speed: Speed = 30.0
    max_reverse_speed: Speed = 8.0
    acceleration: Rate = 6.0
    braking: Rate = 10.0
    steer_at_rest: Lock = 0.55
    steer_at_max_speed: Lock = 0.12
    grounded: bool = True
    coasting: Rate = 1.5
    drag: Rate = 0.05
    grip: Rate = 8.0
    handbrake: Rate = 8.0
    handbrake_grip: Fraction = 0.25
    steer_rate: PositiveRate = 5.0
    drive_rate: PositiveRate = 10.0
    pivot_rate: Rate = 0.0
    flat_tire_speed: Fraction = 0.25
    flat_tire_grip: Fraction = 0.4
    flat_tire_pull: Fraction = 0.1
    pivot_share_at_max_speed: Annotated[float, Meta(ge=0, le=10)] = 1.0
    skid_steering: bool = False


class Rail(Struct, frozen=True, kw_only=True):
    """The linked cars of a train, the locomotive included."""

    cars: Annotated[int, Meta(ge=1, le=19)] = 1
    car_length: Size = 11.0


class Deck(Struct, frozen=True, kw_only=True):
    """A flat bed from the tail to the cab, and a ramp that reaches the ground behind the tail."""

    height: Size | None = None
    cab_length: Distance | None = None
    ramp_length: Distance | None = None

    def sized(self, body: BodySpec) -> SizedDeck:
        cab = min(body.length / 4 if self.cab_length is None else self.cab_length, body.length)
        height = min(self.height or (body.height / 3 if cab else body.height), body.height)
        ramp = _RAMP_RUN * height if self.ramp_length is None else self.ramp_length
        return SizedDeck(height, body.length / 2 - cab, -body.length / 2, ramp)


class SizedDeck(NamedTuple):
    """In the body's frame: `front` and `rear` are the bed's ends, along z."""

    height: float
    front: float
    rear: float
    ramp_length: float


class HitchSpec(Struct, frozen=True, kw_only=True):
    """A trailer's coupling. `max_angle` is how far it can fold against its tower."""

    offset: Size | None = None
    height: Size | None = None
    max_angle: Annotated[float, Meta(ge=0.1, le=3)] = 1.3

    def reach(self, body: BodySpec) -> float:
        """How far the coupling is ahead of the middle. The drawbar lets the corners clear."""
        return self.offset or (body.length + body.width) / 2


class Chassis(Struct, frozen=True, kw_only=True):
    """The part of a kind that moves. Each field is a key or table of the kind's TOML file."""

    model: Literal["planar", "dynamics", "rail"] = "planar"
    body: BodySpec = BodySpec()
    handling: Handling = Handling()
    rail: Rail = Rail()
    dynamics: Dynamics = Dynamics()
    axles: tuple[Axle, ...] = (Axle(offset=1.3, steer_max=0.55), Axle(offset=-1.3, driven=True))
    deck: Deck | None = None
    hull: HullSpec | None = None
    wings: Annotated[tuple[WingSpec, ...], Meta(max_length=MAX_WINGS)] = ()
    rotor: RotorSpec | None = None
    envelope: EnvelopeSpec | None = None
    propeller: PropellerSpec | None = None
    flight: FlightSpec = FlightSpec()
    hitch: HitchSpec | None = None

    @property
    def flies(self) -> bool:
        return self.model == "dynamics" and bool(self.wings or self.rotor or self.envelope)

    @property
    def wheel_count(self) -> int:
        return sum(2 if axle.track else 1 for axle in self.axles)


def is_craft(chassis: Chassis) -> bool:
    """Whether air or water holds it up, as it moves now."""
    return chassis.flies or (chassis.model == "dynamics" and chassis.hull is not None)


def is_trailer(chassis: Chassis) -> bool:
    return chassis.model == "dynamics" and chassis.hitch is not None


def drives_wheels(chassis: Chassis) -> bool:
    return any(axle.driven for axle in chassis.axles)
