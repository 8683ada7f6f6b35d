"""What the contexts of one server share."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any

from motorpool.commands.registry import Commands
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.settings_schema import SettingsSchema
from motorpool.host.host import Host
from motorpool.host.loading.manifest import read_manifest
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.manager import Manager
from motorpool.permissions.rules import Rules
from motorpool.plugin_api.areas import Areas
from motorpool.plugin_api.background import Background
from motorpool.plugin_api.community import arrival
from motorpool.plugin_api.community.mail import Mail
from motorpool.plugin_api.config import ParsedConfig, read_config
from motorpool.plugin_api.event_player import player_behind
from motorpool.plugin_api.modifiers import Modifiers
from motorpool.plugin_api.physics.kinds import Kinds
from motorpool.plugin_api.physics.overrides import Seams
from motorpool.plugin_api.physics.step_callbacks import Steps
from motorpool.plugin_api.store.stores import Stores
from motorpool.plugin_api.tasks import Tasks
from motorpool.plugin_api.thread_calls import ThreadCalls
from motorpool.plugin_api.timers import Timers
from motorpool.plugin_api.ui.answers import Answers
from motorpool.plugin_api.ui.screens import Screens
from motorpool.server_dir.files import PERMISSIONS_FILE, OwnerFiles, config_file
from motorpool.storage.community import Backend


class Services:
    def __init__(
        self,
        host: Host,
        manager: Manager,
        stores: Stores,
        *,
        seed: int,
        language: str,
        server: str | None,
        community: Backend,
        submit: Callable[..., object],
        keep_last_good: Callable[[str, bytes], None],
    ) -> None:
        self.host = host
        self.manager = manager
        self.gate = stores.gate
        self.clock = manager.vehicle_table.clock
        self.stores = manager.state.vehicle_data = stores
        self.server, self.community = server, community
        self.mail = Mail(host, manager.state, stores)
        # In a community, it waits until a player is held.
        self.fetch_player: Callable[[str], None] = stores.hold
        manager.state.prepare_join = self._prepare_join
        arrive = partial(arrival.follow_join, manager.state, stores)
        manager.pipeline.followers["after_join"].append(arrive)
        self.language = language
        self.owner_files = OwnerFiles()
        self.keep_last_good = keep_last_good
        self.rules = Rules()
        manager.state.kept_out = lambda player: self.rules.kept_out(player)
        self.tasks = Tasks(self.gate, self.clock, host.guard, manager.pipeline)
        self.timers = Timers(self.gate, self.clock, self.tasks)
        self.commands = Commands(manager, self.tasks, self.allows)
        self.background = Background(self.tasks, submit)
        self.thread_calls = ThreadCalls(self.tasks, submit)
        self.areas = Areas(manager, host.guard, self.tasks)
        self.modifiers = Modifiers(manager, host.guard)
        self.kinds = Kinds(manager, host.guard)
        self.seams = Seams(manager, host.guard)
        self.steps = Steps(manager, host.guard)
        self.screens = Screens(manager.state, host.guard)
        self.answers = Answers(self.screens, self.tasks)
        self.provided: dict[str, tuple[PluginVersion, Any]] = {}
        # By plugin name: these outlast its versions.
        self.states: dict[str, dict[Any, Any]] = {}
        # For a sandboxed plugin, brings its entry in `states` up to date with its process.
        self.state_readers: dict[str, Callable[[], None]] = {}
        self.randoms: dict[str, Random] = {}
        self.last_good_configs: dict[str, dict[str, Any]] = {}
        self.seed = seed
        host.guard.find_player = partial(
            player_behind, manager.pipeline.causes, manager.state.player_table
        )

    def _prepare_join(self, player: str) -> None:
        if not self.stores.has_player(player):
            if self.host.guard.budget.depth:
                arrival.hold_for_plugin(self.stores, player)
            else:
                self.fetch_player(player)
        # Now, so that a recording has it for any plugin to try. Whoever asks next gets any error.
        with suppress(FileError):
            self.stores.load_player(player)
        self.mail.deliver_waiting(player)

    def allows(self, player: Player | None, node: str, default: bool) -> bool:
        """The console may do anything."""
        return player is None or self.rules.allows(player.id, node, default)

    def state_of(self, plugin: str) -> dict[Any, Any]:
        if plugin in self.state_readers:
            self.state_readers[plugin]()
        return self.states.setdefault(plugin, {})

    def random_of(self, plugin: str) -> Random:
        """A stream for each plugin, so that removing one doesn't shift the others."""
        if plugin not in self.randoms:
            self.randoms[plugin] = Random(f"{self.seed}:plugin:{plugin}")
        return self.randoms[plugin]

    def set_owner_files(self, files: OwnerFiles, complain: Callable[[FileError], None]) -> None:
        self.owner_files = files
        try:
            self.rules = Rules(files.get(PERMISSIONS_FILE))
        except FileError as error:
            complain(error)

    def read_config(self, plugin: str, schema: SettingsSchema) -> ParsedConfig:
        return read_config(plugin, schema, self.owner_files, self.last_good_configs.get(plugin))

    def keep_config(self, plugin: str, config: ParsedConfig) -> None:
        """Make these the plugin's last good settings, also for later starts."""
        if config.given is not None:
            self.last_good_configs[plugin] = config.given
        if config.to_keep is not None:
            self.keep_last_good(config_file(plugin), config.to_keep)

    def keep_idle_configs(self) -> None:
        """What the owner saves while a plugin is off is its last good settings when it returns."""
        for name, plugin in self.host.plugins.items():
            if plugin.state in ("disabled", "quarantined") and plugin.load is None:
                with suppress(MotorpoolError):
                    config = self.read_config(name, read_manifest(plugin.source).schema)
                    self.keep_config(name, config)

    def due_another_try(self, files: OwnerFiles) -> list[str]:
        """The plugins whose newest version isn't running, and whose settings `files` changes."""
        old, new = self.owner_files, files
        return [
            name
            for name, plugin in self.host.plugins.items()
            if (plugin.load is None or plugin.load.source != plugin.source)
            and old.found(config_file(name)) != new.found(config_file(name))
        ]

    def forget_removed_plugins(self) -> None:
        """Stores stay: removing a plugin keeps its data."""
        for by_plugin in (self.states, self.randoms, self.last_good_configs):
            for name in by_plugin.keys() - self.host.plugins.keys():
                del by_plugin[name]
