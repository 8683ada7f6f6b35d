"""The `plugins` commands that work on files, and the operations behind the settings form.

Only a running server has them. Each works on a thread, as the command line would beside it, and
then has the server rescan. So no tick waits, and a recording holds the rescan alone.
"""

from __future__ import annotations

import json
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from motorpool.admin.install_commands import InstallCommands
from motorpool.admin.plugin_config import PluginSettings
from motorpool.admin.plugin_install import TRIAL_SECONDS, Installer
from motorpool.common.audit import Actor
from motorpool.common.errors import CommandError, MotorpoolError
from motorpool.common.side_jobs import on_a_thread
from motorpool.engine.operation_queue import OperationQueue
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.engine.upkeep_commands import add_upkeep_command
from motorpool.history.file_changes import audited_edit
from motorpool.host.plugin_info import losses_of_stopping
from motorpool.server_dir.files import Folder, plugin_named
from motorpool.server_dir.templates import write_new_plugin
from motorpool.sharing.catalogue import Catalogues

log = logging.getLogger("motorpool.server")

T = TypeVar("T")

MAX_JOBS = 8
_LISTINGS_SENT = 100


class _Job(NamedTuple):
    """What the thread of one command works with."""

    folder: Folder
    inbox: OperationQueue
    actor: Actor

    @property
    def installs(self) -> InstallCommands:
        return InstallCommands(self.folder, self.tell, self.actor)

    def tell(self, operation: str, /, **arguments: Any) -> Any:
        return self.inbox.submit(operation, self.actor, **arguments).result()

    @contextmanager
    def editing(self, what: str) -> Iterator[None]:
        """Lock the folder for an edit that is audited as the actor's, and then apply it."""
        with audited_edit(self.folder, what, self.actor):
            yield
        self.tell("scan", areas=["settings", "plugins"])


