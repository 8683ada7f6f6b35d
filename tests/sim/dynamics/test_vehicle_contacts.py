"""Dynamics bodies that are tipped by a blow, rest on other vehicles, and ride on decks."""

import math
from random import Random

import pytest
from pytest import approx

from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.events import VehicleContact
from motorpool.sim.maths.rotation import from_yaw
from support.bodies import energy, place_on, sized, truck
from support.rigs import Car, G, built_in, on_its
from support.yard import Yard, box, train, uncompiled, world

COUPE = built_in("coupe")
VAN = sized(2000, 4.8, 1.9, 2.4, 1.0)
MODELS = ("planar", "dynamics")
# Each way to lie on a truck, and how far the car's position then is above the roof.
POSES = {"wheels": (None, 0.0), "roof": (on_its("roof"), COUPE.body.height)}


def yard(ground=None):
    return Yard(ground, max_vehicles=8)


def dropped_on(lower, kind=COUPE, pose="wheels", *, fall=0.3, yaw=0.0):
    rotation, rise = POSES[pose]
    x, y, z = lower.position
    at = (x, y + lower.kind.body.height + rise + fall, z)
    car = Car(kind, lower.sim, at=at, yaw=yaw, rotation=rotation)
    car.sim.wake(car.slot)
    return car.wait(5)


def is_rolled(kind, rammer, speed):
    car = Car(kind, yard(), yaw=math.pi / 2)
    Car(rammer, car.sim, at=(0, 0, -rammer.body.length / 2 - 1.5), speed=speed)
    return min(car.wait(0.05).up.y for _ in range(60)) < 0.2


@pytest.mark.parametrize("model", MODELS)
def test_a_truck_rolls_a_car_at_speed_and_a_van_sooner(model):
    rolled = [[is_rolled(kind, truck(model), v) for v in (7, 20)] for kind in (COUPE, VAN)]
    assert rolled == [[False, True], [True, True]]


def test_a_blow_between_like_cars_neither_rolls_nor_pitches_them():
    car = Car(COUPE, yard(), yaw=math.pi / 2)
    Car(built_in("sedan"), car.sim, at=(0, 0, -3.2), speed=25)
    body, spins = car.sim._bodies[car.slot], []
    car.sim.dynamics.scripts.binding(car.slot).subscribe(
        "pre_dynamics_step", lambda: spins.append((body.wx, body.wz))
    )
    assert car.wait(0.05).speed > 5
    assert spins[0] == (0, 0)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("model", MODELS)
def test_a_car_rests_on_a_truck_sleeps_there_and_rides_along(model, pose):
    lower = Car(truck(model), yard())
    car = dropped_on(lower, pose=pose)
    place = (0, 2.6 + POSES[pose][1], 0)
    assert place_on(lower, car) == approx(place, abs=0.03)
    assert car.sim.awake_count == 0

    lower.drive(4, 0, 0.25).drive(10, 0.25, 0.25)
    assert lower.speed > 5
    assert place_on(lower, car) == approx(place, abs=0.3)


@pytest.mark.parametrize("pose", POSES)
def test_a_truck_bears_the_weight_of_what_lies_on_it(pose):
    lower = Car(truck(), yard())
    dropped_on(lower, pose=pose)
    loads = [wheel.load for wheel in lower.sim.dynamics.pools.parts(lower.slot).wheels]
    assert sum(loads) == approx((6000 + COUPE.body.mass) * G, rel=0.01)


@pytest.mark.parametrize("kind", [COUPE, truck()], ids=["like", "heavy"])
def test_a_hull_is_held_up_where_no_wheel_or_corner_is_over_the_car_below(kind):
    lower = Car(COUPE, yard())
    upper = dropped_on(lower, kind, yaw=math.pi / 2)
    floor = upper.sim.dynamics.pools.parts(upper.slot).rig.clearance
    assert place_on(lower, upper).y + floor == approx(COUPE.body.height, abs=0.06)
    assert upper.sim.awake_count == 0


def test_a_long_fall_ends_on_the_roof_and_is_reported_once():
    lower = Car(truck("planar"), yard())
    car = dropped_on(lower, fall=60).wait(3)
    assert car.position.y == approx(2.6, abs=0.02)
    assert sum(isinstance(event, VehicleContact) for event in car.events) == 1


