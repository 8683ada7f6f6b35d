import pytest

from motorpool import Server

WORLD = """
[zones.main]
boxes = [{ name = "fence", center = [0, 1, 3], size = [8, 2, 1] }]
"""
WITNESS = """
from motorpool import hookimpl

@hookimpl
def before_damage(event, ctx):
    ctx.state[event.vehicle.id] = event.origin, event.source, event.player
    if ctx.state.get("destroy"):
        ctx.vehicles.destroy(event.vehicle)
"""


@pytest.fixture
def server(tmp_path):
    (tmp_path / "motorpool.toml").write_text(WORLD)
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "witness.py").write_text(WITNESS)
    with Server(tmp_path) as server:
        yield server
        assert server.plugins["crash_damage"].error is None


def launch(server, kind, speed, x=0):
    vehicle = server.vehicles.spawn(kind, position=(x, 0, 0))
    server.vehicles.enter(vehicle, server.players.join("ada", position=(x, 0, 0)))
    server.vehicles.set_velocity(vehicle, (0, 0, speed))
    server.advance(1)
    return vehicle


@pytest.mark.parametrize(("speed", "least", "most"), [(2.9, 0, 0), (6, 42, 48), (30, 80, 80)])
def test_a_wall_costs_health_by_speed(server, speed, least, most):
    assert least <= 1000 - launch(server, "sedan", speed).health <= most


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_other_plugins_hear_what_was_hit(server, kind):
    car = launch(server, kind, 20)

    heard = server.plugins.context("witness").state[car.id]
    assert heard == ("vehicle_collision_self_damage", "fence", car.driver)


def test_the_lighter_vehicle_suffers_more_and_the_other_driver_is_blamed(server):
    kart = server.vehicles.spawn("kart", position=(50, 0, 7))
    truck = launch(server, "truck", 9, x=50)

    assert truck.health == truck.kind.max_health and kart.health < kart.kind.max_health - 50
    heard = server.plugins.context("witness").state[kart.id]
    assert heard == ("vehicle_bumper", truck, truck.driver)


def test_a_hook_may_destroy_both_vehicles_of_a_crash(server):
    server.plugins.context("witness").state["destroy"] = True
    server.vehicles.spawn("sedan", position=(50, 0, 7))
    launch(server, "sedan", 20, x=50)

    assert len(server.vehicles) == 0


def test_walls_can_be_made_harmless(server):
    server.plugins.configure("crash_damage", {"walls": False})

    assert launch(server, "sedan", 30).health == 1000
