"""The one rule for all that is done by reach: it needs a way that no solid blocks.

A way leads from the middle of one party to one of its points, across to a point of the other, and
on to that one's middle. So it gets past a post or over a low wall. A corner that pokes through a
thin wall is cut off from its own middle, and gives no way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.footing import ANKLE, above, is_free, is_open, on_the_map, stance
from motorpool.manager.state.vehicle_bounds import distance, middle_of, to_world
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import BodySpec

# No point is higher than this, so that a truck's roof gives no way over a high wall.
_EYE = 1.6
_ARM = 0.6
_HANDS = ((0, _EYE, 0), (_ARM, 1.2, 0), (-_ARM, 1.2, 0), (0, 1.2, _ARM), (0, 1.2, -_ARM))
# Points are this share of the way out to the body's sides, and so clear of a wall that it touches.
_INSET = 0.9
_SEARCH_STEP, _MOST_SEARCH_STEPS = 0.2, 64


class _Party(NamedTuple):
    middle: Vec3
    points: Iterable[Vec3]


def walled_off(sim: Simulation, player: Player, vehicle: Vehicle) -> str | None:
    """Why a player can't get at a vehicle that is near enough."""
    if can_get_at(sim, player, vehicle):
        return None
    return "Something solid is between you and the vehicle."


def hook_walled_off(sim: Simulation, vehicle: Vehicle, hook: Vec3, target: Vehicle) -> str | None:
    """Why a vehicle's hook can't get at a target that is near enough."""
    middle = middle_of(vehicle)
    # The hook itself is level with the road.
    near_hook = Vec3(hook.x, middle.y, hook.z).lerp(middle, 1 - _INSET)
    sides = (to_world(near_hook, vehicle.rotation, (x, 0.0, 0.0)) for x in (0.0, _ARM, -_ARM))
    if _reaches(sim, _Party(middle, sides), target):
        return None
    return "Something solid is between the hook and that."


def can_get_at(sim: Simulation, player: Player, target: Vehicle | Vec3) -> bool:
    """Whether a player has a way to something near. A place inside a solid is at its side."""
    if isinstance(target, Vehicle):
        return player.vehicle is target or _reaches(sim, _person(sim, player), target)
    zone, person = player.zone, _person(sim, player)
    start = on_the_map(sim, zone, _standing(sim, zone, target).middle)
    end = on_the_map(sim, zone, person.middle)
    steps = min(ceil(distance(start, end) / _SEARCH_STEP) + 1, _MOST_SEARCH_STEPS)
    nearer = (start.lerp(end, step / steps) for step in range(steps))
    middle = next((point for point in nearer if is_free(sim, zone, point)), end)
    return _has_way(sim, zone, person, _Party(middle, [above(middle, _EYE - ANKLE)]))


def _reaches(sim: Simulation, party: _Party, vehicle: Vehicle) -> bool:
    """A train is reached at its nearest car."""
    position, rotation = min(vehicle.cars, key=lambda car: distance(car[0], party.middle))
    return _has_way(sim, vehicle.zone, party, _body(vehicle.kind.body, position, rotation))


def _person(sim: Simulation, player: Player) -> _Party:
    if (vehicle := player.vehicle) is not None:
        return _body(vehicle.kind.body, vehicle.position, vehicle.rotation)
    return _standing(sim, player.zone, player.position)


def _standing(sim: Simulation, zone: str, place: Vec3) -> _Party:
    feet = stance(sim, zone, place)
    return _Party(above(feet, ANKLE), (feet + hand for hand in _HANDS))


def _body(body: BodySpec, position: Vec3, rotation: Quat) -> _Party:
    across, along = _INSET * body.width / 2, _INSET * body.length / 2
    up = min(_INSET * body.height, _EYE)
    middle = (0.0, body.height / 2, 0.0)
    rim = ((x, up, z) for x in (0.0, -across, across) for z in (0.0, -along, along) if x or z)
    offsets = (middle, (0.0, _EYE, 0.0), *rim)
    points = (to_world(position, rotation, offset) for offset in offsets)
    return _Party(next(points), points)


def _has_way(sim: Simulation, zone: str, one: _Party, other: _Party) -> bool:
    start, end = on_the_map(sim, zone, one.middle), on_the_map(sim, zone, other.middle)
    if is_open(sim, zone, start, end) and is_open(sim, zone, end, start):
        return True
    pairs = product(_usable(sim, zone, start, one.points), _usable(sim, zone, end, other.points))
    return any(is_open(sim, zone, *pair) for pair in pairs)


def _usable(sim: Simulation, zone: str, middle: Vec3, points: Iterable[Vec3]) -> Iterator[Vec3]:
    """The points that are joined to the middle. If that is inside a solid, all that are not."""
    is_inside = not is_free(sim, zone, middle)
    for point in (middle, *(on_the_map(sim, zone, point) for point in points)):
        if is_open(sim, zone, point if is_inside else middle, point):
            yield point
