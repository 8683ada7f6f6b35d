"""The shapes that the page builds from kinds, and the meshes that replace them."""

import json
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from motorpool.assets.catalog import Catalog
from motorpool.net.replication.serialize import KindList
from support.browser import chromium, visitors
from support.corpus import corpus_asset_files, needs_corpus
from support.gltf import toy_car
from support.lan import Lan, played
from support.plugins import write
from support.process import RunningServer, wait_until
from support.programs import run_page_script

TANK = Path(__file__).parents[2] / "sample_plugins/tank/tank.toml"
OWN = {
    "tank": TANK.read_text(),
    "digger": "[handling]\nskid_steering = true",
    "liner": "seats = 40\n[body]\nlength = 11\nwidth = 2.5\nheight = 3.1",
    "courier": "[body]\nlength = 5.2\nheight = 2.1",
    "flatbed": 'based_on = "truck"\n[deck]',
    "caravan": "[hitch]\n[body]\nheight = 2.4",
    "trawler": 'engine = "boat"\n[body]\nlength = 14\nwidth = 4.5\nheight = 4',
    "seaplane": 'based_on = "plane"\n[hull]',
}
STYLES = {
    **{name: name for name in ("sedan", "coupe", "kart", "boat", "plane", "helicopter", "blimp")},
    "truck": "open truck",
    "trailer": "open trailer",
    "train": "locomotive",
    "tank": "tank",
    "digger": "tracked",
    "liner": "bus",
    "courier": "van",
    "caravan": "box trailer",
}
IMPORTED_STYLES = {
    "Tank": "tank",
    "APC": "armored car",
    "Bicycle": "bike",
    "Dirtbike_Police": "bike",
    "Firetruck": "fire truck",
    "Ambulance": "ambulance",
    "SWAT_Truck": "van",
    "Police": "sedan",
    "Fighter_Jet": "jet",
    "Otter": "plane",
    "Hatchback": "hatchback",
    "Humvee": "offroader",
}


def files_of(kinds):
    return {f"vehicles/{name}.toml": text.encode() for name, text in kinds.items()}


def built(files, folder):
    catalog = Catalog(files)
    kinds = json.loads(KindList(catalog).message(str, False))["kinds"]
    seen = json.loads(run_page_script("check_models.mjs", folder, json.dumps(kinds)))
    # Solids and glass, however many kinds there are.
    assert seen["drawCalls"] == 2
    return {kind["name"]: (kind, seen["models"][kind["name"]]) for kind in kinds}


def check_looks(models, styles):
    assert {name: models[name][1]["style"] for name in styles} == styles
    for name, (kind, model) in models.items():
        assert model["isFinite"] and model["triangles"] < 3000, name
        assert -0.08 < model["bottom"] < 0.15, name
        ramp = kind["deck"]["ramp_length"] if kind["deck"] else 0
        assert 0.5 < (model["length"] - ramp) / kind["length"] < 1.35, name
        is_tracked = model["style"] in ("tank", "tracked")
        assert model["wheels"] == (0 if is_tracked else len(kind["wheels"])), name
        assert model["blockedAhead"] < 0.2, name
        # A bicycle is too thin to meet a ray.
        assert model["blockedBelow"] > 0 or model["style"] == "bike", name


def test_each_kind_has_its_shape_and_its_driver_sees_both_the_road_and_the_vehicle(tmp_path):
    check_looks(built(files_of(OWN), tmp_path), STYLES)


@needs_corpus
def test_so_has_each_imported_kind(tmp_path):
    check_looks(built(corpus_asset_files(), tmp_path), IMPORTED_STYLES)


def test_a_kind_of_any_size_can_be_drawn(tmp_path):
    sizes = [(0.01, 0.01, 0.01), (200, 200, 200), (200, 0.01, 0.01), (0.01, 200, 1)]
    bases = ["sedan", "truck", "kart", "boat", "plane", "helicopter", "blimp", "train", "trailer"]
    body = "based_on = '{}'\nseats = 255\n[body]\nlength = {}\nwidth = {}\nheight = {}"
    kinds = {f"{b} {n}": body.format(b, *size) for b in bases for n, size in enumerate(sizes)}
    kinds |= {f"{name} ": "axles = []" for name in ("bike", "kart", "van", "tanker", "apc")}
    models = built(files_of(kinds), tmp_path)
    assert len(models) > 40
    for name, (_, model) in models.items():
        assert model["isFinite"] and 0 < model["triangles"] < 8000, name


def write_toy(folder, roof):
    write(folder / "vehicles/toy.toml", 'mesh = "toy.glb"\ndefault_paints = ["#ff00ff"]')
    (folder / "vehicles/toy.glb").write_bytes(toy_car(roof).glb())


@played
async def test_a_mesh_keeps_its_address_until_it_changes_and_a_predicting_client_drives(tmp_path):
    write_toy(tmp_path, (0, 1, 0))
    async with Lan(tmp_path) as lan:
        line = await lan.raw("ada")

        async def address():
            lan.server.plugins.scan()
            await line.until("kinds")
            return next(k["mesh"] for k in line.frames[-1]["kinds"] if k["name"] == "toy")

        async def roof_at(address):
            response = await lan.http.get(f"{lan.address}/{address}")
            return (await response.json())["parts"][0]["groups"][1]["colors"][0]

        write(tmp_path / "vehicles/one.toml", "seats = 1")
        first = await address()
        assert await roof_at(first) == 0x00FF00
        write(tmp_path / "vehicles/two.toml", "seats = 2")
        assert await address() == first
        write_toy(tmp_path, (0, 0, 1))
        assert await roof_at(await address()) == 0x0000FF
        await lan.drive("bob", lan.vehicles.spawn("toy"), predict=True)


@pytest.mark.slow
def test_the_page_draws_a_mesh_in_its_paint_and_follows_a_new_one(tmp_path):
    write_toy(tmp_path, (0, 1, 0))
    with RunningServer(tmp_path) as server, chromium() as browser, visitors(browser) as visit:
        server.perform("vehicles.spawn", kind="toy", position=[0, 0, 12], yaw=1.5)
        ada = visit(server.address, width=640, height=400, frame_ms=500, webgl=True)
        ada.join("ada")

        def shows(*bright):
            pixels = Image.open(BytesIO(ada.page.screenshot())).convert("RGB").getcolors(1 << 24)
            return (
                sum(
                    count
                    for count, rgb in pixels
                    if all(v > 110 if on else v < 50 for v, on in zip(rgb, bright, strict=True))
                )
                > 50
            )

        wait_until(lambda: shows(0, 1, 0) and shows(1, 0, 1), 120)
        (tmp_path / "vehicles/toy.glb").write_bytes(toy_car((0, 0, 1)).glb())
        wait_until(lambda: shows(0, 0, 1) and not shows(0, 1, 0), 120)
