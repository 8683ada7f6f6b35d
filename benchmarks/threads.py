"""Times the same worlds on one thread and on two: `python benchmarks/threads.py`.

It needs two cores that nothing else is using.
"""

from __future__ import annotations

import sys
from itertools import count as count_from
from statistics import harmonic_mean, median
from time import process_time, sleep

from cars import COUPE, PLANAR_COUPE, WARM_UP_TICKS, OurCars, Spent, drive, on_cores
from scenes import report

from motorpool.sim.compile import loader
from motorpool.sim.stepping import LEAST_SHARED_COST

LARGE = 4096
# The last two are the smallest worlds that use threads, and so gain the least.
SMALL = {
    "16_planar": (PLANAR_COUPE, 16),
    "1024_planar": (PLANAR_COUPE, 1024),
    "256_dynamics": (COUPE, 256),
    "least_shared_planar": (PLANAR_COUPE, LEAST_SHARED_COST),
    "least_shared_dynamics": (COUPE, LEAST_SHARED_COST // 3 + 1),
}
ROUNDS, TICKS_A_ROUND, IDLE_SECONDS = 41, 4, 1.0


def compare(cars: OurCars, *, each_core: bool) -> dict[str, float]:
    """One world takes short turns on one thread and on two, as a core's speed soon changes.

    In a virtual machine one core can be far slower than the other. With `each_core`, one thread's
    speed is its mean on the two.
    """
    count, ticks = len(cars.sim), count_from(WARM_UP_TICKS, 1 + TICKS_A_ROUND)

    def turn(threads: int, cores: slice) -> Spent:
        cars.sim.stepper.threads = threads
        with on_cores(cores):
            first = next(ticks)
            drive(cars, count, first, 1)  # It fills the caches of these cores.
            return drive(cars, count, first + 1, TICKS_A_ROUND)

    drive(cars, count, 0, WARM_UP_TICKS)
    rounds, every = [], slice(None)
    cores = (slice(1), every, slice(1, 2)) if each_core else (every, every, every)
    for _ in range(ROUNDS):
        first, both, second = map(turn, (1, 2, 1), cores)
        rounds.append((Spent(*map(harmonic_mean, zip(first, second, strict=True))), both))
    return {
        "one_thread_ms": 1e3 * median(one.wall for one, _ in rounds),
        "two_threads_ms": 1e3 * median(two.wall for _, two in rounds),
        "times_as_fast": median(one.wall / two.wall for one, two in rounds),
        "times_the_cpu": median(two.processor / one.processor for one, two in rounds),
        "awake": cars.sim.awake_count,
    }


def main() -> int:
    loader.warm_up()
    large = OurCars(COUPE, LARGE, threads=2)
    figures = compare(large, each_core=True)
    began = process_time()
    sleep(IDLE_SECONDS)
    figures["idle_cores"] = (process_time() - began) / IDLE_SECONDS
    least = {"times_as_fast": 1.6, "awake": LARGE}
    for name, world in SMALL.items():
        small = OurCars(*world, threads=2)
        figures[f"{name}_as_fast"] = compare(small, each_core=False)["times_as_fast"]
        least[f"{name}_as_fast"] = 0.95  # Two runs of the same code differ by this much.
    return report(figures, least=least, most={"times_the_cpu": 1.25, "idle_cores": 0.005})


if __name__ == "__main__":
    sys.exit(main())
