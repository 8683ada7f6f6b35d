"""Turns a player's request into a call to the manager, after checking their permission."""

from __future__ import annotations

from typing import Any

from msgspec.structs import asdict

from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.manager.action_pipeline import Refused
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import player_limits as limits
from motorpool.manager.rules.preconditions import not_driving, unable
from motorpool.protocol import messages
from motorpool_hookspecs.outcome import Outcome

# The history names an action after its hook, which for these is not the request's type.
_ACTIONS = {
    "toggle_lock": "lock_toggle",
    "damage_tire": "tire_damage",
    "change_tire": "tire_change",
    "set_skin": "skin",
    "charge_battery": "battery_change",
}
# A command's text or a form may hold a password, and hashes explain nothing.
_NOT_IN_HISTORY = ("id", "by", "text", "values", "kind_hash", "profile_hash", "engine")
_MAX_HISTORY_TEXT = 80


def handle_request(engine: Engine, player: Player, request: messages.Action) -> Outcome[Any] | None:
    """Carry out a request. None means done; a refusal before any action raises MotorpoolError."""
    try:
        return _carry_out(engine, player, request)
    except MotorpoolError as error:
        if not isinstance(error, Refused):
            _note_refusal(engine, player, request, str(error))
        raise


def _note_refusal(engine: Engine, player: Player, request: messages.Action, reason: str) -> None:
    values = {name: value for name, value in asdict(request).items() if name not in _NOT_IN_HISTORY}
    for name, value in values.items():
        if name in ("vehicle", "target"):
            values[name] = engine.manager.vehicles.get(value)
        elif isinstance(value, str):
            values[name] = value[:_MAX_HISTORY_TEXT]
    action = _ACTIONS.get(request.type, request.type)
    values = {"vehicle": player.vehicle, **values, "player": player}
    engine.manager.pipeline.note_refusal(action, reason, **values)


def lacks_permission(engine: Engine, player: Player, request: type[messages.Message]) -> str | None:
    assert issubclass(request, messages.Action)
    node = f"motorpool.{request.__struct_config__.tag}"
    is_allowed = engine.services.allows(player, node, request.for_everyone)
    return None if is_allowed else f"You lack the permission {node}."


def _carry_out(engine: Engine, player: Player, request: messages.Action) -> Outcome[Any] | None:
    _refuse_if(lacks_permission(engine, player, type(request)))
    manager, vehicles = engine.manager, engine.manager.vehicles
    match request:
        case messages.Chat():
            return manager.players.chat(player, request.text)
        case messages.Revive():
            _refuse_if("You are alive." if player.alive else None)
            manager.players.revive(player)
        case messages.Spawn():
            _refuse_if(limits.cannot_spawn(player))
            place = limits.spawn_position(engine.sim, player, vehicles.kind(request.kind))
            yaw, zone = player.yaw, player.zone
            vehicles.spawn(request.kind, position=place, yaw=yaw, zone=zone, player=player)
        case messages.Enter():
            vehicle = _vehicle(engine, request.vehicle)
            _check_kind(vehicle, request)
            return vehicles.enter(vehicle, player, seat=request.seat)
        case messages.Exit():
            return vehicles.exit(player)
        case messages.Swap():
            return vehicles.swap(player, request.seat)
        case messages.ToggleLock():
            return vehicles.toggle_lock(player)
        case messages.Switch():
            return vehicles.switch(_own(player), request.switch, request.on, player=player)
        case messages.Horn():
            return vehicles.horn(_own(player), player=player)
        case messages.Tow():
            tower = _tower(engine, player, request)
            return vehicles.tow(tower, _vehicle(engine, request.target), player=player)
        case messages.Release():
            _refuse_if(not_driving(_own(player), player))
            load = vehicles.release(_tower(engine, player, request))
            _refuse_if(None if load else "Nothing is on the hook.")
        case messages.Press():
            return engine.services.answers.press(player, request.element)
        case messages.Choose():
            return engine.services.answers.choose(player, request.element, request.choice)
        case messages.Submit():
            return engine.services.answers.submit(player, request.element, request.values)
        case messages.VehicleAction():
            return _call_on_vehicle(engine, player, request)
    return None


def _call_on_vehicle(
    engine: Engine, player: Player, request: messages.VehicleAction
) -> Outcome[Any]:
    """Call the method of `Vehicles` that the request's type names, with its fields."""
    _refuse_if(unable(player))
    vehicle, settings = _vehicle(engine, request.vehicle), engine.settings.network
    _refuse_if(limits.out_of_reach(engine.sim, player, vehicle, settings.reach))
    if isinstance(request, messages.AmountAction):
        _refuse_if(limits.wrong_amount(request.amount, settings.max_amount))
    if isinstance(request, messages.Repair):
        _refuse_if(limits.cannot_repair(player, vehicle))
    arguments = {**asdict(request), "vehicle": vehicle, "player": player}
    del arguments["id"]
    if origin := limits.DAMAGE_ORIGINS.get(request.type):
        arguments["origin"] = origin
    outcome: Outcome[Any] = getattr(engine.manager.vehicles, request.type)(**arguments)
    return outcome


def _check_kind(vehicle: Vehicle, request: messages.Enter) -> None:
    kind = vehicle.kind
    for what, theirs, ours in (
        ("physics profile", request.profile_hash, kind.profile_hash),
        ("engine", request.engine, kind.engine),
        ("version", request.kind_hash, kind.content_hash),
    ):
        if theirs != ours:
            raise MotorpoolError(f"Your {what} of {kind.display_name} is not the server's.")


def _vehicle(engine: Engine, id: int) -> Vehicle:
    vehicle = engine.manager.vehicles.get(id)
    if vehicle is None:
        raise MotorpoolError("The vehicle is gone.")
    return vehicle


def _own(player: Player) -> Vehicle:
    if player.vehicle is None:
        raise MotorpoolError("You are not in a vehicle.")
    return player.vehicle


def _tower(engine: Engine, player: Player, request: messages.TowingAction) -> Vehicle:
    own = _own(player)
    tower = own if request.by is None else _vehicle(engine, request.by)
    if tower is not own and tower._slot not in engine.sim.trailers.behind(own._slot):
        raise MotorpoolError("That is no trailer of yours. Hitch it first.")
    return tower


def _refuse_if(reason: str | None) -> None:
    if reason:
        raise MotorpoolError(reason)
