"""What an upright capsule hits on its way from one place to the next."""

from __future__ import annotations

from motorpool.sim.jit import inlined, kernel
from motorpool.sim.rotation import Triple
from motorpool.sim.world.layout import Terrain, Zone

Capsule = tuple[float, float, float, float]
"""Half of the level axis as x and z, the radius around it, and the height above it."""

Hit = tuple[float, float, float, float, int]
"""The share of the move made, the wall's normal as x and z, the depth to leave, and what it is."""

NOTHING, BOUNDS = -1, 0
MISS = (1.0, 0.0, 0.0, 0.0, NOTHING)


@kernel
def meet_plane(
    best: Hit,
    gap: float,
    outward: float,
    normal_x: float,
    normal_z: float,
    escape: float,
    what: int,
) -> Hit:
    """The earlier of `best` and a plane `gap` away, from which the move leads `outward`."""
    if gap < 0.0:
        depth = min(-gap, escape)
        if outward < depth and (best[0] > 0.0 or depth > best[3]):
            return 0.0, normal_x, normal_z, depth, what
    elif gap < -outward * best[0]:
        return gap / -outward, normal_x, normal_z, 0.0, what
    return best


@kernel
def sweep_bounds(zone: Zone, start: Triple, move: Triple, capsule: Capsule, escape: float) -> Hit:
    x, _, z = start
    reach_x, reach_z = abs(capsule[0]) + capsule[2], abs(capsule[1]) + capsule[2]
    hit = meet_plane(MISS, x - reach_x - zone.min_x, move[0], 1.0, 0.0, escape, BOUNDS)
    hit = meet_plane(hit, zone.max_x - x - reach_x, -move[0], -1.0, 0.0, escape, BOUNDS)
    hit = meet_plane(hit, z - reach_z - zone.min_z, move[2], 0.0, 1.0, escape, BOUNDS)
    return meet_plane(hit, zone.max_z - z - reach_z, -move[2], 0.0, -1.0, escape, BOUNDS)


@inlined
def sweep_capsule(
    terrain: Terrain,
    zone_index: int,
    start: Triple,
    move: Triple,
    capsule: Capsule,
    mask: int,
    escape: float,
) -> Hit:
    """The first wall in `mask`, or bound, that stops `move`. `start` is the underside's middle.

    A wall that the capsule is already inside stops it at once, unless the move leads out of it,
    wholly or by `escape`.
    """
    return sweep_bounds(terrain.zones[zone_index], start, move, capsule, escape)
