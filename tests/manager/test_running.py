import pytest


def drive(server, vehicles, seconds, steer=0.0):
    for _ in range(seconds * 4):
        server.vehicles.set_inputs(vehicles, steer=steer, drive=1)
        server.tick(5)


def test_fuel_burns_while_the_drivers_seat_is_taken(server, car, ada):
    server.vehicles.enter(car, ada, seat=1)
    server.advance(5)
    assert car.fuel == 1000
    server.vehicles.swap(ada, 0)
    server.advance(20)
    server.vehicles.exit(ada)
    server.advance(5)
    assert car.fuel == 1000 - 41


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
@pytest.mark.parametrize("lack", [{"fuel": 0}, {"health": 0}, {"battery": 0}, {"battery": 1}])
def test_no_fuel_health_or_charge_means_no_drive(server, kind, lack):
    car = server.vehicles.spawn(kind, **lack)
    drive(server, [car], 2)
    assert abs(car.position.z) < 0.05


def test_a_car_runs_dry_and_goes_on_once_refuelled(server):
    car = server.vehicles.spawn("sedan", fuel=2)
    drive(server, [car], 15)
    assert (car.fuel, car.speed) == (0, 0)
    server.vehicles.refuel(car, 100)
    drive(server, [car], 1)
    assert car.speed > 2


def test_pedals_need_nothing_and_motors_need_only_charge(server, define):
    define("bike", 'power = "stamina"')
    define("cart", 'power = "battery"\n[battery]\ndriving = "burn"')
    bike = server.vehicles.spawn("bike", fuel=0, battery=0)
    cart = server.vehicles.spawn("cart", position=(9, 0, 0), fuel=0, battery=500)
    drive(server, [bike, cart], 2)
    assert min(bike.speed, cart.speed) > 2 and cart.battery == 460


def test_lost_tires_change_the_handling(server):
    whole = server.vehicles.spawn("sedan")
    flat = server.vehicles.spawn("sedan", position=(50, 0, 0), tires=0b0011)
    drive(server, [whole, flat], 6)
    assert 0 < flat.speed < 0.9 * whole.speed


def test_drains_do_not_add_up_and_charging_beats_them(server, ada):
    car = server.vehicles.spawn("police", battery=5000, headlights=True, sirens=True)
    server.advance(5)
    assert car.battery == 4900
    server.vehicles.enter(car, ada)
    server.advance(10)
    assert car.battery == 5100


def test_lights_left_on_flatten_the_battery_and_go_out(server, puppet):
    car = server.vehicles.spawn("sedan", battery=30, headlights=True)
    server.advance(3)
    assert (car.battery, car.headlights) == (1, False)
    assert [(e.switch, e.on) for e in puppet.events("on_switch")] == [("headlights", False)]
    assert "flat" in server.vehicles.switch(car, "headlights", True).reason
    assert "flat" in server.vehicles.horn(car).reason
    server.vehicles.set_battery(car, 900)
    assert server.vehicles.horn(car)


def test_switches_are_the_drivers_and_the_kind_must_have_them(server, car, ada):
    switch = server.vehicles.switch
    assert "driver" in switch(car, "headlights", True, player=ada).reason
    server.vehicles.enter(car, ada)
    assert switch(car, "headlights", True, player=ada) and car.headlights
    assert "already" in switch(car, "headlights", True, player=ada).reason
    assert "no sirens" in switch(car, "sirens", True, player=ada).reason
    assert "no blimp" in switch(car, "blimp", True, player=ada).reason
    assert switch(server.vehicles.spawn("blimp", position=(50, 0, 0)), "blimp", True)


def test_paint_and_skins_need_the_lock_and_a_change(server, ada, bob, puppet):
    car = server.vehicles.spawn("sedan", owner=ada)
    assert "locked" in server.vehicles.paint(car, "#112233", player=bob).reason
    assert "locked" in server.vehicles.set_skin(car, 5, player=bob).reason
    puppet.sets("before_paint", color="ABCDEF")
    puppet.sets("before_skin", mythic=2)
    assert server.vehicles.paint(car, "#112233", player=ada)
    assert server.vehicles.set_skin(car, 5, player=ada)
    assert (car.paint, car.skin, car.mythic) == ("#abcdef", 5, 2)
    assert "already" in server.vehicles.paint(car, "#abcdef").reason


def test_idle_time_runs_from_the_last_entry_or_damage_but_not_decay(server, car, ada):
    server.advance(2)
    server.vehicles.damage(car, 1, origin="vehicle_decay")
    assert car.idle_seconds == 2
    server.vehicles.damage(car, 1)
    assert car.idle_seconds == 0
    server.vehicles.enter(car, ada)
    server.advance(2)
    server.vehicles.exit(ada)
    server.advance(1)
    assert car.idle_seconds == 1


def test_towing_is_checked(server, car, ada):
    tow = server.vehicles.tow
    truck = server.vehicles.spawn("truck", position=(0, 0, 20))
    assert "no tow hook" in tow(car, truck).reason
    assert "can't be towed" in tow(truck, truck).reason
    assert "driver" in tow(truck, car, player=ada).reason
    server.vehicles.enter(car, ada)
    assert "Someone is in" in tow(truck, car).reason
    server.vehicles.exit(ada)
    assert "too far" in tow(truck, car).reason
    server.vehicles.teleport(truck, (0, 0, 7))
    assert tow(truck, car)
    assert "in use" in tow(truck, car).reason
    assert "towed" in server.vehicles.enter(car, ada, force=True).reason


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_load_follows_across_a_restart_until_it_is_let_go(start, kind):
    server = start()
    truck = server.vehicles.spawn("truck", position=(0, 0, 7))
    assert server.vehicles.tow(truck, server.vehicles.spawn(kind))
    server = start()
    truck, car = server.vehicles
    drive(server, [truck], 3)
    assert truck.position.z > 15 and truck.position.z - car.position.z == pytest.approx(7)
    assert server.vehicles.release(truck) is car
    drive(server, [truck], 3)
    assert car.towed_by is None and truck.position.z - car.position.z > 10


def test_a_tower_that_is_destroyed_frees_its_load(server, car, ada):
    truck = server.vehicles.spawn("truck", position=(0, 0, 7))
    server.vehicles.tow(truck, car)
    server.vehicles.destroy(truck)
    assert car.towed_by is None and server.vehicles.enter(car, ada)
