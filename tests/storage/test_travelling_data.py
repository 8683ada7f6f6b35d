"""`ctx.data(player)`, and a vehicle's data in its snapshot."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from motorpool import MotorpoolError, Server
from motorpool_cli import main
from support.plugins import drop_in, run_plugin, write_plugin
from support.recording import Studio

IDLE = "@hookimpl\ndef on_load(): pass"


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "data/motorpool.db")) as db, db:
        return db.execute(statement).fetchall()


def save_laps(folder):
    with Server(folder) as server:
        ctx = run_plugin(server, "race", IDLE)
        for name, lap in (("ada", 61), ("bob", 75), ("cy", 90)):
            ctx.data(server.players.join(name)).setdefault("laps", []).append(lap)


def test_a_players_data_is_its_plugins_own_and_is_read_when_needed(tmp_path):
    save_laps(tmp_path)
    with Server(tmp_path) as server:
        race, other = server.plugins.context("race"), run_plugin(server, "other", IDLE)
        reads = []
        server._engine.services.stores.on_read.append(reads.extend)
        ada = server.players.get("ada")
        assert (race.data(ada), other.data(ada), race.store) == ({"laps": [61]}, {}, {})
        assert race.data(player=ada) is race.data(ada) and not ada.online
        race.data(ada)["laps"].append(59)
        del race.data(server.players.join("bob"))["laps"]
        assert [row[1] for row in reads] == ["local:ada", "local:bob"]
        with pytest.raises(MotorpoolError, match=r"ctx.data\(player\)\['friend'\] can't hold"):
            race.data(ada)["friend"] = ada
        server.save()
        rows = sql(tmp_path, "SELECT player, value FROM player_data ORDER BY 1")
        assert rows == [("local:ada", "[61,59]"), ("local:cy", "[90]")]


def test_a_load_changes_a_players_data_only_if_it_succeeds(server):
    code = "@hookimpl\ndef on_load(ctx):\n    ctx.data(ctx.players.get('ada'))['n'] = {}"
    ada = server.players.join("ada")
    ctx = run_plugin(server, "count", code.format("1"))
    assert drop_in(server, "count", code.format("2; 1 / 0")).error
    assert ctx.data(ada) == {"n": 1}
    assert run_plugin(server, "count", code.format("3")).data(ada) == {"n": 3}


def test_it_shares_the_worlds_transaction(tmp_path):
    with Server(tmp_path) as server:
        ctx = run_plugin(server, "shop", IDLE)
        stop = "BEFORE INSERT ON secrets BEGIN SELECT RAISE(ABORT, 'full'); END"
        sql(tmp_path, f"CREATE TRIGGER stop {stop}")
        ctx.data(server.players.join("ada"))["bought"] = server.vehicles.spawn("kart").id
        server._persistent.secrets.set("written", "last")
        counts = "SELECT (SELECT count(*) FROM vehicles), (SELECT count(*) FROM player_data)"
        with pytest.raises(MotorpoolError, match="can't be saved"):
            server.save()
        assert sql(tmp_path, counts) == [(0, 0)]
        sql(tmp_path, "DROP TRIGGER stop")
        server.save()
        assert sql(tmp_path, counts) == [(1, 1)]


def test_a_damaged_row_costs_no_other(tmp_path, caplog):
    save_laps(tmp_path)
    sql(tmp_path, "UPDATE player_data SET value = '[6' WHERE player = 'local:ada'")
    sql(tmp_path, "UPDATE player_data SET value = '1e999' WHERE player = 'local:cy'")
    with Server(tmp_path) as server:
        data = map(server.plugins.context("race").data, server.players.known)
        assert list(data) == [{}, {"laps": [75]}, {}]
    [file] = (tmp_path / "data/damaged").iterdir()
    assert "'[6'" in file.read_text() and "data for local:cy is damaged" in caplog.text


RACE = """
@hookimpl
def on_load(ctx):
    ctx.command("lap", lap)

