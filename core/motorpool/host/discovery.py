"""Finds a plugin's handlers, and the mistakes that pluggy would accept without a word."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, SimpleNamespace
from typing import Any

import pluggy

from motorpool.common.errors import FileError, MotorpoolError, closest, did_you_mean
from motorpool.host.importer import PACKAGE_PREFIX, PluginPackage
from motorpool_hookspecs import hooks
from motorpool_hookspecs.markers import PROJECT

IMPL_MARK = f"{PROJECT}_impl"
SPEC_MARK = f"{PROJECT}_spec"

Specs = Mapping[str, Callable[..., Any]]

CORE_SPECS: Specs = {name: spec for name, spec in vars(hooks).items() if hasattr(spec, SPEC_MARK)}


class PluginMistakes(MotorpoolError):
    """Every mistake in a plugin's handlers, one a line."""


@dataclass
class Discovered:
    """A plugin's handlers by hook, in the order of its source, and the hooks that it declares."""

    handlers: list[tuple[str, pluggy.HookImpl]] = field(default_factory=list)
    specs: dict[str, Callable[..., Any]] = field(default_factory=dict)


def discover(package: PluginPackage, inherited: Specs) -> Discovered:
    """`inherited` holds the hooks that the plugins which it requires declare."""
    found = Discovered()
    members = list(_members(package))
    mistakes = list(_unimported_handlers(package))
    for file, name, member in members:
        if _marked(member, SPEC_MARK) and package.owns(member.__module__):
            if name in CORE_SPECS or name in inherited:
                clash = f'the hook "{name}" is declared already. Choose another name.'
                mistakes.append(_at(package, file, member, clash))
            found.specs[name] = member
    specs = {**CORE_SPECS, **inherited, **found.specs}
    functions: dict[Any, str] = {}
    for file, name, member in members:
        if problem := _mistake_in(package, name, member, specs):
            mistakes.append(_at(package, file, member, problem))
        elif _marked(member, IMPL_MARK):
            functions.setdefault(member, _hook_of(name, member, specs))
    mistakes.extend(_hidden_handlers(package))
    if mistakes:
        raise PluginMistakes("\n".join(dict.fromkeys(map(str, mistakes))))
    found.handlers = _register(package.source.name, functions, specs)
    return found


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _register(
    plugin: str, functions: Mapping[Any, str], specs: Specs
) -> list[tuple[str, pluggy.HookImpl]]:
    """Each load gets a plugin manager of its own, so a failed one leaves nothing behind."""
    manager = pluggy.PluginManager(PROJECT)
    used = {hook: specs[hook] for hook in functions.values() if hook in specs}
    if used:
        manager.add_hookspecs(SimpleNamespace(**used))  # type: ignore[arg-type]
    handlers = []
    for index, (function, hook) in enumerate(functions.items()):
        manager.register(SimpleNamespace(**{hook: function}), f"{plugin}:{index}")
        registered = getattr(manager.hook, hook).get_hookimpls()
        handlers += [(hook, impl) for impl in registered if impl.function is function]
    return handlers


def _members(package: PluginPackage) -> Iterator[tuple[str, str, Any]]:
    for file, module in sorted(package.modules().items()):
        for name, member in list(vars(module).items()):
            if type(member) is FunctionType or _marked(member, IMPL_MARK):
                yield file, name, member


def _marked(member: Any, mark: str) -> bool:
    # Looked up statically, so that no proxy object's code runs outside the time budget.
    return isinstance(inspect.getattr_static(member, mark, None), dict)


def _hook_of(name: str, function: Any, specs: Specs) -> str:
    specname: str | None = getattr(function, IMPL_MARK)["specname"]
    own_name = getattr(function, "__name__", name)
    return specname or (own_name if name not in specs and own_name in specs else name)


def _mistake_in(package: PluginPackage, name: str, function: Any, specs: Specs) -> str | None:
    if not _marked(function, IMPL_MARK):
        return _missing_mark(package, name, function, specs)
    if type(function) is not FunctionType:
        return f"{name} must be a plain function. Put @hookimpl directly above a def."
    module = function.__module__ or ""
    if module.startswith(PACKAGE_PREFIX) and not package.owns(module):
        return (
            f"the handler {name} is imported from another plugin, so it would run twice. "
            "Import that plugin's module, or only the helpers that you need."
        )
    options = getattr(function, IMPL_MARK)
    hook = _hook_of(name, function, specs)
    if hook not in specs and not options["optionalhook"]:
        otherwise = "If another plugin declares it, require that plugin or use optionalhook=True."
        return f'there is no hook "{hook}".{did_you_mean(hook, specs, otherwise)}'
    return _wrong_form(name, function, options) or _wrong_arguments(hook, function, specs)


