import shutil
from pathlib import Path

import pytest

from motorpool import MotorpoolError
from motorpool.recording.reader import Recording
from motorpool.replay.playback import playing
from motorpool.replay.whatif import WhatIf
from support.commands import CommandLine
from support.gltf import toy_car
from support.holdings import HOLDINGS, TELLS
from support.plugins import write, write_plugin
from support.recording import SNAPSHOT_EACH_SECOND, Studio

SAMPLES = Path(__file__).parents[2] / "sample_plugins"


@pytest.mark.parametrize("code", HOLDINGS.values(), ids=HOLDINGS)
def test_a_cut_from_the_middle_continues_with_all_that_a_plugin_holds(tmp_path, replay, code):
    home = write_plugin(tmp_path, "holder", code)
    with (home / "__init__.py").open("a") as file:
        file.write(TELLS)
    with Studio(tmp_path) as studio:
        for _ in range(4):
            studio.tick(25)
            if "poke" in code:
                studio.execute("poke 5")
        assert studio.engine.host.plugins["holder"].error is None
        middle = studio.cut(3)
    for file in (studio.file, middle):
        played = replay(file)
        assert (played.differences, played.notes) == ([], [])
        assert sum(action.action == "chat" for action in played.actions) >= 3


def test_reloads_toggles_settings_kinds_and_broken_edits_replay(tmp_path, replay):
    code = """
    @hookimpl
    def before_spawn(event, ctx):
        event.health = ctx.config["health"] + {}
    """
    write_plugin(tmp_path, "tuner", code.format(1), "[config]\nhealth = 100")
    with Studio(tmp_path) as studio:

        def edit(name, text, kind="sedan"):
            write(tmp_path / name, text)
            studio.perform("scan")
            studio.tick(21)
            return studio.spawn(kind).health

        write_plugin(tmp_path, "tuner", code.format(2), "[config]\nhealth = 100")
        assert edit("config/tuner.toml", "health = 200") == 202
        assert edit("vehicles/van.toml", 'name = "van"', "van") == 202
        studio.execute("permissions add ada admin")
        studio.execute("plugins disable decay")
        for name in ("config/tuner.toml", "plugins/tuner/__init__.py", "vehicles/van.toml"):
            assert edit(name, "broken =", "van") == 202
        edit("permissions.toml", "broken =")
        studio.tick(30)
        studio.perform("client.join", name="ada", language=None)
        say = {"type": "chat", "text": "/plugins disable tuner"}
        assert studio.perform("client.act", player="local:ada", request=say)["ok"]
        assert studio.spawn("van").health > 202
        assert edit("motorpool.toml", "broken =") > 202
        studio.tick()
        middle = studio.cut(2)
    assert replay(studio.file).differences == replay(middle).differences == []


def test_background_results_are_repeated_and_the_work_is_not(tmp_path, replay):
    code = f"""
    import os, urllib.error
    def work(fails):
        with open({str(tmp_path / "worked")!r}, "a") as file:
            file.write(".")
        if fails:
            raise urllib.error.URLError("down")
        return {{"health": 1 + os.urandom(1)[0]}}

    def failed(error, ctx):
        ctx.players.join(f"{{type(error).__name__}} {{error.reason}} {{ctx.now}}")

    @hookimpl
    def on_tick(event, ctx):
        if event.tick % 20 == 0:
            ctx.background(work, False, then=lambda found: ctx.vehicles.spawn("sedan", **found))
            ctx.background(work, True, on_error=failed)
    """
    write_plugin(tmp_path, "fetcher", code)
    with Studio(tmp_path) as studio:
        for _ in range(3):
            studio.tick(20)
            studio.finish_background()
        middle = studio.cut(1)
    for file in (studio.file, middle):
        played = replay(file)
        assert played.identical
        assert (len(played.vehicles), len(played.players)) == (3, 3)
    assert (tmp_path / "worked").read_text() == "......"


