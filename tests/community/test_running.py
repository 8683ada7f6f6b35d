"""Real servers in processes of their own, and players on sockets."""

import asyncio
import json
import signal
import time
import urllib.error
import urllib.request

import pytest

from motorpool.client import Disconnected, connect
from motorpool.recording.reader import Recording
from motorpool.server_dir.settings import URL_VARIABLE
from support.commands import CommandLine
from support.community import with_guests
from support.panel import owner_of
from support.plugins import write, write_plugin
from support.postgres import PASSWORD
from support.process import motorpool, wait_until

EVERYTHING = '[groups.default]\npermissions = ["portal.*", "game.*"]'
GAME = """
import os
def car(ctx, caller):
    ctx.vehicles.enter(ctx.vehicles.spawn("sedan", owner=caller), caller, force=True)
async def score(ctx, caller):
    points = await ctx.shared.update("points", lambda n: n + 1, 0)
    ctx.vehicles.spawn("kart", position=(20 * points, 0, 50), fuel=await ctx.shared.get("points"))
def careless(ctx):
    ctx.store["url"] = url = os.environ.get("MOTORPOOL_DATABASE_URL")
    ctx.log.warning("It is at %s", url)
@hookimpl
def on_load(ctx):
    ctx.command("car", car), ctx.command("score", score), ctx.command("careless", careless)
"""


def start(community, name, **options):
    write(community.folder(name, **options) / "permissions.toml", EVERYTHING)
    write_plugin(community.folder(name), "game", GAME)
    record = "--record", community.home / f"{name}.rec"
    return community.run(name, "economy", "portal", arguments=record)


def health(server):
    try:
        with urllib.request.urlopen(f"{server.address}/healthz") as response:
            return json.load(response)["status"]
    except urllib.error.HTTPError as error:
        return json.load(error)["status"]
    except OSError:
        return None


def test_a_visit_to_two_servers_and_its_replay(community):
    town, race = (
        start(community, name, settings="[recorder]\nsnapshot_seconds = 1")
        for name in ("town", "race")
    )

    async def scenario(ada, bob, thief):
        assert (await ada.join(town.address))["ok"] and (await bob.join(race.address))["ok"]
        await asyncio.sleep(0.3)
        await ada.say("pay bob 100")
        await bob.read(lambda _: bob.told == ["ada paid you 100 credits."])
        # Only the key ends a visit.
        assert (await thief.join(race.address, key="guess"))["code"] == "wrong_key"
        assert (await thief.join(race.address, ticket="guess"))["code"] == "key_needed"
        for line in ("car", "score", "score"):
            await ada.say(line)
        servers = owner_of(town)("servers")
        assert [(row["name"], row["players"], row["this"]) for row in servers] == [
            ("race", ["bob"], False),
            ("town", ["ada"], True),
        ]

        await ada.say("travel race")
        assert (await ada.farewell())["code"] == "travel"
        key, ada.key, journey = ada.key, None, ada.travel
        assert (await ada.join(journey["address"], ticket=journey["ticket"]))["ok"]
        assert ada.key == key and await ada.say("balance") == "You have 900 credits."
        assert [row["kind"] for row in race.perform("vehicles.list")] == ["sedan"]
        assert (await thief.join(race.address, ticket=journey["ticket"]))["code"] == "key_needed"

        assert (await thief.join(town.address, key=key))["ok"]
        assert (await ada.farewell())["code"] == "replaced"
        assert await thief.say("balance") == "You have 900 credits."
        assert race.execute("save") == "Saved."

        link = town.execute("keys reset bob").rpartition("=")[2]
        await asyncio.sleep(0.3)
        async with connect(town.address) as client:
            assert (await client.join("bob", key=bob.key)).code == "invite_needed"
            await asyncio.sleep(0.6)
            assert await client.join("bob", invite=link)
            await client.request("chat", text="/travel race")
            with pytest.raises(Disconnected) as gone:
                await client.until(bool)
        assert (gone.value.code, gone.value.address) == ("travel", race.address)

    with_guests(scenario, "ada", "bob", "ada")
    assert [row["running"] for row in CommandLine(town.folder).rows("database", "servers")] == [
        True
    ] * 2
    for server in (town, race):
        motorpool(server.folder, "record", "save", "--last", "2s", server.folder / "end.rec")
        assert server.stop() == 0 and "ERROR" not in server.log, server.log
    community.database.query("DROP SCHEMA motorpool CASCADE")
    for server in (town, race):
        for file in (community.home / f"{server.folder.name}.rec", server.folder / "end.rec"):
            assert "Identical" in motorpool(server.folder, "replay", file).stdout


def test_an_outage_shows_refuses_joins_and_ends_by_itself(community):
    town, proxy = start(community, "town"), community.proxies["town"]

    async def scenario(ada, bob):
        assert (await ada.join(town.address))["ok"]
        proxy.block()
        wait_until(lambda: health(town) == "no_database")
        await ada.say("car")
        refusal = await bob.join(town.address)
        assert refusal["code"] == "unavailable" and "database is away" in refusal["reason"]
        joining = asyncio.create_task(bob.join(town.address))
        await asyncio.sleep(0.5)
        proxy.unblock()
        assert (await joining)["ok"]

    with_guests(scenario, "ada", "bob")
    wait_until(lambda: health(town) == "ok")
    assert len(community.database.query("SELECT * FROM vehicles")) == 1


def test_a_paused_servers_player_gets_in_elsewhere_within_15_seconds(community):
    town, race = start(community, "town"), start(community, "race")

    async def scenario(ada):
        assert (await ada.join(town.address))["ok"]
        town.execute("economy grant ada 5")
        town.execute("save")
        town.process.send_signal(signal.SIGSTOP)
        began = time.monotonic()
        try:
            assert (await ada.join(race.address))["ok"]
        finally:
            town.process.send_signal(signal.SIGCONT)
        assert time.monotonic() - began < 15
        assert await ada.say("balance") == "You have 1,005 credits."
        wait_until(lambda: "starts again from that save" in town.log)
        wait_until(lambda: health(town) == "ok", 60)
        assert (await ada.join(town.address))["ok"]

    with_guests(scenario, "ada")


@pytest.mark.parametrize("in_file", [True, False])
def test_the_password_is_never_logged_or_recorded(community, monkeypatch, in_file):
    folder = community.folder("town")
    monkeypatch.setenv(URL_VARIABLE, community.database.url_at(community.proxies["town"].port))
    if not in_file:
        write(folder / "motorpool.toml", '[database]\nserver = "town"')
    town = start(community, "town")
    town.execute("careless")
    community.proxies["town"].cut()
    wait_until(lambda: "database is back" in town.log)
    assert town.stop() == 0 and "It is at" in town.log and PASSWORD not in town.log
    for file in (folder / "data").rglob("*"):
        assert not file.is_file() or PASSWORD.encode() not in file.read_bytes(), file
    recording = Recording(community.home / "town.rec")
    assert PASSWORD not in repr([recording.head, recording.file_set, recording.snapshot])
