"""The forces between a dynamics body and the vehicles that it meets from above or below."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.dynamics.body import push_of
from motorpool.sim.dynamics.body_ground_contact import (
    ITERATIONS,
    LIFT_SHARE,
    MARGIN,
    SLOP,
    fill_contact,
    press_contact,
    turn_from,
)
from motorpool.sim.dynamics.impacts import note_contact
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import HIT_VEHICLE, Contact, Meeting, Rig
from motorpool.sim.dynamics.tires import aim_tire
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.vectors import (
    Frame,
    cross,
    dot,
    frame_of,
    plus,
    scaled,
    to_local,
    velocity_at,
)
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import NOBODY, PLANAR, BodyState, Tuning
from motorpool.sim.trailers.joint import give

# Two rigid bodies step in turn, so the one below gives way before its springs can answer. A hull
# therefore bears on it as a spring would: it parts them by this share of their overlap in a step,
# with about its own weight at most. Only an overlap past these metres is undone by a shift.
_BEARING_SHARE, _BEARING_METRES = 0.5, 0.3
_MAX_SHIFT_METRES = 0.1
_BOTTOMED_METRES = 0.02
_BEARING_COSINE = 0.5
# The solver presses, then adds friction. Last, a vehicle that the ground holds up stands firm,
# or else a heavy body would sink through a light one.
_RUBBING, _FIRM, _ROUNDS = 1, 2, 3


@kernel
def surface_velocity(other: BodyState, row: Meeting, seconds: float) -> Triple:
    """Of the other vehicle at this point, after it has followed its turn for `seconds`."""
    turned = (other.wy * other.vz, 0.0, -other.wy * other.vx)
    velocity = velocity_at(other, (row.lever_x, row.lever_y, row.lever_z))
    return plus(velocity, turned, 0.0 if other.airborne else seconds)


@kernel
def ease_of(bodies: Rows[BodyState], rigs: Rows[Rig], row: Meeting) -> float:
    """The most speed that a unit impulse gives the other vehicle here, in any direction."""
    other, lever = bodies[row.mover], (row.lever_x, row.lever_y, row.lever_z)
    if other.frozen or other.awake_index == NOBODY or not (row.is_free or other.model == PLANAR):
        return 0.0
    x, y, z = to_local(frame_of(other), lever)
    ease = other.inverse_mass + (x * x + z * z) * other.inverse_yaw_inertia
    if row.is_free:
        rig = rigs[row.mover]
        ease += (y * y + z * z) / rig.pitch_inertia + (x * x + y * y) / rig.roll_inertia
    return ease


@kernel
def push_back(bodies: Rows[BodyState], rigs: Rows[Rig], row: Meeting, taken: Triple) -> None:
    """Give the other vehicle the opposite of an impulse. The ground bears a planar one."""
    if row.ease > 0.0:
        other, impulse = bodies[row.mover], scaled(taken, -1.0)
        moment = cross((row.lever_x, row.lever_y, row.lever_z), impulse)
        rig = rigs[row.mover]
        if row.is_free and not (row.has_moved or rig.is_laden):
            rig.is_laden = True
            rig.own_vx, rig.own_vy, rig.own_vz = other.vx, other.vy, other.vz
            rig.own_wx, rig.own_wy, rig.own_wz = other.wx, other.wy, other.wz
        give(other, rig, frame_of(other), impulse, moment)


@kernel
def put_off_load(body: BodyState, rig: Rig) -> None:
    """Take back what riders have added to its velocity, until its own forces are worked out.

    Its dampers and tires would otherwise answer a motion that its springs are about to cancel.
    """
    body.vx, rig.own_vx = rig.own_vx, body.vx - rig.own_vx
    body.vy, rig.own_vy = rig.own_vy, body.vy - rig.own_vy
    body.vz, rig.own_vz = rig.own_vz, body.vz - rig.own_vz
    body.wx, rig.own_wx = rig.own_wx, body.wx - rig.own_wx
    body.wy, rig.own_wy = rig.own_wy, body.wy - rig.own_wy
    body.wz, rig.own_wz = rig.own_wz, body.wz - rig.own_wz


@kernel
def take_up_load(body: BodyState, rig: Rig) -> None:
    body.vx, body.vy, body.vz = body.vx + rig.own_vx, body.vy + rig.own_vy, body.vz + rig.own_vz
    body.wx, body.wy, body.wz = body.wx + rig.own_wx, body.wy + rig.own_wy, body.wz + rig.own_wz
    rig.is_laden = False


@kernel
def follow_decks(
    bodies: Rows[BodyState],
    rigs: Rows[Rig],
    slot: int,
    wheels: Rows[WheelRecord],
    meetings: Rows[Meeting],
    dt: float,
) -> tuple[int, Triple]:
    """Returns a bit for each wheel that is over a vehicle, and the mean velocity under them."""
    rig, up = rigs[slot], frame_of(bodies[slot])[1]
    riding, count, total = 0, 0, (0.0, 0.0, 0.0)
    for index in range(len(wheels)):
        wheel, row = wheels[index], meetings[index]
        if row.other == NOBODY:
            continue
        riding |= 1 << index
        under = surface_velocity(bodies[row.mover], row, -dt if row.has_moved else 0.0)
        row.ground_vx, row.ground_vy, row.ground_vz = under
        row.ease = ease_of(bodies, rigs, row)
        if wheel.grounded:
            count, total = count + 1, plus(total, under, 1.0)
            if rig.resync or not rig.advanced_damper:
                normal = (row.normal_x, row.normal_y, row.normal_z)
                wheel.contact_speed += dot(under, normal) / dot(normal, up)
    return riding, scaled(total, 1.0 / max(count, 1))


@kernel
def grip_decks(
    body: BodyState,
    rig: Rig,
    wheels: Rows[WheelRecord],
    meetings: Rows[Meeting],
    skid_rate: float,
    dt: float,
) -> None:
    """Aim the tires that stand on vehicles again, at the speed of what is under each.

    Struts and treads are as firm as solid ground allows, so on what yields they are softened.
    """
    own, frame = (body.vx, body.vy, body.vz), frame_of(body)
    for index in range(len(wheels)):
        wheel, row = wheels[index], meetings[index]
        if row.other == NOBODY:
            continue
        ease = 0.5 * len(wheels) * row.ease * dt
        if row.is_free:
            wheel.load /= 1.0 + (wheel.damper + wheel.spring * dt) * ease
        row.tread_damping, row.sidewall_damping = wheel.tread_damping, wheel.sidewall_damping
        wheel.tread_damping /= 1.0 + 2.0 * wheel.tread_damping * ease
        wheel.sidewall_damping /= 1.0 + 2.0 * wheel.sidewall_damping * ease
        body.vx, body.vy, body.vz = plus(own, (row.ground_vx, row.ground_vy, row.ground_vz), -1.0)
        aim_tire(body, rig, wheel, frame, skid_rate)
    body.vx, body.vy, body.vz = own


@kernel
def load_decks(
    bodies: Rows[BodyState],
    rigs: Rows[Rig],
    wheels: Rows[WheelRecord],
    meetings: Rows[Meeting],
    dt: float,
) -> None:
    """Pass each wheel's force on to the vehicle under it, and undo `grip_decks`' softening."""
    for index in range(len(wheels)):
        wheel, row = wheels[index], meetings[index]
        if row.other != NOBODY:
            wheel.tread_damping, wheel.sidewall_damping = row.tread_damping, row.sidewall_damping
            push_back(bodies, rigs, row, scaled(push_of(wheel), dt))


@kernel
def bears(row: Meeting) -> bool:
    """Whether the other vehicle is a rigid body that takes this one's weight here."""
    return row.is_free and row.ease > 0.0 and row.normal_y > _BEARING_COSINE


