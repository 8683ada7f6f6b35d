"""Bringing vehicles into the world."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from motorpool.assets.kind import Kind, Resolved
from motorpool.common import validation
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.common.vectors import ORIGIN, Quat
from motorpool.manager.action_pipeline import SpawnRefused
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.damage import light_fuse
from motorpool.manager.rules.spawn_options import (
    OPTION_NAMES,
    RANDOM,
    SpawnOptions,
    SpawnRolls,
    plugin_data_from,
    record_fields_from,
)
from motorpool.manager.state.records import Motion, SavedVehicle, VehicleRecord
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import from_yaw, multiply, yaw_of
from motorpool_hookspecs.actions import SpawnEvent
from motorpool_hookspecs.base import finalise

# A vehicle put down this near to the ground is left asleep.
_RESTING_GAP = 0.05


def spawn(
    state: WorldState,
    /,
    kind: Kind | str | int | Mapping[str, Any],
    **options: Unpack[SpawnOptions],
) -> Vehicle:
    """Spawn a kind, or restore a snapshot with `options` laid over it. Raises SpawnRefused.

    Left out, fuel, health, battery and tires are full, or rolled if `natural` is true.
    Each also takes "random". An `owner` implies `locked`.
    """
    name, given = _merged(kind, options)
    # A snapshot's track may have left the map since, and then the nearest will do.
    if (track := options.get("track")) is not None:
        _check_track(state, validation.text(track, "track"), state.check_zone(given.get("zone")))
    return spawn_vehicle(state, name, given)


def spawn_vehicle(state: WorldState, name: Any, given: Mapping[str, Any]) -> Vehicle:
    kind, spawn_paint, _ = resolve_kind(state, name, given.get("kind_name"))
    natural = validation.flag(given.get("natural", False), "natural")
    rolls = SpawnRolls(state, kind)
    unset = RANDOM if natural else None
    rotation, yaw = heading_from(given.get("yaw"), given.get("rotation"), from_yaw(0.0))
    owner = _owner(state, given.get("owner"))
    event = SpawnEvent(
        vehicle=None,
        player=state.check_instigator(given.get("player")),
        kind=kind,
        zone=state.check_zone(given.get("zone")),
        position=validation.vector(given.get("position", ORIGIN), "position"),
        yaw=yaw,
        rotation=rotation,
        fuel=rolls.fuel(given.get("fuel", unset)),
        health=rolls.health(given.get("health", unset)),
        paint=rolls.paint(given.get("paint", spawn_paint)),
        owner=owner,
        natural=natural,
    )
    locked = validation.flag(given.get("locked", owner is not None), "locked")
    record = VehicleRecord(
        id=0,
        guid=kind.guid,
        zone=event.zone,
        health=0,
        lost_tires=rolls.lost_tires(given.get("tires", unset)),
        owner=None if owner is None else owner.id,
        group=validation.group(given.get("group", owner and owner.group)),
        locked=locked and kind.can_be_locked,
        natural=natural,
        last_active=state.clock.now,
        **record_fields_from(given, kind),
    )
    battery = rolls.battery(given.get("battery", unset))
    road_position = validation.bounded(given.get("road_position", 0.0), "road_position")
    data = plugin_data_from(given.get("data", {}))
    outcome = state.pipeline.ask(event, lambda _: state.sim.why_no_room(kind))
    if not outcome:
        raise SpawnRefused(outcome)
    rotation = turned(rotation, event.yaw - yaw)
    fuel, health = rolls.fuel(event.fuel), rolls.health(event.health)
    record.id, record.health, record.paint = state.vehicle_table.new_id(), health, event.paint
    motion = Motion(
        position=event.position,
        rotation=rotation,
        road_position=road_position,
        fuel=float(fuel),
        battery=float(battery),
    )
    if data:
        state.vehicle_data.put(record.id, data)
    vehicle = state.vehicle_table.place(SavedVehicle(record, motion), kind)
    light_fuse(state, vehicle)
    wake_if_unsettled(state, vehicle)
    finalise(event, vehicle=vehicle, rotation=rotation, fuel=fuel, health=health)
    state.pipeline.report(outcome)
    return vehicle


def _check_track(state: WorldState, track: str, zone: str) -> None:
    tracks = state.sim.world.tracks(zone)
    if track not in tracks:
        hint = did_you_mean(track, tracks, "world.tracks() lists them.")
        raise MotorpoolError(f'The zone "{zone}" has no track "{track}".{hint}')


def resolve_kind(state: WorldState, name: Any, kind_name: Any = None) -> Resolved:
    catalog = state.catalog
    if isinstance(name, Kind):
        return Resolved(resolve_kind(state, name.guid, name.name).kind, name.spawn_paint)
    if not isinstance(name, str | int) or isinstance(name, bool):
        raise validation.wrong("kind", 'a kind\'s name such as "sedan", or a snapshot', name)
    if kind_name is None:
        return catalog.resolve(name)
    found = catalog.find(str(name), validation.text(kind_name, "kind_name"))
    return catalog.resolve(kind_name) if found is None else Resolved(found)


def _owner(state: WorldState, owner: Any) -> Player | None:
    if isinstance(owner, str):
        return state.player_table.known(owner)
    return None if owner is None else state.check_player(owner, "owner")


def wake_if_unsettled(state: WorldState, vehicle: Vehicle) -> None:
    """Wake a vehicle that was put down above or below the ground, or on a slope."""
    state.sim.wake_if_adrift(vehicle._slot)
    x, y, z = vehicle.position
    ground = state.sim.ground_height(vehicle.zone, x, validation.MAX_COMPONENT, z)
    tilted = False
    if vehicle.kind.model == "dynamics":
        ground, tilted = ground or 0.0, bool(vehicle.rotation.x or vehicle.rotation.z)
    off_the_ground = ground is not None and abs(ground - y) > _RESTING_GAP
    uneven = state.sim.has_own_ground(vehicle._slot) or state.sim.is_on_a_slope(vehicle._slot)
    if tilted or off_the_ground or uneven:
        state.sim.wake(vehicle._slot)


def heading_from(yaw: Any, rotation: Any, otherwise: Quat) -> tuple[Quat, float]:
    """The rotation and the yaw that a caller means by giving one of them, or neither."""
    if yaw is not None and rotation is not None:
        raise MotorpoolError("Give yaw or rotation, not both.")
    if yaw is not None:
        angle = validation.bounded(yaw, "yaw")
        return from_yaw(angle), angle
    turn = otherwise if rotation is None else validation.rotation(rotation)
    return turn, yaw_of(turn)


def turned(rotation: Quat, yaw: float) -> Quat:
    return Quat(*multiply(from_yaw(yaw), rotation)) if yaw else rotation


def _merged(kind: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    given = dict(options)
    if isinstance(kind, Mapping):
        # What follows from a value that the caller replaces must not outlive it.
        stale = {
            "rotation": given.get("yaw") is not None,
            "road_position": "position" in given,
            "track": "position" in given,
            "locked": "owner" in given,
            "group": "owner" in given,
        }
        given = {**{key: value for key, value in kind.items() if not stale.get(key)}, **given}
        kind = given.pop("kind", None)
        if "group" in given and "group" not in options:
            # A lock that admitted no group must not come to admit the owner's present one.
            given["group"] = given["group"] or 0
    for key in given.keys() - OPTION_NAMES:
        hint = did_you_mean(str(key), OPTION_NAMES)
        raise MotorpoolError(f'spawn takes no "{key}".{hint}')
    return kind, {key: value for key, value in given.items() if value is not None}
