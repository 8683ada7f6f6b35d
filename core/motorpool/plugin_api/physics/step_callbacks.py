"""Plugin code inside a dynamics step: how it is guarded, and who has subscribed to step events."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.host.guard.guard import Attempt, Guard
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.api.dynamics import IN_DYNAMICS
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.manager import Manager
from motorpool.plugin_api.callbacks import name_of, with_ctx
from motorpool.sim.dynamics.api.controller_binding import StepEvent

MAX_SUBSCRIPTIONS = 256

_SKIPPED = Attempt(None, MotorpoolError("The plugin is quarantined."))


class DynamicsRunner:
    """Runs code with the world closed to it. `label` names it in errors and in the profile.

    A quarantine's unloading stays in `guard.deferred`: here, a kernel or a spawn is under way.
    """

    closed_because = IN_DYNAMICS

    def __init__(self, guard: Guard, gate: CallGate, load: PluginVersion, label: str) -> None:
        self._guard, self._gate, self._load, self._label = guard, gate, load, label

    def __call__(self, name: str, function: Callable[..., Any], /, *args: Any) -> Attempt:
        plugin = self._load.plugin
        if plugin.state == "quarantined" and plugin.load is self._load and name != "on_finalize":
            return _SKIPPED
        return self._attempt(name, function, args, blames=True)

    def strict(self, name: str, function: Callable[..., Any], /, *args: Any) -> Attempt:
        """Raises what the code raised, for the plugin that is calling us to answer for."""
        attempt = self._attempt(name, function, args, blames=False)
        if attempt.error is not None:
            raise attempt.error
        return attempt

    def _attempt(
        self, name: str, function: Callable[..., Any], args: tuple[Any, ...], *, blames: bool
    ) -> Attempt:
        guard, gate = self._guard, self._gate
        site = guard.site(self._load, f"{self._label} {name}")
        closed_before, gate.closed_because = gate.closed_because, self.closed_because
        outer = guard.budget.open()
        try:
            attempt = guard.attempt(site, function, args)
            if blames and attempt.error is not None:
                self._blame(site, attempt.error)
            return attempt
        finally:
            guard.budget.close(outer)
            gate.closed_because = closed_before

    def _blame(self, site: CallSite, error: BaseException) -> None:
        self._guard.blame(site, error)


@dataclass(eq=False, repr=False, slots=True)
class Subscription:
    """What `ctx.on_step` returns."""

    _steps: Steps
    _load: PluginVersion
    _vehicle: Vehicle
    _event: StepEvent
    _call: Callable[[], object]
    _unsubscribe: Callable[[], None] | None = None

    @property
    def active(self) -> bool:
        """False once it is cancelled, its vehicle is gone, or its plugin is unloaded."""
        return self in self._steps.by_vehicle.get(self._vehicle.id, ())

    def cancel(self) -> None:
        self._steps.remove(self)


class Steps:
    """All step subscriptions. Each survives a change of kind, and pauses on a planar one."""

    def __init__(self, manager: Manager, guard: Guard) -> None:
        self.by_vehicle: dict[int, list[Subscription]] = {}
        self._guard, self._gate = guard, manager.state.gate
        self._scripts = manager.sim.dynamics.scripts
        table = manager.vehicle_table
        table.on_fit.append(self._renew)
        table.on_release.append(lambda vehicle: self.by_vehicle.pop(vehicle.id, None))

    def add(
        self,
        load: PluginVersion,
        vehicle: Vehicle,
        event: StepEvent,
        function: Callable[..., object],
        args: tuple[Any, ...],
    ) -> Subscription:
        """Make a subscription, which takes effect at `begin`."""
        held = self.by_vehicle.setdefault(vehicle.id, [])
        if len(held) >= MAX_SUBSCRIPTIONS:
            raise MotorpoolError(
                f"A vehicle can have {MAX_SUBSCRIPTIONS} step subscriptions. Subscribe once, say "
                "in after_spawn, and cancel those that are no longer needed."
            )
        name = name_of(function)
        function, args = with_ctx(function, args, load)
        call = self.guarded(load, event, name, function, args)
        held.append(subscription := Subscription(self, load, vehicle, event, call))
        return subscription

    def guarded(
        self,
        load: PluginVersion,
        event: str,
        name: str,
        function: Callable[..., object],
        args: Iterable[Any],
    ) -> Callable[[], object]:
        return partial(DynamicsRunner(self._guard, self._gate, load, event), name, function, *args)

    def begin(self, subscription: Subscription) -> None:
        vehicle = subscription._vehicle
        if subscription.active and vehicle.kind.model == "dynamics":
            mount = self._scripts.binding(vehicle._slot)
            subscription._unsubscribe = mount.subscribe(subscription._event, subscription._call)

    def remove(self, subscription: Subscription) -> None:
        if subscription.active:
            self.by_vehicle[subscription._vehicle.id].remove(subscription)
            if subscription._unsubscribe is not None:
                subscription._unsubscribe()

    def remove_all_of(self, load: PluginVersion) -> None:
        for held in self.by_vehicle.values():
            for subscription in [each for each in held if each._load is load]:
                self.remove(subscription)

    def _renew(self, vehicle: Vehicle) -> None:
        for subscription in self.by_vehicle.get(vehicle.id, ()):
            if subscription._unsubscribe is not None:
                subscription._unsubscribe()
                self.begin(subscription)
