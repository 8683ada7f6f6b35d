"""A server inside your own program or test."""

from __future__ import annotations

import time
from os import PathLike
from pathlib import Path
from typing import Self

import pluggy

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.engine.plugin_control import Plugins
from motorpool.history.history import History
from motorpool.manager.api.entities import Entities
from motorpool.manager.api.players import Players
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.api.vehicles import Vehicles
from motorpool.manager.api.world import World
from motorpool.permissions.editor import Permissions
from motorpool.plugin_api.ui.player_input import PlayerInput


class Server:
    """Loads a folder's plugins and saved state. It opens no socket and watches no file.

    Its clock is virtual, and it belongs to the thread that made it.
    """

    def __init__(self, folder: str | PathLike[str], seed: int | None = None) -> None:
        self._persistent = PersistentEngine(folder, seed, run_plugins=False)
        self._engine = engine = self._persistent.engine
        self.folder: Path = self._persistent.folder.path
        self.vehicles: Vehicles = engine.manager.vehicles
        self.players: Players = engine.manager.players
        self.entities: Entities = engine.manager.entities
        self.world: World = engine.manager.world
        self.plugins: Plugins = self._persistent.plugins
        self.permissions: Permissions = engine.permissions
        self.plugin_manager: pluggy.PluginManager = engine.host.registry
        # `advance` runs ahead of the wall clock, and takes `ctx.time` along.
        epoch = time.time() - engine.clock.now
        engine.clock.wall = lambda: max(time.time(), epoch + engine.clock.now)
        services = engine.services
        self.ui: PlayerInput = PlayerInput(services.screens, services.answers, engine.check_at_rest)
        self._history = History(self._persistent)
        try:
            engine.start()
            if member := self._persistent.member:
                member.take_news()
                member.publish()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    @property
    def now(self) -> float:
        """Server time in seconds."""
        return self._engine.clock.now

    def tick(self, count: int = 1) -> None:
        for _ in range(validation.whole(count, "count")):
            self._engine.tick()

    def advance(self, seconds: float) -> None:
        """Run the fewest ticks that last this long."""
        self.tick(self._engine.clock.ticks_in(validation.non_negative(seconds, "seconds")))

    def execute(self, command: str, player: Player | None = None) -> str:
        """Run a command as a player, or as the console, and return its reply.

        Raises CommandError if it fails.
        """
        self._engine.gate.enter("server.execute")
        return self._engine.services.commands.run(command, self.vehicles._instigator(player))

    def finish_background(self, timeout: float = 10.0) -> None:
        """Wait for plugins' background work, and hand them its results."""
        self._engine.check_at_rest("server.finish_background")
        deadline = time.monotonic() + timeout
        while self._engine.services.background.jobs:
            if (left := deadline - time.monotonic()) <= 0:
                raise MotorpoolError(f"Background work is still running after {timeout:g} s.")
            self._engine.inbox.drain(wait=left)

    def save(self) -> None:
        """Write everything, and wait until it is on disk. Ticks also save, without waiting."""
        self._persistent.save()

    def close(self) -> None:
        """Unload the plugins, save, and free the folder."""
        self._persistent.close()
