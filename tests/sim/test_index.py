from functools import cache
from random import Random

import pytest

from motorpool.sim.record_arrays import raw
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.world.clear_path import path_is_clear
from motorpool.sim.world.ground import highest_ground
from motorpool.sim.world.sweep import sweep_capsule
from support.yard import box, world

CAPSULE = (1.2, 0.0, 0.9, 1.0)
_far = Random(2)
SPOILERS = {
    "one far box": [box((9e5, 1, 9e5), (2, 2, 2))],
    "a cell's edge through the town": [box((x, 1, x), (2, 2, 2)) for x in (-917_503, 9e5)],
    "scattered": [
        box((_far.uniform(-9e5, 9e5), 1, _far.uniform(-9e5, 9e5)), (2, 2, 2)) for _ in range(3000)
    ],
    "in a row": [box((1024 * step, 1, 0), (2, 2, 2)) for step in range(1, 900)],
    "a huge slab": [box((0, -0.5, 0), (2e6, 1, 2e6))],
}


@cache
def town(spoiler=None):
    """2,000 walls on whole metres, many of which touch, so that sweeps and probes tie."""
    random = Random(1)
    walls = [
        box(
            (random.randint(-150, 150), 1, random.randint(-150, 150)),
            random.choice(((6, 2, 1), (1, 2, 6))),
            name=str(number),
        )
        for number in range(2000)
    ]
    return world(boxes=(*walls, *SPOILERS.get(spoiler, ())))


def answers(terrain, count):
    random = Random(3)
    for _ in range(count):
        x, z, dx, dz = (random.uniform(-most, most) for most in (150, 150, 2, 2))
        yield (
            sweep_capsule(terrain, 0, (x, 0.4, z), (dx, 0.0, dz), CAPSULE, ALL_LAYERS, 0.25, 1.4),
            highest_ground(terrain, 0, x, 5.0, z),
            path_is_clear(terrain, 0, (x, 1.0, z), (x + 3 * dx, 1.0, z + 3 * dz), 0.3),
        )


class Counted:
    def __init__(self, rows):
        self.rows, self.reads = rows, 0

    def __getitem__(self, index):
        self.reads += 1
        return self.rows[index]


def work(ground):
    counted = {name: Counted(getattr(ground.views, name)) for name in ("walls", "floors", "cells")}
    list(answers(ground.views._replace(**counted), 150))
    return {name: rows.reads for name, rows in counted.items()}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_far_objects_add_few_candidates(spoiler):
    plain, spoiled = work(town()), work(town(spoiler))
    assert all(spoiled[name] < 4 * plain[name] for name in plain), (plain, spoiled)


@pytest.mark.parametrize("spoiler", ["a cell's edge through the town", "a huge slab"])
def test_finer_grids_change_no_answer(spoiler):
    ground = town.__wrapped__(spoiler)
    with_finer = list(answers(ground.views, 60))
    assert raw(ground.terrain.grids)["finer"].any()
    raw(ground.terrain.grids)["finer"] = 0
    assert list(answers(ground.views, 60)) == with_finer
