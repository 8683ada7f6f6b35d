"""`motorpool run`: starts the engine, network, recorder and watcher, and ticks in real time."""

from __future__ import annotations

import gc
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from motorpool.admin.backup_commands import BackupCommands
from motorpool.admin.operations import offer_operations
from motorpool.admin.plugin_commands import PluginFileCommands
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.history.history import History
from motorpool.logs import censor_logs, server_logs
from motorpool.net.admin.control_api import control_endpoint
from motorpool.net.admin.metrics import serve_metrics
from motorpool.net.admin.panel_api import Panel
from motorpool.net.admin.rcon import check_rcon_port, rcon_endpoint
from motorpool.net.admin.stats import ServerStats
from motorpool.net.game.websocket import play_endpoint, socket_limits_for
from motorpool.net.http.server import WebServer, address_of
from motorpool.net.http.starting import starting_app
from motorpool.net.http.static_files import serve_page
from motorpool.recording.recorder import Recorder
from motorpool.serve.crash_dump import dumping_crashes
from motorpool.serve.file_watcher import Watcher
from motorpool.serve.hang_monitor import monitoring_hangs
from motorpool.serve.map_watcher import MapWatcher
from motorpool.serve.relaunch import Relaunch
from motorpool.serve.restarts import Restarts
from motorpool.serve.scheduler import Scheduler
from motorpool.serve.shutdown import Stop
from motorpool.serve.stdin_console import offer_run_commands, start_console
from motorpool.serve.tick_loop import TickLoop
from motorpool.server_dir.control_file import remove_control_file
from motorpool.server_dir.files import Folder
from motorpool.sim.compile import loader
from motorpool.storage.rows import LeaseLost, Unreachable

log = logging.getLogger("motorpool.server")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    port: int | None = None
    ticks: int | None = None
    fast: bool = False
    seed: int | None = None
    record: Path | None = None


def attach(
    persistent: PersistentEngine, web: WebServer, stop: Stop, exits: ExitStack, record: Path | None
) -> ServerStats:
    """Join the parts to the world. No plugin has run yet, and `web.app` is not served yet.

    `exits` is unwound after the last tick, while the plugins and the web thread still run.
    """
    engine, stats = persistent.engine, ServerStats(persistent)
    offer_operations(persistent)
    history = History(persistent)
    censor_logs(history.secret_filter.text)
    exits.callback(Recorder(engine, history.audit, persistent.folder.data, record).close)
    offer_run_commands(persistent, stop)
    exits.enter_context(play_endpoint(web, persistent, lambda: stop.is_restart))
    serve_metrics(web.app, stats)
    serve_page(web.app, engine.settings)
    PluginFileCommands(persistent)
    Panel(web, persistent, stats, history.secret_filter)
    return stats


def _watch_for_crashes(persistent: PersistentEngine, web: WebServer) -> None:
    """Watch for crashes and hangs until the plugins have unloaded, as `on_unload` may hang."""
    # A plugin that crashes at once must not cut off the lines that name it for the last crash.
    for handler in logging.getLogger().handlers:
        handler.flush()
    data, watches = persistent.folder.data, ExitStack()
    persistent.on_close(watches.close)
    dump = watches.enter_context(dumping_crashes(data))
    watches.enter_context(monitoring_hangs(persistent.engine, data, dump, web.listening_sockets))


def _open(folder: Path, options: RunOptions, stop: Stop, relaunch: Relaunch) -> PersistentEngine:
    """After a restart, nobody is there to start it again. So it then waits for its database."""
    is_told = False
    while True:
        try:
            return PersistentEngine(folder, options.seed, run_plugins=False)
        except Unreachable as error:
            if relaunch.since is None or stop.asked:
                raise
            if not is_told:
                log.error("%s The server starts as soon as it answers.", error)
            is_told = True
            time.sleep(1)


def _join_community(persistent: PersistentEngine, web: WebServer, stop: Stop) -> None:
    if (member := persistent.member) is None:
        return
    settings = persistent.engine.settings
    member.addresses[member.name] = settings.network.public_url.rstrip("/") or web.address
    if not settings.network.public_url and settings.server.host in ("", "0.0.0.0", "::"):
        log.warning(
            "Players who travel here are sent to %s. Set public_url under [network].", web.address
        )

    def restart_if_lost() -> None:
        if member.lost is not None:
            stop.ask_to_restart()

    persistent.engine.after_tick.append(restart_if_lost)


@contextmanager
def _restarting_if_lease_is_lost(stop: Stop) -> Iterator[None]:
    try:
        yield
    except LeaseLost as error:
        if not stop.is_restart:
            raise
        log.error("%s It starts again from that save.", error)


def run(
    folder: Path,
    options: RunOptions,
    announce: Callable[[str], None],
    announce_compile: Callable[[str], None] = lambda address: None,
) -> None:
    """Serve until stopped. `announce` gets the server's address once it is ticking.

    If the kernels have to be compiled first, `announce_compile` gets it once the page says so.

    After a `restart` this doesn't return, since the process starts its program again.
    """
    stop, relaunch = Stop(), Relaunch()
    with ExitStack() as exits:
        exits.enter_context(stop.on_signals())
        exits.enter_context(server_logs(Folder(folder).data))
        # The next start reads the world as it was saved, or says who has it now.
        exits.enter_context(_restarting_if_lease_is_lost(stop))
        persistent = exits.enter_context(_open(folder, options, stop, relaunch))
        engine, settings = persistent.engine, persistent.engine.settings.server
        remove_control_file(persistent.folder.data)
        if stop.asked:
            return
        web = WebServer(engine.inbox)
        exits.callback(web.close)
        port = relaunch.port(settings.port if options.port is None else options.port)
        limits = socket_limits_for(engine.settings.network)

        def show_progress(progress: loader.Progress) -> None:
            nonlocal port
            port = web.serve(starting_app(engine.settings, progress), settings.host, port, limits)
            check_rcon_port(web, engine.settings.rcon)
            announce_compile(address_of(settings.host, port))

        with stop.at_once():
            loader.warm_up(show_progress)
        # Compiling takes long enough for the owner to have edited or disabled a plugin.
        engine.scan(["settings", "plugins"])
        # numba's objects would make each full collection last two ticks. No plugin has loaded yet.
        gc.freeze()
        # Closed first, so that requests which wait for a tick get their answer.
        exits.callback(engine.inbox.close)
        exits.callback(persistent.finish_requests)
        stats = attach(persistent, web, stop, exits, relaunch.recording(options.record))
        port = web.serve(web.app, settings.host, port, limits)
        web.address = address_of(settings.host, port)
        _join_community(persistent, web, stop)
        backups = BackupCommands(persistent, ticking=True)
        Restarts(persistent, stop, backups, port=port, port_is_fixed=options.port is not None)
        scheduler = Scheduler(engine, stop, relaunch.since)
        exits.enter_context(MapWatcher(persistent))
        exits.enter_context(control_endpoint(web, persistent.folder.data))
        exits.enter_context(rcon_endpoint(web, engine.settings.rcon))
        exits.enter_context(Watcher(persistent.folder, engine.inbox, engine.contents))
        _watch_for_crashes(persistent, web)
        engine.start()
        tick_loop = TickLoop(engine, stop, stats, fast=options.fast)
        tick_loop.run(until=0 if options.ticks == 0 else 1)
        announce(web.address)
        start_console(engine.inbox)
        tick_loop.run(until=options.ticks)
        log.info("%s, and saving the world.", "Restarting" if stop.is_restart else "Stopping")
    if stop.is_restart:
        relaunch.start_again(port, scheduler.done_until)
