"""Moves damaged rows out of the database, each into a file of SQL that would put it back."""

from __future__ import annotations

import hashlib
import logging
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from motorpool.common.files import replace_file
from motorpool.common.text import printable

log = logging.getLogger("motorpool.storage")

DAMAGED_FOLDER = "damaged"


class DamagedRow(NamedTuple):
    # Such as "vehicle 7".
    what: str
    cause: str
    # Each is a table, a condition that selects rows of it, and the condition's parameter.
    rows: Sequence[tuple[str, str, Any]]


def set_aside(
    db: sqlite3.Connection, path: Path, damages: Sequence[DamagedRow], shown: str | None = None
) -> None:
    """Write damaged rows to files and then delete them, so that a crash loses nothing.

    `shown` is where the world is, if that is not the file at `path`.
    """
    folder = path.with_name(DAMAGED_FOLDER)
    earlier = sorted(file.name for file in folder.glob("*.sql"))
    if earlier:
        log.warning(
            "%s holds rows that were set aside as damaged: %s. Put each back, or delete it.",
            folder,
            ", ".join(earlier[:8] + ["and more"] * (len(earlier) > 8)),
        )
    if not damages:
        return
    files = [_write_out(db, folder, damage) for damage in damages]
    with db:
        db.execute("BEGIN IMMEDIATE")
        for damage in damages:
            for table, condition, parameter in damage.rows:
                db.execute(f"DELETE FROM {table} WHERE {condition}", (parameter,))
    for damage, file in zip(damages, files, strict=True):
        log.error(
            "%s: %s It was set aside in %s, which says how to put it back. The rest has loaded.",
            shown or path,
            _summary(damage),
            file,
        )


def _summary(damage: DamagedRow) -> str:
    return printable(f"{damage.what} is damaged: {damage.cause.rstrip('.')}.")


def _write_out(db: sqlite3.Connection, folder: Path, damage: DamagedRow) -> Path:
    lines = [
        f"-- {_summary(damage)}",
        "-- To put it back, mend it here and stop the server. Then, in the data folder, run",
        "--     sqlite3 motorpool.db < damaged/THIS_FILE",
        "-- and delete this file. On PostgreSQL, first run `motorpool database move sqlite`.",
    ]
    for table, condition, parameter in damage.rows:
        names = db.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall()
        # As bytes, since damaged text may not be UTF-8.
        columns = ", ".join(f"typeof({name}), CAST({name} AS BLOB)" for (name,) in names)
        for row in db.execute(f"SELECT {columns} FROM {table} WHERE {condition}", (parameter,)):
            values = ", ".join(map(_literal, row[::2], row[1::2]))
            lines.append(f"INSERT OR REPLACE INTO {table} VALUES ({values});")
    data = "\n".join([*lines, ""]).encode()
    stem = "-".join(re.findall("[a-z0-9]+", damage.what.lower()))[:80]
    file = folder / f"{stem}-{hashlib.sha256(data).hexdigest()[:8]}.sql"
    replace_file(file, data, mode=0o600)
    return file


def _literal(kind: str, data: bytes | None) -> str:
    data = data or b""
    text = data.decode(errors="surrogateescape")
    if kind == "blob":
        return f"X'{data.hex()}'"
    if kind != "text":
        return text or "NULL"
    if printable(text) != text:
        return f"CAST(X'{data.hex()}' AS TEXT)"
    return "'" + text.replace("'", "''") + "'"
