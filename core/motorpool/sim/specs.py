"""What the sim needs to know about a kind of vehicle. Importing this loads no kernel."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(ge=1e-6, le=1e9)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Signed = Annotated[float, Meta(ge=-1e3, le=1e3)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Layers = Annotated[int, Meta(ge=0, le=0xFFFFFFFF)]

ALL_LAYERS = 0xFFFFFFFF


class Body(Struct, frozen=True, kw_only=True):
    """Mass and shape, in kilograms and metres."""

    mass: Positive = 1200.0
    length: Positive = 4.2
    width: Positive = 1.8
    height: Positive = 1.4
    yaw_inertia: Positive | None = None
    cog_height: Positive = 0.55
    layer: Layers = 1
    contact_mask: Layers = ALL_LAYERS
    obstacle_mask: Layers = ALL_LAYERS
    obstacle_radius: NonNegative | None = None
    step_height: NonNegative = 0.4
    ride_height: Signed = 0.0


class Axle(Struct, frozen=True, kw_only=True):
    """One axle. A `track` of 0 gives it a single wheel."""

    offset: Signed = 0.0
    track: NonNegative = 1.5
    wheel_radius: Positive = 0.32
    steer_max: Signed = 0.0
    driven: bool = False
    cornering_stiffness: Positive | None = None


class Handling(Struct, frozen=True, kw_only=True):
    """How a planar vehicle answers its controls, in metres, seconds and radians."""

    max_speed: NonNegative = 30.0
    max_reverse_speed: NonNegative = 8.0
    acceleration: NonNegative = 6.0
    braking: NonNegative = 10.0
    steer_at_rest: NonNegative = 0.55
    steer_at_max_speed: NonNegative = 0.12
    grounded: bool = True
    coasting: NonNegative = 1.5
    drag: NonNegative = 0.05
    grip: NonNegative = 8.0
    handbrake: NonNegative = 8.0
    handbrake_grip: Fraction = 0.25
    steer_rate: Positive = 5.0
    drive_rate: Positive = 10.0
    pivot_rate: NonNegative = 0.0
    flat_tire_speed: Fraction = 0.25
    flat_tire_grip: Fraction = 0.4
    flat_tire_pull: Fraction = 0.1


class Rail(Struct, frozen=True, kw_only=True):
    """The linked cars of a train, the locomotive included."""

    cars: Annotated[int, Meta(ge=1, le=19)] = 1
    car_length: Positive = 11.0


class Chassis(Struct, frozen=True, kw_only=True):
    """The part of a kind that moves. Each field is a key or table of the kind's TOML file."""

    model: Literal["planar", "dynamics", "rail"] = "planar"
    body: Body = Body()
    handling: Handling = Handling()
    rail: Rail = Rail()
    axles: tuple[Axle, ...] = (Axle(offset=1.3, steer_max=0.55), Axle(offset=-1.3, driven=True))

    @property
    def wheel_count(self) -> int:
        return sum(2 if axle.track else 1 for axle in self.axles)
