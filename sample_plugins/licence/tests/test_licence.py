from pathlib import Path

PLUGIN = Path(__file__).parents[1]


def test_without_a_licence_a_player_may_ride_but_not_drive(server):
    server.plugins.load(PLUGIN)
    ada, car = server.players.join("ada"), server.vehicles.spawn("sedan")

    assert server.vehicles.enter(car, ada).cancelled_by == "licence"
    assert server.vehicles.enter(car, ada, seat=1)
    assert server.vehicles.swap(ada, 0).reason == "You have no licence to drive the sedan."

    server.permissions.grant(ada, "licence.drive.sedan")
    assert server.vehicles.swap(ada, 0)


def test_the_owner_may_have_the_unlicensed_moved_to_a_passenger_seat(server):
    server.plugins.load(PLUGIN)
    server.plugins.configure("licence", {"move_to_passenger_seat": True})
    ada, car = server.players.join("ada"), server.vehicles.spawn("sedan")

    assert server.vehicles.enter(car, ada)
    assert ada.seat == 1
    assert "ride as a passenger" in ada.messages[-1]


def test_a_free_kind_needs_none_and_a_single_seat_is_refused(server):
    server.plugins.load(PLUGIN)
    ada, kart = server.players.join("ada"), server.vehicles.spawn("kart")
    assert server.vehicles.enter(kart, ada).event.seat == 0
    server.vehicles.exit(ada)

    server.plugins.configure("licence", {"free_kinds": [], "move_to_passenger_seat": True})
    assert server.vehicles.enter(kart, ada).cancelled_by == "licence"


def test_a_driver_with_passengers_cannot_jump_out_at_speed(server):
    server.plugins.load(PLUGIN)
    server.permissions.grant("group:default", "licence.drive.*")
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan")
    server.vehicles.enter(car, ada)
    server.vehicles.enter(car, bob)
    server.vehicles.set_velocity(car, (0, 0, 10))

    assert server.vehicles.exit(ada).cancelled_by == "licence"
    assert server.vehicles.exit(bob)
    assert server.vehicles.exit(ada)
