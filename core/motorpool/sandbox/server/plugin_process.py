"""One version of a sandboxed plugin, as the host and the plugin API see its process."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from motorpool.common.errors import MotorpoolError
from motorpool.common.text import printable
from motorpool.host.diagnostics.error_messages import Report, with_report
from motorpool.host.diagnostics.warnings import warn
from motorpool.host.guard.guard import Attempt
from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.hookspecs import CORE_SPECS
from motorpool.host.loading.importer import logger_of
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import PluginVersion
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.services import Services
from motorpool.sandbox import wire
from motorpool.sandbox.channel import BadMessage
from motorpool.sandbox.server.api import description
from motorpool.sandbox.server.connection import Connection, ProcessEnded
from motorpool.sandbox.server.link import Link
from motorpool.sandbox.server.messages import Messages, Reads
from motorpool.sandbox.server.objects import ServerObjects
from motorpool.sandbox.server.progress import Progress, StepCounter
from motorpool.sandbox.server.requests import PeerCalls
from motorpool.sandbox.server.stand_ins import held_by, imported_from, namespace_of
from motorpool.sandbox.server.state import StateCopy
from motorpool.sandbox.server.stores import StoreCopies

# For the interpreter to start. None of the plugin's code has run by then.
_START_SECONDS = 60.0


class PluginProcess:
    """`on_end` is told why the process ended, and whether that was during a call to the plugin."""

    def __init__(
        self,
        load: PluginVersion,
        services: Services,
        link: Link,
        on_end: Callable[[PluginProcess, str, bool], None],
        progress: Progress,
    ) -> None:
        self.load, self.link = load, link
        self._services, self._guard, self._on_end = services, services.host.guard, on_end
        objects = ServerObjects(self, load, lambda: self._connection.check_time())
        self._messages = Messages(load, self, objects)
        self._messages.before_array = partial(self._ask_slowly, "import_numpy")
        self._steps = StepCounter(progress, self)
        self._connection: Connection = Connection(
            link, load, services.gate, self._guard, self._messages, self._report_end, self._steps
        )
        self._reads: dict[str, Reads] = {}
        self._scope: PluginScope | None = None
        self._state: StateCopy | None = None
        self._config_version = 0
        self._is_closing = False

    @property
    def scope(self) -> PluginScope:
        assert self._scope is not None
        return self._scope

    @property
    def calling_from(self) -> str:
        return self._messages.calling_from

    @property
    def has_ended(self) -> bool:
        return self._connection.problem is not None

    @property
    def effects(self) -> int:
        return self._steps.acts + self._messages.writes

    def run_import(self) -> object:
        load, package = self.load, self.load.package
        assert package is not None
        classes = {kind.__name__: tuple(spec) for kind, spec in description().items()}
        others = _with_requirements(load.required)
        code = msgspec.msgpack.encode([load.source, *map(_code_of, others)])
        requires = {each.name: list(each.required) for each in (load, *others)}
        level = logger_of(load.name).getEffectiveLevel()
        self._ask("prepare", classes, code, requires, level, seconds=_START_SECONDS)
        hooks, plugins = [*CORE_SPECS, *load.required_specs], list(self._services.host.plugins)
        answer = self.call(wire.PEER, "run_import", [hooks, plugins])
        try:
            imported = imported_from(answer)
            for warning in imported.warnings:
                warn(package, MotorpoolError(printable(warning)))
            return namespace_of(imported.members, package.name)
        except BadMessage as error:
            raise MotorpoolError(f"its process described it wrongly: {error}.") from None

    def attach(self, scope: PluginScope) -> None:
        messages, self._scope = self._messages, scope
        self._state = StateCopy(scope, self._ask, lambda value: messages.encoder().encode(value))
        messages.stores = StoreCopies(scope, messages.tell)
        messages.peer = PeerCalls(scope, messages.stores, self._state).by_name
        messages.tell("attach", scope.ctx)
        scope.when_live(self._state.commit)

    def call(
        self, target: int, name: str, args: Sequence[Any] = (), named: Mapping[str, Any] = {}
    ) -> Any:
        """Run the plugin's code. Its time is the plugin's, whoever calls."""
        self._services.gate.check_thread("A sandboxed plugin's function")
        budget = self._guard.budget
        site = budget.running
        if site is None or site.load is not self.load:
            return self._call_for_another(target, name, args, named)
        if self._state is not None:
            if self._state.is_lent:
                self._state.push()
            if self._config_version != self.scope.config_version:
                self._config_version = self.scope.config_version
                self._messages.tell("set_config", self.scope.config)
        reads = self._reads.setdefault(site.name, {})
        call, events = self._messages.call(target, name, args, named, reads)
        self._messages.calls.append((events, reads))
        try:
            seconds = math.inf if budget.is_watching or not budget.seconds else site.limit
            value, error = self._steps.around(name, self._connection.exchange, call, seconds)
        finally:
            self._messages.calls.pop()
        if error is not None:
            raise error
        return value

    def read_attribute(self, held: object, name: str) -> Any:
        found = held_by(held)
        assert found is not None
        return self.call(found._handle, "attribute", [name])

    def start_job(self, number: int, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._tell_now("start_job", number, function, args)

    def drop_job(self, number: int) -> None:
        self._tell_now("drop_job", number)

    def take_results(self) -> Any:
        """What the process's threads have for the server. None if it has ended."""
        return self._ask("take_results")

    def end(self, problem: str) -> None:
        self._connection.end(problem)

    def close(self) -> None:
        if self._scope is not None and self._scope.committed:
            # If it has died unnoticed its state is lost, and a recording must have that.
            self._ask("flush")
        self._is_closing = True
        if self._state is not None:
            self._state.close(has_ended=self.has_ended)
        if self._scope is not None and self._scope.committed:
            self._ask("close")
        self.end(f"{self.load.source.shown}: this version has been unloaded.")
        if self._messages.stores is not None:
            self._messages.stores.close()
        self._messages.objects.clear()

    def _call_for_another(self, *call: Any) -> Any:
        guard = self._guard
        site, outer = guard.site(self.load, "a call from outside"), guard.budget.open()
        try:
            value, error = guard.attempt(site, self.call, call)
        finally:
            guard.close(outer)
        if isinstance(error, PluginTimeout):
            # The caller has time left.
            problem = self._connection.problem or f"{self.load.name} ran out of time."
            error = with_report(ProcessEnded(problem), Report(self.load.name, problem))
        if error is not None:
            raise error
        return value

    def _tell_now(self, name: str, *args: Any) -> None:
        self._messages.tell(name, *args)
        if not self._connection.depth:
            self._ask("flush")

    def _ask_slowly(self, name: str) -> None:
        self._ask(name, seconds=self._guard.limit_of("import"))

    def _ask(self, name: str, *args: Any, seconds: float | None = None) -> Any:
        """A call of the server's own, which no recording holds. It gives None if it fails."""
        seconds = seconds or self._guard.limit_of(name) or self._guard.settings.hang_seconds
        call = wire.Call([], wire.PEER, name, self._messages.encoder().each(args), {})
        calls, self._messages.calls = self._messages.calls, []
        attempt = Attempt()
        try:
            with self._guard.budget.paused(), suppress(ProcessEnded, PluginTimeout):
                attempt = self._connection.exchange(call, seconds, may_act=False)
        finally:
            self._messages.calls = calls
        return attempt.value

    def _report_end(self, problem: str) -> None:
        if not self._is_closing:
            self._steps.note_end(problem, bool(self._messages.calls))
            self._on_end(self, problem, bool(self._messages.calls))


def _with_requirements(required: Mapping[str, PluginVersion]) -> list[PluginVersion]:
    """Each once, and after all that it requires."""
    found: dict[PluginVersion, None] = {}
    for load in required.values():
        found.update(dict.fromkeys([*_with_requirements(load.required), load]))
    return list(found)


def _code_of(load: PluginVersion) -> PluginSource:
    files = {name: data for name, data in load.source.files.items() if name.endswith(".py")}
    return replace(load.source, files=files, data={})
