from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from motorpool import MotorpoolError
from support.driving import drive, listen
from support.plugins import drop_in, run_plugin

TWO_ZONES = """
    [zones.main]
    boxes = [{ center = [0, 1, 0], size = [400, 2, 400] }]
    [zones.dunes]
"""
WALL = """
    [zones.main]
    boxes = [{ name = "wall", center = [0, 1, 10], size = [99, 2, 1] }]
"""


def supplying(name, answer, zone=None):
    return f"""
        import numpy as np

        def answer(query, ctx):
            return {answer}

        @hookimpl
        def on_load(ctx):
            ctx.add_seam({name!r}, answer, zone={zone!r})
    """


def test_a_plugin_supplies_the_ground_of_one_zone_and_the_map_keeps_the_other(serve):
    server = serve(TWO_ZONES)
    run_plugin(
        server, "dunes", supplying("ground", "5 + 0.2 * query.points[:, 2], (0, 1, -0.2)", "dunes")
    )
    on_map = server.vehicles.spawn("sedan", position=(0, 2, 0))
    on_dune = server.vehicles.spawn("sedan", zone="dunes")
    server.tick()
    assert on_dune.position.y == 5

    drive(server, [on_map, on_dune], 2)

    assert on_dune.position.z > 5
    assert (on_map.position.y, on_dune.position.y) == approx((2, 5 + 0.2 * on_dune.position.z))


def test_parked_vehicles_follow_the_ground_through_a_reload_and_an_unload(server):
    car = server.vehicles.spawn("sedan")
    for height in (3, 7):
        run_plugin(server, "stage", supplying("ground", f"{height}, (0, 1, 0)"))
        server.advance(2)
        assert (car.position.y, car.asleep) == (height, True)

    server.plugins.disable("stage")
    server.advance(3)
    assert car.position.y == 0


def test_a_plugins_wall_is_reported_and_dents_like_any_other(serve):
    server = serve(WALL)
    fence = "np.where(query.ends[:, 2] > 30, 0, 1), (0, 0, -1)"
    run_plugin(server, "fence", supplying("sweep", fence))
    hits, car = listen(server, "on_wall_contact"), server.vehicles.spawn("sedan")

    drive(server, [car], 5)

    assert car.position.z == approx(30, abs=0.3)
    assert (hits[0].what, car.health) == ("obstacle", 920)


def test_handling_seams_multiply_and_know_their_vehicles(server):
    slow, slower = (server.vehicles.spawn("sedan", position=(x, 0, 0)) for x in (0, 9))
    run_plugin(server, "fog", supplying("handling", "0.5, 1, 1, 1"))
    by_id = f"np.where(query.ids[:, None] == {slower.id}, (0.4, 1, 1, 1), 1)"
    run_plugin(server, "load", supplying("handling", by_id))

    drive(server, [slow, slower], 8)

    top = slow.kind.handling.max_speed
    assert (slow.speed, slower.speed) == approx((0.5 * top, 0.2 * top))


def test_a_seam_is_called_once_a_substep_however_many_drive(server):
    ctx = run_plugin(
        server, "count", supplying("handling", "ctx.state['rows'].append(len(query.ids)) or 1")
    )
    ctx.state["rows"] = []
    cars = [server.vehicles.spawn("sedan", position=(9 * n, 0, 0)) for n in range(50)]

    drive(server, cars[:40], 0.1)

    assert ctx.state["rows"] == [40] * 6


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("None", "The sweep seam must return a pair"),
        ("ctx.vehicles.destroy(ctx.vehicles.get(1))", "can't be called from a seam"),
        ("__import__('time').sleep(1)", "ran out of time"),
    ],
)
def test_a_failing_seam_is_quarantined_and_the_map_answers_meanwhile(serve, answer, error):
    server = serve(WALL + "[plugins]\n    call_budget_ms = 500")
    run_plugin(server, "broken", supplying("sweep", answer))
    car = server.vehicles.spawn("sedan")
    server.vehicles.set_velocity(car, (0, 0, 35))

    drive(server, [car], 2)

    assert car.position.z == approx(9.5 - car.kind.body.length / 2, abs=0.05)
    assert server.plugins["broken"].state == "quarantined"
    assert error in server.plugins["broken"].error


def test_a_failed_reload_leaves_the_old_seam_in_force(server):
    run_plugin(server, "stage", supplying("ground", "3, (0, 1, 0)"))
    broken = supplying("ground", "7, (0, 1, 0)").rstrip() + "; 1 / 0"
    assert "ZeroDivisionError" in drop_in(server, "stage", broken).error

    car = server.vehicles.spawn("sedan")
    server.tick()
    assert car.position.y == 3


