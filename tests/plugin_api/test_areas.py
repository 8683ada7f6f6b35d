import re
from math import cos, dist, pi, sin
from pathlib import Path
from random import Random

import pytest

from motorpool import MotorpoolError, Server
from motorpool.plugin_api import areas
from support.plugins import drop_in, run_plugin, write
from support.rigs import drive

WATCHER = """
@hookimpl
def on_load(ctx):
    ctx.state["area"] = ctx.area((0, 0, 0), radius=5, on_enter=note, on_leave=note)
def note(event, ctx):
    ctx.state.setdefault("seen", []).append((event.entered, event.crossed))
"""


class Log(list):
    """A callback. Each entry is "in" or "out", the vehicle and the player."""

    def __init__(self):
        self.events = []

    def __call__(self, event):
        self.events.append(event)
        self.append(("in" if event.entered else "out", event.vehicle, event.player))

    def take(self):
        taken, self[:] = list(self), []
        return taken


@pytest.fixture
def ctx(server):
    return run_plugin(server, "game", "")


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def watch(ctx, log):
    return lambda center, **shape: ctx.area(center, on_enter=log, on_leave=log, **shape)


def launch(server, position, speed=20):
    car = server.vehicles.spawn("sedan", position=position)
    server.vehicles.set_multipliers(car, speed=50)
    server.vehicles.set_velocity(car, (0, 0, speed))
    return car


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_car_drives_through_with_its_driver(server, watch, log, kind):
    area, car = watch((0, 0, 15), radius=4), server.vehicles.spawn(kind)
    ada, bob = server.players.join("ada"), server.players.join("bob")
    assert server.vehicles.enter(car, ada) and server.vehicles.enter(car, bob)
    while car.position.z < 15:
        drive(server, car, 0.05, drive=1)
    assert (area.vehicles, area.players) == ([car], [ada, bob])
    assert car in area and ada in area and bob in area
    drive(server, car, 2, drive=1)
    assert log == [("in", car, ada), ("out", car, ada)]
    assert all(event.crossed and event.area is area for event in log.events)
    assert (area.vehicles, area.players, ada in area) == ([], [], False)


def test_no_speed_skips_a_thin_line_and_crossings_come_in_order_of_time(server, watch, log):
    far, near = (watch((0, 0, z), size=(50, 4, 0.01)) for z in (12, 8))
    slow, fast = launch(server, (0, 0, 0), 300), launch(server, (9, 0, -1), 600)
    server.tick()
    entries = [(event.vehicle, event.area) for event in log.events[::2]]
    assert entries == [(fast, near), (fast, far), (slow, near), (slow, far)]
    assert [event.entered for event in log.events] == [True, False] * 4
    times = [event.time for event in log.events[::2]]
    assert times == pytest.approx([9 / 600, 13 / 600, 8 / 300, 12 / 300], rel=0.02)


@pytest.mark.parametrize("compiled_yet", [True, False])
def test_areas_of_every_size_agree_with_plain_geometry(server, ctx, monkeypatch, compiled_yet):
    random, inside, tests = Random(1), set(), {}

    def note(event):
        pair = event.area, event.vehicle
        assert event.entered != (pair in inside)
        inside.symmetric_difference_update([pair])

    def add():
        x, z, yaw = random.uniform(-80, 80), random.uniform(-80, 80), random.uniform(-pi, pi)
        a, b = (2 ** random.uniform(0, 8) for _ in "ab")

        def in_box(at):
            dx, dz = at.x - x, at.z - z
            across, along = dx * cos(yaw) - dz * sin(yaw), dx * sin(yaw) + dz * cos(yaw)
            return abs(across) <= a / 2 and abs(along) <= b / 2

        is_box = random.random() < 0.5
        shape = {"size": (a, 4, b), "yaw": yaw} if is_box else {"radius": a}
        area = ctx.area((x, 0, z), on_enter=note, on_leave=note, **shape)
        tests[area] = in_box if is_box else lambda at: dist(at, (x, 0, z)) <= a

    cars = [server.vehicles.spawn("sedan", position=(12 * n - 60, 0, 0), yaw=n) for n in range(10)]
    drive(server, cars[0], 0.05, drive=1)
    monkeypatch.setattr("motorpool.sim.compile.loader.is_loaded", lambda: compiled_yet)
    for _ in range(80):
        add()
    for _ in range(60):
        add()
        tests.pop(gone := random.choice(list(tests)))
        gone.remove()
        inside -= {(gone, car) for car in cars}
        place = (random.uniform(-80, 80), 0, random.uniform(-80, 80))
        server.vehicles.teleport(random.choice(cars), place)
        for car in cars:
            server.vehicles.set_velocity(car, (random.uniform(-25, 25), 0, random.uniform(-25, 25)))
        server.tick()
        assert inside == {
            (a, car) for a, test in tests.items() for car in cars if test(car.position)
        }
    assert len(inside) > 50 and server.plugins["game"].error is None


