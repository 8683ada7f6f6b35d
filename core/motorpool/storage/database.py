"""Opens, reads, writes and copies the SQLite database."""

from __future__ import annotations

import contextlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec

from motorpool.common.errors import FileError
from motorpool.common.files import replace_file, replacing
from motorpool.storage.damaged_rows import set_aside
from motorpool.storage.location import is_on_network_share, read_only_uri
from motorpool.storage.membership import refuse_empty_world
from motorpool.storage.reading import read_player_data, read_world
from motorpool.storage.rows import MOTION_BYTES, Batch, DataRow, SavedWorld
from motorpool.storage.schema import APPLICATION_ID, FORMAT_VERSION, MIGRATIONS
from motorpool.storage.sqlite import insert_rows, limit_journal
from motorpool.storage.tables import Tables, read_tables, write_tables

log = logging.getLogger("motorpool.storage")

DATABASE_FILE = "motorpool.db"
# With the two that SQLite keeps beside it, which must move with it.
DATABASE_FILES = (DATABASE_FILE, f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm")
# In a community's backup, the folder beside that file which has the other servers' worlds.
OTHER_WORLDS = "servers"

_SMALLEST_PAGE = 512
# SQLite would apply a leftover log to whatever file took the database's place.
_RESTORE = (
    f"It is left as it is. Move it away, with {DATABASE_FILE}-wal if there is one. "
    "Then put a backup in its place, or start a new world."
)
# One statement for all rows: `executemany` would wait for the interpreter's lock after each.
# An update overwrites a row in place, where a replacement would delete it first.
_WRITE_MOTIONS = f"""
    INSERT INTO motion
    SELECT value, substr(:rows, key * {MOTION_BYTES} + 1, {MOTION_BYTES}) FROM json_each(:ids)
    WHERE true ON CONFLICT (vehicle) DO UPDATE SET state = excluded.state
"""
_VEHICLE_TABLES = (("vehicles", "id"), ("motion", "vehicle"), ("plugin_data", "vehicle"))
_DATA_TABLES = (("plugin_data", "vehicle", int), ("player_data", "player", str))


class Database:
    """The open database. The server's thread reads it first, and then the writer takes it over.

    Players' data is read later, through a second connection that no write holds up.
    """

    joins_failed_saves = True

    def __init__(self, path: Path) -> None:
        self.path = path
        with _as_file_errors(path):
            if not database_exists(path):
                create(path)
            if (version := _check(path)) > FORMAT_VERSION:
                raise FileError(
                    path,
                    f"a newer motorpool saved it, in format {version}; this one reads up to "
                    f"{FORMAT_VERSION}. It is left as it is. Upgrade motorpool.",
                )
            if is_on_network_share(path.resolve()):
                log.warning(
                    "%s is on a network share, where SQLite's write-ahead log (WAL) isn't safe: "
                    "saves can be lost or corrupted. Move the server folder to a local disk.",
                    path,
                )
            # SQLite would open a file that it can't write to, and fail only at the first save.
            os.close(os.open(path, os.O_RDWR))
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            try:
                if self._db.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    # A kill during the switch would leave a journal that `_check` can't roll back.
                    self._db.execute("PRAGMA journal_mode = MEMORY")
                    self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = FULL")
                limit_journal(self._db)
                _migrate(self._db)
                self._reader = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            except BaseException:
                self._db.close()
                raise

    def read(self) -> SavedWorld:
        """Read the world. Damaged rows are moved out of the database, and named in the log."""
        with _as_file_errors(self.path):
            world, damages = read_world(self._db)
            set_aside(self._db, self.path, damages)
            world.player_data = self._read_player_data
            return world

    def _read_player_data(self, player: str) -> list[DataRow]:
        with _as_file_errors(self.path):
            return read_player_data(self._reader, player)

    def read_secrets(self) -> dict[str, str]:
        with _as_file_errors(self.path):
            return dict(self._db.execute("SELECT name, value FROM secrets"))

    def read_tables(self) -> Tables:
        with _as_file_errors(self.path):
            return read_tables(self._db)

    def write(self, batch: Batch) -> None:
        """Write a batch in one transaction."""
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
        self._reader.close()
        self._db.close()

    def _write(self, batch: Batch) -> None:
        db = self._db
        db.execute(
            "INSERT OR REPLACE INTO meta VALUES ('now', ?), ('last_vehicle_id', ?)",
            (batch.now, batch.last_vehicle_id),
        )
        for moved, rows in batch.motions:
            db.execute(_WRITE_MOTIONS, {"ids": msgspec.json.encode(moved).decode(), "rows": rows})
        for table, records in (("players", batch.players), ("vehicles", batch.vehicles)):
            insert_rows(
                db,
                f"INSERT INTO {table} VALUES {{}}"
                " ON CONFLICT (id) DO UPDATE SET record = excluded.record",
                "(?, CAST(? AS TEXT))",
                [row for row in records.items() if row[1] is not None],
            )
        for table, column, id_type in _DATA_TABLES if batch.data else ():
            data = [(key, value) for key, value in batch.data.items() if type(key[1]) is id_type]
            insert_rows(
                db,
                f"INSERT INTO {table} (plugin, {column}, key, value) VALUES {{}}"
                f" ON CONFLICT ({column}, plugin, key) DO UPDATE SET value = excluded.value",
                "(?, ?, ?, CAST(? AS TEXT))",
                [(*key, value) for key, value in data if value is not None],
            )
            db.executemany(
                f"DELETE FROM {table} WHERE plugin = ? AND {column} = ? AND key = ?",
                [key for key, value in data if value is None],
            )
        insert_rows(
            db,
            "INSERT INTO shared VALUES {}"
            " ON CONFLICT (plugin, key) DO UPDATE SET value = excluded.value",
            "(?, ?, CAST(? AS TEXT))",
            [(*key, value) for key, value in batch.shared.items()],
        )
        for name, secret in batch.secrets.items():
            db.execute("DELETE FROM secrets WHERE name = ?", (name,))
            if secret is not None:
                db.execute("INSERT INTO secrets VALUES (?, ?)", (name, secret))
        if batch.import_marks:
            marks = msgspec.json.encode(batch.import_marks).decode()
            db.execute("INSERT OR IGNORE INTO imports SELECT value FROM json_each(?)", (marks,))
        if gone := [id for id, record in batch.vehicles.items() if record is None]:
            ids = (msgspec.json.encode(gone).decode(),)
            for table, column in _VEHICLE_TABLES:
                where = f"{column} IN (SELECT value FROM json_each(?))"
                db.execute(f"DELETE FROM {table} WHERE {where}", ids)


def back_up(path: Path, target: Path) -> None:
    """Copy the database as of its latest transaction. A server may be writing to it."""
    if not database_exists(path):
        raise FileError(path, "there is no database yet. Run the server once first.")
    with _as_file_errors(path):
        _check(path)
    try:
        with replacing(target) as scratch, _reading(path) as db:
            db.execute("VACUUM INTO ?", (str(scratch.absolute()),))
    except sqlite3.Error as error:
        problem = f"can't be written: {error}. Check the path and the free space."
        raise FileError(target, problem) from None


def database_exists(path: Path) -> bool:
    """False for a new world. Raises FileError if there are signs of one that has gone."""
    with _as_file_errors(path):
        if path.exists():
            return True
        if _has_log(path):
            raise FileError(
                path,
                f"the database is missing, but its latest saves are still in {path.name}-wal. "
                f"Put the database back. Or move {path.name}-wal away, and then put a backup in "
                "place or start a new world.",
            )
        refuse_empty_world(path.parent, "the settings name no database")
        return False


def _has_log(path: Path) -> bool:
    wal = Path(f"{path.resolve()}-wal")
    return wal.exists() and wal.stat().st_size > 0


def in_memory(tables: Tables) -> sqlite3.Connection:
    _migrate(db := sqlite3.connect(":memory:"))
    write_tables(db, tables)
    return db


def create(path: Path, tables: Tables | None = None) -> None:
    """Create the file atomically, so that an empty one is always a damaged one."""
    with contextlib.closing(in_memory(tables or {})) as db:
        # It holds players' keys, and SQLite gives its other files the same mode.
        replace_file(path, db.serialize(), mode=0o600)


def _migrate(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(
            f"BEGIN; {script} PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {number}; COMMIT;"
        )


def _check(path: Path) -> int:
    """Check the file without writing to it, and return its format number."""
    size = path.stat().st_size
    # Before SQLite sees it, which would take it for a new database and delete its log.
    if size < _SMALLEST_PAGE:
        raise sqlite3.DatabaseError(f"it is cut short, to {size} bytes" if size else "it is empty")
    with _reading(path) as db:
        (application,) = db.execute("PRAGMA application_id").fetchone()
        if db.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
            raise sqlite3.DatabaseError("it is empty")
        if application != APPLICATION_ID:
            raise FileError(path, f"this is another program's database. {_RESTORE}")
        # SQLite reads the missing end of a page as zeros, and its own check may let those pass.
        if size % db.execute("PRAGMA page_size").fetchone()[0] and not _has_log(path):
            raise sqlite3.DatabaseError(f"it is cut short, to {size} bytes")
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.rpartition("\n")[2])
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        return version


def _reading(path: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(read_only_uri(path.resolve()), uri=True))


@contextlib.contextmanager
def _as_file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, ValueError) as error:
        # SQLite calls a missing table an operational error too, but gives it the generic code.
        is_generic = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
        if isinstance(error, OSError | sqlite3.OperationalError) and not is_generic:
            problem = f"can't be opened: {error}. Check its permissions and the disk's free space."
        else:
            problem = f"the database is corrupt: {error}. {_RESTORE}"
        raise FileError(path, problem) from None
