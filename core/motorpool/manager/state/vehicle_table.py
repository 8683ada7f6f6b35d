"""Which vehicles exist. It keeps records, the sim and the arrays in step, and has no rules."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from itertools import repeat
from typing import Any

import numpy as np
from msgspec.structs import replace

from motorpool.assets.kind import Kind
from motorpool.common.clock import Clock
from motorpool.manager.api.vehicle_and_player import Player, Vehicle, invalidate
from motorpool.manager.state.dirty_sets import DirtySets
from motorpool.manager.state.energy import Energy
from motorpool.manager.state.player_table import PlayerTable
from motorpool.manager.state.records import Motion, SavedVehicle, VehicleRecord
from motorpool.sim.record_arrays import Array
from motorpool.sim.simulation import Simulation

_KEPT_BATCHES = 32


class VehicleTable:
    def __init__(self, sim: Simulation, clock: Clock) -> None:
        self.sim = sim
        self.clock = clock
        self.capacity = sim.settings.max_vehicles
        self.energy = Energy(self.capacity)
        self.live: dict[int, Vehicle] = {}
        self.by_slot: dict[int, Vehicle] = {}
        self.ids_by_slot: Array = np.zeros(self.capacity, np.int64)
        # Saved vehicles that wait for their kind, their zone or a free slot.
        self.dormant: dict[int, SavedVehicle] = {}
        self.trains: dict[int, Vehicle] = {}
        self.last_id = 0
        # One for each vehicle that was ever imported. They outlive it, so that it comes in once.
        self.import_marks: frozenset[str] = frozenset()
        # Told when a vehicle has a new body in the sim, and when that body has gone.
        self.on_fit: list[Callable[[Vehicle], object]] = []
        self.on_release: list[Callable[[Vehicle], object]] = []
        # Told at the last moment at which a vehicle can be read.
        self.before_release: list[Callable[[Vehicle], object]] = []
        # Answers `vehicle.admits`. The manager puts the rule here.
        self.admits: Callable[[Vehicle, Player], bool]
        # Of those in `live`, so that a batch of ids is looked up without touching each vehicle.
        self._slots_by_id: dict[int, int] = {}
        # The latest batches' ids and slots, by their first id, until a vehicle comes or goes.
        self._batches: dict[int, tuple[list[int], Array]] = {}
        self._by_owner: dict[str, set[int]] = {}
        self._watchers: list[DirtySets] = []
        self._in_order = True
        self.player_table = PlayerTable(sim.world.zone_names[0], self._watchers)

    def __iter__(self) -> Iterator[Vehicle]:
        """In order of id. It is safe to spawn and destroy meanwhile: those gone are skipped."""
        if not self._in_order:
            self.live, self._in_order = dict(sorted(self.live.items())), True
        return (vehicle for vehicle in list(self.live.values()) if vehicle._listed)

    def player(self, id: str) -> Player:
        return self.player_table.known(id)

    def slots_of(self, batch: list[Any], id_of: Callable[[Any], int]) -> Array:
        """Each id's slot, or -1 if it is not live. `id_of` reads items that are no plain ints.

        Bots ask for the same ids again and again, so the result is kept. Don't change it.
        """
        known = self._batches.get(batch[0]) if batch and type(batch[0]) is int else None
        if known is not None and known[0] == batch:
            return known[1]
        ids = [each if type(each) is int else id_of(each) for each in batch]
        slots = np.fromiter(map(self._slots_by_id.get, ids, repeat(-1)), np.int64, len(ids))
        if len(self._batches) >= _KEPT_BATCHES:
            self._batches.clear()
        if ids:
            self._batches[ids[0]] = ids, slots
        return slots

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def watch(self) -> DirtySets:
        self._watchers.append(changes := DirtySets(self.capacity))
        return changes

    def touch(self, id: int) -> None:
        for watcher in self._watchers:
            watcher.vehicles.add(id)

    def note_moved(self, slots: Array | int) -> None:
        for watcher in self._watchers:
            watcher.moved[slots] = True

    def take_moved(self, changes: DirtySets) -> Array:
        """The slots of vehicles whose pose, fuel or charge changed since this reader last asked."""
        self.note_moved(self.sim.take_moved())
        self.note_moved(self.energy.take_changed())
        slots = changes.moved.nonzero()[0]
        changes.moved[slots] = False
        occupied: Array = slots[self.ids_by_slot[slots] != 0]
        return occupied

    def place(self, saved: SavedVehicle, kind: Kind, slot: int | None = None) -> Vehicle:
        """Add a saved vehicle to the sim and the table. It is asleep unless it was moving."""
        record, motion = saved.record, saved.motion
        slot = self.sim.add(
            record.id,
            kind,
            zone=record.zone,
            position=motion.position,
            rotation=motion.rotation,
            road_position=motion.road_position,
            track=record.track,
            slot=slot,
        )
        if any(motion.velocity):
            self.sim.set_velocity(slot, motion.velocity)
        vehicle = Vehicle(self, record, kind, slot)
        self._in_order &= not self.live or record.id > next(reversed(self.live))
        self.live[record.id] = self.by_slot[slot] = vehicle
        self.ids_by_slot[slot], self._slots_by_id[record.id] = record.id, slot
        self._batches.clear()
        self.energy.fuel[slot], self.energy.battery[slot] = motion.fuel, motion.battery
        self._index_owner(record, member=True)
        self.fit(vehicle, kind)
        return vehicle

    def fit(self, vehicle: Vehicle, kind: Kind) -> None:
        """Update the vehicle for the kind that the sim has just been given."""
        record = vehicle._record
        vehicle._kind, record.kind, record.guid = kind, kind.name, kind.guid
        if record.imported is not None:
            # It stood on the game's terrain, which this server may lack.
            self.sim.stand_here(vehicle._slot)
        self.trains.pop(record.id, None)
        if kind.model == "rail":
            self.trains[record.id] = vehicle
        if record.lost_tires:
            self.set_lost_tires(vehicle, record.lost_tires)
        self.refresh(vehicle)
        self.sim.wake_if_adrift(vehicle._slot, submerged=record.drowned)
        for listener in self.on_fit:
            listener(vehicle)

    def refresh(self, vehicle: Vehicle) -> None:
        """Work out whether a vehicle has power, and mark it changed. Call after any change."""
        slot, manned = vehicle._slot, vehicle._seats[0] is not None
        powered = self.energy.configure(slot, vehicle._kind, vehicle._record, manned=manned)
        self.sim.set_powered(slot, powered)
        self.sim.crafts.set_crew(slot, manned=manned, floating=vehicle._record.blimp)
        self.touch(vehicle._id)

    def set_lost_tires(self, vehicle: Vehicle, lost: int) -> None:
        vehicle._record.lost_tires = lost
        self.sim.set_tires(vehicle._slot, ~lost)
        self.touch(vehicle._id)

    def set_fuel(self, vehicle: Vehicle, fuel: float) -> None:
        self.energy.fuel[vehicle._slot] = float(min(max(fuel, 0), vehicle._kind.max_fuel))
        self.note_moved(vehicle._slot)
        self.refresh(vehicle)

    def set_battery(self, vehicle: Vehicle, charge: float) -> None:
        self.energy.battery[vehicle._slot] = float(charge)
        self.note_moved(vehicle._slot)
        self.refresh(vehicle)

    def set_owner(self, vehicle: Vehicle, owner: str | None) -> None:
        self._index_owner(vehicle._record, member=False)
        vehicle._record.owner = owner
        self._index_owner(vehicle._record, member=vehicle._listed)
        self.touch(vehicle._id)

    def owned_by(self, owner: str) -> list[Vehicle]:
        return [self.live[id] for id in sorted(self._by_owner.get(owner, ()))]

    def unlist(self, vehicle: Vehicle) -> None:
        """Hide a vehicle from every query. It can still be read until `release`."""
        vehicle._listed = False
        del self.live[vehicle._id], self._slots_by_id[vehicle._id]
        self._batches.clear()
        self.trains.pop(vehicle._id, None)
        self._index_owner(vehicle._record, member=False)
        self.touch(vehicle._id)

    def release(self, vehicle: Vehicle) -> None:
        """Give back its slot, and with it its network ids."""
        for listener in self.before_release:
            listener(vehicle)
        slot = vehicle._slot
        self.sim.remove(slot)
        for listener in self.on_release:
            listener(vehicle)
        self.energy.release(slot)
        del self.by_slot[slot]
        self.ids_by_slot[slot] = 0
        invalidate(vehicle)

    def record_of(self, vehicle: Vehicle) -> VehicleRecord:
        """A copy of its record, with the fields that the sim decides brought up to date."""
        return copy(self.peek_at_record(vehicle))

    def peek_at_record(self, vehicle: Vehicle) -> VehicleRecord:
        """Like `record_of`, but it may be the record itself: neither keep it nor change it."""
        record, slot = vehicle._record, vehicle._slot
        zone, track = self.sim.zone(slot), self.sim.track(slot)
        is_current = record.zone == zone and record.track == track
        return record if is_current else replace(record, zone=zone, track=track)

    def saved(self, vehicle: Vehicle) -> SavedVehicle:
        motion = Motion(
            position=vehicle.position,
            rotation=vehicle.rotation,
            velocity=vehicle.velocity,
            road_position=vehicle.road_position,
            fuel=self.energy.fuel[vehicle._slot],
            battery=self.energy.battery[vehicle._slot],
        )
        return SavedVehicle(self.record_of(vehicle), motion)

    def _index_owner(self, record: VehicleRecord, *, member: bool) -> None:
        if record.owner is None:
            return
        if member:
            self._by_owner.setdefault(record.owner, set()).add(record.id)
        else:
            self._by_owner.get(record.owner, set()).discard(record.id)
