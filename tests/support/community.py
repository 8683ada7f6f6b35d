"""Folders and servers that share one database."""

import asyncio
import itertools
import json
import shutil
from contextlib import ExitStack

import aiohttp

from motorpool import Server
from motorpool.common.files import shipped
from motorpool.protocol import frames
from support.plugins import write
from support.postgres import Proxy
from support.process import RunningServer, wait_until


class Community(ExitStack):
    """Each server reaches the database through its own proxy, which is in `proxies`."""

    def __init__(self, home, database):
        super().__init__()
        self.home, self.database = home, database
        self.proxies, self.servers = {}, []

    def folder(self, name, *samples, settings="", place=None):
        folder = self.home / (place or name)
        if not (folder / "motorpool.toml").exists():
            proxy = self.proxies[place or name] = Proxy(self.database.postgres.port)
            self.callback(proxy.close)
            url = self.database.url_at(proxy.port)
            write(
                folder / "motorpool.toml",
                f'[database]\nurl = "{url}"\nserver = "{name}"\n{settings}',
            )
        for sample in samples:
            source, skip = shipped("sample_plugins") / sample, shutil.ignore_patterns("tests")
            shutil.copytree(source, folder / "plugins" / sample, ignore=skip, dirs_exist_ok=True)
        return folder

    def open(self, name, *samples, **options):
        """A server in this process, which ticks only in `until`."""
        server = self.enter_context(Server(self.folder(name, *samples, **options), seed=0))
        self.servers.append(server)
        return server

    def run(self, name, *samples, arguments=(), **options):
        return self.enter_context(RunningServer(self.folder(name, *samples, **options), *arguments))

    def until(self, condition, seconds=30):
        def step():
            for server in self.servers:
                if not server._persistent.is_closed:
                    server.tick()
            return condition()

        return wait_until(step, seconds)

    def result(self, ctx, awaitable):
        """What a plugin's task gets from awaiting this."""
        results = []

        async def wait():
            try:
                results.append(await awaitable)
            except Exception as error:
                results.append(error)

        ctx.task(wait())
        (result,) = self.until(lambda: results)
        if isinstance(result, Exception):
            raise result
        return result


class Gone(Exception):
    pass


class Guest:
    """A player on a bare socket, who keeps their key. It costs far less than a whole client."""

    def __init__(self, http, name):
        self.name, self.key = name, None
        self.told, self.travel, self.bye = [], None, None
        self._http, self._socket, self._ids = http, None, itertools.count(1)

    async def join(self, address, **given):
        await self.leave()
        self.told, self.travel, self.bye = [], None, None
        try:
            self._socket = await self._http.ws_connect(f"{address}/play", max_msg_size=0)
            await self._socket.send_bytes(frames.message("hello", version=1))
        except (aiohttp.ClientError, OSError) as error:
            raise Gone from error
        return await self.request("join", name=self.name, **(given or {"key": self.key}))

    async def leave(self):
        if self._socket is not None:
            socket, self._socket = self._socket, None
            try:
                await asyncio.wait_for(socket.close(), 0.5)
            except TimeoutError:
                socket._response.close()

    async def request(self, type, **fields):
        try:
            await self._socket.send_bytes(
                frames.message(type, id=(id := next(self._ids)), **fields)
            )
        except (aiohttp.ClientError, OSError) as error:
            raise Gone from error
        return await self.read(lambda message: message["type"] == "outcome" and message["id"] == id)

    async def say(self, command):
        """What they were told while it ran."""
        before = len(self.told)
        await self.request("chat", text=f"/{command}")
        return " ".join(self.told[before:])

    async def farewell(self):
        try:
            await self.read(lambda _: False)
        except Gone:
            return self.bye

    async def read(self, is_wanted):
        while (frame := await self._socket.receive()).type is aiohttp.WSMsgType.BINARY:
            if frame.data[0] == frames.MESSAGE:
                match message := json.loads(frame.data):
                    case {"type": "joined", "key": str(key)}:
                        self.key = key
                    case {"type": "message", "text": text}:
                        self.told.append(text)
                    case {"type": "travel"}:
                        self.travel = message
                    case {"type": "bye"}:
                        self.bye = message
                if is_wanted(message):
                    return message
        raise Gone


def with_guests(scenario, *names, seconds=120):
    """Run `scenario(*guests)`, which is an async def."""

    async def run():
        async with aiohttp.ClientSession() as http, asyncio.timeout(seconds):
            guests = [Guest(http, name) for name in names]
            try:
                return await scenario(*guests)
            finally:
                for guest in guests:
                    await guest.leave()

    return asyncio.run(run())
