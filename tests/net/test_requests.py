import asyncio
import json

import pytest

from motorpool import MotorpoolError, Server
from motorpool.net.game.operations import offer_client_operations
from motorpool_hookspecs import actions
from motorpool_hookspecs.base import ActionEvent
from support.lan import FILES, TOWN, Lan, eventually, played
from support.plugins import run_plugin, write

ADMIN = {"permissions.toml": '[players.ada]\npermissions = ["motorpool.*"]'}
HOOKED = {one.action for one in ActionEvent.__subclasses__() if one.__module__ == actions.__name__}
# Only plugins ask for these, or another action entails them.
HOOKED -= {"admit", "teleport", "transfer", "travel", "trunk_change"}
# It takes a second player, as in test_recovering_vehicles.py.
HOOKED.remove("unhook")
# Only water asks for this.
HOOKED.remove("drown")
GATEKEEPER = "\n".join(
    f"@hookimpl\ndef before_{action}(event, ctx):\n"
    f"    if ctx.state.get('shut'):\n        event.cancel('No {action}.')"
    for action in HOOKED - {"join"}
)


def yard(server):
    """A damaged truck with a hook, and behind it a locked sedan."""
    truck = server.vehicles.spawn("truck", position=(3, 0, 0), health=500, fuel=200, battery=0)
    tail = truck.kind.body.length / 2
    return truck, server.vehicles.spawn("sedan", position=(3, 0, -tail - 2.5), locked=True)


def errands(truck, sedan):
    kind = truck.kind
    hashes = {"kind_hash": kind.content_hash, "profile_hash": "", "engine": kind.engine}
    return [
        ("chat", "chat", {"text": "Hello."}),
        ("damage", "damage", {"vehicle": truck.id, "amount": 10}),
        ("repair", "repair", {"vehicle": truck.id, "amount": 20}),
        ("siphon", "siphon", {"vehicle": truck.id, "amount": 30}),
        ("refuel", "refuel", {"vehicle": truck.id, "amount": 40}),
        ("battery_change", "charge_battery", {"vehicle": truck.id}),
        ("tire_damage", "damage_tire", {"vehicle": truck.id, "index": 1}),
        ("tire_change", "change_tire", {"vehicle": truck.id, "index": 1}),
        ("paint", "paint", {"vehicle": truck.id, "color": "#ff8800"}),
        ("skin", "set_skin", {"vehicle": truck.id, "skin": 7}),
        ("lockpick", "lockpick", {"vehicle": sedan.id}),
        ("enter", "enter", {"vehicle": truck.id, **hashes}),
        ("lock_toggle", "toggle_lock", {}),
        ("tow", "tow", {"target": sedan.id}),
        ("swap", "swap", {"seat": 1}),
        ("exit", "exit", {}),
        ("carjack", "carjack", {"vehicle": truck.id}),
        ("spawn", "spawn", {"kind": "kart"}),
    ]


@played
async def test_every_hooked_action_can_be_asked_for_and_refused_by_a_plugin(tmp_path):
    async with Lan(tmp_path, files=ADMIN) as lan:
        truck, sedan = yard(lan.server)
        ctx = run_plugin(lan.server, "gatekeeper", GATEKEEPER)
        ada = await lan.join("ada")
        assert {action for action, _, _ in errands(truck, sedan)} == HOOKED - {"join"}

        for action, request, fields in errands(truck, sedan):
            ctx.state["shut"] = True
            refusal = await ada.request(request, **fields)
            assert (refusal.reason, refusal.cancelled_by) == (f"No {action}.", "gatekeeper")
            ctx.state["shut"] = False
            await asyncio.sleep(1 if request == "swap" else 0)
            result = await ada.request(request, **fields)
            assert result, (request, result)
            assert action == "spawn" or result.event["player"] == "local:ada"

        seen = ada.world.vehicles[truck.id]
        assert (seen.health, seen.paint, seen.skin) == (510, "#ff8800", 7)
        assert (seen.locked, seen.owner, seen.towing) == (True, "local:ada", sedan.id)
        assert {note["name"] for note in ada.notices} >= HOOKED - {"join", "chat"}
        assert await ada.request("destroy", vehicle=seen)
        assert truck.id not in ada.world.vehicles and ada.notices[-1]["name"] == "destroy"


