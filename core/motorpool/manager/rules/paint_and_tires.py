"""Paint, skins, tires and turrets."""

from __future__ import annotations

from functools import partial

from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules.admission import Admission
from motorpool.manager.rules.preconditions import unable, unusable
from motorpool.manager.state.world_state import WorldState
from motorpool_hookspecs.actions import PaintEvent, SkinEvent, TireChangeEvent, TireDamageEvent
from motorpool_hookspecs.outcome import Outcome


def paint(
    state: WorldState, vehicle: Vehicle, color: str, *, player: Player | None = None
) -> Outcome[PaintEvent]:
    """Paint it a colour such as "#ff8800"."""
    event = PaintEvent(**state.parties(vehicle, player), color=validation.color(color))
    lock = Admission(state, vehicle, player, "paint")
    outcome = state.pipeline.ask(event, partial(paint_precondition, lock))
    if outcome:
        vehicle._record.paint = event.color
        state.vehicle_table.touch(vehicle.id)
        state.pipeline.report(outcome)
    return outcome


def set_skin(
    state: WorldState, vehicle: Vehicle, skin: int, mythic: int = 0, *, player: Player | None = None
) -> Outcome[SkinEvent]:
    """Set the skin and mythic effect. 0 means none."""
    event = SkinEvent(
        **state.parties(vehicle, player),
        skin=validation.item_id(skin, "skin"),
        mythic=validation.item_id(mythic, "mythic"),
    )
    lock = Admission(state, vehicle, player, "skin")
    outcome = state.pipeline.ask(event, partial(skin_precondition, lock))
    if outcome:
        vehicle._record.skin, vehicle._record.mythic = event.skin, event.mythic
        state.vehicle_table.touch(vehicle.id)
        state.pipeline.report(outcome)
    return outcome


def damage_tire(
    state: WorldState,
    vehicle: Vehicle,
    index: int,
    *,
    player: Player | None = None,
    origin: str = "unknown",
) -> Outcome[TireDamageEvent]:
    """Burst the tire on wheel `index`."""
    event = TireDamageEvent(
        **state.parties(vehicle, player),
        index=validation.index(index, "index"),
        origin=validation.word(origin, "origin"),
    )
    outcome = state.pipeline.ask(event, tire_damage_precondition)
    if outcome:
        _set_tire(state, vehicle, event.index, fitted=False)
        state.pipeline.report(outcome)
    return outcome


def change_tire(
    state: WorldState,
    vehicle: Vehicle,
    index: int,
    *,
    fitted: bool = True,
    player: Player | None = None,
) -> Outcome[TireChangeEvent]:
    """Fit a tire to wheel `index`, or take it off."""
    event = TireChangeEvent(
        **state.parties(vehicle, player),
        index=validation.index(index, "index"),
        fitted=validation.flag(fitted, "fitted"),
    )
    outcome = state.pipeline.ask(event, tire_change_precondition)
    if outcome:
        _set_tire(state, vehicle, event.index, fitted=event.fitted)
        state.pipeline.report(outcome)
    return outcome


def set_turret(world: WorldState, vehicle: Vehicle, index: int, state: bytes) -> None:
    """Store a turret's state."""
    record = world.check_vehicle(vehicle)._record
    count = max(len(vehicle.kind.turrets), len(record.turrets))
    if validation.whole(index, "index") >= count:
        raise validation.wrong("index", f"below {count}, the number of its turrets", index)
    turrets = [*record.turrets, *[b""] * (count - len(record.turrets))]
    turrets[index] = validation.blob(state, "state")
    record.turrets = tuple(turrets)
    world.note_change(vehicle, "turrets")


def _set_tire(state: WorldState, vehicle: Vehicle, index: int, *, fitted: bool) -> None:
    lost, bit = vehicle._record.lost_tires, 1 << index
    state.vehicle_table.set_lost_tires(vehicle, lost & ~bit if fitted else lost | bit)


def paint_precondition(lock: Admission, event: PaintEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unable(event.player) or unusable(vehicle) or lock.barred():
        return reason
    if not vehicle.kind.paintable:
        return "This vehicle can't be painted."
    return "It has that colour already." if vehicle.paint == event.color else None


def skin_precondition(lock: Admission, event: SkinEvent) -> str | None:
    vehicle = event.vehicle
    if reason := unable(event.player) or unusable(vehicle) or lock.barred():
        return reason
    same = (vehicle.skin, vehicle.mythic) == (event.skin, event.mythic)
    return "It has that skin already." if same else None


def tire_damage_precondition(event: TireDamageEvent) -> str | None:
    return _wheel_precondition(event.vehicle, event.index, fitting=False)


def tire_change_precondition(event: TireChangeEvent) -> str | None:
    vehicle, player = event.vehicle, event.player
    driven = "Someone is driving it." if player and vehicle.driver else None
    return (
        unable(player) or _wheel_precondition(vehicle, event.index, fitting=event.fitted) or driven
    )


def _wheel_precondition(vehicle: Vehicle, index: int, *, fitting: bool) -> str | None:
    if reason := unusable(vehicle):
        return reason
    if not 0 <= index < vehicle.kind.wheel_count:
        return f"The vehicle has no wheel {index}."
    if vehicle.tires[index] == fitting:
        return "That wheel has a tire." if fitting else "That wheel has no tire."
    return (
        "Its tires are invulnerable." if vehicle.kind.invulnerable.tires and not fitting else None
    )
