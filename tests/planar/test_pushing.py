from math import nan

import numpy as np
import pytest
from pytest import approx

from motorpool import MotorpoolError
from support.driving import drive, listen
from support.plugins import run_plugin


def test_a_plugin_boosts_whoever_sounds_the_horn(server):
    code = """
        @hookimpl
        def on_horn(event, ctx):
            ctx.vehicles.set_multipliers(event.vehicle, speed=1.5, acceleration=3)
            ctx.vehicles.set_locomotion(event.vehicle, 7)
    """
    run_plugin(server, "boost", code)
    plain, boosted = (server.vehicles.spawn("sedan", position=(x, 0, 0)) for x in (0, 9))
    server.vehicles.horn(boosted)

    drive(server, [plain, boosted], 20)

    assert boosted.speed == approx(1.5 * plain.speed)
    assert (plain.motion.locomotion, boosted.motion.locomotion) == (0, 7)
    assert server.vehicles.counters.envelope_clamps == 0


def test_a_pinned_surface_handles_as_its_table_says_until_it_is_let_go(serve):
    server = serve("[surfaces.mud]\nid = 3\nspeed = 0.2")
    car = server.vehicles.spawn("sedan")
    top = car.kind.handling.max_speed

    server.vehicles.set_surface(car, 3)
    drive(server, [car], 4)
    assert (car.motion.surface, car.speed) == (3, approx(0.2 * top))

    server.vehicles.set_surface(car, None)
    drive(server, [car], 2)
    assert car.motion.surface == 0 and car.speed > 0.3 * top


def test_an_impulse_wakes_a_car_and_a_displacement_leaves_its_motion(server):
    car = server.vehicles.spawn("sedan")
    server.vehicles.apply_impulse(car, 3, 4, spin=1)
    server.vehicles.displace(car, 10, -20)

    assert (car.position, car.velocity, car.yaw_rate) == ((10, 0, -20), (3, 0, 4), 1)
    server.tick()
    assert car.position.z > -20 and car.yaw > 0


def test_speed_past_the_envelope_is_cut_and_counted(server):
    car = server.vehicles.spawn("sedan")
    server.vehicles.apply_impulse(car, 0, 500)
    server.tick()

    assert car.speed <= 1.25 * car.kind.handling.max_speed
    assert server.vehicles.counters.envelope_clamps == 1


def test_contacts_name_the_lower_id_first_whoever_found_them(server):
    contacts = listen(server, "on_vehicle_contact")
    parked, rammer = (server.vehicles.spawn("sedan", position=(0, 0, z)) for z in (6, 0))
    server.vehicles.apply_impulse(rammer, 0, 10)
    server.advance(1)
    for magnitude in (2.5, nan, -1):
        server.vehicles.notify_contact(rammer, parked, magnitude)
    server.tick()

    assert [(event.vehicle, event.other) for event in contacts] == [(parked, rammer)] * 2
    assert contacts[1].magnitude == 2.5
    assert parked.position.z > 7


def test_input_climbs_the_ladder_and_goes_stale(server):
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan")
    server.vehicles.enter(car, ada)
    server.vehicles.enter(car, bob)

    def press(tick, drive=9.0, player=ada):
        return server.vehicles.set_input(car, steer=0, drive=drive, tick=tick, player=player)

    assert press(5)
    assert not any([press(5), press(4), press(306), press(6, nan), press(6, player=bob)])
    server.tick(9)
    assert car.motion.drive == 1
    server.tick(9)
    assert car.motion.drive == 0


def test_batches_take_vehicles_or_ids_and_skip_those_that_are_gone(server):
    cars = [server.vehicles.spawn("sedan", position=(9 * n, 0, 0)) for n in range(4)]
    server.vehicles.destroy(cars[1])
    batch = [cars[0], cars[1], np.int64(cars[2].id), 999, cars[3].id]

    accepted = server.vehicles.set_inputs(batch, steer=0, drive=[1, 1, -1, 1, nan])
    server.tick(5)

    assert accepted.tolist() == [True, False, True, False, False]
    ahead = np.sign(server.vehicles.positions(batch)[:, 2])
    assert ahead.tolist() == approx([1, nan, -1, nan, 0], nan_ok=True)
    assert server.vehicles.drive_toward(batch, 18, 0).tolist() == [0, 0, 1, 0, 0]
    assert server.vehicles.positions([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("batch", "drive", "error"),
    [([1], [1, 1], "one for each of the 1"), (["1"], 1, "a Vehicle"), (1, 1, "a list of vehicles")],
)
def test_a_wrong_batch_says_what_is_wanted(server, batch, drive, error):
    server.vehicles.spawn("sedan")

    with pytest.raises(MotorpoolError, match=error):
        server.vehicles.set_inputs(batch, steer=0, drive=drive)
