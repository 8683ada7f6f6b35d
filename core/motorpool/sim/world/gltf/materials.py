"""Gives each triangle of a glTF file one plain colour."""

from __future__ import annotations

import io

import numpy as np
from msgspec import Struct, field

from motorpool.common.errors import FileError
from motorpool.sim.maths.rotation import Quadruple
from motorpool.sim.record_arrays import Array
from motorpool.sim.world.gltf.accessors import Accessors
from motorpool.sim.world.gltf.container import Container, embedded_bytes
from motorpool.sim.world.gltf.schema import Damaged, Primitive, Whole, item

# In all of a file's images. They are unpacked between two ticks.
MAX_PIXELS = 4096 * 4096
_GAMMA = 2.2


class _Part(Struct, kw_only=True, rename="camel"):
    pass


class _TextureUse(_Part):
    index: Whole


class _Surface(_Part):
    base_color_factor: Quadruple = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: _TextureUse | None = None


class Material(_Part):
    name: str | None = None
    alpha_mode: str = "OPAQUE"
    surface: _Surface = field(default_factory=_Surface, name="pbrMetallicRoughness")

    @property
    def is_clear(self) -> bool:
        return self.alpha_mode == "BLEND" and self.surface.base_color_factor[3] < 1


class _Texture(_Part):
    source: Whole | None = None


class _Image(_Part):
    uri: str | None = None
    buffer_view: Whole | None = None


class _Document(_Part):
    materials: tuple[Material, ...] = ()
    textures: tuple[_Texture, ...] = ()
    images: tuple[_Image, ...] = ()


class Materials:
    def __init__(self, container: Container) -> None:
        self._container, self._accessors = container, Accessors(container)
        self._document = container.decode(_Document)
        self._images: dict[int, Array | None] = {}
        self._pixels = 0

    def of(self, primitive: Primitive) -> Material:
        if primitive.material is None:
            return Material()
        return item(self._document.materials, primitive.material, "materials")

    def colors(self, primitive: Primitive, places: Array) -> Array:
        """0xRRGGBB for the middle of each triangle. `places` are the vertices at their corners."""
        surface, given = self.of(primitive).surface, primitive.attributes
        light = np.outer(np.clip(surface.base_color_factor[:3], 0, 1), np.ones(len(places) // 3))
        if given.color_0 is not None:
            shape = item(self._container.document.accessors, given.color_0, "accessors").type
            light *= self._middles(given.color_0, "VEC4" if shape == "VEC4" else "VEC3", places)[:3]
        if surface.base_color_texture and given.texcoord_0 is not None:
            texture = item(self._document.textures, surface.base_color_texture.index, "textures")
            if texture.source is not None and (image := self._image(texture.source)) is not None:
                u, v = self._middles(given.texcoord_0, "VEC2", places) % 1.0
                rows, columns = (v * len(image)).astype(int), (u * image.shape[1]).astype(int)
                light *= (image[rows % len(image), columns % image.shape[1]].T / 255) ** _GAMMA
        red, green, blue = (255 * light.clip(0, 1) ** (1 / _GAMMA)).round().astype(int)
        colors: Array = red << 16 | green << 8 | blue
        return colors

    def _middles(self, accessor: int, shape: str, places: Array) -> Array:
        corners = np.nan_to_num(self._accessors.vectors(accessor, shape, places))
        middles: Array = corners.clip(-1e9, 1e9).reshape(len(corners), -1, 3).mean(axis=2)
        return middles

    def _image(self, index: int) -> Array | None:
        if index not in self._images:
            data = self._embedded(item(self._document.images, index, "images"), index)
            self._images[index] = None if data is None else self._unpack(data, index)
        return self._images[index]

    def _embedded(self, image: _Image, index: int) -> bytes | None:
        """An image in another file, or at another address, is never read."""
        if image.buffer_view is None:
            return embedded_bytes(image.uri or "", f"images[{index}]")
        view = item(self._container.document.buffer_views, image.buffer_view, "bufferViews")
        return self._container.buffer(view.buffer)[view.byte_offset :][: view.byte_length]

    def _unpack(self, data: bytes, index: int) -> Array:
        from PIL import Image

        too_large = f"its textures have over {MAX_PIXELS:,} pixels in all. Make them smaller."
        try:
            with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
                self._pixels += image.width * image.height
                if self._pixels > MAX_PIXELS:
                    raise FileError(self._container.path, too_large)
                return np.asarray(image.convert("RGBA"))[..., :3]
        except Image.DecompressionBombError:
            raise FileError(self._container.path, too_large) from None
        except (OSError, ValueError, SyntaxError):
            raise Damaged(f"images[{index}] is not a whole PNG or JPEG image") from None
