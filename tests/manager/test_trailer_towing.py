"""`tow` with trailers and decks: hitching, loading, and what lasts through saves and reloads."""

import math

import pytest

from support.rigs import drive


def combination(server):
    truck = server.vehicles.spawn("truck")
    trailer = server.vehicles.spawn("trailer", position=(0, 0, -8))
    assert server.vehicles.tow(truck, trailer)
    server.advance(2)
    return truck, trailer


def folds(server, truck, trailer):
    drive(server, truck, 5, 0.6, 0.3)
    return 0.2 < math.remainder(truck.yaw - trailer.yaw, math.tau) < 1.2


@pytest.mark.parametrize("load", ["sedan", "coupe"])
def test_a_trailer_carries_a_car_and_planted_cargo_through_a_restart(start, load):
    server = start()
    truck, trailer = combination(server)
    car = server.vehicles.spawn(load, position=(0, 0, -15))
    crate = server.vehicles.plant(trailer, "crate", offset=(0, 0.7, 2.5))
    driver = server.players.join("ada", position=(3, 0, 0))
    assert server.vehicles.enter(truck, driver)
    assert server.vehicles.tow(trailer, car, player=driver)
    assert folds(server, truck, trailer)
    server.advance(8)
    ids = truck.id, trailer.id, car.id

    server = start()
    truck, trailer, car = map(server.vehicles.get, ids)
    assert (truck.towing, trailer.towing) == (trailer, car)
    drive(server, truck, 2, 0, 1)
    assert truck.speed == pytest.approx(7 * 5000 / (6200 + car.kind.body.mass), rel=0.1)
    assert folds(server, truck, trailer)
    assert car.position.distance(trailer.position) == pytest.approx(0.7)
    assert server.vehicles.locate(trailer, crate).distance(trailer.position) < 2.6

    server.advance(8)
    assert server.vehicles.release(trailer) is car
    server.advance(2)
    drive(server, car, 2, 0, -1)
    server.advance(2)
    assert car.position.y == pytest.approx(0, abs=0.05)
    assert car.position.distance(trailer.position) > 5


def test_each_refusal_says_why(server):
    truck, trailer = combination(server)
    spawn, tow = server.vehicles.spawn, server.vehicles.tow
    other = spawn("truck", position=(0, 0, 7.5))
    assert tow(other, truck).reason == "Unhitch its trailer first."
    assert tow(trailer, spawn("truck", position=(0, 0, -16))).reason == (
        "That doesn't fit on the deck."
    )
    assert "too far" in tow(trailer, spawn("sedan", position=(20, 0, -8))).reason
    backward = spawn("trailer", position=(50, 0, -7), yaw=math.pi)
    assert "faces another way" in tow(spawn("truck", position=(50, 0, 0)), backward).reason


def test_a_trailer_with_a_hook_cannot_tow_what_tows_it(server, define):
    define("trailer", 'based_on = "trailer"\nhas_hook = true')
    truck, trailer = combination(server)
    assert server.vehicles.tow(trailer, truck).reason == "That can't be towed."


def test_a_car_is_not_winched_through_a_window(start):
    sill, lintel = (
        "center = [0, 0.3, -12], size = [30, 0.6, 0.2]",
        "center = [0, 3, -12], size = [30, 3.4, 0.2]",
    )
    server = start(f"[zones.main]\nboxes = [{{{sill}}}, {{{lintel}}}]")
    _, trailer = combination(server)
    car = server.vehicles.spawn("sedan", position=(0, 0, -15))
    assert "in its way" in server.vehicles.tow(trailer, car).reason


def test_it_stays_on_through_a_change_of_kind_and_brakes_when_the_truck_goes(server, define):
    truck, trailer = combination(server)
    define("trailer", 'based_on = "trailer"\n[body]\nmass = 2000\nlength = 7')
    define("truck", 'based_on = "truck"\nmodel = "dynamics"')
    assert folds(server, truck, trailer)
    define("trailer", 'model = "planar"')
    drive(server, truck, 1, 0, 1)
    assert trailer.towed_by is truck
    define("trailer", None)
    drive(server, truck, 4, 0, 1)
    assert abs(math.remainder(truck.yaw - trailer.yaw, math.tau)) < 0.05
    server.vehicles.destroy(truck)
    server.advance(5)
    assert (trailer.towed_by, trailer.speed) == (None, 0)


def test_a_helicopter_lifts_a_trailer_as_any_other_load(server):
    trailer = server.vehicles.spawn("trailer")
    helicopter = server.vehicles.spawn("helicopter", position=(0, 2, 0))
    assert server.vehicles.tow(helicopter, trailer)
    drive(server, helicopter, 4, lift=1)
    assert trailer.position.y == pytest.approx(helicopter.position.y - 2)
    assert trailer.position.y > 10
