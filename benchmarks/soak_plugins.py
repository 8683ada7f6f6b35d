"""What the soak does to a server's plugins: an edit each second, and broken ones in between."""

from __future__ import annotations

import asyncio
import itertools
import shutil
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from random import Random
from typing import Any

BROKEN_PREFIX = "broken_"
BROKEN_AT_ONCE, BROKEN_EVERY_SECONDS = 4, 2.0
BUNDLED = ("admin", "auto_register", "bots", "crash_damage", "decay", "moderation", "respawn")

# Game modes, and handlers of hooks that run often.
SANDBOXED = ("race", "delivery", "damage_scaling", "siphon_limit")

# Spreads the players out, keeps the light clients in cars, and clears away those left behind.
WARDEN = """
import sys
from motorpool import hookimpl

# The race's lobby, a depot and the pump.
GAMES = [(-7, -10), (-22, -12), (0, 17)]

@hookimpl
def on_start(ctx):
    ctx.command("blocks", lambda: sys.getallocatedblocks())
    ctx.state.setdefault("cars", [])
    ctx.every(1, tidy)
    ctx.every(0.25, seat_drivers)

@hookimpl
def before_join(event, ctx):
    if event.player.name.startswith("guest"):
        x, z = ctx.random.choice([*GAMES, *(anywhere(ctx, 180) for _ in GAMES)])
        event.position = x, ctx.world.ground_height(x, z), z

def anywhere(ctx, reach):
    return ctx.random.uniform(-reach, reach), ctx.random.uniform(-reach, reach)

def seat_drivers(ctx):
    waiting = [one for one in ctx.players if not one.vehicle and one.name.startswith("driver")]
    for player in waiting[:8]:
        x, z = anywhere(ctx, 350)
        place = x, ctx.world.ground_height(x, z), z
        car = ctx.vehicles.spawn(ctx.random.choice(["sedan", "sedan", "coupe"]), position=place)
        ctx.state["cars"].append(car.id)
        ctx.players.revive(player)
        ctx.vehicles.enter(car, player, force=True)

@hookimpl
def after_spawn(event, ctx):
    if event.player:
        ctx.state["cars"].append(event.vehicle.id)

def tidy(ctx):
    cars = list(filter(None, map(ctx.vehicles.get, ctx.state["cars"])))
    ctx.state["cars"] = [car.id for car in cars]
    for car in [car for car in cars if not any(car.passengers)][:-16]:
        ctx.vehicles.destroy(car)
"""


def handler(hook: str, body: str, manifest: str = "") -> dict[str, bytes]:
    code = f"@hookimpl\ndef {hook}(event, ctx):\n    {body}\n"
    return package(code, manifest)


def package(code: str, manifest: str = "") -> dict[str, bytes]:
    code = f"import asyncio, sys, time\nfrom motorpool import hookimpl\n{code}"
    return {"/__init__.py": code.encode(), "/plugin.toml": manifest.encode()}


_HANG = 'ctx.log.info("hangs in tick %d", event.tick); '
# For each sort, its files: each name follows the plugin's own.
BROKEN = {
    "syntax": package("def ("),
    "encoding": {".py": b"\xff\xfe\x00x = 1"},
    "zip": {".zip": b"PK\x03\x04 and no more"},
    "manifest": package("", "version = "),
    "dependency": package("", 'requires = ["nobody>=2"]'),
    "library": package("import no_such_library"),
    "exit": package("sys.exit(3)"),
    "misspelt": handler("before_damge", "pass"),
    "async": package("@hookimpl\nasync def on_tick(): pass"),
    "load": handler("on_load", "ctx.state['big'] = bytes(1 << 20); ctx.every(1, print); 1 / 0"),
    "start": handler("on_start", "raise KeyboardInterrupt"),
    "unload": handler("on_unload", "raise asyncio.CancelledError"),
    "tick": handler("on_tick", "raise SystemExit"),
    "value": handler("before_damage", "event.amount = float('nan')"),
    "guard": handler("before_siphon", "event.vehicle.nothing", 'guards = ["siphon"]'),
    "recursion": handler("before_repair", "ctx.vehicles.repair(event.vehicle, 1)"),
    "wrecker": handler("before_carjack", "ctx.vehicles.destroy(event.vehicle); event.vehicle.fuel"),
    "bouncer": handler("before_lockpick", "ctx.players.leave(event.player); 1 / 0"),
    "timer": handler("on_start", "ctx.every(0.1, lambda: [][0])"),
    "background": handler("on_start", "ctx.every(0.5, ctx.background, lambda: 1 / 0)"),
    "store": handler("after_chat", "ctx.store['player'] = object()"),
    "command": handler("on_start", "ctx.command('oops', lambda: 1 / 0, everyone=True)"),
    "loop": handler("on_tick", _HANG + "[0 for _ in iter(int, 1) if False]"),
    "sleep": handler("on_tick", _HANG + "time.sleep(60)"),
}


async def reload_each_second(
    folder: Path, perform: Callable[..., Awaitable[Any]], counts: Counter[str]
) -> None:
    """Saves a file of each sample in turn, as an editor does, and reloads the bundled plugins."""
    files = {path.parent.name: path for path in sorted(folder.glob("plugins/*/__init__.py"))}
    texts = {name: path.read_text() for name, path in files.items() if name != "licence"}
    now = asyncio.get_running_loop().time
    began = now()
    for number, name in enumerate(itertools.cycle([*texts, *BUNDLED]), 1):
        await asyncio.sleep(began + number - now())
        if name in texts:
            files[name].write_text(f"{texts[name]}\nEDIT = {number}\n")
        else:
            await perform("exec", line=f"plugins reload {name}")
            counts["bundled_reloads"] += 1


async def break_plugins(folder: Path, random: Random, counts: Counter[str]) -> None:
    """Each has a name of its own, so that whatever the server keeps of a removed one adds up."""
    present: list[str] = []
    sorts = itertools.cycle(random.sample(list(BROKEN), len(BROKEN)))
    for number, sort in enumerate(sorts):
        await asyncio.sleep(BROKEN_EVERY_SECONDS)
        present.append(name := f"{BROKEN_PREFIX}{sort}_{number}")
        for ending, data in BROKEN[sort].items():
            path = folder / "plugins" / f"{name}{ending}"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        counts["broken_plugins"] += 1
        if len(present) > BROKEN_AT_ONCE:
            old = folder / "plugins" / present.pop(0)
            shutil.rmtree(old, ignore_errors=True)
            for suffix in (".py", ".zip"):
                old.with_suffix(suffix).unlink(missing_ok=True)
