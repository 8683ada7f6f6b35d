"""One writer for each world, and what happens while the database is away."""

import time

import pytest

from motorpool import MotorpoolError, Server
from motorpool.storage.rows import LeaseLost
from support.plugins import run_plugin
from support.postgres import Postgres
from support.process import wait_until


def test_a_second_process_under_the_same_name_is_refused_at_once(community):
    town, began = community.open("town"), time.monotonic()
    with pytest.raises(MotorpoolError, match='"town" is running already'):
        community.open("Town", place="copy")
    assert time.monotonic() - began < 8
    town.vehicles.spawn("kart")
    town.close()
    assert len(community.open("town", place="copy").vehicles) == 1


def test_one_that_has_lost_its_lease_can_write_nothing(community):
    old = Server(community.folder("town"))
    ctx = run_plugin(old, "board", "")
    community.database.shorten_leases(0.3)
    community.proxies["town"].block()
    new = community.open("town", place="copy")
    old.vehicles.spawn("kart")
    ctx.shared.update("n", lambda _: 1)
    community.proxies["town"].unblock()
    with pytest.raises(LeaseLost, match="another has taken over"):
        old.save()
    with pytest.raises(LeaseLost):
        old.close()
    new.save()
    assert community.database.query("SELECT * FROM vehicles") == []
    assert community.database.query("SELECT * FROM shared WHERE key = 'n'") == []


@pytest.mark.parametrize(("fenced", "cars"), [(True, 1), (False, 2)])
def test_a_car_taken_out_on_a_server_that_is_cut_off_is_not_duplicated(community, fenced, cars):
    race, town = community.open("race", "garage"), Server(community.folder("town", "garage"))
    community.database.shorten_leases(2)
    if not fenced:
        community.database.remove_fencing()
    ada = town.players.join("ada")
    town.vehicles.enter(town.vehicles.spawn("sedan", owner=ada), ada)
    town.execute("garage store", ada)
    town.save()
    community.proxies["town"].block()
    town.execute("garage take", ada)
    race.execute("garage take", race.players.join("ada"))
    race.save()
    community.proxies["town"].unblock()
    try:
        town.close()
    except LeaseLost:
        assert fenced
    assert len(community.database.query("SELECT * FROM vehicles")) == cars


def test_play_goes_on_while_the_database_is_away_and_saving_resumes(community, caplog):
    town = community.open("town", "economy")
    ada, member = town.players.join("ada"), town._persistent.member
    community.database.shorten_leases(0.1)
    community.proxies["town"].block()
    community.until(lambda: member.link.is_away)
    town.execute("economy grant ada 5")
    town.vehicles.spawn("kart")
    town.advance(3)
    with pytest.raises(MotorpoolError, match="Check that PostgreSQL is running"):
        town.save()
    # She is still held, and so needs no database to come back.
    town.players.leave(ada)
    assert town.execute("balance", town.players.join("ada")) == "You have 1,005 credits."

    community.proxies["town"].unblock()
    saved = "SELECT value FROM player_data, vehicles WHERE key = 'balance'"
    community.until(lambda: community.database.query(saved) == [("1005",)])
    community.until(lambda: "nothing was lost" in caplog.text and not member.link.is_away)


def test_a_database_that_has_been_rolled_back_takes_no_save_on_top(community):
    town = Server(community.folder("town"))
    town.save()
    town.save()
    community.database.query("UPDATE servers SET saved = 1")
    with pytest.raises(LeaseLost):
        town.close()


def test_servers_run_on_while_their_database_is_dumped_into_a_new_cluster(community):
    old = community.database
    old.query("DO $$ BEGIN FOR n IN 1..9999 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$")
    with Postgres() as postgres, community.open("town") as town, community.open("race") as race:
        town.players.join("ada")
        community.until(lambda: race.players.get("ada"))
        for proxy in community.proxies.values():
            proxy.block()
            proxy.target = postgres.port
        old.dump_into(postgres.new_database(old.name))

        community.proxies["town"].unblock()
        community.until(lambda: not town._persistent.member.link.is_away)
        town.players.join("bob")
        town.save()
        community.proxies["race"].unblock()
        community.until(lambda: race.players.get("bob"))
        # The old cluster's rows aren't reported as changes over and over.
        link = race._persistent.member.link
        community.until(lambda: wait_until(link.catch_up()) and not link.news, 5)


def test_saving_resumes_once_the_database_is_no_longer_read_only(community):
    town, database = community.open("town"), community.database
    with database.postgres.connect() as db:
        db.execute(f"ALTER DATABASE {database.name} SET default_transaction_read_only = on")
        community.proxies["town"].cut()
        town.vehicles.spawn("kart")
        with pytest.raises(MotorpoolError, match="read-only"):
            town.save()
        db.execute(f"ALTER DATABASE {database.name} RESET ALL")
    community.until(lambda: database.query("SELECT id FROM vehicles") == [(1,)])
