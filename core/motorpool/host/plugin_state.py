"""The host's records of a plugin: its slot, each loaded version, and that version's handlers."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol, cast

import pluggy

from motorpool.common.errors import MotorpoolError
from motorpool.host.guard.stack import runner_for
from motorpool.host.hookspecs import CORE_SPECS, Specs, parameters_of
from motorpool.host.loading.importer import PluginPackage
from motorpool.host.loading.manifest import Manifest, read_manifest, salvage_guards
from motorpool.host.loading.sources import PluginSource
from motorpool.host.settings import SandboxTerms

# How a handler takes its arguments. The dispatch loop calls the first three directly.
EVENT, EVENT_AND_CTX, CTX, BY_NAME = range(4)
_SHAPES = {("event",): EVENT, ("event", "ctx"): EVENT_AND_CTX, ("ctx",): CTX}

State = Literal["running", "disabled", "failed", "quarantined"]

# A call that takes this long is a spike. Each site keeps its latest.
SPIKE_SECONDS = 0.005
_SPIKES_KEPT = 50


class Spike(NamedTuple):
    # When it ended, in seconds since 1970.
    time: float
    seconds: float


class Scope(Protocol):
    """Everything that one load registers or writes. Nothing in it counts until `commit`."""

    @property
    def ctx(self) -> Any:
        """What the plugin's handlers get as `ctx`."""

    def commit(self) -> None:
        """Make it live. The old version's scope has been closed by now."""

    def close(self) -> None:
        """End its registrations, or discard them if it never went live."""


