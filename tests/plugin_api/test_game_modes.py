"""Where screens, areas, tasks and modifiers meet each other, and the life of their plugin."""

import asyncio
import gc
import logging
import weakref

import numpy as np
import pytest

from motorpool import MotorpoolError, Server, client
from motorpool.plugin_api.ui import screens
from support.plugins import drop_in, run_plugin, write, write_plugin
from support.process import RunningServer, motorpool

GAME = """
PUMP, FINISH = (0, 0, 0), [0, 0, 12]

@hookimpl
def on_start(ctx: Context) -> None:
    ctx.ui.marker(PUMP, radius=4, label="Fuel")
    ctx.ui.prompt("Fill up", fill, position=PUMP, radius=4)
    ctx.area(FINISH, radius=8, on_enter=finished)

async def fill(player: Player, ctx: Context) -> None:
    hold = player.vehicle and ctx.modify(player.vehicle, frozen=True)
    try:
        choice = await ctx.ui.menu(player, "How much?", ["Half", "Full"])
        if choice is not None:
            gauge = ctx.ui.bar("Filling", 0.0, to=player)
            for step in range(1, 11):
                await ctx.sleep(0.05)
                gauge.update(value=step / 10)
            gauge.remove()
            ctx.data(player)["fills"] = await ctx.background(len, choice)
            ctx.tell(player, "Filled.")
    finally:
        ctx.state["ended"] = ctx.state.get("ended", 0) + 1
        ctx.ui.banner("Bye", to=player)
        if hold:
            hold.remove()

async def finished(event, ctx):
    ctx.ui.marker(event.vehicle or event.player, label=event.time)
    if event.vehicle:
        ctx.modify(event.vehicle, speed=0.5)
    if event.player:
        ctx.data(event.player)["name"] = await ctx.ui.form(event.player, "Name", {"name": ""})
"""


@pytest.fixture
def server(tmp_path):
    write(tmp_path / "motorpool.toml", "[zones.town]\n[zones.island]")
    with Server(tmp_path, seed=0) as running:
        yield running


@pytest.fixture(autouse=True)
def no_internal_errors(caplog):
    yield
    errors = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
    assert [
        each.message for each in errors if not each.message.startswith(("game", "plugins/game"))
    ] == []


def driver(server, name, position=(0, 0, 0)):
    car = server.vehicles.spawn("sedan", position=position)
    player = server.players.join(name, position=position)
    assert server.vehicles.enter(car, player)
    return player, car


def in_mid_game(server):
    """Ada has a menu open, Bob's gauge is filling, and Cy has a form from the area."""
    (ada, car), bob = driver(server, "ada"), server.players.join("bob", position=(3, 0, 0))
    cy, _ = driver(server, "cy", (0, 0, 12))
    assert server.ui.press(ada, "Fill up") and server.ui.press(bob, "Fill up")
    assert server.ui.choose(bob, "Full")
    server.advance(0.2)
    for player, type in ((ada, "menu"), (bob, "bar"), (cy, "form")):
        assert type in [item.type for item in player.screen]
    return (ada, bob, cy), car


def drives(server, car):
    server.vehicles.set_inputs([car], steer=0, drive=-1)
    server.advance(0.5)
    return car.speed > 0.1


@pytest.mark.parametrize("how", ["disable", "quarantine", "replace", "stop"])
def test_all_of_a_game_ends_with_its_plugin(server, how):
    ctx = run_plugin(server, "game", GAME)
    players, car = in_mid_game(server)
    state = ctx.state
    if how == "stop":
        server.close()
        assert state["ended"] == 2
        return
    if how == "disable":
        server.plugins.disable("game")
    elif how == "replace":
        run_plugin(server, "game", "")
    else:
        ctx.every(0, lambda: 1 / 0)
        server.advance(1)
        assert server.plugins["game"].state == "quarantined"
    assert [each.screen for each in players] == [[], [], []]
    assert not server.ui.choose(players[0], "Half")
    assert drives(server, car)


