"""Records all input to an engine, for the rolling files and for `run --record`."""

from __future__ import annotations

import logging
import secrets
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from msgspec.msgpack import encode

from motorpool.common.rotating_files import MEGABYTE
from motorpool.common.write_queue import WriteQueue
from motorpool.engine.engine import Engine
from motorpool.history.collector import ActionCollector
from motorpool.history.redaction import Redactor
from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.plugin_state import CallSite
from motorpool.plugin_api.callbacks import name_of
from motorpool.recording.file_versions import FileTracker
from motorpool.recording.object_encoder import ObjectEncoder
from motorpool.recording.object_refs import ObjectRefs
from motorpool.recording.sandbox_objects import pack_result
from motorpool.recording.schema import (
    REVISION,
    Change,
    Fault,
    Head,
    Interruption,
    JobResult,
    Operation,
    Step,
    ThreadCall,
    Tick,
)
from motorpool.recording.snapshot import take_snapshot
from motorpool.recording.tick_digest import TickDigest
from motorpool.recording.writers import Keyframe, RecordingWriters
from motorpool.server_dir.settings import SETTINGS_FILE
from motorpool.sim.snapshots import SIM_VERSION
from motorpool.storage.rows import DataRow

log = logging.getLogger("motorpool.recorder")

# A crash loses this much, at most.
_GATHER_SECONDS = 1.0
_TICKS_A_CHECK = 200
# A check that costs more than this much for each tick is made less often.
_CHECK_SECONDS_A_TICK = 25e-6
# Shared by most records. Each list that waits for the writer brings a garbage collection nearer.
_NONE: list[Any] = []


