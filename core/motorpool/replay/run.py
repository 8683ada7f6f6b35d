"""Replays a recording, and reports what came of it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.history.entries import HistoryEntry
from motorpool.recording.reader import Recording
from motorpool.recording.recorder import own_version
from motorpool.replay.action_diff import Difference, compare_actions
from motorpool.replay.final_state import FinalState, compare_final_states, final_state_of
from motorpool.replay.playback import playing
from motorpool.replay.player_data import RecordedPlayerData
from motorpool.replay.revisions import as_held_by
from motorpool.replay.trust import TRUST_ALL, Trust
from motorpool.replay.verifier import Verifier
from motorpool.replay.whatif import WhatIf
from motorpool.sim.snapshots import SIM_VERSION

MAX_DIFFERENCES = 1000

# Told of each tick that has been played, with its actions.
Watch = Callable[[Engine, list[HistoryEntry]], object]


@dataclass
class ReplayReport:
    first_tick: int
    tick_hz: int
    sim_version: int
    final_state: FinalState = field(init=False)
    # The first `MAX_DIFFERENCES` on the way, and as many of the final state.
    differences: list[Difference] = field(default_factory=list)
    changed_outcomes: int = 0
    notes: list[str] = field(default_factory=list)
    # Plugins that require one that is off.
    off_too: list[str] = field(default_factory=list)

    @property
    def identical(self) -> bool:
        return not self.differences

    @property
    def sim_changed(self) -> bool:
        return self.sim_version != SIM_VERSION

    @property
    def ticks(self) -> int:
        return self.final_state.tick - self.first_tick

    def add(self, differences: Iterable[Difference]) -> None:
        for difference in differences:
            self.changed_outcomes += difference.what == "action"
            if len(self.differences) < MAX_DIFFERENCES:
                self.differences.append(difference)


def play(
    recording: Recording, what_if: WhatIf, watch: Watch, trust: Trust = TRUST_ALL
) -> ReplayReport:
    """Play a recording once. Without a what-if all is checked; with one, only the outcomes."""
    head = recording.head
    report = ReplayReport(recording.first_tick, head.tick_hz, head.sim_version)
    with playing(recording, what_if, trust) as playback:
        engine, verifier = playback.engine, Verifier(playback, recording.first_tick)
        unproven = set(what_if.plugins)
        player_data = RecordedPlayerData(engine)
        # A what-if may ask for a player's data sooner than the server did.
        for tick in recording.ticks() if what_if else ():
            player_data.take_from(tick)
        for tick in recording.ticks():
            player_data.take_from(tick)
            playback.play(tick)
            playback.collector.collect()
            actions, calls, motion = playback.tick_digest.take()
            actions = [action.decoded() for action in actions]
            comparable = as_held_by(head.revision, actions)
            tick.actions = as_held_by(head.revision, tick.actions)
            if not what_if:
                report.add(verifier.check(tick, comparable, calls, motion))
            elif actions or tick.actions:
                report.add(compare_actions(tick.number, tick.actions, comparable, exact=False))
            if unproven:
                unproven -= set(_running(engine, unproven))
            watch(engine, actions)
        report.final_state = final_state_of(engine, playback.tick_digest.world_digest())
        report.notes = [*_notes_on(recording), *playback.notes]
        if verifier.moved and not report.identical:
            told = f"Sandboxed here, but not in the recording: {', '.join(verifier.moved)}."
            report.notes.append(
                f"{told} That may be why it differs. --trust runs them as recorded."
            )
        report.off_too = [
            name
            for name, plugin in engine.host.plugins.items()
            if plugin.waits_for_dependency and plugin.state == "disabled"
        ]
        report.notes += [f"{name} never ran: it is switched off." for name in sorted(unproven)]
    return report


def replay(
    recording: Recording,
    what_if: WhatIf,
    watch: Watch,
    watch_first: Watch,
    trust: Trust = TRUST_ALL,
) -> ReplayReport:
    """Replay and report. A what-if takes two passes: the first finds the recorded ending."""
    if not what_if:
        return play(recording, what_if, watch, trust)
    with quietly():
        baseline = play(recording, WhatIf(), watch_first, trust)
    report = play(recording, what_if, watch, trust)
    final = compare_final_states(
        baseline.final_state, report.final_state, [*what_if.without, *report.off_too]
    )
    report.differences += list(final)[:MAX_DIFFERENCES]
    if also := [name for name in report.off_too if name not in baseline.off_too]:
        report.notes.append(f"Off too, for what they require: {', '.join(also)}.")
    report.notes += doubts_about(baseline)
    return report


def doubts_about(baseline: ReplayReport) -> list[str]:
    if baseline.identical:
        return []
    first = baseline.differences[0]
    blamed = f" ({', '.join(first.plugins)})" if first.plugins and not baseline.sim_changed else ""
    return [f"Even unchanged, the replay differs from tick {first.tick} on{blamed}."]


@contextmanager
def quietly() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


def _running(engine: Engine, names: Iterable[str]) -> Iterator[str]:
    """Yield those of a what-if's plugins that have loaded, and raise if one failed to."""
    for plugin in map(engine.host.plugins.__getitem__, names):
        if plugin.state == "disabled":
            continue
        is_old = plugin.load is not None and plugin.load.source != plugin.source
        if is_old or (plugin.state == "failed" and not plugin.waits_for_dependency):
            raise MotorpoolError(plugin.error or f"{plugin.name} did not load.")
        if plugin.state != "failed":
            yield plugin.name


def _notes_on(recording: Recording) -> Iterator[str]:
    if recording.cut_short:
        yield "The file is cut short, so it was played to its last whole tick."
    if recording.head.version != own_version():
        yield f"It was recorded by motorpool {recording.head.version}, and this is {own_version()}."
    if recording.head.sim_version != SIM_VERSION:
        yield (
            f"The sim has changed: it was recorded with version {recording.head.sim_version}, and "
            f"this is version {SIM_VERSION}. Differences in motion, and in what follows from it, "
            "may come from that and not from a plugin."
        )
