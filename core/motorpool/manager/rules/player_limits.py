"""Limits on what a player does by hand, such as reach. Calls from plugins are free of them."""

from __future__ import annotations

from motorpool.assets.kind import Kind
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.footing import ANKLE, above, is_open, on_the_map, water_level
from motorpool.manager.rules.free_spot import off_the_walls
from motorpool.manager.rules.preconditions import unable
from motorpool.manager.rules.reach import can_get_at, walled_off
from motorpool.manager.state.vehicle_bounds import gap_to, to_world
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.simulation import Simulation

# The origin of the damage that a player deals through each method of `Vehicles`.
DAMAGE_ORIGINS = {"damage": "punch", "damage_tire": "useable_melee"}
_SPAWN_GAP = 2.0


def out_of_reach(sim: Simulation, player: Player, vehicle: Vehicle, reach: float) -> str | None:
    too_far = vehicle.zone != player.zone or gap_to(vehicle, player.position) > reach
    return "The vehicle is too far away." if too_far else walled_off(sim, player, vehicle)


def wrong_amount(amount: int, most: int) -> str | None:
    return None if 0 < amount <= most else f"The amount must be from 1 to {most}."


def cannot_repair(player: Player, vehicle: Vehicle) -> str | None:
    must_leave = player.vehicle is vehicle and not vehicle.kind.can_repair_while_seated
    return "Get out to repair it." if must_leave else None


def cannot_spawn(player: Player) -> str | None:
    return unable(player) or ("Get out first." if player.vehicle else None)


def spawn_position(sim: Simulation, player: Player, kind: Kind) -> Vec3:
    """Where a player's new vehicle appears: on the ground or the water, just ahead of them."""
    ahead = (0, 0, kind.body.length / 2 + _SPAWN_GAP)
    x, y, z = to_world(player.position, from_yaw(player.yaw), ahead)
    ground = sim.ground_height(player.zone, x, y + kind.body.height, z)
    place = Vec3(x, max(y if ground is None else ground, water_level(sim, player.zone)), z)
    ends = (on_the_map(sim, player.zone, above(place, up)) for up in (ANKLE, kind.body.height / 2))
    if not (is_open(sim, player.zone, *ends) and can_get_at(sim, player, place)):
        raise MotorpoolError("Something solid is in the way. Face an open space.")
    return off_the_walls(sim, player.zone, kind.body, place, player.yaw)
