"""Where a person can stand or swim, and how they get there without crossing a solid."""

from __future__ import annotations

from motorpool.common.validation import MAX_COMPONENT
from motorpool.common.vectors import Vec3
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.simulation import Simulation

# A person is on the side of a solid that this point above their feet is on.
ANKLE = 0.1
# Whatever is lower is stepped onto.
KERB = 0.6
# The radius of the ball that stands for a line.
THIN = 0.02
_LEVELS_A_METRE = 256


def above(point: Vec3, height: float) -> Vec3:
    return Vec3(point.x, point.y + height, point.z)


def is_open(sim: Simulation, zone: str, start: Vec3, end: Vec3) -> bool:
    """Whether no solid lies between two points."""
    return sim.is_clear(zone, start, end, THIN)


def is_free(sim: Simulation, zone: str, point: Vec3) -> bool:
    """Whether a point is outside every solid. The end of an open line is, with room to spare."""
    return sim.is_clear(zone, point, point, 0.0)


def stance(sim: Simulation, zone: str, place: Vec3) -> Vec3:
    """Where the feet are of one who was put at `place`: they come up through a hill or a kerb."""
    ground = sim.ground_height(zone, place.x, place.y + KERB, place.z)
    if ground is None or ground <= place.y:
        return place
    ankle = above(place, ANKLE)
    is_borne = place.y == water_level(sim, zone) or sim.ground_height(zone, *ankle) is not None
    is_a_ceiling = ground > ankle.y and is_borne and is_free(sim, zone, ankle)
    return place if is_a_ceiling else Vec3(place.x, ground, place.z)


def on_the_map(sim: Simulation, zone: str, point: Vec3) -> Vec3:
    """The point, brought within the bounds and above the heightmap. No room lies beyond those."""
    x, y, z = point
    if bounds := sim.world.specs[zone].bounds:
        x = clamp(x, bounds[0] + 2 * THIN, bounds[2] - 2 * THIN)
        z = clamp(z, bounds[1] + 2 * THIN, bounds[3] - 2 * THIN)
    hill = sim.ground_height(zone, x, -MAX_COMPONENT, z)
    return Vec3(x, y if hill is None or hill < y else hill + KERB, z)


def water_level(sim: Simulation, zone: str) -> float:
    """The height of the zone's water, or minus infinity."""
    return sim.world.views.zones[sim.world.zone_index(zone)].water_level


def lowest_level(sim: Simulation, zone: str) -> float:
    """Where whatever leaves the map's ground lands."""
    return sim.world.views.zones[sim.world.zone_index(zone)].lowest


def come_to_rest(sim: Simulation, zone: str, start: Vec3, floor: float, water: float) -> Vec3:
    """Where the feet end up of one who lets go at `start`. `floor` stands in for missing ground.

    They swim at the surface of deep water, unless a ceiling keeps them under. A face that is too
    steep to be ground holds them, and so they never fall through a pitched roof.
    """
    x, high, z = start
    ground = sim.ground_height(zone, x, high, z)
    ground = floor if ground is None else ground
    afloat = (Vec3(x, water + height, z) for height in (ANKLE, KERB))
    if water - ground > KERB and all(is_open(sim, zone, start, point) for point in afloat):
        return Vec3(x, water, z)
    low = ground + ANKLE
    if low >= high or is_open(sim, zone, start, Vec3(x, low, z)) or not is_free(sim, zone, start):
        return Vec3(x, ground, z)
    # Whole levels, so that a step along a face finds the same height again.
    while low < (halfway := round((high + low) / 2 * _LEVELS_A_METRE) / _LEVELS_A_METRE) < high:
        if is_open(sim, zone, Vec3(x, high, z), Vec3(x, halfway, z)):
            high = halfway
        else:
            low = halfway
    return Vec3(x, high - ANKLE, z)