@kernel
def is_bottomed(other: BodyState, rig: Rig, wheels: Rows[WheelRecord]) -> bool:
    """Whether its hull or a strut's stop is on the ground, so that it can give way no further."""
    for index in range(rig.first_wheel, rig.first_wheel + rig.wheel_count):
        if wheels[index].depth > wheels[index].travel - _BOTTOMED_METRES:
            return True
    return rig.grounded_wheels == 0 and not (other.airborne or rig.is_craft)


@kernel
def keep_near(
    bodies: Rows[BodyState],
    rigs: Rows[Rig],
    slot: int,
    meetings: Rows[Meeting],
    contacts: Rows[Contact],
    counts: tuple[int, int],
    dt: float,
) -> tuple[int, int, float]:
    """Add the meetings that may close in this step to the contacts with the ground.

    Returns how many contacts there then are, and the vehicle that is hit hardest and how hard.
    """
    body, rig, (count, rows) = bodies[slot], rigs[slot], counts
    hit, hardest, rise = NOBODY, 0.0, 0.0
    for index in range(rows):
        row = meetings[index]
        if row.other == NOBODY or count == len(contacts):
            continue
        arm, normal = (row.arm_x, row.arm_y, row.arm_z), (row.normal_x, row.normal_y, row.normal_z)
        under, contact = coming_velocity(bodies[row.mover], row, dt), contacts[count]
        velocity = plus(velocity_at(body, arm), under, -1.0)
        closing = -dot(velocity, normal)
        if row.gap - max(closing, 0.0) * dt > MARGIN:
            continue
        fill_contact(contact, arm, normal, row.gap)
        contact.meeting, count = index, count + 1
        row.ground_vx, row.ground_vy, row.ground_vz = under
        row.ease = ease_of(bodies, rigs, row)
        if closing * dt >= row.gap:
            felt = velocity if index >= rig.wheel_count else scaled(normal, -closing)
            note_contact(body, rig, arm, normal, felt, HIT_VEHICLE, True)
            if closing > hardest:
                hit, hardest = row.other, closing
        depth = -row.gap - (_BEARING_METRES if bears(row) else SLOP)
        shift = min(depth * LIFT_SHARE, _MAX_SHIFT_METRES)
        if shift > 0.0:
            # Points that ask for the same shift share it.
            more = max(shift - dot((body.push_x, rise, body.push_z), normal), 0.0)
            body.push_x, rise, body.push_z = plus((body.push_x, rise, body.push_z), normal, more)
            # A wall may be behind this body, so one that presses it from the side gives way too.
            if row.ease > 0.0 and abs(normal[1]) < _BEARING_COSINE:
                bodies[row.mover].push_x -= normal[0] * more
                bodies[row.mover].push_z -= normal[2] * more
    rig.lift = max(rig.lift, rise) if rig.lift > 0.0 else rise
    return count, hit, hardest


