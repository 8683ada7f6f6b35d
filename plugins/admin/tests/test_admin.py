import pytest

from motorpool import CommandError


def test_commands_need_their_permission(server):
    ada = server.players.join("ada", position=(50, 0, 50))
    with pytest.raises(CommandError, match=r"admin\.spawn"):
        server.execute("spawn sedan", ada)

    server.permissions.grant(ada, "admin.spawn")

    assert server.execute("spawn sedan", ada) == "Spawned sedan #1 at 50 0 55."
    with pytest.raises(CommandError, match=r"admin\.destroy"):
        server.execute("destroy this", ada)


def test_vehicles_go_where_they_are_told_or_else_where_there_is_room(server):
    for line in ("spawn kart 30 40", "spawn blimp 1 20 3", "spawn truck", "spawn truck"):
        server.execute(line)
    kart, blimp, *trucks = server.vehicles
    server.execute("teleport 1 -30 -40")
    assert (kart.position, blimp.position) == ((-30, 0, -40), (1, 20, 3))

    server.advance(1)
    assert all(truck.asleep for truck in trucks) and trucks[0].position != trucks[1].position


def test_repair_and_refuel_give_an_amount_or_everything(server):
    car = server.vehicles.spawn("sedan", health=100, fuel=100, battery=0)
    server.vehicles.damage_tire(car, 2)

    assert server.execute("repair 1 50") == "Repaired sedan #1: 150/1000 health."
    assert server.execute("refuel 1 50") == "Refuelled sedan #1: 150/1000 fuel."
    server.execute("repair 1")
    server.execute("refuel 1")
    assert (car.health, car.fuel, car.battery, all(car.tires)) == (1000, 1000, 10_000, True)


def test_eject_unlock_and_list(server):
    ada = server.players.join("ada")
    car = server.vehicles.spawn("sedan", owner=ada)
    server.vehicles.enter(car, ada)
    assert server.execute("list").endswith("1000 fuel, locked, owned by ada, driven by ada")

    server.execute("eject ada")
    server.execute("unlock 1")

    assert (
        server.execute("list") == "sedan #1 in main at 0 0 0: 1000 health, 1000 fuel, owned by ada"
    )


def test_a_long_list_comes_in_pages(server):
    for n in range(25):
        server.vehicles.spawn("kart" if n else "truck", position=(9 * n, 0, 0))

    assert server.execute("list 2").splitlines()[5:] == ["Page 2 of 2."]
    assert server.execute("list 1 truck").startswith("truck #1 ")


def test_destroying_everything_takes_a_yes(server):
    for _ in range(3):
        server.execute("spawn sedan")

    assert server.execute("destroy 2") == "Destroyed sedan #2."
    with pytest.raises(CommandError, match="destroy all yes"):
        server.execute("destroy all")
    assert server.execute("destroy all yes") == "Vehicles destroyed: 2."


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("spawn sedna", 'Did you mean "sedan"'),
        ("spawn sedan 5", "two numbers or three"),
        ("spawn sedan 1e300 0", "x must be"),
        ("spawn sedan 0 0 0 moon", "moon"),
        ("teleport 1", "Say where"),
        ("repair 1 -5", "amount"),
        ("refuel 1", "The tank is full"),
        ("unlock 1", "not locked"),
        ("destroy 9", "no vehicle"),
        ("list 0", "no page 0"),
    ],
)
def test_a_slip_gets_advice_and_changes_nothing(server, line, advice):
    server.vehicles.spawn("sedan")

    with pytest.raises(CommandError, match=advice):
        server.execute(line)
    assert (len(server.vehicles), server.plugins["admin"].error) == (1, None)
