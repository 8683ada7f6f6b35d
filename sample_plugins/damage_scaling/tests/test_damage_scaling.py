from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def test_damage_is_halved_by_default(server):
    server.plugins.load(PLUGIN)
    car = server.vehicles.spawn("sedan", health=500)

    server.vehicles.damage(car, 100)
    assert car.health == 450


def test_origin_and_kind_multiply(server):
    server.plugins.load(PLUGIN, {"factor": 1, "by_origin.bullet": 3, "by_kind.Truck": 0.5})
    car, truck = server.vehicles.spawn("sedan"), server.vehicles.spawn("truck", position=(9, 0, 0))

    assert server.vehicles.damage(car, 10, origin="bullet").event.amount == 30
    assert server.vehicles.damage(truck, 10, origin="bullet").event.amount == 15
    assert server.vehicles.damage(car, 10, origin="punch").event.amount == 10


def test_repairs_have_their_own_factor(server):
    server.plugins.load(PLUGIN, {"repair_factor": 2})
    car = server.vehicles.spawn("sedan", health=500)

    server.vehicles.repair(car, 100)
    assert car.health == 700
