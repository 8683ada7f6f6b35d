import logging
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from motorpool import MotorpoolError, Server
from motorpool.demo import plan, write_demo


@pytest.fixture
def folder(tmp_path):
    write_demo(tmp_path / "my demo")
    return tmp_path / "my demo"


@pytest.fixture
def demo(folder, caplog):
    caplog.set_level(logging.INFO)
    with Server(folder, seed=1) as server:
        yield server
        assert [(plugin.name, plugin.error) for plugin in server.plugins if plugin.error] == []


def story(caplog):
    return [record.getMessage() for record in caplog.records if ".plugins." in record.name]


def test_the_first_seconds_show_plugins_changing_outcomes(demo, caplog):
    demo.advance(8)

    told = "\n".join(story(caplog))
    for line in (
        "Rosa enters her sedan.",
        "Rosa drives at",
        "damage_scaling changed amount from 200 to 100",
        "siphon_limit changed amount from 250 to 100",
        "owner_carjack refused",
        "Rosa hits the barrier",
    ):
        assert line in told
    assert {plugin.name for plugin in demo.plugins if plugin.state != "running"} == {"licence"}


def test_it_goes_on_quietly_and_the_bots_use_the_map(demo, caplog):
    demo.advance(1)
    surfaces, highest = set(), 0
    places = {vehicle: vehicle.position for vehicle in demo.vehicles if vehicle.natural}
    for _ in range(30):
        demo.advance(5)
        moving = [vehicle for vehicle in demo.vehicles if vehicle.speed > 1]
        surfaces |= {vehicle.motion.surface for vehicle in moving}
        highest = max(highest, *(vehicle.position.y for vehicle in moving))

    assert (surfaces >= {0, 1, 2}, highest > 3) == (True, True)
    assert {"train", "boat"} < {vehicle.kind.name for vehicle in moving}
    assert max(vehicle.position.distance(place) for vehicle, place in places.items()) < 0.1
    assert not any(vehicle.drowned for vehicle in demo.vehicles)
    assert 20 < len(story(caplog)) < 40
    assert "safe_zone refused" in "\n".join(story(caplog))
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []


def test_the_story_follows_the_plugins_that_run(demo, caplog):
    demo.plugins.enable("licence")
    demo.plugins.disable("damage_scaling")
    demo.advance(4)

    assert story(caplog)[:2] == [
        'Rosa enters her sedan: licence refused. "You have no licence to drive the sedan."',
        "Finn shoots Rosa's truck for 200 damage.",
    ]


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_visitor_finds_a_free_car_within_reach(demo, kind):
    demo.tick()
    ada = demo.players.join("ada")
    car = next(car for car in demo.vehicles.near(ada.position, 10) if car.kind.name == kind)

    assert demo.vehicles.enter(car, ada)
    for _ in range(60):
        demo.vehicles.set_input(car, steer=0, drive=1, player=ada)
        demo.tick()
    assert car.position.z > 15


def test_the_tenth_newcomer_finds_a_car_too_and_abandoned_ones_are_taken_back(demo):
    cars = []
    for number in range(10):
        player = demo.players.join(f"visitor {number}")
        demo.advance(0.6)
        cars.append(next(car for car in demo.vehicles.near(player.position, 8) if car.empty))
        assert demo.vehicles.enter(cars[-1], player)
        # The first five drive off, and the others stay in the way.
        if number < 5:
            demo.vehicles.teleport(cars[-1], (178, 0, 100 + 10 * number))
    for player in [car.driver for car in cars[:-1]]:
        demo.players.leave(player)
    demo.advance(135)

    assert [car.exists for car in cars[:5]] == [True, True, False, False, False]
    assert cars[-1].exists


def test_a_lock_can_be_picked_while_the_raid_window_is_closed(demo):
    soon = [(datetime.now() + timedelta(hours=hours)).time() for hours in (1, 2)]
    demo.plugins.configure("raid_window", {"opens": soon[0], "closes": soon[1]})
    demo.finish_background()
    coupe = next(car for car in demo.vehicles if car.locked)
    ada = demo.players.join("ada", position=coupe.position)

    assert demo.vehicles.damage(coupe, 10, player=ada).cancelled_by == "raid_window"
    assert demo.vehicles.lockpick(coupe, ada)
    assert demo.vehicles.damage(coupe, 10, player=ada)


