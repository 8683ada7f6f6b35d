"""Builds read-only snapshots of the world, which the web thread shares among all clients."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from operator import mul
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Raw

from motorpool.manager.api.vehicle_and_player import Entity, Vehicle
from motorpool.manager.manager import Manager
from motorpool.manager.state.records import PlantedRecord
from motorpool.net.replication.broadcast_events import fields_for_clients, is_broadcast
from motorpool.net.replication.serialize import KindList, player_fields, vehicle_fields
from motorpool.sim import sheet
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import Array, raw, views
from motorpool_hookspecs.base import Event

_KEPT_EVENTS = 256
_MOST_ENTITIES = 256
_POSE_SCALES = (sheet.POSITION_SCALE,) * 3 + (sheet.ROTATION_SCALE,) * 4


class NetEntity(NamedTuple):
    """The encoded description of a vehicle, or of a figure on foot if `vehicle` is None."""

    vehicle: int | None
    description: Raw
    planted: tuple[PlantedRecord, ...] = ()


class NetEvent(NamedTuple):
    vehicle: int | None
    fields: Raw


class NetSnapshot(NamedTuple):
    """The world at one tick. It is immutable, and shares unchanged parts with the last one.

    `stamp` counts snapshots, and `far_round` the times that far vehicles have come due.
    """

    tick: int
    stamp: int
    far_round: int
    sheet: sheet.Sheet
    entities: Mapping[int, NetEntity]
    players: Mapping[str, Raw]
    kinds: KindList
    # The latest, and how many there have ever been.
    events: tuple[NetEvent, ...]
    event_count: int


class SnapshotBuilder:
    """Tracks changes and builds snapshots. Figures take the first slots, and vehicles the rest."""

    def __init__(self, manager: Manager, max_players: int) -> None:
        self._manager, self._table = manager, manager.vehicle_table
        self._changes = self._table.watch()
        self._changes.vehicles.update(self._table.live)
        self._changes.players.update(manager.player_table.online)
        self._first = max_players + _MOST_ENTITIES
        self.slots = self._first + self._table.capacity
        self._sheet = sheet.new_sheet(self.slots)
        self._listings, self._rows = views(self._sheet)
        self._used = self._stamp = self._event_count = 0
        self._entities: dict[int, NetEntity] = {}
        self._vehicle_slots: dict[int, int] = {}
        self._figures: dict[str, tuple[int, Any]] = {}
        self._free_figures = list(reversed(range(self._first)))
        self._players: dict[str, Raw] = {}
        self._catalog, self.kinds = manager.catalog, KindList(manager.catalog)
        self._recent_events: deque[NetEvent] = deque(maxlen=_KEPT_EVENTS)
        self._were_awake: Array = np.zeros(0, np.int64)

    def add_event(self, hook: str, event: Event) -> None:
        if is_broadcast(hook):
            fields = fields_for_clients(event)
            self._event_count += 1
            named = _encoded({**fields, "name": hook.partition("_")[2]})
            self._recent_events.append(NetEvent(fields.get("vehicle"), named))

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

    def build(self, far_round: int) -> NetSnapshot:
        self._stamp += 1
        self._entities = dict(self._entities)
        self._follow_players()
        self._follow_motion(self._follow_vehicles())
        self._follow_figures()
        # As bytes, since numpy copies records field by field.
        listings = raw(self._sheet.listings)[: self._used]
        rows = raw(self._sheet.rows)[: self._used * sheet.WIDTH]
        return NetSnapshot(
            self._table.clock.tick,
            self._stamp,
            far_round,
            sheet.Sheet._make([listings.view(np.uint8).copy().view(listings.dtype), rows.copy()]),
            self._entities,
            self._players,
            self.kinds,
            tuple(self._recent_events),
            self._event_count,
        )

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
        size = min(sheet.WHEELS + vehicle.kind.wheel_count, sheet.WIDTH)
        self._list(slot, size, NetEntity(vehicle.id, description, record.planted))
        return vehicle._slot

    def _follow_motion(self, described: list[int]) -> None:
        table, sim = self._table, self._table.sim
        # One that has just fallen asleep has lost its speed without moving.
        awake = raw(sim.arrays.awake)[: sim.awake_count].copy()
        awake = awake[awake < table.capacity]
        for slots in (awake, self._were_awake, described):
            self._changes.moved[slots] = True
        self._were_awake = awake
        if len(slots := table.take_moved(self._changes)):
            (fuel, battery), dynamics = table.energy.whole_columns(slots), sim.dynamics.pools.arrays
            write = loader.compiled(sheet.write_vehicles)
            write(sim.arrays, dynamics, slots, fuel, battery, self._sheet, self._first, self._stamp)

    def _follow_figures(self) -> None:
        player_table = self._manager.player_table
        everyone = (*player_table.online.values(), *player_table.entities.values())
        standing = [one for one in everyone if one._vehicle is None][: self._first]
        for id in self._figures.keys() - {one._id for one in standing}:
            slot, _ = self._figures.pop(id)
            self._clear(slot)
            self._free_figures.append(slot)
        for one in standing:
            slot, was = self._figures.get(one._id) or (self._add_figure(one), None)
            if (pose := (one._position, one._yaw, one._zone)) != was:
                self._figures[one._id] = slot, pose
                values = map(mul, (*one.position, *from_yaw(one.yaw)), _POSE_SCALES)
                for at, value in enumerate(values, slot * sheet.WIDTH):
                    self._rows[at] = sheet.whole(value)
                listing = self._listings[slot]
                listing.x, _, listing.z = one.position
                listing.zone = self._table.sim.world.zone_index(one.zone)
                listing.stamp = self._stamp

    def _add_figure(self, one: Entity) -> int:
        slot = self._free_figures.pop()
        description = _encoded({"slot": slot, "id": one.id, "name": one.name})
        self._list(slot, sheet.ROAD, NetEntity(None, description))
        return slot

    def _list(self, slot: int, size: int, entity: NetEntity) -> None:
        listing = self._listings[slot]
        if not listing.size:
            listing.since = self._stamp
        if listing.size != size:
            listing.size, listing.resized, listing.description = size, self._stamp, self._stamp
        if self._entities.get(slot) != entity:
            self._entities[slot], listing.description = entity, self._stamp
        self._used = max(self._used, slot + 1)

    def _clear(self, slot: int) -> None:
        self._listings[slot].size, self._listings[slot].description = 0, self._stamp
        del self._entities[slot]


def _encoded(fields: dict[str, Any]) -> Raw:
    return Raw(msgspec.json.encode(fields))
