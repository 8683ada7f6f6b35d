"""Every plugin's stores, and what a save must write of them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

import msgspec

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy, plain_key
from motorpool.plugin_api.store.references import referenced_keys
from motorpool.plugin_api.store.store import Store, take_over
from motorpool.plugin_api.store.tracked_containers import KeyWatch
from motorpool.plugin_api.store.usage import Pause, StoreContext, Usage
from motorpool.storage.rows import NO_VEHICLE, DataKey, DataRow, SavedWorld, Subject

log = logging.getLogger("motorpool.storage")

# After a plugin's name, it names the store of what was withheld from that plugin's snapshots.
HELD = "/held"

# A value of more bytes than this isn't searched for references while it is still being read.
_LARGE_VALUE = 16_384
# A store of up to this many keys is checked in full when the server closes.
_SMALL_STORE = 1000


class Stores:
    """The stores of all plugins, running or not.

    A player's are read when they join or are first asked for, and the rest when the server starts.
    In a community, only those of the players in `held` are here.
    """

    def __init__(self, gate: CallGate, saved: SavedWorld, pause_budget: Pause) -> None:
        self.gate = gate
        self.read_player = saved.player_data
        # Told of the rows that each such read gave, as a replay has no database.
        self.on_read: list[Callable[[list[DataRow]], object]] = []
        self._shared = StoreContext(gate, pause_budget)
        self._live: dict[Subject, dict[str, Store]] = {}
        # By subject, the plugins that have asked for their store.
        self._opened: dict[Subject, set[str]] = {}
        self._unsavable: set[DataKey] = set()
        self.reset(saved.data, saved.held)

    def reset(self, rows: Mapping[DataKey, bytes], held: list[str] | None) -> None:
        self.held = None if held is None else set(held)
        self._live.clear()
        self._opened.clear()
        for (plugin, subject, key), value in rows.items():
            self._take_in(plugin, subject, key, value)

    def load_player(self, player: str) -> None:
        """Read every plugin's data for a player, unless that has been done."""
        if player in self._live:
            return
        if self.held is not None:
            if player not in self.held:
                raise MotorpoolError(
                    f"The data of {player} is not here, as they are offline or on another server. "
                    "Change it with ctx.mail(player, message), or ask ctx.has_data(player) first."
                )
            return
        with self._shared.pause_budget():
            rows = self.read_player(player)
            self._live[player] = {}
            self.add_saved(rows)
            for listener in self.on_read:
                listener(rows)

    def add_saved(self, rows: Iterable[DataRow]) -> None:
        for row in rows:
            self._take_in(*row)

    def has_player(self, player: str) -> bool:
        return self.held is None or player in self.held

    def hold(self, player: str) -> None:
        assert self.held is not None
        self.held.add(player)

    def last_changes_of(self, player: str) -> dict[DataKey, bytes | None]:
        """After `take_changes`, what else a player who is to be released has to save."""
        changes: dict[DataKey, bytes | None] = {}
        for plugin in sorted(self._opened.get(player, ())):
            self._check_in_full(self._live[player][plugin], changes)
        return changes

    def release(self, player: str) -> None:
        assert self.held is not None
        self.held.discard(player)
        for store in self._live.get(player, {}).values():
            store._usage.release()
        self.forget(player)

    def live(self, plugin: str, subject: Subject) -> Store:
        if plugin not in self._opened.get(subject, ()):
            plain_key(plugin, "The name of a plugin that stores data")
            if isinstance(subject, str):
                self.load_player(subject)
            self._store_of(plugin, subject)
            self._opened.setdefault(subject, set()).add(plugin)
        return self._live[subject][plugin]

    def find(self, plugin: str, subject: Subject) -> Store | None:
        return self._live.get(subject, {}).get(plugin)

    def adopt(self, staged: Store) -> None:
        plugin, subject = staged._usage.plugin, staged._usage.subject
        with self._shared.pause_budget():
            take_over(staged, self.live(plugin, subject))
            self._live[subject][plugin] = staged

    def forget(self, subject: Subject) -> None:
        """Drop it from memory alone. The database drops a vehicle's data with the vehicle."""
        self._live.pop(subject, None)
        self._opened.pop(subject, None)

    def copy_of(self, vehicle: int) -> dict[str, dict[str, Any]]:
        """Each plugin's values for a vehicle, as a save would write them."""
        with self._shared.pause_budget():
            return {
                plugin: {key: msgspec.json.decode(value) for key, value in values.items()}
                for plugin, store in sorted(self._live.get(vehicle, {}).items())
                if (values := self.values_of(store))
            }

    def withhold(
        self, plugin: str, vehicle: int, data: dict[str, Any], owner: str | None, server: str | None
    ) -> dict[str, Any]:
        """`copy_of`'s result for a sandboxed plugin. `put` brings back the others' part, once.

        In a community that part follows the vehicle's owner, since the snapshot may.
        """
        own = {name: values for name, values in data.items() if name == plugin}
        if len(own) == len(data):
            return own
        others = {name: values for name, values in data.items() if name != plugin}
        ticket: dict[str, Any] = {"vehicle": f"{server} {vehicle}" if server else vehicle}
        if server and owner and self.has_player(owner):
            ticket["player"] = owner
        store = self.live(plugin + HELD, ticket.get("player", NO_VEHICLE))
        store._put_checked(str(ticket["vehicle"]), others)
        return {**own, plugin + HELD: ticket}

    def put(self, vehicle: int, data: dict[str, dict[str, Any]]) -> None:
        """Give a new vehicle these values, which are checked, and held by nothing else."""
        for name in [name for name in data if name.endswith(HELD)]:
            data = {**self._release(name, data[name]), **data}
            del data[name]
        for plugin, values in data.items():
            store = self._store_of(plugin, vehicle)
            dict.update(store, values)
            for key in values:
                store._usage.touch(key)

    def contents(self) -> Iterator[tuple[str, Subject, Mapping[str, bytes]]]:
        """Each store's plugin, subject and values as they stand. Nothing is marked as saved."""
        for subject, stores in self._live.items():
            for plugin, store in stores.items():
                yield plugin, subject, self.values_of(store)

    def rows(self) -> list[DataRow]:
        """`contents` as plugin, subject, key and value."""
        rows: list[DataRow] = []
        for plugin, subject, values in self.contents():
            rows += zip(repeat(plugin), repeat(subject), values, values.values())
        return rows

    def take_changes(self, *, final: bool = False) -> dict[DataKey, bytes | None]:
        """The keys to write, with None for those to delete."""
        changes: dict[DataKey, bytes | None] = {}
        unsaved, self._shared.unsaved = self._shared.unsaved, {}
        for plugin, subject in unsaved:
            if (store := self.find(plugin, subject)) is not None:
                self._take_changes_of(store, changes)
        if final:
            for subject, plugins in self._opened.items():
                for plugin in sorted(plugins):
                    self._check_in_full(self._live[subject][plugin], changes)
        self._shared.restore_free_copies()
        return changes

    def take_in(self, plugin: str, subject: Subject, values: Mapping[str, bytes]) -> Store:
        """Open a store with these saved values."""
        store = self.live(plugin, subject)
        for key, value in values.items():
            self._take_in(plugin, subject, key, value)
        return store

    def _release(self, holder: str, ticket: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        player = ticket.get("player")
        subject = player if isinstance(player, str) and self.has_player(player) else NO_VEHICLE
        held = self.live(holder, subject).pop(str(ticket.get("vehicle")), {})
        data: dict[str, dict[str, Any]] = plain_copy(held, "data")
        return data

    def _take_in(self, plugin: str, subject: Subject, key: str, value: bytes) -> None:
        store = self._store_of(plugin, subject)
        store._saved[key] = value
        dict.__setitem__(store, key, msgspec.json.decode(value))

    def values_of(self, store: Store) -> dict[str, bytes]:
        values = dict(store._saved)
        for key, value in self._encode(store, store._usage.touched):
            if value is None:
                values.pop(key, None)
            else:
                values[key] = value
        if list(values) != list(store):
            values = {key: values[key] for key in store if key in values}
        return values

    def _take_changes_of(self, store: Store, changes: dict[DataKey, bytes | None]) -> None:
        usage, saved = store._usage, store._saved
        touched, lent = usage.touched, usage.lent
        usage.touched, usage.lent, usage.lent_all = {}, set(), False
        idle = []
        for key, value in self._encode(store, touched):
            if value != saved.get(key):
                row = usage.plugin, usage.subject, key
                changes[row] = value
                self._unsavable.discard(row)
                if value is None:
                    del saved[key]
                else:
                    saved[key] = value
            if value is not None and len(value) > _LARGE_VALUE and key in lent:
                usage.touch(key)
            elif value is not None or key in store:
                idle.append(key)
        # Whoever holds a part of a value can change it unannounced, so the next save checks it too.
        for key in referenced_keys(store, idle):
            usage.touch(key)

    def _check_in_full(self, store: Store, changes: dict[DataKey, bytes | None]) -> None:
        """Finds what went around the store's methods, as `dict.update(store)` or an old view do."""
        if len(store) <= _SMALL_STORE or len(store) != len(store._saved) or store._viewed:
            keys = [*store._saved, *store]
            store._usage.touched = dict.fromkeys(key for key in keys if isinstance(key, str))
            self._take_changes_of(store, changes)

    def _encode(self, store: Store, keys: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        """Each key with its value, or with None if it has none."""
        encode, value_of = msgspec.json.encode, super(Store, store).__getitem__
        for key in keys:
            try:
                value = encode(value_of(key)) if key in store else None
            except Exception:
                value = self._salvage(store, key, value_of(key))
            yield key, value

    def _salvage(self, store: Store, key: str, value: Any) -> bytes | None:
        usage = store._usage
        try:
            return msgspec.json.encode(plain_copy(value, KeyWatch(usage, key).where))
        except MotorpoolError as error:
            # Once, since a value that is still held is tried at each save.
            if (row := (usage.plugin, usage.subject, key)) not in self._unsavable:
                self._unsavable.add(row)
                log.error("%s: %s Its last good value is kept.", usage.plugin, error)
            return store._saved.get(key)

    def _store_of(self, plugin: str, subject: Subject) -> Store:
        stores = self._live.setdefault(subject, {})
        if plugin not in stores:
            stores[plugin] = Store(Usage(self._shared, plugin, subject))
        return stores[plugin]
