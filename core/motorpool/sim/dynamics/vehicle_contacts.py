"""Where a dynamics body's wheels and hull meet the vehicles above and below it.

`meetings` has a row for each wheel, and then one for each point of the hull.
"""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.sleep import root_of
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.boxes import may_touch
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key
from motorpool.sim.contacts.solids import (
    PARTS,
    RAMP,
    Solid,
    facing_along,
    has_part,
    place_in,
    separation,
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
from motorpool.sim.world.trace import clip

_UP = (0.0, 1.0, 0.0)
# A point that is this much deeper than the boxes overlap has come in by another way.
_DEPTH_SLACK = 0.005
# So that an edge which lies exactly along the rim of a face counts as over it.
_RIM_METRES = 1e-6


@inlined
def is_searching(arrays: BodyArrays, slot: int) -> bool:
    """Whether its step calls `find_vehicles`. No other step may touch a body outside its load."""
    return arrays.nodes[slot].pushed_in > arrays.counters[0].substep


@inlined
def search_span(arrays: BodyArrays, slot: int, speed: float) -> float:
    """It touches only the bodies in the cells within this of it. `threads.plan` relies on that."""
    reach = arrays.params[slot].radius + arrays.counters[0].largest_radius
    return reach + speed * arrays.tuning[0].dt


@inlined
def find_vehicles(
    arrays: BodyArrays, dynamics: DynamicsArrays, slot: int, wheels: Rows[WheelRecord]
) -> int:
    """Fill `meetings` in, and return how many rows are used, or 0 if it meets none."""
    bodies, params, rigs, meetings = arrays.bodies, arrays.params, dynamics.rigs, dynamics.meetings
    body, dt, count = bodies[slot], arrays.tuning[0].dt, 0
    span = search_span(arrays, slot, length(body.vx, body.vz))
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
    move = scaled((body.vx - taker.vx, body.vy - taker.vy, body.vz - taker.vz), dt)
    for part in range(PARTS):
        if not has_part(params[other], part):
            continue
        middle, axes, half = solid_of(bodies[other], params[other], part, 0.0)
        solid = (plus(middle, origin, -1.0), axes, half)
        top = facing_along(solid, _UP)
        drives_up = part == RAMP and dot(move, axes[2]) > abs(dot(move, axes[0]))
        for index in range(len(wheels)):
            wheel = wheels[index]
            # A wheel climbs onto a ramp, and stays on a deck that jumps up a kerb. One that
            # hangs beside a vehicle must not be thrown onto it.
            climbs = drives_up or wheel.depth <= 0.0 < wheel.last_depth
            reach = max(-dot(move, top[1][1]), 0.0) + (params[slot].step_height if climbs else 0.0)
            if stand_wheel(body, rig, wheel, frame, top, reach, dt):
                arm = (wheel.arm_x, wheel.arm_y, wheel.arm_z)
                note(meetings, index, arm, top[1][1], wheel.travel - wheel.depth)
                meetings[index].other = other
        for own in range(RAMP):
            if has_part(params[slot], own):
                middle, axes, half = solid_of(body, params[slot], own, rig.clearance)
                count = meet_solid((plus(middle, centre, -1.0), axes, half), solid, meetings, count)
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
    rig: Rig,
    wheel: WheelRecord,
    frame: Frame,
    top: Solid,
    reach: float,
    dt: float,
) -> bool:
    """Put a wheel on a solid's top, if that is higher than what it has found so far."""
    arm, normal = tread_of(rig, wheel, frame), top[1][1]
    x, y, z = place_in(top, arm)
    inset, gap = min(top[2][0] - abs(x), top[2][2] - abs(z)), y - top[2][1]
    upright = dot(normal, frame[1])
    deepest = wheel.travel - wheel.sag + reach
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
def meet_solid(hull: Solid, solid: Solid, meetings: Rows[Meeting], count: int) -> int:
    """Add the points at which two boxes are nearest, over the face that most nearly parts them."""
    least, normal = separation(solid, hull, inf)
    face, other = facing_along(solid, normal), facing_along(hull, scaled(normal, -1.0))
    outward, first = face[1][1], count
    if -dot(other[1][1], normal) > dot(outward, normal):
        face, other, outward = other, face, scaled(other[1][1], -1.0)
    for edge in range(12):
        count = meet_edge(other, edge, face, outward, meetings, count)
    for corner in range(4):
        # The face's own corners, where the other box overhangs them.
        wide, tall, long = face[2]
        out = (wide if corner & 1 else -wide, tall, long if corner & 2 else -long)
        point = plus(face[0], to_world(face[1], out), 1.0)
        x, y, z = place_in(other, point)
        if abs(x) <= other[2][0] and abs(z) <= other[2][2]:
            count = note(meetings, count, point, outward, y - other[2][1])
    for index in range(first, count):
        row = meetings[index]
        if row.gap < least - _DEPTH_SLACK:
            note(meetings, index, (row.arm_x, row.arm_y, row.arm_z), normal, least)
    return count


@kernel
def meet_edge(
    box: Solid, edge: int, face: Solid, normal: Triple, meetings: Rows[Meeting], count: int
) -> int:
    """Cut an edge of `box` to what lies over the top of `face`, and add its two ends."""
    middle, axes, half = box
    along, second, third = edge >> 2, ((edge >> 2) + 1) % 3, ((edge >> 2) + 2) % 3
    point = plus(middle, axes[second], half[second] if edge & 1 else -half[second])
    point = plus(point, axes[third], half[third] if edge & 2 else -half[third])
    at, way = place_in(face, point), to_local(face[1], axes[along])
    low, high = clip(-half[along], half[along], at[0], way[0], face[2][0] + _RIM_METRES)
    low, high = clip(low, high, at[2], way[2], face[2][2] + _RIM_METRES)
    for out in (low, high):
        # Three edges end in each corner, and the first of them speaks for it.
        if low <= high and (along == 0 or abs(out) < half[along]):
            gap = at[1] + way[1] * out - face[2][1]
            count = note(meetings, count, plus(point, axes[along], out), normal, gap)
    return count
