"""Runs aiohttp on the web thread, which talks to the server's thread only through queues."""

from __future__ import annotations

import asyncio
import errno
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from aiohttp import web

from motorpool.common.advice import for_console
from motorpool.common.errors import MotorpoolError
from motorpool.engine.operation_queue import OperationQueue
from motorpool.net.http.listener import Listener
from motorpool.net.http.socket_limits import SocketLimiter, SocketLimits, log
from motorpool.server_dir.settings import address_of as address_of

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    # It reads a client's input in half the time that asyncio's own loop takes.
    from uvloop import new_event_loop

T = TypeVar("T")

_GRACE_SECONDS = 1.0
# aiohttp raises if a request ends just as its own time is up, so `_close` ends them well before.
_AIOHTTP_SECONDS = 5.0


class WebServer:
    """The web thread and its HTTP ports. Add routes to `app` before calling `serve`."""

    def __init__(self, inbox: OperationQueue) -> None:
        self.app = web.Application()
        # Where a browser finds `app`, once it is served.
        self.address = ""
        self.loop = new_event_loop()
        self._inbox = inbox
        inbox.register("web.address", lambda: self.address, changes=False)
        self._has_post = threading.Event()
        self._runners: list[web.AppRunner] = []
        self._listeners: list[Listener] = []
        self._thread = threading.Thread(
            target=self.loop.run_forever, name="motorpool-web", daemon=True
        )
        self._thread.start()

    @property
    def listening_sockets(self) -> list[int]:
        """The file descriptors of the first port that was served, which is the game's."""
        return [each.fileno() for each in self._listeners[0].sockets]

    async def ask(self, operation: str, /, **arguments: Any) -> Any:
        """From the web thread: have the server run an operation between ticks."""
        return await asyncio.wrap_future(self._inbox.submit(operation, **arguments))

    async def execute(self, line: str) -> str:
        """From the web thread: an RCON command's reply, or else why it failed."""
        try:
            reply: str = await self.ask("exec", line=line, via="rcon")
        except Exception as error:
            reply = failure_text(error)
        return for_console(reply)

    def post(self, function: Callable[..., object], *arguments: Any) -> None:
        """From the server's thread: have the web thread call `function`, and don't wait."""
        if not self.loop.is_closed():
            self.loop.call_soon_threadsafe(function, *arguments)
            self._has_post.set()

    def pause(self, seconds: float) -> None:
        """From the web thread: do nothing at all for this long, or until something is posted."""
        self._has_post.wait(seconds)
        self._has_post.clear()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """From the server's thread, while it starts or stops: run `work` on the web thread."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def serve(self, app: web.Application, host: str, port: int, limits: SocketLimits) -> int:
        """Start listening, and return the port. Port 0 picks a free one.

        On a port that is served already, `app` takes over for all new sockets.
        """
        try:
            return self.wait_for(self._serve(app, host, port, limits))
        except (OSError, UnicodeError) as error:
            raise cannot_listen(host, port, error, "Pass --port, or change [server]") from None

    def close(self) -> None:
        self.wait_for(self._close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _serve(self, app: web.Application, host: str, port: int, limits: SocketLimits) -> int:
        limiter = SocketLimiter(app, limits)
        # No body is inflated, since a small one could stand for any size.
        runner = web.AppRunner(
            app,
            shutdown_timeout=_AIOHTTP_SECONDS,
            access_log=None,
            logger=log,
            auto_decompress=False,
        )
        await runner.setup()
        self._runners.append(runner)
        assert runner.server is not None
        protocol_for = partial(limiter.protocol_for, runner.server)
        for listener in self._listeners:
            if port and listener.port == port:
                listener.protocol_for = protocol_for
                return port
        listener = Listener(limits.sockets, limits.share_of_descriptors, protocol_for)
        self._listeners.append(listener)
        await listener.open(host, port)
        return listener.port

    async def _close(self) -> None:
        for listener in self._listeners:
            listener.close()
        busy = _other_tasks()
        cleanup = asyncio.gather(*(runner.cleanup() for runner in self._runners))
        await asyncio.wait([cleanup], timeout=_GRACE_SECONDS)
        await _cancel(busy)
        await cleanup
        await _cancel(_other_tasks())


def _other_tasks() -> set[asyncio.Task[Any]]:
    return asyncio.all_tasks() - {asyncio.current_task()}


async def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def failure_text(error: Exception) -> str:
    """What to tell whoever asked for an operation that raised."""
    known = isinstance(error, MotorpoolError)
    return str(error) if known else f"The server failed with {error!r}. Its log says more."


def cannot_listen(host: str, port: int, error: Exception, fix: str) -> MotorpoolError:
    number = getattr(error, "errno", None) or 0
    cause = os.strerror(number) if number > 0 else "that host is unknown"
    if number == errno.EADDRINUSE:
        cause = "another program is using that port"
    return MotorpoolError(f"Can't listen on {host}, port {port}: {cause}. {fix} in motorpool.toml.")
