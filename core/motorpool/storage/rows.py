"""What is read from the database, and what is written to it."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import Struct

from motorpool.common.errors import FileError
from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.state.records import Motion, PlayerRecord, SavedVehicle

# What a store is about: a vehicle's id, a player's id, or `NO_VEHICLE` for `ctx.store`.
Subject = int | str
# Plugin, subject and key.
DataKey = tuple[str, Subject, str]
# The same, and the value as JSON.
DataRow = tuple[str, Subject, str, bytes]
# A plugin and a key of its `ctx.shared`.
SharedKey = tuple[str, str]

NO_VEHICLE = 0
# After a plugin's name, it names the store in which a player's mail for that plugin waits.
MAIL = "/mail"


class Unreachable(FileError):
    """The database doesn't answer, or lets nobody in. It may later."""


class LeaseLost(FileError):
    """This process may never write again. Only a new one can go on, from the last save."""


class SavedWorld(Struct, kw_only=True):
    now: float = 0.0
    last_vehicle_id: int = 0
    vehicles: list[SavedVehicle] = []
    players: list[PlayerRecord] = []
    data: dict[DataKey, bytes] = {}
    import_marks: set[str] = set()
    # Reads one player's rows, which are not in `data` as most players are not needed in a run.
    player_data: Callable[[str], list[DataRow]] = lambda player: []
    shared: dict[SharedKey, bytes] = {}
    # In a community, the players whose data is on this server. A lone server has everyone's.
    held: list[str] | None = None


@dataclass(slots=True)
class Batch:
    """One transaction. Values are encoded already, and None deletes a row."""

    now: float
    last_vehicle_id: int
    vehicles: dict[int, bytes | None] = field(default_factory=dict)
    # Each is a list of ids, and their motions end to end.
    motions: list[tuple[list[int], bytes]] = field(default_factory=list)
    players: dict[str, bytes] = field(default_factory=dict)
    data: dict[DataKey, bytes | None] = field(default_factory=dict)
    secrets: dict[str, str | None] = field(default_factory=dict)
    import_marks: set[str] = field(default_factory=set)
    shared: dict[SharedKey, bytes] = field(default_factory=dict)
    # The players whom other servers may hold once this is written.
    released: set[str] = field(default_factory=set)
    # Its place among the batches of this run.
    number: int = 0

    def absorb(self, later: Batch) -> None:
        """Become the one transaction that has the effect of both."""
        self.now, self.last_vehicle_id = later.now, later.last_vehicle_id
        self.number = later.number
        self.vehicles.update(later.vehicles)
        self.players.update(later.players)
        self.data.update(later.data)
        self.secrets.update(later.secrets)
        self.shared.update(later.shared)
        self.import_marks |= later.import_marks
        self.released |= later.released
        self.motions += later.motions
        if len(self.motions) > _MAX_MOTION_RUNS:
            self.motions = [latest_motions(self.motions)]


# Position, rotation, velocity, road position, fuel and charge, as little-endian doubles.
_MOTION = struct.Struct("<13d")
MOTION_BYTES = _MOTION.size
_MAX_MOTION_RUNS = 16


def motion_bytes(motion: Motion) -> bytes:
    pose = (*motion.position, *motion.rotation, *motion.velocity)
    return _MOTION.pack(*pose, motion.road_position, motion.fuel, motion.battery)


def motion_from(data: bytes) -> Motion:
    values = _MOTION.unpack(data)
    return Motion(
        position=Vec3(*values[:3]),
        rotation=Quat(*values[3:7]),
        velocity=Vec3(*values[7:10]),
        road_position=values[10],
        fuel=values[11],
        battery=values[12],
    )


def latest_motions(runs: list[tuple[list[int], bytes]]) -> tuple[list[int], bytes]:
    """Keep each vehicle's latest motion only, so that failed saves don't pile up in memory."""
    if len(runs) < 2:
        return runs[0] if runs else ([], b"")
    import numpy as np

    ids = np.concatenate([np.array(ids, np.int64) for ids, _ in runs])[::-1]
    rows = np.frombuffer(b"".join(data for _, data in runs), f"V{MOTION_BYTES}")[::-1]
    kept, places = np.unique(ids, return_index=True)
    return kept.tolist(), rows[places].tobytes()
