from math import cos, pi, sin
from random import Random

import numpy as np
import pytest
from pytest import approx

from support.yard import Yard, box, chassis, obj, puck, world

WALL = box((0, 1, 20), (4000, 2, 0.05), name="fence", layer=2)


def fenced(**settings):
    return Yard(world(boxes=(WALL,)), **settings)


@pytest.mark.parametrize("made_of", ["box", "mesh"])
def test_no_vehicle_gets_through_a_five_centimetre_wall(made_of):
    count, random, turn = 10_000, Random(5), 0.6
    along, across = np.array([cos(turn), 0, -sin(turn)]), np.array([sin(turn), 0, cos(turn)])
    face = [along * end + (0, y, 0) for end, y in ((-900, 0), (900, 0), (900, 2), (-900, 2))]
    zones = {
        "box": {"boxes": (box((0, 1, 0), (1800, 2, 0.05), yaw=turn),)},
        "mesh": {"mesh": "wall.obj"},
    }
    ground = world({"wall.obj": obj(face)}, **zones[made_of])
    sim = Yard(ground, max_vehicles=count, vehicle_contacts=False, wall_contact_min_speed=0)
    sizes = ((4.2, 1.8), (2.1, 0.8), (1.0, 1.0), (9.0, 2.5))
    kinds = [chassis(length=long, width=wide, max_speed=100, grip=1) for long, wide in sizes]
    sides = np.array([random.choice((-1, 1)) for _ in range(count)])
    for side in sides:
        angle, speed = random.uniform(-1.55, 1.55), random.uniform(1, 100)
        way = along * sin(angle) - side * across * cos(angle)
        yaw = random.choice((np.arctan2(way[0], way[2]), random.uniform(-pi, pi)))
        kind = random.choice(kinds)
        radius = kind.body.width / 2
        facing = abs(sin(yaw) * across[0] + cos(yaw) * across[2])
        gap = radius + (kind.body.length / 2 - radius) * facing + 0.03
        gap += random.uniform(0, 0.05) * speed * cos(angle)
        at = along * random.uniform(-500, 500) + side * across * gap
        slot = sim.put(at, kind, yaw=yaw, velocity=way * speed)
        sim.apply_impulse(slot, 0, 0, random.choice((0, random.uniform(-12, 12))))
    slots, hit = np.arange(count), set()
    steer = [random.uniform(-1, 1) for _ in slots]
    for _ in range(20):
        sim.set_inputs(slots, steer, 1)
        hit.update(event.slot for event in sim.step())
        assert (sim.poses(slots)[:, :3] @ across * sides).min() > 0.2
    assert len(hit) > 0.9 * count


def test_a_head_on_hit_stops_the_nose_at_the_wall_and_is_reported():
    sim = fenced()
    sim.put(kind=puck(), velocity=(0, 0, 20))
    (event,) = sim.run(40)
    assert (event.slot, event.speed, event.what) == (0, approx(20), "fence")
    assert event.normal == approx((0, 0, -1))
    assert sim.position(0) == approx((0, 0, 20 - 0.025 - 2.1), abs=0.005)
    assert sim.speed(0) == approx(0)


@pytest.mark.parametrize(("into", "events", "kept"), [(10, 1, 7.5), (0.9, 0, 10)])
def test_a_hit_costs_a_quarter_of_the_slide_and_a_graze_costs_nothing(into, events, kept):
    sim = fenced()
    sim.put((0, 0, 17), puck(), velocity=(10, 0, into))
    assert len(sim.run(40)) == events
    assert sim.velocity(0) == approx((kept, 0, 0), abs=1e-9)


@pytest.mark.parametrize(("cooldown", "events"), [(0.25, 8), (1.0, 2), (0, 40)])
def test_the_cooldown_spaces_events(cooldown, events):
    sim = fenced(wall_contact_cooldown_seconds=cooldown)
    sim.put((0, 0, 17.87), puck())
    heard = []
    for _ in range(40):
        sim.apply_impulse(0, 0, 5, 0)
        heard += sim.step()
    assert len(heard) == events


