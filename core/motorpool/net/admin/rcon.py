"""Source RCON: console commands over TCP, for those who know the password."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import re
import struct
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from typing import Any, NamedTuple

from motorpool.common.errors import MotorpoolError
from motorpool.common.text import printable
from motorpool.net.game.player_keys import same_secret
from motorpool.net.http.listener import SMALL_SHARE, AcceptedSocket, Listener
from motorpool.net.http.rate_limits import Backoff, rate_limit_key
from motorpool.net.http.server import WebServer, cannot_listen
from motorpool.server_dir.settings import RconSettings

log = logging.getLogger("motorpool.rcon")

RESPONSE, COMMAND, LOGIN_RESPONSE, LOGIN = 0, 2, 2, 3
# Clients take a body of at least this length as the sign that more may follow.
MAX_BODY = 4096
MAX_CONNECTIONS = 64

_SIZE, _HEAD, _END = struct.Struct("<i"), struct.Struct("<ii"), b"\0\0"
# Source sends this after its echo of an empty response, and clients wait for it.
_AFTER_ECHO = b"\0\1\0\0"
# Some clients decode each packet alone, so a full one runs on to the end of its last character.
_PART = re.compile(rb".{1,%d}[\x80-\xbf]*" % MAX_BODY, re.DOTALL)
_REFUSED = -1
_NEARBY_IDS = 1 << 16
_MAX_UNAUTHENTICATED_PER_ADDRESS = 8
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
    listener = Listener(MAX_CONNECTIONS, SMALL_SHARE, _Rcon(web, settings.password).protocol_for)
    _on_its_port(web, settings, listener.open)
    log.info("RCON is on %s, port %d.", settings.host, listener.port)
    try:
        yield
    finally:
        web.post(listener.close)


def check_rcon_port(web: WebServer, settings: RconSettings) -> None:
    """Raise now what `rcon_endpoint` would raise later."""

    async def bind(host: str, port: int) -> None:
        (await web.loop.create_server(asyncio.Protocol, host, port, start_serving=False)).close()

    if settings.password:
        _on_its_port(web, settings, bind)


def _on_its_port(
    web: WebServer, settings: RconSettings, bind: Callable[[str, int], Coroutine[Any, Any, None]]
) -> None:
    try:
        web.wait_for(bind(settings.host, settings.port))
    except (OSError, UnicodeError) as error:
        raise cannot_listen(settings.host, settings.port, error, "Change [rcon]") from None


class _Rcon:
    def __init__(self, web: WebServer, password: str) -> None:
        self._web = web
        self._password = password
        self._failures = Backoff()
        # With the address of each.
        self._unauthenticated: dict[AcceptedSocket, str] = {}

    def protocol_for(self, accepted: AcceptedSocket) -> asyncio.Protocol | None:
        address, waiting = rate_limit_key(accepted.host), self._unauthenticated
        for never_served in [one for one in waiting if one.transport is None and not one.is_open]:
            del waiting[never_served]
        if list(waiting.values()).count(address) >= _MAX_UNAUTHENTICATED_PER_ADDRESS:
            return None
        waiting[accepted] = address
        accepted.close_after(_LOGIN_SECONDS)
        return asyncio.StreamReaderProtocol(asyncio.StreamReader(), partial(self.serve, accepted))

    async def serve(
        self, accepted: AcceptedSocket, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        address = rate_limit_key(accepted.host)
        try:
            if await self._authenticate(accepted, reader, writer):
                reply: list[Packet] = []
                while True:
                    reply = await self._answer(address, await _read(reader), reply)
                    await _send(writer, reply)
        # Python 3.11 logs a traceback for a connection's task that ends cancelled.
        except (EOFError, OSError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _authenticate(
        self, accepted: AcceptedSocket, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> bool:
        address = rate_limit_key(accepted.host)
        try:
            packet = await _read(reader)
            accepted.clear_deadline()
            # Tries take turns, so more connections buy no more guesses.
            while wait := self._failures.seconds_to_wait(address):
                await asyncio.sleep(wait)
        finally:
            self._unauthenticated.pop(accepted, None)
        matches = same_secret(packet.body.decode(errors="replace"), self._password)
        admitted = matches and packet.type == LOGIN
        if not admitted:
            self._failures.add(address)
            log.warning("RCON refused a login from %s.", address)
        # Source sends an empty response first, which makes some clients lose this one.
        await _send(writer, [Packet(packet.id if admitted else _REFUSED, LOGIN_RESPONSE)])
        return admitted

    async def _answer(self, address: str, packet: Packet, last: list[Packet]) -> list[Packet]:
        if packet.type == LOGIN:
            return [Packet(packet.id, LOGIN_RESPONSE)]
        line = packet.body.decode(errors="replace").strip()
        if packet.type != COMMAND or not line:
            # Clients send one of these after a command, and its echo marks the reply's end.
            echo = Packet(packet.id, RESPONSE)
            is_doubled = packet.type == RESPONSE and not _reads_only_the_echo(packet, last)
            return [echo, echo._replace(body=_AFTER_ECHO)] if is_doubled else [echo]
        with contextlib.suppress(MotorpoolError):
            shown = await self._web.ask("commands.shown", line=line)
            log.info("RCON from %s: %s", address, printable(shown))
        body = printable(await self._web.execute(line), multiline=True).encode()
        return [Packet(packet.id, RESPONSE, part) for part in _PART.findall(body) or [b""]]


def _reads_only_the_echo(packet: Packet, last: list[Packet]) -> bool:
    """The `rcon` package would take a second packet for the start of its next command's reply.

    It alone asks only after a full packet, and with a random id where others count on.
    """
    return (
        bool(last) and len(last[0].body) >= MAX_BODY and abs(packet.id - last[0].id) > _NEARBY_IDS
    )


async def _read(reader: asyncio.StreamReader) -> Packet:
    (size,) = _SIZE.unpack(await reader.readexactly(_SIZE.size))
    if not 0 <= size - _HEAD.size - len(_END) <= MAX_BODY:
        raise ConnectionAbortedError
    content = await reader.readexactly(size)
    id, type = _HEAD.unpack_from(content)
    return Packet(id, type, content[_HEAD.size :].partition(b"\0")[0])


async def _send(writer: asyncio.StreamWriter, packets: list[Packet]) -> None:
    # uvloop raises a RuntimeError for a write to a closed socket.
    if writer.is_closing():
        raise ConnectionResetError
    writer.write(b"".join(map(bytes, packets)))
    try:
        async with asyncio.timeout(_SEND_SECONDS):
            await writer.drain()
    except TimeoutError:
        writer.transport.abort()
        raise
