"""The body against the ground: the corners of its box, and struts that reach their stops."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.impacts import note_contact
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import (
    FIRST_CORNER_PROBE,
    HIT_GROUND,
    HULL_CORNERS,
    NO_PROBE,
    Contact,
    Probe,
    Rig,
)
from motorpool.sim.dynamics.suspension import ground_under, own_ground_under
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.vectors import (
    Frame,
    cross,
    dot,
    plus,
    scaled,
    to_local,
    to_world,
    velocity_at,
)
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams
from motorpool.sim.world.layout import Terrain

ITERATIONS = 8
MARGIN = 0.02
# A body leaves the ground that it is in by being lifted, which gives it no speed.
SLOP = 0.005
LIFT_SHARE = 0.3
# A roof is narrower and shorter than a floor, which lets a car roll on over it.
_ROOF_WIDTH, _ROOF_LENGTH = 0.8, 0.6
# Any more, and a corner that overhangs a low wall would climb it.
CORNER_REACH = 0.25


@kernel
def add_contact(
    body: BodyState, contact: Contact, arm: Triple, normal: Triple, gap: float, dt: float
) -> bool:
    """Fill `contact` in, if the point may reach the ground in this step."""
    if gap + min(dot(velocity_at(body, arm), normal), 0.0) * dt > MARGIN:
        return False
    fill_contact(contact, arm, normal, gap)
    return True


@kernel
def fill_contact(contact: Contact, arm: Triple, normal: Triple, gap: float) -> None:
    contact.arm_x, contact.arm_y, contact.arm_z = arm
    contact.normal_x, contact.normal_y, contact.normal_z = normal
    contact.gap, contact.hard = gap, True
    contact.friction = contact.impulse = contact.rub_x = contact.rub_y = contact.rub_z = 0.0
    contact.ground_vx = contact.ground_vy = contact.ground_vz = contact.ease = 0.0


@inlined
def find_stops(
    body: BodyState, wheels: Rows[WheelRecord], contacts: Rows[Contact], riding: int, dt: float
) -> int:
    """`riding` has a bit for each wheel that is over a vehicle, and not the ground."""
    count = 0
    for index in range(len(wheels)):
        if riding >> index & 1:
            continue
        wheel = wheels[index]
        arm = (wheel.arm_x, wheel.arm_y, wheel.arm_z)
        normal = (wheel.normal_x, wheel.normal_y, wheel.normal_z)
        if add_contact(body, contacts[count], arm, normal, wheel.travel - wheel.depth, dt):
            contacts[count].hard = wheel.ground_drag == 0.0
            count += 1
    return count


@kernel
def corner_of(params: ChassisParams, rig: Rig, corner: int) -> Triple:
    """In the body's frame, from the centre of mass."""
    x = params.half_width if corner & 1 else -params.half_width
    z = params.half_length if corner & 2 else -params.half_length
    if corner & 4:
        return x * _ROOF_WIDTH, params.height - rig.cog_height, z * _ROOF_LENGTH
    return x, rig.clearance - rig.cog_height, z


@kernel
def corner_reach(frame: Frame, arm: Triple, corner: int) -> float:
    """How far above a corner its probe starts. On the upper side, that might be over a ceiling."""
    return CORNER_REACH if arm[1] <= 0.0 or (frame[1][1] > 0.5 and not corner & 4) else 0.0


@kernel
def hang_of(params: ChassisParams, rig: Rig, frame: Frame) -> float:
    """How far the hull reaches below the body's position."""
    lowest = 0.0
    for corner in range(HULL_CORNERS):
        height = to_world(frame, corner_of(params, rig, corner))[1] + rig.cog_height * frame[1][1]
        lowest = min(lowest, height)
    return -lowest


