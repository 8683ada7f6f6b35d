"""The demo as a game, in real browsers.

Set SCREENSHOTS to a folder to keep a picture of each test's best moment, and BROWSERS to
"chromium firefox" to play in both.
"""

import os
from contextlib import ExitStack
from math import dist, hypot, remainder, tau

import pytest

from motorpool.demo import write_demo
from support.browser import chromium, visitors
from support.page_driver import OBSERVER, SCREENSHOTS, AtKeyboard, ByTouch
from support.plugins import write
from support.process import RunningServer
from support.windows import ChromiumWindow, firefox_window

BROWSERS = os.environ.get("BROWSERS", "chromium").split()
DEVICES = {"desktop": (AtKeyboard, 1280, 720), "phone": (ByTouch, 390, 780)}
# Without a graphics card, each pixel counts.
SCALE, GRAPHICS = (1, "high") if SCREENSHOTS else (0.5, "low")
FRAME_MS = 100
STARTS = {
    "Pia": (174, 0, -12),
    "Hal": (147, 0, 16),
    "Sam": (-121, -0.5, -35),
    "Tom": (53, 0, 1.5),
    "Rae": (-7, 0, -10),
}
# A busy machine answers keys too late for a kart of the usual speed.
SLOW_KART = """
based_on = "kart"
display_name = "Kart"
handling = { max_speed = 8, steer_at_rest = 0.2, steer_at_max_speed = 0.1 }
"""


def everywhere(test):
    places = [f"{browser}-{device}" for browser in BROWSERS for device in DEVICES]
    return pytest.mark.slow(pytest.mark.parametrize("player", places, indirect=True)(test))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def folder(tmp_path):
    write_demo(tmp_path)
    write(tmp_path / "plugins/observer.py", OBSERVER % STARTS)
    write(tmp_path / "vehicles/slow_kart.toml", SLOW_KART)
    # Where the traffic is when a player passes would depend on the machine's speed.
    (tmp_path / "config/bots.toml").unlink()
    # A page that stalls for want of a graphics card still has its keys held.
    with (tmp_path / "motorpool.toml").open("a") as settings:
        settings.write("[sim]\ninput_stale_ticks = 200\n")
    with (tmp_path / "config/race.toml").open("a") as settings:
        settings.write('kind = "slow_kart"\nlaps = 1\nlap_seconds = 600\nlobby_seconds = 8\n')
    return tmp_path


@pytest.fixture
def server(folder):
    with RunningServer(folder, "--seed", 1, command="demo") as server:
        yield server


@pytest.fixture
def player(request, server):
    program, device = request.param.split("-")
    hands, width, height = DEVICES[device]
    is_phone, looks = device == "phone", {"width": width, "height": height, "frame_ms": FRAME_MS}
    link = f"{server.address}/?graphics={GRAPHICS}"
    with ExitStack() as stack:
        if program == "firefox":
            opening = firefox_window(link, is_phone=is_phone, scale=SCALE, **looks)
            window = stack.enter_context(opening)
        else:
            visit = stack.enter_context(visitors(request.getfixturevalue("browser")))
            looks |= {"device_scale_factor": SCALE, "has_touch": is_phone, "is_mobile": is_phone}
            window = ChromiumWindow(visit(link, webgl=True, **looks))
        player = hands(window, server, request.param)
        player.wait_for_3d()
        yield player
        assert player.sees("#world")


@pytest.mark.parametrize("player", ["chromium-phone"], indirect=True)
def test_a_newcomer_gets_in_and_drives_off(player):
    player.join("Ada")
    start = player.get_in()
    player.move(ahead=1)
    player.until(lambda me: me.z > start.z + 2)


@everywhere
def test_a_car_takes_the_jump_and_turns_and_stops(player):
    player.join("Ada")
    player.get_in()
    player.photograph("square")
    player.move(ahead=1)
    player.until(lambda me: me.z > 128)
    player.move()
    player.hold("Handbrake")
    player.until(lambda me: me.z > 138)
    player.photograph("jump")
    landed = player.until(lambda me: me.speed == 0)
    assert landed.highest > 2
    player.hold("Handbrake", False)

    player.move(across=-1, ahead=-1)
    player.until(lambda me: remainder(me.yaw - landed.yaw, tau) > 0.3)
    player.move()
    player.press("Get out")
    player.until(lambda me: me.kind is None)


