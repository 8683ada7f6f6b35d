"""The world that a simulation runs in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf

from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.sim.records import table, view, views
from motorpool.sim.settings import SpawnPoint, SurfaceSpec, ZoneSpec
from motorpool.sim.world.layout import Surface, Terrain, Zone


class World:
    """Zones, baked once and never changed, so simulations can share them."""

    def __init__(
        self,
        zones: Mapping[str, ZoneSpec],
        surfaces: Mapping[str, SurfaceSpec],
        read: Callable[[str], bytes],
    ) -> None:
        self.specs = dict(zones) or {"main": ZoneSpec()}
        self.surfaces = dict(surfaces)
        self.zone_names = tuple(self.specs)
        self._indices = {name: index for index, name in enumerate(self.zone_names)}
        self.obstacle_names = ["bounds"]
        zone_table, surface_table = table(Zone, len(self.specs)), table(Surface, 256)
        for zone, spec in zip(view(zone_table), self.specs.values(), strict=True):
            zone.min_x, zone.min_z, zone.max_x, zone.max_z = spec.bounds or (-inf, -inf, inf, inf)
        surface_table[:] = (1.0, 1.0, 1.0, 1.0, 0.0)
        for s in surfaces.values():
            surface_table[s.id] = (s.speed, s.acceleration, s.grip, s.steering, s.drag)
        self.terrain = Terrain(zone_table, surface_table)
        self.views = views(self.terrain)

    def zone_index(self, zone: str) -> int:
        if zone not in self._indices:
            hint = did_you_mean(zone, self.zone_names, f"There are: {', '.join(self.zone_names)}.")
            raise MotorpoolError(f'There is no zone "{zone}".{hint}')
        return self._indices[zone]

    def spawn_points(self, zone: str) -> tuple[SpawnPoint, ...]:
        self.zone_index(zone)
        return self.specs[zone].spawn_points
