"""Collects each tick's actions and checksums, alike for a recording and for its replay."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable
from itertools import repeat
from zlib import crc32

import numpy as np
from msgspec import Struct
from msgspec.msgpack import encode

from motorpool.engine.engine import Engine
from motorpool.history.collector import ActionCollector
from motorpool.history.entries import HistoryEntry
from motorpool.host.plugin_state import CallSite
from motorpool.recording.object_encoder import ObjectEncoder
from motorpool.recording.object_refs import ObjectRefs
from motorpool.recording.schema import Check
from motorpool.recording.snapshot import image_of_entity
from motorpool.sandbox.server.snapshots import peek_at_state, process_of
from motorpool.sim.record_arrays import raw, row_bytes

_DIGEST_BYTES = 12
# A body's record opens with its x, y and z.
_POSITION_BYTES = 24
# More moving bodies than this take turns in the checksum of motion.
_BODIES_A_TICK = 256


class _StoredValue(Struct, array_like=True, gc=False):
    """Encoded as a tuple would be, but a great many of these set off no garbage collection."""

    subject: int | str
    key: str
    value: bytes


class TickDigest:
    def __init__(self, engine: Engine, collector: ActionCollector) -> None:
        self.api_calls: defaultdict[CallSite, int] = defaultdict(int)
        self._engine, self._collector = engine, collector
        self._budget = engine.host.guard.budget
        arrays = engine.sim.arrays
        positions = row_bytes(arrays.bodies)[:, :_POSITION_BYTES]
        self._positions = positions.view(f"V{_POSITION_BYTES}")[:, 0]
        self._awake = raw(arrays.awake)
        engine.gate.on_call = self.count_call
        self._progress = engine.sandboxes.progress
        self._progress.is_on = True
        collector.current = []

    def close(self) -> None:
        self._engine.gate.on_call = None
        self._progress.is_on = False
        self._collector.current = None

    def count_call(self) -> None:
        if (site := self._budget.running) is not None:
            self.api_calls[site] += 1

    def take(self) -> tuple[list[HistoryEntry], dict[str, int], int]:
        """The actions and each plugin's API calls since the last time, and a checksum of motion.

        The list of actions is filled when the collector next collects.
        """
        actions, self._collector.current = self._collector.current, []
        assert actions is not None
        # How often a sandboxed plugin reads depends on what its process has cached.
        calls = self._progress.take_acts()
        for site, count in self.api_calls.items():
            if site.load.process is None:
                calls[site.load.name] = calls.get(site.load.name, 0) + count
        self.api_calls.clear()
        return actions, calls, self._motion()

    def _motion(self) -> int:
        awake = self._engine.sim.awake_count
        turns = awake // _BODIES_A_TICK + 1
        slots = self._awake[self._engine.clock.tick % turns : awake : turns]
        return crc32(self._positions[slots].tobytes()) if awake else 0

    def check(self, wipe: Callable[[bytes], bytes] = bytes) -> Check:
        engine, services = self._engine, self._engine.services
        names, stored = ObjectRefs(engine), dict[str, list[_StoredValue]]()
        stores = sorted(services.stores.contents(), key=lambda s: (s[0], type(s[1]) is str, s[1]))
        for plugin, subject, values in stores:
            keys = sorted(values)
            rows = map(_StoredValue, repeat(subject), keys, map(values.__getitem__, keys))
            stored.setdefault(plugin, []).extend(rows)
        digests = {}
        for load in engine.host.loads():
            name, process = load.name, process_of(load)
            live = peek_at_state(process) if process else services.state_of(name)
            state = ObjectEncoder(engine, names, name, ordered=True).pack(live)
            # A tuple of whole numbers hashes alike in every process.
            rng = hash(services.randoms[name].getstate()[1]) if name in services.randoms else 0
            digests[name] = _digest(wipe(encode([state, stored.get(name, []), rng])))
        return Check(self.world_digest(wipe), digests)

    def world_digest(self, wipe: Callable[[bytes], bytes] = bytes) -> bytes:
        manager = self._engine.manager
        table, player_table = manager.vehicle_table, manager.player_table
        present = (*player_table.online.values(), *player_table.entities.values())
        slots = np.flatnonzero(table.ids_by_slot)
        world = [
            self._engine.sim.state_hash(),
            [table.live[id]._record for id in sorted(table.live)],
            [column.tobytes() for column in table.energy.columns(slots)],
            [image_of_entity(entity) for entity in present],
            [table.last_id, sorted(table.dormant), hash(manager.state.random.getstate()[1])],
        ]
        return _digest(wipe(encode(world)))


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_DIGEST_BYTES]
