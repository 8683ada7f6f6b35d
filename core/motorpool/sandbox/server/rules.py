"""Where a sandboxed plugin's calls differ from a trusted one's: what it may not see, or do."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, Protocol

from motorpool.common import validation
from motorpool.common.errors import CommandError, MotorpoolError
from motorpool.manager.api.players import Players
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.api.vehicles import Vehicles
from motorpool.plugin_api.context import Context
from motorpool.plugin_api.custom_hooks import PluginHook
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.store.stores import HELD
from motorpool.sandbox.server.api import PROXIED
from motorpool.sandbox.server.services import SandboxedService, as_used
from motorpool.sandbox.server.stand_ins import HeldObject, give_signature
from motorpool.sandbox.values import needs_trust

log = logging.getLogger("motorpool.host")

_MAX_NAMES = 1000
_MAX_KEPT_ARGUMENTS = 100


class Caller(Protocol):
    @property
    def scope(self) -> PluginScope: ...
    def read_attribute(self, held: object, name: str) -> Any: ...


Rule = Callable[..., Any]
# Each takes the caller and the object, and then what the member itself takes.
RULES: dict[tuple[type, str], Rule] = {}


def _rule(kind: type, *names: str) -> Callable[[Rule], Rule]:
    def add(rule: Rule) -> Rule:
        RULES.update({(kind, name): rule for name in names})
        return rule

    return add


@_rule(Context, "add_seam")
def _add_seam(caller: Caller, ctx: Context, /, *args: Any, **named: Any) -> None:
    raise needs_trust(ctx.name, "A seam")


@_rule(Context, "on_step")
def _on_step(caller: Caller, ctx: Context, /, *args: Any, **named: Any) -> None:
    raise needs_trust(ctx.name, "A step callback")


@_rule(Vehicle, "dynamics")
def _dynamics(caller: Caller, vehicle: Vehicle) -> None:
    if vehicle.kind.model == "dynamics":
        raise needs_trust(caller.scope.load.name, "vehicle.dynamics is a controller. It")


@_rule(Context, "add_kind")
def _add_kind(caller: Caller, ctx: Context, /, name: str, controller: Any = None, **k: Any) -> None:
    if controller is not None:
        raise needs_trust(ctx.name, "A controller")
    ctx.add_kind(name, **k)


@_rule(Context, "execute")
def _execute(caller: Caller, ctx: Context, /, line: str, *args: Any, **named: Any) -> Any:
    _check_own_command(caller, line)
    return ctx.execute(line, *args, **named)


@_rule(Players, "chat")
def _chat(caller: Caller, players: Players, /, player: Player, text: str) -> Any:
    if (text := validation.text(text, "text")).startswith("/"):
        _check_own_command(caller, text[1:])
    return players.chat(player, text)


@_rule(Player, "messages", "message_colors")
def _messages(caller: Caller, player: Player) -> None:
    raise MotorpoolError(
        "A sandboxed plugin can't read a player's messages, since they hold invites and the "
        "replies of other plugins. Keep your own in ctx.state."
    )


@_rule(Player, "screen")
def _screen(caller: Caller, player: Player) -> Any:
    return [item for item in player.screen if item["plugin"] == caller.scope.load.name]


@_rule(Vehicles, "snapshot")
def _snapshot(caller: Caller, vehicles: Vehicles, /, vehicle: Vehicle, data: bool = False) -> Any:
    snapshot, scope = vehicles.snapshot(vehicle, data), caller.scope
    if "data" in snapshot:
        scope.services.gate.check_open("vehicles.snapshot with data")
        services, name = scope.services, scope.load.name
        snapshot["data"] = services.stores.withhold(
            name, vehicle.id, snapshot["data"], snapshot["owner"], services.server
        )
    return snapshot


@_rule(Vehicles, "spawn")
def _spawn(caller: Caller, vehicles: Vehicles, /, *args: Any, **named: Any) -> Any:
    name = caller.scope.load.name
    for options in (*args, *named.values(), named):
        if isinstance(options, dict) and isinstance(data := options.get("data"), Mapping):
            options["data"] = {key: data[key] for key in data if key in (name, name + HELD)}
            if len(options["data"]) < len(data):
                told = "%s is sandboxed, so the vehicle that it spawns gets no other plugin's data."
                log.warning(told, name)
    return vehicles.spawn(*args, **named)


@_rule(Context, "use")
def _use(caller: Caller, ctx: Context, /, name: str, *args: Any, **named: Any) -> Any:
    obj = ctx.use(name, *args, **named)
    provider, provided = caller.scope.services.provided.get(name, (None, None))
    if type(obj) is SandboxedService and name in caller.scope.provided:
        return obj._held
    is_anothers = provider is not None and provided is obj and provider.name != ctx.name
    return as_used(provider, obj) if provider and is_anothers else obj


@_rule(Context, "provide")
def _provide(caller: Caller, ctx: Context, /, name: str, obj: object) -> None:
    _check_room(caller)
    is_held = type(obj) is HeldObject
    ctx.provide(name, SandboxedService(obj, caller.read_attribute) if is_held else obj)


@_rule(Context, "command")
def _command(caller: Caller, ctx: Context, /, name: str, fn: Any, **options: Any) -> None:
    _check_room(caller)
    parameters = options.pop("parameters", [])
    if type(fn) is FunctionType:
        give_signature(fn, parameters)
    ctx.command(name, fn, **options)


@_rule(Context, "register")
def _register(caller: Caller, ctx: Context, /, obj: object) -> None:
    raise MotorpoolError("ctx.register takes the object itself.")


@_rule(PluginHook, "call_extra", "get_hookimpls")
def _other_handlers(caller: Caller, hook: PluginHook, /, *args: Any, **named: Any) -> None:
    raise MotorpoolError("A sandboxed plugin can call a hook, but not list or extend its handlers.")


def _keeping_arguments(method: Callable[..., Any]) -> Rule:
    """The server keeps these until they are used, so the child sends large ones by handle."""

    def rule(caller: Caller, ctx: Context, /, *args: Any, **named: Any) -> Any:
        kinds = (type(None), bool, int, float, HeldObject, FunctionType, *PROXIED)
        is_small = all(type(a) in kinds or (type(a) is str and len(a) <= 200) for a in args)
        if not is_small or len(args) > _MAX_KEPT_ARGUMENTS:
            raise MotorpoolError(f"ctx.{method.__name__} was given too much. Pass one object.")
        return method(ctx, *args, **named)

    return rule


for _method in (Context.after, Context.every, Context.background):
    RULES[Context, _method.__name__] = _keeping_arguments(_method)


def _check_own_command(caller: Caller, line: str) -> None:
    load = caller.scope.load
    command = caller.scope.services.commands.named_by(line)
    if command is None or command.load is not load:
        raise CommandError(
            f"{load.name} is sandboxed, so it can run only its own commands. If you trust its "
            f"author, run `motorpool plugins trust {load.name}`."
        )


def _check_room(caller: Caller) -> None:
    if len(caller.scope.claimed) >= _MAX_NAMES:
        raise MotorpoolError(f"A sandboxed plugin can have {_MAX_NAMES:,} commands and services.")
