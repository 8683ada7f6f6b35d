from math import hypot
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[1]


@pytest.fixture
def tank(server):
    server.plugins.load(PLUGIN)
    return server.vehicles.spawn("tank")


def hold(server, tank, seconds, steer=0.0, drive=0.0):
    for _ in range(seconds * 20):
        server.vehicles.set_input(tank, steer=steer, drive=drive)
        server.tick()


def tracks(tank):
    return [tank.dynamics.data["vehicle", f"{side}_track_speed"] for side in ("left", "right")]


def test_it_drives_straight_brakes_backs_and_comes_to_rest(server, tank):
    hold(server, tank, 4, drive=1)
    assert tank.forward_speed > 8
    assert tank.position.x == pytest.approx(0, abs=0.01)

    hold(server, tank, 5, drive=-1)
    assert tank.forward_speed == pytest.approx(-6, abs=0.5)

    hold(server, tank, 1, drive=1)
    server.advance(8)
    assert tank.asleep


def test_it_turns_on_the_spot_with_its_tracks_running_against_each_other(server, tank):
    hold(server, tank, 3, steer=1)
    left, right = tracks(tank)
    assert left > 0 > right
    assert tank.yaw > 1
    assert hypot(tank.position.x, tank.position.z) < 0.5


def test_it_steers_on_the_move_with_no_steered_wheel(server, tank):
    hold(server, tank, 4, steer=-0.5, drive=1)
    left, right = tracks(tank)
    assert 0 < left < right
    assert tank.position.x < -2
    assert all(wheel.steer_angle == 0 for wheel in tank.wheels)
    assert len({round(wheel.angular_velocity, 1) for wheel in tank.wheels[::2]}) == 1


def test_it_goes_nowhere_on_an_empty_tank(server, tank):
    dry = server.vehicles.spawn("tank", position=(20, 0, 0), fuel=0)
    hold(server, dry, 1, steer=1, drive=1)
    assert (dry.speed, dry.yaw) == pytest.approx((0, 0), abs=0.01)
