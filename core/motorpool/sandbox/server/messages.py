"""What the messages of one plugin's process mean to the server."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from motorpool.common.text import printable
from motorpool.host.diagnostics.error_messages import report_of
from motorpool.host.guard.guard import Attempt
from motorpool.host.guard.time_budget import PluginTimeout
from motorpool.host.loading.importer import logger_of
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Entity, Player, Vehicle
from motorpool.plugin_api.context import Context
from motorpool.plugin_api.protection import Harm
from motorpool.plugin_api.store.store import Store
from motorpool.sandbox import wire
from motorpool.sandbox.channel import BadMessage
from motorpool.sandbox.server import requests
from motorpool.sandbox.server.connection import OutOfMemory
from motorpool.sandbox.server.objects import ServerObjects
from motorpool.sandbox.server.rules import Caller
from motorpool.sandbox.server.stores import StoreCopies
from motorpool.sandbox.values import Decoder, Encoder
from motorpool_hookspecs.base import ActionEvent

# By class, the attributes that one of the plugin's functions has read, each with its reader.
Reads = dict[type, dict[str, Callable[[Any], Any]]]

_READ_AHEAD = (Vehicle, Player, Entity, Harm)
_MAX_OBJECTS_AHEAD, _MAX_READS_AHEAD = 16, 12
_NOTHING = Attempt()


class Messages:
    """Builds the calls to a process, answers its own, and applies its updates."""

    def __init__(self, load: PluginVersion, caller: Caller, objects: ServerObjects) -> None:
        self.objects = objects
        self.updates: list[wire.Update] = []
        self.calling_from = ""
        # Set once the plugin is imported, and has a scope.
        self.stores: StoreCopies | None = None
        self.writes = 0
        self.peer: Mapping[str, Callable[..., Any]] = {}
        # For each call under way: the ids of its open events, and what its function reads.
        self.calls: list[tuple[set[int], Reads]] = []
        # Called before the process is first sent an array.
        self.before_array: Callable[[], object] | None = None
        self._load, self._caller = load, caller

    def encoder(self) -> Encoder:
        return Encoder(self.objects, limited=False)

    def call(
        self, target: int, name: str, args: Sequence[Any], named: Mapping[str, Any], reads: Reads
    ) -> tuple[wire.Call, set[int]]:
        """A call, with the values that the function is likely to read, and its open events."""
        encoder = self.encoder()
        call = wire.Call([], target, name, encoder.each(args), encoder.fields(named))
        events = set()
        # The list grows as attributes are encoded, so `vehicle.owner.name` is read ahead too.
        for count, obj in enumerate(encoder.objects):
            if count == _MAX_OBJECTS_AHEAD:
                break
            if readers := reads.get(type(obj)):
                handle = self.objects.handle_of(obj)
                for attribute, read in readers.items():
                    try:
                        call.known.append((handle, attribute, encoder.encode(read(obj))))
                    except Exception:
                        continue  # The plugin gets the error if it does read it.
            elif isinstance(obj, ActionEvent) and (draft := obj.__dict__.get("_draft")):
                events.add(id(obj))
                handle = self.objects.handle_of(obj)
                call.drafts.append((handle, list(draft.checks), draft.cancel_reason))
        return call, events

    def tell(self, name: str, *args: Any) -> None:
        self.updates.append(wire.Told(name, self.encoder().each(args)))

    def take_updates(self) -> list[wire.Update]:
        updates, self.updates = self.updates, []
        if self.stores is not None and self.stores.touched:
            updates += self.stores.take_updates()
        if self.objects.dropped and (unused := self.objects.take_unused()):
            updates.append(wire.Released(unused))
        return updates

    def apply(self, updates: list[wire.Update]) -> None:
        decoder, logs = Decoder(self.objects), 0
        for count, update in enumerate(updates):
            if count:
                self.objects.check_time()
            if type(update) is wire.Changed:
                self._change(update, decoder.decode(update.value))
            elif type(update) is wire.Stored and self.stores is not None:
                self.stores.write(update)
                self.writes += 1
            elif type(update) is wire.Released:
                for obj in map(self.objects.release, update.handles):
                    if type(obj) is Store and self.stores is not None:
                        self.stores.release(obj)
            elif type(update) is wire.Logged and (logs := logs + 1) <= wire.MAX_LOGS:
                first, _, rest = printable(update.text, multiline=True).partition("\n")
                logger_of(self._load.name).log(update.level, "%s", first, extra={"details": rest})
            else:
                raise BadMessage("it holds an update that no plugin may send")

    def answer(self, request: wire.Call | wire.Read, *, may_act: bool) -> wire.AnyMessage:
        is_copy = type(request) is wire.Call and (request.target, request.name) == (0, "copy")
        if not (may_act or is_copy):
            raise BadMessage("it uses the API out of its turn")
        if isinstance(request, wire.Read):
            return wire.Return([], wire.Items("list", self._read(request)))
        decoder = Decoder(self.objects)
        args, named = decoder.each(request.args), decoder.fields(request.named)
        self.calling_from = request.line
        try:
            if request.target != wire.PEER:
                obj = self.objects.get(request.target)
                value = requests.call(self._caller, obj, request.name, args, named)
            elif request.name in self.peer:
                value = self.peer[request.name](*args)
            else:
                raise BadMessage(f"it calls {request.name!r}, which is no part of the API")
            node = self.encoder().encode(value)
        except (BadMessage, PluginTimeout, KeyboardInterrupt):
            raise
        except BaseException as error:
            return wire.Raise([], self.objects.encode_error(error, self.encoder()))
        finally:
            for each in (*args, *named.values()):
                if isinstance(each, ActionEvent) and (draft := vars(each).get("_draft")):
                    self.tell("follow_event", each, draft.cancel_reason)
        if type(node) is wire.Array and (prepare := self.before_array) is not None:
            self.before_array = None
            prepare()
        return wire.Return([], node)

    def result_of(self, reply: wire.Return | wire.Raise) -> Attempt:
        if type(reply) is wire.Return and reply.value is None:
            return _NOTHING
        decoder = Decoder(self.objects)
        if isinstance(reply, wire.Return):
            return Attempt(decoder.decode(reply.value))
        error = decoder.decode(reply.error)
        if reply.is_fatal and (report := report_of(error)) and (terms := self._load.sandbox):
            place = report.problem.partition(": ")[0]
            raise OutOfMemory(
                f"{place}: its process ran out of memory. It may use {terms.memory_mb} MB, which "
                "is sandbox_memory_mb in motorpool.toml."
            )
        return Attempt(None, error)

    def _read(self, request: wire.Read) -> list[wire.Value]:
        values: list[wire.Value] = []
        name, encoder = request.name, self.encoder()
        for count, obj in enumerate(map(self.objects.get, request.targets), 1):
            if count % 256 == 0:
                self.objects.check_time()
            read = requests.reader(self._caller, type(obj), name)
            try:
                values.append(encoder.encode(read(obj)))
            except BadMessage:
                raise
            except Exception as error:
                encoder = self.encoder()
                values.append(self.objects.encode_error(error, encoder))
            if count == 1 and (type(obj) in _READ_AHEAD or (type(obj), name) == (Context, "now")):
                with suppress(IndexError):
                    readers = self.calls[-1][1].setdefault(type(obj), {})
                    if len(readers) < _MAX_READS_AHEAD:
                        readers[name] = read
        return values

    def _change(self, update: wire.Changed, value: Any) -> None:
        event = self.objects.get(update.event)
        for events, _ in self.calls:
            if id(event) in events:
                break
        else:
            raise BadMessage("it changes an event that is not its to change")
        if update.field is None:
            event.cancel(value)
        else:
            setattr(event, update.field, value)