def test_a_car_that_lands_on_an_edge_topples_off_and_ends_beside_the_truck():
    lower = Car(truck("planar"), yard())
    car = Car(COUPE, lower.sim, at=(1.6, 3, 0))
    car.sim.wake(car.slot)
    car.wait(8)
    assert car.position.y < 1.5
    assert place_on(lower, car).x > 1.25
    assert car.sim.awake_count == 0


@pytest.mark.parametrize(
    "leave",
    [
        lambda sim, slot: sim.remove(slot),
        lambda sim, slot: sim.teleport(slot, Vec3(50, 0, 0), from_yaw(0), "main"),
        lambda sim, slot: sim.displace(slot, 20, 0),
        lambda sim, slot: sim.set_velocity(slot, Vec3(0, 0, 35)),
    ],
    ids=["removed", "teleported", "displaced", "snatched"],
)
def test_a_sleeping_car_falls_when_the_truck_under_it_goes(leave):
    lower = Car(truck("planar"), yard())
    car = dropped_on(lower, pose="roof")
    assert car.is_asleep
    leave(car.sim, lower.slot)
    assert car.wait(5).position.y < 1.5


@pytest.mark.parametrize("model", MODELS)
def test_a_truck_does_not_grind_through_an_overturned_car_at_a_wall(model):
    sim = yard(world(boxes=(box((0, 3, 12.5), (99, 6, 1)),)))
    car = Car(COUPE, sim, at=(0, 1.3, 8), rotation=on_its("roof"))
    pusher = Car(truck(model), sim).drive(12, drive=1)
    assert car.position.z - pusher.position.z == approx(4 + COUPE.body.length / 2, abs=0.3)


def test_a_car_on_a_bridge_sleeps_while_a_truck_passes_under_it():
    sim = yard(world(boxes=(box((0, 3.4, 0), (20, 0.2, 6)),)))
    car, lower = Car(COUPE, sim, at=(0, 3.5, 0)), Car(truck(), sim, at=(0, 0, -10), speed=10)
    assert all(car.wait(0.05).is_asleep for _ in range(40))
    assert lower.position.z > 5


def test_a_car_rests_on_the_last_car_of_a_train():
    sim = yard()
    at = sim.car_poses(sim.put(kind=train()))[-1][0]
    car = Car(COUPE, sim, at=(at.x, 2, at.z))
    sim.wake(car.slot)
    assert car.wait(5).position.y == approx(1.4, abs=0.02)


def fly(craft, seconds, lift):
    for _ in range(round(20 * seconds)):
        craft.sim.set_input(craft.slot, 0, 0, False, 0, None, (0.0, 0.0, lift))
        craft.wait(0.05)
    return craft


@pytest.mark.parametrize("model", MODELS)
def test_a_helicopter_lands_on_a_truck_and_takes_off_again(model):
    lower = Car(truck(model), yard())
    craft = fly(Car(built_in("helicopter"), lower.sim, at=(0, 8, 0)), 8, -0.5)
    assert place_on(lower, craft) == approx((0, 2.6, 0), abs=0.1)
    assert fly(craft, 6, 1).position.y > 8


def test_a_helicopter_on_a_barge_sinks_it_by_its_weight():
    barge = sized(20_000, 16, 6, 2, 0.5, "[hull]")
    sim = yard(world(water_level=20.0))
    lower = Car(barge, sim, at=(0, 19.8, 0))
    sim.wake(lower.slot)
    empty = 20 - lower.wait(20).position.y
    craft = fly(Car(built_in("helicopter"), sim, at=(0, 24, 0)), 6, -0.5)
    sim.set_powered(craft.slot, False)
    assert place_on(lower, craft.wait(20)).y == approx(2, abs=0.05)
    assert 20 - lower.position.y == approx(empty * 21_500 / 20_000, rel=0.005)


@pytest.mark.parametrize("model", MODELS)
def test_a_helicopter_does_not_climb_through_a_vehicle(model):
    sim = yard()
    above = Car(truck("planar"), sim, at=(0, 12, 0))
    if model == "dynamics":
        sim.reshape(above.slot, truck())
        sim.dynamics.set_paused(above.slot, True)
    craft = fly(Car(built_in("helicopter"), sim), 12, 1)
    assert craft.position == approx((0, 12 - craft.kind.body.height, 0), abs=0.1)


