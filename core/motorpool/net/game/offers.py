"""Lists the requests that the server's own rules would allow a player now, for their client's HUD.

It asks the same preconditions as the actions do. It runs no plugin's code, since a replay has no
client to ask for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import damage, fuel, locks, paint_and_tires, seats, switches, towing
from motorpool.manager.rules import player_limits as limits
from motorpool.manager.rules.admission import LOCKED, Admission, belongs_to
from motorpool.manager.rules.preconditions import unable
from motorpool.manager.rules.queries import bodies_around
from motorpool.manager.rules.reach import walled_off
from motorpool.manager.state.vehicle_bounds import distance, gap_to
from motorpool.manager.state.world_state import WorldState
from motorpool.net.game.request_handlers import lacks_permission
from motorpool.protocol.messages import MESSAGES

# A request's type, its fields, and why it would be refused.
_Verdict = tuple[str, dict[str, Any], str | None]
# In a crowd, only the nearest few are worth a closer look.
_CANDIDATES = 4


def offers_to(engine: Engine, player: Player) -> dict[str, Any]:
    """The fields of an `offers` message."""
    state, reach = engine.manager.state, engine.settings.network.reach
    vehicle = None if unable(player) else player.vehicle or _at_hand(state, player, reach)
    if vehicle is None:
        return {"vehicle": None, "requests": []}
    verdicts = [*_of_seats(state, player, vehicle)]
    if vehicle is player.vehicle or gap_to(vehicle, player.position) <= reach:
        verdicts += _by_hand(state, player, vehicle)
    if vehicle.driver is player:
        verdicts += _at_the_wheel(state, player, vehicle)
    possible = [(type, fields) for type, fields, reason in verdicts if not reason]
    types = {type for type, _ in possible}
    denied = {type for type in types if lacks_permission(engine, player, MESSAGES[type])}
    requests = [{"type": type, **fields} for type, fields in possible if type not in denied]
    return {"vehicle": vehicle.id, "requests": requests}


class _LikelyAdmission(Admission):
    """Where a plugin may lend keys, only the real request can tell, so it is offered."""

    def _ask(self, player: Player, otherwise: str) -> str | None:
        may_be_lent = self._state.pipeline.hooks.wanted("before_admit")
        return None if may_be_lent or belongs_to(self._vehicle, player) else LOCKED


def _at_hand(state: WorldState, player: Player, reach: float) -> Vehicle | None:
    radius = max(reach, state.settings.enter_reach)
    for gap, vehicle in _nearest(state, player, radius):
        is_near = gap <= reach or not seats.too_far_to_enter(state, player, vehicle)
        if is_near and not (_sees_walls(state) and walled_off(state.sim, player, vehicle)):
            return vehicle
    return None


def _nearest(
    state: WorldState, one: Player | Vehicle, radius: float
) -> list[tuple[float, Vehicle]]:
    """With the gap to each body. A rough gap picks the few that are worth measuring."""
    position = one.position

    def least_gap(vehicle: Vehicle) -> float:
        if vehicle.kind.model == "rail":
            return gap_to(vehicle, position)
        return distance(position, vehicle.position) - vehicle.kind.body.length / 2

    around = [each for each in bodies_around(state, one.zone, position, radius) if each is not one]
    gaps = [(gap_to(each, position), each) for each in sorted(around, key=least_gap)[:_CANDIDATES]]
    return sorted((pair for pair in gaps if pair[0] <= radius), key=lambda pair: pair[0])


def _sees_walls(state: WorldState) -> bool:
    """With a seam, asking for the walls may run a plugin."""
    return not state.sim.seams


def _event(vehicle: Vehicle, player: Player, **fields: Any) -> Any:
    """As much of an event as its precondition reads."""
    return SimpleNamespace(vehicle=vehicle, player=player, **fields)


def _of_seats(state: WorldState, player: Player, vehicle: Vehicle) -> Iterator[_Verdict]:
    numbers = range(vehicle.kind.seats)
    if player.seat is not None:
        yield "exit", {}, seats.cannot_leave(player, vehicle, player.seat)
        for seat in numbers:
            event = seats.swap_event(player, seat)
            yield "swap", {"seat": seat}, seats.swap_precondition(state.settings.trade_seats, event)
        return
    yield "spawn", {"kind": vehicle.kind.name}, limits.cannot_spawn(player)
    lock = _LikelyAdmission(state, vehicle, player, None)
    if not (seats.too_far_to_enter(state, player, vehicle) or lock.barred()):
        for seat in numbers:
            reason = seats.enter_precondition(state, lock, True, _event(vehicle, player, seat=seat))
            yield "enter", {"seat": seat}, reason


def _by_hand(state: WorldState, player: Player, vehicle: Vehicle) -> Iterator[_Verdict]:
    lock = _LikelyAdmission(state, vehicle, player, None)
    origin = limits.DAMAGE_ORIGINS["damage"]
    # No vehicle has this colour or skin already.
    event = _event(vehicle, player, origin=origin, color="", skin=-1, mythic=-1)
    yield (
        "unhook",
        {},
        towing.unhook_precondition(_LikelyAdmission(state, vehicle, player, None), event),
    )
    yield "lockpick", {}, locks.lockpick_precondition(event)
    yield "carjack", {}, locks.carjack_precondition(event)
    yield "damage", {}, damage.damage_precondition(event)
    yield "repair", {}, limits.cannot_repair(player, vehicle) or damage.repair_precondition(event)
    yield "siphon", {}, fuel.siphon_precondition(lock, event)
    yield "refuel", {}, fuel.refuel_precondition(event)
    yield "charge_battery", {}, fuel.charge_precondition(event)
    yield "paint", {}, paint_and_tires.paint_precondition(lock, event)
    yield "set_skin", {}, paint_and_tires.skin_precondition(lock, event)
    yield "destroy", {}, None
    tires = vehicle.tires
    for type, is_whole, precondition in (
        ("damage_tire", True, paint_and_tires.tire_damage_precondition),
        ("change_tire", False, paint_and_tires.tire_change_precondition),
    ):
        if is_whole in tires:
            wheel = {"index": tires.index(is_whole)}
            yield type, wheel, precondition(_event(vehicle, player, fitted=True, **wheel))


def _at_the_wheel(state: WorldState, player: Player, vehicle: Vehicle) -> Iterator[_Verdict]:
    lock = _LikelyAdmission(state, vehicle, player, None)
    turned = _event(vehicle, player, locked=not vehicle.locked)
    yield "toggle_lock", {}, locks.toggle_precondition(lock, turned)
    yield "horn", {}, switches.horn_precondition(_event(vehicle, player))
    for switch in switches.SWITCHES:
        flip = {"switch": switch, "on": not getattr(vehicle, switch)}
        yield "switch", flip, switches.switch_precondition(_event(vehicle, player, **flip))
    yield from _of_hook(state, player, vehicle, {})
    if (trailer := vehicle.towing) and towing.is_hitched(trailer):
        yield from _of_hook(state, player, trailer, {"by": trailer.id})


def _of_hook(
    state: WorldState, player: Player, tower: Vehicle, by: dict[str, int]
) -> Iterator[_Verdict]:
    kind = tower.kind
    if tower.towing:
        yield "release", by, None
    elif kind.has_hook or kind.deck:
        # A generous radius, for a ramp or a drawbar. The rule itself measures from the hook.
        radius = state.settings.tow_reach + 2 * kind.body.length
        for _, target in _nearest(state, tower, radius):
            event = _event(tower, player, target=target)
            if not towing.tow_precondition(state, event, walls=_sees_walls(state)):
                yield "tow", {"target": target.id, **by}, None
                return
