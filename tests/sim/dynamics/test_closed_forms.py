import math

import pytest
from msgspec.structs import replace

from support.bodies import energy, sized
from support.rigs import HATCH, Car, G, built_in, hatch, kind_of, slope
from support.yard import Yard

LOSSLESS = "[dynamics]\ndrag = 0\n[dynamics.tire]\nrolling_resistance = 0\n"


def flat_curve(friction):
    points = "".join(f"{point}_friction = {friction}\n" for point in ("adherent", "peak", "limit"))
    return LOSSLESS + points


@pytest.mark.parametrize(("speed", "angle"), [(10, 0.05), (20, 0.03), (30, 0.015)])
def test_an_understeering_car_turns_as_the_bicycle_model_says(speed, angle):
    front, rear, mass, a, b = 70_000, 105_000, 1100, 1.15, 1.42
    kind = kind_of(HATCH.replace("130000", str(front)))
    gradient = mass / (a + b) * (b / front - a / rear)
    car = Car(kind, speed=speed).cruise(15, speed, angle / 0.6)
    assert gradient > 0.003
    assert car.yaw_rate == pytest.approx(speed * angle / (a + b + gradient * speed**2), rel=0.03)


@pytest.mark.parametrize("aid", ["true", "false"])
@pytest.mark.parametrize("friction", [0.3, 0.9])
@pytest.mark.parametrize("speed", [15, 30])
def test_braking_distance(speed, friction, aid):
    car = Car(hatch(flat_curve(friction) + f"[dynamics.aids]\nabs = {aid}"), speed=speed)
    while car.forward_speed > 0.6:
        car.drive(0.05, drive=-1)
    assert car.drive(1).position.z == pytest.approx(speed**2 / (2 * friction * G), rel=0.05)


def test_static_loads_follow_the_lever_rule():
    car = Car(hatch(), at=(0, 0.3, 0))
    car.sim.wake(car.slot)
    front, rear = (1100 * G * arm / 2.57 / 2 for arm in (1.42, 1.15))
    loads = [wheel.suspension_load for wheel in car.wait(5).wheels]
    assert loads == pytest.approx([front, front, rear, rear], rel=0.01)


def test_three_axles_carry_the_weight_and_balance_it():
    car = Car(hatch("[[axles]]\noffset = -0.6\n"))
    car.sim.wake(car.slot)
    wheels = car.wait(3).wheels
    assert sum(wheel.suspension_load for wheel in wheels) == pytest.approx(1100 * G, rel=0.01)
    moment = sum(wheel.suspension_load * wheel.contact_point.z for wheel in wheels)
    assert moment == pytest.approx(0, abs=0.01 * 1100 * G)


def test_an_open_differential_gives_equal_torques_whatever_the_grip():
    car = Car(hatch("[dynamics.aids]\ntraction_control = false"))
    car.dynamics.set_wheel_tire_friction_multiplier(0, 0.1)
    for _ in range(40):
        left, right = car.drive(0.05, steer=0.3, drive=1).wheels[:2]
        assert left.drive_torque == right.drive_torque
    assert left.drive_torque > 0
    assert left.angular_velocity > 3 * right.angular_velocity


@pytest.mark.parametrize("substeps", [1, 2, 20])
@pytest.mark.parametrize("steer", [0, 0.1, 1])
def test_coasting_gains_no_energy(steer, substeps):
    kind = hatch(LOSSLESS.replace("drag", f"substeps = {substeps}\ndrag"))
    kind = replace(kind, axles=tuple(replace(axle, driven=False) for axle in kind.axles))
    car = Car(kind, speed=20).drive(0.05, steer)
    least = start = energy(car)
    for _ in range(400):
        now = energy(car.drive(0.05, steer))
        assert now <= least + 1e-4 * start
        least = min(least, now)
    assert now <= start * (1 + 1e-9)
    if not steer:
        assert now == pytest.approx(start, rel=1e-3)


def test_a_car_in_gear_only_slows():
    car = Car(built_in("coupe"), speed=30)
    speeds = [car.wait(0.25).speed for _ in range(80)]
    assert speeds == sorted(speeds, reverse=True)


@pytest.mark.parametrize("yaw", [0, 0.8, math.pi / 2, math.pi])
@pytest.mark.parametrize("handbrake", [False, True])
def test_a_braked_car_holds_on_a_20_degree_slope(yaw, handbrake):
    car = Car(hatch(), slope(20), at=(0, 50, 0), yaw=yaw)
    car.dynamics.inhibit_wheel_sleep()
    start = car.drive(3, handbrake=handbrake).position
    for _ in range(60 * 20):
        # Awake throughout, so that the tires hold it, and not sleep.
        car.sim.wake(car.slot)
        car.drive(0.05, handbrake=handbrake)
    assert math.dist(car.position, start) < 0.001
    assert math.dist(car.position, (0, 50, 0)) < 0.1


def test_a_free_car_rolls_down_a_slope_at_g_sine():
    kind = hatch(LOSSLESS + "[dynamics.brakes]\nauto_hold = false")
    axles = tuple(replace(axle, driven=False, wheel_inertia=0.01) for axle in kind.axles)
    car = Car(replace(kind, axles=axles), slope(10), at=(0, 50, 0))
    car.sim.wake(car.slot)
    assert car.wait(3).dynamics.speed == pytest.approx(
        -3 * G * math.sin(math.radians(10)), rel=0.02
    )


def test_drag_slows_and_downforce_presses_with_the_square_of_speed():
    tables = "[dynamics]\ndrag = 0.5\ndownforce = 2\n[dynamics.tire]\nrolling_resistance = 0"
    car = Car(hatch(tables), Yard(), speed=30).cruise(10, 30)
    assert sum(w.suspension_load for w in car.wheels) == pytest.approx(1100 * G + 1800, rel=0.01)
    assert sum(w.tire_force.ahead for w in car.wheels) == pytest.approx(450, rel=0.05)


@pytest.mark.parametrize(
    ("mass", "length", "width", "cog"),
    [(1500, 4.5, 1.7, 1.2), (3500, 6, 2, 1.3), (9000, 8, 2.4, 2), (24000, 11, 2.5, 1.7)],
)
def test_a_stiff_tall_truck_tips_where_its_track_and_height_say(mass, length, width, cog):
    kind = sized(mass, length, width, 2 * cog, cog, "[dynamics.suspension]\nfrequency = 4")
    car, steer, held = Car(kind, speed=15).cruise(2, 15), 0.0, 0.0
    while car.up.y > 0.9 and steer < 1:
        steer += 0.001
        car.cruise(0.05, 15, steer)
        if sum(wheel.grounded for wheel in car.wheels) > 2:
            held = car.speed * car.yaw_rate
    assert car.up.y <= 0.9
    assert held == pytest.approx(G * kind.axles[0].track / (2 * cog), rel=0.1)
