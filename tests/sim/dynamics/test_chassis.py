"""The body in the world: jumps, rolls, walls, other vehicles, surfaces and flat tires."""

import math

import pytest

from motorpool.common.vectors import Vec3
from motorpool.sim.events import Impact, VehicleContact, WallContact
from motorpool.sim.settings import SurfaceSpec
from support.rigs import HATCH, Car, built_in, hatch, kind_of, on_its
from support.yard import CAR, Yard, box, obj, world

COUPE = built_in("coupe")


def of(kind, car):
    return [event for event in car.events if isinstance(event, kind)]


def walled():
    return Yard(world(boxes=(box((0, 1, 50), (400, 2, 0.05)),)))


@pytest.mark.parametrize("kind", [hatch(), COUPE], ids=["hatch", "coupe"])
def test_it_pulls_away_turns_right_reverses_and_falls_asleep(kind):
    car = Car(kind).drive(4, drive=1)
    assert 12 < car.speed < 25
    assert car.position.x == 0
    assert car.drive(1, steer=0.2, drive=0.5).yaw > 0.05
    assert car.position.x > 0
    assert car.drive(8, drive=-1).forward_speed == pytest.approx(-8, abs=0.5)
    assert car.wait(30).is_asleep
    assert car.position.y == pytest.approx(0, abs=0.005)


def test_it_reaches_its_top_speed_and_no_more():
    assert Car(COUPE).drive(40, drive=1).speed == pytest.approx(55, abs=0.5)


def test_the_coupe_stays_pointing_forward_at_full_lock_and_throttle():
    car = Car(COUPE, speed=40)
    for turn in range(8):
        car.drive(1, steer=(-1) ** turn, drive=1)
        assert abs(car.dynamics.speed_angle) < 0.3


def test_it_jumps_off_a_ramp_and_lands():
    ramp = [(-5, 0, 20), (5, 0, 20), (5, 2, 32), (-5, 2, 32)]
    car = Car(COUPE, Yard(world({"ramp.obj": obj(ramp)}, mesh="ramp.obj")), speed=20)
    flight = []
    for _ in range(100):
        if car.drive(0.05, drive=0.3).motion_state.airborne:
            flight.append(car.position.y)
            assert not any(wheel.grounded for wheel in car.wheels)
    assert 0.7 < len(flight) / 20 < 1.3
    assert max(flight) > 2.3
    assert car.up.y > 0.99
    assert [impact.what for impact in of(Impact, car)][:1] == ["ground"]


def test_a_tall_car_rolls_over_in_a_hard_turn_and_comes_to_rest():
    van = kind_of(HATCH.replace("cog_height = 0.55", "cog_height = 1.1\nheight = 2.2"))
    car = Car(van, speed=25).drive(2, steer=0.5).wait(20)
    assert car.up.y < 0.3
    assert car.is_asleep


@pytest.mark.parametrize("side", ["roof", "left", "right"])
def test_it_lies_on_its_roof_or_side_until_a_carjack_rights_it(side):
    car = Car(COUPE, at=(0, 2, 0), rotation=on_its(side))
    car.sim.wake(car.slot)
    assert car.wait(5).is_asleep
    assert car.up.y < 0.2
    assert car.drive(1, drive=1).speed < 0.05

    twist = {"roof": 150, "left": -70, "right": 70}[side]
    car.sim.shove(car.slot, Vec3(0, 500, 0), Vec3(0, 0, twist))
    assert car.wait(8).up.y > 0.999
    assert car.drive(2, drive=1).speed > 5


def test_a_two_wheeler_leans_into_a_turn_and_stays_up():
    bike = kind_of(HATCH.replace("track = 1.4", "track = 0"))
    car = Car(bike, speed=12).cruise(5, 12, steer=0.1)
    assert 0.1 < car.roll < 0.6
    assert car.wait(60).up.y > 0.99


def test_a_wall_stops_it_and_is_an_impact_on_the_nose():
    car = Car(COUPE, walled(), at=(0, 0, 40), speed=40).wait(2)
    assert car.position.z < 50 - 2.1
    assert of(WallContact, car)[0].speed == pytest.approx(40, abs=1)
    [impact] = of(Impact, car)
    assert (impact.what, impact.hard) == ("wall", True)
    assert impact.position.z == pytest.approx(2.15, abs=0.05)
    assert impact.velocity.z == pytest.approx(40, abs=1)


