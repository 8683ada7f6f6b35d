import asyncio
import gc
import json
import logging
import struct
import tracemalloc
from unittest import mock

import numpy
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from msgspec import inspect

from motorpool.protocol.messages import MESSAGES
from motorpool_hookspecs.base import fields_of
from support.lan import Lan, eventually, played


@pytest.fixture(autouse=True)
def nothing_is_logged(caplog):
    yield
    assert [r for r in caplog.get_records("call") if r.levelno >= logging.WARNING] == []


BAD_FRAMES = [
    b"",
    b"\x03short",
    b"{",
    b"[]",
    b'{"type": "teleport"}',
    b'{"type": "hello", "version": 1}',
    b'{"type": "walk", "x": 1e999, "z": 0}',
    b'{"type": "chat", "text": "\xff"}',
    b'{"type": "chat", "text": "\\ud800"}',
    b'{"type": "exit", "more": ' + b"[" * 4000 + b"]" * 3999 + b"}",
    b'{"type": "exit"}' + b" " * 8192,
    '{"type": "exit"}',
]


@played
async def test_a_bad_frame_closes_that_connection_alone(tmp_path):
    async with Lan(tmp_path) as lan:
        ada = await lan.join("ada")
        for number, frame in enumerate(BAD_FRAMES):
            line = await lan.raw(f"bad{number}")
            send = line.socket.send_str if isinstance(frame, str) else line.socket.send_bytes
            await send(frame)
            assert await line.until("nothing") is None
            await eventually(lambda: len(lan.players) == 1)
        assert await ada.request("chat", text="Still here.")


@pytest.mark.parametrize("flood", ["message", "ping"])
@played
async def test_a_flood_closes_that_connection_alone(tmp_path, flood):
    async with Lan(tmp_path) as lan:
        ada, line = await lan.join("ada"), await lan.raw("bad", autoping=False)
        for _ in range(2000):
            await (line.socket.ping() if flood == "ping" else line.send("walk", x=1, z=0))
        await eventually(lambda: len(lan.players) == 1)
        assert await ada.request("chat", text="Still here.")


@played
async def test_unread_messages_are_bounded(tmp_path):
    async with Lan(tmp_path) as lan:
        line = await lan.raw("ada")
        ada = lan.players.get("ada")
        line.socket._conn.transport.pause_reading()
        for _ in range(2000):
            lan.players.tell(ada, "x" * 16_000)
            await asyncio.sleep(0.01)
            if not ada.online:
                break
        assert not ada.online


@played
async def test_a_peer_that_has_vanished_or_never_speaks_is_let_go(tmp_path):
    async with Lan(tmp_path) as lan:
        with mock.patch("motorpool.net.game.connection._HANDSHAKE_SECONDS", 0.05):
            assert "Say hello" in (await (await lan.raw()).until("bye"))["reason"]

        with mock.patch("motorpool.net.game.websocket._HEARTBEAT_SECONDS", 0.2):
            line = await lan.raw(autoping=False)
        await line.send("hello", version=1)
        await line.send("join", name="ada")
        while not line.socket.closed:
            await line.until("nothing")
        await eventually(lambda: not lan.players)


def values_of(kind):
    """Mostly values that mean something here, and sometimes any that the schema allows."""
    match kind:
        case inspect.UnionType():
            return st.one_of([values_of(option) for option in kind.types])
        case inspect.IntType():
            return st.integers(0, 4) | st.integers(1, 3) | st.integers(kind.ge, kind.le)
        case inspect.FloatType():
            return st.floats(-1, 1) | st.floats(kind.ge, kind.le)
        case inspect.StrType():
            words = ["ada", "ADA", "local:ada", "", "sedan", "#ff0000", "/kick ada", "/help", "car"]
            return st.sampled_from(words) | st.text(max_size=80)
        case inspect.DictType():
            return st.dictionaries(st.text(max_size=3), st.integers() | st.lists(st.none()))
        case inspect.LiteralType():
            return st.sampled_from(kind.values)
    return st.booleans() if isinstance(kind, inspect.BoolType) else st.none()


def messages_of(name):
    fields = {f.name: values_of(f.type) for f in inspect.type_info(MESSAGES[name]).fields}
    claims = dict.fromkeys(["player", "position", "owner"], st.just("local:ada"))
    return st.fixed_dictionaries({"type": st.just(name), **fields}, optional=claims)


