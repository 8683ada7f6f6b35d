"""Wings against the textbook, and planes as a keyboard flies them."""

import math

import pytest

from motorpool.common.vectors import Quat
from support.rigs import Car, G, built_in, kind_of, on_its, sea, sized

AIR, HIGH = 1.225, 2000
# The body, the wing's area and greatest lift coefficient, and the top speed.
PLANES = [
    ((12, 1.5, 0.4, 0.4), 0.9, 1.2, 35),
    ((300, 6, 1.8, 2), 14, 1.6, 35),
    ((1100, 8, 2.5, 2.7), 16, 1.5, 65),
    ((20_000, 25, 5, 7), 70, 1.9, 140),
    ((300_000, 60, 10, 12), 700, 1.5, 160),
]


def plane(body, area, max_lift, top, tables=""):
    wing = f"[[wings]]\narea = {area}\nmax_lift = {max_lift}\n[handling]\nmax_speed = {top}\n"
    return sized(*body, top='engine = "plane"', tables=wing + tables)


def stall_speed(body, area, max_lift, _):
    return math.sqrt(2 * body[0] * G / (AIR * area * max_lift))


@pytest.mark.parametrize("figures", PLANES)
def test_it_stalls_at_the_speed_that_its_greatest_lift_gives(figures):
    """Unassisted, a pilot holds the height with too little throttle, until the wing lets go."""
    expected = stall_speed(*figures)
    kind = plane(*figures, "[flight]\nassists = false")
    craft = Car(kind, at=(0, HIGH, 0), speed=1.5 * expected)
    stick, slowest = 0.0, math.inf
    while stick < 1:
        stick -= 0.001 * craft.velocity.y
        craft.drive(0.05, drive=0.1, pitch=stick - 0.05 * craft.velocity.y)
        lifted = craft.dynamics.local_acceleration.y + G * craft.up.y
        if lifted > 0.98 * G * craft.up.y:
            slowest = min(slowest, craft.airspeed)
    assert slowest == pytest.approx(expected, rel=0.05)
    assert craft.drive(2, pitch=1).velocity.y < -0.2 * expected
    # With the stick let go, the nose drops and it flies again.
    assert max(craft.drive(0.5, drive=1).velocity.y for _ in range(80)) > 0


@pytest.mark.parametrize("roll", [0.4, -1.0])
@pytest.mark.parametrize("figures", PLANES)
def test_a_level_turn_is_as_fast_as_its_bank_gives(figures, roll):
    craft = Car(plane(*figures), at=(0, HIGH, 0), speed=figures[-1]).drive(20, drive=1, roll=roll)
    yaw, height = craft.yaw, craft.position.y
    turned = math.remainder(craft.drive(2, drive=1, roll=roll).yaw - yaw, math.tau)
    assert turned / 2 == pytest.approx(G * math.tan(craft.roll) / craft.speed, rel=0.05)
    assert craft.roll * roll > 0.1
    assert craft.position.y == pytest.approx(height, abs=0.2)


@pytest.mark.parametrize("figures", [None, *PLANES])
def test_it_takes_off_and_then_lands_by_itself_on_its_wheels(figures):
    craft = Car(plane(*figures) if figures else built_in("plane"))
    for _ in range(60):
        if craft.drive(1, drive=1, pitch=1).position.y > 30:
            break
    assert craft.position.y > 30
    craft.drive(150).drive(3, drive=-1).drive(40, handbrake=True)
    assert (craft.impacts, craft.is_asleep) == ([], True)
    assert all(wheel.grounded for wheel in craft.wheels)


@pytest.mark.parametrize("rotation", [on_its("left"), on_its("roof"), Quat(0.6, 0.0, 0.0, 0.8)])
def test_let_go_it_levels_out(rotation):
    craft = Car(built_in("plane"), at=(0, 300, 0), rotation=rotation, speed=35).drive(14, drive=1)
    assert craft.up.y > 0.995
    assert abs(craft.velocity.y) < 0.5
    assert craft.position.y > 150


def test_the_assists_keep_it_from_stalling():
    craft = Car(built_in("plane"), at=(0, HIGH, 0), speed=40).drive(40, steer=1, pitch=1)
    assert -5 < craft.velocity.y < -1
    assert craft.yaw_rate > 0.1


def test_each_axis_moves_it_the_way_that_its_name_says():
    def after(**axes):
        return Car(built_in("plane"), at=(0, HIGH, 0), speed=40).drive(2, drive=1, **axes)

    assert after(pitch=1).pitch > 0.2 > -0.1 > after(pitch=-1).pitch
    assert after(lift=1).velocity.y > 5
    assert after(roll=1).roll > 0.5
    assert after(roll=1).yaw > 0.1 < after(steer=1).yaw


def test_it_taxis_in_both_directions_without_tipping():
    craft = Car(built_in("plane")).drive(4, drive=0.8).drive(6, steer=1, drive=0.2)
    assert craft.yaw_rate > 0.1
    assert craft.drive(12, drive=-1).forward_speed < -1
    assert craft.drive(4, handbrake=True).up.y > 0.999
    assert craft.impacts == []


def test_two_wings_fly_as_one_of_their_area():
    def glide(wings):
        kind = kind_of(f'engine = "plane"\n{wings}')
        return Car(kind, at=(0, HIGH, 0), speed=30).drive(30).position

    assert glide("[[wings]]\narea = 15\n" * 2) == pytest.approx(glide("[[wings]]\narea = 30"))


def test_with_a_rotor_too_it_rises_straight_up_and_cruises_on_its_wings():
    craft = Car(kind_of('based_on = "plane"\n[rotor]')).drive(8, lift=1).wait(6)
    height = craft.position.y
    assert (height > 30, craft.speed < 0.1) == (True, True)
    assert craft.drive(40, drive=1).speed == pytest.approx(45, rel=0.05)
    assert craft.position.y == pytest.approx(height, abs=3)


def test_a_seaplane_takes_off_from_water_and_alights_on_it():
    craft = Car(kind_of('based_on = "plane"\n[hull]'), sea(), at=(0, 50, 0)).launch().wait(3)
    assert craft.drive(20, drive=1, pitch=1).position.y > 70
    assert craft.drive(120).position.y == pytest.approx(50 - 0.7 / (7 * 2.4), abs=0.01)
    assert (craft.is_asleep, craft.events) == (True, [])
