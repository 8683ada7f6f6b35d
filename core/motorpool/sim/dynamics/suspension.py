"""Struts: where each wheel meets the ground, and the load that it carries."""

from __future__ import annotations

from math import inf, sqrt

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import FIRST_WHEEL_PROBE, NO_PROBE, Probe, Rig
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, dot, plus, to_world, velocity_at
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState
from motorpool.sim.world.ground import mapped_surface, probe_ground
from motorpool.sim.world.layout import Terrain

OUT_OF_REACH = 1e3
# A strut that leans further than this cosine from the ground's normal lies on its side.
LEAST_UPRIGHT = 0.3
# A point that is deeper than this in a hill has poked into a cliff, which is a wall.
_DEEPEST = 1.0


@inlined
def ground_under(
    terrain: Terrain, body: BodyState, point: Triple, reach: float
) -> tuple[float, Triple, int]:
    """The gap to the ground along its normal, the normal and the surface. Looks `reach` up."""
    found, height, normal_x, normal_y, normal_z, surface = probe_ground(
        terrain, body.zone, point[0], point[1] + reach, point[2], OUT_OF_REACH
    )
    if body.surface_pinned:
        surface = body.surface
    if not found:
        return point[1] - body.base_height, (0.0, 1.0, 0.0), surface
    if height > point[1] + reach + _DEEPEST:
        return OUT_OF_REACH, (0.0, 1.0, 0.0), surface
    return (point[1] - height) * normal_y, (normal_x, normal_y, normal_z), surface


@kernel
def own_ground_under(
    terrain: Terrain, body: BodyState, point: Triple, probe: Probe
) -> tuple[float, Triple, int]:
    """As `ground_under`, from a seam's answer."""
    mapped = mapped_surface(terrain, body.zone, point[0], point[2])
    surface = body.surface if body.surface_pinned else mapped
    if probe.ground == -inf:
        return point[1] - body.base_height, (0.0, 1.0, 0.0), surface
    if probe.ground > probe.y + _DEEPEST:
        return OUT_OF_REACH, (0.0, 1.0, 0.0), surface
    up = 1.0 / sqrt(1.0 + probe.slope_x * probe.slope_x + probe.slope_z * probe.slope_z)
    return (point[1] - probe.ground) * up, (-probe.slope_x * up, up, -probe.slope_z * up), surface


@inlined
def tread_of(rig: Rig, wheel: WheelRecord, frame: Frame) -> Triple:
    """The bottom of a wheel at rest, from the centre of mass."""
    return to_world(frame, (wheel.x, wheel.hub_height - wheel.radius - rig.cog_height, wheel.z))


@inlined
def find_contacts(
    terrain: Terrain,
    body: BodyState,
    rig: Rig,
    wheels: Rows[WheelRecord],
    frame: Frame,
    reach: float,
    probes: Rows[Probe],
    first: int,
    dt: float,
) -> None:
    up = frame[1]
    centre = plus((body.x, body.y, body.z), up, rig.cog_height)
    for index in range(len(wheels)):
        wheel = wheels[index]
        arm = tread_of(rig, wheel, frame)
        point = plus(centre, arm, 1.0)
        if first == NO_PROBE:
            gap, normal, surface = ground_under(terrain, body, point, reach)
        else:
            probe = probes[first + FIRST_WHEEL_PROBE + index]
            gap, normal, surface = own_ground_under(terrain, body, point, probe)
        wheel.surface = surface
        wheel.ground_grip = terrain.surfaces[surface].grip * body.grip_scale
        wheel.ground_drag = terrain.surfaces[surface].drag
        press_strut(body, rig, wheel, up, arm, gap, normal, dt)


@inlined
def press_strut(
    body: BodyState,
    rig: Rig,
    wheel: WheelRecord,
    up: Triple,
    arm: Triple,
    gap: float,
    normal: Triple,
    dt: float,
) -> None:
    """Slide the wheel along its strut until it touches. `arm` is its tread at rest."""
    upright = dot(normal, up)
    rise = -gap / upright if upright > LEAST_UPRIGHT else -OUT_OF_REACH
    depth = wheel.sag + rise
    arm = plus(arm, up, clamp(rise, -wheel.sag, wheel.travel - wheel.sag))
    if depth <= 0.0:
        wheel.contact_speed = 0.0
    elif rig.advanced_damper and not rig.resync:
        # From the change in depth, so that the damper feels steps in the ground as well.
        before = clamp(wheel.depth, 0.0, wheel.travel)
        wheel.contact_speed = (min(depth, wheel.travel) - before) / dt
    else:
        wheel.contact_speed = -dot(velocity_at(body, arm), normal) / upright
    wheel.last_depth, wheel.depth, wheel.grounded = wheel.depth, depth, depth > 0.0
    wheel.arm_x, wheel.arm_y, wheel.arm_z = arm
    wheel.normal_x, wheel.normal_y, wheel.normal_z = normal


@inlined
def share_loads(rig: Rig, wheels: Rows[WheelRecord], up: Triple) -> None:
    """Add up spring, damper and anti-roll bar, as a force along the ground's normal."""
    rig.grounded_wheels = 0
    for index in range(len(wheels)):
        wheel = wheels[index]
        wheel.load = wheel.damper_force = 0.0
        if not wheel.grounded:
            continue
        rig.grounded_wheels += 1
        partner = wheels[wheel.partner]
        depth = min(wheel.depth, wheel.travel)
        twist = depth - clamp(partner.depth, 0.0, partner.travel)
        wheel.damper_force = wheel.damper * wheel.contact_speed
        if rig.advanced_damper:
            wheel.damper_force = clamp(wheel.damper_force, -rig.damper_limit, rig.damper_limit)
        strut = wheel.spring * depth + wheel.anti_roll * twist + wheel.damper_force
        wheel.load = max(strut, 0.0) / dot((wheel.normal_x, wheel.normal_y, wheel.normal_z), up)
