"""Times a whole server tick with 1,024 bots beside its kernels: `python benchmarks/bots.py`."""

from __future__ import annotations

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import thread_time
from typing import Any

import msgspec
import tomlkit
from scenes import HILL_HEIGHT, SURFACES, report, side_of, zone_and_files

from motorpool import Server

BOTS = 1024
WARM_UP_SECONDS, ROUNDS, TICKS_A_ROUND = 20, 10, 100


def write_world(folder: Path) -> None:
    zone, files = zone_and_files(BOTS)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    settings = msgspec.to_builtins({"zones": {"main": zone}, "surfaces": SURFACES})
    (folder / "motorpool.toml").write_text(tomlkit.dumps(without_none(settings)))


def without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_none(item) for key, item in value.items() if item is not None}
    return list(map(without_none, value)) if isinstance(value, list | tuple) else value


def run_round(server: Server) -> dict[str, float]:
    """Means for one tick, on the tick's thread. Saving, history and crash damage are in it."""
    sim, in_kernels = server._engine.sim, 0.0

    def timed_advance(substeps: int, stages: int) -> None:
        nonlocal in_kernels
        start = thread_time()
        type(sim)._advance(sim, substeps, stages)
        in_kernels += thread_time() - start

    sim._advance = timed_advance
    start = thread_time()
    server.tick(TICKS_A_ROUND)
    whole = thread_time() - start
    return {
        "tick_ms": 1e3 * whole / TICKS_A_ROUND,
        "kernels_ms": 1e3 * in_kernels / TICKS_A_ROUND,
        "tick_to_kernels": whole / in_kernels,
        "moving": sum(bot.speed > 1 for bot in server.vehicles),
    }


def measure() -> dict[str, float]:
    with TemporaryDirectory() as folder:
        write_world(Path(folder))
        with Server(folder, seed=1) as server:
            side = side_of(BOTS)
            squad = {"count": BOTS, "area": [0, 0, side, side], "height": HILL_HEIGHT}
            server.plugins.configure("bots", {"squads.traffic": squad})
            server.advance(WARM_UP_SECONDS)
            rounds = [run_round(server) for _ in range(ROUNDS)]
    return {name: median(each[name] for each in rounds) for name in rounds[0]}


if __name__ == "__main__":
    sys.exit(report(measure(), least={"moving": 0.8 * BOTS}, most={"tick_to_kernels": 3.0}))
