"""`motorpool database`: moves a stopped server's data between its file and PostgreSQL."""

from __future__ import annotations

import os
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from motorpool.admin.community_backup import whole_tables
from motorpool.admin.restore import REPLACED
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.files import writing
from motorpool.common.toml_edit import with_value
from motorpool.history.audit_log import audit_for
from motorpool.history.file_changes import audited_edit
from motorpool.permissions.rules import Rules
from motorpool.server_dir.files import PERMISSIONS_FILE, Folder
from motorpool.server_dir.lock import FolderBusy, hold_folder
from motorpool.server_dir.settings import (
    SERVER_NAME,
    SERVER_NAME_ADVICE,
    SETTINGS_FILE,
    URL_VARIABLE,
    DatabaseSettings,
    is_postgres_url,
    parse_settings,
)
from motorpool.storage.database import DATABASE_FILE, DATABASE_FILES, create, database_exists
from motorpool.storage.directory import GROUPS, SYNCED, player_in
from motorpool.storage.membership import MEMBERSHIP_FILE, note_membership, place_of, read_membership
from motorpool.storage.postgres import tables
from motorpool.storage.postgres.connection import Address, Connection, value_of
from motorpool.storage.postgres.lease import owner_of
from motorpool.storage.tables import COLUMNS, COMMUNITY, WORLD, Tables, missing_from

_NAMED_IN_ERRORS = 5


def move(folder: Folder, target: str, server: str | None, *, keep_existing: bool) -> list[str]:
    """Move to a URL, or to the folder's file. Returns what to tell the owner."""
    old, new = _settings_of(folder), DatabaseSettings()
    if server is not None and not re.fullmatch(SERVER_NAME, server.casefold()):
        raise MotorpoolError(f"--server takes a name {SERVER_NAME_ADVICE}.")
    if is_postgres_url(target):
        new = DatabaseSettings(url=target, server=server or old.server or _name_for(folder))
    elif not _is_own_file(folder, target):
        raise MotorpoolError(
            "Give a URL like postgresql://USER@HOST/DATABASE, or `sqlite` for the file "
            f"data/{DATABASE_FILE}."
        )
    elif not old.server:
        raise MotorpoolError(f"This server's data is in data/{DATABASE_FILE} already.")
    settings = _with_database(folder.read_settings().get(SETTINGS_FILE), new)
    parse_settings(settings)
    with ExitStack() as exits:
        try:
            exits.callback(hold_folder(folder.data))
        except FolderBusy:
            problem = "a server is running in this folder. Stop it first. Nothing was changed."
            raise FolderBusy(folder.path, problem) from None
        moved = exits.enter_context(_taken_out(folder, old, new))
        what = f"database move {Address(target) if new.server else 'sqlite'}"
        with audited_edit(folder, what):
            if new.server:
                notes = _put_in(folder, new, moved, keep_existing)
                note_membership(folder.data, new.name)
            else:
                notes = _put_in_file(folder, moved)
                (folder.data / MEMBERSHIP_FILE).unlink(missing_ok=True)
            _write_settings(folder, settings)
            audit_for(folder).record(what)
        if new.server and (kept := _put_away_file(folder)):
            notes.append(f"The old file is kept in {kept}")
    counts = {name: len(moved[name]) for name in ("vehicles", "players")}
    place = f'{Address(target)}, as "{new.name}"' if new.server else f"data/{DATABASE_FILE}"
    if new.server and os.environ.get(URL_VARIABLE, target).strip() not in (target, ""):
        notes.append(f"{URL_VARIABLE} is set to another URL, and comes first. Change or unset it.")
    summary = f"Moved the world to {place}, and checked every row."
    return [f"{summary} Vehicles: {counts['vehicles']:,}. Players: {counts['players']:,}.", *notes]


def _settings_of(folder: Folder) -> DatabaseSettings:
    return parse_settings(folder.read_settings().get(SETTINGS_FILE)).database


def _name_for(folder: Folder) -> str:
    name = folder.path.name.casefold()
    return name if re.fullmatch(SERVER_NAME, name) else "main"


def _is_own_file(folder: Folder, target: str) -> bool:
    path, own = re.sub("^(sqlite|file):(//)?", "", target), (folder.data / DATABASE_FILE).resolve()
    places = Path(path), folder.path / path.lstrip("/"), folder.data / path
    return path in ("", "sqlite", "file") or any(place.resolve() == own for place in places)


