"""Calls plugin code so that nothing it does reaches the caller, and judges its failures."""

from __future__ import annotations

import logging
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from motorpool.common.clock import Clock
from motorpool.common.gate import Gate
from motorpool.host.budget import Budget, Outer, PluginTimeout, call_site, run_as_plugin
from motorpool.host.faults import describe, is_ctrl_c, plugin_traceback
from motorpool.host.plugin import Load
from motorpool.host.settings import HostSettings
from motorpool.host.sites import Site

log = logging.getLogger("motorpool.host")

_MINUTE = 60.0
_MAX_DISTINCT_ERRORS = 100


class Attempt(NamedTuple):
    """What a guarded call returned, or else what it raised."""

    value: Any = None
    error: BaseException | None = None


class Guard:
    """Times each call, stops overdue ones, and asks for quarantine when a plugin has earned it."""

    def __init__(
        self,
        gate: Gate,
        clock: Clock,
        settings: HostSettings,
        quarantine: Callable[[Load, str], None],
    ) -> None:
        self.budget = Budget(gate, settings.call_budget_ms / 1000)
        self.settings = settings
        # Told of each call that ran out of time, before the plugin is judged.
        self.on_timeout: list[Callable[[Site], None]] = []
        # Work that has to wait until no plugin is running.
        self.deferred: list[Callable[[], None]] = []
        self._clock = clock
        self._quarantine = quarantine

    def site(self, load: Load, name: str) -> Site:
        """The site under which calls named `name`, such as "command spawn", are counted."""
        if name not in load.sites:
            load.sites[name] = Site(load, name, self.limit_of(name))
        return load.sites[name]

    def limit_of(self, name: str) -> float:
        loading = name in ("import", "on_load")
        return (self.settings.load_budget_ms if loading else self.settings.call_budget_ms) / 1000

    def call(self, site: Site, function: Callable[..., Any], *args: Any) -> Attempt:
        """Call plugin code. A failure is logged, and counts toward quarantine."""
        outer = self.budget.open()
        try:
            attempt = self.attempt(site, function, args)
            if attempt.error is not None:
                self.blame(site, attempt.error)
            return attempt
        finally:
            self.close(outer)

    @call_site
    def attempt(self, site: Site, function: Callable[..., Any], args: tuple[Any, ...]) -> Attempt:
        """Call plugin code inside an open budget, and leave any failure to the caller."""
        budget = self.budget
        began = budget.started = perf_counter()
        budget.running = site
        value, error = None, None
        try:
            value = run_as_plugin(function, args)
        except BaseException as raised:
            error = raised
        budget.running = None
        site.count(perf_counter() - began)
        return Attempt(value, self.verdict(site, error))

    def verdict(self, site: Site, error: BaseException | None) -> BaseException | None:
        """End a call. One that was told to stop has timed out, whatever it did about that."""
        if self.budget.forgive() and not isinstance(error, PluginTimeout):
            error = PluginTimeout().with_traceback(error.__traceback__ if error else None)
        if isinstance(error, PluginTimeout):
            for observer in self.on_timeout:
                observer(site)
        elif error is not None and is_ctrl_c(error):
            raise error
        return error

    def close(self, outer: Outer) -> None:
        self.budget.close(outer)
        if self.deferred:
            self.catch_up()

    def catch_up(self) -> None:
        """Do the deferred work, unless a plugin is running."""
        while self.deferred and self.budget.depth == 0:
            self.deferred.pop(0)()

    def blame(self, site: Site, error: BaseException) -> str:
        """Report a failure, count it toward quarantine, and return it in words."""
        problem = self.report(site, error)
        if site.load.live and (offence := self._offence(site, error)):
            self._quarantine(site.load, offence)
        return problem

    def report(self, site: Site, error: BaseException) -> str:
        """Show a failure to the owner, and return it in words."""
        problem = describe(error, site.load.source, site.limit)
        site.errors += 1
        site.load.plugin.error = f"{problem} (in {site.name})"
        self._log_folded(site, problem, error)
        return problem

    def _offence(self, site: Site, error: BaseException) -> str | None:
        site.streak = site.streak + 1 if site.calls <= site.failed_at + 1 else 1
        site.failed_at = site.calls
        recent, now = site.load.recent_failures, self._clock.now
        recent.append(now)
        while recent[0] < now - _MINUTE:
            recent.popleft()
        if isinstance(error, PluginTimeout):
            return "it ran out of time"
        if site.streak >= self.settings.failures_in_a_row:
            return f"it failed {site.streak} times in a row"
        if len(recent) >= self.settings.failures_a_minute:
            return f"it failed {len(recent)} times in a minute"
        return None

    def _log_folded(self, site: Site, problem: str, error: BaseException) -> None:
        """An error is logged in full once, and then at its 10th, 100th... repeat."""
        repeats = site.load.repeats
        # By line and type, because the message often holds an id that differs each time.
        key = f"{problem.partition(': ')[0]} {type(error).__name__}"
        if key not in repeats and len(repeats) >= _MAX_DISTINCT_ERRORS:
            key = ""
        count = repeats[key] = repeats.get(key, 0) + 1
        if count == 1:
            details = {"details": plugin_traceback(error)}
            log.error("%s failed in %s: %s", site.load.name, site.name, problem, extra=details)
        elif str(count).rstrip("0") == "1":
            log.error("%s has now failed like this %d times: %s", site.load.name, count, problem)
