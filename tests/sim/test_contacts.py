from math import inf, nan, pi, sqrt
from random import Random

import numpy as np
import pytest
from pytest import approx

from motorpool.sim.bodies.chassis_params import yaw_inertia_of
from motorpool.sim.events import VehicleContact
from support.yard import CAR, Yard, box, chassis, puck, world


def totals(sim, kinds):
    """Momentum along x and z, and kinetic energy."""
    masses = np.array([kind.body.mass for kind in kinds])
    velocities = sim.poses(range(len(kinds)))[:, 7:10:2]
    spin = sum(yaw_inertia_of(k.body) * sim.yaw_rate(slot) ** 2 for slot, k in enumerate(kinds))
    return masses @ velocities, (masses @ (velocities**2).sum(axis=1) + spin) / 2


def deepest_overlap(sim, count):
    """Between default cars, by separating axes."""
    at = sim.poses(range(count))[:, 0:3:2]
    yaws = np.array([sim.yaw(slot) for slot in range(count)])
    ahead, aside = (
        np.stack([np.sin(yaws), np.cos(yaws)], 1),
        np.stack([np.cos(yaws), -np.sin(yaws)], 1),
    )
    depths = []
    for axis, half in ((ahead, 2.1), (aside, 0.9)):
        apart = abs(axis @ at.T - (axis * at).sum(axis=1)[:, None])
        depth = half + 2.1 * abs(axis @ ahead.T) + 0.9 * abs(axis @ aside.T) - apart
        depths += [depth, depth.T]
    return np.min(depths, axis=0)[~np.eye(count, dtype=bool)].max()


@pytest.mark.parametrize("restitution", [0, 0.2, 1])
def test_contacts_conserve_momentum_and_never_add_energy(restitution):
    random, contacts = Random(7), 0
    for _ in range(40):
        sim = Yard(restitution=restitution, max_vehicles=8, max_train_cars=0, sleep_seconds=99)
        kinds = [
            puck(mass=10 ** random.uniform(2, 4.3), length=random.uniform(2, 8), max_speed=999)
            for _ in range(random.randint(2, 8))
        ]
        for kind in kinds:
            at = np.array([random.uniform(-15, 15), 0, random.uniform(-15, 15)])
            sim.put(at, kind, yaw=random.uniform(-pi, pi), velocity=-at * random.uniform(0, 3))
        momentum, energy = totals(sim, kinds)
        for _ in range(30):
            contacts += len(sim.step())
            now, left = totals(sim, kinds)
            assert now == approx(momentum, abs=1e-6)
            assert left <= energy * (1 + 1e-12)
            energy = left
    assert contacts > 150


def test_a_square_hit_shares_speed_by_weight():
    sim = Yard()
    sim.put(kind=puck(mass=3000), velocity=(0, 0, 10))
    sim.put((0, 0, 10), puck(mass=1000))
    assert sim.run(20) == [VehicleContact(0, 1, approx(10))]
    assert [sim.velocity(slot).z for slot in (0, 1)] == approx([7, 9])
    assert sim.yaw_rate(1) == 0


def test_a_blow_to_the_tail_spins_a_car():
    sim = Yard()
    sim.put(kind=puck())
    sim.put((-10, 0, -2), puck(), yaw=pi / 2, velocity=(10, 0, 0))
    sim.run(16)
    assert sim.yaw_rate(0) < -1


@pytest.mark.parametrize("length", [1.0, 4.2])
def test_head_on_cars_never_pass_through_each_other(length):
    sim, random = Yard(), Random(9)
    kind = puck(length=length, width=1)
    for lane in range(300):
        gap, speed = random.uniform(6, 12), random.uniform(20, 150)
        sim.put((lane * 60, 0, -gap), kind, velocity=(0, 0, speed))
        sim.put((lane * 60, 0, gap), kind, yaw=pi, velocity=(0, 0, -speed))
    events = []
    for _ in range(15):
        events += sim.step()
        z = sim.poses(range(600))[:, 2]
        assert (z[1::2] - z[::2]).min() > length - 0.05
    assert len(events) == 300


def test_a_blow_runs_down_a_row_of_sleepers_in_order():
    sim = Yard(restitution=1)
    sim.put((0, 0, -10), puck(), velocity=(0, 0, 100))
    for index in range(6):
        sim.put((0, 0, 5 * index), puck())
    assert [event[:2] for event in sim.run(10)] == [(index, index + 1) for index in range(6)]
    assert (np.diff(sim.poses(range(7))[:, 2]) > 4).all()
    assert sim.speed(6) == approx(100)


def test_a_struck_car_meets_a_moving_one_within_the_same_tick():
    sim = Yard(restitution=1, tick_hz=5, max_substeps_per_tick=12)
    sim.put((0, 0, -5), puck(), velocity=(0, 0, 100))
    sim.put(kind=puck())
    sim.put((0, 0, 14), puck(), velocity=(0, 0, -1))
    assert [event[:2] for event in sim.step()] == [(0, 1), (1, 2)]


