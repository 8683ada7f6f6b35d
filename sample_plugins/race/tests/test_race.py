import shutil
from itertools import combinations
from pathlib import Path

import pytest

from motorpool import MotorpoolError, Server

PLUGIN = Path(__file__).parents[1]
LOBBY = (-8, 0, -10)
QUICK = {"lobby_seconds": 1, "laps": 1, "grid": 3}


def seen(player, type):
    return [item for item in player.screen if item.type == type]


def ring(player):
    return next((item for item in seen(player, "marker") if item.label != "Race"), None)


def table(player, title):
    return next((item for item in seen(player, "table") if item.title == title), None)


def sign_up(server, name):
    player = server.players.join(name, position=LOBBY)
    assert server.ui.press(player, "Join the race")
    return player


def drive(server, *players, seconds=120, pace=1.0, each_tick=lambda: None):
    """Follow the rings, until there are none or the time is up."""
    for _ in range(seconds * 20):
        if not (racing := [player for player in players if ring(player)]):
            break
        for player in racing:
            x, _, z = ring(player).position
            server.vehicles.drive_toward([player.vehicle], x, z, pace=pace)
        server.tick()
        each_tick()
    assert server.plugins["race"].error is None


def can_move(server, car):
    for _ in range(10):
        server.vehicles.set_input(car, steer=0, drive=1)
        server.tick()
    return car.speed > 0.1


@pytest.fixture
def race(server):
    server.plugins.load(PLUGIN, config=QUICK)
    yield server
    assert server.plugins["race"].error is None


def test_a_whole_race_with_the_defaults(server):
    server.plugins.load(PLUGIN)
    ada, bob = sign_up(server, "ada"), sign_up(server, "bob")
    banners = []
    assert ada.vehicle.kind.name == "kart" and not can_move(server, ada.vehicle)

    drive(server, ada, bob, seconds=17, each_tick=lambda: banners.extend(seen(ada, "banner")))
    assert len(server.vehicles) == 6 and all(car.speed == 0 for car in server.vehicles)
    assert all(a.position.distance(b.position) > 4 for a, b in combinations(server.vehicles, 2))

    drive(server, ada, bob, each_tick=lambda: banners.extend(seen(ada, "banner")))
    words = list(dict.fromkeys(banner.text for banner in banners))
    assert words[:4] == ["3", "2", "1", "Go!"] and words[4].startswith("You finished in place")
    assert sum(message.startswith("Lap time") for message in ada.messages) == 2

    server.advance(0.2)
    assert (list(server.vehicles), ada.vehicle, bob.vehicle) == ([], None, None)
    board = table(ada, "Best laps")
    assert {(row[0], row[1]) for row in board.rows} == {("ada", "Kart"), ("bob", "Kart")}
    assert board.rows[0][2] <= board.rows[1][2]
    assert server.ui.press(ada, "Join the race")


def test_bots_finish_through_reloads_and_a_straggler_is_sent_home(race):
    ada = sign_up(race, "ada")
    race.vehicles.set_multipliers(ada.vehicle, speed=0)
    for seconds in (2, 10):
        race.advance(seconds)
        race.plugins.reload("race")
    race.advance(38)

    positions = table(ada, "Positions")
    assert [bool(row[2]) for row in positions.rows] == [True, True, False]
    assert positions.highlight == 2

    race.advance(45)
    assert (list(race.vehicles), ring(ada)) == ([], None)
    assert ada.position.distance(LOBBY) < 6
    assert [banner.text for banner in seen(ada, "banner")] == ["You are out of the race."]


def test_each_has_their_own_ring_and_rings_count_only_in_order(race):
    race.plugins.configure("race", {"bots": False})
    ada, bob = sign_up(race, "ada"), sign_up(race, "bob")
    first = ring(bob).position
    drive(race, ada, seconds=14)
    for _ in range(200):
        race.vehicles.drive_toward([bob.vehicle], -50, -105)
        race.tick()

    assert bob.position.distance((-50, 0, -105)) < 10
    assert ring(ada).position != ring(bob).position == first
    assert [row[1] for row in table(bob, "Positions").rows] == ["ada", "bob"]


def lap_time(server, each_tick=lambda: None):
    server.plugins.load(PLUGIN, config={**QUICK, "bots": False})
    ada = sign_up(server, "ada")
    drive(server, ada, each_tick=each_tick)
    ctx, boards = server.plugins.context("race"), []
    course = " ".join(f"{ring.x:g},{ring.z:g}" for ring in ctx.circles("checkpoints"))

    async def read():
        boards.append(await ctx.shared.get(f"best laps {course}"))

    ctx.task(read())
    server.finish_background()
    return boards[0][ada.id][0]


def test_a_lap_is_timed_within_the_tick_and_reloads_do_not_change_it(server, tmp_path):
    seconds = lap_time(server)
    assert 0.001 < seconds * 20 % 1 < 0.999

    with Server(tmp_path / "other", seed=0) as other:
        ticks = iter(range(10_000))
        # In the lobby, in the countdown, and in the race.
        reloaded = lap_time(other, lambda: next(ticks) % 37 == 1 and other.plugins.reload("race"))
    assert reloaded == pytest.approx(seconds)


