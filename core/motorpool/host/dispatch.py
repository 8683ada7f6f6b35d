"""The call loop behind every hook: it runs the handlers in order, each isolated, timed and traced.

pluggy's own loop lets one failure skip the other handlers, and keeps the failed one's changes.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from threading import get_ident
from time import perf_counter
from typing import Any, TypeVar

import pluggy

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.host.diagnostics.warnings import warn_of_false
from motorpool.host.event_trace import EventTrace
from motorpool.host.guard.guard import Attempt, Guard, barred_because
from motorpool.host.guard.stack import call_site
from motorpool.host.hookspecs import ADDED_SPECS
from motorpool.host.loading.manifest import Manifest
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import (
    CTX,
    EVENT_AND_CTX,
    Handler,
    PluginSlot,
    PluginVersion,
)
from motorpool.host.registry import Impls, Registry, addressed
from motorpool_hookspecs.base import ActionEvent, Draft, Event, FieldChecks
from motorpool_hookspecs.outcome import Outcome, TraceEntry

A = TypeVar("A", bound=ActionEvent)
Arguments = Mapping[str, Any]
OpenWrappers = list[tuple[Handler, Generator[None, Any, Any]]]

# Stands in for the trace of an event that can't be changed, so that the loop needs no branch.
_UNTOUCHED = Draft({}, {})


class Chain:
    """A hook's handlers in calling order. As in pluggy, wrappers enclose all the others."""

    __slots__ = ("handlers", "impls", "one_each", "wrappers")

    def __init__(self, impls: Impls, ordered: list[Handler]) -> None:
        # What it was made from, which tells when it is out of date.
        self.impls = list(impls)
        self.wrappers = tuple(handler for handler in ordered if handler.wraps)
        self.handlers = tuple(handler for handler in ordered if not handler.wraps)
        # If so, a plugin's name is enough to tell one call's changes from the next one's.
        self.one_each = len({handler.plugin for handler in ordered}) == len(ordered)


