"""Where a passenger can safely get out: on the vehicle's side of every wall, floor and ceiling."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nsmallest
from itertools import pairwise
from math import inf

from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.rules.footing import (
    ANKLE,
    KERB,
    above,
    come_to_rest,
    is_open,
    lowest_level,
    on_the_map,
    water_level,
)
from motorpool.manager.rules.queries import bodies_around
from motorpool.manager.state.vehicle_bounds import distance, gap_to, is_upright, middle_of, to_world
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.simulation import Simulation

_PERSON_RADIUS = 0.35
_WAIST_HEIGHT = 1.0
_MAX_STEP = 2.5
_CLEARANCE = 0.6
_AIRCRAFT = ("plane", "helicopter", "blimp")
# In a crowd of more vehicles than this, the farthest are not looked at.
MAX_NEIGHBOURS = 32


def exit_point(state: WorldState, vehicle: Vehicle, seat: int) -> Vec3:
    """The first free place of: the seat's side, the other side, behind, ahead and the roof.

    They are measured from the ground or water below a vehicle that isn't on its wheels. The last
    resort is where the vehicle itself stands, from which a player can walk out.
    """
    sim, zone, position = state.sim, vehicle.zone, vehicle.position
    middle, water = on_the_map(sim, zone, middle_of(vehicle)), _water_for(sim, vehicle)
    below = come_to_rest(sim, zone, middle, _floor_for(sim, vehicle), water)
    stands = is_upright(vehicle) and abs(below.y - position.y) <= KERB and below.y != water
    origin = position if stands else below
    around = bodies_around(state, zone, origin, 0.0)
    others = nsmallest(MAX_NEIGHBOURS, around, lambda other: distance(other.position, origin))
    afloat = None
    for place in _places_beside(sim, vehicle, seat, origin, water):
        waist = above(place, _WAIST_HEIGHT)
        if (
            abs(place.y - origin.y) <= _MAX_STEP
            and sim.is_clear(zone, above(origin, _WAIST_HEIGHT), waist, _PERSON_RADIUS)
            and _is_joined(sim, zone, middle if stands else above(below, ANKLE), origin, place)
            and all(gap_to(other, waist) > _PERSON_RADIUS for other in others)
        ):
            if place.y != water:
                return place
            afloat = afloat or place
    roof = above(position, vehicle.kind.body.height)
    head = above(roof, _WAIST_HEIGHT + _PERSON_RADIUS)
    has_room = is_open(sim, zone, middle, above(roof, ANKLE)) and is_open(sim, zone, roof, head)
    return afloat or (roof if stands and has_room else below)


def _places_beside(
    sim: Simulation, vehicle: Vehicle, seat: int, origin: Vec3, water: float
) -> Iterator[Vec3]:
    zone, body, level = vehicle.zone, vehicle.kind.body, from_yaw(vehicle.yaw)
    side = max(vehicle.kind.exit_distance, body.width / 2 + _CLEARANCE) * (1 if seat % 2 else -1)
    end, top = body.length / 2 + _CLEARANCE, origin.y + body.height
    has_ground = sim.ground_height(zone, origin.x, top, origin.z) is not None
    floor = lowest_level(sim, zone) if has_ground else _floor_for(sim, vehicle)
    for across, along in ((side, 0.0), (-side, 0.0), (0.0, -end), (0.0, end)):
        x, _, z = to_world(origin, level, (across, 0.0, along))
        ground = sim.ground_height(zone, x, top, z)
        ground = floor if ground is None else ground
        # Under water, a ceiling may keep them from the surface.
        swims = water - ground > KERB and origin.y >= water - KERB
        yield Vec3(x, water if swims else ground, z)


def _is_joined(sim: Simulation, zone: str, start: Vec3, origin: Vec3, place: Vec3) -> bool:
    """Whether an unbroken line leads from inside the vehicle to the place."""
    way = start, above(origin, _WAIST_HEIGHT), above(place, _WAIST_HEIGHT), above(place, ANKLE)
    return all(is_open(sim, zone, *leg) for leg in pairwise(way))


def _floor_for(sim: Simulation, vehicle: Vehicle) -> float:
    """The height at which its passengers stand wherever the map has no ground."""
    if vehicle.kind.engine in _AIRCRAFT and vehicle._record.imported is None:
        return lowest_level(sim, vehicle.zone)
    floor, y = sim.base_height(vehicle._slot), vehicle.position.y
    return y if abs(y - floor) <= ANKLE else floor


def _water_for(sim: Simulation, vehicle: Vehicle) -> float:
    """In a zone with no water, a boat keeps its height, as if the surface were there."""
    water, kind = water_level(sim, vehicle.zone), vehicle.kind
    if water == -inf and kind.engine == "boat" and not kind.handling.grounded:
        x, y, z = vehicle.position
        bed = sim.ground_height(vehicle.zone, x, y, z)
        return y if bed is not None and y - bed > KERB else water
    return water
