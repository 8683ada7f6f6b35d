"""Reads map files. Each library is imported only when a zone needs it."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Callable

import numpy as np

from motorpool.common.errors import FileError
from motorpool.common.text import decode_text
from motorpool.sim.records import Array
from motorpool.sim.rotation import Triple
from motorpool.sim.world.polygons import triangulate

Reader = Callable[[str], bytes]

MAX_FILE_BYTES = 64 << 20
MAX_IMAGE_SIDE = 4097
MAX_TRIANGLES = 500_000
MAX_CORNERS = 1024
MAX_COORDINATE = 1e6
WHITE = 65535
_DAMAGED = "this PNG is damaged or cut short. Save it again."
_PNG_HEADER = struct.Struct(">8s8xII")


def read_heights(read: Reader, path: str) -> Array:
    """A PNG's grey levels, from 0 to `WHITE`."""
    pixels = _read_png(read, path, keep_palette=False)
    if min(pixels.shape) < 2:
        raise FileError(path, "a heightmap needs at least 2 x 2 pixels. Make the image larger.")
    return pixels.astype(np.uint16) * np.uint16(WHITE // 255 if pixels.dtype == np.uint8 else 1)


def read_surface_ids(read: Reader, path: str) -> Array:
    pixels = _read_png(read, path, keep_palette=True)
    if pixels.max() > 255:
        raise FileError(path, "surface ids run from 0 to 255. Save the image with 8 bits a pixel.")
    return pixels.astype(np.uint8)


def read_triangles(read: Reader, path: str) -> Array:
    """An OBJ's triangles, with the shape (count, 3, 3)."""
    from trimesh.exchange.obj import load_obj

    stream = io.StringIO(_geometry_of(_read(read, path), path))
    try:
        meshes = load_obj(stream, skip_materials=True, maintain_order=True)["geometry"].values()  # type: ignore[no-untyped-call, unused-ignore]
        triangles = np.concatenate([mesh["vertices"][mesh["faces"]] for mesh in meshes])
        return triangles.astype(float).reshape(-1, 3, 3)
    except (ValueError, IndexError, KeyError, TypeError) as error:
        raise FileError(path, f"this OBJ can't be read ({error}). Export it again.") from None


def _geometry_of(data: bytes, path: str) -> str:
    """The vertices and faces alone, checked, as the library names no line and skips some faults."""
    try:
        text = decode_text(data, path)
    except FileError:
        # Only names and comments can be outside ASCII, and neither is used.
        text = decode_text(re.sub(rb"[\x80-\xff]", b"?", data), path)
    vertices: list[Triple] = []
    faces: list[str] = []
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
        raise FileError(path, "it has no faces. Export the mesh as a Wavefront OBJ.")
    return "\n".join([*(f"v {x} {y} {z}" for x, y, z in vertices), *faces, ""])


def _vertex(words: list[str]) -> Triple:
    x, y, z = map(float, words)
    if not all(abs(value) <= MAX_COORDINATE for value in (x, y, z)):
        raise ValueError
    return x, y, z


def _face(words: list[str], vertices: list[Triple]) -> list[str]:
    corners = [int(word.partition("/")[0]) for word in words]
    corners = [corner + len(vertices) + 1 if corner < 0 else corner for corner in corners]
    if not 3 <= len(corners) <= MAX_CORNERS or min(corners) < 1 or max(corners) > len(vertices):
        raise ValueError
    triangles = triangulate([vertices[corner - 1] for corner in corners])
    return [f"f {corners[a]} {corners[b]} {corners[c]}" for a, b, c in triangles]


def _read(read: Reader, path: str) -> bytes:
    try:
        data = read(path)
    except OSError as error:
        problem = error.strerror or type(error).__name__
        raise FileError(path, f"it can't be read ({problem}). Check its path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise FileError(path, f"it is over {MAX_FILE_BYTES >> 20} MB. Make it smaller.")
    return data


def _read_png(read: Reader, path: str, *, keep_palette: bool) -> Array:
    from PIL import Image

    data = _read(read, path)
    signature, width, height = _PNG_HEADER.unpack(data[:24].ljust(24))
    if signature != b"\x89PNG\r\n\x1a\n":
        raise FileError(path, "it is not a PNG image. Save it as one.")
    if len(data) < _PNG_HEADER.size:
        raise FileError(path, _DAMAGED)
    if max(width, height) > MAX_IMAGE_SIDE:
        raise FileError(
            path,
            f"it is {width} x {height} pixels, and the limit is {MAX_IMAGE_SIDE} a side. "
            "Scale it down.",
        )
    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            exact = image.mode.startswith("I") or (keep_palette and image.mode == "P")
            image.info.pop("transparency", None)
            return np.asarray(image if exact else image.convert("L"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise FileError(path, _DAMAGED) from None
