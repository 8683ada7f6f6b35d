"""The routes behind the web page and the owner's panel, on a real server."""

import http.client
import json
import os
import re
import subprocess
from contextlib import closing

import pytest

from motorpool.server_dir.owner_token import TOKEN_FILE, owner_token
from support.process import COMMAND, RunningServer, motorpool


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with RunningServer(tmp_path_factory.mktemp("demo"), command="demo") as running:
        yield running


def fetch(running, path, body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", running.port, 60)) as line:
        line.request("GET" if body is None else "POST", path, body, headers)
        reply = line.getresponse()
        return reply.status, reply.headers, reply.read().decode()


def ask(running, token, name, body="{}", **headers):
    status, _, text = fetch(
        running, f"/panel/{name}", body, Authorization=f"Bearer {token}", **headers
    )
    return status, text


def token_of(running):
    return owner_token(running.folder / "data")


def test_the_demo_prints_the_owners_link_and_renewing_it_ends_the_old_one(running):
    link = re.search(r"http\S+", running.lines.get(timeout=60))[0]
    address, _, old = link.partition("/#token=")
    assert address == running.address
    assert motorpool(running.folder, "panel").stdout.strip() == link
    status, text = ask(running, old, "state")
    assert status == 200
    states = {row["name"]: row["state"] for row in json.loads(text)["result"]["plugins"]}
    assert states["licence"] == "disabled"

    new = motorpool(running.folder, "panel", "--renew").stdout.strip().partition("=")[2]
    assert (ask(running, old, "state")[0], ask(running, new, "state")[0]) == (403, 200)
    assert old not in running.log and new not in running.log


def test_the_panel_takes_only_its_own_operations_from_its_own_page(running):
    token, stop = token_of(running), '{"line": "stop"}'
    assert ask(running, "", "exec", stop)[0] == 403
    assert ask(running, token, "exec", stop, Origin="http://other.invalid")[0] == 403
    assert ask(running, token, "panel.link")[0] == 404
    assert ask(running, token, "exec", "[")[0] == 400
    status, text = ask(running, token, "enable", '{"name": "lisence"}')
    assert status == 422 and 'Did you mean "licence"' in json.loads(text)["error"]


def test_the_page_comes_under_a_strict_policy_and_is_cached(running):
    status, headers, _ = fetch(running, "/")
    policy = headers["Content-Security-Policy"]
    assert status == 200 and "default-src 'none'" in policy and "'unsafe" not in policy
    assert fetch(running, "/", **{"If-None-Match": headers["ETag"]})[0] == 304
    assert fetch(running, "/static/../page.py")[0] == 404


def test_a_name_that_the_server_does_not_know_is_told_the_fix(running):
    status, _, text = fetch(running, "/", Host="other.invalid")
    assert status == 403 and "allowed_hosts" in text


def test_there_is_no_link_without_a_server(tmp_path):
    assert f"`motorpool -C {tmp_path} run`" in motorpool(tmp_path, "panel", status=1).stderr


def test_beside_a_running_demo_the_advice_names_its_folder(running, tmp_path):
    (tmp_path / "motorpool-demo").symlink_to(running.folder)
    told = subprocess.run([*COMMAND, "panel"], cwd=tmp_path, capture_output=True, text=True).stderr
    advised = re.search("`motorpool (.*)`", told)[1].split()
    assert b"#token=" in subprocess.check_output([*COMMAND, *advised], cwd=tmp_path)


@pytest.mark.parametrize("saved", [b"", b"short", b"\xff" * 40])
def test_a_damaged_token_is_replaced_by_one_that_lasts(tmp_path, saved):
    (tmp_path / TOKEN_FILE).write_bytes(saved)
    token = owner_token(tmp_path)
    assert len(token) == 32 and owner_token(tmp_path) == token


@pytest.mark.skipif(os.name != "posix", reason="It needs POSIX permissions.")
def test_only_the_owner_can_read_the_token(running):
    assert (running.folder / "data" / TOKEN_FILE).stat().st_mode & 0o077 == 0


def test_the_panel_reads_a_limited_body(running):
    assert ask(running, token_of(running), "state", "{}" + " " * (1 << 20))[0] == 413
