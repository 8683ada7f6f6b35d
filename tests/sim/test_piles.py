"""Vehicles that are buried in many others are parked in rows."""

from math import pi
from random import Random

import numpy as np
import pytest
from pytest import approx

from motorpool.sim.overrides import Seam
from support.rigs import built_in, kind_of, sea
from support.yard import CAR, Yard, box, hills, obj, sealed_room, train, uncompiled, world

COUPE = built_in("coupe")
kinds = pytest.mark.parametrize("kind", [CAR, COUPE], ids=["planar", "dynamics"])


def pile(sim, count, kind=CAR, *, at=(0, 0, 0), scatter=2.0, awake=True):
    draw, slots = Random(count).uniform, []
    for _ in range(count):
        place = (at[0] + draw(-scatter, scatter), at[1], at[2] + draw(-scatter, scatter))
        slots.append(sim.put(place, kind, yaw=draw(-pi, pi) if scatter else 0.0))
        if awake:
            sim.wake(slots[-1])
    return slots


def places(sim, slots):
    return sim.poses(slots)[:, :3]


def are_apart(sim, slots, kinds):
    """For vehicles that face along z."""
    at = places(sim, slots)[:, ::2]
    halves = np.array([(kind.body.width, kind.body.length) for kind in kinds]) / 2
    inside = (abs(at[:, None] - at) < halves[:, None] + halves).all(axis=2)
    return inside.sum() == len(slots) and all(abs(sim.yaw(slot)) < 0.05 for slot in slots)


@kinds
@pytest.mark.parametrize("scatter", [0, 3, 15])
def test_a_pile_of_1000_is_parked_at_once_and_sleeps(kind, scatter):
    sim = Yard()
    cars = pile(sim, 1000, kind, scatter=scatter)
    assert sim.run(1) == []
    assert are_apart(sim, cars, [kind] * 1000)
    assert np.linalg.norm(places(sim, cars), axis=1).max() < 66
    assert sim.run(12) == []
    assert sim.awake_count == sim.counters.dropped_pairs == 0


@pytest.mark.parametrize(("count", "is_parked"), [(32, False), (33, True)])
def test_contacts_part_a_heap_of_up_to_32(count, is_parked):
    sim = Yard()
    cars = pile(sim, count, scatter=0)
    sim.step()
    assert are_apart(sim, cars, [CAR] * count) == is_parked


def test_a_pile_sleeps_as_it_lies_until_a_car_runs_into_it():
    sim = Yard()
    cars = pile(sim, 200, awake=False)
    before, rammer = places(sim, cars), sim.put((0, 0, -30))
    sim.drive(rammer, 10)
    assert (places(sim, cars) == before).all()
    sim.drive(rammer, 60)
    sim.run(200)
    assert sim.awake_count == 0
    assert all(len(sim.near("main", sim.position(car), 1.7)) == 1 for car in cars)


@kinds
@pytest.mark.parametrize("made_of", ["boxes", "mesh"])
def test_it_stays_inside_walls_and_under_a_roof(kind, made_of):
    sim = Yard(sealed_room(made_of, 20, 2))
    cars = pile(sim, 100, kind, at=(15, 0, 15))
    sim.run(30)
    assert sim.awake_count == 0
    assert are_apart(sim, cars, [kind] * 100)
    assert (abs(places(sim, cars)).max(axis=0) < (19.1, 0.1, 17.9)).all()


@kinds
def test_a_pile_with_no_room_sleeps_as_it_lies_and_is_parked_once_there_is_room(kind):
    sim = Yard(sealed_room("boxes", 15, 3))
    cars = pile(sim, 300, kind)
    before = places(sim, cars)
    assert sim.run(15) == []
    assert sim.awake_count == sim.counters.dropped_pairs == 0
    assert places(sim, cars) == approx(before, abs=0.01)
    for car in cars[50:]:
        sim.remove(car)
    for car in cars[:50]:
        sim.wake(car)
    sim.step()
    assert are_apart(sim, cars[:50], [kind] * 50)


@kinds
@pytest.mark.parametrize(("side", "is_parked"), [(14, False), (40, True)])
def test_nobody_is_parked_off_the_roof_that_the_pile_is_on(kind, side, is_parked):
    sim = Yard(world(boxes=[box((0, 15, 0), (side, 30, side))]))
    cars = pile(sim, 40, kind, at=(0, 30, 0))
    sim.step()
    assert places(sim, cars)[:, 1].min() > 29
    assert are_apart(sim, cars, [kind] * 40) == is_parked


def test_each_keeps_to_its_side_of_a_wall_that_runs_through_the_pile():
    sim = Yard(world(bounds=(-99, -99, 99, 99), boxes=(box((0, 1, 0), (0.05, 2, 200)),)))
    cars = pile(sim, 400)
    before = places(sim, cars)[:, 0]
    sim.run(40)
    assert (places(sim, cars)[:, 0] * before > 0)[abs(before) > 0.03].all()
    assert all(len(sim.near("main", sim.position(car), 1.7)) == 1 for car in cars)