class Process(Protocol):
    """The process in which one version of a sandboxed plugin runs."""

    @property
    def calling_from(self) -> str:
        """The function and line of the plugin's latest call to the server."""

    @property
    def has_ended(self) -> bool: ...

    @property
    def effects(self) -> int:
        """How often it has acted, or written to a store."""

    def run_import(self) -> object:
        """Import the plugin there. Give an object with a stand-in for each handler and hookspec."""

    def start_job(self, number: int, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        """Run a background job there."""

    def drop_job(self, number: int) -> None: ...

    def close(self) -> None:
        """End it. Its version's scope has been closed by now."""


class PluginVersion:
    """One version of a plugin, from its import until it is unloaded."""

    def __init__(self, plugin: PluginSlot, source: PluginSource, manifest: Manifest) -> None:
        self.plugin = plugin
        self.name = plugin.name
        self.source = source
        self.manifest = manifest
        self.sandbox = plugin.sandbox
        # A sandboxed version's is empty: its code is in `process` alone.
        self.package: PluginPackage | None = None
        self.process: Process | None = None
        self.scope: Scope | None = None
        self.handlers: list[Handler] = []
        self.sites: dict[str, CallSite] = {}
        # The hooks that it declares, and those that the plugins which it requires declare.
        self.specs: dict[str, Callable[..., Any]] = {}
        self.required_specs: Specs = {}
        self.required: Mapping[str, PluginVersion] = {}
        # What pluggy holds under its name: its top module, or what its entry point names.
        self.root: object = None
        # The objects whose methods are among its handlers.
        self.objects: list[object] = []
        self.reloaded = False
        # False until the load commits, and again once it is quarantined or unloaded.
        self.live = False
        self.recent_failures: deque[float] = deque()
        self.repeats: dict[str, int] = {}
        # When a player's input lately made a site time out, by the site's name and the player.
        self.player_timeouts: dict[tuple[str, str], list[float]] = {}
        self.warned_of_share_at = -math.inf
        # Ticks, each with the seconds that its calls had taken by then. The oldest comes first.
        self.time_samples: list[tuple[int, float]] = []
        self.run = runner_for(self.name)


class PluginSlot:
    """The host's record of a name, which lasts through its reloads."""

    def __init__(self, source: PluginSource) -> None:
        self.name = source.name
        self.state: State = "failed"
        self.load: PluginVersion | None = None
        # What ran before a dependency took it down; it returns to that if its files are broken.
        self.last_good: PluginSource | None = None
        self.error: str | None = None
        # Why its newest files don't run. An older version's failures must not hide that.
        self.load_error: str | None = None
        # A problem with the owner's settings, which lasts until they are mended.
        self.settings_error: str | None = None
        self.waits_for_dependency = False
        # None while the owner trusts it.
        self.sandbox: SandboxTerms | None = None
        # How often in a row its process has ended by itself, and the server time when it last did.
        self.crashes, self.crashed_at = 0, -math.inf
        self.manifest = Manifest()
        self.guards: tuple[str, ...] = ()
        self.offer(source)

    def settle(self, state: State) -> None:
        """Enter a state that leaves its past problems behind."""
        self.state = state
        self.error = self.load_error = self.last_good = None

    def offer(self, source: PluginSource) -> None:
        """Note the newest files. The manifest is kept from before if theirs is broken."""
        self.source = source
        try:
            self.manifest = read_manifest(source)
            self.guards = self.manifest.guards
        except MotorpoolError:
            self.guards = salvage_guards(source) or self.guards


@dataclass(eq=False, repr=False, slots=True)
class CallSite:
    """A place where the server calls a plugin, and what the calls there have cost.

    It is one handler of a hook, or all runs of one timer function, command or the like.
    """

    load: PluginVersion
    name: str
    limit: float
    calls: int = 0
    errors: int = 0
    streak: int = 0
    total: float = 0.0
    worst: float = 0.0
    # The value of `calls` at the latest failure, which tells a streak from scattered ones.
    failed_at: int = -2
    spikes: tuple[Spike, ...] = ()
    # A longer call is a new worst or a spike, so one comparison lets every other call by.
    notable: float = 0.0

    def count(self, seconds: float) -> None:
        self.calls += 1
        self.total += seconds
        if seconds > self.notable:
            self.note(seconds)

    def note(self, seconds: float) -> None:
        self.worst = max(self.worst, seconds)
        self.notable = min(self.worst, SPIKE_SECONDS)
        if seconds >= SPIKE_SECONDS:
            self.spikes = (*self.spikes[1 - _SPIKES_KEPT :], Spike(time.time(), seconds))


class Handler(CallSite):
    """One `@hookimpl`, with the way that it takes its arguments worked out ahead."""

    __slots__ = (
        "ctx",
        "function",
        "impl",
        "names",
        "place",
        "plugin",
        "shape",
        "takes_only_event",
        "wraps",
    )

    def __init__(self, load: PluginVersion, hook: str, impl: pluggy.HookImpl, limit: float) -> None:
        super().__init__(load, hook, limit)
        self.impl = impl
        self.plugin = load.name
        self.function: Callable[..., Any] = impl.function
        self.ctx: Any = load.scope.ctx if load.scope else None
        self.wraps = impl.wrapper or impl.hookwrapper
        # Orders the handlers that one plugin has for one hook.
        self.place = len(load.handlers)
        parameters = parameters_of(impl.function)
        self.names = tuple(parameters)
        by_name = hook not in CORE_SPECS or any(
            p.kind is p.KEYWORD_ONLY for p in parameters.values()
        )
        self.shape = BY_NAME if by_name else _SHAPES.get(self.names, BY_NAME)
        self.takes_only_event = self.shape == EVENT

    @staticmethod
    def of(impl: pluggy.HookImpl) -> Handler | None:
        """None unless the implementation is a loaded plugin's."""
        return cast("Handler | None", impl.opts.get("handler"))

    def bound(self, arguments: Mapping[str, Any]) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """What to call, and with which positional arguments."""
        offered = {**arguments, "ctx": self.ctx}
        taken = {name: offered[name] for name in self.names if name in offered}
        impl = self.impl
        if tuple(taken) in (impl.argnames, impl.argnames + impl.kwargnames):
            return self.function, tuple(taken.values())
        return partial(self.function, **taken), ()

    def retire(self) -> None:
        """Make it do nothing, as a dispatch that is under way still holds it."""
        self.function = lambda *arguments, **named: None


def quarantine_fix(plugin: str) -> str:
    return f"Edit it, or run `motorpool plugins enable {plugin}`."
