"""Keeps what players did, and what was done to their vehicles, long after the history's files."""

from __future__ import annotations

import heapq
import logging
import math
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from motorpool.common.rotating_files import create_private
from motorpool.history.entries import HistoryEntry
from motorpool.history.log_files import parsed
from motorpool.history.query import Query
from motorpool.storage.location import read_only_uri
from motorpool.storage.sqlite import insert_rows, limit_journal

log = logging.getLogger("motorpool.recorder")

ARCHIVE_FILE = "player-history.db"

_SETUP = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS actions (
        number INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        class INTEGER NOT NULL,
        vehicle INTEGER,
        player TEXT,
        owner TEXT,
        shared INTEGER, -- 1 if the entry names further vehicles or players
        entry TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS by_class ON actions (class, time);
    CREATE INDEX IF NOT EXISTS by_vehicle ON actions (vehicle) WHERE vehicle IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_player ON actions (player) WHERE player IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_owner ON actions (owner) WHERE owner IS NOT NULL;
    CREATE INDEX IF NOT EXISTS by_shared ON actions (shared) WHERE shared IS NOT NULL;
"""
# When room runs out, the class with the most rows loses its oldest.
_CLASSES = _AUTOMATIC, _ROUTINE, _HARM, _LOSS = range(4)
_HARMFUL = frozenset(("damage", "tire_damage", "siphon", "transfer", "trunk_change", "enter"))
_ROW = "(?, ?, ?, ?, ?, ?, ?, ?)"
_EXPIRY_SECONDS = 3600


def is_archived(entry: HistoryEntry) -> bool:
    """Whether it names a player. Most don't, so this finds out without making `entry.players`."""
    if entry.owner or entry.player or entry.damaged_by:
        return True
    for cause in entry.causes:
        if cause.player:
            return True
    values = entry.values
    return isinstance(values.get("owner"), str) or isinstance(values.get("previous"), str)


class ArchiveWriter:
    """For one thread at a time. A failed write is lost, and the next one tries again."""

    def __init__(self, data: Path, days: float, room: int) -> None:
        self.path = data / ARCHIVE_FILE
        self._seconds, self._room = days * 86_400, room
        self._db: sqlite3.Connection | None = None
        self._next_expiry = 0.0
        self._failing = False

    def write(self, entries: list[tuple[HistoryEntry, bytes]]) -> None:
        """Add entries, each with its JSON, and drop what is too old or too much."""
        if not entries and (time.time() < self._next_expiry or not self.path.exists()):
            return
        try:
            self._write([_row(*entry) for entry in entries])
            self._failing = False
        except (sqlite3.Error, OSError) as error:
            self.close()
            if not self._failing:
                log.warning("%s can't be written: %s. `why` will have a gap.", self.path, error)
            self._failing = True
            if type(error) is sqlite3.DatabaseError:
                with suppress(OSError):
                    self.path.replace(self.path.with_suffix(".damaged"))

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _write(self, rows: list[tuple[Any, ...]]) -> None:
        if self._db is None:
            if not self.path.exists():
                create_private(self.path).close()
            self._db = sqlite3.connect(self.path, check_same_thread=False)
            self._db.executescript(_SETUP)
            limit_journal(self._db)
        with self._db as db:
            insert_rows(db, "INSERT OR REPLACE INTO actions VALUES {}", _ROW, rows)
            if (now := time.time()) >= self._next_expiry:
                self._next_expiry = now + _EXPIRY_SECONDS
                expire = "DELETE FROM actions WHERE class = ? AND time < ?"
                db.executemany(expire, [(each, now - self._seconds) for each in _CLASSES])
            while _bytes_used(db) > self._room and _thin_out(db):
                pass


def last_archived(data: Path) -> int:
    return next((entry.number for entry in search_archive(data, Query())), 0)


def search_archive(data: Path, query: Query) -> Iterator[HistoryEntry]:
    """Entries that may match, newest first. One may come twice."""
    if not (path := data / ARCHIVE_FILE).exists():
        return
    try:
        with closing(sqlite3.connect(read_only_uri(path.resolve()), uri=True)) as db:
            found = [db.execute(*select) for select in _selects(query)]
            yield from parsed(line for _, line in heapq.merge(*found, reverse=True))
    except sqlite3.Error as error:
        log.warning("%s can't be read: %s. Older actions are left out.", path, error)


def _selects(query: Query) -> Iterable[tuple[str, list[Any]]]:
    """One statement for each index that may hold a match."""
    tests = {"number < ?": query.before, "time >= ?": query.since, "time <= ?": query.until}
    given: list[tuple[str, Any]]
    given = [(test, value) for test, value in tests.items() if abs(value) != math.inf]
    given += [("instr(entry, ?)", needle.decode()) for needle in query.needles]
    subjects = {"vehicle = ?": query.vehicle, "player = ?": query.player, "owner = ?": query.owner}
    named = [(test, value) for test, value in subjects.items() if value is not None]
    for index in [named[0], ("shared = ?", 1)] if named else [("?", 1)]:
        conditions, values = zip(index, *given, strict=True)
        select = "SELECT number, CAST(entry AS BLOB) FROM actions WHERE"
        yield f"{select} {' AND '.join(conditions)} ORDER BY number DESC", list(values)


def _row(entry: HistoryEntry, line: bytes) -> tuple[Any, ...]:
    shared = (
        entry.players - {entry.player}
        or entry.owners - {entry.owner}
        or any(isinstance(value, dict) and "vehicle" in value for value in entry.values.values())
    )
    subjects = entry.vehicle, entry.player, entry.owner, 1 if shared else None
    return entry.number, entry.time, _class_of(entry), *subjects, line.decode()


def _class_of(entry: HistoryEntry) -> int:
    if entry.ok and entry.action in ("explode", "destroy"):
        return _LOSS
    if entry.player is None and not any(cause.player for cause in entry.causes):
        return _AUTOMATIC
    return _HARM if entry.ok and entry.action in _HARMFUL else _ROUTINE


def _bytes_used(db: sqlite3.Connection) -> int:
    select = "SELECT (page_count - freelist_count) * page_size"
    pragmas = "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    return int(db.execute(f"{select} {pragmas}").fetchone()[0])


def _thin_out(db: sqlite3.Connection) -> bool:
    """Drop the oldest fiftieth of the largest class. False if there is nothing left to drop."""
    counts = db.execute("SELECT count(*), class FROM actions GROUP BY class").fetchall()
    if counts:
        count, largest = max(counts)
        oldest = "SELECT number FROM actions WHERE class = ? ORDER BY time LIMIT ?"
        db.execute(f"DELETE FROM actions WHERE number IN ({oldest})", (largest, count // 50 + 1))
    return bool(counts)
