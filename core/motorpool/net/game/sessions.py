"""Clients' sessions on the server's thread: who is playing, and their requests before a tick."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import msgspec

from motorpool.common.text import printable
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.net.game import older_predictors
from motorpool.net.game.community_waits import departure
from motorpool.net.game.feed import Feed
from motorpool.net.game.input_queue import InputQueue
from motorpool.net.game.login import Login
from motorpool.net.game.operations import Verdict, accepted, refused
from motorpool.net.game.player_keys import PlayerKeys
from motorpool.net.game.session import Connected, Deliver, Inbound, Session, logging_errors
from motorpool.net.replication.client_view import Viewpoint
from motorpool.protocol import messages
from motorpool.protocol.codes import REPLACED, STOPPING, Reason
from motorpool.protocol.frames import Input, message
from motorpool_hookspecs.actions import TravelEvent
from motorpool_hookspecs.base import Event

log = logging.getLogger("motorpool.net")

_AHEAD_SECONDS = 2.0
_MOVES = (Input, messages.Walk)
_MOST_KEPT_MESSAGES = 50
_ENDED = object()


class Sessions:
    """Every client's session. The web thread appends (connection number, item) to `inbound`.

    An item of None means that the connection has closed.
    """

    def __init__(self, persistent: PersistentEngine, deliver: Deliver) -> None:
        self._persistent, engine = persistent, persistent.engine
        self.inbound: deque[tuple[int, Inbound]] = deque()
        self._feed = Feed(engine, deliver)
        self.snapshots, self._screens = self._feed.snapshots, self._feed.screens
        self._engine, self._clock = engine, engine.clock
        self._sessions: dict[int, Session] = {}
        self._playing: dict[str, Session] = {}
        # Those that wait for the community, to join or to leave for another server.
        self._waiting: dict[Session, Iterator[None]] = {}
        self._login = Login(
            engine,
            PlayerKeys(persistent),
            self._playing.keys(),
            lambda id, reason: self._disconnect(self._playing[id], reason),
        )
        engine.before_tick.append(self._receive_all)
        engine.after_tick.append(self._send_all)
        engine.manager.pipeline.observers.append(self._observe)
        engine.manager.message_listeners.append(self._send_message)
        if persistent.member is not None:
            persistent.member.holds.on_evict.append(self._evict)
            engine.manager.pipeline.followers["after_travel"].append(self._follow_travel)

    def close(self, reason: Reason = STOPPING) -> None:
        for session in [*self._sessions.values(), *self._held]:
            self._disconnect(session, reason)
        self._send_all()

    def _receive_all(self) -> None:
        inbound = [self.inbound.popleft() for _ in range(len(self.inbound))]
        closed = {number for number, item in inbound if item is None}
        horizon = self._clock.tick + self._clock.ticks_in(_AHEAD_SECONDS)
        for number, item in inbound:
            if isinstance(item, _MOVES):
                session = self._sessions.get(number)
                if session and session.player and item.tick <= horizon:
                    session.inputs.add(item)
            elif isinstance(item, Connected):
                inputs = InputQueue(self._engine.settings.sim.input_stale_ticks)
                self._sessions[number] = Session(item, inputs)
            elif (session := self._sessions.get(number)) is None:
                continue
            elif item is None:
                self._hold_or_leave(session)
                self._waiting.pop(session, None)
                del self._sessions[number]
            # A key that is issued to a closed connection would lock its name for good.
            elif session.close_reason is None and not (
                number in closed and isinstance(item, messages.Join)
            ):
                self._handle(session, item)
        for session in list(self._waiting):
            self._go_on(session)
        for session in [one for one in self._playing.values() if one.connected.predicts == 0]:
            if reason := older_predictors.unpredictable_drive(self._engine, session):
                self._disconnect(session, reason)
        self._follow_held_seats()
        self._move()

    @property
    def _held(self) -> list[Session]:
        return [session for session in self._playing.values() if session.held_until is not None]

    def _keeps_seat(self, session: Session) -> bool:
        is_seated = session.player is not None and session.player.vehicle is not None
        seconds = self._engine.settings.network.keep_seat_seconds
        return is_seated and session.options.keep_seat and seconds > 0

    def _hold_or_leave(self, session: Session) -> None:
        if session.player is None or not self._keeps_seat(session):
            self._leave(session, "disconnected")
            return
        seconds = self._engine.settings.network.keep_seat_seconds
        session.held_until = self._clock.tick + self._clock.ticks_in(seconds)
        session.inputs.clear()
        session.outbox.clear()
        self._screens.disconnect(session.player)

    def _follow_held_seats(self) -> None:
        for session in (held := self._held):
            del session.outbox[:-_MOST_KEPT_MESSAGES]
            if self._clock.tick >= (session.held_until or 0) or not self._keeps_seat(session):
                self._leave(session, "disconnected")
        if players := [one.player.id for one in held if one.player and one.player.seat == 0]:
            self._perform("client.halt", players=players)

    def _resume(self, session: Session, id: str) -> bool:
        """Hand a seated player to `session`. From another address, they must pass `before_join`."""
        old = self._playing[id]
        is_alike = session.options.keep_seat and session.connected.address == old.connected.address
        if not (is_alike and self._keeps_seat(old)) or self._engine.services.rules.kept_out(id):
            return False
        if old.held_until is not None:
            session.outbox += old.outbox
        session.player, old.player, old.close_reason = old.player, None, REPLACED
        self._perform("client.resume", player=id)
        return True

    def _handle(self, session: Session, item: messages.Message) -> None:
        if isinstance(item, messages.Options):
            session.options = item
        elif isinstance(item, messages.Join) and not (session.player or session in self._waiting):
            self._waiting[session] = self._joining(session, item)
            self._go_on(session)
        elif isinstance(item, messages.Request):
            with self._replying(session, item) as answer:
                answer |= self._answer(session, item)

    @contextmanager
    def _replying(self, session: Session, request: messages.Request) -> Iterator[Verdict]:
        answer = refused("server_error", "The server failed. Its log says why.")
        with logging_errors(request.type):
            yield answer
        session.outbox.append(message("outcome", id=request.id, **answer))
        session.has_asked = True

    def _go_on(self, session: Session) -> None:
        if session.close_reason or next(self._waiting[session], _ENDED) is _ENDED:
            del self._waiting[session]

    def _joining(self, session: Session, request: messages.Join) -> Iterator[None]:
        with self._replying(session, request) as answer:
            reason, address = None, session.connected.address
            if member := self._persistent.member:
                reason = yield from self._login.wait_for(member, request, address)
            answer |= refused(*reason) if reason else self._join(session, request)

    def _evict(self, id: str) -> None:
        if session := self._playing.get(id):
            self._disconnect(session, REPLACED)

    def _follow_travel(self, event: TravelEvent) -> None:
        if (session := self._playing.get(event.player.id)) and session.held_until is None:
            session.is_travelling = True
            self._waiting[session] = departure(self._persistent, session, event)
            self._go_on(session)

    def _answer(self, session: Session, request: messages.Request) -> Verdict:
        if isinstance(request, messages.Join | messages.Watch) and session.player:
            return refused("already_joined", "You have joined already.")
        if isinstance(request, messages.Join):
            return refused("too_fast", "Wait for the answer to your last request.")
        if isinstance(request, messages.Watch):
            return self._watch(session, request)
        if session.player is None:
            return refused("not_joined", "Join first.")
        if session.connected.predicts == 0:
            engine, player = self._engine, session.player
            if reason := older_predictors.unpredictable_request(engine, player, request):
                return refused(*reason)
            request = older_predictors.with_whole_hash(engine, request)
        plain = msgspec.to_builtins(request)
        del plain["id"]
        arguments = {"player": session.player.id, "request": plain}
        if isinstance(request, messages.Answer):
            answers = self._engine.services.answers
            arguments["shown"] = answers.describe(session.player, request.element)
        answer: Verdict = self._perform("client.act", **arguments)
        return answer

    def _join(self, session: Session, request: messages.Join) -> Verdict:
        address, _, is_personal = session.connected
        hashed = self._login.keys.hash_of_address(address) if is_personal else None
        resume = partial(self._resume, session)
        answer, player, key = self._login.admit(request, address, hashed, resume)
        if player is None:
            return answer
        session.joined = message("joined", player=player.id, name=player.name, key=key)
        session.key = key or request.key or ""
        place = f"the address #{hashed}" if hashed else "this machine or a proxy"
        if session.player:
            log.info("%s is back in their seat.", player.name)
        else:
            log.info("%s joined from %s.", player.name, place)
            # Plugins may have greeted them, or sent them away, as they came in.
            session.outbox += [_told(*each) for each in player._messages]
        if player.online:
            session.player, session.watching, self._playing[player.id] = player, None, session
            self._screens.connect(player)
        else:
            session.close_reason = Reason("kicked", "You were sent away.")
        return answer

    def _watch(self, session: Session, request: messages.Watch) -> Verdict:
        zones = self._engine.sim.world.zone_names
        if request.zone not in (None, *zones):
            return refused("unknown_zone", f"There is no such zone. There are: {', '.join(zones)}.")
        others = sum(bool(one.watching) for one in self._sessions.values() if one is not session)
        if others >= self._engine.settings.network.max_watchers:
            return refused("full", "There is no room for another watcher.")
        session.watching = Viewpoint(zones.index(request.zone or zones[0]), request.x, request.z)
        return accepted()

    def _move(self) -> None:
        inputs, walks, tick = [], [], self._clock.tick + 1
        for id, session in self._playing.items():
            due, walk = session.inputs.take(tick)
            if due:
                inputs.append([id, *due.fields])
            if walk:
                walks.append([id, walk.x, walk.z, walk.yaw])
        if inputs or walks:
            with logging_errors("move"):
                self._perform("client.move", inputs=inputs, walks=walks)

    def _disconnect(self, session: Session, reason: Reason) -> None:
        session.close_reason = session.close_reason or reason
        self._leave(session, reason.text)

    def _leave(self, session: Session, reason: str) -> None:
        if session.player is not None:
            self._perform("client.leave", player=session.player.id, reason=reason)

    def _perform(self, operation: str, **arguments: Any) -> Any:
        return self._engine.inbox.perform(operation, **arguments)

    def _observe(self, hook: str, event: Event) -> None:
        if not (self._sessions or self._playing):
            return
        fields = vars(event)
        self.snapshots.add_event(hook, event)
        if hook == "on_leave" and (session := self._playing.pop(fields["player"].id, None)):
            session.player = None
            self._screens.disconnect(fields["player"])
            if not session.is_travelling:
                session.close_reason = session.close_reason or Reason("kicked", fields["reason"])
            self._log_leaving(fields["player"].name, printable(fields["reason"]))
        elif hook == "after_chat":
            player = fields["player"]
            chat = message("chat", player=player.id, name=player.name, text=fields["text"])
            for session in self._sessions.values():
                if session.player or session.watching:
                    session.outbox.append(chat)

    def _log_leaving(self, name: str, reason: str) -> None:
        """`kick` logs for itself, as it knows who asked."""
        if site := self._engine.host.guard.budget.running:
            log.info("%s was sent away by the plugin %s: %s", name, site.load.name, reason)
        elif self._engine.inbox.changing == "client.leave":
            log.info("%s left: %s", name, reason)

    def _send_message(self, player: Player, text: str, color: str | None) -> None:
        if session := self._playing.get(player.id):
            session.outbox.append(_told(text, color))

    def _send_all(self) -> None:
        self._feed.send(self._sessions, len(self._playing))
        self._sessions = {n: one for n, one in self._sessions.items() if not one.close_reason}


def _told(text: str, color: str | None) -> bytes:
    return message("message", text=text, **({"color": color} if color else {}))
