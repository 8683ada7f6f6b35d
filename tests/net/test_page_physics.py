"""The WebAssembly module that the server serves, run under Node.js beside the server's own sim."""

import json
import os
import platform
import re
import subprocess
import sys
from base64 import b64decode, b64encode
from random import Random

import numpy as np
import pytest

from motorpool.net.replication.page_physics import rows_of
from motorpool.sim.compile.workers import WASM_FILE
from motorpool.sim.events import Impact, VehicleContact, WallContact
from motorpool.sim.record_arrays import row_bytes
from motorpool.sim.snapshots import used_slots
from support.lan import FILES, TOWN, Lan, played
from support.plugins import write
from support.programs import PAGE, find_program, run_page_script

TICKS, EVERY = 1000, 50
LAKE = "[zones.lake]\nwater_level = 0\nbounds = [-40, -40, 40, 40]\n"
TABLES = ["arrays.bodies", *(f"dynamics.{name}" for name in ("rigs", "crafts", "hitches"))]
POOLS = [f"dynamics.{name}" for name in ("wheels", "blocks", "shafts", "numbers")]
# The page has rows in other places, and Python clears an impact as it reports it.
LOCAL = {"first_wheel", "first_block", "first_shaft", "first_number", "impact_pending"}
LOCAL |= {"first_follower", "next_follower", "awake_index", "impact_reported"}


def crowd(lan):
    """Every model, close enough to run into each other. Returns those that can be driven."""
    spawn, random = lan.vehicles.spawn, Random(5)
    truck = spawn("truck", position=(-40, 2, 40))
    hitch = -truck.kind.body.length / 2
    kind = lan.vehicles.kind("trailer")
    trailer = spawn(kind, position=(-40, 2, 40 + hitch - kind.hitch.reach(kind.body)))
    load = spawn("kart", position=(-40, 2, trailer.position.z - 7))
    assert lan.vehicles.tow(truck, trailer) and lan.vehicles.tow(trailer, load)
    kinds = ["sedan", "coupe", "truck", "kart", "buggy", "coupe", "plane", "helicopter", "blimp"]
    driven = [
        spawn(kind, position=(n % 3 * 14 - 14, 2, n // 3 * 16 - 16), yaw=random.uniform(0, 6))
        for n, kind in enumerate(kinds)
    ]
    driven += [spawn("boat", zone="lake", position=(x, 0, 0), yaw=-x) for x in (-8, 8)]
    driven += [truck, spawn("train", position=(0, 2, -100))]
    for vehicle in driven:
        lan.engine.sim.set_powered(vehicle._slot, True)
        lan.engine.sim.crafts.set_crew(vehicle._slot, manned=True, floating=True)
    return driven


def controls(random):
    axes = {name: random.uniform(-1, 1) for name in ("steer", "pitch", "roll")}
    ahead = {"drive": random.uniform(-0.3, 1), "lift": random.uniform(-0.6, 1)}
    return {**axes, **ahead, "handbrake": random.random() < 0.1}


def tables_of(sim, slots):
    """What the page's tables should hold, as records."""
    pools = sim.dynamics.pools
    vehicles = [slot for slot in slots if slot < sim.settings.max_vehicles]
    rows = [row_bytes(sim.arrays.bodies)[slots].view(sim.arrays.bodies.dtype)]
    for name in TABLES[1:]:
        table = getattr(pools.arrays, name.partition(".")[2])
        rows.append(row_bytes(table)[vehicles].view(table.dtype))
    runs = zip(*(pools.read(slot)[1:] for slot in vehicles), strict=True)
    return [row.ravel() for row in rows], [b"".join(run) for run in runs]


@played
async def test_the_module_gives_the_servers_bits_for_every_model(tmp_path):
    write(tmp_path / "vehicles/buggy.toml", 'model = "dynamics"\n[body]\nmass = 700\nlength = 3.2')
    async with Lan(tmp_path, TOWN + LAKE, FILES) as lan:
        line = await lan.raw()
        await line.send("hello", version=1, wasm=True)
        physics = await line.until("physics")
        await lan.freeze()
        sim, driven, random = lan.engine.sim, crowd(lan), Random(1)
        slots = used_slots(sim.arrays).tolist()
        start = rows_of(sim, slots)

        ticks, expected, events, highest = [], [], [], {}
        for tick in range(TICKS):
            inputs = [(one._slot, controls(random)) for one in driven if tick % 8 == 0]
            for slot, given in inputs:
                flight = given["pitch"], given["roll"], given["lift"]
                axes = given["steer"], given["drive"], given["handbrake"]
                assert sim.set_input(slot, *axes, 0, None, flight)
            ticks.append(inputs)
            events += sim.step()
            for one in driven:
                highest[one.kind.name] = max(highest.get(one.kind.name, 0), one.position.y)
            if (tick + 1) % EVERY == 0:
                expected.append(tables_of(sim, slots))
        job = {"address": lan.address, "physics": physics, "state": b64encode(start).decode()}
        job |= {"ticks": ticks, "every": EVERY, "tables": TABLES + POOLS}
        seen = json.loads(run_page_script("run_module.mjs", tmp_path, json.dumps(job)))

    assert {VehicleContact, WallContact, Impact} <= set(map(type, events))
    assert min(highest["helicopter"], highest["blimp"]) > 10
    assert len(seen) == TICKS // EVERY
    for check, (theirs, (tables, pools)) in enumerate(zip(seen, expected, strict=True)):
        theirs = [b64decode(table) for table in theirs]
        for ours, data in zip(tables, theirs, strict=False):
            rows = np.frombuffer(data, ours.dtype)[: len(ours)]
            names = [name for name in ours.dtype.names if name not in LOCAL]
            differ = [name for name in names if rows[name].tobytes() != ours[name].tobytes()]
            assert not differ, f"By tick {(check + 1) * EVERY}"
        for ours, data in zip(pools, theirs[len(tables) :], strict=True):
            assert ours and data.startswith(ours)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="It names processors of that family.")
@pytest.mark.parametrize("processor", ["haswell", "skylake-avx512", "znver4"])
def test_the_page_offers_all_that_another_processors_module_imports(tmp_path, processor):
    """The module is made of code that has been optimised for the server's processor."""
    target = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": "", "MOTORPOOL_CACHE": tmp_path}
    build = "from motorpool.sim.compile.workers import wasm_module; wasm_module()"
    subprocess.run([sys.executable, "-c", build], env={**os.environ, **target}, check=True)
    script = """const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        for (const { name } of WebAssembly.Module.imports(module)) console.log(name);"""
    command = [find_program("nodejs", "node"), "-e", script, next(tmp_path.rglob(WASM_FILE))]
    imported = set(subprocess.check_output(command, text=True).split())
    env = (PAGE / "prediction/simulation.js").read_text().partition("const env = {")[2]
    assert {"__linear_memory"} <= imported <= set(re.findall(r"(\w+):", env.partition("};")[0]))
