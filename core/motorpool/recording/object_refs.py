"""What a recording refers to by name: code, services, and the parts of a `ctx`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from motorpool.engine.engine import Engine
from motorpool.manager.api.facade import Facade
from motorpool.packing.names import CodeNames
from motorpool.plugin_api.areas import Area
from motorpool.plugin_api.community.shared import Shared
from motorpool.plugin_api.context import Context
from motorpool.plugin_api.modifiers import Modifier
from motorpool.plugin_api.physics.step_callbacks import Subscription
from motorpool.plugin_api.tasks import Task
from motorpool.plugin_api.timers import Timer
from motorpool.plugin_api.ui.api import Ui
from motorpool.plugin_api.ui.element import Element

_CTX_PARTS = ("config", "entities", "hook", "log", "players", "shared", "ui", "vehicles", "world")
_WITH_METHODS = (Context, Shared, Facade, Task, Timer, Subscription, Ui, Element, Area, Modifier)


class ObjectRefs:
    """Maps code and `ctx` parts to names and back. Make a new one after a plugin (un)loads."""

    def __init__(self, engine: Engine) -> None:
        self._loads = {load.name: load for load in engine.host.loads()}
        self._provided = engine.services.provided
        packages = {name: load.package for name, load in self._loads.items() if load.package}
        self.code = CodeNames(packages, _WITH_METHODS)
        self._parts: dict[str, dict[int, list[Any]]] = {}

    def of(self, value: Any, plugin: str) -> list[Any] | None:
        """The name of a service or a part of a `ctx` that `plugin` holds."""
        if plugin not in self._parts:
            self._parts[plugin] = dict(self._parts_of(plugin))
        return self._parts[plugin].get(id(value))

    def find(self, tag: str, *name: Any) -> Any:
        if tag == "service":
            return self._provided[name[1]][1]
        ctx = self._context(name[0])
        return {part: getattr(ctx, part) for part in _CTX_PARTS}[name[1]] if name[1] else ctx

    def _parts_of(self, plugin: str) -> Iterator[tuple[int, list[Any]]]:
        for name, (load, service) in self._provided.items():
            if load.name != plugin:
                yield id(service), ["service", load.name, name]
        for name in sorted(self._loads, key=lambda name: name == plugin):
            ctx = self._context(name)
            yield id(ctx), ["ctx", name, ""]
            yield from ((id(getattr(ctx, part)), ["ctx", name, part]) for part in _CTX_PARTS)

    def _context(self, plugin: str) -> Any:
        scope = self._loads[plugin].scope
        assert scope is not None
        return scope.ctx
