"""Feeds a recording to a new engine, tick by tick."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from pathlib import Path

from msgspec import msgpack

from motorpool.common.errors import FileError
from motorpool.engine.admin_operations import AdminOperations
from motorpool.engine.builtin_commands import BuiltinCommands
from motorpool.engine.engine import Engine
from motorpool.engine.upkeep_commands import add_idle_upkeep_commands
from motorpool.history.collector import ActionCollector
from motorpool.host.plugin_state import PluginVersion
from motorpool.net.game.key_commands import offer_stand_ins
from motorpool.net.game.operations import offer_client_operations
from motorpool.recording.object_refs import ObjectRefs
from motorpool.recording.reader import Recording
from motorpool.recording.schema import (
    Change,
    Fault,
    JobResult,
    Operation,
    Step,
    ThreadCall,
    Tick,
    WaitingTask,
)
from motorpool.recording.tick_digest import TickDigest
from motorpool.replay.engine_restore import build_engine, restore
from motorpool.replay.object_decoder import ObjectDecoder
from motorpool.replay.recorded_files import RecordedFiles
from motorpool.replay.revisions import update_kind_hashes
from motorpool.replay.sandbox_decoders import unpack_result
from motorpool.replay.timeouts import Interrupter, relax_budget
from motorpool.replay.trust import TRUST_ALL, Trust
from motorpool.replay.whatif import WhatIf
from motorpool.sandbox.server.snapshots import process_of
from motorpool.sim.snapshots import SIM_VERSION

# What data of the wrong shape raises on its way into an engine.
_MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Playback:
    def __init__(
        self, engine: Engine, files: RecordedFiles, what_if: WhatIf, sim_version: int
    ) -> None:
        self.engine, self.sim_changed = engine, sim_version != SIM_VERSION
        self.collector = ActionCollector(engine)
        self.tick_digest = TickDigest(engine, self.collector)
        # What the owner should know about this run, each once.
        self.notes: dict[str, None] = {}
        self._files, self._what_if = files, what_if
        self._interrupter = Interrupter(engine, self.tick_digest)
        self._begun = False
        # Each version that lacks a task of its own, and the tick in which that would have woken.
        self._reloads: dict[PluginVersion, int] = {}

    def play(self, tick: Tick) -> None:
        if tick.time is not None:
            _set_wall_clock(self.engine, tick.time, until=tick.number)
        stops = [each for each in tick.interruptions if each.plugin not in self._what_if.plugins]
        # Whether a plugin still crashes is what a what-if that changes it is to show.
        changed = {*self._what_if.plugins, *(name for name, _, _ in self._what_if.settings)}
        progress = self.engine.sandboxes.progress
        progress.due = [end for end in tick.ends if end.plugin not in changed]
        progress.ends.clear()
        with self._interrupter.repeating(stops) if stops else nullcontext():
            for process in filter(
                None, map(process_of, self.engine.host.loads() if tick.ends else ())
            ):
                progress.end_if_due(process)
            self.begin()
            for step in tick.steps:
                self._take(step, tick)
            if tick.ran:
                self._reload_due(tick.number)
                self.engine.tick()
        self._files.trust.check_plugins(self.engine)
        self._files.faults.clear()
        for plugin, lost in tick.losses:
            self.note_loss(plugin, lost)

    def begin(self) -> None:
        """Apply the what-if, as an owner's edit would be applied, and start the engine. Once."""
        if not self._begun:
            self._begun = True
            if self._what_if:
                self._files.what_if = self._what_if
                self.engine.scan(["settings", "plugins"])
            if not self.engine.started:
                self.engine.start()

    def note_loss(self, plugin: str, lost: str) -> None:
        self.notes[f"{plugin} was not recorded in full: {lost}."] = None

    def do_without(self, tasks: list[WaitingTask]) -> None:
        """Take note of the tasks that the first snapshot could not hold."""
        for task in tasks:
            told = f"{task} was waiting when the file began. A snapshot can't hold a task, so"
            self.notes[f"{told} the replay lacks it, and may differ once it would resume."] = None
            load = self.engine.host.plugins[task.plugin].load
            if load is not None and task.wakes is not None:
                self._reloads[load] = min(task.wakes, self._reloads.get(load, task.wakes))

    def _reload_due(self, tick: int) -> None:
        """A plugin is written to start its tasks again after a reload, so its game goes on."""
        for load in [load for load, due in self._reloads.items() if due <= tick]:
            del self._reloads[load]
            if load.live:
                self.engine.scan([], force=[load.name])
                told = f"{load.name} was reloaded at tick {tick}, when a missing task was due"
                self.notes[f"{told}, so that it could start that again."] = None

    def _take(self, step: Step, tick: Tick) -> None:
        if isinstance(step, Change):
            self._files.apply(step)
        elif isinstance(step, Fault):
            self._files.faults.append(step)
        else:
            # A request that fails here failed on the server too, or else a difference shows.
            with suppress(Exception):
                if isinstance(step, JobResult):
                    self._deliver(step)
                elif isinstance(step, ThreadCall):
                    self._call(step)
                else:
                    self._perform(step, tick)

    def _perform(self, step: Operation, tick: Tick) -> None:
        inbox = self.engine.inbox
        if step.name not in inbox.operations:
            self.notes[f'The operation "{step.name}" can\'t be replayed, and was skipped.'] = None
            return
        arguments = msgpack.decode(step.arguments)
        if step.packed:
            arguments = ObjectDecoder(self.engine, ObjectRefs(self.engine), "").unpack(arguments)
        if self.sim_changed and step.name == "client.act":
            update_kind_hashes(self.engine, tick, arguments["player"], arguments["request"])
        inbox.perform(step.name, **arguments)

    def _deliver(self, step: JobResult) -> None:
        number = self.engine.services.background.named(step.plugin, step.function)[step.place]
        value, error = unpack_result(self.engine, step.plugin, step.outcome)
        self.engine.inbox.perform("background.finish", number=number, value=value, error=error)

    def _call(self, step: ThreadCall) -> None:
        number = self.engine.services.thread_calls.named(step.plugin, step.function)[step.place]
        args = unpack_result(self.engine, step.plugin, step.arguments)
        self.engine.inbox.perform("thread.call", number=number, args=args)


