"""The rule that holds whatever else fails: a body's middle never crosses a solid.

Sweeps and probes each look one way, from one place. Speed, a tumble, or the way out of a wall can
take a body past what they see. This looks at the whole of the move that was made.
"""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.walls import hit_solid, mask_of
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import dot, plus, scaled
from motorpool.sim.solids.boxes import Box, ground_below, reach_along
from motorpool.sim.state import PLANAR, BodyArrays
from motorpool.sim.world.layout import NOTHING, Terrain
from motorpool.sim.world.trace import Meeting, trace

_SLIDES = 3
# A move may not end so near to a solid that rounding could put it on the other side.
_SKIN = 1e-4


@kernel
def crossing(terrain: Terrain, zone_index: int, start: Triple, move: Triple, mask: int) -> Meeting:
    """What a point meets on its way. One that starts inside a box is free to leave by any way."""
    stretch = 1.0 + _SKIN / (sqrt(dot(move, move)) + 1e-12)
    share, normal, what = trace(terrain, zone_index, start, scaled(move, stretch), 0.0, mask)
    return share * stretch, normal, what if share >= 0.0 else NOTHING


@kernel
def is_a_step(terrain: Terrain, zone_index: int, start: Triple, end: Triple, mask: int) -> bool:
    """Whether a way is open up and then across, or across and then down, as at a kerb."""
    corner = (start[0], end[1], start[2]) if end[1] > start[1] else (end[0], start[1], end[2])
    for here, there in ((start, corner), (corner, end)):
        if crossing(terrain, zone_index, here, plus(there, here, -1.0), mask)[2] != NOTHING:
            return False
    return True


@kernel
def stop_crossing(
    arrays: BodyArrays, terrain: Terrain, slot: int, start: Triple, box: Box, own_ground: bool
) -> Triple:
    """Cut short the move of the body's middle from `start`. Returns where the middle ends."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    (end, frame), mask = box, mask_of(params)
    at, move = start, plus(end, start, -1.0)
    for slide in range(_SLIDES):
        share, normal, what = crossing(terrain, body.zone, at, move, mask)
        if slide == 0 and (
            what == NOTHING
            or (own_ground and normal[1] > 0.0)
            # One that is buried under a heightmap comes up through anything.
            or ground_below(terrain, body.zone, start)[0] > start[1]
            or (
                (body.model == PLANAR or not body.airborne)
                and is_a_step(terrain, body.zone, start, end, mask)
            )
        ):
            return end
        if what == NOTHING:
            at = plus(at, move, 1.0)
            break
        share -= reach_along(frame, params, params.height, normal) / -dot(move, normal)
        share = min(max(share, 0.0), 1.0)
        at = plus(at, move, share)
        head_on = move[0] * normal[0] + move[2] * normal[2] < 0.0
        if head_on and body.model == PLANAR and not params.grounded:
            # It keeps its height, so a slope is a shore to it.
            normal = scaled((normal[0], 0.0, normal[2]), 1.0 / length(normal[0], normal[2]))
        hit_solid(arrays, slot, normal, what)
        move = scaled(plus(move, normal, -dot(move, normal)), 1.0 - share)
    body.x, body.y, body.z = plus((body.x, body.y, body.z), plus(at, end, -1.0), 1.0)
    return at
