from itertools import combinations
from math import dist

import numpy as np
import pytest

from motorpool import MotorpoolError, Server
from support.lan import FILES, TOWN
from support.plugins import run_plugin, write

YARD = """
[zones.yard]
bounds = [-10, -10, 30, 10]
boxes = [{ center = [10, 2, 0], size = [1, 4, 20] }, { center = [-5, 2, 0], size = [0.2, 4, 0.2] }]
"""
COUNTS_CONTACTS = """
@hookimpl
def on_vehicle_contact(ctx): ctx.state["hit"] = True
@hookimpl
def on_wall_contact(ctx): ctx.state["hit"] = True
"""


def test_players_near_are_online_and_in_order_of_id(server):
    cat, bob, ada, _ = (
        server.players.join(name, position=(x, 0, 0))
        for name, x in (("cat", 0), ("bob", 5), ("ada", 1), ("dan", 5.1))
    )
    assert server.vehicles.enter(server.vehicles.spawn("sedan"), ada)
    server.players.leave(cat)
    assert server.players.near((0, 0, 0), 5) == [ada, bob]
    with pytest.raises(MotorpoolError, match="radius"):
        server.players.near((0, 0, 0), -1)


def test_a_batch_of_ids_follows_spawns_and_destruction(server):
    first, ids = server.vehicles.spawn("sedan", position=(1, 0, 0)), [1, 2]

    def xs():
        return np.nan_to_num(server.vehicles.positions(ids)[:, 0], nan=-1).tolist()

    assert xs() == [1, -1]
    server.vehicles.spawn("sedan", position=(9, 0, 0))
    assert xs() == [1, 9]
    ids[1] = 1
    assert xs() == [1, 1]
    server.vehicles.destroy(first)
    assert xs() == [-1, -1]


def test_a_free_place_is_itself_and_a_player_is_stepped_around(server):
    assert server.vehicles.free_spot("kart", (3, 0, 4)) == (3, 0, 4)
    server.players.join("ada", position=(3, 0, 4))
    assert 1 < dist(server.vehicles.free_spot("kart", (3, 0, 4)), (3, 0, 4)) < 4
    assert server.vehicles.free_spot("kart", (3, 0, 4), radius=0) is None


@pytest.mark.parametrize("yaw", [0, 1])
def test_a_yard_fills_up_with_nothing_touching_and_nothing_beyond_its_wall(tmp_path, yaw):
    write(tmp_path / "motorpool.toml", YARD)
    with Server(tmp_path) as server:
        ctx, places = run_plugin(server, "contacts", COUNTS_CONTACTS), {}
        while spot := server.vehicles.free_spot("sedan", (5, 0, 0), yaw=yaw):
            places[server.vehicles.spawn("sedan", position=spot, yaw=yaw)] = spot
        for car in places:
            server.vehicles.set_velocity(car, (0.01, 0, 0))
        server.tick(10)
        assert len(places) > 8 and not ctx.state
        assert all(dist(car.position, spot) < 0.02 and spot.x < 9 for car, spot in places.items())
        assert min(dist(a, b) for a, b in combinations(places.values(), 2)) > 2


def test_it_is_on_the_ground_and_outside_a_building(tmp_path):
    write(tmp_path / "motorpool.toml", TOWN)
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    with Server(tmp_path) as server:
        for near in ((40, 0, 40), (40, 50, 40), (0, 0, -30)):
            x, y, z = server.vehicles.free_spot("sedan", near)
            assert y == server.world.ground_height(x, z) <= 2
        assert abs(z + 30) > 4 or abs(x) > 11


def test_wrong_calls_are_refused(server):
    with pytest.raises(MotorpoolError, match="runs on rails"):
        server.vehicles.free_spot("train", (0, 0, 0))
    with pytest.raises(MotorpoolError, match="radius must be at most 200"):
        server.vehicles.free_spot("kart", (0, 0, 0), radius=201)
