"""The page's prediction, under Node.js and on virtual time, against a server that is far away."""

import asyncio
import json
import subprocess
from base64 import b64decode, b64encode
from itertools import pairwise
from math import dist
from random import Random

import pytest

from support.lan import FILES, TOWN, Lan, eventually, played
from support.plugins import run_plugin, write
from support.programs import page_script
from support.yard import png

FRAME = 1 / 60
YARD = """
[zones.land]
boxes = [{ center = [0, 2, -6], size = [40, 4, 1] }, { center = [6, 0.1, 0], size = [4, 0.2, 4] }]
[zones.lake]
water_level = 0
"""


class Page:
    """The page's modules in Node.js. `frames` holds what each frame drew."""

    def __init__(self, lan, abilities):
        command = [*page_script("run_frames.mjs", lan.folder), lan.address, abilities]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._node = lan.enter_context(subprocess.Popen(command, **pipes))
        lan.callback(self._node.kill)
        self.frames, self._arrived = [], []

    @classmethod
    async def open(cls, lan, vehicle=None, abilities="all"):
        """With 150 ms of round trip, and up to 40 more."""
        page, far = cls(lan, abilities), await lan.far_away(0.075, 0.02)
        page._socket = await lan.http.ws_connect(f"{far}/play", max_msg_size=0)
        lan.callback(asyncio.create_task(page._listen()).cancel)
        await page.play(0.3)
        await page._socket.send_bytes(b'{"type": "join", "id": 1, "name": "ada"}')
        await page.play(0.6)
        if vehicle is not None:
            ada = lan.players.get("ada")
            lan.players.move(ada, vehicle.position, zone=vehicle.zone)
            assert lan.vehicles.enter(vehicle, ada)
        await page.play(1)
        page.frames.clear()
        return page

    async def play(self, seconds, **held):
        for _ in range(round(seconds / FRAME)):
            await asyncio.sleep(FRAME)
            frame = {"seconds": asyncio.get_running_loop().time(), "held": held}
            print(
                json.dumps({**frame, "arrived": self._arrived}), file=self._node.stdin, flush=True
            )
            self._arrived = []
            self.frames.append(json.loads(self._node.stdout.readline()))
            for data in self.frames[-1]["sent"]:
                await self._socket.send_bytes(b64decode(data))

    def path_of(self, thing):
        poses = (frame["poses"][str(thing.id)] for frame in self.frames)
        return [(pose["x"], pose["y"], pose["z"]) for pose in poses]

    def all_of(self, name):
        return [frame[name] for frame in self.frames]

    async def _listen(self):
        async for frame in self._socket:
            self._arrived.append(b64encode(frame.data).decode())


def watch(lan, *things):
    """Each tick's positions on the server."""
    truth = {}
    lan.engine.after_tick.append(
        lambda: truth.update({lan.engine.clock.tick: [thing.position for thing in things]})
    )
    return truth


def worst_miss(page, truth, thing, index=0):
    """How far what was drawn for a moment lay from where the server later had it then."""
    misses = []
    for drawn, time in zip(page.path_of(thing), page.all_of("time"), strict=True):
        tick, share = divmod(time, 1)
        if tick in truth and tick + 1 in truth:
            ends = zip(truth[tick][index], truth[tick + 1][index], strict=True)
            misses.append(dist(drawn, [a + (b - a) * share for a, b in ends]))
    assert len(misses) > len(page.frames) / 2
    return max(misses)


def worst_jerk(path):
    """The most that the movement in one frame differed from that in the frame before."""
    moves = [[b - a for a, b in zip(*pair, strict=True)] for pair in pairwise(path)]
    return max(dist(*pair) for pair in pairwise(moves))


async def joyride(page, seconds):
    random = Random(3)
    await page.play(1, ahead=1, lift=1)
    for _ in range(round(seconds / 0.23)):
        axes = {name: random.uniform(-1, 1) for name in ("across", "pitch", "roll")}
        await page.play(0.23, **axes, ahead=random.uniform(0, 1), handbrake=random.random() < 0.1)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("kind", "sim"),
    [
        ("coupe", ""),
        *(slow(kind, "") for kind in ("sedan", "train", "plane", "helicopter")),
        slow("coupe", "[sim]\ntick_hz = 25\n"),
        slow("sedan", "[sim]\ntick_hz = 100\nsubstep_hz = 100\n"),
    ],
)
@played
async def test_a_lone_vehicle_needs_no_correction(tmp_path, kind, sim):
    async with Lan(tmp_path, sim + TOWN, FILES) as lan:
        car = lan.vehicles.spawn(kind, position=(0, 2, -80), yaw=0.1, fuel=1000)
        page, truth = await Page.open(lan, car), watch(lan, car)
        await joyride(page, 3)

        assert all(page.all_of("isActive")) and max(page.all_of("correction")) == 0
        assert dist(page.path_of(car)[0], car.position) > 3
        assert page.frames[-1]["time"] > lan.engine.clock.tick + 0.15 * lan.engine.clock.hz
        assert worst_miss(page, truth, car) < 0.03


