"""Circles on the ground, which a server's owner lists in a plugin's settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import hypot
from typing import Any

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.api.world import World

_NUMBERS = ("x", "z", "radius")


@dataclass(frozen=True, slots=True)
class Circle:
    """`thing in circle` asks whether a vehicle or a player is inside it, at any height."""

    name: str
    zone: str
    x: float
    z: float
    radius: float
    _world: World = field(repr=False, compare=False)

    @property
    def center(self) -> Vec3:
        """Its middle, on the ground."""
        height = self._world.ground_height(self.x, self.z, zone=self.zone)
        return Vec3(self.x, height or 0.0, self.z)

    def __contains__(self, thing: Vehicle | Player) -> bool:
        if not isinstance(thing, (Vehicle, Player)):
            raise validation.wrong("What is in a circle", "a vehicle or a player", thing)
        x, _, z = thing.position
        return hypot(x - self.x, z - self.z) <= self.radius and thing.zone == self.zone


def circles_in(tables: Any, setting: str, world: World) -> list[Circle]:
    """A table with no zone makes a circle in each. A zone that the world lacks is kept as it is."""
    if not isinstance(tables, Sequence) or not all(map(_is_circle, tables)):
        raise MotorpoolError(
            f"ctx.circles: the setting {setting} must be a list of tables with x, z and radius, "
            'such as [{ name = "town", zone = "", x = 0.0, z = 0.0, radius = 5.0 }].'
        )
    return [
        Circle(table.get("name", ""), zone, table["x"], table["z"], table["radius"], world)
        for table in tables
        for zone in ([table["zone"]] if table.get("zone") else world.zones)
    ]


def _is_circle(table: Any) -> bool:
    return isinstance(table, Mapping) and all(type(table.get(k)) in (int, float) for k in _NUMBERS)
