"""Times piles of 100 and 1,000 cars, and checks how they end: `python benchmarks/pile.py`.

The cars are put on one spot, or within 3 m of it, and woken. The spot is among the hills and
buildings of the other benchmarks, beside a thin wall that crosses the map.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from math import ceil, sqrt, tau
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import thread_time

import numpy as np
from msgspec.structs import replace
from scenes import HILL_HEIGHT, SURFACES, report, side_of, zone_and_files

from motorpool import Server
from motorpool.assets.catalog import Catalog
from motorpool.common.vectors import Vec3
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.settings import BoxSpec, SimSettings, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.world import SimWorld

SMALL, LARGE = 100, 1000
KINDS, SCATTERS = ("sedan", "coupe"), {"one_spot": 0.0, "scattered": 3.0}
SETTINGS = SimSettings()
ROUNDS, TIMED_SECONDS, SLEEP_SECONDS, JAM_SECONDS = 7, 5, 30, 15
SPOT = side_of(LARGE) / 2
WALL_X = SPOT + 8.0
JAM_SPACING = 7.0

RATIOS = [f"{k}_{s}_{tick}_ratio" for k in KINDS for s in SCATTERS for tick in ("mean", "worst")]
LIMITS = dict.fromkeys(RATIOS, 13.0) | {
    "asleep_after_seconds": SLEEP_SECONDS,
    "deepest_overlap_m": 0.05,
    # The footprints alone would fill a half disc of about 70 m.
    "farthest_m": 100.0,
    "beyond_the_wall": 0,
    "server_worst_tick_ms": 1e3 / SETTINGS.tick_hz,
    "server_damaged": 0,
}


def walled_world() -> SimWorld:
    zone, files = zone_and_files(LARGE)
    wall = BoxSpec(center=(WALL_X, HILL_HEIGHT / 2, SPOT), size=(0.1, HILL_HEIGHT + 6, 2 * SPOT))
    return SimWorld({"main": replace(zone, boxes=(*zone.boxes, wall))}, SURFACES, files.__getitem__)


def scattered(count: int, metres: float, seed: int) -> list[tuple[float, float, float]]:
    """Offsets and yaws. With no scatter, the yaws are the same too."""
    draw = Random(seed).uniform
    return [
        (draw(-metres, metres), draw(-metres, metres), draw(0, tau) if metres else 0.0)
        for _ in range(count)
    ]


def woken(world: SimWorld, kind: Chassis, places: list[tuple[float, float, float]]) -> Simulation:
    sim = Simulation(SETTINGS, world)
    for slot, (dx, dz, yaw) in enumerate(places):
        x, z = SPOT + dx, SPOT + dz
        position = Vec3(x, sim.ground_height("main", x, 0.0, z) or 0.0, z)
        sim.wake(sim.add(slot, kind, zone="main", position=position, rotation=from_yaw(yaw)))
    return sim


def tick_ms(tick: Callable[[], object]) -> float:
    start = thread_time()
    tick()
    return 1e3 * (thread_time() - start)


def deepest_overlap(sim: Simulation, kind: Chassis) -> float:
    """Between footprints, by separating axes."""
    at = sim.poses(range(len(sim)))[:, 0:3:2]
    yaws = np.array([sim.yaw(slot) for slot in range(len(sim))])
    ahead = np.stack([np.sin(yaws), np.cos(yaws)], 1)
    aside, long, wide = ahead[:, ::-1] * (1, -1), kind.body.length / 2, kind.body.width / 2
    depths = []
    for axis, half in ((ahead, long), (aside, wide)):
        apart = abs(axis @ at.T - (axis * at).sum(axis=1)[:, None])
        depth = half + long * abs(axis @ ahead.T) + wide * abs(axis @ aside.T) - apart
        depths += [depth, depth.T]
    return max(float(np.min(depths, axis=0)[~np.eye(len(sim), dtype=bool)].max()), 0.0)


def run_pile(sim: Simulation, kind: Chassis) -> tuple[dict[str, float], dict[str, float]]:
    """The costs of its first seconds, and how it ends."""
    times: list[float] = []
    while sim.awake_count and len(times) <= SLEEP_SECONDS * SETTINGS.tick_hz:
        times.append(tick_ms(sim.step))
    # The ticks after it sleeps count as free, because their fixed cost would flatter the ratio.
    timed = TIMED_SECONDS * SETTINGS.tick_hz
    x, _, z = sim.poses(range(len(sim)))[:, :3].T
    return {"mean": sum(times[:timed]) / timed, "worst": max(times)}, {
        "asleep_after_seconds": len(times) / SETTINGS.tick_hz,
        "deepest_overlap_m": deepest_overlap(sim, kind),
        "farthest_m": float(np.hypot(x - SPOT, z - SPOT).max()),
        "beyond_the_wall": int((x > WALL_X).sum()),
    }


def jam_tick_ms(world: SimWorld, kind: Chassis, count: int) -> list[float]:
    """Cars that start apart, in a square, and all drive to its middle."""
    side = ceil(sqrt(count))
    offsets = (np.array(divmod(index, side)) - side / 2 for index in range(count))
    sim = woken(world, kind, [(*(JAM_SPACING * each).tolist(), 0.0) for each in offsets])
    slots, goal, times = np.arange(count), np.full(count, SPOT), []
    for _ in range(JAM_SECONDS * SETTINGS.tick_hz):
        sim.drive_toward(slots, goal, goal)
        times.append(tick_ms(sim.step))
    return times


def on_a_server(folder: Path) -> dict[str, float]:
    """Coupes that are thrown at each other, with the bundled plugins' crash damage."""
    (folder / "motorpool.toml").write_text("[server]\nthreads = 1\n")
    with Server(folder, seed=1) as server:
        for x, z, yaw in scattered(LARGE, SCATTERS["scattered"], 0):
            car = server.vehicles.spawn("coupe", position=(x, 0.0, z), yaw=yaw)
            server.vehicles.set_velocity(car, (-5 * x, 0.0, -5 * z))
        health = car.health
        times = [tick_ms(server.tick) for _ in range(TIMED_SECONDS * SETTINGS.tick_hz)]
        whole = sum(car.health == health for car in server.vehicles)
    return {"server_worst_tick_ms": max(times), "server_damaged": LARGE - whole}