def test_a_failed_reload_leaves_the_game_as_it_was(server):
    ctx = run_plugin(server, "game", GAME)
    (ada, *_), car = in_mid_game(server)

    async def wait():
        await ctx.sleep(99)

    ctx.state["shown"] = shown = [ctx.ui.text("Old"), ctx.ui.text("Older")]
    ctx.state["running"] = task, timer, callback = (
        ctx.task(wait()),
        ctx.every(9, print),
        ctx.threadsafe(print),
    )
    before = ada.screen
    broken = """
        @hookimpl
        def on_load(ctx):
            ctx.state["shown"][0].remove()
            ctx.state["shown"][1].update(text="New")
            for each in ctx.state["running"]:
                each.cancel()
            ada = ctx.players.get("ada")
            ctx.ui.text("New")
            ctx.task(ctx.ui.menu(ada, "New", [1]))
            ctx.area((0, 0, 0), radius=99, on_enter=lambda event: ctx.tell(ada, "New"))
            ctx.data(ada)["new"] = True
            raise ValueError("Broken")
    """
    assert "Broken" in drop_in(server, "game", broken).error
    assert ada.screen == before
    assert all(each.active for each in (*shown, timer, callback)) and not task.done
    assert not drives(server, car)
    assert ctx.data(ada) == {} and ada.messages == []
    assert server.ui.choose(ada, "Half")


def test_reloads_in_mid_game_keep_no_old_version(server):
    run_plugin(server, "game", GAME)
    (ada, bob, _), _ = in_mid_game(server)
    versions = []
    for _ in range(8):
        versions.append(weakref.ref(server.plugins.context("game")._scope))
        server.plugins.reload("game")
        assert server.ui.press(ada, "Fill up") and server.ui.press(bob, "Fill up")
        assert server.ui.choose(bob, "Full")
        server.advance(0.2)
    gc.collect()
    assert [each() for each in versions] == [None] * 8


def test_players_leave_and_vehicles_go_in_mid_game(server):
    ctx = run_plugin(server, "game", GAME)
    players, _ = in_mid_game(server)
    for car in list(server.vehicles):
        server.vehicles.destroy(car)
    for each in players:
        server.players.leave(each)
    server.advance(1)
    server.finish_background()
    assert (ctx.state["ended"], ctx.data(players[1])) == (2, {"fills": 4})
    assert server.plugins["game"].error is None
    assert server.players.join("ada", zone="island").screen[0].type == "banner"


def test_two_servers_play_apart(server, tmp_path):
    run_plugin(server, "game", GAME)
    (ada, *_), _ = in_mid_game(server)
    (tmp_path / "other").mkdir()
    with Server(tmp_path / "other", seed=0) as other:
        ctx = run_plugin(other, "game", GAME)
        in_mid_game(other)
        for call in (ctx.data, ctx.ui.marker, lambda p: ctx.ui.text("Hi", to=[p])):
            with pytest.raises(MotorpoolError):
                call(ada)
        with pytest.raises(MotorpoolError):
            ctx.modify(ada.vehicle, frozen=True)
    assert server.ui.choose(player=ada, choice="Half")


def test_an_element_made_for_a_vehicle_as_it_goes_ends_with_it(server):
    code = """
        @hookimpl
        def after_destroy(event, ctx):
            ctx.state.setdefault("made", []).append(ctx.ui.marker(event.vehicle))
        @hookimpl
        def on_start(ctx):
            ctx.area((0, 0, 0), radius=9, on_leave=after_destroy)
    """
    ctx = run_plugin(server, "game", code)
    car = server.vehicles.spawn("sedan")
    server.advance(0.1)
    server.vehicles.destroy(car)
    assert [each.active for each in ctx.state["made"]] == [False, False]


def test_a_marker_from_on_load_ends_with_a_vehicle_that_on_unload_destroys(server):
    code = """
        @hookimpl
        def on_load(ctx):
            ctx.state["made"] = [ctx.ui.marker(car) for car in ctx.vehicles]
        @hookimpl
        def on_unload(ctx):
            ctx.vehicles.destroy_all()
    """
    run_plugin(server, "game", code)
    server.vehicles.spawn("sedan")
    server.plugins.reload("game")
    assert [each.active for each in server.plugins.context("game").state["made"]] == [False]


