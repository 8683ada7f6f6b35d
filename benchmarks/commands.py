"""How soon the command line answers, and how soon a running server follows a save.

python benchmarks/commands.py
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from motorpool.folder.contents import Folder
from motorpool.runtime.operate import perform

MOTORPOOL = [sys.executable, "-m", "motorpool_cli"]
PEER = [sys.executable, "-c", "import click, pluggy"]
PLUGIN = """\
from motorpool import hookimpl

@hookimpl
def on_load(ctx):
    ctx.command("edition", lambda: {})
"""


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_listing(folder: Path) -> None:
    listing = [*MOTORPOOL, "-C", str(folder), "plugins", "list"]
    runs = [(cpu_seconds(listing), cpu_seconds(PEER)) for _ in range(15)]
    ours, peer = map(statistics.median, zip(*runs, strict=True))
    print(
        f"plugins list, offline: {ours * 1e3:.0f} ms of CPU, {ours / peer:.1f} times {PEER[-1]!r}"
    )


def time_saves(folder: Path, plugin: Path) -> None:
    command = [*MOTORPOOL, "-C", str(folder), "run", "--port", "0"]
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    waits = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, **quiet) as server:
        try:
            server.stdout.readline()
            for edition in range(1, 51):
                plugin.write_text(PLUGIN.format(edition))
                saved = time.perf_counter()
                while perform(Folder(folder), "exec", line="edition") != str(edition):
                    time.sleep(0.005)
                waits.append(time.perf_counter() - saved)
        finally:
            server.terminate()
    median, worst = statistics.median(waits) * 1e3, max(waits) * 1e3
    print(f"from a save to the new code: {median:.0f} ms at the median, {worst:.0f} ms at worst")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        plugin = Path(scratch, "plugins", "edited.py")
        plugin.parent.mkdir()
        plugin.write_text(PLUGIN.format(0))
        compare_listing(Path(scratch))
        time_saves(Path(scratch), plugin)