@pytest.mark.parametrize(
    "hang",
    [
        "while True: ctx.vehicles.damage(event.vehicle, 1); time.sleep(0.003)",
        "ctx.vehicles.damage(event.vehicle, 7); ctx.store['x'] = 1; time.sleep(1000)",
        "time.sleep(1000 * os.path.exists(SLOW))",
        "time.sleep(1000 * os.path.exists(SLOW)); ctx.vehicles.damage(event.vehicle, 7)",
    ],
)
def test_an_interruption_is_repeated_after_as_many_calls(tmp_path, replay, hang):
    code = f"""
    import os, time
    SLOW = {str(write(tmp_path / "slow", ""))!r}
    @hookimpl
    def after_spawn(event, ctx):
        if event.vehicle.id == 2:
            {hang}
    """
    write_plugin(tmp_path, "sluggard", code)
    with Studio(tmp_path) as studio:
        studio.tick(21)
        healths = [studio.spawn().health for _ in range(3)]
        assert studio.engine.host.plugins["sluggard"].state == "quarantined"
        studio.tick(5)
        middle = studio.cut(0.1)
    (tmp_path / "slow").unlink()
    for file in (studio.file, middle):
        played = replay(file)
        assert played.differences == []
        assert [row["health"] for row in played.vehicles.values()] == healths


def test_a_streak_of_failures_carries_over_a_snapshot(tmp_path, replay):
    write_plugin(tmp_path, "clumsy", "@hookimpl\ndef on_tick(ctx): ctx.players.join('a') / 0")
    with Studio(tmp_path, f"{SNAPSHOT_EACH_SECOND}[plugins]\nfailures_in_a_row = 30") as studio:
        studio.tick(35)
        assert studio.engine.host.plugins["clumsy"].state == "quarantined"
        assert replay(studio.cut(0.5)).identical


def test_plugins_kinds_and_controllers_replay_from_the_middle(tmp_path, replay):
    shutil.copytree(SAMPLES / "tank", tmp_path / "plugins/tank")
    write(tmp_path / "config/bots.toml", '[squads.army]\nkind = "tank"\ncount = 3')
    with Studio(tmp_path) as studio:
        studio.tick(70)
        assert all(tank.speed > 0.1 for tank in studio.engine.manager.vehicles)
        played = replay(studio.cut(2))
    assert played.identical
    assert [row["kind"] for row in played.vehicles.values()] == ["tank"] * 3


def test_a_write_that_failed_fails_again(tmp_path, replay):
    with Studio(tmp_path) as studio:
        (tmp_path / "permissions.toml").symlink_to(tmp_path / "whole.rec/nowhere")
        with pytest.raises(MotorpoolError):
            studio.execute("permissions add ada admin")
        studio.perform("client.join", name="ada", language=None)
        say = {"type": "chat", "text": "/plugins disable decay"}
        assert not studio.perform("client.act", player="local:ada", request=say)["ok"]
        studio.tick()
    assert replay(studio.file).identical


UNREPEATABLE = {
    "action": "@hookimpl\ndef before_spawn(event): event.health = 1 + fickle() % 999",
    "motion": """
        @hookimpl
        def on_tick(ctx):
            ctx.vehicles.set_inputs(ctx.vehicles, steer=fickle() % 10**6 / 1e8, drive=1)
    """,
    "plugin": "@hookimpl\ndef after_spawn(ctx): ctx.store['at'] = fickle()",
}


@pytest.mark.parametrize("what", UNREPEATABLE)
def test_a_divergence_names_its_first_tick_and_the_plugin(tmp_path, replay, what):
    home = write_plugin(tmp_path, "clockwatcher", UNREPEATABLE[what])
    with (home / "__init__.py").open("a") as file:
        file.write("\nfrom time import perf_counter_ns as fickle")
    write_plugin(tmp_path, "later", "@hookimpl\ndef before_spawn(event): event.health //= 2")
    with Studio(tmp_path) as studio:
        studio.tick(6)
        for place in range(5):
            studio.spawn(position=(place * 9, 0, 0))
        studio.tick(4)
    first = replay(studio.file).differences[0]
    assert (first.what, first.plugins) == (what, ["clockwatcher"])
    assert first.tick == {"action": 7, "motion": 8, "plugin": 10}[what]
    verdict = "may be the cause" if what == "motion" else "answered differently"
    assert (
        f"clockwatcher {verdict}" in CommandLine(tmp_path)("replay", studio.file, status=1).stdout
    )


