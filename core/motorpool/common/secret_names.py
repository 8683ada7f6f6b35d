"""Tells a password or a token from other settings, by its key, its value, or its plugin's word."""

from __future__ import annotations

import re
from typing import Any

from motorpool.common.text import decode_text
from motorpool.common.toml_read import fold_key

HIDDEN = "[hidden]"

# The folded paths of the settings that a manifest lists under `secrets`.
Declared = frozenset[tuple[str, ...]]

_PASSWORD = re.compile(r"(passw(or)?d|passphrase|passcode|secret|credential)s?$")
_TOKEN = re.compile(r"(token|key|(^|_)auth|dsn)s?$|webhook")
_LOGIN_IN_URL = re.compile(r"://[^/\s@]*:[^/\s@]+@|://\S*[?&]password=|^postgres(ql)?://.*:.*@")
_URL = re.compile(r"""\w+://\S*[^\s"').]""")
_NOTE = re.compile(rb"(?m)^# secrets: (.+)")
# A shorter "key" is one on a keyboard.
_SHORTEST_TOKEN = 8


def hide_logins(text: str) -> str:
    """The text without the URLs in it that have a password."""
    return _URL.sub(lambda url: HIDDEN if _LOGIN_IN_URL.search(url[0]) else url[0], text)


def key_path(dotted: str) -> tuple[str, ...]:
    return tuple(map(fold_key, dotted.split(".")))


def with_note(data: bytes, declared: Declared) -> bytes:
    """A settings file with a comment that names its secrets, for when no manifest does."""
    if not (new := declared - noted_in(data)):
        return data
    text = (
        f"{decode_text(data, '').rstrip()}\n\n# secrets: {', '.join(sorted(map('.'.join, new)))}\n"
    )
    return (text.replace("\n", "\r\n") if b"\r" in data else text).encode()


def noted_in(data: bytes) -> Declared:
    listed = b",".join(_NOTE.findall(data)).decode(errors="replace")
    return frozenset(key_path(key.strip()) for key in listed.split(",") if key.strip())


def is_declared(keys: tuple[str, ...], declared: Declared) -> bool:
    """Whether a path leads to a declared secret, or into one."""
    return any(keys[: len(path)] == path for path in declared)


def is_secret(value: Any, keys: tuple[str, ...], declared: Declared = frozenset()) -> bool:
    """`keys` is the value's path, folded."""
    if is_declared(keys, declared):
        return value != "" and not isinstance(value, bool)
    if not isinstance(value, str):
        is_number = isinstance(value, int) and not isinstance(value, bool)
        return is_number and bool(_PASSWORD.search(keys[-1]))
    if any(map(_PASSWORD.search, keys)) or _LOGIN_IN_URL.search(value):
        return bool(value)
    return len(value) >= _SHORTEST_TOKEN and any(map(_TOKEN.search, keys))


def is_for_secrets(value: Any, keys: tuple[str, ...], declared: Declared = frozenset()) -> bool:
    """Like `is_secret`, but also true of an empty token, and of a list or table that holds one."""
    if any(keys[: len(path)] == path[: len(keys)] for path in declared):
        return True
    if isinstance(value, list):
        return any(is_for_secrets(item, keys) for item in value or [""])
    if isinstance(value, dict):
        return any(is_for_secrets(item, (*keys, fold_key(key))) for key, item in value.items())
    return is_secret("x" * _SHORTEST_TOKEN if value == "" else value, keys)
