"""A database's whole contents as plain rows: the form in which it passes between back ends."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from typing import Any

Tables = dict[str, list[tuple[Any, ...]]]

# Each table's columns. The last is its value, and those before it are its key.
WORLD = {
    "meta": ("name", "value"),
    "players": ("id", "record"),
    "vehicles": ("id", "record"),
    "motion": ("vehicle", "state"),
    "imports": ("mark",),
    "plugin_data": ("vehicle", "plugin", "key", "value"),
}
# On PostgreSQL, all servers share these.
COMMUNITY = {
    "secrets": ("name", "value"),
    "player_data": ("player", "plugin", "key", "value"),
    "shared": ("plugin", "key", "value"),
}
COLUMNS = WORLD | COMMUNITY
# A store's keys keep their order.
ORDERED = ("plugin_data", "player_data", "shared")


def read_tables(db: sqlite3.Connection, names: Iterable[str] = COLUMNS) -> Tables:
    tables = {}
    for name in names:
        order = "rowid" if name in ORDERED else "1"
        query = f"SELECT {', '.join(COLUMNS[name])} FROM {name} ORDER BY {order}"
        tables[name] = db.execute(query).fetchall()
    return tables


def write_tables(db: sqlite3.Connection, tables: Tables) -> None:
    with db:
        for name, rows in tables.items():
            columns = COLUMNS[name]
            marks = ", ".join("?" * len(columns))
            db.executemany(f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({marks})", rows)


def missing_from(copy: Tables, original: Tables) -> list[str]:
    """The tables in which `copy` lacks a row of `original`, or has a store's keys out of order."""

    def is_whole(name: str) -> bool:
        wanted = set(rows := original[name])
        found = [row for row in copy[name] if row in wanted]
        return found == rows if name == "plugin_data" else len(found) == len(rows)

    return [name for name in original if not is_whole(name)]
