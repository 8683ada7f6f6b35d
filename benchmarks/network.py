"""What clients cost a server, and how many it carries: `python benchmarks/network.py`.

A real `motorpool run` drives 1,024 vehicles over hills. Each client drives one, and is sent all the
others. Most are `light_clients`. A few are `motorpool.client`, and check what they are sent.
"""

from __future__ import annotations

import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from statistics import mean, median
from typing import Any

import msgspec
import numpy as np
import tomlkit
from light_clients import LightClient, keep_driving
from scenes import SPACING, SURFACES, report, run_command, side_of, zone_and_files

from motorpool.admin.route import ask
from motorpool.client import Client, connect
from motorpool.net.http.server import new_event_loop
from motorpool.protocol import frames
from motorpool.server_dir.control_file import read_control_file
from motorpool.server_dir.settings import NetworkSettings
from motorpool.sim.compile import loader

VEHICLES, SOME, MANY, CHECKING = 1024, 64, 256, 4
WARM_UP_SECONDS, ROUNDS, ROUND_SECONDS, FULL_SECONDS = 4, 3, 3, 15
SEND_HZ, FAR_DISTANCE = NetworkSettings().send_hz, NetworkSettings().far_distance

TRAFFIC = """
import json, time
import numpy as np
from motorpool import hookimpl

random, cars, clocks, places = np.random.default_rng(1), [], [], {{}}
goals = random.random((2, {count})) * {side}
is_free = np.ones({count}, bool)

@hookimpl
def on_start(ctx):
    ctx.command("clocks", lambda: json.dumps(clocks))
    ctx.command("speeds", lambda: json.dumps([car.speed for car in cars]))
    ctx.command("keep", keep)
    ctx.command("kept", kept)

def keep(ctx):
    places.clear()
    places[None] = None
    return str(round(ctx.now * 20) + 1)

def kept(tick: int):
    return json.dumps(places[tick].tolist())

def index_of(player):
    return int(player.name) * 67 % {count}

@hookimpl
def before_join(event):
    event.position = cars[index_of(event.player)].position

@hookimpl
def after_join(event, ctx):
    assert ctx.vehicles.enter(cars[index_of(event.player)], event.player)
    is_free[index_of(event.player)] = False

@hookimpl
def on_leave(event):
    is_free[index_of(event.player)] = True

@hookimpl
def on_tick(event, ctx):
    clocks[:] = time.process_time(), time.monotonic(), event.now
    for index in range(len(cars), min(len(cars) + 32, {count})):
        x, z = ((place + 0.5) * {spacing} for place in divmod(index, 32))
        cars.append(ctx.vehicles.spawn("{kind}", position=(x, ctx.world.ground_height(x, z), z)))
    free = is_free[: len(cars)].nonzero()[0]
    done = free[ctx.vehicles.drive_toward([cars[i] for i in free], *goals[:, free])]
    goals[:, done] = random.random((2, len(done))) * {side}
    if 0 < len(places) < 100:
        places[event.tick] = ctx.vehicles.positions(cars)
"""


class BusyServer:
    def __init__(self, folder: Path, address: str) -> None:
        self.address, self._control_file = address, read_control_file(folder / "data")
        self.visitors = 0

    async def command(self, line: str) -> Any:
        return json.loads(await asyncio.to_thread(ask, self._control_file, "exec", {"line": line}))

    async def run_for(self, seconds: float) -> dict[str, float]:
        """Cores are processor time over the time played, which a busy machine changes little."""
        start, own = await self.command("clocks"), time.process_time()
        await asyncio.sleep(seconds)
        cpu, wall, played = np.subtract(await self.command("clocks"), start)
        own = time.process_time() - own
        return {"cores": cpu / played, "real_time": played / wall, "client_cores": own / played}