def measure() -> dict[str, float]:
    loader.warm_up()
    world, catalog = walled_world(), Catalog()
    figures: dict[str, float] = {}
    endings = []
    for name in KINDS:
        kind = catalog.resolve(name).kind
        for scatter, metres in SCATTERS.items():
            costs: dict[int, list[dict[str, float]]] = {SMALL: [], LARGE: []}
            # The sizes take turns, so that a busy spell on the machine slows both.
            for seed in range(ROUNDS):
                for count, rounds in costs.items():
                    cost, ending = run_pile(
                        woken(world, kind, scattered(count, metres, seed)), kind
                    )
                    rounds.append(cost)
                    endings.append(ending)
            for tick in ("mean", "worst"):
                small, large = ([each[tick] for each in rounds] for rounds in costs.values())
                figures[f"{name}_{scatter}_{tick}_ms"] = median(large)
                figures[f"{name}_{scatter}_{tick}_ratio"] = median(np.divide(large, small).tolist())
        flat = SimWorld({"main": ZoneSpec()}, {}, lambda _: b"")
        small, large = (jam_tick_ms(flat, kind, count) for count in (SMALL, LARGE))
        figures[f"{name}_jam_mean_ms"], figures[f"{name}_jam_worst_ms"] = mean(large), max(large)
        figures[f"{name}_jam_mean_ratio"] = mean(large) / mean(small)
    figures |= {name: max(each[name] for each in endings) for name in endings[0]}
    with TemporaryDirectory() as folder:
        return figures | on_a_server(Path(folder))


if __name__ == "__main__":
    sys.exit(report(measure(), most=LIMITS))
