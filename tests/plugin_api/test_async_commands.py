"""Commands that wait, aliases, and commands that plugins run."""

import logging
import re
import subprocess

import pytest
from rcon.source import Client

from motorpool import CommandError, MotorpoolError
from support.commands import CommandLine
from support.plugins import drop_in, run_plugin, write, write_plugin
from support.process import RunningServer, wait_until

SLOW = """
async def slow(ctx, how: str = "well", seconds: float = 0.1):
    ctx.tell(None, "Begun.")
    await ctx.sleep(seconds)
    if how == "refuse":
        raise CommandError("Not today.")
    if how == "fail":
        raise KeyError
    ctx.tell(None, "Nearly.")
    return "Finished."
async def quick(): return "At once."
async def look(ctx): return await ctx.background(str.upper, "found")
@hookimpl
def on_load(ctx):
    for command in slow, quick, look:
        ctx.command(command.__name__, command, everyone=True)
"""


@pytest.fixture
def ctx(server):
    return run_plugin(server, "game", SLOW)


@pytest.fixture
def ada(server):
    return server.players.join("ada")


@pytest.mark.parametrize(
    ("how", "reply"),
    [
        ("well", "Nearly.\nFinished."),
        ("refuse", "Not today."),
        ("fail", "slow failed. The server's log says why."),
    ],
)
def test_a_late_reply_reaches_the_player(server, ctx, ada, how, reply):
    server.players.chat(ada, f"/slow {how}")
    server.advance(0.1)
    assert list(ada.messages) == ["Begun.", reply]
    assert (server.plugins["game"].error is None) == (how != "fail")


def test_execute_gives_what_there_is_and_logs_the_rest(server, ctx, caplog):
    caplog.set_level(logging.INFO)
    assert (server.execute("quick"), server.execute("slow")) == ("At once.", "Begun.")
    server.advance(0.1)
    assert "Finished." in caplog.text


def test_a_reload_tells_the_caller_and_one_who_left_is_skipped(server, ctx, ada):
    bob = server.players.join("bob")
    server.execute("slow", ada)
    server.execute("slow", bob)
    server.players.leave(bob)
    assert server.plugins.reload("game").error is None
    assert list(ada.messages) == ["slow was cancelled, because game was unloaded."]
    assert not bob.messages


def test_a_task_that_a_command_starts_doesnt_write_into_its_reply(server, ctx, ada):
    async def aside():
        ctx.tell(None, "For the owner.")

    ctx.command("start", lambda: ctx.task(aside()) and "Started.", everyone=True)
    assert server.execute("start", ada) == "Started."


@pytest.mark.slow
def test_the_console_rcon_and_exec_get_late_replies(tmp_path):
    write(tmp_path / "motorpool.toml", '[rcon]\nport = 0\npassword = "open sesame"')
    write_plugin(tmp_path, "game", SLOW)
    whole = "Begun.\nNearly.\nFinished."
    with RunningServer(tmp_path, stdin=subprocess.PIPE) as running, running.process.stdin as keys:
        assert running.execute("slow") == whole
        with pytest.raises(MotorpoolError, match="Not today"):
            running.execute("slow refuse")
        port = wait_until(lambda: re.search(r"RCON is on \S+, port (\d+)", running.log))[1]
        with Client("127.0.0.1", int(port), passwd="open sesame", timeout=60) as rcon:
            assert (rcon.run("slow"), rcon.run("slow refuse")) == (whole, "Not today.")
        # The first never ends, and doesn't keep the console from the others.
        print("slow well 9999\nslow refuse", file=keys, flush=True)
        assert running.lines.get(timeout=60) == "Not today.\n"
        print("stop", file=keys, flush=True)
        assert running.process.wait(60) == 0
        assert "Traceback" not in running.log


def test_on_a_stopped_server_a_command_can_wait_for_jobs_but_not_for_time(tmp_path):
    write_plugin(tmp_path, "game", SLOW)
    assert CommandLine(tmp_path)("exec", "look").stdout == "FOUND\n"
    assert "waits for a running server" in CommandLine(tmp_path).error("exec", "slow")


def test_an_alias_shares_the_permission_and_the_line_in_help(server, ctx, ada):
    ctx.command("top times", lambda n=3: n, aliases=["/TT", "best laps"], help="The best.")
    assert (server.execute("tt 5"), server.execute("game:best laps")) == ("5", "3")
    with pytest.raises(CommandError, match=r"permission game\.top\.times"):
        server.execute("tt", ada)
    line = "top times [n] - The best. (also tt, best laps)"
    assert [each for each in server.execute("help").split("\n") if "best" in each] == [line]
    assert server.execute("help tt").startswith(line)
    server.plugins.reload("game")
    with pytest.raises(CommandError, match="no command"):
        server.execute("tt")


def test_a_name_beats_an_alias_whatever_the_priority(server, ctx):
    pushy = run_plugin(server, "pushy", "", "priority = 9")
    pushy.command("push", lambda: "Pushed.", aliases=["quick", "help"])
    assert (server.execute("quick"), server.execute("pushy:quick")) == ("At once.", "Pushed.")
    assert "also" not in server.execute("help push")
    server.plugins.disable("game")
    assert server.execute("quick") == "Pushed."


def test_a_plugin_runs_commands_as_the_console_or_as_a_player(server, ctx, ada):
    ctx.command("who", lambda: ctx.execute("players"), everyone=True)
    ctx.command("sudo", lambda caller: ctx.execute("/players", player=caller), everyone=True)
    assert server.execute("who", ada) == "ada"
    with pytest.raises(CommandError, match=r"lack the permission motorpool\.players"):
        server.execute("sudo", ada)
    loading = drop_in(server, "early", "@hookimpl\ndef on_load(ctx): ctx.execute('players')")
    assert "Move the call to on_start" in loading.error


def test_a_task_can_wait_for_a_commands_reply(server, ctx):
    async def run():
        ctx.state["replies"] = [await ctx.execute(line, wait=True) for line in ("quick", "slow")]
        with pytest.raises(CommandError, match="Not today"):
            await ctx.execute("slow refuse", wait=True)

    task = ctx.task(run())
    server.advance(0.2)
    assert (task.done, server.plugins["game"].error) == (True, None)
    assert ctx.state["replies"] == ["At once.", "Begun.\nNearly.\nFinished."]


def test_a_command_that_runs_itself_is_stopped(server, ctx):
    ctx.command("loop", lambda: ctx.execute("loop"))
    with pytest.raises(CommandError, match="inside 16 others"):
        server.execute("loop")
    assert server.execute("quick") == "At once."
