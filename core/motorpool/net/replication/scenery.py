"""Packs a zone's heights, surfaces and mesh at full detail, for clients that draw it in 3D."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.json import encode

from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.settings import MeshSpec
from motorpool.sim.world import SimWorld
from motorpool.sim.world.baking import mesh_faces
from motorpool.sim.world.layout import Grid

_ALIGNMENT = 4


def pack_scenery(world: SimWorld, zone: int, files: Mapping[str, bytes]) -> bytes:
    """The length of a JSON header, the header, and then the arrays that it describes."""
    spec, baked = world.specs[world.zone_names[zone]], world.views.zones[zone]
    header: dict[str, Any] = dict.fromkeys(("heights", "surfaces", "mesh"))
    body = bytearray()

    def add(name: str, array: Array, **fields: Any) -> None:
        header[name] = {**fields, "offset": len(body)}
        body.extend(_padded(array.tobytes()))

    if baked.height_grid:
        grid = world.views.grids[baked.height_grid]
        levels = cells_of(grid, raw(world.terrain.heights)).ravel()
        # Differences compress far better than the levels do.
        rises = np.diff(levels, prepend=np.uint16(0)).astype("<u2")
        scale = {"low": grid.low, "metres_per_level": grid.metres_per_level}
        add("heights", rises, **_placing(grid, shared_edge=1), **scale)
    if baked.surface_grid:
        grid = world.views.grids[baked.surface_grid]
        add("surfaces", cells_of(grid, raw(world.terrain.surface_ids)), **_placing(grid))
    if spec.mesh is not None:
        mesh = MeshSpec(file=spec.mesh) if isinstance(spec.mesh, str) else spec.mesh
        faces = mesh_faces(files.__getitem__, mesh)
        add("mesh", faces.astype("<f4"), triangles=len(faces), surface=mesh.surface)
    text = _padded(encode(header))
    return len(text).to_bytes(4, "little") + text + body


def area_of(grid: Grid, shared_edge: int = 0) -> tuple[float, float, float, float]:
    width = (grid.columns - shared_edge) / grid.columns_per_metre
    return grid.x, grid.z, grid.x + width, grid.z + (grid.rows - shared_edge) / grid.rows_per_metre


def cells_of(grid: Grid, values: Array) -> Array:
    return values[grid.first : grid.first + grid.rows * grid.columns].reshape(-1, grid.columns)


def _placing(grid: Grid, shared_edge: int = 0) -> dict[str, Any]:
    return {"area": area_of(grid, shared_edge), "columns": grid.columns, "rows": grid.rows}


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % _ALIGNMENT)
