"""Times the command line, a start and a hot reload: `python benchmarks/startup.py`."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from scenes import MOTORPOOL, report, run_command

from motorpool.admin.route import perform
from motorpool.demo import write_demo
from motorpool.server_dir.files import Folder

ROUNDS, SAVES = 9, 50
LIMITS = {
    "plugins_list_ratio": 4.0,
    "first_tick_ratio": 5.0,
    "first_ever_start_s": 30.0,
    "first_ever_page_s": 5.0,
    "worst_save_to_new_code_s": 0.25,
}
PLUGIN = """\
from motorpool import hookimpl

@hookimpl
def on_load(ctx):
    ctx.command("edition", lambda: {})
"""


def seconds_to_end(*command: str) -> float:
    start = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


@contextmanager
def ticking(folder: Path, cache: Path) -> Iterator[float]:
    """Gives the seconds that the server took to print its address, as it does once it ticks."""
    command = run_command(folder)
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = {**os.environ, "MOTORPOOL_CACHE": str(cache)}
    start = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, **quiet) as server:
        try:
            assert b"http://" in server.stdout.readline()
            yield perf_counter() - start
        finally:
            server.terminate()


def seconds_to_first_tick(folder: Path, cache: Path) -> float:
    with ticking(folder, cache) as seconds:
        return seconds


def seconds_to_first_page(folder: Path, cache: Path) -> float:
    """With an empty cache. The address comes on stderr, and the page has the status 503."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    environment = {**os.environ, "MOTORPOOL_CACHE": str(cache)}
    start = perf_counter()
    with subprocess.Popen(run_command(folder), env=environment, text=True, **pipes) as server:
        try:
            found = next(filter(None, (re.search(r"http://(\S+)", line) for line in server.stderr)))
            with closing(HTTPConnection(found[1])) as connection:
                connection.request("GET", "/")
                assert b"<progress" in connection.getresponse().read()
            return perf_counter() - start
        finally:
            server.terminate()


def seconds_from_saves_to_new_code(folder: Path, cache: Path) -> Iterator[float]:
    plugin = folder / "plugins" / "edited.py"
    plugin.write_text(PLUGIN.format(0))
    with ticking(folder, cache):
        for edition in range(1, SAVES + 1):
            plugin.write_text(PLUGIN.format(edition))
            saved = perf_counter()
            while perform(Folder(folder), "exec", line="edition") != str(edition):
                sleep(0.005)
            yield perf_counter() - saved


def measure() -> dict[str, float]:
    """On the demo's folder, with its map, its bots and a dozen plugins."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "demo")
        write_demo(folder)
        # An installed package has its bytecode, as the peers do. A checkout may have none.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        own_cache = Path(scratch, "cache")
        figures = {"first_ever_start_s": seconds_to_first_tick(folder, own_cache)}
        figures["first_ever_page_s"] = seconds_to_first_page(folder, Path(scratch, "empty"))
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
        waits = list(seconds_from_saves_to_new_code(folder, own_cache))
    figures |= {"save_to_new_code_s": median(waits), "worst_save_to_new_code_s": max(waits)}
    figures |= {name: median(each[name] for each in rounds) for name in rounds[0]}
    figures["plugins_list_ratio"] = figures["plugins_list_s"] / figures["import_click_pluggy_s"]
    figures["first_tick_ratio"] = figures["first_tick_s"] / figures["import_numba_s"]
    return figures


if __name__ == "__main__":
    sys.exit(report(measure(), most=LIMITS))