@pytest.mark.parametrize(
    "body",
    [
        "hud(ctx, event.player)",
        "hud(ctx, [event.player])",
        "hud(ctx, {event.player})",
        "ctx.task(keep_up(ctx, event.player))",
        "hud(ctx, (each for each in [event.player]))",
    ],
)
def test_a_hud_made_at_each_join_shows_once(server, body):
    code = f"""
        def hud(ctx, to):
            ctx.ui.text("Hi", to=to)
        async def keep_up(ctx, player):
            hud(ctx, player)
            await ctx.sleep(1)
        @hookimpl
        def after_join(event, ctx):
            {body}
    """
    run_plugin(server, "game", code)
    for _ in range(3):
        ada = server.players.join("ada")
        assert len(ada.screen) == 1
        server.players.leave(ada)


def test_past_visitors_leave_room_for_new_ones(server, monkeypatch):
    monkeypatch.setattr(screens, "MAX_ELEMENTS", 5)
    run_plugin(
        server, "game", "@hookimpl\ndef after_join(event, ctx): ctx.ui.text(1, to=event.player)"
    )
    ada = server.players.join("ada")
    for number in range(12):
        guest = server.players.join(f"guest{number}")
        assert len(guest.screen) == len(ada.screen) == 1
        server.players.leave(guest)


def test_a_car_that_a_player_sends_rolling_gets_no_plugin_quarantined(server):
    ctx = run_plugin(server, "game", "")
    ctx.area((0, 0, 12), size=(9, 4, 1), on_enter=lambda e: e.player.id)
    ada, car = driver(server, "ada")
    for _ in range(30):
        server.vehicles.teleport(car, (0, 0, 0))
        server.vehicles.enter(car, ada, force=True)
        server.vehicles.set_velocity(car, (0, 0, 25))
        server.vehicles.exit(ada)
        server.advance(0.8)
    assert "NoneType" in server.plugins["game"].error
    assert server.plugins["game"].state == "running"


def test_players_tell_takes_the_colours_that_ctx_tell_does(server):
    ada = server.players.join("ada")
    for color in ("black", "#000", "#000000"):
        server.players.tell(ada, "Hi", color=color)
    assert ada.message_colors == ["#000000"] * 3


@pytest.mark.filterwarnings("error")
def test_numpy_floats_of_any_width_are_numbers(server):
    ctx, ada = run_plugin(server, "game", ""), server.players.join("ada")
    bar = ctx.ui.bar("Fuel", np.float32(0.5))
    with pytest.raises(MotorpoolError, match="finite"):
        bar.update(value=np.float32("inf"))
    assert ada.screen[0].value == 0.5


@pytest.mark.slow
def test_a_real_run_with_clients_replays_identically(tmp_path):
    write_plugin(tmp_path, "game", GAME.replace("PUMP, radius=4)", "PUMP, radius=900)"))

    async def until(condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.02)

    async def connected(server):
        async with client.connect(server.address) as ada:
            async with client.connect(server.address) as bob:
                assert await ada.join("ada") and await bob.join("bob")
                await until(lambda: all(len(each.screen) >= 2 for each in (ada, bob)))
                assert await ada.press(label="Fill up") and await bob.press("Fill up")
            await play_on(server, ada)

    async def play_on(server, ada):
        assert await ada.choose(choice="Full")
        await until(lambda: any(item.type == "banner" for item in ada.screen))
        assert await ada.press("Fill up")
        await asyncio.to_thread(server.execute, "plugins reload game")
        await until(lambda: all(item.type != "menu" for item in ada.screen))
        await asyncio.to_thread(server.perform, "vehicles.spawn", kind="kart", position=(0, 0, 12))
        assert await ada.press("Fill up")
        await until(lambda: any(item.get("vehicle") for item in ada.screen))

    with RunningServer(tmp_path, "--record", tmp_path / "game.rec") as server:
        asyncio.run(connected(server))
        assert "failed" not in server.log
    assert "identical" in motorpool(tmp_path, "replay", tmp_path / "game.rec").stdout.lower()
