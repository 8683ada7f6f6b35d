"""The `/play` route, which accepts players' and watchers' WebSockets on the web thread."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from aiohttp import web

from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.net.game.connection import Connection
from motorpool.net.game.connection_context import ConnectionContext
from motorpool.net.game.operations import offer_client_operations
from motorpool.net.game.session import Inbound, Outbound
from motorpool.net.game.sessions import Sessions
from motorpool.net.http import downloads
from motorpool.net.http.listener import LARGE_SHARE
from motorpool.net.http.origin_check import check_origin
from motorpool.net.http.proxies import peer_of
from motorpool.net.http.rate_limits import THIS_MACHINE
from motorpool.net.http.server import WebServer
from motorpool.net.http.socket_limits import SocketLimits
from motorpool.net.replication.snapshot import NetSnapshot
from motorpool.protocol import frames
from motorpool.protocol.codes import RESTARTING, STOPPING
from motorpool.server_dir.settings import NetworkSettings

_HEARTBEAT_SECONDS = 20.0
# Beyond players and watchers: those who are still saying hello.
_MOST_WAITING = 256
# Beyond those: browsers, which load the page through several sockets each.
_MOST_BROWSING, _SOCKETS_A_CONNECTION = 256, 4
_CLOSE_SECONDS = 1.0
# With this many connections, the web thread reads what they send in bursts, this far apart.
_CROWD, _PAUSE_SECONDS = 24, 0.01


@contextmanager
def play_endpoint(
    server: WebServer, persistent: PersistentEngine, is_restart: Callable[[], bool] = bool
) -> Iterator[None]:
    """Add the `/play` route. Enter this once the kernels are loaded, before the app is served."""
    offer_client_operations(persistent.engine)
    with ThreadPoolExecutor(1, "motorpool-maps") as executor:
        endpoint = WebSocketEndpoint(server, persistent, executor)
        server.app.router.add_get(frames.PATH, endpoint.handle)
        server.app.router.add_get(downloads.ROUTE, endpoint.downloads.handle)
        try:
            yield
        finally:
            endpoint.context.is_stopping = True
            endpoint.sessions.close(RESTARTING if is_restart() else STOPPING)
            server.wait_for(endpoint.close())


def socket_limits_for(network: NetworkSettings) -> SocketLimits:
    sockets = _most_connections(network) + _MOST_BROWSING
    per_address = _SOCKETS_A_CONNECTION * (network.max_per_address + 2)
    return SocketLimits(sockets, per_address, LARGE_SHARE, network.trusted_proxies)


def _most_connections(network: NetworkSettings) -> int:
    return network.max_players + network.max_watchers + _MOST_WAITING


class WebSocketEndpoint:
    def __init__(
        self, server: WebServer, persistent: PersistentEngine, executor: ThreadPoolExecutor
    ) -> None:
        engine = persistent.engine
        self._server, self._settings = server, engine.settings
        self.downloads = downloads.Downloads(engine.settings)
        self.sessions = Sessions(persistent, partial(server.post, self._deliver))
        self.context = ConnectionContext(engine, self.sessions.snapshots, executor, self.downloads)
        self._connections: dict[int, Connection] = {}
        self._addresses: list[str] = []
        self._numbers = itertools.count(1)
        self._flush_is_due = self._pause_is_due = False

    async def handle(self, request: web.Request) -> web.WebSocketResponse:
        check_origin(request, self._settings)
        peer = peer_of(request, self._settings.network.trusted_proxies)
        address, number = peer.address, next(self._numbers)
        self._check_capacity(address)

        def forward(item: Inbound) -> None:
            self.sessions.inbound.append((number, item))
            if not self._pause_is_due and len(self._connections) >= _CROWD:
                self._pause_is_due = True
                self._server.loop.call_soon(self._pause)

        socket = web.WebSocketResponse(
            # aiohttp refuses a frame of exactly its limit, and would answer any flood of pings.
            max_msg_size=frames.MAX_CLIENT_FRAME + 1,
            autoping=False,
            compress=False,
        )
        self._addresses.append(address)
        try:
            await socket.prepare(request)
            if request.transport is not None:
                connection = Connection(self.context, socket, request.transport, peer, forward)
                self._connections[number] = connection
                await connection.serve(_HEARTBEAT_SECONDS)
        finally:
            self._addresses.remove(address)
            self._connections.pop(number, None)
        return socket

    async def close(self) -> None:
        for connection in self._connections.values():
            connection.disconnect(STOPPING)
        deadline = asyncio.get_running_loop().time() + _CLOSE_SECONDS
        while self._connections and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.01)

    def _check_capacity(self, address: str) -> None:
        network = self._settings.network
        if self.context.is_stopping or len(self._addresses) >= _most_connections(network):
            raise web.HTTPServiceUnavailable(text="The server is busy. Try again soon.")
        if address != THIS_MACHINE and self._addresses.count(address) >= network.max_per_address:
            raise web.HTTPTooManyRequests(text="Your address has too many connections.")

    def _pause(self) -> None:
        """Let inputs gather. Waking for each one costs more than all the work on it."""
        self._server.pause(_PAUSE_SECONDS)
        self._pause_is_due = False

    def _deliver(self, snapshot: NetSnapshot | None, outbounds: dict[int, Outbound]) -> None:
        for number, outbound in outbounds.items():
            if connection := self._connections.get(number):
                connection.receive(snapshot, outbound)
        # After any later ticks that are waiting, so that a thread which is behind skips states.
        if not self._flush_is_due:
            self._flush_is_due = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_is_due = False
        for connection in self._connections.values():
            connection.output.flush()
