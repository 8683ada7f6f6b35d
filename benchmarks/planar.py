"""Times a full planar tick, with terrain, sweeps and contacts: `python benchmarks/planar.py`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter, thread_time

import numpy as np
from scenes import Traffic, report

from motorpool.sim.compile import loader
from motorpool.sim.settings import BoxSpec

SMALL, LARGE, HUGE = 1024, 10_240, 25_000
WARM_UP_TICKS, ROUNDS, TICKS_A_ROUND = 200, 10, 30
HUGE_TICKS_A_ROUND = 10
FAR_BOX = BoxSpec(center=(9e5, 1, 9e5), size=(2, 2, 2))


def parked_tick_seconds(traffic: Traffic, ticks: int = 10_000) -> float:
    start = thread_time()
    for _ in range(ticks):
        traffic.sim.step()
    return (thread_time() - start) / ticks


def run_ticks(
    traffic: Traffic, ticks: int, clock: Callable[[], float] = thread_time
) -> dict[str, float]:
    """Means for one tick. Delivering events is part of the step."""
    stepping = steering = events = 0.0
    for _ in range(ticks):
        start = clock()
        traffic.steer()
        steered = clock()
        events += len(traffic.sim.step())
        stepping += clock() - steered
        steering += steered - start
    velocities = traffic.sim.poses(traffic.slots)[:, 7:10]
    return {
        "tick_ms": 1e3 * stepping / ticks,
        "steering_ms": 1e3 * steering / ticks,
        "events": events / ticks,
        "awake": traffic.sim.awake_count,
        "mean_speed": float(np.linalg.norm(velocities, axis=1).mean()),
    }


def far_box_ratio(plain: Traffic) -> float:
    """What one far box multiplies a tick's cost by. `plain` has the same map without it."""
    spoiled = Traffic(len(plain.slots), more_boxes=(FAR_BOX,))
    run_ticks(spoiled, WARM_UP_TICKS)
    return median(
        run_ticks(spoiled, TICKS_A_ROUND)["tick_ms"] / run_ticks(plain, TICKS_A_ROUND)["tick_ms"]
        for _ in range(ROUNDS // 2)
    )


def huge_figures() -> dict[str, float]:
    """With the default number of threads, and with one, by the wall clock."""
    traffic = Traffic(HUGE, threads=0)
    stepper, default = traffic.sim.stepper, traffic.sim.stepper.threads
    run_ticks(traffic, WARM_UP_TICKS)

    def turn(threads: int) -> dict[str, float]:
        stepper.threads = threads
        return run_ticks(traffic, HUGE_TICKS_A_ROUND, perf_counter)

    shared, alone = zip(*((turn(default), turn(1)) for _ in range(ROUNDS)), strict=True)
    figures = {name: median(each[name] for each in shared) for name in shared[0]}
    tick_ms = 1e3 / traffic.sim.settings.tick_hz
    figures["threads"], figures["real_time"] = default, figures["tick_ms"] / tick_ms
    figures["real_time_alone"] = median(each["tick_ms"] for each in alone) / tick_ms
    return {f"moving_{HUGE}_{name}": value for name, value in figures.items()}


def measure() -> dict[str, float]:
    loader.warm_up()
    scenes = {count: Traffic(count) for count in (SMALL, LARGE)}
    figures = {f"parked_{LARGE}_tick_ms": 1e3 * parked_tick_seconds(scenes[LARGE])}
    for traffic in scenes.values():
        run_ticks(traffic, WARM_UP_TICKS)
    # The sizes take turns, so that a busy spell on the machine slows both.
    rounds = [
        {count: run_ticks(traffic, TICKS_A_ROUND) for count, traffic in scenes.items()}
        for _ in range(ROUNDS)
    ]
    settings = scenes[SMALL].sim.settings
    for count in scenes:
        for name in rounds[0][count]:
            figures[f"moving_{count}_{name}"] = median(each[count][name] for each in rounds)
        substeps = count * settings.substep_hz / settings.tick_hz
        figures[f"moving_{count}_us_per_substep"] = (
            1e3 * figures[f"moving_{count}_tick_ms"] / substeps
        )
    large = figures[f"moving_{LARGE}_tick_ms"]
    figures["scaling"] = median(each[LARGE]["tick_ms"] / each[SMALL]["tick_ms"] for each in rounds)
    figures["share_of_real_time"] = large * settings.tick_hz / 1e3
    figures["parked_share_of_moving"] = figures[f"parked_{LARGE}_tick_ms"] / large
    figures["far_box_ratio"] = far_box_ratio(scenes[LARGE])
    return figures


MOVING = {f"moving_{HUGE}_awake": 0.99 * HUGE, f"moving_{HUGE}_mean_speed": 5.0}
LIMITS = {
    "scaling": 13.0,
    "share_of_real_time": 1.0,
    f"moving_{HUGE}_real_time": 1.0,
    "parked_share_of_moving": 0.02,
    "far_box_ratio": 2.0,
}


if __name__ == "__main__":
    sys.exit(report(measure() | huge_figures(), least=MOVING, most=LIMITS))
