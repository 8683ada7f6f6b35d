from pathlib import Path

import pytest

from motorpool import CommandError, Server

PLUGIN = Path(__file__).parents[1]


def seated_in_own_car(server, **levels):
    ada = server.players.get("ada") or server.players.join("ada")
    server.vehicles.enter(server.vehicles.spawn("sedan", owner=ada, **levels), ada, force=True)
    return ada


def test_a_stored_vehicle_comes_back_as_it_was_after_a_restart(tmp_path):
    with Server(tmp_path) as server:
        server.plugins.load(PLUGIN)
        ada = seated_in_own_car(server, health=640, fuel=120, paint="#336699")
        assert server.execute("garage store", ada) == "Your sedan is in the garage."
        assert len(server.vehicles) == 0

    with Server(tmp_path) as server:
        server.plugins.load(PLUGIN)
        ada = server.players.join("ada", position=(40, 0, 7))
        assert server.execute("garage", ada) == "1. sedan: 640 health, 120 fuel"
        server.execute("garage take", ada)

        (car,) = server.vehicles
        assert (car.health, car.fuel, car.paint, car.position) == (640, 120, "#336699", (40, 0, 7))
        assert car.owner is car.driver is ada
        assert server.execute("garage", ada) == "Your garage is empty."


def test_only_your_own_vehicle_and_only_while_there_is_room(server):
    server.plugins.load(PLUGIN, {"slots": 1})
    ada, bob = seated_in_own_car(server), server.players.join("bob", position=(0, 0, -5))
    with pytest.raises(CommandError, match="not yours"):
        server.execute("garage store", bob)
    server.execute("garage store", ada)

    seated_in_own_car(server)
    with pytest.raises(CommandError, match="All 1 places"):
        server.execute("garage store", ada)
    server.permissions.set_limit(ada, "garage.slots", 2)
    assert server.execute("garage store", ada)


def test_a_refused_spawn_leaves_the_vehicle_in_the_garage(server, tmp_path):
    server.plugins.load(PLUGIN)
    ada = seated_in_own_car(server)
    server.execute("garage store", ada)
    (tmp_path / "ban.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef before_spawn(event): event.cancel('No.')"
    )
    server.plugins.load(tmp_path / "ban.py")

    assert server.players.chat(ada, "/garage take 1").reason == "No."
    assert server.execute("garage", ada).startswith("1. sedan")