def test_a_glancing_blow_is_drag_and_no_impact():
    car = Car(COUPE, walled(), at=(0, 0, 48), yaw=math.pi / 2 - 0.1, speed=20)
    drags = [car.drive(0.05, steer=-0.2).dynamics.body_drag for _ in range(30)]
    drag = next(filter(None, drags))
    assert drag.position.x == pytest.approx(-0.9, abs=0.05)
    assert drag.velocity.z > 10
    assert not of(Impact, car)


@pytest.mark.parametrize(("min_speed", "count"), [(2, 1), (6, 0)])
def test_an_impact_needs_its_least_speed(min_speed, count):
    kind = hatch(f"[dynamics.impacts]\nmin_speed = {min_speed}")
    assert len(of(Impact, Car(kind, walled(), at=(0, 0, 47), speed=5).wait(2))) == count


@pytest.mark.parametrize(("first", "second"), [(COUPE, CAR), (CAR, COUPE), (COUPE, COUPE)])
def test_planar_and_dynamics_cars_collide(first, second):
    striker = Car(first, speed=20)
    struck = Car(second, striker.sim, at=(0, 0, 6))
    striker.wait(0.15)
    momentum = first.body.mass * striker.velocity.z + second.body.mass * struck.velocity.z
    assert momentum == pytest.approx(first.body.mass * 20, rel=0.06)
    assert struck.velocity.z > striker.velocity.z
    assert of(VehicleContact, striker)[0].magnitude == pytest.approx(20, abs=0.5)
    felt = {impact.slot for impact in of(Impact, striker) if impact.what == "vehicle"}
    assert felt == {car.slot for car in (striker, struck) if car.kind is COUPE}


def test_ice_lengthens_a_stop_and_mud_shortens_a_coast():
    surfaces = {"ice": SurfaceSpec(id=1, grip=0.2), "mud": SurfaceSpec(id=2, drag=0.2)}

    def speed_after(surface, drive):
        car = Car(hatch(), Yard(world(kinds=surfaces)), speed=25)
        car.sim.set_surface(car.slot, surface)
        assert {wheel.surface for wheel in car.drive(2, drive=drive).wheels} == {surface}
        return car.speed

    assert 25 - speed_after(1, -1) == pytest.approx(0.2 * (25 - speed_after(0, -1)), rel=0.25)
    assert speed_after(0, 0) - speed_after(2, 0) == pytest.approx(2 * 0.2 * 9.81, rel=0.15)


def test_a_shot_tire_is_smaller_grips_less_and_pulls_the_car():
    whole, shot = Car(hatch()), Car(hatch())
    shot.sim.set_tires(shot.slot, 0b1110)
    assert [wheel.radius for wheel in shot.wheels] == pytest.approx([0.256, 0.32, 0.32, 0.32])
    assert shot.drive(5, drive=1).speed < 0.8 * whole.drive(5, drive=1).speed
    assert shot.roll < -0.005
    assert shot.position.x < -0.02
    shot.sim.set_tires(shot.slot, 0b1111)
    assert shot.wheels[0].radius == 0.32


def test_a_bot_drives_it_to_a_goal_behind_it():
    car = Car(COUPE)
    for _ in range(20 * 30):
        car.sim.drive_toward([car.slot], 40, -120)
        car.sim.step()
    assert math.dist(car.position, (40, 0, -120)) < 8
    assert car.speed < 0.1


def test_a_towed_car_follows_and_drops_onto_its_wheels():
    truck = Car(CAR)
    car = Car(COUPE, truck.sim, at=(0, 0.5, -6))
    car.sim.set_carried(car.slot, truck.slot)
    truck.drive(3, drive=1)
    assert car.position.z == pytest.approx(truck.position.z - 6)
    car.sim.set_carried(car.slot, None)
    truck.drive(3, drive=1)
    assert car.position.y == pytest.approx(0, abs=0.02)
    assert car.speed > 5
