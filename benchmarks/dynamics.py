"""Times dynamics cars beside Jolt's, on the same hills and inputs: `python benchmarks/dynamics.py`.

It needs Python 3.12 or later, and the `bench` extra.
"""

from __future__ import annotations

import sys
from statistics import median

import numpy as np
from cars import COUPE, Cars, OurCars, hills_for, on_cores, race
from jolt import JoltCars
from scenes import SAMPLE_METRES, report

from motorpool.common.cores import usable_cores
from motorpool.sim.compile import loader
from motorpool.sim.specs import Chassis

ROUNDS, TICKS_A_ROUND = 10, 20
# An engine whose cars stood still, or lay on their roofs, would have less to do.
GAIT_LEAST = {"mean_speed": 6.0, "upright_share": 0.99}
GAIT_MOST = {"mean_speed": 13.0}


def measure(chassis: Chassis, count: int, cores: int) -> dict[str, float]:
    """Jolt always has a worker beside the calling thread, and on one core they take turns.

    So one core's figures are processor time, and two cores' are the wall clock's.
    """
    with on_cores(slice(cores)):
        ours = OurCars(chassis, count, threads=cores)
        jolt = JoltCars(COUPE, hills_for(count), SAMPLE_METRES, ours.starts)
        engines: dict[str, Cars] = {"ours": ours, "jolt": jolt}
        rounds = [
            {name: spent.processor if cores == 1 else spent.wall for name, spent in each.items()}
            for each in race(engines, count, ROUNDS, TICKS_A_ROUND)
        ]
    figures = {}
    for name, cars in engines.items():
        poses = cars.poses()
        figures[f"{name}_tick_ms"] = 1e3 * median(each[name] for each in rounds)
        figures[f"{name}_mean_speed"] = float(np.linalg.norm(poses[:, 7:10], axis=1).mean())
        figures[f"{name}_upright_share"] = float((poses[:, 3] ** 2 + poses[:, 5] ** 2 < 0.1).mean())
    figures["times_as_fast"] = median(each["jolt"] / each["ours"] for each in rounds)
    return {f"{count}_on_{cores}_{name}": value for name, value in figures.items()}


def compare(chassis: Chassis, cases: list[tuple[int, int]], least_ratio: float) -> int:
    """Each case is a number of cars and of cores."""
    loader.warm_up()
    figures: dict[str, float] = {}
    for count, cores in cases:
        if cores <= usable_cores():
            figures |= measure(chassis, count, cores)

    def limits(by_ending: dict[str, float]) -> dict[str, float]:
        return {name: by_ending[end] for name in figures for end in by_ending if name.endswith(end)}

    least = limits(GAIT_LEAST | {"times_as_fast": least_ratio})
    return report(figures, least=least, most=limits(GAIT_MOST))


if __name__ == "__main__":
    sys.exit(compare(COUPE, [(256, 1), (1024, 1), (1024, 2)], least_ratio=4.5))
