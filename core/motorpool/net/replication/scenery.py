"""Packs a zone's heights, surfaces and mesh at full detail, for clients that draw it in 3D."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.json import encode

from motorpool.common.errors import FileError
from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.settings import MeshSpec
from motorpool.sim.world import SimWorld
from motorpool.sim.world.baking import mesh_faces
from motorpool.sim.world.files import MAX_COORDINATE, MAX_FILE_BYTES, MAX_TRIANGLES, is_gltf
from motorpool.sim.world.gltf.container import Container
from motorpool.sim.world.gltf.materials import Materials
from motorpool.sim.world.gltf.scene import SceneReader
from motorpool.sim.world.gltf.schema import Damaged, Primitive
from motorpool.sim.world.layout import Grid

log = logging.getLogger("motorpool.net")

_ALIGNMENT = 4
_OPAQUE = 0xFF << 24


def pack_scenery(world: SimWorld, zone: int, files: Mapping[str, bytes]) -> bytes:
    """The length of a JSON header, the header, and then the arrays that it describes."""
    spec, baked = world.specs[world.zone_names[zone]], world.views.zones[zone]
    header: dict[str, Any] = dict.fromkeys(("heights", "surfaces", "mesh", "colors"))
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
        if is_gltf(mesh.file) and (colors := _colors_of(files, mesh.file)).any():
            add("colors", colors.astype("<u4"))
    text = _padded(encode(header))
    return len(text).to_bytes(4, "little") + text + body


def _colors_of(files: Mapping[str, bytes], path: str) -> Array:
    """0xFFRRGGBB for each triangle of a glTF file, or 0 for one that has no colour."""

    def colors(primitive: Primitive, places: Array) -> Array:
        if primitive.material is None and primitive.attributes.color_0 is None:
            return np.zeros(len(places) // 3, np.int64)
        return materials.colors(primitive, places) | _OPAQUE

    try:
        container = Container(files.__getitem__, path, MAX_FILE_BYTES)
        materials = Materials(container)
        return SceneReader(container, MAX_TRIANGLES, MAX_COORDINATE).per_triangle(colors)
    # The map's shape is whole, and a fault in its looks must not hide that.
    except (Damaged, FileError, KeyError) as error:
        log.warning("%s is drawn without its colours: %s", path, error)
        return np.zeros(0)


def area_of(grid: Grid, shared_edge: int = 0) -> tuple[float, float, float, float]:
    width = (grid.columns - shared_edge) / grid.columns_per_metre
    return grid.x, grid.z, grid.x + width, grid.z + (grid.rows - shared_edge) / grid.rows_per_metre


def cells_of(grid: Grid, values: Array) -> Array:
    return values[grid.first : grid.first + grid.rows * grid.columns].reshape(-1, grid.columns)


def _placing(grid: Grid, shared_edge: int = 0) -> dict[str, Any]:
    return {"area": area_of(grid, shared_edge), "columns": grid.columns, "rows": grid.rows}


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % _ALIGNMENT)