def test_sliding_never_snags_where_two_walls_meet():
    panels = tuple(box((x, 1, 20), (2, 2, 0.5)) for x in range(-10, 200, 2))
    sim = Yard(world(boxes=panels))
    sim.put((0, 0, 18.85), puck(), yaw=pi / 2, velocity=(20, 0, 0))
    for _ in range(100):
        sim.apply_impulse(0, 0, 0.5, 0)
        assert not sim.step()
    assert sim.velocity(0).x == approx(20, abs=0.05)


def test_a_sharp_corner_holds_and_can_be_backed_out_of():
    sides = tuple(box((side * 5, 1, 20), (0.05, 2, 42), yaw=-side * 0.25) for side in (-1, 1))
    sim = Yard(world(boxes=sides))
    sim.drive(sim.put((1, 0, 0), chassis(max_speed=100), velocity=(0, 0, 100)), 100)
    assert 30 < sim.position(0).z < 36
    sim.drive(0, 80, drive=-1)
    assert sim.position(0).z < 20


def test_the_capsule_fits_a_gap_that_a_ball_of_its_length_would_not():
    sim = Yard(world(boxes=tuple(box((x, 1, 20), (10, 2, 1)) for x in (-6, 6))))
    assert sim.drive(sim.put(), 80) == []
    assert sim.position(0).z > 30


def test_a_low_roof_stops_only_a_tall_vehicle():
    sim = Yard(world(boxes=(box((0, 2.5, 20), (40, 1, 4)),)))
    low, tall = sim.put(velocity=(0, 0, 25)), sim.put((9, 0, 0), chassis(height=3))
    assert {event.slot for event in sim.drive(tall, 80)} == {tall}
    assert sim.position(tall).z < 20 < sim.position(low).z


@pytest.mark.parametrize(
    ("keys", "stopped"),
    [({"obstacle_mask": 2}, True), ({"obstacle_mask": 5}, False), ({"obstacle_radius": 0}, False)],
)
def test_masks_choose_what_is_solid(keys, stopped):
    sim = fenced()
    sim.drive(sim.put(kind=chassis(**keys)), 100)
    assert (sim.position(0).z < 20) == stopped


@pytest.mark.parametrize("yaw", [0, 0.7, pi / 2, pi, -pi / 2])
@pytest.mark.parametrize("mask", [0, 1])
def test_bounds_are_walls_for_every_vehicle(yaw, mask):
    sim = Yard(world(bounds=(-30, -30, 30, 30)))
    events = sim.drive(sim.put(kind=chassis(obstacle_mask=mask), yaw=yaw), 150)
    assert events[0].what == "bounds"
    assert 27 < np.abs(sim.position(0)).max() < 29.2


def test_one_put_outside_the_bounds_comes_in():
    sim = Yard(world(bounds=(-30, -30, 30, 30)))
    sim.wake(sim.put((45, 0, -40)))
    assert sim.run(60) == []
    assert (sim.position(0), sim.awake_count) == (approx((29.1, 0, -27.9), abs=0.01), 0)


def test_one_that_starts_inside_a_building_gets_out():
    sim, random = (
        Yard(world(boxes=(box((0, 3, 0), (12, 6, 8)),)), vehicle_contacts=False),
        Random(2),
    )
    sim.wake(sim.put())
    for _ in range(199):
        sim.wake(
            sim.put((random.uniform(-6, 6), 0, random.uniform(-4, 4)), yaw=random.random() * 7)
        )
    assert sim.run(60) == []
    x, y, z = np.abs(sim.poses(range(200))[:, :3]).T
    assert ((x > 6.8) | (z > 4.8)).all()
    assert (y.max(), sim.awake_count) == (0, 0)


def test_one_buried_where_two_boxes_meet_can_drive_out():
    sim = Yard(world(boxes=tuple(box((x, 3, 0), (10, 6, 40)) for x in (-5, 5))))
    sim.drive(sim.put(), 120)
    assert sim.position(0).z > 25