def test_a_plugin_whose_state_cannot_be_captured_is_named(tmp_path, replay):
    code = "@hookimpl\ndef on_load(ctx): ctx.state['ids'] = (n for n in range(9))"
    write_plugin(tmp_path, "lazy", code)
    with Studio(tmp_path) as studio:
        studio.tick(30)
        middle = studio.cut(0.1)
    assert replay(middle).notes == ["lazy was not recorded in full: ctx.state holds a generator."]
    assert replay(studio.file).identical


def test_a_replay_offers_every_operation_that_changes_a_running_server(tmp_path):
    def changing(engine):
        return {name for name, operation in engine.inbox.operations.items() if operation.changes}

    with Studio(tmp_path) as studio:
        studio.tick()
    with playing(Recording(studio.file), WhatIf()) as playback:
        assert changing(playback.engine) >= changing(studio.engine)


def test_a_clients_flight_replays_beside_inputs_of_the_released_form(tmp_path, replay):
    pilot = """
@hookimpl
def on_start(ctx):
    helicopter = ctx.vehicles.spawn("helicopter", fuel=1000)
    ctx.vehicles.enter(helicopter, ctx.players.join("ada"))
"""
    write_plugin(tmp_path, "pilot", pilot)
    with Studio(tmp_path) as studio:
        for number in range(1, 61):
            flight = [-40, 60, 127] if number < 40 else []
            row = ["local:ada", number, 0, 20, 0, False, 0, *flight]
            studio.perform("client.move", inputs=[row], walks=[])
            studio.tick()
        assert studio.engine.manager.vehicles.get(1).position.y > 3
    assert replay(studio.file).differences == []


def test_kinds_with_meshes_replay(tmp_path, replay):
    code = "@hookimpl\ndef on_load(ctx): ctx.add_kind('gift', mesh='toy.glb')"
    write(tmp_path / "vehicles/toy.toml", 'mesh = "toy.glb"')
    for home in (tmp_path / "vehicles", write_plugin(tmp_path, "toys", code)):
        (home / "toy.glb").write_bytes(toy_car().glb())
    with Studio(tmp_path) as studio:
        for kind in ("toy", "gift"):
            assert studio.engine.manager.catalog.mesh_of(studio.spawn(kind).kind)
            (tmp_path / "vehicles/toy.glb").write_bytes(b"broken")
            studio.perform("scan")
            studio.tick(30)
        middle = studio.cut(1)
    for file in (studio.file, middle):
        played = replay(file)
        assert (played.differences, played.notes) == ([], [])


def test_a_held_seat_replays(tmp_path, replay):
    with Studio(tmp_path) as studio:
        studio.perform("client.join", name="ada", language=None)
        car, ada = studio.spawn(position=[0, 0, 4]), "local:ada"
        hashes = {"kind_hash": car.kind.content_hash, "profile_hash": car.kind.profile_hash}
        enter = {"type": "enter", "vehicle": car.id, "engine": car.kind.engine, **hashes}
        studio.perform("client.act", player=ada, request=enter)
        for _ in range(2):
            studio.perform("client.move", inputs=[[ada, 7, 0, 0, 127, False, 0]], walks=[])
            studio.tick(20)
            assert car.speed > 1
            for _ in range(20):
                studio.perform("client.halt", players=[ada])
                studio.tick()
            assert car.speed == 0
            studio.perform("client.resume", player=ada)
    assert replay(studio.file).differences == []
