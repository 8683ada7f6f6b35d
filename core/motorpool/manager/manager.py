"""Builds the world's state and its public objects, and steps the world for the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import fsum, sqrt
from random import Random
from typing import Any

from motorpool.assets.catalog import Catalog
from motorpool.common.call_gate import CallGate
from motorpool.common.clock import Clock
from motorpool.manager.action_pipeline import ActionPipeline, Hooks
from motorpool.manager.api.dynamics import ManagedOwner
from motorpool.manager.api.entities import Entities
from motorpool.manager.api.players import Players
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.api.vehicles import Vehicles
from motorpool.manager.api.world import World
from motorpool.manager.rules import admission, kind_reload
from motorpool.manager.rules.damage import burn_fuses
from motorpool.manager.rules.drowning import follow_water
from motorpool.manager.rules.switches import switch_off_if_flat
from motorpool.manager.rules.unearthing import unearth_vehicles
from motorpool.manager.settings import VehicleSettings
from motorpool.manager.state.occupancy import Occupancy
from motorpool.manager.state.records import SavedVehicle
from motorpool.manager.state.vehicle_table import VehicleTable
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.events import Impact, Submersion, VehicleContact, WallContact
from motorpool.sim.simulation import Simulation
from motorpool_hookspecs.base import Event, with_fields
from motorpool_hookspecs.reports import ImpactEvent, VehicleContactEvent, WallContactEvent


class Manager:
    def __init__(
        self,
        sim: Simulation,
        catalog: Catalog,
        settings: VehicleSettings,
        hooks: Hooks,
        gate: CallGate,
        clock: Clock,
        random: Random,
    ) -> None:
        self.sim = sim
        self.pipeline = ActionPipeline(hooks)
        self.vehicle_table = VehicleTable(sim, clock)
        self.player_table = self.vehicle_table.player_table
        self.occupancy = Occupancy(self.vehicle_table)
        self.state = WorldState(gate, self.pipeline, self.vehicle_table, settings, catalog, random)
        self.vehicle_table.admits = partial(admission.admits, self.state)
        self.vehicles = Vehicles(self.state)
        self.players = Players(self.state)
        self.entities = Entities(self.state)
        self.world = World(self.state)
        self.message_listeners = self.state.message_listeners
        # Given the sim's events before any plugin is. They must change nothing.
        self.contact_listeners: list[Callable[[Sequence[object]], None]] = []
        sim.dynamics.owner = ManagedOwner(self.state, self.vehicles, self.follow_step)

    @property
    def catalog(self) -> Catalog:
        return self.state.catalog

    def route_commands(self, run: Callable[[Player, str], str | None]) -> None:
        """Send each command typed in chat to `run`, which returns why it failed, if it did."""
        self.state.run_command = run

    def step(self) -> None:
        """Move the world on by one tick. The clock has been advanced already."""
        vehicle_table = self.vehicle_table
        crossed = vehicle_table.energy.burn(self.sim, vehicle_table.clock.dt)
        contacts = self.sim.step()
        if contacts or crossed or self.state.fuses:
            self.follow_step(contacts, crossed)

    def follow_step(self, contacts: Sequence[object], crossed: list[int]) -> None:
        """Report the sim's events, and update the `crossed` slots, which gained or lost power."""
        vehicle_table, pipeline = self.vehicle_table, self.pipeline
        for listener in self.contact_listeners:
            listener(contacts)
        pipeline.begin("The server")
        try:
            # Slots are turned into vehicles first, because a hook may destroy any of them.
            reports = self._reports_of(contacts)
            dips = [(vehicle_table.by_slot[e.slot], e) for e in contacts if type(e) is Submersion]
            for vehicle in [vehicle_table.by_slot[slot] for slot in crossed]:
                vehicle_table.refresh(vehicle)
                switch_off_if_flat(self.state, vehicle)
            for hook, event, vehicle, other in reports:
                if vehicle._listed and other._listed:
                    pipeline.tell(hook, event)
            for vehicle, dip in dips:
                if vehicle.exists:
                    follow_water(self.state, vehicle, dip.submerged)
            burn_fuses(self.state)
        finally:
            pipeline.end()

    def set_catalog(self, catalog: Catalog) -> None:
        """Use new kinds: update the vehicles whose kind changed, went missing or came back."""
        self.state.catalog = catalog
        with self.pipeline.one_action():
            kind_reload.follow_catalog(self.state)
        self.wake(self.vehicle_table.dormant)

    def adopt(self, vehicles: Iterable[SavedVehicle]) -> None:
        """Take in saved or imported vehicles. That is no spawn, and fires no hook."""
        ids = []
        for saved in vehicles:
            record = saved.record
            ids.append(record.id)
            self.vehicle_table.dormant[record.id] = saved
            self.vehicle_table.last_id = max(self.vehicle_table.last_id, record.id)
            self.vehicle_table.touch(record.id)
            if record.owner is not None:
                self.player_table.known(record.owner)
        self.wake(ids)

    def stop_waiting_for_plugins(self) -> None:
        self.state.plugins_due = False
        self.wake(self.vehicle_table.dormant)

    def wake(self, ids: Iterable[int]) -> None:
        with self.pipeline.one_action():
            state = self.state
            state.just_loaded += kind_reload.wake_dormant(state, ids)
            # Not before the plugins run: they hear of the move, and may supply their own ground.
            if not state.plugins_due:
                loaded, state.just_loaded = state.just_loaded, []
                unearth_vehicles(state, loaded)

    def discard_dormant(self, id: int) -> None:
        del self.vehicle_table.dormant[id]
        self.vehicle_table.touch(id)

    def why_dormant(self, saved: SavedVehicle) -> str:
        found = kind_reload.kind_of(self.state, saved.record)
        return kind_reload.why_dormant(self.state, saved, found) or "It wakes within a second."

    def _reports_of(self, contacts: Sequence[object]) -> list[tuple[str, Event, Vehicle, Vehicle]]:
        """For each contact that a plugin wants: its hook, its event, and the vehicles in it."""
        by_slot, wanted = self.vehicle_table.by_slot, self.pipeline.hooks.wanted
        reports: list[tuple[str, Event, Vehicle, Vehicle]] = []
        event: Event
        fields: dict[str, Any]
        for contact in contacts:
            if type(contact) is VehicleContact and wanted(hook := "on_vehicle_contact"):
                first, second, magnitude = contact
                vehicle, other = by_slot[first], by_slot[second]
                fields = {"vehicle": vehicle, "other": other, "magnitude": magnitude}
                event = with_fields(VehicleContactEvent, fields)
            elif type(contact) is WallContact and wanted(hook := "on_wall_contact"):
                slot, speed, position, normal, what = contact
                vehicle = other = by_slot[slot]
                event = WallContactEvent(
                    vehicle=vehicle, speed=speed, position=position, normal=normal, what=what
                )
            elif type(contact) is Impact and wanted(hook := "on_impact"):
                fields = contact._asdict()
                vehicle = other = by_slot[fields.pop("slot")]
                speed = sqrt(fsum(part * part for part in contact.velocity))
                event = ImpactEvent(vehicle=vehicle, speed=speed, **fields)
            else:
                continue
            reports.append((hook, event, vehicle, other))
        return reports
