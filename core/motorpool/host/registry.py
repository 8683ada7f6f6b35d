"""A server's `pluggy.PluginManager`, which holds every hookspec and every running plugin.

pluggy has no priorities, can't remove a hookspec, and takes a plugin's handlers from one object
alone. This file makes up for that, and so it is the one that uses pluggy's private parts.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

import pluggy

from motorpool.host.hookspecs import ADDED_SPECS, CORE_SPECS, SPEC_MARK, Specs
from motorpool.host.plugin_state import Handler, PluginVersion
from motorpool_hookspecs import hooks
from motorpool_hookspecs.base import Event
from motorpool_hookspecs.markers import PROJECT

Impls = Sequence[pluggy.HookImpl]
Executor = Callable[[str, Impls, Mapping[str, Any], bool], Any]
History = list[tuple[Mapping[str, Any], Callable[[Any], None] | None]]


class Registry(pluggy.PluginManager):
    """`execute` takes the place of pluggy's call loop."""

    def __init__(self, execute: Executor) -> None:
        super().__init__(PROJECT)
        self._execute = self._inner_hookexec = execute  # type: ignore[assignment]
        self._versions: dict[str, PluginVersion] = {}
        self.add_hookspecs(hooks)
        # pluggy changes each of these lists in place.
        self.core_impls = {name: self.caller(name)._hookimpls for name in CORE_SPECS}

    def add_hookspecs(self, module_or_class: Any) -> None:
        for hook in ADDED_SPECS:
            if hasattr(getattr(module_or_class, hook, None), SPEC_MARK):
                self._give_up_name(hook)
        super().add_hookspecs(module_or_class)
        for caller in vars(self.hook).values():
            _offer_ctx(caller)

    def register(self, plugin: object, name: str | None = None) -> str | None:
        registered = super().register(plugin, name)
        for caller in self.get_hookcallers(plugin) or ():
            caller._hookimpls[:] = self.in_order(caller._hookimpls)
        return registered

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """The loader has found the handlers of the plugins that it loads, in all their modules."""
        is_loaded = any(plugin is load.root for load in self._versions.values())
        return None if is_loaded else super().parse_hookimpl_opts(plugin, name)

    def caller(self, hook: str) -> pluggy.HookCaller:
        if hook not in vars(self.hook):
            setattr(self.hook, hook, pluggy.HookCaller(hook, self._hookexec))
        caller: pluggy.HookCaller = vars(self.hook)[hook]
        return caller

    @staticmethod
    def in_order(impls: Iterable[pluggy.HookImpl]) -> list[pluggy.HookImpl]:
        """As pluggy lists handlers, with the first to be called last. No reload moves one."""
        return sorted(impls, key=_rank, reverse=True)

    def is_monitored(self) -> bool:
        return self._inner_hookexec is not self._execute

    def is_heard(self, hook: str) -> bool:
        """Whether a core hook has a handler, or anyone monitors the calls."""
        impls = self.core_impls.get(hook)
        return bool(impls) or (impls is not None and self.is_monitored())

    def call(self, hook: str, arguments: dict[str, Any], impls: Impls | None = None) -> Any:
        """Call a hook's handlers, or only `impls`, without pluggy's check of the arguments."""
        caller: pluggy.HookCaller = vars(self.hook)[hook]
        may_stop = hook not in self.core_impls or hook in ADDED_SPECS
        first = may_stop and bool(caller.spec and caller.spec.opts["firstresult"])
        impls = caller._hookimpls.copy() if impls is None else impls
        return self._inner_hookexec(hook, impls, arguments, first)

    def declared_hooks(self) -> dict[str, tuple[str | None, Callable[..., Any]]]:
        """Each hookspec, with the plugin that declares it if one does. Added ones are left out."""
        owners = {hook: load.name for load in self._versions.values() for hook in load.specs}
        specs = [caller.spec for caller in vars(self.hook).values() if caller.spec]
        return {
            spec.name: (owners.get(spec.name), spec.function)
            for spec in specs
            if spec.function is not ADDED_SPECS.get(spec.name)
        }

    def history(self, hook: str) -> History:
        """The calls so far of a historic hook. Whoever restores a snapshot may extend the list."""
        history = self.caller(hook)._call_history
        return [] if history is None else history

    def add_plugin(self, load: PluginVersion) -> None:
        """Register a version that has just gone live, with its hookspecs and handlers."""
        self._versions[load.name] = load
        for hook in load.specs:
            self._declare(hook, load.specs)
        if self.register(load.root, load.name) is None:
            return  # The name is blocked.
        for handler in load.handlers:
            caller = self.caller(handler.name)
            if caller.has_spec():
                self._verify_hook(caller, handler.impl)
            caller._hookimpls[:] = self.in_order([*caller._hookimpls, handler.impl])

    def replay_history(self, load: PluginVersion) -> None:
        """Give a plugin the calls of historic hooks that were made before it was registered."""
        for handler in load.handlers:
            self.caller(handler.name)._maybe_apply_history(handler.impl)

    def remove_handlers(self, load: PluginVersion) -> None:
        if self.get_plugin(load.name) is load.root is not None:
            self.unregister(load.root)

    def remove_hookspecs(self, load: PluginVersion) -> None:
        if self._versions.get(load.name) is load:
            del self._versions[load.name]
            for caller in map(self.caller, load.specs):
                caller.spec = caller._call_history = None
                if caller.name in ADDED_SPECS:
                    self._declare(caller.name, ADDED_SPECS)
        for hook, caller in list(vars(self.hook).items()):
            if not (caller.spec or caller._hookimpls):
                delattr(self.hook, hook)

    def _declare(self, hook: str, specs: Specs) -> None:
        namespace, caller = ModuleType(PROJECT), self.caller(hook)
        vars(namespace).update(specs)
        self._give_up_name(hook)
        caller.set_specification(namespace, getattr(specs[hook], SPEC_MARK))
        _offer_ctx(caller)
        for impl in caller.get_hookimpls():
            self._warn_only(caller, impl)

    def _give_up_name(self, hook: str) -> None:
        """Let another hookspec take an added hook's name. `addressed` keeps their calls apart."""
        caller = self.caller(hook)
        if caller.spec and caller.spec.function is ADDED_SPECS.get(hook):
            caller.spec = None

    def _verify_hook(self, hook: pluggy.HookCaller, hookimpl: pluggy.HookImpl) -> None:
        _offer_ctx(hook)
        may_differ = hook.name in ADDED_SPECS and hookimpl.opts["optionalhook"]
        verify = self._warn_only if Handler.of(hookimpl) or may_differ else super()._verify_hook
        verify(hook, hookimpl)

    def _warn_only(self, hook: pluggy.HookCaller, impl: pluggy.HookImpl) -> None:
        """Issue `warn_on_impl`. One plugin's unfit handler must not fail another's load."""
        with contextlib.suppress(Exception):
            super()._verify_hook(hook, impl)


