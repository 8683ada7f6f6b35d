"""The contact events of a step. The kernel collects them, and they are delivered after it."""

from typing import NamedTuple

from motorpool.common.vectors import Vec3


class WallContact(NamedTuple):
    """A wall took `speed` from a body. `what` is "bounds", "terrain", or a box's or mesh's name."""

    slot: int
    speed: float
    position: Vec3
    normal: Vec3
    what: str


class VehicleContact(NamedTuple):
    """Two bodies met at a closing speed of `magnitude`. The first has the lower entity id."""

    slot_a: int
    slot_b: int
    magnitude: float


class Impact(NamedTuple):
    """A dynamics body struck "ground", a "wall" or a "vehicle". The vectors are in its frame."""

    slot: int
    position: Vec3
    velocity: Vec3
    hard: bool
    what: str


class Submersion(NamedTuple):
    """Water closed over a body's engine, or left it."""

    slot: int
    submerged: bool


Event = WallContact | VehicleContact | Impact | Submersion