@pytest.mark.parametrize("made_of", ["heightmap", "mesh"])
def test_it_is_parked_on_the_ground_of_a_hill(made_of):
    face = [(-50, 10, -50), (-50, 90, 50), (50, 90, 50), (50, 10, -50)]
    mesh = world({"hill.obj": obj(face)}, mesh="hill.obj")
    sim = Yard(mesh if made_of == "mesh" else hills(lambda x, z: 50 + 0.8 * z))
    cars = pile(sim, 200, at=(0, 50, 0), scatter=0)
    sim.step()
    _, y, z = places(sim, cars).T
    assert are_apart(sim, cars, [CAR] * 200)
    assert y == approx(50 + 0.8 * z, abs=0.01)


def test_cars_stay_out_of_the_water():
    sim = Yard(hills(lambda x, z: 50 + 0.1 * z, water_level=49.5))
    cars = pile(sim, 200, at=(0, 50, 0))
    sim.step()
    assert are_apart(sim, cars, [CAR] * 200)
    assert places(sim, cars)[:, 1].min() > 49.5


def test_boats_stay_afloat():
    sim, boat = Yard(sea()), built_in("boat")
    boats = pile(sim, 50, boat, at=(0, 50, 0))
    sim.run(40)
    assert are_apart(sim, boats, [boat] * 50)
    assert places(sim, boats)[:, 1] == approx(50, abs=1)


def test_each_size_has_its_own_rows_and_what_stood_nearby_is_left_alone():
    sim, mixed = Yard(), [built_in(name) for name in ("kart", "coupe", "truck")]
    parked = [sim.put((x, 0, 14)) for x in range(-12, 13, 4)]
    cars = [car for kind in mixed for car in pile(sim, 60, kind)]
    sim.step()
    assert all(map(sim.is_asleep, parked))
    assert are_apart(sim, parked + cars, [CAR] * 7 + [kind for kind in mixed for _ in range(60)])
    assert np.linalg.norm(places(sim, cars[:60]), axis=1).max() < 20


def test_what_is_frozen_or_paused_stays_and_a_trailer_stays_behind_its_tower():
    sim, truck, trailer = Yard(), built_in("truck"), built_in("trailer")
    behind = truck.body.length / 2 + trailer.hitch.reach(trailer.body)
    frozen, paused = sim.put((1, 0, 0)), sim.put((-1, 0, 0), COUPE)
    sim.modify(frozen, None, True)
    sim.dynamics.set_paused(paused, True)
    rigs = [(sim.put(kind=truck), sim.put((0, 0, -behind), trailer)) for _ in range(40)]
    for tower, towed in rigs:
        sim.set_carried(towed, tower, hitched=True)
        sim.wake(tower)
    sim.step()
    assert places(sim, [frozen, paused]).tolist() == [[1, 0, 0], [-1, 0, 0]]
    assert are_apart(sim, [0, *range(2, 82)], [CAR] + [truck, trailer] * 40)
    for rig in rigs:
        assert np.subtract(*places(sim, rig)) == approx([0, 0, behind], abs=0.05)


def test_a_train_stays_on_its_place():
    sim = Yard()
    engine = sim.put(kind=train())
    before, cars = sim.car_poses(engine), pile(sim, 100)
    sim.run(20)
    assert sim.car_poses(engine) == before
    assert are_apart(sim, cars, [CAR] * 100)
    assert sim.awake_count == 0


def test_cars_on_a_deck_are_no_pile():
    body = "[body]\nlength = 80\nwidth = 20\nheight = 6\nmass = 1e6\n[deck]\nheight = 1"
    sim = Yard()
    sim.put(kind=kind_of(body))
    cars = [sim.put((n % 6 * 3 - 7.5, 1, n // 6 * 5 - 35), COUPE) for n in range(42)]
    pile(sim, 12, COUPE, at=(0, 1, 12), scatter=0)
    before = places(sim, cars)
    sim.step()
    assert places(sim, cars) == approx(before, abs=0.1)


def test_vehicles_that_cannot_touch_are_no_pile():
    sim = Yard()
    ghosts = pile(sim, 100, kind_of("[body]\ncontact_mask = 2"), scatter=0)
    sim.step()
    assert not places(sim, ghosts).any()


@pytest.mark.parametrize(("name", "is_parked"), [("handling", True), ("ground", False)])
def test_it_is_not_parked_where_a_seam_stands_in_for_the_map(name, is_parked):
    answers = {
        "handling": lambda query: (1, 1, 1, 1),
        "ground": lambda query: (0 * query.points[:, 1], (0, 1, 0)),
    }
    sim = Yard()
    sim.set_seams([Seam(name, answers[name])])
    cars = pile(sim, 100)
    sim.run(15)
    assert are_apart(sim, cars, [CAR] * 100) == is_parked
    assert sim.awake_count == 0


@pytest.mark.parametrize("half", [8, 20])
def test_plain_python_and_a_restored_snapshot_give_the_same_bits(half):
    compiled, plain = sims = [Yard(sealed_room("boxes", half, 3)) for _ in range(2)]
    for sim in sims:
        pile(sim, 36)
        pile(sim, 4, COUPE)
    start = compiled.snapshot()
    plain._compiled = uncompiled
    assert plain.run(1) == compiled.run(1)
    assert plain.snapshot() == compiled.snapshot()
    compiled.restore(start)
    compiled.step()
    assert plain.snapshot() == compiled.snapshot()
