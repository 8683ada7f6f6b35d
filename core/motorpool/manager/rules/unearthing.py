"""Puts saved vehicles and players on the ground, after the map has grown over them."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.rules.burial import ground_over
from motorpool.manager.rules.footing import ANKLE, KERB, above
from motorpool.manager.rules.teleporting import put_on_new_ground
from motorpool.manager.rules.towing import hitch, towers_of
from motorpool.manager.state.vehicle_bounds import middle_of, to_world
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import atan2, from_yaw, multiply, sin_cos
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.world.layout import MAX_GROUND_SLOPE

log = logging.getLogger("motorpool.manager")

_MOST_IDS_SHOWN = 100


def unearth_vehicles(state: WorldState, ids: Iterable[int]) -> None:
    """Raise those of these vehicles that are buried, with what they tow, and log it."""
    moved: set[int] = set()
    live = state.vehicle_table.live
    # A load comes up with its tower, and is looked at after that.
    for id in sorted(ids, key=lambda id: (len(towers_of(live[id])) if id in live else 0, id)):
        vehicle = live.get(id)
        if vehicle is None or (height := _new_ground(state.sim, vehicle)) is None:
            continue
        tower, (x, _, z) = vehicle.towed_by, vehicle.position
        place = Vec3(x, height + vehicle.kind.body.ride_height, z)
        if put_on_new_ground(state, vehicle, place, _lying_on(state.sim, vehicle, height)):
            if tower is not None and _can_rejoin(tower, vehicle, place):
                hitch(state, tower, vehicle)
            while vehicle is not None and vehicle.exists:
                moved.add(vehicle.id)
                vehicle = vehicle.towing
    if moved:
        shown = ", ".join(map(str, sorted(moved)[:_MOST_IDS_SHOWN]))
        more = f" and {len(moved) - _MOST_IDS_SHOWN} more" if len(moved) > _MOST_IDS_SHOWN else ""
        what = "1 buried vehicle" if len(moved) == 1 else f"{len(moved)} buried vehicles"
        log.warning("Put %s on the new ground: %s%s.", what, shown, more)


def unearthed_place(sim: Simulation, zone: str, feet: Vec3) -> Vec3:
    """Where a returning player stands, who left at `feet`."""
    height = ground_over(sim, zone, above(feet, KERB), feet.y + 2 * ANKLE, ())
    return feet if height is None else Vec3(feet.x, height, feet.z)


def _can_rejoin(tower: Vehicle, load: Vehicle, place: Vec3) -> bool:
    """Whether the hooks that have just run left both as they were."""
    is_free = tower.exists and load.exists and not (tower.towing or load.towed_by)
    return is_free and load.empty and (load.zone, load.position) == (tower.zone, place)


def _new_ground(sim: Simulation, vehicle: Vehicle) -> float | None:
    kind, body, slot = vehicle.kind, vehicle.kind.body, vehicle._slot
    if kind.model == "rail" or sim.has_own_ground(slot) or not sim.settings.ground_vehicles:
        return None
    middle = middle_of(vehicle)
    if vehicle.towed_by:
        # A load hangs rigidly on its hook, and may dip into any hill.
        sunk = middle.y + body.height / 2
    elif kind.model == "planar" and kind.handling.grounded:
        sunk = vehicle.position.y + ANKLE / 2
    else:
        # Springs give, and a hull rides over a shoal.
        sunk = min(vehicle.position.y + body.step_height, middle.y)
    meets_boxes = body.obstacle_mask == ALL_LAYERS and body.obstacle_radius != 0
    corners = _around(vehicle, middle) if meets_boxes else None
    x, _, z = vehicle.position
    return ground_over(sim, vehicle.zone, Vec3(x, middle.y, z), sunk, corners)


def _around(vehicle: Vehicle, middle: Vec3) -> list[Vec3]:
    """The places of its nose, tail, right side and left side."""
    body, level = vehicle.kind.body, from_yaw(vehicle.yaw)
    ahead, aside = 0.4 * body.length, 0.4 * body.width
    offsets = ((0.0, 0.0, ahead), (0.0, 0.0, -ahead), (aside, 0.0, 0.0), (-aside, 0.0, 0.0))
    return [to_world(middle, level, offset) for offset in offsets]


def _lying_on(sim: Simulation, vehicle: Vehicle, height: float) -> Quat:
    """Its rotation on the slope there, so that neither its wheels nor its load are in the hill."""
    points, rises = _around(vehicle, vehicle.position), []
    for point in points:
        reach = MAX_GROUND_SLOPE * point.distance(vehicle.position)
        ground = sim.ground_height(vehicle.zone, point.x, height + reach, point.z)
        rise = 0.0 if ground is None else ground - height
        rises.append(rise if abs(rise) <= reach else 0.0)
    nose, tail, right, left = rises
    pitch = atan2(tail - nose, points[0].distance(points[1])) / 2
    roll = atan2(right - left, points[2].distance(points[3])) / 2
    (pitch_sine, pitch_cosine), (roll_sine, roll_cosine) = sin_cos(pitch), sin_cos(roll)
    tilt = multiply((pitch_sine, 0.0, 0.0, pitch_cosine), (0.0, 0.0, roll_sine, roll_cosine))
    return Quat(*multiply(from_yaw(vehicle.yaw), tilt))
