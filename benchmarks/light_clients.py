"""Clients that cost a server what real ones do, and cost this machine little: they decode nothing.

Each sends an input in every tick and a ping four times a second, as `motorpool.client` and the page
do. They send at even steps through the tick, like players on different networks.
"""

from __future__ import annotations

import asyncio
import itertools
import json
import socket
from collections import Counter
from contextlib import suppress
from math import sin
from urllib.parse import urlsplit

from motorpool.protocol import frames

UPGRADE = (
    b"GET /play HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
TICK_SECONDS, STEPS_A_TICK, TICKS_A_PING = 0.05, 25, 5
_BINARY, _MASKED = 0x82, 0x80
_LENGTH_BYTES = {126: 2, 127: 8}
_BUFFER = memoryview(bytearray(1 << 20))


class LightClient:
    """`counts` has its bytes, its frames by their first byte, and its batches' entries."""

    def __init__(self, sock: socket.socket) -> None:
        self.counts: Counter[int | str] = Counter()
        self.key: str | None = None
        self.is_open, self._socket = True, sock
        self._unread, self._has_joined = b"", False
        self._sent, self._last_ack = 0, b""

    @classmethod
    async def join(
        cls, address: str, name: str, *, revision: int, is_page: bool, key: str | None = None
    ) -> LightClient:
        """A page also gets its vehicle's exact state, offers and crashes."""
        place, loop = urlsplit(address), asyncio.get_running_loop()
        client = cls(sock := socket.create_connection((place.hostname, place.port)))
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setblocking(False)
        sock.send(UPGRADE)
        if b" 101 " not in (answer := await loop.sock_recv(sock, 4096)):
            raise ConnectionError(answer)
        client.send(frames.message("hello", version=1, revision=revision, wasm=is_page))
        client.send(frames.message("options", offers=is_page, crashes=is_page))
        client.send(frames.message("join", name=name, key=key))
        while client.is_open and not client._has_joined:
            await asyncio.sleep(TICK_SECONDS)
            client.read()
        return client

    @property
    def inputs_behind(self) -> int:
        """How many of its inputs the server has yet to acknowledge."""
        accepted = frames.Acks().unpack(self._last_ack)[0].input_number if self._last_ack else 0
        return self._sent - accepted

    def close(self) -> None:
        self.is_open = False
        self._socket.close()

    def send(self, frame: bytes) -> None:
        size = len(frame)
        length = [_MASKED | size] if size < 126 else [_MASKED | 126, *size.to_bytes(2)]
        # `read` finds out that it is closed. A mask of zeros leaves the frame as it is.
        with suppress(OSError):
            self._socket.send(bytes([_BINARY, *length, 0, 0, 0, 0]) + frame)

    def drive(self, phase: float) -> None:
        self._sent += 1
        steer = round(76 + 30 * sin(phase + self._sent / 30))
        self.send(frames.Input(self._sent, 0, steer, 64, False, 0).pack())

    def read(self) -> None:
        """Take in what has come. Waiting on each socket would cost a wake-up for each frame."""
        try:
            size = self._socket.recv_into(_BUFFER)
        except BlockingIOError:
            return
        except OSError:
            size = 0
        if not size:
            self.close()
        data, at = self._unread + _BUFFER[:size], 0
        while at + 2 <= len(data):
            start = at + 2 + _LENGTH_BYTES.get(size := data[at + 1], 0)
            end = start + (size if size < 126 else int.from_bytes(data[at + 2 : start]))
            if end > len(data):
                break
            if data[at] == _BINARY:
                self._count(data, start, end)
            at = end
        self._unread = data[at:]

    def _count(self, data: bytes, start: int, end: int) -> None:
        self.counts[type := data[start]] += 1
        self.counts["bytes"] += end - start
        if type == frames.ACK:
            self._last_ack = data[start:end]
        elif type != frames.MESSAGE:
            self.counts["entries"] += frames.BATCH_HEAD.unpack_from(data, start)[-1]
        elif not self._has_joined:
            message = json.loads(data[start:end])
            if message["type"] == "joined":
                self._has_joined, self.key = True, message["key"]
            elif message["type"] in ("outcome", "bye"):
                self.close()


async def keep_driving(clients: list[LightClient]) -> None:
    """The list may change meanwhile."""
    now, ping = asyncio.get_running_loop().time, frames.message("ping", id=1)
    due = now()
    for count in itertools.count():
        tick, step = divmod(count, STEPS_A_TICK)
        for number in range(step, len(clients), STEPS_A_TICK):
            (client := clients[number]).read()
            client.drive(number)
            if (tick + number) % TICKS_A_PING == 0:
                client.send(ping)
        # After a stall, it doesn't send all that it missed.
        due = max(due + TICK_SECONDS / STEPS_A_TICK, now() - TICK_SECONDS)
        await asyncio.sleep(due - now())
