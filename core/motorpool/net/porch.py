"""Limits on a port's sockets, which hold before any request has been read from them.

Without them, silent sockets would use up the file descriptors that saving needs too.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from motorpool.net.limits import THIS_MACHINE, Buckets, household

log = logging.getLogger("motorpool.web")

# To send a request, and again to read its answer and send the next.
_IDLE_SECONDS = 30.0
_NEW_SOCKETS_A_SECOND = 10


class Room(NamedTuple):
    sockets: int = 256
    sockets_an_address: int = 64


@dataclass
class _Caller:
    address: str
    transport: asyncio.Transport
    deadline: asyncio.TimerHandle | None = None

    def expect_a_request(self) -> None:
        self.deadline = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.transport.abort)

    def stop_waiting(self) -> None:
        if self.deadline is not None:
            self.deadline.cancel()

    @property
    def has_gone(self) -> bool:
        return self.transport.is_closing() and not self.transport.get_write_buffer_size()


class Porch:
    """Make it before `app` is set up."""

    def __init__(self, app: web.Application, room: Room) -> None:
        self._room = room
        self._callers: dict[object, _Caller] = {}
        self._arrivals = Buckets(_NEW_SOCKETS_A_SECOND, 2 * room.sockets_an_address)
        app.middlewares.append(self._attend)

    async def listen(self, server: web.Server, host: str, port: int) -> asyncio.Server:
        def arrive(transport: asyncio.Transport) -> None:
            if self._admits(transport):
                transport.set_protocol(handler := server())
                handler.connection_made(transport)
            else:
                transport.abort()

        return await asyncio.get_running_loop().create_server(lambda: _Knock(arrive), host, port)

    def _admits(self, transport: asyncio.Transport) -> bool:
        for gone in [one for one in self._callers.values() if one.has_gone]:
            self._callers.pop(gone.transport).stop_waiting()
        address = household((transport.get_extra_info("peername") or [None])[0])
        if len(self._callers) >= self._room.sockets:
            return False
        if address != THIS_MACHINE:
            theirs = sum(one.address == address for one in self._callers.values())
            if theirs >= self._room.sockets_an_address or not self._arrivals.take(address):
                return False
        caller = self._callers[transport] = _Caller(address, transport)
        caller.expect_a_request()
        return True

    @web.middleware
    async def _attend(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if (caller := self._callers.get(request.transport)) is None:
            raise ConnectionResetError
        caller.stop_waiting()
        try:
            return await handler(request)
        finally:
            caller.expect_a_request()


class _Knock(asyncio.Protocol):
    def __init__(self, arrive: Callable[[asyncio.Transport], None]) -> None:
        self._arrive = arrive

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._arrive(cast(asyncio.Transport, transport))


def _is_ours(record: logging.LogRecord) -> bool:
    """aiohttp logs a traceback for each caller that sends nonsense or hangs up."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError | ConnectionError)


log.addFilter(_is_ours)
