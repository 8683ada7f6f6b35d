"""A player whose connection drops keeps their seat for a while, if their client asked for that."""

import asyncio

import pytest

from motorpool.protocol.frames import Input
from support.lan import Lan, eventually, played
from support.plugins import run_plugin

DOORMAN = """
@hookimpl
def after_join(event, ctx):
    ctx.state.setdefault("seen", []).append("join")

@hookimpl
def on_leave(event, ctx):
    ctx.state["seen"].append(event.reason)
"""


async def visit(lan, key=None, keep_seat=True):
    line = await lan.raw()
    await line.send("hello", version=1)
    await line.send("options", keep_seat=keep_seat)
    await line.send("join", name="ada", key=key)
    line.key = (await line.until("joined"))["key"] or key
    await line.until("outcome")
    return line


async def at_the_wheel(lan, kind="sedan", keep_seat=True, **options):
    run_plugin(lan.server, "doorman", DOORMAN)
    line, car = await visit(lan, keep_seat=keep_seat), lan.vehicles.spawn(kind, **options)
    assert lan.vehicles.enter(car, lan.players.get("ada"), force=True)
    return line, car


async def accelerate(line, first, seconds):
    for number in range(first, first + int(seconds * 10)):
        await line.socket.send_bytes(Input(number, 0, 0, 127, False, 0).pack())
        await asyncio.sleep(0.1)


def seen(lan):
    return lan.engine.services.state_of("doorman")["seen"]


@pytest.mark.parametrize("kind", ["sedan", "coupe", "boat", "plane"])
@played
async def test_the_vehicle_stops_and_the_driver_drives_on(tmp_path, kind):
    async with Lan(tmp_path, "[zones.main]\n" + "water_level = 5" * (kind == "boat")) as lan:
        line, car = await at_the_wheel(lan, kind, position=(0, 5 * (kind == "boat"), 0))
        await accelerate(line, 200, 3)
        assert car.speed > 4
        await line.socket.close()
        await asyncio.sleep(4)
        assert car.speed < 0.3
        lan.players.tell(car.driver, "While you were out.")

        again = await visit(lan, line.key)
        assert {"type": "message", "text": "While you were out."} in again.frames
        await accelerate(again, 1, 1.5)
        assert car.forward_speed > 1 and seen(lan) == ["join"]


@played
async def test_a_second_connection_takes_the_seat_over(tmp_path):
    async with Lan(tmp_path) as lan:
        line, car = await at_the_wheel(lan)
        again = await visit(lan, line.key)
        assert (await line.until("bye"))["code"] == "replaced"
        await accelerate(again, 1, 1)
        assert car.speed > 1 and seen(lan) == ["join"]

        await visit(lan, line.key, keep_seat=False)
        assert car.empty and seen(lan) == ["join", "You joined from somewhere else.", "join"]


@pytest.mark.parametrize("end", ["time", "kick", "eject", "leave", "never asked"])
@played
async def test_what_ends_the_wait(tmp_path, end):
    async with Lan(tmp_path, "[network]\nkeep_seat_seconds = 2") as lan:
        line, car = await at_the_wheel(lan, keep_seat=end != "never asked")
        ada, start = car.driver, lan.engine.clock.now
        if end == "leave":
            await line.send("options", keep_seat=False)
        await line.socket.close()
        await asyncio.sleep(0.2)
        if end == "kick":
            lan.server.execute("kick ada")
        elif end == "eject":
            lan.vehicles.eject(ada)
        await eventually(lambda: not ada.online)
        assert (lan.engine.clock.now - start >= 2) == (end == "time")
        await visit(lan, line.key)
        assert car.empty and len(seen(lan)) == 3
