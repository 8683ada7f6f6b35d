from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def test_only_the_owner_may_carjack(server):
    server.plugins.load(PLUGIN)
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan", owner=ada)

    refusal = server.vehicles.carjack(car, bob)
    assert refusal.cancelled_by == "owner_carjack"
    assert refusal.reason == "Only ada may carjack this vehicle."
    assert server.vehicles.carjack(car, ada)


def test_anyone_may_carjack_a_vehicle_with_no_owner(server):
    server.plugins.load(PLUGIN)
    assert server.vehicles.carjack(server.vehicles.spawn("sedan"), server.players.join("bob"))


def test_the_group_may_unless_the_server_says_no(server):
    server.plugins.load(PLUGIN)
    ada, bob = server.players.join("ada", group="red"), server.players.join("bob", group="red")
    car = server.vehicles.spawn("sedan", owner=ada)
    assert server.vehicles.carjack(car, bob)

    server.plugins.configure("owner_carjack", {"allow_group": False})
    assert not server.vehicles.carjack(car, bob)


def test_a_permission_lifts_the_rule(server):
    server.plugins.load(PLUGIN)
    ada, bob = server.players.join("ada"), server.players.join("bob", language="de")
    car = server.vehicles.spawn("sedan", owner=ada)
    assert server.vehicles.carjack(car, bob).reason.startswith("Nur ada")

    server.permissions.grant(bob, "owner_carjack.bypass")
    assert server.vehicles.carjack(car, bob)
