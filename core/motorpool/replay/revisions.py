"""Lets a replay be compared with a recording from an earlier release.

Later releases put more changes through hooks, and so into the history. A recording's revision
says which of those it can hold. They also give kinds new parts, and so new hashes.
"""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from motorpool.engine.engine import Engine
from motorpool.history.entries import HistoryEntry
from motorpool.recording.schema import Tick

_ACTIONS_SINCE_2 = frozenset(
    (
        "admit",
        "battery_change",
        "mail",
        "teleport",
        "transfer",
        "travel",
        "trunk_change",
        "vehicle_change",
    )
)
_FIELDS_SINCE_2 = {"exit": "velocity", "destroy": "stored", "join": "address"}
# How the released servers' refusals of a wrong hash end.
_WRONG_HASH = " is not the server's."


def as_held_by(revision: int, actions: list[HistoryEntry]) -> list[HistoryEntry]:
    """The actions as a recording of that revision would hold them."""
    if revision >= 2:
        return actions
    return [_without_new_field(each) for each in actions if each.action not in _ACTIONS_SINCE_2]


def update_kind_hashes(engine: Engine, tick: Tick, player: str, request: dict[str, Any]) -> None:
    """Give a request to enter today's hashes, unless its own were refused in the recording."""
    vehicle = request["type"] == "enter" and engine.manager.vehicles.get(request["vehicle"])
    if vehicle and not any(
        (each.vehicle, each.player) == (vehicle.id, player)
        and (each.reason or "").endswith(_WRONG_HASH)
        for each in tick.actions
    ):
        request.update(kind_hash=vehicle.kind.content_hash, profile_hash=vehicle.kind.profile_hash)


def _without_new_field(action: HistoryEntry) -> HistoryEntry:
    new = _FIELDS_SINCE_2.get(action.action)
    return replace(action, values={k: v for k, v in action.values.items() if k != new})
