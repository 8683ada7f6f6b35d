"""Puts the triangles of a glTF file's scene in their places.

Only single additions, multiplications and divisions are used, which round alike everywhere.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from motorpool.common.errors import FileError
from motorpool.common.text import excerpt
from motorpool.sim.maths.vectors import plus, scaled
from motorpool.sim.record_arrays import Array
from motorpool.sim.world.gltf.accessors import Accessors
from motorpool.sim.world.gltf.container import Container
from motorpool.sim.world.gltf.schema import (
    FAN,
    TRIANGLES,
    Attributes,
    Damaged,
    Document,
    Node,
    Primitive,
    item,
)

MAX_NODES = 100_000

# Where the three axes point, and the origin. Each is three numbers, or three arrays of them.
Transform = Any
# A mesh, and the weights of its morph targets.
Shape = tuple[int, tuple[float, ...]]

_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0))


class SceneReader:
    def __init__(self, container: Container, max_triangles: int, max_coordinate: float) -> None:
        self._path, self._document = container.path, container.document
        self._accessors = Accessors(container)
        self._max_triangles, self._max_coordinate = max_triangles, max_coordinate
        # The primitives of each mesh that have triangles, and how many those have in all.
        self._faces: dict[int, tuple[list[Primitive], int]] = {}
        if len(self._document.nodes) > MAX_NODES:
            raise FileError(self._path, f"it has over {MAX_NODES:,} nodes. Join some objects.")

    def triangles(self) -> Array:
        """The default scene's triangles, with the shape (count, 3, 3)."""
        # What overflows, or is no number, is refused at the end.
        with np.errstate(all="ignore"):
            parts = [
                self._placed(shape, self._faces[shape[0]][0], users)
                for shape, users in self._users().items()
            ]
        if not parts:
            fix = "Export the scene that holds the map, with its objects included."
            raise FileError(self._path, f"its scene has no faces. {fix}")
        return np.concatenate(parts)

    def per_triangle(self, values_of: Callable[[Primitive, Array], Array]) -> Array:
        """A value for each of `triangles()`, from a primitive and the vertices at its corners."""
        parts = []
        for (mesh, _), users in self._users().items():
            once = [values_of(each, self._places(each)) for each in self._faces[mesh][0]]
            copies = sum(self._copies(index) for index, _ in users)
            parts.append(np.tile(np.concatenate(once), copies))
        return np.concatenate(parts)

    def pieces(self) -> Iterator[tuple[int, Primitive, Array, Array]]:
        """Each node's primitives, with the vertices at their corners, and their triangles."""
        for shape, users in self._users().items():
            for user, primitive in product(users, self._faces[shape[0]][0]):
                with np.errstate(all="ignore"):
                    triangles = self._placed(shape, [primitive], [user])
                yield user[0], primitive, self._places(primitive), triangles

    def origins(self) -> Iterator[tuple[int, Array]]:
        """Each node of the scene, after its parent, with its place."""
        return ((index, np.array(transform[3])) for index, transform in _walk(self._document))

    def _users(self) -> dict[Shape, list[tuple[int, Transform]]]:
        """The nodes that show each shape. This counts the triangles before any is read."""
        users: dict[Shape, list[tuple[int, Transform]]] = {}
        total = 0
        for index, transform in _walk(self._document):
            node = self._document.nodes[index]
            if node.mesh is None or not (count := self._faces_of(node.mesh)[1]):
                continue
            total += count * self._copies(index)
            if total > self._max_triangles:
                limit = f"{self._max_triangles:,} triangles, counting every instance"
                raise FileError(self._path, f"it has over {limit}. Simplify it.")
            # A skinned mesh is taken at rest, and the format ignores its node's transform.
            place = transform if node.skin is None else _IDENTITY
            users.setdefault((node.mesh, node.weights), []).append((index, place))
        return users

    def _faces_of(self, mesh: int) -> tuple[list[Primitive], int]:
        if mesh not in self._faces:
            kept, total = [], 0
            for primitive in item(self._document.meshes, mesh, "meshes").primitives:
                position, indices = primitive.attributes.position, primitive.indices
                if primitive.mode < TRIANGLES or position is None:
                    continue
                corners = self._accessors.count(position if indices is None else indices)
                if primitive.mode == TRIANGLES and corners % 3:
                    raise Damaged(f"meshes[{mesh}] lists {corners:,} corners, not three a triangle")
                if corners >= 3:
                    kept.append(primitive)
                    total += corners // 3 if primitive.mode == TRIANGLES else corners - 2
            self._faces[mesh] = kept, total
        return self._faces[mesh]

    def _copies(self, index: int) -> int:
        given = _instances_of(self._document.nodes[index])
        accessors = (given.translation, given.rotation, given.scale) if given else ()
        counts = {self._accessors.count(each) for each in accessors if each is not None}
        if len(counts) > 1 or 0 in counts:
            raise Damaged(f"nodes[{index}] doesn't say how many instances it has")
        return max(counts, default=1)

    def _placed(
        self, shape: Shape, primitives: list[Primitive], users: list[tuple[int, Transform]]
    ) -> Array:
        weights = shape[1] or self._document.meshes[shape[0]].weights
        corners = np.hstack([self._corners(each, weights) for each in primitives])
        copies = [self._instances(*user) for user in users]
        # One row for each copy, and one column for each corner.
        points = np.stack(_moved(np.concatenate(copies, axis=2)[..., None], corners), axis=2)
        if not (within := np.abs(points) <= self._max_coordinate).all():
            nodes = np.repeat([index for index, _ in users], [each.shape[2] for each in copies])
            index = nodes[within.all(axis=(1, 2)).argmin()]
            name = self._document.nodes[index].name
            what = f'"{excerpt(name)}"' if name else f"nodes[{index}]"
            limit = f"within {self._max_coordinate:,.0f} of zero"
            raise FileError(
                self._path, f"{what} has a vertex that is not {limit}. Move or mend it."
            )
        return points.reshape(-1, 3, 3)

    def _places(self, primitive: Primitive) -> Array:
        """The numbers of three vertices for each triangle."""
        position, accessors = primitive.attributes.position, self._accessors
        assert position is not None
        if primitive.indices is None:
            places = np.arange(accessors.count(position))
        else:
            places = accessors.indices(primitive.indices)
        if primitive.mode != TRIANGLES:
            # A face is solid from both sides, so a strip's changes of direction don't matter.
            first = np.full(len(places) - 2, places[0]) if primitive.mode == FAN else places[:-2]
            places = np.stack([first, places[1:-1], places[2:]], axis=1).ravel()
        return places

    def _corners(self, primitive: Primitive, weights: tuple[float, ...]) -> Array:
        """The x, y and z of three corners for each triangle."""
        position, accessors = primitive.attributes.position, self._accessors
        assert position is not None
        places = self._places(primitive)
        corners = accessors.vectors(position, "VEC3", places)
        for target, weight in zip(primitive.targets, weights, strict=False):
            if weight and target.position is not None:
                corners += accessors.vectors(target.position, "VEC3", places) * weight
        return corners

    def _instances(self, index: int, transform: Transform) -> Array:
        """The transform of each copy that a node shows, with the shape (4, 3, count)."""
        if (given := _instances_of(self._document.nodes[index])) is None:
            return np.array(transform)[..., None]
        places, plain = np.arange(self._copies(index)), Node()
        parts = (
            np.outer(default, np.ones(len(places)))
            if accessor is None
            else self._accessors.vectors(accessor, f"VEC{len(default)}", places)
            for accessor, default in (
                (given.translation, plain.translation),
                (given.rotation, plain.rotation),
                (given.scale, plain.scale),
            )
        )
        return np.array(_within(transform, _composed(*parts)))


