"""The operations through which a community changes a world. A replay runs them with no database."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from motorpool.engine.operation_queue import OperationQueue
from motorpool.manager.state.records import PlayerRecord
from motorpool.permissions.editor import Permissions
from motorpool.plugin_api.services import Services
from motorpool.storage.directory import profile_from

JOINED_ELSEWHERE = "You joined from somewhere else."


def offer_community_operations(
    inbox: OperationQueue, services: Services, permissions: Permissions
) -> None:
    inbox.register("community.groups", partial(_groups, permissions))
    for operation in (_hold, _release, _mail, _evict, _profiles):
        name = operation.__name__.lstrip("_")
        inbox.register(f"community.{name}", partial(operation, services))


def _hold(services: Services, player: str, rows: Sequence[Any]) -> None:
    services.stores.hold(player)
    _mail(services, rows)


def _release(services: Services, players: Sequence[str]) -> None:
    for player in players:
        services.stores.release(player)


def _mail(services: Services, rows: Sequence[Any]) -> None:
    services.stores.add_saved(rows)
    for player in dict.fromkeys(row[1] for row in rows):
        services.mail.deliver_waiting(player)


def _evict(services: Services, player: str) -> None:
    if found := services.manager.player_table.online.get(player):
        services.manager.players.leave(found, reason=JOINED_ELSEWHERE)


def _profiles(services: Services, profiles: dict[str, str]) -> None:
    table = services.manager.player_table
    for id, text in profiles.items():
        profile = profile_from(text)
        player = table.players.get(id) or table.restore(PlayerRecord(id=id, name=profile.name))
        player._name, player._group, player._language = (
            profile.name,
            profile.group,
            profile.language,
        )


def _groups(permissions: Permissions, name: str, groups: list[str]) -> None:
    permissions._edit(name, "groups", lambda _: groups)
