def test_the_driver_locks_and_becomes_the_owner_even_on_unlocking(server, car, ada, bob):
    assert "not in a vehicle" in server.vehicles.toggle_lock(ada).reason
    server.players.set_group(ada, 7)
    server.vehicles.enter(car, ada)
    server.vehicles.enter(car, bob)
    assert "driver" in server.vehicles.toggle_lock(bob).reason
    assert server.vehicles.toggle_lock(ada).event.locked
    assert (car.locked, car.owner, car.group) == (True, ada, 7)
    server.vehicles.exit(ada)
    server.vehicles.swap(bob, 0)
    assert server.vehicles.toggle_lock(bob)
    assert (car.locked, car.owner, car.group) == (False, bob, None)
    assert (server.vehicles.owned_by(ada), server.vehicles.owned_by(bob)) == ([], [car])


def test_some_kinds_have_no_lock(server, define, ada):
    define("bike", "can_be_locked = false")
    bike = server.vehicles.spawn("bike", owner=ada)
    server.vehicles.enter(bike, ada)
    assert "no lock" in server.vehicles.toggle_lock(ada).reason and not bike.locked


def test_only_an_empty_locked_vehicle_can_be_picked(server, ada, bob):
    car = server.vehicles.spawn("sedan", owner=ada, group="red")
    server.vehicles.enter(car, ada)
    assert "Someone is in" in server.vehicles.lockpick(car, bob).reason
    server.vehicles.exit(ada)
    assert server.vehicles.lockpick(car, bob)
    assert (car.locked, car.owner, car.group) == (False, None, None)
    assert "not locked" in server.vehicles.lockpick(car, bob).reason


def test_a_carjack_really_shoves_an_empty_vehicle(server, car, ada, bob):
    server.vehicles.enter(car, bob, seat=3)
    assert "Someone is in" in server.vehicles.carjack(car, ada).reason
    server.vehicles.exit(bob)
    event = server.vehicles.carjack(car, ada).event
    assert 480 <= event.force.y <= 544 and max(map(abs, event.torque)) <= 64
    server.tick(3)
    assert car.position.y > 0.1
    server.advance(10)
    assert car.position.y == 0 and car.asleep


def test_plugins_see_the_kinds_multiplier_and_may_redirect_the_shove(server, ada, puppet):
    truck = server.vehicles.spawn("truck")
    puppet.sets("before_carjack", force=(0, 0, -2000))
    outcome = server.vehicles.carjack(truck, ada, force=(0, 0, 100), torque=(0, 0, 0))
    assert outcome.trace[0].changes == {"force": ((0, 0, 300), (0, 0, -2000))}
    server.tick(10)
    assert truck.position.z < 0


def test_siphoning_is_checked_in_order(server, ada, bob):
    car = server.vehicles.spawn("sedan", owner=bob, fuel=0)
    server.vehicles.enter(car, bob)
    for reason, mend in [
        ("locked", lambda: server.vehicles.toggle_lock(bob)),
        ("empty", lambda: server.vehicles.refuel(car, 50)),
        ("driving", lambda: server.vehicles.exit(bob)),
    ]:
        assert reason in server.vehicles.siphon(car, ada, 20).reason
        mend()
    assert server.vehicles.siphon(car, ada, 20) and car.fuel == 30


def test_fuel_is_clamped_to_the_tank_after_plugins(server, ada, puppet):
    car = server.vehicles.spawn("sedan", fuel=400)
    puppet.sets("before_siphon", amount=5000)
    puppet.sets("before_refuel", amount=5000)
    assert (server.vehicles.siphon(car, ada, 1).event.amount, car.fuel) == (400, 0)
    assert (server.vehicles.refuel(car, 1).event.amount, car.fuel) == (1000, 1000)
    assert "full" in server.vehicles.refuel(car, 1).reason
