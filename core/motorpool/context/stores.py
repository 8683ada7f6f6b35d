"""`ctx.store` and `ctx.data(vehicle)`, and which of their keys need saving."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from motorpool.common.errors import MotorpoolError
from motorpool.common.gate import Gate
from motorpool.common.plain import plain_copy, plain_key
from motorpool.context.tracked import CheckedDict, Watch
from motorpool.storage.rows import NO_VEHICLE, DataKey

log = logging.getLogger("motorpool.storage")


class Store(CheckedDict):
    """One plugin's values for one vehicle, or for none. Assigning a value stores a copy of it."""

    __slots__ = ("_owner", "_plugin", "_replaced", "_vehicle")

    def __init__(self, owner: Stores, plugin: str, vehicle: int, plain: Mapping[str, Any]) -> None:
        self._owner = owner
        self._plugin = plugin
        self._vehicle = vehicle
        self._replaced = False
        super().__init__((key, self._watch(key).wrap(value)) for key, value in plain.items())

    def __setitem__(self, key: str, value: Any) -> None:
        key = plain_key(key, self._label)
        self._changed(key)
        if key not in self or self[key] is not value:
            super().__setitem__(key, self._watch(key).admit(value, 0))

    def __delitem__(self, key: str) -> None:
        if key in self:
            self._changed(key)
        super().__delitem__(key)

    @property
    def _label(self) -> str:
        return "ctx.store" if self._vehicle == NO_VEHICLE else "ctx.data(vehicle)"

    def _watch(self, key: str) -> Watch:
        return Watch(f"{self._label}[{key[:80]!r}]", partial(self._changed, key))

    def _changed(self, key: str) -> None:
        self._owner.gate.check_thread(self._label)
        if self._replaced:
            raise MotorpoolError(
                f"This part of {self._label} was kept from before a reload, and is no longer "
                f"saved. Read it from {self._label} again."
            )
        self._owner.unsaved[self._plugin, self._vehicle, key] = None


class Stores:
    """Every plugin's, running or not. A store is decoded when it is first used."""

    def __init__(self, gate: Gate, rows: Mapping[DataKey, bytes]) -> None:
        self.gate = gate
        # A set that keeps its order, so that a save gives keys back in the order they were made.
        self.unsaved: dict[DataKey, None] = {}
        self._live: dict[int, dict[str, Store]] = {}
        self._saved: dict[int, dict[str, dict[str, bytes]]] = {}
        self.reset(rows)

    def reset(self, rows: Mapping[DataKey, bytes]) -> None:
        self._live.clear()
        self._saved.clear()
        for (plugin, vehicle, key), value in rows.items():
            self._saved_of(plugin, vehicle)[key] = value

    def live(self, plugin: str, vehicle: int) -> Store:
        stores = self._live.setdefault(vehicle, {})
        if plugin not in stores:
            plain_key(plugin, "The name of a plugin that stores data")
            rows = self._saved.get(vehicle, {}).get(plugin, {})
            plain = {key: msgspec.json.decode(value) for key, value in rows.items()}
            stores[plugin] = Store(self, plugin, vehicle, plain)
        return stores[plugin]

    def copy(self, plugin: str, vehicle: int) -> Store:
        """A store whose changes are not saved, unless it is adopted."""
        return Store(self, plugin, vehicle, msgspec.to_builtins(self.live(plugin, vehicle)))

    def adopt(self, store: Store) -> None:
        self.live(store._plugin, store._vehicle)._replaced = True
        self._live[store._vehicle][store._plugin] = store
        self._check_all_of(store._plugin, store._vehicle)

    def forget_vehicle(self, vehicle: int) -> None:
        """The database drops a vehicle's data together with the vehicle."""
        self._live.pop(vehicle, None)
        self._saved.pop(vehicle, None)

    def rows(self) -> dict[DataKey, bytes]:
        """Everything, as it stands. Nothing is marked as saved."""
        rows = {
            (plugin, vehicle, key): value
            for vehicle, by_plugin in self._saved.items()
            for plugin, saved in by_plugin.items()
            if plugin not in self._live.get(vehicle, ())
            for key, value in saved.items()
        }
        for vehicle, stores in self._live.items():
            for plugin, store in stores.items():
                for key in store:
                    if (value := self._encoded(store, key)) is not None:
                        rows[plugin, vehicle, key] = value
        return rows

    def take_changes(self, *, thorough: bool = False) -> dict[DataKey, bytes | None]:
        """The keys to write, with None for those to delete.

        `thorough` also finds what C code, such as `heapq`, changed without a list's methods.
        """
        if thorough:
            for vehicle, stores in self._live.items():
                for plugin in stores:
                    self._check_all_of(plugin, vehicle)
        changes: dict[DataKey, bytes | None] = {}
        unsaved, self.unsaved = self.unsaved, {}
        for plugin, vehicle, key in unsaved:
            store = self._live.get(vehicle, {}).get(plugin)
            if store is None:
                continue
            saved = self._saved_of(plugin, vehicle)
            value = self._encoded(store, key) if key in store else None
            if value == saved.get(key):
                continue
            changes[plugin, vehicle, key] = value
            if value is None:
                del saved[key]
            else:
                saved[key] = value
        return changes

    def _encoded(self, store: Store, key: str) -> bytes | None:
        try:
            return msgspec.json.encode(store[key])
        except Exception:
            try:
                return msgspec.json.encode(plain_copy(store[key], store._watch(key).where))
            except MotorpoolError as error:
                log.error("%s: %s Its last good value is kept.", store._plugin, error)
                return self._saved_of(store._plugin, store._vehicle).get(key)

    def _check_all_of(self, plugin: str, vehicle: int) -> None:
        keys = [*self._saved_of(plugin, vehicle), *self._live.get(vehicle, {}).get(plugin, ())]
        self.unsaved.update(dict.fromkeys((plugin, vehicle, key) for key in keys))

    def _saved_of(self, plugin: str, vehicle: int) -> dict[str, bytes]:
        return self._saved.setdefault(vehicle, {}).setdefault(plugin, {})
