"""A real server under abuse: `python benchmarks/soak.py [--minutes N] [--json] [--keep DIR]`.

The demo runs with its bots and game modes, 256 clients, four sandboxed plugins, a reload each
second, broken plugins that come and go, and clients that stall or vanish. It fails if an error
escapes, or if anything grows after the warm-up.
Hanging plugins are among the broken, so the worst tick is at least their time budget.
"""

from __future__ import annotations

import argparse
import asyncio
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from typing import Any

import aiohttp
import numpy as np
import psutil
from light_clients import LightClient, keep_driving
from scenes import MOTORPOOL, report, run_command
from soak_players import Guest, keep_visiting_lightly, loiter
from soak_plugins import BROKEN_PREFIX, SANDBOXED, WARDEN, break_plugins, reload_each_second

from motorpool.admin.route import ask
from motorpool.demo.writing import write_demo
from motorpool.net.http.server import new_event_loop
from motorpool.server_dir.control_file import read_control_file
from motorpool.server_dir.owner_token import owner_token
from motorpool.sim.compile import loader

# The guests are whole clients, and do all that a player can. The others are light, and drive.
CLIENTS, GUESTS = 256, 16
SAMPLE_SECONDS = 2.0
WARM_UP_SHARE = 0.4
MEGABYTE = 1 << 20
# Small, so that the oldest files are deleted many times over.
HISTORY_MB, PLAYER_HISTORY_MB, ROLLING_MB = 1, 2, 8
SETTINGS = f"""
[network]
max_players = {CLIENTS}
[recorder]
history_mb = {HISTORY_MB}
player_history_mb = {PLAYER_HISTORY_MB}
rolling_mb = {ROLLING_MB}
"""
PERMISSIONS = '[groups.default]\npermissions = ["motorpool.spawn"]\n'
# How far each may rise from the warm-up's end to the run's, by its fitted line.
MOST_GROWTH = {"memory_mb": 8, "heap_blocks": 20_000, "threads": 4, "files": 16, "database_mb": 1}
MOST_GROWTH["processes"] = 1
# A soak in which one of these never happened has shown too little.
MUST_HAPPEN = (
    *("enter", "driving", "chat", "damage", "cancelled", "stalled", "vanished"),
    *("press", "choose", "racing", "acknowledgements"),
)


class Soak:
    def __init__(self, folder: Path, process: subprocess.Popen[str], address: str) -> None:
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.samples: list[dict[str, float]] = []
        # Seconds, by the tick's number.
        self.ticks: dict[int, float] = {}
        self._folder, self._address = folder, address
        self._process, self._control_file = (
            psutil.Process(process.pid),
            read_control_file(folder / "data"),
        )

    async def run(self, seconds: float) -> None:
        counts, random = self.counts, Random(1)
        drivers: list[LightClient] = []
        jobs = [
            self._watch(),
            reload_each_second(self._folder, self._perform, counts),
            break_plugins(self._folder, random, counts),
            loiter(self._address, random, counts),
            *(Guest(number, self._address, counts).keep_visiting() for number in range(GUESTS)),
            keep_driving(drivers),
            *(
                keep_visiting_lightly(number, self._address, drivers, counts)
                for number in range(GUESTS, CLIENTS)
            ),
        ]
        tasks = [asyncio.create_task(job) for job in jobs]
        ended, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        self.problems += [f"{t.get_coro().__name__} failed: {t.exception()!r}" for t in ended]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _perform(self, operation: str, **arguments: Any) -> Any:
        return await asyncio.to_thread(ask, self._control_file, operation, arguments)

    async def _watch(self) -> None:
        async with aiohttp.ClientSession(self._address) as http:
            while True:
                async with http.get("/healthz") as health, http.get("/metrics") as metrics:
                    if health.status != 200 or metrics.status != 200:
                        self.problems.append(f"It is unhealthy: {await health.text()}")
                await self._sample(http)
                await asyncio.sleep(SAMPLE_SECONDS)

    async def _sample(self, http: aiohttp.ClientSession) -> None:
        owner = {"Authorization": f"Bearer {owner_token(self._folder / 'data')}"}
        async with http.post("/panel/state", json={"after": 2**53}, headers=owner) as response:
            response.raise_for_status()
            state = (await response.json())["result"]
        recent, data, process = state["recent_tick_seconds"], self._folder / "data", self._process
        self.ticks.update(enumerate(recent, state["ticks"] - len(recent) + 1))
        self.samples.append(
            {
                "time": time.monotonic(),
                "played": state["ticks"] * state["tick_budget_seconds"],
                "server_cpu": sum(process.cpu_times()[:2]),
                "client_cpu": time.process_time(),
                "players": state["players"],
                "vehicles": sum(state["vehicles"].values()),
                "memory_mb": process.memory_info().rss / MEGABYTE,
                "heap_blocks": int(await self._perform("exec", line="blocks")),
                "threads": process.num_threads(),
                "processes": len(process.children()),
                "files": process.num_fds() if psutil.POSIX else process.num_handles(),
                "database_mb": megabytes(data, "motorpool.db"),
                "player_history_mb": megabytes(data, "player-history.db"),
                "journal_mb": megabytes(data, "*.db-wal"),
                "history_mb": megabytes(data, "history/*"),
                "recordings_mb": megabytes(data, "recordings/rolling/*"),
                "disk_mb": megabytes(data, "**/*"),
            }
        )


def megabytes(folder: Path, pattern: str) -> float:
    total = 0
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / MEGABYTE


