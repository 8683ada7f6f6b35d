"""Getting out, walking and swimming."""

import math

import pytest

from support.rigs import on_its
from support.rooms import ROOMS, Room, Site, box, heading, mesh

rooms = pytest.mark.parametrize("room", ROOMS.values(), ids=ROOMS)
speeds = pytest.mark.parametrize("speed", [5, 100])
# A lake 4 m deep, whose beach rises from x = 10 to dry land at x = 30, with a quay at x = -6.
BED = [(-50, -4), (10, -4), (30, 1), (60, 1)]


def lake(folder):
    strips = zip(BED, BED[1:], strict=False)  # noqa: RUF007
    faces = ([(*a, -50), (*b, -50), (*b, 50), (*a, 50)] for a, b in strips)
    return "water_level = 0\n" + mesh(folder, *faces) + box((-11, -1.75, 0), (10, 4.5, 20))


def walking_at(speed):
    return f"[network]\nwalk_speed = {speed}"


@pytest.mark.parametrize("thickness", [0, 0.05])
def test_one_who_is_boxed_in_under_a_low_ceiling_stays_under_it(tmp_path, thickness):
    room = Room(1.1, 2.3, height=1.6, thickness=thickness)
    with Site(tmp_path, room.settings(tmp_path)) as site:
        ada, _ = site.seated("sedan")
        assert site.vehicles.exit(ada).event.position == (0, 0, 0)
        assert all(room.holds(place + (0, 0.1, 0)) for place in site.walk(ada, 1, 1, 20))  # noqa: RUF005


@pytest.mark.parametrize("side", ["roof", "left", "right"])
def test_one_who_leaves_an_overturned_car_stands_on_its_floor(tmp_path, side):
    with Site(tmp_path, Room(height=2.0, thickness=0).settings(tmp_path)) as site:
        height = 1.3 if side == "roof" else 0.95
        ada, _ = site.seated("coupe", position=(0, height, 0), rotation=on_its(side))
        site.vehicles.eject(ada)
        assert ada.position.y == 0 and 1 < ada.position.length() < 4


@pytest.mark.parametrize(
    ("room", "x", "height"),
    [
        (None, 0, 0),
        (Room(), 0, 3.2),
        (Room(thickness=0), 0, 3),
        (Room(thickness=0), 30, 0),
        (ROOMS["gable"], 2, 7),
    ],
    ids=["no map", "roof", "mesh roof", "open ground", "steep roof"],
)
def test_one_who_leaves_an_aircraft_lands_on_what_is_below(tmp_path, room, x, height):
    with Site(tmp_path, room.settings(tmp_path) if room else "") as site:
        ada, _ = site.seated("blimp", position=(x, 120, 0))
        assert site.vehicles.exit(ada)
        assert ada.position.y == pytest.approx(height, abs=0.1)


@pytest.mark.parametrize(("x", "height"), [(5, 0), (-3, 0.5)], ids=["open water", "quay"])
def test_one_who_leaves_a_boat_swims_unless_there_is_land(tmp_path, x, height):
    with Site(tmp_path, lake(tmp_path)) as site:
        ada, boat = site.seated("boat", position=(x - 1.5, 0, 0), yaw=math.pi)
        site.tick(20)
        assert site.vehicles.exit(ada).event.position.y == height
        assert site.vehicles.enter(boat, ada)


def test_a_free_spot_is_on_water_only_for_a_hull(tmp_path):
    with Site(tmp_path, lake(tmp_path)) as site:
        assert site.vehicles.free_spot("boat", (15, 0, 30)) == (15, 0, 30)
        assert site.vehicles.free_spot("sedan", (15, 0, 30)).x > 26