@pytest.mark.parametrize("kind", ["sedan", "coupe", "kart"])
def test_a_car_flies_off_the_ramp_and_lands_on_its_wheels(demo, kind):
    demo.plugins.disable("bots")
    car = demo.vehicles.spawn(kind, position=(0, 0, 30))
    flight = []
    for _ in range(200):
        take(demo, car, 0.05, drive=1 if car.position.z < 133 else 0)
        if car.position.z > 133 and car.position.y > 0.3:
            flight.append(car.position)
        if car.position.z > 225:
            break

    assert max(place.y for place in flight) > 3.5 and 150 < flight[-1].z < 215
    assert car.health == car.kind.max_health and car.speed > 10 and abs(car.position.x) < 5


@pytest.mark.parametrize("speed", [2, 7])
def test_a_slow_car_comes_off_the_ramp_upright(demo, speed):
    car = demo.vehicles.spawn("coupe", position=(0, 0, 112))
    for _ in range(500):
        if car.position.z < 155:
            take(demo, car, 0.05, drive=float(car.speed < speed))
    assert car.position.z >= 155 and car.health == car.kind.max_health


def test_whoever_is_stranded_is_fetched_and_finds_a_car_with_fuel(demo):
    ada = demo.players.join("ada", position=(-170, -0.5, -50))
    demo.advance(1.1)
    assert demo.ui.press(ada, "Back to the square")
    demo.advance(1.1)

    assert not [item for item in ada.screen if item.type == "prompt"]
    assert min(car.fuel for car in demo.vehicles.near(ada.position, 8)) >= 750


def test_the_hill_road_leads_over_the_top_and_back_to_town(demo):
    car = demo.vehicles.spawn("sedan", position=plan.HILL_ROAD.line[0])
    surfaces, highest = set(), 0
    for x, y, z in plan.HILL_ROAD.line[:-8]:
        for _ in range(100):
            if car.position.distance((x, y, z)) < 8:
                break
            demo.vehicles.drive_toward([car], x, z, pace=0.6)
            demo.tick()
            surfaces.add(car.motion.surface)
            highest = max(highest, car.position.y)

    assert (surfaces, highest > 23, car.health) == ({0}, True, car.kind.max_health)
    assert car.position.distance((-108, 0, 3)) < 10


def parked(demo, kind):
    demo.advance(1)
    return next(each for each in demo.vehicles if each.natural and each.kind.name == kind)


def take(demo, vehicle, seconds, **axes):
    """Drive it as a visitor who stands beside it."""
    player = vehicle.driver or demo.players.join("ada", position=vehicle.position)
    assert vehicle.driver or demo.vehicles.enter(vehicle, player)
    for _ in range(round(seconds * 20)):
        demo.vehicles.set_input(vehicle, **{"steer": 0, "drive": 0, **axes}, player=player)
        demo.tick()


def test_only_the_lake_is_under_water_and_its_boats_are_in_reach_of_the_shore(demo):
    boat, ground = parked(demo, "boat"), demo.world.ground_height
    places = range(-504, 505, 8)
    wet = [(x, z) for x in places for z in places if ground(x, z) < -0.5]
    assert 12000 < 64 * len(wet) < 20000
    assert all(-260 < x < -110 and -180 < z < 20 for x, z in wet)

    shore = (-118, 0, -36)
    assert (
        ground(-118, -36) > -0.5 > boat.position.y > ground(boat.position.x, boat.position.z) + 0.5
    )
    assert demo.vehicles.enter(boat, demo.players.join("ada", position=shore))
    take(demo, boat, 4, drive=1)
    assert boat.speed > 8


def test_a_car_drives_down_the_slipway_and_drowns(demo):
    car = demo.vehicles.spawn("sedan", position=(-100, 0, -32), yaw=-1.89)
    take(demo, car, 8, drive=0.5)
    assert car.drowned and car.position.y < -1.5


def test_the_plane_takes_off_and_lands_within_the_runway(demo):
    plane = parked(demo, "plane")
    health = plane.health
    while plane.position.y < 2:
        take(demo, plane, 0.25, drive=1, pitch=0.5)
    take(demo, plane, 20, drive=-1, handbrake=True)
    assert (plane.position.z < 250, plane.speed < 3, plane.health) == (True, True, health)