@played
async def test_what_clients_did_plays_again_from_the_inbox_alone(tmp_path):
    done = []
    async with Lan(tmp_path / "live", '[network]\npassword = "sesame"', ADMIN) as lan:
        clock = lan.engine.clock
        lan.engine.inbox.listeners.append(lambda *call: done.append((clock.tick, *call)))
        truck, sedan = yard(lan.server)
        first = await lan.join("ada", password="sesame")
        ada = await lan.join("ada", key=first.key, password="sesame", predict=True)
        ada.drive(steer=0.3, drive=1)
        for _, request, fields in errands(truck, sedan):
            await ada.request(request, **fields)
            await asyncio.sleep(1 if request == "tow" else 0)
        ada.walk(1, 1)
        await lan.freeze()
        ending = lan.engine.sim.state_hash(), lan.players.get("ada").position, truck.fuel
        assert truck.position.z > 0.5
        written = json.dumps(done)
    assert "sesame" not in written and ada.key not in written

    write(tmp_path / "again/permissions.toml", ADMIN["permissions.toml"])
    with Server(tmp_path / "again", seed=1) as server:
        engine, (truck, _) = server._engine, yard(server)
        offer_client_operations(engine)
        for tick, operation, arguments in json.loads(written):
            server.tick(tick - engine.clock.tick)
            engine.inbox.perform(operation, **arguments)
        server.tick(clock.tick - engine.clock.tick)
        assert (engine.sim.state_hash(), server.players.get("ada").position, truck.fuel) == ending


@played
async def test_reach_amounts_and_permissions_are_the_servers_to_judge(tmp_path):
    denied = {"permissions.toml": '[players.bob]\npermissions = ["-motorpool.damage"]'}
    async with Lan(tmp_path, "[zones.main]\n[zones.moon]", denied) as lan:
        near, far = (lan.vehicles.spawn("sedan", position=(x, 0, 0)) for x in (7.8, -8))
        elsewhere = lan.vehicles.spawn("sedan", zone="moon")
        ada, bob = await lan.join("ada"), await lan.join("bob")

        async def refusal(client, request, **fields):
            await asyncio.sleep(0.3)
            return (await client.request(request, **fields)).reason

        assert await refusal(ada, "damage", vehicle=near.id, amount=100) is None
        assert "too far" in await refusal(ada, "damage", vehicle=far.id, amount=1)
        assert "too far" in await refusal(ada, "carjack", vehicle=elsewhere.id)
        assert "gone" in await refusal(ada, "lockpick", vehicle=99)
        assert "1 to 100" in await refusal(ada, "damage", vehicle=near.id, amount=101)
        assert "1 to 100" in await refusal(ada, "repair", vehicle=near.id, amount=-5)
        assert "colour" in await refusal(ada, "paint", vehicle=near.id, color="<script>")
        assert "motorpool.spawn" in await refusal(ada, "spawn", kind="kart")
        assert "motorpool.destroy" in await refusal(ada, "destroy", vehicle=near.id)
        assert "motorpool.damage" in await refusal(bob, "damage", vehicle=near.id, amount=1)

        lan.vehicles.enter(near, lan.players.get("ada"))
        assert "Get out" in await refusal(ada, "repair", vehicle=near.id, amount=5)
        beside = lan.vehicles.spawn("sedan", position=(7.8, 0, 6), health=9)
        assert await refusal(ada, "repair", vehicle=beside.id, amount=5) is None

        lan.players.kill(lan.players.get("ada"))
        assert await refusal(ada, "damage", vehicle=near.id, amount=1) == "You are dead."
        assert await ada.request("revive") and ada.me.alive
        assert (near.health, far.health) == (900, 1000)


