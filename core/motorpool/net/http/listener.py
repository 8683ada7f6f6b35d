"""Accepts a port's sockets, and no more of them than there are file descriptors for.

asyncio's own server takes a hundred at a time before any can be refused, and logs a traceback for
each that it has no descriptor for.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass

log = logging.getLogger("motorpool.net")

# Shares of the descriptors: a large one for players, and a small one for each other port.
LARGE_SHARE, SMALL_SHARE = 5 / 8, 1 / 8

_RETRY_SECONDS = 0.1
# Kept from every port: for the database, logs, the watcher and plugins' files.
_RESERVED = 64
_FEWEST_SOCKETS = 4
_MOST_A_TURN = 64


@dataclass(eq=False)
class AcceptedSocket:
    """A peer's socket. It counts as idle while it has a deadline."""

    sock: socket.socket
    host: str
    transport: asyncio.Transport | None = None
    deadline: asyncio.TimerHandle | None = None

    @property
    def is_open(self) -> bool:
        return self.sock.fileno() >= 0

    def close_after(self, seconds: float) -> None:
        self.deadline = asyncio.get_running_loop().call_later(seconds, self.close)

    def clear_deadline(self) -> None:
        if self.deadline is not None:
            self.deadline.cancel()
            self.deadline = None

    def close(self) -> None:
        self.clear_deadline()
        if self.transport is not None:
            self.transport.abort()


class Listener:
    """Listens on a port. `protocol_for` gives a new socket's protocol, or None to close it."""

    def __init__(
        self,
        most: int,
        share: float,
        protocol_for: Callable[[AcceptedSocket], asyncio.Protocol | None],
    ) -> None:
        self._accepted: list[AcceptedSocket] = []
        self.port = 0
        self.sockets: list[socket.socket] = []
        self._most, self._allowed = most, _sockets_allowed(most, share)
        self.protocol_for = protocol_for
        self._tasks: list[asyncio.Task[None]] = []
        self._warned: set[str] = set()

    async def open(self, host: str, port: int) -> None:
        loop = asyncio.get_running_loop()
        # It resolves the host and binds each of its addresses, and never serves.
        async with await loop.create_server(
            asyncio.Protocol, host, port, start_serving=False
        ) as bound:
            for address in bound.sockets:
                (listening := address.dup()).listen(socket.SOMAXCONN)
                listening.setblocking(False)
                self.sockets.append(listening)
                self._tasks.append(asyncio.create_task(self._accept(listening)))
            self.port = bound.sockets[0].getsockname()[1]

    def close(self) -> None:
        """Stop accepting. Those that were accepted stay open."""
        for task in self._tasks:
            task.cancel()

    async def _accept(self, listening: socket.socket) -> None:
        with listening:
            while True:
                try:
                    await self._accept_waiting(listening)
                except ConnectionError:
                    pass
                except OSError as error:
                    self._warn(f"Port {self.port} can't accept a connection: {error.strerror}.")
                    await asyncio.sleep(_RETRY_SECONDS)
                # In a flood, nothing above has to wait.
                await asyncio.sleep(0)

    async def _accept_waiting(self, listening: socket.socket) -> None:
        """Take several at a time, since on a busy server each turn of the loop is long."""
        waiting = [await asyncio.get_running_loop().sock_accept(listening)]
        for gone in [one for one in self._accepted if not one.is_open]:
            gone.clear_deadline()
            self._accepted.remove(gone)
        # No more are waiting, or else the next turn meets the same error.
        with contextlib.suppress(OSError):
            while len(waiting) < min(_MOST_A_TURN, self._allowed - len(self._accepted)):
                waiting.append(listening.accept())
        await asyncio.gather(*(self._admit(AcceptedSocket(sock, at[0])) for sock, at in waiting))

    async def _admit(self, accepted: AcceptedSocket) -> None:
        protocol = self.protocol_for(accepted) if len(self._accepted) < self._most else None
        if protocol is None or not self._make_room():
            accepted.clear_deadline()
            accepted.sock.close()
            return
        self._accepted.append(accepted)
        loop = asyncio.get_running_loop()
        try:
            accepted.transport, _ = await loop.connect_accepted_socket(
                lambda: protocol, accepted.sock
            )
        except OSError:
            # On macOS, a socket that has already been reset can't be set up.
            accepted.sock.close()

    def _make_room(self) -> bool:
        """Where descriptors are short, the socket that has been idle longest gives way."""
        if len(self._accepted) < self._allowed:
            return True
        self._warn(
            f"Port {self.port} has reached {self._allowed} sockets, which is all that the limit on "
            "open files allows. Idle ones are closed first. To allow more, raise `ulimit -Hn`."
        )
        idle = {one: one.deadline.when() for one in self._accepted if one.deadline}
        if idle:
            min(idle, key=idle.__getitem__).close()
        return bool(idle)

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            log.warning("%s", text)


def _sockets_allowed(wanted: int, share: float) -> int:
    """Return how many of `wanted` sockets fit in a `share` of the limit on open files.

    The limit is raised first, where the system allows that.
    """
    if sys.platform == "win32":
        return wanted
    import resource

    needed = math.ceil(wanted / share) + _RESERVED
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    # macOS has a ceiling of its own, under a hard limit that it calls infinite.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return min(wanted, max(int((soft - _RESERVED) * share), _FEWEST_SOCKETS))
