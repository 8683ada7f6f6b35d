import math

import pytest

from motorpool.assets.catalog import Catalog
from support.rigs import HATCH, Car, hatch, kind_of

NO_AIDS = "[dynamics.aids]\ntraction_control = false\nabs = false\n"
REAR = HATCH.replace("driven = true\n", "") + "driven = true\n"
MANUAL = '[dynamics.gearbox]\ntype = "manual"\n[dynamics.clutch]\ntype = "disc"\n'
ELECTRIC = "[dynamics.motor]\nmax_torque = 250\nmax_power = 90000\n"


def rpm(car):
    return car.gauge("engine_rpm") / 1000


@pytest.mark.parametrize(
    ("text", "driven"),
    [(HATCH, [0, 1]), (REAR, [2, 3]), (HATCH + "driven = true", [0, 1, 2, 3])],
    ids=["front", "rear", "all"],
)
def test_the_driven_axles_get_the_torque(text, driven):
    car = Car(kind_of(text)).drive(2, drive=1)
    assert [wheel.index for wheel in car.wheels if wheel.drive_torque > 50] == driven
    assert [wheel.index for wheel in car.wheels if wheel.driven] == driven


@pytest.mark.parametrize("tables", ["", MANUAL], ids=["automatic", "manual"])
def test_it_shifts_up_through_every_gear_and_down_again(tables):
    car = Car(hatch(tables))
    gears = [car.drive(0.25, drive=1).gauge("gearbox_gear") for _ in range(140)]
    assert gears == sorted(gears)
    assert set(gears) == {1, 2, 3, 4, 5}
    assert car.wait(120).drive(0.5, drive=1).gauge("gearbox_gear") == 1


def test_the_engine_idles_follows_its_curve_and_stops_at_the_limiter():
    car = Car(hatch("[dynamics.engine]\ntorque_curve = [[1000, 100], [4000, 220], [6000, 160]]"))
    bus = car.dynamics.data
    bus["input", "automatic_gear"] = 3
    assert rpm(car.wait(1)) == pytest.approx(1000, abs=1)
    bus["input", "throttle"] = 10_000
    car.wait(0.15)
    assert car.gauge("engine_torque") / 1000 == pytest.approx(60 + 0.04 * rpm(car), rel=0.02)
    assert rpm(car.wait(3)) == pytest.approx(6000, rel=0.015)
    assert car.speed < 1e-6


def test_the_engine_turns_at_the_wheels_speed_times_the_ratios():
    tables = "[dynamics]\nfinal_drive = 4\n[dynamics.gearbox]\nratios = [1.5]"
    car = Car(hatch(tables), speed=20).cruise(3, 20)
    assert rpm(car) == pytest.approx(car.wheels[0].angular_velocity * 6 * 30 / math.pi, rel=1e-3)


def test_a_dumped_clutch_stalls_the_engine_and_the_key_restarts_it():
    car = Car(hatch(MANUAL + "[dynamics.engine]\ncan_stall = true"))
    bus = car.dynamics.data
    bus["input", "automatic_gear"], bus["input", "manual_gear"] = 0, 3
    assert car.wait(1).gauge("engine_stalled")
    bus["input", "clutch"], bus["input", "key"] = 10_000, 1
    assert rpm(car.wait(1)) == pytest.approx(900, abs=1)


def test_a_converter_multiplies_torque_while_it_slips():
    def pull(ratio):
        tables = NO_AIDS + f"[dynamics.clutch]\nstall_ratio = {ratio}"
        return Car(hatch(tables)).drive(0.5, drive=0.3).speed

    assert pull(2) > 1.4 * pull(1)


def test_park_holds_the_driven_wheels():
    car = Car(hatch("[dynamics.brakes]\nauto_hold = false"), speed=1.5)
    car.dynamics.data["input", "automatic_gear"] = 1
    assert car.wait(2).position.z < 0.5


