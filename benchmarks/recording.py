"""What recording adds to a tick, and how fast a replay runs: `python benchmarks/recording.py`.

Two servers play the same game, and take turns. One keeps neither history nor recording. A tick is
the CPU time of the server's thread, with snapshots and checks. The process's time also counts the
threads that compress and write, which under `run` work while the server waits for its next tick.
"""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack
from math import inf, sin, sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time, thread_time

from scenes import SPACING, report

from motorpool.demo import write_demo
from motorpool.engine.admin_operations import AdminOperations
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.history.history import History
from motorpool.net.game.operations import offer_client_operations
from motorpool.protocol.frames import Input
from motorpool.recording.extract import cut
from motorpool.recording.reader import Recording
from motorpool.recording.recorder import Recorder
from motorpool.replay.run import play
from motorpool.replay.whatif import WhatIf
from motorpool.sim.compile import loader

# A turn is as long as the recorder gathers ticks before it writes them, so that it writes as
# often as under `run`. Three minutes hold three snapshots.
WARM_UP_TICKS, TURNS, TICKS_A_TURN = 400, 180, 20
BOTS, DRIVERS = 1000, 20
LIMITS = {"demo_added_share": 0.1, "crowd_added_share": 0.07, "demo_differences": 0}


def write_crowd(folder: Path) -> None:
    reach = sqrt(BOTS) * SPACING / 2
    (folder / "config").mkdir(parents=True)
    squad = f"[squads.crowd]\ncount = {BOTS}\narea = {[-reach, -reach, reach, reach]}\n"
    (folder / "config/bots.toml").write_text(squad)
    (folder / "motorpool.toml").write_text("[vehicles]\nenter_reach = 1000")


class Game:
    def __init__(self, folder: Path, drivers: int, exits: ExitStack, *, records: bool) -> None:
        self.persistent = persistent = exits.enter_context(
            PersistentEngine(folder, seed=1, run_plugins=False)
        )
        self.engine = engine = persistent.engine
        self.spools = []
        self.tick_seconds = self.process_seconds = 0.0
        AdminOperations(engine)
        offer_client_operations(engine)
        if records:
            history = History(persistent)
            recorder = Recorder(engine, history.audit, persistent.folder.data)
            exits.callback(recorder.close)
            self.spools = [history._write_queue, recorder._write_queue]
        engine.start()
        self.players = [f"local:driver{number}" for number in range(drivers)]
        for number, id in enumerate(self.players):
            engine.inbox.perform("client.join", name=id.removeprefix("local:"), language=None)
            self._seat(id, (SPACING * number, 0, -6))

    def run(self, ticks: int) -> None:
        engine, process_began, began = self.engine, process_time(), thread_time()
        for _ in range(ticks):
            tick = engine.clock.tick
            steer = round(100 * sin(tick / 30))
            inputs = [[id, *Input(tick, tick, steer, 100, False, 0)] for id in self.players]
            engine.inbox.perform("client.move", inputs=inputs, walks=[])
            engine.tick()
        self.tick_seconds += thread_time() - began
        for write_queue in self.spools:
            write_queue.flush()
        self.persistent.writer.flush()
        self.process_seconds += process_time() - process_began

    def _seat(self, player: str, place: tuple[float, float, float]) -> None:
        perform, kind = self.engine.inbox.perform, self.engine.manager.vehicles.kind("sedan")
        id = perform("vehicles.spawn", kind=kind.name, position=place)["id"]
        hashes = {"kind_hash": kind.content_hash, "profile_hash": kind.profile_hash}
        request = {"type": "enter", "vehicle": id, "engine": kind.engine, **hashes}
        answer = perform("client.act", player=player, request=request)
        assert answer["ok"], answer


def compare(name: str, write: Callable[[Path], object], drivers: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        folders = Path(scratch, "bare"), Path(scratch, "recorded")
        with ExitStack() as exits:
            games = []
            for folder in folders:
                write(folder)
                games.append(Game(folder, drivers, exits, records=folder.name == "recorded"))
                games[-1].run(WARM_UP_TICKS)
                games[-1].tick_seconds = games[-1].process_seconds = 0.0
            for turn in range(TURNS):
                for side in (0, 1) if turn % 2 else (1, 0):
                    games[side].run(TICKS_A_TURN)
        file = Path(scratch, "whole.rec")
        cut(folders[1] / "data", file, inf)
        began = process_time()
        replayed = play(Recording(file), WhatIf(), lambda *_: None)
        spent, played = process_time() - began, replayed.ticks / replayed.tick_hz
        bare, recorded = (1e3 * game.tick_seconds / (TURNS * TICKS_A_TURN) for game in games)
        figures = {
            "bare_tick_ms": bare,
            "recorded_tick_ms": recorded,
            "added_share": recorded / bare - 1,
            "added_share_of_process": games[1].process_seconds / games[0].process_seconds - 1,
            "file_kb_a_minute": file.stat().st_size / 1024 / (played / 60),
            "replay_times_real_time": played / spent,
            "differences": len(replayed.differences),
        }
    return {f"{name}_{figure}": value for figure, value in figures.items()}


def measure() -> dict[str, float]:
    loader.warm_up()
    logging.disable()
    try:
        return compare("demo", write_demo, 1) | compare("crowd", write_crowd, DRIVERS)
    finally:
        logging.disable(logging.NOTSET)


if __name__ == "__main__":
    sys.exit(report(measure(), most=LIMITS, least={"demo_replay_times_real_time": 50}))
