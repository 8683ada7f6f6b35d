import signal
import time
import zipfile

import pytest

from motorpool import CommandError, Server
from motorpool.common.audit import SCHEDULE
from motorpool.history import audit_log
from support.commands import CommandLine
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until
from support.recording import Studio

TOOLS = """
from motorpool import CommandError

def login(caller, password: str):
    raise CommandError(f"{password} is wrong.")

async def slow(ctx):
    await ctx.sleep(0.02)
    raise CommandError("Too late.")

@hookimpl
def on_load(ctx):
    ctx.command("login", login, everyone=True)
    ctx.command("slow", slow)
    ctx.command("echo", lambda *words: "the reply", everyone=True)
    ctx.command("greet", lambda ctx: ctx.execute("say hello"))
"""


@pytest.fixture
def cli(tmp_path):
    write_plugin(tmp_path, "tools", TOOLS)
    return CommandLine(tmp_path)


def told(cli, *options):
    return [(row["who"], row["via"], row["what"]) for row in cli.rows("audit", *options)]


def on_disk(folder):
    return b"".join(p.read_bytes() for p in (folder / "data").rglob("*") if is_audit(p)).decode()


def is_audit(path):
    return path.is_file() and "audit" in (path.parent.parent.name, path.name[:5])


def test_it_names_who_ran_each_command_and_how_it_ended(cli):
    with Server(cli.folder) as server:
        ada, bob = server.players.join("Ada"), server.players.join("Console")
        server.permissions.add_to_group(ada, "admin")
        server.players.chat(bob, "/kick ada")
        server.players.chat(ada, "/greet")
        server.players.chat(ada, "/slow")
        server.tick(5)
    assert told(cli)[1:] == [
        ("local:console", "chat", "kick ada"),
        ("Ada", "chat", "greet"),
        ("plugin tools", "plugin", "say hello"),
        ("Ada", "chat", "slow"),
        ("Ada", "chat", "slow"),
    ]
    assert [row["result"] for row in cli.rows("audit")][1:] == [
        "refused: You lack the permission motorpool.kick.",
        *("done", "done", "started", "refused: Too late."),
    ]
    assert len(told(cli, "--who", "ADA")) == 3
    assert len(told(cli, "--who", "tools", "--since", "1h")) == 1
    assert told(cli, "--until", "2020-01-01") == []
    assert "an age" in cli("audit", "--since", "soon", status=2).stderr


def test_exec_runs_as_an_offline_player_and_the_operation_pages(tmp_path):
    with Studio(tmp_path) as studio:
        with pytest.raises(CommandError, match="lack the permission"):
            studio.perform("exec", line="say hi", player="Dora", via="page")
        studio.engine.inbox.perform_as(SCHEDULE, "exec", line="players")
        (last,) = studio.perform("audit", limit=1).result()
        (first,) = studio.perform("audit", before=last["time"]).result()
    assert (first["player"], first["via"], first["ok"]) == ("local:dora", "page", False)
    assert (last["who"], last["what"]) == ("schedule", "players")


def test_changes_on_a_stopped_server_and_hand_edits(cli):
    cli("permissions", "grant", "dora", "fly")
    cli("plugins", "disable", "tools")
    write(cli.folder / "config/decay.toml", "decay_time = 9")
    cli("plugins", "config", "decay", "decay_time", "77")
    cli("vehicles", "spawn", "sedan")
    cli.error("vehicles", "destroy", 99)
    write_plugin(cli.folder, "tools", TOOLS + "# edited")
    rows = [(who, what) for who, _, what in told(cli)]
    assert rows[0][0] == "command line"
    assert rows[0][1].startswith("permissions grant: permissions.toml: players.")
    assert rows[0][1].endswith("dora.permissions gained fly")
    assert rows[1:] == [
        ("command line", "plugins disable tools: disabled the plugin tools"),
        ("hand edit", "config/decay.toml: decay_time set to 9"),
        ("command line", "plugins config: config/decay.toml: decay_time set to 77 (was 9)"),
        ("command line", "vehicles spawn sedan"),
        ("command line", "vehicles destroy 99"),
        ("hand edit", "changed the plugin tools"),
    ]


