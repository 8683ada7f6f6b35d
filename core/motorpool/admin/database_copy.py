"""Opens a copy of a database as a start would, and so leaves the original as it is."""

from __future__ import annotations

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from motorpool.common.errors import FileError
from motorpool.server_dir.lock import LOCK_FILE, is_locked
from motorpool.server_dir.settings import DatabaseSettings
from motorpool.storage.damaged_rows import DamagedRow
from motorpool.storage.database import DATABASE_FILE, Database, back_up, database_exists
from motorpool.storage.reading import read_world


def read_any_copy(settings: DatabaseSettings, data: Path, scratch: Path) -> list[DamagedRow]:
    """Like `read_copy`, from wherever the settings say that the world is."""
    if not settings.server:
        return read_copy(data, scratch)
    from motorpool.admin.community_backup import export

    export(settings, scratch, instead_of=data)
    if not (scratch / DATABASE_FILE).exists():
        return []
    with closing(sqlite3.connect(scratch / DATABASE_FILE)) as db:
        try:
            return read_world(db)[1]
        except ValueError as error:
            raise FileError("the database", f"it is corrupt: {error}. Restore a backup.") from None


def read_copy(data: Path, scratch: Path) -> list[DamagedRow]:
    """Copy the database in `data` to `scratch`, and return the rows that a start would set aside.

    Raises FileError if no server could start on it.
    """
    path, copy = data / DATABASE_FILE, scratch / DATABASE_FILE
    if not database_exists(path):
        return []
    if not os.access(path, os.R_OK | os.W_OK):
        raise FileError(
            path, "can't be read and written. Run this as the user who owns the server."
        )
    log = Path(f"{path.resolve()}-wal")
    try:
        if log.exists() and (data / LOCK_FILE).exists() and is_locked(data):
            back_up(path, copy)
        else:
            # Even to read it, SQLite would leave files beside it.
            shutil.copyfile(path, copy)
            if log.exists():
                shutil.copyfile(log, f"{copy}-wal")
        Database(copy).close()
        with closing(sqlite3.connect(copy)) as db:
            return read_world(db)[1]
    except FileError as error:
        raise FileError(path, error.problem) from None
    except OSError as error:
        raise FileError(path, f"it can't be copied to be checked: {error.strerror}.") from None
    except (sqlite3.Error, ValueError) as error:
        raise FileError(path, f"the database is corrupt: {error}. Restore a backup.") from None
