"""What follows a player from server to server."""

import os
import re
import signal
from pathlib import Path

import pytest

from motorpool import CommandError, JoinRefused, MotorpoolError
from support.commands import CommandLine
from support.plugins import run_plugin, write, write_plugin
from support.process import wait_until
from support.recording import CONFINABLE

NOTES = """
@hookimpl
def on_mail(event, ctx): ctx.data(event.player).setdefault("got", []).append(event.message)
"""


@pytest.fixture
def pair(community):
    return [community.open(name, "economy", "garage") for name in ("town", "race")]


def test_money_a_garage_and_a_profile_follow(community, pair):
    town, race = pair
    ada = town.players.join("Ada", group="reds", language="de", position=(5, 0, 5))
    town.execute("economy grant ada -800")
    town.vehicles.enter(town.vehicles.spawn("sedan", owner=ada, fuel=33, position=(5, 0, 5)), ada)
    town.execute("garage store", ada)
    town.players.leave(ada)

    ada = race.players.join("Ada")
    assert (ada.group, ada.language, ada.position) == ("reds", "de", (0, 0, 0))
    assert race.execute("balance", ada) == "You have 200 credits."
    race.execute("garage take", ada)
    assert (ada.vehicle.fuel, ada.vehicle.owner, len(town.vehicles)) == (33, ada, 0)
    race.players.leave(ada)
    with pytest.raises(CommandError):
        town.execute("garage take", town.players.join("ada"))


def test_a_payment_reaches_a_player_who_is_elsewhere_or_offline(community, pair):
    town, race = pair
    ada, bob = town.players.join("ada"), race.players.join("bob")
    race.players.leave(race.players.join("cyd"))
    community.until(lambda: town.players.get("bob") and town.players.get("cyd"))
    town.execute("pay bob 250", ada)
    town.execute("pay cyd 50", ada)
    assert community.until(lambda: bob.messages) == ["ada paid you 250 credits."]
    balances = "SELECT player, value FROM player_data WHERE plugin LIKE 'economy%' ORDER BY 1"
    wanted = [("local:ada", "700"), ("local:bob", "1250"), ("local:cyd", "1050")]
    community.until(lambda: community.database.query(balances) == wanted)
    with pytest.raises(CommandError, match="bob is not on this server"):
        town.execute("economy grant bob -5")


def test_a_save_whose_answer_is_lost_pays_once(community, pair):
    town, race = pair
    ada, bob = town.players.join("ada"), race.players.join("bob")
    community.until(lambda: town.players.get("bob"))
    town.save()
    (proxy := community.proxies["town"]).lose_answer_to = b"economy/mail"
    town.execute("pay bob 250", ada)
    town.save()
    assert proxy.lose_answer_to is None
    community.until(lambda: bob.messages)
    race.players.leave(bob)
    assert race.execute("balance", race.players.join("bob")) == "You have 1,250 credits."


def test_the_manuals_plugin_gives_a_token(either):
    manual = (Path(__file__).parents[2] / "docs" / "servers.md").read_text(encoding="utf-8")
    town = either.open("town")
    ctx = run_plugin(town, "tokens", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    town.players.leave(town.players.join("bob"))
    ctx.data(ada := town.players.join("ada"))["tokens"] = 1
    town.execute("give bob", ada)
    town.save()
    assert (ctx.data(ada), ctx.data(town.players.join("bob"))) == ({"tokens": 0}, {"tokens": 1})


def test_mail_waits_for_a_server_that_has_its_plugin(community):
    town, race = community.open("town"), community.open("race")
    ctx, bob = run_plugin(town, "notes", NOTES), race.players.join("bob")
    for number in range(3):
        ctx.mail(town.players.named("bob"), number)
    community.until(lambda: race._engine.services.stores.find("notes/mail", bob.id))
    assert run_plugin(race, "notes", NOTES).data(bob) == {"got": [0, 1, 2]}


def test_mail_arrives_at_once_where_the_data_is(either):
    town = either.open("town")
    ctx, ada = run_plugin(town, "notes", NOTES), town.players.join("ada")
    ctx.mail(ada, {"a": (1, 2)})
    assert ctx.has_data(ada) and ctx.data(ada) == {"got": [{"a": [1, 2]}]}
    with pytest.raises(MotorpoolError, match="needs a hook on_mail"):
        run_plugin(town, "deaf", "").mail(ada, 1)


KEEPER = """
kept = {}
@hookimpl
def after_join(event, ctx): kept.setdefault("data", ctx.data(event.player))
@hookimpl
def on_load(ctx):
    def attempt(change):
        try:
            change()
        except MotorpoolError as error:
            return str(error)
        return "done"
    ada = lambda: ctx.players.find("ada")
    ctx.command("stale", lambda: attempt(lambda: kept["data"].update(n=1)))
    ctx.command("fresh", lambda: attempt(lambda: ctx.data(ada()).update(n=2)))
"""


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=CONFINABLE)])
def test_no_change_to_an_absent_players_data_is_lost_in_silence(community, tmp_path, sandbox):
    town = community.open("town")
    town.plugins.load(write_plugin(tmp_path, "keeper", KEEPER), sandbox=sandbox)
    ada = town.players.join("ada")
    assert town.execute("stale") == "done"
    town.players.leave(ada)
    assert "kept from before the player left" in town.execute("stale")
    assert "ctx.mail" in town.execute("fresh")
    town.players.join("ada")
    assert "kept from before" in town.execute("stale") and town.execute("fresh") == "done"
    town.save()
    assert community.database.query("SELECT value FROM player_data WHERE key = 'n'") == [("2",)]


