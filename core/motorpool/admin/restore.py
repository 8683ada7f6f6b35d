"""`motorpool restore`: unpacks a backup beside the folder's files, checks it, and swaps the two."""

from __future__ import annotations

import filecmp
import lzma
import os
import shutil
import stat
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path, PureWindowsPath

from motorpool.admin.backup import BACKED_UP, maps_in, path_in
from motorpool.admin.database_copy import read_copy
from motorpool.common.errors import FileError
from motorpool.common.files import writing
from motorpool.common.text import excerpt
from motorpool.history.audit_log import AUDIT_FOLDER, audit_for
from motorpool.history.file_changes import audited_edit
from motorpool.server_dir.files import Folder
from motorpool.server_dir.lock import FolderBusy, hold_folder
from motorpool.server_dir.moves import RESTORE, move_all
from motorpool.server_dir.settings import SETTINGS_FILE, DatabaseSettings, parse_settings
from motorpool.storage.database import DATABASE_FILE, DATABASE_FILES, OTHER_WORLDS
from motorpool.storage.membership import MEMBERSHIP_FILE, note_membership

# Hidden, or pytest would collect the tests of old plugins.
REPLACED = ".replaced"

_DATABASE = f"data/{DATABASE_FILE}"
# Each is replaced as a whole. SQLite would apply an old log to the new database.
_WORLDS = tuple(f"data/{name}" for name in (*DATABASE_FILES, OTHER_WORLDS, MEMBERSHIP_FILE))
_PARTS = (*BACKED_UP, *_WORLDS)
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_HAS_LEFT = (
    "The backup is of a lone server, so this folder has left its community. Its world there is "
    "as it was."
)


def restore(folder: Folder, backup: Path, *, all_servers: bool = False) -> list[str]:
    """Put a backup in place, all or nothing. Returns what else to tell the owner."""
    with ExitStack() as exits:
        try:
            archive = exits.enter_context(zipfile.ZipFile(backup))
        except OSError as error:
            raise FileError(backup, f"can't be read: {error.strerror}. Check its path.") from None
        except _DAMAGE as error:
            raise _refused(backup, f"it is damaged, or no zip ({error})") from None
        entries = _entries(archive, backup)
        try:
            exits.callback(hold_folder(folder.data))
        except FolderBusy:
            problem = "a server is running in this folder. Stop it first. Nothing was changed."
            raise FolderBusy(folder.path, problem) from None
        with writing(folder.path):
            staging = _Staging(folder, exits)
            if sum(entry.file_size for entry in entries.values()) > staging.free_bytes:
                raise _refused(backup, "the disk has too little free space to unpack it")
            try:
                for name, entry in entries.items():
                    _unpack(archive, entry, staging.new(name), folder.locate(name), _is_data(name))
            except _DAMAGE as error:
                raise _refused(backup, f"it is damaged ({error})") from None
            _check_database(staging.new(_DATABASE), backup)
            parts = [*_PARTS, *_maps(folder, staging, list(entries), backup)]
            # The log goes on, so that no restore hides what was done since the backup.
            audit = f"data/{AUDIT_FOLDER}"
            if folder.locate(audit).exists() or not staging.new(audit).exists():
                parts.remove(audit)
            community = _community_in(staging)
            is_leaving = (folder.data / MEMBERSHIP_FILE).exists() and not community.server
            swapping: AbstractContextManager[list[str]] = nullcontext([_HAS_LEFT] * is_leaving)
            if is_shared := community.server and staging.new(_DATABASE).exists():
                from motorpool.admin.community_backup import restoring

                # Laid out as a backup is, unless the folder's own file will be there.
                aside = "data/community" if folder.locate(_DATABASE).exists() else "data"
                places = staging.new(_DATABASE).parent, staging.old(aside)
                swapping = restoring(community, folder.data, *places, all_servers=all_servers)
            old = [(folder.locate(part), staging.old(part)) for part in parts]
            new = [
                (staging.new(part), folder.locate(part))
                for part in parts
                if not (community.server and part in _WORLDS)
            ]
            for source, target in new:
                _inherit_mode(source, target)
            with audited_edit(folder, what := f"restore {backup.name}"), ExitStack() as undo:
                moves = [move for move in (*old, *new) if os.path.lexists(move[0])]
                with swapping as notes:
                    move_all(folder.data, moves, RESTORE)
                    # The database may yet fail to commit.
                    undo.callback(move_all, folder.data, [(b, a) for a, b in moves[::-1]], RESTORE)
                undo.pop_all()
                audit_for(folder).record(what)
            if is_shared:
                note_membership(folder.data, community.name)
            _give_to_owner(folder, ["data", *parts])
            kept = " and ".join(map(str, staging.kept()))
            return [*notes, f"What it replaced is in {kept}"] if kept else notes


