from math import nan, pi, tan

import pytest
from pytest import approx

from motorpool.common.errors import MotorpoolError
from motorpool.sim.settings import SurfaceSpec
from support.yard import CAR, Yard, box, chassis, png, world


def driven(ticks, steer=0.0, drive=1.0, kind=CAR, **multipliers):
    sim = Yard()
    sim.set_multipliers(sim.put(kind=kind), **multipliers)
    sim.drive(0, ticks, steer, drive)
    return sim


@pytest.mark.parametrize(("drive", "speed"), [(1, 30), (0.5, 15), (-1, -8)])
def test_drive_asks_for_a_share_of_top_speed(drive, speed):
    sim = driven(200, drive=drive)
    assert sim.velocity(0) == approx((0, 0, speed))
    assert sim.counters.envelope_clamps == 0


def test_acceleration_is_as_stated():
    assert driven(40).speed(0) - driven(20).speed(0) == approx(6)


def test_axes_are_smoothed():
    state = driven(1, steer=1).motion_state(0)
    assert (state.steer, state.drive) == approx((0.25, 0.5))


def test_positive_steer_turns_toward_positive_x_and_mirrors():
    right, left = driven(30, steer=1), driven(30, steer=-1)
    assert right.position(0).x > 0 < right.yaw(0)
    assert left.position(0) == approx((-right.position(0).x, 0, right.position(0).z))
    assert driven(30, steer=1, drive=-1).yaw(0) < 0


def test_a_steady_turn_follows_the_wheelbase():
    sim = driven(300, steer=0.5, drive=0.2)
    angle = sim.wheels(0)[0].steer_angle
    assert sim.yaw_rate(0) == approx(sim.forward_speed(0) * tan(angle) / 2.6, rel=1e-3)
    assert sim.wheels(0)[2].steer_angle == 0
    assert -pi <= sim.yaw(0) <= pi


def test_the_lock_narrows_with_speed():
    assert driven(10, steer=1, drive=0).wheels(0)[0].steer_angle == approx(0.55)
    assert driven(300, steer=0.1).wheels(0)[0].steer_angle == approx(0.012, rel=1e-3)


def test_only_a_pivoting_kind_turns_on_the_spot():
    assert driven(20, steer=1, drive=0).yaw(0) == 0
    tank = driven(40, steer=1, drive=0, kind=chassis(pivot_rate=1))
    assert (tank.yaw_rate(0), tank.speed(0)) == approx((1, 0))


def test_drive_against_the_motion_brakes_and_then_reverses():
    braked, coasted = driven(100), driven(100)
    braked.drive(0, 20, drive=-1)
    coasted.drive(0, 20, drive=0)
    assert 0 < braked.speed(0) < coasted.speed(0) - 7
    braked.drive(0, 100, drive=-1)
    assert braked.forward_speed(0) == approx(-8)


def test_the_handbrake_beats_the_throttle():
    sim = driven(40)
    sim.drive(0, 40, handbrake=True)
    assert sim.speed(0) == 0
    assert sim.motion_state(0).handbrake


def test_the_handbrake_makes_a_turn_a_drift():
    drifts = []
    for handbrake in (False, True):
        sim = driven(80)
        assert sim.motion_state(0).drift == 0
        sim.drive(0, 15, steer=1, handbrake=handbrake)
        drifts.append(sim.motion_state(0).drift)
    assert 0 < 2 * drifts[0] < drifts[1] < 1


def test_ordinary_hard_driving_never_trips_the_envelope():
    sim = driven(120)
    for steer, handbrake in [(1, False), (-1, True), (-1, False), (1, True)] * 3:
        sim.drive(0, 25, steer, handbrake=handbrake)
    assert sim.counters.envelope_clamps == 0


@pytest.mark.parametrize("scale", [1, 2])
def test_the_envelope_caps_any_speed_and_counts(scale):
    sim = Yard()
    sim.set_multipliers(sim.put(), speed=scale)
    sim.apply_impulse(0, 0, 500, 0)
    sim.step(1 / 60)
    assert sim.speed(0) == approx(30 * scale * 1.25)
    assert sim.counters.envelope_clamps == 1


def test_multipliers():
    assert driven(300, speed=1.5).speed(0) == approx(45)
    assert driven(20, acceleration=2).speed(0) == approx(2 * driven(20).speed(0))
    assert driven(20, steer=1, steering=0).yaw(0) == 0
    slides = [driven(60, steer=1, grip=grip).motion_state(0).drift for grip in (1, 0.2)]
    assert slides[1] > 2 * slides[0]


def test_a_multiplier_left_out_keeps_its_value_and_nan_is_refused():
    sim = driven(0, speed=0.5)
    sim.set_multipliers(0, grip=2)
    with pytest.raises(MotorpoolError, match="speed must be a finite number"):
        sim.set_multipliers(0, speed=nan)
    sim.drive(0, 100)
    assert sim.speed(0) == approx(15)


def test_flat_tires_slow_a_vehicle_and_pull_to_their_side():
    sim = Yard()
    sim.set_tires(sim.put(), 0b0101)
    sim.drive(0, 100)
    assert [wheel.intact for wheel in sim.wheels(0)] == [True, False, True, False]
    assert sim.forward_speed(0) == approx(30 * 0.625, abs=0.01)
    assert sim.yaw(0) > 0


@pytest.fixture
def lanes():
    """From low x to high: no surface, mud, an id with no row, and sand."""
    kinds = {"mud": SurfaceSpec(id=1, speed=0.5), "sand": SurfaceSpec(id=2, drag=0.5)}
    boards = box((-15, 0, -900), (8, 0.2, 50), surface="sand")
    files = {"s.png": png([[0, 1, 9, 2]])}
    return Yard(world(files, kinds, bounds=(-20, -999, 20, 999), surfaces="s.png", boxes=(boards,)))


@pytest.mark.parametrize(("x", "surface", "speed"), [(-15, 0, 30), (-5, 1, 15), (5, 9, 30)])
def test_a_surface_scales_handling_and_one_with_no_row_is_neutral(lanes, x, surface, speed):
    lanes.drive(lanes.put((x, 0, 0)), 150)
    assert (lanes.motion_state(0).surface, lanes.speed(0)) == (surface, approx(speed))


def test_surface_drag_shortens_a_coast(lanes):
    road, sand = (lanes.put((x, 0, 0), velocity=(0, 0, 10)) for x in (5, 15))
    lanes.run(200)
    assert lanes.position(sand).z < lanes.position(road).z / 3


def test_a_floor_has_its_own_surface(lanes):
    lanes.drive(lanes.put((-15, 0, -900)), 2)
    assert lanes.motion_state(0).surface == 2


def test_a_pinned_surface_overrides_the_map_until_released(lanes):
    lanes.set_surface(lanes.put((5, 0, 0)), 1)
    lanes.set_multipliers(0, speed=0.5)
    lanes.drive(0, 100)
    assert lanes.speed(0) == approx(7.5)
    lanes.set_surface(0, None)
    lanes.drive(0, 1)
    assert lanes.motion_state(0).surface == 9


def test_the_locomotion_byte_is_carried_and_changes_no_motion():
    sim = Yard()
    sim.set_locomotion(sim.put(), 200)
    sim.drive(0, 20)
    assert sim.motion_state(0).locomotion == 200
    assert sim.position(0) == driven(20).position(0)
