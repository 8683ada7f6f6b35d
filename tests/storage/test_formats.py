"""`formats/` holds one world, as each released format saved it. Those files never change."""

import shutil
from pathlib import Path

import pytest

from motorpool import Server
from motorpool.storage.schema import FORMAT_VERSION
from support.plugins import run_plugin, write


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_opens_whole(tmp_path, version):
    (tmp_path / "data").mkdir()
    saved = Path(__file__).with_name("formats") / f"{version}.db"
    shutil.copy(saved, tmp_path / "data" / "motorpool.db")

    with Server(tmp_path) as server:
        (car,) = server.vehicles
        assert (car.id, car.kind.name, car.position) == (1, "police", (10, 0, -7))
        assert (car.health, car.fuel, car.battery, car.yaw) == (250, 33, 5000, pytest.approx(0.5))
        assert (car.skin, car.mythic, car.paint, car.sirens) == (4, 2, "#ff8800", True)
        assert (car.locked, car.group, car.tires) == (True, "reds", (True, True, False, True))
        assert [thing.data for thing in car.planted] == [{"sign": "naïve ✓"}]
        ada = car.owner
        assert (ada.id, ada.name, ada.language, ada.position) == (
            "local:ada",
            "Ada",
            "de",
            (1, 0, 2),
        )
        assert (server.now, server._depot.secrets) == (60, {"example": "kept"})

        write(tmp_path / "vehicles" / "buggy.toml", 'name = "buggy"')
        ctx = run_plugin(server, "notes", "")
        was_dormant = server.vehicles.get(2)
        assert ctx.store == {"scores": {"ada": [1, 2.5, None, True]}}
        assert (ctx.data(car), ctx.data(was_dormant)) == ({"name": "Herbie"}, {"name": "Sandy"})
        assert was_dormant.fuel == 17
        assert server.vehicles.spawn("sedan").id == 4
