"""`ctx.mail`: a message from a plugin to itself, on whichever server has a player's data."""

from __future__ import annotations

from itertools import count
from typing import Any

from msgspec import json

from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy
from motorpool.host.host import Host
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.state.world_state import WorldState
from motorpool.plugin_api.store.stores import Stores
from motorpool.storage.rows import MAIL
from motorpool_hookspecs.base import Event
from motorpool_hookspecs.reports import MailEvent

HOOK = "on_mail"


class Mail:
    """A message is saved with what its sender changed, and deleted with what its handler did."""

    def __init__(self, host: Host, state: WorldState, stores: Stores) -> None:
        self._host, self._state, self._stores = host, state, stores
        # The store, player and JSON of each message that the next save is to send.
        self.outbox: list[tuple[str, str, bytes]] = []

    @property
    def mailboxes(self) -> list[str]:
        """The stores whose mail can be delivered here."""
        return [load.name + MAIL for load in self._host.loads() if _takes_mail(load)]

    def send(self, load: PluginVersion, player: Player, message: Any) -> None:
        message = plain_copy(message, "ctx.mail")
        if not _takes_mail(load):
            raise MotorpoolError(
                f"ctx.mail needs a hook {HOOK}(event, ctx) in this plugin. Add it."
            )
        if self._stores.has_player(player.id):
            with self._state.pipeline.one_action("ctx.mail"):
                self._deliver(load, player, message)
        else:
            self.outbox.append((load.name + MAIL, player.id, json.encode(message)))

    def deliver_waiting(self, id: str) -> None:
        """Mail for a plugin that isn't running here goes on waiting."""
        for load in self._host.loads():
            store: dict[str, Any] = self._stores.find(load.name + MAIL, id) or {}
            for key in list(store):
                if key in store and load.live and _takes_mail(load):
                    with self._state.pipeline.one_action(HOOK):
                        message = plain_copy(store.pop(key), "mail")
                        self._deliver(load, self._state.player_table.known(id), message, key)

    def deliver_to_online(self) -> None:
        """Call it when plugins may have started."""
        for id in list(self._state.player_table.online):
            self.deliver_waiting(id)

    def _deliver(self, load: PluginVersion, player: Player, message: Any, key: str = "") -> None:
        """If the handler gets no chance to do anything, the message is kept for later."""
        guard, process, kept = self._host.guard, load.process, plain_copy(message, "mail")
        effects = process and process.effects
        is_barred = any(each.name == HOOK and guard.bars(each) for each in load.handlers)
        if not is_barred:
            # The history keeps no message: it is the plugin's own.
            self._state.pipeline.rule("mail", Event(player=player, to=load.name))
            event = MailEvent(player=player, message=message)
            self._host.dispatcher.tell_one(load.handlers, HOOK, event)
        if is_barred or (process and process.has_ended and process.effects == effects):
            store = self._stores.live(load.name + MAIL, player.id)
            unused = (name for name in map(str, count()) if name not in store)
            store._put_checked(key or next(unused), kept)


def _takes_mail(load: PluginVersion) -> bool:
    return any(handler.name == HOOK for handler in load.handlers)
