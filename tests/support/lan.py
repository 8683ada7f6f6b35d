"""A real server on real sockets, in this process, with clients whose clock is virtual.

Time passes only when the clients and the web thread have nothing left to do. So seconds of play
take milliseconds, and a busy machine changes nothing.
"""

import asyncio
import contextlib
import functools
import json
import selectors
import time
from unittest import mock

import aiohttp

from motorpool import Server
from motorpool.admin.operations import offer_operations
from motorpool.client import connect
from motorpool.net.game.websocket import play_endpoint, socket_limits_for
from motorpool.net.http.server import WebServer
from motorpool.sim.compile import loader
from support.plugins import write
from support.relay import slow_relay
from support.yard import obj, png

PATIENCE_SECONDS = 300
HILLS = png([[(x * 7 + z * 13) % 5 * 60 for x in range(17)] for z in range(17)])
FILES = {
    "hills.png": HILLS,
    "ground.png": png([[0, 1], [1, 0]]),
    "fence.obj": obj([(20, 0, 20), (50, 0, 35), (50, 6, 35), (20, 6, 20)]),
}
TOWN = """
    [surfaces.mud]
    id = 1
    grip = 0.7
    [zones.town]
    bounds = [-120, -120, 120, 120]
    heightmap = { file = "hills.png", high = 2 }
    surfaces = "ground.png"
    mesh = "fence.obj"
    boxes = [{ center = [0, 2, -30], size = [20, 8, 4], name = "barn" }]
    [[zones.town.tracks]]
    points = [[-100, 2, -100], [100, 2, -100], [100, 2, 100], [-100, 2, 100]]
    loop = true
    [zones.island]
"""


class VirtualTime(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.now, self.webs = 0.0, []
        self._deadline = time.monotonic() + PATIENCE_SECONDS

    def select(self, timeout=None):
        if time.monotonic() > self._deadline:
            self._deadline += PATIENCE_SECONDS
            raise TimeoutError("It never happened.")
        if timeout and not super().select(0):
            for web in self.webs:
                web.wait_for(_settle())
        ready = super().select(0 if timeout is not None else 0.01)
        if timeout and not ready:
            self.now += timeout
        return ready


async def _settle():
    for _ in range(6):
        await asyncio.sleep(0)


def play(scenario):
    loader.warm_up()
    clock = VirtualTime()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time, loop.clock = lambda: clock.now, clock
    with (
        mock.patch("motorpool.net.http.rate_limits.monotonic", loop.time),
        # The web thread's clock is real, and a bare socket answers no ping while it is not read.
        mock.patch("motorpool.net.game.websocket._HEARTBEAT_SECONDS", PATIENCE_SECONDS),
        asyncio.Runner(loop_factory=lambda: loop) as runner,
    ):
        return runner.run(scenario)


def played(test):
    """Runs an `async def` test."""
    return functools.wraps(test)(lambda *args, **fixtures: play(test(*args, **fixtures)))


class Lan(contextlib.AsyncExitStack):
    """`async with Lan(folder) as lan:` ticks until the block ends. `lan.server` is the Server."""

    def __init__(self, folder, settings="", files=()):
        super().__init__()
        write(folder / "motorpool.toml", settings)
        for name, data in dict(files).items():
            (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        self.folder, self._last_tick = folder, None

    async def __aenter__(self):
        self.server = server = self.enter_context(Server(self.folder, seed=1))
        self.vehicles, self.players, self.engine = server.vehicles, server.players, server._engine
        self.web = web = WebServer(self.engine.inbox)
        self.callback(web.close)
        webs = asyncio.get_running_loop().clock.webs
        webs.append(web)
        self.callback(webs.remove, web)
        offer_operations(server._persistent)
        self.enter_context(play_endpoint(web, server._persistent))
        self.port = web.serve(
            web.app, "127.0.0.1", 0, socket_limits_for(self.engine.settings.network)
        )
        self.address = f"http://127.0.0.1:{self.port}"
        self.http = await self.enter_async_context(aiohttp.ClientSession())
        self._ticker = asyncio.create_task(self._tick())
        self.callback(self._stop_ticking)
        return self

    async def connect(self, address=None, **options):
        return await self.enter_async_context(connect(address or self.address, **options))

    async def join(self, name, *, at=None, key=None, invite=None, **options):
        if at is not None:
            self.players.leave(self.players.join(name, position=at))
        client = await self.connect(**options)
        if invite is None and (offer := self.engine.inbox.perform("invites.offer", who=name)):
            invite = offer.rpartition("#invite=")[2]
        result = await client.join(name, key=key, invite=invite)
        assert result, result
        return client

    async def drive(self, name, car, **options):
        client = await self.join(name, at=car.position, **options)
        assert await client.enter(client.world.vehicles[car.id])
        return client

    async def raw(self, name=None, revision=0, **options):
        """A bare socket. With a name, it has joined."""
        line = Raw(await self.http.ws_connect(f"{self.address}/play", max_msg_size=0, **options))
        self.push_async_callback(line.socket.close)
        if name is not None:
            await line.send("hello", version=1, revision=revision)
            await line.send("join", name=name)
            assert (await line.until("outcome"))["ok"]
        return line

    async def far_away(self, delay, jitter):
        """The address of a `slow_relay` to the server."""
        listener = await slow_relay(self.port, delay, jitter)
        self.callback(listener.close)
        return f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"

    async def freeze(self):
        """Stop after a tick that sends a batch, and let all that is on its way arrive."""
        await asyncio.sleep(0.1)
        self._last_tick = (self.engine.clock.tick // 8 + 1) * 8
        await self._ticker
        await asyncio.sleep(1)

    async def _tick(self):
        loop = asyncio.get_running_loop()
        due = loop.time()
        while self.engine.clock.tick != self._last_tick:
            due += self.engine.clock.dt
            await asyncio.sleep(due - loop.time())
            self.server.tick()

    def _stop_ticking(self):
        if not self._ticker.cancel():
            self._ticker.result()


class Raw:
    def __init__(self, socket):
        self.socket, self.frames = socket, []

    async def send(self, type, /, **fields):
        await self.socket.send_bytes(json.dumps({"type": type, **fields}).encode())

    async def until(self, type):
        """The next message of this type, or None once the socket has closed."""
        while (frame := await self.socket.receive()).type is aiohttp.WSMsgType.BINARY:
            message = json.loads(frame.data) if frame.data[:1] == b"{" else None
            self.frames.append(message or frame.data)
            if message and message["type"] == type:
                return message
        return None

    async def catch_up(self):
        """All that has come since the last call."""
        await self.send("ping")
        await self.until("pong")
        frames, self.frames = self.frames[:-1], []
        return frames


async def eventually(condition):
    while not (value := condition()):
        await asyncio.sleep(0.05)
    return value