def _instances_of(node: Node) -> Attributes | None:
    instancing = node.extensions.instancing if node.extensions else None
    return instancing.attributes if instancing else None


def _walk(document: Document) -> Iterator[tuple[int, Transform]]:
    """Each node of the default scene, with its transform in the world."""
    if document.scenes:
        roots = item(document.scenes, document.scene, "scenes").nodes
    else:
        children = {child for node in document.nodes for child in node.children}
        roots = tuple(index for index in range(len(document.nodes)) if index not in children)
    seen, waiting = set(), [(iter(roots), _IDENTITY)]
    while waiting:
        siblings, parent = waiting[-1]
        if (index := next(siblings, None)) is None:
            waiting.pop()
            continue
        if index in seen:
            raise Damaged(f"nodes[{index}] has two parents, or is its own ancestor")
        seen.add(index)
        node = item(document.nodes, index, "nodes")
        if node.matrix is None:
            local = _composed(node.translation, node.rotation, node.scale)
        else:
            local = [node.matrix[start : start + 3] for start in range(0, 16, 4)]
        transform = _within(parent, local)
        yield index, transform
        waiting.append((iter(node.children), transform))


def _composed(translation: Any, rotation: Any, scale: Any) -> Transform:
    x, y, z, w = rotation
    # A stored rotation is only nearly of unit length. One of no length turns nothing.
    half = (x * x + y * y + z * z + w * w) / 2
    half += half == 0
    axes = (
        (1 - (y * y + z * z) / half, (x * y + z * w) / half, (x * z - y * w) / half),
        ((x * y - z * w) / half, 1 - (x * x + z * z) / half, (y * z + x * w) / half),
        ((x * z + y * w) / half, (y * z - x * w) / half, 1 - (x * x + y * y) / half),
    )
    return (*map(scaled, axes, scale), translation)


def _within(parent: Transform, local: Transform) -> Transform:
    return (*(_turned(parent, axis) for axis in local[:3]), _moved(parent, local[3]))


def _turned(transform: Transform, vector: Any) -> Any:
    x, y, z = vector
    return plus(plus(scaled(transform[0], x), transform[1], y), transform[2], z)


def _moved(transform: Transform, point: Any) -> Any:
    return plus(_turned(transform, point), transform[3], 1.0)
