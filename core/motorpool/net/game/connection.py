"""Reads, rate-limits and writes one client's WebSocket, on the web thread."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable

from aiohttp import WSMessage, WSMsgType, web

from motorpool.net.game.connection_context import ConnectionContext
from motorpool.net.game.operations import refused
from motorpool.net.game.sessions import Connected, Inbound, Outbound
from motorpool.net.http.proxies import Peer
from motorpool.net.http.rate_limits import TokenBucket
from motorpool.net.replication.client_view import ClientView, Viewpoint
from motorpool.net.replication.driver_acks import Predictor
from motorpool.net.replication.serialize import KindList
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.net.replication.unsent_screen import UnsentScreen
from motorpool.protocol import frames, messages
from motorpool.protocol.codes import Reason

log = logging.getLogger("motorpool.net")

_HANDSHAKE_SECONDS = 30.0
_RETRY_SECONDS = 0.1
_CLOSE_SECONDS = 2.0
_MAX_UNREAD_BYTES = 1024 * 1024
_OTHER_FRAMES_A_SECOND = 140
_BURST_SECONDS = 2
# Left alone, the system would queue megabytes of old states for a slow client.
_UNSENT_BYTES = 16 * 1024


class Connection:
    def __init__(
        self,
        context: ConnectionContext,
        socket: web.WebSocketResponse,
        transport: asyncio.Transport,
        peer: Peer,
        forward: Callable[[Inbound], None],
    ) -> None:
        self._peer = peer
        self._context, self._socket, self._transport = context, socket, transport
        self._forward = forward
        sim = context.settings.sim
        rate = sim.inputs_per_second + _OTHER_FRAMES_A_SECOND
        self._frames = TokenBucket(rate, rate * _BURST_SECONDS + sim.input_burst)
        self._inputs = TokenBucket(sim.inputs_per_second, sim.input_burst)
        self._request_limits: dict[str, TokenBucket] = {}
        self._hello: messages.Hello | None = None
        self._predicts: Predictor = None
        self._joined: bytes | None = None
        self._outbox: list[bytes] = []
        self._unread = 0
        # Only the latest of these two is ever kept.
        self._latest: tuple[NetSnapshot, Viewpoint] | None = None
        self._ack: tuple[frames.Dashboard, bytes] | None = None
        self._acks = frames.Acks()
        self._screen = UnsentScreen()
        self._client_view: ClientView | None = None
        self._kinds: object = None
        self._zone: int | None = None
        self._close_reason: Reason | None = None
        self._has_output = asyncio.Event()
        late = Reason("timed_out", "Say hello, and join or watch, within 30 seconds.")
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.call_later(_HANDSHAKE_SECONDS, self.disconnect, late)

    async def serve(self) -> None:
        _keep_queue_short(self._transport)
        tasks = asyncio.create_task(self._read()), asyncio.create_task(self._write())
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in (task.exception() for task in done):
                if error and not isinstance(error, ConnectionError):
                    log.error("A connection failed. This is a fault in motorpool.", exc_info=error)
        finally:
            self._forward(None)
            self._deadline.cancel()
            for task in tasks:
                task.cancel()
            self._loop.call_later(_CLOSE_SECONDS, self._transport.abort)
            await asyncio.gather(*tasks, return_exceptions=True)
            # A cancelled task's traceback can keep this object until the collector runs.
            self._client_view = self._latest = None
            await self._socket.close()

    def receive(self, snapshot: NetSnapshot | None, outbound: Outbound) -> None:
        if snapshot is not None and outbound.viewpoint is not None:
            self._latest, self._ack = (snapshot, outbound.viewpoint), None
            if self._close_reason is None:
                self._deadline.cancel()
        self._ack, self._joined = outbound.ack or self._ack, outbound.joined or self._joined
        if outbound.screen is not None:
            self._screen.add(outbound.screen)
        for frame in outbound.messages:
            self._queue(frame)
        if outbound.close_reason is not None:
            self.disconnect(outbound.close_reason)
        elif self._latest or self._ack or self._outbox or self._screen.changes:
            self._has_output.set()

    def disconnect(self, reason: Reason) -> None:
        """Send the reason and close. A client that doesn't read it in time is cut off."""
        if self._close_reason is None:
            self._close_reason = reason
            self._forward(None)
            self._deadline.cancel()
            self._deadline = self._loop.call_later(_CLOSE_SECONDS, self._transport.abort)
            self._has_output.set()

    def _queue(self, frame: bytes) -> None:
        self._unread += len(frame)
        if self._unread > _MAX_UNREAD_BYTES:
            self.disconnect(Reason("too_slow", "You fell too far behind."))
        elif self._close_reason is None:
            self._outbox.append(frame)
            self._has_output.set()

    async def _read(self) -> None:
        while True:
            frame = await self._socket.receive()
            if frame.type in (WSMsgType.CLOSE, WSMsgType.CLOSING, WSMsgType.CLOSED):
                return
            if frame.type is WSMsgType.ERROR:
                return
            if not self._frames.take():
                self.disconnect(Reason("too_fast", "You sent too much, too fast."))
                # Reading on would let a flood keep the web thread busy.
                await asyncio.sleep(_CLOSE_SECONDS)
                return
            if frame.type is WSMsgType.PING:
                await self._socket.pong(frame.data)
            elif frame.type is not WSMsgType.PONG and self._close_reason is None:
                try:
                    self._handle(_parsed(frame))
                except _MalformedFrame as error:
                    text = f"That is no valid message: {str(error)[:200]}."
                    self.disconnect(Reason("malformed", text))

    def _handle(self, message: messages.Message | frames.Input) -> None:
        if isinstance(message, messages.Hello) != (self._hello is None):
            raise _MalformedFrame("hello must come first, and only once")
        if isinstance(message, messages.Hello):
            self._handle_hello(message)
        elif isinstance(message, messages.Ping):
            self._queue(frames.message("pong", id=message.id, tick=self._context.clock.tick))
        elif isinstance(message, messages.Request) and not self._allows(message):
            answer = refused("too_fast", "Not so fast.")
            self._queue(frames.message("outcome", id=message.id, **answer))
        elif not isinstance(message, frames.Input) or self._inputs.take():
            self._forward(message)

    def _handle_hello(self, hello: messages.Hello) -> None:
        if reason := self._context.check_hello(hello, self._peer.address):
            self.disconnect(reason)
        else:
            self._hello = hello
            if hello.predict:
                self._predicts = hello.revision
            elif hello.wasm and self._context.physics.is_offered:
                self._predicts = "wasm"
            self._forward(Connected(self._peer.address, self._predicts, self._peer.is_personal))
            self._has_output.set()

    def _allows(self, request: messages.Request) -> bool:
        name, rate = request.limit
        if name not in self._request_limits:
            # A horn also has to wait between any two blasts.
            burst = 1 if isinstance(request, messages.Horn) else rate
            self._request_limits[name] = TokenBucket(rate, burst)
        return self._request_limits[name].take()

    async def _write(self) -> None:
        retry: asyncio.TimerHandle | None = None
        while True:
            await self._has_output.wait()
            self._has_output.clear()
            if self._hello is not None and self._kinds is None:
                await self._welcome(self._hello)
            # While the socket is behind, newer states replace this one.
            if self._close_reason is None and self._transport.get_write_buffer_size():
                # Each tick looks again, but what is waiting must go out even if no tick follows.
                if retry is not None:
                    retry.cancel()
                retry = self._loop.call_later(_RETRY_SECONDS, self._has_output.set)
                continue
            outbox, latest, ack = self._outbox, self._latest, self._ack
            close_reason, screen = self._close_reason, self._screen.take(self._context.clock.now)
            self._outbox, self._unread, self._latest, self._ack = [], 0, None, None
            # A new key goes ahead of the world, which may take long enough for someone to give up.
            if (joined := self._joined) is not None:
                self._joined = None
                await self._send(joined)
            if latest is not None and close_reason is None:
                await self._send_state(*latest)
            if screen is not None and close_reason is None:
                outbox.insert(0, screen)
            if ack is not None and close_reason is None:
                outbox.insert(0, self._acks.pack(*ack))
            await self._send(*outbox)
            if close_reason is not None:
                (code, reason), stopping = close_reason, self._context.is_stopping
                await self._send(frames.message("bye", code=code, reason=reason, stopping=stopping))
                return

    async def _welcome(self, hello: messages.Hello) -> None:
        context = self._context
        await self._send(context.welcome())
        if hello.predict:
            await self._send(
                await context.prepare(lambda: context.maps.geometry(hello.revision > 0))
            )
        await self._send_kinds(context.snapshots.kinds)

    async def _send_kinds(self, kinds: KindList) -> None:
        self._kinds, whole = kinds, self._hello is not None and self._hello.predict
        address_of = self._context.address_of
        await self._send(await self._context.prepare(lambda: kinds.message(address_of, whole)))
        if self._predicts == "wasm":
            physics = self._context.physics
            await self._send(await self._context.prepare(lambda: physics.message(kinds.kinds)))

    async def _send_state(self, snapshot: NetSnapshot, viewpoint: Viewpoint) -> None:
        context, arrives = self._context, viewpoint.zone != self._zone
        self._zone = viewpoint.zone
        if snapshot.kinds is not self._kinds:
            await self._send_kinds(snapshot.kinds)
        if arrives:
            await self._send(await context.prepare(lambda: context.maps.map_of(viewpoint.zone)))
        if self._client_view is None:
            self._client_view = ClientView(context.snapshots.slots, context.settings.network)
        await self._send(*self._client_view.frames(snapshot, viewpoint))
        if arrives:
            await self._send(frames.message("ready"))

    async def _send(self, *data: bytes) -> None:
        for frame in data:
            await self._socket.send_bytes(frame)


class _MalformedFrame(Exception):
    pass


def _parsed(frame: WSMessage) -> messages.Message | frames.Input:
    if frame.type is not WSMsgType.BINARY:
        raise _MalformedFrame("frames must be binary")
    try:
        is_input = frame.data[:1] == bytes([frames.INPUT])
        return frames.Input.unpack(frame.data) if is_input else messages.parse(frame.data)
    except ValueError as error:
        raise _MalformedFrame(error) from None


def _keep_queue_short(transport: asyncio.Transport) -> None:
    sock = transport.get_extra_info("socket")
    with contextlib.suppress(OSError):
        if hasattr(socket, "TCP_NOTSENT_LOWAT"):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        else:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _UNSENT_BYTES)
