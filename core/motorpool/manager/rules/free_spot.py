"""Finding a place where a vehicle can be put down."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import ceil, tau
from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import player_queries
from motorpool.manager.rules.footing import ANKLE, above, is_open, lowest_level, water_level
from motorpool.manager.rules.queries import bodies_around
from motorpool.manager.rules.spawning import resolve_kind
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import sin_cos, yaw_of
from motorpool.sim.maths.scalars import length
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import BodySpec
from motorpool.sim.world.layout import MAX_GROUND_SLOPE

MAX_RADIUS = 200.0

_CLEARANCE = 0.5
_RINGS = 20
_LEAST_SPACING = 1.0
_PERSON = BodySpec(length=0.7, width=0.7, height=1.8)
_WAIST = 1.0
_STEEPEST = 0.5
# Walls are felt for with a ball that is rolled along the body, in lanes.
_BALL = 0.5
_SHIFTS = 8


class _Footprint(NamedTuple):
    position: Vec3
    heading: tuple[float, float]
    body: BodySpec

    def point(self, across: float, along: float) -> tuple[float, float]:
        (x, _, z), (sine, cosine) = self.position, self.heading
        return x + across * cosine + along * sine, z - across * sine + along * cosine

    def reach(self, x: float, z: float) -> float:
        """How far it extends from its middle in this direction."""
        sine, cosine = self.heading
        along, across = abs(x * sine + z * cosine), abs(x * cosine - z * sine)
        return (along * self.body.length + across * self.body.width) / 2

    def crowds(self, other: _Footprint) -> bool:
        (x, y, z), (other_x, other_y, other_z) = self.position, other.position
        dx, dz = other_x - x, other_z - z
        for sine, cosine in (self.heading, other.heading):
            for a, b in ((sine, cosine), (cosine, -sine)):
                if abs(dx * a + dz * b) >= self.reach(a, b) + other.reach(a, b) + _CLEARANCE:
                    return False
        return -other.body.height - _CLEARANCE < other_y - y < self.body.height + _CLEARANCE


def free_spot(
    state: WorldState,
    kind: Kind | str | int,
    near: Sequence[float],
    *,
    yaw: float = 0.0,
    radius: float = 30.0,
    zone: str | None = None,
    ignore: Player | None = None,
) -> Vec3 | None:
    """A place on the ground close to `near` where this kind fits, facing `yaw`; or else None.

    It is clear of vehicles, players and walls, and no wall stands between it and `near`. Only a
    kind with a hull is put on water. The player `ignore`, who is about to get in, is no bar.
    """
    state.gate.check_thread("vehicles.free_spot")
    ignore = None if ignore is None else state.check_player(ignore, "ignore")
    return find_spot(state, resolve_kind(state, kind).kind, near, yaw, radius, zone, ignore)


def find_spot(
    state: WorldState,
    kind: Kind,
    near: Sequence[float],
    yaw: float,
    radius: float,
    zone: str | None,
    ignoring: Vehicle | Player | None = None,
) -> Vec3 | None:
    if kind.model == "rail":
        raise MotorpoolError(f"A {kind.name} runs on rails. Spawn it with a road_position.")
    (x, y, z), zone = validation.vector(near, "near"), state.check_zone(zone)
    heading = sin_cos(validation.bounded(yaw, "yaw"))
    if (radius := validation.non_negative(radius, "radius")) > MAX_RADIUS:
        raise validation.wrong("radius", f"at most {MAX_RADIUS:g}", radius)
    sim, body = state.sim, kind.body
    water = water_level(sim, zone)
    y = _ground(sim, zone, x, y + _WAIST, z)
    origin = Vec3(x, y + _WAIST, z)
    is_walled_in = not sim.is_clear(zone, origin, origin, 0.0)
    reach = 1.2 * radius + body.length + body.width
    others = _footprints_around(state, zone, origin, reach, ignoring)
    for dx, dz in _offsets(radius):
        spot = Vec3(x + dx, _ground(sim, zone, x + dx, origin.y, z + dz), z + dz)
        footprint, waist = _Footprint(spot, heading, body), Vec3(spot.x, spot.y + _WAIST, spot.z)
        blocker = next((i for i, other in enumerate(others) if footprint.crowds(other)), None)
        if blocker is not None:
            # What is in the way of one place is most often in the way of the next.
            others.insert(0, others.pop(blocker))
        elif (
            abs(spot.y - y) <= _WAIST + _STEEPEST * length(dx, dz)
            and (spot.y > water or kind.hull is not None)
            and (is_walled_in or sim.is_clear(zone, origin, waist, 0.0))
            and _fits_the_map(sim, zone, footprint)
        ):
            return spot
    return None


def off_the_walls(sim: Simulation, zone: str, body: BodySpec, place: Vec3, yaw: float) -> Vec3:
    """The place, shifted if the body would lie across a wall there, and might leave either way."""
    if body.obstacle_radius == 0:
        return place
    sine, cosine = sin_cos(yaw)
    for size, way in (
        (body.length, Vec3(sine, 0.0, cosine)),
        (body.width, Vec3(cosine, 0.0, -sine)),
    ):
        start, half = above(place, min(body.step_height, body.height / 2) + ANKLE), way * (size / 2)
        shifts = (half * (sign * step / _SHIFTS) for step in range(_SHIFTS + 1) for sign in (-1, 1))
        for shift in shifts:
            if not any(_has_wall(sim, zone, start, end) for end in (shift - half, shift + half)):
                place += shift
                break
    return place


def _has_wall(sim: Simulation, zone: str, start: Vec3, move: Vec3) -> bool:
    """Whether something blocks a level move that is more than rising ground."""
    end, steepest = start + move, MAX_GROUND_SLOPE * move.length()
    if is_open(sim, zone, start, end):
        return False
    ground = sim.ground_height(zone, end.x, end.y + steepest, end.z)
    if ground is None or ground + ANKLE <= end.y:
        return True
    return not is_open(sim, zone, start, Vec3(end.x, ground + ANKLE, end.z))


def _offsets(radius: float) -> Iterator[tuple[float, float]]:
    """The middle, and then rings of points outward."""
    yield 0.0, 0.0
    rings = min(ceil(radius / _LEAST_SPACING), _RINGS)
    for ring in range(1, rings + 1):
        distance, count = radius * ring / rings, 4 * ceil(1.5 * ring)
        for place in range(count):
            sine, cosine = sin_cos(tau * place / count)
            yield distance * cosine, distance * sine


def _footprints_around(
    state: WorldState, zone: str, at: Vec3, radius: float, ignoring: Vehicle | Player | None
) -> list[_Footprint]:
    found = [
        _Footprint(position, sin_cos(yaw_of(rotation)), vehicle.kind.body)
        for vehicle in bodies_around(state, zone, at, radius)
        if vehicle is not ignoring
        for position, rotation in vehicle.cars
    ]
    walkers = (
        p
        for p in player_queries.near(state, at, radius, zone=zone)
        if not p.vehicle and p is not ignoring
    )
    return found + [_Footprint(walker.position, (0.0, 1.0), _PERSON) for walker in walkers]


def _ground(sim: Simulation, zone: str, x: float, below: float, z: float) -> float:
    """The height of the ground, or of the water over it."""
    height = sim.ground_height(zone, x, below, z)
    return max(lowest_level(sim, zone) if height is None else height, water_level(sim, zone))


def _fits_the_map(sim: Simulation, zone: str, footprint: _Footprint) -> bool:
    """Whether there is even ground under all of it, and no wall in or just around it."""
    body, y = footprint.body, footprint.position.y
    lanes = ceil(body.width / _BALL)
    for lane in range(lanes + 1):
        across, ends = body.width * (lane / lanes - 0.5), []
        for along in (-body.length / 2, body.length / 2):
            x, z = footprint.point(across, along)
            rise = _STEEPEST * length(across, along)
            ground = _ground(sim, zone, x, y + body.step_height, z)
            if abs(ground - y) > rise:
                return False
            ends.append(Vec3(x, ground + body.step_height + _BALL, z))
        for level in range(max(1, ceil((body.height - body.step_height) / (2 * _BALL)))):
            back, front = (Vec3(end.x, end.y + 2 * _BALL * level, end.z) for end in ends)
            # Both ways, because a ball that starts in a wall may roll out of it.
            if not all(sim.is_clear(zone, *way, _BALL) for way in ((back, front), (front, back))):
                return False
    return True