def _with_database(data: bytes, new: DatabaseSettings) -> bytes:
    data = with_value(data, SETTINGS_FILE, ["database"], None)
    # Given through the environment, it stays out of the file.
    if new.url and new.url != os.environ.get(URL_VARIABLE, "").strip():
        data = with_value(data, SETTINGS_FILE, ["database", "url"], new.url)
    if new.server:
        data = with_value(data, SETTINGS_FILE, ["database", "server"], new.server)
    return data


def _write_settings(folder: Folder, settings: bytes) -> None:
    if (url := parse_settings(settings).database.url) and Address(url).has_password:
        with writing(path := folder.locate(SETTINGS_FILE)):
            path.touch()
            path.chmod(0o600)
    folder.write(SETTINGS_FILE, settings)


@contextmanager
def _taken_out(folder: Folder, old: DatabaseSettings, new: DatabaseSettings) -> Iterator[Tables]:
    """The server's data. If it is in PostgreSQL, it is removed there once the block succeeds."""
    file = folder.data / DATABASE_FILE
    if old.server:
        # The variable may be set to the target already.
        address = Address(old.url if old.url and old.find_url() == new.url else old.find_url())
        with address.opened(create=True) as db:
            # The owner may have written [database] first, and the world is then still in the file.
            if old.name in tables.server_names(db):
                if new.server and _is_same(db, Address(new.url)):
                    raise FileError(str(address), f'the server "{old.name}" is there already.')
                _check_is_no_copy(folder)
                with _stopped(db, address, old.name, folder):
                    yield _read_out(address, old.name)
                    tables.remove_world(db, old.name)
                return
        if not file.exists():
            fix = f"Check that [database] and {URL_VARIABLE} name where its world is now."
            raise FileError(str(address), f'it has no server "{old.name}" to move. {fix}')
    yield whole_tables(file) if database_exists(file) else {name: [] for name in COLUMNS}


def _check_is_no_copy(folder: Folder) -> None:
    if (known := read_membership(folder.data)) and known.place != place_of(folder.data):
        raise FileError(
            folder.path,
            "this folder is a copy, and a move would take the world away from the original. For a "
            "world to test on, unzip a backup and remove [database] from its settings. If the "
            "folder has only been moved, run the server here once first.",
        )


def _is_same(db: Connection, other: Address) -> bool:
    """Two URLs may lead to one database, and a move would then wait for itself."""
    db.execute("SELECT pg_advisory_lock(%s)", (key := secrets.randbits(63),))
    with other.opened() as theirs:
        return not value_of(theirs, "SELECT pg_try_advisory_lock(%s)", key)


@contextmanager
def _stopped(db: Connection, address: Address, server: str, folder: Folder) -> Iterator[None]:
    """A transaction during which no process can start as this server, or save as it."""
    with db.transaction():
        db.execute("SELECT FROM servers WHERE name = %s FOR UPDATE", (server,))
        if server in tables.running_servers(db, but_for=owner_of(folder.data)):
            problem = f'the server "{server}" is running from another folder. Stop it first.'
            raise FileError(str(address), problem)
        yield


def _read_out(address: Address, server: str) -> Tables:
    with address.opened() as reader, tables.snapshot(reader):
        found = tables.read_all(reader, server)
    # Groups are in permissions.toml too, which is their one home outside a community.
    found["secrets"] = [row for row in found["secrets"] if not row[0].startswith((GROUPS, SYNCED))]
    return found


def _put_in_file(folder: Folder, moved: Tables) -> list[str]:
    file = folder.data / DATABASE_FILE
    with writing(file), tempfile.TemporaryDirectory(dir=folder.data) as scratch:
        create(new := Path(scratch, DATABASE_FILE), moved)
        _check(whole_tables(new), moved, str(file))
        kept = _put_away_file(folder)
        new.replace(file)
    notes = [f"The file that was there is kept in {kept}"] if kept else []
    return ["It has left the community.", *notes]