@contextmanager
def busy_server(kind: str) -> Iterator[BusyServer]:
    zone, files = zone_and_files(VEHICLES)
    given = {name: getattr(zone, name) for name in ("bounds", "surfaces")}
    given["boxes"] = [{"center": b.center, "size": b.size, "yaw": b.yaw} for b in zone.boxes]
    given["heightmap"] = {k: v for k, v in msgspec.to_builtins(zone.heightmap).items() if v}
    settings = {
        "zones": {"main": given},
        "surfaces": msgspec.to_builtins(SURFACES),
        # Everyone sees everything, and no crash takes a vehicle off the road.
        "network": {"view_distance": 2 * side_of(VEHICLES), "max_players": MANY},
        "vehicles": {"armor_multiplier": 0},
    }
    plugin = TRAFFIC.format(count=VEHICLES, side=side_of(VEHICLES), spacing=SPACING, kind=kind)
    files |= {
        "motorpool.toml": tomlkit.dumps(settings).encode(),
        "plugins/busy.py": plugin.encode(),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plugins").mkdir()
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        command = run_command(folder)
        pipes = dict.fromkeys(("stdin", "stderr"), subprocess.DEVNULL) | {"stdout": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as process:
            try:
                found = (re.search(r"http://[\d.]+:\d+", line) for line in process.stdout)
                yield BusyServer(Path(folder), next(filter(None, found))[0])
            finally:
                process.terminate()


@asynccontextmanager
async def crowd(
    server: BusyServer, count: int, *, revision: int = frames.REVISION, are_pages: bool = False
) -> AsyncIterator[tuple[list[LightClient], list[Client]]]:
    """`count` drivers, with a second to settle in. The light ones have counted nothing yet."""
    names = map(str, range(server.visitors, server.visitors + count))
    server.visitors += count
    async with AsyncExitStack() as stack:
        real, light = [], []
        driving = asyncio.create_task(keep_driving(light))
        stack.callback(driving.cancel)

        async def join_lightly(name: str) -> None:
            client = await LightClient.join(
                server.address, name, revision=revision, is_page=are_pages
            )
            stack.callback(client.close)
            assert client.is_open
            light.append(client)

        for _ in range(CHECKING):
            real.append(client := await stack.enter_async_context(connect(server.address)))
            assert await client.join(next(names))
            client.drive(steer=0.6, drive=0.5)
        await asyncio.gather(*map(join_lightly, names))
        await asyncio.sleep(1)
        for client in light:
            client.counts.clear()
        yield light, real
    await asyncio.sleep(1)


async def errors_seen(server: BusyServer, client: Client) -> tuple[float, float]:
    """The farthest that a near vehicle, and that any, is from where the server had it, in cm."""
    world, since = client.world, await server.command("keep")
    tick = await client.until(lambda: world._far_tick > since and world._far_tick)
    seen = np.array(
        [world.pose_at(car, tick).position for _, car in sorted(world.vehicles.items())]
    )
    own = world.pose_at(client.vehicle, tick).position
    errors = 100 * abs(seen - await server.command(f"kept {tick}")).max(axis=1)
    is_near = np.hypot(*(seen - own).T[::2]) < FAR_DISTANCE - 1
    return errors[is_near].max(), errors.max()


async def play(server: BusyServer, count: int, seconds: float, **options: Any) -> dict[str, float]:
    async with crowd(server, count, **options) as (light, real):
        began = time.monotonic()
        figures = await server.run_for(seconds)
        seconds = time.monotonic() - began
        states = seconds * figures["real_time"] * SEND_HZ
        sent, entries = (sum(one.counts[name] for one in light) for name in ("bytes", "entries"))
        figures |= {
            "bytes_per_update": sent / entries,
            "kb_per_second": sent / len(light) / seconds / 1000,
            "vehicles_per_state": entries / len(light) / states,
            "least_share_of_states": min(one.counts[frames.BATCH] for one in light) / states,
            "most_inputs_behind": max(one.inputs_behind for one in light),
        }
        errors = [await errors_seen(server, client) for client in real]
        figures["near_error_cm"], figures["far_error_cm"] = np.max(errors, axis=0)
        figures["mean_speed"] = mean(await server.command("speeds"))
        return figures


async def measure_on(server: BusyServer) -> dict[str, float]:
    await asyncio.sleep(WARM_UP_SECONDS)
    # They take turns, so that a busy spell on the machine weighs on both.
    rounds = [
        (await server.run_for(ROUND_SECONDS), await play(server, SOME, ROUND_SECONDS))
        for _ in range(ROUNDS)
    ]
    runs = {
        "none": {"cores": median(none["cores"] for none, _ in rounds)},
        "64": {name: median(some[name] for _, some in rounds) for name in rounds[0][1]},
        "64_released": await play(server, SOME, ROUND_SECONDS, revision=0),
        "256_pages": await play(server, MANY, FULL_SECONDS, are_pages=True),
    }
    runs["64"]["times_none"] = median(some["cores"] / none["cores"] for none, some in rounds)
    return {f"{run}_{name}": float(value) for run in runs for name, value in runs[run].items()}


def measure() -> dict[str, float]:
    loader.warm_up()
    figures = {}
    for model, kind in MODELS.items():
        with busy_server(kind) as server, asyncio.Runner(loop_factory=new_event_loop) as runner:
            found = runner.run(measure_on(server))
        figures |= {f"{model}_{name}": value for name, value in found.items()}
    return figures


MODELS = {"planar": "sedan", "dynamics": "coupe"}
RUNS = ("64", "64_released", "256_pages")
# Positions come in steps of 1/256 m, or 1/8 m if they are far.
_MOST = {"near_error_cm": 0.2, "far_error_cm": 6.5, "most_inputs_behind": 12}
_LEAST = {"least_share_of_states": 0.9, "mean_speed": 5}
_MOST, _LEAST = ({f"{run}_{k}": v for run in RUNS for k, v in d.items()} for d in (_MOST, _LEAST))
_MOST |= {"64_times_none": 2.5, "64_bytes_per_update": 7, "64_released_bytes_per_update": 7}
_LEAST |= {"256_pages_real_time": 0.99, "64_released_vehicles_per_state": 950}
MOST, LEAST = ({f"{m}_{k}": v for m in MODELS for k, v in d.items()} for d in (_MOST, _LEAST))


if __name__ == "__main__":
    sys.exit(report(measure(), least=LEAST, most=MOST))