def addressed(hook: str, impls: Impls, event: object, first_result: bool) -> tuple[Impls, bool]:
    """For a call by an added hook's name: whom it is for, and whether a result ends it."""
    is_ours = isinstance(event, Event) and hook in dict(event._hooks)
    chosen = [impl for impl in impls if handles_core_hook(hook, impl) == is_ours]
    return chosen, first_result and not is_ours


def handles_core_hook(hook: str, impl: pluggy.HookImpl) -> bool:
    """False for a handler of a plugin's hook, also where that has an added hook's name."""
    if hook not in ADDED_SPECS:
        return hook in CORE_SPECS
    handler = Handler.of(impl)
    if handler and (hook in handler.load.specs or hook in handler.load.required_specs):
        return False
    return not impl.optionalhook and {"event", "ctx"}.issuperset(impl.argnames)


def _offer_ctx(caller: pluggy.HookCaller) -> None:
    """Any handler may take `ctx`. Each gets its own plugin's, so no caller has to give one."""
    if (spec := caller.spec) and "ctx" not in spec.kwargdefaults:
        spec.kwargdefaults["ctx"] = None
        spec.kwargnames += () if "ctx" in spec.argnames else ("ctx",)


def _rank(impl: pluggy.HookImpl) -> tuple[bool, int, int, str, int]:
    handler, wraps = Handler.of(impl), impl.wrapper or impl.hookwrapper
    priority, place = (handler.load.manifest.priority, handler.place) if handler else (0, 0)
    return not wraps, -priority, impl.trylast - impl.tryfirst, impl.plugin_name, place
