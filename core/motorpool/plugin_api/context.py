"""`ctx`: a plugin's own view of the server."""

from __future__ import annotations

import logging
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from random import Random
from types import CoroutineType, MappingProxyType
from typing import Any, Literal, TypeVar, overload

from motorpool.commands.registry import Command
from motorpool.common import validation
from motorpool.common.errors import CommandError, MotorpoolError, did_you_mean
from motorpool.host.loading.importer import logger_of
from motorpool.manager.api.entities import Entities
from motorpool.manager.api.players import Players
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.api.vehicles import Vehicles
from motorpool.manager.api.world import World
from motorpool.plugin_api.areas import Area
from motorpool.plugin_api.callbacks import check_function, discard
from motorpool.plugin_api.circles import Circle, circles_in
from motorpool.plugin_api.community.shared import Shared
from motorpool.plugin_api.community.travel import travel
from motorpool.plugin_api.custom_hooks import PluginHooks
from motorpool.plugin_api.futures import Sleep, awaitable_reply
from motorpool.plugin_api.job_workers import Job
from motorpool.plugin_api.modifiers import Modifier
from motorpool.plugin_api.physics.step_callbacks import Subscription
from motorpool.plugin_api.protection import HARMFUL, handlers_for
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.tasks import Task
from motorpool.plugin_api.thread_calls import ThreadsafeCallback
from motorpool.plugin_api.timers import Timer
from motorpool.plugin_api.ui.api import Ui
from motorpool.plugin_api.ui.fields import message_color
from motorpool.sim.dynamics.api.controller_binding import StepEvent, check_event
from motorpool.sim.dynamics.api.vehicle_base import VehicleBase
from motorpool.sim.overrides import SeamName
from motorpool.storage.rows import NO_VEHICLE
from motorpool_hookspecs.actions import TravelEvent
from motorpool_hookspecs.outcome import Outcome

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_LEFT_OUT: Any = object()


