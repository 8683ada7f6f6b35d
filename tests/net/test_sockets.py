"""Sockets that never get as far as a sound request."""

import asyncio
import logging
import socket
import struct
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from aiohttp import web

from motorpool.engine.operation_queue import OperationQueue
from motorpool.net.http import socket_limits
from motorpool.net.http.server import _GRACE_SECONDS, WebServer
from support.process import wait_until

GET = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
UPGRADE = (
    b"GET /socket HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


class Site(ExitStack):
    def __init__(self, limits=None):
        super().__init__()
        self.web = WebServer(OperationQueue())
        self.callback(self.web.close)
        routes = {"/": self.page, "/socket": self.echo, "/fault": self.fault}
        for path, handler in routes.items():
            self.web.app.router.add_get(path, handler)
        self.port = self.web.serve(
            self.web.app, "127.0.0.1", 0, limits or socket_limits.SocketLimits()
        )

    async def page(self, request):
        return web.Response()

    async def fault(self, request):
        raise KeyError("ours")

    async def echo(self, request):
        await (line := web.WebSocketResponse()).prepare(request)
        async for frame in line:
            await line.send_bytes(frame.data)
        return line

    def open(self):
        return self.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=60))

    def is_served(self):
        with self.open() as line:
            return b" 200 " in answer(line, GET)


def answer(line, sent=b""):
    """Empty if the server has closed the socket."""
    with suppress(ConnectionError):
        line.sendall(sent)
        return line.recv(1000)
    return b""


def from_afar(monkeypatch):
    monkeypatch.setattr(socket_limits, "rate_limit_key", lambda remote: "192.0.2.1")


@pytest.mark.parametrize(
    "limits", [socket_limits.SocketLimits(3, 64), socket_limits.SocketLimits(256, 3)]
)
def test_sockets_past_the_limit_are_closed_until_one_leaves(monkeypatch, limits):
    from_afar(monkeypatch)
    with Site(limits) as site:
        held = [site.open() for _ in range(3)]
        assert not site.is_served()
        assert b" 200 " in answer(held[2], GET)
        held[0].close()
        wait_until(site.is_served)


def test_an_address_opens_sockets_at_a_limited_rate_and_this_machine_at_any(monkeypatch):
    monkeypatch.setattr("motorpool.net.http.rate_limits.monotonic", lambda: 0.0)
    with Site(socket_limits.SocketLimits(256, 8)) as site:
        assert all(site.is_served() for _ in range(20))
    from_afar(monkeypatch)
    with Site(socket_limits.SocketLimits(256, 8)) as site:
        assert sum(site.is_served() for _ in range(20)) == 16


def test_a_socket_with_no_whole_request_is_closed_and_a_websocket_is_not(monkeypatch):
    with Site() as site:
        assert b" 101 " in answer(playing := site.open(), UPGRADE)
        assert b" 200 " in answer(used := site.open(), GET)
        monkeypatch.setattr(socket_limits, "_IDLE_SECONDS", 0.05)
        assert b" 200 " in answer(used, GET)
        assert answer(used) == answer(site.open()) == answer(site.open(), GET[:20]) == b""
        assert answer(playing, b"\x82\x81\0\0\0\0!") == b"\x82\x01!"


def test_nonsense_and_hanging_up_log_nothing_and_a_fault_of_ours_does(caplog):
    with Site() as site:
        for header in (b"\0", b"Long: " + b"x" * 8200, b"Content-Length: many"):
            assert b" 400 " in answer(site.open(), GET[:-2] + header + b"\r\n\r\n")
        for _ in range(50):
            with site.open() as line:
                line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                line.sendall(UPGRADE)
        assert b" 500 " in answer(site.open(), GET.replace(b"/", b"/fault", 1))
    errors = [record.exc_info[0] for record in caplog.records if record.levelno > logging.INFO]
    assert errors == [KeyError]


@pytest.mark.parametrize("answers", [True, False])
def test_a_request_that_lasts_as_long_as_a_stop_waits_ends_quietly(caplog, answers):
    server, began = WebServer(OperationQueue()), threading.Event()
    may_answer = asyncio.Event()

    async def slow(request):
        began.set()
        await may_answer.wait()
        return web.Response()

    async def be_busy_until_time_is_up(app):
        server.loop.call_later(0.1, time.sleep, _GRACE_SECONDS)
        server.loop.call_later(0.5, may_answer.set if answers else may_answer.clear)

    server.app.router.add_get("/", slow)
    server.app.on_shutdown.append(be_busy_until_time_is_up)
    port = server.serve(server.app, "127.0.0.1", 0, socket_limits.SocketLimits())
    with socket.create_connection(("127.0.0.1", port), timeout=60) as line:
        line.sendall(GET)
        assert began.wait(60)
        server.close()
        assert line.recv(1000).startswith(b"HTTP/1.1 200") == answers
    assert not caplog.records
