"""Which pairs meet from above, below or askew. A dynamics body's own step keeps those apart.

Nothing is kept about who rests on whom. It is read from the poses in each substep.
"""

from __future__ import annotations

from motorpool.sim.bodies.sleep import mover_of, next_in_load, root_of, wake
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.boxes import height_above, sweep_boxes
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.contacts.solids import are_within
from motorpool.sim.contacts.tipping import LEVEL, centre_level, uprightness_of
from motorpool.sim.dynamics.body import UPRIGHT
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import dot, frame_of
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import DYNAMICS, NOBODY, RAIL, BodyArrays, BodyState, ChassisParams

# Bodies that stand closer in height than this share of the lower one meet side on.
_LEAST_RISE_SHARE = 0.25
# A body this little below another's top gets onto it.
_STEP_METRES = 0.2
# Side contacts leave less overlap than this, so a body that has more came from above.
_OVERLAP_METRES = 0.1
# Bodies this near sleep and wake together. It covers a wheel that hangs on its spring.
TOUCH_METRES = 0.15


@inlined
def taker_of(bodies: Rows[BodyState], slot: int) -> int:
    """A load's carrier takes the blow. Each part of a train takes its own."""
    mover = mover_of(bodies, slot)
    return slot if bodies[mover].model == RAIL else mover


@kernel
def is_free(bodies: Rows[BodyState], rigs: Rows[Rig], slot: int) -> bool:
    """Whether it is a rigid body that a contact can move in every way."""
    body = bodies[slot]
    if body.model != DYNAMICS or body.frozen or rigs[slot].paused:
        return False
    return body.carrier == NOBODY or body.hitched


@kernel
def is_over(
    upper: BodyState, upper_params: ChassisParams, lower: BodyState, params: ChassisParams
) -> bool:
    above = height_above(lower, upper)
    if above < _LEAST_RISE_SHARE * params.bed_height:
        return False
    if above > params.bed_height - _STEP_METRES:
        return True
    return sweep_boxes(lower, params, upper, upper_params, 0.0, 0.0)[1] < -_OVERLAP_METRES


@inlined
def is_askew(a: BodyState, b: BodyState) -> bool:
    """Whether one leans so far that their footprints no longer say where they touch."""
    least = min(uprightness_of(a), uprightness_of(b))
    return least < LEVEL and (least < UPRIGHT or dot(frame_of(a)[1], frame_of(b)[1]) < LEVEL)


@kernel
def faces_ramp(body: BodyState, other: BodyState, params: ChassisParams) -> bool:
    """Whether `body` is behind the tail of one that has a ramp."""
    ahead = (body.x - other.x) * other.heading_x + (body.z - other.z) * other.heading_z
    return params.ramp_length > 0.0 and ahead < -params.half_length


@inlined
def stand_level(
    a: BodyState, a_params: ChassisParams, b: BodyState, b_params: ChassisParams
) -> bool:
    """A quick test that most pairs pass, and for which `makes_contact` is false both ways."""
    if a_params.ramp_length + b_params.ramp_length > 0.0:
        return False
    rise = _LEAST_RISE_SHARE * min(a_params.bed_height, b_params.bed_height)
    return min(uprightness_of(a), uprightness_of(b)) >= LEVEL and abs(height_above(a, b)) < rise


@kernel
def makes_contact(
    bodies: Rows[BodyState], params: Rows[ChassisParams], rigs: Rows[Rig], slot: int, other: int
) -> bool:
    """Whether the step of `slot` keeps it out of `other`. That falls to the upper, if it can."""
    body, met = bodies[slot], bodies[other]
    if body.model != DYNAMICS:
        return False
    askew = is_askew(body, met)
    if askew and is_free(bodies, rigs, slot) and is_free(bodies, rigs, other):
        rise = centre_level(body, params[slot]) - centre_level(met, params[other])
        return rise > 0.0 or (rise == 0.0 and slot < other)
    if faces_ramp(body, met, params[other]) or is_over(body, params[slot], met, params[other]):
        # A frozen body still comes down.
        return is_free(bodies, rigs, slot) or (body.frozen and body.carrier == NOBODY)
    if not (askew or is_over(met, params[other], body, params[slot])):
        return False
    if is_free(bodies, rigs, other):
        return False
    # Nothing holds up a planar body that falls, so it must be pushed aside.
    falls = met.airborne and met.carrier == NOBODY and met.model != DYNAMICS
    return is_free(bodies, rigs, slot) and not falls


@kernel
def is_near(
    bodies: Rows[BodyState], params: Rows[ChassisParams], a: int, b: int, dt: float
) -> bool:
    """Whether they may touch in this substep."""
    first, second = bodies[a], bodies[b]
    speed = length(length(first.vx - second.vx, first.vz - second.vz), first.vy - second.vy)
    return are_within(first, params[a], second, params[b], TOUCH_METRES + speed * dt)


@inlined
def couple(arrays: BodyArrays, slot: int, other: int) -> bool:
    """Have two bodies sleep together, and `slot` step first. Returns whether either woke."""
    slot, other = root_of(arrays.bodies, slot), root_of(arrays.bodies, other)
    body, met = arrays.bodies[slot], arrays.bodies[other]
    if body.awake_index == NOBODY or met.awake_index == NOBODY:
        wake(arrays, slot)
        wake(arrays, other)
        return True
    body.rest_seconds = met.rest_seconds = min(body.rest_seconds, met.rest_seconds)
    # Otherwise its tires would follow the other's speed a substep early, and creep.
    if body.awake_index > met.awake_index:
        body.awake_index, met.awake_index = met.awake_index, body.awake_index
        arrays.awake[body.awake_index], arrays.awake[met.awake_index] = slot, other
    return False


@kernel
def wake_stacked(arrays: BodyArrays, rigs: Rows[Rig], root: int) -> None:
    """Wake what rests on or under a body and its load, which are about to go."""
    bodies, params, slot = arrays.bodies, arrays.params, root
    while slot != NOBODY:
        body, span = bodies[slot], params[slot].radius + arrays.counters[0].largest_radius
        for column in range(cell_index(body.x - span), cell_index(body.x + span) + 1):
            for row in range(cell_index(body.z - span), cell_index(body.z + span) + 1):
                key = cell_key(body.zone, column, row)
                link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
                while link:
                    other, link = link - 1, arrays.nodes[link - 1].following
                    if (
                        arrays.nodes[other].cell == key
                        and root_of(bodies, other) != root
                        and are_stacked(bodies, params, rigs, slot, other)
                    ):
                        wake(arrays, other)
        slot = next_in_load(bodies, root, slot)


@kernel
def are_stacked(
    bodies: Rows[BodyState], params: Rows[ChassisParams], rigs: Rows[Rig], a: int, b: int
) -> bool:
    meet = makes_contact(bodies, params, rigs, a, b) or makes_contact(bodies, params, rigs, b, a)
    return meet and is_near(bodies, params, a, b, 0.0)
