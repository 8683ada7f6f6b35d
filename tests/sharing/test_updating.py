"""Updates and rollbacks are whole or not at all, and ask before a plugin gets more."""

import os
import pty
import subprocess
import sys

import pytest

from motorpool import MotorpoolError, Server
from motorpool.admin.plugin_install import Installer
from motorpool.server_dir.files import Folder
from motorpool.server_dir.plugin_access import access_of, host_settings
from motorpool.sharing import planner
from motorpool.sharing.planner import Planner
from support.plugins import write, write_plugin
from support.process import COMMAND, RunningServer
from support.publishing import says

NETWORK = 'needs = ["network"]'
# Ends an install as a power cut would, just before its Nth move of a file.
CUT_SHORT = """
import os, sys
from motorpool_cli import main

left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event == "os.rename" and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(count)
main()
"""


def access(cli, name):
    return access_of(host_settings(Folder(cli.folder)), name)


def owners_files(cli):
    found = [*cli.folder.glob("plugins/**/*"), *cli.folder.glob("*.*")]
    return {path: path.read_bytes() for path in found if path.is_file()}


@pytest.mark.parametrize("source", ["catalogue", pytest.param("git", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_install_update_refuse_and_roll_back_on_a_live_server(cli, author, running, escape, source):
    def release(version, code=""):
        code = escape + says("toll", repr(version)) + code
        return (author.commit if source == "git" else author.publish)("toll", version, code)

    assert "toll 1.0 is running" in cli("plugins", "install", release("1.0") or "toll").stdout
    assert "up to date" in cli("plugins", "update").stdout
    release("1.1")
    assert "toll 1.1" in cli("plugins", "update", "--dry-run").stdout
    assert running.execute("toll") == "1.0"
    cli("plugins", "update", "--no-trial")
    assert running.execute("toll") == "1.1"

    before = owners_files(cli)
    release("1.2", "1 / 0")
    assert "ZeroDivisionError" in cli.error("plugins", "update", "toll")
    assert (owners_files(cli), running.execute("toll")) == (before, "1.1")

    cli("plugins", "rollback", "toll", "--no-trial")
    assert running.execute("toll") == "1.0"
    assert 'version = "1.0"' in (cli.folder / "plugins.lock").read_text()
    assert "No install has replaced" in cli.error("plugins", "rollback", "toll")
    assert cli.plugin("toll")["sandboxed"]


def test_rollbacks_go_back_one_by_one_to_the_owners_own_plugin(cli, author, add):
    write(cli.folder / "plugins/Toll.py", "# mine")
    for version in ("1", "2"):
        author.publish("toll", version, files={"rates.txt": version})
        add("toll")
    add("toll")
    assert access(cli, "toll").sandboxed
    cli("plugins", "rollback", "toll", "--no-trial")
    assert (cli.folder / "plugins/Toll/rates.txt").read_text() == "1"
    cli("plugins", "rollback", "toll", "--no-trial")
    assert os.listdir(cli.folder / "plugins") == ["Toll.py"]
    assert not access(cli, "toll").sandboxed
    assert "no source" in cli.error("plugins", "update", "toll")


def test_a_rollback_never_trusts_what_was_or_is_sandboxed(cli, author, add):
    author.publish("toll", "1")
    author.publish("toll", "2")
    add("toll==1")
    add(author.write("toll", "3"), "--trust")
    assert not access(cli, "toll").sandboxed
    cli("plugins", "rollback", "toll", "--no-trial")
    assert access(cli, "toll").sandboxed

    cli("plugins", "trust", "TOLL")
    cli("plugins", "update", "--no-trial")
    assert (cli.plugin("toll")["version"], access(cli, "toll").sandboxed) == ("2", False)
    cli("plugins", "sandbox", "toll")
    cli("plugins", "rollback", "toll", "--no-trial")
    assert access(cli, "toll").sandboxed


def test_the_network_is_asked_for_once_and_belongs_to_one_source(cli, author, add):
    author.publish("feed", "1")
    add("feed")
    author.publish("feed", "2", manifest=NETWORK)
    assert "--allow-network" in cli.error("plugins", "update")
    assert cli.plugin("feed")["version"] == "1"
    cli("plugins", "update", "--allow-network", "--no-trial")
    author.publish("feed", "3", manifest=NETWORK)
    cli("plugins", "update", "--no-trial")
    assert access(cli, "feed") == (True, True)

    url = author.zip("feed.zip", {"__init__.py": "", "plugin.toml": NETWORK})
    assert "needs the network" in add(url, status=1).stderr
    add(url, "--no-network")
    assert access(cli, "feed") == (True, False)
    assert "--allow-network" in cli("plugins", "sandbox", "feed").stderr
    cli("plugins", "sandbox", "feed", "--allow-network")
    assert access(cli, "feed") == (True, True)
    cli("plugins", "remove", "feed")
    assert "feed" not in (cli.folder / "motorpool.toml").read_text()


def test_an_update_that_needs_more_asks_and_holds_up_no_other(cli, author, add):
    for name in ("feed", "toll"):
        author.publish(name, "1")
        add(name)
    author.publish("feed", "2", manifest='requires = ["economy"]\npackages = ["pluggy"]')
    author.publish("toll", "2")
    refusal = cli.error("plugins", "update", "--no-trial")
    assert "now needs the plugin economy, the package pluggy" in refusal
    assert [cli.plugin(name)["version"] for name in ("feed", "toll")] == ["1", "2"]
    cli("plugins", "update", "--no-trial", "--yes")
    assert cli.plugin("economy")["sandboxed"]


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1)])
def test_a_person_at_a_terminal_is_asked(cli, author, answer, status):
    author.publish("feed", "1", manifest=NETWORK)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [*COMMAND, "-C", cli.folder, "plugins", "install", "feed", "--no-trial"]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=60)
    assert b"needs the network" in os.read(ours, 4096)
    assert (done.returncode, access(cli, "feed").network) == (status, not status)
    os.close(ours), os.close(theirs)