def test_what_is_there_already_or_is_put_there_enters_without_crossing(server, watch, log):
    parked, ada = server.vehicles.spawn("sedan"), server.players.join("ada", position=(3, 0, 0))
    server.tick(5)
    watch((0, 0, 0), radius=20)
    server.tick()
    assert log.take() == [("in", parked, None), ("in", None, ada)] and parked.asleep
    spawned = server.vehicles.spawn("sedan", position=(9, 0, 0))
    server.tick(3)
    assert log == [("in", spawned, None)]
    assert [(e.crossed, e.time) for e in log.events] == [(False, 0.25)] * 2 + [(False, 0.3)]


def test_a_teleport_leaves_and_enters_and_touches_nothing_between(server, watch, log):
    here, _, there = (watch((0, 0, z), radius=5) for z in (0, 50, 100))
    car = launch(server, (0, 0, 0), 1)
    server.tick()
    server.vehicles.teleport(car, (0, 0, 100))
    server.vehicles.set_velocity(car, (0, 0, 1))
    server.tick(2)
    assert [(e.entered, e.area) for e in log.events] == [(True, here), (False, here), (True, there)]


def test_an_area_is_in_one_zone(tmp_path, log):
    write(tmp_path / "motorpool.toml", "[zones.town]\n[zones.moon]\n")
    with Server(tmp_path) as server:
        ctx = run_plugin(server, "game", "")
        ctx.area((0, 0, 0), radius=5, zone="moon", on_enter=log, on_leave=log)
        car, ada = server.vehicles.spawn("sedan"), server.players.join("ada")
        for zone in ("town", "moon", "town"):
            server.vehicles.teleport(car, (0, 0, 0), zone=zone)
            server.players.move(ada, (0, 0, 0), zone=zone)
            server.tick()
            assert server.players.near((0, 0, 0), 1, zone="moon") == [ada] * (zone == "moon")
        assert log == [("in", car, None), ("in", None, ada), ("out", car, None), ("out", None, ada)]


def test_a_box_that_stands_on_the_ground_holds_what_is_on_it_and_not_above(server, ctx):
    area = ctx.area((0, 2, 0), size=(20, 4, 20))
    car = server.vehicles.spawn("coupe")
    server.players.join("ada", position=(5, 4.1, 0))
    for _ in range(10):
        drive(server, car, 0.05, drive=1)
        assert (area.vehicles, area.players) == ([car], [])


def test_a_destroyed_vehicle_leaves_while_it_can_be_read_and_so_does_a_player(server, ctx):
    left = []
    ctx.area((0, 0, 0), radius=9, on_leave=lambda e: left.append((e.vehicle or e.player).position))
    car, ada = server.vehicles.spawn("sedan"), server.players.join("ada", position=(4, 0, 0))
    server.tick()
    server.vehicles.destroy(car)
    assert left == [(0, 0, 0)]
    server.players.leave(ada)
    server.tick(2)
    assert left == [(0, 0, 0), (4, 0, 0)]


def test_a_driver_who_gets_out_and_in_again_stays_inside(server, watch, log):
    watch((0, 0, 0), radius=9)
    car, ada = server.vehicles.spawn("sedan"), server.players.join("ada")
    server.tick()
    log.clear()
    for _ in range(2):
        assert server.vehicles.enter(car, ada)
        server.tick()
        assert server.vehicles.exit(ada)
        server.tick()
    assert server.vehicles.enter(car, ada) and log == []
    drive(server, car, 4, drive=1)
    assert log == [("out", car, ada)]


def test_a_passenger_is_reported_only_on_foot(server, watch, log):
    car, ada, bob = server.vehicles.spawn("sedan"), *map(server.players.join, ("ada", "bob"))
    assert server.vehicles.enter(car, ada) and server.vehicles.enter(car, bob)
    watch((0, 0, 0), radius=9)
    server.tick()
    assert server.vehicles.exit(bob)
    server.tick()
    assert server.vehicles.enter(car, bob)
    server.tick()
    assert log == [("in", car, ada), ("in", None, bob), ("out", None, bob)]


def test_players_are_where_they_are_whatever_moved_them(server, ctx):
    random, cars = Random(1), server.vehicles
    area = ctx.area((0, 0, 0), radius=20)
    players = [server.players.join(f"p{number}") for number in range(6)]
    sedans = [cars.spawn("sedan", position=(8 * number, 0, 0)) for number in range(3)]
    for _ in range(200):
        player, car = random.choice(players), random.choice(sedans)
        place = (random.uniform(-40, 40), 0, random.uniform(-9, 9))
        match random.randrange(7) if player.online else None:
            case None:
                server.players.join(player.name, position=place)
            case 0:
                server.players.leave(player)
            case 1:
                server.entities.move(player, place)
            case 2:
                cars.teleport(car, place)
            case 3:
                cars.exit(player)
            case 4:
                area.update(center=place)
            case _:
                server.players.move(player, car.position)
                cars.enter(car, player)
        server.tick()
        inside = [p for p in players if p.online and dist(p.position, area.center) < 20]
        assert area.players == server.players.near(area.center, 20) == inside