@pytest.mark.parametrize("towing", [True, slow(False)])
@played
async def test_a_boat_or_a_loaded_trailer_is_predicted_too(tmp_path, towing):
    async with Lan(tmp_path, "[zones.land]\n[zones.lake]\nwater_level = 0") as lan:
        spawn = lan.vehicles.spawn
        members = [spawn("truck") if towing else spawn("boat", zone="lake")]
        if towing:
            members += [spawn("trailer", position=(0, 0, -7)), spawn("kart", position=(0, 0, -13))]
            assert all(lan.vehicles.tow(*pair) for pair in pairwise(members))
        await asyncio.sleep(2)
        page, truth = await Page.open(lan, members[0]), watch(lan, *members)
        await joyride(page, 2)

        assert max(page.all_of("correction")) == 0
        for index, member in enumerate(members):
            assert dist(page.path_of(member)[0], member.position) > 2
            assert worst_miss(page, truth, member, index) < 0.03


@played
async def test_a_key_shows_within_two_frames_and_a_shove_is_smoothed(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        page = await Page.open(lan, car)
        await page.play(2 * FRAME, ahead=1)
        assert page.path_of(car)[-1][2] > 0 == car.position.z

        lan.vehicles.displace(car, 2, 0)
        await page.play(1.5)
        assert max(page.all_of("correction")) == pytest.approx(2)
        across = [x for x, _, _ in page.path_of(car)]
        assert all(0 <= b - a < 0.25 for a, b in pairwise(across))
        assert across[-1] == pytest.approx(2, abs=0.01)

        lan.vehicles.teleport(car, (50, 0, 0))
        await page.play(0.4)
        assert {round(x) for x, _, _ in page.path_of(car)[len(across) :]} == {2, 50}


@played
async def test_a_car_that_you_hit_is_seen_to_give_way_at_once(tmp_path):
    async with Lan(tmp_path) as lan:
        car, other = lan.vehicles.spawn("sedan"), lan.vehicles.spawn("sedan", position=(0, 0, 16))
        page = await Page.open(lan, car)
        await page.play(4, ahead=1)

        assert other.position.z > 20
        paths = zip(page.path_of(car), page.path_of(other), strict=True)
        assert min(theirs[2] - ours[2] for ours, theirs in paths) > car.kind.body.length - 0.4
        assert max(page.all_of("correction")) < 0.3


@pytest.mark.slow
@played
async def test_a_car_alongside_is_drawn_alongside(tmp_path):
    async with Lan(tmp_path) as lan:
        car, rival = lan.vehicles.spawn("sedan"), lan.vehicles.spawn("sedan", position=(-4, 0, 0))
        page = await Page.open(lan, car)
        lan.engine.after_tick.append(lambda: lan.vehicles.set_input(rival, steer=-0.05, drive=0.6))
        await page.play(4, ahead=0.6, across=-0.04)
        page.frames.clear()
        truth = watch(lan, rival)
        await page.play(2, ahead=0.6, across=-0.04)

        # Drawn in the past, as far vehicles are, it would trail by over 5 m.
        assert rival.speed > 15 and worst_miss(page, truth, rival) < 0.5
        assert worst_jerk(page.path_of(rival)) < 0.03


@played
async def test_walking_answers_at_once_and_stops_at_a_wall(tmp_path):
    async with Lan(tmp_path, YARD) as lan:
        page = await Page.open(lan)
        ada = lan.players.get("ada")
        truth = watch(lan, ada)
        await page.play(2 * FRAME, ahead=-1)
        assert page.path_of(ada)[-1][2] < 0 == ada.position.z

        await page.play(1.5, ahead=-1)
        await page.play(1.2, ahead=-1, across=1)
        await page.play(1, ahead=1, across=0.3)
        await page.play(0.6)
        assert ada.position.y == pytest.approx(0.2) and min(z for *_, z in page.path_of(ada)) > -5.3
        assert max(page.all_of("correction")) < 0.02 and worst_miss(page, truth, ada) < 0.25


@pytest.mark.slow
@played
async def test_walking_goes_up_a_slope_and_stops_at_a_cliff(tmp_path):
    hill = png([[level] * 9 for level in (0, 0, 0, 0, 0, 10, 255, 255, 255)])
    zone = 'bounds = [-16, -16, 16, 16]\nheightmap = { file = "hill.png", high = 25.5 }'
    async with Lan(tmp_path, f"[zones.land]\n{zone}", {"hill.png": hill}) as lan:
        page = await Page.open(lan)
        ada = lan.players.get("ada")
        await page.play(2, ahead=1)

        assert ada.position.y == pytest.approx(1, abs=0.1)
        assert max(y for _, y, _ in page.path_of(ada)) < ada.position.y + 0.05


@pytest.mark.slow
@played
async def test_going_back_to_the_wheel_brings_back_no_old_forecast(tmp_path):
    async with Lan(tmp_path, "[sim]\nstate_send_rate_hz = 2") as lan:
        car = lan.vehicles.spawn("sedan")
        page, ada = await Page.open(lan, car), lan.players.get("ada")
        await page.play(1)
        assert page.frames[-1]["isActive"] and lan.vehicles.swap(ada, 1)
        lan.vehicles.teleport(car, (50, 0, 0))
        await page.play(1)
        page.frames.clear()
        # The news of the seat then comes well before the next acknowledgement.
        await eventually(lambda: lan.engine.clock.tick % 10 == 1)
        assert lan.vehicles.swap(ada, 0)
        await page.play(1)

        assert page.frames[-1]["isActive"]
        assert {round(x) for x, _, _ in page.path_of(car)} == {50}


@pytest.mark.slow
@played
async def test_time_in_a_hidden_tab_does_not_count_against_it(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        page = await Page.open(lan, car)
        await page.play(2, ahead=1)
        await asyncio.sleep(6)
        await page.play(0.5, ahead=1)

        assert all(page.all_of("isActive"))


@pytest.mark.slow
@played
async def test_physics_that_failed_to_arrive_is_fetched_again_when_next_offered(tmp_path):
    async with Lan(tmp_path) as lan:
        page = await Page.open(lan, lan.vehicles.spawn("sedan"), abilities="first-fetch-fails")
        await page.play(0.2)
        assert not any(page.all_of("isActive"))

        write(tmp_path / "vehicles/new.toml", "seats = 1")
        lan.server.plugins.scan()
        await page.play(1)
        assert page.frames[-1]["isActive"]


PYTHON = {
    "controller": """
        from motorpool import VehicleBase

        class Governed(VehicleBase):
            def do_update_blocks(self):
                self.state["steps"] = self.state.get("steps", 0) + 1

        @hookimpl
        def on_load(ctx):
            ctx.add_kind("car", Governed)
    """,
    "seam": """
        @hookimpl
        def on_load(ctx):
            ctx.add_kind("car")
            ctx.add_seam("ground", lambda q: ([0] * len(q.ids), [(0, 1, 0)] * len(q.ids)))
    """,
    "no-wasm": "@hookimpl\ndef on_load(ctx):\n    ctx.add_kind('car')",
}


@pytest.mark.parametrize("cause", ["controller", slow("seam"), slow("no-wasm")])
@played
async def test_what_cannot_be_predicted_follows_the_server_smoothly(tmp_path, cause):
    async with Lan(tmp_path) as lan:
        run_plugin(lan.server, "cars", PYTHON[cause])
        car = lan.vehicles.spawn("car")
        page = await Page.open(lan, car, abilities=cause)
        await page.play(3, ahead=1)

        path = page.path_of(car)
        assert not any(page.all_of("isActive")) and 3 < path[-1][2] < car.position.z
        assert all(b[2] >= a[2] - 0.005 for a, b in pairwise(path)) and worst_jerk(path) < 0.05


@pytest.mark.slow
@played
async def test_it_gives_way_to_a_plugin_that_keeps_overruling_it_and_then_resumes(tmp_path):
    async with Lan(tmp_path) as lan:
        car = lan.vehicles.spawn("sedan")
        page = await Page.open(lan, car)
        lan.engine.after_tick.append(lambda: lan.vehicles.displace(car, 0.3, 0))
        await page.play(5, ahead=0.3)
        assert page.frames[0]["isActive"] and not any(page.all_of("isActive")[-60:])
        assert worst_jerk(page.path_of(car)[-60:]) < 0.02

        lan.engine.after_tick.pop()
        await page.play(5, ahead=0.3)
        assert page.frames[-1]["isActive"]
        assert max(dist(*pair) for pair in pairwise(page.path_of(car))) < 0.7