AXIS, BYTE = st.integers(-128, 127), st.integers(0, 255)
INPUTS = st.builds(
    struct.Struct("<BIQbbBB").pack,
    *(st.just(3), st.integers(0, 2**32 - 1), st.just(0) | st.integers(0, 2**64 - 1)),
    *(AXIS, AXIS, BYTE, BYTE),
)
EACH = [messages_of(name) for name in MESSAGES if name != "hello"]
NOISE = st.binary(max_size=40) | st.builds(
    lambda message, at, junk: (text := json.dumps(message).encode())[:at] + junk + text[at + 1 :],
    *(st.one_of(EACH), st.integers(0, 80), st.binary(max_size=2)),
)
VISITS = st.tuples(
    st.sampled_from(["silent", "greeted", "joined", "joined", "driving", "driving", "riding"]),
    st.tuples(*EACH, INPUTS, INPUTS, INPUTS).flatmap(st.permutations),
    st.lists(NOISE, max_size=2),
)


class Witness:
    def __init__(self):
        self.actors, self.done = set(), set()

    def ended(self, action, outcome):
        self.actors.add(fields_of(outcome.event).get("player"))
        self.done |= {action} if outcome else set()


def drawn(strategy, count):
    """Hypothesis's examples, drawn ahead so that one server meets them all."""
    examples = []
    once = {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}
    seeded = settings(max_examples=count, derandomize=True, database=None, deadline=None, **once)
    seeded(given(strategy)(lambda example: examples.append(example)))()
    return examples


@played
async def test_no_frames_make_the_server_raise_or_let_one_client_act_as_another(tmp_path):
    visits = drawn(VISITS, 80)
    async with Lan(tmp_path, "[vehicles]\narmor_multiplier = 0.02") as lan:
        hers = lan.vehicles.spawn("sedan", position=(0, 0, 4))
        client = await lan.drive("ada", hers)
        ada, tick_digest = lan.players.get("ada"), Witness()
        lan.vehicles.set_lock(hers, True, owner=ada)
        lan.vehicles.spawn("sedan", position=(5, 0, 0), locked=True, fuel=500)
        spare = lan.vehicles.spawn("truck", position=(-6, 0, -3), fuel=500)
        lan.engine.manager.pipeline.auditors.append(tick_digest)

        for number, (start, valid, noise) in enumerate(visits):
            lan.vehicles.teleport(spare, (-6, 0, -3))
            line = await lan.raw(None if start in ("silent", "greeted") else f"guest{number}")
            if start == "greeted":
                await line.send("hello", version=1)
            elif start in ("driving", "riding"):
                car = spare if start == "driving" else hers
                lan.vehicles.enter(car, lan.players.get(f"guest{number}"), force=True)
            for frame in (*valid, *noise):
                is_message = isinstance(frame, dict)
                await line.socket.send_bytes(json.dumps(frame).encode() if is_message else frame)
            await asyncio.sleep(0.11)
            await line.socket.close()
            await eventually(lambda: len(lan.players) == 1)

            assert ada not in tick_digest.actors, (start, valid, noise)
            assert (hers.driver, hers.owner, hers.locked) == (ada, ada, True)
            assert (hers.motion.drive, hers.motion.steer, hers.motion.flags) == (0, 0, 0)

        assert await client.request("chat", text="Still here.")
        assert len(tick_digest.done) >= 10, tick_digest.done


@played
async def test_a_visit_holds_little_memory_and_frees_it_without_the_collector(tmp_path):
    def held():
        arrays = tracemalloc.DomainFilter(True, numpy.lib.tracemalloc_domain)
        return sum(one.size for one in tracemalloc.take_snapshot().filter_traces([arrays]).traces)

    async with Lan(tmp_path) as lan:
        await lan.raw("ada")
        gc.disable()
        lan.callback(gc.enable)
        tracemalloc.start()
        lan.callback(tracemalloc.stop)
        lines = [await lan.raw(f"guest{number}") for number in range(8)]
        assert held() < 8 * 600_000
        for number, line in enumerate(lines):
            line.socket._conn.transport.abort() if number % 2 else await line.socket.close()
        await eventually(lambda: len(lan.players) == 1)
        await asyncio.sleep(1)
        assert held() < 600_000
