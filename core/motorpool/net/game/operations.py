"""The operations through which clients change the world. A replay runs them with no socket."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import ORIGIN
from motorpool.engine.engine import Engine
from motorpool.manager.action_pipeline import Refused
from motorpool.manager.rules.walking import start_position, walk
from motorpool.net.game.held_seats import halt, resume
from motorpool.net.game.request_handlers import handle_request
from motorpool.net.replication.broadcast_events import fields_for_clients
from motorpool.protocol.codes import Code
from motorpool.protocol.frames import AXIS_SCALE
from motorpool.protocol.messages import AnyMessage
from motorpool_hookspecs.outcome import Outcome

Verdict = dict[str, Any]


def offer_client_operations(engine: Engine) -> None:
    """Register the `client.*` operations. Callers check keys, passwords and rate limits first."""
    for operation in (_join, _leave, _act, _move, halt, resume):
        name = operation.__name__.lstrip("_")
        engine.inbox.register(f"client.{name}", partial(operation, engine))


def accepted(event: dict[str, Any] | None = None) -> Verdict:
    """The fields of an `outcome` message."""
    return {"ok": True, "code": None, "reason": None, "cancelled_by": None, "event": event}


def refused(code: Code, reason: str, cancelled_by: str | None = None) -> Verdict:
    # A plugin's reason may be any string at all.
    reason = validation.text(reason[: validation.MAX_TEXT], "reason")
    return {**accepted(), "ok": False, "code": code, "reason": reason, "cancelled_by": cancelled_by}


def _join(engine: Engine, name: str, language: str | None, address: str | None = None) -> Verdict:
    players = engine.manager.players
    try:
        known = players.get(name)
        zone = known.zone if known else None
        is_new = known is None or known.position == ORIGIN
        position = start_position(engine.manager.state, zone) if is_new else None
        players.join(name, position=position, language=language, address=address)
    except MotorpoolError as error:
        return _refusal(error)
    return accepted()


def _leave(engine: Engine, player: str, reason: str) -> None:
    if found := engine.manager.player_table.online.get(player):
        engine.manager.players.leave(found, reason=reason)


def _act(
    engine: Engine, player: str, request: dict[str, Any], shown: list[Any] | None = None
) -> Verdict:
    """`shown` describes the element that the request answers."""
    found = engine.manager.player_table.online.get(player)
    if found is None:
        return refused("not_joined", "You are not online.")
    if shown is not None:
        element = engine.services.answers.identify(found, request["element"], shown)
        request = request | {"element": element}
    try:
        outcome = handle_request(engine, found, msgspec.convert(request, AnyMessage))
    except MotorpoolError as error:
        return _refusal(error)
    return accepted() if outcome is None else _verdict_of(outcome)


def _move(engine: Engine, inputs: Sequence[Sequence[Any]], walks: Sequence[Sequence[Any]]) -> None:
    """All the driving and walking of one tick. Each row starts with its player's id."""
    online = engine.manager.player_table.online
    rows: list[int] = []
    for id, number, _, steer, drive, handbrake, flags, *flight in inputs:
        if (player := online.get(id)) and player._vehicle and player._seat == 0:
            pitch, roll, lift = flight or (0, 0, 0)
            rows += player._vehicle._slot, number, steer, drive, handbrake, flags, pitch, roll, lift
    engine.sim.set_drivers(rows, AXIS_SCALE)
    state, speed = engine.manager.state, engine.settings.network.walk_speed
    for id, x, z, yaw in walks:
        if (player := online.get(id)) and (step := walk(state, player, x, z, yaw, speed)):
            start = player.position
            engine.manager.players.move(player, step[0], yaw=step[1])
            engine.manager.occupancy.note_step(player, start)


def _refusal(error: MotorpoolError) -> Verdict:
    if isinstance(error, Refused):
        return _verdict_of(error.outcome)
    return refused("refused", str(error))


def _verdict_of(outcome: Outcome[Any]) -> Verdict:
    if outcome.reason is None:
        return accepted(fields_for_clients(outcome.event))
    plugin = outcome.cancelled_by
    return refused("cancelled" if plugin else "refused", outcome.reason, plugin)
