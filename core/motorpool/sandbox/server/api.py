"""The one description of what a sandboxed plugin can use, read off the API's own classes.

The child builds its proxies from it, and the server admits nothing else.
"""

from __future__ import annotations

from functools import cache
from random import Random
from types import CoroutineType, FunctionType, MemberDescriptorType

from motorpool.assets.kind import Kind
from motorpool.manager.api.entities import Entities
from motorpool.manager.api.players import Players
from motorpool.manager.api.vehicle_and_player import Entity, Player, Vehicle
from motorpool.manager.api.vehicles import Vehicles
from motorpool.manager.api.world import World
from motorpool.plugin_api.areas import Area
from motorpool.plugin_api.circles import Circle
from motorpool.plugin_api.community.shared import Shared
from motorpool.plugin_api.context import Context
from motorpool.plugin_api.custom_hooks import PluginHook, PluginHooks
from motorpool.plugin_api.futures import Future
from motorpool.plugin_api.modifiers import Modifier
from motorpool.plugin_api.protection import Harm
from motorpool.plugin_api.store.store import Store
from motorpool.plugin_api.tasks import Task
from motorpool.plugin_api.thread_calls import ThreadsafeCallback
from motorpool.plugin_api.timers import Timer
from motorpool.plugin_api.ui.api import Ui
from motorpool.plugin_api.ui.element import Element
from motorpool.sandbox.server.services import Service, ServiceMethod
from motorpool.sandbox.values import OPERATORS
from motorpool.sandbox.wire import ClassSpec

# These stay in the server, and the plugin gets a proxy. A base comes before its subclass.
PROXIED = (
    *(Context, Ui, Shared, PluginHooks, PluginHook, Vehicles, Players, Entities, World),
    *(Vehicle, Entity, Player, Circle, Harm, Service, ServiceMethod),
    *(Timer, Area, Modifier, Element, Task, ThreadsafeCallback),
)
# The plugin gets a copy of these, which leads back to the same object.
COPIED = (Kind, Store)
AWAITABLE = (Future, CoroutineType)
# Only the plugin that they were made for gets these.
PERSONAL = (Context, Ui, Shared, PluginHooks, PluginHook)
# The child has these itself.
_LOCAL = {(Context, name) for name in ("config", "log", "random", "state")}

_SPECIAL = (*OPERATORS, "__eq__", "__repr__")
_DYNAMIC = (PluginHooks, Service)
# Methods that change nothing, so that what the plugin has read stays true.
_QUERIES = frozenset(
    (
        *("__contains__", "__eq__", "__getattr__", "__iter__", "__len__", "__repr__"),
        *("allowed", "circles", "data", "error", "has_data", "limit", "outranks", "sleep", "use"),
        *("bounds", "ground_height", "is_clear", "spawn_points", "tracks"),
        *("find", "get", "get_kind", "kind", "looked_at", "near", "owned_by", "positions"),
    )
)
_CONSTANTS = {(Context, "store"), (Vehicle, "id"), (Entity, "id"), (Player, "id"), (World, "zones")}
# All else that a `Random` does is made from these.
RANDOM_METHODS = {
    name: getattr(Random, name) for name in ("random", "getrandbits", "getstate", "setstate")
}


@cache
def description() -> dict[type, ClassSpec]:
    return {kind: _describe(kind) for kind in PROXIED}


def _describe(kind: type) -> ClassSpec:
    members = {}
    for name in dir(kind):
        member = getattr(kind, name)
        is_special = name in _SPECIAL or (name == "__getattr__" and kind in _DYNAMIC)
        if (name.startswith("_") and not is_special) or (kind, name) in _LOCAL:
            continue
        if isinstance(member, MemberDescriptorType) or (kind, name) in _CONSTANTS:
            members[name] = "constant"
        elif isinstance(member, property):
            members[name] = "attribute"
        elif isinstance(member, FunctionType):
            is_query = name in _QUERIES or (kind, name) == (Context, "text")
            is_query &= kind is not Shared
            members[name] = "query" if is_query else "action"
    base = kind.__mro__[1]
    return ClassSpec(base.__name__ if base in PROXIED else None, members)