def test_a_towed_vehicle_crosses_and_jumps_with_its_tower(server, watch, log):
    tower, load = server.vehicles.spawn("truck"), server.vehicles.spawn("kart", position=(0, 0, -5))
    assert server.vehicles.tow(tower, load)
    watch((0, 0, 12), size=(20, 20, 1))
    drive(server, tower, 6, drive=1)
    assert [(way, car) for way, car, _ in log.take()] == [
        (way, car) for car in (tower, load) for way in ("in", "out")
    ]
    server.vehicles.teleport(tower, (0, 0, -30))
    drive(server, tower, 0.5, drive=1)
    assert log == []


def test_a_callback_may_remove_areas_and_destroy_what_entered(server, ctx, watch, log):
    def mine(event):
        event.area.remove()
        later.remove()
        ctx.vehicles.destroy(event.vehicle)

    watch((0, 0, 5), radius=4)
    ctx.area((0, 0, 5), radius=1, on_enter=mine, on_leave=log)
    later = watch((0, 0, 7), radius=1)
    watch((0, 0, 12), radius=1)
    car = launch(server, (0, 0, 0), 400)
    server.tick(2)
    assert log == [("in", car, None), ("out", car, None)]
    assert not car.exists and server.plugins["game"].error is None


def test_update_moves_and_reshapes_an_area(server, watch, log):
    first, second = (server.vehicles.spawn("sedan", position=(x, 0, 0)) for x in (0, 50))
    area = watch((0, 0, 0), radius=5)
    server.tick()
    area.update(center=(50, 0, 0))
    server.tick()
    assert log.take() == [("in", first, None), ("out", first, None), ("in", second, None)]
    area.update(size=(2, 2, 120), yaw=pi / 2)
    server.tick()
    assert log.take() == [("in", first, None)]
    area.remove()
    area.update(radius=1)
    server.tick()
    assert (log, area.active, area.vehicles) == ([], False, [])
    assert server._engine.sim.areas is None


def test_callbacks_may_be_async_and_take_ctx(server, ctx):
    seen = []

    async def later(ctx, event):
        await ctx.sleep(1)
        seen.append((event.vehicle, ctx.now))

    ctx.area((0, 0, 0), radius=5, on_enter=later)
    ctx.area((0, 0, 0), radius=5, on_enter=lambda event: later(ctx, event))
    car = server.vehicles.spawn("sedan")
    server.advance(2)
    assert seen == [(car, 1.05)] * 2


def test_areas_end_with_their_version_and_a_failed_load_makes_none(server):
    server.vehicles.spawn("sedan")
    ctx = run_plugin(server, "watcher", WATCHER)
    server.tick()
    old = ctx.state["area"]
    assert drop_in(server, "watcher", WATCHER.replace("def note", "    1 / 0\ndef note")).error
    server.tick()
    assert old.active and ctx.state["seen"] == [(True, False)]

    ctx = run_plugin(server, "watcher", WATCHER + "# Edited")
    old.update(radius=1)
    old.remove()
    server.tick()
    assert not old.active and ctx.state["seen"] == [(True, False)] * 2
    server.plugins.disable("watcher")
    assert server._engine.sim.areas is None


def test_a_failing_callback_is_blamed_and_the_others_run(server, watch, log):
    run_plugin(server, "bad", "").area((0, 0, 0), radius=5, on_enter=lambda event: 1 / 0)
    watch((0, 0, 0), radius=5)
    server.vehicles.spawn("sedan")
    server.tick()
    assert len(log) == 1 and "ZeroDivisionError" in server.plugins["bad"].error


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({}, "either a radius, or a size"),
        ({"radius": 1, "size": (1, 1, 1)}, "either a radius, or a size"),
        ({"radius": 0}, "radius must be more than 0"),
        ({"radius": float("nan")}, "radius must be"),
        ({"size": (1, -1, 1)}, "part of size must be more than 0"),
        ({"size": 3}, "size must be three numbers"),
        ({"radius": 1, "zone": "mars"}, "mars"),
        ({"radius": 1, "on_enter": "go"}, "on_enter runs must be a function"),
    ],
)
def test_a_wrong_area_is_refused(ctx, fields, error):
    with pytest.raises(MotorpoolError, match=error):
        ctx.area((0, 0, 0), **fields)


def test_limits_and_extremes(server, ctx, monkeypatch):
    monkeypatch.setattr(areas, "MAX_AREAS", 2)
    world = ctx.area((0, 0, 0), size=(1e9, 1e9, 1e9), yaw=1)
    speck = ctx.area((1e9, 0, -1e9), radius=1e9)
    car = launch(server, (0, 0, 0))
    server.tick(2)
    assert car in world and car not in speck
    with pytest.raises(MotorpoolError, match="can have 2 areas"):
        ctx.area((0, 0, 0), radius=1)
    with pytest.raises(MotorpoolError, match='Did you mean "center"'):
        world.update(centre=(0, 0, 0))


def test_the_documented_boost_pad_works(server):
    page = (Path(__file__).parents[2] / "docs/areas.md").read_text()
    run_plugin(server, "pad", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    cars = [server.vehicles.spawn("sedan", position=(x, 0, 0)) for x in (0, 20)]
    for _ in range(100):
        server.vehicles.set_inputs(cars, steer=0, drive=1)
        server.tick()
    assert cars[0].speed > cars[1].speed + 2
