"""A rigid load that meets a solid stops its carrier."""

from random import Random

import numpy as np
import pytest
from pytest import approx

from motorpool.common.vectors import Vec3
from motorpool.sim.events import WallContact
from motorpool.sim.maths.rotation import rotate
from motorpool.sim.settings import TrackSpec
from support.rigs import Car, built_in
from support.yard import CAR, Yard, box, hills, level_face, obj, sealed_room, train, world

CARS = pytest.mark.parametrize("name", ["sedan", "coupe"])
SOLIDS = pytest.mark.parametrize("made_of", ["boxes", "mesh"])


def towing(kind, ground, at=(0, 0, 0), offset=(0, 0, -5)):
    truck = Car(kind, Yard(ground, max_vehicles=4), at=at)
    load = truck.sim.put(np.add(at, offset).tolist())
    truck.sim.set_carried(load, truck.slot)
    return truck, load


@CARS
@SOLIDS
def test_reversing_stops_with_the_load_at_the_wall_and_can_drive_on(name, made_of):
    truck, load = towing(built_in(name), sealed_room(made_of, half=20, height=4))
    truck.drive(8, drive=-1)
    assert truck.sim.position(load).z == approx(-20 + 2.1, abs=0.05)
    assert truck.speed < 0.3
    hit = next(event for event in truck.events if isinstance(event, WallContact))
    assert (hit.slot, hit.normal) == (truck.slot, approx((0, 0, 1)))
    assert truck.drive(3, drive=1).position.z > -5


@CARS
@SOLIDS
def test_a_turn_does_not_swing_the_load_through_a_wall(name, made_of):
    truck, load = towing(built_in(name), sealed_room(made_of, half=40, height=4), at=(-39, 0, 0))
    for _ in range(60):
        truck.drive(0.05, steer=1, drive=0.5)
        assert truck.sim.position(load).x > -40 + 0.89
    assert truck.position.z > 3


def test_the_bounds_and_a_cliff_stop_a_load():
    for ground in (world(bounds=(-50, -20, 50, 50)), hills(lambda x, z: 9 * (z < -20))):
        truck, load = towing(CAR, ground)
        assert truck.drive(6, drive=-1).sim.position(load) == approx((0, 0, -17.9), abs=0.3)


@SOLIDS
@pytest.mark.parametrize("speed", [5, 200])
def test_a_helicopter_moves_its_load_through_no_roof_and_no_floor(made_of, speed):
    room = sealed_room(made_of, half=20, height=4)
    helicopter, load = towing(built_in("helicopter"), room, at=(0, 7, 0), offset=(0, -6, 0))
    for way, end in ((1, 4 - 1.4), (-1, 0)):
        for _ in range(20):
            helicopter.sim.set_velocity(helicopter.slot, Vec3(0, way * speed, 0))
            assert -0.01 < helicopter.wait(0.05).sim.position(load).y < 4 - 1.39
        assert helicopter.sim.position(load).y == approx(end, abs=speed / 60)


@CARS
def test_a_load_is_towed_up_a_ramp_and_off_a_ledge(name):
    ramp = [(-9, 0, 10), (-9, 1.5, 15), (9, 1.5, 15), (9, 0, 10)]
    ledge = box((0, 0.75, 25), (18, 1.5, 20))
    ground = world({"m.obj": obj(level_face(0, 200), ramp)}, mesh="m.obj", boxes=(ledge,))
    truck, load = towing(built_in(name), ground)
    for _ in range(200):
        truck.drive(0.05, drive=0.6 * (truck.speed < 7))
        x, y, z = truck.sim.position(load)
        assert y > truck.sim.ground_height("main", x, 9, z) - 0.45
    assert z > 45
    assert not any(isinstance(event, WallContact) for event in truck.events)


@CARS
def test_a_load_that_meets_nothing_moves_as_on_an_empty_map(name):
    pairs = [towing(built_in(name), each) for each in (world(), sealed_room("boxes", 60, 4))]
    open_air, indoors = (truck.drive(4, 0.5, 0.5).sim.poses([0, load]) for truck, load in pairs)
    assert (open_air == indoors).all()


def test_a_train_stops_for_its_load_but_not_for_its_own_cars():
    track = TrackSpec(points=((0, 0, -200), (0, 0, 200)))
    sim = Yard(world(tracks=(track,), boxes=(box((0, 2, 30), (40, 4, 0.1)),)))
    engine, load = sim.put(kind=train()), sim.put((5, 0, 0))
    sim.set_carried(load, engine)
    sim.drive(engine, 200)
    assert sim.position(load).z == approx(30 - 2.15, abs=0.1)
    sim.set_carried(load, None)
    sim.drive(engine, 200)
    assert sim.car_poses(engine)[-1][0].z > 40


def dragged_about(made_of, seed, ticks):
    """Yields the middles of a load and of the load's own load, in a room, hooked from outside."""
    random = Random(seed)
    kind = built_in(random.choice(("sedan", "coupe", "helicopter")))
    at = random.choice(((0, 0, 10), (0, 5, 0), (0, 0, 4)))
    room = sealed_room(made_of, half=7, height=4)
    truck, load = towing(kind, room, at=at, offset=np.subtract((0, 0, -1), at))
    sim, last = truck.sim, truck.sim.put((3, 0, -3))
    sim.set_carried(last, load)
    for _ in range(ticks):
        kick = Vec3(*(random.gauss(0, 10 ** random.uniform(0, 3)) for _ in range(3)))
        if (chance := random.random()) < 0.1:
            sim.set_velocity(truck.slot, kick)
        elif chance < 0.2:
            sim.shove(truck.slot, Vec3(0, 600, 0), kick)
        truck.drive(0.05, random.uniform(-1, 1), random.uniform(-1, 1))
        for slot in (load, last):
            yield np.add(sim.position(slot), rotate(sim.rotation(slot), (0, 0.7, 0)))


@SOLIDS
def test_no_load_is_dragged_out_of_a_sealed_room(made_of):
    for seed in range(8):
        for x, y, z in dragged_about(made_of, seed, 200):
            assert max(abs(x), abs(z)) < 7 and 0 < y < 4, seed
