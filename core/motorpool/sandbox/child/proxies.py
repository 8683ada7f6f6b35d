"""Builds the classes that stand for the server's, from the server's description of them."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Generator, Mapping
from functools import partial
from types import GenericAlias
from typing import Any, ClassVar, Protocol

from motorpool.plugin_api.callbacks import line_of
from motorpool.plugin_api.futures import NOT_AWAITED
from motorpool.sandbox.wire import ClassSpec

log = logging.getLogger("motorpool.host")


class Server(Protocol):
    def read(self, name: str, proxy: Proxy) -> Any: ...
    def call(
        self,
        target: int,
        name: str,
        args: tuple[Any, ...],
        named: Mapping[str, Any],
        *,
        acts: bool,
        line: str = "",
    ) -> Any: ...


class Proxy:
    """An object that stays in the server."""

    __slots__ = ("__weakref__", "_constants", "_handle", "_hash")
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, handle: int, hash: int) -> None:
        self._handle, self._hash = handle, hash
        self._constants: dict[str, Any] = {}

    def __hash__(self) -> int:
        return self._hash

    def __deepcopy__(self, memo: object) -> Proxy:
        return self

    def __copy__(self) -> Proxy:
        return self


class Awaitable(Proxy):
    """The server does the waiting, and sends the coroutine the result."""

    __slots__ = ()

    def __await__(self) -> Generator[Any, Any, Any]:
        return (yield self)


class Sleep:
    """What `ctx.sleep` returns. One that is dropped without an `await` says so."""

    _told: ClassVar[set[str | None]] = {None}

    def __init__(self, waiting: Awaitable, place: str | None) -> None:
        self._waiting, self._place = waiting, place

    def handed_on(self) -> Awaitable:
        self._place = None
        return self._waiting

    def __await__(self) -> Generator[Any, Any, Any]:
        return self.handed_on().__await__()

    def __del__(self) -> None:
        if self._place not in self._told:
            self._told.add(self._place)
            log.warning(NOT_AWAITED, self._place)


def proxy_classes(specs: Mapping[str, Any], server: Server) -> dict[str, Any]:
    classes: dict[str, Any] = {"Awaitable": Awaitable}
    for name, described in specs.items():
        spec = ClassSpec(*described)
        base = classes[spec.base] if spec.base else Awaitable if name == "Task" else Proxy
        members = {each: _member(server, each, sort) for each, sort in spec.members.items()}
        own = {"__slots__": (), "__module__": "motorpool", "__hash__": Proxy.__hash__}
        classes[name] = type(name, (base,), members | own)
    classes["Vehicle"].__getattr__ = _no_such_attribute
    return classes


def _no_such_attribute(vehicle: Proxy, name: str) -> Any:
    raise AttributeError(f"'Vehicle' object has no attribute {name!r}", name=name, obj=vehicle)


def _member(server: Server, name: str, sort: str) -> Any:
    def constant(self: Proxy) -> Any:
        if name not in self._constants:
            self._constants[name] = server.read(name, self)
        return self._constants[name]

    def method(self: Proxy, /, *args: Any, **named: Any) -> Any:
        line = line_of(sys._getframe(1))[-200:]
        return server.call(self._handle, name, args, named, acts=sort == "action", line=line)

    if sort in ("constant", "attribute"):
        return property(constant if sort == "constant" else partial(server.read, name), doc="")
    method.__name__ = method.__qualname__ = name
    return _SPECIAL[name](method) if name in _SPECIAL else method


def _iterating(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self: iter(method(self))


def _comparing(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: self is other or (type(other) is type(self) and method(self, other))


def _public_only(method: Callable[..., Any]) -> Callable[..., Any]:
    def attribute(self: Proxy, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._constants:
            return self._constants[name]
        value = method(self, name)
        if type(value).__name__ in ("PluginHook", "ServiceMethod") and isinstance(value, Proxy):
            self._constants[name] = value
        return value

    return attribute


_SPECIAL = {"__iter__": _iterating, "__eq__": _comparing, "__getattr__": _public_only}
