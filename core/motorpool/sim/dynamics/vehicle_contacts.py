"""Where a dynamics body's wheels and hull meet the vehicles above and below it.

`meetings` has a row for each wheel, and then one for each point of the hull.
"""

from __future__ import annotations

from math import sqrt

from motorpool.sim.bodies.sleep import root_of
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.contacts.pairs import may_touch
from motorpool.sim.contacts.solids import (
    PARTS,
    RAMP,
    Solid,
    facing,
    facing_along,
    gaps_between,
    has_part,
    place_in,
    solid_of,
)
from motorpool.sim.contacts.stacks import is_free, is_near, makes_contact, taker_of
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import DynamicsArrays, Meeting, Rig
from motorpool.sim.dynamics.suspension import LEAST_UPRIGHT, press_strut, tread_of
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import Frame, dot, frame_of, plus, scaled, to_local, to_world
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import NOBODY, PLANAR, BodyArrays, BodyState, ChassisParams

_UP = (0.0, 1.0, 0.0)
# An edge that is steeper than this cosine meets the next face of a box, and not its rim.
_STEEPEST_EDGE = 0.5
# A corner that is deeper than this behind a face came in by another.
_DEEPEST_CORNER = 0.25


@inlined
def find_vehicles(
    arrays: BodyArrays, dynamics: DynamicsArrays, slot: int, wheels: Rows[WheelRecord]
) -> int:
    """Fill `meetings` in, and return how many rows are used, or 0 if it meets none."""
    bodies, params, rigs, meetings = arrays.bodies, arrays.params, dynamics.rigs, dynamics.meetings
    body, dt, count = bodies[slot], arrays.tuning[0].dt, 0
    span = params[slot].radius + arrays.counters[0].largest_radius + length(body.vx, body.vz) * dt
    for index in range(len(wheels)):
        meetings[index].other = NOBODY
    for column in range(cell_index(body.x - span), cell_index(body.x + span) + 1):
        for row in range(cell_index(body.z - span), cell_index(body.z + span) + 1):
            key = cell_key(body.zone, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                other, link = link - 1, arrays.nodes[link - 1].following
                if (
                    arrays.nodes[other].cell == key
                    and may_touch(bodies, params, slot, other)
                    and makes_contact(bodies, params, rigs, slot, other)
                    and is_near(bodies, params, slot, other, dt)
                ):
                    count = max(count, len(wheels))
                    staged = arrays.tuning[0].has_seams
                    met = (slot, other, has_moved(bodies, slot, other, staged))
                    count = meet_vehicle(bodies, params, rigs, wheels, meetings, count, met, dt)
    return count


@kernel
def has_moved(bodies: Rows[BodyState], slot: int, other: int, staged: bool) -> bool:
    """Whether `other` has already made this substep's move. With seams, planar bodies go first."""
    turn = bodies[root_of(bodies, other)].awake_index
    if staged and bodies[taker_of(bodies, other)].model == PLANAR:
        return turn != NOBODY
    return NOBODY < turn < bodies[root_of(bodies, slot)].awake_index


@kernel
def meet_vehicle(
    bodies: Rows[BodyState],
    params: Rows[ChassisParams],
    rigs: Rows[Rig],
    wheels: Rows[WheelRecord],
    meetings: Rows[Meeting],
    count: int,
    met: tuple[int, int, bool],
    dt: float,
) -> int:
    slot, other, moved = met
    body, rig, mover = bodies[slot], rigs[slot], taker_of(bodies, other)
    frame, taker, first = frame_of(body), bodies[mover], count
    centre = plus((body.x, body.y, body.z), frame[1], rig.cog_height)
    # Points are taken from this body's centre of mass, with the other where it began the substep.
    origin = plus(centre, (taker.vx, taker.vy, taker.vz), dt if moved else 0.0)
    fall = max(taker.vy - body.vy, 0.0) * dt
    for part in range(PARTS):
        if not has_part(params[other], part):
            continue
        middle, axes, half = solid_of(bodies[other], params[other], part, 0.0)
        solid = (plus(middle, origin, -1.0), axes, half)
        top = facing_along(solid, _UP)
        for index in range(len(wheels)):
            wheel = wheels[index]
            if stand_wheel(body, params[slot], rig, wheel, frame, top, fall, dt):
                arm = (wheel.arm_x, wheel.arm_y, wheel.arm_z)
                note(meetings, index, arm, top[1][1], wheel.travel - wheel.depth)
                meetings[index].other = other
        for own in range(RAMP):
            if has_part(params[slot], own):
                middle, axes, half = solid_of(body, params[slot], own, rig.clearance)
                hull = (plus(middle, centre, -1.0), axes, half)
                face = facing(solid, plus(hull[0], solid[0], -1.0), gaps_between(solid, hull))
                count = meet_edges(hull, face, meetings, count)
                count = meet_corners(hull, face, meetings, count)
    free = is_free(bodies, rigs, mover)
    pivot = plus((taker.x, taker.y, taker.z), frame_of(taker)[1], params[mover].cog_height)
    for index in range(count):
        row = meetings[index]
        if index >= first or row.other == other:
            row.other, row.mover, row.is_free, row.has_moved = other, mover, free, moved
            row.lever_x, row.lever_y, row.lever_z = plus(
                plus(origin, pivot, -1.0), (row.arm_x, row.arm_y, row.arm_z), 1.0
            )
    return count


@kernel
def stand_wheel(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    wheel: WheelRecord,
    frame: Frame,
    top: Solid,
    fall: float,
    dt: float,
) -> bool:
    """Put a wheel on a solid's top, if that is higher than what it has found so far."""
    arm, normal = tread_of(rig, wheel, frame), top[1][1]
    x, y, z = place_in(top, arm)
    inset, gap = min(top[2][0] - abs(x), top[2][2] - abs(z)), y - top[2][1]
    upright = dot(normal, frame[1])
    # A wheel that hangs beside the solid must not be thrown onto it.
    deepest = wheel.travel - wheel.sag + fall + min(inset, params.step_height)
    if inset < 0.0 or -gap > deepest or upright <= LEAST_UPRIGHT:
        return False
    if wheel.sag - gap / upright <= wheel.depth:
        return False
    wheel.depth = wheel.last_depth
    press_strut(body, rig, wheel, frame[1], arm, gap, normal, dt)
    wheel.surface, wheel.ground_grip, wheel.ground_drag = 0, body.grip_scale, 0.0
    return True


@kernel
def note(meetings: Rows[Meeting], index: int, arm: Triple, normal: Triple, gap: float) -> int:
    """Fill a row in, if there is room. Returns the index of the next."""
    if index == len(meetings):
        return index
    row = meetings[index]
    row.arm_x, row.arm_y, row.arm_z = arm
    row.normal_x, row.normal_y, row.normal_z = normal
    row.gap = gap
    return index + 1


@kernel
def meet_edges(hull: Solid, face: Solid, meetings: Rows[Meeting], count: int) -> int:
    """Cut each edge of the hull to what lies over the face. Its ends are the nearest points."""
    middle, axes, half = hull
    for edge in range(12):
        along, second, third = edge >> 2, ((edge >> 2) + 1) % 3, ((edge >> 2) + 2) % 3
        point = plus(middle, axes[second], half[second] if edge & 1 else -half[second])
        point = plus(point, axes[third], half[third] if edge & 2 else -half[third])
        at, way = place_in(face, point), to_local(face[1], axes[along])
        low, high, low_rim, high_rim = -half[along], half[along], 1, 1
        for rim in range(0, 3, 2):
            rate = way[rim] if abs(way[rim]) > 1e-9 else 1e-9
            crossing, spread = -at[rim] / rate, abs(face[2][rim] / rate)
            if crossing - spread > low:
                low, low_rim = crossing - spread, rim
            if crossing + spread < high:
                high, high_rim = crossing + spread, rim
        for end in range(2 if low <= high else 0):
            out, rim = (high, high_rim) if end else (low, low_rim)
            gap, normal = at[1] + way[1] * out - face[2][1], face[1][1]
            # Three edges end in each corner, and the first of them speaks for it.
            if (rim == 1 and along) or gap < -2.0 * face[2][1]:
                continue
            if rim != 1 and (way[1] < 0.0) == (end == 1):
                # It leans on the rim, and is pushed square to both.
                size = sqrt(way[1] * way[1] + way[rim] * way[rim]) + 1e-12
                cosine = abs(way[rim]) / size
                if cosine > _STEEPEST_EDGE:
                    sine = (-way[1] if way[rim] > 0.0 else way[1]) / size
                    gap, normal = gap * cosine, plus(scaled(normal, cosine), face[1][rim], sine)
            count = note(meetings, count, plus(point, axes[along], out), normal, gap)
    return count


@kernel
def meet_corners(hull: Solid, face: Solid, meetings: Rows[Meeting], count: int) -> int:
    """The face's own corners, under a hull that overhangs them."""
    under, (wide, tall, long) = facing_along(hull, scaled(face[1][1], -1.0)), face[2]
    for corner in range(4):
        out = (wide if corner & 1 else -wide, tall, long if corner & 2 else -long)
        point = plus(face[0], to_world(face[1], out), 1.0)
        x, y, z = place_in(under, point)
        gap = y - under[2][1]
        if abs(x) <= under[2][0] and abs(z) <= under[2][2] and gap > -_DEEPEST_CORNER:
            count = note(meetings, count, point, scaled(under[1][1], -1.0), gap)
    return count
