"""What a contact does: equal and opposite impulses, a shift apart, and one event as it begins.

Overlap is undone by shifts and never by velocity, so no contact adds energy.
"""

from __future__ import annotations

from motorpool.sim.bodies.sleep import mover_of, next_in_load, root_of, wake
from motorpool.sim.compile.markers import inlined, kernel, prefetch
from motorpool.sim.contacts.boxes import sweep_boxes, touch_point
from motorpool.sim.contacts.stacks import (
    couple,
    is_free,
    is_near,
    makes_contact,
    stand_level,
    taker_of,
)
from motorpool.sim.contacts.tipping import add_spin, centre_level, levers_of, swing_of, tips
from motorpool.sim.contacts.walls import report
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import (
    DYNAMICS,
    NOBODY,
    RAIL,
    TRAIN_CAR,
    VEHICLE_EVENT,
    BodyArrays,
    BodyState,
    ContactPair,
)

_PASSES = 4
_SLOP_METRES = 0.01
_MAX_SHIFT_METRES = 0.1
# Slower contacts don't bounce, so that a pile comes to rest.
_BOUNCE_SPEED = 1.0
# A change of speed that the broad phase's margin may not cover.
_SURPRISE_SPEED = 2.0
# A push that meets a wall less squarely than this squeezes the body out along it.
_BRACED_COSINE = 0.9
# Springs and tires take up a slower blow, so it has no lever.
_TIPPING_SPEED = 4.0
_TOUCH_PLACES = 8
_LOOK_AHEAD = 3

APART, RESTING, PUSHED, SURPRISED = 0, 1, 2, 3


