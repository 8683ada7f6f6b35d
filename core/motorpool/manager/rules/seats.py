"""Getting in, getting out, and changing seats."""

from __future__ import annotations

from functools import partial

from motorpool.common import validation
from motorpool.common.vectors import ORIGIN, Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission
from motorpool.manager.rules.exit_points import exit_point
from motorpool.manager.rules.preconditions import unable, unusable
from motorpool.manager.rules.reach import walled_off
from motorpool.manager.state.vehicle_bounds import distance
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import EnterEvent, ExitEvent, SwapEvent
from motorpool_hookspecs.outcome import Outcome


def enter(
    state: WorldState,
    vehicle: Vehicle,
    player: Player,
    *,
    seat: int | None = None,
    force: bool = False,
) -> Outcome[EnterEvent]:
    """Take `seat`, or the lowest free one. `force` waives reach and lock, but not the hook."""
    seats = state.check_vehicle(vehicle)._seats
    if seat is None:
        seat = seats.index(None) if None in seats else 0
    seat = validation.index(seat, "seat")
    event = EnterEvent(vehicle=vehicle, player=state.check_player(player), seat=seat)
    lock = Admission(state, vehicle, player, "enter")
    outcome = state.pipeline.ask(event, partial(enter_precondition, state, lock, force))
    if outcome:
        zone = player.zone
        sit(state, player, vehicle, event.seat)
        state.pipeline.report(outcome)
        if force:
            state.note_zone(player, zone)
    return outcome


def exit(state: WorldState, player: Player) -> Outcome[ExitEvent]:
    """Get out, to a safe point beside the vehicle."""
    event = _exit_event(state, state.check_player(player), "requested")
    outcome = state.pipeline.ask(event, _exit_precondition)
    if outcome:
        stand(state, player, event.position, event.yaw)
        state.pipeline.report(outcome)
    return outcome


def eject(state: WorldState, player: Player) -> Outcome[ExitEvent]:
    """Force a player out. No plugin can refuse it, and `after_exit` has the cause "eject"."""
    if state.check_player(player).vehicle is None or player.registered:
        event = _exit_event(state, player, "eject")
        return state.pipeline.rule("exit", event, _exit_precondition(event))
    return force_exit(state, player, "eject")


def swap(
    state: WorldState, player: Player, seat: int, *, trade: bool | None = None
) -> Outcome[SwapEvent]:
    """Move to another seat. With `trade`, by default `trade_seats`, its occupant takes theirs."""
    trade = state.settings.trade_seats if trade is None else validation.flag(trade, "trade")
    event = swap_event(state.check_player(player), validation.index(seat, "seat"))
    outcome = state.pipeline.ask(event, partial(swap_precondition, trade))
    moves = [outcome]
    if outcome and (occupant := event.vehicle._seats[event.to_seat]):
        # Asked separately, so that a rule about who may drive holds for both.
        giving_way = swap_event(occupant, event.from_seat)
        moves.append(state.pipeline.ask(giving_way, partial(_giving_way_precondition, event)))
        outcome = state.pipeline.require(outcome, moves[-1])
    if outcome:
        for move in moves:
            _vacate(state, move.event.player)
        for move in moves:
            sit(state, move.event.player, event.vehicle, move.event.to_seat)
        for move in moves:
            state.pipeline.report(move)
    return outcome


def swap_event(player: Player, seat: int) -> SwapEvent:
    return SwapEvent(
        vehicle=player.vehicle,  # type: ignore[arg-type]
        player=player,
        from_seat=player.seat,  # type: ignore[arg-type]
        to_seat=seat,
    )


def enter_precondition(
    state: WorldState, lock: Admission, force: bool, event: EnterEvent
) -> str | None:
    vehicle, player = event.vehicle, event.player
    if reason := unable(player) or unusable(vehicle):
        return reason
    if player.vehicle is not None:
        return "You are in a vehicle already."
    if not vehicle.health:
        return "The vehicle is about to explode."
    if all(vehicle._seats):
        return "The vehicle is full."
    if not force and too_far_to_enter(state, player, vehicle):
        return "The vehicle is too far away."
    if not force and (reason := walled_off(state.sim, player, vehicle)):
        return reason
    if (vehicle.towed_by or not force) and (reason := lock.barred()):
        return reason
    return _seat_precondition(vehicle, event.seat)