class PluginFileCommands:
    def __init__(self, persistent: PersistentEngine) -> None:
        self._engine = engine = persistent.engine
        self._path = persistent.folder.path
        self._jobs = 0
        add_upkeep_command(engine, "plugins config", self._config)
        add_upkeep_command(engine, "plugins remove", self._remove)
        add_upkeep_command(engine, "plugins new", self._new)
        add_upkeep_command(engine, "plugins check", self._check)
        add_upkeep_command(engine, "plugins install", self._install)
        add_upkeep_command(engine, "plugins update", self._update)
        add_upkeep_command(engine, "plugins rollback", self._rollback)
        add_upkeep_command(engine, "plugins sandbox", self._sandbox)
        add_upkeep_command(engine, "plugins trust", self._trust)
        add_upkeep_command(engine, "plugins search", self._search)
        engine.inbox.register("plugins.search", self._listings, changes=False)
        engine.inbox.register("plugins.preview", self._preview, changes=False)
        engine.inbox.register("plugins.sandboxed", self._sandboxed, changes=False)
        engine.inbox.register("plugins.settings", self._form, changes=False)
        # Its arguments may be secret, so it is not recorded. The rescan that follows it is.
        engine.inbox.register("plugins.configure", self._configure, changes=False)
        engine.inbox.register("plugins.job_done", self._finish, changes=False)

    def _form(self, name: str) -> Future[dict[str, Any]]:
        return self._start(lambda job: PluginSettings(job.folder, name).form())

    def _configure(
        self, name: str, values: dict[str, Any] | None = None, reset: Sequence[str] = ()
    ) -> Future[dict[str, Any]]:
        def work(job: _Job) -> dict[str, Any]:
            with job.editing("plugins config"):
                (settings := PluginSettings(job.folder, name)).change(values or {}, reset)
            return settings.form()

        return self._start(work)

    def _config(self, plugin: str, setting: str | None = None, *value: str) -> Future[str]:
        """Show a plugin's settings, or set one."""

        def work(job: _Job) -> str:
            settings = PluginSettings(job.folder, plugin)
            if setting is not None and value:
                if settings.is_secret(setting, " ".join(value)):
                    raise CommandError(
                        "That is a secret, so no command sets it. "
                        "Set it in the panel's form, or in the plugin's file under config/."
                    )
                with job.editing("plugins config"):
                    settings.set(setting, " ".join(value))
            lines = [*map(_setting_line, settings.rows(setting)), *settings.problems()]
            return "\n".join(lines) or f"{settings.plugin} has no settings."

        return self._start(work)

    def _remove(self, plugin: str) -> Future[str]:
        """Take a plugin out. Its settings and saved data stay."""

        def work(job: _Job) -> str:
            row = _row_of(plugin, job)
            name, aside = Installer(job.folder, "plugins remove", job.tell, job.actor).remove(
                plugin
            )
            lines = [f"Removed {name}. Its settings and data stay, and its code is in {aside}."]
            if other := job.folder.outside_plugins.get(name):
                return f"{lines[0]} The {other.origin} plugin of that name takes its place."
            return "\n".join(lines + losses_of_stopping(row))

        return self._start(work)

    def _new(self, name: str) -> Future[str]:
        """Write plugins/NAME, with a test that passes."""

        def work(job: _Job) -> str:
            with job.editing("plugins new"):
                path = write_new_plugin(job.folder, name)
            return f"Wrote {path}. It halves damage to locked vehicles until you change that."

        return self._start(work)

    def _check(self, path: str, option: Literal["--sandbox"] | None = None) -> Future[str]:
        """Load a plugin into a scratch server, and report its mistakes. This runs its code."""
        return self._start(lambda job: _check_apart(job.folder, path, option))

    def _install(self, source: str, *options: str) -> Future[str]:
        """Add or upgrade a plugin from a path, a catalogue, a zip's URL or git+URL."""
        return self._start(lambda job: job.installs.run("install", [source, *options]))

    def _update(self, *plugins: str) -> Future[str]:
        """Fetch newer versions of these plugins, or of all."""
        return self._start(lambda job: job.installs.run("update", plugins))

    def _rollback(self, plugin: str, *options: str) -> Future[str]:
        """Bring back the version that the last install or update replaced."""
        return self._start(lambda job: job.installs.run("rollback", [plugin, *options]))

    def _sandbox(self, plugin: str, *options: str) -> Future[str]:
        """Run a plugin in the sandbox."""
        return self._start(lambda job: job.installs.run("sandbox", [plugin, *options]))

    def _trust(self, plugin: str) -> Future[str]:
        """Run a plugin inside the server, where it can do all that the server can."""
        return self._start(lambda job: job.installs.trust(plugin))

    def _search(self, *words: str) -> Future[str]:
        """Find plugins in the catalogues."""
        return self._start(lambda job: job.installs.search(words))

    def _listings(self, search: str = "") -> Future[dict[str, Any]]:
        def work(job: _Job) -> dict[str, Any]:
            rows, problems = Catalogues(job.folder).search([search])
            return {"plugins": rows[:_LISTINGS_SENT], "count": len(rows), "problems": problems}

        return self._start(work)

    def _preview(self, command: str, words: Sequence[str]) -> Future[dict[str, Any]]:
        return self._start(lambda job: job.installs.preview(command, words))

    def _sandboxed(self) -> tuple[str, ...]:
        return self._engine.settings_on_disk.plugins.sandboxed

    def _start(self, work: Callable[[_Job], T]) -> Future[T]:
        """Run `work` on a thread."""
        if self._jobs >= MAX_JOBS:
            raise CommandError(f"{MAX_JOBS} commands are working on plugins. Wait for one to end.")
        inbox, result = self._engine.inbox, Future[T]()
        # A folder of its own, because one that caches what it reads is for one thread.
        job = _Job(Folder(self._path), inbox, self._engine.audit.actor)
        self._jobs += 1
        # Whoever waits for the result expects the server's thread.
        on_a_thread("plugins", partial(work, job)).add_done_callback(
            lambda done: inbox.submit("plugins.job_done", done=done, result=result)
        )
        return result

    def _finish(self, done: Future[T], result: Future[T]) -> None:
        self._jobs -= 1
        if error := done.exception():
            if not isinstance(error, MotorpoolError):
                log.error("Work on a plugin failed. This is a fault in motorpool.", exc_info=error)
            result.set_exception(error)
        else:
            result.set_result(done.result())


def _row_of(name: str, job: _Job) -> dict[str, Any]:
    rows: dict[str, dict[str, Any]] = {row["name"]: row for row in job.tell("plugins.list")}
    return rows[plugin_named(name, rows)]


def _setting_line(row: dict[str, Any]) -> str:
    shown = json.dumps(row["value"], ensure_ascii=False, default=str)
    return f"{row['key']} = {'[hidden]' if row['secret'] else shown}"


def _check_apart(folder: Folder, path: str, option: str | None) -> str:
    """Check a plugin in a process of its own, which it may crash or hang."""
    command = [sys.executable, "-P", "-m", "motorpool.admin.plugin_check", path, option or ""]
    try:
        done = subprocess.run(
            command,
            cwd=folder.path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TRIAL_SECONDS,
        )
        row = msgspec.json.decode(b"".join(done.stdout.splitlines()[-1:]), type=dict[str, Any])
    except subprocess.TimeoutExpired:
        raise CommandError(f"{path} was still loading after {TRIAL_SECONDS} s.") from None
    except msgspec.MsgspecError:
        last = b"".join(done.stderr.splitlines()[-1:]).decode(errors="replace")
        raise CommandError(f"{path} ended the process that checked it. {last}".strip()) from None
    if row["error"]:
        raise CommandError(row["error"])
    hooks = ", ".join(row["hooks"]) or "none"
    return "\n".join([f"{row['name']} {row['version']} loads. Hooks: {hooks}.", *row["warnings"]])
