"""The baked world, as kernels read it. All zones share each array."""

from __future__ import annotations

from typing import NamedTuple

from motorpool.sim.records import Record, Rows, record


@record
class Zone(Record):
    min_x: float  # The bounds, which may be infinite.
    min_z: float
    max_x: float
    max_z: float


@record
class Surface(Record):
    """A `SurfaceSpec`. Ids without one are neutral."""

    speed: float
    acceleration: float
    grip: float
    steering: float
    drag: float


class Terrain(NamedTuple):
    zones: Rows[Zone]
    surfaces: Rows[Surface]