def lap(ctx, player: Player):
    laps = ctx.state["held"] = ctx.data(player)["laps"]
    laps.append(50)
    ctx.store["best"] = sum(laps)
    ctx.data(ctx.vehicles.spawn("kart", fuel=sum(laps)))["laps"] = len(laps)
"""


def test_a_replay_has_players_data_from_the_start_and_from_the_middle(tmp_path, replay):
    save_laps(tmp_path)
    write_plugin(tmp_path, "race", RACE)
    with Studio(tmp_path) as studio:
        studio.execute("lap ada")
        studio.tick(45)
        studio.execute("lap ada")
        studio.execute("lap bob")
        studio.tick(2)
        middle = studio.cut(0.2)
    for file in (studio.file, middle):
        played = replay(file)
        assert played.differences == []
        assert [car["fuel"] for car in played.vehicles.values()] == [111, 161, 125]

    other = write_plugin(tmp_path / "next", "race", RACE.replace("50", "40"))
    texts = [difference.text for difference in replay(studio.file, plugins=other).differences]
    assert "race's data for bob: laps (75, 50) -> (75, 40)" in texts


def test_a_snapshot_carries_every_plugins_data_into_after_spawn(tmp_path):
    hears = "@hookimpl\ndef after_spawn(event, ctx): ctx.state.update(ctx.data(event.vehicle))"
    with Server(tmp_path) as server:
        car = server.vehicles.spawn("sedan")
        turbo = run_plugin(server, "turbo", hears)
        turbo.data(car)["stages"] = [1]
        run_plugin(server, "insurance", IDLE).data(car)["paid"] = True
        server.plugins.disable("insurance")
        server.vehicles.uproot(car, server.vehicles.plant(car, "gone"))
        crate = server.vehicles.plant(car, "crate")
        assert "data" not in server.vehicles.snapshot(car)
        snapshot = json.loads(json.dumps(server.vehicles.snapshot(car, data=True)))
        server.vehicles.destroy(car, stored=True)

        first, second = server.vehicles.spawn(snapshot), server.vehicles.spawn(snapshot)
        assert (turbo.state, first.planted) == ({"stages": [1]}, (crate,))
        assert server.vehicles.plant(first, "more").id == crate.id + 1
        turbo.data(first)["stages"].append(2)
        assert turbo.data(second) == snapshot["data"]["turbo"] == {"stages": [1]}
    with Server(tmp_path) as server:
        server.plugins.enable("insurance")
        assert server.plugins.context("insurance").data(server.vehicles.get(3)) == {"paid": True}


def test_bad_data_is_refused_before_anything_changes(server):
    for bad in ([], {"a": 1}, {1: {}}, {"a": {"b": object()}}):
        with pytest.raises(MotorpoolError, match="data"):
            server.vehicles.spawn("sedan", data=bad)
    car = server.vehicles.spawn("sedan", data={"a": {"b": json.loads("[" * 60 + "]" * 60)}})
    with pytest.raises(MotorpoolError, match="nested"):
        server.vehicles.snapshot(car, data=True)
    assert car.id == 1


def test_the_new_actions_replay_and_show_in_why(tmp_path, replay):
    code = """
    @hookimpl
    def before_admit(event):
        event.admitted = True

    @hookimpl
    def on_start(ctx):
        cars, bob = ctx.vehicles, ctx.players.join("bob")
        car = cars.spawn("sedan", owner="local:ada")
        cars.set_trunk(car, [{"id": 67}], player=bob)
        cars.teleport(car, (1, 0, 2))
        cars.set_lock(car, False, owner=bob)
    """
    write_plugin(tmp_path, "keys", code)
    with Studio(tmp_path) as studio:
        studio.tick(2)
    assert replay(studio.file).differences == []
    said = CliRunner().invoke(main, ["-C", str(tmp_path), "why", "--vehicle", "1"]).output
    for line in (
        "keys changed admitted: false -> true",
        '"id": 67',
        "teleport (vehicle 1) zone=main position=(1, 0, 2)",
        "transfer (vehicle 1) previous=local:ada owner=local:bob",
        "vehicle_change (vehicle 1) attribute=locked",
    ):
        assert line in said
