"""The operations through which a community changes a world. A replay runs them with no database."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from motorpool.manager.state.records import PlayerRecord
from motorpool.storage.directory import profile_from

if TYPE_CHECKING:
    from motorpool.engine.engine import Engine

JOINED_ELSEWHERE = "You joined from somewhere else."


def offer_community_operations(engine: Engine) -> None:
    for operation in (_hold, _release, _mail, _evict, _profiles, _groups):
        name = operation.__name__.lstrip("_")
        engine.inbox.register(f"community.{name}", partial(operation, engine))


def _hold(engine: Engine, player: str, rows: Sequence[Any]) -> None:
    engine.services.stores.hold(player)
    _mail(engine, rows)


def _release(engine: Engine, players: Sequence[str]) -> None:
    for player in players:
        engine.services.stores.release(player)


def _mail(engine: Engine, rows: Sequence[Any]) -> None:
    engine.services.stores.add_saved(rows)
    for player in dict.fromkeys(row[1] for row in rows):
        engine.services.mail.deliver_waiting(player)


def _evict(engine: Engine, player: str) -> None:
    if found := engine.manager.player_table.online.get(player):
        engine.manager.players.leave(found, reason=JOINED_ELSEWHERE)


def _profiles(engine: Engine, profiles: dict[str, str]) -> None:
    table = engine.manager.player_table
    for id, text in profiles.items():
        profile = profile_from(text)
        player = table.players.get(id) or table.restore(PlayerRecord(id=id, name=profile.name))
        player._name, player._group, player._language = (
            profile.name,
            profile.group,
            profile.language,
        )


def _groups(engine: Engine, name: str, groups: list[str]) -> None:
    engine.permissions._edit(name, "groups", lambda _: groups)
