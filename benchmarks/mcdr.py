"""MCDReforged, a plugin host for Minecraft servers, as a peer for `dispatch.py`."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcdreforged import LiteralEvent
from mcdreforged.mcdr_server import MCDReforgedServer
from mcdreforged.mcdr_server_args import MCDReforgedServerArgs

PLUGIN = """
PLUGIN_METADATA = {{"id": "{kind}_{number}", "version": "1.0.0"}}

def on_load(server, old):
    for count in {counts}:
        if {number} < count:
            server.register_event_listener(f"{kind}_{{count}}", before_damage)

def before_damage(server, event):
    {body}
"""


class Peer:
    """Its real plugin manager and executor thread. Nothing that uses a network is started."""

    def __init__(self, server: MCDReforgedServer) -> None:
        self._server = server

    def dispatcher(self, kind: str, count: int) -> Callable[[Any], object]:
        """Its cheapest policy: listeners are called in place, and no task is queued."""
        manager, name = self._server.plugin_manager, LiteralEvent(f"{kind}_{count}")
        assert len(list(manager.registry_storage.get_event_listeners(name.id))) == count
        policy = manager.DispatchEventPolicy.directly_invoke
        return lambda event: manager.dispatch_event(name, (event,), dispatch_policy=policy)

    def on_its_thread(self, work: Callable[[], float]) -> float:
        return self._server.task_executor.submit(work).result()


@contextlib.contextmanager
def running(bodies: dict[str, str], counts: tuple[int, ...]) -> Iterator[Peer]:
    """It can be started only once in a process."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, contextlib.chdir(folder):
        logging.disable(logging.WARNING)
        server = MCDReforgedServer(MCDReforgedServerArgs(auto_init=True, no_server_start=True))
        for (kind, body), number in product(bodies.items(), range(max(counts))):
            code = PLUGIN.format(kind=kind, number=number, counts=counts, body=body)
            Path("plugins", f"{kind}_{number}.py").write_text(code)
        server.task_executor.start()
        try:
            server.plugin_manager.refresh_all_plugins().result()
            yield Peer(server)
        finally:
            server.task_executor.soft_stop()
            logging.disable(logging.NOTSET)
