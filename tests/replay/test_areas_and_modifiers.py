import asyncio

import pytest
from click.testing import CliRunner

from motorpool_cli import main
from support.lan import Lan, played
from support.plugins import run_plugin, write_plugin
from support.recording import Studio

GAME = """
@hookimpl
def on_start(ctx):
    for n, kind in enumerate(("sedan", "coupe", "kart")):
        car = ctx.vehicles.spawn(kind, position=(9 * n, 0, 0))
        ctx.vehicles.set_multipliers(car, acceleration=1.7)
        ctx.state[n] = ctx.modify(car, frozen=True, seconds=0.8 * n)
        ctx.modify(car, speed=0.9)
    ctx.vehicles.enter(car, ctx.players.join("ada", position=car.position))
    ctx.players.join("bob", position=(40, 0, 0))
    ctx.state["moving"] = ctx.area((0, 0, 0), radius=12, on_enter=crossed, on_leave=crossed)
    for z in range(2, 60, 4):
        ctx.area((9, 0, z), size=(80, 4, 3), on_enter=crossed, on_leave=lambda e: crossed(e, ctx))
    ctx.every(1, shuffle)

def crossed(event, ctx):
    ctx.players.chat(ctx.players.get("bob"), f"{event.vehicle} {event.player} {event.time!r}")
    if event.vehicle and event.crossed:
        ctx.modify(event.vehicle, acceleration=1 + ctx.random.random() / 3, seconds=1.3)

def shuffle(ctx):
    # These are under way at each snapshot.
    ctx.state["moving"].update(center=(9, 0, 20 * ctx.random.random()))
    ctx.state["brief"] = ctx.area((0, 0, 0), radius=30, on_enter=crossed)
    ctx.after(1.5, ctx.state["brief"].remove)
    ctx.vehicles.teleport(ctx.vehicles.get(1), (0, 0, 20 * ctx.random.random()))
    ctx.players.move(ctx.players.get("bob"), (30, 0, 20 * ctx.random.random()))

@hookimpl
def on_tick(ctx):
    ctx.vehicles.set_inputs(ctx.vehicles, steer=0, drive=1)
"""


def test_a_game_replays_whole_and_from_the_middle(tmp_path, replay):
    write_plugin(tmp_path, "game", GAME)
    with Studio(tmp_path) as studio:
        for _ in range(110):
            studio.perform("client.move", inputs=[], walks=[("local:bob", 0.0, 1.0, None)])
            studio.tick()
        assert studio.engine.host.plugins["game"].error is None
        cuts = [studio.cut(seconds).rename(tmp_path / f"{seconds}.rec") for seconds in (2, 4)]
    for file in (studio.file, *cuts):
        result = replay(file)
        assert (result.differences, result.notes) == ([], [])
        assert sum(action.action == "chat" for action in result.actions) > 20

    told = CliRunner().invoke(main, ["-C", str(tmp_path), "why", "--vehicle", "3"]).output
    assert "modify (vehicle 3) plugin=game acceleration=1." in told
    assert "end_modifier (vehicle 3)" in told and "after area (vehicle 3, ada)" in told


@played
async def test_a_walker_steps_across_a_line_thinner_than_a_step(tmp_path):
    async with Lan(tmp_path) as lan:
        events, ctx = [], run_plugin(lan.server, "game", "")
        ctx.area((0, 0, 2.01), size=(9, 4, 0.001), on_enter=events.append, on_leave=events.append)
        ada = await lan.join("ada")
        ada.walk(0, 1)
        await asyncio.sleep(2)
        seen = [(e.entered, e.crossed, e.vehicle, e.player.name) for e in events]
        assert seen == [(True, True, None, "ada"), (False, True, None, "ada")]
        assert 0 < events[1].time - events[0].time < 0.001


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
@pytest.mark.parametrize("fields", [{"frozen": True}, {"speed": 0.2, "steering": 0.5}])
@played
@pytest.mark.slow
async def test_a_client_predicts_a_modified_vehicle(tmp_path, kind, fields):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn(kind)
        run_plugin(lan.server, "game", "").modify(car, **fields)
        ada = await lan.drive("ada", car, address=await lan.far_away(0.15, 0), predict=True)
        await asyncio.sleep(1)
        ada.drive(steer=0.5, drive=1)
        await asyncio.sleep(3)
        assert (car.speed > 1) != ("frozen" in fields)
        assert ada.prediction.vehicle == car.id and ada.prediction.largest_correction <= 0.01
