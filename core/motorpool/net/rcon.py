"""Source RCON: console commands over TCP, for those who know the password."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import struct
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from motorpool.common.text import printable
from motorpool.folder.settings import RconSettings
from motorpool.net.keys import same_secret
from motorpool.net.limits import Strikes, household
from motorpool.net.web import WebServer, cannot_listen

log = logging.getLogger("motorpool.rcon")

RESPONSE, COMMAND, LOGIN_RESPONSE, LOGIN = 0, 2, 2, 3
# Clients take a body of exactly this length as the sign that more may follow.
MAX_BODY = 4096
MAX_CONNECTIONS = 64

_SIZE, _HEAD, _END = struct.Struct("<i"), struct.Struct("<ii"), b"\0\0"
_REFUSED = -1
_MAX_STRANGERS_AN_ADDRESS = 8
_LOGIN_SECONDS = 15.0
_SEND_SECONDS = 30.0


class Packet(NamedTuple):
    id: int
    type: int
    body: bytes = b""

    def __bytes__(self) -> bytes:
        content = _HEAD.pack(self.id, self.type) + self.body + _END
        return _SIZE.pack(len(content)) + content


@contextlib.contextmanager
def rcon_endpoint(web: WebServer, settings: RconSettings) -> Iterator[None]:
    if not settings.password:
        yield
        return
    greet = _Rcon(web, settings.password).greet
    try:
        listener = web.wait_for(asyncio.start_server(greet, settings.host, settings.port))
    except (OSError, UnicodeError) as error:
        raise cannot_listen(settings.host, settings.port, error, "Change [rcon]") from None
    log.info("RCON is on %s, port %d.", settings.host, listener.sockets[0].getsockname()[1])
    try:
        yield
    finally:
        web.post(listener.close)


class _Rcon:
    def __init__(self, web: WebServer, password: str) -> None:
        self._web = web
        self._password = password
        self._failures = Strikes()
        self._connections = 0
        self._strangers: Counter[str] = Counter()

    async def greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = household((writer.get_extra_info("peername") or [None])[0])
        self._connections += 1
        try:
            if self._connections <= MAX_CONNECTIONS and await self._admit(address, reader, writer):
                while True:
                    await _send(writer, await self._answer(address, await _read(reader)))
        # Python 3.11 logs a traceback for a connection's task that ends cancelled.
        except (EOFError, OSError, asyncio.CancelledError):
            pass
        finally:
            self._connections -= 1
            writer.close()

    async def _admit(
        self, address: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> bool:
        if self._strangers[address] >= _MAX_STRANGERS_AN_ADDRESS:
            return False
        self._strangers[address] += 1
        try:
            async with asyncio.timeout(_LOGIN_SECONDS):
                packet = await _read(reader)
            # Tries take turns, so more connections buy no more guesses.
            while wait := self._failures.wait_of(address):
                await asyncio.sleep(wait)
        finally:
            self._strangers -= Counter([address])
        matches = same_secret(packet.body.decode(errors="replace"), self._password)
        admitted = matches and packet.type == LOGIN
        if not admitted:
            self._failures.add(address)
            log.warning("RCON refused a login from %s.", address)
        # Source sends an empty response first, which makes some clients lose this one.
        await _send(writer, [Packet(packet.id if admitted else _REFUSED, LOGIN_RESPONSE)])
        return admitted

    async def _answer(self, address: str, packet: Packet) -> list[Packet]:
        if packet.type == LOGIN:
            return [Packet(packet.id, LOGIN_RESPONSE)]
        line = packet.body.decode(errors="replace").strip()
        if packet.type != COMMAND or not line:
            # Clients send one of these after a command, and its echo marks the reply's end.
            return [Packet(packet.id, RESPONSE)]
        log.info("RCON from %s: %s", address, printable(line))
        body = printable(await self._web.execute(line), multiline=True).encode()
        starts = range(0, len(body) or 1, MAX_BODY)
        return [Packet(packet.id, RESPONSE, body[at : at + MAX_BODY]) for at in starts]


async def _read(reader: asyncio.StreamReader) -> Packet:
    (size,) = _SIZE.unpack(await reader.readexactly(_SIZE.size))
    if not 0 <= size - _HEAD.size - len(_END) <= MAX_BODY:
        raise ConnectionAbortedError
    content = await reader.readexactly(size)
    id, type = _HEAD.unpack_from(content)
    return Packet(id, type, content[_HEAD.size :].partition(b"\0")[0])


async def _send(writer: asyncio.StreamWriter, packets: list[Packet]) -> None:
    writer.write(b"".join(map(bytes, packets)))
    try:
        async with asyncio.timeout(_SEND_SECONDS):
            await writer.drain()
    except TimeoutError:
        writer.transport.abort()
        raise
