"""The web page's script time, draw calls, first load and memory: `python benchmarks/page.py`.

Chromium plays on a real server. `--minutes 1` shortens the memory run, which takes ten.
docs/performance.md says what each figure counts.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from scenes import report

from support.browser import chromium
from support.gltf import toy_car
from support.lan import HILLS
from support.plugins import write
from support.process import RunningServer, wait_until

FEW, MANY = 16, 256
ROUNDS, FRAMES = 3, 300
SETTINGS = """
[vehicles]
armor_multiplier = 0
[zones.main]
bounds = [-400, -100, 400, 500]
heightmap = { file = "hills.png", high = 1 }
boxes = [{ name = "Hall", center = [30, 5, 280], size = [40, 10, 20] }]
tracks = [{ points = [[-200, 1, 260], [200, 1, 260]] }]
"""
KINDS = {
    "van": "seats = 8\n[body]\nlength = 5.2\nheight = 2.1",
    "bus": "seats = 30\n[body]\nlength = 9\nwidth = 2.4\nheight = 3",
    "tank": "[handling]\nskid_steering = true\npivot_rate = 0.5",
    "bike": "axles = [{ offset = 0.7, track = 0, steer_max = 0.5 }, { offset = -0.7, track = 0 }]",
    "toy": 'mesh = "toy.glb"',
}
# The vehicles circle in a wedge that a player at the origin sees whole, from 25 to 240 m away.
TRAFFIC = """
from motorpool import hookimpl

KINDS = "sedan police truck kart coupe van bus tank bike toy helicopter plane".split()
WEDGE = [(14 * column, 25 + 14 * row) for row in range(16) for column in range(-row, row + 1)]

@hookimpl
def on_load(ctx):
    def traffic(count: int):
        for vehicle in ctx.vehicles:
            ctx.vehicles.destroy(vehicle)
        for number, (x, z) in enumerate(WEDGE[:: len(WEDGE) // count]):
            ctx.vehicles.spawn(KINDS[number % len(KINDS)], position=(0.8 * x, 1, z))

    def guests(round: int):
        for player in ctx.players:
            if player.name != "ada":
                ctx.players.leave(player)
        for number, vehicle in enumerate(list(ctx.vehicles)[:8]):
            guest = ctx.players.join(f"guest {round} {number}", position=vehicle.position)
            ctx.vehicles.plant(vehicle, "crate")
            if number % 2:
                ctx.vehicles.enter(vehicle, guest)

    ctx.command("traffic", traffic)
    ctx.command("guests", guests)

@hookimpl
def on_tick(ctx):
    for vehicle in ctx.vehicles:
        lift = vehicle.kind.rotor is not None and vehicle.position.y < 4
        ctx.vehicles.set_input(vehicle, steer=1, drive=float(vehicle.speed < 4), lift=float(lift))
"""
# Counts what the page asks of WebGL. Drawing in software would take both cores from the script,
# so while `probe.draws` is false, a draw call is counted and goes no further.
PROBE = """{
  const probe = (window.probe = { draws: true, frames: 0, mostCalls: 0, held: new Map() });
  const gl = WebGL2RenderingContext.prototype;
  const wrap = (name, note) => {
    const call = gl[name];
    gl[name] = function (...given) {
      return note(this, ...given) === false ? undefined : call.apply(this, given);
    };
  };
  let calls = 0;
  for (const name of Object.keys(gl).filter((name) => /^draw(Arrays|Elements|Range)/.test(name)))
    wrap(name, () => (calls++, probe.draws));
  wrap("clear", () => probe.draws);
  wrap("blitFramebuffer", () => probe.draws);
  const bound = new Map();
  const hold = (target, bytes) => void probe.held.set(bound.get(target), bytes);
  for (const name of ["bindBuffer", "bindTexture"])
    wrap(name, (_, target, object) => void bound.set(target, object));
  for (const name of ["deleteBuffer", "deleteTexture"])
    wrap(name, (_, object) => void probe.held.delete(object));
  wrap("bufferData", (_, target, data) => hold(target, data.byteLength ?? data));
  wrap("texStorage2D", (gl, target, _, format, width, height) =>
    hold(target, width * height * (format === gl.RGBA32F ? 16 : 4)));
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) {
    probe.socket = this;
    send.call(this, data);
  };
  requestAnimationFrame(function count() {
    requestAnimationFrame(count);
    probe.frames++;
    probe.mostCalls = Math.max(probe.mostCalls, calls);
    calls = 0;
  });
}"""
SEEN = """async () => {
  const { mirror, prediction, scene } = await import("./static/main.js");
  const isInView = ([x, y]) => x > 0 && y > 0 && x < innerWidth && y < innerHeight;
  const inView = mirror.vehicles.filter(({ pose }) => isInView(scene.project(pose)));
  const moving = inView.filter(({ pose }) => pose.speed);
  return {
    vehicles: mirror.vehicles.length, inView: inView.length, moving: moving.length,
    isReady: Boolean(mirror.myBody) && prediction.isActive && probe.mostCalls > 0,
  };
}"""


class Page:
    """A player who stands at the origin, with an empty cache."""

    def __init__(self, browser: Any, address: str, listen: Any = lambda page: None) -> None:
        self.context = browser.new_context(viewport={"width": 640, "height": 360})
        self.context.set_default_timeout(120_000)
        self.context.add_init_script(PROBE)
        self.page, self.faults = self.context.new_page(), []
        self.page.on("pageerror", self.faults.append)
        listen(self.page)
        # Or else the page would drop its shadows on a slow machine.
        self.page.goto(f"{address}/?graphics=high")
        self.page.evaluate("probe.draws = false")
        self.tools = self.context.new_cdp_session(self.page)
        self.tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def join(self, name: str) -> None:
        self.page.fill("[name=player]", name)
        self.page.keyboard.press("Enter")
        self.wait_for(0)

    def seen(self) -> dict[str, Any]:
        return self.page.evaluate(SEEN)

    def wait_for(self, vehicles: int) -> None:
        wait_until(lambda: (now := self.seen())["isReady"] and now["vehicles"] == vehicles, 180)

    def wait_frames(self, frames: int) -> None:
        end = self.page.evaluate("probe.frames") + frames
        while self.page.evaluate("probe.frames") < end:
            time.sleep(0.5)

    def totals(self) -> tuple[float, int, float]:
        metrics = self.tools.send("Performance.getMetrics")["metrics"]
        script = next(each["value"] for each in metrics if each["name"] == "ScriptDuration")
        return script, self.page.evaluate("probe.frames"), time.monotonic()

    def memory(self) -> tuple[float, float]:
        """Megabytes of script memory, and of WebGL's buffers and textures."""
        for _ in range(2):
            self.tools.send("HeapProfiler.collectGarbage")
        heap = self.tools.send("Runtime.getHeapUsage")
        held = self.page.evaluate("[...probe.held.values()].reduce((a, b) => a + b, 0)")
        return (heap["usedSize"] + heap.get("backingStorageSize", 0)) / 1e6, held / 1e6


@contextmanager
def running() -> Iterator[RunningServer]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write(folder / "motorpool.toml", SETTINGS)
        write(folder / "plugins/traffic.py", TRAFFIC)
        for name, text in KINDS.items():
            write(folder / f"vehicles/{name}.toml", text)
        (folder / "vehicles/toy.glb").write_bytes(toy_car().glb())
        (folder / "hills.png").write_bytes(HILLS)
        with RunningServer(folder) as server:
            yield server


def first_load(browser: Any, server: RunningServer) -> float:
    """Megabytes on the wire until a newcomer is predicted and drawn, but for the map."""
    requests, frames = [], []

    def listen(page: Any) -> None:
        page.context.on("requestfinished", requests.append)
        page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))

    visitor = Page(browser, server.address, listen)
    visitor.join("newcomer")
    visitor.wait_frames(30)
    maps = [f for f in frames if f[:1] == b"{" and json.loads(f)["type"] == "map"]
    wanted = [
        r
        for r in requests
        if not any(
            r.url[len(server.address) + 1 :].encode() in m for m in maps if "/download/" in r.url
        )
    ]
    assert any(r.response().headers["content-type"] == "application/wasm" for r in wanted)
    sizes = (request.sizes() for request in wanted)
    total = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes)
    visitor.context.close()
    return (total + sum(map(len, frames)) - sum(map(len, maps))) / 1e6


