"""Aircraft, boats and trailers over the wire: their controls, their poses and their prediction."""

import asyncio
import json
import struct
from math import dist
from random import Random

import pytest
from msgspec.structs import replace

from motorpool.common.errors import MotorpoolError
from motorpool.protocol import frames
from support.lan import Lan, played
from support.plugins import write
from support.yard import obj

LAKE = "[zones.land]\n[zones.lake]\nwater_level = 0\n"
WALL = "[zones.land]\nboxes = [{ center = [0, 2, -26], size = [40, 4, 1] }]\n"


async def predicting(lan, vehicle):
    """A driver far from the server, and the worst miss of a first guess at each vehicle's place."""
    ada = await lan.drive("ada", vehicle, address=await lan.far_away(0.1, 0.03), predict=True)
    guesses, misses = {}, {}

    def compare():
        prediction = ada.prediction
        poses = zip(prediction._members, prediction._poses(), strict=True)
        guesses.setdefault(prediction.tick, {id: pose.position for (id, _), pose in poses})
        for id, guess in guesses.pop(lan.engine.clock.tick, {}).items():
            misses[id] = max(misses.get(id, 0), dist(guess, lan.vehicles.get(id).position))

    await asyncio.sleep(1)
    lan.engine.after_tick.append(compare)
    return ada, misses


def combination(lan, *, coupled):
    truck = lan.vehicles.spawn("truck")
    kind = lan.vehicles.kind("trailer")
    coupling = -truck.kind.body.length / 2 - kind.hitch.reach(kind.body)
    trailer = lan.vehicles.spawn(kind, position=(0, 0, coupling))
    car = lan.vehicles.spawn("sedan", position=(0, 0, coupling - 8))
    if coupled:
        assert lan.vehicles.tow(truck, trailer) and lan.vehicles.tow(trailer, car)
    return truck, trailer, car


@pytest.mark.parametrize("kind", ["plane", "helicopter", "blimp", "boat"])
@played
async def test_a_craft_needs_no_correction(tmp_path, kind):
    async with Lan(tmp_path, LAKE) as lan:
        craft = lan.vehicles.spawn(kind, zone="lake" if kind == "boat" else "land", fuel=1000)
        lan.players.leave(lan.players.join("ada", zone=craft.zone))
        ada, misses = await predicting(lan, craft)
        if kind == "blimp":
            assert await ada.request("switch", switch="blimp", on=True)
            await asyncio.sleep(0.6)
            ada.prediction.largest_correction = misses[craft.id] = 0
        ada.drive(steer=0, drive=1, lift=1)
        await ada.until(lambda: craft.speed > 5 if kind == "boat" else craft.position.y > 5)
        random = Random(3)
        for _ in range(8):
            steer, pitch, roll = (random.uniform(-1, 1) for _ in range(3))
            ada.drive(steer=steer, drive=1, pitch=pitch, roll=roll, lift=random.random())
            await asyncio.sleep(0.25)
        assert craft.position.y < 0 if kind == "boat" else craft.position.y > 5
        assert ada.prediction.largest_correction == 0 and misses == {craft.id: 0}


@played
async def test_a_trailer_and_its_load_are_predicted_from_hitching_to_letting_go(tmp_path):
    async with Lan(tmp_path) as lan:
        truck, trailer, car = combination(lan, coupled=False)
        ada, misses = await predicting(lan, truck)
        refusal = await ada.request("tow", target=car.id, by=trailer.id)
        assert refusal.reason == "That is no trailer of yours. Hitch it first."

        async def assert_exact_for(*members):
            await asyncio.sleep(0.6)
            start = truck.position
            misses.clear()
            for steer, drive, seconds in ((0.3, 1, 1.5), (0, -1, 0.5)):
                ada.drive(steer=steer, drive=drive)
                await asyncio.sleep(seconds)
            assert misses == {member.id: 0 for member in members}
            assert dist(start, truck.position) > 1

        assert await ada.request("tow", target=trailer.id)
        assert await ada.request("tow", target=car.id, by=trailer.id)
        await assert_exact_for(truck, trailer, car)
        # Drawn in the past as others are, the trailer would lag behind its truck.
        drawn = [ada.pose(ada.world.vehicles[one.id]).position for one in (truck, trailer)]
        assert dist(*drawn) == pytest.approx(dist(truck.position, trailer.position), abs=0.05)
        assert not list(ada.prediction.neighbours(truck.id, truck.zone, 0, 0, 100, 0))
        assert ada.prediction.largest_correction < 0.001

        ada.drive(steer=0, drive=1)
        assert await ada.request("release", by=trailer.id)
        await assert_exact_for(truck, trailer)
        ada.drive(steer=0, drive=1)
        assert await ada.request("release")
        await assert_exact_for(truck)