def test_a_system_that_cannot_confine_needs_the_owners_word(cli, author, add, monkeypatch):
    monkeypatch.setattr(planner, "why_unconfinable", lambda: "The sandbox needs Linux.")
    author.publish("toll", "1")
    assert "needs Linux" in add("toll", "--yes", status=1).stderr
    assert "needs Linux" in cli.error("plugins", "sandbox", "respawn")
    assert not (cli.folder / "plugins").exists()
    add("toll", "--allow-unconfined")
    assert host_settings(Folder(cli.folder)).allow_unconfined
    assert "needs Linux" in add("economy").stdout


def test_a_download_takes_a_bundled_plugins_place_only_if_the_owner_agrees(cli, author, add):
    url = author.zip("toll.zip", {"__init__.py": "", "plugin.toml": 'name = "Moderation"'})
    assert "bundled plugin moderation" in add(url, status=1).stderr
    add(url, "--yes")
    row = cli.plugin("moderation")
    assert (row["origin"], row["sandboxed"]) == ("folder", True)
    cli("plugins", "remove", "moderation")
    row = cli.plugin("moderation")
    assert (row["origin"], row["sandboxed"]) == ("bundled", False)


def test_a_path_stays_sandboxed_where_its_name_or_its_files_are(cli, author, add):
    add(author.write("toll", "1"), "--sandbox")
    add(author.write("toll", "2"))
    add(cli.folder / "plugins/toll", "--name", "copy")
    assert access(cli, "toll").sandboxed and access(cli, "copy").sandboxed


def test_what_cannot_cross_the_sandbox_is_refused_with_advice(cli):
    before = owners_files(cli)
    refusal = cli.error("plugins", "install", "tank")
    assert "--trust" in refusal and "plugins trust" not in refusal
    assert owners_files(cli) == before
    cli("plugins", "install", "tank", "--trust", "--no-trial")
    assert not cli.plugin("tank")["sandboxed"]


