"""The server's hooks, and the marks that pluggy's decorators leave on a function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType
from typing import Any

from motorpool_hookspecs import hooks
from motorpool_hookspecs.markers import PROJECT

IMPL_MARK = f"{PROJECT}_impl"
SPEC_MARK = f"{PROJECT}_spec"

Specs = Mapping[str, Callable[..., Any]]

CORE_SPECS: Specs = {name: spec for name, spec in vars(hooks).items() if hasattr(spec, SPEC_MARK)}
# Hooks added since the first release. An older plugin may use one of these names for a function or
# a hook of its own, and there the name keeps that meaning.
ADDED_SPECS: Specs = {
    name: CORE_SPECS[name]
    for name in (
        *("before_teleport", "after_teleport", "before_transfer", "after_transfer"),
        *("before_battery_change", "after_battery_change", "before_unhook", "after_unhook"),
        *("before_trunk_change", "after_trunk_change", "before_admit", "on_vehicle_change"),
        *("before_travel", "after_travel", "on_mail"),
    )
}


def specs_for(member: Any, specs: Specs) -> Specs:
    """The hooks that a function can mean. Only a plain `@hookimpl` means an added one."""
    if is_marked(member, IMPL_MARK) and not getattr(member, IMPL_MARK).get("optionalhook"):
        return specs
    return {name: spec for name, spec in specs.items() if spec is not ADDED_SPECS.get(name)}


def is_marked(member: Any, mark: str) -> bool:
    member = member.__func__ if type(member) is MethodType else member
    if type(member) in (FunctionType, type):
        return isinstance(vars(member).get(mark), dict)
    # Looked up statically, so that no proxy object's code runs outside the time budget.
    return isinstance(inspect.getattr_static(member, mark, None), dict)


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters
