"""Cars that circle on bare hills: the scene in which engines, and numbers of threads, compete."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import ceil, sqrt
from time import perf_counter, process_time
from typing import NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace
from scenes import HILL_HEIGHT, SAMPLE_METRES, SPACING, heightmap_png, hills

from motorpool.assets.catalog import Catalog
from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import Array
from motorpool.sim.settings import HeightmapSpec, SimSettings, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.world import SimWorld

COUPE = Catalog().resolve("coupe").kind
PLANAR_COUPE = replace(COUPE, model="planar")
WARM_UP_TICKS = 60
# Rows of empty hills around the cars, so that none leaves the ground.
MARGIN_ROWS = 6


class Cars(Protocol):
    def set_inputs(self, steer: Array, drive: Array) -> None: ...
    def tick(self) -> None: ...
    def poses(self) -> Array: ...


class Spent(NamedTuple):
    """Seconds for one tick."""

    wall: float
    processor: float


@contextmanager
def on_cores(which: slice) -> Iterator[None]:
    """Keep this thread, and those that it starts, to some of its cores, if the system can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[which] or every)
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


def hills_for(count: int) -> Array:
    return hills((ceil(sqrt(count)) + 2 * MARGIN_ROWS) ** 2)


class OurCars:
    def __init__(self, chassis: Chassis, count: int, threads: int) -> None:
        heights = hills_for(count)
        side = (len(heights) - 1) * SAMPLE_METRES
        ground = HeightmapSpec(file="hills.png", high=HILL_HEIGHT, area=(0, 0, side, side))
        world = SimWorld({"main": ZoneSpec(heightmap=ground)}, {}, lambda _: heightmap_png(heights))
        self.sim = sim = Simulation(SimSettings(max_vehicles=count), world, threads=threads)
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
        self.sim.set_inputs(self._slots, steer, drive)

    def tick(self) -> None:
        self.sim.step()

    def poses(self) -> Array:
        return self.sim.poses(self._slots)


def drive(cars: Cars, count: int, first_tick: int, ticks: int) -> Spent:
    """Times the steps alone, because Jolt's inputs go through Python one car at a time."""
    phases, wall, processor = np.arange(count), 0.0, 0.0
    for tick in range(first_tick, first_tick + ticks):
        cars.set_inputs(
            0.6 + 0.3 * np.sin(phases + tick / 30), 0.45 + 0.1 * np.cos(phases + tick / 20)
        )
        began = process_time(), perf_counter()
        cars.tick()
        wall += perf_counter() - began[1]
        processor += process_time() - began[0]
    return Spent(wall / ticks, processor / ticks)


def race(rivals: Mapping[str, Cars], count: int, rounds: int, ticks: int) -> list[dict[str, Spent]]:
    """After a warm-up they take turns, so that a busy spell on the machine slows them all."""
    for cars in rivals.values():
        drive(cars, count, 0, WARM_UP_TICKS)
    return [
        {name: drive(cars, count, start, ticks) for name, cars in rivals.items()}
        for start in range(WARM_UP_TICKS, WARM_UP_TICKS + rounds * ticks, ticks)
    ]
