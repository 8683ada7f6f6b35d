"""Reads the saved world row by row, so that a damaged row costs no other."""

from __future__ import annotations

import logging
import sqlite3
import struct
from collections.abc import Iterable, Iterator

import msgspec

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.text import printable
from motorpool.manager.state.player_table import PlayerTable
from motorpool.manager.state.records import PlayerRecord, SavedVehicle, VehicleRecord
from motorpool.storage.damaged_rows import DamagedRow
from motorpool.storage.rows import NO_VEHICLE, DataKey, DataRow, SavedWorld, SharedKey, motion_from
from motorpool.storage.validation import check_player, check_vehicle

log = logging.getLogger("motorpool.storage")

_DAMAGED = (MotorpoolError, msgspec.MsgspecError, RecursionError, ValueError)


def read_world(db: sqlite3.Connection) -> tuple[SavedWorld, list[DamagedRow]]:
    """The world without its damaged rows, and those. Raises ValueError if the clock is damaged."""
    meta = dict(db.execute("SELECT name, value FROM meta"))
    try:
        now = validation.non_negative(meta.get("now", 0.0), "its clock")
        last_id = validation.whole(meta.get("last_vehicle_id", 0), "its last vehicle id")
    except MotorpoolError as error:
        raise ValueError(str(error).rstrip(".")) from None
    damages: list[DamagedRow] = []
    players = _read_players(db, damages)
    vehicles = _read_vehicles(db, players, damages)
    world = SavedWorld(
        now=now,
        last_vehicle_id=last_id,
        vehicles=list(vehicles.values()),
        players=players,
        data=_read_data(db, {NO_VEHICLE, *vehicles}, damages),
        import_marks={mark for (mark,) in db.execute("SELECT mark FROM imports")},
        shared=_read_shared(db, damages),
    )
    damages += _damaged_player_data(db)
    return world, damages


def read_player_data(db: sqlite3.Connection, player: str) -> list[DataRow]:
    """Every plugin's rows for one player. A damaged one is left out, and stays in the database."""
    rows: list[DataRow] = []
    for plugin, key, value in db.execute(
        "SELECT CAST(plugin AS BLOB), CAST(key AS BLOB), CAST(value AS BLOB)"
        " FROM player_data WHERE player = ? ORDER BY rowid",
        (player,),
    ):
        try:
            msgspec.json.decode(value)
            rows.append((plugin.decode(), player, key.decode(), value))
        except _DAMAGED as error:
            what = _key_of(key, plugin, f"data for {player}")
            log.error("%s", printable(f"In player_data, {what} is damaged, and left out: {error}"))
    return rows


def _damaged_player_data(db: sqlite3.Connection) -> Iterator[DamagedRow]:
    """SQLite finds these itself, so that a start decodes no player's data."""
    for row, player, plugin, key in db.execute(
        "SELECT rowid, CAST(player AS BLOB), CAST(plugin AS BLOB), CAST(key AS BLOB)"
        " FROM player_data WHERE NOT json_valid(CAST(value AS TEXT))"
    ):
        what = _key_of(key, plugin, f"data for {_shown(player)}")
        yield DamagedRow(what, "it is not JSON", [("player_data", "rowid = ?", row)])


def _read_players(db: sqlite3.Connection, damages: list[DamagedRow]) -> list[PlayerRecord]:
    players, decode = [], msgspec.json.Decoder(PlayerRecord).decode
    for id, data in db.execute("SELECT CAST(id AS BLOB), CAST(record AS BLOB) FROM players"):
        try:
            check_player(id.decode(), record := decode(data))
            players.append(record)
        except _DAMAGED as error:
            rows = [("players", "CAST(id AS BLOB) = ?", id)]
            damages.append(DamagedRow(f"player {_shown(id)}", str(error), rows))
    return players


def _read_vehicles(
    db: sqlite3.Connection, players: Iterable[PlayerRecord], damages: list[DamagedRow]
) -> dict[int, SavedVehicle]:
    vehicles: dict[int, SavedVehicle] = {}
    decode = msgspec.json.Decoder(VehicleRecord).decode
    known, strangers = {None, *(player.id for player in players)}, PlayerTable("", [])
    for id, data, state in db.execute(
        "SELECT id, CAST(record AS BLOB), CAST(state AS BLOB)"
        " FROM vehicles LEFT JOIN motion ON vehicle = id ORDER BY id"
    ):
        try:
            record, motion = decode(data), motion_from(state or b"")
            check_vehicle(id, record, motion)
            if record.owner not in known:
                strangers.known(record.owner or "")
            _check_towing(record, vehicles)
            vehicles[id] = SavedVehicle(record, motion)
        except struct.error:
            damages.append(_damaged_vehicle(id, "its row in motion is missing or the wrong size"))
        except _DAMAGED as error:
            damages.append(_damaged_vehicle(id, str(error)))
    return vehicles


def _check_towing(record: VehicleRecord, earlier: dict[int, SavedVehicle]) -> None:
    tower = record.towed_by
    while tower in earlier:
        tower = earlier[tower].record.towed_by
    if tower == record.id:
        raise ValueError("it is towed by itself, or by a vehicle that it tows")


def _damaged_vehicle(id: int, cause: str) -> DamagedRow:
    rows = [("vehicles", "id = ?", id), ("motion", "vehicle = ?", id)]
    if id != NO_VEHICLE:
        rows.append(("plugin_data", "vehicle = ?", id))
    return DamagedRow(f"vehicle {id}", cause, rows)


def _read_data(
    db: sqlite3.Connection, vehicles: set[int], damages: list[DamagedRow]
) -> dict[DataKey, bytes]:
    data, decode = {}, msgspec.json.Decoder().decode
    for row, plugin, vehicle, key, value in db.execute(
        "SELECT rowid, CAST(plugin AS BLOB), vehicle, CAST(key AS BLOB), CAST(value AS BLOB)"
        " FROM plugin_data WHERE typeof(vehicle) = 'integer' ORDER BY rowid"
    ):
        if vehicle not in vehicles:
            continue
        try:
            decode(value)
            data[plugin.decode(), vehicle, key.decode()] = value
        except _DAMAGED as error:
            store = "store" if vehicle == NO_VEHICLE else f"data for vehicle {vehicle}"
            what = _key_of(key, plugin, store)
            damages.append(DamagedRow(what, str(error), [("plugin_data", "rowid = ?", row)]))
    return data


def _read_shared(db: sqlite3.Connection, damages: list[DamagedRow]) -> dict[SharedKey, bytes]:
    values = {}
    for row, plugin, key, value in db.execute(
        "SELECT rowid, CAST(plugin AS BLOB), CAST(key AS BLOB), CAST(value AS BLOB) FROM shared"
    ):
        try:
            msgspec.json.decode(value)
            values[plugin.decode(), key.decode()] = value
        except _DAMAGED as error:
            what = _key_of(key, plugin, "shared values")
            damages.append(DamagedRow(what, str(error), [("shared", "rowid = ?", row)]))
    return values


def _key_of(key: bytes, plugin: bytes, store: str) -> str:
    return f'the key "{_shown(key)}" of {_shown(plugin)}\'s {store}'


def _shown(text: bytes) -> str:
    return text.decode(errors="replace")[:80]
