"""Updates vehicles when their kind changes, and keeps them dormant while it is missing."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from motorpool.assets.identity import BUILT_IN
from motorpool.assets.kind import Kind, Resolved
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.rules.attachments import car_count, uproot_all
from motorpool.manager.rules.damage import light_fuse
from motorpool.manager.rules.destruction import destroy_vehicle, remove_from_world
from motorpool.manager.rules.seats import eject_all
from motorpool.manager.rules.spawn_options import RANDOM, SpawnRolls
from motorpool.manager.rules.towing import end_all_tows, end_tow, follow_kind, hitch, unhitch
from motorpool.manager.state.import_adjustments import note_waking
from motorpool.manager.state.records import FULL_BATTERY, ROLL, SavedVehicle, VehicleRecord
from motorpool.manager.state.world_state import WorldState

log = logging.getLogger("motorpool.manager")

MISSING_KIND = "Its kind is missing. Add it to vehicles/."
_PLUGINS_DUE = "It wakes once the plugins have started."


def follow_catalog(state: WorldState) -> None:
    for vehicle in state.vehicle_table:
        found = kind_of(state, vehicle._record)
        if found is None:
            _make_dormant(state, vehicle)
        elif found.kind == vehicle.kind:
            vehicle._kind = found.kind
        elif problem := state.sim.why_no_room(found.kind, replacing=vehicle._slot):
            log.warning("Vehicle %d keeps its old %s. %s", vehicle.id, found.kind.name, problem)
        else:
            change_kind(state, vehicle, found.kind)


def kind_of(state: WorldState, record: VehicleRecord) -> Resolved | None:
    catalog = state.catalog
    if not record.guid:
        return catalog.by_legacy_id(record.legacy_id or 0)
    kind = catalog.find(record.guid, record.kind)
    if kind is None:
        return None
    # A GUID that isn't the kind's own is a redirector's, which may bring a paint.
    return Resolved(kind) if kind.guid == record.guid else catalog.resolve(record.guid)


def change_kind(state: WorldState, vehicle: Vehicle, kind: Kind) -> None:
    """Give a vehicle another kind, keeping whatever still fits it."""
    record, table = vehicle._record, state.vehicle_table
    if kind.model == "rail" or not (kind.has_hook or kind.deck):
        unhitch(state, vehicle)
    if kind.model == "rail":
        end_all_tows(state, vehicle)
    state.sim.reshape(vehicle._slot, kind)
    vehicle._seats += [None] * (kind.seats - len(vehicle._seats))
    record.health = min(record.health, kind.max_health)
    record.locked &= kind.can_be_locked
    table.fit(vehicle, kind)
    follow_kind(state, vehicle)
    table.set_fuel(vehicle, table.energy.fuel[vehicle._slot])
    eject_all(state, vehicle, "kind_changed", kind.seats)
    del vehicle._seats[vehicle.kind.seats :]
    uproot_all(state, vehicle, "kind_changed", car_count(kind))


def _make_dormant(state: WorldState, vehicle: Vehicle) -> None:
    if vehicle.entity is not None:
        destroy_vehicle(state, vehicle, "unregistered")
        return
    # Dormant from the first, so that nothing takes the unlisted vehicle for a destroyed one.
    state.vehicle_table.dormant[vehicle.id] = state.vehicle_table.saved(vehicle)
    remove_from_world(state, vehicle, "kind_changed")
    state.vehicle_table.dormant[vehicle.id] = state.vehicle_table.saved(vehicle)


def wake_dormant(state: WorldState, ids: Iterable[int]) -> list[int]:
    """Bring back those of these dormant vehicles that can come back, and return their ids."""
    table, woken = state.vehicle_table, []
    kinds: dict[tuple[str, str, int | None], Resolved | None] = {}
    for id in sorted(ids):
        saved = table.dormant[id]
        names = saved.record.guid, saved.record.kind, saved.record.legacy_id
        if names not in kinds:
            kinds[names] = kind_of(state, saved.record)
        found = kinds[names]
        if found is not None and why_dormant(state, saved, found) is None:
            del table.dormant[id]
            vehicle = table.place(_clamped_to_kind(state, saved, found), found.kind)
            woken.append(vehicle)
            if saved.record.imported is not None:
                note_waking(vehicle._record, saved, table.saved(vehicle))
    towers = [(vehicle, vehicle.towed_by) for vehicle in woken if vehicle._record.towed_by]
    for vehicle, tower in towers:
        if tower is not None and tower.towing is None:
            hitch(state, tower, vehicle)
        else:
            end_tow(state, vehicle)
    for vehicle in woken:
        light_fuse(state, vehicle)
        uproot_all(state, vehicle, "kind_changed", car_count(vehicle.kind))
    return [vehicle.id for vehicle in woken]


def why_dormant(state: WorldState, saved: SavedVehicle, found: Resolved | None) -> str | None:
    record = saved.record
    if found is None:
        return MISSING_KIND
    if record.zone not in state.sim.world.zone_names:
        return f"Its zone is missing. Add [zones.{record.zone}] to motorpool.toml."
    return _why_to_wait(state, saved, found.kind) or state.sim.why_no_room(found.kind)


def _why_to_wait(state: WorldState, saved: SavedVehicle, kind: Kind) -> str | None:
    """Why a vehicle should wait for a kind that may yet load, and not lose its tow or levels."""
    record, catalog, plugins_due = saved.record, state.catalog, state.plugins_due
    tower = state.vehicle_table.dormant.get(record.towed_by or 0)
    if plugins_due and tower is not None and kind_of(state, tower.record) is None:
        return _PLUGINS_DUE
    if not record.kind or not _has_outgrown(saved, kind):
        return None
    if broken := catalog.broken_file_for(kind):
        return f"{broken} is broken. Fix it, or delete it."
    return _PLUGINS_DUE if plugins_due and catalog.source_of(kind) == BUILT_IN else None


def _clamped_to_kind(state: WorldState, saved: SavedVehicle, found: Resolved) -> SavedVehicle:
    """Bring a record within what its kind allows."""
    record, motion, kind = saved.record, saved.motion, found.kind
    rolls = SpawnRolls(state, kind)
    fuel = rolls.fuel(RANDOM) if motion.fuel == ROLL else min(motion.fuel, kind.max_fuel)
    battery = rolls.battery(RANDOM) if motion.battery == ROLL else motion.battery
    levels = {"fuel": float(fuel), "battery": float(min(battery, FULL_BATTERY))}
    fields: dict[str, Any] = {
        "health": rolls.health(RANDOM if record.health == ROLL else record.health),
        "locked": record.locked and kind.can_be_locked,
        "lost_tires": 0 if kind.invulnerable.tires else record.lost_tires,
        "paint": found.load_paint or record.paint,
        "guid": kind.guid,
    }
    if record.imported is not None and not fields["paint"] and not record.kind:
        fields["paint"] = rolls.paint(None)
    return SavedVehicle(replace(record, **fields), replace(motion, **levels))


def _has_outgrown(saved: SavedVehicle, kind: Kind) -> bool:
    return (
        saved.record.health > kind.max_health
        or saved.motion.fuel > kind.max_fuel
        or any(planted.car >= car_count(kind) for planted in saved.record.planted)
    )
