"""Water, for every motion model: it slows a body that has no hull, and closes over its engine."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.tipping import uprightness_of
from motorpool.sim.contacts.walls import report
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.state import WATER_EVENT, BodyArrays

# Under water, speed fades at this rate each second, and by this much more for each m/s.
_DAMPING, _DAMPING_PER_SPEED = 2.0, 0.6
# An engine is dry again this far above the water, so that a ripple makes no events.
_DRY_METRES = 0.1


@kernel
def wade(arrays: BodyArrays, slot: int, level: float) -> None:
    body, params, dt = arrays.bodies[slot], arrays.params[slot], arrays.tuning[0].dt
    if not params.has_hull:
        wet = clamp((level - body.y + body.hang) / params.height, 0.0, 1.0)
        speed = length(length(body.vx, body.vz), body.vy)
        kept = 1.0 / (1.0 + wet * (_DAMPING + _DAMPING_PER_SPEED * wet * speed) * dt)
        body.vx, body.vy, body.vz = body.vx * kept, body.vy * kept, body.vz * kept
        body.wx, body.wy, body.wz = body.wx * kept, body.wy * kept, body.wz * kept
    above = body.y + uprightness_of(body) * params.intake_height - level
    submerged = above < (_DRY_METRES if body.submerged else 0.0)
    # With no room for the event, it waits for the next substep.
    if submerged != body.submerged and arrays.counters[0].events < len(arrays.events):
        body.submerged = submerged
        report(arrays, WATER_EVENT, slot, int(submerged), 0.0, 0.0, 0.0)
