"""The kinds that plugins add, and the controllers that drive their vehicles."""

from __future__ import annotations

import logging
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from motorpool.assets.catalog import Catalog
from motorpool.assets.kind import Kind, fold
from motorpool.assets.mesh_files import MAX_MESH_BYTES, MISSING, KindMesh, load_mesh
from motorpool.assets.toml_kinds import kind_from
from motorpool.common import validation
from motorpool.common.errors import FileError, MotorpoolError, did_you_mean
from motorpool.common.json_values import plain_copy
from motorpool.common.toml_read import TomlFile, fold_key
from motorpool.common.vectors import ORIGIN, UPRIGHT
from motorpool.host.guard.guard import Guard
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import PluginSlot, PluginVersion
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.manager import Manager
from motorpool.plugin_api.physics.step_callbacks import DynamicsRunner
from motorpool.sim.dynamics.api.host_interface import NoVehicle
from motorpool.sim.dynamics.api.vehicle_base import VehicleBase
from motorpool.sim.simulation import Simulation

# `motorpool check` reports what this logger is told.
log = logging.getLogger("motorpool.server")


@dataclass(eq=False, slots=True)
class AddedKind:
    load: PluginVersion
    kind: Kind
    controller: type[VehicleBase] | None
    mesh: KindMesh | None

    def new_controller(self) -> VehicleBase:
        assert self.controller is not None and self.load.scope is not None
        controller = self.controller()
        controller.ctx = self.load.scope.ctx
        return controller


class Kinds:
    """The plugins' kinds. Each stays until a reload has finished, so that nobody is ejected."""

    def __init__(self, manager: Manager, guard: Guard) -> None:
        # Set at shutdown, so that vehicles are saved as they stand, and don't fall dormant first.
        self.frozen = False
        self._manager, self._guard = manager, guard
        self._scripts = manager.sim.dynamics.scripts
        # Those of loads that are still staged too.
        self._declared: dict[PluginVersion, list[AddedKind]] = {}
        self._in_catalog: dict[str, AddedKind] = {}
        self._driven: dict[int, AddedKind] = {}
        table = manager.vehicle_table
        table.on_fit.append(self._attach)
        table.on_release.append(lambda vehicle: self._driven.pop(vehicle._slot, None))

    def declare(
        self,
        load: PluginVersion,
        name: str,
        controller: Any,
        file: str | None,
        keys: Mapping[str, Any],
    ) -> AddedKind:
        """Check a kind, and build its driveline once, so that a mistake fails the load."""
        is_class = isinstance(controller, type) and issubclass(controller, VehicleBase)
        if not (is_class or controller is None):
            raise validation.wrong("controller", "a subclass of VehicleBase", controller)
        others = [
            added
            for other, declared in self._declared.items()
            if other is load or other.name != load.name
            for added in declared
        ]
        for other in others:
            if fold(other.kind.name) == fold(validation.text(name, "A kind's name")):
                raise MotorpoolError(f'{other.load.name} adds a kind "{name}" already. Rename one.')
        toml = _toml_of(load, name, file, keys)
        if controller is not None:
            toml.table["controller"] = name
            if "model" not in map(fold_key, toml.table):
                toml.table["model"] = "dynamics"
        bases = self._manager.catalog.with_kinds(other.kind for other in others)
        root = f"plugins/{load.name}"
        # A path in the file is relative to the file, and one in the call to the plugin.
        beside = "" if file is None or "mesh" in map(fold_key, keys) else posixpath.dirname(file)
        kind = kind_from(toml, lambda base: bases.resolve(base).kind, f"{root}/{beside}", root)
        # Reading a mesh takes from the plugin's time, so kinds that share one read it once.
        shared = (other.mesh for other in others if other.kind.mesh == kind.mesh)
        previous = next(shared, None) or self._manager.catalog.mesh_of(kind)
        mesh = _own_mesh(load.source, kind, root, previous)
        added = AddedKind(load, kind, controller, mesh)
        if controller is not None:
            if added.kind.model != "dynamics":
                raise MotorpoolError(f'"{name}" has a controller, so its model must be "dynamics".')
            self._try_out(added)
        self._declared.setdefault(load, []).append(added)
        return added

    def publish(self, added: AddedKind) -> None:
        self._in_catalog[fold(added.kind.name)] = added
        self.follow(self._manager.catalog)

    def withdraw_all_of(self, load: PluginVersion) -> None:
        if self._declared.pop(load, None) is None:
            return
        for slot, added in sorted(self._driven.items()):
            if added.load is load:
                del self._driven[slot]
                self._scripts.attach(slot, VehicleBase)
        self._guard.deferred.append(self._drop_withdrawn)

    def follow(self, catalog: Catalog) -> None:
        """Give the manager this catalog, with the plugins' kinds in it."""
        added = self._in_catalog.values()
        meshes = {a.kind.mesh: a.mesh for a in added if a.kind.mesh and a.mesh}
        self._manager.set_catalog(catalog.with_kinds((a.kind for a in added), meshes))
        for vehicle in self._manager.vehicle_table:
            if vehicle._slot not in self._driven:
                self._attach(vehicle)

    def plugin_behind(self, kind: Kind) -> PluginSlot | None:
        added = self._behind(kind)
        return added.load.plugin if added else None

    def _try_out(self, added: AddedKind) -> None:
        """Start and stop a controller on a spare body. It ends early if it asks for its vehicle."""
        like, zone = self._manager.sim, self._manager.sim.world.zone_names[0]
        sim = Simulation(replace(like.settings, max_vehicles=1, max_train_cars=0), like.world)
        slot = sim.add(0, added.kind, zone=zone, position=ORIGIN, rotation=UPRIGHT)
        with suppress(NoVehicle):
            sim.dynamics.scripts.attach(slot, added.new_controller, self._runner(added).strict)
            sim.remove(slot)

    def _behind(self, kind: Kind) -> AddedKind | None:
        """The plugin's kind behind `kind`, also where an owner's file has replaced it."""
        name = kind.controller or kind.name
        return self._in_catalog.get(fold(name)) if self._in_catalog else None

    def _drop_withdrawn(self) -> None:
        pipeline = self._manager.pipeline
        if pipeline.depth:
            # The action under way may be about one of the vehicles that will fall dormant.
            pipeline.afterwards.append(self._drop_withdrawn)
            return
        kept = {name: a for name, a in self._in_catalog.items() if a.load in self._declared}
        if len(kept) < len(self._in_catalog) and not self.frozen:
            self._in_catalog = kept
            self.follow(self._manager.catalog)

    def _attach(self, vehicle: Vehicle) -> None:
        self._driven.pop(vehicle._slot, None)
        added = self._behind(vehicle.kind)
        wanted = added and added.controller and added.load in self._declared
        if added and wanted and vehicle.kind.model == "dynamics":
            self._driven[vehicle._slot] = added
            self._scripts.attach(vehicle._slot, added.new_controller, self._runner(added))

    def _runner(self, added: AddedKind) -> DynamicsRunner:
        return DynamicsRunner(self._guard, self._manager.state.gate, added.load, added.kind.name)


