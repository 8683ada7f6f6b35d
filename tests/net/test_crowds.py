"""What changes once a server has many connections."""

import asyncio
from unittest import mock

import pytest

from motorpool.protocol.frames import ACK, Acks, Input
from support.lan import Lan, played


@pytest.mark.parametrize(("pages_a_turn", "acks_a_second"), [(64, 20), (13, 10), (2, 5)])
@played
async def test_a_crowd_drives_and_its_pages_take_turns_at_exact_states(
    tmp_path, pages_a_turn, acks_a_second
):
    async def driver(number):
        line = await lan.raw()
        await line.send("hello", version=1, wasm=number > 0)
        await line.send("join", name=f"guest{number}")
        assert (await line.until("outcome"))["ok"]
        car = lan.vehicles.spawn("sedan", position=(9 * number, 0, 0))
        assert lan.vehicles.enter(car, lan.players.get(f"guest{number}"), force=True)
        await line.socket.send_bytes(Input(7 + number, 0, 0, 127, False, 0).pack())
        return line

    async def acks_of(line):
        return [one for one in await line.catch_up() if isinstance(one, bytes) and one[0] == ACK]

    async with Lan(tmp_path) as lan:
        lan.enter_context(mock.patch("motorpool.net.game.feed._PAGES_A_TURN", pages_a_turn))
        lines = await asyncio.gather(*map(driver, range(26)))
        await asyncio.gather(*map(acks_of, lines))
        await asyncio.sleep(1)
        heard = await asyncio.gather(*map(acks_of, lines))

        assert [len(acks) for acks in heard] == pytest.approx([20] + [acks_a_second] * 25, abs=1)
        numbers = [Acks().unpack(acks[-1])[0].input_number for acks in heard]
        assert numbers == list(range(7, 33))
        assert all(car.position.z > 0.2 for car in lan.vehicles)