@CONFINABLE
def test_a_sandboxed_garage_carries_other_plugins_data_between_servers(community):
    boxed = '[plugins]\nsandboxed = ["garage"]'
    town, race = (community.open(name, "garage", settings=boxed) for name in ("town", "race"))
    contexts = [run_plugin(server, "notes", "") for server in (town, race)]
    ada = town.players.join("ada")
    town.vehicles.enter(car := town.vehicles.spawn("sedan", owner=ada), ada)
    contexts[0].data(car)["name"] = "Herbie"
    town.execute("garage store", ada)
    town.players.leave(ada)
    race.execute("garage take", ada := race.players.join("ada"))
    assert contexts[1].data(ada.vehicle) == {"name": "Herbie"}


def test_a_plugins_own_player_can_be_on_every_server(community):
    code = "@hookimpl\ndef on_start(ctx): ctx.data(ctx.players.join('Marge'))['n'] = 1"
    servers = [community.open(name) for name in ("town", "race")]
    for server in servers:
        run_plugin(server, "folk", code)
        server.save()
    assert all(server.players.find("marge").online for server in servers)
    assert community.database.query("SELECT * FROM player_data") == []


def test_a_ban_sends_a_player_away_anywhere_and_is_listed_and_lifted_anywhere(community, pair):
    town, race = pair
    bob = race.players.join("bob", address="abc")
    community.until(lambda: town.players.get("bob"))
    town.execute("ban bob 2h ramming")
    community.until(lambda: not bob.online)
    community.until(lambda: "ramming" in race.execute("bans"))
    community.until(lambda: town.plugins.context("moderation").store["ban"][bob.id] == "abc")
    for name, address in (("bob", None), ("bobby", "abc")):
        with pytest.raises(JoinRefused, match="ramming"):
            town.players.join(name, address=address)
    race.execute("unban bob")
    community.until(lambda: town.execute("bans") == "Nobody is banned.")
    assert town.players.join("bob").online


def test_a_ban_from_a_stopped_servers_command_line_holds(community):
    race = community.open("race")
    CommandLine(community.folder("town"))("exec", "ban eve")
    with pytest.raises(JoinRefused, match="banned"):
        race.players.join("eve")


def test_groups_follow_and_what_they_may_do_stays_local(community):
    write(community.folder("town") / "permissions.toml", "[groups.vip]\npermissions = ['a']")
    text = "# Ours\n[groups.marshal]\n[players.Ada]\ngroups = ['marshal']\n"
    file = write(community.folder("race") / "permissions.toml", text)
    town, race = community.open("town"), community.open("race")
    for group in ("vip", "moderator"):
        town.permissions.add_to_group("ada", group)
    community.until(lambda: race.permissions.allowed("ada", "motorpool.kick"))
    assert "# Ours" in file.read_text() and "marshal" in file.read_text()
    assert not race.permissions.allowed("ada", "a")

    town.close()
    race.permissions.remove_from_group("ada", "moderator")
    race.tick()
    race.save()
    town = community.open("town")
    assert town.permissions.allowed("ada", "a")
    assert not town.permissions.allowed("ada", "motorpool.kick")
    row = CommandLine(town.folder).rows("audit", "--who", "community")
    assert row and all("ada" in each["what"].casefold() for each in row)


def test_what_the_first_releases_samples_stored_follows_too(community):
    town = community.open("town", "economy", "garage")
    snapshot = town.vehicles.snapshot(town.vehicles.spawn("kart"))
    town.plugins.context("economy").store["local:ada"] = 200
    town.plugins.context("garage").store["local:ada"] = [snapshot]
    town.close()
    community.open("town")
    race = community.open("race", "economy", "garage")
    ada = race.players.join("ada")
    community.until(lambda: race.execute("balance", ada) == "You have 200 credits.")
    community.until(lambda: "kart" in race.execute("garage", ada))


@CONFINABLE
def test_mail_outlasts_the_death_of_a_sandboxed_plugins_process(community):
    town = community.open("town", "economy")
    race = community.open("race", "economy", settings='[plugins]\nsandboxed = ["economy"]')
    ada, bob = town.players.join("ada"), race.players.join("bob")
    community.until(lambda: town.players.get("bob"))
    town.execute("pay bob 100", ada)
    town.save()
    wait_until(race._persistent.member.link.catch_up())
    link = race._engine.host.plugins["economy"].load.process.link
    os.kill(next(part.pid for part in vars(link).values() if hasattr(part, "pid")), signal.SIGKILL)
    race.tick()
    assert bob.messages == []
    race.save()
    community.until(lambda: race.advance(1) or bob.messages)
    race.players.leave(bob)
    assert race.execute("balance", race.players.join("bob")) == "You have 1,100 credits."


def test_a_new_folder_under_an_old_name_takes_nobodys_groups_away(community):
    town, race = community.open("town"), community.open("race")
    town.permissions.add_to_group("ada", "admin")
    community.until(lambda: race.permissions.allowed("ada", "motorpool.kick"))
    race.close()
    race = community.open("race", place="new disk")
    race.tick()
    race.save()
    wait_until(town._persistent.member.link.catch_up())
    town.tick()
    assert all(each.permissions.allowed("ada", "motorpool.kick") for each in (town, race))
