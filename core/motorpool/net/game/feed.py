"""Gathers what each client is to be sent after a tick, and hands it to the web thread."""

from __future__ import annotations

from math import ceil

from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.net.game.offers import offers_to
from motorpool.net.game.older_predictors import unpredictable_drive
from motorpool.net.game.session import Deliver, Outbound, Session, logging_errors
from motorpool.net.replication.client_view import Viewpoint
from motorpool.net.replication.crashes import CrashFeed
from motorpool.net.replication.driver_acks import acknowledgement
from motorpool.net.replication.screen_changes import ScreenFeed
from motorpool.net.replication.snapshot import SnapshotBuilder
from motorpool.protocol.frames import STATES_A_FAR_BATCH, message

# How often offers are worked out afresh. Someone on foot is waiting for them, and a driver is not.
_OFFER_SECONDS_ON_FOOT, _OFFER_SECONDS_SEATED = 0.15, 0.5
_MOST_OFFERS_A_TICK = 2
_PAGES_A_TURN, _LEAST_PAGE_ACKS_HZ = 64, 5


class Feed:
    def __init__(self, engine: Engine, deliver: Deliver) -> None:
        network = engine.settings.network
        self.snapshots = SnapshotBuilder(engine.manager, network.max_players)
        self.screens = ScreenFeed(engine.services.screens, network.view_distance)
        self._crashes = CrashFeed(engine.manager)
        self._engine, self._clock, self._deliver = engine, engine.clock, deliver
        self._states_due = self._acks_due = 0

    def send(self, sessions: dict[int, Session], players: int) -> None:
        new_kinds = self.snapshots.follow_kinds()
        self._crashes.collect()
        self._crashes.is_wanted = any(one.options.crashes for one in sessions.values())
        if not sessions:
            self.snapshots.prune()
            self.screens.collect()
            return
        engine, has_crashes = self._engine, bool(self._crashes)
        is_due = self._is_due(engine.settings.network.send_hz)
        acks_are_due = self._is_due(engine.settings.sim.state_send_rate_hz)
        self._states_due += is_due
        self._acks_due += acks_are_due
        collects = is_due or self.screens.is_urgent or any(s.outbox for s in sessions.values())
        screens = self.screens.collect() if collects else {}
        offer_ticks, page_turns = self._offer_ticks(players), self._page_turns(players)
        outbounds, is_seen = {}, False
        for number, session in sessions.items():
            player = session.player
            car = player._vehicle if player else None
            was, session.kind = session.kind, car._kind if car else None
            ack = screen = None
            if player:
                # Sessions take turns by their number, which spreads the work over the ticks.
                if session.options.offers and (
                    session.has_asked
                    or session.kind is not was
                    or (self._clock.tick + number) % offer_ticks[car is not None] == 0
                ):
                    self._offer(session, player)
                screen = screens.get(player._id)
                if car and player._seat == 0 and acks_are_due:
                    predicts = session.connected.predicts
                    is_turn = predicts != "wasm" or (self._acks_due + number) % page_turns == 0
                    if is_turn and not (predicts == 0 and unpredictable_drive(engine, session)):
                        ack = acknowledgement(engine, car, predicts)
            # Neither a message nor an acknowledgement overtakes the changes that it builds on.
            is_urgent = session.outbox or session.kind is not was or (screen and screen.add)
            viewpoint = self._viewpoint(session) if is_due or is_urgent or new_kinds else None
            is_seen |= viewpoint is not None
            hears = has_crashes and session.options.crashes
            if hears and (ear := viewpoint or self._viewpoint(session)):
                session.outbox += self._crashes.message_for(ear)
            outbounds[number] = Outbound(
                session.joined, session.outbox, viewpoint, ack, session.close_reason, screen
            )
            session.joined, session.outbox, session.has_asked = None, [], False
        far_round = self._states_due // STATES_A_FAR_BATCH
        self._deliver(self.snapshots.build(far_round) if is_seen else None, outbounds)

    def _offer_ticks(self, players: int) -> list[int]:
        """The ticks between one player's offers: on foot, and seated."""
        both = _OFFER_SECONDS_ON_FOOT, _OFFER_SECONDS_SEATED
        return [max(self._clock.ticks_in(each), players // _MOST_OFFERS_A_TICK, 1) for each in both]

    def _page_turns(self, players: int) -> int:
        """A page gets one of this many acknowledgements, as its exact state is costly to send."""
        rate = self._engine.settings.sim.state_send_rate_hz
        hz = rate if 0 < rate < self._clock.hz else self._clock.hz
        return max(min(ceil(players / _PAGES_A_TURN), int(hz / _LEAST_PAGE_ACKS_HZ)), 1)

    def _offer(self, session: Session, player: Player) -> None:
        with logging_errors("offers"):
            offers = message("offers", **offers_to(self._engine, player))
            if offers != session.offered:
                session.offered = offers
                session.outbox.insert(0, offers)

    def _is_due(self, hz: float) -> bool:
        tick, share = self._clock.tick, hz / self._clock.hz
        return hz <= 0 or int(tick * share) != int((tick - 1) * share)

    def _viewpoint(self, session: Session) -> Viewpoint | None:
        player, sim = session.player, self._engine.sim
        if player is None:
            return session.watching
        if player._vehicle is not None:
            body = sim.dynamics.arrays.bodies[player._vehicle._slot]
            return Viewpoint(body.zone, body.x, body.z)
        return Viewpoint(sim.world.zone_index(player._zone), player._position.x, player._position.z)
