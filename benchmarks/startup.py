"""Times the command line and a server's start: `python benchmarks/startup.py`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from time import perf_counter

from scenes import report

from motorpool.demo import write_demo

ROUNDS = 9
MOTORPOOL = [sys.executable, "-m", "motorpool_cli"]
LIMITS = {"plugins_list_ratio": 4.0, "first_tick_ratio": 5.0, "first_ever_start_s": 30.0}


def seconds_to_end(*command: str) -> float:
    start = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def seconds_to_first_tick(folder: Path, environment: Mapping[str, str] = os.environ) -> float:
    """`run` prints its address once it has ticked."""
    command = [*MOTORPOOL, "-C", str(folder), "run", "--port", "0", "--ticks", "1"]
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, **quiet) as server:
        assert b"http://" in server.stdout.readline()
        seconds = perf_counter() - start
        server.stdout.read()
    return seconds


def measure() -> dict[str, float]:
    """On the demo's folder, with its map, its bots and a dozen plugins."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "demo")
        write_demo(folder)
        own_cache = {**os.environ, "MOTORPOOL_CACHE": str(Path(scratch, "cache"))}
        figures = {"first_ever_start_s": seconds_to_first_tick(folder, own_cache)}
        rounds = [
            {
                "import_click_pluggy_s": seconds_to_end(
                    sys.executable, "-c", "import click, pluggy"
                ),
                "plugins_list_s": seconds_to_end(*MOTORPOOL, "-C", str(folder), "plugins", "list"),
                "import_numba_s": seconds_to_end(sys.executable, "-c", "import numba"),
                "first_tick_s": seconds_to_first_tick(folder, own_cache),
            }
            for _ in range(ROUNDS)
        ]
    figures |= {name: median(each[name] for each in rounds) for name in rounds[0]}
    figures["plugins_list_ratio"] = figures["plugins_list_s"] / figures["import_click_pluggy_s"]
    figures["first_tick_ratio"] = figures["first_tick_s"] / figures["import_numba_s"]
    return figures


if __name__ == "__main__":
    sys.exit(report(measure(), most=LIMITS))
