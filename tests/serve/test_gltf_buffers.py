"""A glTF mesh's separate .bin file goes wherever the map does."""

import asyncio
import shutil
import zipfile

import pytest

from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.serve.map_watcher import MapWatcher
from support.commands import CommandLine
from support.gltf import Gltf
from support.lan import Lan, played
from support.plugins import write
from support.process import wait_until
from support.recording import Studio

SETTINGS = '[zones.main]\nmesh = "maps/Town.GLTF"\n'
DECK = Gltf([-90, 2, -90], [90, 2, -90], [0, 2, 200])


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "server"
    write(folder / "motorpool.toml", SETTINGS)
    write(folder / "maps/town.gltf", DECK.text("../Shared/my%20town.bin").decode())
    (folder / "shared").mkdir()
    (folder / "shared/my town.bin").write_bytes(DECK.buffer)
    return folder


def test_a_backup_restores_it(folder, tmp_path):
    CommandLine(folder)("backup", tmp_path / "town.zip")
    with zipfile.ZipFile(tmp_path / "town.zip") as archive:
        assert "shared/my town.bin" in archive.namelist()
    (tmp_path / "new").mkdir()
    CommandLine(tmp_path / "new")("restore", tmp_path / "town.zip")
    assert (tmp_path / "new/shared/my town.bin").read_bytes() == DECK.buffer


def test_a_recording_holds_it(folder, replay):
    with Studio(folder, SETTINGS) as studio:
        car = studio.spawn(position=(0, 2, 0))
        studio.tick(3)
    shutil.rmtree(folder / "shared")
    played = replay(studio.file)
    assert played.identical and played.vehicles[car.id]["position"][1] == 2


@played
async def test_a_predicting_client_gets_it(folder):
    async with Lan(folder, SETTINGS) as lan:
        ada = await lan.drive("ada", lan.vehicles.spawn("sedan", position=(0, 2, 0)), predict=True)
        ada.drive(steer=0, drive=1)
        await asyncio.sleep(1)
        _, height, ahead = ada.prediction.pose.position
        assert height == 2 and ahead > 1


def test_the_watcher_follows_it(folder, caplog):
    with PersistentEngine(folder, run_plugins=False) as persistent, MapWatcher(persistent):
        (folder / "shared/my town.bin").write_bytes(DECK.buffer[:8])
        wait_until(lambda: "cut short or from another export" in caplog.text)


def test_a_checks_trial_finds_it(folder):
    assert "no mistakes" in CommandLine(folder)("check").stdout
