"""Saved files reach a real `motorpool run`, whole and fresh."""

import os
import shutil
import time

import pytest

from motorpool.common.errors import MotorpoolError
from motorpool.host.loading import zips
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with RunningServer(tmp_path_factory.mktemp("watched")) as server:
        yield server


def answering(command, expression):
    """Code whose `command` answers with the expression's value."""
    return (
        "from motorpool import hookimpl\n"
        "@hookimpl\n"
        "def on_load(ctx):\n"
        f"    ctx.command({command!r})(lambda: str({expression}))\n"
    )


def answer(server, command):
    try:
        return server.execute(command)
    except MotorpoolError:
        return None


def expect(server, command, reply):
    wait_until(lambda: answer(server, command) == reply)


def row_of(server, name):
    return next((row for row in server.perform("plugins.list") if row["name"] == name), None)


def save_by_rename(path, text):
    scratch = path.with_name(path.name + ".tmp")
    scratch.write_text(text)
    scratch.replace(path)


def save_in_place(path, text):
    path.write_text(text)


def test_a_file_is_added_edited_renamed_and_deleted(live):
    path = write(live.folder / "plugins" / "one.py", answering("one", 1))
    expect(live, "one", "1")
    write(path, answering("one", 2))
    expect(live, "one", "2")
    path = path.rename(path.with_name("uno.py"))
    expect(live, "uno:one", "2")
    assert row_of(live, "one") is None
    path.unlink()
    expect(live, "one", None)


def test_submodules_the_manifest_and_settings_are_followed(live):
    code = "from .parts import deep\n" + answering("tree", "(deep.N, ctx.config['size'])")
    home = write_plugin(live.folder, "tree", code, "[config]\nsize = 1", {"parts/deep.py": "N = 1"})
    expect(live, "tree", "(1, 1)")
    write(home / "parts" / "deep.py", "N = 2")
    expect(live, "tree", "(2, 1)")
    write(home / "plugin.toml", "[config]\nsize = 2")
    expect(live, "tree", "(2, 2)")
    write(live.folder / "config" / "tree.toml", "size = 3")
    expect(live, "tree", "(2, 3)")
    write(live.folder / "motorpool.toml", "[plugins]\ndisabled = ['tree']")
    expect(live, "tree", None)
    (live.folder / "motorpool.toml").unlink()
    expect(live, "tree", "(2, 3)")
    home.rename(live.folder / "moved_away")
    expect(live, "tree", None)


def test_a_saved_kind_can_be_spawned(live):
    write(live.folder / "vehicles" / "van.toml", 'name = "van"\nmax_health = 77')
    wait_until(lambda: any(row["name"] == "van" for row in live.perform("vehicles.kinds")))
    assert live.perform("vehicles.spawn", kind="van")["health"] == 77


def test_a_zip_and_a_link_are_followed(live, tmp_path):
    packed = zips.pack("zipped", {"__init__.py": answering("zipped", 1).encode()})
    (live.folder / "plugins").mkdir(exist_ok=True)
    (live.folder / "plugins" / "zipped.zip").write_bytes(packed)
    expect(live, "zipped", "1")
    code = write(tmp_path / "checkout" / "__init__.py", answering("linked", 1))
    (live.folder / "plugins" / "linked").symlink_to(code.parent)
    expect(live, "linked", "1")
    write(code, answering("linked", 2))
    expect(live, "linked", "2")


def test_a_replaced_plugins_folder_is_followed(live):
    shutil.rmtree(live.folder / "plugins", ignore_errors=True)
    for number in ("1", "2"):
        write(live.folder / "plugins" / "anew.py", answering("anew", number))
        expect(live, "anew", number)


@pytest.mark.parametrize("written", [0, 40])
def test_a_half_saved_file_never_runs_and_holds_up_no_other(live, written):
    path = write(live.folder / "plugins" / "slow.py", answering("slow", 1))
    expect(live, "slow", "1")
    text = answering("slow", 2)
    with path.open("w") as file:
        file.write(text[:written])
        file.flush()
        write(live.folder / "plugins" / "quick.py", answering("quick", written))
        expect(live, "quick", str(written))
        live.perform("plugins.reload", name="quick")
        time.sleep(0.2)
        assert (answer(live, "slow"), row_of(live, "slow")["error"]) == ("1", None)
        file.write(text[written:])
    expect(live, "slow", "2")


def test_a_file_that_stays_empty_is_taken_as_meant(live):
    path = write(live.folder / "plugins" / "blank.py", answering("blank", 1))
    expect(live, "blank", "1")
    path.write_text("")
    expect(live, "blank", None)


@pytest.mark.parametrize("save", [save_by_rename, save_in_place])
@pytest.mark.parametrize("awaited", [10, 1])
@pytest.mark.slow
def test_a_hundred_rapid_edits_of_one_size_never_run_stale_code(live, save, awaited):
    path = write(live.folder / "plugins" / "rapid.py", answering("rapid", 100))
    expect(live, "rapid", "100")
    stamp, seen = path.stat().st_mtime_ns, [100]

    def runs(number):
        # An empty or partial version would have no such command, and this would raise.
        seen.append(int(live.execute("rapid")))
        return seen[-1] == number

    for number in range(101, 201):
        save(path, answering("rapid", number))
        os.utime(path, ns=(stamp, stamp))
        if not runs(number) and number % awaited == 0:
            wait_until(lambda number=number: runs(number))
    assert seen == sorted(seen)
    assert row_of(live, "rapid")["error"] is None
    assert "rapid.py" not in live.log
