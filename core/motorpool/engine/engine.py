"""A running world with its plugins. It opens no file or socket of its own."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection
from functools import partial
from random import Random

from motorpool.assets.catalog import Catalog
from motorpool.common.call_gate import CallGate
from motorpool.common.clock import Clock
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.engine.community.operations import offer_community_operations
from motorpool.engine.lost.restoring import LostVehicles
from motorpool.engine.lost.tracker import LossTracker
from motorpool.engine.observed_files import ObservedFiles
from motorpool.engine.operation_queue import OperationQueue
from motorpool.host.host import Host
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import PluginVersion
from motorpool.manager.manager import Manager
from motorpool.permissions.editor import Permissions
from motorpool.permissions.known_nodes import KnownNodes
from motorpool.permissions.rules import Rules
from motorpool.plugin_api.context import Context
from motorpool.plugin_api.scope import PluginScope
from motorpool.plugin_api.services import Services
from motorpool.plugin_api.store.stores import Stores
from motorpool.sandbox.server.sandboxes import Sandboxes
from motorpool.server_dir.files import (
    AREAS,
    PERMISSIONS_FILE,
    Area,
    Files,
    FolderContents,
    OwnerFiles,
)
from motorpool.server_dir.name_typos import duplicates, misspelt_names
from motorpool.server_dir.settings import (
    SETTINGS_FILE,
    Settings,
    disabled_among,
    needs_restart,
    parse_settings,
)
from motorpool.sim.simulation import Simulation
from motorpool.sim.world import SimWorld
from motorpool.storage.community import Alone
from motorpool.storage.rows import SavedWorld
from motorpool_hookspecs.reports import DestroyEvent, TickEvent

log = logging.getLogger("motorpool.server")

# The id of no player, who so has only what everyone has.
_STRANGER = "local:"


class Engine:
    """No plugin runs until `start`."""

    def __init__(self, files: Files, saved: SavedWorld, seed: int) -> None:
        self.files = files = ObservedFiles(files)
        self.seed = seed
        contents = files.read()
        assert contents.settings and contents.plugins is not None and contents.vehicles is not None
        self.settings = settings = parse_settings(contents.settings.get(SETTINGS_FILE))
        # At the start there are no last good rules to fall back on, and none would drop denials.
        Rules(contents.settings.get(PERMISSIONS_FILE))
        self.sources: dict[str, PluginSource] = contents.plugins
        self.map_files: dict[str, bytes] = {}
        self.gate = CallGate()
        self.clock = Clock(settings.sim.tick_hz, saved.now)
        self.inbox = OperationQueue()
        # Each runs before every tick, and may perform operations as the last of those queued.
        self.before_tick: list[Callable[[], None]] = []
        # Each runs at the end of every tick, when the world is at rest.
        self.after_tick: list[Callable[[], None]] = []
        self.host = Host(
            self.gate,
            self.clock,
            settings.plugins,
            self._open_scope,
            lambda load: self.sandboxes.start(load),
            lambda name: self._settings_on_disk.plugins.sandbox_terms(name),
        )
        world = SimWorld(settings.zones, settings.surfaces, self._read_map)
        self.sim = Simulation(
            settings.sim,
            world,
            threads=settings.server.threads,
            while_compiling=self.host.guard.budget.paused,
        )
        self._asset_files = contents.vehicles
        self.manager = Manager(
            self.sim,
            Catalog(contents.vehicles),
            settings.vehicles,
            self.host.dispatcher,
            self.gate,
            self.clock,
            Random(f"{seed}:manager"),
        )
        self.alone = Alone(saved.shared)
        self.services: Services = Services(
            self.host,
            self.manager,
            Stores(self.gate, saved, self.host.guard.budget.paused),
            seed=seed,
            language=settings.server.language,
            server=settings.database.name or None,
            community=self.alone,
            submit=self.inbox.submit,
            keep_last_good=files.keep_last_good,
        )
        self.sandboxes: Sandboxes = Sandboxes(self.services, self.inbox.submit)
        self.audit = self.services.commands.audit = self.inbox.audit
        self.services.commands.open_to_all = partial(self._allows_by_id, _STRANGER)
        self.permissions = Permissions(files, partial(self.scan, ["settings"]))
        self.losses = LossTracker(self.manager, self.services.stores, self.host.guard.budget)
        lost = LostVehicles(self.manager, self.losses, self.services.commands)
        self.inbox.register("vehicles.lost", lost.rows, changes=False)
        self.started = False
        self._settings_on_disk = settings
        self._complaints: set[str] = set()
        self._name_warnings: list[str] = []
        self._ticking = self._room_was_made = False
        self._restore(saved)
        self.services.set_owner_files(contents.settings, self._complain)
        self.inbox.register("scan", self.scan)
        self.inbox.register("background.finish", self.services.background.finish)
        self.inbox.register("thread.call", self.services.thread_calls.run)
        self.inbox.register("sandbox.poll", self.sandboxes.poll, changes=False)
        self.inbox.register("sandbox.ended", self.sandboxes.ended)
        offer_community_operations(self.inbox, self.services, self.permissions)
        self.inbox.afterwards.append(self.services.tasks.run_ready)
        self.manager.pipeline.followers["after_destroy"].append(self._follow_destruction)

    def start(self) -> None:
        self.started = True
        self._reconcile()
        self._report_name_warnings()
        self.services.keep_idle_configs()
        self.manager.stop_waiting_for_plugins()
        # Only now, because a plugin may have added the kind that was missing.
        self._report_kinds(None)
        if dormant := len(self.manager.vehicle_table.dormant):
            log.warning(
                "%d saved vehicles are dormant. `motorpool vehicles list` says why.", dormant
            )

    def stop(self) -> None:
        self.inbox.close()
        self.services.kinds.frozen = True
        self.host.shut_down()
        self.sandboxes.close()
        self.services.background.wait_for_cleanup()
        self.sim.stepper.end_threads()
        self.started = False

    def tick(self) -> None:
        self.check_at_rest("server.tick")
        self.inbox.drain()
        for listener in self.before_tick:
            listener()
        if self.host.restarts:
            self.host.restart_due()
            self.services.mail.deliver_to_online()
        clock, budget, dispatcher = self.clock, self.host.guard.budget, self.host.dispatcher
        tasks, areas, modifiers = self.services.tasks, self.services.areas, self.services.modifiers
        self._ticking = tasks.held = True
        budget.hold()
        try:
            clock.tick += 1
            if has_areas := bool(areas.running):
                areas.before_step()
            self.services.screens.expire()
            self.manager.step()
            if clock.tick >= modifiers.next_end:
                modifiers.end_due()
            if has_areas:
                areas.after_step()
            self.host.guard.catch_up()
            tasks.held = False
            tasks.run_due()
            self.services.timers.run_due()
            if dispatcher.wanted("on_tick"):
                dispatcher.tell("on_tick", TickEvent(tick=clock.tick, dt=clock.dt, now=clock.now))
            if self._room_was_made and clock.tick % self.settings.sim.tick_hz == 0:
                self._room_was_made = False
                self.manager.wake(list(self.manager.vehicle_table.dormant))
            tasks.run_ready()
        finally:
            budget.release()
            self._ticking = tasks.held = False
        for listener in self.after_tick:
            listener()

    @property
    def at_rest(self) -> bool:
        """Whether no tick, action or plugin is under way."""
        return not (self._ticking or self.manager.pipeline.depth or self.host.guard.budget.depth)

    def check_at_rest(self, what: str) -> None:
        self.gate.enter(what)
        if not self.at_rest:
            raise MotorpoolError(f"{what} can't be called from a hook, a timer or a command.")

    def scan(self, areas: Collection[Area] = AREAS, force: Collection[str] = ()) -> None:
        """Apply the changes in these areas of the folder. Plugins in `force` reload anyway."""
        contents = self.files.read(areas)
        if contents.vehicles is not None and contents.vehicles != self._asset_files:
            self._follow_kinds(contents.vehicles)
        new_settings = contents.settings not in (None, self.services.owner_files)
        if new_settings and contents.settings is not None:
            force = [*force, *self.services.due_another_try(contents.settings)]
            sandboxed = self._settings_on_disk.plugins.sandboxed
            self._follow_settings(contents.settings)
            if contents.plugins is None and sandboxed != self._settings_on_disk.plugins.sandboxed:
                # Or code that has just been replaced could run once more, and trusted.
                contents = self.files.read(["plugins"])
        if contents.plugins is not None:
            self.sources = contents.plugins
        self._reconcile(force)
        self._report_name_warnings()
        if new_settings:
            self.services.keep_idle_configs()
            for load in self.host.loads():
                if load.live and isinstance(load.scope, PluginScope):
                    load.scope.follow_settings()

    @property
    def contents(self) -> FolderContents:
        """The folder as it was when each area was last applied."""
        return FolderContents(self.services.owner_files, self.sources, self._asset_files)

    @property
    def settings_on_disk(self) -> Settings:
        """The last good `motorpool.toml`. `settings` is the one that the server started with."""
        return self._settings_on_disk

    @property
    def disabled(self) -> list[str]:
        return disabled_among(self._settings_on_disk, list(self.sources))

    def forget_vehicle(self, id: int) -> None:
        """Drop what is stored about a vehicle that has gone."""
        self.services.stores.forget(id)
        self.losses.forget(id)

    def _allows_by_id(self, player: str, node: str, default: bool) -> bool:
        return self.services.rules.allows(player, node, default)

    def checked_nodes(self) -> tuple[list[str], list[str]]:
        """The permissions of all commands, and the plugins that are running."""
        commands = [command.permission for command in self.services.commands]
        return commands, [load.name for load in self.host.loads()]

    def known_nodes(self) -> KnownNodes:
        return KnownNodes(self.sources, *self.checked_nodes())

    def _open_scope(self, load: PluginVersion) -> PluginScope:
        load.scope = scope = PluginScope(self.services, load)
        Context(scope)
        self.sandboxes.attach(scope)
        return scope

    def _reconcile(self, force: Collection[str] = ()) -> None:
        if self.started:
            self.host.reconcile(self.sources, self.disabled, force)
            self.services.forget_removed_plugins()
            self.services.mail.deliver_to_online()

    def _restore(self, saved: SavedWorld) -> None:
        self.manager.vehicle_table.last_id = saved.last_vehicle_id
        self.manager.vehicle_table.import_marks = frozenset(saved.import_marks)
        for player in saved.players:
            self.manager.player_table.restore(player)
        self.manager.adopt(saved.vehicles)

    def _follow_settings(self, files: OwnerFiles) -> None:
        before, self._complaints = self._complaints, set()
        complain = partial(self._complain, already=before)
        self.services.set_owner_files(files, complain)
        try:
            settings = parse_settings(files.get(SETTINGS_FILE))
        except FileError as error:
            complain(error)
            return
        if needs_restart(self._settings_on_disk, settings):
            live = "plugin toggles, sandboxes, schedules, [sharing] and [backups]"
            log.warning("%s has changed. All but its %s need a restart.", SETTINGS_FILE, live)
        self._settings_on_disk = settings

    def _complain(self, error: FileError, already: Collection[str] = ()) -> None:
        self._complaints.add(str(error))
        if str(error) not in already:
            log.error("%s Its last good version stays in force.", error)

    def _report_name_warnings(self) -> None:
        known = self._name_warnings
        self._name_warnings = misspelt_names(self.services.owner_files, self.sources)
        self._name_warnings += duplicates([load.name for load in self.host.loads()])
        if self.started:
            unknown = self.known_nodes().warnings(self.services.rules)
            self._name_warnings += [f"{PERMISSIONS_FILE}: {warning}" for warning in unknown]
        for warning in self._name_warnings:
            if warning not in known:
                log.warning("%s", warning)

    def _follow_kinds(self, files: dict[str, bytes]) -> None:
        previous, self._asset_files = self.manager.catalog, files
        self.services.kinds.follow(Catalog(files, previous))
        self._report_kinds(previous)
        log.info("Vehicle kinds were reloaded.")

    def _report_kinds(self, previous: Catalog | None) -> None:
        known = set(map(str, previous.problems if previous else ()))
        for problem in map(str, self.manager.catalog.problems):
            if problem not in known:
                log.warning("%s", problem)

    def _read_map(self, name: str) -> bytes:
        self.map_files[name] = self.files.read_map(name)
        return self.map_files[name]

    def _follow_destruction(self, event: DestroyEvent) -> None:
        # The slot may be one that a dormant vehicle waits for.
        self._room_was_made = bool(self.manager.vehicle_table.dormant)
        self.manager.pipeline.afterwards.append(partial(self.forget_vehicle, event.vehicle.id))