@kernel
def press_vehicles(
    bodies: Rows[BodyState],
    rigs: Rows[Rig],
    slot: int,
    frame: Frame,
    all_wheels: Rows[WheelRecord],
    meetings: Rows[Meeting],
    contacts: Rows[Contact],
    counts: tuple[int, int],
    tuning: Tuning,
) -> None:
    """Stop each point at its vehicle, with equal and opposite impulses."""
    body, rig, dt, (grounded, count) = bodies[slot], rigs[slot], tuning.dt, counts
    weight = rig.mass * tuning.gravity * dt
    for done in range(_ROUNDS * ITERATIONS):
        stage = done // ITERATIONS
        for index in range(grounded):
            press_contact(body, rig, frame, contacts[index], dt)
        for index in range(grounded, count):
            contact = contacts[index]
            row = meetings[contact.meeting]
            other = bodies[row.mover]
            if stage == _FIRM and not (
                bears(row) and is_bottomed(other, rigs[row.mover], all_wheels)
            ):
                continue
            if done == ITERATIONS and row.is_free:
                note_sway(other, rigs[row.mover], row, meetings, contacts, counts, weight)
            if done == _FIRM * ITERATIONS:
                contact.impulse = 0.0  # What the other has taken can't be given back from here on.
            rubs = stage == _RUBBING and contact.meeting >= rig.wheel_count
            contact.friction = rig.body_friction if rubs else 0.0
            aim_contact(other, row, contact, stage, weight, dt)
            before = (body.vx, body.vy, body.vz)
            press_contact(body, rig, frame, contact, dt)
            taken = scaled(plus((body.vx, body.vy, body.vz), before, -1.0), rig.mass)
            if stage == _FIRM:
                other.vx -= taken[0] * other.inverse_mass
                other.vz -= taken[2] * other.inverse_mass
            else:
                push_back(bodies, rigs, row, taken)


@kernel
def coming_velocity(other: BodyState, row: Meeting, dt: float) -> Triple:
    return surface_velocity(other, row, 0.0 if row.has_moved else dt)


@kernel
def note_sway(
    other: BodyState,
    rig: Rig,
    row: Meeting,
    meetings: Rows[Meeting],
    contacts: Rows[Contact],
    counts: tuple[int, int],
    weight: float,
) -> None:
    """Note the speed along its surface that a load of up to `weight` has given the other vehicle.

    Its own springs will take that away before it moves, so friction must not follow it.
    """
    load, moment = 0.0, (0.0, 0.0, 0.0)
    for index in range(counts[0], counts[1]):
        each = meetings[contacts[index].meeting]
        down = contacts[index].impulse * each.normal_y if each.mover == row.mover else 0.0
        load, moment = load + down, plus(moment, (each.lever_z, 0.0, -each.lever_x), down)
    sway = cross(turn_from(rig, frame_of(other), moment), (row.lever_x, row.lever_y, row.lever_z))
    sway = plus(sway, (0.0, -1.0, 0.0), load / rig.mass)
    normal = (row.normal_x, row.normal_y, row.normal_z)
    share = 0.0 if other.airborne or row.ease == 0.0 else weight / max(abs(load), weight)
    row.sway_x, row.sway_y, row.sway_z = scaled(plus(sway, normal, -dot(sway, normal)), share)


@kernel
def aim_contact(
    other: BodyState, row: Meeting, contact: Contact, stage: int, weight: float, dt: float
) -> None:
    """Set the velocity that a point must match, and how easily the other vehicle gives way."""
    under, contact.ease = coming_velocity(other, row, dt), row.ease
    if stage == _FIRM:
        under = (under[0], min(row.ground_vy, max(under[1], 0.0)), under[2])
        contact.ease = other.inverse_mass * (1.0 - row.normal_y * row.normal_y)
    elif row.is_free and row.gap < 0.0:
        parting = min(_BEARING_SHARE * -row.gap / dt, weight * row.ease)
        under = plus(under, (row.normal_x, row.normal_y, row.normal_z), parting)
    if stage == _RUBBING and row.is_free:
        under = plus(under, (row.sway_x, row.sway_y, row.sway_z), -1.0)
    contact.ground_vx, contact.ground_vy, contact.ground_vz = under