class Context:
    """Whatever a plugin registers here ends when it unloads."""

    __slots__ = (
        "_circles",
        "_scope",
        "_services",
        "config",
        "entities",
        "hook",
        "log",
        "name",
        "players",
        "server",
        "shared",
        "ui",
        "vehicles",
        "world",
    )

    def __init__(self, scope: PluginScope) -> None:
        self._scope, scope.ctx = scope, self
        self._services = scope.services
        # By setting: its value when it was last read, and the circles. Hooks ask for them often.
        self._circles: dict[str, tuple[Any, list[Circle]]] = {}
        manager = scope.services.manager
        self.name: str = scope.load.name
        self.vehicles: Vehicles = manager.vehicles
        self.players: Players = manager.players
        self.entities: Entities = manager.entities
        self.world: World = manager.world
        self.config: Mapping[str, Any] = MappingProxyType(scope.config)
        self.log: logging.Logger = logger_of(self.name)
        self.hook: PluginHooks = PluginHooks(scope)
        self.ui: Ui = Ui(scope)
        self.shared: Shared = Shared(scope)
        # This server's name in its community, or None if it has none.
        self.server: str | None = scope.services.server

    def __repr__(self) -> str:
        return f"<Context of {self.name}>"

    @property
    def now(self) -> float:
        """Server time in seconds. It stands still while the server is down."""
        return self._services.clock.now

    @property
    def time(self) -> float:
        """Seconds since 1970 on the wall clock. Unlike `time.time()`, it replays alike."""
        return self._services.clock.wall()

    @property
    def random(self) -> Random:
        """The plugin's own seeded stream. With it, unlike `random`, a replay comes out the same."""
        return self._scope.random

    def settings(self, shape: type[T]) -> T:
        """The settings as they are now, as a dataclass or TypedDict that a type checker knows."""
        return self._scope.config.as_type(shape)

    def circles(self, setting: str) -> list[Circle]:
        """The places that a setting lists, as tables of `name`, `zone`, `x`, `z` and `radius`."""
        tables, known = self.config[setting], self._circles.get(setting)
        if known is None or known[0] != tables:
            self._circles[setting] = known = deepcopy(tables), self._read_circles(setting)
        return known[1].copy()

    def _read_circles(self, setting: str) -> list[Circle]:
        found, zones = circles_in(self.config[setting], setting, self.world), self.world.zones
        for zone in sorted({circle.zone for circle in found}.difference(zones)):
            if (key := (f"missing zone in {setting}", zone)) not in self._scope.claimed:
                self._scope.claimed.add(key)
                hint = did_you_mean(zone, zones, f"Use one of: {', '.join(zones)}.")
                self.log.warning('There is no zone "%s", which %s names.%s', zone, setting, hint)
        return [circle for circle in found if circle.zone in zones]

    @property
    def state(self) -> dict[Any, Any]:
        """Plain data that survives reloads, but not restarts."""
        return self._scope.state

    @property
    def store(self) -> dict[str, Any]:
        """JSON values that survive restarts. Assigning stores a copy; changes inside are saved."""
        self._scope.check("ctx.store")
        return self._scope.store(NO_VEHICLE)

    def data(
        self, vehicle: Vehicle | Player | None = None, player: Player | None = None
    ) -> dict[str, Any]:
        """Like `store`, for one vehicle until it is destroyed, or for one player."""
        self._scope.check("ctx.data")
        if player is not None or isinstance(vehicle, Player):
            if player is not None and vehicle is not None:
                raise MotorpoolError("ctx.data takes a vehicle or a player, not both.")
            return self._scope.store(self.vehicles._player(player or vehicle).id)
        # Read through its record, which raises once the vehicle is gone.
        return self._scope.store(self.vehicles._vehicle(vehicle)._record.id)

    def has_data(self, player: Player) -> bool:
        """Whether `data(player)` is here: always, but in a community only while they are."""
        self._scope.check("ctx.has_data")
        return self._services.stores.has_player(self.vehicles._player(player).id)

    def mail(self, player: Player, message: Any) -> None:
        """Have this plugin's `on_mail` get a JSON value, once, wherever the player's data is.

        If it is here, that happens before this returns. Otherwise it is sent with the next save.
        """
        self._scope.check("ctx.mail")
        self._services.gate.check_open("ctx.mail")
        self._services.mail.send(self._scope.load, self.vehicles._player(player), message)

    async def travel(self, player: Player, server: str) -> Outcome[TravelEvent]:
        """Hand a player to another server, with what they drive. If refused, they are told why."""
        self._scope.check("ctx.travel")
        return await travel(self._scope, player, server)

    def after(self, seconds: float, fn: Callable[..., object], *args: Any) -> Timer:
        """Call `fn(*args)` once, after this much server time. A `ctx` parameter is handed in."""
        return self._timer("ctx.after", seconds, fn, args, repeats=False)

    def every(self, seconds: float, fn: Callable[..., object], *args: Any) -> Timer:
        """Call `fn(*args)` each time that this much server time has passed; at most once a tick."""
        return self._timer("ctx.every", seconds, fn, args, repeats=True)

    def task(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        """Run a coroutine on the server's clock. It starts once the calling code has returned."""
        try:
            self._scope.check("ctx.task")
        except BaseException:
            discard(coroutine)
            raise
        if type(coroutine) is not CoroutineType:
            wanted = "a call of an async def, with its brackets"
            raise validation.wrong("What ctx.task runs", wanted, coroutine)
        return self._services.tasks.start(self._scope.load, coroutine)

    def sleep(self, seconds: float) -> Awaitable[None]:
        """In a task, `await` this to wait for that much server time, and at least one tick."""
        self._scope.check("ctx.sleep")
        seconds = validation.bounded(validation.non_negative(seconds, "seconds"), "seconds")
        clock = self._services.clock
        tick = clock.tick + max(1, clock.ticks_in(seconds))
        return Sleep(self._services.tasks.alarms, self._scope.load, tick, sys._getframe(1))

    @overload
    def background(
        self,
        fn: Callable[..., Coroutine[Any, Any, T]],
        *args: Any,
        then: Callable[..., object] | None = None,
        on_error: Callable[..., object] | None = None,
    ) -> Awaitable[T]: ...
    @overload
    def background(
        self,
        fn: Callable[..., T],
        *args: Any,
        then: Callable[..., object] | None = None,
        on_error: Callable[..., object] | None = None,
    ) -> Awaitable[T]: ...
    def background(
        self,
        fn: Callable[..., object],
        *args: Any,
        then: Callable[..., object] | None = None,
        on_error: Callable[..., object] | None = None,
    ) -> Awaitable[Any]:
        """Run `fn(*args)` on another thread; an `async def`, on an asyncio loop there.

        A task can await the result. Or `then` gets it, between ticks, and `on_error` gets what it
        raised. Either may also take `ctx`.
        """
        self._scope.check("ctx.background")
        for function in (fn, *(f for f in (then, on_error) if f is not None)):
            check_function("ctx.background", function, allow_async=True)
        background = self._services.background
        job = Job(self._scope.load, fn, args, then, on_error, self._services.host.guard.player)
        future = background.prepare(job)
        self._scope.when_live(partial(background.start, job))
        return future

    def threadsafe(self, fn: Callable[..., object]) -> ThreadsafeCallback:
        """Make a callback for other threads. Each call runs `fn(*args)` later, between ticks."""
        self._scope.check("ctx.threadsafe")
        check_function("ctx.threadsafe", fn, allow_async=True)
        calls = self._services.thread_calls
        return calls.add(ThreadsafeCallback(calls, self._scope.load, fn))

    @overload
    def execute(
        self, line: str, player: Player | None = None, *, wait: Literal[False] = False
    ) -> str: ...
    @overload
    def execute(
        self, line: str, player: Player | None = None, *, wait: Literal[True]
    ) -> Awaitable[str]: ...
    def execute(
        self, line: str, player: Player | None = None, *, wait: bool = False
    ) -> str | Awaitable[str]:
        """Run a command as the console, or as a player with their permissions. Gives its reply.

        Raises CommandError if it fails. With `wait`, a task awaits the reply of an async command.
        """
        self._scope.check("ctx.execute")
        self._services.gate.check_open("ctx.execute")
        commands, caller = self._services.commands, self.vehicles._instigator(player)
        if validation.flag(wait, "wait"):
            return awaitable_reply(commands.start(line, caller))
        return commands.run(line, caller)

    @overload
    def command(
        self,
        name: str,
        fn: F,
        *,
        help: str = ...,
        permission: str = ...,
        everyone: bool = ...,
        aliases: str | Iterable[str] = ...,
    ) -> F: ...
    @overload
    def command(
        self,
        name: str,
        *,
        help: str = ...,
        permission: str = ...,
        everyone: bool = ...,
        aliases: str | Iterable[str] = ...,
    ) -> Callable[[F], F]: ...
    def command(self, name: str, fn: Any = _LEFT_OUT, **options: Any) -> Any:
        """Add a command; without `fn`, this is a decorator.

        Annotations type its arguments. Parameters named `ctx` and `caller` are handed in, and what
        it returns is the reply. It needs `permission`, by default `<plugin>.<name>`; with
        `everyone`, players have that unless it is denied to them. `aliases` are more names for it.
        """
        self._scope.check("ctx.command")
        if fn is _LEFT_OUT:
            return partial(self.command, validation.text(name, "A command's name"), **options)
        check_function("ctx.command", fn, allow_async=True)
        commands = self._services.commands
        command = Command.of(self._scope.load, name, fn, **options)
        self._claim("command", *command.names)
        self._scope.when_live(partial(commands.add, command), partial(commands.remove, command))
        return fn

    def register(self, obj: T) -> T:
        """In `on_load`: add an object's `@hookimpl` and `@hookspec` methods to this plugin."""
        self._check_loading("ctx.register")
        self._services.host.loader.register(self._scope.load, obj)
        return obj

    def protect(self, rule: Callable[..., str | None], actions: Iterable[str] = HARMFUL) -> None:
        """In `on_load`: ask `rule(harm)` before a vehicle is harmed. Text that it returns refuses.

        It gets a `Harm`, and may also take `ctx`.
        """
        self._check_loading("ctx.protect")
        check_function("ctx.protect", rule)
        self.register(handlers_for(rule, actions, self._scope.load, self._services.screens.state))

    def add_kind(
        self,
        name: str,
        controller: type[VehicleBase] | None = None,
        *,
        file: str | None = None,
        **keys: Any,
    ) -> None:
        """Add a kind from a TOML `file` of the plugin, or the same `keys`, or keys over a file.

        Each of its vehicles gets an instance of `controller`. One more is initialised and
        finalised now, so that a wrong driveline fails the load.
        """
        self._check_loading("ctx.add_kind")
        kinds = self._services.kinds
        added = kinds.declare(self._scope.load, name, controller, file, keys)
        self._scope.when_live(partial(kinds.publish, added))

    def add_seam(
        self, name: SeamName, fn: Callable[..., object], *, zone: str | None = None
    ) -> None:
        """Supply the "ground", "sweep" or "handling", in one zone or in all.

        `fn(query)` is called with arrays, once a substep and for `ctx.world`. It may take `ctx`.
        """
        self._check_loading("ctx.add_seam")
        check_function("ctx.add_seam", fn)
        seams, load = self._services.seams, self._scope.load
        seams.declare(load, name, fn, zone)
        self._scope.when_live(partial(seams.publish, load))

    def on_step(
        self, vehicle: Vehicle, event: StepEvent, fn: Callable[..., object], *args: Any
    ) -> Subscription:
        """Call `fn(*args)` at this moment of each step of a dynamics vehicle."""
        self._scope.check("ctx.on_step")
        if self.vehicles._vehicle(vehicle).kind.model != "dynamics":
            raise MotorpoolError(
                f"A {vehicle.kind.name} has no step events. Check vehicle.dynamics first."
            )
        check_event(event)
        check_function("ctx.on_step", fn)
        steps = self._services.steps
        subscription = steps.add(self._scope.load, vehicle, event, fn, args)
        self._scope.when_live(partial(steps.begin, subscription))
        return subscription

    def area(
        self,
        center: Sequence[float],
        *,
        radius: float | None = None,
        size: Sequence[float] | None = None,
        yaw: float = 0.0,
        zone: str | None = None,
        on_enter: Callable[..., object] | None = None,
        on_leave: Callable[..., object] | None = None,
    ) -> Area:
        """Watch a ball, or a box. Each callback gets an `AreaEvent`, and may also take `ctx`."""
        self._scope.check("ctx.area")
        areas = self._services.areas
        spec = areas.checked(center, radius, size, yaw, zone, on_enter, on_leave)
        area = areas.add(self._scope.load, Area(areas, spec))
        self._scope.when_live(partial(areas.begin, area))
        return area

    def modify(
        self,
        vehicle: Vehicle,
        *,
        speed: float = 1.0,
        acceleration: float = 1.0,
        grip: float = 1.0,
        steering: float = 1.0,
        frozen: bool = False,
        seconds: float | None = None,
    ) -> Modifier:
        """Scale a vehicle's handling, or hold it in place, on top of what other plugins do."""
        self._scope.check("ctx.modify")
        modifiers = self._services.modifiers
        scales = {"speed": speed, "acceleration": acceleration, "grip": grip, "steering": steering}
        effect = modifiers.checked({**scales, "frozen": frozen, "seconds": seconds})
        modifier = modifiers.make(self._scope.load, vehicle, effect)
        self._scope.when_live(partial(modifiers.begin, modifier))
        return modifier

    def allowed(self, player: Player | None, permission: str, *, default: bool = False) -> bool:
        """Whether a player, online or not, has a permission. None, the console, has them all."""
        player = self.vehicles._instigator(player)
        return self._services.allows(player, validation.text(permission, "permission"), default)

    def outranks(self, player: Player | None, other: Player | None) -> bool:
        """Whether `player` has a higher rank than `other`. None, the console, outranks players."""
        player, other = self.vehicles._instigator(player), self.vehicles._instigator(other)
        if player is None or other is None:
            return other is not None
        return self._services.rules.outranks(player.id, other.id)

    def limit(self, player: Player, name: str, default: float = 0) -> float:
        """A player's numeric limit, such as "garage.slots"."""
        id = self.vehicles._player(player).id
        found = self._services.rules.limit(id, validation.text(name, "name"))
        return default if found is None else found

    def text(self, player: Player | None, text: str, /, **values: Any) -> str:
        """The message with the key `text` in a player's language, or else `text`, filled in."""
        if not isinstance(text, str):
            raise validation.wrong("text", "text", text)
        player = self.vehicles._instigator(player)
        return self._scope.messages.render(text, player.language if player else None, values)

    def error(self, player: Player | None, text: str, /, **values: Any) -> CommandError:
        """`ctx.text(...)` as an error, which a command or a prompt raises to refuse."""
        return CommandError(self.text(player, text, **values))

    def tell(self, player: Player | None, text: str = _LEFT_OUT, /, **values: Any) -> None:
        """Send `ctx.text(...)` to a player, in `color=` if given. None is the console."""
        self._scope.check("ctx.tell")
        if text is _LEFT_OUT:
            # After a message, `text=` is one of its values. Alone, it is the message.
            text = values.pop("text", None)
        message = self.text(player, text, **values)
        replies = self._services.tasks.console_replies
        if player is not None:
            color = message_color(self._scope.messages, text, values)
            self._scope.when_live(partial(self.players.tell, player, message, color=color))
        elif replies and replies[-1] is not None:
            replies[-1].append(message)
        else:
            self.log.info("%s", message)

    def broadcast(self, text: str, /, **values: Any) -> None:
        """Tell everyone who is online, each in their language."""
        for player in self.players:
            self.tell(player, text, **values)

    def provide(self, name: str, obj: object) -> None:
        """Offer an object to other plugins."""
        self._scope.check("ctx.provide")
        provided, load = self._services.provided, self._scope.load
        other, _ = provided.get(validation.text(name, "name"), (load, None))
        if other.name != self.name:
            raise MotorpoolError(f'{other.name} provides "{name}" already. Disable one of the two.')
        self._claim("service", name)
        self._scope.provided[name] = obj
        offer = partial(provided.__setitem__, name, (load, obj))
        self._scope.when_live(offer, partial(provided.pop, name))

    def use(self, name: str, default: Any = _LEFT_OUT) -> Any:
        """What another plugin provides. List that plugin in `requires`, or give a `default`."""
        self._scope.check("ctx.use")
        provided = self._services.provided
        if name in self._scope.provided:
            return self._scope.provided[name]
        if name in provided and provided[name][0].name != self.name:
            return provided[name][1]
        if default is not _LEFT_OUT:
            return default
        hint = did_you_mean(
            str(name), provided.keys() - {name}, "Add its plugin to requires in plugin.toml."
        )
        raise MotorpoolError(f'No running plugin provides "{name}".{hint}')

    def _check_loading(self, what: str) -> None:
        self._scope.check(what)
        if self._scope.committed:
            raise MotorpoolError(f"{what} can only be called in on_load.")

    def _claim(self, sort: str, *names: str) -> None:
        for place, name in enumerate(names):
            if (sort, name) in self._scope.claimed or name in names[:place]:
                raise MotorpoolError(f'This plugin has a {sort} "{name}" already. Rename one.')
        self._scope.claimed.update((sort, name) for name in names)

    def _timer(
        self, what: str, seconds: float, fn: Any, args: tuple[Any, ...], *, repeats: bool
    ) -> Timer:
        self._scope.check(what)
        seconds = validation.bounded(validation.non_negative(seconds, "seconds"), "seconds")
        check_function(what, fn, allow_async=True)
        timers, period = self._services.timers, seconds if repeats else None
        return timers.add(Timer(timers, self._scope.load, fn, args, self.now + seconds, period))
