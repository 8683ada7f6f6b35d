import asyncio
import re
from math import dist
from pathlib import Path
from random import Random

import pytest

from motorpool.client import Neighbour
from support.lan import FILES, TOWN, Lan, played
from support.plugins import run_plugin, write


async def joyride(client, seconds):
    random = Random(3)
    for _ in range(int(seconds / 0.2)):
        steer, drive = random.uniform(-1, 1), random.uniform(-0.2, 1.5)
        client.drive(steer=steer, drive=drive, handbrake=random.random() < 0.05)
        await asyncio.sleep(0.2)


@pytest.mark.parametrize(
    ("kind", "sim"),
    [("sedan", ""), ("coupe", ""), ("train", ""), ("coupe", "[sim]\ntick_hz = 25\n")],
)
@played
@pytest.mark.slow
async def test_a_lone_car_needs_no_correction_through_delay_and_jitter(tmp_path, kind, sim):
    async with Lan(tmp_path, sim + TOWN, FILES) as lan:
        car = lan.vehicles.spawn(kind, position=(0, 2, -45), yaw=0.1)
        far = await lan.far_away(delay=0.15, jitter=0.05)
        ada = await lan.drive("ada", car, address=far, predict=True)
        truth, guesses, speeds = {}, {}, []

        def compare():
            truth[lan.engine.clock.tick] = car.position
            speeds.append(car.speed)
            if ada.prediction.vehicle:
                guesses.setdefault(ada.prediction.tick, ada.prediction.pose.position)

        lan.engine.after_tick.append(compare)
        await joyride(ada, 12)

        assert max(speeds) > 3
        assert ada.prediction.tick > lan.engine.clock.tick + 3
        assert ada.prediction.largest_correction <= 0.01
        both = truth.keys() & guesses.keys()
        assert len(both) > 200 and all(dist(truth[t], guesses[t]) <= 0.01 for t in both)


@played
async def test_the_car_answers_at_once_and_a_shove_is_corrected_smoothly(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        ada = await lan.drive("ada", car, address=await lan.far_away(0.15, 0), predict=True)
        await asyncio.sleep(1)
        ada.drive(steer=0, drive=1)
        await asyncio.sleep(0.12)
        assert ada.prediction.velocity.z > 0 == car.speed

        lan.vehicles.displace(car, 2, 0)
        await ada.until(lambda: ada.prediction.correction)
        assert ada.prediction.correction == pytest.approx(2)
        assert ada.pose(ada.vehicle).position.x < 1
        await asyncio.sleep(1)
        assert ada.pose(ada.vehicle).position.x == pytest.approx(2, abs=0.01)
        assert ada.prediction.correction == 0


async def worst_correction_in_a_crash(folder, change, gap=30):
    async with Lan(folder) as lan:
        car = lan.vehicles.spawn("sedan")
        truck = lan.vehicles.spawn("truck", position=(0, 0, gap))
        ada = await lan.drive("ada", car, address=await lan.far_away(0.15, 0), predict=True)
        change(ada.prediction, truck)
        ada.drive(steer=0, drive=1)
        await asyncio.sleep(4.5)
        assert truck.position.z > gap + 0.5
        return ada.prediction.largest_correction


@played
@pytest.mark.slow
async def test_a_crash_is_foreseen_with_neighbours_and_not_without(tmp_path):
    def own_source(prediction, truck):
        prediction.neighbours = lambda own, zone, x, z, radius, tick: [
            Neighbour(truck.id, "truck", truck.position, truck.rotation, truck.velocity)
        ]

    def alone(prediction, _):
        prediction.neighbours = None

    # One of these crashes falls in a tick that has a batch, and the other doesn't.
    for gap in (30, 31):
        assert await worst_correction_in_a_crash(tmp_path / str(gap), lambda *_: None, gap) < 0.5
    assert await worst_correction_in_a_crash(tmp_path / "b", own_source) < 2
    assert await worst_correction_in_a_crash(tmp_path / "c", alone) > 3


@played
async def test_prediction_follows_a_change_of_kind_car_and_seat(tmp_path):
    hatch = 'name = "hatch"\nmodel = "{}"\n'
    write(tmp_path / "vehicles/hatch.toml", hatch.format("planar"))
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("hatch")
        ada = await lan.drive("ada", car, predict=True)
        await joyride(ada, 1)
        # A change in each phase of the ticks that send a batch.
        for model in ["planar", "dynamics"] * 4:
            write(tmp_path / "vehicles/hatch.toml", hatch.format(model))
            lan.server.plugins.scan()
            await asyncio.sleep(0.15)
        await joyride(ada, 1)
        assert ada.dashboard.rpm > 0 and ada.prediction.largest_correction == 0

        assert await ada.request("swap", seat=1)
        assert (ada.prediction.vehicle, ada.dashboard) == (None, None)
        assert await ada.request("exit")
        other = lan.vehicles.spawn("kart", position=lan.players.get("ada").position)
        assert await ada.enter(await ada.until(lambda: ada.world.vehicles.get(other.id)))
        assert ada.prediction.vehicle == other.id


@played
async def test_a_plugins_boost_is_learnt_from_the_next_acknowledgement(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        ada = await lan.drive("ada", car, predict=True)
        ctx = run_plugin(lan.server, "boost", "")
        ctx.vehicles.set_multipliers(car, acceleration=3)
        await asyncio.sleep(0.5)
        await joyride(ada, 2)
        assert ada.prediction.largest_correction == 0 < car.speed


@played
async def test_a_driver_without_prediction_gets_a_dashboard(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("coupe", fuel=400, health=500)
        ada = await lan.drive("ada", car)
        ada.drive(steer=0, drive=1, flags=5)
        await ada.until(lambda: ada.dashboard.gear == 2 and ada.vehicle.gear == 2)

        dials = ada.dashboard
        assert dials.speed == pytest.approx(car.forward_speed) and dials.speed > 5
        assert (dials.vehicle, dials.fuel, dials.health) == (car.id, car.fuel, 500)
        assert dials.rpm > 1500 and 0 < ada.vehicle.rpm_share <= 1
        assert dials.input_number > 10 and car.motion.flags == 5


@played
async def test_the_documented_example_drives(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs/client.md").read_text()
    example = {"__name__": "example"}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], example)
    async with Lan(tmp_path) as lan:
        lan.vehicles.spawn("sedan")
        await example["main"](lan.address)
    assert "Driving at" in capsys.readouterr().out


@pytest.mark.parametrize("sample", ["nitro", "tank"])
@played
async def test_a_plugins_own_controller_is_followed_without_its_code(tmp_path, sample):
    async with Lan(tmp_path) as lan:
        before = lan.vehicles.kinds
        lan.server.plugins.load(Path(__file__).parents[2] / "sample_plugins" / sample)
        car = lan.vehicles.spawn(next(kind for kind in lan.vehicles.kinds if kind not in before))
        ada = await lan.drive("ada", car, predict=True)
        assert await ada.request("horn")
        await joyride(ada, 3)
        assert car.speed > 1
        assert dist(ada.pose(ada.vehicle).position, car.position) < 0.5 + 0.3 * car.speed