def too_far_to_enter(state: WorldState, player: Player, vehicle: Vehicle) -> bool:
    gap = distance(player.position, vehicle.position)
    return player.zone != vehicle.zone or gap > state.settings.enter_reach


def _exit_event(state: WorldState, player: Player, cause: str) -> ExitEvent:
    """Make an exit's event. On foot, `vehicle` and `seat` are None: only `on_refused` sees it."""
    vehicle, seat, position = player.vehicle, player.seat, player.position
    if vehicle is not None and seat is not None and not player.registered:
        position = exit_point(state, vehicle, seat)
    return ExitEvent(
        vehicle=vehicle,  # type: ignore[arg-type]
        player=player,
        seat=seat,  # type: ignore[arg-type]
        position=position,
        yaw=player.yaw,
        velocity=ORIGIN if vehicle is None else vehicle.velocity,
        cause=cause,
    )


def force_exit(state: WorldState, player: Player, cause: str) -> Outcome[ExitEvent]:
    event = _exit_event(state, player, cause)
    stand(state, player, event.position, event.yaw)
    outcome = state.pipeline.rule("exit", event)
    state.pipeline.tell("after_exit", event)
    return outcome


def eject_all(state: WorldState, vehicle: Vehicle, cause: str, first_seat: int = 0) -> None:
    """Empty the seats from `first_seat` on. The caller ensures that no hook can refill them."""
    while seated := next(filter(None, vehicle._seats[first_seat:]), None):
        force_exit(state, seated, cause)


def sit(state: WorldState, player: Player, vehicle: Vehicle, seat: int) -> None:
    vehicle._seats[seat] = player
    player._vehicle, player._seat = vehicle, seat
    _seat_changed(state, player, vehicle, seat)


def _vacate(state: WorldState, player: Player) -> None:
    vehicle, seat = player._vehicle, player._seat
    assert vehicle is not None and seat is not None
    vehicle._seats[seat] = player._vehicle = player._seat = None
    _seat_changed(state, player, vehicle, seat)


def stand(state: WorldState, player: Player, position: Vec3, yaw: float) -> None:
    player._zone, player._position, player._yaw = player.zone, position, yaw
    _vacate(state, player)


def _seat_changed(state: WorldState, player: Player, vehicle: Vehicle, seat: int) -> None:
    if seat == 0:
        state.sim.reset_input(vehicle._slot)
    vehicle._record.last_active = state.clock.now
    state.vehicle_table.refresh(vehicle)
    state.player_table.touch(player)


def _exit_precondition(event: ExitEvent) -> str | None:
    return cannot_leave(event.player, event.vehicle, event.seat)


def swap_precondition(trade: bool, event: SwapEvent) -> str | None:
    vehicle, seat = event.vehicle, event.to_seat
    if reason := cannot_leave(event.player, vehicle, event.from_seat) or unusable(vehicle):
        return reason
    return _seat_precondition(vehicle, seat, may_be_taken=trade and seat != event.from_seat)


def _giving_way_precondition(asker: SwapEvent, event: SwapEvent) -> str | None:
    if event.player.registered:
        return "That seat is taken."
    takes_theirs = event.to_seat == asker.from_seat
    return swap_precondition(True, asker) or swap_precondition(takes_theirs, event)


def cannot_leave(player: Player, vehicle: Vehicle, seat: int) -> str | None:
    if player.vehicle is None:
        return "You are not in a vehicle."
    if (player.vehicle, player.seat) != (vehicle, seat):
        return "You have changed seats meanwhile."
    return "You are the vehicle." if player.registered else None


def _seat_precondition(vehicle: Vehicle, seat: int, *, may_be_taken: bool = False) -> str | None:
    if not 0 <= seat < vehicle.kind.seats:
        return f"The vehicle has no seat {seat}."
    return None if may_be_taken or vehicle._seats[seat] is None else "That seat is taken."
