"""How the world's database and the history's archive both write."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from itertools import chain

JOURNAL_BYTES = 1 << 20

# Its values stay within the 999 that SQLite once allowed, for rows of up to 15.
_MOST_ROWS = 64


def limit_journal(db: sqlite3.Connection) -> None:
    """Copy the write-ahead log into the database, and start it over, at each `JOURNAL_BYTES`.

    A large transaction, or a reader that needs the old pages, makes it longer for a while. SQLite
    would keep that size for good.
    """
    (page_bytes,) = db.execute("PRAGMA page_size").fetchone()
    db.execute(f"PRAGMA wal_autocheckpoint = {JOURNAL_BYTES // page_bytes}")
    db.execute(f"PRAGMA journal_size_limit = {2 * JOURNAL_BYTES}")


def insert_rows(
    db: sqlite3.Connection, statement: str, row: str, rows: Sequence[Sequence[object]]
) -> None:
    """Insert in order. `statement` has {} where its values go, each of them written as `row`.

    Many rows go into a statement, since each has to win back the interpreter's lock from the tick.
    """
    start = 0
    while left := len(rows) - start:
        # Powers of two, so that the few statements stay prepared.
        count = min(1 << left.bit_length() - 1, _MOST_ROWS)
        values = list(chain.from_iterable(rows[start : start + count]))
        db.execute(statement.format(", ".join([row] * count)), values)
        start += count
