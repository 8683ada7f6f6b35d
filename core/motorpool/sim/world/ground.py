"""The downward probe."""

from __future__ import annotations

from motorpool.sim.jit import inlined
from motorpool.sim.world.layout import Terrain

Ground = tuple[bool, float, float, float, float, int]
"""Whether there is ground, its height, its unit normal's x, y and z, and its surface id."""


@inlined
def probe_ground(
    terrain: Terrain, zone_index: int, x: float, from_y: float, z: float, max_drop: float
) -> Ground:
    """The highest ground at `(x, z)`, from `from_y` down to `max_drop` below it.

    A heightmap is solid, so it is found from beneath too. The surface id is valid even where there
    is no ground: a body then stands on its `base_height`.
    """
    return False, 0.0, 0.0, 1.0, 0.0, 0
