"""Notes who harms each vehicle, and keeps a snapshot of one that is about to be lost."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import json
from msgspec.structs import replace

from motorpool.common.errors import MotorpoolError
from motorpool.engine.lost.ledger import MAX_SNAPSHOT_BYTES, Ledger, Loss, VehicleNotes, notes_table
from motorpool.host.guard.time_budget import Budget
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.manager import Manager
from motorpool.manager.rules.spawn_options import describe
from motorpool.plugin_api.store.stores import Stores
from motorpool_hookspecs.actions import DamageEvent, RepairEvent
from motorpool_hookspecs.reports import DestroyEvent, ExplodeEvent

_MAX_BLAMED = 8
_MAX_CAUSE = 200


class LossTracker:
    def __init__(self, manager: Manager, stores: Stores, budget: Budget) -> None:
        self.ledger = Ledger(stores)
        # An engine has no wall clock of its own.
        self.wall_clock: Callable[[], float] = lambda: 0.0
        self._state, self._budget, self._notes = manager.state, budget, notes_table(stores)
        manager.pipeline.followers["after_damage"].append(self._follow_damage)
        manager.pipeline.followers["after_repair"].append(self._follow_repair)
        manager.state.before_loss.append(self._keep)
        manager.state.on_snapshot.append(self._note_copy)

    def damaged_by(self, vehicle: int) -> dict[str, int]:
        """The health that each player has taken since it was last at full health."""
        return (self._notes.get(vehicle) or VehicleNotes()).damaged_by

    def forget(self, vehicle: int) -> None:
        self._notes.remove(vehicle)

    def settle(self, id: int, why_not: str) -> None:
        """Drop the snapshot of a vehicle that exists elsewhere now."""
        now = self._state.clock.now
        if (loss := self.ledger.get(id, now)) is not None and loss.snapshot:
            self.ledger.put(replace(loss, snapshot="", why_not=why_not), now)

    def _follow_damage(self, event: DamageEvent) -> None:
        if event.player is not None:
            notes = self._notes.get(event.vehicle._id) or VehicleNotes()
            blamed, player = notes.damaged_by, event.player.id
            blamed[player] = blamed.pop(player, 0) + event.amount
            if len(blamed) > _MAX_BLAMED:
                del blamed[min(list(blamed)[:-1], key=blamed.__getitem__)]
            self._notes.put(event.vehicle._id, notes)

    def _follow_repair(self, event: RepairEvent) -> None:
        if event.vehicle.health >= event.vehicle.kind.max_health:
            noted = self._notes.get(event.vehicle._id)
            if noted is not None and noted.damaged_by:
                self._notes.put(event.vehicle._id, replace(noted, damaged_by={}))

    def _note_copy(self, vehicle: Vehicle) -> None:
        if (site := self._budget.running) is None:
            return
        plugin = site.load.name
        if vehicle.exists:
            notes = self._notes.get(vehicle.id) or VehicleNotes()
            if plugin not in notes.copied_by:
                self._notes.put(vehicle.id, replace(notes, copied_by=[*notes.copied_by, plugin]))
        # A destroyed vehicle can be read until the command or hook ends.
        elif (loss := self.ledger.get(vehicle.id, self._state.clock.now)) and loss.plugin == plugin:
            self.settle(vehicle.id, _held_by(plugin))

    def _keep(self, event: ExplodeEvent | DestroyEvent) -> None:
        vehicle, site = event.vehicle, self._budget.running
        if vehicle.entity is not None:
            return
        notes = self._notes.get(vehicle.id) or VehicleNotes()
        why_not = self._why_held(event, notes) if isinstance(event, DestroyEvent) else ""
        if vehicle.exploded:
            if why_not:
                self.settle(vehicle.id, why_not)
            return
        is_blast = isinstance(event, ExplodeEvent)
        cause = event.origin if isinstance(event, ExplodeEvent) else event.reason
        loss = Loss(
            id=vehicle.id,
            kind=vehicle.kind.name,
            owner=vehicle._record.owner,
            how="wrecked" if is_blast else "destroyed",
            at=self._state.clock.now,
            time=self.wall_clock(),
            zone=vehicle.zone,
            position=list(vehicle.position),
            player=None if event.player is None else event.player.id,
            plugin=None if site is None or is_blast else site.load.name,
            cause=cause[:_MAX_CAUSE],
            damaged_by=notes.damaged_by,
            why_not=why_not,
        )
        with self._budget.paused():
            if not why_not:
                loss.snapshot, loss.why_not = self._snapshot(vehicle)
            self.ledger.put(loss, loss.at)

    def _why_held(self, event: DestroyEvent, notes: VehicleNotes) -> str:
        """A plugin that copies a vehicle and then has it destroyed is taken to keep it."""
        callers = self._budget.callers()
        holders = [plugin for plugin in callers if plugin in notes.copied_by]
        if holders or event.stored:
            return _held_by([*holders, *callers, "a program"][0])
        return ""

    def _snapshot(self, vehicle: Vehicle) -> tuple[str, str]:
        try:
            snapshot = describe(self._state, vehicle, data=True)
        except MotorpoolError as error:
            return "", f"no copy of it could be kept: {error}".rstrip(".")
        if not snapshot["health"]:
            del snapshot["health"]
        if len(encoded := json.encode(snapshot)) > MAX_SNAPSHOT_BYTES:
            return "", f"its cargo and data came to more than {MAX_SNAPSHOT_BYTES >> 20} MiB"
        return encoded.decode(), ""


def _held_by(plugin: str) -> str:
    return f"{plugin} stored it, so a restore would make a second one"
