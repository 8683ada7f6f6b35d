"""The process's exchange with the server: the plugin's calls, and the answers to the server's."""

from __future__ import annotations

import logging
import socket
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import Any

from motorpool.common.call_gate import CallGate
from motorpool.common.errors import MotorpoolError
from motorpool.host.loading.sources import PluginSource
from motorpool.sandbox import wire
from motorpool.sandbox.channel import Channel, TooLarge
from motorpool.sandbox.child.objects import ChildObjects, kind_from
from motorpool.sandbox.child.proxies import Proxy
from motorpool.sandbox.child.stores import StoreCopies
from motorpool.sandbox.values import LEAVES, CannotCross, Encoder, TrustingDecoder
from motorpool_hookspecs.base import Draft

log = logging.getLogger("motorpool.host")

# Changes to stores go in messages of about this size.
_BATCH_BYTES = 1 << 20
# Freed when the plugin runs out of memory, so that the process can still say where.
_RESERVE_BYTES = 1 << 20
# After this many reads of one attribute, it is fetched for more and more objects at a time.
_SINGLE_READS, _WIDENING = 8, 4
_TOO_LARGE = (
    f"A sandboxed plugin can't send the server over {wire.MAX_MESSAGE_BYTES >> 20} MiB at once. "
    "Send less."
)


