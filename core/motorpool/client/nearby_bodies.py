"""Finds the nearby vehicles that a predicted vehicle may collide with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from motorpool.client.mirror import Mirror
from motorpool.common.vectors import Quat, Vec3

# A train is found by its locomotive, which may be this far from its last car.
_LONGEST_TRAIN = 250.0


class Neighbour(NamedTuple):
    """A nearby vehicle, or one car of a train. `kind` is its kind's name."""

    id: int
    kind: str
    position: Vec3
    rotation: Quat
    velocity: Vec3


class NeighbourSource(Protocol):
    def __call__(
        self, own: int, zone: str, x: float, z: float, radius: float, tick: int, /
    ) -> Iterable[Neighbour]:
        """The vehicles within `radius` as of `tick`, by id, without the one whose id is `own`."""


def neighbours_in(
    mirror: Mirror, own: int, zone: str, x: float, z: float, radius: float, tick: int
) -> Iterator[Neighbour]:
    """Find neighbours in a mirror. With `mirror` bound, it is the default NeighbourSource."""
    ahead = (tick - mirror.tick) / mirror._hz
    near = {vehicle.id: vehicle for vehicle in mirror.near(x, z, radius)}
    if mirror.map.get("tracks"):
        near |= {v.id: v for v in mirror.near(x, z, radius + _LONGEST_TRAIN) if v.track is not None}
    load: int | None = own
    while load is not None:
        near.pop(load, None)
        load = mirror.vehicles[load].towing if load in mirror.vehicles else None
    for id, vehicle in sorted(near.items()):
        velocity = mirror.velocity_of(vehicle)
        for position, rotation in mirror.cars_of(vehicle):
            now = Vec3(*(at + speed * ahead for at, speed in zip(position, velocity, strict=True)))
            if abs(complex(now.x - x, now.z - z)) <= radius:
                yield Neighbour(id, vehicle.kind, now, rotation, velocity)
