"""The download of a zone at full detail, and who can get it."""

import asyncio
import json
import subprocess
import sys
from base64 import b64encode

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from motorpool.net.http.downloads import ROUTE, Downloads
from motorpool.net.replication.scenery import pack_scenery
from motorpool.server_dir.settings import Settings
from motorpool.sim.compile.workers import wasm_module
from support.gltf import Gltf
from support.lan import FILES as TOWN_FILES
from support.lan import TOWN, Lan, played
from support.programs import run_page_script
from support.yard import obj, png, world

ZONE = """
[zones.main]
bounds = [-300, -200, 400, 100]
heightmap = { file = "hills.png", low = -3, high = 9, area = [-250, -200, 350, 80] }
surfaces = "ground.png"
mesh = { file = "ramp.obj", mirror = "x", scale = 2, offset = [10, 12, -60] }
boxes = [{ center = [200, 10, -50], size = [30, 20, 160], yaw = 0.6 }]
"""


@played
async def test_the_page_finds_the_ground_where_the_server_does(tmp_path):
    random = np.random.default_rng(1)
    ids = random.integers(0, 256, (3, 601))
    files = {
        "hills.png": png(random.integers(0, 1 << 16, (41, 701)), np.uint16),
        "ground.png": png(ids),
        "ramp.obj": obj([(0, 0, -40), (90, 9, -40), (90, 9, 40), (0, 0, 40)]),
    }
    places = random.uniform((-300, -200), (400, 100), (400, 2)).tolist()
    async with Lan(tmp_path / "server", ZONE, files) as lan:
        map = dict((await lan.join("ada")).world.map)
        scenery = await (await lan.http.get(f"{lan.address}/{map['scenery']}")).read()
        heights = [lan.server.world.ground_height(x, z) for x, z in places]

    job = {"map": map, "scenery": b64encode(scenery).decode(), "places": places}
    page = json.loads(run_page_script("probe_zone.mjs", tmp_path, json.dumps(job)))
    assert 20 in heights and any(20 < height < 30 for height in heights)
    assert page["heights"] == pytest.approx(heights, abs=1e-4)
    assert page["ids"] == ids.ravel().tolist()


@played
async def test_scenery_is_only_at_its_own_address_and_for_the_servers_own_page(tmp_path):
    async with Lan(tmp_path, TOWN, TOWN_FILES) as lan:
        eve = await lan.connect()
        assert await eve.request("watch")
        url = f"{lan.address}/{eve.world.map['scenery']}"
        assert (await lan.http.get(url)).status == 200
        assert (await lan.http.get(url[:-1])).status == 404
        assert (await lan.http.get(url, headers={"Origin": "http://other.example"})).status == 403
        assert await eve.request("watch", zone="island")
        assert eve.world.map["scenery"] is None


@pytest.mark.parametrize("factor", [[1, 0, 0, 1], "damaged"])
def test_each_triangle_of_a_gltf_map_keeps_its_colour_unless_that_is_damaged(factor, caplog):
    file = Gltf()
    file["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": factor}}]
    low, high = (file.accessor([(0, y, 0), (1, y, 0), (0, y, 1)]) for y in (0, 5))
    file.mesh(high, material=0)
    file["meshes"][0]["primitives"].append({"attributes": {"POSITION": low}})
    file["nodes"] = [{"mesh": 0, "translation": [x, 0, 0]} for x in range(3)]
    file["scenes"] = [{"nodes": [0, 1, 2]}]
    files = {"town.glb": file.glb()}

    data = pack_scenery(world(files, mesh="town.glb"), 0, files)
    start = 4 + int.from_bytes(data[:4], "little")
    header = json.loads(data[4:start])
    heights = np.frombuffer(data, "<f4", 9 * 6, start + header["mesh"]["offset"])[1::9]
    assert sorted(heights) == [0, 0, 0, 5, 5, 5]
    if factor == "damaged":
        assert header["colors"] is None and "town.glb is drawn without" in caplog.text
    else:
        colors = np.frombuffer(data, "<u4", 6, start + header["colors"]["offset"])
        assert colors.tolist() == [0xFFFF0000 if height else 0 for height in heights]


def test_a_download_is_made_once_and_ends_with_its_holder():
    async def scenario():
        app, downloads, made = web.Application(), Downloads(Settings()), []
        app.router.add_get(ROUTE, downloads.handle)
        published = downloads.publish(lambda: made.append(1) or b"body")
        url = published.url
        assert not made
        async with TestClient(TestServer(app)) as client:
            responses = await asyncio.gather(client.get(url), client.get(url))
            assert [await response.read() for response in responses] == [b"body"] * 2
            assert made == [1]
            del published
            assert (await client.get(url)).status == 404

    asyncio.run(scenario())


def test_a_module_that_cannot_be_made_is_reported_once(tmp_path, monkeypatch, caplog):
    async def scenario():
        app, downloads = web.Application(), Downloads(Settings())
        app.router.add_get(ROUTE, downloads.handle)
        published = downloads.publish(wasm_module)
        async with TestClient(TestServer(app)) as client:
            return [(await client.get(published.url)).status for _ in range(2)]

    monkeypatch.setenv("MOTORPOOL_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    assert asyncio.run(scenario()) == [503, 503]
    assert caplog.text.count("couldn't be compiled") == 1 and "Traceback" not in caplog.text


NEVER_MADE = """
import asyncio, threading
from motorpool.net.http.downloads import Published

async def ask():
    asking = asyncio.create_task(Published(threading.Event().wait, "").response_to(None))
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    assert not asking.done()

asyncio.run(ask())
"""


@pytest.mark.slow
def test_a_download_that_is_being_made_does_not_keep_the_process_from_ending():
    subprocess.run([sys.executable, "-c", NEVER_MADE], check=True, timeout=120)
