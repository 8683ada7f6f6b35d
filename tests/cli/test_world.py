"""`vehicles`, `exec`, `permissions` and `backup`."""

import shutil
import stat
import zipfile
from pathlib import Path

from motorpool import Server
from support.commands import CommandLine
from support.plugins import write, write_plugin


def test_a_vehicle_is_spawned_listed_and_destroyed(either):
    options = ["--position", 3, 0, -4, "--fuel", 7, "--owner", "Ada"]
    id = either.rows("vehicles", "spawn", "SEDAN", *options)["id"]
    (row,) = (row for row in either.rows("vehicles", "list") if row["id"] == id)
    expected = {"kind": "sedan", "health": 1000, "fuel": 7, "locked": True, "position": [3, 0, -4]}
    assert row.items() >= expected.items()
    either("vehicles", "destroy", id)
    assert id not in [row["id"] for row in either.rows("vehicles", "list")]
    assert f"There is no vehicle {id}." in either.error("vehicles", "destroy", id)


def test_listing_leaves_a_folder_that_is_no_server_as_it_is(cli):
    assert cli.rows("vehicles", "list") == []
    cli("plugins", "list")
    assert not list(cli.folder.iterdir())


def test_kinds_are_listed_and_hinted(either):
    sedan = next(row for row in either.rows("vehicles", "kinds") if row["name"] == "sedan")
    assert sedan.keys() >= {"guid", "legacy_id"}
    assert (sedan["max_health"], sedan["max_fuel"]) == (1000, 1000)
    assert 'Did you mean "sedan"?' in either.error("vehicles", "spawn", "sedna")


def test_plugins_govern_a_stopped_world_too(cli):
    code = "print('noise')\n@hookimpl\ndef before_spawn(event):\n"
    write_plugin(
        cli.folder, "picky", code + "    event.kind.seats > 1 or event.cancel('No karts.')"
    )
    assert "No karts." in cli.error("vehicles", "spawn", "kart")
    assert cli.rows("vehicles", "spawn", "sedan")["kind"] == "sedan"


def test_a_vehicle_whose_kind_is_gone_is_listed_and_can_be_destroyed(cli):
    kind = write(cli.folder / "vehicles" / "van.toml", 'name = "van"')
    cli("vehicles", "spawn", "van")
    kind.unlink()
    (row,) = cli.rows("vehicles", "list")
    assert row["dormant"] and row["reason"] in cli("vehicles", "list").stdout
    cli("vehicles", "destroy", row["id"])
    assert cli.rows("vehicles", "list") == []


def test_exec_takes_one_line_or_its_words(either):
    code = """
        @hookimpl
        def on_load(ctx):
            ctx.command("parrot", lambda *words: "|".join(words))
    """
    write_plugin(either.folder, "parrot", code)
    either("plugins", "reload", "parrot")
    assert either("exec", 'parrot "a b" -1').stdout == "a b|-1\n"
    assert either("exec", "parrot", "a b", "-1", "\x1b[0m").stdout == "a b|-1|\\x1b[0m\n"
    assert 'Did you mean "parrot"?' in either.error("exec", "parot")


def test_permissions_reach_a_player_who_joins_later(cli):
    cli("init")
    cli("permissions", "grant", "group:vip", "garage.*")
    cli("permissions", "limit", "group:vip", "garage.slots", 5)
    cli("permissions", "add", "Ada", "vip")
    cli("permissions", "grant", "ada", "-garage.sell")
    cli("permissions", "check", "ada", "garage.sell", status=1)
    assert cli.rows("permissions", "list", "group:vip")[0]["limits"] == {"garage.slots": 5}
    assert (cli.folder / "permissions.toml").read_text().startswith("# Who may do what.")
    with Server(cli.folder) as server:
        assert server.permissions.allowed(server.players.join("ada"), "garage.store")
    cli("permissions", "revoke", "ada", "garage.sell")
    cli("permissions", "check", "ada", "garage.sell")
    cli("permissions", "remove", "ada", "vip")
    cli("permissions", "check", "ada", "garage.sell", status=1)


def test_slips_in_permissions_change_nothing(cli):
    assert 'Did you mean "admin"?' in cli.error("permissions", "add", "ada", "admn")
    assert "is no permission" in cli.error("permissions", "grant", "ada", "two words")
    assert "Nothing was changed" in cli("permissions", "revoke", "ada", "garage.store").stdout
    assert "no group" in cli.error("permissions", "revoke", "group:admn", "garage.store")
    assert not (cli.folder / "permissions.toml").exists()


def test_a_backup_unpacks_into_the_same_server(either, tmp_path):
    write_plugin(either.folder, "backed_up", "")
    truck = either.rows("vehicles", "spawn", "truck", "--position", 90, 0, 90, "--health", 123)
    either("backup", tmp_path / "world.zip")
    assert stat.S_IMODE((tmp_path / "world.zip").stat().st_mode) == 0o600
    shutil.unpack_archive(tmp_path / "world.zip", tmp_path / "restored")
    restored = CommandLine(tmp_path / "restored")
    assert truck in restored.rows("vehicles", "list")
    assert restored.plugin("backed_up")["state"] == "enabled"
    assert "exists" in either.error("backup", tmp_path / "world.zip")


def test_a_backup_holds_the_map_and_no_other_backup(cli):
    assert "no server here" in cli.error("backup")
    write(cli.folder / "motorpool.toml", '[zones.main]\nmesh = "maps/town.obj"')
    write(cli.folder / "maps" / "town.obj", "v 0 0 0")
    paths = {cli("backup").stdout.removeprefix("Backed up to ").strip() for _ in range(2)}
    assert len(paths) == 2
    for path in map(Path, paths):
        with zipfile.ZipFile(path) as archive:
            assert archive.namelist() == ["motorpool.toml", "maps/town.obj"]
