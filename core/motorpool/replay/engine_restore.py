"""Rebuilds an engine from a recording's snapshot."""

from __future__ import annotations

from msgspec.structs import replace

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Quat, Vec3
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Entity, Player
from motorpool.manager.state.records import Motion, PlayerRecord, SavedVehicle
from motorpool.recording.reader import Recording
from motorpool.recording.snapshot import Snapshot, VehicleImage, WorldImage
from motorpool.replay.plugin_restore import load_plugins, restore_holdings
from motorpool.replay.recorded_files import RecordedFiles
from motorpool.server_dir.files import OwnerFiles
from motorpool.server_dir.settings import SETTINGS_FILE
from motorpool.storage.rows import DataKey, SavedWorld


def build_engine(recording: Recording, files: RecordedFiles) -> Engine:
    """Build an engine from the snapshot's world and files. No plugin runs yet."""
    snapshot, file_set, world = recording.snapshot, recording.file_set, recording.snapshot.world
    files.file_set = replace(
        file_set,
        settings=OwnerFiles({SETTINGS_FILE: recording.head.settings}),
        vehicles={**file_set.vehicles, **snapshot.vehicle_files},
    )
    saved = SavedWorld(
        now=snapshot.tick / recording.head.tick_hz,
        vehicles=list(map(_saved, world.vehicles)),
        players=[
            PlayerRecord(id=e.id, name=e.name) for e in world.entities if e.health is not None
        ],
        data=_rows(snapshot),
        held=snapshot.held,
    )
    engine = Engine(files, saved, snapshot.seed)
    files.file_set = file_set
    engine.scan()
    on_disk = engine._settings_on_disk
    plugins = replace(on_disk.plugins, disabled=snapshot.disabled)
    if snapshot.sandboxed is not None:
        plugins = replace(plugins, sandboxed=snapshot.sandboxed)
    engine._settings_on_disk = replace(on_disk, plugins=plugins)
    engine.services.rules.groups = dict(snapshot.groups)
    engine.services.rules.players = dict(snapshot.players)
    return engine


def restore(engine: Engine, snapshot: Snapshot, files: RecordedFiles) -> None:
    """Load the plugins, which may add kinds, and then restore the world exactly."""
    if snapshot.started:
        load_plugins(engine, snapshot, files)
        files.trust.check_plugins(engine)
    else:
        for name, image in snapshot.plugins.items():
            engine.host.keep_in_quarantine(engine.sources[name], image.error)
    _restore_vehicles(engine, snapshot.world)
    _restore_entities(engine, snapshot.world)
    engine.services.stores.reset(_rows(snapshot), snapshot.held)
    engine.sim.restore(snapshot.world.sim)
    engine.manager.state.fuses[:] = snapshot.world.fuses
    engine.manager.state.random.setstate(snapshot.world.random)
    engine._room_was_made = snapshot.world.room_was_made
    restore_holdings(engine, snapshot)


def _rows(snapshot: Snapshot) -> dict[DataKey, bytes]:
    return {(plugin, vehicle, key): value for plugin, vehicle, key, value in snapshot.stores}


def _saved(image: VehicleImage) -> SavedVehicle:
    place, turn = Vec3(*image.pose[:3]), Quat(*image.pose[3:])
    motion = Motion(position=place, rotation=turn, fuel=image.fuel, battery=image.battery)
    return SavedVehicle(replace(image.record), motion)


def _restore_vehicles(engine: Engine, world: WorldImage) -> None:
    table = engine.manager.vehicle_table
    for vehicle in list(table):
        table.unlist(vehicle)
        table.release(vehicle)
    for image in world.vehicles:
        record = image.record
        if (kind := engine.manager.catalog.find(record.guid, record.kind)) is None:
            raise MotorpoolError(
                f'Vehicle {record.id} is a "{record.kind}", and no plugin that loads here adds '
                "that kind. Install what its plugin needs."
            )
        table.place(_saved(image), kind, image.slot)
    for vehicle in table:
        if tower := vehicle.towed_by:
            tower._towing = vehicle
    table.dormant = {s.record.id: SavedVehicle(replace(s.record), s.motion) for s in world.dormant}
    table.trains = {id: table.live[id] for id in world.trains}
    table.last_id = world.last_vehicle_id


def _restore_entities(engine: Engine, world: WorldImage) -> None:
    table, player_table = engine.manager.vehicle_table, engine.manager.player_table
    players, player_table.players = player_table.players, {}
    for image in world.entities:
        entity: Entity
        if image.health is None:
            entity = player_table.entities[image.id] = Entity(image.id, image.name, image.zone)
        else:
            entity = player = player_table.players[image.id] = players[image.id]
            player._health, player._seat = image.health, image.seat
            player._group, player._language = image.group, image.language
        entity._zone, entity._position, entity._yaw = image.zone, Vec3(*image.position), image.yaw
        entity._present = image.present
        if image.vehicle is not None:
            entity._vehicle = vehicle = table.live[image.vehicle]
            if image.registered:
                vehicle._entity = entity
            if isinstance(entity, Player) and image.seat is not None:
                vehicle._seats[image.seat] = entity
            table.refresh(vehicle)
    player_table.online = {id: player_table.players[id] for id in world.online}
    player_table.last_entity_number = world.last_entity_number
