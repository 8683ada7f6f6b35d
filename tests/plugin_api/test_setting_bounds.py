import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from motorpool import MotorpoolError, Server, Setting
from motorpool_cli import main
from support.plugins import drop_in, hit, run_plugin, write, write_plugin

DOCS = Path(__file__).parents[2] / "docs"
MANIFEST = """
    [config]
    areas = [{ name = "town", radius = 5.0 }]

    [settings]
    laps = { default = 3, min = 1, max = 10, description = "Laps in a race." }
    mode = { default = "Sprint", choices = ["Sprint", "Relay"] }
    prices = { default = { kart = 10 }, min = 0 }
    api_token = { default = "" }
    "areas.radius" = { min = 0.5 }
"""


def save(server, text):
    write(server.folder / "config" / "race.toml", text)
    server.plugins.scan()
    return server.plugins["race"]


def cli(folder, *words):
    return CliRunner().invoke(main, ["-C", str(folder), "plugins", *words], catch_exceptions=False)


def example(page, marker):
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))
    return next(block for block in blocks if marker in block)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("laps = -1", "laps must be from 1 to 10, not -1. Change it, or leave it out"),
        ("LAPS = 11", "laps must be from 1 to 10, not 11."),
        ('mode = "drift"', "mode must be one of 'Sprint', 'Relay', not 'drift'."),
        ("prices = { bus = -5 }", "prices.bus must be 0 or more, not -5."),
        ("areas = [{}, { radius = 0 }]", "areas[1].radius must be 0.5 or more"),
    ],
)
def test_a_value_that_is_not_allowed_is_named_and_the_last_good_stay(server, line, problem):
    ctx = run_plugin(server, "race", "", MANIFEST)
    assert save(server, 'laps = 10\nmode = "relay"').error is None
    assert save(server, f"# Mine\n{line}").error.startswith(f"config/race.toml:2: {problem}")
    assert (ctx.config["laps"], ctx.config["mode"]) == (10, "Relay")


def test_it_never_means_the_defaults(tmp_path):
    write_plugin(tmp_path, "race", "", MANIFEST)
    write(tmp_path / "config" / "race.toml", "laps = -1")
    with Server(tmp_path) as server:
        assert server.plugins["race"].state == "failed"
        assert save(server, "laps = 7").state == "running"
        save(server, "laps = -1")
    with Server(tmp_path) as server:
        assert server.plugins.context("race").config["laps"] == 7
        with pytest.raises(MotorpoolError, match="from 1 to 10"):
            server.plugins.configure("race", {"laps": 0})


def test_an_upgrade_whose_bounds_refuse_the_owners_value_leaves_the_old_version(server):
    run_plugin(server, "race", "", "[config]\nlaps = 3")
    save(server, "laps = 50")
    assert "from 1 to 10" in drop_in(server, "race", "", MANIFEST).error
    assert server.plugins.context("race").config == {"laps": 50}