@pytest.mark.slow
def test_a_live_server_never_trusts_a_download_that_fails_or_is_replaced(
    cli, author, running, add, escape
):
    write_plugin(cli.folder, "toll", says("toll", "'mine'"))
    cli("plugins", "reload", "toll")
    before = owners_files(cli)
    author.publish("bank", "1", escape)
    author.publish("toll", "1", escape + "1 / 0", 'requires = ["bank"]')
    assert "ZeroDivisionError" in add("toll", status=1).stderr
    assert (owners_files(cli), running.execute("toll")) == (before, "mine")
    assert not cli.plugin("toll")["sandboxed"]

    author.publish("toll", "2", escape + says("toll", "'theirs'"))
    add("toll")
    add(author.write("toll", "3", "1 / 0"), "--trust", status=1)
    assert (running.execute("toll"), cli.plugin("toll")["sandboxed"]) == ("theirs", True)
    cli("plugins", "rollback", "toll", "--no-trial")
    assert (running.execute("toll"), cli.plugin("toll")["sandboxed"]) == ("mine", False)


@pytest.mark.parametrize(
    "moves",
    [
        pytest.param(range(4, 5), id="one"),
        pytest.param(range(30), marks=pytest.mark.slow, id="all"),
    ],
)
def test_an_install_that_is_cut_short_leaves_all_or_nothing(cli, author, escape, tmp_path, moves):
    author.publish("bank", "2", escape)
    author.publish("toll", "2", escape, 'requires = ["bank"]')
    for count in moves:
        folder = tmp_path / str(count)
        write_plugin(folder, "toll", "", 'version = "1"')
        words = ["-C", folder, "plugins", "install", "toll", "--no-trial"]
        command = [sys.executable, "-c", CUT_SHORT, str(count), *words]
        done = subprocess.run([*command, "--catalogue", author.catalogue], capture_output=True)
        with Server(folder) as server:
            found = {it.name: it.version for it in server.plugins if it.name in ("toll", "bank")}
        is_new = (folder / "plugins.lock").exists()
        assert found == ({"toll": "2", "bank": "2"} if is_new else {"toll": "1"})
        if done.returncode != 9:
            assert done.returncode == 0 and is_new and count > 5
            break


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param('[plugins]\nsandboxed = ["TOLL"]', marks=pytest.mark.slow),
        '[plugins]\nsandboxd = ["toll"]',
        pytest.param('[plugins]\nsandboxed = ["toll"', marks=pytest.mark.slow),
    ],
)
def test_the_checks_keep_a_plugin_in_the_sandbox_whatever_is_mistyped(cli, escape, settings):
    home = write_plugin(cli.folder, "toll", escape + "raise ValueError('It ran.')", 'name = "x"')
    write(cli.folder / "motorpool.toml", settings)
    assert "It ran." in cli("check", status=1).stdout
    assert "It ran." in cli.error("plugins", "check", "toll")
    assert "It ran." in type(cli)(cli.folder.parent).error("plugins", "check", home)


def test_a_plugin_can_be_checked_in_the_sandbox_before_it_is_installed(cli, author, escape):
    author.write("bank", "1", escape)
    home = author.write("toll", "1", escape, 'requires = ["bank"]')
    assert cli.rows("plugins", "check", home, "--sandbox")[0]["sandboxed"]


def test_a_check_keeps_another_plugin_in_its_sandbox(cli, tmp_path, monkeypatch, escape):
    write(tmp_path / "site/acme.py", escape)
    write(tmp_path / "site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1")
    write(tmp_path / "site/acme-1.dist-info/entry_points.txt", "[motorpool]\nplating = acme")
    monkeypatch.syspath_prepend(tmp_path / "site")
    write(cli.folder / "motorpool.toml", '[plugins]\nsandboxed = ["plating"]')
    write_plugin(cli.folder, "mine", "")
    assert "mine 0 loads" in cli("plugins", "check", "mine").stdout


