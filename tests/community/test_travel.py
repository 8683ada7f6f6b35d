"""`ctx.travel`, and the samples that build on it."""

import pytest

from motorpool import MotorpoolError
from support.commands import CommandLine
from support.plugins import run_plugin, write
from support.puppet import Puppet
from support.recording import CONFINABLE


def driver(server, kind="sedan", **options):
    ada = server.players.join("ada")
    car = server.vehicles.spawn(kind, **{"owner": ada, **options})
    assert server.vehicles.enter(car, ada, force=True)
    return ada, car


def test_a_player_arrives_in_their_vehicle_with_its_cargo_load_and_data(community):
    town, race = community.open("town"), community.open("race")
    here, there = (run_plugin(server, "notes", "") for server in (town, race))
    cargo = {"trunk": [{"x": 0, "y": 0, "id": 67}], "planted": [{"data": "crate"}]}
    ada, truck = driver(town, "truck", fuel=77, paint="#ff8800", **cargo)
    trailer = town.vehicles.spawn("trailer", position=(0, 0, -8))
    assert town.vehicles.tow(truck, trailer)
    assert town.vehicles.enter(truck, bob := town.players.join("bob"), force=True)
    here.data(truck)["name"], here.data(ada)["laps"] = "Herbie", 3

    assert community.result(here, here.travel(ada, "Race"))
    assert (ada.online, bob.online, bob.vehicle, len(town.vehicles)) == (False, True, None, 0)
    ada = race.players.join("ada")
    truck = ada.vehicle
    assert (truck.fuel, truck.paint, truck.owner, ada.seat) == (77, "#ff8800", ada, 0)
    assert (truck.trunk[0].id, truck.planted[0].data) == (67, "crate")
    assert (there.data(truck), there.data(ada)) == ({"name": "Herbie"}, {"laps": 3})
    assert truck.towing.kind.name == "trailer"

    race.players.leave(ada)
    race.players.join("ada")
    assert len(race.vehicles) == 2
    town.close()
    assert "travel" in CommandLine(town.folder)("why", "--player", "ada").stdout
    assert "second one" in CommandLine(town.folder).error("vehicles", "restore", 1)


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ("rase", 'There is no server "rase". Did you mean "race"?'),
        ("town", "already"),
        ("event", 'The server "event" is down.'),
        ("race", 'The server "race" has no buggy.'),
        ("tiny", 'The server "tiny" is full.'),
    ],
)
def test_one_who_cannot_go_stays_and_is_told_why(community, server, reason):
    write(community.folder("town") / "vehicles" / "buggy.toml", "seats = 1")
    town = community.open("town")
    community.open("race")
    community.open("event").close()
    community.open("tiny", settings="[network]\nmax_players = 0")
    ctx, (ada, car) = run_plugin(town, "gate", ""), driver(town, "buggy")
    community.until(
        lambda: len(community.database.query("SELECT 1 FROM servers WHERE info > ''")) == 3
    )
    outcome = community.result(ctx, ctx.travel(ada, server))
    assert reason.casefold() in outcome.reason.casefold()
    assert not outcome and ada.messages == [outcome.reason] and ada.vehicle is car


@pytest.mark.parametrize(
    ("hook", "travels", "cars"),
    [
        ("before_travel", False, 0),
        ("after_exit", True, 0),
        ("on_pre_destroy", True, 1),
        ("after_travel", True, 1),
    ],
)
def test_a_journey_survives_a_destroy_from_inside_its_hooks(community, hook, travels, cars):
    town, race = community.open("town"), community.open("race")
    puppet, (ada, _) = Puppet(town), driver(town)
    puppet.once(hook, lambda event: town.vehicles.destroy_all())
    ctx = town.plugins.context("puppet")
    assert bool(community.result(ctx, ctx.travel(ada, "race"))) is travels
    assert len(puppet.events("after_travel")) == travels and puppet.error is None
    if not travels:
        town.players.leave(ada)
    race.players.join("ada")
    assert (len(town.vehicles), len(race.vehicles)) == (0, cars)


