"""`plugins install` puts a version in only if it loads, and if those that require it still do."""

import pytest

from motorpool.host.loading import zips
from support.plugins import HEADER, write, write_plugin
from support.process import motorpool

BANK = """
import pathlib
RATE = (pathlib.Path(__file__).parent / "rate.json").read_text()
@hookimpl
def on_load(ctx):
    ctx.state["loads"] = ctx.state.get("loads", 0) + 1
    ctx.command("rate", lambda: f"{RATE} {ctx.state['loads']}")
    ctx.store.setdefault("opened", True)
"""
VERSION = 'version = "1.0"\n[config]\nfee = 1'
# Each is the code, the manifest, and what the error says.
BROKEN = {
    "a bad import": ("import no_such_package", VERSION, "no_such_package"),
    "raises on the saved data": (
        "@hookimpl\ndef on_load(ctx): assert not ctx.store, 'no migration'",
        VERSION,
        "no migration",
    ),
    "raises in on_start": (BANK + "@hookimpl\ndef on_start(): 1 / 0", VERSION, "ZeroDivision"),
    "ends the process": ("import os; os._exit(0)", VERSION, "ended its process"),
    "needs a missing plugin": (BANK, 'requires = ["mint"]', 'the plugin "mint"'),
    "cannot read the settings": (BANK, '[config]\nfee = "1%"', "fee must be text"),
    "too new for a dependent": (BANK, 'version = "2.0"', "It would break teller"),
    "drops what a dependent imports": ("", VERSION, "It would break teller"),
}


def files_in(folder):
    found = [*folder.glob("plugins/**/*"), *folder.glob("data/.removed/*")]
    return {path: path.is_file() and path.read_bytes() for path in found}


def open_bank(command):
    write_plugin(command.folder, "bank", BANK, VERSION, {"rate.json": "1"})
    write_plugin(command.folder, "teller", "from bank import RATE", 'requires = ["bank<2"]')
    command("plugins", "config", "bank", "fee", "2")
    return command("exec", "rate").stdout


def refuses(command, tmp_path, code, manifest, cause):
    answer, before = open_bank(command), files_in(command.folder)
    upgrade = write_plugin(tmp_path, "bank", code, manifest, {"rate.json": "2"})
    error = command.error("plugins", "install", upgrade)
    assert cause in error
    assert "Nothing was changed." in error
    assert files_in(command.folder) == before
    assert command("exec", "rate").stdout == answer


@pytest.mark.parametrize("broken", BROKEN.values(), ids=list(BROKEN))
@pytest.mark.slow
def test_a_broken_upgrade_changes_nothing(cli, tmp_path, broken):
    refuses(cli, tmp_path, *broken)


@pytest.mark.parametrize("case", ["a bad import", "too new for a dependent"])
def test_a_running_server_never_sees_a_broken_upgrade(live, tmp_path, case):
    refuses(live, tmp_path, *BROKEN[case])


def test_what_fails_only_in_the_running_server_is_taken_back(live, tmp_path):
    zipped = zips.pack("vault", {"__init__.py": b"# old"})
    write(live.folder / "plugins" / "vault.zip", "").write_bytes(zipped)
    live("plugins", "reload", "vault")
    before = files_in(live.folder)
    code = HEADER + "@hookimpl\ndef on_load(event): assert not event.reloaded, 'only live'"
    assert "only live" in live.error("plugins", "install", write(tmp_path / "vault.py", code))
    assert files_in(live.folder) == before
    assert (live.plugin("vault")["state"], live.plugin("vault")["error"]) == ("running", None)


def test_a_plugin_that_holds_a_lock_can_be_upgraded_while_it_runs(live, tmp_path):
    code = f"""
        import os
        @hookimpl
        def on_load(event):
            if not event.reloaded:
                os.mkdir({str(tmp_path / "taken")!r})
    """
    write_plugin(live.folder, "radio", code)
    live("plugins", "reload", "radio")
    upgrade = write_plugin(tmp_path, "radio", code, 'version = "2"')
    assert "radio 2 is running." in live("plugins", "install", upgrade).stdout


def test_an_upgrade_of_only_a_data_file_is_loaded(live, tmp_path):
    open_bank(live)
    live("plugins", "install", write_plugin(tmp_path, "bank", BANK, VERSION, {"rate.json": "2"}))
    assert live("exec", "rate").stdout.startswith("2 ")


def test_a_new_plugin_that_cannot_load_stays_out_unless_it_only_waits_for_another(cli, tmp_path):
    cli.error("plugins", "install", write_plugin(tmp_path, "bad", "1 / 0", 'guards = ["enter"]'))
    assert not (cli.folder / "plugins").exists()

    cli.error("plugins", "install", write_plugin(tmp_path, "teller", "", 'requires = ["bank"]'))
    cli("plugins", "install", write(tmp_path / "bank (1).py", "# a second download"))
    assert cli.plugin("teller")["state"] == "enabled"


@pytest.mark.slow
def test_a_trial_has_the_owners_files_and_other_services_and_can_be_skipped(tmp_path):
    home = tmp_path / "server"
    write(home / "api_key.txt", "1234")
    write_plugin(home, "bank", "@hookimpl\ndef on_load(ctx): ctx.provide('bank', 1)")
    code = """
        from pathlib import Path
        (Path(__file__).parents[2] / "{}").read_text()
        @hookimpl
        def on_load(ctx): ctx.use("bank")
    """
    motorpool(
        home, "plugins", "install", write_plugin(tmp_path, "shop", code.format("api_key.txt"))
    )

    write(home / "keys" / "api_key.txt", "1234")
    source = write_plugin(tmp_path, "shop", code.format("keys/api_key.txt"))
    assert "--no-trial" in motorpool(home, "plugins", "install", source, status=1).stderr
    motorpool(home, "plugins", "install", source, "--no-trial")
    assert "shop 0 is running" in motorpool(home, "exec", "plugins").stdout
