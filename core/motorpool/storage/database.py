"""Opens, reads, writes and copies the database."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path

import msgspec

from motorpool.common.errors import FileError
from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.records import Motion, PlayerRecord, SavedVehicle, VehicleRecord
from motorpool.storage.rows import MOTION_BYTES, NO_VEHICLE, Batch, SavedWorld
from motorpool.storage.schema import APPLICATION_ID, FORMAT_VERSION, MIGRATIONS

DATABASE_FILE = "motorpool.db"

_MOTION = struct.Struct("<13d")
_UNDECODABLE = (msgspec.MsgspecError, struct.error, TypeError, ValueError)
# SQLite would apply a leftover log to whatever file took the database's place.
_RESTORE = (
    f"It is left as it is. Move it away, with {DATABASE_FILE}-wal if there is one. "
    "Then put a backup in its place, or start a new world."
)
# One statement for all rows: `executemany` would wait for the interpreter's lock after each.
_WRITE_MOTIONS = f"""
    INSERT OR REPLACE INTO motion
    SELECT value, substr(:rows, key * {MOTION_BYTES} + 1, {MOTION_BYTES}) FROM json_each(:ids)
"""


class Database:
    """One thread uses it at a time: the server's to read, and from then on the writer's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _as_file_errors(path):
            version = _checked_version(path) if path.exists() else 0
            # It holds players' keys, and SQLite gives its other files the same mode.
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = FULL")
                for number, script in enumerate(MIGRATIONS[version:], version + 1):
                    self._db.executescript(
                        f"BEGIN; {script} PRAGMA application_id = {APPLICATION_ID};"
                        f"PRAGMA user_version = {number}; COMMIT;"
                    )
            except BaseException:
                self._db.close()
                raise

    def read(self) -> SavedWorld:
        with _as_file_errors(self.path):
            return _read_world(self._db)

    def read_secrets(self) -> dict[str, str]:
        with _as_file_errors(self.path):
            return dict(self._db.execute("SELECT name, value FROM secrets"))

    def write(self, batch: Batch) -> None:
        """All of it, or none."""
        db = self._db
        try:
            db.execute("BEGIN IMMEDIATE")
            self._write(batch)
            db.execute("COMMIT")
        except Exception as error:
            with contextlib.suppress(sqlite3.Error):
                db.execute("ROLLBACK")
            problem = f"can't be saved: {error}. Check the disk's free space and permissions."
            raise FileError(self.path, problem) from None

    def close(self) -> None:
        self._db.close()

    def _write(self, batch: Batch) -> None:
        db = self._db
        db.execute(
            "INSERT OR REPLACE INTO meta VALUES ('now', ?), ('last_vehicle_id', ?)",
            (batch.now, batch.last_vehicle_id),
        )
        for ids, rows in batch.motions:
            db.execute(_WRITE_MOTIONS, {"ids": msgspec.json.encode(ids).decode(), "rows": rows})
        db.executemany(
            "INSERT OR REPLACE INTO players VALUES (?, CAST(? AS TEXT))", batch.players.items()
        )
        db.executemany(
            "INSERT OR REPLACE INTO vehicles VALUES (?, CAST(? AS TEXT))",
            [row for row in batch.vehicles.items() if row[1] is not None],
        )
        db.executemany(
            "INSERT INTO plugin_data (plugin, vehicle, key, value)"
            " VALUES (?, ?, ?, CAST(? AS TEXT))"
            " ON CONFLICT (vehicle, plugin, key) DO UPDATE SET value = excluded.value",
            [(*key, value) for key, value in batch.data.items() if value is not None],
        )
        db.executemany(
            "DELETE FROM plugin_data WHERE plugin = ? AND vehicle = ? AND key = ?",
            [key for key, value in batch.data.items() if value is None],
        )
        for name, secret in batch.secrets.items():
            db.execute("DELETE FROM secrets WHERE name = ?", (name,))
            if secret is not None:
                db.execute("INSERT INTO secrets VALUES (?, ?)", (name, secret))
        if batch.import_marks:
            marks = msgspec.json.encode(batch.import_marks).decode()
            db.execute("INSERT OR IGNORE INTO imports SELECT value FROM json_each(?)", (marks,))
        gone = [(id,) for id, record in batch.vehicles.items() if record is None]
        db.executemany("DELETE FROM vehicles WHERE id = ?", gone)
        db.executemany("DELETE FROM motion WHERE vehicle = ?", gone)
        db.executemany("DELETE FROM plugin_data WHERE vehicle = ?", gone)


