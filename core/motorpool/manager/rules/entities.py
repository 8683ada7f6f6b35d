"""Spawning, moving and removing entities, and registering one, or a player, as a vehicle."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.assets.kind import Kind
from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import ORIGIN
from motorpool.manager.api.vehicle_and_player import Entity, Player, Vehicle
from motorpool.manager.rules.damage import unseat
from motorpool.manager.rules.destruction import destroy_vehicle
from motorpool.manager.rules.free_spot import off_the_walls
from motorpool.manager.rules.kind_reload import change_kind
from motorpool.manager.rules.preconditions import unable
from motorpool.manager.rules.seats import sit
from motorpool.manager.rules.spawning import resolve_kind, spawn_vehicle
from motorpool.manager.rules.teleporting import resync
from motorpool.manager.rules.towing import end_all_tows
from motorpool.manager.state.player_table import checked_name
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.reports import RegisterEvent


def spawn(
    state: WorldState,
    name: str,
    *,
    position: Sequence[float] = ORIGIN,
    yaw: float = 0.0,
    zone: str | None = None,
) -> Entity:
    """Put a new entity in the world."""
    table = state.player_table
    id = f"entity:{table.last_entity_number + 1}"
    entity = Entity(id, checked_name(name), state.check_zone(zone))
    entity._position = validation.vector(position, "position")
    entity._yaw, entity._present = validation.bounded(yaw, "yaw"), True
    table.last_entity_number += 1
    table.entities[id] = entity
    state.note_zone(entity, None)
    return entity


def move(
    state: WorldState,
    entity: Entity,
    position: Sequence[float],
    *,
    yaw: float | None = None,
    zone: str | None = None,
) -> None:
    """Put an entity somewhere.

    While it is a vehicle, only a jump past `resync_distance` or to another zone has any effect.
    """
    yaw = state.check_entity(entity).yaw if yaw is None else validation.bounded(yaw, "yaw")
    place, zone = validation.vector(position, "position"), state.check_zone(zone or entity.zone)
    previous = entity.zone
    if entity.vehicle is not None and entity.registered:
        resync(state, entity.vehicle, place, yaw, zone)
    elif isinstance(entity, Player):
        unseat(state, entity, "teleport")
    if entity.vehicle is None:
        entity._zone, entity._position, entity._yaw = zone, place, yaw
    if isinstance(entity, Player):
        state.player_table.touch(entity)
    state.note_zone(entity, previous)


def despawn(state: WorldState, entity: Entity) -> None:
    """Remove an entity, and with it the vehicle that it is."""
    if state.player_table.entities.pop(state.check_entity(entity).id, None) is None:
        raise validation.wrong("entity", "no player (they go by players.leave)", entity)
    entity._present = False
    if entity.vehicle is not None:
        destroy_vehicle(state, entity.vehicle, "unregistered")


def register(state: WorldState, entity: Entity, kind: Kind | str | int) -> Vehicle:
    """Make an entity or a player a vehicle, where it stands; or change the kind that it is.

    A first registration is a spawn, and may raise SpawnRefused. It ends with the entity, and
    is not saved.
    """
    chosen, paint, _ = resolve_kind(state, kind)
    vehicle = state.check_entity(entity).vehicle
    if vehicle is not None and entity.registered:
        if problem := state.sim.why_no_room(chosen, replacing=vehicle._slot):
            raise MotorpoolError(problem)
        place = off_the_walls(state.sim, vehicle.zone, chosen.body, vehicle.position, vehicle.yaw)
        state.sim.teleport(vehicle._slot, place, vehicle.rotation, vehicle.zone)
        state.sim.reset_input(vehicle._slot)
        vehicle._record.paint = paint or vehicle.paint
        change_kind(state, vehicle, chosen)
    else:
        vehicle = _spawn_for_entity(state, entity, chosen, paint)
    if vehicle.entity is entity:
        event = RegisterEvent(entity=entity, vehicle=vehicle, kind=chosen)
        state.pipeline.tell("on_register", event)
    return vehicle


def unregister(state: WorldState, entity: Entity) -> bool:
    """Hand an entity its own motion back, where its vehicle is. False if it wasn't one."""
    vehicle = state.check_entity(entity).vehicle
    if vehicle is None or not entity.registered:
        return False
    destroy_vehicle(state, vehicle, "unregistered")
    return True


def _spawn_for_entity(state: WorldState, entity: Entity, kind: Kind, paint: str | None) -> Vehicle:
    if problem := _cannot_register(entity):
        raise MotorpoolError(f"{entity.name} can't be registered. {problem}")
    player = entity if isinstance(entity, Player) else None
    position = off_the_walls(state.sim, entity.zone, kind.body, entity.position, entity.yaw)
    place = {"position": position, "yaw": entity.yaw, "zone": entity.zone}
    vehicle = spawn_vehicle(state, kind, {**place, "player": player, "paint": paint})
    if _cannot_register(entity) or not vehicle.exists or vehicle.driver or vehicle.exploded:
        if vehicle.exists:
            destroy_vehicle(state, vehicle, "unregistered")
        raise MotorpoolError(f"{entity.name} can't be registered: a hook got in between.")
    end_all_tows(state, vehicle)
    vehicle._entity, entity._vehicle = entity, vehicle
    if player is not None:
        sit(state, player, vehicle, 0)
    return vehicle


def _cannot_register(entity: Entity) -> str | None:
    if entity.vehicle is not None:
        return "They are in a vehicle: eject them first."
    if not entity._present or (isinstance(entity, Player) and unable(entity)):
        return "They must be in the world, and alive."
    return None
