"""Builds the `map` message of each zone, and the `geometry` message for prediction."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from motorpool.net.http.downloads import Downloads
from motorpool.net.replication.scenery import area_of, cells_of, pack_scenery
from motorpool.protocol.frames import message
from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.settings import SimSettings
from motorpool.sim.world import SimWorld
from motorpool.sim.world.ground import highest_ground
from motorpool.sim.world.layout import Grid
from motorpool.sim.world.wall_distance import floor_outline

_MOST_CELLS = 512
# A mesh is probed point by point, in Python.
_MESH_CELLS = 128
_MOST_WALLS = 20_000
_MOST_TRACK_POINTS = 2000
_SKY = 1e9


class MapMessages:
    """Builds each message once. The terrain never changes, so any thread may use this."""

    def __init__(
        self,
        world: SimWorld,
        settings: SimSettings,
        files: Mapping[str, bytes],
        downloads: Downloads,
    ) -> None:
        self._world = world
        self._settings = settings
        self._files = dict(files)
        self._scenery = {
            zone: downloads.publish(partial(pack_scenery, world, zone, self._files))
            for zone, spec in enumerate(world.specs.values())
            if spec.heightmap or spec.surfaces or spec.mesh
        }
        self.map_of = cache(self._draw)
        self.geometry = cache(self._geometry)

    def _geometry(self, with_water: bool) -> bytes:
        """A client of revision 0 refuses a zone that has a water level."""
        zones = self._world.specs
        if not with_water:
            zones = {name: replace(zone, water_level=UNSET) for name, zone in zones.items()}
        return message(
            "geometry",
            release=version("motorpool"),
            sim=self._settings,
            zones=zones,
            surfaces=self._world.surfaces,
            files=self._files,
        )

    def _draw(self, zone: int) -> bytes:
        world = self._world
        name = world.zone_names[zone]
        spec = world.specs[name]
        return message(
            "map",
            zone=name,
            bounds=spec.bounds,
            water_level=None if spec.water_level is UNSET else spec.water_level,
            lowest=world.views.zones[zone].lowest,
            boxes=spec.boxes,
            walls=self._mesh_walls(zone),
            heights=self._mesh_heights(zone) if spec.mesh else self._heights(zone),
            surfaces=self._surfaces(zone),
            surface_names={surface.id: name for name, surface in world.surfaces.items()},
            tracks=[self._track(*named) for named in world.tracks(name).items()],
            spawn_points=spec.spawn_points,
            scenery=self._scenery[zone].url if zone in self._scenery else None,
        )

    def _heights(self, zone: int) -> dict[str, Any] | None:
        views = self._world.views
        if not (index := views.zones[zone].height_grid):
            return None
        grid = views.grids[index]
        levels = _thinned(grid, raw(self._world.terrain.heights))
        return _relief(area_of(grid, shared_edge=1), grid.low + levels * grid.metres_per_level)

    def _mesh_heights(self, zone: int) -> dict[str, Any] | None:
        views = self._world.views
        if not (index := views.zones[zone].floor_grid):
            return self._heights(zone)
        bounds = self._world.specs[self._world.zone_names[zone]].bounds
        area = bounds or self._floor_area(views.grids[index])
        shares = (np.arange(_MESH_CELLS) + 0.5) / _MESH_CELLS
        xs, zs = ((area[i] + shares * (area[i + 2] - area[i])).tolist() for i in (0, 1))
        heights = np.array([[highest_ground(views, zone, x, _SKY, z)[0] for x in xs] for z in zs])
        return _relief(area, np.where(np.isfinite(heights), heights, views.zones[zone].lowest))

    def _floor_area(self, grid: Grid) -> tuple[float, ...]:
        """Around the mesh's floors. The boxes are sent whole, and a far one would blur the rest."""
        floors: Any = raw(self._world.terrain.floors)[self._filed_in(grid)].view(np.recarray)
        floors = floors[floors.thickness == 0.0]
        if not len(floors):
            return area_of(grid)
        x, z = np.transpose(floor_outline(floors), (1, 0, 2))
        return float(x.min()), float(z.min()), float(x.max()), float(z.max())

    def _filed_in(self, grid: Grid) -> Array:
        cells = raw(self._world.terrain.cells)
        return np.unique(cells[cells[grid.first] : cells[grid.first + grid.columns * grid.rows]])

    def _surfaces(self, zone: int) -> dict[str, Any] | None:
        views = self._world.views
        if not (index := views.zones[zone].surface_grid):
            return None
        grid = views.grids[index]
        return _picture(area_of(grid), _thinned(grid, raw(self._world.terrain.surface_ids)))

    def _mesh_walls(self, zone: int) -> list[list[float]]:
        terrain = self._world.terrain
        grid = self._world.views.grids[self._world.views.zones[zone].wall_grid]
        if not grid.columns:
            return []
        walls = raw(terrain.walls)[self._filed_in(grid)]
        walls = walls[~walls["solid"]]
        walls = walls[np.argsort(-walls["half_along"], kind="stable")[:_MOST_WALLS]]
        dx, dz = walls["along_x"] * walls["half_along"], walls["along_z"] * walls["half_along"]
        ends = np.stack([walls["x"] - dx, walls["z"] - dz, walls["x"] + dx, walls["z"] + dz], 1)
        lines: list[list[float]] = np.unique(ends.round(2), axis=0).tolist()
        return lines

    def _track(self, name: str, index: int) -> dict[str, Any]:
        track, line = self._world.views.tracks[index], self._world.track_line(index)
        line = line[_evenly(len(line), _MOST_TRACK_POINTS)]
        points = np.stack([line[field] for field in ("distance", "x", "y", "z")], 1).round(3)
        return {"name": name, "loop": track.loop, "length": track.length, "points": points.tolist()}


def _evenly(count: int, most: int) -> Array:
    places: Array = np.linspace(0, count - 1, min(count, most)).round().astype(int)
    return places


def _thinned(grid: Grid, values: Array) -> Array:
    cells = cells_of(grid, values)
    kept: Array = cells[np.ix_(*(_evenly(count, _MOST_CELLS) for count in cells.shape))]
    return kept


def _relief(area: tuple[float, ...], heights: Array) -> dict[str, Any]:
    low, high = float(heights.min()), float(heights.max())
    levels = ((heights - low) * (255 / ((high - low) or 1))).round()
    return {**_picture(area, levels), "low": low, "high": high}


def _picture(area: tuple[float, ...], cells: Array) -> dict[str, Any]:
    rows, columns = cells.shape
    data = cells.astype(np.uint8).tobytes()
    return {"area": area, "columns": columns, "rows": rows, "data": data}
