"""The soak's clients. Each plays for a while, ends its visit well or badly, and comes back."""

from __future__ import annotations

import asyncio
import contextlib
import socket
import struct
from collections import Counter
from random import Random
from typing import Any
from urllib.parse import urlsplit

from light_clients import UPGRADE, LightClient

from motorpool.client import Client, Disconnected, connect
from motorpool.protocol.frames import ACK, REVISION

VISIT_SECONDS, PAUSE_SECONDS = (20, 160), (0.5, 2.5)
ANSWER_SECONDS = 60
KINDS = ("sedan", "sedan", "coupe", "kart", "truck", "police", "nitro_coupe", "tank")
LINES = ("Hello!", "<b>é\u202e</b>", "/help", "/balance", "/shop", "/garage", "/oops", "/pay x 1")
SEATED: list[tuple[str, dict[str, Any]]] = [
    ("horn", {}),
    ("toggle_lock", {}),
    ("switch", {"switch": "headlights", "on": True}),
    ("swap", {"seat": 1}),
    ("exit", {}),
]
WORK: list[tuple[str, dict[str, Any]]] = [
    *((type, {"amount": 40}) for type in ("damage", "damage", "repair", "siphon", "refuel")),
    *((type, {"index": 0}) for type in ("damage_tire", "change_tire")),
    ("paint", {"color": "#ff8800"}),
    ("lockpick", {}),
    ("carjack", {}),
]
_PAGE = b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
OPENINGS = (
    b"",
    UPGRADE[:40],
    UPGRADE,
    UPGRADE + b"\x82\xfe\x10",
    _PAGE,
    _PAGE[:16] + b"\0\r\n\r\n",
)


class Guest:
    def __init__(self, number: int, address: str, counts: Counter[str]) -> None:
        self._name, self._random = f"guest{number}", Random(number)
        self._address, self._counts = address, counts
        self._key: str | None = None

    async def keep_visiting(self) -> None:
        await asyncio.sleep(self._random.uniform(0, 5))
        while True:
            try:
                async with connect(self._address) as client:
                    await self._visit(client)
            except Disconnected:
                self._counts["sent_away"] += 1
            await asyncio.sleep(self._random.uniform(*PAUSE_SECONDS))

    async def _visit(self, client: Client) -> None:
        async with asyncio.timeout(ANSWER_SECONDS):
            joined = await client.join(self._name, key=self._key)
        assert joined, joined.reason
        self._key = client.key
        self._counts["visits"] += 1
        now = asyncio.get_running_loop().time
        end = now() + self._random.uniform(*VISIT_SECONDS)
        while now() < end:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._act(client)
            await asyncio.sleep(self._random.uniform(*PAUSE_SECONDS))
        # A broken plugin may have sent it away during its last pause.
        if transport := getattr(client._socket._socket._conn, "transport", None):
            await self._end(client, transport)

    async def _act(self, client: Client) -> None:
        random, me, car = self._random, client.me, client.vehicle
        body = car or client.world.figures.get(me.id)
        near = client.world.near(body.position.x, body.position.z, 9) if body else []
        near = [one for one in near if not one.exploded and one.kind in client.world.kinds]
        roll, shown = random.random(), {item["type"]: item for item in client.screen}
        self._counts["racing"] += shown.get("timer", {}).get("plugin") == "race"
        if not me.alive:
            await self._ask(client, "revive")
        elif "menu" in shown:
            choice = random.randrange(len(shown["menu"]["choices"]))
            await self._ask(client, "choose", element=shown["menu"]["id"], choice=choice)
        elif "prompt" in shown and random.random() < 0.2:
            await self._ask(client, "press", element=shown["prompt"]["id"])
        elif roll < 0.05:
            await self._ask(client, "chat", text=random.choice(LINES))
        elif roll < 0.35 and near:
            type, fields = random.choice(WORK)
            await self._ask(client, type, vehicle=random.choice(near), **fields)
        elif car is None:
            if near and await client.enter(random.choice(near)):
                self._counts["enter"] += 1
            elif not await self._ask(client, "spawn", kind=random.choice(KINDS)) or roll > 0.8:
                client.walk(random.uniform(-1, 1), random.uniform(-1, 1))
        elif me.seat != 0 and roll > 0.7:
            await self._ask(client, "exit")
        elif roll < 0.45:
            type, fields = random.choice(SEATED)
            await self._ask(client, type, **fields)
        else:
            client.walk(0, 0)
            client.drive(steer=random.uniform(-1, 1), drive=random.uniform(-0.4, 0.8))
            self._counts["driving"] += car.speed > 1

    async def _ask(self, client: Client, type: str, **fields: Any) -> bool:
        result = await client.request(type, **fields)
        self._counts["requests"] += 1
        self._counts["cancelled"] += result.cancelled_by is not None
        self._counts[type] += result.ok
        return result.ok

    async def _end(self, client: Client, transport: asyncio.Transport) -> None:
        ending = self._random.choice(("left", "vanished", "stalled", "stalled"))
        self._counts[ending] += 1
        if ending == "vanished":
            _reset(transport)
        elif ending == "stalled":
            # It reads nothing, and either goes on steering or falls silent too.
            transport.pause_reading()
            if self._random.random() < 0.5:
                client._socket.send = lambda frame: asyncio.sleep(0)
            await asyncio.sleep(self._random.choice((3, 10, 45)))
            transport.resume_reading()
            vars(client._socket).pop("send", None)
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._ask(client, "chat", text="Back again.")


async def keep_visiting_lightly(
    number: int, address: str, drivers: list[LightClient], counts: Counter[str]
) -> None:
    """A page that only drives. It is in `drivers` during each of its visits."""
    random, name, key = Random(number), f"driver{number}", None
    await asyncio.sleep(random.uniform(0, 5))
    while True:
        async with asyncio.timeout(ANSWER_SECONDS):
            client = await LightClient.join(address, name, revision=REVISION, is_page=True, key=key)
        assert client.is_open, f"{name} was refused."
        key = key or client.key
        drivers.append(client)
        await asyncio.sleep(4 * random.uniform(*VISIT_SECONDS))
        drivers.remove(client)
        counts["visits"] += 1
        counts["sent_away"] += not client.is_open
        counts["acknowledgements"] += client.counts[ACK]
        client.close()
        await asyncio.sleep(random.uniform(*PAUSE_SECONDS))


async def loiter(address: str, random: Random, counts: Counter[str]) -> None:
    """Connections that get part of the way, and then are reset or stay until they are closed."""

    async def one(opening: bytes, stays: bool) -> None:
        reader, writer = await asyncio.open_connection(place.hostname, place.port)
        try:
            writer.write(opening)
            with contextlib.suppress(ConnectionError):
                while stays and await reader.read(1 << 16):
                    pass
        finally:
            _reset(writer.transport)

    place = urlsplit(address)
    async with asyncio.TaskGroup() as group:
        for opening in iter(lambda: random.choice(OPENINGS), None):
            group.create_task(one(opening, random.random() < 0.5))
            counts["loiterers"] += 1
            await asyncio.sleep(1)


def _reset(transport: asyncio.Transport) -> None:
    with contextlib.suppress(OSError):
        linger = struct.pack("ii", 1, 0)
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
    transport.abort()
