"""Rebuilds what `ObjectEncoder` packed, the server's own objects included."""

from __future__ import annotations

from asyncio import CancelledError
from collections.abc import Callable, Mapping
from typing import Any

from motorpool.assets.kind import Resolved
from motorpool.engine.engine import Engine
from motorpool.host.guard.guard import Attempt
from motorpool.host.plugin_state import CallSite, PluginVersion
from motorpool.manager.api.vehicle_and_player import Entity, Player, Vehicle, invalidate
from motorpool.packing.unpacker import Unpacker
from motorpool.plugin_api.physics.step_callbacks import Subscription
from motorpool.plugin_api.tasks import Task
from motorpool.plugin_api.thread_calls import ThreadsafeCallback
from motorpool.plugin_api.timers import Timer
from motorpool.plugin_api.ui.element import Element
from motorpool.recording.handles import unpack_handle
from motorpool.recording.object_refs import ObjectRefs


class ObjectDecoder(Unpacker):
    """Decodes one graph. It calls `before_service(plugin)` before using a plugin's service."""

    def __init__(
        self,
        engine: Engine,
        names: ObjectRefs,
        plugin: str,
        before_service: Callable[[str], object] = str,
        numbered: Mapping[int, Any] = {},
    ) -> None:
        super().__init__(names.code, numbered)
        # Each with its place among those of its vehicle. They have yet to begin.
        self.subscriptions: list[tuple[int, Subscription]] = []
        self._engine, self._names, self._plugin = engine, names, plugin
        self._before_service = before_service

    def _of_the_server(self, packed: list[Any], keep: Callable[[Any], Any]) -> Any:
        services, manager = self._engine.services, self._engine.manager
        match packed:
            case ["ctx" | "service" as tag, *name]:
                if tag == "service":
                    self._before_service(name[0])
                return self._names.find(tag, *name)
            case ["hook", name]:
                return getattr(self._names.find("ctx", self._plugin, "hook"), name)
            case ["vehicle", id, exists]:
                return manager.vehicle_table.live[id] if exists else _gone(id)
            case ["entity", id, name, is_player]:
                table = manager.player_table
                known = (table.players if is_player else table.entities).get(id)
                zone = manager.world.zones[0]
                return known or (Player if is_player else Entity)(id, name, zone)
            case ["kind", name, *paint]:
                return Resolved(manager.catalog.resolve(name).kind, *paint).as_named()
            case ["store", plugin, vehicle, path]:
                found = services.stores.live(plugin, vehicle)
                for place in path:
                    found = found[place]
                return found
            case ["timer", number, due, period, active, function, args, *player]:
                timer = keep(Timer(services.timers, self._load, print, (), due, period))
                timer._number, timer._player = number, next(iter(player), None)
                timer._function, timer._args = self._each([function, args])
                return services.timers.add(timer) if active else timer
            case ["task", name, outcome]:
                task = keep(Task(services.tasks, CallSite(self._load, name, 0.0), None))
                task._result._settle(Attempt(*self.unpack(outcome) or (None, CancelledError())))
                return task
            case ["callback", number, player, function]:
                calls = services.thread_calls
                callback = keep(ThreadsafeCallback(calls, self._load, print))
                callback._player, callback._function = player, self.unpack(function)
                return calls.add(callback, number) if number else callback
            case ["area" | "modifier", *_]:
                return unpack_handle(packed, self._engine, self._plugin, self._each, keep)
            case ["element", id, type, saved]:
                element = keep(Element(id, type, None))
                if saved:
                    element._restore(services.screens.owners[self._load], *self._each(saved))
                return element
            case ["step", place, event, vehicle, call]:
                steps, vehicle = services.steps, self.unpack(vehicle)
                subscription = keep(Subscription(steps, self._load, vehicle, event, print))
                if place is not None:
                    name, function, *args = self.unpack(call)
                    subscription._call = steps.guarded(self._load, event, name, function, args)
                    self.subscriptions.append((place, subscription))
                return subscription
        return None

    @property
    def _load(self) -> PluginVersion:
        """A plugin that is off may have dead handles in its state, which need some version."""
        plugin = self._engine.host.plugins[self._plugin]
        return plugin.load or PluginVersion(plugin, plugin.source, plugin.manifest)


def _gone(id: int) -> Vehicle:
    vehicle = Vehicle.__new__(Vehicle)
    vehicle._id, vehicle._listed = id, False
    invalidate(vehicle)
    return vehicle
