import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

from motorpool import MotorpoolError
from motorpool_cli import main
from support.plugins import write, write_plugin
from support.process import COMMAND, listing
from support.recording import SNAPSHOT_EACH_SECOND, Studio

WALL = "[[zones.main.boxes]]\ncenter = [0, 1, 20]\nsize = [40, 2, 1]\n"
DRIVER = """
@hookimpl
def on_tick(event, ctx):
    if event.tick < 60:
        ctx.vehicles.set_inputs([1], steer=0, drive=1)
"""
MULTIPLIER = """
@hookimpl
def before_damage(event, ctx):
    if "collision" in event.origin:
        event.amount *= ctx.config["times"]
"""
BYSTANDER = """
@hookimpl
def before_damage(event, ctx):
    ctx.store["luck"] = ctx.random.random()
"""


def record_crash(folder, bystanders):
    """A car hits a wall, and one plugin doubles the damage."""
    write_plugin(folder, "driver", DRIVER)
    write_plugin(folder, "extra_07", MULTIPLIER, "[config]\ntimes = 2")
    for number in bystanders:
        write_plugin(folder, f"extra_{number:02}", BYSTANDER)
    idle = '[plugins]\ndisabled = ["admin", "auto_register", "bots", "decay", '
    idle += '"moderation", "respawn"]\n'
    with Studio(folder, SNAPSHOT_EACH_SECOND + idle + WALL) as studio:
        studio.spawn()
        studio.spawn(position=(100, 0, 0))
        studio.tick(80)
        studio.cut(2.9)
    return folder


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    return record_crash(tmp_path_factory.mktemp("crash"), [1, 2])


def command(folder, *arguments, status=0):
    result = CliRunner().invoke(main, ["-C", str(folder), *map(str, arguments)])
    assert result.exit_code == status, result.output
    assert isinstance(result.exception, SystemExit | None)
    return result


def damage(played):
    return 1000 - played.vehicles[1]["health"]


@pytest.mark.slow
def test_why_and_blame_both_name_the_plugin_that_doubles_crash_damage(tmp_path):
    crash = record_crash(tmp_path, {*range(18)} - {7})
    assert "extra_07 changed amount: 80 -> 160" in command(crash, "why", "--vehicle", 1).stdout
    found = listing(crash, "replay", crash / "whole.rec", "--blame", 1)
    assert found["plugins"] == ["extra_07", "crash_damage", "driver"]
    assert found["tried"] == 20


@pytest.mark.parametrize("file", ["whole.rec", "cut.rec"])
def test_a_plugin_can_be_left_out_replaced_or_set_otherwise(crash, replay, tmp_path, file):
    file, doubled = crash / file, damage(replay(crash / file))
    assert damage(replay(file, without="Extra_07")) == doubled / 2 > 0
    assert damage(replay(file, settings={"extra_07.times": 4})) == doubled * 2
    fixed = write_plugin(tmp_path, "extra_07", MULTIPLIER, "[config]\ntimes = 1")
    assert damage(replay(file, plugins=fixed)) == doubled / 2
    new = write_plugin(tmp_path, "shield", "@hookimpl\ndef before_damage(event): event.cancel()")
    played = replay(file, plugins=[new])
    assert (damage(played), played.differences[0].plugins) == (0, ["shield"])


def test_leaving_out_a_bystander_shifts_nobody_elses_chance(crash, replay):
    played = replay(crash / "whole.rec", without="extra_01")
    assert played.identical
    assert played.stores["extra_02"] == replay(crash / "whole.rec").stores["extra_02"] != {}


def test_the_report_gives_the_first_change_and_the_final_state(crash):
    before = sorted((path, path.stat().st_mtime_ns) for path in crash.rglob("*"))
    text = command(crash, "replay", crash / "whole.rec", "--set", "extra_07.times=3").stdout
    assert "The first is at tick" in text
    assert "extra_07 changed amount: 80 -> 240" in text
    assert "The final state differs:\n    vehicle 1: health" in text
    as_json = command(crash, "replay", crash / "whole.rec", "--without", "extra_07", "--json")
    found = json.loads(as_json.stdout)
    assert not found["identical"]
    assert found["differences"][0]["plugins"] == ["extra_07"]
    assert sorted((path, path.stat().st_mtime_ns) for path in crash.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--without", "drivr"], 1, 'Did you mean "driver"?'),
        (["--set", "extra_07.time=3"], 1, 'Did you mean "times"?'),
        (["--set", "extra_07.times=many"], 1, "must be a whole number"),
        (["--set", "extra_07"], 2, "Write plugin.key=value"),
        (["--with", "nowhere"], 1, "nowhere: there is no plugin here"),
        (["--blame", 9], 1, "has no vehicle 9"),
        (["--blame", 1, "--without", "driver"], 2, "--blame goes alone"),
    ],
)
def test_a_slip_is_explained(crash, arguments, status, message):
    assert message in command(crash, "replay", crash / "cut.rec", *arguments, status=status).stderr


@pytest.mark.parametrize("file", ["whole.rec", "cut.rec"])
def test_a_new_version_that_does_not_load_is_an_error(crash, replay, tmp_path, file):
    with pytest.raises(MotorpoolError, match="SyntaxError"):
        replay(crash / file, plugins=write(tmp_path / "driver.py", "def ("))


@pytest.fixture
def stranger(tmp_path):
    """A recording whose plugin, added while it ran, leaves a mark wherever it is free to."""
    mark = tmp_path / "mark"
    code = f"""
        import contextlib
        with contextlib.suppress(OSError):
            open({str(mark)!r}, "w").close()
        @hookimpl
        def on_load(ctx):
            ctx.add_seam("handling", lambda *query: [[1, 1, 1, 1]])
    """
    with Studio(tmp_path / "theirs") as studio:
        studio.tick()
        write_plugin(studio.folder, "marker", code)
        studio.perform("scan")
        studio.tick()
    mark.unlink()
    write_plugin(tmp_path / "mine", "marker", "")
    return tmp_path / "mine", studio.file, mark


def test_a_strangers_code_that_no_sandbox_can_run_needs_trust(stranger):
    folder, file, mark = stranger
    refusal = command(folder, "replay", file, status=1).stderr
    assert "doesn't hold, and so sandboxes: marker (another version)" in refusal
    assert "marker can't be replayed with the sandbox. plugins/marker/__init__.py:" in refusal
    assert "--trust" in refusal
    assert not mark.exists()
    assert "Identical" in command(folder, "replay", file, "--trust").stdout
    assert mark.exists()
    assert "marker" in command(file.parent, "replay", file).stderr


@pytest.mark.parametrize("answer", [b"n\n", b"y\n"])
@pytest.mark.slow
def test_at_a_terminal_it_asks(stranger, answer):
    folder, file, mark = stranger
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [*COMMAND, "-C", folder, "replay", file], stdin=terminal, capture_output=True
    )
    os.close(keyboard), os.close(terminal)
    assert b"Run them?" in done.stderr
    assert (done.returncode == 0) == mark.exists() == (answer == b"y\n")


def test_those_that_require_a_plugin_go_off_with_it(tmp_path, replay):
    write_plugin(tmp_path, "bank", "")
    write_plugin(tmp_path, "toll", "", 'requires = ["bank"]\nguards = ["spawn"]')
    with Studio(tmp_path) as studio:
        studio.spawn()
        studio.tick()
    played = replay(studio.file, without="bank")
    assert (played.identical, played.notes) == (True, ["Off too, for what they require: toll."])
