"""`ctx.add_seam`: plugins' functions that replace the ground, walls or handling."""

from __future__ import annotations

from collections.abc import Callable
from threading import get_ident
from typing import Any

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.host.diagnostics.error_messages import describe
from motorpool.host.guard.guard import Attempt, Guard, log
from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.manager import Manager
from motorpool.plugin_api.callbacks import with_ctx
from motorpool.plugin_api.physics.step_callbacks import DynamicsRunner
from motorpool.sim.overrides import SEAM_NAMES, Seam, SeamName

_LEFT_TO_THE_MAP = Attempt(None, MotorpoolError("A seam can't be asked from here."))


class SeamRunner(DynamicsRunner):
    closed_because = (
        "from a seam, which only answers its query. Put the call off with ctx.after(0, ...)."
    )

    def __call__(self, name: str, function: Callable[..., Any], /, *args: Any) -> Attempt:
        function, args = with_ctx(function, args, self._load)
        return super().__call__(name, function, *args)


class QueryRunner(SeamRunner):
    """Runs a seam for a question that is about no vehicle. Where it can't, the map answers."""

    _has_warned = False

    def __call__(self, name: str, function: Callable[..., Any], /, *args: Any) -> Attempt:
        if get_ident() != self._gate.owner or self._gate.closed_because == self.closed_because:
            return _LEFT_TO_THE_MAP
        # A new version must not build its ground on that of the version that it replaces.
        caller = self._guard.budget.running
        if caller and caller.load.name == self._load.name and caller.load is not self._load:
            return _LEFT_TO_THE_MAP
        return super().__call__(name, function, *args)

    def _blame(self, site: CallSite, error: BaseException) -> None:
        """A seam that looks each id up as a vehicle fails here, and still serves vehicles."""
        if isinstance(error, PluginTimeout):
            super()._blame(site, error)
        elif not self._has_warned:
            self._has_warned = True
            told = (
                "%s failed in %s: %s. The map answers instead. A query from ctx.world, a walker "
                "or an exit is about no vehicle, and its ids are 0."
            )
            problem = describe(error, self._load.source, site.limit)
            log.warning(told, self._load.name, site.name, problem)


class Seams:
    def __init__(self, manager: Manager, guard: Guard) -> None:
        self._manager, self._guard = manager, guard
        # Those of loads that are still staged too.
        self._declared: dict[PluginVersion, list[Seam]] = {}
        self._live: set[PluginVersion] = set()

    def declare(
        self, load: PluginVersion, name: SeamName, function: Callable[..., Any], zone: Any
    ) -> None:
        if validation.text(name, "A seam's name") not in SEAM_NAMES:
            hint = did_you_mean(name, SEAM_NAMES, f"Use one of: {', '.join(SEAM_NAMES)}.")
            raise MotorpoolError(f'There is no seam "{name}".{hint}')
        world = self._manager.sim.world
        index = None if zone is None else world.zone_index(validation.text(zone, "zone"))
        if name != "handling" and (rival := self._supplier(load, name, index)):
            raise MotorpoolError(
                f"{rival} supplies the {name} there already. "
                "Give each its own zone, or disable one of the two."
            )
        guarding = self._guard, self._manager.state.gate, load
        runners = SeamRunner(*guarding, "seam"), QueryRunner(*guarding, "query of seam")
        self._declared.setdefault(load, []).append(Seam(name, function, index, *runners))

    def publish(self, load: PluginVersion) -> None:
        self._live.add(load)
        self._follow()

    def withdraw_all_of(self, load: PluginVersion) -> None:
        self._declared.pop(load, None)
        if load in self._live:
            self._live.remove(load)
            self._follow()

    def _follow(self) -> None:
        """Give the sim the seams, sorted by plugin so that load order can't change rounding."""
        loads = sorted(self._live, key=lambda load: load.name)
        self._manager.sim.set_seams([seam for load in loads for seam in self._declared[load]])

    def _supplier(self, load: PluginVersion, name: str, zone: int | None) -> str | None:
        for other, seams in self._declared.items():
            # The version that this one replaces is no rival.
            for seam in seams if other is load or other.name != load.name else ():
                if seam.name == name and (None in (zone, seam.zone) or zone == seam.zone):
                    return other.name
        return None
