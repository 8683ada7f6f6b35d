"""Helicopters and blimps."""

import pytest

from motorpool.common.vectors import Vec3
from support.rigs import Car, built_in, kind_of, on_its, sea, sized, slope

BODIES = [(3, 0.6, 0.6, 0.2), (1500, 8, 2.4, 3), (40_000, 30, 5, 8)]
HELICOPTERS = [sized(*body, top='engine = "helicopter"') for body in BODIES]
BLIMPS = [built_in("blimp"), *(sized(*body, top='engine = "blimp"') for body in BODIES)]


def crewed(kind, floating=True, **keys):
    craft = Car(kind, **keys)
    craft.sim.crafts.set_crew(craft.slot, manned=True, floating=floating)
    return craft.launch()


@pytest.mark.parametrize("kind", HELICOPTERS + BLIMPS)
def test_let_go_it_levels_out_stops_and_holds_its_height(kind):
    craft = crewed(kind).drive(8, lift=1).wait(6)
    height = craft.position.y
    assert height > 15
    craft.drive(10, steer=0.5, drive=1, roll=0.3)
    assert craft.speed > 5
    assert craft.wait(3).up.y > 0.98
    craft.wait(30)
    assert craft.position.y == pytest.approx(height, abs=0.1)
    assert craft.speed < 0.05
    assert craft.up.y > 0.9999


@pytest.mark.parametrize("kind", HELICOPTERS + BLIMPS)
def test_it_reaches_its_top_speed_and_lands_softly(kind):
    craft = crewed(kind).drive(5, lift=1).drive(90, drive=1)
    assert craft.speed == pytest.approx(kind.handling.max_speed, rel=0.05)
    assert craft.wait(40).drive(15, lift=-1).position.y == pytest.approx(0, abs=0.03)
    assert craft.impacts == []


@pytest.mark.parametrize("kind", [HELICOPTERS[1], BLIMPS[0]])
def test_each_axis_moves_it_the_way_that_its_name_says(kind):
    def after(**axes):
        return crewed(kind, at=(0, 100, 0)).drive(3, **axes)

    assert after(pitch=1).pitch > 0.1
    assert after(roll=1).roll > 0.1
    assert after(steer=1).yaw_rate > 0.3
    assert after(lift=1).velocity.y > 2 > -2 > after(lift=-1).velocity.y


@pytest.mark.parametrize("kind", HELICOPTERS)
def test_without_power_a_helicopter_comes_down_level_at_its_sink_rate(kind):
    craft = crewed(kind, at=(0, 100, 0)).drive(5, drive=1)
    craft.sim.set_powered(craft.slot, False)
    assert craft.drive(8, lift=1).velocity.y == pytest.approx(-kind.rotor.sink_rate, rel=0.05)
    assert craft.drive(10, lift=1).wait(3).is_asleep
    assert [impact.what for impact in craft.impacts] == ["ground"]
    assert craft.up.y > 0.999


@pytest.mark.parametrize("degrees", [3, 8, 16])
@pytest.mark.parametrize("yaw", [0.0, 1.0])
def test_a_helicopter_sets_down_gently_on_a_slope(degrees, yaw):
    craft = crewed(HELICOPTERS[1], sim=slope(degrees), at=(0, 58, 0), yaw=yaw).drive(16, lift=-1)
    assert all(Vec3(*impact.velocity).length() < 3 for impact in craft.impacts)
    assert craft.wait(2).is_asleep
    assert abs(craft.position.z) < 1.5


def test_a_helicopter_that_sets_its_load_down_on_the_move_comes_to_a_level_hover():
    craft = crewed(HELICOPTERS[1], at=(0, 3.5, 0))
    craft.sim.set_carried(Car(built_in("sedan"), craft.sim).slot, craft.slot)
    craft.drive(3, lift=1).drive(5, drive=1).drive(12, lift=-1).wait(15)
    assert (craft.speed < 0.05, craft.up.y > 0.9999) == (True, True)
    assert craft.position.y == pytest.approx(3.5, abs=0.1)


@pytest.mark.parametrize("floating", [True, False])
def test_a_blimp_comes_down_on_water_and_rises_from_it(floating):
    craft = crewed(BLIMPS[0], floating, sim=sea(), at=(0, 55, 0)).drive(20, lift=-1)
    assert (49.6 < craft.position.y < 50, craft.events) == (True, [])
    craft.sim.crafts.set_crew(craft.slot, manned=True, floating=True)
    assert craft.drive(5, lift=1).position.y > 55


def test_a_helicopter_rights_itself():
    assert crewed(HELICOPTERS[1], at=(0, 100, 0), rotation=on_its("left")).wait(8).up.y > 0.999


def test_a_rotor_that_is_too_weak_lifts_nothing():
    kind = kind_of('engine = "helicopter"\n[rotor]\nthrust = 14000')
    assert crewed(kind).drive(5, lift=1).position.y < 0.03


def test_unassisted_a_helicopter_stays_as_it_was_tilted():
    kind = kind_of('engine = "helicopter"\n[flight]\nassists = false')
    craft = crewed(kind, at=(0, 200, 0)).drive(0.5, roll=1).drive(3)
    assert craft.roll == pytest.approx(0.6, abs=0.1)
    assert craft.velocity.y < -2


@pytest.mark.parametrize("kind", BLIMPS)
def test_a_blimp_floats_on_its_switch_alone(kind):
    craft = crewed(kind, floating=False).drive(3, drive=1, lift=1).wait(1)
    assert craft.position.length() < 0.03
    craft.sim.crafts.set_crew(craft.slot, manned=True, floating=True)
    assert craft.wait(8).position.y == pytest.approx(2, abs=0.1)
    height = craft.drive(8, lift=1).wait(5).position.y
    craft.sim.set_powered(craft.slot, False)
    assert craft.drive(20, lift=1).position.y == pytest.approx(height, abs=0.1)
    craft.sim.crafts.set_crew(craft.slot, manned=True, floating=False)
    assert craft.wait(3).velocity.y == pytest.approx(-kind.envelope.sink_rate, rel=0.05)
    assert (craft.wait(20).is_asleep, craft.impacts) == (True, [])
