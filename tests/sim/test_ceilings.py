"""Nothing passes a solid upward or downward, and no body's middle crosses one in any way."""

from random import Random

import numpy as np
import pytest
from pytest import approx

from motorpool.common.vectors import Vec3
from motorpool.sim.events import Impact, WallContact
from motorpool.sim.maths.rotation import rotate
from motorpool.sim.overrides import Seam
from support.rigs import Car, built_in, on_its
from support.yard import Yard, box, chassis, level_face, obj, puck, sealed_room, uncompiled, world

CARS = pytest.mark.parametrize("name", ["sedan", "coupe"])
SOLIDS = pytest.mark.parametrize("made_of", ["boxes", "mesh"])


def slab(made_of, underside, *faces, half=40):
    """A thin slab named "slab", and any other faces of a mesh."""
    boxes = (box((0, underside + 0.05, 0), (2 * half, 0.1, 2 * half), name="slab"),)
    if made_of == "mesh":
        boxes, faces = (), (level_face(underside, half), *faces)
    mesh = {"mesh": "m.obj"} if faces else {}
    return Yard(world({"m.obj": obj(*faces)}, boxes=boxes, **mesh), max_vehicles=4)


def middle_of(sim, slot, kind):
    return np.add(sim.position(slot), rotate(sim.rotation(slot), (0, kind.body.height / 2, 0)))


def top_of(car):
    body = car.kind.body
    corners = [(x, y, z) for x in (-0.5, 0.5) for y in (0, 1) for z in (-0.5, 0.5)]
    sized = np.multiply(corners, (body.width, body.height, body.length))
    return car.position.y + max(rotate(car.rotation, corner).y for corner in sized)


def tops(car, ticks):
    return [top_of(car.wait(0.05)) for _ in range(ticks)]


@CARS
@SOLIDS
@pytest.mark.parametrize("seams", [(), (Seam("handling", lambda query: (1, 1, 1, 1)),)])
def test_three_carjacks_leave_a_car_under_a_slab(name, made_of, seams):
    car = Car(built_in(name), slab(made_of, 2.5))
    car.sim.set_seams(seams)
    heights = []
    for _ in range(3):
        car.sim.shove(car.slot, Vec3(10, 650, -10), Vec3(20, 30, -40))
        heights += tops(car, 10)
    assert 2.4 < max(heights) <= 2.5
    assert car.wait(3).position == approx((0, 0, 0), abs=1.5)
    assert car.position.y == approx(0, abs=0.05)


@CARS
@SOLIDS
@pytest.mark.parametrize("speed", [8, 60, 1000])
def test_a_ceiling_takes_the_upward_speed_and_is_reported(name, made_of, speed):
    car = Car(built_in(name), slab(made_of, 2.5))
    car.sim.set_velocity(car.slot, Vec3(0, speed, 0))
    assert max(tops(car, 30)) <= 2.5
    assert car.position == approx((0, 0, 0), abs=0.1)
    (hit,) = (event for event in car.events if isinstance(event, WallContact))
    assert (hit.normal, hit.what) == ((0, -1, 0), "slab" if made_of == "boxes" else "mesh")
    assert min(speed, 300) * 0.7 < hit.speed <= speed
    assert any(isinstance(event, Impact) for event in car.events) == (name == "coupe")


def test_single_steps_meet_a_ceiling_too():
    car = Car(built_in("coupe"), slab("mesh", 2.5))
    car.sim.set_velocity(car.slot, Vec3(0, 100, 0))
    car.sim.dynamics.set_paused(car.slot, True)
    for _ in range(3):
        car.sim.single_step(car.slot)
    assert 2.4 < top_of(car) <= 2.5


@SOLIDS
@pytest.mark.parametrize("side", ["roof", "left"])
def test_an_overturned_car_stays_under_a_ceiling(made_of, side):
    car = Car(built_in("coupe"), slab(made_of, 2.5), at=(0, 1.4, 0), rotation=on_its(side))
    car.sim.set_velocity(car.slot, Vec3(0, 40, 0))
    assert max(tops(car, 40)) <= 2.5


@CARS
def test_a_beam_over_the_nose_stops_a_car(name):
    beam = [(-5, 2.5, 1.0), (-5, 2.5, 1.1), (5, 2.5, 1.1), (5, 2.5, 1.0)]
    for speed in (8, 200):
        car = Car(built_in(name), Yard(world({"m.obj": obj(beam)}, mesh="m.obj")))
        car.sim.set_velocity(car.slot, Vec3(0, speed, 0))
        assert max(tops(car, 20)) < 2.55


@SOLIDS
@pytest.mark.parametrize("kind", [built_in("sedan"), built_in("coupe"), chassis(grounded=False)])
def test_a_fall_ends_on_a_thin_floor(made_of, kind):
    sim = slab(made_of, 10)
    car = Car(kind, sim)
    sim.arrays.bodies["y"][car.slot] = 50
    sim.set_velocity(car.slot, Vec3(5, -1000, 0))
    assert 9.9 < car.wait(2).position.y < 10.2


