"""A snapshot of the sim holds all that a plugin's vehicle goes on from. Recordings rely on it."""

from pathlib import Path

import pytest

from motorpool import Server
from support.rigs import drive

SAMPLES = Path(__file__).parents[2] / "sample_plugins"


@pytest.mark.parametrize(
    ("plugin", "kind", "gauge"),
    [("nitro", "nitro_coupe", "nitro_torque"), ("tank", "tank", "left_track_speed")],
)
def test_another_server_goes_on_bit_for_bit(tmp_path_factory, plugin, kind, gauge):
    with (
        Server(tmp_path_factory.mktemp("first")) as first,
        Server(tmp_path_factory.mktemp("second")) as second,
    ):
        for server in (first, second):
            server.plugins.load(SAMPLES / plugin)
        car, twin = first.vehicles.spawn(kind), second.vehicles.spawn(kind)
        first.vehicles.horn(car)
        car.dynamics.set_wheel_tire_friction_multiplier(1, 0.7)
        drive(first, car, 1, steer=0.4, drive=1)
        second.advance(1)

        second._engine.sim.restore(first._engine.sim.snapshot())

        assert twin.dynamics.data["vehicle", gauge] == car.dynamics.data["vehicle", gauge] != 0
        drive(first, car, 1, steer=-1, drive=1)
        drive(second, twin, 1, steer=-1, drive=1)
        assert second._engine.sim.state_hash() == first._engine.sim.state_hash()