class Session:
    """What the plugin has read stays known until it acts, or the server calls it again."""

    def __init__(self, connection: socket.socket) -> None:
        self.gate = CallGate()
        self.objects = ChildObjects(self._copy, PluginSource("", "file", "", ""))
        self.stores = StoreCopies(self.gate, "")
        # What the server can call: on the peer, and on an object that it holds.
        self.peer: dict[str, Callable[..., Any]] = {}
        self.operations: dict[str, Callable[..., Any]] = {}
        # Each is called once, before the server runs code that may need what was borrowed.
        self.before_handover: list[Callable[[], None]] = []
        # Any thread may add to these.
        self.logs: deque[wire.Logged] = deque(maxlen=wire.MAX_LOGS * 10)
        self._decoder = TrustingDecoder(self.objects)
        self._channel = Channel(connection, lambda: None)
        self._updates: list[wire.Update] = []
        self._known: dict[tuple[int, str], wire.Value] = {}
        # The list in which each proxy came, its place there, and how many to read together next.
        self._neighbours: dict[int, tuple[list[int], int]] = {}
        self._widths: dict[str, int] = {}
        self._single_reads: dict[str, int] = {}
        self._first_width = wire.MAX_VALUES
        # For each open event: its handle, its draft, the cancel that was sent, and its fields.
        self._drafts: list[tuple[int, Draft, list[str | None], dict[str, Any]]] = []
        self._depth = 0
        self._may_call = True
        self._reserve = bytearray(_RESERVE_BYTES)

    def serve_forever(self) -> None:
        while True:
            message = self._receive()
            assert isinstance(message, wire.Call)
            self._serve(message)

    def call(
        self,
        target: int,
        name: str,
        args: tuple[Any, ...] = (),
        named: Mapping[str, Any] = {},
        *,
        acts: bool = False,
        line: str = "",
    ) -> Any:
        self._check_turn(name)
        encoder = Encoder(self.objects, limited=True)
        call = wire.Call([], target, name, encoder.each(args), encoder.fields(named), line)
        if acts:
            self._hand_over(returning=False)
            self._forget()
        node = self._request(call)
        if type(node) is wire.Items:
            self._note_neighbours(node.items)
        return self._decode(node, restoring=(target, name) == (wire.PEER, "state"))

    def read(self, name: str, proxy: Proxy) -> Any:
        self._check_turn(name)
        key = proxy._handle, name
        if key not in self._known:
            self._fetch(proxy, name)
        if type(node := self._known[key]) in LEAVES:
            return node
        if type(node) is wire.Items:
            self._note_neighbours(node.items)
        # Decoded for each read, so that a list is the reader's own.
        value = self._decode(node)
        if type(node) is wire.Error:
            raise value
        return value

    def flush_stores(self, *, returning: bool, final: bool = False) -> None:
        size = 0
        for update in self.stores.take_changes(returning=returning, final=final):
            if len(update.value or b"") > wire.MAX_STORED_BYTES:
                log.error("%s", self.stores.too_large(update))
                continue
            if size > _BATCH_BYTES:
                size = 0
                self._request(wire.Call([], wire.PEER, "flush", [], {}))
            self._updates.append(update)
            size += len(update.key) + len(update.value or b"") + 32
        if size > _BATCH_BYTES:
            self._request(wire.Call([], wire.PEER, "flush", [], {}))

    def follow_event(self, event: Any, reason: str | None) -> None:
        """Another plugin was passed an open event. Decoding it has updated its fields."""
        for _, draft, sent, fields in self._drafts:
            if fields is vars(event):
                draft.cancel_reason = sent[0] = reason

    def _check_turn(self, name: str) -> None:
        self.gate.check_thread(name)
        # An object's `__repr__` or `__del__` can run while the server only fetches something.
        if not self._may_call:
            raise MotorpoolError(f"{name} can't be used outside a call from the server.")

    def _fetch(self, proxy: Proxy, name: str) -> None:
        handle, given = proxy._handle, self.objects.given
        if handle not in self._neighbours:
            self._single_reads[name] = count = self._single_reads.get(name, 0) + 1
            if count > _SINGLE_READS:
                # It is looping over proxies that it has kept from an earlier call.
                self._note_list([each for each in given if type(given[each]) is type(proxy)])
                self._widths[name] = _SINGLE_READS * _WIDENING
        handles, place = self._neighbours.get(handle, ([handle], 0))
        width = self._widths.get(name, self._first_width)
        self._widths[name] = min(_WIDENING * width, wire.MAX_VALUES)
        targets = [each for each in handles[place : place + width] if each in given]
        answer = self._request(wire.Read([], targets, name))
        assert isinstance(answer, wire.Items)
        self._learn(zip(targets, repeat(name), answer.items))

    def _hand_over(self, *, returning: bool) -> None:
        # Here, because an object's `__del__` may use the API.
        self.objects.released.clear()
        while self.before_handover:
            self.before_handover.pop()()
        if self.stores.may_have_changes:
            self.flush_stores(returning=returning)

    def _decode(self, node: wire.Value, *, restoring: bool = False) -> Any:
        self.objects.is_restoring = restoring
        return self._decoder.decode(node)

    def _forget(self) -> None:
        """A loop that acts on each vehicle must not read all the others again each time."""
        self._known.clear()
        self._widths.clear()
        self._single_reads.clear()
        self._first_width = 1

    def _note_neighbours(self, nodes: list[wire.Value]) -> None:
        handles = [node.handle for node in nodes if type(node) is wire.Ref]
        if len(handles) > 1:
            self._note_list(handles)
            self._widths.clear()
            self._first_width = wire.MAX_VALUES

    def _note_list(self, handles: list[int]) -> None:
        self._neighbours.update((each, (handles, place)) for place, each in enumerate(handles))

    def _copy(self, ref: wire.Ref) -> Any:
        # This runs in the middle of decoding something else.
        parts = self._decoder.decode(self._request(wire.Call([], wire.PEER, "copy", [ref], {})))
        return kind_from(*parts) if ref.kind == "Kind" else self.stores.open(*parts)

    def _request(self, request: wire.Call | wire.Read) -> wire.Value:
        self._send(request)
        while isinstance(message := self._receive(), wire.Call):
            self._serve(message)
        if isinstance(message, wire.Raise):
            raise self._decode(message.error)
        assert isinstance(message, wire.Return)
        return message.value

    def _send(self, message: wire.AnyMessage) -> None:
        updates = self._updates
        for handle, draft, sent, _ in self._drafts:
            if draft.log or draft.cancel_reason != sent[0]:
                self._note_changes(handle, draft, sent)
        if self.logs:
            room = wire.MAX_LOGS - sum(type(update) is wire.Logged for update in updates)
            updates += [self.logs.popleft() for _ in range(min(len(self.logs), room))]
        message.updates = updates
        try:
            self._channel.send(message, wire.MAX_MESSAGE_BYTES)
        except TooLarge:
            raise CannotCross(_TOO_LARGE) from None
        self._updates = []

    def _note_changes(self, handle: int, draft: Draft, sent: list[str | None]) -> None:
        changes = draft.log.pop()[1] if draft.log else {}
        encoder = Encoder(self.objects, limited=True)
        for field, (_, value) in changes.items():
            self._updates.append(wire.Changed(handle, field, encoder.encode(value)))
        if draft.cancel_reason != sent[0]:
            sent[0] = reason = draft.cancel_reason
            self._updates.append(wire.Changed(handle, None, encoder.encode(str(reason)[:10_000])))

    def _receive(self) -> wire.AnyMessage:
        message = self._channel.receive()
        for update in message.updates:
            if isinstance(update, wire.Released):
                self.objects.release(update.handles)
            elif isinstance(update, wire.Stored):
                self.stores.apply(update)
            elif isinstance(update, wire.Told):
                self.peer[update.name](*self._decode(wire.Items("list", update.args)))
        return message

    def _serve(self, call: wire.Call) -> None:
        if self._depth:
            self._forget()
        self._first_width = wire.MAX_VALUES
        self._depth += 1
        outer, might_call = len(self._drafts), self._may_call
        self._may_call = call.target != wire.PEER
        try:
            try:
                self.objects.is_restoring = call.target == wire.PEER
                args = self._decoder.each(call.args)
                named = self._decoder.fields(call.named) if call.named else {}
                self._learn(call.known)
                for handle, changeable, reason in call.drafts:
                    self._open(handle, changeable, reason)
                if call.target == wire.PEER:
                    value = self.peer[call.name](*args)
                else:
                    target = self.objects.held_as(call.target)
                    value = self.operations[call.name](target, args, named)
                # The encoder holds the objects that the reply names, so the sweep spares them.
                encoder = None if value is None else Encoder(self.objects, limited=True)
                self._reply(call, wire.Return([], encoder.encode(value) if encoder else None))
            except BaseException as error:
                if fatal := isinstance(error, MemoryError):
                    self._reserve = bytearray()
                encoder = Encoder(self.objects, limited=True)
                self._reply(call, wire.Raise([], self.objects.encode_error(error, encoder), fatal))
        finally:
            while len(self._drafts) > outer:
                fields = self._drafts.pop()[3]
                if fields.pop("_draft").cancel_reason is not None:
                    fields["_cancelled"] = True
            self._depth -= 1
            self._may_call = might_call
            self._forget()
        if not self._depth:
            self._neighbours.clear()

    def _learn(self, attributes: Iterable[tuple[int, str, wire.Value]]) -> None:
        for handle, name, node in attributes:
            self._known[handle, name] = node
            # The server now counts its objects as given, so they must be released one day.
            if type(node) is wire.Ref or type(node) is wire.Items:
                self._decode(node)

    def _reply(self, call: wire.Call, reply: wire.AnyMessage) -> None:
        if call.target != wire.PEER:
            self._hand_over(returning=True)
            if self._depth == 1 and (unused := self.objects.sweep(self.stores)):
                self._updates.append(wire.Released(unused))
        self._send(reply)

    def _open(self, handle: int, changeable: list[str], reason: str | None) -> None:
        event = self.objects.given[handle]
        if "_draft" in (fields := event.__dict__):
            return
        checks = getattr(type(event), "_checks", None)
        checks = checks or {name: (lambda value, label: value, name) for name in changeable}
        draft = Draft(fields, checks)
        draft.cancel_reason, fields["_draft"] = reason, draft
        self._drafts.append((handle, draft, [reason], fields))
