"""Clients' sessions on the server's thread: requests run before a tick, and replies go after."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import msgspec

from motorpool.assets.kind import Kind
from motorpool.common.text import printable
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.net.game import older_predictors
from motorpool.net.game.input_queue import InputQueue
from motorpool.net.game.login import Login
from motorpool.net.game.offers import offers_to
from motorpool.net.game.operations import Verdict, accepted, refused
from motorpool.net.game.player_keys import PlayerKeys
from motorpool.net.replication.client_view import Viewpoint
from motorpool.net.replication.crashes import CrashFeed
from motorpool.net.replication.driver_acks import Predictor, acknowledgements
from motorpool.net.replication.screen_changes import ScreenChanges, ScreenFeed
from motorpool.net.replication.snapshot import NetSnapshot, SnapshotBuilder
from motorpool.protocol import messages
from motorpool.protocol.codes import REPLACED, STOPPING, Reason
from motorpool.protocol.frames import Dashboard, Input, message
from motorpool_hookspecs.base import Event

log = logging.getLogger("motorpool.net")

_AHEAD_SECONDS = 2.0
# How often offers are worked out afresh. Someone on foot is waiting for them, and a driver is not.
_OFFER_SECONDS_ON_FOOT, _OFFER_SECONDS_SEATED = 0.15, 0.5
_MOST_OFFERS_A_TICK = 2
_MOST_KEPT_MESSAGES = 50


class Connected(NamedTuple):
    address: str
    predicts: Predictor
    # Whether the address is the client's own, and no proxy's or the server's.
    is_personal: bool = False


class Outbound(NamedTuple):
    """What to send one connection after a tick. With a `viewpoint`, it gets the snapshot too."""

    joined: bytes | None
    messages: list[bytes]
    viewpoint: Viewpoint | None
    ack: tuple[Dashboard, bytes] | None
    close_reason: Reason | None
    screen: ScreenChanges | None = None


Inbound = Connected | messages.Message | Input | None
Deliver = Callable[[NetSnapshot | None, dict[int, Outbound]], None]


@dataclass(eq=False)
class Session:
    connected: Connected
    inputs: InputQueue
    player: Player | None = None
    watching: Viewpoint | None = None
    close_reason: Reason | None = None
    joined: bytes | None = None
    outbox: list[bytes] = field(default_factory=list)
    kind: Kind | None = None
    options: messages.Options = field(default_factory=messages.Options)
    offered: bytes = b""
    has_asked: bool = False
    # The tick until which its player stays seated, once the connection is gone.
    held_until: int | None = None


class Sessions:
    """Every client's session. The web thread appends (connection number, item) to `inbound`.

    An item of None means that the connection has closed.
    """

    def __init__(self, engine: Engine, keys: PlayerKeys, deliver: Deliver) -> None:
        self.inbound: deque[tuple[int, Inbound]] = deque()
        self.snapshots = SnapshotBuilder(engine.manager, engine.settings.network.max_players)
        self._engine, self._clock, self._deliver = engine, engine.clock, deliver
        self._sessions: dict[int, Session] = {}
        self._playing: dict[str, Session] = {}
        self._screens = ScreenFeed(engine.services.screens, engine.settings.network.view_distance)
        self._crashes = CrashFeed(engine.manager)
        self._login = Login(
            engine,
            keys,
            self._playing.keys(),
            lambda id, reason: self._disconnect(self._playing[id], reason),
        )
        engine.before_tick.append(self._receive_all)
        engine.after_tick.append(self._send_all)
        engine.manager.pipeline.observers.append(self._observe)
        engine.manager.message_listeners.append(self._send_message)

    def close(self, reason: Reason = STOPPING) -> None:
        for session in [*self._sessions.values(), *self._held]:
            self._disconnect(session, reason)
        self._send_all()

    def _receive_all(self) -> None:
        inbound = [self.inbound.popleft() for _ in range(len(self.inbound))]
        closed = {number for number, item in inbound if item is None}
        for number, item in inbound:
            if isinstance(item, Connected):
                inputs = InputQueue(self._engine.settings.sim.input_stale_ticks)
                self._sessions[number] = Session(item, inputs)
            elif (session := self._sessions.get(number)) is None:
                continue
            elif item is None:
                self._hold_or_leave(session)
                del self._sessions[number]
            # A key that is issued to a closed connection would lock its name for good.
            elif session.close_reason is None and not (
                number in closed and isinstance(item, messages.Join)
            ):
                self._handle(session, item)
        for session in list(self._playing.values()):
            if reason := self._cannot_predict(session):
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
        for session in self._held:
            del session.outbox[:-_MOST_KEPT_MESSAGES]
            if self._clock.tick >= (session.held_until or 0) or not self._keeps_seat(session):
                self._leave(session, "disconnected")
        if players := [one.player.id for one in self._held if one.player and one.player.seat == 0]:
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

    def _cannot_predict(self, session: Session) -> Reason | None:
        if session.connected.predicts != 0 or session.player is None:
            return None
        return older_predictors.unpredictable_drive(self._engine, session.player)

    def _handle(self, session: Session, item: messages.Message | Input) -> None:
        clock = self._clock
        if isinstance(item, Input | messages.Walk):
            if session.player and item.tick <= clock.tick + clock.ticks_in(_AHEAD_SECONDS):
                session.inputs.add(item)
        elif isinstance(item, messages.Options):
            session.options = item
        elif isinstance(item, messages.Request):
            answer = refused("server_error", "The server failed. Its log says why.")
            with _logging_errors(item.type):
                answer = self._answer(session, item)
            session.outbox.append(message("outcome", id=item.id, **answer))
            session.has_asked = True

    def _answer(self, session: Session, request: messages.Request) -> Verdict:
        if isinstance(request, messages.Join | messages.Watch) and session.player:
            return refused("already_joined", "You have joined already.")
        if isinstance(request, messages.Join):
            return self._join(session, request)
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
        inputs, walks = [], []
        for id, session in self._playing.items():
            due, walk = session.inputs.take(self._clock.tick + 1)
            if due:
                inputs.append([id, *due.fields])
            if walk:
                walks.append([id, walk.x, walk.z, walk.yaw])
        if inputs or walks:
            with _logging_errors("move"):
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
        new_kinds = self.snapshots.follow_kinds()
        self._crashes.collect()
        self._crashes.is_wanted = any(one.options.crashes for one in self._sessions.values())
        if not self._sessions:
            self.snapshots.prune()
            self._screens.collect()
            return
        settings, sessions = self._engine.settings, self._sessions
        is_due = self._is_due(settings.network.send_hz)
        acks = {}
        if self._is_due(settings.sim.state_send_rate_hz):
            served = (one for one in self._playing.values() if not self._cannot_predict(one))
            predicts = {one.player: one.connected.predicts for one in served if one.player}
            acks = acknowledgements(self._engine, predicts)
        is_telling = self._screens.is_urgent or any(one.outbox for one in sessions.values())
        screens = self._screens.collect() if is_due or is_telling else {}
        outbounds = {}
        for number, session in sessions.items():
            player = session.player
            ack, car = (acks.get(player), player.vehicle) if player else (None, None)
            was, session.kind = session.kind, car.kind if car else None
            if player and session.options.offers:
                self._offer(
                    session, player, number, at_once=session.has_asked or session.kind is not was
                )
            session.has_asked = False
            screen = screens.get(player._id) if player else None
            # Neither a message nor an acknowledgement overtakes the changes that it builds on.
            is_urgent = session.outbox or session.kind is not was or (screen and screen.add)
            viewpoint = self._viewpoint(session) if is_due or is_urgent or new_kinds else None
            if self._crashes and session.options.crashes and (ear := self._viewpoint(session)):
                session.outbox += self._crashes.message_for(ear)
            outbounds[number] = Outbound(
                session.joined, session.outbox, viewpoint, ack, session.close_reason, screen
            )
            session.joined, session.outbox = None, []
        is_seen = any(outbound.viewpoint for outbound in outbounds.values())
        self._deliver(self.snapshots.build() if is_seen else None, outbounds)
        self._sessions = {number: one for number, one in sessions.items() if not one.close_reason}

    def _offer(self, session: Session, player: Player, number: int, *, at_once: bool) -> None:
        """Sessions take turns by their number, which spreads the work over the ticks."""
        seconds = _OFFER_SECONDS_SEATED if player.vehicle else _OFFER_SECONDS_ON_FOOT
        ticks = max(self._clock.ticks_in(seconds), len(self._playing) // _MOST_OFFERS_A_TICK, 1)
        if at_once or (self._clock.tick + number) % ticks == 0:
            with _logging_errors("offers"):
                offers = message("offers", **offers_to(self._engine, player))
                if offers != session.offered:
                    session.offered = offers
                    session.outbox.insert(0, offers)

    def _is_due(self, hz: float) -> bool:
        tick, share = self._clock.tick, hz / self._clock.hz
        return hz <= 0 or int(tick * share) != int((tick - 1) * share)

    def _viewpoint(self, session: Session) -> Viewpoint | None:
        if session.player is None:
            return session.watching
        x, _, z = session.player.position
        return Viewpoint(self._engine.sim.world.zone_index(session.player.zone), x, z)


def _told(text: str, color: str | None) -> bytes:
    return message("message", text=text, **({"color": color} if color else {}))


@contextmanager
def _logging_errors(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("A client's %s failed. This is a fault in motorpool.", what)
