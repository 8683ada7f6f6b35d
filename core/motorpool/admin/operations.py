"""Registers the operations that the command line uses, on a running or stopped server."""

from __future__ import annotations

from motorpool.admin.player_operations import PlayerOperations
from motorpool.admin.schedule_commands import ScheduleCommands
from motorpool.engine.admin_operations import AdminOperations
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.net.game.key_commands import KeyCommands


def offer_operations(persistent: PersistentEngine) -> None:
    AdminOperations(persistent.engine)
    register, member = persistent.engine.inbox.register, persistent.member
    register("save", persistent.save_later, changes=False)
    register("community.servers", member.list_servers if member else list, changes=False)
    KeyCommands(persistent)
    PlayerOperations(persistent)
    ScheduleCommands(persistent)
