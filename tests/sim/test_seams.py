from math import inf, nan

import numpy as np
import pytest
from pytest import approx

from motorpool.common.errors import MotorpoolError
from motorpool.sim.maths.rotation import rotate
from motorpool.sim.overrides import SEAM_NAMES, Seam
from support.bodies import place_on
from support.rigs import Car, built_in, on_its
from support.yard import Yard, box, chassis, puck, world


def supply(sim, handling=None, sweep=None, ground=None):
    answers = {"handling": handling, "sweep": sweep, "ground": ground}
    sim.set_seams([Seam(name, answer) for name, answer in answers.items() if answer])


def plane_at_z_20(query):
    gaps = 20 - query.starts[:, 2] - abs(query.axes[:, 2]) - query.radii
    moves = query.ends[:, 2] - query.starts[:, 2]
    return np.where(moves > np.maximum(gaps, 0), gaps / np.maximum(moves, 1e-9), 1), (0, 0, -1)


def test_a_game_supplies_the_ground():
    sim = Yard()
    supply(sim, ground=lambda query: (0.2 * query.points[:, 2], (0, 1, -0.2)))
    sim.drive(sim.put(), 40)
    assert sim.position(0).y == approx(0.2 * sim.position(0).z)
    _, y, z = rotate(sim.rotation(0), (0, 0, 1))
    assert y / z == approx(0.2)


def test_a_game_supplies_the_walls_in_place_of_the_baked_ones():
    sim = Yard(world(boxes=(box((0, 1, 10), (99, 2, 1)),)))
    supply(sim, sweep=plane_at_z_20)
    sim.put(kind=puck(), velocity=(10, 0, 90))
    assert [(event.what, event.speed) for event in sim.run(20)] == [("obstacle", 90)]
    assert sim.position(0).z == approx(17.9, abs=0.01)
    assert sim.velocity(0) == approx((7.5, 0, 0))


def test_bounds_hold_whatever_the_games_sweep_says():
    sim = Yard(world(bounds=(-9, -9, 9, 9)))
    supply(sim, sweep=lambda query: (1, 0))
    sim.drive(sim.put(), 60)
    assert sim.position(0).z == approx(6.9)


def test_a_game_supplies_handling():
    sim = Yard()
    supply(sim, handling=lambda query: (0.2, 1, 1, 1))
    sim.drive(sim.put(), 60)
    assert sim.speed(0) == approx(6)


def test_each_seam_is_asked_once_a_substep_about_all_that_need_it():
    sim, asked = Yard(), []

    def seam(name, answer):
        return lambda query: asked.append((name, list(query.ids))) or answer

    supply(sim, seam("handling", 1), seam("sweep", (1, 0)), seam("ground", (nan, 0)))
    for x, kind in enumerate((chassis(), chassis(grounded=False), chassis(obstacle_radius=0))):
        sim.wake(sim.put((9 * x, 0, 0), kind))
    sim.put((50, 0, 0))
    sim.step()
    assert asked == [("handling", [1, 2, 3]), ("sweep", [1, 2]), ("ground", [1, 3])] * 3


@pytest.mark.parametrize("junk", [nan, inf, -inf])
def test_an_answer_that_is_not_finite_is_no_answer(junk):
    plain, seamed = Yard(), Yard()
    supply(seamed, lambda _: junk, lambda _: (junk, junk), lambda _: (junk, junk))
    for sim in (plain, seamed):
        sim.put((1, 0, 12))
        sim.drive(sim.put(), 50, steer=0.05)
        sim.run(300)
        assert sim.awake_count == 0
    assert seamed.poses([0, 1]).tolist() == plain.poses([0, 1]).tolist()


def test_a_wild_answer_gives_no_nan():
    sim = Yard()
    supply(sim, lambda _: 1e308, lambda _: (-1e308, 1e308), lambda _: (1e308, (1, 0, 1)))
    sim.drive(sim.put(), 50, steer=1)
    assert np.isfinite(sim.poses([0])).all()


