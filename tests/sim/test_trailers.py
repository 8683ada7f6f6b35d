"""Trailers on their hitches, behind planar and dynamics towers."""

import math
from random import Random

import numpy as np
import pytest

from motorpool.common.vectors import Vec3
from motorpool.sim.maths.rotation import from_yaw, rotate
from support.rigs import Car, G, built_in, energy, kind_of, sea, sized, slope
from support.yard import Yard, box, world

TOWERS = {
    "planar": built_in("truck"),
    "dynamics": kind_of('based_on = "truck"\nmodel = "dynamics"\n[dynamics]\nackermann = 1.0'),
}
# Springs hold energy that is not counted here, and give back up to a fall of this much.
BLUR = 0.1 * G
BODIES = [(200, 2, 1.4, 0.6), (1200, 5.5, 2.2, 0.7), (4000, 10, 2.4, 1.5)]
TRAILERS = [sized(*body, tables="[hitch]") for body in BODIES]
towers = pytest.mark.parametrize("tower", TOWERS.values(), ids=TOWERS)


def point(car, ahead, height=0.0):
    return car.position + rotate(car.rotation, (0.0, height, ahead))


def reach(kind):
    return kind.hitch.reach(kind.body)


def combination(tower, kind=TRAILERS[1], sim=None, at=(0, 0, 0), off=(0, 0, 0)):
    truck = Car(tower, sim, at=at)
    place = point(truck, -tower.body.length / 2 - reach(kind)) + off
    trailer = Car(kind, truck.sim, at=place)
    truck.sim.set_carried(trailer.slot, truck.slot, hitched=True)
    return truck, trailer


def stretch(truck, trailer):
    height = min(trailer.kind.body.cog_height, 0.5)
    ball = point(truck, -truck.kind.body.length / 2, height)
    return ball.distance(point(trailer, reach(trailer.kind), height))


def fold(truck, trailer):
    return math.remainder(truck.yaw - trailer.yaw, math.tau)


def most_energy_gained(truck, trailer):
    """In seven seconds, for each kilogram, and beyond the 2% by which a fast tumble wavers."""
    masses = [car.kind.body.mass for car in (truck, trailer)]
    totals = [
        np.average([energy(truck.wait(0.05)), energy(trailer)], weights=masses) for _ in range(140)
    ]
    return max(totals) - 1.02 * totals[0]


def radius(a, b, c):
    return a.distance(b) * b.distance(c) * c.distance(a) / (2 * (b - a).cross(c - a).length())


@towers
@pytest.mark.parametrize("kind", TRAILERS)
@pytest.mark.parametrize("steer", [0.3, -0.5])
def test_in_a_slow_turn_its_axle_runs_where_the_geometry_says(tower, kind, steer):
    truck, trailer = combination(tower, kind)
    truck.sim.set_multipliers(truck.slot, speed=2 / tower.handling.max_speed)
    axle, balls, axles = kind.axles[0].offset, [], []
    for seconds in (40, 6, 6):
        truck.drive(seconds, steer, 1)
        balls.append(point(truck, -tower.body.length / 2))
        axles.append(point(trailer, axle))
    expected = math.sqrt(radius(*balls) ** 2 - (reach(kind) - axle) ** 2)
    assert radius(*axles) == pytest.approx(expected, rel=0.02)
    assert stretch(truck, trailer) < 0.01


@towers
def test_it_jackknifes_in_reverse_as_far_as_its_stop(tower):
    truck, trailer = combination(tower)
    truck.drive(3, 0.05, 1).drive(2, 0, -1)
    assert 0 < abs(fold(truck, trailer)) < 0.1
    folds = [abs(fold(truck.drive(0.25, 0, -0.6), trailer)) for _ in range(80)]
    assert max(folds) == pytest.approx(trailer.kind.hitch.max_angle, abs=0.05)
    assert abs(fold(truck.drive(10, 0, 1), trailer)) < 0.02


@towers
@pytest.mark.parametrize("kind", TRAILERS)
def test_it_settles_after_a_swerve_at_top_speed(tower, kind):
    truck, trailer = combination(tower, kind)
    truck.drive(25, 0, 1).drive(0.4, 0.1, 1).drive(0.4, -0.1, 1).drive(8, 0, 1)
    assert truck.speed > 20
    assert abs(fold(truck, trailer)) < 0.005
    assert trailer.up.y > 0.999


@towers
@pytest.mark.parametrize("cargo", [0, 2000])
def test_the_truck_has_its_mass_to_pull(tower, cargo):
    truck, trailer = combination(tower)
    truck.sim.trailers.set_cargo(trailer.slot, cargo)
    alone = Car(tower).drive(2, 0, 1).speed
    share = tower.body.mass / (tower.body.mass + trailer.kind.body.mass + cargo)
    assert truck.drive(2, 0, 1).speed == pytest.approx(share * alone, rel=0.1)


@towers
def test_the_truck_gets_a_trailer_of_eight_times_its_mass_moving(tower):
    truck, _ = combination(tower, sized(40_000, 7, 2.5, 2.3, tables="[hitch]"))
    assert truck.launch().wait(2).drive(10, 0, 1).speed > 1


def test_its_nose_weighs_on_the_trucks_wheels():
    truck, trailer = combination(TOWERS["dynamics"])
    behind = -trailer.kind.axles[0].offset
    nose = trailer.kind.body.mass * behind / (behind + reach(trailer.kind))
    borne = sum(wheel.suspension_load for wheel in truck.cruise(10, 1).wheels) / G
    assert borne - truck.kind.body.mass == pytest.approx(nose, rel=0.05)