@everywhere
def test_a_plane_takes_off_and_turns(player):
    player.join("Pia")
    start = player.get_in()
    assert start.kind == "plane"
    player.move(ahead=1)
    player.hold("Climb")
    player.until(lambda me: me.y > 15)
    player.move(across=-1, ahead=1)
    player.until(lambda me: me.y > 45)
    player.hold("Climb", False)
    turned = player.until(lambda me: me.yaw < -2)
    player.move(ahead=1)
    player.photograph("plane")
    assert turned.y > 30 and turned.health == start.health


@everywhere
def test_a_helicopter_rises_and_flies_and_lands(player):
    player.join("Hal")
    start = player.get_in()
    player.hold("Climb")
    player.until(lambda me: me.y > 12)
    player.hold("Climb", False)
    player.move(ahead=1)
    player.until(lambda me: me.z > start.z + 15)
    player.photograph("helicopter")
    player.move()
    player.until(lambda me: abs(me.speed) < 1)
    player.hold("Descend")
    assert player.until(lambda me: me.y < 0.2).health == start.health


@everywhere
def test_a_boat_sails_out_and_turns(player):
    player.join("Sam")
    assert player.get_in().kind == "boat"
    player.move(ahead=1)
    player.until(lambda me: me.x < -145)
    player.move(across=-1, ahead=1)
    turned = player.until(lambda me: abs(me.yaw) > 2.3)
    player.photograph("boat")
    assert turned.y < 0 and turned.speed > 1


@everywhere
def test_a_truck_hitches_its_trailer_and_tows_it(player):
    player.join("Tom")
    start = player.get_in()
    player.press("Unhitch")
    player.until(lambda me: me.load is None)
    player.press("Hitch")
    player.until(lambda me: me.load)
    player.move(ahead=1)
    there = player.until(lambda me: dist(me.load, start.load) > 8)
    player.photograph("tow")
    assert hypot(there.x - there.load[0], there.z - there.load[2]) < 8


def race(*players):
    """Each follows their rings, until the race takes their kart back."""

    def has_finished(player):
        if ring := player.where().ring:
            player.steer_toward(ring[0], ring[2])
        else:
            player.move()
        return not ring

    players[0].wait_for(lambda: sum(map(has_finished, players)) == len(players), 600)
    for player in players:
        player.wait_for(lambda p=player: p.sees("#chat-log", f"{p.name} finished the race"))


@everywhere
def test_a_race_is_finished(player):
    player.join("Rae")
    player.press("Join the race")
    player.wait_for(lambda: player.sees("[data-type=timer]", "Lap 1"))
    player.move(ahead=1)
    player.until(lambda me: me.x > 24)
    player.move()
    player.photograph("race")
    race(player)
    player.photograph("finish")


def walk_to(player, x, z, prompt):
    """The plain view has north up the screen."""

    def has_arrived():
        me = player.where()
        is_there = hypot(x - me.x, z - me.z) < 3
        player.move(*(() if is_there else ((x - me.x) / 4, (z - me.z) / 4)))
        return is_there and player.sees("#prompts", prompt)

    player.wait_for(has_arrived)


@pytest.mark.slow
def test_two_players_buy_fuel_and_race_in_the_plain_view_and_their_times_last(folder, browser):
    def best_laps(player):
        walk_to(player, -7, -10, "Join the race")
        player.wait_for(lambda: player.sees("[data-type=table]", "Best laps"))
        return player.text("[data-type=table] tbody td")

    with visitors(browser) as visit:
        with RunningServer(folder, "--seed", 1, command="demo") as server:
            pages = [visit(server.address, frame_ms=FRAME_MS) for _ in range(2)]
            players = ada, bob = [AtKeyboard(ChromiumWindow(one), server, "plain") for one in pages]
            ada.join("Ada")
            ada.get_in()
            server.execute(f"teleport {ada.where().id} 0 17")
            ada.press("Buy fuel")
            ada.wait_for(lambda: ada.sees("#chat-log", "You bought"))
            server.execute(f"teleport {ada.where().id} -7 -10")
            bob.join("Bob")
            walk_to(bob, -9, -8, "Join the race")
            for player in players:
                player.press("Join the race")
            ada.wait_for(lambda: ada.sees("[data-type=table]", "Bob"))
            ada.wait_for(lambda: ada.sees("[data-type=timer]", "Lap 1"))
            race(ada, bob)
            times = best_laps(ada)
            assert {"Ada", "Bob", "Kart"} < set(times)

        with RunningServer(folder, "--port", server.port, command="demo") as server:
            pages[0].page.reload()
            ada.server = server
            ada.wait_for(lambda: ada.sees("#chat-input"))
            assert best_laps(ada) == times
