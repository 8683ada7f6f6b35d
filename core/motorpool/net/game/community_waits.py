"""What a session waits for in a community. Each generator is run a step further in every tick."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator

from motorpool.engine.community.member import AWAY, AWAY_SECONDS, JOIN_SECONDS, STILL_HELD, Member
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.net.game.player_keys import PlayerKeys
from motorpool.net.game.session import Session
from motorpool.protocol.codes import Reason
from motorpool.protocol.frames import message
from motorpool_hookspecs.actions import TravelEvent

_AWAY, _STILL_HELD = Reason("unavailable", AWAY), Reason("unavailable", STILL_HELD)


def holding(
    member: Member, id: str, check: Callable[[], Reason | None]
) -> Generator[None, None, Reason | None]:
    """Wait until this server holds a player. Only one who passes `check` ends a visit elsewhere."""
    began, link = time.monotonic(), member.link
    # Their key or ticket may have been made a moment ago.
    has_caught_up = link.catch_up()
    while not has_caught_up():
        if time.monotonic() - began > AWAY_SECONDS:
            return _AWAY
        yield
    member.take_news()
    if reason := check():
        return reason
    while id not in member.holds:
        if time.monotonic() - began > JOIN_SECONDS:
            return _AWAY if link.is_away else _STILL_HELD
        member.holds.claim(id)
        yield
    return None


def departure(
    persistent: PersistentEngine, session: Session, event: TravelEvent
) -> Generator[None, None, None]:
    """Send a client on, once the save that lets the other server take its player is written."""
    assert persistent.member is not None
    player, address = event.player, persistent.member.addresses[event.server]
    ticket = PlayerKeys(persistent).issue_ticket(player.id, session.key)
    save, deadline = persistent.writer.submitted + 1, time.monotonic() + JOIN_SECONDS
    yield
    while persistent.writer.written < save:
        if time.monotonic() > deadline:
            kept = "Whatever you drove comes with you when you next join a server."
            session.close_reason = Reason("unavailable", f"{AWAY} {kept}")
            return
        yield
    place = {"server": event.server, "address": address, "name": player.name}
    session.outbox.append(message("travel", **place, ticket=ticket))
    where = f" at {address}" if address else ""
    session.close_reason = Reason(
        "travel", f'You have left for the server "{event.server}"{where}.'
    )
