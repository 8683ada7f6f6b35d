"""Locking, ownership, lockpicking and carjacking."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from motorpool.common import validation
from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission, belongs_to
from motorpool.manager.rules.preconditions import gone, not_driving, unable, unusable
from motorpool.manager.state.records import Group
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import CarjackEvent, LockpickEvent, LockToggleEvent, TransferEvent
from motorpool_hookspecs.outcome import Outcome

A = TypeVar("A", LockToggleEvent, LockpickEvent)

_JACK_LIFT = (480.0, 544.0)
_JACK_SWAY = 32.0
_JACK_TWIST = 64.0


def toggle_lock(state: WorldState, player: Player) -> Outcome[LockToggleEvent]:
    """Lock or unlock the vehicle that a player drives.

    It becomes theirs and their group's, unless they hold a key that a plugin has lent them.
    """
    driven = state.check_player(player).vehicle
    locked = driven is None or not driven.locked
    event = LockToggleEvent(vehicle=driven, player=player, locked=locked)  # type: ignore[arg-type]
    vehicle = event.vehicle
    lock = Admission(state, vehicle, player, "lock_toggle")
    precondition = partial(toggle_precondition, lock)
    outcome = state.pipeline.ask(event, precondition)
    if not outcome:
        return outcome
    if not belongs_to(vehicle, player) and not lock.lacks_key():
        return _turn_lock(state, outcome, precondition, locked, vehicle.owner, vehicle.group)
    return _turn_lock(state, outcome, precondition, locked, player, player.group)


def set_lock(
    state: WorldState,
    vehicle: Vehicle,
    locked: bool,
    *,
    owner: Player | None = None,
    group: Group | None = None,
) -> Outcome[TransferEvent]:
    """Set the lock, owner and group outright, as for a sale. A refusal leaves all three."""
    owner = None if owner is None else state.check_player(owner, "owner")
    group = validation.group(owner.group if group is None and owner else group)
    locked = validation.flag(locked, "locked") and state.check_vehicle(vehicle).kind.can_be_locked
    event = transfer_event(state.check_vehicle(vehicle), None, owner, group, "set_lock")
    transfer = ask_transfer(state, event)
    if transfer is None or transfer:
        turns = locked != vehicle.locked
        _set_lock(state, vehicle, locked, owner, group)
        if transfer:
            state.pipeline.report(transfer)
        if turns and vehicle.exists:
            state.note_change(vehicle, "locked")
    return Outcome(event) if transfer is None else transfer


def lockpick(state: WorldState, vehicle: Vehicle, player: Player | None) -> Outcome[LockpickEvent]:
    """Open an empty, locked vehicle, and clear its owner and group."""
    event = LockpickEvent(**state.parties(vehicle, player))
    outcome = state.pipeline.ask(event, lockpick_precondition)
    return outcome and _turn_lock(state, outcome, lockpick_precondition, False, None, None)


def transfer_event(
    vehicle: Vehicle, player: Player | None, owner: Player | None, group: Group | None, cause: str
) -> TransferEvent:
    return TransferEvent(
        vehicle=vehicle,
        player=player,
        previous=vehicle.owner,
        owner=owner,
        group=group,
        cause=cause,
    )


def ask_transfer(
    state: WorldState, event: TransferEvent, also: Callable[[], str | None] = lambda: None
) -> Outcome[TransferEvent] | None:
    """Decide a transfer, if `also` gives no reason against it. None if nothing changes hands."""
    vehicle = event.vehicle
    before = vehicle.owner, vehicle.group

    def precondition(event: TransferEvent) -> str | None:
        is_stale = (vehicle.owner, vehicle.group) != before
        return gone(vehicle) or ("It has changed hands meanwhile." if is_stale else also())

    return None if before == (event.owner, event.group) else state.pipeline.ask(event, precondition)


def carjack(
    state: WorldState,
    vehicle: Vehicle,
    player: Player | None,
    *,
    force: Sequence[float] | None = None,
    torque: Sequence[float] | None = None,
) -> Outcome[CarjackEvent]:
    """Shove an empty vehicle. By default `force` is a jack's lift, `torque` a random twist.

    An overturned dynamics vehicle gets the twist that rights it.
    """
    scale = state.check_vehicle(vehicle).kind.carjack_multiplier
    roll = state.random.uniform
    if force is None:
        force = roll(-_JACK_SWAY, _JACK_SWAY), roll(*_JACK_LIFT), roll(-_JACK_SWAY, _JACK_SWAY)
    lift = Vec3(*(part * scale for part in validation.vector(force, "force")))
    if torque is None:
        twist = [roll(-_JACK_TWIST, _JACK_TWIST) for _ in range(3)]
        torque = state.sim.righting_torque(vehicle._slot, lift) or twist
    event = CarjackEvent(
        vehicle=vehicle,
        player=state.check_instigator(player),
        force=lift,
        torque=validation.vector(torque, "torque"),
    )
    outcome = state.pipeline.ask(event, carjack_precondition)
    if outcome:
        state.sim.shove(vehicle._slot, event.force, event.torque)
        state.pipeline.report(outcome)
    return outcome


def _turn_lock(
    state: WorldState,
    outcome: Outcome[A],
    precondition: Callable[[A], str | None],
    locked: bool,
    owner: Player | None,
    group: Group | None,
) -> Outcome[A]:
    """Carry out an action on a lock, if plugins also allow the transfer that comes with it."""
    event = outcome.event
    entailed = transfer_event(event.vehicle, event.player, owner, group, event.action)
    transfer = ask_transfer(state, entailed, partial(precondition, event))
    if outcome := state.pipeline.require(outcome, transfer):
        _set_lock(state, event.vehicle, locked, owner, group)
        state.pipeline.report(outcome)
        if transfer:
            state.pipeline.report(transfer)
    return outcome


def _set_lock(
    state: WorldState, vehicle: Vehicle, locked: bool, owner: Player | None, group: Group | None
) -> None:
    vehicle._record.locked, vehicle._record.group = locked, group
    state.vehicle_table.set_owner(vehicle, None if owner is None else owner.id)


def toggle_precondition(lock: Admission, event: LockToggleEvent) -> str | None:
    vehicle, player = event.vehicle, event.player
    if player.vehicle is None:
        return "You are not in a vehicle."
    if reason := unusable(vehicle) or not_driving(vehicle, player):
        return reason
    if event.locked and not vehicle.kind.can_be_locked:
        return "This vehicle has no lock."
    has_keys = vehicle.locked or vehicle.owner is not None or vehicle.group is not None
    # A stranger at the wheel needs no key, but one of its own people may have had theirs withheld.
    keyless = lock.lacks_key("You have no key to it.", ask=has_keys)
    if keyless and belongs_to(vehicle, player):
        return keyless
    return "The lock has been turned meanwhile." if vehicle.locked == event.locked else None


def lockpick_precondition(event: LockpickEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unable(event.player) or unusable(vehicle) or _occupied(vehicle):
        return reason
    return None if vehicle.locked else "The vehicle is not locked."


def carjack_precondition(event: CarjackEvent) -> str | None:
    vehicle = event.vehicle
    if not vehicle.exists:
        return unusable(vehicle)
    towed = "The vehicle is being towed." if vehicle.towed_by else None
    return unable(event.player) or _occupied(vehicle) or towed


def _occupied(vehicle: Vehicle) -> str | None:
    return None if vehicle.empty else "Someone is in the vehicle."