@played
async def test_a_combination_is_predicted_asleep_and_against_a_wall(tmp_path):
    async with Lan(tmp_path, WALL) as lan:
        members = combination(lan, coupled=True)
        ada, misses = await predicting(lan, members[0])
        await ada.until(lambda: lan.engine.sim.awake_count == 0)
        await asyncio.sleep(0.3)
        assert ada.prediction._sim.awake_count == 0
        ada.drive(steer=0, drive=-1)
        await ada.until(lambda: members[1].position.z < -22)
        await asyncio.sleep(1)
        assert members[1].position.z > -26 and misses == {one.id: 0 for one in members}


@played
async def test_a_trailer_whose_kind_changes_is_still_predicted(tmp_path):
    cart = "[hitch]\n" + "[[axles]]\noffset = -0.5\n"
    write(tmp_path / "vehicles/cart.toml", cart)
    async with Lan(tmp_path) as lan:
        truck = lan.vehicles.spawn("truck")
        assert lan.vehicles.tow(truck, lan.vehicles.spawn("cart", position=(0, 0, -6.5)))
        ada = await lan.drive("ada", truck, predict=True)
        for extra in ["[[axles]]\noffset = -1.2\n", ""] * 4:
            write(tmp_path / "vehicles/cart.toml", cart + extra)
            lan.server.plugins.scan()
            await asyncio.sleep(0.15)
        assert await ada.request("horn")


@played
async def test_a_watcher_sees_a_plane_climb_and_bank(tmp_path):
    async with Lan(tmp_path) as lan:
        plane = lan.vehicles.spawn("plane", fuel=1000)
        ada, eve = await lan.drive("ada", plane), await lan.connect()
        assert await eve.request("watch")
        truth = {}
        lan.engine.after_tick.append(
            lambda: truth.update(
                {lan.engine.clock.tick: (plane.position, plane.rotation, plane.velocity)}
            )
        )
        ada.drive(steer=0, drive=1, pitch=1)
        await ada.until(lambda: plane.position.y > 5)
        ada.drive(steer=0, drive=1, pitch=1, roll=1)
        await asyncio.sleep(2)

        world, seen = eve.world, eve.world.vehicles[plane.id]
        for tick in range(world.tick - 16, world.tick):
            pose, (position, rotation, _) = world.pose_at(seen, tick), truth[tick]
            assert dist(pose.position, position) < 0.02 and dist(pose.rotation, rotation) < 0.005
        assert seen.rotation.z < -0.1 and truth[world.tick][2].y > 1
        assert world.velocity_of(seen) == pytest.approx(truth[world.tick][2], abs=0.4)


@played
async def test_clients_are_told_of_water_drowning_and_the_parts_of_kinds(tmp_path):
    async with Lan(tmp_path, LAKE) as lan:
        eve = await lan.connect()
        assert await eve.request("watch") and eve.world.map["water_level"] is None
        assert await eve.request("watch", zone="lake") and eve.world.map["water_level"] == 0
        car = lan.vehicles.spawn("sedan", zone="lake", position=(0, -0.1, 0))
        seen = await eve.until(lambda: eve.world.vehicles.get(car.id))
        assert not seen.drowned
        await eve.until(lambda: seen.drowned)

        kinds = eve.world.kinds
        parts = {
            "flies": {"plane", "helicopter", "blimp"},
            "wing_span": {"plane"},
            "has_rotor": {"helicopter"},
            "has_envelope": {"blimp"},
            "has_hull": {"boat"},
            "hitch": {"trailer"},
        }
        assert {part: {name for name in kinds if kinds[name][part]} for part in parts} == parts
        assert kinds["plane"]["wing_span"] == lan.vehicles.kind("plane").wings[0].span
        assert kinds["trailer"]["deck"]["rear"] == -kinds["trailer"]["length"] / 2


