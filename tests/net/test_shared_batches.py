"""Entries that clients share, and far batches."""

import asyncio
import json
from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from motorpool import Server
from motorpool.client import Mirror
from motorpool.net.replication.client_view import ClientView, SharedEncoding, Viewpoint
from motorpool.net.replication.snapshot import SnapshotBuilder
from motorpool.protocol.frames import BATCH, FAR_BATCH, MESSAGE, REVISION
from motorpool.server_dir.settings import NetworkSettings
from motorpool.sim.compile import loader
from motorpool.sim.sheet import GEAR, WIDTH
from support.lan import Lan, eventually, played
from support.programs import run_page_script

NETWORK = NetworkSettings(view_distance=150, detail_distance=80, far_distance=50)
FAR_STEPS = [32] * 8 + [4] * 3


class Viewer:
    """It wanders, and misses a share of the snapshots, as a slow client does."""

    def __init__(self, shared, slots, revision, misses):
        self.view, self.world = ClientView(shared, NETWORK, revision), Mirror(slots, 20)
        self.revision, self.misses, self.x, self.types = revision, misses, 0.0, Counter()

    def take(self, snapshot):
        for frame in self.view.frames(snapshot, Viewpoint(0, self.x, 0.0)):
            self.types[frame[0]] += 1
            if frame[0] == MESSAGE:
                self.world._apply_message(json.loads(frame))
            else:
                self.world._apply_batch(frame)

    def check(self, snapshots, tick, vehicles):
        world = self.world
        gaps = {car.id: abs(complex(car.position.x - self.x, car.position.z)) for car in vehicles}
        assert {id for id in gaps if gaps[id] < 150} <= world.vehicles.keys()
        assert world.vehicles.keys() <= {id for id in gaps if gaps[id] < 166}
        for id, seen in world.vehicles.items():
            assert seen.health == vehicles.get(id).health
            is_far, size = world._copy.is_far[seen._slot], int(seen._size[0])
            rows = snapshots[world._far_tick if is_far else tick].sheet.rows
            expected = rows.reshape(-1, WIDTH)[seen._slot, :size].copy()
            if is_far:
                assert gaps[id] > 50
                expected[:11] = np.floor(expected[:11] / FAR_STEPS + 0.5) * FAR_STEPS
            else:
                assert (size > GEAR) == (gaps[id] <= 80)
            assert seen._row[:size].tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(2))
def test_every_viewer_holds_what_the_server_had_whatever_it_shares_or_misses(tmp_path, seed):
    loader.warm_up()
    random, snapshots = Random(seed), {}
    with Server(tmp_path, seed=seed) as server:
        vehicles, builder = server.vehicles, SnapshotBuilder(server._engine.manager, 4)
        shared = SharedEncoding(builder.slots)
        viewers = [
            Viewer(shared, builder.slots, revision, misses)
            for revision in (0, REVISION)
            for misses in (0, 0.2, 0, 0.7)
        ]
        for count in range(90):
            while len(vehicles) < 20:
                place = random.uniform(-170, 170), 0, random.uniform(-90, 90)
                vehicles.spawn(random.choice(["sedan", "coupe"]), position=place, yaw=count)
            for car in vehicles:
                if (count // 30 + car.id) % 3:
                    vehicles.set_input(car, steer=0.3, drive=1)
                else:
                    vehicles.set_velocity(car, (0, 0, 0))
            server.tick(random.choice([1, 2]))
            vehicles.damage(random.choice(list(vehicles)), 1)
            if random.random() < 0.2:
                vehicles.destroy(random.choice(list(vehicles)))
                vehicles.spawn("truck", position=(9, 0, count))
            snapshot = builder.build(count // 3)
            snapshots[snapshot.tick] = snapshot
            for viewer in viewers:
                viewer.x += random.uniform(-8, 8)
                if random.random() >= viewer.misses:
                    viewer.take(snapshot)
                    viewer.check(snapshots, snapshot.tick, vehicles)
    assert all(bool(viewer.types[FAR_BATCH]) == bool(viewer.revision) for viewer in viewers)


@played
async def test_a_far_vehicle_is_sent_a_third_as_often_but_not_to_a_released_client(tmp_path):
    async with Lan(tmp_path / "server") as lan:
        car = lan.vehicles.spawn("sedan", position=(300.01, 0, 0))
        lan.engine.after_tick.append(push := lambda: lan.vehicles.set_velocity(car, (0, 0, 20)))
        new, old = await lan.raw("new", REVISION), await lan.raw("old")
        await asyncio.sleep(1)
        start, _ = await new.catch_up(), await old.catch_up()
        await asyncio.sleep(6)
        heard = [await line.catch_up() for line in (new, old)]
        types = [Counter(one[0] for one in frames if isinstance(one, bytes)) for frames in heard]
        assert types[0] == {FAR_BATCH: pytest.approx(25, abs=1)}
        assert types[1] == {BATCH: pytest.approx(75, abs=1)}

        sent = json.dumps([*start, *heard[0]], default=list)
        (drawn,) = json.loads(run_page_script("replay_frames.mjs", tmp_path, sent))["vehicles"]
        assert [drawn["pose"][axis] for axis in "xz"] == pytest.approx(car.position[::2], abs=6)

        ada = await lan.join("ada")
        lan.engine.after_tick.remove(push)
        await eventually(lambda: car.asleep)
        await lan.freeze()
        assert ada.world.vehicles[car.id].position == pytest.approx(car.position, abs=0.5001 / 256)


@played
async def test_a_vehicle_is_drawn_moving_evenly_from_far_to_near_and_far_again(tmp_path):
    async with Lan(tmp_path, "[network]\nfar_distance = 50") as lan:
        car = lan.vehicles.spawn("sedan", position=(45, 0, -125))
        lan.engine.after_tick.append(lambda: lan.vehicles.set_velocity(car, (0, 0, 20)))
        ada = await lan.connect()
        assert await ada.request("watch")
        await asyncio.sleep(4)

        seen, places, were_far = ada.world.vehicles[car.id], [], []
        for _ in range(270):
            places.append(ada.pose(seen).position.z)
            were_far.append(ada.world._copy.is_far[seen._slot])
            assert ada.world.velocity_of(seen) == pytest.approx((0, 0, 20), abs=0.9)
            await asyncio.sleep(1 / 60)
        assert were_far[0] and were_far[-1] and not all(were_far)
        assert all(0.15 < b - a < 0.52 for a, b in pairwise(places))
