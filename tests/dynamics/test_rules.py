"""Dynamics vehicles under the manager's rules: impacts, fuel, tires, jacks and the controller."""

import pytest

from motorpool import MotorpoolError, Server
from support.plugins import run_plugin, write
from support.rigs import drive, on_its

WALL = "[[zones.main.boxes]]\ncenter = [0, 1, 30]\nsize = [400, 2, 0.05]"
LISTENER = """
@hookimpl
def on_impact(event, ctx):
    heard = event.vehicle.id, event.what, event.speed, event.position.z, event.hard
    ctx.state.setdefault("impacts", []).append(heard)
"""


@pytest.fixture
def walled(tmp_path):
    write(tmp_path / "motorpool.toml", WALL)
    with Server(tmp_path, seed=1) as server:
        yield server


@pytest.fixture
def car(server):
    return server.vehicles.spawn("coupe")


def uprightness(vehicle):
    x, _, z, _ = vehicle.rotation
    return 1 - 2 * (x * x + z * z)


def test_a_head_on_crash_is_an_impact_on_the_nose(walled):
    ctx, car = run_plugin(walled, "listener", LISTENER), walled.vehicles.spawn("coupe")
    while "impacts" not in ctx.state and walled.now < 9:
        before = car.speed
        drive(walled, car, 0.05, drive=1)

    [(number, what, speed, ahead, hard)] = ctx.state["impacts"]
    assert (number, what, hard) == (car.id, "wall", True)
    assert speed == pytest.approx(before, abs=0.5)
    assert ahead > 1


def test_a_scrape_is_drag_and_no_impact(walled):
    ctx = run_plugin(walled, "listener", LISTENER)
    car = walled.vehicles.spawn("coupe", position=(-100, 0, 26), yaw=1.45)
    drags = []
    for _ in range(100):
        drive(walled, car, 0.05, drive=1)
        drags.append(car.dynamics.body_drag)
    assert any(drags)
    assert "impacts" not in ctx.state


def test_a_planar_car_and_a_fall_are_impacts_too(server, car):
    ctx = run_plugin(server, "listener", LISTENER)
    sedan = server.vehicles.spawn("sedan", position=(0, 0, -20))
    dropped = server.vehicles.spawn("coupe", position=(50, 4, 0), rotation=on_its("roof"))
    drive(server, sedan, 4, drive=1)
    struck = {(number, what) for number, what, *_ in ctx.state["impacts"]}
    assert struck == {(car.id, "vehicle"), (dropped.id, "ground")}


def test_fuel_goes_with_the_engines_work(server):
    cars = [server.vehicles.spawn("coupe", position=(20 * n, 0, 0)) for n in range(4)]
    parked, idling, gentle, hard = cars
    server.vehicles.enter(idling, server.players.join("ada", position=idling.position))
    for _ in range(400):
        server.vehicles.set_input(gentle, steer=0, drive=0.3)
        server.vehicles.set_input(hard, steer=0, drive=1)
        server.tick()

    used = [1000 - each.fuel for each in cars]
    full_rate = 20 * parked.kind.fuel_burn_rate
    assert 0 == used[0] < used[1] < used[2] < used[3] <= full_rate + 1
    assert used[1] == pytest.approx(0.2 * full_rate, abs=1)


def test_the_bus_burns_fuel_too_and_a_dry_tank_stops_the_engine(server):
    car = server.vehicles.spawn("coupe", fuel=2)
    car.dynamics.data["input", "throttle"] = 10_000
    server.advance(4)
    coasting = car.speed
    server.advance(1)
    assert (car.fuel, car.dynamics.data["vehicle", "engine_working"]) == (0, 0)
    assert 0 < car.speed < coasting

    server.vehicles.refuel(car, 100)
    server.advance(1)
    assert car.speed > coasting


def test_a_shot_tire_shrinks_and_drags_and_is_saved(tmp_path):
    with Server(tmp_path) as server:
        car, sound = (server.vehicles.spawn("coupe", position=(x, 0, 0)) for x in (0, 20))
        whole, speeds = car.wheels[0].radius, []
        assert server.vehicles.damage_tire(car, 0)
        for each in (car, sound):
            drive(server, each, 4, drive=0.5)
            speeds.append(each.speed)
        assert speeds[0] < 0.95 * speeds[1]
    with Server(tmp_path) as server:
        [flat, *others] = server.vehicles.get(car.id).wheels
        assert (flat.intact, flat.radius) == (False, pytest.approx(0.8 * whole))
        assert all(wheel.intact and wheel.radius == whole for wheel in others)


@pytest.mark.parametrize("side", ["roof", "left", "right"])
def test_a_carjack_rights_an_overturned_car(server, side):
    car = server.vehicles.spawn("coupe", position=(0, 2, 0), rotation=on_its(side))
    server.advance(4)
    assert uprightness(car) < 0.2

    assert server.vehicles.carjack(car, server.players.join("ada"))
    server.advance(5)
    assert uprightness(car) > 0.99
    assert all(wheel.grounded for wheel in car.wheels)


def test_wheels_tell_of_a_turn(server, car):
    drive(server, car, 4, steer=0.5, drive=0.5)
    outer, inner, *rear = car.wheels
    assert car.wheels == car.dynamics.wheel_state
    assert inner.steer_angle > outer.steer_angle > 0
    assert outer.suspension_load > inner.suspension_load
    assert outer.tire_force.side > 0 < car.dynamics.local_acceleration.x
    assert all(wheel.drive_torque > 0 and not wheel.steerable for wheel in rear)


def test_pause_step_and_reposition(server, car):
    drive(server, car, 2, drive=1)
    car.dynamics.paused = True
    was, speed = car.position.z, car.dynamics.speed
    server.tick(5)
    assert car.position.z == was

    car.dynamics.single_step()
    assert car.position.z - was == pytest.approx(speed * car.dynamics.step_seconds, rel=0.02)

    car.dynamics.paused = False
    car.dynamics.reposition((100, 0, 0), (0, 0, 0, 1))
    assert (list(server.vehicles.near((100, 0, 0), 1)), car.speed) == ([car], 0)


def test_a_restored_state_repeats_exactly_but_mends_no_tire(server, car):
    drive(server, car, 2, steer=0.3, drive=1)
    state, ends = car.dynamics.get_state(), []
    for _ in range(2):
        car.dynamics.set_state(state)
        drive(server, car, 1, steer=-1, drive=1)
        ends.append((car.position, car.rotation, car.wheels))
    assert ends[0] == ends[1]

    server.vehicles.damage_tire(car, 2)
    car.dynamics.set_state(state)
    assert not car.wheels[2].intact


def test_on_load_may_not_drive_a_car(server, car):
    code = f"""
    @hookimpl
    def on_load(ctx):
        try:
            ctx.vehicles.get({car.id}).dynamics.data["input", "throttle"] = 10_000
        except MotorpoolError as error:
            ctx.state["refusal"] = str(error)
    """
    assert "on_load" in run_plugin(server, "early", code).state["refusal"]


def test_a_destroyed_car_has_no_controller(server, car):
    server.vehicles.destroy(car)
    with pytest.raises(MotorpoolError):
        _ = car.dynamics
