"""Every player the server has known, and every entity."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.screen_item import ScreenItem
from motorpool.common.text import printable, without_joiners
from motorpool.manager.api.vehicle_and_player import Entity, Player
from motorpool.manager.state.dirty_sets import DirtySets
from motorpool.manager.state.records import PlayerRecord

MAX_NAME_LENGTH = 64


def checked_name(name: object) -> str:
    """A name as it is shown. Spellings that look the same become the same."""
    if not isinstance(name, str) or len(name) > MAX_NAME_LENGTH:
        raise validation.wrong("A name", f"text of 1 to {MAX_NAME_LENGTH} characters", name)
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    visible = without_joiners(tidy).strip()
    if not visible or printable(name) != name or not visible.isprintable():
        raise validation.wrong("A name", "one line of visible characters", name)
    return tidy


def local_id(name: str) -> str:
    """The id for a name. Invisible joiners are dropped, so that none can fake another's name."""
    visible = " ".join(without_joiners(name).split())
    return f"local:{unicodedata.normalize('NFKC', visible).casefold()}"


class PlayerTable:
    def __init__(self, home_zone: str, watchers: list[DirtySets]) -> None:
        self.players: dict[str, Player] = {}
        # In order of arrival.
        self.online: dict[str, Player] = {}
        self.entities: dict[str, Entity] = {}
        self.last_entity_number = 0
        self.screen_of: Callable[[Player], list[ScreenItem]] = lambda player: []
        # Those who were touched since the areas last looked.
        self.unplaced: set[str] = set()
        self._home_zone = home_zone
        self._watchers = watchers

    def known(self, id: str) -> Player:
        """The player with this id. One who has never been here is noted as offline."""
        player = self.players.get(id)
        if player is None:
            scheme, _, name = id.partition(":")
            if not scheme or not name or printable(id) != id or len(id) > 256:
                fix = 'Write one like "local:ada".'
                raise MotorpoolError(f"{validation.shown(id)} is no player's id. {fix}")
            if scheme.casefold() == "local":
                name = checked_name(name)
                id = local_id(name)
            else:
                name = id
            player = self.players.setdefault(id, self.new_player(id, name))
            self.touch(player)
        return player

    def new_player(self, id: str, name: str) -> Player:
        player = Player(id, name, self._home_zone)
        player._screen_of = self.screen_of
        return player

    def touch(self, player: Player) -> None:
        self.unplaced.add(player._id)
        for watcher in self._watchers:
            watcher.players.add(player._id)

    def record_of(self, player: Player) -> PlayerRecord:
        return PlayerRecord(
            id=player._id,
            name=player._name,
            group=player._group,
            language=player._language,
            zone=player.zone,
            position=player.position,
            yaw=player.yaw,
        )

    def restore(self, record: PlayerRecord) -> Player:
        player = self.players[record.id] = self.new_player(record.id, record.name)
        player._zone = record.zone or self._home_zone
        player._group, player._language = record.group, record.language
        player._position, player._yaw = record.position, record.yaw
        return player
