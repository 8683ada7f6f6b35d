"""The state that every rule is given, with the checks that a caller's handles belong to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol, TypedDict

from motorpool.assets.catalog import Catalog
from motorpool.common import validation
from motorpool.common.call_gate import CallGate
from motorpool.common.clock import Clock
from motorpool.common.errors import MotorpoolError
from motorpool.manager.action_pipeline import ActionPipeline
from motorpool.manager.api.vehicle_and_player import Entity, Player, Vehicle
from motorpool.manager.settings import VehicleSettings
from motorpool.manager.state.player_table import PlayerTable
from motorpool.manager.state.vehicle_table import VehicleTable
from motorpool.sim.simulation import Simulation
from motorpool_hookspecs.reports import (
    DestroyEvent,
    ExplodeEvent,
    VehicleChangeEvent,
    ZoneEnterEvent,
)


class _Parties(TypedDict):
    vehicle: Vehicle
    player: Player | None


class VehicleData(Protocol):
    """Every plugin's `ctx.data` for a vehicle, by the plugin's name."""

    def copy_of(self, vehicle: int) -> dict[str, dict[str, Any]]: ...
    def put(self, vehicle: int, data: dict[str, dict[str, Any]]) -> None: ...


@dataclass(slots=True)
class WorldState:
    gate: CallGate
    pipeline: ActionPipeline
    vehicle_table: VehicleTable
    settings: VehicleSettings
    catalog: Catalog
    random: Random
    sim: Simulation = field(init=False)
    clock: Clock = field(init=False)
    player_table: PlayerTable = field(init=False)
    vehicle_data: VehicleData = field(init=False)
    # A heap of (server time, vehicle id). An entry counts only while its record agrees.
    fuses: list[tuple[float, int]] = field(default_factory=list)
    # A blast adds to this queue instead of recursing, so a chain can be any length.
    exploding: deque[Vehicle] = field(default_factory=deque)
    # True until the plugins have had their chance to add kinds.
    plugins_due: bool = True
    # The ids of saved vehicles that have yet to be checked against the map's ground.
    just_loaded: list[int] = field(default_factory=list)
    message_listeners: list[Callable[[Player, str, str | None], None]] = field(default_factory=list)
    # Told while a vehicle that explodes or is destroyed still has its cargo.
    before_loss: list[Callable[[ExplodeEvent | DestroyEvent], None]] = field(default_factory=list)
    on_snapshot: list[Callable[[Vehicle], None]] = field(default_factory=list)
    # Brings in the data of a player who is about to join. It may raise.
    prepare_join: Callable[[str], None] = lambda player: None
    # Why the permissions keep a player out, if they do.
    kept_out: Callable[[str], str | None] = lambda player: None
    run_command: Callable[[Player, str], str | None] = lambda player, line: None

    def __post_init__(self) -> None:
        table = self.vehicle_table
        self.sim, self.clock, self.player_table = table.sim, table.clock, table.player_table

    def check_vehicle(self, value: Any, name: str = "vehicle") -> Vehicle:
        if type(value) is not Vehicle:
            raise validation.wrong(name, "a Vehicle, such as vehicles.get(id) gives", value)
        if value._vehicle_table is not self.vehicle_table:
            # Read through its record, which raises another error for a vehicle that is gone.
            raise MotorpoolError(f"Vehicle {value._record.id} belongs to another server.")
        return value

    def check_player(self, value: Any, name: str = "player") -> Player:
        if type(value) is not Player:
            raise validation.wrong(name, "a Player, such as players.get(id) gives", value)
        if self.player_table.players.get(value._id) is not value:
            raise MotorpoolError(f"The player {value.name} has not joined this server.")
        return value

    def check_instigator(self, value: Any) -> Player | None:
        return None if value is None else self.check_player(value)

    def parties(self, vehicle: Any, player: Any) -> _Parties:
        """The checked `vehicle` and `player` with which most events start."""
        return {"vehicle": self.check_vehicle(vehicle), "player": self.check_instigator(player)}

    def check_entity(self, value: Any) -> Entity:
        if type(value) is Player:
            return self.check_player(value)
        if type(value) is not Entity:
            raise validation.wrong("entity", "a Player or an Entity", value)
        if self.player_table.entities.get(value._id) is not value:
            raise MotorpoolError(f"{value.id} has been despawned, or belongs to another server.")
        return value

    def check_zone(self, value: Any) -> str:
        """The zone's name as the map spells it. None means the first zone."""
        world = self.sim.world
        if value is None:
            return world.zone_names[0]
        return world.zone_names[world.zone_index(validation.text(value, "zone"))]

    def note_change(self, vehicle: Vehicle, attribute: str) -> None:
        """Report a change that has no hook of its own."""
        self.vehicle_table.touch(vehicle.id)
        event = VehicleChangeEvent(vehicle=vehicle, attribute=attribute)
        self.pipeline.rule("vehicle_change", event)
        self.pipeline.tell("on_vehicle_change", event)

    def note_zone(self, entity: Entity, previous: str | None) -> None:
        """Fire `on_zone_enter` if the entity is no longer in the zone `previous`."""
        if entity._present and entity.zone != previous:
            event = ZoneEnterEvent(entity=entity, zone=entity.zone, previous=previous)
            self.pipeline.tell("on_zone_enter", event)