@pytest.mark.parametrize("kind", ["helicopter", "blimp"])
def test_an_aircraft_on_the_apron_has_room_to_rise(demo, kind):
    craft = parked(demo, kind)
    health = craft.health
    demo.vehicles.switch(craft, "blimp", True)
    take(demo, craft, 8, lift=1)
    assert (craft.position.y > 12, craft.health) == (True, health)


def test_the_trailer_follows_its_truck_and_a_new_one_is_hitched_too(demo):
    demo.vehicles.destroy(parked(demo, "trailer"))
    demo.advance(22)
    trailer = parked(demo, "trailer")
    take(demo, trailer.towed_by, 4, drive=1)
    assert trailer.position.x > 59


def test_a_visitor_may_borrow_rosas_truck(demo):
    truck = next(v for v in demo.vehicles if v.owner and v.kind.name == "truck")
    ada = demo.players.join("ada", position=truck.position)
    demo.vehicles.enter(truck, ada)
    demo.vehicles.teleport(truck, (0, 0, -100))
    demo.advance(40)

    assert (ada.vehicle, truck.position.z, truck.health) == (truck, -100, truck.kind.max_health)


def test_a_second_demo_keeps_edits_and_adds_no_vehicle(folder):
    with Server(folder) as server:
        server.advance(3)
        ids = [vehicle.id for vehicle in server.vehicles]
        server.plugins.configure("damage_scaling", {"factor": 2})
    settings = folder / "motorpool.toml"
    settings.write_text(settings.read_text() + "# mine\n")
    (folder / "config" / "audit_log.toml").unlink()

    write_demo(folder)

    assert settings.read_text().endswith("# mine\n")
    assert not (folder / "config" / "audit_log.toml").exists()
    with Server(folder) as server:
        server.advance(3)
        assert [vehicle.id for vehicle in server.vehicles] == ids


def test_a_real_server_folder_is_left_alone(tmp_path):
    (tmp_path / "motorpool.toml").write_text("# mine\n")

    with pytest.raises(MotorpoolError, match="a server folder already"):
        write_demo(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["motorpool.toml"]


def test_a_newcomer_has_every_game_in_sight_and_bots_get_round_the_circuit(demo):
    ada = demo.players.join("ada")
    demo.tick()
    rings = {item.plugin: item for item in ada.screen if item.type == "marker"}
    near = [i for i in ada.screen if i.type == "marker" and ada.position.distance(i.position) < 26]
    assert {"race", "fuel_station", "shop", "garage", "delivery"} <= {i.plugin for i in near}

    demo.players.move(ada, rings["race"].position)
    demo.plugins.configure("race", {"laps": 1, "lobby_seconds": 0})
    assert demo.ui.press(ada, "Join the race")
    demo.advance(60)
    (positions,) = (item for item in ada.screen if item.type == "table")
    assert [bool(time) for _, _, time in positions.rows] == [True] * 5 + [False]


def test_a_folder_that_the_first_release_wrote_gains_the_games(tmp_path, caplog):
    shutil.unpack_archive(Path(__file__).parent / "formats/1.zip", tmp_path)
    write_demo(tmp_path)

    with Server(tmp_path, seed=1) as server:
        ada = server.players.join("ada", position=(0, 0, 17))
        car = server.vehicles.spawn("sedan", position=ada.position, fuel=0)
        server.vehicles.enter(car, ada)
        assert server.ui.press(ada, "buy")
        server.advance(2)
        server.vehicles.teleport(car, (-7, 0, -10))
        assert server.ui.press(ada, "Join the race")
        server.advance(1)

        assert car.fuel > 300 and ada.vehicle.position.z < -100
        assert {p.name for p in server.plugins if p.state != "running" or p.error} == {"licence"}
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []


def test_a_folder_that_the_second_release_wrote_keeps_its_map(tmp_path, caplog):
    shutil.unpack_archive(Path(__file__).parent / "formats/2.zip", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    write_demo(tmp_path)

    after = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    changed = {path.name for path in after if after[path] != before.get(path)}
    assert {".motorpool-demo", "valet.py"} <= changed
    assert not [name for name in changed if name.startswith(("valley", "raid", "motorpool"))]
    with Server(tmp_path, seed=1) as server:
        server.advance(3)
        assert {p.name for p in server.plugins if p.state != "running" or p.error} == {"licence"}
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []
