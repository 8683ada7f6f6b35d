"""Copies whole worlds, and what they share, out of PostgreSQL and into it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import MsgspecError, json, structs

from motorpool.manager.state.records import PlayerRecord
from motorpool.storage.directory import PROFILE, Profile, profile_from
from motorpool.storage.postgres.connection import Connection, escaped, unescaped, value_of
from motorpool.storage.tables import COLUMNS, COMMUNITY, ORDERED, WORLD, Tables

Row = tuple[Any, ...]


@contextmanager
def snapshot(db: Connection) -> Iterator[None]:
    """All that is read inside is of one moment, whatever running servers save meanwhile."""
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def stop_all_writes(db: Connection) -> None:
    """Until the transaction ends. All servers queue behind this lock, so it doesn't wait long."""
    db.execute("SET LOCAL lock_timeout = '3s'; LOCK TABLE servers IN EXCLUSIVE MODE")


def server_names(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM servers ORDER BY name")]


def running_servers(db: Connection, but_for: str) -> list[str]:
    """Those that have a lease, apart from one that the owner `but_for` has left behind."""
    query = "SELECT name FROM servers WHERE owner <> %s AND NOT has_expired(renewed) ORDER BY 1"
    return [name for (name,) in db.execute(query, (but_for,))]


def read_world(db: Connection, server: str) -> Tables:
    tables = {name: _select(db, name, "WHERE server = %s", server) for name in WORLD}
    tables["meta"] = [(name, json.decode(value)) for name, value in tables["meta"]]
    return tables


def read_directory(db: Connection) -> dict[str, str]:
    query = "SELECT name, value FROM directory WHERE value IS NOT NULL ORDER BY name"
    return dict(db.execute(query).fetchall())


def read_players(db: Connection, players: list[str]) -> list[Row]:
    return _select(db, "player_data", "WHERE player = ANY (%s)", players)


def read_all(db: Connection, server: str) -> Tables:
    """A world with all that the community shares, as a lone server's file holds them."""
    tables, directory = read_world(db, server), read_directory(db)
    tables["players"] = with_profiles(tables["players"], directory)
    tables["secrets"] = [row for row in directory.items() if not row[0].startswith(PROFILE)]
    return tables | {name: _select(db, name) for name in ("player_data", "shared")}


def with_profiles(players: list[Row], directory: dict[str, str]) -> list[Row]:
    """A world's records with the community's names and groups, and one for each it has not met."""
    records: dict[str, str] = dict(players)
    decode = json.Decoder(PlayerRecord).decode
    for name, value in directory.items():
        if (id := name.removeprefix(PROFILE)) != name:
            # A damaged record stays as it is, and reading the world sets it aside.
            with suppress(MsgspecError):
                if profile_from(records.get(id, '{"name":""}')) != (profile := profile_from(value)):
                    old = decode(records[id]) if id in records else PlayerRecord(id=id, name="")
                    new = structs.replace(old, **structs.asdict(profile))
                    records[id] = json.encode(new).decode()
    return sorted(records.items())


def write_world(db: Connection, server: str, tables: Tables) -> None:
    """Put these in the place of the server's world."""
    db.execute("INSERT INTO servers (name) VALUES (%s) ON CONFLICT DO NOTHING", (server,))
    meta = [(name, json.encode(value).decode()) for name, value in tables["meta"]]
    for name in WORLD:
        db.execute(f"DELETE FROM {name} WHERE server = %s".encode(), (server,))
        rows = _converted(name, meta if name == "meta" else tables[name], escaped)
        _copy(db, name, (*COLUMNS[name], "server"), ((*row, server) for row in rows))


def add_to_community(db: Connection, tables: Tables) -> None:
    """Add a file's players, keys and shared values. What is there already stays."""
    entries = dict(tables["secrets"])
    for id, record in tables["players"]:
        with suppress(MsgspecError):
            entries[PROFILE + id] = str(json.decode(record, type=Profile))
    db.execute("DELETE FROM directory WHERE value IS NULL AND name = ANY (%s)", (list(entries),))
    for name in COMMUNITY:
        table, columns = "directory" if name == "secrets" else name, ", ".join(COLUMNS[name])
        rows = entries.items() if name == "secrets" else _converted(name, tables[name], escaped)
        db.execute(f"CREATE TEMP TABLE new AS SELECT {columns} FROM {table} LIMIT 0".encode())
        db.execute("ALTER TABLE new ADD COLUMN place bigserial")
        _copy(db, "new", COLUMNS[name], rows)
        db.execute(
            f"INSERT INTO {table} ({columns}) SELECT {columns} FROM new ORDER BY place"
            f" ON CONFLICT DO NOTHING; DROP TABLE new; ANALYZE {table}".encode()
        )
    db.execute("NOTIFY motorpool")


def remove_world(db: Connection, server: str) -> None:
    """With the last world goes all that the worlds shared."""
    db.execute("DELETE FROM servers WHERE name = %s", (server,))
    if not value_of(db, "SELECT EXISTS (SELECT FROM servers)"):
        db.execute("DELETE FROM directory; DELETE FROM player_data; DELETE FROM shared")


def _select(db: Connection, table: str, where: str = "", *parameters: Any) -> list[Row]:
    order = "rowid" if table in ORDERED else "1"
    query = f"SELECT {', '.join(COLUMNS[table])} FROM {table} {where} ORDER BY {order}"
    return _converted(table, db.execute(query.encode(), parameters).fetchall(), unescaped)


def _converted(table: str, rows: list[Row], convert: Callable[[str], str]) -> list[Row]:
    if table not in ORDERED:
        return rows
    return [(*rest, convert(plugin), convert(key), value) for *rest, plugin, key, value in rows]


def _copy(db: Connection, table: str, columns: Iterable[str], rows: Iterable[Row]) -> None:
    with db.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN".encode()) as copy:
        for row in rows:
            copy.write_row(row)
