"""A step on foot: at the server's speed, over ground and water, and through nothing solid."""

from __future__ import annotations

from math import ceil

from motorpool.common.validation import MAX_COMPONENT
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.footing import (
    ANKLE,
    KERB,
    THIN,
    above,
    come_to_rest,
    is_free,
    is_open,
    lowest_level,
    stance,
    water_level,
)
from motorpool.manager.rules.queries import bodies_around
from motorpool.manager.state.vehicle_bounds import distance, gap_to, is_upright, ray_hit
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import atan2
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import BodySpec

RADIUS = 0.3
_RADII = (RADIUS, RADIUS / 3)
# The ball that walls stop is at this height, so whatever is lower than a kerb is stepped onto.
_WAIST = KERB + RADIUS
_STOOPED = KERB + 2 * THIN
# A vehicle is in the way between these heights.
_KNEE, _HEAD = 0.35, 1.5
STEEPEST = 1.2
# Over this length the steepest ground rises by a kerb. A longer stride is several steps.
_LONGEST_STEP = KERB / STEEPEST
_ROUNDING = 1e-9


def start_position(state: WorldState, zone: str | None) -> Vec3:
    """Where a new player stands by default: on the ground at the origin, or the zone's middle."""
    sim = state.sim
    zone = state.check_zone(zone if zone in sim.world.zone_names else None)
    min_x, min_z, max_x, max_z = sim.world.specs[zone].bounds or (-1, -1, 1, 1)
    is_inside = min_x < 0 < max_x and min_z < 0 < max_z
    x, z = (0.0, 0.0) if is_inside else ((min_x + max_x) / 2, (min_z + max_z) / 2)
    return Vec3(x, sim.ground_height(zone, x, MAX_COMPONENT, z) or 0.0, z)


def walk(
    state: WorldState, player: Player, x: float, z: float, yaw: float | None, speed: float
) -> tuple[Vec3, float | None] | None:
    """The position and yaw after one tick's walk towards (x, z); None if the player can't walk."""
    if not player.alive or player.vehicle is not None:
        return None
    size = length(x, z)
    if not size:
        return player.position, yaw
    stride = speed * state.clock.dt / max(size, 1.0)
    steps = max(ceil(stride * size / _LONGEST_STEP), 1)
    dx, dz = x * stride / steps, z * stride / steps
    sim, zone, place = state.sim, player.zone, player.position
    vehicles = _vehicles_near(state, zone, place, stride * size)
    # Against a wall, whichever axis is still free slides along it.
    ways = [way for way in dict.fromkeys(((dx, dz), (dx, 0.0), (0.0, dz))) if any(way)]
    for _ in range(steps):
        feet = stance(sim, zone, place)
        free = (way for way in ways if not any(_bumps(each, feet, *way) for each in vehicles))
        end = next(filter(None, (_step(sim, zone, feet, *way) for way in free)), None)
        if end is None:
            break
        place = end
    return place, atan2(x, z) if yaw is None else yaw


def _vehicles_near(state: WorldState, zone: str, place: Vec3, stride: float) -> list[Vehicle]:
    """Those that a walker may meet. It only measures distances, as a car park has many."""
    margin = stride + RADIUS + _HEAD
    return [
        vehicle
        for vehicle in bodies_around(state, zone, place, stride)
        if any(distance(at, place) <= _extent(vehicle.kind.body) + margin for at, _ in vehicle.cars)
    ]


def _extent(body: BodySpec) -> float:
    return length(length(body.length, body.width) / 2, body.height)


def _bumps(vehicle: Vehicle, feet: Vec3, dx: float, dz: float) -> bool:
    """Whether a step runs into a vehicle. One who is in its box, or against it, may walk away."""
    position, _ = min(vehicle.cars, key=lambda car: distance(car[0], feet))
    middle = position.y + vehicle.kind.body.height / 2 * (1 if is_upright(vehicle) else -1)
    start = Vec3(feet.x, clamp(middle, feet.y + _KNEE, feet.y + _HEAD), feet.z)
    before, stride = gap_to(vehicle, start), length(dx, dz)
    if not 0.0 < before < RADIUS + stride:
        return False
    after = gap_to(vehicle, Vec3(start.x + dx, start.y, start.z + dz))
    return after < min(RADIUS, before - _ROUNDING) or ray_hit(vehicle, start, (dx, 0.0, dz)) <= 1


def _step(sim: Simulation, zone: str, feet: Vec3, dx: float, dz: float) -> Vec3 | None:
    x, y, z = feet.x + dx, feet.y, feet.z + dz
    if max(abs(x), abs(z)) > MAX_COMPONENT:
        return None
    ground = sim.ground_height(zone, x, y + KERB, z)
    is_steep = ground is not None and ground - y > STEEPEST * length(dx, dz)
    if is_steep and sim.ground_height(zone, x, -MAX_COMPONENT, z) == ground:
        return None
    level = y if ground is None else max(y, ground)
    height, radius = _ball(sim, zone, feet)
    ahead = Vec3(x, level + height, z)
    if radius is not None and not sim.is_clear(zone, above(feet, height), ahead, radius):
        return None
    water, lowest = water_level(sim, zone), lowest_level(sim, zone)
    floor = lowest if lowest < water else min(y, 0.0)
    start = ahead if radius is not None else Vec3(x, level + KERB, z)
    end = come_to_rest(sim, zone, start, floor, water)
    # A steep face holds one who comes down it, but is climbed no higher than a kerb.
    climbs = end.y > y and end.y != water and end.y - (floor if ground is None else ground) > KERB
    return None if climbs else end


def _ball(sim: Simulation, zone: str, feet: Vec3) -> tuple[float, float | None]:
    """The height and radius of the ball that solids stop.

    It is smaller for one who has come down beside a wall, and lower under a low ceiling. One who
    was put inside a solid has no radius, and may walk out of it.
    """
    ankle = above(feet, ANKLE)
    heights = (h for h in (_WAIST, _STOOPED) if is_open(sim, zone, ankle, above(feet, h)))
    height = next(heights, None) or (ANKLE if is_free(sim, zone, ankle) else _WAIST)
    centre = above(feet, height)
    radii = (radius for radius in _RADII if sim.is_clear(zone, centre, centre, radius))
    return height, next(radii, None) or (THIN if is_free(sim, zone, ankle) else None)
