"""Turns a kind's glTF file into the coloured triangles and moving parts that clients draw.

A browser never gets the file itself, so no file can make it load anything, or fail to parse.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from motorpool.common.errors import FileError
from motorpool.sim.record_arrays import Array
from motorpool.sim.world.files import MAX_COORDINATE, Reader
from motorpool.sim.world.gltf.container import Container
from motorpool.sim.world.gltf.materials import Material, Materials
from motorpool.sim.world.gltf.scene import SceneReader
from motorpool.sim.world.gltf.schema import Damaged, Node

MAX_TRIANGLES = 20_000
MAX_PIECES = 1000
_DECIMALS = 4
# glTF is right-handed, and a model there faces +Z too.
_MIRROR = np.array([-1.0, 1.0, 1.0])

_MOVING = {
    "wheel": r"^(?!.*\b(steering|spare)\b).*\bwheel\b",
    "tail_rotor": r"\btail ?rotor\b",
    "rotor": r"\brotor\b",
    "propeller": r"\bpropeller\b",
}
_MATERIALS = {
    "paint": r"\bpaint\b",
    "glass": r"\b(glass|windows?)\b",
    "tire": r"\bt[iy]res?\b",
    "headlight": r"\bhead ?lights?\b",
    "taillight": r"\b(tail|brake) ?lights?\b",
    "siren": r"\bsirens?\b",
}


class _Piece(NamedTuple):
    """Triangles of one material. `part` is how they move, and the node that says so."""

    part: tuple[str, int] | None
    material: str | None
    triangles: Array
    colors: Array


def convert_mesh(read: Reader, path: str, max_bytes: int) -> bytes:
    """The JSON that docs/protocol.md describes. Raises `FileError`."""
    try:
        container = Container(read, path, max_bytes)
        scene = SceneReader(container, MAX_TRIANGLES, MAX_COORDINATE)
        pieces = list(_pieces(container, scene))
        seats = _seats(container, scene)
    except Damaged as error:
        raise FileError(path, f"{error}. Export the mesh again.") from None
    # Blades reach past the body, and say nothing of its size.
    body = [piece.triangles for piece in pieces if not piece.part or piece.part[0] == "wheel"]
    if not body:
        raise FileError(path, "its scene has no body. Export it with its objects included.")
    corners = np.concatenate(body).reshape(-1, 3)
    low, high = corners.min(axis=0), corners.max(axis=0)
    origin, length = (low + high) / 2, high[2] - low[2]
    origin[1] = low[1]
    if length <= 0.01 * max(high - low) or length < 1e-6:
        raise FileError(path, "it has no length along Z. Turn it to face +Z, with +Y up.")
    parts: dict[tuple[str, int] | None, list[_Piece]] = defaultdict(list)
    for piece in pieces:
        parts[piece.part].append(piece._replace(triangles=(piece.triangles - origin) / length))
    return msgspec.json.encode(
        {
            "parts": [_part(part[0] if part else None, own) for part, own in parts.items()],
            "seats": [_listed(((eye - origin) / length).clip(-10, 10)) for eye in seats],
        }
    )


def _pieces(container: Container, scene: SceneReader) -> Iterator[_Piece]:
    nodes, materials = container.document.nodes, Materials(container)
    parents = {child: index for index, node in enumerate(nodes) for child in node.children}
    parts: dict[int | None, tuple[str, int] | None] = {None: None}
    for index, _ in scene.origins():
        moves = _named(_MOVING, nodes[index].name)
        parts[index] = (moves, index) if moves else parts.get(parents.get(index))
    for count, (index, primitive, places, triangles) in enumerate(scene.pieces()):
        if count >= MAX_PIECES:
            limit = f"{MAX_PIECES:,} objects, counting each once for each of its materials"
            raise FileError(container.path, f"it has over {limit}. Join some.")
        colors = np.resize(materials.colors(primitive, places), len(triangles))
        yield _Piece(parts[index], _role(materials.of(primitive)), triangles * _MIRROR, colors)


def _seats(container: Container, scene: SceneReader) -> list[Array]:
    """The places of the empty nodes that are named for seats, in the order of their numbers."""
    numbered = {}
    for index, origin in scene.origins():
        if (number := _seat_number(container.document.nodes[index])) is not None:
            numbered[number] = np.nan_to_num(origin).clip(-MAX_COORDINATE, MAX_COORDINATE) * _MIRROR
    return [numbered[number] for number in sorted(numbered)]


def _seat_number(node: Node) -> int | None:
    found = re.fullmatch(r"seat[ _.-]?(\d{1,3})", node.name or "", re.IGNORECASE)
    return int(found[1]) if found and node.mesh is None else None


def _part(moves: str | None, pieces: list[_Piece]) -> dict[str, Any]:
    triangles = np.concatenate([piece.triangles for piece in pieces])
    a, b, c = triangles.transpose(1, 0, 2)
    # The middle of its area is on its axis, which the middle of a box around three blades is not.
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) + 1e-30
    pivot = np.average((a + b + c) / 3, axis=0, weights=areas)
    # A wheel with no tire of its own is lost whole.
    is_bare = moves == "wheel" and all(piece.material != "tire" for piece in pieces)
    return {
        "moves": moves,
        "pivot": _listed(pivot),
        "radius": max(float(np.ptp(triangles[..., 1])) / 2, 10.0**-_DECIMALS),
        "groups": [
            {
                "material": piece.material or ("tire" if is_bare else None),
                "colors": piece.colors.tolist(),
                "corners": _listed(piece.triangles),
            }
            for piece in pieces
        ],
    }


def _role(material: Material) -> str | None:
    return _named(_MATERIALS, material.name) or ("glass" if material.is_clear else None)


def _named(patterns: dict[str, str], name: str | None) -> str | None:
    """The first pattern that matches the name's words, as in `FrontWheel_L.001`."""
    words = " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", (name or "")[:200])).lower()
    return next((key for key, pattern in patterns.items() if re.search(pattern, words)), None)


def _listed(values: Array) -> list[float]:
    listed: list[float] = values.round(_DECIMALS).ravel().tolist()
    return listed
