import os
import traceback

import pytest

from motorpool import MotorpoolError, Server
from support.plugins import drop_in, hit, listed, run_plugin, sets_amount, write, write_plugin

DIARY = """
    @hookimpl
    def on_load(event, ctx):
        ctx.state.setdefault("diary", []).append(("load", {0}, event.reloaded))

    @hookimpl
    def on_start(ctx):
        ctx.state["diary"].append(("start", {0}, ctx.store.get("farewell")))

    @hookimpl
    def on_unload(event, ctx):
        ctx.store["farewell"] = f"{0} {{event.reason}}"
"""


def test_folders_and_single_files_load_and_clutter_does_not(server):
    plugins = server.folder / "plugins"
    write(plugins / "single.py", "from motorpool import hookimpl\n" + sets_amount(7))
    write(plugins / "bare" / "__init__.py", "")
    for clutter in ("_draft.py", ".#single.py", "notes.txt", "conftest.py", "bare/tests/test_x.py"):
        write(plugins / clutter, "not python")
    (plugins / "left_behind" / "__pycache__").mkdir(parents=True)
    server.plugins.scan()

    assert listed(server) == ["bare", "single"]
    assert listed(server, "failed") == []
    assert hit(server).event.amount == 7


def test_edits_renames_and_deletions_apply_on_a_scan(server):
    code = "from . import rule\n" + sets_amount("rule.AMOUNT")
    run_plugin(server, "armour", code, files={"rule.py": "AMOUNT = 1"})
    home = server.folder / "plugins" / "armour"

    write(home / "rule.py", "AMOUNT = 2")
    write(home / "plugin.toml", 'version = "2.0"')
    server.plugins.scan()
    assert (hit(server).event.amount, server.plugins["armour"].version) == (2, "2.0")

    home = home.rename(home.with_name("plating"))
    server.plugins.scan()
    assert [entry.plugin for entry in hit(server).trace] == ["plating"]

    home.rename(server.folder / "elsewhere")
    server.plugins.scan()
    assert hit(server).trace == []
    with pytest.raises(MotorpoolError, match='no plugin "plating"'):
        server.plugins["plating"]


def test_rapid_edits_of_one_size_and_time_never_run_stale_code(server):
    file = server.folder / "plugins" / "armour.py"
    for amount in range(100, 200):
        write(file, "from motorpool import hookimpl\n" + sets_amount(amount))
        os.utime(file, (1, 1))
        server.plugins.scan()
        assert hit(server, 1).event.amount == amount


def test_the_new_version_starts_on_what_the_old_one_left(server):
    run_plugin(server, "diary", DIARY.format(1))
    server.plugins.scan()
    run_plugin(server, "other", "")
    ctx = run_plugin(server, "diary", DIARY.format(2))

    assert ctx.state["diary"] == [
        ("load", 1, False),
        ("start", 1, None),
        ("load", 2, True),
        ("start", 2, "1 reload"),
    ]
    server.plugins.disable("diary")
    server.plugins.enable("diary")
    assert server.plugins.context("diary").store["farewell"] == "2 disable"


@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ("\ndef oops(:", "__init__.py:2: SyntaxError"),
        ("x = 1\n1 / 0", "__init__.py:3: ZeroDivisionError"),
        ("raise SystemExit(3)", "__init__.py:2: SystemExit: 3"),
        ("raise KeyboardInterrupt", "__init__.py:2: KeyboardInterrupt"),
        ("import asyncio; raise asyncio.CancelledError", "__init__.py:2: CancelledError"),
        ("import no_such_package", "-m pip install no_such_package"),
        ("from motorpool import DamgeEvent", 'Did you mean "DamageEvent"?'),
        ("@hookimpl\ndef on_load(ctx): ctx.stor", 'Did you mean "store"?'),
        ("@hookimpl\ndef on_load(ctx): ctx.vehicles.spawn('kart')", "Move the call to on_start"),
    ],
)
def test_a_failed_reload_leaves_the_old_version_running(server, caplog, broken, problem):
    run_plugin(server, "armour", sets_amount(1), 'version = "1.0.0"')
    plugin = drop_in(server, "armour", broken, 'version = "2.0.0"')

    assert (plugin.state, plugin.version, hit(server).event.amount) == ("running", "1.0.0", 1)
    assert plugin.error.startswith("plugins/armour/__init__.py:")
    assert problem in plugin.error
    assert caplog.records[-1].details.endswith("armour 1.0.0 is still running.")

    run_plugin(server, "armour", sets_amount(3))
    assert hit(server).event.amount == 3


def test_a_failed_load_leaves_no_trace(server):
    ada, car = server.players.join("ada"), server.vehicles.spawn("sedan")
    ctx = run_plugin(server, "shop", DIARY.format(1))
    ctx.store["stock"] = {"karts": [1]}
    dice = ctx.random.getstate()
    drop_in(
        server,
        "shop",
        """
        @hookimpl
        def on_load(ctx):
            ctx.state["diary"].clear()
            ctx.store["stock"]["karts"].append(2)
            ctx.data(ctx.vehicles.get(1))["sold"] = True
            ctx.random.random()
            ctx.command("buy", lambda: "Bought.")
            ctx.provide("till", object())
            ctx.every(0, ctx.broadcast, "Roll up!")
            ctx.background(str, then=ctx.broadcast)
            ctx.broadcast("Open!")
            raise RuntimeError("at the very end")
        """,
    )
    server.finish_background()
    server.tick(2)

    assert "at the very end" in server.plugins["shop"].error
    assert (len(ctx.state["diary"]), ctx.store) == (2, {"stock": {"karts": [1]}})
    assert (ctx.data(car), ctx.random.getstate(), ada.messages) == ({}, dice, [])
    assert ctx.use("till", None) is None
    assert "buy" not in server.execute("help").split()


