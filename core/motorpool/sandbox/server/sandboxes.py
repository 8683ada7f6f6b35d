"""Starts the processes of one server's sandboxed plugins, and follows them until they end."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.confinement.policy import Policy
from motorpool.confinement.support import why_unconfinable
from motorpool.host.loading.read_plugins import refuse_links_out
from motorpool.host.plugin_state import PluginVersion
from motorpool.host.settings import SandboxTerms
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.services import Services
from motorpool.plugin_api.thread_calls import ThreadsafeCallback
from motorpool.sandbox.server.link import Link
from motorpool.sandbox.server.plugin_process import PluginProcess
from motorpool.sandbox.server.progress import Progress
from motorpool.sandbox.wire import MAX_RESULTS
from motorpool.server_dir.files import SANDBOX_FOLDER

log = logging.getLogger("motorpool.host")


class Sandboxes:
    def __init__(self, services: Services, submit: Callable[..., Future[Any]]) -> None:
        # The server's folder. A trial or a replay has none, and its plugins' files are temporary.
        self.folder: Path | None = None
        self.progress = Progress()
        # A replay allows less than its recording asks for.
        self.limit_terms: Callable[[SandboxTerms], SandboxTerms] = lambda terms: terms
        self._services, self._submit = services, submit
        # Started while a crashed plugin waits, so that its restart holds up no tick.
        self._spares: dict[str, Link] = {}
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def start(self, load: PluginVersion) -> PluginProcess:
        # An installer may make links of all its files, and a sandbox can read those anyway.
        if load.source.origin == "folder":
            refuse_links_out(Path(load.source.path), load.source.shown)
        policy, link = self._policy_for(load), self._spares.pop(load.name, None)
        if link is not None and link.policy != policy:
            link.kill()
            link = None
        try:
            link = link or Link(load.name, policy)
        except OSError as error:
            raise FileError(load.source.shown, f"its process can't be started: {error}.") from None
        return PluginProcess(load, self._services, link, self._follow_end, self.progress)

    def attach(self, scope: PluginScope) -> None:
        if isinstance(process := scope.load.process, PluginProcess):
            process.attach(scope)
            poll = partial(self._submit, "sandbox.poll", plugin=scope.load.name)
            scope.when_live(partial(process.link.watch, poll))

    def poll(self, plugin: str) -> float:
        """Queue what a process's threads have for the server. Returns how long that took."""
        began, process = perf_counter(), self._process_of(plugin)
        results = process.take_results() if process else None
        for result in results[:MAX_RESULTS] if process and isinstance(results, list) else ():
            assert process is not None
            self._queue(process.load, result)
        return perf_counter() - began

    def ended(self, plugin: str, problem: str) -> None:
        """A plugin's process has ended between calls to it."""
        if (process := self._process_of(plugin)) and process.has_ended:
            self._crash(process, problem)

    def close(self) -> None:
        while self._spares:
            self._spares.popitem()[1].kill()
        if self._scratch is not None:
            self._scratch.cleanup()

    def _queue(self, load: PluginVersion, result: Any) -> None:
        match result:
            case (ThreadsafeCallback() as callback, tuple(args)) if callback._load is load:
                with suppress(MotorpoolError):
                    callback(*args)
            case (int(number), value, None | BaseException() as error):
                job = self._services.background.jobs.get(number)
                if job is not None and job.load is load:
                    self._submit("background.finish", number=number, value=value, error=error)

    def _process_of(self, plugin: str) -> PluginProcess | None:
        slot = self._services.host.plugins.get(plugin)
        process = slot.load.process if slot and slot.load and slot.load.live else None
        return process if isinstance(process, PluginProcess) else None

    def _follow_end(self, process: PluginProcess, problem: str, in_a_call: bool) -> None:
        if in_a_call:
            self._crash(process, problem)
        else:
            # Through the inbox, so that a recording has the moment.
            self._submit("sandbox.ended", plugin=process.load.name, problem=problem)

    def _crash(self, process: PluginProcess, problem: str) -> None:
        load = process.load
        if load.live:
            self._services.host.crash(load, problem)
            if load.name not in self._spares:
                with suppress(OSError):
                    self._spares[load.name] = Link(load.name, process.link.policy)

    def _policy_for(self, load: PluginVersion) -> Policy:
        terms, source = load.sandbox, load.source
        assert terms is not None
        asked, terms = terms, self.limit_terms(terms)
        needs_network = "network" in load.manifest.needs
        if (problem := why_unconfinable()) and not terms.unconfined:
            raise FileError(
                source.shown,
                f"it can't be sandboxed here. {problem} To run it in a process of its own that "
                "can do all that you can, set allow_unconfined = true under [plugins].",
            )
        if needs_network and not asked.network:
            fix = f"`motorpool plugins sandbox {load.name} --allow-network` allows it."
            log.warning("%s needs the network, and runs without it. %s", load.name, fix)
        if problem:
            log.warning("%s runs in a process of its own, but unconfined. %s", load.name, problem)
        if self.folder is None and self._scratch is None:
            self._scratch = tempfile.TemporaryDirectory(
                "", "motorpool-", ignore_cleanup_errors=True
            )
        root = self.folder or Path(self._scratch.name if self._scratch else "")
        return Policy(
            readable=(source.path,) if os.path.exists(source.path) else (),
            writable=str(root / SANDBOX_FOLDER / load.name),
            hidden=(str(root),),
            network=needs_network and terms.network,
            memory_mb=terms.memory_mb,
            confined=problem is None,
        )
