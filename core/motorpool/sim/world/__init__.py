"""Zones and their geometry: what vehicles stand on and run into."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.vectors import dot
from motorpool.sim.record_arrays import Array, raw, views
from motorpool.sim.settings import MAX_ZONES, SpawnPoint, SurfaceSpec, ZoneSpec
from motorpool.sim.world.baking import TerrainBuilder


class SimWorld:
    """Zones, baked once and never changed, so simulations can share them."""

    def __init__(
        self,
        zones: Mapping[str, ZoneSpec],
        surfaces: Mapping[str, SurfaceSpec],
        read: Callable[[str], bytes],
    ) -> None:
        if len(zones) > MAX_ZONES:
            raise MotorpoolError(f"There are over {MAX_ZONES} zones. Remove some from [zones].")
        self.specs = dict(zones) or {"main": ZoneSpec()}
        self.surfaces = dict(surfaces)
        self.zone_names = tuple(self.specs)
        self._indices = {name: index for index, name in enumerate(self.zone_names)}
        builder = TerrainBuilder(self.surfaces, read)
        self._tracks = [builder.add_zone(name, spec) for name, spec in self.specs.items()]
        self.track_names = [
            track.name or str(number)
            for spec in self.specs.values()
            for number, track in enumerate(spec.tracks, 1)
        ]
        self.obstacle_names = tuple(builder.obstacles)
        self.terrain = builder.finish()
        self.views = views(self.terrain)

    def zone_index(self, zone: str) -> int:
        if zone not in self._indices:
            hint = did_you_mean(zone, self.zone_names, f"There are: {', '.join(self.zone_names)}.")
            raise MotorpoolError(f'There is no zone "{zone}".{hint}')
        return self._indices[zone]

    def spawn_points(self, zone: str) -> tuple[SpawnPoint, ...]:
        self.zone_index(zone)
        return self.specs[zone].spawn_points

    def tracks(self, zone: str) -> dict[str, int]:
        """The zone's tracks by name, with the index that `track_line` takes."""
        return {self.track_names[index]: index for index in self._tracks[self.zone_index(zone)]}

    def track_line(self, index: int) -> Array:
        """A track's baked points, as records of `distance`, `x`, `y` and `z`."""
        track = self.views.tracks[index]
        return raw(self.terrain.track_points)[track.first : track.first + track.count]

    def nearest_track(
        self, zone_index: int, position: Triple, name: str | None
    ) -> tuple[int, float] | None:
        """The named track, or else the one that passes nearest, and the road position there."""
        tracks = self._tracks[zone_index]
        tracks = [index for index in tracks if self.track_names[index] == name] or tracks
        found = [(*self._nearest_on(index, position), index) for index in tracks]
        if not found:
            return None
        _, road_position, index = min(found)
        return index, road_position

    def _nearest_on(self, index: int, position: Triple) -> tuple[float, float]:
        line = self.track_line(index)
        runs: Any = [np.diff(line[axis]) for axis in "xyz"]
        offsets: Any = [
            np.clip(at, -1e9, 1e9) - line[axis][:-1]
            for at, axis in zip(position, "xyz", strict=True)
        ]
        lengths = np.diff(line["distance"])
        along = np.clip(dot(offsets, runs) / lengths, 0.0, lengths)
        misses: Any = [at - run * along / lengths for at, run in zip(offsets, runs, strict=True)]
        squares: Any = dot(misses, misses)
        piece = squares.argmin()
        return float(squares[piece]), float(line["distance"][piece] + along[piece])
