from math import inf, nan

import pytest

from motorpool.common.errors import MotorpoolError
from support.yard import Yard


@pytest.fixture
def sim():
    sim = Yard()
    assert sim.put() == 0
    return sim


def test_only_a_registered_vehicle_takes_input(sim):
    assert sim.press(0, drive=1)
    assert not sim.press(1, drive=1)
    assert not sim.press(-1, drive=1)
    sim.remove(0)
    assert not sim.press(0, drive=1)


@pytest.mark.parametrize("bad", [nan, inf, -inf])
def test_an_axis_that_is_not_finite_is_dropped_and_spends_no_tick(sim, bad):
    assert not sim.press(0, steer=bad, tick=5)
    assert not sim.press(0, drive=bad, tick=5)
    assert sim.is_asleep(0)
    assert sim.press(0, drive=1, tick=5)


@pytest.mark.parametrize("sign", [1, -1])
def test_axes_are_clamped(sim, sign):
    sim.drive(0, 10, steer=sign * 1e30, drive=sign * 7)
    assert (sim.motion_state(0).steer, sim.motion_state(0).drive) == (sign, sign)


def test_ticks_must_rise_within_the_window(sim):
    ticks = {10: True, 9: False, 311: False, 310: True, 2**32 - 1: False, 2**70: False, -1: False}
    assert {tick: sim.press(0, tick=tick) for tick in ticks} == ticks
    assert not sim.press(0, tick=310)
    assert sim.press(0, tick=311)


def test_a_dropped_input_leaves_the_held_one(sim):
    sim.press(0, drive=1, flags=5, tick=2)
    sim.press(0, drive=-1, flags=6, tick=1)
    sim.run(5)
    assert (sim.motion_state(0).drive, sim.motion_state(0).flags) == (1, 5)


def test_input_with_no_tick_leaves_the_counter(sim):
    sim.press(0, tick=7)
    assert sim.press(0)
    assert sim.motion_state(0).input_tick == 7


def test_a_new_driver_starts_a_new_counter_with_nothing_held(sim):
    sim.press(0, drive=1, tick=5000)
    sim.reset_input(0)
    sim.run(3)
    assert sim.speed(0) == 0
    assert sim.press(0, tick=0)


def test_the_latest_input_wins(sim):
    sim.press(0, drive=1)
    sim.press(0, drive=-1)
    sim.run(5)
    assert sim.forward_speed(0) < 0


def test_input_is_held_for_ten_ticks_and_then_the_vehicle_coasts_to_sleep(sim):
    sim.press(0, drive=1)
    sim.run(10)
    assert sim.motion_state(0).drive == 1
    sim.run(1)
    assert sim.motion_state(0).drive < 1
    sim.run(2)
    fast = sim.speed(0)
    sim.run(5)
    assert 0 < sim.speed(0) < fast
    sim.run(60)
    assert sim.is_asleep(0)


def test_repeats_of_an_old_tick_do_not_keep_input_fresh(sim):
    for _ in range(15):
        sim.press(0, drive=1, tick=1)
        sim.step()
    assert sim.motion_state(0).drive == 0


def test_without_power_there_is_no_drive(sim):
    sim.set_powered(0, False)
    sim.drive(0, 20)
    assert sim.speed(0) == 0
    sim.set_powered(0, True)
    sim.run(3)
    assert sim.speed(0) > 0


def test_a_batch_climbs_the_same_ladder_to_the_same_state():
    singly, batched = Yard(), Yard()
    steer, drive = [0.5, nan, -3.0], [1.0, 1.0, 0.4]
    for sim in (singly, batched):
        slots = [sim.put((x, 0, 0)) for x in (0, 50, 100)]
    accepted = [singly.press(*row) for row in zip(slots, steer, drive, strict=True)]
    assert list(batched.set_inputs(slots, steer, drive)) == accepted == [True, False, True]
    singly.run(20)
    batched.run(20)
    assert singly.state_hash() == batched.state_hash()


@pytest.mark.parametrize("slots", [[1], [-1], [10**9], [2**70], [0.5], ["a"]])
def test_a_batch_refuses_a_slot_with_no_vehicle(sim, slots):
    with pytest.raises(MotorpoolError, match="holds no vehicle"):
        sim.set_inputs(slots, 0, 1)


def test_a_batch_refuses_a_slot_that_was_freed():
    sim = Yard()
    freed, kept = sim.put(), sim.put((50, 0, 0))
    sim.remove(freed)
    assert list(sim.set_inputs([kept], 0, 1)) == [True]
    with pytest.raises(MotorpoolError, match="holds no vehicle"):
        sim.set_inputs([kept, freed], 0, 1)


def test_a_batch_needs_one_value_or_one_each(sim):
    assert len(sim.set_inputs([], 0, 1)) == 0
    with pytest.raises(MotorpoolError, match="one for each"):
        sim.set_inputs([0], [0, 0], 1)
