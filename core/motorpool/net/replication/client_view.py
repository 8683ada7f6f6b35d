"""Remembers what one client has been sent, and encodes what it lacks of a snapshot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from motorpool.net.replication.shared_messages import SharedMessages
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol.frames import BATCH, BATCH_HEAD, FAR_BATCH, message
from motorpool.server_dir.settings import NetworkSettings
from motorpool.sim import delta_codec
from motorpool.sim.compile import loader
from motorpool.sim.record_arrays import numbers, raw, table, view
from motorpool.sim.sheet import new_sheet

_FIRST_REVISION_WITH_FAR_BATCHES = 3


class Viewpoint(NamedTuple):
    zone: int
    x: float
    z: float


class SharedEncoding:
    """What is encoded once for all clients. One thread uses it, for one client at a time."""

    def __init__(self, slots: int) -> None:
        self.scratch = delta_codec.new_scratch(slots)
        self.described, self.gone, self.out = (raw(each).data for each in self.scratch[-3:])
        self.messages = SharedMessages()


class _Stream:
    """The near or the far batches of one client."""

    def __init__(self, frame_type: int) -> None:
        self.frame_type, self.batches = frame_type, table(delta_codec.Batch, 1)
        self.batch: delta_codec.Batch = view(self.batches)[0]
        self.batch.is_far, self.batch.elapsed = frame_type == FAR_BATCH, 1
        self._last = self._earlier = new_sheet(0).rows
        self._tick = 0

    def advance(self, snapshot: NetSnapshot) -> delta_codec.History:
        batch, tick = self.batch, snapshot.tick
        batch.earlier_stamp, batch.last_stamp = batch.last_stamp, batch.stamp
        batch.stamp, batch.before = snapshot.stamp, batch.elapsed
        batch.elapsed, self._tick = min(tick - self._tick or 1, 0xFFFF), tick
        history = snapshot.sheet.rows, self._last, self._earlier
        self._last, self._earlier, _ = history
        return history


class ClientView:
    def __init__(self, shared: SharedEncoding, settings: NetworkSettings, revision: int) -> None:
        self._shared, self._encode = shared, loader.compiled(delta_codec.encode)
        self._told = numbers(np.uint8, len(shared.gone))
        self._views = table(delta_codec.View, 1)
        self._view: delta_codec.View = view(self._views)[0]
        self._view.distance = settings.view_distance
        self._view.detail_distance = settings.detail_distance
        self._view.far_distance = settings.far_distance
        self._near = _Stream(BATCH)
        self._far = _Stream(FAR_BATCH) if revision >= _FIRST_REVISION_WITH_FAR_BATCHES else None
        self._last: NetSnapshot | None = None
        self._vehicles: set[int | None] = set()
        self._sequence = 0

    def frames(self, snapshot: NetSnapshot, viewpoint: Viewpoint) -> list[bytes]:
        """Return frames that update the client. Send all, in order: later ones build on them."""
        shared, at, far = self._shared, self._view, self._far
        last, self._last = self._last, snapshot
        if last is None and far is not None:
            far.advance(snapshot)
        if last is None or last.far_round == snapshot.far_round:
            far = None
        at.zone, at.x, at.z = viewpoint
        at.far_is_due = far is not None
        batch = self._batch(self._near, snapshot)
        frames = []
        if last is None or last.players is not snapshot.players:
            frames.append(shared.messages.player_changes(last, snapshot))
        just_left: set[int | None] = set()
        if last is not None and at.gone:
            gone = shared.gone[: at.gone].tolist()
            just_left = {last.entities[slot].vehicle for slot in gone}
            self._vehicles -= just_left
            frames.append(message("gone", slots=gone))
        if at.described:
            slots = tuple(shared.described[: at.described])
            descriptions, arrivals = shared.messages.descriptions(last, snapshot, slots)
            frames += descriptions
            self._vehicles |= arrivals
        frames += batch
        if far is not None:
            frames += self._batch(far, snapshot)
        if last is not None and (count := snapshot.event_count - last.event_count):
            events = [
                fields
                for vehicle, fields in snapshot.events[-count:]
                if vehicle is None or vehicle in self._vehicles or vehicle in just_left
            ]
            if events:
                frames.append(message("events", events=events))
        return frames

    def _batch(self, stream: _Stream, snapshot: NetSnapshot) -> list[bytes]:
        batch, shared, history = stream.batch, self._shared, stream.advance(snapshot)
        viewer = self._views, stream.batches, self._told
        size = self._encode(snapshot.sheet.listings, history, *viewer, shared.scratch)
        if not size:
            return []
        self._sequence += 1
        head = self._sequence, snapshot.tick, batch.elapsed, batch.before, batch.entries
        return [BATCH_HEAD.pack(stream.frame_type, *head) + shared.out[:size]]
