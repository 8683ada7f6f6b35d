"""What PostgreSQL costs a tick and a join: `python benchmarks/postgres.py`.

Three servers with 1,024 bots take turns at real speed: on SQLite, on PostgreSQL, and on one that
is 20 ms away. Then players join two real servers, which know 1,000 and 100,000 players.
"""

from __future__ import annotations

import gc
import multiprocessing
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import msgspec
from scenes import report, write_bot_world

from motorpool import Server
from motorpool.admin.database_move import move
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.manager.state.records import PlayerRecord
from motorpool.net.game.player_keys import _digest
from motorpool.server_dir.files import Folder
from motorpool.sim.compile import loader
from motorpool.storage.database import DATABASE_FILE, create

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.community import Guest, with_guests
from support.postgres import Postgres, Proxy
from support.process import RunningServer

BOTS, DELAY_SECONDS = 1024, 0.02
WARM_UP_TICKS, ROUNDS, TICKS_A_ROUND = 200, 25, 20
FEW, MANY, JOINS = 1000, 100_000, 60


def _serve_proxy(port: int, ports: multiprocessing.Queue[int]) -> None:
    ports.put(Proxy(port, DELAY_SECONDS / 2).port)
    time.sleep(3600)


@contextmanager
def far_port(port: int) -> Iterator[int]:
    """In another process, so that the proxy's work isn't counted as the server's."""
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_serve_proxy, args=(port, ports := context.Queue()))
    process.start()
    try:
        yield ports.get()
    finally:
        process.kill()


def run_round(persistent: PersistentEngine) -> tuple[float, float, float]:
    """A second of play and its save. Gives the mean tick by two clocks, and the worst."""
    engine, ticks, cpu = persistent.engine, [], time.process_time()
    for _ in range(TICKS_A_ROUND):
        began = time.perf_counter()
        engine.tick()
        ticks.append(time.perf_counter() - began)
        time.sleep(max(engine.clock.dt - ticks[-1], 0))
    return sum(ticks) / len(ticks), (time.process_time() - cpu) / len(ticks), max(ticks)


def measure_ticks(home: Path, postgres: Postgres) -> dict[str, float]:
    with ExitStack() as exits:
        far = postgres.new_database().url_at(exits.enter_context(far_port(postgres.port)))
        servers = {}
        for name, url in {"sqlite": "", "near": postgres.new_database().url, "far": far}.items():
            (folder := home / name).mkdir()
            write_bot_world(folder, BOTS)
            with (folder / "motorpool.toml").open("a") as file:
                file.write(f'\n[database]\nurl = "{url}"\nserver = "town"\n' if url else "")
            servers[name] = server = exits.enter_context(PersistentEngine(folder, seed=1))
            # Each round's save then falls in its middle, and is written while ticks go on.
            for _ in range(WARM_UP_TICKS + TICKS_A_ROUND // 2):
                server.engine.tick()
        gc.freeze()
        rounds = [{name: run_round(it) for name, it in servers.items()} for _ in range(ROUNDS)]
        figures = {"failed_saves": sum(it.writer.failed_saves for it in servers.values())}
        figures["least_saves"] = min(it.writer.saves for it in servers.values())
    for name in servers:
        for place, what in enumerate(("tick", "cpu", "worst_tick")):
            figures[f"{name}_{what}_ms"] = 1e3 * median(each[name][place] for each in rounds)
            if name != "sqlite" and what != "worst_tick":
                ratios = (each[name][place] / each["sqlite"][place] for each in rounds)
                figures[f"{name}_{what}_to_sqlite"] = median(ratios)
    return figures


def write_known_players(folder: Path, count: int, url: str) -> None:
    names = [f"player{number}" for number in range(count)]
    records = [PlayerRecord(id=f"local:{name}", name=name) for name in names]
    tables = {
        "players": [(it.id, msgspec.json.encode(it).decode()) for it in records],
        "secrets": [(f"key:{it.id}", _digest(it.name)) for it in records],
        "player_data": [(it.id, "economy", key, "1") for it in records for key in "abc"],
    }
    create(folder / "data" / DATABASE_FILE, tables)
    move(Folder(folder), url, "town", keep_existing=False)


def joins_on_sockets(folders: dict[int, Path], random: Random) -> dict[int, list[float]]:
    seconds: dict[int, list[float]] = {count: [] for count in folders}
    with ExitStack() as exits:
        servers = {count: exits.enter_context(RunningServer(it)) for count, it in folders.items()}

        async def join_often(guest: Guest) -> None:
            for _ in range(JOINS):
                for count, server in servers.items():
                    guest.name = guest.key = f"player{random.randrange(count)}"
                    await guest.leave()
                    time.sleep(0.05 + 0.05 * random.random())
                    began = time.perf_counter()
                    assert (await guest.join(server.address))["ok"]
                    seconds[count].append(time.perf_counter() - began)

        with_guests(join_often, "")
    return seconds


def joins_by_call(folders: dict[int, Path], random: Random) -> dict[int, list[float]]:
    """On a socket, most of a join is the wait for ticks, which would hide a slower query."""
    seconds: dict[int, list[float]] = {count: [] for count in folders}
    with ExitStack() as exits:
        servers = {count: exits.enter_context(Server(it)) for count, it in folders.items()}
        for _ in range(JOINS):
            for count, server in servers.items():
                began = time.perf_counter()
                player = server.players.join(f"player{random.randrange(count)}")
                seconds[count].append(time.perf_counter() - began)
                server.players.leave(player)
                server.save()
    return seconds


def measure_joins(home: Path, postgres: Postgres) -> dict[str, float]:
    folders, figures = {count: home / str(count) for count in (FEW, MANY)}, {}
    for count, folder in folders.items():
        write_known_players(folder, count, postgres.new_database().url)
    for name, joins in {"socket": joins_on_sockets, "call": joins_by_call}.items():
        times = {count: median(each) for count, each in joins(folders, Random(1)).items()}
        figures |= {f"{name}_join_among_{count}_ms": 1e3 * it for count, it in times.items()}
        figures[f"{name}_many_to_few"] = times[MANY] / times[FEW]
    return figures


def measure() -> dict[str, float]:
    loader.warm_up()
    with TemporaryDirectory() as scratch, Postgres(durable=True) as postgres:
        return measure_ticks(Path(scratch), postgres) | measure_joins(Path(scratch), postgres)


if __name__ == "__main__":
    most = {f"{name}_{what}_to_sqlite": 1.1 for name in ("near", "far") for what in ("tick", "cpu")}
    most |= {"socket_many_to_few": 2, "call_many_to_few": 2, "failed_saves": 0}
    sys.exit(report(measure(), least={"least_saves": ROUNDS}, most=most))
