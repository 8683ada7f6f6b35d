"""`motorpool backup`: a zip that unpacks into a working server folder."""

from __future__ import annotations

import contextlib
import itertools
import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.files import unreadable, walk_once
from motorpool.history.audit_log import AUDIT_FOLDER
from motorpool.host.loading.sources import PACKAGES_FOLDER, is_clutter
from motorpool.server_dir.files import LAST_GOOD, PERMISSIONS_FILE, Folder
from motorpool.server_dir.plugin_lock import PLUGINS_LOCK
from motorpool.server_dir.settings import (
    SETTINGS_FILE,
    DatabaseSettings,
    Settings,
    map_files,
    mesh_buffers,
    parse_settings,
)
from motorpool.storage.damaged_rows import DAMAGED_FOLDER
from motorpool.storage.database import DATABASE_FILE, OTHER_WORLDS, back_up, database_exists
from motorpool.storage.membership import MEMBERSHIP_FILE

BACKUPS = "data/backups"
SCRATCH = ".backup-"

BACKED_UP = (
    SETTINGS_FILE,
    PERMISSIONS_FILE,
    PLUGINS_LOCK,
    "plugins",
    "config",
    "vehicles",
    LAST_GOOD,
    f"data/{AUDIT_FOLDER}",
    f"data/{DAMAGED_FOLDER}",
)


class Backup(NamedTuple):
    path: Path
    # One for all that is missing or out of date.
    warnings: list[str]


def make_backup(
    folder: Folder,
    save: Callable[[], object],
    target: Path | None = None,
    label: Callable[[str, bool], bytes] = lambda name, sound: b"",
    community: DatabaseSettings | None = None,
) -> Backup:
    """Write a backup, once `save` has brought the database up to date.

    `label` gives the zip's comment, from its name and whether the world and settings were sound.
    `community` is that of a running server, whose settings on disk may since have changed.
    """
    target = _new_file(folder, target)
    database, warnings = folder.data / DATABASE_FILE, list[str]()
    try:
        save()
    except MotorpoolError as error:
        # A disk that is full is when a copy elsewhere is wanted most.
        warnings.append(f"{error} The backup holds the world as it was last saved.")
    is_unknown = False
    try:
        settings = parse_settings(folder.read_settings().get(SETTINGS_FILE))
    except FileError as error:
        settings = Settings()
        warnings.append(f"{error} Any map files that it names are not in the backup.")
        if is_unknown := community is None and (folder.data / MEMBERSHIP_FILE).exists():
            warnings.append("Nor is the world, which is in PostgreSQL.")
    community = community or settings.database
    sound, maps = not warnings, maps_in(folder, settings, folder.read_map)
    warnings += [
        f"{name} lies outside the server folder, and is not in the backup."
        for name, inside in maps.items()
        if inside is None
    ]
    names = (*BACKED_UP, *filter(None, maps.values()))
    files = [file for name in names for file in _files(folder, name)]
    has_database = not (community.server or is_unknown) and database_exists(database)
    if not files and not has_database:
        raise FileError(folder.path, "there is no server here to back up. Name one with -C.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=target.parent) as scratch:
            # It holds players' keys and the RCON password.
            partial = Path(scratch, "backup.zip")
            partial.touch(0o600)
            with partial.open("wb") as raw:
                with zipfile.ZipFile(
                    raw, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
                ) as zip:
                    zip.comment = label(target.name, sound)
                    if has_database:
                        back_up(database, Path(scratch, DATABASE_FILE))
                    elif community.server:
                        from motorpool.admin.community_backup import export

                        export(community, Path(scratch), instead_of=folder.data, with_others=True)
                    for pattern in (DATABASE_FILE, f"{OTHER_WORLDS}/*.db"):
                        for world in Path(scratch).glob(pattern):
                            zip.write(world, "data" / world.relative_to(scratch))
                    for file in dict.fromkeys(files):
                        # An editor's scratch file may be gone by now.
                        with contextlib.suppress(FileNotFoundError):
                            zip.write(file, file.relative_to(folder.path))
                raw.flush()
                os.fsync(raw.fileno())
            partial.replace(target)
    except (OSError, UnicodeError) as error:
        problem = f"the backup failed: {error}. Check the permissions and the free space."
        raise FileError(target, problem) from None
    return Backup(target, warnings)


def _new_file(folder: Folder, target: Path | None) -> Path:
    if target is None or target.is_dir() or not target.suffix:
        place = target or folder.locate(BACKUPS)
        stem = f"{folder.path.name}-{time.strftime('%Y%m%d-%H%M%S')}"
        names = (place / f"{stem}{f'-{n}' * (n > 1)}.zip" for n in itertools.count(1))
        return next(path for path in names if not path.exists())
    if target.suffix.lower() != ".zip":
        raise FileError(target, "a backup is a zip. Give a name that ends in .zip, or a folder.")
    if target.exists():
        raise FileError(target, "this file exists, and no backup replaces one. Use another name.")
    return target


def maps_in(
    folder: Folder, settings: Settings, read: Callable[[str], bytes]
) -> dict[str, str | None]:
    """Each file of the map, with its path in the folder, or None if it lies outside."""
    names = (*map_files(settings), *mesh_buffers(settings, read))
    return {name: path_in(folder, name) for name in names}


def path_in(folder: Folder, map_file: str) -> str | None:
    path = Path(os.path.abspath(folder.locate_map(map_file)))
    return path.relative_to(folder.path).as_posix() if path.is_relative_to(folder.path) else None


def _files(folder: Folder, name: str) -> Iterator[Path]:
    if (root := folder.locate(name)).is_file():
        yield root
    for place, folders, files in walk_once(root, _unreadable):
        if "pyvenv.cfg" in files:
            folders.clear()
        else:
            folders[:] = (it for it in folders if it == PACKAGES_FOLDER or not is_clutter(it))
            yield from filter(Path.is_file, map(place.joinpath, files))


def _unreadable(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise unreadable(error.filename, error)
