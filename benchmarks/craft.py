"""Times aircraft, boats and trailers beside dynamics cars: `python benchmarks/craft.py`."""

from __future__ import annotations

import sys
from math import ceil, sqrt
from statistics import median
from time import process_time

import numpy as np
from msgspec.structs import replace
from scenes import HILL_HEIGHT, SAMPLE_METRES, SPACING, heightmap_png, hills, report

from motorpool.assets.catalog import Catalog
from motorpool.common.vectors import Vec3
from motorpool.sim.compile import loader
from motorpool.sim.maths.rotation import from_yaw, rotate
from motorpool.sim.settings import HeightmapSpec, SimSettings, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.world import SimWorld

COUNT = 256
WARM_UP_TICKS, ROUNDS, TICKS_A_ROUND = 100, 20, 10
CRAFT = ("plane", "helicopter", "blimp", "boat")
MOST_CARS = 1.5
# All but this share must be under way in every round. A few meet each other.
LEAST_UNDER_WAY, LEAST_SPEED = 0.95, 2.0
# Cars start in every row of the hills. The others turn wider, and would be timed in collisions.
WIDE_ROWS = 4
# Rows of empty hills around the vehicles, so that even the planes stay above them.
MARGIN_ROWS = 16
WATER_LEVEL = HILL_HEIGHT + 2.0
LOWEST_FLIGHT, FLIGHT_LEVELS, LEVEL_METRES = 40.0, 7, 25.0


class Fleet:
    """`COUNT` vehicles of one kind in a world of their own, each turning in a changing circle."""

    def __init__(self, kind: Chassis, rows_apart: int, trailer: Chassis | None = None) -> None:
        heights = hills((rows_apart * ceil(sqrt(COUNT)) + 2 * MARGIN_ROWS) ** 2)
        side = (len(heights) - 1) * SAMPLE_METRES
        ground = HeightmapSpec(file="hills.png", high=HILL_HEIGHT, area=(0, 0, side, side))
        zone = ZoneSpec(heightmap=ground)
        zone = replace(zone, water_level=WATER_LEVEL) if kind.hull else zone
        world = SimWorld({"main": zone}, {}, lambda _: heightmap_png(heights))
        self._sim = Simulation(SimSettings(max_vehicles=2 * COUNT), world)
        self._kind, self._slots, self._tick = kind, np.arange(COUNT), 0
        self._moving = np.arange(2 * COUNT if trailer else COUNT)
        for slot in range(COUNT):
            self._add(slot, rows_apart, trailer)

    def _add(self, slot: int, rows_apart: int, trailer: Chassis | None) -> None:
        sim, kind, rotation = self._sim, self._kind, from_yaw(2.4 * slot)
        x, z = ((MARGIN_ROWS + rows_apart * n) * SPACING for n in divmod(slot, ceil(sqrt(COUNT))))
        y = WATER_LEVEL if kind.hull else self._ground(x, z) + 0.4
        if kind.flies:
            y = LOWEST_FLIGHT + slot % FLIGHT_LEVELS * LEVEL_METRES
        sim.add(slot, kind, zone="main", position=Vec3(x, y, z), rotation=rotation, slot=slot)
        sim.crafts.set_crew(slot, manned=True, floating=True)
        if kind.wings:
            sim.set_velocity(slot, rotate(rotation, (0.0, 0.0, 0.7 * kind.handling.max_speed)))
        if trailer and trailer.hitch:
            behind = kind.body.length / 2 + trailer.hitch.reach(trailer.body)
            dx, _, dz = rotate(rotation, (0.0, 0.0, -behind))
            position = Vec3(x + dx, self._ground(x + dx, z + dz) + 0.4, z + dz)
            towed = COUNT + slot
            sim.add(towed, trailer, zone="main", position=position, rotation=rotation, slot=towed)
            sim.set_carried(towed, slot, hitched=True)

    def _ground(self, x: float, z: float) -> float:
        return self._sim.ground_height("main", x, HILL_HEIGHT, z) or 0.0

    def seconds_for(self, ticks: int) -> float:
        """The processor time of the steps alone, under the inputs of `dynamics.py`."""
        spent = 0.0
        for tick in range(self._tick, self._tick + ticks):
            steer = 0.6 + 0.3 * np.sin(self._slots + tick / 30)
            drive = 0.45 + 0.1 * np.cos(self._slots + tick / 20)
            lift = 0.2 * np.sin(self._slots + tick / 25)
            self._sim.set_inputs(self._slots, steer, drive, False, 0.0, 0.0, lift)
            start = process_time()
            self._sim.step()
            spent += process_time() - start
        self._tick += ticks
        return spent

    def share_under_way(self) -> float:
        """The share that is moving, upright, and in the air or afloat if that is its place."""
        poses = self._sim.poses(self._moving)
        height, speed = poses[:, 1], np.hypot(poses[:, 7], poses[:, 9])
        well = (speed > LEAST_SPEED) & (poses[:, 3] ** 2 + poses[:, 5] ** 2 < 0.25)
        if self._kind.flies:
            well &= height > LOWEST_FLIGHT / 2
        elif self._kind.hull:
            well &= abs(height - WATER_LEVEL) < self._kind.body.height / 2
        return float(well.mean())


def fleets() -> dict[str, Fleet]:
    catalog = Catalog()
    kinds = {name: catalog.resolve(name).kind for name in ("coupe", *CRAFT, "truck", "trailer")}
    return {
        "coupe": Fleet(kinds["coupe"], 1),
        **{name: Fleet(kinds[name], WIDE_ROWS) for name in CRAFT},
        "truck_and_trailer": Fleet(kinds["truck"], WIDE_ROWS, kinds["trailer"]),
    }


def measure() -> dict[str, float]:
    every, settings = fleets(), SimSettings()
    for fleet in every.values():
        fleet.seconds_for(WARM_UP_TICKS)
    times, shares = [], []
    # The fleets take turns, so that a busy spell on the machine slows them all.
    for _ in range(ROUNDS):
        times.append({name: fleet.seconds_for(TICKS_A_ROUND) for name, fleet in every.items()})
        shares.append({name: fleet.share_under_way() for name, fleet in every.items()})
    steps = COUNT * TICKS_A_ROUND * settings.substep_hz / settings.tick_hz
    figures = {}
    for name in every:
        figures[f"{name}_us_per_step"] = 1e6 * median(each[name] for each in times) / steps
        figures[f"{name}_under_way"] = min(each[name] for each in shares)
        if name != "coupe":
            figures[f"{name}_in_cars"] = median(each[name] / each["coupe"] for each in times)
    return figures


def main() -> int:
    loader.warm_up()
    return report(
        measure(),
        least={f"{name}_under_way": LEAST_UNDER_WAY for name in CRAFT},
        most={f"{name}_in_cars": MOST_CARS for name in CRAFT},
    )


if __name__ == "__main__":
    sys.exit(main())
