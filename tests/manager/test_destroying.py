from functools import partial

import pytest

from motorpool import MotorpoolError

TRACK = "[[zones.main.tracks]]\npoints = [[0, 0, 0], [0, 0, 500]]"


def test_destroying_ejects_uproots_car_by_car_and_then_reports(server, ada, bob, puppet):
    train = server.vehicles.spawn("train", fuel=7)
    server.vehicles.enter(train, ada)
    server.vehicles.enter(train, bob)
    for car in (3, 0, 1):
        server.vehicles.plant(train, {"on": car}, car=car)
    seen = []
    puppet.on("on_pre_destroy", lambda e: seen.extend([train.fuel, train.empty, train.planted]))
    puppet.take()
    assert server.vehicles.destroy(train, reason="scrapped")
    assert [event.planted.car for event in puppet.events("on_uproot")] == [0, 1, 3]
    assert puppet.events("on_pre_destroy")[0].reason == "scrapped"
    order = ["after_exit"] * 2 + ["on_uproot"] * 3 + ["on_pre_destroy", "after_destroy"]
    assert (puppet.take(), seen) == (order, [7, True, ()])


def test_a_destroyed_vehicle_keeps_only_its_id(server, car, ada):
    server.vehicles.destroy(car)
    assert (car.id, car.exists, car in server.vehicles) == (1, False, False)
    assert not server.vehicles.set_input(car, steer=0, drive=1)
    names = [name for name in dir(car) if name[0] != "_" and name not in ("id", "exists", "admits")]
    reads = [partial(getattr, car, name) for name in names]
    for use in (*reads, lambda: car.admits(ada), lambda: server.vehicles.enter(car, ada)):
        with pytest.raises(MotorpoolError, match="Vehicle 1 is gone"):
            use()


def test_destroy_all_goes_newest_first_whatever_hooks_do(server, puppet):
    cars = [server.vehicles.spawn("sedan", position=(9 * n, 0, 0)) for n in range(4)]
    puppet.once("on_pre_destroy", lambda event: server.vehicles.destroy(cars[1]))
    assert server.vehicles.destroy_all() == 4
    assert [event.vehicle.id for event in puppet.events("on_pre_destroy")] == [4, 2, 3, 1]
    assert len(server.vehicles) == 0


def test_nobody_gets_back_into_a_vehicle_that_is_going(server, car, ada, puppet):
    server.vehicles.enter(car, ada)
    for hook in ("after_exit", "on_pre_destroy", "after_destroy"):
        puppet.on(hook, lambda event: server.vehicles.enter(car, ada, force=True))
    server.vehicles.destroy(car)
    assert (ada.vehicle, len(puppet.events("on_refused")), puppet.error) == (None, 3, None)


def test_a_hook_can_replace_a_vehicle_but_the_old_one_holds_its_slot_meanwhile(server, car, puppet):
    old_block = car.net_id
    puppet.on("on_pre_destroy", lambda e: server.vehicles.spawn(server.vehicles.snapshot(car)))
    server.vehicles.destroy(car)
    [heir] = server.vehicles
    assert (heir.id, heir.kind.name) == (2, "sedan") and heir.net_id != old_block


def test_planted_things_ride_along_and_are_saved(start):
    server = start(TRACK)
    train = server.vehicles.spawn("train", road_position=100)
    data = {"crate": [1]}
    crate = server.vehicles.plant(train, data, car=2, offset=(1, 2, 0))
    data["crate"].append("changed later")
    server = start(TRACK)
    [train] = server.vehicles
    assert train.planted == (crate,) and crate.data == {"crate": [1]}
    behind = 2 * train.kind.rail.car_length
    assert server.vehicles.locate(train, crate) == pytest.approx((1, 2, 100 - behind))
    assert server.vehicles.uproot(train, crate.id) == crate and train.planted == ()
    assert server.vehicles.plant(train, None).id != crate.id


def test_an_explosion_uproots_and_a_wreck_takes_nothing(server, car, puppet):
    server.vehicles.plant(car, "sign")
    server.vehicles.damage(car, 1000, can_repair=False)
    assert [(e.planted.data, e.reason) for e in puppet.events("on_uproot")] == [("sign", "explode")]
    with pytest.raises(MotorpoolError, match="wreck"):
        server.vehicles.plant(car, "sign")


@pytest.mark.parametrize(
    ("data", "options"), [(object(), {}), ("x" * 20_000, {}), (1, {"car": 1}), (1, {"offset": 0})]
)
def test_what_cannot_be_planted_raises(server, car, data, options):
    with pytest.raises(MotorpoolError):
        server.vehicles.plant(car, data, **options)
    assert car.planted == ()