def _set_wall_clock(engine: Engine, time: float, until: int) -> None:
    """It runs on from the tick `until`, for a what-if that reads it where the server didn't."""
    clock = engine.clock
    clock.wall = lambda: time + max(clock.tick - until, 0) / clock.hz


@contextmanager
def playing(recording: Recording, what_if: WhatIf, trust: Trust = TRUST_ALL) -> Iterator[Playback]:
    """Set up a playback. Its plugins run in an empty folder, without their background jobs."""
    trust.check_system(recording)
    with ExitStack() as exits:
        scratch = exits.enter_context(
            tempfile.TemporaryDirectory(prefix="motorpool-replay-", ignore_cleanup_errors=True)
        )
        exits.enter_context(chdir(scratch))
        folder = Path(scratch).resolve()
        files = RecordedFiles(recording.map_files, recording.file_set, folder, trust)
        try:
            engine = build_engine(recording, files)
            exits.callback(engine.stop)
            trust.apply_to(engine)
            engine.services.background.launch = lambda job: None
            engine.services.thread_calls.muted = True
            relax_budget(engine)
            _set_wall_clock(engine, recording.snapshot.time, until=recording.snapshot.tick)
            # Every operation that can change the world under `motorpool run`.
            BuiltinCommands(engine)
            AdminOperations(engine)
            add_idle_upkeep_commands(engine)
            offer_client_operations(engine)
            offer_stand_ins(engine)
            restore(engine, recording.snapshot, files)
            playback = Playback(engine, files, what_if, recording.head.sim_version)
            for loss in recording.snapshot.losses:
                playback.note_loss(*loss)
            playback.do_without(recording.snapshot.tasks)
            # Much of a snapshot is first looked at by the tick that needs it.
            yield playback
        except _MISFITS as error:
            problem = (
                f"what it holds can't be taken up ({error!r:.200}). "
                f"It is from motorpool {recording.head.version}: replay it with that version."
            )
            raise FileError(recording.path, problem) from error