def test_an_input_keeps_its_released_form_while_the_axes_of_flight_are_centred():
    released = struct.pack("<BIQbb?B", 3, 7, 9, -127, 64, True, 5)
    plain = frames.Input.unpack(released)
    assert (plain.pack(), plain.fields) == (released, (7, 9, -127, 64, True, 5))
    flying = frames.Input.unpack(released + struct.pack("bbb", 127, 0, -127))
    assert flying.flight == (1, 0, -1) and frames.Input(*flying.fields).pack()[17:] == b"\x7f\0\x81"
    with pytest.raises(ValueError, match="17 or 20 bytes"):
        frames.Input.unpack(released + b"\0")


@played
async def test_an_older_server_is_sent_no_axes_of_flight(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "REVISION", 0)
    async with Lan(tmp_path) as lan:
        helicopter, car = (
            lan.vehicles.spawn("helicopter"),
            lan.vehicles.spawn("coupe", position=(20, 0, 0)),
        )
        ada, bob = await lan.drive("ada", helicopter), await lan.drive("bob", car, predict=True)
        with pytest.raises(MotorpoolError, match="lift"):
            ada.drive(steer=0, drive=0, lift="up")
        for client in (ada, bob):
            client.drive(steer=0, drive=1, lift=1)
        await asyncio.sleep(1.5)
        assert helicopter.position.y < 0.1 < car.speed and bob.prediction.largest_correction == 0


async def older_predictor(lan):
    line = await lan.raw()
    await line.send("hello", version=1, predict=True)
    return line


@played
async def test_an_older_predictor_drives_what_it_knows_and_is_told_of_the_rest(tmp_path):
    async with Lan(tmp_path, LAKE) as lan:
        boat, plane = lan.vehicles.spawn("boat"), lan.vehicles.spawn("plane", position=(4, 0, 0))
        line = await older_predictor(lan)
        assert "water_level" not in json.dumps(await line.until("geometry"))

        async def ask(type, **fields):
            await asyncio.sleep(1)
            await line.send(type, **fields)
            return await line.until("outcome")

        def enter(vehicle, **seat):
            known = replace(vehicle.kind, hull=None, wings=())
            hashes = {"kind_hash": known.content_hash, "profile_hash": "", "engine": known.engine}
            return ask("enter", vehicle=vehicle.id, **hashes, **seat)

        assert (await ask("join", name="ada"))["ok"]
        refusal = await enter(plane)
        assert refusal["code"] == "wrong_version" and "predict the Plane" in refusal["reason"]
        assert (await enter(plane, seat=1))["ok"]
        assert (await ask("swap", seat=0))["code"] == "wrong_version"
        assert (await ask("exit"))["ok"] and (await enter(boat))["ok"]

        await line.catch_up()
        lan.vehicles.teleport(boat, (0, 0, 0), zone="lake")
        assert "connect without predict" in (await line.until("bye"))["reason"]
        assert not lan.players.get("ada").online


@played
async def test_an_older_predictor_is_told_of_a_mesh_that_it_cannot_read(tmp_path):
    files = {"floor.obj": obj([(0, 0, 0), (9, 0, 0), (9, 0, 9), (0, 0, 9)])}
    async with Lan(
        tmp_path, '[zones.a]\nmesh = { file = "floor.obj", mirror = "x" }', files
    ) as lan:
        bye = await (await older_predictor(lan)).until("bye")
        assert bye["code"] == "wrong_version" and 'the zone "a"' in bye["reason"]
        assert await (await lan.connect(predict=True)).request("watch")
