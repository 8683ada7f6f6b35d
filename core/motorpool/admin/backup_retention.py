"""Lists the backups in `data/backups`, and deletes the oldest that the server itself has made."""

from __future__ import annotations

import logging
import shutil
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from motorpool.admin.backup import BACKUPS, SCRATCH, Backup, make_backup
from motorpool.server_dir.files import Folder
from motorpool.server_dir.settings import DatabaseSettings

log = logging.getLogger("motorpool.server")

# A killed backup leaves its scratch folder. No live one is as old as this.
_ABANDONED_SECONDS = 86_400


class _Label(msgspec.Struct, frozen=True, tag="motorpool backup"):
    """The comment of a zip that retention may delete. A copy or a renamed one no longer fits it."""

    name: str
    # Orders the backups, whatever happens to the clock or to the files' dates.
    number: int
    sound: bool


def make_expiring_backup(
    folder: Folder, save: Callable[[], object], keep: int, community: DatabaseSettings | None = None
) -> Backup:
    """Write a backup. Once it is whole, keep only the newest `keep` and the last sound one."""
    place = folder.locate(BACKUPS)
    number = 1 + max((label.number for label in _labels(place)), default=0)
    backup = make_backup(
        folder,
        save,
        label=lambda name, sound: msgspec.json.encode(_Label(name, number, sound)),
        community=community,
    )
    labels = _labels(place)
    last_sound = next((label for label in labels if label.sound), None)
    for label in labels[keep:] if keep else ():
        if label is not last_sound:
            try:
                (place / label.name).unlink()
            except OSError as error:
                log.warning("The old backup %s can't be deleted: %s.", label.name, error.strerror)
    for scratch in place.glob(f"{SCRATCH}*"):
        with suppress(OSError):
            is_old = time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS
            if is_old and (scratch / "backup.zip").exists():
                shutil.rmtree(scratch)
    return backup


def list_backups(folder: Folder) -> list[dict[str, Any]]:
    """The newest first. `expires` says whether retention may delete it."""
    rows: list[dict[str, Any]] = []
    for path in folder.locate(BACKUPS).glob("*.zip"):
        with suppress(OSError):
            status, expires = path.stat(), _label_of(path) is not None
            rows.append(
                {"name": path.name, "time": status.st_mtime, "bytes": status.st_size}
                | {"expires": expires}
            )
    return sorted(rows, key=lambda row: (row["time"], row["name"]), reverse=True)


def _labels(place: Path) -> list[_Label]:
    """The newest first."""
    labels = filter(None, map(_label_of, place.glob("*.zip")))
    return sorted(labels, key=lambda label: -label.number)


def _label_of(path: Path) -> _Label | None:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            status = path.stat()
            return _read_label(path, status.st_size, status.st_ctime_ns)
    return None


@lru_cache(4096)
def _read_label(path: Path, *version: int) -> _Label | None:
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError, msgspec.MsgspecError):
        with zipfile.ZipFile(path) as archive:
            label = msgspec.json.decode(archive.comment, type=_Label)
        return label if label.name == path.name else None
    return None