def test_a_released_table_that_looks_like_bounds_is_still_a_table(server):
    ctx = run_plugin(server, "race", "", "[config]\nlaps = { default = 3, min = 5 }")
    assert ctx.config["laps"] == {"default": 3, "min": 5}


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("laps = 3", "must be a table"),
        ("laps = { min = 1 }", "it has no default"),
        ("laps = { default = 0, min = 1 }", "its default must be 1 or more"),
        ("laps = { default = 3, mni = 1 }", 'there is no key "mni"'),
        ("laps = { default = 3, min = 5, max = 1 }", "Swap them"),
        ('laps = { default = 3, min = "1" }', "min must be a finite number"),
        ('laps = { default = "a", max = 1 }', "max is for numbers"),
        ('laps = { default = 3, choices = [3, "4"] }', "must be a whole number"),
        ("laps = { default = 3, choices = [] }", "one or more values"),
        ("fee = { default = 3 }", "two defaults"),
        ("fee.low = { min = 3 }", 'use quotes: "fee.low"'),
        ('"fee.low" = { min = 3 }', "it has no default"),
        ("passcode = { default = 1234, min = 1000 }", "marks it as a secret"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(server, entry, problem):
    error = drop_in(server, "race", "", f"[config]\nfee = 1\n[settings]\n{entry}").error
    assert error.startswith("plugins/race/plugin.toml:4: ")
    assert problem in error


@pytest.mark.parametrize(
    "saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_a_single_file_has_its_manifest_in_comments(server, saved):
    code = example("settings.md", "# /// plugin.toml")
    path = write(server.folder / "plugins" / "armour.py", "")
    path.write_bytes(saved(code))
    server.plugins.scan()
    assert hit(server).event.amount == 50
    server.plugins.configure("armour", {"factor": 0.1})
    assert hit(server).event.amount == 10

    for old, new, line in (("min = 0", "min = 0.9", 3), ("# ///\n", "", 1)):
        path.write_bytes(saved(code.replace(old, new)))
        server.plugins.scan()
        assert server.plugins["armour"].error.startswith(f"plugins/armour.py:{line}: ")


def test_a_broken_block_still_guards(server):
    write(server.folder / "plugins" / "safe.py", '# /// plugin.toml\n# guards = ["damage"]\nx = 1')
    server.plugins.scan()
    assert not hit(server)


def test_typed_settings_follow_the_owner_and_must_fit(server):
    code = """
        from dataclasses import dataclass
        from typing import Literal, TypedDict

        @dataclass
        class Area:
            radius: "float"

        @dataclass
        class Race:
            laps: int
            mode: Literal["Sprint", "Relay"]
            areas: "list[Area]"

        class Wrong(TypedDict):
            laps: str

        @dataclass
        class Extra:
            lapps: int = 1

        @hookimpl
        def on_load(ctx): ctx.provide("shapes", (Race, Wrong, Extra))
    """
    ctx = run_plugin(server, "race", code, MANIFEST)
    race, wrong, extra = ctx.use("shapes")
    save(server, 'laps = 5\nmode = "RELAY"')
    settings = ctx.settings(race)
    assert (settings.laps, settings.mode, settings.areas[0].radius) == (5, "Relay", 5.0)
    with pytest.raises(TypeError, match=r"Wrong doesn't fit.*laps"):
        ctx.settings(wrong)
    with pytest.raises(KeyError, match='Did you mean "laps"'):
        ctx.settings(extra)
    with pytest.raises(TypeError, match="takes a dataclass"):
        ctx.settings(int)


def test_the_schema_is_listed(tmp_path):
    write_plugin(tmp_path, "race", "", MANIFEST)
    rows = {
        row.pop("key"): row for row in json.loads(cli(tmp_path, "config", "race", "--json").stdout)
    }
    assert rows["laps"] == {
        "value": 3,
        "default": 3,
        "type": "int",
        "min": 1,
        "max": 10,
        "choices": None,
        "description": "Laps in a race.",
        "secret": False,
    }
    assert (rows["mode"]["choices"], rows["prices.kart"]["min"]) == (["Sprint", "Relay"], 0)
    assert [key for key, row in rows.items() if row["secret"]] == ["api_token"]


def test_the_owners_file_describes_each_setting(tmp_path):
    write_plugin(tmp_path, "race", "", example("settings.md", "[settings.laps]"))
    file = tmp_path / "config" / "race.toml"
    assert cli(tmp_path, "config", "race", "laps", "-1").exit_code == 1
    assert not file.exists()
    cli(tmp_path, "config", "race", "laps", "5")
    assert file.read_text() == example("settings.md", "#: ")
    cli(tmp_path, "config", "race", "laps", "--reset")
    assert file.read_text().count("#: The default is 3.\n# laps = 3\n") == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_are_renewed_and_the_owners_own_are_kept(tmp_path, newline):
    write_plugin(tmp_path, "race", "", MANIFEST)
    file = write(tmp_path / "config" / "race.toml", "")
    own = ["# Ours", 'mode = "Relay" # fun', "# laps = 9", "# Dear", "[prices]", "bus = 4"]
    file.write_bytes(newline.join(own).encode())
    listed = cli(tmp_path, "config", "race").stdout
    assert cli(tmp_path, "config", "race", "--write").stdout == listed
    written = file.read_bytes()
    assert [line for line in written.decode().split(newline) if line in own] == own
    cli(tmp_path, "config", "race", "--write")
    assert file.read_bytes() == written

    write_plugin(tmp_path, "race", "", MANIFEST.replace("3, min = 1", "4, min = 2"))
    cli(tmp_path, "config", "race", "--write")
    assert "laps = 3" not in file.read_text()
    assert "from 2 to 10" in file.read_text()
    file.write_text(file.read_text().replace("# laps = 4", "laps = 6"))
    assert json.loads(cli(tmp_path, "config", "race", "laps", "--json").stdout)[0]["value"] == 6


@pytest.mark.parametrize("value", ['"""\n#: a\n[b]\n"""', '"""\n[b]\n"""'])
def test_comments_never_change_a_value(tmp_path, value):
    write_plugin(tmp_path, "race", "", MANIFEST)
    write(tmp_path / "config" / "race.toml", f"api_token = {value}")
    assert (
        cli(tmp_path, "config", "race").stdout == cli(tmp_path, "config", "race", "--write").stdout
    )


def test_installing_writes_the_file_but_leaves_the_owners_alone(tmp_path):
    home = write_plugin(tmp_path / "download", "race", "", MANIFEST)
    folder, file = tmp_path / "server", tmp_path / "server" / "config" / "race.toml"
    (folder / "plugins").mkdir(parents=True)
    assert cli(folder, "install", str(home), "--no-trial").exit_code == 0
    assert "#: Laps in a race. Allowed: from 1 to 10." in file.read_text()
    for own in ("laps = 4", "laps = ", ""):
        file.write_text(own)
        assert "Installed" in cli(folder, "install", str(home), "--no-trial").output
        assert file.read_text() == own
    assert "it is empty" in cli(folder, "config", "race", "--write").output


def test_the_bundled_plugins_describe_their_settings_and_take_what_they_took(server):
    for plugin in server.plugins:
        rows = json.loads(cli(server.folder, "config", plugin.name, "--json").stdout)
        assert all(row["description"] for row in rows)
        numbers = {row["key"]: -1 for row in rows if row["type"] in ("int", "float")}
        server.plugins.configure(plugin.name, numbers)
    server.plugins.configure("respawn", {"level_size": " Tiny"})
    server.advance(2)
    assert not any(plugin.error for plugin in server.plugins)
    with pytest.raises(MotorpoolError, match="level_size must be one of 'tiny'"):
        server.plugins.configure("respawn", {"level_size": "huge"})


def test_a_setting_checks_a_value():
    laps = Setting(3, min=1, max=10)
    assert (laps.check(4.0), Setting("a", choices=["a", "B"]).check("b")) == (4, "B")
    for value in (0, 2.5, True, "3", None, float("nan")):
        with pytest.raises(ValueError, match="Laps must be"):
            laps.check(value, "Laps")


@pytest.mark.slow
def test_mypy_passes_a_new_plugin_and_finds_the_manuals_mistakes(tmp_path):
    pytest.importorskip("mypy", reason="needs the lint extra")
    cli(tmp_path, "new", "armour")
    write(tmp_path / "plugins" / "single.py", example("settings.md", "# /// plugin.toml"))
    code = example("debugging.md", "# error")
    write(tmp_path / "plugins" / "slips.py", code)
    targets = ["plugins/armour", "plugins/single.py", "plugins/slips.py"]
    command = [sys.executable, "-m", "mypy", "--strict", *targets]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    wrong = [str(n) for n, line in enumerate(code.split("\n"), 1) if "# error" in line]
    found = re.findall(r"(\w+)\.py:(\d+): error", done.stdout)
    assert found == [("slips", line) for line in wrong], done.stdout + done.stderr