def test_a_server_that_has_just_fallen_silent_counts_as_down(community):
    town, _ = community.open("town"), community.open("race")
    ctx, (ada, _) = run_plugin(town, "gate", ""), driver(town)
    community.proxies["race"].block()
    assert "is down" in community.result(ctx, ctx.travel(ada, "race")).reason
    community.proxies["race"].unblock()
    community.proxies["town"].block()
    assert "database is away" in community.result(ctx, ctx.travel(ada, "race")).reason
    community.proxies["town"].unblock()


def test_a_lone_server_has_nowhere_to_go(either):
    town = either.open("town")
    ctx, (ada, _) = run_plugin(town, "gate", ""), driver(town)
    assert 'no server "race"' in either.result(ctx, ctx.travel(ada, "race")).reason
    with pytest.raises(MotorpoolError, match="server must be"):
        either.result(ctx, ctx.travel(ada, "a\0b"))


def test_a_vehicle_that_is_refused_on_arrival_is_kept(community):
    town, race = community.open("town"), community.open("race")
    run_plugin(race, "closed", "@hookimpl\ndef before_spawn(event): event.cancel('No cars.')")
    ctx, (ada, _) = run_plugin(town, "gate", ""), driver(town, fuel=5)
    assert community.result(ctx, ctx.travel(ada, "race"))
    ada = race.players.join("ada")
    assert ada.vehicle is None and "No cars. It is kept" in ada.messages[0]
    race.players.leave(ada)
    assert town.players.join("ada").vehicle.fuel == 5


@pytest.mark.parametrize("sandboxed", ["", pytest.param('"portal"', marks=CONFINABLE)])
def test_driving_into_a_portal_and_coming_back(community, sandboxed):
    settings = f"[plugins]\nsandboxed = [{sandboxed}]"
    town, race = (community.open(name, "portal", settings=settings) for name in ("town", "race"))
    ada, car = driver(town, position=(0, 0, 25))
    assert [item.label for item in ada.screen] == ["To race"]
    community.until(
        lambda: not ada.online or (town.vehicles.set_input(car, steer=0, drive=1) and 0)
    )
    ada = race.players.join("ada")
    assert ada.vehicle.kind.name == "sedan" and not ada.screen

    race.permissions.grant(ada, "portal.travel")
    race.execute("travel town", ada)
    community.until(lambda: not ada.online)
    ada = town.players.join("ada")
    for _ in range(60):
        town.vehicles.set_input(ada.vehicle, steer=0, drive=1)
        town.tick()
    town.finish_background()
    assert ada.position.z < 30
    assert ada.online and (len(town.vehicles), len(race.vehicles)) == (1, 0)
    assert town.plugins["portal"].error is race.plugins["portal"].error is None


def test_nobody_takes_anothers_car_or_a_borrowed_kart(community):
    town, _ = community.open("town", "portal", "race"), community.open("race")
    ctx = town.plugins.context("portal")
    ada, car = driver(town, owner="local:bob", locked=False)
    assert "bob's sedan" in community.result(ctx, ctx.travel(ada, "race")).reason
    town.players.move(ada, (-8, 0, -10))
    assert town.ui.press(ada, "join") and ada.vehicle is not car
    assert community.result(ctx, ctx.travel(ada, "race")).cancelled_by == "race"


def test_a_plugins_own_player_stays_with_their_vehicle(community):
    town, _ = community.open("town"), community.open("race")
    ctx = run_plugin(town, "folk", "@hookimpl\ndef on_start(ctx): ctx.players.join('Marge')")
    town.vehicles.enter(car := town.vehicles.spawn("sedan"), marge := town.players.find("marge"))
    assert "belongs to this server" in community.result(ctx, ctx.travel(marge, "race")).reason
    assert marge.vehicle is car
