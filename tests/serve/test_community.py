"""Where staff, schedules, secrets, the audit log and recordings meet, on a real server."""

import asyncio
import re
import subprocess
from contextlib import closing

import pytest
from rcon.source import Client

from motorpool import MotorpoolError
from motorpool.client import connect
from motorpool.recording.file_format import FrameReader
from support.panel import owner_of, staff
from support.plugins import write, write_plugin
from support.process import RunningServer, motorpool, wait_until

SETTINGS = """
[rcon]
port = 0
password = "open sesame"
[[schedule]]
cron = "@yearly"
run = "login hunter2"
"""
LOGIN = """
@hookimpl
def on_load(ctx):
    ctx.command("login", lambda password: "Welcome.")
"""


def serve(folder, *arguments):
    write(folder / "motorpool.toml", SETTINGS)
    write_plugin(folder, "vault", LOGIN, '[config]\nsize = 1\napi_token = ""')
    return RunningServer(folder, *arguments, stdin=subprocess.PIPE)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("community")) as server, server.process.stdin:
        yield server


def over_rcon(server, line):
    port = int(re.search(r"RCON is on \S+ port (\d+)", server.log)[1])
    with Client("127.0.0.1", port, passwd="open sesame", timeout=60) as client:
        return client.run(line)


def at_the_console(server, line):
    print(line, file=server.process.stdin, flush=True)
    return server.lines.get(timeout=60)


def audited(server, what):
    return [(r["who"], r["via"], r["ok"]) for r in server.perform("audit") if r["what"] == what]


def test_the_audit_log_names_rcon_and_the_console_and_no_log_has_a_password(server):
    assert over_rcon(server, "login swordfish") == at_the_console(server, "login swordfish").strip()
    assert audited(server, "login [hidden]") == [
        ("rcon", "rcon", True),
        ("console", "console", True),
    ]
    assert ": login [hidden]" in server.log and "swordfish" not in server.log


def test_staff_neither_remove_the_schedules_of_those_above_nor_read_their_secrets(server):
    sam = staff(server, "sam", "motorpool.panel", "motorpool.schedule.*")
    boss = staff(server, "boss", "*")
    boss.run("schedule", "add", "@yearly", "help")
    sam.run("schedule", "add", "@yearly", "help")
    for user, number in ((sam, "1"), (boss, "1"), (sam, "2")):
        refusal = user.refused(422, "exec", words=["schedule", "remove", number])
        assert "who outranks you" in refusal["error"]
    assert sam("schedules")[0]["run"] == "login [hidden]"
    assert "hunter2" not in sam.run("schedule", "list")
    boss.run("schedule", "remove", "3")
    boss.run("schedule", "remove", "2")


def test_a_ban_stops_a_players_schedules_and_invites(server):
    mia = staff(server, "mia", "*")
    code = mia.run("permissions", "add", "mia2", "admin").rpartition("#invite=")[2]
    mia.run("schedule", "add", "* * * * * *", "players")

    async def join():
        async with connect(server.address) as client:
            return await client.join("mia2", invite=code)

    server.execute("ban mia")
    wait_until(lambda: ("mia", "schedule", False) in audited(server, "players"))
    assert asyncio.run(join()).code == "wrong_invite"
    server.execute("unban mia")
    wait_until(lambda: audited(server, "players")[-1] == ("mia", "schedule", True))
    assert asyncio.run(join())
    server.execute("schedule remove 2")


@pytest.mark.slow
def test_a_secret_typed_as_a_setting_is_kept_nowhere_and_the_run_replays(tmp_path):
    folder, recording = tmp_path / "server", tmp_path / "week.mpr"
    line = "plugins config vault api_token zq-9"

    async def chat():
        async with connect(server.address) as client:
            await client.join("ada")
            server.execute("permissions add ada admin")
            assert await client.request("chat", text=f"/{line}")

    with serve(folder, "--record", recording) as server, server.process.stdin:
        asyncio.run(chat())
        assert "a secret" in at_the_console(server, line)
        assert "a secret" in over_rcon(server, line)
        with pytest.raises(MotorpoolError, match="a secret"):
            server.execute(f'schedule add "@daily" {line}')
        for allowed in ("plugins config vault size 2", "ban bob 1h", "invite cy"):
            owner_of(server)("exec", line=allowed)
        kept = server.log + str(server.perform("audit"))
    assert "zq-9" not in kept
    with closing(FrameReader(recording)) as frames:
        recorded = b"".join(record for frame in frames for record in frames.records(frame))
    assert b"plugins config vault api_token" in recorded and b"zq-9" not in recorded
    assert "Identical" in motorpool(folder, "replay", recording).stdout