MISHAPS = {
    "leaves": lambda server, player: server.players.leave(player),
    "gets out": lambda server, player: server.vehicles.exit(player),
    "dies": lambda server, player: server.players.kill(player),
    "is wrecked": lambda server, player: server.vehicles.damage(player.vehicle, 60_000),
    "loses the car": lambda server, player: server.vehicles.destroy(player.vehicle),
    "teleports": lambda server, player: server.vehicles.teleport(player.vehicle, (45, 0, -45)),
}


@pytest.mark.parametrize("seconds", [0, 2, 6], ids=["lobby", "countdown", "race"])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_puts_one_racer_out_and_the_last_ends_the_race(race, mishap, seconds):
    ada, bob = sign_up(race, "ada"), sign_up(race, "bob")
    race.advance(seconds)

    MISHAPS[mishap](race, ada)
    race.advance(6 if mishap == "is wrecked" else 0.2)
    assert ring(ada) is None and "ada" not in str(table(bob, "Positions").rows)

    MISHAPS[mishap](race, bob)
    race.advance(6 if mishap == "is wrecked" else 0.2)
    assert ring(bob) is None and list(race.vehicles) == []


def test_disabling_it_frees_and_removes_everything(race):
    ada, bob = sign_up(race, "ada"), sign_up(race, "bob")
    race.advance(2)
    race.plugins.disable("race")

    assert (list(race.vehicles), ada.screen, bob.screen) == ([], [], [])
    assert ada.position.distance(LOBBY) < 6
    race.plugins.enable("race")
    assert race.ui.press(ada, "Join the race")


@pytest.mark.parametrize("killed", [False, True])
def test_a_restart_in_mid_race_keeps_the_times_and_no_karts(tmp_path, killed):
    shutil.copytree(PLUGIN, tmp_path / "first/plugins/race")
    with Server(tmp_path / "first") as server:
        server.plugins.configure("race", {**QUICK, "laps": 3})
        drive(server, sign_up(server, "ada"), seconds=40)
        assert len(server.vehicles) == 3
        server.save()
        shutil.copytree(tmp_path / "first", tmp_path / "killed")

    with Server(tmp_path / ("killed" if killed else "first")) as server:
        bob = server.players.join("bob", position=LOBBY)
        server.tick()
        server.finish_background()
        assert list(server.vehicles) == []
        assert [row[:2] for row in table(bob, "Best laps").rows] == [["ada", "Kart"]]


def test_a_driver_leaves_their_car_for_a_kart_that_they_cannot_keep(race):
    ada = race.players.join("ada", position=LOBBY)
    sedan = race.vehicles.spawn("sedan", position=LOBBY)
    race.vehicles.enter(sedan, ada)
    assert race.ui.press(ada, "Join the race")
    assert ada.vehicle.kind.name == "kart"
    assert race.vehicles.toggle_lock(ada).cancelled_by == "race"

    race.vehicles.exit(ada)
    race.advance(0.2)
    assert list(race.vehicles) == [sedan] and sedan.position.distance(LOBBY) < 1


def test_a_checkpoint_fills_the_tank(race):
    ada = sign_up(race, "ada")
    race.vehicles.set_fuel(ada.vehicle, 100)
    drive(race, ada, seconds=14)
    assert ada.vehicle.fuel > 200


def test_nobody_joins_once_the_countdown_has_begun(race):
    sign_up(race, "ada")
    late = race.players.join("late", position=LOBBY)
    race.advance(2)
    assert "has begun" in race.ui.press(late, "Join the race").reason


def test_another_course_ends_the_race_and_has_its_own_times(race):
    ada = sign_up(race, "ada")
    drive(race, ada)
    race.advance(20)
    assert table(ada, "Best laps") and race.ui.press(ada, "Join the race")

    points = [{"x": x, "z": z} for x, z in [(0, 50), (60, 50), (-60, 90)]]
    race.plugins.configure("race", {"checkpoints": points})
    race.tick(2)
    assert (list(race.vehicles), seen(ada, "table"), len(seen(ada, "route"))) == ([], [], 1)


@pytest.mark.parametrize(
    ("config", "problem"),
    [({"laps": -1}, "from 1 to 10"), ({"checkpoints": []}, "three checkpoints")],
)
def test_senseless_settings_are_refused(server, config, problem):
    with pytest.raises(MotorpoolError, match=problem):
        server.plugins.load(PLUGIN, config=config)


def test_mistakes_in_the_settings_leave_nothing_behind(server, caplog):
    server.plugins.load(PLUGIN, config=QUICK)
    ada = sign_up(server, "ada")
    server.plugins.configure("race", {"lobby": []})
    server.advance(5)
    assert (list(server.vehicles), server.plugins["race"].state) == ([], "running")
    assert "one lobby" in caplog.text and not seen(ada, "prompt")

    server.plugins.configure("race", {"lobby": [{"x": -8, "z": -10}], "kind": "cart"})
    assert not server.ui.press(ada, "Join the race")
    server.plugins.configure("race", {"kind": "kart"})
    assert server.ui.press(ada, "Join the race")
