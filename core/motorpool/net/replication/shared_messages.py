"""The messages that lead from one snapshot to another, encoded once for all who need them."""

from __future__ import annotations

from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol.frames import VEHICLES_A_MESSAGE, message

# The frames, and the ids of the vehicles that they bring into view.
Descriptions = tuple[list[bytes], frozenset[int]]


class SharedMessages:
    """`last` is the snapshot that a client was sent before. Only the latest's messages are kept."""

    def __init__(self) -> None:
        self._stamp = 0
        self._players: dict[int, bytes] = {}
        self._descriptions: dict[tuple[int, tuple[int, ...]], Descriptions] = {}

    def player_changes(self, last: NetSnapshot | None, snapshot: NetSnapshot) -> bytes:
        if (key := self._key(last, snapshot)) not in self._players:
            old, new = last.players if last else {}, snapshot.players
            changed = [fields for id, fields in new.items() if old.get(id) != fields]
            left = [id for id in old if id not in new]
            self._players[key] = message("players", players=changed, left=left)
        return self._players[key]

    def descriptions(
        self, last: NetSnapshot | None, snapshot: NetSnapshot, slots: tuple[int, ...]
    ) -> Descriptions:
        """`slots` lists one that has just come into view as `~slot`."""
        if (key := (self._key(last, snapshot), slots)) not in self._descriptions:
            self._descriptions[key] = _describe(last, snapshot, slots)
        return self._descriptions[key]

    def _key(self, last: NetSnapshot | None, snapshot: NetSnapshot) -> int:
        if snapshot.stamp != self._stamp:
            self._stamp, self._players, self._descriptions = snapshot.stamp, {}, {}
        return last.stamp if last else 0


def _describe(
    last: NetSnapshot | None, snapshot: NetSnapshot, slots: tuple[int, ...]
) -> Descriptions:
    vehicles, figures, planted, arrivals = [], [], [], []
    for slot in slots:
        old = last.entities[slot] if last and slot >= 0 else None
        entity = snapshot.entities[max(slot, ~slot)]
        if entity.vehicle is None:
            figures.append(entity.description)
            continue
        if old is None:
            arrivals.append(entity.vehicle)
        if old is None or old.description != entity.description:
            vehicles.append(entity.description)
        if entity.planted != (old.planted if old else ()):
            planted.append(message("planted", vehicle=entity.vehicle, planted=entity.planted))
    frames = [
        message("vehicles", vehicles=vehicles[first : first + VEHICLES_A_MESSAGE])
        for first in range(0, len(vehicles), VEHICLES_A_MESSAGE)
    ]
    if figures:
        frames.append(message("figures", figures=figures))
    return frames + planted, frozenset(arrivals)
