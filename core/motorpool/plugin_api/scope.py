"""All that one version of a plugin holds. Until `commit`, nothing of it shows outside."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from motorpool.common.errors import MotorpoolError
from motorpool.host.loading.find_handlers import PluginMistakes
from motorpool.host.plugin_state import PluginVersion
from motorpool.plugin_api.config import PluginConfig
from motorpool.plugin_api.reload_merge import catch_up, staged_copy
from motorpool.plugin_api.services import Services
from motorpool.plugin_api.store.store import Store, staged_store
from motorpool.plugin_api.translations import Messages
from motorpool.server_dir.files import OwnerFiles, last_good_file
from motorpool.storage.rows import Subject
from motorpool_hookspecs.reports import ConfigEvent

log = logging.getLogger("motorpool.host")


class PluginScope:
    def __init__(self, services: Services, load: PluginVersion) -> None:
        self.services = services
        self.load = load
        self.committed = self.closed = False
        self.config = PluginConfig()
        # Counts the times that `config` was filled.
        self.config_version = 0
        self.provided: dict[str, object] = {}
        # Names of what it has registered, so that a second one is refused while it loads too.
        self.claimed: set[tuple[str, str]] = set()
        self._at_commit: list[Callable[[], object]] = []
        self._at_close: list[Callable[[], object]] = []
        # Each with a second copy of how it began. They are made on first use.
        self._staged_state: tuple[dict[Any, Any], dict[Any, Any]] | None = None
        self._staged_stores: dict[Subject, Store] = {}
        self._staged_random: Random | None = None
        self._read_settings()
        # The `Context` that is made for this scope puts itself here.
        self.ctx: Any = None

    @property
    def state(self) -> dict[Any, Any]:
        live = self.services.state_of(self.load.name)
        if self.committed and not self.closed:
            return live
        if self._staged_state is None:
            with self.services.host.guard.budget.paused():
                self._staged_state = staged_copy(live), staged_copy(live)
        return self._staged_state[0]

    @property
    def random(self) -> Random:
        live = self.services.random_of(self.load.name)
        if self.committed:
            return live
        if self._staged_random is None:
            self._staged_random = copy.copy(live)
        return self._staged_random

    def store(self, subject: Subject) -> Store:
        stores, name = self.services.stores, self.load.name
        if self.committed:
            return stores.live(name, subject)
        if subject not in self._staged_stores:
            self._staged_stores[subject] = staged_store(stores.live(name, subject))
        return self._staged_stores[subject]

    def check(self, what: str) -> None:
        """Admit a call on `ctx`."""
        gate = self.services.gate
        gate.check_thread(what)
        if self.closed:
            raise MotorpoolError(
                f"{what} was used by a version of {self.load.name} that has been unloaded. "
                "Don't keep a ctx, or another plugin's object, past a reload."
            )
        if gate.pending_timeout is not None:
            gate.pending_timeout()
        if gate.on_call is not None:
            gate.on_call()

    def when_live(
        self, begin: Callable[[], object], end: Callable[[], object] | None = None
    ) -> None:
        """Run `begin` now, or once the load has succeeded; and after that, `end` on unload."""
        if not self.committed:
            self._at_commit.append(partial(self.when_live, begin, end))
            return
        begin()
        if end is not None:
            self._at_close.append(end)

    def commit(self) -> None:
        services, name = self.services, self.load.name
        if self._staged_state is not None:
            state, base = self._staged_state
            catch_up(state, base, services.states[name])
            services.states[name] = state
        if self._staged_random is not None:
            services.randoms[name] = self._staged_random
        vehicles = services.manager.vehicle_table.live
        for subject, store in self._staged_stores.items():
            if not subject or isinstance(subject, str) or subject in vehicles:
                services.stores.adopt(store)
        self._staged_state, self._staged_stores, self.committed = None, {}, True
        self._publish_settings()
        while self._at_commit:
            self._at_commit.pop(0)()

    def close(self) -> None:
        # First, so that a task's `finally` and a controller's `on_finalize` can still use `ctx`.
        self.services.tasks.end_all_of(self.load)
        self.services.kinds.withdraw_all_of(self.load)
        self.services.steps.remove_all_of(self.load)
        self.services.seams.withdraw_all_of(self.load)
        # Again, for any that a controller has just started.
        self.services.tasks.end_all_of(self.load)
        self.closed = True
        self._at_commit.clear()
        while self._at_close:
            self._at_close.pop()()
        self.services.areas.remove_all_of(self.load)
        self.services.modifiers.remove_all_of(self.load)
        self.services.timers.remove_all_of(self.load)
        self.services.thread_calls.remove_all_of(self.load)
        self.services.background.drop_all_of(self.load)

    def follow_settings(self) -> None:
        """Take up the owner's files as they are now, and tell the plugin what changed."""
        before = self._config.values
        self._read_settings()
        self._publish_settings()
        if keys := tuple(key for key, new in self._config.values.items() if new != before[key]):
            log.info("%s has new settings: %s.", self.load.name, ", ".join(keys))
            self.services.host.dispatcher.tell_one(
                self.load.handlers, "on_config", ConfigEvent(keys=keys)
            )

    def _read_settings(self) -> None:
        """Raises only at a load, since a running version always has last good settings."""
        services, load = self.services, self.load
        config = services.read_config(load.name, load.manifest.schema)
        if config.given is None:
            raise PluginMistakes("\n".join(config.problems))
        self._config = config
        self.config.update(copy.deepcopy(config.values))
        self.config_version += 1
        self.messages, problems = self._read_messages()
        self._problems = "\n".join([*config.problems, *problems]) or None

    def _read_messages(self) -> tuple[Messages, list[str]]:
        """An owner's language file that has a mistake gives way to its last good version."""
        source, services = self.load.source, self.services
        files, language = services.owner_files, services.language
        messages, folder = Messages(source, files, language), f"config/{source.name}/".casefold()
        good: dict[str, bytes] = {}
        for name in (*files.files, *files.unreadable):
            if name.startswith(folder):
                is_broken = any(problem.startswith(f"{name}:") for problem in messages.problems)
                good[name] = files.files.get(last_good_file(name) if is_broken else name, b"")
        self._language_files = good
        if not messages.problems:
            return messages, []
        return Messages(source, OwnerFiles(good), language), messages.problems

    def _publish_settings(self) -> None:
        self.services.keep_config(self.load.name, self._config)
        for name, data in self._language_files.items():
            self.services.keep_last_good(name, data)
        if self._problems not in (None, self.load.plugin.settings_error):
            for problem in str(self._problems).split("\n"):
                log.warning("%s", problem)
        self.load.plugin.settings_error = self._problems