@pytest.mark.slow
def test_a_running_server_credits_each_change_once_and_a_kill_loses_none(cli):
    with RunningServer(cli.folder) as server:
        cli("plugins", "config", "decay", "decay_time", "77")
        cli("plugins", "disable", "tools")
        write(cli.folder / "config/decay.toml", "decay_time = 9")
        wait_until(lambda: server.perform("audit", who="hand edit"))
        server.execute("say last words")
        server.stop(signal.SIGKILL)
    assert [(who, what) for who, _, what in told(cli)] == [
        ("command line", "plugins config: config/decay.toml: decay_time set to 77"),
        ("command line", "disabled the plugin tools"),
        ("hand edit", "config/decay.toml: decay_time set to 9 (was 77)"),
        ("command line", "say last words"),
    ]


def test_it_holds_no_secret_and_shows_text_as_text(cli):
    write(cli.folder / "motorpool.toml", '[rcon]\npassword = "first-Secret"')
    with Server(cli.folder) as server:
        bob = server.players.join("Bob")
        for line in (
            *("login hunter2", "logni hunter2", "echo first-Secret", "echo password hunter2"),
            *("echo 203.0.113.9 2001:db8::7 x/#invite=hunter2", "echo \x1b[2J at 12:30:45"),
        ):
            server.players.chat(bob, f"/{line}")
        write(cli.folder / "motorpool.toml", '[rcon]\npassword = "second-Secret"')
        server.plugins.scan()
    text = on_disk(cli.folder)
    for secret in ("hunter2", "-Secret", "203.0.113", "db8::", "the reply"):
        assert secret not in text
    shown = cli("audit").stdout
    assert "rcon.password set to [hidden]" in shown
    assert r"\x1b[2J at 12:30:45" in shown


def test_chatter_pushes_out_no_staff_row_and_is_bounded(cli, monkeypatch):
    monkeypatch.setattr(audit_log, "_ROOM", dict.fromkeys(audit_log._ROOM, 20_000))
    monkeypatch.setattr(audit_log, "_FILE_BYTES", 2000)
    with Server(cli.folder) as server:
        ada, bob = server.players.join("Ada"), server.players.join("Bob")
        server.permissions.grant(ada, "motorpool.say")
        server.permissions.grant("group:default", "motorpool.players")
        server.players.chat(ada, "/say behave")
        for _ in range(200):
            for line in ("/echo spam", "/kick ada", "/nonsense", "/players"):
                server.players.chat(bob, line)
    assert told(cli, "--who", "ada") == [("Ada", "chat", "say behave")]
    assert len(on_disk(cli.folder)) < 25_000


def test_it_is_in_backups_and_outlasts_a_torn_line(cli):
    cli("exec", "players")
    (file,) = (cli.folder / "data/audit/staff").iterdir()
    file.write_bytes(file.read_bytes() + b'{"time": %f, "wh' % time.time())
    cli("exec", "help")
    assert [what for *_, what in told(cli)] == ["players", "help"]
    cli("backup", cli.folder / "b.zip")
    assert f"data/audit/staff/{file.name}" in zipfile.ZipFile(cli.folder / "b.zip").namelist()


def test_an_owners_command_wins_over_a_later_built_in(tmp_path):
    code = "@hookimpl\ndef on_load(ctx):\n    ctx.command('vehicles', lambda *words: 'mine')"
    write_plugin(tmp_path, "fleet", code)
    with Server(tmp_path) as server:
        assert server.execute("vehicles lost") == "mine"
        assert server.execute("motorpool:vehicles lost") == "There are no lost vehicles."


def test_a_token_saved_without_its_quotes_is_hidden(cli):
    cli("exec", "players")
    write(cli.folder / "config" / "relay.toml", "api_token = 99887766\nmax_tokens = 500")
    shown = cli("audit").stdout
    assert "api_token set to [hidden]" in shown and "max_tokens set to 500" in shown
