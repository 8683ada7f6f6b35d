"""Times dynamics cars beside Jolt's, on the same hills and inputs: `python benchmarks/dynamics.py`.

It needs Python 3.12 or later, and the `bench` extra.
"""

from __future__ import annotations

import os
import sys
from math import ceil, sqrt
from statistics import median
from time import process_time

import numpy as np
from jolt import JoltCars
from scenes import HILL_HEIGHT, SAMPLE_METRES, SPACING, heightmap_png, hills, report

from motorpool.assets.catalog import Catalog
from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import Array
from motorpool.sim.settings import HeightmapSpec, SimSettings, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.world import SimWorld

COUNTS = (256, 1024)
WARM_UP_TICKS, ROUNDS, TICKS_A_ROUND = 60, 10, 20
LEAST_RATIO = 4.5
# Rows of empty hills around the cars, so that none leaves the ground.
MARGIN_ROWS = 6


class OurCars:
    def __init__(self, chassis: Chassis, heights: Array, count: int) -> None:
        side = (len(heights) - 1) * SAMPLE_METRES
        ground = HeightmapSpec(file="hills.png", high=HILL_HEIGHT, area=(0, 0, side, side))
        world = SimWorld({"main": ZoneSpec(heightmap=ground)}, {}, lambda _: heightmap_png(heights))
        self._sim = sim = Simulation(SimSettings(max_vehicles=count), world)
        self._slots = np.arange(count)
        self.starts: list[tuple[Vec3, Quat]] = []
        for index in range(count):
            x, z = ((MARGIN_ROWS + n) * SPACING for n in divmod(index, ceil(sqrt(count))))
            # A little above the ground, so that both engines start by settling on their springs.
            position = Vec3(x, (sim.ground_height("main", x, 0.0, z) or 0.0) + 0.4, z)
            rotation = from_yaw(2.4 * index)
            self.starts.append((position, rotation))
            sim.add(index, chassis, zone="main", position=position, rotation=rotation)

    def set_inputs(self, steer: Array, drive: Array) -> None:
        self._sim.set_inputs(self._slots, steer, drive)

    def tick(self) -> None:
        self._sim.step()

    def poses(self) -> Array:
        return self._sim.poses(self._slots)


def seconds_for(cars: OurCars | JoltCars, count: int, first_tick: int, ticks: int) -> float:
    """The processor time of the steps alone: Jolt's inputs go through Python one car at a time."""
    phases, spent = np.arange(count), 0.0
    for tick in range(first_tick, first_tick + ticks):
        cars.set_inputs(
            0.6 + 0.3 * np.sin(phases + tick / 30), 0.45 + 0.1 * np.cos(phases + tick / 20)
        )
        start = process_time()
        cars.tick()
        spent += process_time() - start
    return spent


def both_engines(count: int) -> dict[str, OurCars | JoltCars]:
    coupe = Catalog().resolve("coupe").kind
    heights = hills((ceil(sqrt(count)) + 2 * MARGIN_ROWS) ** 2)
    ours = OurCars(coupe, heights, count)
    return {"ours": ours, "jolt": JoltCars(coupe, heights, SAMPLE_METRES, ours.starts)}


def measure(count: int) -> dict[str, float]:
    engines, settings = both_engines(count), SimSettings()
    for cars in engines.values():
        seconds_for(cars, count, 0, WARM_UP_TICKS)
    # The engines take turns, so that a busy spell on the machine slows both.
    starts = range(WARM_UP_TICKS, WARM_UP_TICKS + ROUNDS * TICKS_A_ROUND, TICKS_A_ROUND)
    rounds = [
        {name: seconds_for(cars, count, start, TICKS_A_ROUND) for name, cars in engines.items()}
        for start in starts
    ]
    steps = count * TICKS_A_ROUND * settings.substep_hz / settings.tick_hz
    figures = {}
    for name, cars in engines.items():
        poses = cars.poses()
        figures[f"{name}_us_per_step"] = 1e6 * median(each[name] for each in rounds) / steps
        # These two show that both are really driving.
        figures[f"{name}_mean_speed"] = float(np.linalg.norm(poses[:, 7:10], axis=1).mean())
        figures[f"{name}_upright_share"] = float((poses[:, 3] ** 2 + poses[:, 5] ** 2 < 0.1).mean())
    figures["times_as_fast"] = median(each["jolt"] / each["ours"] for each in rounds)
    return {f"cars_{count}_{name}": value for name, value in figures.items()}


def use_one_core() -> None:
    """Jolt always has a worker beside the calling thread. On one core, they take turns."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def main() -> int:
    loader.warm_up()
    use_one_core()
    figures = {name: value for count in COUNTS for name, value in measure(count).items()}
    return report(figures, least={f"cars_{count}_times_as_fast": LEAST_RATIO for count in COUNTS})


if __name__ == "__main__":
    sys.exit(main())
