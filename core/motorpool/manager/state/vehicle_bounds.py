"""Where a vehicle's body is, as boxes: one for each of its cars."""

from __future__ import annotations

from math import inf, sqrt

from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.sim.maths.rotation import Triple, turned


def distance(a: Triple, b: Triple) -> float:
    """The distance between two points. `math.dist` rounds differently in each Python."""
    dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return sqrt(dx * dx + dy * dy + dz * dz)


def to_world(position: Vec3, rotation: Quat, offset: Triple) -> Vec3:
    x, y, z = turned(rotation, offset)
    return Vec3(position.x + x, position.y + y, position.z + z)


def middle_of(vehicle: Vehicle) -> Vec3:
    """The middle of the body. Its corners may poke through a thin wall, but this never does."""
    return to_world(vehicle.position, vehicle.rotation, (0.0, vehicle.kind.body.height / 2, 0.0))


def is_upright(vehicle: Vehicle) -> bool:
    """Whether it leans less than it can on the steepest ground."""
    return turned(vehicle.rotation, (0.0, 1.0, 0.0))[1] > 0.5


def gap_to(vehicle: Vehicle, point: Vec3) -> float:
    """The distance from a point to the nearest part of the body; 0 inside it."""
    gaps = []
    for position, rotation in vehicle.cars:
        local = to_local(position, rotation, point)
        x, y, z = (min(max(at, low), high) for at, (low, high) in _by_axis(vehicle, local))
        gaps.append(distance(local, (x, y, z)))
    return min(gaps)


def ray_hit(vehicle: Vehicle, start: Vec3, direction: Triple) -> float:
    """How far along a ray the body is first met; infinite if it is missed."""
    nearest = inf
    for position, rotation in vehicle.cars:
        enters, leaves = 0.0, inf
        origin = to_local(position, rotation, start)
        heading = turned(_inverse(rotation), direction)
        for step, (at, (low, high)) in zip(heading, _by_axis(vehicle, origin), strict=True):
            if abs(step) > 1e-9:
                first, last = sorted(((low - at) / step, (high - at) / step))
                enters, leaves = max(enters, first), min(leaves, last)
            elif not low <= at <= high:
                enters = inf
        if enters <= leaves:
            nearest = min(nearest, enters)
    return nearest


def _by_axis(vehicle: Vehicle, local: Triple) -> list[tuple[float, tuple[float, float]]]:
    body = vehicle.kind.body
    across, along = body.width / 2, body.length / 2
    return list(zip(local, ((-across, across), (0.0, body.height), (-along, along)), strict=True))


def to_local(position: Vec3, rotation: Quat, point: Vec3) -> Triple:
    offset = (point.x - position.x, point.y - position.y, point.z - position.z)
    return turned(_inverse(rotation), offset)


def _inverse(rotation: Quat) -> Quat:
    return Quat(-rotation.x, -rotation.y, -rotation.z, rotation.w)
