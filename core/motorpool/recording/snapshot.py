"""Takes a snapshot of an engine between ticks. `replay/engine_restore.py` restores it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Struct

from motorpool.engine.engine import Engine
from motorpool.history.redaction import Redactor
from motorpool.manager.api.vehicle_and_player import Entity, Player
from motorpool.manager.state.records import Group, SavedVehicle, VehicleRecord
from motorpool.permissions.rules import Holder
from motorpool.recording.object_refs import ObjectRefs
from motorpool.recording.plugin_snapshot import PluginImage, image_of_plugin
from motorpool.recording.schema import WaitingTask
from motorpool.recording.waiting_tasks import waiting_tasks
from motorpool.storage.rows import DataRow


class VehicleImage(Struct, array_like=True, gc=False):
    record: VehicleRecord
    slot: int
    # Position and rotation.
    pose: list[float]
    fuel: float
    battery: float


class EntityImage(Struct, array_like=True, gc=False):
    """A player (with `health`) or another entity. Messages stay out, as one may hold a key."""

    id: str
    name: str
    zone: str
    position: tuple[float, float, float]
    yaw: float
    present: bool
    vehicle: int | None
    registered: bool
    health: int | None = None
    seat: int | None = None
    group: Group | None = None
    language: str | None = None


class WorldImage(Struct, kw_only=True):
    vehicles: list[VehicleImage]
    dormant: list[SavedVehicle]
    trains: list[int]
    last_vehicle_id: int
    entities: list[EntityImage]
    online: list[str]
    last_entity_number: int
    fuses: list[tuple[float, int]]
    random: tuple[int, tuple[int, ...], float | None]
    sim: dict[str, Any]
    room_was_made: bool


class Snapshot(Struct, kw_only=True):
    tick: int
    # Seconds since 1970.
    time: float
    seed: int
    # False before any plugin has run.
    started: bool
    world: WorldImage
    stores: list[DataRow]
    plugins: dict[str, PluginImage]
    last_timer: int
    # What is in force, which is the last good version of any file that is broken.
    disabled: tuple[str, ...]
    groups: dict[str, Holder]
    players: dict[str, Holder]
    vehicle_files: dict[str, bytes]
    tasks: list[WaitingTask] = []
    last_element: int = 0
    sandboxed: tuple[str, ...] | None = None
    # In a community, the players whose data was on the server.
    held: list[str] | None = None

    @property
    def losses(self) -> Iterator[tuple[str, str]]:
        return ((name, lost) for name, image in self.plugins.items() for lost in image.lost)


def take_snapshot(engine: Engine, redactor: Redactor, time: float) -> Snapshot:
    """Take a snapshot. It shares objects with the engine, so encode it at once."""
    services, names = engine.services, ObjectRefs(engine)
    in_force = engine.manager.catalog.files
    return Snapshot(
        tick=engine.clock.tick,
        time=time,
        seed=engine.seed,
        started=engine.started,
        world=_image_of_world(engine),
        stores=services.stores.rows(),
        plugins={
            name: image_of_plugin(engine, plugin, names, redactor)
            for name, plugin in engine.host.plugins.items()
        },
        last_timer=services.timers._last_number,
        last_element=services.screens.last_id,
        disabled=engine._settings_on_disk.plugins.disabled,
        sandboxed=engine._settings_on_disk.plugins.sandboxed,
        groups=services.rules.groups,
        players=services.rules.players,
        vehicle_files={n: d for n, d in in_force.items() if engine._asset_files.get(n) != d},
        tasks=waiting_tasks(services.tasks),
        held=None if services.stores.held is None else sorted(services.stores.held),
    )


def _image_of_world(engine: Engine) -> WorldImage:
    manager = engine.manager
    table, player_table = manager.vehicle_table, manager.player_table
    vehicles = list(table)
    slots = np.array([vehicle._slot for vehicle in vehicles], np.int64)
    poses = engine.sim.poses(slots)[:, :7].tolist()
    fuels, batteries = (column.tolist() for column in table.energy.columns(slots))
    return WorldImage(
        vehicles=[
            VehicleImage(vehicle._record, vehicle._slot, *rest)
            for vehicle, *rest in zip(vehicles, poses, fuels, batteries, strict=True)
        ],
        dormant=list(table.dormant.values()),
        trains=list(table.trains),
        last_vehicle_id=table.last_id,
        entities=[
            image_of_entity(entity)
            for entity in (*player_table.players.values(), *player_table.entities.values())
        ],
        online=list(player_table.online),
        last_entity_number=player_table.last_entity_number,
        fuses=manager.state.fuses,
        random=manager.state.random.getstate(),
        sim=engine.sim.snapshot(),
        room_was_made=engine._room_was_made,
    )


def image_of_entity(entity: Entity) -> EntityImage:
    vehicle = entity._vehicle
    image = EntityImage(
        *(entity._id, entity._name, entity._zone, entity._position, entity._yaw, entity._present),
        None if vehicle is None else vehicle._id,
        entity.registered,
    )
    if isinstance(entity, Player):
        image.health, image.seat = entity._health, entity._seat
        image.group, image.language = entity._group, entity._language
    return image
