"""What `vehicle.dynamics` reads and does."""

import math

import pytest

from motorpool.common.errors import MotorpoolError
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.sheet import read_dials
from support.rigs import Car, G, built_in, hatch
from support.yard import CAR


def test_the_bus_drives_a_car_that_has_no_other_input():
    car = Car(hatch())
    car.dynamics.data["input", "throttle"] = 99_999
    car.dynamics.data["input", "steer"] = -1000
    assert car.dynamics.data["input", "throttle"] == 10_000
    assert car.wait(3).gauge("speed") == round(1000 * car.dynamics.speed) > 8000
    assert car.yaw < 0 < car.gauge("engine_fuel_rate")


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        (("input", "throtle"), 'Did you mean "throttle"'),
        (("inputs", "brake"), 'Did you mean "input"'),
        (("vehicle", "speed"), "do_update_data"),
        ("brake", "a channel and an id"),
    ],
)
def test_a_wrong_bus_address_is_named(address, complaint):
    with pytest.raises(MotorpoolError, match=complaint):
        Car(hatch()).dynamics.data[address] = 1


def test_accelerations_in_a_steady_turn():
    car = Car(hatch(), speed=20).cruise(10, 20, steer=0.05)
    sideways = car.speed * car.yaw_rate
    assert car.dynamics.local_acceleration.x == pytest.approx(sideways, rel=0.02)
    assert car.dynamics.local_angular_acceleration.y == pytest.approx(0, abs=1e-3)
    wheels = car.wheels
    assert sum(wheel.tire_force.side for wheel in wheels) == pytest.approx(
        1100 * sideways, rel=0.02
    )
    assert sum(wheel.normalized_load for wheel in wheels) == pytest.approx(4, rel=0.01)
    shifted = sum(wheel.suspension_load * (-1) ** wheel.index for wheel in wheels)
    assert shifted * 0.7 == pytest.approx(1100 * 0.55 * (sideways - G * car.roll), rel=0.03)
    assert wheels[0].suspension_compression > wheels[1].suspension_compression


def test_single_steps_of_a_paused_car_equal_running():
    running, stepped = (Car(hatch()).drive(2, 0.1, 1) for _ in "ab")
    stepped.dynamics.paused = True
    for _ in range(3):
        stepped.dynamics.single_step()
    stepped.dynamics.paused = False
    assert (stepped.position, stepped.wheels) == (running.wait(0.05).position, running.wheels)


def test_a_paused_car_stands_like_a_wall_and_resumes_at_its_speed():
    car = Car(hatch(), speed=10).wait(0.5)
    place, speed = car.position, car.speed
    car.dynamics.paused = True
    rammer = Car(CAR, car.sim, at=(0, 0, -8), speed=20).wait(2)
    assert car.position == pytest.approx(place, abs=1e-6)
    assert rammer.position.z < place.z - 4
    car.dynamics.paused = False
    assert car.speed == speed
    with pytest.raises(MotorpoolError, match="paused = True"):
        car.dynamics.single_step()


def test_reposition_puts_it_down_at_rest():
    car = Car(hatch()).drive(3, drive=1).wait(1)
    car.dynamics.reposition((5, 0, 7), from_yaw(1))
    assert car.wait(2).position == pytest.approx((5, 0, 7), abs=0.01)
    assert car.yaw == pytest.approx(1, abs=1e-3)


def test_wheels_by_axle_and_their_radius_and_friction():
    car = Car(hatch())
    dynamics = car.dynamics
    assert (dynamics.get_axle_count(), dynamics.wheel_count) == (2, 4)
    assert [dynamics.get_wheel_index(1, side) for side in (0, 1, 99)] == [2, 3, 3]
    assert dynamics.get_wheel_local_position(2) == (-0.7, 0.32, -1.42)
    for index in range(4):
        dynamics.set_wheel_radius(index, 0.42)
    assert car.wait(4).position.y == pytest.approx(0.1, abs=0.003)

    for index in range(4):
        icy = {f"{point}_friction": 0.2 for point in ("adherent", "peak", "limit")}
        dynamics.set_wheel_tire_friction(index, **icy)
    assert dynamics.get_wheel_tire_friction(3).peak_friction == 0.2
    assert car.drive(2, drive=1).speed < 2 * 0.2 * G
    assert dynamics.get_wheel_adherent_slip(0) < dynamics.get_wheel_peak_slip(0)
    assert dynamics.get_wheel_angular_velocity_for_slip(2, 0) == pytest.approx(
        car.wheels[2].angular_velocity, rel=0.02
    )