def escaped(log: str) -> Iterator[str]:
    """Each entry of the log that is neither news nor the report of a broken plugin."""
    for entry in re.split(r"\n(?! )", log.strip()):
        head = entry.partition("\n")[0]
        level = re.match(r"[\d:]+ (\w+)", head)
        is_expected = level and (level[1] == "INFO" or BROKEN_PREFIX in head or " behind." in head)
        if not is_expected or "Traceback (most recent call last)" in entry:
            yield entry


def figures_of(soak: Soak, log: str) -> dict[str, float]:
    series = {name: np.array([one[name] for one in soak.samples]) for name in soak.samples[0]}
    seconds = series["time"] - series["time"][0]
    warm = seconds >= WARM_UP_SHARE * seconds[-1]
    hangs = set(map(int, re.findall(r"hangs in tick (\d+)", log)))
    ticks = 1000 * np.array(list(soak.ticks.values()))
    reloads = len(re.findall(r"host: \S+ \S+ reloaded\.", log)) + soak.counts["bundled_reloads"]
    figures = {
        "minutes": seconds[-1] / 60,
        "ticks": len(ticks),
        "ticks_not_measured": max(soak.ticks) - len(ticks),
        "median_tick_ms": np.median(ticks),
        "p99_tick_ms": np.percentile(ticks, 99, method="inverted_cdf"),
        "worst_tick_ms": ticks.max(),
        "worst_tick_without_hang_ms": 1000
        * max(s for n, s in soak.ticks.items() if n not in hangs),
        "real_time": np.ptp(series["played"]) / seconds[-1],
        "server_cores": np.ptp(series["server_cpu"]) / seconds[-1],
        "client_cores": np.ptp(series["client_cpu"]) / seconds[-1],
        "mean_players": series["players"][warm].mean(),
        "mean_vehicles": series["vehicles"][warm].mean(),
        "reloads_per_s": reloads / seconds[-1],
        "hangs": len(hangs),
        "escaped_errors": len(soak.problems),
    }
    for name in ("visits", "requests", "broken_plugins", "loiterers", "sent_away", *MUST_HAPPEN):
        figures[name] = soak.counts[name]
    for name in MOST_GROWTH:
        slope = np.polyfit(seconds[warm], series[name][warm], 1)[0]
        figures[name] = series[name][warm].mean()
        figures[f"{name}_growth"] = round(slope * np.ptp(seconds[warm]), 3)
    for name in ("journal_mb", "history_mb", "player_history_mb", "recordings_mb", "disk_mb"):
        figures[f"most_{name}"] = series[name].max()
    return {name: float(value) for name, value in figures.items()}


@contextmanager
def demo_server(folder: Path, log: Path) -> Iterator[tuple[subprocess.Popen[str], str]]:
    write_demo(folder)
    with (folder / "motorpool.toml").open("a") as settings:
        settings.write(SETTINGS)
    for name in SANDBOXED:
        sandbox = [*MOTORPOOL, "-C", str(folder), "plugins", "sandbox", name]
        subprocess.run(sandbox, check=True, stdout=subprocess.DEVNULL)
    (folder / "permissions.toml").write_text(PERMISSIONS)
    (folder / "plugins" / "warden.py").write_text(WARDEN)
    command = run_command(folder)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with (
        log.open("w") as stderr,
        subprocess.Popen(command, stderr=stderr, text=True, **pipes) as run,
    ):
        try:
            found = re.search(r"http://[\d.]+:\d+", run.stdout.readline())
            yield run, found[0] if found else sys.exit(log.read_text())
        finally:
            run.terminate()
            with suppress(subprocess.TimeoutExpired):
                run.wait(60)
            run.kill()


def measure(minutes: float = 20, keep: Path | None = None) -> dict[str, float]:
    """Whatever escaped is printed to stderr."""
    loader.warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        with demo_server(folder, folder / "stderr.log") as (process, address):
            soak = Soak(folder, process, address)
            with asyncio.Runner(loop_factory=new_event_loop) as runner:
                runner.run(soak.run(60 * minutes))
        log = (folder / "stderr.log").read_text(errors="replace")
        rows = [soak.samples[0], *(one.values() for one in soak.samples)] if soak.samples else []
        (folder / "samples.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
    if process.returncode != 0:
        soak.problems.append(f"The server ended with status {process.returncode}.")
    soak.problems += escaped(log)
    for problem in soak.problems[:20]:
        print(problem, file=sys.stderr)
    if len(soak.samples) < 5:
        sys.exit("The soak was too short to judge.")
    return figures_of(soak, log)


LEAST = {
    "reloads_per_s": 0.9,
    "mean_players": 0.97 * CLIENTS,
    # The hang monitor is one more.
    "processes": len(SANDBOXED) + 0.5,
    **dict.fromkeys(("hangs", *MUST_HAPPEN), 1),
}
MOST = {
    "escaped_errors": 0,
    "ticks_not_measured": 0,
    **{f"{name}_growth": most for name, most in MOST_GROWTH.items()},
    "most_journal_mb": 8,
    # A file is closed at the first write that takes it past its share.
    "most_history_mb": 1.1 * HISTORY_MB,
    "most_player_history_mb": 1.25 * PLAYER_HISTORY_MB,
    "most_recordings_mb": 1.1 * ROLLING_MB,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder for the server, log and samples")
    options = parser.parse_args()
    sys.exit(report(measure(options.minutes, options.keep), least=LEAST, most=MOST))