def _missing_mark(package: PluginPackage, name: str, function: Any, specs: Specs) -> str | None:
    if not package.owns(function.__module__) or _marked(function, SPEC_MARK):
        return None
    if name in specs:
        return f"{name} has no @hookimpl, so it would never run. Put @hookimpl above it."
    return None


def _wrong_form(name: str, function: Any, options: Mapping[str, Any]) -> str | None:
    forms = (function, inspect.unwrap(function))
    if any(inspect.iscoroutinefunction(f) or inspect.isasyncgenfunction(f) for f in forms):
        return f"{name} is async, and hooks are not. Use a plain def, and ctx.background to wait."
    wraps = options["wrapper"] or options["hookwrapper"]
    if options["wrapper"] and options["hookwrapper"]:
        return f"{name} has both wrapper=True and hookwrapper=True. Keep the first."
    if not wraps and any(map(inspect.isgeneratorfunction, forms)):
        return f"{name} yields, so it would never run. Did you mean @hookimpl(wrapper=True)?"
    if wraps and not inspect.isgeneratorfunction(function):
        return f"{name} is a wrapper, but it doesn't yield. Add `return (yield)` to it."
    return None


def _wrong_arguments(hook: str, function: Any, specs: Specs) -> str | None:
    if hook not in specs:
        return None
    offered = list(dict.fromkeys([*parameters_of(specs[hook]), "ctx"]))
    for name, parameter in parameters_of(function).items():
        if name not in offered or parameter.kind in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            hint = did_you_mean(name, offered, f"It takes any of: {', '.join(offered)}.")
            return f'{hook} has no argument "{name}".{hint}'
    return None


def _hidden_handlers(package: PluginPackage) -> Iterator[FileError]:
    """Handlers that the module's namespace doesn't show: nested, in a class, or redefined."""
    for file in package.modules():
        tree = ast.parse(package.texts[file])
        shown = package.source.show(file)
        defined: dict[str, int] = {}
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                for method in filter(_is_handler, node.body):
                    problem = "a handler in a class would never run. Move it to module level."
                    yield FileError(shown, problem, method.lineno)
            elif isinstance(node, ast.FunctionDef):
                if node.name in defined:
                    problem = (
                        f"{node.name} replaces the handler on line {defined[node.name]}. "
                        f'Rename one, and mark it @hookimpl(specname="{node.name}").'
                    )
                    yield FileError(shown, problem, node.lineno)
                if _is_handler(node):
                    defined[node.name] = node.lineno
                elif not node.decorator_list and (meant := _hook_meant_by(node, tree)):
                    problem = (
                        f"{node.name} has no @hookimpl, so it would never run. "
                        f'Did you mean "{meant}", with @hookimpl above it?'
                    )
                    yield FileError(shown, problem, node.lineno)


def _hook_meant_by(function: ast.FunctionDef, tree: ast.Module) -> str | None:
    """The hook that an unmarked, unused function is one slip away from."""
    name = function.name
    if name in CORE_SPECS or not name.startswith(("before_", "after_", "on_")):
        return None
    meant = closest(name, CORE_SPECS)
    if meant is None or len(set(meant) ^ set(name)) > 1 or abs(len(meant) - len(name)) > 1:
        return None
    used = any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))
    return None if used else meant


def _unimported_handlers(package: PluginPackage) -> Iterator[FileError]:
    for file in package.texts.keys() - package.modules().keys():
        if all(part.isidentifier() for part in file.removesuffix(".py").split("/")):
            for node in filter(_is_handler, ast.parse(package.texts[file]).body):
                module = file.removesuffix(".py").replace("/", ".")
                problem = (
                    "nothing imports this module, so its handler would never run. "
                    f"Import {module} in __init__.py."
                )
                yield FileError(package.source.show(file), problem, node.lineno)


def _is_handler(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and any(
        ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2] == "hookimpl"
        for decorator in node.decorator_list
    )


def _at(package: PluginPackage, file: str, function: Any, problem: str) -> FileError:
    """An error on the function's `def` line, or on the line of `file` that imports it."""
    function = inspect.unwrap(function) if type(function) is FunctionType else function
    name = getattr(function, "__name__", "")
    if type(function) is FunctionType and package.owns(function.__module__):
        file = next(
            (f for f, module in package.modules().items() if vars(module) is function.__globals__),
            file,
        )
        first, marker = function.__code__.co_firstlineno, f"def {name}"
    else:
        first, marker = 1, name
    lines = package.texts[file].split("\n")
    line = next((n for n in range(first, len(lines) + 1) if marker in lines[n - 1]), first)
    return FileError(package.source.show(file), problem, line)
