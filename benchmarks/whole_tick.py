"""Times a whole server tick beside its kernels, and weighs it: `python benchmarks/whole_tick.py`.

It has 1,024 bots and every sample, and it saves and records. Times are the whole process's CPU
time, so the threads that write count too. The kernels run on one thread, so that all of their time
is measured, and none of it is spent waiting. Last, 256 players take over bots' vehicles.
"""

from __future__ import annotations

import gc
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import process_time, sleep, thread_time

import numpy as np
import psutil
from scenes import report, run_command, side_of, write_bot_world

from motorpool.common.files import shipped
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.history.history import History
from motorpool.recording.recorder import Recorder
from motorpool.sim.compile import loader

BOTS, PLAYERS = 1024, 256
WARM_UP_SECONDS, ROUNDS, TICKS_A_ROUND = 20, 10, 300
ROUNDS_WITH_PLAYERS = 3


def run_round(persistent: PersistentEngine, ticks: int) -> dict[str, float]:
    """Means for one tick."""
    engine, sim, in_kernels = persistent.engine, persistent.engine.sim, 0.0

    def timed_advance(substeps: int, stages: int) -> None:
        nonlocal in_kernels
        start = thread_time()
        type(sim.stepper).advance(sim.stepper, substeps, stages)
        in_kernels += thread_time() - start

    sim.stepper.advance, sim.stepper.threads = timed_advance, 1
    start = process_time()
    for _ in range(ticks):
        engine.tick()
    persistent.writer.flush()
    whole = process_time() - start
    return {
        "tick_ms": 1e3 * whole / ticks,
        "kernels_ms": 1e3 * in_kernels / ticks,
        "tick_to_kernels": whole / in_kernels,
        "moving": sum(bot.speed > 1 for bot in engine.manager.vehicles),
        "plugins": sum(plugin.state == "running" for plugin in persistent.plugins),
    }


def seat_players(persistent: PersistentEngine) -> None:
    """They have no sockets, and steer in one batch: `network.py` times the path of their input."""
    persistent.plugins.disable("licence")
    manager, random = persistent.engine.manager, np.random.default_rng(1)
    cars = [car for car in manager.vehicles if car.health][:PLAYERS]
    for number, car in enumerate(cars):
        player = manager.players.join(f"driver{number}", position=car.position)
        assert manager.vehicles.enter(car, player)
    ids, goals = [car.id for car in cars], random.random((2, PLAYERS)) * side_of(BOTS)

    def steer() -> None:
        arrived = manager.vehicles.drive_toward(ids, *goals)
        goals[:, arrived] = random.random((2, arrived.sum())) * side_of(BOTS)

    persistent.engine.before_tick.append(steer)


def resident_mb_under_run(folder: Path) -> float:
    """A real `motorpool run`, with its web server and watcher, after a minute of ticks."""
    command = run_command(folder)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    server, most = psutil.Popen([*command, "--fast", "--ticks", "1200"], **quiet), 0
    with suppress(psutil.NoSuchProcess):
        while server.poll() is None:
            most = max(most, server.memory_info().rss)
            sleep(0.05)
    assert server.wait() == 0
    return most / 1e6


def measure() -> dict[str, float]:
    loader.warm_up()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copytree(shipped("sample_plugins"), folder / "plugins")
        write_bot_world(folder, BOTS)
        with (
            PersistentEngine(folder, seed=1, run_plugins=False) as persistent,
            closing(Recorder(persistent.engine, History(persistent).audit, persistent.folder.data)),
        ):
            gc.freeze()  # As `motorpool run` does here.
            persistent.engine.start()
            run_round(persistent, persistent.engine.clock.ticks_in(WARM_UP_SECONDS))
            rounds = [run_round(persistent, TICKS_A_ROUND) for _ in range(ROUNDS)]
            seat_players(persistent)
            seated = [run_round(persistent, TICKS_A_ROUND) for _ in range(ROUNDS_WITH_PLAYERS)]
            persistent.plugins.enable("licence")
        figures = {name: mean(each[name] for each in rounds) for name in rounds[0]}
        figures["seated_tick_to_kernels"] = mean(each["tick_to_kernels"] for each in seated)
        return figures | {"resident_mb": resident_mb_under_run(folder)}


if __name__ == "__main__":
    most = {"tick_to_kernels": 1.7, "resident_mb": 300}
    sys.exit(report(measure(), least={"moving": 0.8 * BOTS}, most=most))
