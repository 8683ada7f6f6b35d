"""The program of a sandboxed plugin's process. The kernel has confined it before this runs."""

from __future__ import annotations

import logging
import socket
import sys
from contextlib import suppress
from typing import Annotated, Any

import msgspec

import motorpool
from motorpool.common.errors import FileError
from motorpool.confinement.extra_socket import accept_socket
from motorpool.host.diagnostics.added_hooks import idle_handlers
from motorpool.host.diagnostics.unreachable_handlers import unreachable_handlers
from motorpool.host.loading.find_handlers import (
    PluginMistakes,
    entry_object,
    members_of,
    members_of_modules,
)
from motorpool.host.loading.importer import PluginPackage
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import PluginSlot, PluginVersion
from motorpool.sandbox.channel import Closed
from motorpool.sandbox.child.context import LocalContext
from motorpool.sandbox.child.members import describe_members
from motorpool.sandbox.child.objects import event_class
from motorpool.sandbox.child.operations import Operations
from motorpool.sandbox.child.proxies import proxy_classes
from motorpool.sandbox.child.session import Session
from motorpool.sandbox.child.snapshots import Snapshots
from motorpool.sandbox.child.stores import StoreCopies
from motorpool.sandbox.child.threads import LogForwarder, Threads
from motorpool.sandbox.values import needs_trust

# A plugin may name these in annotations. The real ones would import the whole simulation.
_IN_THE_SERVER = (
    *("Block", "VehicleBase", "Subscription", "Server"),
    *("GroundQuery", "HandlingQuery", "SweepQuery"),
)
# So that a busy thread of the plugin's doesn't keep the server waiting for 5 ms at each call.
_SWITCH_SECONDS = 0.0005


class Program:
    def __init__(self, connection: socket.socket) -> None:
        self._signals = accept_socket(connection)
        self.session = session = Session(connection)
        self._operations = Operations(session.objects)
        session.operations = self._operations.by_name
        session.peer = {
            "prepare": self._prepare,
            "run_import": self._run_import,
            "attach": self._operations.attach,
            "flush": lambda: None,
            "import_numpy": lambda: __import__("numpy") and None,
            "close": self._close,
        }

    def _prepare(
        self, specs: dict[str, Any], code: bytes, requires: dict[str, list[str]], level: int
    ) -> None:
        """`code` is the plugin's source, and then that of each plugin which it may import."""
        session, self._requires = self.session, requires
        source, *self._others = msgspec.msgpack.decode(code, type=list[PluginSource])
        slot = PluginSlot(source)
        load = PluginVersion(slot, source, slot.manifest)
        load.live = True
        session.objects.source, session.stores = source, StoreCopies(session.gate, source.name)
        self._threads = threads = Threads(session, self._signals, load)
        self._local = local = LocalContext(session, threads, source.name)
        session.objects.classes = classes = proxy_classes(specs, session)
        local.install(classes)
        session.peer |= {
            "follow_event": session.follow_event,
            "player_left": session.stores.player_left,
            "set_config": local.set_config,
            "copy_state": local.copy_state,
            "merge_state": local.merge_state,
            "start_job": threads.start_job,
            "drop_job": threads.drop_job,
            "take_results": threads.take_results,
        }
        _export(classes, source.name)
        logging.root.addHandler(LogForwarder(session, threads))
        logging.getLogger("motorpool").setLevel(level)

    def _run_import(self, hooks: list[str], plugins: list[str]) -> dict[str, Any]:
        self.session.objects.other_plugins = plugins
        source, packages = self.session.objects.source, dict[str, PluginPackage]()
        for each in (*self._others, source):
            required = {name: packages[name] for name in self._requires[each.name]}
            packages[each.name] = package = PluginPackage(each, required, sandboxed=True)
            package.install()
        self._local.package = package
        self.session.peer |= Snapshots(self.session, self._local, self._threads, packages).by_name
        for call, what in (("on_step", "A step callback"), ("add_seam", "A seam")):
            if found := package.search(rf"(?m)^[^#\n]*\bctx\.{call}\("):
                raise FileError(found[0], str(needs_trust(source.name, what)), found[1])
        root = package.run()
        members = list(members_of_modules(package))
        if source.entry_attr:
            members += members_of(entry_object(root, source))
        if mistakes := list(map(str, unreachable_handlers(package))):
            raise PluginMistakes("\n".join(mistakes))
        warnings = list(map(str, idle_handlers(package)))[:50]
        return {"members": describe_members(package, members, hooks), "warnings": warnings}

    def _close(self) -> None:
        self._threads.close()
        self.session.flush_stores(returning=True, final=True)


def _export(classes: dict[str, Any], plugin: str) -> None:
    """Have `from motorpool import Vehicle` give the proxy's class."""

    def refuse(cls: type) -> None:
        raise needs_trust(plugin, "A controller")

    names, player = vars(motorpool), classes["Player"]
    names.update({name: classes[name] for name in dir(motorpool) if name in classes})
    names.update({name: type(name, (), {"__init_subclass__": refuse}) for name in _IN_THE_SERVER})
    names["AreaEvent"] = event_class("AreaEvent")
    names["ExactPlayer"] = Annotated[player, "exact"]


def main(connection: socket.socket) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    with suppress(Closed):
        Program(connection).session.serve_forever()