@played
async def test_entering_checks_the_kind_and_its_physics_profile(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        ada = await lan.join("ada")
        true = {"kind_hash": car.kind.content_hash, "profile_hash": "", "engine": "car"}
        for field in true:
            result = await ada.request("enter", vehicle=car.id, **{**true, field: "other"})
            assert "is not the server's" in result.reason
            await asyncio.sleep(0.5)
        assert await ada.request("enter", vehicle=car.id, **true)


@played
async def test_requests_that_come_too_soon_are_refused_and_later_ones_are_not(tmp_path):
    async with Lan(tmp_path) as lan:
        ada = await lan.drive("ada", lan.vehicles.spawn("sedan"))
        for request, allowed in (("toggle_lock", 4), ("horn", 1)):
            results = await asyncio.gather(*(ada.request(request) for _ in range(9)))
            assert [one.reason for one in results].count("Not so fast.") == 9 - allowed
            await asyncio.sleep(0.5)
            assert await ada.request(request)


@played
async def test_only_the_driver_steers_and_works_the_switches(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("police")
        ada, bob = await lan.drive("ada", car), await lan.raw("bob")
        lan.vehicles.enter(car, lan.players.get("bob"))
        await bob.socket.send_bytes(bytes([3, 1]) + bytes(12) + bytes([127, 0, 0]))
        await bob.send("switch", switch="sirens", on=True, player="local:ada")
        assert (await bob.until("outcome"))["reason"] == "Only the driver can do that."
        assert car.motion.drive == 0

        assert await ada.request("switch", switch="sirens", on=True)
        assert ada.vehicle.sirens


@played
async def test_people_walk_at_the_servers_speed_over_hills_and_not_through_walls(tmp_path):
    async with Lan(tmp_path, TOWN, FILES) as lan:
        client = await lan.join("ada", at=(0, 2, 0))
        ada, world = lan.players.get("ada"), lan.server.world
        client.walk(0, -1000)
        await eventually(lambda: ada.position.z < 0)
        start = ada.position.z
        await asyncio.sleep(2)
        assert start - ada.position.z == pytest.approx(10, abs=0.3)
        assert ada.position.y == world.ground_height(0, ada.position.z)

        await asyncio.sleep(5)
        assert -28 < ada.position.z < -27.3
        client.walk(1, -1)
        await asyncio.sleep(1)
        assert ada.position.x > 3 and ada.position.z > -28

        client.walk(0, 0, yaw=2)
        await lan.freeze()
        figure = client.world.figures[ada.id]
        assert figure.position == pytest.approx(ada.position, abs=0.002) and ada.yaw == 2


@played
async def test_a_walker_takes_a_kerb_stops_at_the_bounds_and_halts_when_silent(tmp_path):
    zone = "[zones.a]\nbounds = [-9, -9, 9, 9]\nboxes = [{center = [3, 0, 0], size = [2, 0.6, 9]}]"
    async with Lan(tmp_path, zone) as lan:
        line, heights = await lan.raw("ada"), []
        ada = lan.players.get("ada")
        await line.send("walk", x=1, z=0)
        await asyncio.sleep(2)
        assert ada.position == pytest.approx((2.5, 0.3, 0))
        for _ in range(6):
            await line.send("walk", x=1, z=0)
            await asyncio.sleep(0.4)
            heights.append(ada.position.y)
        assert 8 < ada.position.x < 9 and heights[-1] == 0


@played
async def test_a_slip_in_a_request_is_an_error_that_keeps_the_connection(tmp_path):
    async with Lan(tmp_path) as lan:
        ada = await lan.join("ada")
        for request, fields, hint in (
            ("sifon", {}, 'Did you mean "siphon"'),
            ("swap", {"saet": 1}, 'Did you mean "seat"'),
            ("swap", {"seat": "1"}, "Expected `int`"),
            ("chat", {"text": "x" * 9000}, "over 8 KiB"),
        ):
            with pytest.raises(MotorpoolError, match=hint):
                await ada.request(request, **fields)
        assert "limit is 1000" in (await ada.request("chat", text="x" * 1001)).reason


@played
async def test_what_plugins_do_to_a_player_never_stops_the_tick(tmp_path, caplog):
    odd = """
        @hookimpl
        def before_chat(event):
            event.cancel("\\ud800" + "no" * 1_000_000)
    """
    async with Lan(tmp_path) as lan:
        run_plugin(lan.server, "odd", odd)
        ada = await lan.join("ada", at=(1e9, 0, 0))
        ada.walk(1, 0)
        assert (await ada.request("chat", text="Hello.")).reason.startswith("?nono")
        await asyncio.sleep(0.5)
        assert await ada.request("chat", text="/help")
        assert "fault in motorpool" not in caplog.text


@played
async def test_the_history_holds_requests_that_never_reach_the_manager(tmp_path):
    files = {"permissions.toml": '[players.ada]\npermissions = ["-motorpool.*"]'}
    async with Lan(tmp_path, files=files) as lan:
        truck, sedan = yard(lan.server)
        ada, bob = await lan.join("ada"), await lan.join("bob", at=(50, 0, 0))
        since = lan.engine.inbox.perform("history")[-1]["number"]

        for _, request, fields in errands(truck, sedan):
            assert not await ada.request(request, **fields)
        assert not await bob.request("siphon", vehicle=truck.id, amount=5)

        *denied, far = lan.engine.inbox.perform("history", after=since)
        assert [row["action"] for row in denied] == [action for action, *_ in errands(truck, sedan)]
        assert all(row["reason"].startswith("You lack the permission") for row in denied)
        assert far["summary"] == f"siphon (vehicle {truck.id}, bob) amount=5"
        assert far["details"][-1] == "refused by the rules: The vehicle is too far away."


@played
async def test_clients_hear_of_a_revival_as_of_a_death(tmp_path):
    async with Lan(tmp_path) as lan:
        ada = await lan.join("ada")
        lan.players.kill(lan.players.get("ada"))

        assert await ada.request("revive")
        assert [note["name"] for note in ada.notices] == ["death", "revive"]