def _put_in(folder: Folder, new: DatabaseSettings, moved: Tables, keep_existing: bool) -> list[str]:
    address = Address(new.url)
    with address.opened(create=True) as db, db.transaction():
        # Running servers wait with their saves, so that nobody appears after the comparison.
        tables.stop_all_writes(db)
        there = tables.read_all(db, new.name)
        if new.name in tables.server_names(db):
            # A move that was cut short has left it there, and can now be finished.
            world = tables.read_world(db, new.name)
            if moved["meta"] and all(set(world[name]) == set(moved[name]) for name in WORLD):
                return []
            problem = f'it has a server "{new.name}" already. Choose another name with --server.'
            raise FileError(str(address), f"{problem} Nothing was changed.")
        other_keys = _with_other_keys(moved, there)
        players, values = _clashes(moved, there)
        players |= other_keys
        if (clashes := [*sorted(players), *map("'s ".join, sorted(values))]) and not keep_existing:
            named = ", ".join(clashes[:_NAMED_IN_ERRORS]) + ", ..." * (
                len(clashes) > _NAMED_IN_ERRORS
            )
            raise FileError(
                str(address),
                f"the community has other keys or data for {len(clashes):,} of this server's "
                f"players and shared values: {named}. To keep the community's, and leave this "
                "server's in its old file, add --keep-existing. Nothing was changed.",
            )
        added = _without(moved, there, players, values)
        tables.write_world(db, new.name, added)
        tables.add_to_community(db, added)
        _check(tables.read_world(db, new.name), {name: added[name] for name in WORLD}, str(address))
        _check(
            tables.read_all(db, new.name), {name: added[name] for name in COMMUNITY}, str(address)
        )
        notes = _drop_rights(folder, other_keys)
    return [f"The community kept its own version of {len(clashes):,}.", *notes] if clashes else []


def _with_other_keys(ours: Tables, theirs: Tables) -> set[str]:
    differing = {player_in(name) for name, _ in set(ours["secrets"]) - set(theirs["secrets"])}
    return set(filter(None, differing & {player_in(name) for name, _ in theirs["secrets"]}))


def _drop_rights(folder: Folder, players: set[str]) -> list[str]:
    """Whoever has the name in the community may be a stranger, who must not inherit them."""
    if not players:
        return []
    rules = Rules(data := folder.read_settings().get(PERMISSIONS_FILE))
    if not (names := [rules.spellings["players", id] for id in rules.players if id in players]):
        return []
    for name in names:
        data = with_value(data, PERMISSIONS_FILE, ("players", name), None)
    folder.write(PERMISSIONS_FILE, data)
    return [
        f"These have another key there, so their rights are removed from {PERMISSIONS_FILE}: "
        f"{', '.join(names)}. Grant them again if they are the same people."
    ]


def _clashes(ours: Tables, theirs: Tables) -> tuple[set[str], set[tuple[str, str]]]:
    """The players whose data differs, and the shared values that do, of those that both have.

    A row that the community lacks counts too. It may be a car that has since left a garage.
    """

    def only_ours(table: str) -> set[tuple[Any, ...]]:
        return set(ours[table]) - set(theirs[table])

    players = {row[0] for row in only_ours("player_data")} & dict(theirs["players"]).keys()
    values = {row[:2] for row in only_ours("shared")} & {row[:2] for row in theirs["shared"]}
    return players, values


def _without(
    ours: Tables, theirs: Tables, players: set[str], values: set[tuple[str, str]]
) -> Tables:
    # Such as the key with which addresses are hashed.
    common = {name for name, _ in theirs["secrets"] if player_in(name) is None}
    return ours | {
        "secrets": [
            (name, value)
            for name, value in ours["secrets"]
            if name not in common and player_in(name) not in players
        ],
        "player_data": [row for row in ours["player_data"] if row[0] not in players],
        "shared": [row for row in ours["shared"] if row[:2] not in values],
    }


def _check(copy: Tables, original: Tables, place: str) -> None:
    if names := missing_from(copy, original):
        problem = f"the copy differs from the original in {', '.join(names)}."
        raise FileError(place, f"{problem} The server's data stays where it was.")


def _put_away_file(folder: Folder) -> Path | None:
    files = [folder.data / name for name in DATABASE_FILES]
    if not (files := list(filter(Path.exists, files))):
        return None
    with writing(folder.data):
        (folder.data / REPLACED).mkdir(0o700, exist_ok=True)
        stamp = time.strftime("%Y%m%d-%H%M%S-")
        place = Path(tempfile.mkdtemp(prefix=stamp, dir=folder.data / REPLACED))
        for file in files:
            file.rename(place / file.name)
    return place
