"""A real server under a low limit on open files, with idle sockets on each of its ports."""

import re
import socket
from contextlib import ExitStack
from functools import partial
from urllib.request import ProxyHandler, build_opener

import pytest

from motorpool.server_dir.control_file import read_control_file
from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

resource = pytest.importorskip("resource")

SETTINGS = '[rcon]\nport = 0\npassword = "sesame"'
GREETER = """
@hookimpl
def on_load(ctx):
    ctx.command("greet", lambda: "{}")
"""
HOARDER = """
import contextlib, os, time

@hookimpl
def on_load(ctx):
    def hoard(flag: str):
        held = []
        with contextlib.suppress(OSError):
            while True:
                held.append(os.open(os.devnull, os.O_RDONLY))
        ctx.log.info("Hoarding.")
        while not os.path.exists(flag):
            time.sleep(0.01)
        for descriptor in held:
            os.close(descriptor)

    ctx.after(0, lambda: hoard({!r}))
"""


def limited(folder, soft, hard):
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
    return RunningServer(folder, preexec_fn=limit)


def hold(sockets, port, count):
    address = "127.0.0.1", port
    return [sockets.enter_context(socket.create_connection(address, 60)) for _ in range(count)]


def status_of(running):
    with build_opener(ProxyHandler({})).open(running.address + "/metrics", timeout=60) as reply:
        return reply.status


@pytest.fixture(autouse=True)
def room_for_the_tests_own_sockets():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 1024), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.mark.slow
def test_idle_sockets_on_every_port_stop_no_reload_save_or_visitor(tmp_path):
    write(tmp_path / "motorpool.toml", SETTINGS)
    write_plugin(tmp_path, "greeter", GREETER.format("hello"))
    with limited(tmp_path, 256, 256) as running, ExitStack() as sockets:
        rcon = int(re.search(r"RCON is on \S+ port (\d+)", running.log)[1])
        for port in (running.port, rcon, read_control_file(tmp_path / "data").port):
            hold(sockets, port, 250)

        assert status_of(running) == 200
        write_plugin(tmp_path, "greeter", GREETER.format("welcome"))
        wait_until(lambda: running.execute("greet") == "welcome", 60)
        running.perform("vehicles.spawn", kind="sedan", position=[0, 0, 0])
        assert running.execute("save") == "Saved."
        assert running.log.count("ulimit") == 2
        assert running.stop() == 0
        assert "Traceback" not in running.log and "Too many open files" not in running.log


def test_a_low_soft_limit_is_raised(tmp_path):
    with limited(tmp_path, 256, 1024) as running, ExitStack() as sockets:
        hold(sockets, running.port, 300)
        assert status_of(running) == 200
        assert "ulimit" not in running.log and "Traceback" not in running.log


def test_a_port_says_once_that_descriptors_ran_out_and_serves_when_they_are_back(tmp_path):
    write(tmp_path / "motorpool.toml", "[plugins]\ncall_budget_ms = 0")
    with limited(tmp_path, 256, 256) as running, ExitStack() as sockets:
        write_plugin(tmp_path, "hoarder", HOARDER.format(str(tmp_path / "free")))
        try:
            wait_until(lambda: "Hoarding." in running.log, 60)
            hold(sockets, running.port, 20)
            wait_until(lambda: "can't accept" in running.log)
        finally:
            (tmp_path / "free").touch()
        assert status_of(running) == 200
        assert running.log.count(f"Port {running.port} can't accept") == 1
        assert "Traceback" not in running.log
