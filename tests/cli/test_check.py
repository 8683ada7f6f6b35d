"""`motorpool check`."""

import json

import pytest

from motorpool.demo import write_demo
from support.plugins import write, write_plugin

SETTINGS = """\
[server]
port = "high"
nmae = "town"

[[schedule]]
cron = "0 25 * * *"
run = "backup"

[[schedule]]
cron = "@daily"
run = ""

[[schedule]]
cron = "@daily"
run = "bakup"

[[schedule]]
cron = "@daily"
run = "restart"
player = "ada"

[zones.main]
bounds = [-50, -50, 50, 50]
mesh = "maps/town.obj"
heightmap = "maps/missing.png"

[network]
max_players = 1,5
"""
PERMISSIONS = """\
[players.ada]
groups = ["vpi"]
permissions = [
    "no good",
]
"""


def mistakes(cli, *options):
    return json.loads(cli("check", "--json", *options, status=1).stdout)


def state(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_every_mistake_is_named_in_one_run(cli):
    write(cli.folder / "motorpool.toml", SETTINGS)
    write(cli.folder / "permissions.toml", PERMISSIONS)
    write(cli.folder / "maps/town.obj", "v 0 0 0\nv x")
    write(cli.folder / "vehicles/van.toml", "max_health = = 3")
    write(cli.folder / "config/respawn.toml", "nonsense = 1")
    write(cli.folder / "data/motorpool.db", "no database")
    write(cli.folder / "plugins/syntax.py", "x = 0\ndef (")
    write(cli.folder / "plugins/raises.py", "x = 0\n1 / x")
    before, found = state(cli.folder), mistakes(cli)
    assert [(it["file"], it["line"]) for it in found if it["stops_start"]] == [
        *(("motorpool.toml", line) for line in (2, 3, 6, 11, 28)),
        ("permissions.toml", 2),
        ("permissions.toml", 3),
        ("maps/missing.png", None),
        ("maps/town.obj", 2),
        ("data/motorpool.db", None),
    ]
    assert "schedule[1]" in found[3]["problem"]
    assert sorted((it["file"], it["line"]) for it in found if not it["stops_start"]) == [
        ("config/respawn.toml", 1),
        ("motorpool.toml", 15),
        ("motorpool.toml", 19),
        ("plugins/raises.py", 2),
        ("plugins/syntax.py", 2),
        ("vehicles/van.toml", 1),
    ]
    unrun = {it["file"] for it in mistakes(cli, "--no-trial")}
    assert unrun == {it["file"] for it in found} - {"plugins/raises.py"}
    assert state(cli.folder) == before


def test_a_sound_folder_is_left_as_it_is(cli):
    write_demo(cli.folder)
    cli("vehicles", "spawn", "truck")
    write_plugin(cli.folder, "writes", 'open(__file__ + ".txt", "w").close()')
    before = state(cli.folder)
    assert "no mistakes" in cli("check").stdout
    assert state(cli.folder) == before


@pytest.mark.slow
def test_it_works_beside_a_running_server(tmp_path):
    from support.commands import CommandLine
    from support.process import RunningServer

    cli = CommandLine(tmp_path)
    assert "no password, and room for 64 players" in cli("init").stdout
    assert "max_players = 64" in (tmp_path / "motorpool.toml").read_text()
    with RunningServer(tmp_path):
        assert cli.rows("check") == []


def test_a_mistake_in_a_later_zone_has_its_own_line(cli):
    write(cli.folder / "motorpool.toml", "[zones.a]\nbounds = [0, 0, 9, 9]\n[zones.b]\nbounds = 3")
    assert [it["line"] for it in mistakes(cli, "--no-trial")] == [4]
