"""A vehicle whose engine goes under water has no power until it is out again."""

from __future__ import annotations

from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.rules.preconditions import gone
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import DrownEvent


def follow_water(state: WorldState, vehicle: Vehicle, submerged: bool) -> None:
    record = vehicle._record
    if submerged == record.drowned:
        return
    if not submerged:
        record.drowned = False
        state.vehicle_table.refresh(vehicle)
        state.note_change(vehicle, "drowned")
        return
    event = DrownEvent(vehicle=vehicle, player=vehicle.driver)
    if outcome := state.pipeline.ask(event, lambda _: gone(vehicle)):
        record.drowned = True
        state.vehicle_table.refresh(vehicle)
        state.pipeline.report(outcome)