def test_containers_kept_from_on_load_stay_live(server):
    code = """
        @hookimpl
        def on_load(ctx):
            global SEEN, SAVED
            SEEN, SAVED = ctx.state.setdefault("seen", []), ctx.store.setdefault("saved", [])

        @hookimpl
        def on_tick(event):
            SEEN.append(event.tick)
            SAVED.append(event.tick)

        @hookimpl
        def on_unload():
            SEEN.append("bye")
            SAVED.append("bye")
    """
    run_plugin(server, "keeper", code)
    server.tick()
    server.plugins.reload("keeper")
    server.tick()

    ctx = server.plugins.context("keeper")
    assert ctx.state["seen"] == ctx.store["saved"] == [1, "bye", 2]


def test_a_traceback_quotes_the_running_version(server):
    code = "@hookimpl\ndef on_load(ctx): ctx.provide('f', lambda: 1 / 0)  # first"
    ctx = run_plugin(server, "maths", code)
    drop_in(server, "maths", "\n\nraise ValueError  # second")

    with pytest.raises(ZeroDivisionError) as raised:
        ctx.use("f")()
    assert "# first" in "".join(traceback.format_tb(raised.tb))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_load_as_windows_editors_save_them(server, encoding):
    home = server.folder / "plugins" / "armour"
    home.mkdir(parents=True)
    code = "from motorpool import hookimpl\n@hookimpl\ndef before_damage(event): event.cancel('ß')"
    (home / "__INIT__.PY").write_text(code, encoding, newline="\r\n")
    (home / "Plugin.toml").write_text('api = 1\nversion = "3"\n', encoding, newline="\r\n")
    server.plugins.scan()

    assert (hit(server).reason, server.plugins["armour"].version) == ("ß", "3")


@pytest.mark.parametrize(
    ("manifest", "problem"),
    [
        ("api = 2\nnew_key = 1", "1: the plugin is for API 2"),
        ("api = 1\npriorty = 1", 'Did you mean "priority"?'),
        ("factor = 0.5", "A setting's default goes under [config]."),
        ('priority = "high"', "1: priority"),
        ('version = "one"', '1: "one" is not a version'),
        ('guards = ["damge"]', 'Did you mean "damage"?'),
        ('requires = ["bank>>1"]', "is not a requirement"),
        ('packages = ["no-such-package>=2"]', "-m pip install 'no-such-package>=2'"),
        ('packages = ["pluggy<1"]', "is installed. Install it with"),
        ("version = ", "plugin.toml:1: "),
    ],
)
def test_a_bad_manifest_is_named(server, manifest, problem):
    plugin = drop_in(server, "armour", "", manifest)
    assert plugin.state == "failed"
    assert plugin.error.startswith("plugins/armour/plugin.toml:")
    assert problem in plugin.error


def test_a_disabled_plugin_is_never_imported(tmp_path):
    write_plugin(tmp_path, "Noisy", f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    write(tmp_path / "motorpool.toml", '# mine\n[plugins]\ndisabled = ["noisy"]\n')
    with Server(tmp_path) as server:
        assert server.plugins["Noisy"].state == "disabled"
        assert not (tmp_path / "ran").exists()
        assert server.plugins.enable("noisy").state == "running"
    assert (tmp_path / "motorpool.toml").read_text().startswith("# mine")


def test_a_reload_asked_for_in_a_hook_waits_until_the_hooks_end(server):
    code = "@hookimpl\ndef before_damage(ctx): ctx.state['call']()"
    run_plugin(server, "a", code).state["call"] = lambda: server.plugins.disable("b")
    run_plugin(server, "b", sets_amount(5))

    assert hit(server).event.amount == 5
    assert hit(server).event.amount == 100


def test_two_servers_run_one_plugin_apart(server, tmp_path):
    code = "from itertools import count\nHITS = count(1)\n" + sets_amount("next(HITS)")
    home = write_plugin(tmp_path, "counter", code)
    server.plugins.load(home)
    with Server(tmp_path) as other:
        assert [hit(each).event.amount for each in (server, server, other)] == [1, 2, 1]
    assert hit(server).event.amount == 3


def test_the_old_versions_failure_does_not_hide_why_the_new_one_is_not_running(server):
    run_plugin(server, "armour", sets_amount("1 / 0"))
    plugin = drop_in(server, "armour", "def (")
    hit(server)
    assert "SyntaxError" in plugin.error and "ZeroDivisionError" in plugin.error
    run_plugin(server, "armour", "")


def test_a_file_that_is_no_plugin_is_not_taken_for_one(server):
    with pytest.raises(MotorpoolError, match="there is no plugin here"):
        server.plugins.load(write(server.folder / "notes.txt", "x = 1"))
    assert "notes" not in server.plugins
