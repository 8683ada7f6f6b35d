"""Schedules, backups and restarts on a real `motorpool run`."""

import asyncio
import re
import zipfile

import pytest

from motorpool import MotorpoolError
from motorpool.client import connect
from support.plugins import write, write_plugin
from support.process import RunningServer, listing, motorpool, wait_until

EACH_SECOND = "* * * * * *"
MESH = "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upkeep")
    write(folder / "motorpool.toml", '[zones.main]\nmesh = "town.obj"\n')
    write(folder / "town.obj", MESH)
    with RunningServer(folder) as server:
        yield server


def audited(server, **wanted):
    return [row for row in server.perform("audit") if wanted.items() <= row.items()]


def test_a_saved_schedule_runs_and_its_failure_is_logged_and_audited(server):
    path = server.folder / "motorpool.toml"
    before = path.read_text()
    write(path, f'{before}[[schedule]]\ncron = "{EACH_SECOND}"\nrun = "nonsense"\n')
    wait_until(lambda: "Schedule 1 (nonsense) failed" in server.log)
    assert "motorpool.toml:5: this schedule can't run" in server.log
    wait_until(lambda: audited(server, who="schedule", what="nonsense", ok=False))
    server.execute("schedule remove 1")
    assert server.perform("schedules.list") == []
    assert path.read_text() == before
    assert "need a restart" not in server.log


def test_a_staff_members_schedule_has_only_their_permissions(server):
    def add(line):
        return server.perform("exec", line=f'schedule add "{EACH_SECOND}" {line}', player="mia")

    server.execute("permissions grant mia motorpool.schedule.*")
    server.execute("permissions grant mia motorpool.backups")
    with pytest.raises(MotorpoolError, match=r"lack the permission motorpool\.permissions"):
        add("permissions add mia admin")
    add("backups")
    wait_until(lambda: audited(server, who="mia", via="schedule", what="backups", ok=True))
    server.execute("permissions revoke mia motorpool.backups")
    wait_until(lambda: audited(server, who="mia", via="schedule", what="backups", ok=False))
    server.execute("schedule remove 1")


def test_a_backup_holds_the_world_of_that_moment(server, tmp_path):
    truck = server.perform("vehicles.spawn", kind="truck")
    path = server.folder / server.execute("backup").removeprefix("Backed up to ")
    assert server.perform("backups.list")[0]["name"] == path.name
    motorpool(tmp_path, "restore", path)
    assert [row["id"] for row in listing(tmp_path, "vehicles", "list")] == [truck["id"]]


def test_a_wrong_map_is_named_at_once_and_stops_a_restart(server):
    write(server.folder / "town.obj", "v 0 0 0\nv x")
    wait_until(lambda: "town.obj:2: a vertex needs" in server.log)
    with pytest.raises(MotorpoolError, match=r"(?s)won't restart.*town\.obj:2"):
        server.execute("restart 0")
    write(server.folder / "town.obj", MESH)
    wait_until(lambda: "has no mistakes" in server.log)


def test_a_mistake_made_during_the_countdown_calls_it_off(server):
    path = server.folder / "permissions.toml"
    server.execute("restart 2")
    before = path.read_text() if path.exists() else ""
    write(path, "[broken")
    wait_until(lambda: audited(server, what="restart", ok=False))
    write(path, before)
    with pytest.raises(MotorpoolError, match="No restart"):
        server.execute("restart cancel")


def test_players_see_the_countdown_come_and_go(server):
    async def watch():
        async with connect(server.address) as client:
            await client.join("ada")
            assert server.execute("restart 600") == "The server restarts in 10 minutes."
            (timer,) = await client.until(lambda: client.screen)
            assert (timer["type"], timer["label"]) == ("timer", "Server restart")
            server.execute("restart cancel")
            await client.until(lambda: not client.screen)

    asyncio.run(asyncio.wait_for(watch(), 60))


@pytest.mark.slow
def test_ticks_go_on_while_a_backup_is_written(tmp_path):
    code = """
        import threading, zipfile
        ticked, write = threading.Event(), zipfile.ZipFile.write

        def write_after_a_tick(*args):
            ticked.clear()
            assert ticked.wait(20)
            write(*args)

        zipfile.ZipFile.write = write_after_a_tick

        @hookimpl
        def on_tick(event):
            ticked.set()
    """
    write_plugin(tmp_path, "slow_disk", code)
    with RunningServer(tmp_path) as server:
        path = tmp_path / server.execute("backup").removeprefix("Backed up to ")
    with zipfile.ZipFile(path) as archive:
        assert "data/motorpool.db" in archive.namelist()


@pytest.mark.slow
def test_a_restart_comes_back_on_its_port_and_replays(tmp_path):
    folder, recording = tmp_path / "server", tmp_path / "night.mpr"
    code = """
        import os

        @hookimpl
        def on_load(ctx):
            @ctx.command("tidy")
            def tidy():
                ctx.execute("backup")
                ctx.vehicles.spawn("kart")
                os.chdir("/")
    """
    write_plugin(folder, "tidy", code)
    with RunningServer(folder, "--record", recording) as server:
        server.execute("tidy")
        server.execute('schedule add "@yearly" backup')
        assert server.execute("restart") == "Restarting."
        assert re.search(r"http://\S+", server.lines.get(timeout=120))[0] == server.address
        assert server.process.poll() is None
        assert [row["kind"] for row in server.perform("vehicles.list")] == ["kart"]
        assert "crashed" not in server.log
    assert (tmp_path / "night-2.mpr").exists()
    motorpool(folder, "replay", recording)
    assert len(list(folder.glob("data/backups/*"))) == 1
