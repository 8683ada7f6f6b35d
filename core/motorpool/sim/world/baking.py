"""Bakes zones into the arrays that kernels read."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np
from msgspec import UNSET

from motorpool.common.errors import FileError, MotorpoolError, did_you_mean
from motorpool.sim.record_arrays import Array, dtype_of, numbers, table
from motorpool.sim.settings import HeightmapSpec, MeshSpec, SurfaceMapSpec, SurfaceSpec, ZoneSpec
from motorpool.sim.world import files, filing, images, shapes
from motorpool.sim.world.layout import (
    BUILT_IN_OBSTACLES,
    Floor,
    Grid,
    Surface,
    Terrain,
    Track,
    TrackPoint,
    Wall,
    Zone,
)

MAX_BAKED_BYTES = 512 << 20
# Water that the floor of a zone would hide is open sea, and this deep.
_OPEN_WATER_DEPTH = 20.0
_NEUTRAL = (1.0, 1.0, 1.0, 1.0, 0.0)
_TOP_TRIANGLES = [[0, 1, 2], [0, 2, 3]]


class TerrainBuilder:
    """Collects each array in parts, zone by zone."""

    def __init__(self, surfaces: Mapping[str, SurfaceSpec], read: files.Reader) -> None:
        self._surfaces = surfaces
        self._read = read
        self._zone, self._bytes = "", 0
        self.obstacles = {name: index for index, name in enumerate(BUILT_IN_OBSTACLES)}
        self._parts: dict[str, list[Array]] = {
            "zones": [table(Zone, 0)],
            "grids": [table(Grid, 1)],
            "surfaces": [_surface_table(surfaces)],
            "heights": [numbers(np.uint16, 0)],
            "surface_ids": [numbers(np.uint8, 0)],
            "cells": [numbers(np.int32, 0)],
            "walls": [table(Wall, 0)],
            "floors": [table(Floor, 0)],
            "tracks": [table(Track, 0)],
            "track_points": [table(TrackPoint, 0)],
        }

    def finish(self) -> Terrain:
        joined: dict[str, Any] = {
            name: np.concatenate(parts, dtype=parts[0].dtype) for name, parts in self._parts.items()
        }
        return Terrain(**joined)

    def add_zone(self, name: str, spec: ZoneSpec) -> list[int]:
        """Bake a zone, and return the indices of its tracks."""
        self._zone = name
        walls, floors, floor_corners = self._solids(name, spec)
        lowest = min(walls["low"].min(initial=0.0), floor_corners[:, :, 1].min(initial=0.0))
        undersides = floor_corners[:, :, 1].max(axis=1) - floors["thickness"]
        water_level = -inf if spec.water_level is UNSET else spec.water_level
        if -inf < water_level <= lowest:
            lowest = water_level - _OPEN_WATER_DEPTH
        height_grid, cliff_grid = self._heightmap(spec)
        self._add_row(
            "zones",
            *(spec.bounds or (-inf, -inf, inf, inf)),
            lowest,
            height_grid,
            self._surface_map(spec),
            self._index(self._add("walls", walls), shapes.box_corners(walls)),
            self._index(self._add("floors", floors), floor_corners, undersides),
            cliff_grid,
            water_level,
        )
        tracks = []
        for number, track in enumerate(spec.tracks, 1):
            points = shapes.track_points(track)
            if len(points) < 2:
                raise MotorpoolError(
                    f'Track {number} of zone "{name}" has no length. Give it two different points.'
                )
            row = self._add("track_points", points), len(points), points["distance"][-1], track.loop
            tracks.append(self._add_row("tracks", *row))
        return tracks

    def _solids(self, name: str, spec: ZoneSpec) -> tuple[Array, Array, Array]:
        """The walls, the floors, and the floors' corners, of the boxes and the mesh."""
        walls = shapes.box_walls(spec.boxes)
        walls["what"] = [self._obstacle(box.name) for box in spec.boxes]
        triangles = shapes.box_corners(walls)[:, _TOP_TRIANGLES].reshape(-1, 3, 3)
        owners = table(Floor, len(walls))
        owners["surface"] = [self._surface_id(name, box.surface) for box in spec.boxes]
        owners["thickness"] = walls["high"] - walls["low"]
        owners["layer"], owners["what"] = walls["layer"], walls["what"]
        owner = np.repeat(np.arange(len(walls)), 2)
        if spec.mesh is not None:
            mesh = MeshSpec(file=spec.mesh) if isinstance(spec.mesh, str) else spec.mesh
            faces = mesh_faces(self._read, mesh)
            if np.abs(faces).max() > files.MAX_COORDINATE:
                limit = f"{files.MAX_COORDINATE:,.0f} m"
                raise FileError(mesh.file, f"it reaches past {limit}. Lower its scale or offset.")
            steep = shapes.triangle_walls(faces[shapes.classify(faces)[1]])
            steep["layer"], steep["what"] = mesh.layer, self._obstacle(mesh.name)
            walls = np.concatenate([walls, steep], dtype=walls.dtype)
            triangles = np.concatenate([triangles, faces])
            whole = table(Floor, 1)
            whole["surface"] = self._surface_id(name, mesh.surface)
            whole["layer"], whole["what"] = mesh.layer, self._obstacle(mesh.name)
            owner = np.append(owner, np.full(len(faces), len(owners)))
            owners = np.concatenate([owners, whole], dtype=owners.dtype)
        gentle = shapes.classify(triangles)[0]
        floors = owners[owner[gentle]]
        shapes.shape_floors(floors, triangles[gentle])
        return walls, floors, triangles[gentle]

    def _heightmap(self, zone: ZoneSpec) -> tuple[int, int]:
        """The grids of the heights, and of where cliffs are."""
        if zone.heightmap is None:
            return 0, 0
        spec = zone.heightmap
        spec = HeightmapSpec(file=spec) if isinstance(spec, str) else spec
        heights = files.read_heights(self._read, spec.file)
        scale = spec.low, (spec.high - spec.low) / images.WHITE
        # Heights are samples at corners, so the first and last lie on the area's edges.
        height_grid = self._image("heights", heights, spec.area or zone.bounds, 1, scale)
        x, z, across, down = self._parts["grids"][-1][0].item()[:4]
        near, (wide, deep) = shapes.near_cliffs(heights, across, down, scale[1])
        rows, columns = near.shape
        first = self._add("surface_ids", near.ravel())
        blocks = x, z, across / wide, down / deep, columns, rows, first
        return height_grid, self._add_grid(*blocks)

    def _surface_map(self, zone: ZoneSpec) -> int:
        if zone.surfaces is None:
            return 0
        spec = zone.surfaces
        spec = SurfaceMapSpec(file=spec) if isinstance(spec, str) else spec
        ids = files.read_surface_ids(self._read, spec.file)
        return self._image("surface_ids", ids, spec.area or zone.bounds)

    def _image(
        self,
        array: str,
        pixels: Array,
        area: tuple[float, ...] | None,
        shared_edge: int = 0,
        scale: tuple[float, float] = (0.0, 0.0),
    ) -> int:
        assert area is not None, "ZoneSpec checks this"
        min_x, min_z, max_x, max_z = area
        rows, columns = pixels.shape
        across = (columns - shared_edge) / (max_x - min_x)
        down = (rows - shared_edge) / (max_z - min_z)
        first = self._add(array, pixels.ravel())
        return self._add_grid(min_x, min_z, across, down, columns, rows, first, *scale)

    def _index(self, first_shape: int, corners: Array, undersides: Array | None = None) -> int:
        """File shapes, and return their plain grid. Floors give the tops of their undersides."""
        if not len(corners):
            return 0
        plain, filings = self._length("grids"), filing.file_shapes(corners)
        for number, filed in enumerate(filings):
            x, z, size, columns, rows, starts, lists = filed
            first, peaks = self._length("cells"), numbers(np.int32, 0)
            if undersides is not None:
                peaks = filing.highest_in_cells(filed, undersides)
            for part in (starts + first + len(starts) + len(peaks), peaks, lists + first_shape):
                self._add("cells", part.astype(np.int32))
            self._add_grid(
                *(x, z, 1 / size, 1 / size, columns, rows, first),
                peak=inf if undersides is None else undersides.max(),
                finer=0 if number else len(filings) - 1,
                wraps=number > 0,
            )
        return plain

    def _add_grid(self, *placing: float, **others: float) -> int:
        return self._add("grids", np.frombuffer(bytes(Grid(*placing, **others)), dtype_of(Grid)))

    def _obstacle(self, name: str) -> int:
        return self.obstacles.setdefault(name, len(self.obstacles))

    def _surface_id(self, zone: str, name: str | None) -> int:
        if name is None:
            return 0
        if name not in self._surfaces:
            hint = did_you_mean(name, self._surfaces, "Add a table for it under [surfaces].")
            raise MotorpoolError(f'Zone "{zone}" uses the unknown surface "{name}".{hint}')
        return self._surfaces[name].id

    def _length(self, array: str) -> int:
        return sum(len(part) for part in self._parts[array])

    def _add(self, array: str, part: Array) -> int:
        self._bytes += part.nbytes
        if self._bytes > MAX_BAKED_BYTES:
            raise MotorpoolError(
                f'With zone "{self._zone}", the world needs over {MAX_BAKED_BYTES >> 20} MB. '
                "Use smaller maps, or fewer zones."
            )
        first = self._length(array)
        self._parts[array].append(part)
        return first

    def _add_row(self, array: str, *values: object) -> int:
        return self._add(array, np.array([values], self._parts[array][0].dtype))


def mesh_faces(read: files.Reader, mesh: MeshSpec) -> Array:
    """A zone's triangles where they stand, with the shape (count, 3, 3)."""
    scales = [-mesh.scale if axis == mesh.mirror else mesh.scale for axis in "xyz"]
    faces: Array = files.read_triangles(read, mesh.file) * scales + mesh.offset
    return faces


def _surface_table(surfaces: Mapping[str, SurfaceSpec]) -> Array:
    rows: Array = table(Surface, 256)
    rows[:] = _NEUTRAL
    owners: dict[int, str] = {}
    for name, spec in surfaces.items():
        if owners.setdefault(spec.id, name) != name:
            raise MotorpoolError(
                f'Surfaces "{owners[spec.id]}" and "{name}" both have id {spec.id}. Change one.'
            )
        rows[spec.id] = tuple(getattr(spec, field) for field in Surface.__annotations__)
    return rows