@CARS
@SOLIDS
def test_a_ramp_that_leads_up_under_a_slab_stops_a_car_that_can_then_back_out(name, made_of):
    ramp = [(-9, 0, 5), (-9, 6, 35), (9, 6, 35), (9, 0, 5)]
    car = Car(built_in(name), slab(made_of, 3, ramp), speed=20)
    for _ in range(60):
        assert top_of(car.drive(0.05, drive=1)) < 3 + 1e-6
    assert 8 < car.position.z < 14
    assert any(isinstance(event, WallContact) for event in car.events)
    assert car.drive(4, drive=-1).position.z < 5


@CARS
def test_a_low_tunnel_up_a_slope_lets_a_car_through(name):
    floor, roof = ([(-9, y, 0), (-9, y + 30, 100), (9, y + 30, 100), (9, y, 0)] for y in (0, 1.8))
    ground = world({"m.obj": obj(floor, roof)}, mesh="m.obj")
    car = Car(built_in(name), Yard(ground), at=(0, 1.5, 5)).drive(5, drive=1)
    assert car.position.z > 15
    assert not any(isinstance(event, WallContact) for event in car.events)


@CARS
def test_a_car_that_is_put_under_too_low_a_box_comes_out(name):
    car = Car(built_in(name), slab("boxes", 1.0, half=5), at=(1, 0, 0), speed=0.1).wait(2)
    assert car.position == approx((5.9, 0, 0), abs=0.3)


@CARS
def test_a_car_slides_along_a_roof_that_comes_down_beside_it(name):
    roof = [(-9, 6, -99), (-9, 6, 299), (9, 0, 299), (9, 0, -99)]
    car = Car(built_in(name), Yard(world({"m.obj": obj(roof)}, mesh="m.obj")), yaw=0.15, speed=15)
    x, _, z = car.drive(5, drive=0.6).position
    assert x < 4 and z > 40


def test_a_probe_does_not_reach_over_a_low_ceiling():
    sim = slab("mesh", 0.65, half=100)
    kart = sim.put(kind=puck(height=0.6), velocity=(0, 0, 30))
    assert sim.run(20) == []
    assert sim.position(kart) == approx((0, 0, 30))


@pytest.mark.parametrize("slope", [0.2, 1.0, -0.2, -1.0])
@pytest.mark.parametrize("name", ["plane", "helicopter", None])
def test_level_flight_stays_on_its_side_of_a_sloping_roof(name, slope):
    roof = [
        (x, 500 + slope * z, z) for x, z in ((-400, -400), (-400, 400), (400, 400), (400, -400))
    ]
    kind = built_in(name) if name else puck(grounded=False)
    sim = Yard(world({"m.obj": obj(roof)}, mesh="m.obj"))
    car = Car(kind, sim, at=(0, 500, -30), speed=100)
    for _ in range(40):
        _, y, z = middle_of(car.wait(0.05).sim, car.slot, kind)
        assert (y - 500 - slope * z) * slope > 0


def test_a_ceiling_on_another_layer_stops_nothing():
    sim = Yard(world(boxes=(box((0, 3, 0), (20, 1, 20), layer=2),)))
    car = sim.put(kind=chassis(obstacle_mask=1), velocity=(0, 30, 0))
    assert sim.run(10) == []
    assert sim.position(car).y >= 3.5


def thrown_about(made_of, seed, ticks, compiled=True):
    """Yields each tick of a light car, a heavy one and others, thrown about in a sealed room."""
    random = Random(seed)
    sim = Yard(sealed_room(made_of, half=7, height=random.choice((3, 4, 9))), max_vehicles=8)
    if not compiled:
        sim._compiled = uncompiled
    kinds = [built_in("coupe"), puck(mass=100, height=0.6), puck(mass=40_000, max_speed=1000)]
    kinds.append(random.choice((built_in("helicopter"), puck(grounded=False), built_in("coupe"))))
    places = [(-3, 0, -3), (3, 0, -3), (-3, 0, 3), (3, 0, 2)]
    slots = [sim.put(at, kind) for at, kind in zip(places, kinds, strict=True)]
    for _ in range(ticks):
        slot, size = random.choice(slots), 10 ** random.uniform(0, 3)
        kick = Vec3(*(random.gauss(0, size) for _ in range(3)))
        if (chance := random.random()) < 0.15:
            sim.set_velocity(slot, kick)
        elif chance < 0.3:
            sim.shove(slot, Vec3(0, 600, 0), kick)
        sim.press(slot, random.uniform(-1, 1), random.uniform(-1, 1))
        sim.step()
        yield sim, [middle_of(sim, *each) for each in zip(slots, kinds, strict=True)]


@SOLIDS
def test_nothing_is_thrown_or_pushed_out_of_a_sealed_room(made_of):
    for seed in range(6):
        for sim, middles in thrown_about(made_of, seed, 300):
            height = sim.ground_height("main", 0, 99, 0)
            assert all(max(abs(x), abs(z)) < 7 and 0 < y < height for x, y, z in middles), seed


def test_the_rules_give_the_same_bits_in_plain_python():
    (*_, (compiled, _)), (*_, (plain, _)) = (thrown_about("mesh", 1, 25, each) for each in (1, 0))
    assert compiled.state_hash() == plain.state_hash()
