import asyncio
import base64
import json
import re
import socket
import subprocess
from itertools import pairwise
from math import dist, remainder, tau
from pathlib import Path
from random import Random

import pytest

from motorpool.client import Mirror
from motorpool.common.errors import MotorpoolError
from motorpool.protocol.frames import BATCH, BATCH_HEAD, FAR_BATCH, REVISION
from support.lan import FILES, TOWN, Lan, eventually, played
from support.programs import find_program, run_page_script

KINDS = ("sedan", "coupe", "truck", "kart")
SAME = ("health", "exploded", "locked", "paint", "skin", "headlights", "fuel", "battery", "planted")


def assert_mirrors(world, lan):
    assert sorted(world.vehicles) == [car.id for car in lan.vehicles if car.zone == "town"]
    for id, seen in world.vehicles.items():
        car = lan.vehicles.get(id)
        assert seen.position == pytest.approx(car.position, abs=0.5001 / 256)
        assert seen.rotation == pytest.approx(car.rotation, abs=1 / 2048)
        assert seen.road_position == pytest.approx(car.road_position, abs=0.5001 / 256)
        assert seen.speed == pytest.approx(car.speed, abs=0.1251)
        assert seen.forward_speed == pytest.approx(car.forward_speed, abs=0.1251)
        assert [getattr(seen, name) for name in SAME] == [getattr(car, name) for name in SAME]
        assert (seen.kind, tuple(seen.tires)) == (car.kind.name, car.tires)
        assert seen.passengers == [one and one.id for one in car.passengers]
        for wheel, real in zip(seen.wheels, car.wheels, strict=True):
            assert wheel.surface == real.surface
            assert wheel.compression == pytest.approx(real.suspension_compression, abs=0.51 / 15)


async def riot(lan, seed, ticks):
    """Everything that can happen to a vehicle does, in a seeded order."""
    random, vehicles = Random(seed), lan.vehicles

    def place():
        return random.uniform(-80, 80), 3, random.uniform(-80, 80)

    deeds = [
        lambda car: vehicles.spawn(random.choice(["sedan", "coupe", "kart"]), position=place()),
        lambda car: vehicles.spawn("truck", position=place()),
        lambda car: vehicles.destroy(car),
        lambda car: vehicles.damage(car, random.choice([5, 5000]), can_repair=False),
        lambda car: vehicles.damage_tire(car, 1),
        lambda car: vehicles.siphon(car, None, 10),
        lambda car: vehicles.paint(car, f"#{random.getrandbits(24):06x}"),
        lambda car: vehicles.switch(car, "headlights", not car.headlights),
        lambda car: vehicles.carjack(car, None),
        lambda car: car.exploded or vehicles.plant(car, {"sign": random.random()}),
        lambda car: vehicles.teleport(car, place(), zone=random.choice(["town", "island"])),
    ]
    train = vehicles.spawn("train", position=(0, 2, -100))
    for _ in range(12):
        deeds[0](None)
    for _ in range(ticks):
        cars = [car for car in vehicles if car is not train]
        for deed in random.choices(deeds, k=random.choice([0, 0, 1, 3])):
            if (car := random.choice(cars)).exists:
                deed(car)
        vehicles.set_inputs(list(vehicles), steer=random.uniform(-1, 1), drive=0.8)
        await asyncio.sleep(0.05)
    return train


@pytest.mark.parametrize("seed", range(3))
@played
@pytest.mark.slow
async def test_a_mirror_ends_equal_to_the_server_through_delay_and_jitter(tmp_path, seed):
    async with Lan(tmp_path, TOWN, FILES) as lan:
        early = await lan.connect(await lan.far_away(0.15, 0.1))
        assert await early.request("watch")
        playing = asyncio.create_task(riot(lan, seed, 160))
        await asyncio.sleep(4)
        late = await lan.connect()
        assert await late.request("watch")
        train = await playing
        await lan.freeze()

        assert any(car.speed > 1 for car in lan.vehicles)
        for client in (early, late):
            assert_mirrors(client.world, lan)
            cars = client.world.cars_of(client.world.vehicles[train.id])
            assert len(cars) == len(train.cars) > 1
            assert all(dist(a[0], b[0]) < 0.3 for a, b in zip(cars, train.cars, strict=True))


