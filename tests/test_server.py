import subprocess
import sys
import threading

import pytest

from motorpool import MotorpoolError, Server
from support.plugins import run_plugin, write_plugin

ARMOUR = """
    @hookimpl
    def before_damage(event: DamageEvent, ctx: Context) -> None:
        if event.vehicle.locked and event.origin == "punch":
            event.cancel("Fists don't dent a locked car.")
        else:
            event.amount = round(event.amount * ctx.config["factor"])
"""
ARMOUR_MANIFEST = 'version = "1.0.0"\n[config]\nfactor = 0.5'


def test_a_plugin_in_the_folder_governs_a_driven_car(tmp_path):
    write_plugin(tmp_path, "armour", ARMOUR, ARMOUR_MANIFEST)
    with Server(tmp_path, seed=1) as server:
        ada = server.players.join("ada", position=(2, 0, 0))
        car = server.vehicles.spawn("sedan", fuel=400, health=500, owner=ada)
        assert server.vehicles.enter(car, ada)
        for _ in range(20):
            assert server.vehicles.set_input(car, steer=0.0, drive=1.0)
            server.tick()

        assert car.position.z > 1
        assert server.vehicles.damage(car, 100, origin="punch").cancelled_by == "armour"
        assert server.vehicles.damage(car, 100).trace[0].changes == {"amount": (100, 50)}
        server.plugins.disable("armour")
        assert server.vehicles.damage(car, 100).event.amount == 100
        left = car.id, car.position, car.fuel

    with Server(tmp_path) as server:
        (car,) = server.vehicles
        assert (car.id, car.position, car.fuel) == left
        assert (car.health, car.owner.id, car.owner.online) == (350, "local:ada", False)
        assert server.plugins["armour"].state == "disabled"
        assert server.now == 1.0


def test_two_servers_share_nothing(tmp_path, server):
    run_plugin(server, "armour", ARMOUR, ARMOUR_MANIFEST)
    with Server(tmp_path) as other:
        assert other.vehicles.damage(other.vehicles.spawn("sedan"), 100).event.amount == 100
        assert server.vehicles.damage(server.vehicles.spawn("sedan"), 100).event.amount == 50


def test_a_second_server_on_a_folder_is_refused(server):
    with pytest.raises(MotorpoolError, match="already running"):
        Server(server.folder)


def test_a_failed_start_frees_the_folder_and_its_threads(tmp_path):
    threads = threading.active_count()
    (tmp_path / "motorpool.toml").write_text("[sim]\ntick_hertz = 3")
    with pytest.raises(MotorpoolError, match=r'motorpool\.toml:2: .*Did you mean "tick_hz"'):
        Server(tmp_path)
    assert threading.active_count() == threads

    (tmp_path / "motorpool.toml").unlink()
    Server(tmp_path).close()


def test_a_closed_server_refuses_changes(server):
    server.close()
    with pytest.raises(MotorpoolError, match="closed"):
        server.vehicles.spawn("sedan")


def test_a_hook_cannot_tick_or_save(server):
    ctx = run_plugin(server, "eager", "@hookimpl\ndef on_tick(ctx): ctx.state['call']()")
    for call in (server.tick, server.save, server.close):
        ctx.state["call"] = call
        server.tick()
        assert f"server.{call.__name__} can't be called from" in server.plugins["eager"].error


def test_importing_is_light():
    code = "import motorpool, sys; print(*{'numba', 'numpy', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
