"""Writes one client's frames, on the web thread. A slow client skips states."""

from __future__ import annotations

import asyncio
import contextlib
import socket
from collections.abc import Callable
from functools import partial
from struct import Struct

from motorpool.net.game.connection_context import ConnectionContext
from motorpool.net.game.session import Outbound
from motorpool.net.replication.client_view import ClientView, Viewpoint
from motorpool.net.replication.driver_acks import Predictor
from motorpool.net.replication.serialize import KindList
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.net.replication.unsent_screen import UnsentScreen
from motorpool.protocol import frames, messages
from motorpool.protocol.codes import Reason

_RETRY_SECONDS = 0.1
MAX_UNREAD_BYTES = 1024 * 1024
# Left alone, the system would queue megabytes of old states for a slow client.
_UNSENT_BYTES = 16 * 1024
# The head of a whole binary frame, by the size of its length. See RFC 6455, section 5.2.
_BINARY = 0x82
_SHORT_HEAD, _MEDIUM_HEAD, _LONG_HEAD = (Struct(f">BB{size}").pack for size in ("", "H", "Q"))


class Output:
    """Collects what is to be sent, and `flush` writes it. `ended` is done once it has said bye."""

    def __init__(self, context: ConnectionContext, transport: asyncio.Transport) -> None:
        self._context, self._transport = context, transport
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[None] = self._loop.create_future()
        self.close_reason: Reason | None = None
        self.unread = 0
        self._hello = messages.Hello(version=frames.VERSION)
        self._predicts: Predictor = None
        self._joined: bytes | None = None
        self._outbox: list[bytes] = []
        # Only the latest of these two is ever kept.
        self._latest: tuple[NetSnapshot, Viewpoint] | None = None
        self._ack: tuple[frames.Dashboard, bytes] | None = None
        self._acks = frames.Acks()
        self._screen = UnsentScreen()
        self._client_view: ClientView | None = None
        self._kinds: KindList | None = None
        # The zones of the last map, and of the last state.
        self._mapped_zone = self._zone = -1
        self._preparing: asyncio.Task[None] | None = None
        self._retry: asyncio.TimerHandle | None = None
        _keep_queue_short(transport)

    def welcome(self, hello: messages.Hello, predicts: Predictor) -> None:
        context, self._hello, self._predicts = self._context, hello, predicts
        self._write([context.welcome()])
        geometry = [partial(context.maps.geometry, hello.revision > 0)] if hello.predict else []
        self._prepare([*geometry, *self._kind_messages(context.snapshots.kinds)])

    def add(self, snapshot: NetSnapshot | None, outbound: Outbound) -> None:
        joined, outbox, viewpoint, ack, _, screen = outbound
        if snapshot is not None and viewpoint is not None:
            self._latest, self._ack = (snapshot, viewpoint), None
        self._ack, self._joined = ack or self._ack, joined or self._joined
        if screen is not None:
            self._screen.add(screen)
        for frame in outbox:
            self.queue(frame)

    def queue(self, frame: bytes) -> None:
        self.unread += len(frame)
        if self.unread <= MAX_UNREAD_BYTES and self.close_reason is None:
            self._outbox.append(frame)

    def flush(self) -> None:
        if self._preparing is not None or self.ended.done():
            return
        try:
            if self.close_reason is not None:
                self._say_bye(self.close_reason)
            elif self._transport.get_write_buffer_size():
                # Each tick looks again, but what is waiting must go out even if no tick follows.
                if self._retry is not None:
                    self._retry.cancel()
                self._retry = self._loop.call_later(_RETRY_SECONDS, self.flush)
            else:
                self._write_all()
        except Exception as error:
            self.ended.set_exception(error)

    def close(self) -> None:
        for pending in (self.ended, self._preparing, self._retry):
            if pending is not None:
                pending.cancel()
        # A cancelled task's traceback can keep this object until the collector runs.
        self._client_view = self._latest = None

    def _write_all(self) -> None:
        # A new key goes ahead of the world, which may take long enough for someone to give up.
        out, self._joined = [self._joined] if self._joined else [], None
        if self._latest is not None:
            snapshot, viewpoint = self._latest
            if snapshot.kinds is not self._kinds or viewpoint.zone != self._mapped_zone:
                self._write(out)
                self._prepare_for(snapshot.kinds, viewpoint.zone)
                return
            out += self._state(snapshot, viewpoint)
        if self._ack is not None:
            out.append(self._acks.pack(*self._ack))
        if self._screen.changes and (screen := self._screen.take(self._context.clock.now)):
            out.append(screen)
        out += self._outbox
        self._outbox, self.unread, self._latest, self._ack = [], 0, None, None
        self._write(out)

    def _state(self, snapshot: NetSnapshot, viewpoint: Viewpoint) -> list[bytes]:
        if self._client_view is None:
            shared, network = self._context.encoding, self._context.settings.network
            self._client_view = ClientView(shared, network, self._hello.revision)
        state = self._client_view.frames(snapshot, viewpoint)
        if viewpoint.zone != self._zone:
            self._zone = viewpoint.zone
            state.append(frames.message("ready"))
        return state

    def _say_bye(self, reason: Reason) -> None:
        stopping = self._context.is_stopping
        bye = frames.message("bye", code=reason.code, reason=reason.text, stopping=stopping)
        self._write([*filter(None, [self._joined]), *self._outbox, bye])
        self.ended.set_result(None)

    def _prepare_for(self, kinds: KindList, zone: int) -> None:
        makers = [] if kinds is self._kinds else self._kind_messages(kinds)
        if zone != self._mapped_zone:
            self._mapped_zone, self._zone = zone, -1
            makers.append(partial(self._context.maps.map_of, zone))
        self._prepare(makers)

    def _kind_messages(self, kinds: KindList) -> list[Callable[[], bytes]]:
        self._kinds, context = kinds, self._context
        listing = partial(kinds.message, context.address_of, self._hello.predict)
        physics = partial(context.physics.message, kinds.kinds)
        return [listing, physics] if self._predicts == "wasm" else [listing]

    def _prepare(self, makers: list[Callable[[], bytes]]) -> None:
        """Send these large messages before anything else. Another thread makes them."""

        async def send_each() -> None:
            try:
                for make in makers:
                    self._write([await self._context.prepare(make)])
            except Exception as error:
                self.ended.set_exception(error)
            self._preparing = None
            self.flush()

        self._preparing = asyncio.create_task(send_each())

    def _write(self, payloads: list[bytes]) -> None:
        """aiohttp would make a system call and a packet for each frame."""
        parts: list[bytes] = []
        for payload in payloads:
            if (size := len(payload)) < 126:
                head = _SHORT_HEAD(_BINARY, size)
            elif size < 1 << 16:
                head = _MEDIUM_HEAD(_BINARY, 126, size)
            else:
                head = _LONG_HEAD(_BINARY, 127, size)
            parts += head, payload
        if parts and not self._transport.is_closing():
            self._transport.write(b"".join(parts))


def _keep_queue_short(transport: asyncio.Transport) -> None:
    # Or uvloop holds a write back until its loop comes round, which looks like a slow client.
    transport.set_write_buffer_limits(0)
    sock = transport.get_extra_info("socket")
    with contextlib.suppress(OSError):
        if hasattr(socket, "TCP_NOTSENT_LOWAT"):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        else:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _UNSENT_BYTES)