class LoadFailure(Exception):
    """Carries what a plugin raised while it loaded, which may be no Exception at all."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class Dispatcher:
    """Calls hooks for the server, and is the call loop of its `registry`."""

    def __init__(self, gate: CallGate, guard: Guard) -> None:
        self.registry = Registry(self._execute)
        self.wanted = self.registry.is_heard
        # For each action whose guarding plugin is down: that plugin, and its state.
        self.blockers: Mapping[str, tuple[str, str]] = {}
        self._gate = gate
        self._guard = guard
        self._budget = guard.budget
        # For calls that come through pluggy, and for the server's own.
        self._chains: dict[str, Chain] = {}
        self._own_chains: dict[str, Chain] = {}
        self._outsiders: dict[str, PluginVersion] = {}

    def forget_chains(self) -> None:
        """A plugin has gone, and the cached chains must not keep its code in memory."""
        self._chains.clear()
        self._own_chains.clear()

    def ask(self, event: A, checks: FieldChecks) -> Outcome[A]:
        """Run `before_<action>`. `checks` validates each field that plugins may change."""
        if self.blockers and event.action in self.blockers:
            plugin, state = self.blockers[event.action]
            reason = f"The {plugin} plugin guards this, and it is {state}. Tell the server's owner."
            return Outcome(event, reason, plugin, [TraceEntry(plugin, {}, True, f"It is {state}.")])
        hook, registry = event._before_hook, self.registry
        if not registry.core_impls.get(hook) and not registry.is_heard(hook):
            return Outcome(event)
        trace = EventTrace(event, checks)
        try:
            self.tell(hook, event, trace)
        finally:
            trace.seal()
        if trace.by_plugin:
            return Outcome(event, trace.reason, trace.cancelled_by, trace.entries())
        return Outcome(event, None, None, None, trace.log)

    def tell(self, hook: str, event: Event, trace: EventTrace | None = None) -> None:
        """Run one of the server's hooks. Unless someone monitors it, pluggy has no part to play."""
        registry = self.registry
        if registry.is_monitored() or get_ident() != self._gate.owner:
            registry.call(hook, {"event": event})
            return
        impls, chain = registry.core_impls[hook], self._own_chains.get(hook)
        if chain is None or chain.impls != impls:
            ours = addressed(hook, impls, event, False)[0] if hook in ADDED_SPECS else impls
            chain = self._own_chains[hook] = Chain(impls, self._handlers_of(hook, ours))
        if chain.wrappers or self._guard.bars_until:
            self._run(chain, {"event": event}, trace, False)
        else:
            self._run_handlers(chain, None, event, trace, False)

    def tell_one(self, handlers: Iterable[Handler], hook: str, event: Event) -> None:
        """Run a lifecycle hook among one plugin's handlers. `on_load` raises its first failure."""
        impls = self.registry.in_order(h.impl for h in handlers if h.name == hook)
        self.registry.call(hook, {"event": event}, impls)
        self._chains.pop(hook, None)

    def _execute(self, hook: str, impls: Impls, arguments: Arguments, first_result: bool) -> Any:
        self._gate.check_thread(hook)
        event, trace = arguments.get("event"), None
        if hook in ADDED_SPECS:
            impls, first_result = addressed(hook, impls, event, first_result)
        if isinstance(event, ActionEvent) and hook.startswith("before_"):
            trace = event.__dict__.get("_draft")
            if trace is None:
                return self._execute_traced(hook, impls, arguments)
        chain = self._chains.get(hook)
        if chain is None or chain.impls != impls:
            chain = self._chains[hook] = Chain(impls, self._handlers_of(hook, impls))
        if trace is None or not impls:
            return self._run(chain, arguments, trace, first_result)
        # The caller may be one of this event's handlers, whose own changes are still to come.
        caller = trace.plugin
        trace.keep_changes()
        try:
            return self._run(chain, arguments, trace, first_result)
        finally:
            trace.keep_changes()
            trace.plugin = caller

    def _execute_traced(self, hook: str, impls: Impls, arguments: Arguments) -> Any:
        """Someone has called a `before_*` hook directly, with an event of their own."""
        trace = EventTrace(arguments["event"], arguments["event"]._checks)
        try:
            return self._execute(hook, impls, arguments, False)
        finally:
            trace.seal()

    def _handlers_of(self, hook: str, impls: Impls) -> list[Handler]:
        return [self._handler_of(hook, impl) for impl in reversed(impls)]

    def _handler_of(self, hook: str, impl: pluggy.HookImpl) -> Handler:
        """What `register` or `call_extra` added is guarded too, though it can't be quarantined."""
        if handler := Handler.of(impl):
            return handler
        if (name := impl.plugin_name) not in self._outsiders:
            source = PluginSource(name, "file", name, name)
            self._outsiders[name] = PluginVersion(PluginSlot(source), source, Manifest())
        return Handler(self._outsiders[name], hook, impl, self._guard.limit_of(hook))

    def _without_barred(self, chain: Chain, trace: EventTrace | None) -> Chain:
        every = [*chain.wrappers, *chain.handlers]
        barred = list(filter(self._guard.bars, every))
        if barred and trace is not None:
            # Only to skip the handler would let the player past its rule.
            trace.cancel(barred[0].load.name, barred_because(barred[0]))
        return Chain(chain.impls, [handler for handler in every if handler not in barred])

    def _run(
        self,
        chain: Chain,
        arguments: Arguments,
        trace: EventTrace | None,
        first_result: bool,
    ) -> Any:
        guard, budget, event = self._guard, self._budget, arguments.get("event")
        if guard.bars_until:
            chain = self._without_barred(chain, trace)
        outer = budget.open()
        try:
            wrappers = self._begin(chain.wrappers, arguments, trace) if chain.wrappers else None
            results = []
            if trace is None or trace.reason is None:
                results = self._run_handlers(chain, arguments, event, trace, first_result)
            result = next(iter(results), None) if first_result else results
            return self._end(wrappers, result, trace) if wrappers else result
        finally:
            guard.close(outer)

    @call_site
    def _run_handlers(
        self,
        chain: Chain,
        arguments: Arguments | None,
        event: object,
        trace: EventTrace | None,
        first_result: bool,
    ) -> list[Any]:
        """The hot loop. It spells out what `Guard.attempt` does, to save three calls a handler."""
        budget, draft = self._budget, _UNTOUCHED if trace is None else trace
        log_will_do = trace is None or chain.one_each
        results: list[Any] = []
        error = None
        outer = budget.open()
        try:
            began = perf_counter()
            for handler in chain.handlers:
                draft.plugin = handler.plugin
                budget.started = began
                budget.running = handler
                try:
                    function = handler.function
                    if handler.takes_only_event:
                        value = function(event)
                    elif (shape := handler.shape) == EVENT_AND_CTX:
                        value = function(event, handler.ctx)
                    elif shape == CTX:
                        value = function(handler.ctx)
                    else:
                        function, args = handler.bound(
                            {"event": event} if arguments is None else arguments
                        )
                        value = function(*args)
                except BaseException as raised:
                    error = raised
                ended = perf_counter()
                spent = ended - began
                began = ended
                handler.calls += 1
                handler.total += spent
                if spent > handler.notable:
                    handler.note(spent)
                if error is not None or budget.strikes:
                    budget.running = None
                    self._settle(handler, self._guard.verdict(handler, error), trace)
                    error = None
                    began = perf_counter()
                elif value is None and log_will_do and draft.cancel_reason is None:
                    continue
                else:
                    if trace is not None:
                        trace.accept(handler)
                        if value is False and trace.reason is None:
                            warn_of_false(handler)
                    if value is not None:
                        results.append(value)
                        if first_result:
                            break
                if draft.cancel_reason is not None:
                    break
        finally:
            budget.close(outer)
            if self._guard.deferred:
                self._guard.catch_up()
        return results

    def _begin(
        self, wrappers: tuple[Handler, ...], arguments: Arguments, trace: EventTrace | None
    ) -> OpenWrappers:
        begun = []
        for wrapper in wrappers:
            if trace is not None and trace.reason is not None:
                break
            function, args = wrapper.bound(arguments)
            try:
                generator = function(*args)
            except TypeError as misfit:
                # None of its code has run yet, but its parameters may not be the hook's.
                wrapper.calls += 1
                self._settle(wrapper, misfit, trace)
                continue
            if generator is None:
                continue  # Retired during this dispatch.
            error = self._resume(wrapper, next, generator, trace).error
            if error is None:
                begun.append((wrapper, generator))
                wrapper.calls -= 1  # Its second half counts the call.
            elif isinstance(error, StopIteration):
                error = MotorpoolError(f"the wrapper of {wrapper.name} must yield on every path.")
            self._settle(wrapper, error, trace)
        return begun

    def _end(self, wrappers: OpenWrappers, result: Any, trace: EventTrace | None) -> Any:
        for wrapper, generator in reversed(wrappers):
            old_style = wrapper.impl.hookwrapper
            sent = pluggy.Result(result, None) if old_style else result
            error = self._resume(wrapper, generator.send, sent, trace).error
            if isinstance(error, StopIteration):
                result = sent.get_result() if old_style and sent.exception is None else error.value
                error = sent.exception if old_style else None
            elif error is None:
                self._guard.attempt(wrapper, generator.close, ())
                wrapper.calls -= 1
                error = MotorpoolError(f"the wrapper of {wrapper.name} must yield only once.")
            self._settle(wrapper, error, trace)
        return result

    def _resume(
        self, wrapper: Handler, step: Callable[[Any], Any], argument: Any, trace: EventTrace | None
    ) -> Attempt:
        if trace is not None:
            trace.plugin = wrapper.plugin
        return self._guard.attempt(wrapper, step, (argument,))

    def _settle(
        self, handler: Handler, error: BaseException | None, trace: EventTrace | None
    ) -> None:
        if error is None:
            if trace is not None:
                trace.accept(handler)
        elif handler.name == "on_load":
            raise LoadFailure(error)
        else:
            problem = self._guard.blame(handler, error)
            if trace is not None:
                trace.reject(handler, problem)