def driven_aboard(carrier, until=-1.6):
    car = Car(COUPE, carrier.sim, at=(0, 0, -13))
    for _ in range(200):
        if place_on(carrier, car.cruise(0.05, 2.5)).z > until:
            break
    return car.drive(1, handbrake=True).wait(4)


@pytest.mark.parametrize("model", MODELS)
def test_a_car_drives_up_a_ramp_parks_and_is_carried_through_turns(model):
    carrier = Car(truck(model, "[deck]"), yard())
    car = driven_aboard(carrier)
    parked = place_on(carrier, car)
    assert parked.y == approx(2.6 / 3, abs=0.03)
    assert (car.sim.awake_count, car.events) == (0, [])

    carrier.drive(5, 0, 0.3).cruise(10, 8, 0.3).cruise(10, 8, -0.3)
    assert carrier.speed * carrier.yaw_rate < -1
    assert place_on(carrier, car) == approx(parked, abs=0.2)


def test_the_cab_stops_a_car_on_the_deck():
    carrier = Car(truck("planar", "[deck]\ncab_length = 2"), yard())
    car = driven_aboard(carrier, until=9)
    assert place_on(carrier, car).z == approx(2 - COUPE.body.length / 2, abs=0.1)


def test_a_deck_is_solid_from_the_side():
    carrier = Car(truck("planar", "[deck]"), yard())
    car = Car(COUPE, carrier.sim, at=(-6, 0, -1), yaw=math.pi / 2, speed=6).wait(3)
    assert car.position.y == approx(0, abs=0.02)
    assert place_on(carrier, car).x < -3


def test_a_stack_continues_from_a_snapshot_and_runs_uncompiled_bit_for_bit():
    sims = [yard(), yard()]
    for sim in sims:
        lower = Car(truck(tables="[deck]"), sim)
        Car(COUPE, sim, at=(0, 1, -1.3))
        Car(COUPE, sim, at=(0.2, 3.7, -1.4), rotation=on_its("roof"))
    first, second = sims
    for slot in range(3):
        first.wake(slot)
    first.drive(lower.slot, 40, 0.2, 0.3)
    second.restore(first.snapshot())
    second._compiled = uncompiled
    assert first.drive(lower.slot, 5, 0.2, 0.3) == second.drive(lower.slot, 5, 0.2, 0.3)
    assert first.state_hash() == second.state_hash()
    assert first.position(2).y > 3


def thrown_together(seed):
    """Unpowered vehicles that crash on the ground, and others that tumble down on them."""
    dice, sim, cars = Random(seed), yard(), []
    kinds = (COUPE, VAN, truck(), truck(tables="[deck]"), sized(500, 3, 1.4, 1.2, 0.4))
    for way in (-1, 1):
        kind, yaw = dice.choice((*kinds, truck("planar"))), dice.uniform(-3, 3)
        cars.append(Car(kind, sim, at=(dice.uniform(-1, 1), 0, 6 * way), yaw=yaw))
        sim.set_velocity(cars[-1].slot, Vec3(0, 0, -way * dice.uniform(0, 15)))
    for level in (1, 2):
        turn = [dice.gauss(0, 1) for _ in range(4)]
        rotation = Quat(*(part / math.hypot(*turn) for part in turn))
        at = (dice.uniform(-2, 2), 10 * level - 2, dice.uniform(-3, 3))
        cars.append(Car(dice.choice(kinds), sim, at=at, rotation=rotation))
        sim.shove(cars[-1].slot, Vec3(0, 0, 0), Vec3(*(dice.uniform(-80, 80) for _ in range(3))))
    for car in cars:
        sim.set_powered(car.slot, False)
    return sim, cars


@pytest.mark.parametrize("seed", range(25))
def test_energy_never_rises_in_unpowered_crashes_stacks_and_tumbles(seed):
    sim, cars = thrown_together(seed)
    # A wheel that is thrown over an edge is lifted onto it, as at a kerb, by its bump travel.
    allowance = COUPE.dynamics.suspension.bump_travel * G * max(car.kind.body.mass for car in cars)
    sim.step()
    first = least = sum(map(energy, cars))
    for _ in range(160):
        sim.step()
        now = sum(map(energy, cars))
        assert now <= min(first, least + allowance)
        least = min(least, now)
