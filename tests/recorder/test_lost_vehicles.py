import pytest

from motorpool import CommandError, Server
from motorpool.engine.lost import ledger
from support.commands import CommandLine
from support.plugins import write_plugin
from support.recording import Studio

KEEPER = """
from motorpool import Vehicle

def copy(ctx, vehicle: Vehicle):
    ctx.store["kept"] = ctx.vehicles.snapshot(vehicle)

def scrap(ctx, vehicle: Vehicle):
    ctx.vehicles.destroy(vehicle)

def scrap_then_copy(ctx, vehicle: Vehicle):
    scrap(ctx, vehicle)
    copy(ctx, vehicle)

def copy_then_delegate(ctx, vehicle: Vehicle):
    copy(ctx, vehicle)
    ctx.execute(f"destroy {vehicle.id}")

def store(ctx, vehicle: Vehicle):
    ctx.vehicles.destroy(vehicle, stored=True)

def wreck(ctx, vehicle: Vehicle):
    ctx.data(vehicle)["miles"] = 7
    ctx.vehicles.damage(vehicle, 60000, can_repair=False)

@hookimpl
def on_load(ctx):
    for command in (copy, scrap, scrap_then_copy, copy_then_delegate, store, wreck):
        ctx.command(command.__name__, command, everyone=True)

@hookimpl
def before_spawn(event, ctx):
    if ctx.state.get("closed"):
        event.cancel("Closed.")
"""


@pytest.fixture
def cli(tmp_path):
    write_plugin(tmp_path, "keeper", KEEPER)
    return CommandLine(tmp_path)


def test_a_wreck_comes_back_whole_once_across_restarts(cli):
    with Server(cli.folder) as server:
        car = server.vehicles.spawn(
            "sedan",
            owner=server.players.join("Ada"),
            position=(30, 0, 40),
            trunk=[{"id": 5}],
            planted=[{"data": {"crate": 1}}],
            data={"keeper": {"miles": 7}, "switched_off": {"a": [1]}},
        )
        before = server.vehicles.snapshot(car, data=True)
        server.vehicles.damage(car, car.health - 5, player=server.players.join("Bob"))
        server.vehicles.damage(car, 5, origin="fire", can_repair=False)
    (row,) = cli.rows("vehicles", "lost", "--owner", "Ada")
    assert (row["how"], row["by"], row["cause"], row["wreck"]) == ("wrecked", "bob", "fire", True)
    assert row["by_name"] == "Bob"
    assert "bob" in cli("vehicles", "lost").stdout
    assert cli("vehicles", "restore", 1).stdout == "Restored sedan 1 as vehicle 2.\n"
    assert "restored already, as vehicle 2" in cli.error("vehicles", "restore", 1)
    assert cli.rows("vehicles", "lost") == []
    with Server(cli.folder) as server:
        (car,) = server.vehicles
        assert server.vehicles.snapshot(car, data=True) == before


def test_a_destroyed_vehicle_gets_a_free_spot_and_a_refusal_loses_nothing(cli):
    with Server(cli.folder) as server:
        server.vehicles.spawn("sedan", health=200)
        server.execute("copy 1")
        server.execute("destroy 1")
        server.vehicles.spawn("sedan")
        with pytest.raises(CommandError, match="it is not lost"):
            server.execute("vehicles restore 2")
        server.plugins.context("keeper").state["closed"] = True
        with pytest.raises(CommandError, match="Closed"):
            server.execute("vehicles restore 1")
        server.plugins.context("keeper").state["closed"] = False
        server.execute("vehicles restore 1")
        car = server.vehicles.get(3)
        assert car.health == 200
        assert abs(car.position.x) + abs(car.position.z) > 2


@pytest.mark.parametrize(
    "runs",
    [
        [["copy", "scrap"]],
        [["copy"], ["scrap"]],
        [["scrap_then_copy"]],
        [["copy_then_delegate"]],
        [["store"]],
        [["wreck", "copy", "scrap"]],
    ],
)
def test_what_a_plugin_holds_is_never_restored(cli, runs):
    cli("vehicles", "spawn", "sedan")
    for commands in runs:
        with Server(cli.folder) as server:
            ada = server.players.join("Ada")
            for command in commands:
                server.execute(f"{command} 1", ada)
    assert "keeper stored it" in cli.error("vehicles", "restore", 1)


def test_many_losses_push_out_nobodys_few_and_old_ones_expire(cli, monkeypatch):
    monkeypatch.setattr(ledger, "_MAX_OWNED", 10)
    with Server(cli.folder) as server:
        for owner in ["local:ada", *["local:bot"] * 20, *[None] * 120]:
            server.vehicles.destroy(server.vehicles.spawn("sedan", owner=owner))
    owners = [row["owner"] for row in cli.rows("vehicles", "lost")]
    assert owners == [*[None] * 100, *["local:bot"] * 9, "local:ada"]
    monkeypatch.setattr(ledger, "KEPT_DAYS", 1 / 86_400)
    with Server(cli.folder) as server:
        server.advance(2)
        with pytest.raises(CommandError, match="no copy of it is kept"):
            server.execute("vehicles restore 1")


def test_a_restore_replays_alike_from_a_snapshot_after_the_loss(cli):
    with Studio(cli.folder) as studio:
        studio.execute(f"wreck {studio.spawn(owner='ada').id}")
        studio.tick(200)
        studio.execute("vehicles restore 1")
        studio.tick(10)
        late = studio.cut(1)
    for file in (studio.file, late):
        assert cli.rows("replay", file)["identical"]