@played
async def test_a_newcomer_gets_vehicles_in_fifties_and_then_what_is_planted(tmp_path):
    async with Lan(tmp_path) as lan:
        cars = [lan.vehicles.spawn("sedan", position=(n * 5, 0, 9)) for n in range(120)]
        lan.vehicles.plant(cars[3], {"sign": "For sale"})
        line = await lan.raw("ada")

        told = [frame for frame in line.frames if isinstance(frame, dict)]
        lots = [len(one["vehicles"]) for one in told if one["type"] == "vehicles"]
        order = [one["type"] for one in told if one["type"] in ("vehicles", "planted", "ready")]
        assert lots == [50, 50, 20]
        assert order == ["vehicles"] * 3 + ["planted", "ready"]


@played
async def test_parked_vehicles_cost_no_bytes(tmp_path):
    async with Lan(tmp_path) as lan:
        cars = [lan.vehicles.spawn(kind, position=(n * 9, 0, 9)) for n, kind in enumerate(KINDS)]
        line = await lan.raw("ada")
        await eventually(lambda: all(car.asleep for car in cars))
        await asyncio.sleep(0.5)
        await line.catch_up()

        await asyncio.sleep(3)
        assert await line.catch_up() == []


@played
async def test_only_what_is_near_is_sent_and_only_the_nearest_in_detail(tmp_path):
    async with Lan(tmp_path, "[network]\nview_distance = 100\ndetail_distance = 30") as lan:
        near, mid, far = (lan.vehicles.spawn("coupe", position=(x, 0, 0)) for x in (9, 60, 300))
        ada = await lan.join("ada")
        seen = ada.world.vehicles
        assert [(id, seen[id].detailed) for id in sorted(seen)] == [(1, True), (2, False)]
        assert (seen[mid.id].gear, seen[mid.id].wheels) == (1, [(0, 0)] * 4)

        lan.vehicles.horn(far)
        lan.vehicles.horn(near)
        await ada.until(lambda: ada.notices)
        assert [(n["name"], n["vehicle"]) for n in ada.notices] == [("horn", near.id)]

        left_behind = seen[near.id]
        lan.vehicles.damage(far, 7)
        lan.players.move(lan.players.get("ada"), (290, 0, 0))
        await ada.until(lambda: far.id in seen)
        assert list(seen) == [far.id] and seen[far.id].health == far.health
        assert left_behind.position.x == 9


@played
async def test_another_zone_brings_its_map_and_its_vehicles(tmp_path):
    async with Lan(tmp_path, TOWN, FILES) as lan:
        boat = lan.vehicles.spawn("boat", zone="island")
        car = lan.vehicles.spawn("sedan")
        ada = await lan.drive("ada", car)
        town = ada.world.map
        assert (town["zone"], town["bounds"]) == ("town", [-120, -120, 120, 120])
        assert [box["name"] for box in town["boxes"]] == ["barn"]
        assert sorted([town["walls"][0][:2], town["walls"][0][2:]]) == [[20, 20], [50, 35]]
        assert list(base64.b64decode(town["surfaces"]["data"])) == [0, 1, 1, 0]
        assert town["surface_names"] == {"1": "mud"}
        assert town["heights"]["high"] == 6  # The roof of the barn.

        lan.vehicles.teleport(car, (9, 0, 9), zone="island")
        await ada.until(lambda: boat.id in ada.world.vehicles)
        assert (ada.world.map["zone"], ada.me.zone) == ("island", "island")
        assert sorted(ada.world.vehicles) == [boat.id, car.id]


