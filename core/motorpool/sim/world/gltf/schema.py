"""The parts of glTF's JSON that decide where triangles are. All else is skipped unread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, field

from motorpool.sim.maths.rotation import Quadruple, Triple

T = TypeVar("T")

Whole = Annotated[int, Meta(ge=0, lt=1 << 32)]
Count = Annotated[int, Meta(ge=1, lt=1 << 32)]
Weights = Annotated[tuple[float, ...], Meta(max_length=1024)]

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
TRIANGLES, STRIP, FAN = 4, 5, 6


class Damaged(Exception):
    """The file breaks the format's rules. The text names the place and the cause."""


def item(items: Sequence[T], index: int, name: str) -> T:
    if not 0 <= index < len(items):
        raise Damaged(f"it refers to {name}[{index}], which it lacks")
    return items[index]


class _Part(Struct, kw_only=True, rename="camel", gc=False):
    pass


class Buffer(_Part):
    uri: str | None = None


class BufferView(_Part):
    buffer: Whole
    byte_length: Whole
    byte_offset: Whole = 0
    byte_stride: Whole = 0


class SparseValues(_Part):
    buffer_view: Whole
    byte_offset: Whole = 0


class SparseIndices(SparseValues, kw_only=True):
    component_type: Literal[5121, 5123, 5125]


class Sparse(_Part):
    count: Count
    indices: SparseIndices
    values: SparseValues


class Accessor(_Part):
    component_type: int
    count: Whole
    type: str
    buffer_view: Whole | None = None
    byte_offset: Whole = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Attributes(_Part, rename="upper"):
    """Accessors: of a primitive's or a morph target's vertices, or of a node's instances."""

    position: Whole | None = None
    # These two, and a primitive's material, are checked only where they are used.
    color_0: int | None = None
    texcoord_0: int | None = None
    translation: Whole | None = None
    rotation: Whole | None = None
    scale: Whole | None = None


class Primitive(_Part):
    attributes: Attributes
    indices: Whole | None = None
    material: int | None = None
    mode: Annotated[int, Meta(ge=0, le=FAN)] = TRIANGLES
    targets: tuple[Attributes, ...] = ()


class Mesh(_Part):
    primitives: tuple[Primitive, ...] = ()
    weights: Weights = ()


class Instancing(_Part):
    attributes: Attributes


class NodeExtensions(_Part):
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")


class Node(_Part):
    name: str | None = None
    children: tuple[Whole, ...] = ()
    mesh: Whole | None = None
    skin: Whole | None = None
    weights: Weights = ()
    # Column by column.
    matrix: Annotated[tuple[float, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0.0, 0.0, 0.0)
    rotation: Quadruple = (0.0, 0.0, 0.0, 1.0)
    scale: Triple = (1.0, 1.0, 1.0)
    extensions: NodeExtensions | None = None


class Scene(_Part):
    nodes: tuple[Whole, ...] = ()


class Asset(_Part):
    version: str | float


class Header(_Part):
    """What says whether the rest can be read."""

    asset: Asset
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Document(_Part):
    scene: Whole = 0
    scenes: tuple[Scene, ...] = ()
    nodes: tuple[Node, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()