@towers
def test_a_new_hitch_draws_it_in_and_then_both_sleep(tower):
    truck, trailer = combination(tower, off=(1, 0, -2))
    assert stretch(truck.wait(0.5), trailer) > 1
    assert stretch(truck.wait(6), trailer) < 0.01
    assert truck.position.length() < 0.1
    assert truck.is_asleep and trailer.is_asleep


@towers
def test_it_stands_on_a_slope_hitched_or_not(tower):
    truck, trailer = combination(tower, sim=slope(10), at=(0, 50, 0), off=(0, -1.2, 0))
    truck.sim.wake(truck.slot)
    assert truck.wait(8).is_asleep
    place = trailer.position
    truck.sim.set_carried(trailer.slot, None)
    truck.drive(4, 0, 1).wait(3)
    assert trailer.is_asleep
    assert trailer.position.distance(place) < 0.1
    assert trailer.pitch == pytest.approx(math.radians(10), abs=0.02)


@towers
def test_the_truck_pulls_away_uphill_after_rolling_back(tower):
    truck, _ = combination(tower, sim=slope(5), at=(0, 50, 0), off=(0, -0.6, 0))
    truck.drive(1, 0, -1).drive(3, 0, 1)
    assert truck.forward_speed > 1


@towers
def test_a_wall_behind_it_stops_the_truck(tower):
    yard = Yard(world(boxes=(box((0, 2, -25), (40, 4, 0.1)),)))
    truck, trailer = combination(tower, sim=yard)
    truck.drive(12, 0, -1)
    assert point(trailer, -trailer.kind.body.length / 2).z == pytest.approx(-24.95, abs=0.05)
    assert stretch(truck, trailer) < 0.05


@towers
def test_it_goes_along_when_the_truck_is_put_elsewhere(tower):
    truck, trailer = combination(tower)
    folded = fold(truck.drive(4, 0.5, 0.5), trailer)
    truck.sim.teleport(truck.slot, Vec3(500, 0, 0), from_yaw(2.0), "main")
    assert (fold(truck, trailer), trailer.speed) == (pytest.approx(folded, abs=0.01), 0)
    assert stretch(truck, trailer) < 0.01
    assert stretch(truck.drive(3, 0, 1), trailer) < 0.01


@towers
@pytest.mark.parametrize("height", [2, 5, 10])
def test_it_follows_its_truck_off_a_ledge_and_comes_to_rest(tower, height):
    yard = Yard(world(boxes=(box((0, height / 2, 0), (40, height, 60)),)))
    truck, trailer = combination(tower, sim=yard, at=(0, height, 20))
    while truck.position.z < 32 and trailer.dynamics.get_solver_state().time < 30:
        truck.drive(0.05, 0, 0.15 if tower.model == "planar" else 0.3)
    assert most_energy_gained(truck.wait(1), trailer) < BLUR
    assert truck.drive(10, handbrake=True).wait(20).speed < 0.1
    assert trailer.airspeed < 0.1


@towers
@pytest.mark.parametrize("seed", range(12))
def test_however_it_is_thrown_about_it_stays_on_and_comes_to_rest(tower, seed):
    truck, trailer = combination(tower, TRAILERS[seed % 3])
    draw = Random(seed).uniform
    for _ in range(4):
        force, torque = (Vec3(draw(-600, 600), draw(0, 1500), draw(-600, 600)) for _ in "ft")
        truck.sim.shove((truck, trailer)[draw(0, 1) < 0.3].slot, force, torque * 0.3)
        truck.wait(0.5)
    assert most_energy_gained(truck, trailer) < BLUR
    truck.wait(30)
    assert max(truck.drive(15, handbrake=True).airspeed, trailer.airspeed) < 0.2
    # On its back, the ground may hold its coupling a little off the ball.
    assert stretch(truck, trailer) < (0.05 if trailer.up.y > 0.9 else 0.4)


def test_a_sunken_trailer_hangs_still_under_a_boat():
    boat, trailer = combination(built_in("boat"), sim=sea(), at=(0, 50, 0))
    assert max(boat.launch().wait(60).airspeed, trailer.airspeed) < 0.05


def test_a_trailer_may_tow_another():
    dolly = kind_of('based_on = "trailer"\nhas_hook = true')
    truck, first = combination(TOWERS["planar"], dolly)
    second = Car(dolly, truck.sim, at=point(first, -2.75 - reach(dolly)))
    truck.sim.set_carried(second.slot, first.slot, hitched=True)
    truck.drive(10, 0.3, 0.3)
    assert max(stretch(truck, first), stretch(first, second)) < 0.01
    assert fold(first, second) > 0.1
    assert truck.wait(15).is_asleep


def test_a_blow_swings_the_trailer_and_hardly_moves_the_truck():
    truck, trailer = combination(TOWERS["planar"])
    Car(
        built_in("sedan"),
        truck.sim,
        at=point(trailer, -1.5) + Vec3(-8, 0, 0),
        yaw=math.pi / 2,
        speed=12,
    )
    assert abs(fold(truck.wait(4), trailer)) > 0.1
    assert truck.position.length() < 0.5
    assert stretch(truck, trailer) < 0.01