@played
async def test_others_are_drawn_moving_evenly_between_batches(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        lan.engine.after_tick.append(lambda: lan.vehicles.set_velocity(car, (0, 0, 20)))
        ada = await lan.connect(await lan.far_away(0.075, 0.05))
        assert await ada.request("watch")
        await asyncio.sleep(4)

        places = []
        for _ in range(120):
            places.append(ada.pose(ada.world.vehicles[car.id]).position.z)
            await asyncio.sleep(1 / 60)
        assert all(0.28 < b - a < 0.38 for a, b in pairwise(places))
        assert 0.1 < (car.position.z - places[-1]) / 20 < 0.35


@played
async def test_players_and_entities_on_foot_are_figures(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan", position=(3, 0, 0))
        ada, bob = await lan.join("Ada"), await lan.join("bob")
        deer = lan.server.entities.spawn("deer", position=(5, 0, 5), yaw=1)
        await bob.until(lambda: len(bob.world.figures) == 3)
        assert bob.world.figures[deer.id].yaw == pytest.approx(1, abs=0.002)

        await ada.enter(ada.world.vehicles[car.id])
        lan.server.entities.despawn(deer)
        await bob.until(lambda: list(bob.world.figures) == ["local:bob"])
        seated = bob.world.players["local:ada"]
        assert (seated.name, seated.vehicle, seated.seat) == ("Ada", car.id, 0)


async def recorded(lan, revision=0):
    line = await lan.raw("ada", revision)
    await riot(lan, 9, 60)
    await lan.freeze()
    return await line.catch_up()


def replayed(frames):
    world = Mirror(frames[0]["slots"], frames[0]["tick_hz"])
    for frame in frames:
        (world._apply_message if isinstance(frame, dict) else world._apply_batch)(frame)
    return world


@played
async def test_a_stale_batch_is_dropped_and_a_damaged_one_refused(tmp_path):
    async with Lan(tmp_path, TOWN, FILES) as lan:
        frames = await recorded(lan)
        batches = [frame for frame in frames if isinstance(frame, bytes)]
        world = replayed([*frames, batches[-1], batches[3]])
        assert_mirrors(world, lan)

        for bits in (b"", bytes(40), b"\0\0\0\xff" * 9):
            with pytest.raises(MotorpoolError, match="damaged"):
                world._apply_batch(BATCH_HEAD.pack(BATCH, 9999, 0, 1, 1, 5) + bits)


@played
async def test_the_documented_javascript_decoder_agrees(tmp_path):
    node = find_program("nodejs", "node")
    async with Lan(tmp_path, "[network]\nfar_distance = 50" + TOWN, FILES) as lan:
        frames = await recorded(lan, REVISION)
    assert {frame[0] for frame in frames if isinstance(frame, bytes)} == {BATCH, FAR_BATCH}
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    script = re.search(r"```js\n(.*?)```", page, re.DOTALL)[1] + (
        "const rows = new Map();"
        "for (const batch of JSON.parse(require('fs').readFileSync(0)))"
        "  applyBatch(new Uint8Array(batch).buffer, rows);"
        "console.log(JSON.stringify(Object.fromEntries(rows)));"
    )
    batches = json.dumps([list(frame) for frame in frames if isinstance(frame, bytes)])
    rows = json.loads(subprocess.check_output([node, "-e", script], input=batches.encode()))

    cars = replayed(frames).vehicles.values()
    assert len(cars) > 5
    assert all(rows[str(car._slot)]["values"] == car._row.tolist() for car in cars)


@played
async def test_the_pages_mirror_ends_equal_to_the_server(tmp_path):
    async with Lan(tmp_path / "server", TOWN, FILES) as lan:
        frames = await recorded(lan)
        stale = [frame for frame in frames if isinstance(frame, bytes)][3]
        sent = json.dumps([*frames, stale], default=list)
        page = json.loads(run_page_script("replay_frames.mjs", tmp_path, sent))

        cars = [car for car in lan.vehicles if car.zone == "town"]
        assert len(cars) > 5 and any(car.planted for car in cars)
        assert sorted(seen["id"] for seen in page["vehicles"]) == [car.id for car in cars]
        for seen in page["vehicles"]:
            car, pose = lan.vehicles.get(seen["id"]), seen["pose"]
            assert [pose[axis] for axis in "xyz"] == pytest.approx(car.position, abs=0.5001 / 256)
            assert pose["road"] == pytest.approx(car.road_position, abs=0.5001 / 256)
            assert pose["speed"] == pytest.approx(car.forward_speed, abs=0.1251)
            assert remainder(pose["yaw"] - car.yaw, tau) == pytest.approx(0, abs=0.01)
            assert (pose["fuel"], pose["battery"]) == (car.fuel, car.battery)
            assert (seen["kind"], seen["health"]) == (car.kind.name, car.health)
            assert [one["id"] for one in seen["planted"]] == [one.id for one in car.planted]
        assert (page["me"]["name"], page["myBody"]["id"]) == ("ada", "local:ada")


@pytest.mark.parametrize(
    "script", ["net.test.mjs", "screen.test.mjs", "panel.test.mjs", "view.test.mjs"]
)
def test_the_pages_unit_tests_pass(tmp_path, script):
    assert re.search(r"pass [1-9]", run_page_script(script, tmp_path))


@played
async def test_a_client_that_stops_reading_skips_states_and_holds_nobody_up(tmp_path):
    async with Lan(tmp_path, "[zones.town]") as lan:
        cars = [
            lan.vehicles.spawn("sedan", position=(n % 20 * 30 - 300, 0, n // 20 * 30 - 300))
            for n in range(400)
        ]
        random = Random(1)
        lan.engine.after_tick.append(
            lambda: lan.vehicles.set_inputs(cars, steer=random.uniform(0.3, 1), drive=0.5)
        )
        quick, slow = await lan.raw("quick"), await lan.raw("slow")
        transport = slow.socket._conn.transport
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32768)
        transport.pause_reading()
        reading = asyncio.create_task(quick.until("chat"))
        await asyncio.sleep(40)
        transport.resume_reading()
        lan.players.chat(lan.players.get("quick"), "Still here.")
        await asyncio.gather(reading, slow.until("chat"))
        await lan.freeze()

        heard = await quick.catch_up(), await slow.catch_up()
        counts = [sum(isinstance(frame, bytes) for frame in frames) for frames in heard]
        assert counts[0] >= 40 * 12.5 and counts[1] < counts[0] / 4
        places = [{id: car.pose for id, car in replayed(f).vehicles.items()} for f in heard]
        assert places[0] == places[1] and len(places[0]) == 400


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
@played
async def test_a_moving_vehicle_takes_under_twelve_bytes_even_with_all_its_detail(tmp_path, kind):
    async with Lan(tmp_path, TOWN, FILES) as lan:
        places = [(x, 2, z) for x in range(-90, 91, 30) for z in range(-90, 91, 30)]
        cars = [lan.vehicles.spawn(kind, position=at, yaw=n) for n, at in enumerate(places)]
        goals = [-x for x, _, _ in places], [z * 0.7 for _, _, z in places]
        lan.engine.after_tick.append(lambda: lan.vehicles.drive_toward(cars, *goals))
        line = await lan.raw("ada")
        await asyncio.sleep(3)
        await line.catch_up()
        await asyncio.sleep(4)

        batches = [frame for frame in await line.catch_up() if isinstance(frame, bytes)]
        updates = sum(BATCH_HEAD.unpack_from(batch)[-1] for batch in batches)
        assert len(batches) == pytest.approx(4 * 12.5, abs=1)
        assert updates > 0.8 * len(batches) * len(cars)
        assert sum(map(len, batches)) / updates <= 12