def frame_costs(player: Page, server: RunningServer) -> dict[str, float]:
    milliseconds: dict[int, list[float]] = {FEW: [], MANY: []}
    rates, seen = [], []
    for _ in range(ROUNDS):
        for vehicles, times in milliseconds.items():
            server.execute(f"traffic {vehicles}")
            player.wait_for(vehicles)
            player.wait_frames(FRAMES // 2)
            before = player.totals()
            player.wait_frames(FRAMES)
            script, frames, seconds = (b - a for a, b in zip(before, player.totals(), strict=True))
            times.append(1000 * script / frames)
            rates.append(frames / seconds)
        seen.append(player.seen())
    return {
        f"script_ms_{FEW}": median(milliseconds[FEW]),
        f"script_ms_{MANY}": median(milliseconds[MANY]),
        "script_ratio": median(b / a for a, b in zip(*milliseconds.values(), strict=True)),
        "least_frames_a_second": min(rates),
        "least_in_view": min(each["inView"] for each in seen),
        "least_moving": min(each["moving"] for each in seen),
        "draw_calls": player.page.evaluate("probe.mostCalls"),
    }


def memory(player: Page, server: RunningServer, minutes: float) -> dict[str, float]:
    samples, until = [], time.monotonic() + 60 * minutes
    for round in count():
        server.execute("traffic 64")
        server.execute(f"guests {round}")
        player.wait_for(64)
        roof = (round % 256 / 255, round // 256 / 255, 0)
        (server.folder / "vehicles/toy.glb").write_bytes(toy_car(roof).glb())
        server.execute("plugins reload traffic")
        player.wait_frames(60)
        player.page.evaluate("probe.socket.close()")
        player.wait_frames(60)
        player.wait_for(64)
        player.wait_frames(30)
        samples.append(player.memory())
        if time.monotonic() > until and len(samples) >= 8:
            break
    # The first quarter is left out, since the browser is still compiling the script. The size
    # of a growing table depends on the order of arrival, so each quarter counts by its most.
    quarter = len(samples) // 4
    early, late = (
        [max(column) for column in zip(*part, strict=True)]
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    return {
        "memory_rounds": len(samples),
        "heap_mb": late[0],
        "heap_growth_mb": late[0] - early[0],
        "gpu_mb": late[1],
        "gpu_growth_mb": late[1] - early[1],
    }


def measure(minutes: float) -> dict[str, float]:
    with running() as server, chromium() as browser:
        figures = {"first_load_mb": first_load(browser, server)}
        player = Page(browser, server.address)
        player.join("ada")
        figures |= frame_costs(player, server) | memory(player, server, minutes)
        player.context.close()
    return figures | {"script_errors": len(player.faults)}


LEAST = {"least_in_view": MANY, "least_moving": 0.9 * MANY}
MOST = {"script_ratio": 4, "draw_calls": 149, "first_load_mb": 1.5, "script_errors": 0}
MOST |= {"heap_growth_mb": 1, "gpu_growth_mb": 0.25}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="the length of the memory run")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    sys.exit(report(measure(parser.parse_args().minutes), least=LEAST, most=MOST))