def test_boxes_are_oriented_so_a_close_pass_is_no_contact():
    sim = Yard()
    parked = sim.put((1.85, 0, 20))
    assert sim.drive(sim.put(), 80) == []
    assert sim.is_asleep(parked)


def test_a_contact_wakes_a_sleeper_and_names_the_lower_id_first():
    sim = Yard()
    rammer, parked = sim.put(id=9, velocity=(0, 0, 10)), sim.put((0, 0, 8), id=4)
    assert [event[:2] for event in sim.run(12)] == [(parked, rammer)]
    assert not sim.is_asleep(parked)
    assert sim.position(parked).z > 8


def test_pushing_is_one_event_and_a_second_ram_is_another():
    sim = Yard(restitution=0)
    sim.put()
    sim.put((0, 0, 5))
    assert len(sim.drive(0, 100, drive=0.5)) == 1
    sim.drive(0, 60, drive=-1)
    assert len(sim.drive(0, 200)) == 1


@pytest.mark.parametrize(
    ("a", "b", "touch"),
    [((1, 2), (2, 1), True), ((1, 1), (2, 3), False), ((1, 3), (2, 2), False)],
)
def test_each_must_have_the_others_layer_in_its_mask(a, b, touch):
    sim = Yard()
    sim.put(kind=chassis(layer=a[0], contact_mask=a[1]))
    sim.put((0, 0, 10), chassis(layer=b[0], contact_mask=b[1]))
    assert bool(sim.drive(0, 50)) == touch


def test_contacts_can_be_turned_off():
    sim = Yard(vehicle_contacts=False)
    sim.put((0, 0, 10))
    assert sim.drive(sim.put(), 60) == []


@pytest.mark.parametrize("count", [1, 3])
def test_a_lorry_can_neither_push_cars_through_a_wall_nor_grind_through_them(count):
    sim = Yard(world(boxes=(box((0, 1, 20), (99, 2, 0.05)),)))
    cars = [sim.put((0, 0, 16 - 2 * index), yaw=pi / 2) for index in range(count)]
    lorry = sim.put((0, 0, -20), chassis(mass=40_000, length=8, width=2.5), velocity=(0, 0, 30))
    for _ in range(200):
        sim.drive(lorry, 1)
        z = sim.poses([*cars, lorry])[:, 2]
        assert z[0] < 19.1
        assert (np.diff(z) < -0.9).all()
    assert z[-1] == approx(19.975 - 1.8 * count - 4, abs=0.1)


@pytest.mark.parametrize("walled", [False, True])
def test_a_pile_of_200_settles_and_sleeps(walled):
    sim, random = Yard(world(bounds=(-28, -28, 28, 28) if walled else None)), Random(11)
    for _ in range(200):
        x, z = random.uniform(-22, 22), random.uniform(-22, 22)
        sim.put((x, 0, z), yaw=random.uniform(-pi, pi), velocity=(-x, 0, -z))
    sim.run(600)
    assert sim.awake_count == 0
    assert deepest_overlap(sim, 200) < 0.05
    assert sim.counters.dropped_pairs == sim.counters.dropped_events == 0


def test_vehicles_put_on_one_spot_part_without_gaining_speed():
    sim = Yard()
    for _ in range(30):
        sim.wake(sim.put())
    for _ in range(600):
        assert not sim.step()
        assert not sim.poses(range(30))[:, 7:10].any()
    assert sim.awake_count == 0
    assert deepest_overlap(sim, 30) < 0.05


def test_more_pairs_than_fit_are_counted():
    sim = Yard(max_vehicles=400, max_train_cars=0)
    # Heaps that are each too small to be parked, one above the other.
    for index in range(400):
        level, place = divmod(index, 32)
        sim.put((sqrt(place) / 20, 2 * level, 0), CAR, velocity=(-place, 0, 0))
    sim.step()
    assert sim.counters.dropped_pairs > 0
    assert sim.counters.dropped_events > 0
    assert np.isfinite(sim.poses(range(400))).all()


def test_the_game_can_report_a_contact_and_senseless_ones_are_dropped():
    sim = Yard()
    high, low, gone = sim.put(id=9), sim.put((9, 0, 0), id=4), sim.put((19, 0, 0))
    for a, b, size in [(0, 1, 2.5), (0, 0, 1), (0, 7, 1), (0, 1, -1), (0, 1, nan), (0, 1, inf)]:
        sim.notify_contact(a, b, size)
    sim.notify_contact(high, gone, 1)
    sim.remove(gone)
    assert sim.run(2) == [VehicleContact(low, high, 2.5)]
