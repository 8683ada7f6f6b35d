"""Times spawn, save, load and import at two sizes: `python benchmarks/scaling.py`."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from click.testing import CliRunner
from scenes import SPACING, report

from motorpool import Server
from motorpool_cli.app import main

SMALL, LARGE, ROUNDS = 1024, 10_240, 5
JOBS = ("spawn", "save", "load", "import")


def new_folder(path: Path, count: int) -> Path:
    path.mkdir()
    (path / "motorpool.toml").write_text(f"[sim]\nmax_vehicles = {count}\n")
    return path


def command(folder: Path, *arguments: object) -> None:
    """In this process, so that Python's start doesn't hide how the work grows."""
    result = CliRunner().invoke(main, ["-C", str(folder), *map(str, arguments)])
    assert result.exit_code == 0, result.output


def one_round(count: int) -> dict[str, float]:
    seconds = {}

    @contextmanager
    def timed(job: str) -> Iterator[None]:
        gc.collect()
        start = perf_counter()
        yield
        seconds[job] = perf_counter() - start

    with TemporaryDirectory() as scratch:
        home, empty = (new_folder(Path(scratch, name), count) for name in ("home", "empty"))
        with Server(home) as server:
            with timed("spawn"):
                for index in range(count):
                    row, column = divmod(index, 100)
                    server.vehicles.spawn("sedan", position=(column * SPACING, 0, row * SPACING))
            with timed("save"):
                server.save()
        with timed("load"):
            server = Server(home)
        with server:
            assert len(server.vehicles) == count
        command(home, "export", Path(scratch, "Vehicles.dat"))
        with timed("import"):
            command(empty, "import", Path(scratch, "Vehicles.dat"))
        with Server(empty) as server:
            assert len(server.vehicles) == count
    return seconds


def measure() -> dict[str, float]:
    # The sizes take turns and each keeps its best round, so that a busy spell favours neither.
    rounds = [{count: one_round(count) for count in (SMALL, LARGE)} for _ in range(ROUNDS)]
    figures = {}
    for job in JOBS:
        small, large = (min(each[count][job] for each in rounds) for count in (SMALL, LARGE))
        figures |= {f"{job}_{SMALL}_ms": 1e3 * small, f"{job}_{LARGE}_ms": 1e3 * large}
        figures[f"{job}_scaling"] = large / small
    return figures


if __name__ == "__main__":
    sys.exit(report(measure(), most={f"{job}_scaling": 13.0 for job in JOBS}))
