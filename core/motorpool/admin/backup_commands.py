"""The console commands `backup` and `backups`."""

from __future__ import annotations

import concurrent.futures
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from motorpool.admin.backup import BACKUPS, Backup
from motorpool.admin.backup_retention import list_backups, make_expiring_backup
from motorpool.common.errors import CommandError, MotorpoolError
from motorpool.common.side_jobs import on_a_thread
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.engine.upkeep_commands import add_upkeep_command

log = logging.getLogger("motorpool.server")

_LISTED = 20


class BackupCommands:
    """On a server that is `ticking`, a thread writes the backup, and the reply waits for it."""

    def __init__(self, persistent: PersistentEngine, *, ticking: bool) -> None:
        self._persistent, self._ticking = persistent, ticking
        self._reply: Future[str] | None = None
        self._writing: Future[Backup] | None = None
        engine = persistent.engine
        add_upkeep_command(engine, "backup", self._backup)
        add_upkeep_command(engine, "backups", self._list)
        engine.inbox.register(
            "backups.list", partial(list_backups, persistent.folder), changes=False
        )
        engine.before_tick.append(self._advance)
        persistent.on_close(self._wait)

    @property
    def busy(self) -> bool:
        return self._reply is not None

    def _backup(self) -> str | Future[str]:
        """Back up the world, settings and plugins."""
        if not self._ticking:
            return _summary(self._write(self._persistent.save))
        if self.busy:
            raise CommandError("A backup is being written. Try again when it is done.")
        # It begins before the next tick, since a plugin may run this in the middle of an action.
        self._reply = Future()
        return self._reply

    def _list(self) -> str:
        """List the backups, the newest first."""
        rows = list_backups(self._persistent.folder)
        lines = [
            f"{row['name']}: {time.strftime('%Y-%m-%d %H:%M', time.localtime(row['time']))}, "
            f"{max(row['bytes'] / 1e6, 0.1):.1f} MB{'' if row['expires'] else ', kept for good'}"
            for row in rows[:_LISTED]
        ]
        if len(rows) > _LISTED:
            lines.append(f"There are {len(rows) - _LISTED} more in {BACKUPS}.")
        return "\n".join(lines) or "There are no backups. The command backup makes one."

    def _write(self, save: Callable[[], object]) -> Backup:
        engine = self._persistent.engine
        keep, community = engine.settings_on_disk.backups.keep, engine.settings.database
        return make_expiring_backup(self._persistent.folder, save, keep, community)

    def _advance(self) -> None:
        if self._reply is None:
            return
        if self._writing is None:
            self._persistent.start_saving()
            write = partial(self._write, self._persistent.writer.flush)
            self._writing = on_a_thread("backup", write)
        elif self._writing.done():
            reply, writing, self._reply, self._writing = self._reply, self._writing, None, None
            if (error := writing.exception()) is None:
                backup = writing.result()
                log.log(
                    logging.WARNING if backup.warnings else logging.INFO, "%s", _summary(backup)
                )
                reply.set_result(_summary(backup))
            else:
                ours = None if isinstance(error, MotorpoolError | OSError) else error
                log.error("No backup was made. %s", error, exc_info=ours)
                reply.set_exception(CommandError(f"No backup was made. {error}"))

    def _wait(self) -> None:
        if self._writing is not None:
            concurrent.futures.wait([self._writing])


def _summary(backup: Backup) -> str:
    return " ".join([*backup.warnings, f"Backed up to {BACKUPS}/{backup.path.name}"])