def test_added_brake_torque_lasts_one_tick():
    car = Car(hatch(), speed=20).wait(0.1)
    car.dynamics.add_wheel_brake_torque(2, 300)
    assert [wheel.brake_torque for wheel in car.wait(0.05).wheels] == [0, 0, 300, 0]
    assert car.yaw_rate < 0
    assert car.wait(0.05).wheels[2].brake_torque == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda car: car.set_wheel_radius(4, 0.3),
        lambda car: car.set_wheel_radius(0, math.nan),
        lambda car: car.set_wheel_tire_friction(0, peak_frictoin=1),
        lambda car: car.set_wheel_tire_friction_multiplier(0, -1),
        lambda car: car.add_wheel_brake_torque(-1, 5),
        lambda car: car.get_wheel_index(2),
        lambda car: car.reposition((0, math.inf, 0), (0, 0, 0, 1)),
        lambda car: setattr(car, "solver_substeps", 21),
        lambda car: car.set_state("text"),
        lambda car: car.connect(),
    ],
)
def test_a_wrong_call_raises_and_changes_nothing(call):
    car = Car(hatch())
    before = car.sim.state_hash()
    with pytest.raises(MotorpoolError):
        call(car.dynamics)
    assert car.sim.state_hash() == before


@pytest.mark.parametrize(("criteria", "asleep"), [("strict", True), ("relaxed", False)])
def test_wheel_sleep_needs_half_of_the_wheels_or_all(criteria, asleep):
    car = Car(hatch(f'[[axles]]\n[dynamics]\nsleep_criteria = "{criteria}"'))
    for middle in (4, 5):
        car.dynamics.set_wheel_radius(middle, 0.05)
    assert not car.wait(4).wheels[5].grounded
    assert car.dynamics.wheels_asleep == asleep


def test_inhibiting_sleep_keeps_wheels_and_body_awake():
    car = Car(hatch())
    car.sim.dynamics.scripts.binding(car.slot).subscribe(
        "pre_dynamics_step", car.dynamics.inhibit_wheel_sleep
    )
    car.sim.wake(car.slot)
    assert not car.wait(3).is_asleep
    assert not car.dynamics.wheels_asleep


def test_the_solver_state_lists_wheels_and_then_blocks():
    state = Car(hatch()).drive(1, drive=1).dynamics.get_solver_state()
    assert (state.step, state.time) == (60, pytest.approx(1))
    names = ["Engine", "TorqueConverter", "Gearbox", "Differential"]
    assert [block.name for block in state.blocks[4:]] == names
    assert state.blocks[0].torque > state.blocks[4].torque > 0


def test_the_dials_of_a_driven_a_sleeping_and_a_planar_car():
    coupe = Car(built_in("coupe"))
    planar = Car(CAR, coupe.sim, at=(500, 0, 0))
    parked = Car(hatch(), coupe.sim, at=(900, 0, 0))
    coupe.drive(5, 0.3, 1)
    model = coupe.sim.dynamics
    driven, asleep, plain = (
        read_dials(model.pools.views, model.arrays.bodies[car.slot], car.slot)
        for car in (coupe, parked, planar)
    )
    rpm = pytest.approx(coupe.gauge("engine_rpm") / 1000, abs=0.01)
    assert driven[:2] == (coupe.gauge("gearbox_gear"), rpm) and 0 < driven[2] < 1
    assert asleep[1:] == (pytest.approx(900), 0) and plain == (0, 0, 0)