@kernel
def resolve_contacts(arrays: BodyArrays, rigs: Rows[Rig]) -> bool:
    """Settle every pair for this substep. Returns whether the pairs must be found again."""
    counters, nodes, surprised = arrays.counters[0], arrays.nodes, False
    for done in range(_PASSES):
        pushed = False
        for index in range(counters.pairs):
            a, b = arrays.pairs[index].a, arrays.pairs[index].b
            if done and max(nodes[a].pushed_in, nodes[b].pushed_in) <= counters.substep:
                continue
            if not done and index + _LOOK_AHEAD < counters.pairs:
                coming = arrays.pairs[index + _LOOK_AHEAD]
                for slot in (coming.a, coming.b):
                    prefetch(arrays.bodies, slot)
                    prefetch(arrays.params, slot)
                first = first_place(touch_key(coming.a, coming.b)) & (len(arrays.touches) - 1)
                for step in (0, _TOUCH_PLACES // 2, _TOUCH_PLACES - 1):
                    prefetch(arrays.touches, first + step)
            outcome = collide(arrays, rigs, a, b)
            if outcome >= PUSHED:
                note_push(arrays, a, outcome)
                note_push(arrays, b, outcome)
                pushed = True
                surprised |= outcome == SURPRISED
        if not pushed:
            break
    return surprised


@kernel
def note_push(arrays: BodyArrays, slot: int, outcome: int) -> None:
    """Mark the body and all that moves with it, for further passes and for the broad phase."""
    following = arrays.counters[0].substep + 1
    root = member = root_of(arrays.bodies, slot)
    while member != NOBODY:
        arrays.nodes[member].pushed_in = following
        if outcome == SURPRISED:
            arrays.nodes[member].searches_in = following
        member = next_in_load(arrays.bodies, root, member)


@inlined
def collide(arrays: BodyArrays, rigs: Rows[Rig], slot_a: int, slot_b: int) -> int:
    bodies, tuning = arrays.bodies, arrays.tuning[0]
    a, b = bodies[slot_a], bodies[slot_b]
    params_a, params_b = arrays.params[slot_a], arrays.params[slot_b]
    if (a.model == DYNAMICS or b.model == DYNAMICS) and not stand_level(a, params_a, b, params_b):
        for slot, other in ((slot_a, slot_b), (slot_b, slot_a)):
            if makes_contact(bodies, arrays.params, rigs, slot, other):
                return leave_to_step(arrays, slot, other)
    taker_a, taker_b = taker_of(bodies, slot_a), taker_of(bodies, slot_b)
    mover_a, mover_b = bodies[taker_a], bodies[taker_b]
    move_x, move_z = relative_move(mover_a, mover_b, tuning.dt)
    when, gap, nx, nz, on_a = sweep_boxes(a, params_a, b, params_b, move_x, move_z)
    if when > 1.0:
        return APART

    dx, dz = b.x - a.x + move_x * when, b.z - a.z + move_z * when
    if on_a:
        x, z = touch_point(a, params_a, b, params_b, (dx, dz), (nx, nz))
    else:
        x, z = touch_point(b, params_b, a, params_a, (-dx, -dz), (-nx, -nz))
        x, z = x + dx, z + dz
    arm_a = (z + a.z - mover_a.z) * nx - (x + a.x - mover_a.x) * nz
    arm_b = (z - dz + b.z - mover_b.z) * nx - (x - dx + b.x - mover_b.x) * nz
    closing = (mover_a.vx - mover_b.vx) * nx + (mover_a.vz - mover_b.vz) * nz
    closing += mover_a.wy * arm_a - mover_b.wy * arm_b
    root_a, root_b = bodies[mover_of(bodies, slot_a)], bodies[mover_of(bodies, slot_b)]
    lever_a = lever_b = 0.0
    tips_a = mover_a.model == DYNAMICS and is_free(bodies, rigs, taker_a)
    tips_b = mover_b.model == DYNAMICS and is_free(bodies, rigs, taker_b)
    if tips_a or tips_b:
        lever_a, lever_b = levers_of(a, params_a, b, params_b)
        # A blow on a load turns its carrier about the carrier's own centre.
        lever_a += centre_level(a, params_a) - centre_level(mover_a, arrays.params[taker_a])
        lever_b += centre_level(b, params_b) - centre_level(mover_b, arrays.params[taker_b])
        hard = closing > _TIPPING_SPEED
        lever_a, lever_b = lever_a if tips_a and hard else 0.0, lever_b if tips_b and hard else 0.0
        tips_a, tips_b = tips_a and tips(mover_a, lever_a), tips_b and tips(mover_b, lever_b)
        closing += lever_a * (mover_a.wx * nz - mover_a.wz * nx)
        closing -= lever_b * (mover_b.wx * nz - mover_b.wz * nx)
    note_touch(arrays, slot_a, slot_b, closing, nx, nz)
    outcome = RESTING
    if a.awake_index == NOBODY or b.awake_index == NOBODY:
        if closing <= tuning.sleep_speed and gap > -2.0 * _SLOP_METRES:
            return RESTING
        wake(arrays, slot_a)
        wake(arrays, slot_b)
        outcome = SURPRISED

    mass_a, turn_a = yielding(root_a, root_b)
    mass_b, turn_b = yielding(root_b, root_a)
    now, restitution = arrays.counters[0].substep, tuning.restitution
    if mass_a > 0.0 and braces(root_b, root_a, nx, nz, now):
        mass_b = turn_b = restitution = 0.0
    elif mass_b > 0.0 and braces(root_a, root_b, -nx, -nz, now):
        mass_a = turn_a = restitution = 0.0
    if closing > 0.0:
        bounce = restitution if closing > _BOUNCE_SPEED else 0.0
        give_a, give_b = turn_a * arm_a * arm_a, turn_b * arm_b * arm_b
        swing_a = swing_b = (0.0, 0.0, 0.0)
        if tips_a and turn_a > 0.0:
            turn_a, (swing_a, give_a) = (
                0.0,
                swing_of(mover_a, rigs[taker_a], lever_a, arm_a, nx, nz),
            )
        if tips_b and turn_b > 0.0:
            turn_b, (swing_b, give_b) = (
                0.0,
                swing_of(mover_b, rigs[taker_b], lever_b, arm_b, nx, nz),
            )
        impulse = (1.0 + bounce) * closing / (mass_a + mass_b + give_a + give_b)
        if tips_a or tips_b:
            add_spin(mover_a, swing_a, -impulse)
            add_spin(mover_b, swing_b, impulse)
        strike(mover_a, root_a, -impulse * mass_a, nx, nz, -impulse * turn_a * arm_a)
        strike(mover_b, root_b, impulse * mass_b, nx, nz, impulse * turn_b * arm_b)
        outcome = max(outcome, SURPRISED if closing > _SURPRISE_SPEED else PUSHED)

    move_x, move_z = relative_move(mover_a, mover_b, tuning.dt)
    approach = -(move_x * nx + move_z * nz)
    shift = approach - max(gap + _SLOP_METRES, -_MAX_SHIFT_METRES)
    if closing > 0.0 and when > 0.0 and shift < 0.0:
        # The impulse came early, so make up the way to the point of contact.
        shift = min(approach - gap - min(approach, 0.0) * (1.0 - when), 0.0)
    elif shift <= 1e-5:
        return outcome
    shift /= mass_a + mass_b
    mover_a.push_x -= shift * mass_a * nx
    mover_a.push_z -= shift * mass_a * nz
    mover_b.push_x += shift * mass_b * nx
    mover_b.push_z += shift * mass_b * nz
    return max(outcome, PUSHED)


@kernel
def leave_to_step(arrays: BodyArrays, slot: int, other: int) -> int:
    """Have the step of `slot` look for the vehicles above and below it, if this one is near."""
    if not is_near(arrays.bodies, arrays.params, slot, other, arrays.tuning[0].dt):
        return APART
    arrays.nodes[slot].pushed_in = arrays.counters[0].substep + 1
    return SURPRISED if couple(arrays, slot, other) else RESTING


@kernel
def relative_move(a: BodyState, b: BodyState, dt: float) -> tuple[float, float]:
    return (b.vx - a.vx) * dt + b.push_x - a.push_x, (b.vz - a.vz) * dt + b.push_z - a.push_z


@kernel
def yielding(body: BodyState, other: BodyState) -> tuple[float, float]:
    """The inverse mass and inertia in this contact. Only a train moves a train.

    A frozen body stands like a wall, to a train too.
    """
    if body.frozen != other.frozen:
        return (0.0, 0.0) if body.frozen else (body.inverse_mass, turning(body))
    if body.model != RAIL:
        return body.inverse_mass, body.inverse_yaw_inertia
    return body.inverse_mass if other.model == RAIL else 0.0, 0.0


@kernel
def turning(body: BodyState) -> float:
    return 0.0 if body.model == RAIL else body.inverse_yaw_inertia


@kernel
def braces(body: BodyState, pusher: BodyState, x: float, z: float, now: int) -> bool:
    """Whether a push this way ends on a wall behind `body`. If so, `pusher` is braced in turn.

    Without this, a heavy vehicle would grind through a light one that has nowhere to go.
    """
    if now >= body.braced_until or x * body.brace_x + z * body.brace_z > -_BRACED_COSINE:
        return False
    if abs(body.vx * x + body.vz * z) > _BOUNCE_SPEED:
        return False
    pusher.brace_x, pusher.brace_z, pusher.braced_until = -x, -z, body.braced_until
    return True


@kernel
def strike(
    body: BodyState, root: BodyState, speed: float, nx: float, nz: float, spin: float
) -> None:
    body.vx += speed * nx
    body.vz += speed * nz
    body.wy += spin
    if body.carrier != NOBODY:
        along = speed * (nx * body.heading_x + nz * body.heading_z)
        root.vx += along * root.heading_x
        root.vz += along * root.heading_z


@kernel
def note_touch(arrays: BodyArrays, a: int, b: int, closing: float, nx: float, nz: float) -> None:
    """Report a pair that was apart until now. A train's cars count as the train."""
    tuning, now = arrays.tuning[0], arrays.counters[0].substep
    if arrays.bodies[a].model == TRAIN_CAR:
        a = arrays.bodies[a].carrier
    if arrays.bodies[b].model == TRAIN_CAR:
        b = arrays.bodies[b].carrier
    key = touch_key(a, b)
    touch = arrays.touches[place_of_touch(arrays.touches, key, now)]
    if touch.key != key or touch.until <= now:
        if closing < tuning.vehicle_contact_min_speed:
            return
        report(arrays, VEHICLE_EVENT, a, b, closing, nx, nz)
    touch.key, touch.until = key, now + tuning.touch_substeps


@kernel
def touch_key(a: int, b: int) -> int:
    return min(a, b) << 24 | max(a, b)


@kernel
def first_place(key: int) -> int:
    return (key >> 24) * 40503 + key


@kernel
def place_of_touch(touches: Rows[ContactPair], key: int, now: int) -> int:
    """The pair's live entry, or else a free one."""
    first = first_place(key)
    free = first & (len(touches) - 1)
    for step in range(_TOUCH_PLACES):
        place = (first + step) & (len(touches) - 1)
        if touches[place].until <= now:
            free = place
        elif touches[place].key == key:
            return place
    return free
