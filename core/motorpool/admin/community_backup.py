"""Copies a community's database into files, and puts such files back.

A backup holds every world as of one moment. To restore one alone would duplicate or lose
whatever players have carried between the servers since.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from motorpool.common.errors import FileError
from motorpool.server_dir.settings import SERVER_NAME, DatabaseSettings
from motorpool.storage.database import DATABASE_FILE, OTHER_WORLDS, Database, create
from motorpool.storage.postgres import tables
from motorpool.storage.postgres.connection import Address, Connection
from motorpool.storage.postgres.database import check_world_is_there
from motorpool.storage.postgres.lease import owner_of
from motorpool.storage.tables import Tables


def export(
    settings: DatabaseSettings, data: Path, *, instead_of: Path, with_others: bool = False
) -> None:
    """Write the server's world and all that is shared, as a lone server's `data` would hold it.

    `instead_of` is the server's own folder, in which no world may have been left behind.
    """
    address = Address(settings.find_url())
    with address.opened() as db:
        check_world_is_there(db, address, settings.name, instead_of)
        if address.format_of(db):
            with tables.snapshot(db):
                _export(db, settings.name, data, with_others=with_others)


def _export(db: Connection, server: str, data: Path, *, with_others: bool) -> None:
    names = tables.server_names(db)
    if names:
        create(data / DATABASE_FILE, tables.read_all(db, server))
    for name in names if with_others else ():
        if name != server:
            create(data / OTHER_WORLDS / f"{name}.db", tables.read_world(db, name))


@contextmanager
def restoring(
    settings: DatabaseSettings, data: Path, new: Path, old: Path, *, all_servers: bool
) -> Iterator[list[str]]:
    """Replace the database with the files in `new`, if the block succeeds. `old` keeps what was.

    `data` is the server's own folder, which the caller holds. Gives what to tell the owner.
    """
    address, server = Address(settings.find_url()), settings.name
    files = {file.stem: file for file in (new / OTHER_WORLDS).glob("*.db")}
    files = {name: file for name, file in files.items() if re.fullmatch(SERVER_NAME, name)}
    worlds = {name: whole_tables(file) for name, file in files.items()}
    worlds[server] = whole_tables(new / DATABASE_FILE)
    with address.opened(create=True) as db, db.transaction():
        tables.stop_all_writes(db)
        others = [name for name in tables.server_names(db) if name != server]
        notes = [
            f'The backup has no server "{name}", so that world is removed.'
            for name in others
            if name not in worlds
        ]
        if others and not all_servers:
            problem = (
                f"this server shares its players with {', '.join(others)}, so a restore turns "
                "their worlds back too."
            )
            fix = "Stop every server, and add --all-servers. Nothing was changed."
            raise FileError(str(address), " ".join([problem, *notes, fix]))
        if running := tables.running_servers(db, but_for=owner_of(data)):
            problem = f"stop {', '.join(running)} first, or wait 10 s if it has crashed."
            raise FileError(str(address), f"{problem} Nothing was changed.")
        _export(db, server, old, with_others=True)
        for name in (*others, server):
            tables.remove_world(db, name)
        for name, world in worlds.items():
            tables.write_world(db, name, world)
        tables.add_to_community(db, worlds[server])
        yield notes


def whole_tables(path: Path) -> Tables:
    """A file's rows in today's format. Damaged ones are set aside, as at a start."""
    with closing(Database(path)) as database:
        database.read()
        return database.read_tables()
