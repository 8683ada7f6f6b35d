"""Brings the running plugins in line with the files and toggles that it is given."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Mapping
from functools import partial

from motorpool.common.call_gate import CallGate
from motorpool.common.clock import Clock
from motorpool.host.diagnostics.error_messages import describe, plugin_traceback
from motorpool.host.diagnostics.warnings import review
from motorpool.host.dispatch import Dispatcher, LoadFailure
from motorpool.host.guard.guard import NOBODY, Guard
from motorpool.host.loading.dependencies import dependents_of, needs_disabled, unmet
from motorpool.host.loading.loader import Loader
from motorpool.host.loading.manifest import manifest_error, read_manifest
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_info import Timing
from motorpool.host.plugin_state import (
    PluginSlot,
    PluginVersion,
    Process,
    Scope,
    State,
    quarantine_fix,
)
from motorpool.host.settings import HostSettings, SandboxTerms
from motorpool_hookspecs.reports import LoadEvent, UnloadEvent

log = logging.getLogger("motorpool.host")

# A crashed plugin's wait doubles from 1 s up to this. Running for twice as long resets it.
_LONGEST_BACK_OFF = 300.0


class Host:
    """Owns every plugin's state. Order comes from manifests and names, never from load time."""

    def __init__(
        self,
        gate: CallGate,
        clock: Clock,
        settings: HostSettings,
        open_scope: Callable[[PluginVersion], Scope],
        start_process: Callable[[PluginVersion], Process],
        sandbox_terms: Callable[[str], SandboxTerms | None],
    ) -> None:
        self.plugins: dict[str, PluginSlot] = {}
        self._clock = clock
        self.guard = Guard(gate, clock, settings, self._running, self._quarantine)
        self.dispatcher = Dispatcher(gate, self.guard)
        self.registry = self.dispatcher.registry
        self.loader = Loader(gate, self.guard, self.dispatcher, open_scope, start_process)
        # The server time at which each plugin whose process has ended is started again.
        self.restarts: dict[str, float] = {}
        self._sandbox_terms = sandbox_terms
        self._disabled: frozenset[str] = frozenset()
        self._pending: set[str] = set()
        self._unstarted: list[PluginVersion] = []
        self._resuming = False

    def reconcile(
        self,
        sources: Mapping[str, PluginSource],
        disabled: Collection[str],
        force: Collection[str] = (),
    ) -> None:
        """Load what is new, changed or in `force`, and unload what is gone or disabled."""
        self._when_idle(partial(self._reconcile, sources, frozenset(disabled), force))

    def resume(self, sources: Mapping[str, PluginSource]) -> None:
        """Load plugins that were running when a snapshot was taken. They have started already."""
        self._resuming = True
        try:
            self.reconcile(sources, ())
        finally:
            self._resuming = False

    def keep_in_quarantine(self, source: PluginSource, error: str | None) -> None:
        """Before the first `reconcile`: an earlier run quarantined this very version."""
        self.plugins[source.name] = plugin = PluginSlot(source)
        plugin.state, plugin.error = "quarantined", error

    def shut_down(self) -> None:
        """Unload everything, dependents first."""
        self._when_idle(self._shut_down)
        self.guard.budget.shut_down()

    def crash(self, load: PluginVersion, problem: str) -> None:
        """A running version's process has ended. Its guards hold until it is started again."""
        plugin, now = load.plugin, self._clock.now
        is_repeat = now - plugin.crashed_at < 2 * _LONGEST_BACK_OFF
        plugin.crashes, plugin.crashed_at = plugin.crashes * is_repeat + 1, now
        wait = min(2.0 ** min(plugin.crashes - 1, 20), _LONGEST_BACK_OFF)
        self.restarts[plugin.name] = now + wait
        if load.source != plugin.source:
            plugin.last_good = load.source
        log.error("%s has stopped, and starts again in %g s. %s", plugin.name, wait, problem)
        for handler in load.handlers:
            handler.retire()
        self._take_down(load, "failed", f"{problem} It starts again after {wait:g} s.")

    def restart_due(self) -> None:
        if due := [name for name, time in self.restarts.items() if time <= self._clock.now]:
            self._pending.update(due)
            self._when_idle(self._work_off_pending)

    def timings(self) -> list[Timing]:
        """What each running version has cost so far, the dearest first."""
        rows = [
            Timing(load.name, s.name, s.calls, s.total / s.calls * 1e3, s.worst * 1e3, s.errors)
            for load in self.loads()
            for s in (*load.handlers, *load.sites.values())
            if s.calls
        ]
        return sorted(rows, key=lambda row: -row.mean_ms * row.calls)

    def loads(self) -> list[PluginVersion]:
        """The running versions, by name."""
        plugins = sorted(self.plugins.items())
        return [plugin.load for _, plugin in plugins if plugin.load and plugin.load.live]

    def _running(self, name: str) -> PluginVersion | None:
        plugin = self.plugins.get(name)
        return plugin.load if plugin else None

    def _when_idle(self, work: Callable[[], None]) -> None:
        """Plugins come and go one change at a time, and never under a running plugin's feet."""
        budget = self.guard.budget
        if budget.depth:
            self.guard.deferred.append(partial(self._when_idle, work))
            return
        outer = budget.open()
        try:
            with self.guard.acting_for(NOBODY):
                work()
        finally:
            self.update_guards()
            self.guard.close(outer)

    def _reconcile(
        self, sources: Mapping[str, PluginSource], disabled: frozenset[str], force: Collection[str]
    ) -> None:
        for name in sorted(self.plugins.keys() - sources.keys()):
            self._unload(self.plugins[name], "remove")
            del self.plugins[name]
            self.restarts.pop(name, None)
            self._wake_dependents(name)
            log.info("%s was removed.", name)
        for name, source in sources.items():
            is_new = name not in self.plugins
            if is_new:
                self.plugins[name] = PluginSlot(source)
            plugin, terms = self.plugins[name], self._sandbox_terms(name)
            is_moved = terms != plugin.sandbox and plugin.state != "quarantined"
            is_toggled = (name in disabled) != (name in self._disabled)
            if terms != plugin.sandbox:
                # The owner's trust is for the files that are there now.
                plugin.sandbox, plugin.last_good = terms, None
            if source != plugin.source:
                plugin.offer(source)
            elif not (is_new or is_moved or is_toggled or name in force):
                continue
            self._pending.add(name)
        self._disabled = disabled
        self._work_off_pending()

    def _work_off_pending(self) -> None:
        def rank(name: str) -> tuple[bool, int, str]:
            return name not in self._disabled, -self.plugins[name].manifest.priority, name

        while True:
            self._pending &= self.plugins.keys()
            if not self._pending:
                break
            self._bring_in_line(self.plugins[min(self._pending, key=rank)])
        # Started together, so that each sees what the others do in their `on_start`.
        while self._unstarted:
            self._start(self._unstarted[0])

    def _bring_in_line(self, plugin: PluginSlot) -> None:
        self._pending.discard(plugin.name)
        plugin.waits_for_dependency = False
        self.restarts.pop(plugin.name, None)
        before = plugin.state
        if plugin.load is not None and plugin.load.sandbox != plugin.sandbox:
            # First, since it must not run on with its old rights if the next load fails.
            plugin.last_good = plugin.load.source if plugin.load.source == plugin.source else None
            self._unload(plugin, "reload")
        if plugin.name in self._disabled:
            if plugin.load is not None:
                log.info("%s is disabled.", plugin.name)
            self._unload(plugin, "disable")
            plugin.settle("disabled")
        elif not self._load(plugin, plugin.source) and plugin.load is None:
            self._fall_back(plugin)
        if plugin.state != before:
            self._wake_dependents(plugin.name)

    def _fall_back(self, plugin: PluginSlot) -> None:
        """A dependency's reload must not cost a plugin whose newest edit is broken its life."""
        if plugin.last_good is not None and plugin.last_good != plugin.source:
            error = plugin.error
            self._load(plugin, plugin.last_good)
            plugin.error = plugin.load_error = error

    def _load(self, plugin: PluginSlot, source: PluginSource) -> bool:
        load = None
        try:
            load = PluginVersion(plugin, source, read_manifest(source))
            required = self._meet_requirements(load)
            load.reloaded = plugin.load is not None or plugin.last_good is not None
            self.loader.stage(load, required)
        except Exception as failure:
            self._fail(plugin, failure.error if isinstance(failure, LoadFailure) else failure)
            if load is not None:
                self.loader.discard(load)
            self._show_lines(plugin.load)
            return False
        self._commit(load)
        return True

    def _meet_requirements(self, load: PluginVersion) -> dict[str, PluginVersion]:
        for name in load.manifest.required:
            if name in self._pending and name in self.plugins:
                self._bring_in_line(self.plugins[name])
        # Reloading a dependency just now has queued this plugin again.
        self._pending.discard(load.name)
        if problem := unmet(load.name, load.manifest, self.plugins):
            load.plugin.waits_for_dependency = True
            raise manifest_error(load.source, "requires", problem)
        required = {n: other for n in load.manifest.required if (other := self.plugins[n].load)}
        for other in required.values():
            self._start(other)
        return required

    def _commit(self, load: PluginVersion) -> None:
        plugin = load.plugin
        self._show_lines(plugin.load)
        self._unload(plugin, "reload")
        self._show_lines(load)
        assert load.scope is not None
        load.scope.commit()
        load.live = True
        load.time_samples.append((self._clock.tick, 0.0))
        plugin.load = load
        plugin.settle("running")
        self.registry.add_plugin(load)
        if not self._resuming:
            self._unstarted.append(load)
        self._wake_dependents(plugin.name)
        self.update_guards()
        verb = "reloaded" if load.reloaded else "loaded"
        level = logging.DEBUG if load.source.origin == "bundled" else logging.INFO
        log.log(level, "%s %s %s.", load.name, load.manifest.version, verb)
        review(load, self.plugins)
        self.registry.replay_history(load)

    def _start(self, load: PluginVersion) -> None:
        if load in self._unstarted:
            self._unstarted.remove(load)
            self.update_guards()
            self.dispatcher.tell_one(load.handlers, "on_start", LoadEvent(reloaded=load.reloaded))

    def _fail(self, plugin: PluginSlot, error: BaseException) -> None:
        limit = self.guard.limit_of("import")
        problem = describe(error, plugin.source, limit, self.plugins)
        plugin.error = plugin.load_error = problem
        level = logging.ERROR
        if plugin.load is not None:
            outcome = f"{plugin.name} {plugin.load.manifest.version} is still running."
        elif plugin.waits_for_dependency and needs_disabled(plugin, self.plugins):
            plugin.state, outcome, level = "disabled", f"{plugin.name} is off too.", logging.INFO
        else:
            plugin.state, outcome = "failed", f"{plugin.name} is not running."
        first, *rest = problem.split("\n")
        details = "\n".join(filter(None, [*rest, plugin_traceback(error), outcome]))
        log.log(level, "%s", first, extra={"details": details})

    def _unload(self, plugin: PluginSlot, reason: str) -> None:
        load = plugin.load
        if load is None:
            return
        for dependent in reversed(dependents_of(plugin.name, self.plugins)):
            if dependent.load is not None and dependent.load.live:
                dependent.last_good = dependent.load.source
                self._pending.add(dependent.name)
            self._unload(dependent, reason if reason == "shutdown" else "dependency")
        # No longer live, so that a failure here can't quarantine the version that follows.
        load.live = False
        self.registry.remove_handlers(load)
        if load in self._unstarted:
            self._unstarted.remove(load)
        self.update_guards()
        self.dispatcher.tell_one(load.handlers, "on_unload", UnloadEvent(reason=reason))
        self.loader.discard(load)
        plugin.load = None

    def _shut_down(self) -> None:
        for _, plugin in sorted(self.plugins.items(), reverse=True):
            self._unload(plugin, "shutdown")
        self._pending.clear()

    def _quarantine(self, load: PluginVersion, offence: str) -> None:
        for handler in load.handlers:
            if handler.name != "on_unload":
                handler.retire()
        fix = quarantine_fix(load.name)
        log.error("%s is quarantined, because %s. %s", load.name, offence, fix)
        error = f"{load.plugin.error} It is quarantined, because {offence}. {fix}"
        self._take_down(load, "quarantined", error)

    def _take_down(self, load: PluginVersion, state: State, error: str) -> None:
        plugin = load.plugin
        load.live = False
        plugin.state, plugin.error = state, error
        self.registry.remove_handlers(load)
        self.update_guards()

        def unload() -> None:
            if plugin.load is load:
                self._unload(plugin, "quarantine")
                plugin.error = error
                self._work_off_pending()

        self._when_idle(unload)

    def _wake_dependents(self, name: str) -> None:
        for plugin in self.plugins.values():
            waits = plugin.waits_for_dependency and name in plugin.manifest.required
            if waits and plugin.name != name:
                self._pending.add(plugin.name)

    def update_guards(self) -> None:
        """Refuse the actions that are guarded by a plugin which is down."""
        self.dispatcher.blockers = {
            action: (name, plugin.state)
            for name, plugin in sorted(self.plugins.items(), reverse=True)
            if plugin.state in ("failed", "quarantined")
            for action in plugin.guards
        }

    @staticmethod
    def _show_lines(load: PluginVersion | None) -> None:
        if load is not None and load.package is not None:
            load.package.show_lines()
