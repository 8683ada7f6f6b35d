import shutil

import pytest

from motorpool.common.files import shipped
from support.plugins import write
from support.recording import Studio

ADA = "local:ada"
RACE = "laps = 1\ngrid = 3\nlobby_seconds = 1\nlobby = [{ x = 0.0, z = 0.0 }]\n"
CHAUFFEUR = """
from motorpool import hookimpl

@hookimpl
def on_tick(ctx):
    for player in ctx.players:
        for item in player.screen:
            if item.type == "marker" and item.label in ("Checkpoint", "Finish"):
                ctx.vehicles.drive_toward([player.vehicle], item.position[0], item.position[2])
"""


@pytest.mark.slow
def test_a_race_replays_from_the_start_and_from_each_stage(tmp_path, replay):
    shutil.copytree(shipped("sample_plugins") / "race", tmp_path / "plugins/race")
    write(tmp_path / "plugins/chauffeur.py", CHAUFFEUR)
    write(tmp_path / "config/race.toml", RACE)
    with Studio(tmp_path) as studio:
        studio.perform("client.join", name="ada", language=None)
        studio.tick(10)
        ada = studio.engine.manager.players.get(ADA)
        (prompt,) = (item.id for item in ada.screen if item.type == "prompt")
        shown = studio.engine.services.answers.describe(ada, prompt)
        studio.perform(
            "client.act", player=ADA, request={"type": "press", "element": prompt}, shown=shown
        )
        studio.tick(300)
        studio.perform("plugins.reload", name="race")
        studio.tick(590)
        assert any("ada finished the race" in message for message in ada.messages)
        assert len(studio.engine.manager.vehicles) == 0
        # In the lobby, in the countdown, and after the reload.
        cuts = [studio.cut(back).rename(tmp_path / f"{back}.rec") for back in (43.9, 42, 22)]

    for file in (studio.file, *cuts):
        result = replay(file)
        assert (result.differences, result.notes) == ([], [])
        assert sum(action.action == "destroy" for action in result.actions) == 3