def test_each_differential_moves_more_torque_to_the_wheel_that_grips():
    def pull(kind):
        car = Car(hatch(NO_AIDS + f'[dynamics.differential]\ntype = "{kind}"'))
        car.dynamics.set_wheel_tire_friction_multiplier(0, 0.02)
        return car.drive(2, drive=0.6)

    free, viscous, limited, locked = map(pull, ("open", "viscous", "limited_slip", "locked"))
    assert 2 * free.speed < limited.speed < locked.speed
    assert 2 * free.speed < viscous.speed
    assert locked.wheels[0].angular_velocity == pytest.approx(
        locked.wheels[1].angular_velocity, rel=0.01
    )


def test_an_electric_motor_holds_its_torque_and_then_its_power():
    car = Car(hatch(ELECTRIC)).drive(1, drive=1)
    assert car.gauge("engine_torque") / 1000 == pytest.approx(250, rel=0.01)
    assert car.drive(10, drive=1).gauge("engine_power") / 1000 == pytest.approx(90, rel=0.02)
    assert car.wait(1).gauge("engine_torque") < 0
    assert car.drive(10, drive=-1).forward_speed < -7


def test_abs_keeps_the_wheels_turning_and_stops_sooner():
    def stop(tables):
        car = Car(hatch(tables + "[dynamics.brakes]\ntorque = 20000"), speed=30).drive(1, drive=-1)
        return car.wheels[0].angular_velocity, car.gauge("abs_engaged"), car.speed

    (locked, off, sliding), (turning, on, gripping) = stop(NO_AIDS), stop("")
    assert (locked, off, on) == (0, 0, 1)
    assert turning > 40
    assert gripping < sliding - 1


def test_traction_control_holds_wheelspin_near_the_peak():
    def spin(tables):
        car = Car(hatch(tables))
        car.sim.set_multipliers(car.slot, grip=0.2)
        return car.drive(3, drive=1).wheels[0].tire_slip.ahead, car.gauge("tcs_engaged")

    assert spin(NO_AIDS)[0] > 8
    assert spin("") == (pytest.approx(0.8, abs=0.7), 1)


def test_ackermann_steering_points_both_wheels_at_one_centre():
    left, right = Car(hatch("[dynamics]\nackermann = 1")).drive(1, steer=1).wheels[:2]
    spread = 1 / math.tan(left.steer_angle) - 1 / math.tan(right.steer_angle)
    assert spread == pytest.approx(1.4 / 2.57)


def test_without_power_it_brakes_but_does_not_drive():
    car = Car(hatch(), speed=10)
    car.sim.set_powered(car.slot, False)
    assert car.drive(3, drive=-1).drive(2, drive=1).speed < 0.01
    assert car.gauge("engine_working") == rpm(car) == 0


def test_a_geared_unturned_asset_drives_on_its_own_ratios():
    asset = """Type Vehicle
ID 9001
Speed_Max 20
EngineIdleRPM 1000
EngineMaxRPM 7000
ForwardGearRatios
[
20
12
8
]
"""
    kind = Catalog({"vehicles/Rally/Rally.dat": asset.encode()}).resolve("Rally").kind
    assert (kind.model, kind.dynamics.gearbox.ratios) == ("dynamics", (20, 12, 8))
    car = Car(kind).drive(30, drive=1)
    assert car.speed == pytest.approx(25, abs=0.6)
    assert car.gauge("gearbox_gear") == 3


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ("[dynamics]\nsubsteps = 21", "20"),
        ("[dynamics.gearbx]\nratios = [1]", "gearbox"),
        ("[dynamics.gearbox]\nratios = [1, 2]", "must fall"),
        ("[dynamics.engine]\ntorque_curve = [[4000, 1], [2000, 1]]", "go up in rpm"),
        ("[dynamics.tire]\npeak_friction = 0.5", "Lower those too"),
        ("[dynamics]\ndrag = nan", "drag"),
    ],
)
def test_a_wrong_table_is_named(tables, complaint):
    [problem] = Catalog({"vehicles/car.toml": (HATCH + tables).encode()}).problems
    assert "vehicles/car.toml:" in str(problem)
    assert complaint in str(problem)
