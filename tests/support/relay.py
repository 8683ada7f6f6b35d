"""A TCP proxy on loopback that stands for a long and uneven way to the server."""

import asyncio
import contextlib
from random import Random


async def slow_relay(port, delay, jitter):
    """Holds data back by `delay` seconds and up to `jitter` more, each way. Gives its listener."""
    random, loop = Random(7), asyncio.get_running_loop()

    async def carry(reader, writer):
        due = 0.0
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                due = max(due + 1e-6, loop.time() + delay + random.random() * jitter)
                loop.call_at(due, lambda data=data: writer.is_closing() or writer.write(data))
        loop.call_at(due + 1e-6, writer.close)

    async def relay(reader, writer):
        their_reader, their_writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(carry(reader, their_writer), carry(their_reader, writer))
        writer.close()
        their_writer.close()

    return await asyncio.start_server(relay, "127.0.0.1", 0)