def test_a_walker_wades_in_swims_and_wades_ashore(tmp_path):
    with Site(tmp_path, lake(tmp_path)) as site:
        ada = site.players.join("ada", position=(32, 1, 0))
        out = site.walk(ada, -1, 0, 170)
        assert min(place.y for place in out) == pytest.approx(-0.6, abs=0.07)
        assert {place.y for place in out if -5 < place.x < 23} == {0}
        assert ada.position == pytest.approx((-10.5, 0.5, 0))
        assert site.walk(ada, 1, 0, 170)[-1] == pytest.approx((32, 1, 0))


@pytest.mark.parametrize("height", [1.3, 1.63, 1.7, 2.0])
def test_a_swimmer_with_little_headroom_stays_in_the_room(tmp_path, height):
    room = Room(height=height, thickness=0)
    with Site(tmp_path, "water_level = 1\n" + room.settings(tmp_path)) as site:
        ada = site.players.join("ada", position=(0, 1, 0))
        assert all(room.holds((x, y + 0.1, z)) for x, y, z in site.walk(ada, 1, 0, 30))


def test_nobody_floats_up_through_the_ceiling_of_a_sunken_room(tmp_path):
    room = Room(thickness=0, floor=-10)
    with Site(tmp_path, "water_level = 0\n" + room.settings(tmp_path)) as site:
        ada, _ = site.seated("sedan", position=(0, -10, 0))
        site.vehicles.exit(ada)
        assert {place.y for place in site.walk(ada, -1, 0, 20)} == {-10}
        bob, _ = site.seated("sedan", "bob", position=(20, -10, 0))
        assert site.vehicles.exit(bob).event.position.y == 0


@speeds
@pytest.mark.parametrize("kind", ["kart", "sedan", "truck", "train"])
def test_a_walker_stops_at_a_vehicle_and_may_walk_out_of_one(tmp_path, kind, speed):
    with Site(tmp_path, "", walking_at(speed)) as site:
        car = site.vehicles.spawn(kind)
        side, (_, _, z) = car.kind.body.width / 2, car.cars[-1][0]
        ada = site.players.join("ada", position=(-6, 0, z))
        assert -side - 0.8 <= site.walk(ada, 1, 0, 40)[-1].x <= -side - 0.3
        site.players.move(ada, (0, 0, z))
        assert site.walk(ada, 1, 0, 40)[-1].x >= 10


def test_a_walker_slides_along_a_vehicle_and_passes_under_one(tmp_path):
    with Site(tmp_path, box((20, 2.4, 0), (6, 0.2, 6))) as site:
        site.vehicles.spawn("sedan")
        site.vehicles.spawn("sedan", position=(20, 2.5, 0))
        ada = site.players.join("ada", position=(-2, 0, -1.5))
        assert site.walk(ada, 1, 1, 60)[-1].x > 2
        site.players.move(ada, (15, 0, 0))
        assert site.walk(ada, 1, 0, 40)[-1] == pytest.approx((25, 0, 0))


@speeds
@rooms
def test_one_who_walks_off_a_roof_comes_down_outside_and_stays_there(tmp_path, room, speed):
    with Site(tmp_path, room.settings(tmp_path), walking_at(speed)) as site:
        ada = site.players.join("ada")
        for turn in range(8):
            site.players.move(ada, (0.1, 12, 0))
            x, z = heading(math.tau * turn / 8 + 0.01)
            for _ in range(40):
                if site.walk(ada, x, z)[0].y == 0:
                    break
            assert ada.position.y == 0
            assert not any(room.holds((x, 0.1, z)) for x, _, z in site.walk(ada, -x, -z, 8))


@speeds
def test_a_walker_climbs_a_mesh_ramp_at_any_speed(tmp_path, speed):
    ramp = [(0, 0, -5), (100, 100, -5), (100, 100, 5), (0, 0, 5)]
    with Site(tmp_path, mesh(tmp_path, ramp), walking_at(speed)) as site:
        ada = site.players.join("ada")
        assert site.walk(ada, 1, 0, 10)[-1] == pytest.approx((speed / 2, speed / 2, 0))
