"""Keeps a sandboxed plugin's stores, which are the server's, and its process's copies alike."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from motorpool.common.json_values import MAX_DEPTH
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.store.store import Store
from motorpool.sandbox import wire
from motorpool.sandbox.channel import BadMessage
from motorpool.storage.rows import Subject

MAX_WRITTEN_BYTES = 64 << 20
# About what the server holds for a key, apart from its value.
_KEY_BYTES = 100


class StoreCopies:
    """The process sends its changes before each action and as it returns, so a save has them."""

    def __init__(self, scope: PluginScope, tell: Callable[..., None]) -> None:
        self._scope, self._tell = scope, tell
        self._copied: dict[Subject, Store] = {}
        # The keys that were used on the server's side since the process last heard.
        self.touched: dict[tuple[Subject, str], None] = {}
        self._sizes: dict[tuple[Subject, str], int] = {}
        self._written = 0

    def copy(self, store: Store) -> tuple[Subject, dict[str, bytes]]:
        subject = store._usage.subject
        self._copied[subject] = store
        store._usage.on_touch = partial(self._touch, subject)
        store._usage.on_release = partial(self._player_left, store)
        stores = self._scope.services.stores
        with store._usage.shared.pause_budget():
            values = stores.values_of(store)
            # A staged store has encoded nothing but its own changes.
            if not self._scope.committed:
                values = stores.values_of(stores.live(store._usage.plugin, subject)) | values
                values = {key: values[key] for key in store if key in values}
        return subject, values

    def release(self, store: Store) -> None:
        if self._copied.get(subject := store._usage.subject) is store:
            del self._copied[subject]
            store._usage.on_touch = store._usage.on_release = None

    def _player_left(self, store: Store) -> None:
        self.release(store)
        self._tell("player_left", store._usage.subject)

    def close(self) -> None:
        for store in list(self._copied.values()):
            self.release(store)

    def take_updates(self) -> list[wire.Update]:
        touched, self.touched = self.touched, {}
        updates: list[wire.Update] = []
        for subject, key in touched:
            if (store := self._copied.get(subject)) is not None:
                with suppress(TypeError):
                    value = msgspec.json.encode(dict.get(store, key)) if key in store else None
                    updates.append(wire.Stored(subject, key, value))
        return updates

    def write(self, update: wire.Stored) -> None:
        place = subject, key = update.subject, update.key
        if (store := self._copied.get(subject)) is None:
            raise BadMessage("it writes to a store that it was never given")
        size = 0 if update.value is None else len(key) + len(update.value) + _KEY_BYTES
        self._written += size - self._sizes.pop(place, 0)
        if self._written > MAX_WRITTEN_BYTES:
            raise BadMessage(f"it stores over {MAX_WRITTEN_BYTES >> 20} MiB")
        if update.value is not None:
            self._sizes[place] = size
            store._put_checked(key, _checked(update.value))
        elif key in store:
            store._touch(key)
            dict.__delitem__(store, key)
        self.touched.pop(place, None)

    def _touch(self, subject: Subject, key: str) -> None:
        self.touched[subject, key] = None


def _checked(data: bytes) -> Any:
    if len(data) > wire.MAX_STORED_BYTES:
        raise BadMessage("a stored value is too large")
    try:
        value = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BadMessage("a stored value is not JSON") from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if any(not -(2**63) <= each < 2**64 for each in level if type(each) is int):
            raise BadMessage("a stored number is too large")
        parts = [e.values() if type(e) is dict else e for e in level if type(e) in (dict, list)]
        if not parts:
            return value
        level = list(chain.from_iterable(parts))
    raise BadMessage("a stored value is nested too deeply")