@pytest.mark.parametrize(
    ("name", "zone", "error"),
    [
        ("ground", None, "first supplies the ground there already"),
        ("ground", "dunes", "first supplies the ground there already"),
        ("gruond", None, 'Did you mean "ground"?'),
        ("sweep", "dune", 'Did you mean "dunes"?'),
        ("ground", "main", None),
    ],
)
def test_a_clash_or_a_slip_fails_the_load(serve, name, zone, error):
    server = serve(TWO_ZONES)
    run_plugin(server, "first", supplying("ground", "0, (0, 1, 0)", "dunes"))

    second = drop_in(server, "second", supplying(name, "0, (0, 1, 0)", zone))

    assert second.state == ("failed" if error else "running")
    assert error is None or error in second.error


def test_seams_are_added_while_loading(server):
    with pytest.raises(MotorpoolError, match="in on_load"):
        run_plugin(server, "late", "").add_seam("ground", print)


RAMP = "0.1 * query.points[:, 2], (0, 1, -0.1)"
FENCE = "np.where(query.ends[:, 0] + query.radii > 30, 0, 1), (-1, 0, 0)"


def test_a_dynamics_car_climbs_a_plugins_ramp_and_its_driver_gets_out_on_it(server):
    run_plugin(server, "ramp", supplying("ground", RAMP))
    car, ada = server.vehicles.spawn("coupe"), server.players.join("ada")
    assert server.vehicles.enter(car, ada)

    drive(server, [car], 8)
    drive(server, [car], 8, drive=0, handbrake=True)

    assert car.position.z > 80
    assert car.position.y == approx(0.1 * car.position.z, abs=0.03)
    assert server.vehicles.exit(ada)
    assert ada.position.y == approx(0.1 * ada.position.z)
    assert abs(ada.position.x - car.position.x) > 1


def test_the_world_answers_with_a_plugins_ground_and_walls_in_their_zone(serve):
    server = serve(WALL + "[zones.dunes]")
    run_plugin(server, "ramp", supplying("ground", RAMP, "main"))
    world = run_plugin(server, "fence", supplying("sweep", FENCE, "main")).world

    assert [world.ground_height(0, 50, zone=zone) for zone in world.zones] == [approx(5), None]
    assert world.is_clear((0, 1.5, 0), (0, 1.5, 14)), "the map's wall is replaced"
    assert not world.is_clear((0, 1.5, 0), (0, 1.5, 20))
    assert not world.is_clear((0, 1, 0), (40, 1, 0))
    assert world.is_clear((0, 1, 0), (40, 1, 40), zone="dunes")


def test_a_way_is_not_clear_through_a_plugins_floor(server):
    bridge = "np.where(query.points[:, 1] >= 5, 5, 0), (0, 1, 0)"
    world = run_plugin(server, "bridge", supplying("ground", bridge)).world
    under, over = (0, 1.03, 0), (2, 9, 0)
    assert (world.is_clear(under, over), world.is_clear(over, under)) == (False, False)
    assert world.is_clear(under, (9, 4, 0))


def test_a_seam_that_asks_the_world_is_told_of_the_map_and_a_reload_is_too(serve):
    server = serve(TWO_ZONES)
    raised = "[ctx.world.ground_height(x, z) + 1 for x, _, z in query.points], (0, 1, 0)"
    code = (
        supplying("ground", raised).rstrip() + "; ctx.state['saw'] = ctx.world.ground_height(0, 0)"
    )
    run_plugin(server, "snow", code)
    ctx = run_plugin(server, "snow", code + "  # again")
    car = server.vehicles.spawn("coupe", position=(0, 2, 0))
    server.advance(2)

    assert (ctx.state["saw"], ctx.world.ground_height(0, 0)) == (2, 3)
    assert car.position.y == approx(3, abs=0.01)


def test_a_seam_that_needs_a_vehicle_still_serves_vehicles_and_the_map_answers_the_rest(
    serve, caplog
):
    server = serve(TWO_ZONES)
    by_seats = "[ctx.vehicles.get(int(id)).kind.seats for id in query.ids], (0, 1, 0)"
    world = run_plugin(server, "stilts", supplying("ground", by_seats)).world
    car = server.vehicles.spawn("sedan")

    assert {world.ground_height(0, 0) for _ in range(200)} == {2}
    server.advance(1)

    assert (server.plugins["stilts"].state, car.position.y) == ("running", car.kind.seats)
    assert caplog.text.count("its ids are 0") == 1


def test_a_seam_that_hangs_when_the_world_is_asked_is_quarantined(serve):
    server = serve(TWO_ZONES + "[plugins]\n    call_budget_ms = 50")
    run_plugin(server, "broken", supplying("ground", "__import__('time').sleep(0.3)"))
    assert server.world.ground_height(0, 0) == 2
    server.tick()
    assert server.plugins["broken"].state == "quarantined"


def test_another_thread_is_told_of_the_map(serve):
    server = serve(TWO_ZONES)
    run_plugin(server, "stage", supplying("ground", "7, (0, 1, 0)"))
    with ThreadPoolExecutor() as pool:
        assert pool.submit(server.world.ground_height, 0, 0).result() == 2
