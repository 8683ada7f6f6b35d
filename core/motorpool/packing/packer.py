"""Turns a plugin's live objects into plain data, from which a replay makes them again.

Scalars stand as they are. All else is a list that opens with a tag. No plugin code runs here.
"""

from __future__ import annotations

import builtins
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from random import Random
from types import BuiltinMethodType, CellType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from msgspec import Struct

from motorpool.packing.names import CodeNames

MAX_DEPTH = 64
MAX_VALUES = 200_000
TOO_LARGE = "data that is too large or too deeply nested"

SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, bytearray)}
MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
AS_TEXT: dict[str, Any] = {
    "complex": complex,
    "Decimal": Decimal,
    "Fraction": Fraction,
    **{kind.__name__: kind.fromisoformat for kind in (date, datetime, time)},
}
_TEXTUAL = frozenset((complex, Decimal, Fraction, date, datetime, time))
_SURROGATE = re.compile("[\ud800-\udfff]")
_AS_THEY_ARE = frozenset((bool, float, bytes, type(None)))


class Packer:
    """Packs one graph, and each object in it once. A subclass adds the server's objects."""

    def __init__(self, code: CodeNames, *, ordered: bool = False) -> None:
        # The types of what could not be captured.
        self.lost: list[str] = []
        self._code = code
        # For a digest, which must depend neither on hashing nor on which constants are shared.
        self._ordered = ordered
        self._seen: dict[int, tuple[int, Any]] = {}
        self._room = MAX_VALUES
        self._depth = 0

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in _AS_THEY_ARE or (kind is int and -(2**63) <= value < 2**63):
            return value
        if kind is str:
            is_unicode = value.isascii() or not _SURROGATE.search(value)
            return value if is_unicode else ["str", value.encode(errors="surrogatepass")]
        if kind is int:
            return ["int", hex(value)]
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        if self._depth >= MAX_DEPTH or self._room <= 0:
            return self._lose(TOO_LARGE)
        self._room -= 1
        self._depth += 1
        try:
            if kind is tuple or kind is frozenset:
                return self._sequence(value)
            if self._ordered and issubclass(kind, tuple):
                return ["tuple", self._each(tuple.__iter__(value))]
            number = len(self._seen)
            self._seen[id(value)] = number, value
            return ["new", number, self._new(value)]
        finally:
            self._depth -= 1

    def _each(self, values: Iterable[Any]) -> list[Any]:
        # Copied first, since a plugin's own thread may be at work on it.
        values = list(values)
        self._room -= len(values) // 16
        kinds = set(map(type, values)) if len(values) > 16 else None
        if kinds == {float} or (kinds == {int} and max(map(abs, values)) < 2**63):
            return values
        return [value if type(value) is float else self.pack(value) for value in values]

    def _pairs(self, mapping: Any) -> list[Any]:
        return self._each(part for pair in list(mapping.items()) for part in pair)

    def _sequence(self, value: Any) -> list[Any]:
        if self._ordered and type(value) in (set, frozenset):
            plain = [item for item in list(value) if type(item) in (int, float, str)]
            return ["set", len(value), self._each(sorted(plain, key=repr))]
        return [type(value).__name__, self._each(value)]

    def _new(self, value: Any) -> list[Any]:
        kind = type(value)
        if SEQUENCES.get(kind.__name__) is kind:
            return self._sequence(value)
        if MAPPINGS.get(name := kind.__name__) is kind:
            return [name, self._pairs(value)]
        return (
            self._of_the_server(value)
            or self._code.of(value)
            or self._standard(value)
            or self._callable(value)
            or self._instance(value)
            or self._lose(f"a {name}")
        )

    def _of_the_server(self, value: Any) -> list[Any] | None:
        raise NotImplementedError

    def _standard(self, value: Any) -> list[Any] | None:
        kind = type(value)
        if kind is deque:
            return ["deque", value.maxlen, self._each(value)]
        if kind is defaultdict:
            return ["defaultdict", self.pack(value.default_factory), self._pairs(value)]
        if kind is SimpleNamespace:
            return ["namespace", self._pairs(vars(value))]
        if kind is Random:
            return ["random", *value.getstate()]
        if kind is range:
            return ["range", self._each([value.start, value.stop, value.step])]
        if kind in _TEXTUAL:
            return ["text", kind.__name__, str(value)]
        np = sys.modules.get("numpy")
        if (
            np
            and (kind is np.ndarray or issubclass(kind, np.generic))
            and value.dtype.kind in "biufc"
        ):
            shape = list(value.shape) if kind is np.ndarray else None
            return ["array", value.dtype.str, shape, value.tobytes()]
        return None

    def _callable(self, value: Any) -> list[Any] | None:
        kind = type(value)
        if kind is partial:
            return ["partial", *self._each([value.func, value.args, value.keywords])]
        is_method = kind in (MethodType, BuiltinMethodType)
        if is_method and self._code.has_methods(value.__self__, value.__name__):
            return ["method", self.pack(value.__self__), value.__name__]
        if kind is CellType:
            with suppress(ValueError):
                return ["cell", self._each([value.cell_contents])]
            return ["cell", []]
        if kind is FunctionType and (code := self._code.code_of(value)):
            cells = self._each(value.__closure__ or ())
            rest = self._each([value.__name__, value.__defaults__, value.__kwdefaults__])
            return ["function", code, cells, *rest, _as_text(value.__annotations__)]
        return None

    def _instance(self, value: Any) -> list[Any] | None:
        kind = type(value)
        named = self._code.of(kind)
        if isinstance(value, BaseException):
            base = next(each for each in kind.__mro__ if vars(builtins).get(each.__name__) is each)
            label = named or ["stand-in", kind.__name__, base.__name__]
            lost = len(self.lost)
            parts = self._each([value.args, vars(value)])
            # An error often holds a connection or a response, which few handlers look at.
            del self.lost[lost:]
            return ["error", label, *parts]
        if named is None:
            return None
        if issubclass(kind, Enum):
            return ["enum", named, self.pack(value._value_)]
        if issubclass(kind, tuple):
            return ["named tuple", named, self._each(tuple.__iter__(value))]
        if issubclass(kind, Struct):
            fields = {name: getattr(value, name) for name in kind.__struct_fields__}
            return ["struct", named, self._pairs(fields)]
        if all(self._code.of(base) or _is_bare(base) for base in kind.__mro__):
            builtin = any(base.__module__ == "builtins" for base in kind.__mro__[:-1])
            return None if builtin else ["object", named, self._pairs(_attributes(value))]
        return None

    def _lose(self, what: str) -> list[Any]:
        self.lost.append(what)
        return ["lost", what]


def _as_text(annotations: dict[str, Any]) -> dict[str, str]:
    """Annotations as text. A command needs them to parse its arguments."""
    return {
        name: hint.__name__ if type(hint) is type else re.sub(r"[\w.]+\.", "", str(hint))
        for name, hint in annotations.items()
    }


def _is_bare(base: type) -> bool:
    return base is object or base.__module__ in ("abc", "typing", "collections.abc")


def _attributes(value: Any) -> dict[str, Any]:
    state: Any = object.__getstate__(value)
    parts = state if type(state) is tuple else [state]
    return {name: item for part in parts for name, item in (part or {}).items()}


def path_to(wanted: Any, holder: Any, path: list[Any]) -> list[Any] | None:
    if holder is wanted:
        return path
    if isinstance(holder, dict | list):
        for place, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if isinstance(item, dict | list) and (found := path_to(wanted, item, [*path, place])):
                return found
    return None
