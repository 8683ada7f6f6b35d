from itertools import product
from random import Random

import numpy as np
import pytest

from motorpool.common.vectors import Vec3
from motorpool.sim.compile import loader
from motorpool.sim.world.clear_path import path_is_clear
from support.yard import Yard, box, hills, level_face, obj, sealed_room, world


@pytest.fixture(autouse=True)
def compiled():
    loader.warm_up()


def clear(ground, start, end, radius=0.05):
    """The answer, which must be the same uncompiled."""
    answer = Yard(ground, max_vehicles=1).is_clear("main", Vec3(*start), Vec3(*end), radius)
    ends = (tuple(map(float, point)) for point in (start, end))
    assert path_is_clear(ground.views, 0, *ends, radius) == answer
    return answer


def meshed(*faces):
    return world({"m.obj": obj(*faces)}, mesh="m.obj")


def test_a_hill_of_a_mesh_hides_what_is_behind_it():
    hill = meshed(*([(x, 0, -9), (x, 0, 9), (0, 4, 9), (0, 4, -9)] for x in (-10, 10)))
    assert not clear(hill, (-20, 1, 0), (20, 1, 0))
    assert clear(hill, (-20, 4.1, 0), (20, 4.1, 0))
    assert clear(hill, (-10, 0, 0), (-1, 3.6, 0))


@pytest.mark.parametrize("radius", [0.0, 0.05, 0.5])
@pytest.mark.parametrize("way", [1, -1])
def test_a_floor_is_solid_from_both_sides(way, radius):
    for ground in (meshed(level_face(5, 10)), world(boxes=(box((0, 5, 0), (20, 0.001, 20)),))):
        assert not clear(ground, (0, 5 - way, 0), (0, 5 + way, 0), radius)
        assert not clear(ground, (1, 5 - way * 1e6, 0), (1, 5 + way * 1e6, 0), radius)
        assert not clear(ground, (0, 5 - way * 0.01, 0), (0, 5 + way, 0), radius)
        assert clear(ground, (0, 5 + way * 0.01, 0), (0, 5 + way, 0), radius)
        assert clear(ground, (11, 5 - way, 0), (11, 5 + way, 0), radius)


def test_ground_stops_the_middle_and_a_ceiling_stops_the_whole_ball():
    floor = meshed(level_face(5, 10))
    assert clear(floor, (-5, 5, 0), (5, 5, 0), 0.5)
    assert not clear(floor, (-15, 4.6, 0), (15, 4.6, 0), 0.5)
    assert clear(floor, (-15, 4.4, 0), (15, 4.4, 0), 0.5)
    assert not clear(floor, (10.4, 9, 0), (10.4, 1, 0), 0.5)


def test_a_long_path_misses_no_thin_solid_and_meets_none_that_it_passes():
    post = world(boxes=(box((7, 0, 7), (0.01, 2, 0.01)),))
    assert not clear(post, (-9e5, -9e5 - 7, -9e5), (9e5, 9e5 - 7, 9e5))
    assert clear(post, (-9e5, -9e5 - 5, -9e5), (9e5, 9e5 - 5, 9e5))
    ridge = hills(lambda x, z: 5 * (x == 10))
    assert not clear(ridge, (-9e5, 4.9, 0.3), (9e5, 4.9, 0))
    assert clear(ridge, (-9e5, 5.1, 0.3), (9e5, 5.1, 0))


def test_a_heightmap_is_solid_between_its_samples():
    saddle = hills(lambda x, z: 4 * (x + z == 1) * (abs(x - z) == 1))
    assert not clear(saddle, (-3, 1.9, -3), (3, 1.9, 3))
    assert clear(saddle, (-3, 2.1, -3), (3, 2.1, 3))


def test_a_ball_may_leave_a_wall_that_it_touches_but_not_through_it():
    face = [(0, 0, -5), (0, 0, 5), (0, 3, 5), (0, 3, -5)]
    for ground in (meshed(face), world(boxes=(box((0, 1.5, 0), (0.1, 3, 10)),))):
        assert clear(ground, (0.2, 1, 0), (2, 1, 0), 0.5)
        assert not clear(ground, (0.2, 1, 0), (-2, 1, 0), 0.5)
        assert not clear(ground, (2, 1, 0), (0.2, 1, 0), 0.5)


def test_a_path_may_follow_the_slanting_edge_of_a_wall():
    gable = meshed([(0, 0, 0), (0, 0, 20), (0, 10, 20)])
    assert clear(gable, (0, 1, 0), (0, 11, 20), 0.2)


@pytest.mark.parametrize("made_of", ["boxes", "mesh"])
def test_no_path_leads_into_or_out_of_a_sealed_room(made_of):
    sim, random = Yard(sealed_room(made_of, half=5, height=3)), Random(1)
    corners = list(product((-5, 0, 5), (0, 3), (-5, 0, 5)))
    for _ in range(1000):
        inside, other = (
            np.array([random.uniform(-4, 4), random.uniform(0.6, 2.4), random.uniform(-4, 4)])
            for _ in range(2)
        )
        aim = np.add(random.choice(corners), (random.choice((0, random.random())), 0, 0))
        outside = aim + (aim - inside) * 10 ** random.uniform(-0.5, 4)
        radius = random.choice((0.0, 0.05, 0.5))
        assert sim.is_clear("main", Vec3(*inside), Vec3(*other), radius)
        if max(abs(outside[0]), abs(outside[2])) > 5.1 or not -0.1 < outside[1] < 3.1:
            assert not sim.is_clear("main", Vec3(*inside), Vec3(*outside), radius)
            assert not sim.is_clear("main", Vec3(*outside), Vec3(*inside), radius)
