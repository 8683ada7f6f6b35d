"""Reads a zone's map files: heightmaps, surface maps and OBJ or glTF meshes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
from math import fsum

import numpy as np

from motorpool.common.errors import FileError
from motorpool.common.text import decode_text
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.vectors import cross, plus
from motorpool.sim.record_arrays import Array
from motorpool.sim.world.images import decode_grey_levels, decode_png

Reader = Callable[[str], bytes]
Face = tuple[int, int, int]
"""A triangle, as places in a list of vertices."""

MAX_FILE_BYTES = 64 << 20
MAX_TRIANGLES = 500_000
MAX_CORNERS = 1024
MAX_COORDINATE = 1e6


def read_heights(read: Reader, path: str) -> Array:
    """An image's grey levels, from 0 to `WHITE`."""
    pixels = decode_grey_levels(_read(read, path), path)
    if min(pixels.shape) < 2:
        raise FileError(path, "a heightmap needs at least 2 x 2 pixels. Make the image larger.")
    return pixels


def read_surface_ids(read: Reader, path: str) -> Array:
    pixels = decode_png(_read(read, path), path, keep_palette=True)
    if pixels.max() > 255:
        raise FileError(path, "surface ids run from 0 to 255. Save the image with 8 bits a pixel.")
    return pixels.astype(np.uint8)


def read_triangles(read: Reader, path: str) -> Array:
    """A mesh's triangles, with the shape (count, 3, 3)."""
    if not is_gltf(path):
        return _read_obj(read, path)

    from motorpool.sim.world.gltf.container import Container
    from motorpool.sim.world.gltf.scene import SceneReader
    from motorpool.sim.world.gltf.schema import Damaged

    try:
        container = Container(partial(_read, read), path, MAX_FILE_BYTES)
        return SceneReader(container, MAX_TRIANGLES, MAX_COORDINATE).triangles()
    except Damaged as error:
        raise FileError(path, f"{error}. Export the mesh again.") from None


def buffer_files(read: Reader, path: str) -> list[str]:
    """The files in which a mesh keeps its numbers. One that can't be read names none."""
    if not is_gltf(path):
        return []

    from motorpool.sim.world.gltf.container import Container
    from motorpool.sim.world.gltf.schema import Damaged

    try:
        return list(Container(partial(_read, read), path, MAX_FILE_BYTES).buffer_files())
    except (Damaged, FileError):
        return []


def is_gltf(path: str) -> bool:
    return path.lower().endswith((".gltf", ".glb"))


def _read_obj(read: Reader, path: str) -> Array:
    """trimesh would fill in concave faces, and name no line in errors."""
    # Only names and comments can be outside ASCII, and neither is used.
    text = decode_text(_read(read, path), path, errors="replace")
    vertices: list[Triple] = []
    faces: list[Face] = []
    joined = ""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].rstrip()
        if line.endswith("\\"):
            joined += line[:-1] + " "
            continue
        words, joined = (joined + line).split(), ""
        try:
            if words[:1] == ["v"]:
                vertices.append(_vertex(words[1:4]))
            elif words[:1] == ["f"]:
                if len(faces) + len(words) - 3 > MAX_TRIANGLES:
                    raise FileError(
                        path, f"it has over {MAX_TRIANGLES:,} triangles. Simplify it.", number
                    )
                faces += _face(words[1:], vertices)
        except ValueError:
            rule = (
                f"a vertex needs three numbers, each within {MAX_COORDINATE:,.0f} of zero"
                if words[0] == "v"
                else f"a face needs 3 to {MAX_CORNERS:,} of the {len(vertices)} vertices above it"
            )
            raise FileError(path, f"{rule}. Export the mesh again.", number) from None
    if not faces:
        raise FileError(path, "it has no faces. Export the mesh as a Wavefront OBJ, or as a .glb.")
    triangles: Array = np.array(vertices)[np.array(faces)]
    return triangles


def _vertex(words: list[str]) -> Triple:
    x, y, z = map(float, words)
    if not all(abs(value) <= MAX_COORDINATE for value in (x, y, z)):
        raise ValueError
    return x, y, z


def _face(words: list[str], vertices: list[Triple]) -> list[Face]:
    corners = [int(word.partition("/")[0]) for word in words]
    corners = [corner + len(vertices) if corner < 0 else corner - 1 for corner in corners]
    if not 3 <= len(corners) <= MAX_CORNERS or min(corners) < 0 or max(corners) >= len(vertices):
        raise ValueError
    triangles = _triangulate([vertices[corner] for corner in corners])
    return [(corners[a], corners[b], corners[c]) for a, b, c in triangles]


def _triangulate(corners: list[Triple]) -> Sequence[Sequence[int]]:
    """Cover a polygon, by places in `corners`. A plain fan would fill in a doorway or a notch."""
    fan = [(0, index, index + 1) for index in range(1, len(corners) - 1)]
    if len(fan) == 1:
        return fan
    normals = starmap(cross, pairwise(plus(corner, corners[0], -1.0) for corner in corners[1:]))
    # One list for each axis, of each triangle's signed area as seen along that axis.
    areas = list(zip(*normals, strict=True))
    facing = max(range(3), key=lambda axis: abs(fsum(areas[axis])))
    if min(areas[facing]) >= 0 or max(areas[facing]) <= 0:
        return fan

    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(np.array(corners), facing, axis=1))
    places = triangulate_float64(flat, np.array([len(flat)], np.uint32))
    triangles: list[list[int]] = places.reshape(-1, 3).tolist()
    return triangles


def _read(read: Reader, path: str) -> bytes:
    try:
        data = read(path)
    except OSError as error:
        problem = error.strerror or type(error).__name__
        raise FileError(path, f"it can't be read ({problem}). Check its path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise FileError(path, f"it is over {MAX_FILE_BYTES >> 20} MB. Make it smaller.")
    return data