def _own_mesh(
    source: PluginSource, kind: Kind, root: str, previous: KindMesh | None
) -> KindMesh | None:
    """A broken mesh fails no load. A recording doesn't hold it, so a replay would then differ."""

    def read(path: str) -> bytes:
        file = path.removeprefix(f"{root}/")
        if file in source.files:
            return source.files[file]
        # Only what the plugin's folder was found to hold, and so no other file of the server's.
        if file == path or file not in source.data:
            raise FileError(path, MISSING)
        with open(source.path_of(file), "rb") as stream:
            return stream.read(MAX_MESH_BYTES + 1)

    if kind.mesh is None or not kind.mesh.startswith(f"{root}/"):
        return None
    try:
        return load_mesh(read, kind.mesh, previous)
    except FileNotFoundError:
        # This is a replay, or else the file has just gone, and the plugin is about to reload.
        return previous
    except (FileError, OSError) as error:
        log.warning("%s%s", error, " The last good version is still in use." if previous else "")
        return previous


def _toml_of(load: PluginVersion, name: str, file: str | None, keys: Mapping[str, Any]) -> TomlFile:
    source = load.source
    if file is None:
        toml = TomlFile(b"", f'the kind "{name}"')
    elif validation.text(file, "file") in source.files:
        toml = TomlFile(source.files[file], source.show(file))
    else:
        hint = did_you_mean(file, source.files, "Put it beside __init__.py.")
        raise MotorpoolError(f'{load.name} has no file "{file}".{hint}')
    toml.table.update(plain_copy(dict(keys), "add_kind"), name=name)
    return toml
