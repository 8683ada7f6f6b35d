"""`formats/` holds one world, as each released format saved it. Those files never change."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from motorpool import Server
from motorpool.manager.state.records import PlantedRecord, PlayerRecord, TrunkItem, VehicleRecord
from motorpool.storage.schema import FORMAT_VERSION
from motorpool_cli import main
from support.plugins import run_plugin, write

TRACK = '[[zones.main.tracks]]\nname = "line"\npoints = [[100, 0, 0], [100, 0, 500]]'
# The version 3 save that vehicle 9 came from. Its other vehicle has been destroyed.
IMPORTED = b"\3\2\0" + b"".join(struct.pack("<Hf20xHH", 7, x, 400, 20) for x in (60, 70))
every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def install(folder, version):
    write(folder / "motorpool.toml", TRACK)
    (folder / "data").mkdir()
    saved = Path(__file__).with_name("formats") / f"{version}.db"
    return shutil.copy(saved, folder / "data" / "motorpool.db")


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return [value for (value,) in db.execute(sql)]


@every_format
def test_every_released_format_opens_whole(tmp_path, version):
    install(tmp_path, version)
    with Server(tmp_path) as server:
        car, truck, load, train, blimp, wreck, doomed = server.vehicles
        assert (car.id, car.kind.name, car.position) == (1, "police", (10, 0, -7))
        assert (car.health, car.fuel, car.battery, car.yaw) == (250, 33, 5000, pytest.approx(0.5))
        assert (car.skin, car.mythic, car.paint, car.battery_item) == (4, 2, "#ff8800", "d" * 32)
        assert car.sirens and car.headlights and car.taillights and car.idle_seconds == 60
        assert (car.locked, car.group, car.tires) == (True, "reds", (True, True, False, True))
        assert car.planted == ((1, 0, (0, 1, 0), {"sign": "naïve ✓"}),)
        item = TrunkItem(x=1, y=2, rot=3, id=363, amount=4, quality=88, state="00ff")
        assert (car.turrets, car.trunk) == ((b"\1\2",), (item,))
        ada = car.owner
        assert (ada.id, ada.name, ada.language, ada.group) == ("local:ada", "Ada", "de", "reds")
        assert (ada.position, ada.yaw) == ((1, 0, 2), 0.25)
        assert (server.now, server._persistent.secrets) == (60, {"example": "kept"})
        assert (truck.towing, train.road_position, wreck.exploded_at) == (load, 120, 59)
        assert wreck.drowned == (version >= 3)
        assert blimp.blimp and blimp.natural and 2 < doomed.velocity.z <= 3

        write(tmp_path / "vehicles" / "buggy.toml", "legacy_id = 7\nmax_fuel = 100")
        ctx = run_plugin(server, "notes", "")
        was_dormant = server.vehicles.get(2)
        assert ctx.store == {"scores": {"ada": [1, 2.5, None, True]}}
        assert (ctx.data(car), ctx.data(was_dormant)) == ({"name": "Herbie"}, {"name": "Sandy"})
        assert ctx.data(ada) == ({"laps": [61.5, 59.25]} if version >= 2 else {})
        shared = server._engine.alone.read_shared("notes", "best").result()[1]
        assert shared == (b'[59.25,"ada"]' if version >= 4 else None)
        assert (was_dormant.fuel, server.vehicles.get(9).fuel) == (17, 100)
        assert server.vehicles.spawn("sedan").id == 11
        server.advance(3)
        assert doomed.exploded_at == 63


@every_format
def test_every_released_format_remembers_its_imports(tmp_path, version):
    install(tmp_path, version)
    (save := tmp_path / "Vehicles.dat").write_bytes(IMPORTED)
    said = CliRunner().invoke(main, ["-C", str(tmp_path), "import", str(save)]).output
    assert "Skipped 1 already here" in said and "Skipped 1 vehicle that came in before" in said


def test_the_newest_format_holds_all_that_is_written_today(tmp_path):
    """If this fails, the format has changed: add a migration, and a file to `formats/`."""
    path = install(tmp_path, FORMAT_VERSION)
    Server(tmp_path / "new").close()
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    assert query(path, schema) == query(tmp_path / "new" / "data" / "motorpool.db", schema)
    for table in query(path, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        assert query(path, f"SELECT count(*) FROM {table}") != [0]
    vehicles = list(map(json.loads, query(path, "SELECT record FROM vehicles")))
    stored = {
        VehicleRecord: vehicles,
        PlayerRecord: map(json.loads, query(path, "SELECT record FROM players")),
        PlantedRecord: vehicles[0]["planted"],
        TrunkItem: vehicles[0]["trunk"],
    }
    for struct_type, records in stored.items():
        assert set().union(*records) == set(struct_type.__struct_fields__)
