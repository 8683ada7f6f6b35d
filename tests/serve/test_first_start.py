"""A real `motorpool run` whose cache is empty, from its first answer until it ticks."""

import asyncio
import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import closing, contextmanager

import aiohttp
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from motorpool.client import Disconnected, connect
from motorpool.server_dir.control_file import CONTROL_FILE, LOOPBACK
from motorpool.sim.compile import loader
from motorpool.sim.compile.cache import open_cache
from support.browser import chromium, visitors
from support.process import COMMAND, motorpool


class FirstStart:
    """With `held`, the test plays another process that compiles into the same cache."""

    def __init__(self, folder, held):
        loader.warm_up()
        self._full = open_cache()
        self.cache = folder / "cache" / self._full.name
        self.cache.mkdir(parents=True)
        self.environment = os.environ | {"MOTORPOOL_CACHE": str(self.cache.parent)}
        self._folder, self._lock = folder, FileLock(self.cache / "lock")
        if held:
            self._lock.acquire()

    @contextmanager
    def running(self):
        command = [*COMMAND, "-C", str(self._folder), "run", "--port", "0"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=self.environment, text=True, **pipes) as self.process:
            try:
                found = (re.search(r"http://\S+:(\d+)", line) for line in self.process.stderr)
                self.address, self.port = next(filter(None, found)).group(0, 1)
                yield self
            finally:
                self.process.kill()

    def finish_compiling(self):
        locks = shutil.ignore_patterns("*lock", "*.wasm")
        shutil.copytree(self._full, self.cache, ignore=locks, dirs_exist_ok=True)
        self._lock.release()

    def line(self):
        return closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=60))


def get(line, path, **headers):
    line.request("GET", path, headers=headers)
    response = line.getresponse()
    return response.status, response.read().decode()


async def enter(address):
    async with connect(address) as client:
        return bool(await client.join("ada"))


async def enter_from_another_site(address):
    async with aiohttp.ClientSession() as session:
        await session.ws_connect(f"{address}/play", origin="https://elsewhere.test")


def test_the_port_says_starting_until_the_same_port_serves_the_game(tmp_path):
    with FirstStart(tmp_path, held=True).running() as server, server.line() as line:
        status, page = get(line, "/")
        assert status == 503 and "motorpool is starting" in page
        assert get(line, "/static/starting/starting.js")[0] == 200
        assert get(line, "/", Host="elsewhere.test")[0] == 403
        assert get(line, "/metrics")[0] == 503
        with pytest.raises(Disconnected, match="is starting") as refusal:
            asyncio.run(enter(server.address))
        assert refusal.value.code == "starting"
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            asyncio.run(enter_from_another_site(server.address))
        status, body = get(line, "/healthz")
        health = json.loads(body)
        assert (status, health["status"], health["compile"]["step"]) == (503, "starting", "waiting")
        assert not (tmp_path / "data" / CONTROL_FILE).exists()

        server.finish_compiling()
        assert server.process.stdout.readline() == f"motorpool is running at {server.address}\n"
        assert get(line, "/healthz") == (200, '{"status": "ok"}')
        assert asyncio.run(enter(server.address))


@pytest.mark.slow
@pytest.mark.parametrize("table", ["[server]", '[rcon]\npassword = "a long enough secret"'])
def test_a_port_in_use_stops_it_before_the_compile(tmp_path, table):
    start = FirstStart(tmp_path, held=False)
    with socket.create_server((LOOPBACK, 0)) as taken:
        (tmp_path / "motorpool.toml").write_text(f"{table}\nport = {taken.getsockname()[1]}")
        port = ["--port", 0] if "rcon" in table else []
        done = motorpool(tmp_path, "run", *port, status=1, env=start.environment)
    assert "another program is using that port" in done.stderr
    assert "Compiling" not in done.stderr


@pytest.mark.slow
def test_the_page_follows_a_real_compile_and_ctrl_c_ends_that(tmp_path):
    start = FirstStart(tmp_path, held=False)
    with chromium() as browser, visitors(browser) as visit, start.running() as server:
        ada = visit(server.address)
        expect(ada["#figures"]).to_have_text(re.compile(r"^[1-9]\d of \d{3} parts"))
        assert 0 < ada["#progress"].evaluate("bar => bar.value") < 1
        server.process.send_signal(signal.SIGINT)
        assert (server.process.wait(30), server.process.stdout.read()) == (0, "")
        expect(ada["#step"]).to_contain_text("doesn't answer")


@pytest.mark.slow
def test_the_page_turns_into_the_game_and_explains_the_wait_for_its_physics(tmp_path):
    start = FirstStart(tmp_path, held=True)
    with chromium() as browser, visitors(browser) as visit, start.running() as server:
        ada = visit(f"{server.address}/?graphics=low")
        expect(ada["#step"]).to_contain_text("Another process")
        with FileLock(server.cache / "wasm.lock"):
            server.finish_compiling()
            ada.join("ada")
            assert ada.page.url.endswith("?graphics=low")
            expect(ada["#physics-notice"]).to_be_visible()
        expect(ada["#physics-notice"]).to_be_hidden(timeout=300_000)