@inlined
def find_corners(
    terrain: Terrain,
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    frame: Frame,
    contacts: Rows[Contact],
    count: int,
    probes: Rows[Probe],
    first: int,
    dt: float,
) -> int:
    centre = plus((body.x, body.y, body.z), frame[1], rig.cog_height)
    for corner in range(HULL_CORNERS):
        arm = to_world(frame, corner_of(params, rig, corner))
        point = plus(centre, arm, 1.0)
        if first == NO_PROBE:
            reach = corner_reach(frame, arm, corner)
            gap, normal, surface = ground_under(terrain, body, point, reach)
        else:
            probe = probes[first + FIRST_CORNER_PROBE + corner]
            gap, normal, surface = own_ground_under(terrain, body, point, probe)
        if add_contact(body, contacts[count], arm, normal, gap, dt):
            contacts[count].friction = rig.body_friction
            contacts[count].hard = terrain.surfaces[surface].drag == 0.0
            count += 1
    return count


@inlined
def turn_from(rig: Rig, frame: Frame, moment: Triple) -> Triple:
    """The change of spin from an angular impulse."""
    x, y, z = to_local(frame, moment)
    return to_world(frame, (x / rig.pitch_inertia, y / rig.yaw_inertia, z / rig.roll_inertia))


@kernel
def mass_along(rig: Rig, frame: Frame, contact: Contact, direction: Triple) -> float:
    lever = cross((contact.arm_x, contact.arm_y, contact.arm_z), direction)
    return 1.0 / (1.0 / rig.mass + dot(lever, turn_from(rig, frame, lever)) + contact.ease)


@inlined
def apply_impulse(body: BodyState, rig: Rig, frame: Frame, impulse: Triple, moment: Triple) -> None:
    body.vx, body.vy, body.vz = plus((body.vx, body.vy, body.vz), impulse, 1.0 / rig.mass)
    body.wx, body.wy, body.wz = plus(
        (body.wx, body.wy, body.wz), turn_from(rig, frame, moment), 1.0
    )


@kernel
def press_contact(body: BodyState, rig: Rig, frame: Frame, contact: Contact, dt: float) -> None:
    arm = (contact.arm_x, contact.arm_y, contact.arm_z)
    normal = (contact.normal_x, contact.normal_y, contact.normal_z)
    ground = (contact.ground_vx, contact.ground_vy, contact.ground_vz)
    closing = -dot(plus(velocity_at(body, arm), ground, -1.0), normal) - max(contact.gap, 0.0) / dt
    total = max(contact.impulse + closing * mass_along(rig, frame, contact, normal), 0.0)
    impulse = scaled(normal, total - contact.impulse)
    contact.impulse = total
    apply_impulse(body, rig, frame, impulse, cross(arm, impulse))

    velocity = plus(velocity_at(body, arm), ground, -1.0)
    sliding = plus(velocity, normal, -dot(velocity, normal))
    speed = sqrt(dot(sliding, sliding))
    if contact.friction == 0.0 or speed < 1e-9:
        return
    before = (contact.rub_x, contact.rub_y, contact.rub_z)
    rub = plus(before, sliding, -mass_along(rig, frame, contact, scaled(sliding, 1.0 / speed)))
    rub = scaled(rub, min(contact.friction * total / (sqrt(dot(rub, rub)) + 1e-12), 1.0))
    contact.rub_x, contact.rub_y, contact.rub_z = rub
    impulse = plus(rub, before, -1.0)
    apply_impulse(body, rig, frame, impulse, cross(arm, impulse))


@kernel
def meet_ground(
    body: BodyState, rig: Rig, frame: Frame, contacts: Rows[Contact], count: int, dt: float
) -> None:
    """Stop each point at the ground, with friction and no bounce."""
    for index in range(count):
        contact = contacts[index]
        arm = (contact.arm_x, contact.arm_y, contact.arm_z)
        normal = (contact.normal_x, contact.normal_y, contact.normal_z)
        velocity = velocity_at(body, arm)
        closing = -dot(velocity, normal)
        if closing * dt >= contact.gap:
            # A wheel rolls, and a keel or a skid slides, so only its fall counts.
            scrapes = contact.friction > 0.0 and not rig.is_craft
            felt = velocity if scrapes else scaled(normal, -closing)
            note_contact(body, rig, arm, normal, felt, HIT_GROUND, contact.hard)
        rig.lift = max(rig.lift, (-contact.gap - SLOP) * LIFT_SHARE)
    for _ in range(ITERATIONS):
        for index in range(count):
            press_contact(body, rig, frame, contacts[index], dt)
