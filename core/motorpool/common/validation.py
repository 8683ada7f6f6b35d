"""Checks on the values that callers pass and plugins set. Each returns the value to use."""

from __future__ import annotations

import contextlib
import math
import re
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from motorpool.common.errors import MotorpoolError
from motorpool.common.text import excerpt
from motorpool.common.vectors import Quat, Vec3

# Far past any map or force, and small enough that squares and sums stay finite.
MAX_COMPONENT = 1e9
MAX_TEXT = 1000

_MAX_AMOUNT = int(MAX_COMPONENT)
_MAX_WORD = 64
_PLAIN_NUMBERS = (float, int)
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}")
_COLOR = re.compile(r"#?([0-9a-fA-F]{6})")


def number(value: Any, name: str) -> float:
    """A finite number."""
    if type(value) in _PLAIN_NUMBERS:
        if abs(value) < 1e300:
            return float(value)
    elif not isinstance(value, bool) and isinstance(value, Real):
        # Compared as a float, since numpy warns that the bound doesn't fit a float32.
        with suppress(OverflowError):
            return number(float(value), name)
    raise wrong(name, "a finite number", value)


def non_negative(value: Any, name: str) -> float:
    """A finite number from 0 up."""
    if type(value) in _PLAIN_NUMBERS and 0 <= value < 1e300:
        return float(value)
    checked = number(value, name)
    if checked < 0:
        raise wrong(name, "0 or more", value)
    return checked


def extent(value: Any, name: str) -> float:
    """A length in the world, such as a radius."""
    if (checked := bounded(value, name)) <= 0:
        raise wrong(name, "more than 0", value)
    return checked


def bounded(value: Any, name: str) -> float:
    """A number that the sim can work with."""
    checked = number(value, name)
    if abs(checked) > MAX_COMPONENT:
        raise wrong(name, f"within ±{MAX_COMPONENT:,.0f}", value)
    return checked


def amount(value: Any, name: str = "amount") -> int:
    """A quantity of health or fuel. Fractions are cut off."""
    if type(value) is int and 0 <= value <= _MAX_AMOUNT:
        return value
    return int(min(non_negative(value, name), MAX_COMPONENT))


def whole(value: Any, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    """An integer from `low` to `high`."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise wrong(name, "a whole number", value)
    if not low <= int(value) <= high:
        raise wrong(name, f"{low} or more" if int(value) < low else f"at most {high}", value)
    return int(value)


def index(value: Any, name: str) -> int:
    """A seat's or wheel's number. Whether the vehicle has such a one is for the rules to say."""
    return whole(value, name, -(2**63))


def item_id(value: Any, name: str) -> int:
    return whole(value, name, 0, 0xFFFF)


def group(value: Any) -> str | int | None:
    """A team's name or number. 0 and "" mean none, as in Unturned."""
    if value is None:
        return None
    is_text = isinstance(value, str)
    return (text(value, "group", 64) if is_text else whole(value, "group", 0, 2**64 - 1)) or None


def language(value: Any) -> str | None:
    """A language code, in lower case and with hyphens."""
    if value is None:
        return None
    if isinstance(value, str) and _LANGUAGE.fullmatch(value):
        return value.lower().replace("_", "-")
    raise wrong("language", 'a code such as "de" or "pt-br"', value)


def blob(value: Any, name: str) -> bytes:
    """Up to 65,535 bytes, given as they are or as hex digits."""
    with contextlib.suppress(ValueError):
        data = bytes.fromhex(value) if isinstance(value, str) else value
        if isinstance(data, bytes | bytearray) and len(data) <= 0xFFFF:
            return bytes(data)
    raise wrong(name, "at most 65,535 bytes, or their hex digits", value)


def flag(value: Any, name: str) -> bool:
    """True or False. numpy's booleans and 0 or 1 pass too."""
    if type(value) is bool:
        return value
    if type(value).__name__ in ("bool", "int") and value in (0, 1):
        return bool(value)
    raise wrong(name, "True or False", value)


def vector(value: Any, name: str) -> Vec3:
    """Three finite numbers."""
    return Vec3(*_components(value, name, 3, "three numbers (x, y, z)"))


def rotation(value: Any, name: str = "rotation") -> Quat:
    """A quaternion, scaled to unit length unless it already is."""
    parts = _components(value, name, 4, "a quaternion (x, y, z, w)")
    x, y, z, w = parts
    length = math.sqrt(x * x + y * y + z * z + w * w)
    if length < 1e-6:
        raise wrong(name, "a quaternion of length 1", value)
    return Quat(*parts) if abs(length - 1) < 1e-12 else Quat(*(part / length for part in parts))


def word(value: Any, name: str) -> str:
    """An open lower_snake name, such as a damage origin."""
    if (
        isinstance(value, str)
        and (value.isascii() and value.isidentifier() and value.islower())
        and (value[0] != "_" and len(value) <= _MAX_WORD)
    ):
        return value
    raise wrong(name, 'a lower_snake word such as "useable_gun"', value)


def text(value: Any, name: str, limit: int = MAX_TEXT) -> str:
    """Text of up to `limit` characters that can be saved and sent."""
    if not isinstance(value, str):
        raise wrong(name, "text", value)
    if len(value) > limit:
        raise MotorpoolError(f"{name} has {len(value)} characters. The limit is {limit}.")
    is_plain = type(value) is str and value.isascii()
    return value if is_plain else value.encode(errors="replace").decode()


def color(value: Any, name: str = "color") -> str:
    """A colour as "#rrggbb"."""
    if isinstance(value, str) and (match := _COLOR.fullmatch(value)):
        return f"#{match[1].lower()}"
    raise wrong(name, 'a colour such as "#ff8800"', value)


def wrong(name: str, expected: str, value: Any) -> MotorpoolError:
    """The error for a value of the wrong kind."""
    return MotorpoolError(f"{name} must be {expected}, not {shown(value)}.")


def shown(value: Any) -> str:
    """A wrong value, as an error quotes it. Players read these too."""
    if isinstance(value, str):
        return f"'{excerpt(value)}'"
    huge = isinstance(value, int) and abs(value) > 1e30
    return "a huge number" if huge else repr(value)[:80]


def _components(value: Any, name: str, count: int, expected: str) -> list[float]:
    try:
        fits = len(value) == count and not isinstance(value, str | bytes | dict | set)
    except TypeError:
        fits = False
    if not fits:
        raise wrong(name, expected, value)
    return [bounded(part, f"each part of {name}") for part in value]