class Recorder:
    """Records one run. Make it before any plugin runs, and close it before they unload."""

    def __init__(
        self, engine: Engine, collector: ActionCollector, data: Path, file: Path | None = None
    ) -> None:
        self._engine, self._collector = engine, collector
        settings = engine.settings.recorder
        self._rolls = settings.rolling_mb > 0
        self._recording = self._rolls or file is not None
        engine.inbox.register("record.flush", self.flush, changes=False)
        if not self._recording:
            return
        self._steps: list[Step] = []
        self._interruptions: list[Interruption] = []
        self._losses: list[tuple[str, str]] = []
        self._player_data: list[DataRow] = []
        engine.services.stores.on_read.append(self._player_data.extend)
        self._time: float | None = None
        self._wall, engine.clock.wall = engine.clock.wall, self._read_time
        self._told: set[tuple[str, str]] = set()
        self._redactor = Redactor()
        self._file_tracker = FileTracker(engine, self._redactor, self._note_file)
        head = Head(
            run=secrets.token_hex(8),
            version=own_version(),
            tick_hz=engine.settings.sim.tick_hz,
            settings=self._file_tracker.file_set().settings.get(SETTINGS_FILE),
            revision=REVISION,
            sim_version=SIM_VERSION,
        )
        room = int(settings.rolling_mb * MEGABYTE)
        self._writers = RecordingWriters(
            head, engine.map_files, self._redactor.wipe, data, room, file
        )
        self._write_queue = WriteQueue("recorder", self._write, _GATHER_SECONDS)
        self._tick_digest = TickDigest(engine, collector)
        self._ticks_a_snapshot = engine.clock.ticks_in(settings.snapshot_seconds)
        self._next_check = engine.clock.tick + 1
        self._next_snapshot = 0
        # Whether the latest snapshot had to leave tasks out.
        self._lacks_tasks = False
        self._last_tick = engine.clock.tick
        self._safely(self._snapshot)
        self._write_queue.flush()
        engine.files.observers.append(self._file_tracker)
        engine.inbox.listeners.append(self._note_operation)
        engine.host.guard.on_timeout.append(self._note_timeout)
        # First, so that what other listeners perform counts toward the next tick.
        engine.after_tick.insert(0, partial(self._safely, self._end_record, True))

    def flush(self) -> None:
        """Write all up to this moment."""
        if self._recording:
            self._safely(self._end_record, False)
            self._write_queue.flush()

    def close(self) -> None:
        self._safely(self._end_record, False)
        self._stop()

    def _stop(self) -> None:
        if self._recording:
            self._recording = False
            self._tick_digest.close()
            self._engine.clock.wall = self._wall
            self._engine.services.stores.on_read.remove(self._player_data.extend)
            if self._file_tracker in self._engine.files.observers:
                self._engine.files.observers.remove(self._file_tracker)
            if self._write_queue.close():
                self._writers.close()

    def _read_time(self) -> float:
        """One reading serves a whole tick."""
        if self._time is None:
            self._time = self._wall()
        return self._time

    def _safely(self, work: Callable[..., None], *args: Any) -> None:
        """Run `work` if recording. If it raises, stop recording and let the server run on."""
        try:
            if self._recording:
                work(*args)
        except Exception:
            log.exception("Recording has stopped, and the server runs on. This is our fault.")
            self._stop()

    def _end_record(self, ran: bool) -> None:
        tick, check = self._engine.clock.tick, None
        if tick != self._last_tick + ran:
            return  # A tick was broken off, and the server is on its way down.
        self._last_tick = tick
        if tick >= self._next_check or not ran:
            began = time.thread_time()
            check = self._tick_digest.check(self._redactor.wipe)
            ticks = int((time.thread_time() - began) / _CHECK_SECONDS_A_TICK)
            self._next_check = tick + max(_TICKS_A_CHECK, ticks)
        actions, calls, motion = self._tick_digest.take()
        progress = self._engine.sandboxes.progress
        record = Tick(
            tick,
            ran,
            self._steps,
            _NONE,
            actions,
            calls,
            motion,
            check,
            _NONE,
            _NONE,
            self._time,
            _NONE,
        )
        self._steps, self._time = [], None
        if self._interruptions or self._losses or self._player_data or progress.ends:
            record.interruptions, record.losses = self._interruptions, self._losses
            record.player_data, record.ends = self._player_data.copy(), progress.ends
            self._interruptions, self._losses, progress.ends = [], [], []
            self._player_data.clear()
        self._write_queue.put(record)
        if ran and self._rolls and self._is_snapshot_due(tick):
            self._snapshot()

    def _write(self, items: list[Keyframe | Tick | None]) -> None:
        self._collector.collect()
        for item in items:
            if isinstance(item, Tick) and item.actions:
                item.actions = [action.for_msgpack() for action in item.actions]
        self._writers.write(items)

    def _is_snapshot_due(self, tick: int) -> bool:
        """One that lacks tasks is followed by another as soon as no task is unfinished."""
        can_be_whole = self._lacks_tasks and not self._engine.services.tasks.pending
        return tick >= self._next_snapshot or self._writers.wants_snapshot or can_be_whole

    def _snapshot(self) -> None:
        file_set = self._file_tracker.file_set()
        snapshot = take_snapshot(self._engine, self._redactor, time.time())
        self._writers.wants_snapshot = False
        self._write_queue.put(Keyframe(snapshot.tick, file_set, encode(snapshot)))
        self._next_snapshot = snapshot.tick + self._ticks_a_snapshot
        self._lacks_tasks = bool(snapshot.tasks)
        for plugin, lost in snapshot.losses:
            self._tell_once(plugin, lost)

    def _tell_once(self, plugin: str, lost: str) -> None:
        if (plugin, lost) not in self._told and len(self._told) < 1000:
            self._told.add((plugin, lost))
            log.info("%s can't be recorded in full: %s. Its replay may differ.", plugin, lost)

    def _note_operation(self, name: str, arguments: dict[str, Any]) -> None:
        # One that a plugin or a tick sets off will happen again by itself.
        if self._engine.at_rest:
            self._safely(self._note_step, name, arguments)

    def _note_step(self, name: str, arguments: dict[str, Any]) -> None:
        if name == "background.finish":
            self._note_result(**arguments)
            return
        if name == "thread.call":
            self._note_thread_call(**arguments)
            return
        if name in ("exec", "client.act"):
            arguments = self._without_secrets(name, arguments)
        try:
            self._steps.append(Operation(name, encode(arguments)))
        except (TypeError, ValueError, OverflowError, RecursionError):
            packed = ObjectEncoder(self._engine, ObjectRefs(self._engine), "").pack(arguments)
            self._steps.append(Operation(name, encode(packed), packed=True))

    def _without_secrets(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        recorded = self._engine.services.commands.recorded
        match name, arguments:
            case "exec", {"line": str(line)}:
                return arguments | {"line": recorded(line)}
            case "client.act", {"request": {"type": "chat", "text": str(text)} as request}:
                if text.startswith("/"):
                    return arguments | {"request": {**request, "text": recorded(text)}}
        return arguments

    def _note_result(self, number: int, value: Any, error: BaseException | None) -> None:
        background = self._engine.services.background
        if (job := background.jobs.get(number)) is not None:
            plugin, function = job.load.name, name_of(job.function)
            outcome = value if job.then or job.future() else None, error
            packed = self._pack(plugin, outcome, f"the result of {function}")
            place = background.named(plugin, function).index(number)
            self._steps.append(JobResult(plugin, function, place, packed))

    def _note_thread_call(self, number: int, args: tuple[Any, ...]) -> None:
        calls = self._engine.services.thread_calls
        if (callback := calls.callbacks.get(number)) is not None:
            plugin, function = callback._load.name, name_of(callback._function)
            packed = self._pack(plugin, args, f"a thread's call of {function}")
            place = calls.named(plugin, function).index(number)
            self._steps.append(ThreadCall(plugin, function, place, packed))

    def _pack(self, plugin: str, value: Any, what: str) -> Any:
        packed, lost = pack_result(self._engine, plugin, value)
        if lost:
            self._losses.append((plugin, f"{what} holds {lost[0]}"))
            self._tell_once(*self._losses[-1])
        return packed

    def _note_file(self, step: Change | Fault) -> None:
        """Record a file change or fault ahead of the operation that came upon it."""
        if self._engine.inbox.changing is not None and self._steps:
            self._steps.insert(-1, step)
        elif isinstance(step, Change) or not self._engine.at_rest:
            self._steps.append(step)

    def _note_timeout(self, site: CallSite, timeout: PluginTimeout) -> None:
        if self._recording:
            calls = self._tick_digest.api_calls.get(site, 0)
            stop = Interruption(
                site.load.name, site.name, site.calls, calls, *(timeout.overrun or ())
            )
            self._interruptions.append(stop)


def own_version() -> str:
    try:
        return version("motorpool")
    except PackageNotFoundError:
        return "unknown"
