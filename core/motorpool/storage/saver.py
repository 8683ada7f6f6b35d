"""Gathers what has changed in the world since the last save."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec
import numpy as np

from motorpool.manager.state.vehicle_table import VehicleTable
from motorpool.storage.rows import Batch, DataKey, motion_bytes

# After a crash, ids resume this far on, past those of vehicles that were spawned but not yet saved.
ID_MARGIN = 1000


class Saver:
    def __init__(self, table: VehicleTable) -> None:
        self._table = table
        self._changes = table.watch()
        # Waking may have fitted them to their kinds.
        self._changes.vehicles.update(table.live)
        self._saved_marks = table.import_marks

    def take(self, data: Mapping[DataKey, bytes | None], *, final: bool = False) -> Batch:
        table, changes, encode = self._table, self._changes, msgspec.json.encode
        margin = 0 if final else ID_MARGIN
        batch = Batch(table.clock.now, table.last_id + margin, data=dict(data))
        if table.import_marks is not self._saved_marks:
            batch.import_marks.update(table.import_marks - self._saved_marks)
            self._saved_marks = table.import_marks
        touched, changes.vehicles = changes.vehicles, set()
        touched_slots, dormant = [], []
        for id in sorted(touched):
            vehicle = table.live.get(id)
            if id in table.dormant:
                batch.vehicles[id] = encode(table.dormant[id].record)
                dormant.append(id)
            elif vehicle is not None and vehicle._entity is None:
                batch.vehicles[id] = encode(table.peek_at_record(vehicle))
                touched_slots.append(vehicle._slot)
            else:
                batch.vehicles[id] = None
        changes.moved[touched_slots] = True
        if len(slots := table.take_moved(changes)):
            rows = np.column_stack([table.sim.poses(slots), *table.energy.columns(slots)])
            batch.motions.append(
                (table.ids_by_slot[slots].tolist(), rows.astype("<f8", copy=False).tobytes())
            )
        if dormant:
            motions = b"".join(motion_bytes(table.dormant[id].motion) for id in dormant)
            batch.motions.append((dormant, motions))
        player_table = table.player_table
        players, changes.players = changes.players, set()
        # Those who ride move without being touched.
        riders = [id for id, player in player_table.online.items() if player.vehicle is not None]
        for player in sorted(players.union(riders) & player_table.players.keys()):
            batch.players[player] = encode(player_table.record_of(player_table.players[player]))
        return batch
