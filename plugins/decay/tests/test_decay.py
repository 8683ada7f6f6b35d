from motorpool import Server

QUICK = {"decay_time": 10, "decay_damage_per_second": 2.5}


def natural(server, x=0, health=1000):
    return server.vehicles.spawn("sedan", position=(x, 0, 0), natural=True, health=health)


def test_only_a_neglected_natural_vehicle_decays(server):
    server.plugins.configure("decay", QUICK)
    neglected, occupied = natural(server), natural(server, 5)
    bought = server.vehicles.spawn("sedan", position=(20, 0, 0))
    server.vehicles.enter(occupied, server.players.join("ada"))

    server.advance(10)
    assert neglected.health == 1000
    server.advance(10)
    assert (neglected.health, occupied.health, bought.health) == (975, 1000, 1000)


def test_using_it_starts_the_wait_again(server):
    server.plugins.configure("decay", QUICK)
    car, ada = natural(server), server.players.join("ada")
    server.advance(12)
    server.vehicles.enter(car, ada)
    server.vehicles.exit(ada)
    server.advance(10)

    assert car.health == 995


def test_fractions_add_up_through_a_restart(tmp_path):
    with Server(tmp_path) as server:
        server.plugins.configure("decay", {"decay_time": 10})
        car = natural(server).id
        server.advance(25)
    with Server(tmp_path) as server:
        server.advance(15)
        assert server.vehicles.get(car).health == 997


def test_a_large_fleet_rots_away_to_wrecks(server):
    server.plugins.configure("decay", QUICK)
    cars = [natural(server, 20 * n, health=2) for n in range(300)]
    server.advance(11.5)

    assert all(car.exploded for car in cars)


def test_a_decay_time_of_zero_turns_it_off(server):
    server.plugins.configure("decay", {**QUICK, "decay_time": 0})
    car = natural(server)
    server.advance(30)

    assert car.health == 1000
