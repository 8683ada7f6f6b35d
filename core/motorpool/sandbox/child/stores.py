"""The process's copies of the plugin's stores. They are the server's own classes, and as strict."""

from __future__ import annotations

from contextlib import nullcontext

import msgspec

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.plugin_api.reload_merge import catch_up
from motorpool.plugin_api.store.store import Store
from motorpool.plugin_api.store.stores import Stores
from motorpool.plugin_api.store.tracked_containers import KeyWatch
from motorpool.sandbox import wire
from motorpool.storage.rows import SavedWorld, Subject

# C code can change a part of a store unannounced. A held part is checked once in this many calls.
_CALLS_A_CHECK = 64


class StoreCopies:
    def __init__(self, gate: CallGate, plugin: str) -> None:
        self._stores, self._plugin = Stores(gate, SavedWorld(), nullcontext), plugin
        self._shared = self._stores._shared
        # The stores of which the plugin holds a part.
        self._held: dict[tuple[str, Subject], None] = {}
        self._was_used, self._calls = False, 0

    def open(self, subject: Subject, values: dict[str, bytes]) -> Store:
        self._stores.forget(subject)
        return self._stores.take_in(self._plugin, subject, values)

    def is_idle(self, store: Store) -> bool:
        """Whether the plugin holds no part of it, and it has no change to send."""
        return not store._usage.touched

    def forget(self, store: Store) -> None:
        if not store._usage.released:
            self._stores.forget(store._usage.subject)

    def player_left(self, player: str) -> None:
        if (store := self._stores.find(self._plugin, player)) is not None:
            store._usage.release()
            self._stores.forget(player)

    def apply(self, update: wire.Stored) -> None:
        store, key = self._stores.find(self._plugin, update.subject), update.key
        if store is None or store._saved.get(key) == update.value:
            return
        was, now = (
            {} if each is None else {key: msgspec.json.decode(each)}
            for each in (store._saved.pop(key, None), update.value)
        )
        # In place, since the plugin may hold a part of the value.
        catch_up(store, was, now)
        if update.value is not None:
            store._saved[key] = update.value

    @property
    def may_have_changes(self) -> bool:
        return bool(self._shared.unsaved or self._held or self._was_used)

    def take_changes(self, *, returning: bool, final: bool = False) -> list[wire.Stored]:
        shared = self._shared
        self._was_used |= bool(shared.unsaved)
        if returning:
            self._calls += 1
            if self._held and (self._was_used or final or self._calls % _CALLS_A_CHECK == 0):
                shared.unsaved, self._held = self._held | shared.unsaved, {}
            self._was_used = False
        if not (shared.unsaved or final):
            return []
        changes = self._stores.take_changes(final=final)
        self._held, shared.unsaved = self._held | shared.unsaved, {}
        return [wire.Stored(subject, key, value) for (_, subject, key), value in changes.items()]

    def too_large(self, update: wire.Stored) -> MotorpoolError:
        store = self._stores.live(self._plugin, update.subject)
        return MotorpoolError(
            f"{KeyWatch(store._usage, update.key).where} is over {wire.MAX_STORED_BYTES >> 20} "
            "MiB, and a sandboxed plugin's value can't be. Its last good value is kept. "
            "Spread it over several keys."
        )
