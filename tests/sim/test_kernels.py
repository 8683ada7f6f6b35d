"""When the kernels are compiled, and when they are not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

from motorpool.sim import kernels
from support.plugins import run_plugin
from support.process import START_SECONDS
from support.rigs import drive

SAMPLES = Path(__file__).parents[2] / "sample_plugins"
MUD = """
@hookimpl
def on_load(ctx):
    ctx.add_seam("handling", lambda query: (0.5, 1, 1, 1))
"""
STANDING_STILL = f"""
import sys
from motorpool import Server

with Server(sys.argv[1]) as server:
    for sample in ("tank", "nitro"):
        server.plugins.load({str(SAMPLES)!r} + "/" + sample)
    for number, kind in enumerate(("sedan", "coupe", "tank", "nitro_coupe")):
        car = server.vehicles.spawn(kind, position=(20 * number, 0, 0))
        ada = server.players.join(kind, position=car.position)
        assert server.vehicles.enter(car, ada) and server.vehicles.damage(car, 5)
        server.tick(20)
        assert server.vehicles.damage_tire(car, 0) or kind == "tank"
        assert server.vehicles.exit(ada) and server.vehicles.siphon(car, ada, 5)
        assert car.wheels
    server.plugins.reload("tank")
    server.tick(20)
print("numba" in sys.modules)
"""


def python(*arguments, **environment):
    command, environment = [sys.executable, "-c", *map(str, arguments)], os.environ | environment
    options = {"capture_output": True, "text": True, "timeout": START_SECONDS}
    done = subprocess.run(command, env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_a_server_in_which_nothing_moves_never_loads_numba(tmp_path):
    assert python(STANDING_STILL, tmp_path).stdout == "False\n"


def test_nothing_is_compiled_after_the_warm_up(server):
    kernels.warm_up()
    with event.install_recorder("numba:compile") as compiles:
        server.plugins.load(SAMPLES / "nitro")
        cars = [server.vehicles.spawn("nitro_coupe", position=(9 * n, 0, 0)) for n in range(40)]
        sedan = server.vehicles.spawn("sedan", position=(0, 0, -20))
        run_plugin(server, "mud", MUD)
        for car in (cars[0], sedan):
            drive(server, car, 0.5, drive=1)
            assert car.speed > 0.5
    assert (compiles.buffer, server.plugins["mud"].error) == ([], None)


@pytest.mark.slow
def test_the_first_start_says_that_it_compiles_and_the_second_does_not(tmp_path):
    code = "from motorpool.sim import kernels; kernels.warm_up()"
    first, second = (python(code, MOTORPOOL_CACHE=str(tmp_path)).stderr for _ in range(2))
    assert "Compiling the simulation, once only: motion" in first
    assert second == ""