def test_a_check_gives_a_namesake_no_network(cli, author):
    write_plugin(cli.folder, "toll", "", 'needs = ["network"]')
    write(
        cli.folder / "motorpool.toml", '[plugins]\nsandboxed = ["toll"]\nallow_network = ["toll"]'
    )
    home = author.write(
        "toll", "1", "import socket\nsocket.socket().close()", 'needs = ["network"]'
    )
    assert "PermissionError" in cli.error("plugins", "check", home, "--sandbox")


def test_an_install_into_the_sandbox_copies_no_file_through_a_link(cli, author, add):
    home = author.write("toll", "1", "")
    (home / "notes.bin").symlink_to(cli.folder / "motorpool.toml")
    assert "notes.bin: a link leads" in add(home, "--sandbox", status=1).stderr
    assert not (cli.folder / "plugins").exists()


def test_a_trial_copies_no_file_through_a_sandboxed_plugins_link(cli):
    home = write_plugin(cli.folder, "toll", "open(__file__.replace('__init__.py', '.notes'))")
    write(cli.folder / "motorpool.toml", '[plugins]\nsandboxed = ["toll"]')
    (home / ".notes").symlink_to(cli.folder / "motorpool.toml")
    assert "PermissionError" in cli("check", status=1).stdout


def test_a_stranger_that_would_inherit_a_removed_plugins_settings_is_pointed_out(cli, author):
    write(cli.folder / "config/toll.toml", 'token = "hunter2hunter2"')
    author.publish("toll", "1")
    plan = Planner(Folder(cli.folder)).install("toll", None, None, cli.folder)
    assert ["config/toll.toml" in question.text for question in plan.questions] == [True]


@pytest.mark.slow
def test_a_run_with_installs_replays(cli, author):
    author.publish("toll", "1")
    with RunningServer(cli.folder, "--record", cli.folder / "run.rec") as running:
        assert "It is running" in running.execute("plugins install toll")
        author.publish("toll", "2")
        running.execute("plugins update")
        running.execute("plugins trust toll")
        assert running.execute("toll") == "2"
    cli("replay", cli.folder / "run.rec", "--trust")


def test_a_misspelt_or_unused_name_is_pointed_out(cli):
    write_plugin(cli.folder, "garage-main", "", 'name = "garage"')
    write(cli.folder / "motorpool.toml", '[plugins]\nsandboxed = ["garage-mian"]')
    warnings = cli("plugins", "list").stderr
    assert "runs outside the sandbox" in warnings and "calls itself garage" in warnings


def test_a_running_server_that_predates_the_sandbox_is_given_no_download(cli, author):
    def tell(operation, **arguments):
        assert not (cli.folder / "plugins/toll").exists()
        if operation == "plugins.sandboxed":
            raise MotorpoolError("There is no such operation.")

    author.publish("toll", "1")
    folder, before = Folder(cli.folder), owners_files(cli)
    plan = planner.Planner(folder).install("toll", None, None, cli.folder)
    with pytest.raises(MotorpoolError, match="Restart it"):
        Installer(folder, "plugins install", tell).carry_out(plan, trial=False)
    assert owners_files(cli) == before


def test_an_update_keeps_the_network_refused(cli, author, add):
    author.publish("feed", "1", manifest=NETWORK)
    add("feed", "--no-network")
    for version, flags in ("2", []), ("3", ["--yes"]), ("4", ["--allow-network"]):
        author.publish("feed", version, manifest=NETWORK)
        assert f"Installed feed {version}" in cli("plugins", "update", "--no-trial", *flags).stdout
        assert access(cli, "feed").network == (version == "4")
    assert "saved data stay" in cli("plugins", "rollback", "feed", "--no-trial").stdout
    assert "plugins check feed" in cli("plugins", "sandbox", "feed").stdout
