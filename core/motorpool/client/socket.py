"""The client's WebSocket. Every way in which it can end is a `Disconnected`."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import msgspec

from motorpool.common.errors import MotorpoolError
from motorpool.common.text import printable
from motorpool.protocol import frames

# A map's files come in one message.
_MAX_FRAME_BYTES = 1 << 30
_HEARTBEAT_SECONDS = 60.0
_REFUSALS = {
    403: "it doesn't answer to that name. Its owner can add it to allowed_hosts",
    429: "your address has too many connections",
    503: "it is busy",
}


class Disconnected(MotorpoolError):
    """The server can't be reached, or has closed the connection. The text is its reason.

    `code` is that of the server's `bye`, or None if it sent none. With the code "travel", `address`
    is the server that has taken the player over.
    """

    def __init__(self, *reason: object, code: str | None = None) -> None:
        super().__init__(*reason)
        self.code = code
        self.address: str | None = None


class ClientSocket:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse[Any]) -> None:
        self.bytes_received = 0
        self._socket = socket
        self._travels_to: str | None = None

    async def send(self, frame: bytes) -> None:
        # The reader finds out, and knows the reason.
        with contextlib.suppress(ConnectionError):
            await self._socket.send_bytes(frame)

    async def receive(self) -> dict[str, Any] | bytes:
        frame = await self._socket.receive()
        if frame.type is not aiohttp.WSMsgType.BINARY or not frame.data:
            raise Disconnected("The connection was lost.")
        data: bytes = frame.data
        self.bytes_received += len(data)
        if data[0] != frames.MESSAGE:
            return data
        message: dict[str, Any] = msgspec.json.decode(data)
        if message["type"] == "travel":
            self._travels_to = message["address"] or None
        elif message["type"] == "bye":
            error = Disconnected(printable(message["reason"]), code=message.get("code"))
            error.address = self._travels_to
            raise error
        return message

    async def expect(self, type: str) -> dict[str, Any]:
        while not (isinstance(frame := await self.receive(), dict) and frame["type"] == type):
            pass
        return frame


@contextlib.asynccontextmanager
async def open_socket(address: str) -> AsyncIterator[ClientSocket]:
    base = address.rstrip("/") if "://" in address else f"http://{address}"
    async with aiohttp.ClientSession() as session:
        try:
            socket = await session.ws_connect(
                base + frames.PATH, max_msg_size=_MAX_FRAME_BYTES, heartbeat=_HEARTBEAT_SECONDS
            )
        except aiohttp.WSServerHandshakeError as error:
            cause = _REFUSALS.get(error.status, f"it answered with HTTP {error.status}")
            raise Disconnected(f"Can't join {address}: {cause}.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Disconnected(f"Can't reach {address}: {error}. Is the server running?") from None
        async with socket:
            yield ClientSocket(socket)