class _Staging:
    """Private places for the new and the old files, each on the disk of the file that it is for."""

    def __init__(self, folder: Folder, exits: ExitStack) -> None:
        self._data = folder.data
        one_disk = folder.data.stat().st_dev == folder.path.stat().st_dev
        self._homes = {True: folder.data, False: folder.data if one_disk else folder.path}
        self._new: dict[Path, Path] = {}
        self._old: dict[Path, Path] = {}
        for home in dict.fromkeys(self._homes.values()):
            for abandoned in home.glob(".restoring-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            (home / REPLACED).mkdir(0o700, exist_ok=True)
            stamp = time.strftime("%Y%m%d-%H%M%S-")
            self._new[home] = Path(tempfile.mkdtemp(prefix=".restoring-", dir=home))
            self._old[home] = Path(tempfile.mkdtemp(prefix=stamp, dir=home / REPLACED))
            exits.callback(self._tidy, home)
        self.free_bytes = min(shutil.disk_usage(home).free for home in self._new)

    def new(self, name: str) -> Path:
        return Folder(self._new[self._homes[_is_data(name)]]).locate(name)

    def old(self, name: str) -> Path:
        return self._old[self._homes[_is_data(name)]] / name

    def kept(self) -> list[Path]:
        return [place for place in self._old.values() if any(place.iterdir())]

    def _tidy(self, home: Path) -> None:
        # An undo that has failed still needs them, to tell which moves were made.
        if not (self._data / RESTORE.file).exists():
            shutil.rmtree(self._new[home], ignore_errors=True)
            for empty in (self._old[home] / "data", self._old[home], home / REPLACED):
                with suppress(OSError):
                    empty.rmdir()


def _entries(archive: zipfile.ZipFile, backup: Path) -> dict[str, zipfile.ZipInfo]:
    entries = {}
    for entry in archive.infolist():
        # Read as on Windows, where a backslash or a drive leads elsewhere too.
        path, shown = PureWindowsPath(entry.filename), excerpt(entry.filename)
        if path.anchor or ".." in path.parts:
            raise _refused(backup, f'its entry "{shown}" leads outside the server folder')
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise _refused(backup, f'its entry "{shown}" is a link, which no backup holds')
        if path.parts and not entry.is_dir():
            if path.as_posix() in entries:
                raise _refused(backup, f'it has two entries called "{shown}"')
            entries[path.as_posix()] = entry
    if not any(map(_is_in_a_part, entries)):
        raise _refused(backup, "this is no backup of a server, as it has no world or settings")
    return entries


def _unpack(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path, old: Path, private: bool
) -> None:
    """No file comes out more open than it was in the backup, or than the one that it replaces."""
    mode = 0o600 if private else (entry.external_attr >> 16 & 0o755 or 0o600)
    with suppress(OSError):
        mode &= old.stat().st_mode | 0o700
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        archive.open(entry) as source,
        open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode | 0o600)) as file,
    ):
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())


def _community_in(staging: _Staging) -> DatabaseSettings:
    """The backup's own settings say where its world belongs."""
    with suppress(FileError, OSError):
        return parse_settings(staging.new(SETTINGS_FILE).read_bytes()).database
    return DatabaseSettings()


def _check_database(database: Path, backup: Path) -> None:
    if database.parent.exists():
        with tempfile.TemporaryDirectory(dir=database.parent) as scratch:
            try:
                read_copy(database.parent, Path(scratch))
            except FileError as error:
                cause = error.problem.partition(". ")[0].rstrip(".")
                raise _refused(backup, f"its world can't be used: {cause}") from None


def _maps(folder: Folder, staging: _Staging, names: list[str], backup: Path) -> Iterator[str]:
    """The entries outside the usual parts. Each must be a map that the backup's settings name."""

    def read(name: str) -> bytes:
        inside = path_in(folder, name)
        path = folder.locate_map(name) if inside is None else staging.new(inside)
        return folder.read_map(str(path))

    maps: list[str] = []
    with suppress(FileError, OSError):
        settings = parse_settings(staging.new(SETTINGS_FILE).read_bytes())
        maps = [name.casefold() for name in maps_in(folder, settings, read).values() if name]
    for name in names:
        if _is_in_a_part(name):
            continue
        if name.casefold() not in maps:
            raise _refused(backup, f'its entry "{excerpt(name)}" is nothing that a backup holds')
        old = folder.locate(name)
        if old.is_file() and filecmp.cmp(old, staging.new(name), shallow=False):
            continue
        if old.is_dir() or not old.parent.resolve().is_relative_to(folder.path.resolve()):
            cause = f"{name} is a folder here, or a link leads it outside the server folder"
            raise _refused(backup, cause)
        yield name


def _inherit_mode(new: Path, old: Path) -> None:
    """A backup holds no folder's mode. Plugins' settings may have passwords among them."""
    if new.is_dir():
        default = 0o700 if new.name.casefold() == "config" else new.stat().st_mode
        new.chmod(stat.S_IMODE(old.stat().st_mode if old.is_dir() else default) | 0o700)


def _give_to_owner(folder: Folder, parts: list[str]) -> None:
    """After `sudo motorpool restore`, the service's user must still be able to read it all."""
    if sys.platform != "win32" and os.geteuid() == 0 and (owner := folder.path.stat()).st_uid:
        for part in map(folder.locate, parts):
            for path in (part, *part.rglob("*")):
                with suppress(OSError):
                    os.lchown(path, owner.st_uid, owner.st_gid)


def _is_in_a_part(name: str) -> bool:
    return f"{name.casefold()}/".startswith(tuple(f"{part}/" for part in _PARTS))


def _is_data(name: str) -> bool:
    return name.casefold().startswith("data/")


def _refused(backup: Path, cause: str) -> FileError:
    return FileError(backup, f"{cause}. Nothing was changed.")
