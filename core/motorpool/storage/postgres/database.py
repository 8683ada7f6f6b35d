"""One server's world in PostgreSQL: its lease, its first read and its saves."""

from __future__ import annotations

import secrets
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg
from msgspec import json

from motorpool.common.errors import FileError
from motorpool.storage.damaged_rows import set_aside
from motorpool.storage.database import DATABASE_FILE, in_memory
from motorpool.storage.membership import note_membership, refuse_empty_world
from motorpool.storage.postgres import tables
from motorpool.storage.postgres.connection import Address, Connection, escaped, value_of
from motorpool.storage.postgres.lease import take_lease
from motorpool.storage.postgres.link import Link
from motorpool.storage.reading import read_world
from motorpool.storage.rows import MAIL, Batch, SavedWorld, latest_motions
from motorpool.storage.tables import WORLD, read_tables


class PostgresDatabase:
    """Making it takes the lease, and `link` keeps that until it is closed."""

    # A save whose answer was lost may have been made, so it is only ever repeated as it was.
    joins_failed_saves = False

    def __init__(self, url: str, server: str, data: Path) -> None:
        self.address = address = Address(url)
        self._data, self._saved = data, 0
        self._db: Connection | None = None
        with address.opened(create=True) as db:
            check_world_is_there(db, address, server, data)
            self._lease = take_lease(db, address, server, data)
            # All servers hash an address alike, so that its ban holds on each.
            db.execute(
                "INSERT INTO directory VALUES ('addresses', %s) ON CONFLICT DO NOTHING",
                (secrets.token_hex(32),),
            )
            self.link = Link(address, self._lease, value_of(db, "SELECT pg_current_snapshot()"))
            try:
                self.membership = note_membership(data, server)
                with tables.snapshot(db):
                    self._directory = tables.read_directory(db)
                    self._world = tables.read_world(db, server)
            except BaseException:
                self.close()
                raise

    def read(self) -> SavedWorld:
        """Read the world, once, as a file is read. It holds no player yet."""
        rows, self._world = self._world, {}
        rows["players"] = tables.with_profiles(rows["players"], self._directory)
        with closing(in_memory(rows)) as copy:
            try:
                world, damages = read_world(copy)
            except ValueError as error:
                problem = f"the world is corrupt: {error}. Restore a backup."
                raise FileError(str(self.address), problem) from None
            set_aside(copy, self._data / DATABASE_FILE, damages, shown=str(self.address))
            if damages:
                with self.address.opened() as db, db.transaction():
                    db.execute("SELECT renew_lease(%s, %s)", self._lease)
                    tables.write_world(db, self._lease.server, read_tables(copy, WORLD))
        world.held = []
        return world

    def read_secrets(self) -> dict[str, str]:
        return self._directory

    def write(self, batch: Batch) -> None:
        """Write a batch in one transaction, and one round trip."""
        moved, motions = latest_motions(batch.motions)
        rows = json.encode({"moved": moved, **_rows_of(batch)}).decode()
        arguments = *self._lease, self._saved, batch.number, rows, motions
        with self.address.errors():
            # It may have been cut long ago, or have begun while the database was read-only.
            if self._db is not None:
                with suppress(psycopg.Error):
                    return self._save(self._db, arguments, batch.number)
                self._db.close()
                self._db = None
            self._db = self.address.connect()
            return self._save(self._db, arguments, batch.number)

    def close(self) -> None:
        self.link.close()
        if self._db is not None:
            self._db.close()
        # If this fails, the lease runs out by itself.
        with suppress(psycopg.Error), self.address.connect() as db:
            db.execute("SELECT end_lease(%s, %s)", self._lease)

    def _save(self, db: Connection, arguments: tuple[Any, ...], number: int) -> None:
        db.execute("SELECT save(%s, %s, %s, %s, %s, %b)", arguments)
        self._saved = number


def check_world_is_there(db: Connection, address: Address, server: str, data: Path) -> None:
    """An owner who edits [database] by hand must not find their world empty."""
    if address.format_of(db) and server in tables.server_names(db):
        return
    if (file := data / DATABASE_FILE).exists():
        raise FileError(
            file,
            f'this world is not in {address}, which has no server "{server}". Bring it there '
            "with `motorpool database move URL`, or move the file away to start a new one.",
        )
    refuse_empty_world(data, f'{address} has no server "{server}"')


def _rows_of(batch: Batch) -> dict[str, Any]:
    data = [
        (escaped(plugin), subject, escaped(key), value and value.decode())
        for (plugin, subject, key), value in batch.data.items()
    ]
    of_players = [row for row in data if type(row[1]) is str]
    has_mail = any(plugin.endswith(MAIL) and value for plugin, _, _, value in of_players)
    return {
        "meta": [("now", batch.now), ("last_vehicle_id", batch.last_vehicle_id)],
        "players": [(id, record.decode()) for id, record in batch.players.items()],
        "vehicles": [(id, record and record.decode()) for id, record in batch.vehicles.items()],
        "imports": batch.import_marks,
        "plugin_data": [row for row in data if type(row[1]) is int],
        "player_data": of_players,
        "directory": list(batch.secrets.items()),
        "released": batch.released,
        "concerns_others": bool(batch.secrets or batch.released or has_mail),
    }
