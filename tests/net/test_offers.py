"""What the server offers a player is exactly what it then allows."""

import asyncio

import msgspec
import pytest

from motorpool import Server
from motorpool.net.game.offers import offers_to
from motorpool.net.game.operations import offer_client_operations
from motorpool.protocol import messages
from support.lan import Lan, played
from support.plugins import run_plugin, write

WORLD = """
[zones.main]
boxes = [{ center = [100, 3, 0], size = [0.5, 6, 40] }]
tracks = [{ points = [[-200, 0, -50], [200, 0, -50]] }]
"""
BY_HAND = [
    name for name, type in messages.MESSAGES.items() if issubclass(type, messages.VehicleAction)
]
# The kind, how it is spawned, and where the player stands, or None for the driver's seat.
SCENES = {
    "beside a car": ("sedan", {"health": 500, "fuel": 100}, (3, 0, 0)),
    "only near enough to get in": ("sedan", {}, (9, 0, 0)),
    "at a locked car": ("sedan", {"locked": True}, (3, 0, 0)),
    "at the wheel": ("sedan", {"health": 500, "fuel": 100}, None),
    "behind a blimp": ("blimp", {}, "behind"),
    "beside a train's last car": ("train", {"position": (0, 0, -50)}, "behind"),
    "at a boat": ("boat", {}, (3, 0, 0)),
    "behind a wall": ("sedan", {"position": (102, 0, 0)}, (99, 0, 0)),
}


def requests_on(car):
    hashes = {"kind_hash": car.kind.content_hash, "profile_hash": car.kind.profile_hash}
    fields = {"vehicle": car.id, "amount": 1, "index": 0, "color": "#123456", "skin": 3, "seat": 1}
    fields |= {**hashes, "engine": car.kind.engine, "switch": "sirens", "on": True}
    for type in [*BY_HAND, "enter", "exit", "swap", "toggle_lock", "horn", "switch", "release"]:
        names = {field.name for field in msgspec.structs.fields(messages.MESSAGES[type])}
        yield {"type": type, **{name: fields[name] for name in names & fields.keys()}}


@pytest.mark.parametrize("scene", SCENES)
def test_each_request_is_allowed_exactly_if_it_is_offered(tmp_path, scene):
    kind, options, place = SCENES[scene]
    write(tmp_path / "motorpool.toml", WORLD)
    write(tmp_path / "permissions.toml", '[players.ada]\npermissions = ["-motorpool.carjack"]')
    with Server(tmp_path, seed=1) as server:
        engine, ada, allowed = server._engine, server.players.join("ada"), set()
        offer_client_operations(engine)
        for index in range(len(list(requests_on(server.vehicles.spawn(kind, **options))))):
            server.vehicles.destroy_all()
            car = server.vehicles.spawn(kind, **options)
            if place is None:
                server.vehicles.enter(car, ada, force=True)
            elif place == "behind":
                gap = (0, 0, 4) if kind == "train" else (0, 0, -car.kind.body.length / 2 - 6)
                server.players.move(ada, car.cars[-1][0] + gap)
            else:
                server.players.move(ada, place)
            request = list(requests_on(car))[index]
            offers = offers_to(engine, ada)["requests"]
            is_offered = any(offer.items() <= request.items() for offer in offers)
            outcome = engine.inbox.perform("client.act", player=ada.id, request=request)
            assert outcome["ok"] == is_offered, (request, outcome)
            allowed |= {request["type"]} if is_offered else set()
        assert bool(allowed) == (scene != "behind a wall")


def test_a_driver_is_offered_the_trailer_and_then_its_load(server):
    def towing():
        offers = offers_to(server._engine, ada)["requests"]
        return [offer for offer in offers if offer["type"] in ("tow", "release")]

    truck, ada = server.vehicles.spawn("truck"), server.players.join("ada")
    server.vehicles.enter(truck, ada)
    assert towing() == []
    trailer = server.vehicles.spawn("trailer", position=(0, 0, -8))
    assert towing() == [{"type": "tow", "target": trailer.id}]
    assert server.vehicles.tow(truck, trailer, player=ada)
    server.advance(1)
    kart = server.vehicles.spawn("kart", position=(0, 0, trailer.position.z - 6))
    assert towing() == [{"type": "release"}, {"type": "tow", "target": kart.id, "by": trailer.id}]


@played
async def test_offers_follow_permissions_and_run_no_plugin(tmp_path):
    async def offered():
        return {offer["type"] for offer in (await line.until("offers"))["requests"]}

    async with Lan(tmp_path) as lan:
        code = "@hookimpl\ndef before_admit(event, ctx):\n    ctx.state['asked'] = True"
        run_plugin(lan.server, "keys", code)
        lan.vehicles.spawn("sedan", position=(3, 0, 0), locked=True)
        line = await lan.raw("ada")
        await line.send("options", offers=True)
        before = await offered()
        lan.server.permissions.grant(lan.players.get("ada"), "motorpool.spawn")
        assert await offered() == before | {"spawn"} != before
        assert "enter" in before and not lan.engine.services.state_of("keys")


@played
async def test_a_harmless_crash_reaches_those_who_asked_and_are_near(tmp_path):
    async with Lan(tmp_path, WORLD) as lan:
        lines = {name: await lan.raw(name) for name in ("near", "far", "deaf")}
        lan.players.move(lan.players.get("far"), (-100, 0, 0))
        for name in ("near", "far"):
            await lines[name].send("options", crashes=True)
        car = lan.vehicles.spawn("sedan", position=(97, 0, 0), yaw=1.5708)
        lan.vehicles.set_velocity(car, (2.5, 0, 0))
        (crash,) = (await lines.pop("near").until("crashes"))["crashes"]
        assert crash["vehicle"] == car.id and 1 < crash["speed"] < 2.5
        assert car.health == car.kind.max_health
        await asyncio.sleep(0.2)
        for line in lines.values():
            assert "crashes" not in str(await line.catch_up())
