"""An engine that locks its folder, loads from the database, and saves as it runs."""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING, Self

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.side_jobs import on_a_thread
from motorpool.engine.builtin_commands import BuiltinCommands
from motorpool.engine.community.member import Member
from motorpool.engine.engine import Engine
from motorpool.engine.plugin_control import Plugins
from motorpool.server_dir.crash_history import judge_last_crash
from motorpool.server_dir.files import Folder
from motorpool.server_dir.lock import hold_folder
from motorpool.server_dir.plugin_status_file import PluginStatusWriter, lasting_statuses
from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings
from motorpool.storage.database import DATABASE_FILE, Database
from motorpool.storage.saver import Saver
from motorpool.storage.secrets import Secrets
from motorpool.storage.writer import Writer

if TYPE_CHECKING:
    from motorpool.storage.postgres.database import PostgresDatabase

log = logging.getLogger("motorpool.server")

_OFFLINE_WAIT_SECONDS = 30.0
# How long a server that stops waits for a community's database that is away.
_LAST_SAVE_SECONDS = 20.0
_LAST_REQUESTS_SECONDS = 3.0


class PersistentEngine:
    """Opens a server folder. With `run_plugins` false, no plugin runs until `engine.start()`.

    With `alone`, it opens the folder's file whatever the settings say, as a trial on a copy must.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        seed: int | None = None,
        *,
        run_plugins: bool = True,
        alone: bool = False,
    ) -> None:
        self.folder = Folder(folder)
        seed = secrets.randbits(32) if seed is None else validation.whole(seed, "seed", -(2**63))
        with ExitStack() as undo:
            undo.callback(hold_folder(self.folder.data))
            database = Database(self.folder.data / DATABASE_FILE) if alone else self._open()
            self.writer = Writer(database)
            undo.callback(self.writer.close)
            if not isinstance(database, Database):
                # Even if the writer is stuck, and so can't close the database.
                undo.callback(database.link.close)
            self.secrets = Secrets(database.read_secrets())
            self.engine = engine = Engine(self.folder, database.read(), seed)
            engine.losses.wall_clock = time.time
            engine.sandboxes.folder = self.folder.path
            self.plugins = Plugins(engine, self.folder)
            BuiltinCommands(engine)
            self._saver = Saver(engine.manager.vehicle_table)
            self._statuses = PluginStatusWriter(self.folder.data)
            self._keep_quarantines()
            self._ticks_a_save = max(1, engine.clock.ticks_in(engine.settings.server.save_seconds))
            engine.after_tick.append(self._save_if_due)
            undo.callback(engine.stop)
            self.is_closed = False
            self.member: Member | None = None
            if not isinstance(database, Database):
                self.member = Member(engine, database, self.writer, self.secrets, self._hasten)
            if run_plugins:
                engine.start()
            self._undo = undo.pop_all()

    def _open(self) -> Database | PostgresDatabase:
        settings = parse_settings(self.folder.read_settings().get(SETTINGS_FILE)).database
        if not settings.server:
            return Database(self.folder.data / DATABASE_FILE)
        from motorpool.storage.postgres.database import PostgresDatabase

        return PostgresDatabase(settings.find_url(), settings.name, self.folder.data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def on_close(self, callback: Callable[[], object]) -> None:
        """Run it once the plugins have unloaded, while the folder is still held."""
        self._undo.callback(callback)

    def wait_without_ticks(self, result: object) -> object:
        """On a stopped server, an operation's result. It may wait for background jobs alone."""
        if not isinstance(result, Future):
            return result
        engine, deadline = self.engine, time.monotonic() + _OFFLINE_WAIT_SECONDS
        while not result.done() and engine.services.background.jobs and time.monotonic() < deadline:
            engine.inbox.drain(wait=0.1)
        if not result.done():
            raise MotorpoolError("The command was cancelled: it waits for a running server.")
        return result.result()

    def finish_requests(self) -> None:
        """Before a stop, give plugins' updates of shared values a moment to be made."""
        engine, deadline = self.engine, time.monotonic() + _LAST_REQUESTS_SECONDS
        jobs = engine.services.background.jobs.values()
        while any(job.is_request for job in jobs) and time.monotonic() < deadline:
            if engine.inbox.is_closed:
                return
            engine.inbox.drain(wait=0.1)

    def save(self) -> None:
        """Write everything, and wait until it is on disk."""
        self.engine.check_at_rest("server.save")
        self._submit()
        self.writer.flush()

    def start_saving(self) -> None:
        """Hand everything to the writer. Any thread may then wait for it with `writer.flush`."""
        self.engine.check_at_rest("server.save")
        self._submit()

    def save_later(self) -> Future[None]:
        """Like `save`, but another thread waits, and completes the future."""
        self.start_saving()
        return on_a_thread("save", self.writer.flush)

    def close(self) -> None:
        """Unload the plugins, and save what they leave."""
        if self.is_closed:
            return
        self.engine.check_at_rest("server.close")
        self.is_closed = True
        with self._undo:
            try:
                self.finish_requests()
                self._note_statuses()
                self.engine.stop()
            finally:
                self.engine.gate.closed_because = "now: the server is closed."
                self._submit(final=True)
                if self.member is None:
                    self.writer.flush()
                else:
                    self.writer.wait_until_written(_LAST_SAVE_SECONDS)

    def _save_if_due(self) -> None:
        if self.engine.clock.tick % self._ticks_a_save == 0:
            self._submit()

    def _hasten(self) -> None:
        """Save before it is due, if that can be done now."""
        if self.engine.at_rest and self.engine.inbox.changing is None and not self.is_closed:
            self._submit()

    def _submit(self, *, final: bool = False) -> None:
        data = self.engine.services.stores.take_changes(final=final)
        batch = self._saver.take(data, final=final)
        if member := self.member:
            leaving = [] if final else member.holds.idle()
            member.add_to(batch, leaving)
        batch.secrets = self.secrets.take_changes()
        batch.shared, self.engine.alone.unsaved = self.engine.alone.unsaved, {}
        self.writer.submit(batch)
        if member:
            member.holds.release(leaving)
        self._note_statuses()

    def _keep_quarantines(self) -> None:
        host, sources = self.engine.host, self.engine.sources
        judge_last_crash(self.folder.data, sources, self.engine.services.owner_files)
        statuses = lasting_statuses(self.folder.data, sources, self.engine.services.owner_files)
        for name, status in statuses.items():
            if status.state == "quarantined":
                log.warning("%s stays off from an earlier run. %s", name, status.error)
                host.keep_in_quarantine(sources[name], status.error)

    def _note_statuses(self) -> None:
        engine = self.engine
        if engine.started:
            self._statuses.note(engine.host.plugins.values(), engine.services.owner_files)
