"""Reads a glTF file's accessors, which are typed lists of numbers within its buffers."""

from __future__ import annotations

import numpy as np

from motorpool.common.errors import FileError
from motorpool.sim.record_arrays import Array
from motorpool.sim.world.gltf.container import Container
from motorpool.sim.world.gltf.schema import COMPONENTS, Accessor, Damaged, Sparse, item

_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
# Accessors can share bytes and be read many times, so a small file could ask for endless work.
_MAX_ROWS = 40_000_000
# About what it costs to read an accessor at all.
_LEAST_ROWS = 200


class Accessors:
    def __init__(self, container: Container) -> None:
        self._container, self._document = container, container.document
        self._rows_read = 0

    def count(self, index: int) -> int:
        return item(self._document.accessors, index, "accessors").count

    def indices(self, index: int) -> Array:
        rows = self._rows(index, "SCALAR", np.arange(self.count(index)))
        if rows.dtype.kind != "u":
            raise Damaged(f"accessors[{index}] holds indices, but not as unsigned whole numbers")
        indices: Array = rows[:, 0].astype(np.int64)
        return indices

    def vectors(self, index: int, shape: str, places: Array) -> Array:
        """The elements at `places`, with a row for each component."""
        rows = self._rows(index, shape, places)
        values: Array = rows.T.astype(np.float64)
        if self._document.accessors[index].normalized and rows.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(rows.dtype).max, -1.0)
        return values

    def _rows(self, index: int, shape: str, places: Array) -> Array:
        accessor, name = item(self._document.accessors, index, "accessors"), f"accessors[{index}]"
        if accessor.type != shape or accessor.component_type not in COMPONENTS:
            raise Damaged(f"{name} is not a {shape} of a known component type")
        if (last := places.max(initial=-1)) >= accessor.count:
            raise Damaged(f"{name} has {accessor.count:,} elements, and number {last:,} is used")
        self._spend(len(places) + (accessor.sparse.count if accessor.sparse else 0))
        form = accessor.component_type, _WIDTHS[shape]
        if accessor.buffer_view is None:
            rows = np.zeros((len(places), form[1]), COMPONENTS[form[0]])
        else:
            at = accessor.buffer_view, accessor.byte_offset
            rows = self._view(name, *at, accessor.count, *form)[places]
        if accessor.sparse is not None:
            self._replace(name, accessor, accessor.sparse, places, rows)
        return rows

    def _replace(
        self, name: str, accessor: Accessor, sparse: Sparse, places: Array, rows: Array
    ) -> None:
        where, what = sparse.indices, sparse.values
        replaced = self._view(
            name, where.buffer_view, where.byte_offset, sparse.count, where.component_type, 1
        )[:, 0].astype(np.int64)
        if replaced[-1] >= accessor.count or (np.diff(replaced) <= 0).any():
            raise Damaged(f"the sparse indices of {name} are out of order or out of range")
        form = accessor.component_type, rows.shape[1]
        values = self._view(name, what.buffer_view, what.byte_offset, sparse.count, *form)
        nearest = np.searchsorted(replaced, places).clip(max=sparse.count - 1)
        found = replaced[nearest] == places
        rows[found] = values[nearest[found]]

    def _view(
        self, name: str, index: int, offset: int, count: int, component: int, width: int
    ) -> Array:
        """Elements within a buffer view. Nothing is copied."""
        view = item(self._document.buffer_views, index, "bufferViews")
        data, dtype = self._container.buffer(view.buffer), np.dtype(COMPONENTS[component])
        size = width * dtype.itemsize
        stride = view.byte_stride or size
        if view.byte_offset + view.byte_length > len(data):
            raise Damaged(
                f"bufferViews[{index}] runs past the end of buffers[{view.buffer}], "
                "which is cut short or from another export"
            )
        if stride < size or offset + (count - 1) * stride + size > view.byte_length:
            raise Damaged(f"{name} doesn't fit into bufferViews[{index}]")
        start = view.byte_offset + offset
        return np.ndarray((count, width), dtype, data, start, (stride, dtype.itemsize))

    def _spend(self, rows: int) -> None:
        self._rows_read += max(rows, _LEAST_ROWS)
        if self._rows_read > _MAX_ROWS:
            problem = "it has too many separate parts or shape keys. Join or apply some."
            raise FileError(self._container.path, problem)
