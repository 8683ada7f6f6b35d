"""`/healthz` and `/metrics` on a real server."""

import json
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.plugins import write, write_plugin
from support.process import RunningServer, wait_until

BUSY = """
import pathlib, time

@hookimpl
def on_start(ctx):
    ctx.players.join("ada")
    for x in (10, 20, 30):
        ctx.vehicles.spawn("sedan", position=(x, 0, 0))

    def hang(flag: str):
        while not pathlib.Path(flag).exists():
            time.sleep(0.01)

    ctx.command("hang", hang)

@hookimpl
def on_tick(event):
    if event.tick == 2:
        raise ValueError("once")
"""
PROBE = """
import http.client

@hookimpl
def on_load(ctx):
    line = http.client.HTTPConnection("127.0.0.1", {port})
    line.request("GET", "/healthz")
    with line.getresponse() as reply:
        ctx.log.info("%s %s", reply.status, reply.read().decode())
    line.close()
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("metrics")
    write(folder / "motorpool.toml", "[plugins]\ncall_budget_ms = 0")
    write_plugin(folder, "busy", BUSY)
    write_plugin(folder, "broken", "1 / 0")
    with RunningServer(folder) as running:
        yield running


def get(running, path):
    try:
        with build_opener(ProxyHandler({})).open(running.address + path, timeout=60) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def scrape(running):
    families = text_string_to_metric_families(get(running, "/metrics")[1])
    samples = [sample for family in families for sample in family.samples]
    return {(s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}


def test_a_ticking_server_is_healthy_though_a_plugin_is_down(running):
    status, body = get(running, "/healthz")
    assert (status, json.loads(body)) == (200, {"status": "ok"})


def test_metrics_tell_of_ticks_the_world_plugins_and_saves(running):
    wait_until(lambda: scrape(running)["motorpool_saves_total",] >= 1, 60)
    seen = scrape(running)
    assert all(name.startswith("motorpool_") for name, *_ in seen)
    assert seen["motorpool_vehicles", "awake"] + seen["motorpool_vehicles", "asleep"] == 3
    assert seen["motorpool_players",] == 1
    assert seen["motorpool_plugin_state", "broken", "failed"] == 1
    assert seen["motorpool_plugin_state", "broken", "running"] == 0
    assert seen["motorpool_plugin_errors_total", "on_tick", "busy"] == 1
    ticks = seen["motorpool_tick_seconds_count",]
    assert ticks == seen["motorpool_plugin_calls_total", "on_tick", "busy"] >= 20
    in_plugin = seen["motorpool_plugin_seconds_total", "on_tick", "busy"]
    assert 0 < in_plugin < seen["motorpool_tick_seconds_sum",]


def test_the_manual_lists_exactly_these_metrics(running):
    manual = (Path(__file__).parents[2] / "docs/web.md").read_text(encoding="utf-8")
    served = re.findall(r"^# TYPE (\w+)", get(running, "/metrics")[1], re.MULTILINE)
    assert set(re.findall(r"`(motorpool_\w+)`", manual)) == set(served)


@pytest.mark.slow
def test_a_stuck_server_says_so_and_counts_the_time_it_lost(running, tmp_path):
    with ThreadPoolExecutor() as pool:
        pool.submit(running.execute, f'hang "{tmp_path / "free"}"')
        try:
            wait_until(lambda: get(running, "/healthz") == (503, '{"status": "stalled"}'), 60)
            assert scrape(running)["motorpool_tick_age_seconds",] >= 10
        finally:
            (tmp_path / "free").touch()
    wait_until(lambda: scrape(running)["motorpool_dropped_seconds_total",] >= 9, 60)
    assert get(running, "/healthz")[0] == 200


@pytest.mark.slow
def test_a_server_is_unhealthy_while_it_starts_and_while_it_cannot_save(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    write(tmp_path / "motorpool.toml", "[plugins]\nload_budget_ms = 60000\ncall_budget_ms = 0")
    write_plugin(tmp_path, "probe", PROBE.format(port=port))
    with (
        RunningServer(tmp_path, "--port", port) as running,
        closing(sqlite3.connect(tmp_path / "data/motorpool.db", timeout=60)) as database,
    ):
        wait_until(lambda: '503 {"status": "starting"}' in running.log)

        database.execute(
            "CREATE TRIGGER jam BEFORE INSERT ON vehicles BEGIN SELECT RAISE(ABORT, 'jam'); END"
        )
        running.perform("vehicles.spawn", kind="sedan", position=[0, 0, 0])
        wait_until(lambda: get(running, "/healthz") == (503, '{"status": "not_saving"}'), 60)

        database.execute("DROP TRIGGER jam")
        running.execute("save")
        assert get(running, "/healthz")[0] == 200
