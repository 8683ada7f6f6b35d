"""Hulls float, heel, steer and run aground, and what has none sinks."""

import math

import numpy as np
import pytest

from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.events import Submersion
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.settings import ZoneSpec
from motorpool.sim.world import SimWorld
from support.rigs import Car, G, built_in, hatch, kind_of, sea, sized
from support.yard import Yard, chassis, hills, world

WATER, LEVEL = 1000, 50
BOXES = [
    (1, 0.4, 0.2, 0.12),
    (60, 3, 0.8, 0.4),
    (900, 5, 2.2, 1.4),
    (6000, 5, 3, 1.2),
    (400_000, 40, 9, 4),
]


def boat(*box, tables=""):
    return sized(*box, top='engine = "boat"', tables=tables)


def afloat(kind, **keys):
    return Car(kind, sea(), at=(0, LEVEL, 0), **keys).launch().wait(10)


@pytest.mark.parametrize("hz", [60, 120])
@pytest.mark.parametrize("box", BOXES)
def test_a_box_floats_at_the_draught_that_archimedes_gives(box, hz):
    mass, length, width, _ = box
    hull = Car(boat(*box), sea(substep_hz=hz), at=(0, LEVEL + 0.5, 0)).launch().wait(15)
    assert LEVEL - hull.position.y == pytest.approx(mass / (WATER * length * width), rel=0.02)
    assert hull.is_asleep


def test_a_hull_may_be_smaller_than_its_body():
    hull = afloat(boat(900, 5, 2.2, 1.4, tables="[hull]\nlength = 4\nwidth = 1.5"))
    assert LEVEL - hull.position.y == pytest.approx(900 / (WATER * 4 * 1.5), rel=0.02)


def test_one_that_is_heavier_than_its_hull_can_displace_sinks():
    hull = Car(boat(2100, 2, 1, 1), sea(3.0), at=(0, 3, 0)).launch().wait(40)
    assert hull.position.y == pytest.approx(0, abs=0.02)
    assert Submersion(hull.slot, True) in hull.events


@pytest.mark.parametrize(("share", "upright"), [(0.9, True), (1.1, False)])
def test_it_capsizes_once_its_centre_of_mass_is_above_the_metacentre(share, upright):
    mass, length, width = 6000, 6, 2
    draught = mass / (WATER * length * width)
    metacentre = draught / 2 + width * width / (12 * draught)
    kind = boat(mass, length, width, 1.5, share * metacentre)
    heeled = Quat(0.0, 0.0, math.sin(0.02), math.cos(0.02))
    hull = Car(kind, sea(), at=(0, LEVEL - draught, 0), rotation=heeled).launch().wait(40)
    assert (abs(hull.roll) < 0.02) == upright


@pytest.mark.parametrize("box", BOXES)
def test_it_reaches_its_top_speed_and_heels_through_a_turn_without_capsizing(box):
    hull = afloat(boat(*box, tables="[handling]\nmax_speed = 12")).drive(25, drive=1)
    assert hull.speed == pytest.approx(12, rel=0.05)
    hull.drive(15, steer=1, drive=1)
    assert 0.5 < hull.yaw_rate * hull.speed < G
    assert -0.5 < hull.roll < -0.003


def test_the_rudder_needs_way_on_and_the_propeller_turns_it_from_rest():
    hull = afloat(built_in("boat")).drive(2, steer=1)
    assert hull.yaw == pytest.approx(0, abs=1e-9)
    assert hull.drive(1, steer=1, drive=1).yaw > 0.1
    hull.drive(5, drive=1).sim.set_powered(hull.slot, False)
    assert hull.drive(1, steer=-1, drive=1).yaw_rate < -0.1
    assert hull.wait(40).is_asleep


def test_it_runs_aground_and_its_propeller_is_no_use_on_land():
    shore = hills(lambda x, z: np.clip(10 + z / 10, 0, 20), half=100, water_level=10.0)
    hull = Car(built_in("boat"), Yard(shore), at=(0, 10, -60)).launch().drive(15, drive=1)
    assert -3 < hull.position.z < 35
    beached = hull.position
    assert hull.drive(5, drive=1).position.distance(beached) < 0.05


def test_it_backs_off_a_shore_that_it_has_nosed_onto():
    shore = hills(lambda x, z: np.clip(10 + z / 6, 0, 20), half=100, water_level=10.0)
    hull = Car(built_in("boat"), Yard(shore), at=(0, 10, -5), speed=4).wait(5)
    assert (hull.pitch > 0.03, hull.speed < 0.01) == (True, True)
    assert hull.drive(6, drive=-1).position.z < -10


def test_in_a_dry_zone_a_boat_moves_as_a_planar_body_does():
    kind = built_in("boat")
    plain = type(chassis())(body=kind.body, handling=kind.handling, axles=())
    ours, theirs = (Car(each, at=(0, 3, 0)).drive(6, 0.4, 1) for each in (kind, plain))
    assert ours.motion_state == theirs.motion_state
    assert ours.position.y == 3


def test_a_boat_floats_or_not_as_it_changes_zones():
    zones = {"main": ZoneSpec(), "sea": ZoneSpec(water_level=0.0)}
    hull = Car(built_in("boat"), Yard(SimWorld(zones, {}, bytes)), at=(0, 3, 0))
    dry = hull.get_body_state
    hull.sim.teleport(hull.slot, Vec3(0, 3, 0), from_yaw(0.0), "sea")
    assert hull.drive(5, drive=1).position.y == pytest.approx(-0.08, abs=0.02)
    wet = hull.get_body_state
    hull.sim.set_body_state(hull.slot, dry)
    assert (hull.zone, hull.drive(2, drive=1).position.y) == ("main", 3)
    hull.sim.set_body_state(hull.slot, wet)
    assert hull.drive(2, drive=1).position.y < 0


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_car_sinks_slowly_and_says_when_its_engine_goes_under(kind):
    car = Car(built_in(kind), Yard(world(water_level=10.0)), at=(0, 11, 0), speed=20).wait(3)
    assert 1 < -car.velocity.y < 4
    assert car.speed < 1
    assert car.wait(6).position.y == pytest.approx(0, abs=0.02)
    assert [e for e in car.events if isinstance(e, Submersion)] == [Submersion(car.slot, True)]


def test_a_ford_slows_a_car_and_leaves_its_engine_dry():
    wading = Car(hatch(), Yard(world(water_level=0.3))).drive(6, drive=1)
    assert 2 < wading.speed < 0.6 * Car(hatch()).drive(6, drive=1).speed
    assert wading.events == []


def test_an_amphibian_drives_into_a_lake_and_out_on_the_far_side():
    lake = hills(lambda x, z: np.clip(6 + abs(z) / 6, 0, 11), half=100, water_level=10.0)
    car = Car(kind_of('based_on = "coupe"\n[hull]'), Yard(lake), at=(0, 11, -40))
    while car.position.z < 0 and car.dynamics.get_solver_state().time < 20:
        car.drive(0.5, drive=0.6)
    assert car.position.y == pytest.approx(10 - 1350 / (WATER * 4.3 * 1.8), abs=0.05)
    assert car.drive(15, drive=1).position.z > 35
    assert not any(isinstance(event, Submersion) for event in car.events)
