"""Plans an import in full, and then writes its files and adds its vehicles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from motorpool.assets.catalog import Catalog
from motorpool.assets.files import read_asset_files
from motorpool.import_export.asset_folders import new_asset_files
from motorpool.import_export.new_vehicles import KnownVehicles, find_new_vehicles
from motorpool.import_export.read_source import Source
from motorpool.import_export.report import TransferReport, counted
from motorpool.import_export.settings import Edits, map_config, map_spawns
from motorpool.manager.rules.kind_reload import MISSING_KIND
from motorpool.manager.state.records import SavedVehicle
from motorpool.server_dir.files import Folder
from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings
from motorpool.storage.database import DATABASE_FILE, database_exists

# Runs an operation on the folder's world, live or not.
Perform = Callable[..., Any]


@dataclass
class Plan:
    report: TransferReport = field(default_factory=TransferReport)
    files: dict[str, bytes] = field(default_factory=dict)
    vehicles: list[SavedVehicle] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)

    def add_vehicles(self, perform: Perform) -> None:
        """Add the vehicles in one step. Write `files` first, so that their kinds exist."""
        if not self.vehicles:
            return
        dormant = perform("vehicles.adopt", vehicles=self.vehicles, import_marks=self.marks)
        for reason, count in dormant.items():
            if reason != MISSING_KIND:
                self.report.notes.append(f"{counted(count, 'vehicle')} will be dormant. {reason}")


def plan_import(source: Source, folder: Folder, world: KnownVehicles) -> Plan:
    plan, edits = Plan(), Edits(folder)
    report, present = plan.report, read_asset_files(folder.path)
    if source.assets:
        plan.files = new_asset_files(source.assets, present, folder, report)
    catalog = Catalog({**present, **plan.files})
    report.notes += [str(problem) for problem in catalog.problems if problem.path in plan.files]
    if source.config:
        map_config(*source.config, edits, report)
    if source.spawns:
        map_spawns(*source.spawns, catalog, edits, report)
    if source.level:
        plan.vehicles, plan.marks = find_new_vehicles(*source.level, world, catalog, report)
    if SETTINGS_FILE in edits.files:
        parse_settings(edits.files[SETTINGS_FILE])
        report.done.append(f"A server reads the changes to {SETTINGS_FILE} when it next starts.")
    plan.files |= edits.files
    report.notes += source.notes
    return plan


def read_world(folder: Folder, perform: Perform) -> KnownVehicles:
    """The folder's saved vehicles. A folder that has no database is left without one."""
    community = parse_settings(folder.read_settings().get(SETTINGS_FILE)).database
    if not community.server and not database_exists(folder.data / DATABASE_FILE):
        return KnownVehicles()
    return msgspec.convert(perform("vehicles.saved"), KnownVehicles)
