"""Whatever is done by reach needs a way that no solid blocks."""

import math

import pytest

from support.rooms import ROOMS, Room, Site, box

WALLED_OFF = "Something solid is between you and the vehicle."
rooms = pytest.mark.parametrize("room", ROOMS.values(), ids=ROOMS)


@rooms
def test_a_car_in_a_sealed_room_is_entered_only_from_inside_or_by_force(tmp_path, room):
    with Site(tmp_path, room.settings(tmp_path)) as site:
        car, ada = site.vehicles.spawn("sedan"), site.players.join("ada", position=(6, 0, 0))
        assert site.vehicles.enter(car, ada).reason == WALLED_OFF
        assert site.ask(ada, "carjack", vehicle=car.id) == WALLED_OFF
        # A plugin's own calls are free of reach.
        assert site.vehicles.paint(car, "#123456", player=ada)
        assert site.vehicles.enter(car, ada, force=True)
        assert site.vehicles.exit(ada) and site.vehicles.enter(car, ada)


@rooms
def test_a_hook_takes_no_car_through_a_wall(tmp_path, room):
    with Site(tmp_path, room.settings(tmp_path)) as site:
        inside = site.vehicles.spawn("sedan", position=(0, 0, 1.8), locked=True)
        outside = site.vehicles.spawn("sedan", position=(3, 0, 7.5))
        ada, truck = site.seated("truck", position=(0, 0, 8.5))
        refusal = "Something solid is between the hook and that."
        assert site.ask(ada, "tow", target=inside.id) == refusal
        assert site.vehicles.tow(truck, inside).reason == refusal
        assert site.vehicles.tow(truck, outside)


@pytest.mark.parametrize(
    ("center", "size", "is_reached"),
    [
        ((3, 0.6, 0), (0.3, 1.2, 60), True),
        ((1.4, 0.6, 0), (0.3, 1.2, 60), True),
        ((4.4, 3, 0), (0.4, 6, 0.4), True),
        ((1.4, 3, 0), (0.4, 6, 0.4), True),
        ((3, 1, 0), (0.02, 2, 60), False),
    ],
    ids=["low wall", "low wall by the car", "post by the player", "post by the car", "high wall"],
)
def test_a_low_wall_or_a_post_is_no_bar(tmp_path, center, size, is_reached):
    with Site(tmp_path, box(center, size)) as site:
        for kind in ("kart", "sedan", "truck", "coupe"):
            car, player = site.vehicles.spawn(kind), site.players.join(kind, position=(5, 0, 0))
            assert bool(site.vehicles.enter(car, player)) == is_reached, kind


def test_a_corner_that_pokes_through_a_thin_wall_gives_no_way(tmp_path):
    with Site(tmp_path, Room(thickness=0.01).settings(tmp_path)) as site:
        car = site.vehicles.spawn("truck", position=(1.3, 0, 0), yaw=math.pi / 4)
        ada = site.players.join("ada", position=(4.5, 0, 1.5))
        assert site.vehicles.enter(car, ada).reason == WALLED_OFF


@pytest.mark.parametrize(
    "zone", [box((0, 1, 0), (1, 2, 1)), "bounds = [10, 10, 50, 50]"], ids=["post", "bounds"]
)
def test_a_car_that_was_put_in_a_solid_can_be_entered(tmp_path, zone):
    with Site(tmp_path, zone) as site:
        car, ada = site.vehicles.spawn("sedan"), site.players.join("ada", position=(3, 0, 0))
        assert site.vehicles.enter(car, ada)


def test_a_player_spawns_nothing_beyond_a_wall(tmp_path):
    with Site(tmp_path, Room().settings(tmp_path)) as site:
        ada = site.players.join("ada", position=(0, 0, -5))
        assert "in the way" in site.ask(ada, "spawn", kind="sedan")
        site.players.move(ada, ada.position, yaw=math.pi)
        assert site.ask(ada, "spawn", kind="sedan") is None
