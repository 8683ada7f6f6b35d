"""Putting a vehicle somewhere without driving it there. Each way passes `before_teleport`."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.common import validation
from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.preconditions import gone
from motorpool.manager.rules.spawning import heading_from, turned, wake_if_unsettled
from motorpool.manager.rules.towing import take_off_hook
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.maths.rotation import from_yaw
from motorpool_hookspecs.actions import TeleportEvent
from motorpool_hookspecs.outcome import Outcome


def teleport(
    state: WorldState,
    vehicle: Vehicle,
    position: Sequence[float],
    *,
    yaw: float | None = None,
    rotation: Sequence[float] | None = None,
    zone: str | None = None,
    player: Player | None = None,
) -> Outcome[TeleportEvent]:
    """Put a vehicle down at rest, with its passengers and whatever it tows."""
    turn, yaw = heading_from(yaw, rotation, from_yaw(state.check_vehicle(vehicle).yaw))
    place, zone = validation.vector(position, "position"), state.check_zone(zone or vehicle.zone)
    outcome = _ask(state, vehicle, state.check_instigator(player), zone, place, yaw, "teleport")
    if outcome:
        previous = vehicle.zone
        _put_down(state, outcome, turned(turn, outcome.event.yaw - yaw))
        _note_riders_zone(state, vehicle, previous)
    return outcome


def displace(state: WorldState, vehicle: Vehicle, dx: float, dz: float) -> Outcome[TeleportEvent]:
    """Shift a vehicle exactly, through any wall, and leave its motion as it is."""
    start, yaw = state.check_vehicle(vehicle).position, vehicle.yaw
    dx, dz = validation.bounded(dx, "dx"), validation.bounded(dz, "dz")
    place = Vec3(start.x + dx, start.y, start.z + dz)
    outcome = _ask(state, vehicle, None, vehicle.zone, place, yaw, "displace")
    if outcome and (outcome.event.position, outcome.event.yaw) != (place, yaw):
        # A plugin has sent it elsewhere, so it is no mere shift.
        _put_down(state, outcome, turned(vehicle.rotation, outcome.event.yaw - yaw))
    elif outcome:
        state.sim.displace(vehicle._slot, dx, dz)
        state.pipeline.report(outcome)
    return outcome


def restore_motion(state: WorldState, vehicle: Vehicle, motion: bytes) -> None:
    """Give a vehicle a state from `dynamics.get_state`, which may put it somewhere else."""
    zone, place, yaw = state.sim.place_in_state(vehicle._slot, motion)
    previous, outcome = vehicle.zone, None
    if (zone, place, yaw) != (previous, vehicle.position, vehicle.yaw):
        outcome = _ask(state, vehicle, None, zone, place, yaw, "set_state")
        if not outcome:
            return
    if outcome and (outcome.event.position, outcome.event.yaw) != (place, yaw):
        _put_down(state, outcome, from_yaw(outcome.event.yaw))
    else:
        state.sim.set_body_state(vehicle._slot, motion)
        # An old state must not mend a tire, or run an engine whose tank is now dry.
        state.vehicle_table.set_lost_tires(vehicle, vehicle._record.lost_tires)
        state.vehicle_table.refresh(vehicle)
        if outcome:
            _report(state, outcome)
    _note_riders_zone(state, vehicle, previous)


def resync(state: WorldState, vehicle: Vehicle, place: Vec3, yaw: float, zone: str) -> None:
    """Bring a registered entity's vehicle to where the entity was put, if that is far off."""
    if state.sim.is_far_from(vehicle._slot, place, zone) and (
        outcome := _ask(state, vehicle, None, zone, place, yaw, "resync")
    ):
        _put_down(state, outcome, from_yaw(outcome.event.yaw))


def put_on_new_ground(
    state: WorldState, vehicle: Vehicle, place: Vec3, rotation: Quat
) -> Outcome[TeleportEvent]:
    """Bring up a saved vehicle that the map has grown over."""
    yaw = vehicle.yaw
    outcome = _ask(state, vehicle, None, vehicle.zone, place, yaw, "buried")
    if outcome:
        event = outcome.event
        is_as_asked = (event.position, event.yaw) == (place, yaw)
        _put_down(state, outcome, rotation if is_as_asked else from_yaw(event.yaw))
    return outcome


def _ask(
    state: WorldState,
    vehicle: Vehicle,
    player: Player | None,
    zone: str,
    position: Vec3,
    yaw: float,
    cause: str,
) -> Outcome[TeleportEvent]:
    event = TeleportEvent(
        vehicle=vehicle, player=player, zone=zone, position=position, yaw=yaw, cause=cause
    )
    return state.pipeline.ask(event, lambda _: gone(vehicle))


def _put_down(state: WorldState, outcome: Outcome[TeleportEvent], rotation: Quat) -> None:
    event, vehicle = outcome.event, outcome.event.vehicle
    take_off_hook(state, vehicle)
    state.sim.teleport(vehicle._slot, event.position, rotation, event.zone)
    # A boat that has changed zones may have changed its model too.
    state.vehicle_table.refresh(vehicle)
    wake_if_unsettled(state, vehicle)
    _report(state, outcome)


def _report(state: WorldState, outcome: Outcome[TeleportEvent]) -> None:
    load: Vehicle | None = outcome.event.vehicle
    while load is not None:
        state.vehicle_table.touch(load.id)
        load = load.towing
    state.pipeline.report(outcome)


def _note_riders_zone(state: WorldState, vehicle: Vehicle, previous: str) -> None:
    for rider in dict.fromkeys(filter(None, (vehicle.entity, *vehicle._seats))):
        state.note_zone(rider, previous)
