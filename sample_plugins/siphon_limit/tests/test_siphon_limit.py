from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def test_a_player_gets_a_share_in_each_period(server):
    server.plugins.load(PLUGIN, {"period_seconds": 2})
    bob, car = server.players.join("bob"), server.vehicles.spawn("sedan", fuel=500)

    assert server.vehicles.siphon(car, bob, 70).event.amount == 70
    assert server.vehicles.siphon(car, bob, 70).event.amount == 30
    server.plugins.reload("siphon_limit")
    assert server.vehicles.siphon(car, bob, 1).reason.endswith("Try again in 2 s.")

    server.advance(2)
    assert server.vehicles.siphon(car, bob, 500).event.amount == 100
    assert car.fuel == 300


def test_only_what_was_really_drawn_counts(server):
    server.plugins.load(PLUGIN)
    bob, car = server.players.join("bob"), server.vehicles.spawn("sedan", fuel=10)
    server.vehicles.siphon(car, bob, 100)
    server.vehicles.refuel(car, 500)

    assert server.vehicles.siphon(car, bob, 100).event.amount == 90


def test_owners_are_free_and_a_players_own_limit_counts(server):
    server.plugins.load(PLUGIN)
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan", owner=ada, locked=False)
    server.permissions.set_limit(bob, "siphon_limit.fuel", 250)

    assert server.vehicles.siphon(car, ada, 400).event.amount == 400
    assert server.vehicles.siphon(car, bob, 400).event.amount == 250
