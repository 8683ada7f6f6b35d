"""Plugins, their settings, the feed and the log, through the panel's routes."""

import io
import json
import re
import zipfile

import pytest

from motorpool.common.advice import ALSO_AT_THE_CONSOLE
from motorpool.logs import RECENT_LINES
from support.panel import owner_of, staff
from support.plugins import write, write_plugin
from support.process import RunningServer, listing, motorpool, wait_until

SHOP = """
@hookimpl
def on_load(ctx):
    ctx.command("price", lambda: ctx.config["price"])
    ctx.command("echo", lambda *words: repr(words))
    ctx.command("spill", lambda: ctx.log.info("It is %s.", ctx.config["api_token"]))

    @ctx.command("chatter")
    def chatter(count: int):
        for n in range(count):
            ctx.log.info("Line %d.", n)

    @ctx.command("churn")
    def churn(count: int):
        for n in range(count):
            ctx.vehicles.destroy(ctx.vehicles.spawn("sedan"))
"""
SHOP_MANIFEST = """
[config]
api_token = ""
greeting = "hi"
mirrors = [{ host = "a", password = "" }]
rates = { "1.5t" = 1.0 }
database = { password = "" }
[settings]
price = { default = 10, min = 1, max = 99, description = "Of a sedan." }
"""
SHOP_SETTINGS = """
# Agreed in May.
price = 20  # not less
api_token = "tok-first-1234"
mirrors = [{ host = "b", password = "pw1" }]
[database]
password = "pw2"
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    write_plugin(folder, "shop", SHOP, SHOP_MANIFEST)
    write_plugin(folder, "mint", "")
    write_plugin(folder, "stall", "", 'requires = ["mint"]')
    write_plugin(folder, "kiosk", "", 'requires = ["stall"]')
    write(folder / "config/shop.toml", SHOP_SETTINGS)
    with RunningServer(folder) as running:
        yield running


@pytest.fixture
def owner(running):
    return owner_of(running)


def row_of(user, name):
    return next(row for row in user("plugins") if row["name"] == name)


def upload(user, name, code):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(f"{name}/__init__.py", f"from motorpool import hookimpl\n{code}")
        archive.writestr(f"{name}/big.bin", bytes(2 << 20))
    status, body = user.post(f"upload?name={name}.zip", data.getvalue())
    assert status == 200, body
    return body["result"]["path"]


def test_words_reach_a_command_as_they_are(owner):
    words = ("two words", "", 'a "b" c', '"', "back\\", "it's", 'x\\" y', "/")
    assert owner.run("echo", *words) == repr(words)


def test_the_form_has_types_and_bounds_and_no_secret(owner):
    form = owner("settings", name="SHOP")
    rows = {row["key"]: row for row in form["settings"]}
    price = [rows["price"][key] for key in ("type", "default", "min", "max", "description")]
    assert price == ["int", 10, 1, 99, "Of a sedan."]
    secret = {key for key, row in rows.items() if row["secret"] and row["is_set"]}
    assert secret == {"api_token", "mirrors", "database.password"}
    shown = json.dumps(form) + owner.run("plugins", "config", "shop")
    assert not re.search("tok-|pw1|pw2", shown)


def test_several_settings_are_saved_together_or_not_at_all(running, owner):
    file = running.folder / "config/shop.toml"
    before = file.read_text()
    values = {"greeting": "yo", "price": 100, "colour": 1, "rates.1.5t": None}
    refusal = owner.refused(422, "configure", name="shop", values=values)
    assert refusal["fields"].keys() == {"price", "colour", "rates.1.5t"}
    assert file.read_text() == before

    owner("configure", name="shop", values={"greeting": "12", "price": 30, "rates.1.5t": 2})
    assert owner.run("price") == "30"
    for kept in ("# Agreed in May.", "price = 30  # not less", "tok-", '"12"', '"1.5t" = 2'):
        assert kept in file.read_text()
    owner("configure", name="shop", reset=["price"])
    assert owner.run("price") == "10"
    assert owner.run("plugins", "config", "shop", "price", "7") == "price = 7"


def test_a_new_secret_is_in_no_reply_and_no_log(running, owner):
    replies = [
        owner.refused(422, "configure", name="shop", values={"api_token": 987654321}),
        owner.refused(422, "configure", name="shop", values={"mirrors": {"password": "987654"}}),
        owner("configure", name="shop", values={"api_token": "tok-987654-new"}),
        owner.run("spill"),
        owner("log"),
    ]
    assert "It is [hidden]." in str(replies[-1])
    assert "987654" not in str(replies) + running.log
    refusal = owner.refused(422, "exec", line="plugins config shop api_token x")
    assert "secret" in refusal["error"]


def test_a_row_says_what_a_toggle_would_stop_or_discard(running, owner):
    assert row_of(owner, "mint")["dependents"] == ["kiosk", "stall"]
    write(running.folder / "plugins/mint/__init__.py", "def broken(:")
    wait_until(lambda: row_of(owner, "mint")["stale"])
    assert "old version runs on" in row_of(owner, "mint")["notice"]
    assert "old version runs on" in motorpool(running.folder, "plugins", "list").stdout
    reply = owner.run("plugins", "disable", "mint")
    assert "kiosk requires mint" in reply and "discarded" in reply
    assert not row_of(owner, "mint")["stale"]


@pytest.mark.slow
def test_an_upload_is_checked_installed_and_removed_and_the_run_replays(tmp_path):
    with RunningServer(tmp_path, "--record", tmp_path / "run.mprec") as running:
        ada = staff(running, "ada", "*", "motorpool.run_code")
        code = "@hookimpl\ndef on_load(ctx): ctx.command('hi', lambda: 'Hi')"
        path = upload(ada, "greeter", code)
        assert "Hooks: on_load" in ada.run("plugins", "check", path)
        assert "It is running" in ada.run("plugins", "install", path)
        assert ada.run("hi") == "Hi"

        crash = upload(ada, "greeter", "import os\nos._exit(3)")
        for command in ("check", "install"):
            assert "process" in ada.refused(422, "exec", words=["plugins", command, crash])["error"]
        assert ada.run("hi") == "Hi"

        ada.run("plugins", "new", "fresh")
        assert "state: running" in ada.run("plugins", "info", "fresh")
        ada("configure", name="respawn", values={}, reset=[])
        ada.run("plugins", "remove", "greeter")
        ada.refused(422, "exec", line="hi")
        running.perform("vehicles.spawn", kind="sedan")
    motorpool(tmp_path, "replay", tmp_path / "run.mprec", "--trust")
    assert (tmp_path / "plugins/fresh").exists()


@pytest.mark.parametrize("name", ["", "notes.txt", "../up.zip", "a/b.py", ".zip"])
def test_an_upload_needs_a_plugins_name(owner, name):
    assert owner.post(f"upload?name={name}", b"x")[0] == 422


def test_the_log_is_followed_with_a_cursor_and_tells_of_a_gap(owner):
    cursor = owner("log")["cursor"]
    owner.run("chatter", "3")
    page = owner("log", after=cursor)
    assert [line["text"] for line in page["lines"]] == [f"shop: Line {n}." for n in range(3)]
    assert (page["skipped"], owner("log", after=page["cursor"])["lines"]) == (0, [])
    for _ in range(RECENT_LINES // 100 + 1):
        owner.run("chatter", "100")
    late = owner("log", after=page["cursor"], limit=1000)
    assert late["skipped"] + len(late["lines"]) == late["cursor"] - page["cursor"] > RECENT_LINES


def test_the_feed_is_paged_with_no_silent_gap(owner):
    owner.run("churn", "1")
    seen = owner("state")["actions"][-1]["number"]
    for _ in range(60):
        owner.run("churn", "10")
    page = owner("state", after=seen)
    numbers = [action["number"] for action in page["actions"]]
    assert len(numbers) + page["skipped"] >= 1200
    while page["skipped"]:
        page = owner("feed", after=seen, before=numbers[0])
        assert page["actions"]
        numbers[:0] = [action["number"] for action in page["actions"]]
    assert numbers == list(range(seen + 1, numbers[-1] + 1))


@pytest.mark.slow
def test_a_plugin_that_stalls_now_and_then_is_ranked_first(tmp_path):
    sweep = """
    import time
    def sweep(): time.sleep(0.041)
    @hookimpl
    def on_load(ctx): ctx.every(0.2, sweep)
    @hookimpl
    def on_tick(): pass
    """
    write_plugin(tmp_path, "sweeper", sweep)
    write_plugin(tmp_path, "slow_start", "import time\ntime.sleep(0.3)")
    with RunningServer(tmp_path) as running:
        owner = owner_of(running)
        wait_until(lambda: str(owner("profile")).count("'kind': 'timer'") >= 5)
        first = owner("profile")[0]
        spike = max(first["spikes"], key=lambda spike: spike["ms"])
        assert (first["name"], spike["kind"], spike["cause"]) == ("sweeper", "timer", "timer sweep")
        assert first["worst_ms"] >= 41 and first["share"] > 0
        assert re.fullmatch(r"\d+ ms .* in timer sweep", first["summary"])
        assert owner.run("plugins", "profile").startswith("sweeper: ")
        table = motorpool(tmp_path, "plugins", "profile").stdout.splitlines()
        assert table[1].startswith("sweeper") and table[1].endswith("in timer sweep")
        assert listing(tmp_path, "plugins", "profile")[0]["name"] == "sweeper"


def test_advice_works_where_it_is_read(running, owner):
    commands = {command["name"] for command in owner("me")["commands"]}
    assert set(ALSO_AT_THE_CONSOLE) <= commands
    assert "`plugins list`" in owner.refused(422, "exec", line="plugins enable qqq")["error"]
    assert "sedan" in owner.run("vehicles", "kinds")
    told = motorpool(running.folder, "plugins", "enable", "qqq", status=1).stderr
    assert f"`motorpool -C {running.folder} plugins list`" in told
    told = motorpool(".", "plugins", "enable", "qqq", status=1, cwd=running.folder).stderr
    assert "`motorpool plugins list`" in told
