"""Builds read-only snapshots of the world, which the web thread shares among all clients."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Raw

from motorpool.manager.api.vehicle_and_player import Entity, Vehicle
from motorpool.manager.manager import Manager
from motorpool.manager.state.records import PlantedRecord
from motorpool.manager.state.vehicle_table import VehicleTable
from motorpool.net.replication.broadcast_events import fields_for_clients, is_broadcast
from motorpool.net.replication.serialize import KindList, player_fields, vehicle_fields
from motorpool.protocol import frames
from motorpool.sim import delta_codec
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import Array, raw, view
from motorpool_hookspecs.base import Event

_KEPT_EVENTS = 256
_MOST_ENTITIES = 256
_MOST_WHEELS = delta_codec.WIDTH - delta_codec.WHEELS
_POSE_SCALES = np.array([frames.POSITION_SCALE] * 3 + [frames.ROTATION_SCALE] * 4)


class NetEntity(NamedTuple):
    """The encoded description of a vehicle, or of a figure on foot if `vehicle` is None."""

    vehicle: int | None
    description: Raw
    planted: tuple[PlantedRecord, ...] = ()


class NetEvent(NamedTuple):
    number: int
    vehicle: int | None
    fields: Raw


class NetSnapshot(NamedTuple):
    """The world at one tick. It is immutable, and shares unchanged parts with the last one."""

    tick: int
    sheet: delta_codec.Sheet
    entities: Mapping[int, NetEntity]
    players: Mapping[str, Raw]
    kinds: KindList
    events: tuple[NetEvent, ...]


class SnapshotBuilder:
    """Tracks changes and builds snapshots. Figures take the first slots, and vehicles the rest."""

    def __init__(self, manager: Manager, max_players: int) -> None:
        self._manager, self._table = manager, manager.vehicle_table
        self._changes = self._table.watch()
        self._changes.vehicles.update(self._table.live)
        self._changes.players.update(manager.player_table.online)
        self._first = max_players + _MOST_ENTITIES
        self.slots = self._first + self._table.capacity
        self._sheet = delta_codec.new_sheet(self.slots)
        self._listings = view(raw(self._sheet.listings))
        self._rows = raw(self._sheet.rows).reshape(-1, delta_codec.WIDTH)
        self._used = self._stamp = self._last_event = 0
        self._entities: dict[int, NetEntity] = {}
        self._vehicle_slots: dict[int, int] = {}
        self._figures: dict[Entity, tuple[int, Any]] = {}
        self._free_figures = list(reversed(range(self._first)))
        self._players: dict[str, Raw] = {}
        self._catalog, self.kinds = manager.catalog, KindList(manager.catalog)
        self._recent_events: deque[NetEvent] = deque(maxlen=_KEPT_EVENTS)
        self._were_awake: Array = np.zeros(0, np.int64)

    def add_event(self, hook: str, event: Event) -> None:
        if is_broadcast(hook):
            fields = fields_for_clients(event)
            self._last_event += 1
            named = _encoded({**fields, "name": hook.partition("_")[2]})
            self._recent_events.append(NetEvent(self._last_event, fields.get("vehicle"), named))

    def prune(self) -> None:
        """Forget changes to vehicles that are gone. Call this while no client is connected."""
        if len(self._changes.vehicles) > 4 * self._table.capacity:
            self._changes.vehicles &= self._table.live.keys() | self._vehicle_slots.keys()

    def follow_kinds(self) -> bool:
        """Refresh `kinds`, and return whether they changed.

        Call this on every tick, since a new client is sent them at once.
        """
        if changed := self._manager.catalog is not self._catalog:
            self._catalog, self.kinds = self._manager.catalog, KindList(self._manager.catalog)
        return changed

    def build(self) -> NetSnapshot:
        self._stamp += 1
        self._entities = dict(self._entities)
        self._follow_players()
        self._follow_motion(self._follow_vehicles())
        self._follow_figures()
        listings, rows = raw(self._sheet.listings)[: self._used], self._rows[: self._used]
        sheet: Any = delta_codec.Sheet._make([listings.copy(), rows.flatten()])
        tick, events = self._table.clock.tick, tuple(self._recent_events)
        return NetSnapshot(tick, sheet, self._entities, self._players, self.kinds, events)

    def _follow_players(self) -> None:
        online, changed = self._manager.player_table.online, self._changes.players
        # A teleport takes passengers to another zone.
        for id in self._changes.vehicles & self._table.live.keys():
            changed.update(player.id for player in self._table.live[id].passengers if player)
        if changed:
            old = self._players
            players = {
                id: _encoded(player_fields(player)) if id in changed or id not in old else old[id]
                for id, player in online.items()
            }
            self._players = old if players == old else players
            changed.clear()

    def _follow_vehicles(self) -> list[int]:
        """Describe the vehicles that changed, and return their slots in the sim."""
        changed, live = self._changes.vehicles, self._table.live
        for id in changed:
            if id in self._vehicle_slots and (
                id not in live or self._vehicle_slots[id] != self._first + live[id]._slot
            ):
                self._clear(self._vehicle_slots.pop(id))
        slots = [self._describe(live[id]) for id in changed if id in live]
        changed.clear()
        return slots

    def _describe(self, vehicle: Vehicle) -> int:
        slot = self._vehicle_slots[vehicle.id] = self._first + vehicle._slot
        record = self._table.record_of(vehicle)
        description = _encoded({**vehicle_fields(vehicle, record), "slot": slot})
        size = delta_codec.WHEELS + min(vehicle.kind.wheel_count, _MOST_WHEELS)
        self._list(slot, vehicle.id, size, NetEntity(vehicle.id, description, record.planted))
        return vehicle._slot

    def _follow_motion(self, described: list[int]) -> None:
        table, sim = self._table, self._table.sim
        # One that has just fallen asleep has lost its speed without moving.
        awake = raw(sim.arrays.awake)[: sim.awake_count].copy()
        moving = [table.take_moved(self._changes), awake, self._were_awake]
        slots = np.unique(np.concatenate([*moving, np.array(described, np.int64)]))
        slots = slots[slots < table.capacity]
        slots, self._were_awake = slots[table.ids_by_slot[slots] != 0], awake
        if len(slots):
            bodies, listings = raw(sim.arrays.bodies), raw(self._sheet.listings)
            self._rows[self._first + slots] = _vehicle_rows(table, slots)
            listings["stamp"][self._first + slots] = self._stamp
            for name in ("zone", "x", "z"):
                listings[name][self._first + slots] = bodies[name][slots]

    def _follow_figures(self) -> None:
        player_table = self._manager.player_table
        everyone = (*player_table.online.values(), *player_table.entities.values())
        standing = dict.fromkeys([one for one in everyone if not one.vehicle][: self._first])
        for one in self._figures.keys() - standing.keys():
            slot, _ = self._figures.pop(one)
            self._clear(slot)
            self._free_figures.append(slot)
        for one in standing:
            slot, was = self._figures.get(one) or (self._add_figure(one), None)
            if (pose := (one.position, one.yaw, one.zone)) != was:
                self._figures[one] = slot, pose
                values = np.array([*one.position, *from_yaw(one.yaw)]) * _POSE_SCALES
                self._rows[slot, : delta_codec.ROAD] = _whole(values)
                listing = self._listings[slot]
                listing.x, _, listing.z = one.position
                listing.zone = self._table.sim.world.zone_index(one.zone)
                listing.stamp = self._stamp

    def _add_figure(self, one: Entity) -> int:
        slot = self._free_figures.pop()
        description = _encoded({"slot": slot, "id": one.id, "name": one.name})
        self._list(slot, -self._stamp, delta_codec.ROAD, NetEntity(None, description))
        return slot

    def _list(self, slot: int, id: int, size: int, entity: NetEntity) -> None:
        listing = self._listings[slot]
        listing.id, listing.size = id, size
        if self._entities.get(slot) != entity:
            self._entities[slot], listing.description = entity, self._stamp
        self._used = max(self._used, slot + 1)

    def _clear(self, slot: int) -> None:
        self._listings[slot].id = 0
        del self._entities[slot]


def _encoded(fields: dict[str, Any]) -> Raw:
    return Raw(msgspec.json.encode(fields))


def _vehicle_rows(vehicle_table: VehicleTable, slots: Array) -> Array:
    """Quantize these slots' motion to integers, in the columns that `sim.delta_codec` names."""
    bodies, gauges = raw(vehicle_table.sim.arrays.bodies), vehicle_table.sim.gauges(slots)
    poses, rows = vehicle_table.sim.poses(slots), np.zeros((len(slots), delta_codec.WIDTH))
    vx, vz = poses[:, 7], poses[:, 9]
    forward = vx * bodies["heading_x"][slots] + vz * bodies["heading_z"][slots]
    rows[:, : delta_codec.ROAD] = poses[:, : delta_codec.ROAD] * _POSE_SCALES
    rows[:, delta_codec.ROAD] = poses[:, -1] * frames.POSITION_SCALE
    rows[:, delta_codec.SPEED] = np.hypot(vx, vz) * frames.SPEED_SCALE
    rows[:, delta_codec.FORWARD_SPEED] = forward * frames.SPEED_SCALE
    rows[:, delta_codec.STEER_ANGLE] = gauges.steer_angle * frames.STEER_SCALE
    rows[:, delta_codec.DRIVE] = bodies["drive"][slots] * frames.DRIVE_SCALE
    fuel, battery = vehicle_table.energy.whole_columns(slots)
    rows[:, delta_codec.FUEL], rows[:, delta_codec.BATTERY] = fuel, battery
    rows[:, delta_codec.GEAR] = gauges.gear
    rows[:, delta_codec.RPM_SHARE] = gauges.rpm_share * frames.RPM_SCALE
    # Wheels that are not simulated one by one all stand on the body's surface.
    wheels, steps = rows[:, delta_codec.WHEELS :], frames.COMPRESSION_STEPS
    wheels[:] = bodies["surface"][slots][:, None] * steps
    sprung = gauges.wheel_count > 0
    own = (gauges.wheel_surface * steps + gauges.compression * (steps - 1))[sprung, :_MOST_WHEELS]
    wheels[sprung, : own.shape[1]] = own
    return _whole(rows)


def _whole(values: Array) -> Array:
    limit = delta_codec.MAX_VALUE
    rounded: Array = values.round().clip(-limit, limit).astype(np.int32)
    return rounded
