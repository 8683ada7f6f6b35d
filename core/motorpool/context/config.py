"""A plugin's settings: the owner's values over the defaults, which also give each its type."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from motorpool.common.errors import FileError, MotorpoolError, did_you_mean
from motorpool.common.tomledit import with_value
from motorpool.common.tomlfile import MAX_DEPTH, KeyPath, TomlFile, dotted, fold_key
from motorpool.folder.contents import OwnerFiles, config_file

_TYPE_WORDS = {
    bool: "true or false (a bool)",
    int: "a whole number (an int)",
    float: "a number (a float)",
    str: "text in quotes (a string)",
    list: "a list",
    dict: "a table",
}


class UnknownSetting(KeyError):
    """No MotorpoolError, which a command would pass off as its caller's mistake."""

    __str__ = Exception.__str__


class Settings(dict[str, Any]):
    """What `ctx.config` shows."""

    def __missing__(self, key: str) -> Any:
        hint = did_you_mean(str(key), self, "Give it a default under [config] in plugin.toml.")
        raise UnknownSetting(f'ctx.config has no setting "{key}".{hint}')


class Config(NamedTuple):
    values: dict[str, Any]
    problems: list[str]


def read_config(
    plugin: str,
    defaults: Mapping[str, Any],
    files: OwnerFiles,
    last_good: Mapping[str, Any] | None = None,
) -> Config:
    """After a bad value `last_good` stays; without one, only that key falls to its default."""
    name = config_file(plugin)
    try:
        reader = _Reader(TomlFile(files.get(name), name))
    except FileError as error:
        return Config(_still_fitting(last_good or {}, defaults), [str(error)])
    values = reader.table(reader.file.table, defaults, ())
    if reader.wrong and last_good is not None:
        values = _still_fitting(last_good, defaults)
    return Config(values, [*reader.wrong, *reader.unknown])


def with_setting(
    plugin: str, defaults: Mapping[str, Any], data: bytes, key: str, value: Any
) -> bytes:
    """The owner's file with one dotted key set. A value that wouldn't be used is refused."""
    name, at = config_file(plugin), key.split(".")
    nested = value
    for part in reversed(at):
        nested = {part: nested}
    reader = _Reader(TomlFile(b"", name))
    reader.table(nested, defaults, ())
    if problems := [*reader.wrong, *reader.unknown]:
        raise MotorpoolError(problems[0])
    return with_value(data, name, at, value)


def _still_fitting(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return _Reader(TomlFile(b"", "")).table(values, defaults, ())


class _Reader:
    def __init__(self, file: TomlFile) -> None:
        self.file = file
        self.wrong: list[str] = []
        self.unknown: list[str] = []

    def table(
        self, given: Mapping[str, Any], defaults: Mapping[str, Any], at: KeyPath
    ) -> dict[str, Any]:
        values = copy.deepcopy(dict(defaults))
        spellings = {fold_key(key): key for key in defaults}
        for key, value in given.items():
            name = key if key in defaults else spellings.get(fold_key(key))
            if name is not None:
                values[name] = self._value(value, defaults[name], (*at, key))
            elif at and _is_open(defaults) and not _is_slip(key, defaults):
                values[key] = self._like(value, list(defaults.values()), (*at, key))
            else:
                hint = did_you_mean(key, defaults, f"It has: {', '.join(defaults) or 'none'}.")
                problem = f'the plugin has no setting "{dotted((*at, key))}".{hint}'
                self.unknown.append(str(self.file.error((*at, key), problem)))
        return values

    def _value(self, value: Any, default: Any, at: KeyPath) -> Any:
        wanted = type(default)
        if wanted is dict and isinstance(value, Mapping):
            return self.table(value, default, at)
        if wanted is list and isinstance(value, list | tuple):
            faults = len(self.wrong)
            items = [self._like(item, default, (*at, i)) for i, item in enumerate(value)]
            return items if len(self.wrong) == faults else copy.deepcopy(default)
        if wanted is float and type(value) is int and abs(value) < 1e300:
            value = float(value)
        elif wanted is int and type(value) is float and value.is_integer():
            value = int(value)
        if type(value) is wanted and not (wanted is float and math.isnan(value)):
            return value
        expected = _TYPE_WORDS.get(wanted, f"a {wanted.__name__}")
        problem = f"{dotted(at)} must be {expected}, not {value!r:.80}."
        self.wrong.append(str(self.file.error(at, problem)))
        return copy.deepcopy(default)

    def _like(self, value: Any, examples: Sequence[Any], at: KeyPath) -> Any:
        """An item of a list or an open table has the type that the default's items share.

        Of tables with the same keys, the first gives each key's type and default.
        """
        kinds = {type(example) for example in examples}
        if kinds == {int, float} or (kinds == {int} and type(at[-1]) is int):
            # A position is often written [0, 0, 0], and no whole number is meant.
            return value if type(value) is int else self._value(value, 0.0, at)
        if len(kinds) != 1 or len(at) > MAX_DEPTH:
            return value
        if kinds == {dict} and any(example.keys() != examples[0].keys() for example in examples):
            return self._value(value, {}, at)
        return self._value(value, examples[0], at)


def _is_open(defaults: Mapping[str, Any]) -> bool:
    """A table whose values share a type, such as prices by kind, takes keys of the owner's own."""
    return len({float if type(value) is int else type(value) for value in defaults.values()}) <= 1


def _is_slip(key: str, defaults: Mapping[str, Any]) -> bool:
    """In an open table only the same letters in another order count: "truck2" may be meant."""
    return any(sorted(fold_key(key)) == sorted(fold_key(known)) for known in defaults)
