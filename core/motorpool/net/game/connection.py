"""Reads and rate-limits one client's WebSocket, on the web thread."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable

from aiohttp import WSMessage, WSMsgType, web

from motorpool.net.game.connection_context import ConnectionContext
from motorpool.net.game.operations import refused
from motorpool.net.game.output import MAX_UNREAD_BYTES, Output
from motorpool.net.game.session import Connected, Inbound, Outbound
from motorpool.net.http.proxies import Peer
from motorpool.net.http.rate_limits import TokenBucket
from motorpool.net.replication.driver_acks import Predictor
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol import frames, messages
from motorpool.protocol.codes import Reason

log = logging.getLogger("motorpool.net")

_HANDSHAKE_SECONDS = 30.0
_CLOSE_SECONDS = 2.0
_OTHER_FRAMES_A_SECOND = 140
_BURST_SECONDS = 2
_ENDINGS = (WSMsgType.CLOSE, WSMsgType.CLOSING, WSMsgType.CLOSED, WSMsgType.ERROR)
_BINARY = WSMsgType.BINARY
_TOO_SLOW = Reason("too_slow", "You fell too far behind.")


class Connection:
    def __init__(
        self,
        context: ConnectionContext,
        socket: web.WebSocketResponse,
        transport: asyncio.Transport,
        peer: Peer,
        forward: Callable[[Inbound], None],
    ) -> None:
        self.output = Output(context, transport)
        self._peer = peer
        self._context, self._socket, self._transport = context, socket, transport
        self._forward = forward
        sim = context.settings.sim
        rate = sim.inputs_per_second + _OTHER_FRAMES_A_SECOND
        self._frames = TokenBucket(rate, rate * _BURST_SECONDS + sim.input_burst)
        self._inputs = TokenBucket(sim.inputs_per_second, sim.input_burst)
        self._request_limits: dict[str, TokenBucket] = {}
        self._has_said_hello = self._is_in = False
        late = Reason("timed_out", "Say hello, and join or watch, within 30 seconds.")
        self._loop = asyncio.get_running_loop()
        self._heard_at = self._loop.time()
        self._deadline = self._loop.call_later(_HANDSHAKE_SECONDS, self.disconnect, late)

    async def serve(self, heartbeat_seconds: float) -> None:
        tasks = [asyncio.create_task(job) for job in (self._read(), self._ping(heartbeat_seconds))]
        try:
            jobs = *tasks, self.output.ended
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
            for error in (each.exception() for each in done):
                if error and not isinstance(error, ConnectionError):
                    log.error("A connection failed. This is a fault in motorpool.", exc_info=error)
        finally:
            self._forward(None)
            self._deadline.cancel()
            for task in tasks:
                task.cancel()
            self.output.close()
            self._loop.call_later(_CLOSE_SECONDS, self._transport.abort)
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._socket.close()

    def receive(self, snapshot: NetSnapshot | None, outbound: Outbound) -> None:
        """Take what a tick has for this client. Flush `output` afterwards."""
        output = self.output
        output.add(snapshot, outbound)
        if not self._is_in and outbound.viewpoint is not None and output.close_reason is None:
            self._is_in = True
            self._deadline.cancel()
        if output.unread > MAX_UNREAD_BYTES:
            self.disconnect(_TOO_SLOW)
        elif outbound.close_reason is not None:
            self.disconnect(outbound.close_reason)

    def disconnect(self, reason: Reason) -> None:
        """Send the reason and close. A client that doesn't read it in time is cut off."""
        if self.output.close_reason is None:
            self.output.close_reason = reason
            self._forward(None)
            self._deadline.cancel()
            self._deadline = self._loop.call_later(_CLOSE_SECONDS, self._transport.abort)
            self._loop.call_soon(self.output.flush)

    def _reply(self, frame: bytes) -> None:
        self.output.queue(frame)
        if self.output.unread > MAX_UNREAD_BYTES:
            self.disconnect(_TOO_SLOW)
        self.output.flush()

    async def _ping(self, seconds: float) -> None:
        """End when the client is silent, even to a ping. aiohttp's sets a timer for each frame."""
        while True:
            await asyncio.sleep(self._heard_at + seconds - self._loop.time())
            if self._loop.time() >= (heard_at := self._heard_at) + seconds:
                await self._socket.ping()
                await asyncio.sleep(seconds / 2)
                if self._heard_at == heard_at:
                    return self._transport.abort()

    async def _read(self) -> None:
        while (frame := await self._socket.receive()).type is _BINARY or frame.type not in _ENDINGS:
            self._heard_at = self._loop.time()
            if not self._frames.take():
                self.disconnect(Reason("too_fast", "You sent too much, too fast."))
                # Reading on would let a flood keep the web thread busy.
                await asyncio.sleep(_CLOSE_SECONDS)
                return
            if frame.type is not _BINARY and frame.type is not WSMsgType.TEXT:
                if frame.type is WSMsgType.PING:
                    await self._socket.pong(frame.data)
            elif self.output.close_reason is None:
                try:
                    self._handle(_parsed(frame))
                except _MalformedFrame as error:
                    text = f"That is no valid message: {str(error)[:200]}."
                    self.disconnect(Reason("malformed", text))

    def _handle(self, message: messages.Message | frames.Input) -> None:
        if (type(message) is messages.Hello) == self._has_said_hello:
            raise _MalformedFrame("hello must come first, and only once")
        if isinstance(message, frames.Input):
            if self._inputs.take():
                self._forward(message)
        elif isinstance(message, messages.Ping):
            self._reply(frames.message("pong", id=message.id, tick=self._context.clock.tick))
        elif isinstance(message, messages.Hello):
            self._handle_hello(message)
        elif isinstance(message, messages.Request) and not self._allows(message):
            answer = refused("too_fast", "Not so fast.")
            self._reply(frames.message("outcome", id=message.id, **answer))
        else:
            self._forward(message)

    def _handle_hello(self, hello: messages.Hello) -> None:
        if reason := self._context.check_hello(hello, self._peer.address):
            self.disconnect(reason)
            return
        self._has_said_hello = True
        predicts: Predictor = None
        if hello.predict:
            predicts = hello.revision
        elif hello.wasm and self._context.physics.is_offered:
            predicts = "wasm"
        self._forward(Connected(self._peer.address, predicts, self._peer.is_personal))
        self.output.welcome(hello, predicts)

    def _allows(self, request: messages.Request) -> bool:
        name, rate = request.limit
        if name not in self._request_limits:
            # A horn also has to wait between any two blasts.
            burst = 1 if isinstance(request, messages.Horn) else rate
            self._request_limits[name] = TokenBucket(rate, burst)
        return self._request_limits[name].take()


class _MalformedFrame(Exception):
    pass


def _parsed(frame: WSMessage) -> messages.Message | frames.Input:
    if frame.type is not _BINARY:
        raise _MalformedFrame("frames must be binary")
    is_input = frame.data and frame.data[0] == frames.INPUT
    try:
        return frames.Input.unpack(frame.data) if is_input else messages.parse(frame.data)
    except ValueError as error:
        raise _MalformedFrame(error) from None