def back_up(path: Path, target: Path) -> None:
    """Copy the database as of its latest transaction. A server may be writing to it."""
    if not path.exists():
        raise FileError(path, "there is no database yet. Run the server once first.")
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(scratch, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
        with _reading(path) as db:
            db.execute("VACUUM INTO ?", (str(scratch),))
        scratch.replace(target)
    except (OSError, sqlite3.Error) as error:
        problem = f"can't be written: {error}. Check the path and the free space."
        raise FileError(target, problem) from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def motion_bytes(motion: Motion) -> bytes:
    pose = (*motion.position, *motion.rotation, *motion.velocity)
    return _MOTION.pack(*pose, motion.road_position, motion.fuel, motion.battery)


def _motion_from(data: bytes) -> Motion:
    values = _MOTION.unpack(data)
    return Motion(
        position=Vec3(*values[:3]),
        rotation=Quat(*values[3:7]),
        velocity=Vec3(*values[7:10]),
        road_position=values[10],
        fuel=values[11],
        battery=values[12],
    )


def _read_world(db: sqlite3.Connection) -> SavedWorld:
    meta = dict(db.execute("SELECT name, value FROM meta"))
    record_from = msgspec.json.Decoder(VehicleRecord).decode
    vehicles = [
        SavedVehicle(record_from(record), _motion_from(state))
        for record, state in db.execute(
            "SELECT record, state FROM vehicles LEFT JOIN motion ON vehicle = id ORDER BY id"
        )
    ]
    players = [
        msgspec.json.decode(record, type=PlayerRecord)
        for (record,) in db.execute("SELECT record FROM players")
    ]
    data = db.execute(
        "SELECT plugin, vehicle, key, CAST(value AS BLOB) FROM plugin_data"
        " WHERE vehicle = ? OR vehicle IN (SELECT id FROM vehicles) ORDER BY rowid",
        (NO_VEHICLE,),
    )
    return SavedWorld(
        now=float(meta.get("now", 0.0)),
        last_vehicle_id=int(meta.get("last_vehicle_id", 0)),
        vehicles=vehicles,
        players=players,
        data={(plugin, vehicle, key): value for plugin, vehicle, key, value in data},
        import_marks={mark for (mark,) in db.execute("SELECT mark FROM imports")},
    )


def _checked_version(path: Path) -> int:
    """Look without writing, so that a file which we refuse stays as it is."""
    with _reading(path) as db:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        is_blank = db.execute("SELECT 1 FROM sqlite_master").fetchone() is None
        if application != APPLICATION_ID and not (is_blank and version == 0):
            raise FileError(path, f"this is another program's database. {_RESTORE}")
        if version > FORMAT_VERSION:
            raise FileError(
                path,
                f"a newer motorpool saved it, in format {version}; this one reads up to "
                f"{FORMAT_VERSION}. It is left as it is. Upgrade motorpool.",
            )
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.rpartition("\n")[2])
        return version


def _reading(path: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True))


@contextlib.contextmanager
def _as_file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, *_UNDECODABLE) as error:
        # SQLite calls a missing table an operational error too, but gives it the generic code.
        is_generic = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
        if isinstance(error, OSError | sqlite3.OperationalError) and not is_generic:
            problem = f"can't be opened: {error}. Check its permissions and the disk's free space."
        else:
            problem = f"the database is corrupt: {error}. {_RESTORE}"
        raise FileError(path, problem) from None