@pytest.mark.parametrize("name", SEAM_NAMES)
@pytest.mark.parametrize("answer", [None, "ab", [1, 2, 3], ([1, 2], [3, 4])])
def test_a_misshapen_answer_names_the_seam_and_the_substep_still_ends(name, answer):
    sim = Yard()
    supply(sim, **{name: lambda query: answer})
    sim.put(kind=puck(), velocity=(0, 0, 60))
    with pytest.raises(MotorpoolError, match=f"The {name} seam must return"):
        sim.step()
    assert sim.position(0).z == approx(1)


def coupe_with(ground=None, **seams):
    car = Car(built_in("coupe"), Yard(ground, max_vehicles=4))
    supply(car.sim, **{name.removeprefix("own_"): answer for name, answer in seams.items()})
    return car


def test_each_wheel_and_corner_of_a_dynamics_car_finds_its_own_ground():
    def kerb(query):
        return np.where(query.points[:, 0] > 0.3, 0.2, 0.0), (0, 1, 0)

    car = coupe_with(own_ground=kerb)
    flipped = Car(car.kind, car.sim, at=(9, 2, 0), rotation=on_its("roof"))
    planar = car.sim.put((20, 0, 0))
    for slot in (flipped.slot, planar):
        car.sim.wake(slot)
    assert -car.wait(5).roll == approx(0.2 / 1.53, rel=0.15)
    assert flipped.position.y == approx(0.2 + car.kind.body.height, abs=0.01)
    assert car.sim.position(planar).y == 0.2


def test_a_games_wall_stops_a_dynamics_car_in_place_of_the_baked_ones():
    car = coupe_with(world(boxes=(box((0, 1, 10), (99, 2, 1)),)), sweep=plane_at_z_20)
    furthest = max(car.drive(0.05, drive=1).position.z for _ in range(160))
    assert furthest == approx(20 - car.kind.body.length / 2, abs=0.005)
    assert next(event.what for event in car.events) == "obstacle"


@pytest.mark.parametrize("name", ["speed", "acceleration", "grip", "steering"])
def test_a_games_handling_scales_a_dynamics_car_as_its_own_multipliers_do(name):
    scales = {"speed": 1, "acceleration": 1, "grip": 1, "steering": 1, name: 0.125}
    seamed, scaled, plain = (
        coupe_with(handling=lambda _: [*scales.values()]),
        *(coupe_with() for _ in "ab"),
    )
    scaled.sim.set_multipliers(scaled.slot, **scales)
    ends = [car.drive(4, 0.2, 1).position for car in (seamed, scaled, plain)]
    assert ends[0] == ends[1] != ends[2]


def test_a_paused_car_takes_its_single_steps_on_the_games_ground():
    car = coupe_with(own_ground=lambda query: (4, (0, 1, 0))).wait(1)
    car.sim.dynamics.set_paused(car.slot, True)
    for _ in range(20):
        car.sim.single_step(car.slot)
    assert car.position.y == approx(4, abs=0.001)


def test_a_hitched_trailer_and_a_car_on_it_follow_the_games_ground():
    def hill(query):
        past = query.points[:, 2] - 5
        return 0.1 * np.maximum(past, 0), np.where(past[:, None] > 0, (0, 1, -0.1), (0, 1, 0))

    sim = Yard(max_vehicles=4)
    tower, trailer = Car(built_in("truck"), sim), Car(built_in("trailer"), sim, at=(0, 0, -7.3))
    sim.set_carried(trailer.slot, tower.slot, hitched=True)
    car = Car(built_in("coupe"), sim, at=(0, 0.8, -7.5))
    supply(sim, ground=hill)
    parked = place_on(trailer, car.wait(2))
    tower.drive(12, 0.02, 0.25)
    assert trailer.position.y == approx(0.1 * (trailer.position.z - 5), abs=0.15)
    assert trailer.position.y > 2
    assert place_on(trailer, car) == approx(parked, abs=0.15)
