"""Reads one asset file: a vehicle, a redirector, a physics profile or a spawn table."""

from __future__ import annotations

from typing import Any, NamedTuple, get_args

from msgspec import Struct

from motorpool.assets.unturned.dat import parse_dat
from motorpool.assets.unturned.section import Notes, Section
from motorpool.assets.unturned.tables import SpawnTable, read_table
from motorpool.assets.unturned.values import Friction, PhysicsProfile, WheelSet
from motorpool.assets.unturned.vehicles import VehicleKeys, read_numbers, read_vehicle
from motorpool.common.errors import FileError


class Redirector(Struct, frozen=True):
    """Another name and id for a vehicle, often with a paint."""

    target: str
    spawn_paint: str | None
    load_paint: str | None


Content = VehicleKeys | Redirector | PhysicsProfile | SpawnTable


class Asset(NamedTuple):
    guid: str | None
    legacy_id: int | None
    content: Content
    notes: Notes


def read_asset(data: bytes, path: str) -> Asset | None:
    """None for an asset of another type: mods ship items and effects beside their vehicles."""
    root = parse_dat(data, path)
    keys = root.section("Asset") or root
    metadata = root.section("Metadata")
    typed = metadata or keys
    type_name = (typed.text("Type") or "").partition(",")[0].strip().lower()
    content: Content
    match type_name.removeprefix("sdg.unturned."):
        case "vehicle" | "vehicleasset":
            content = read_vehicle(keys)
        case "spawn" | "spawnasset":
            content = read_table(keys)
        case "vehicleredirectorasset":
            content = _read_redirector(keys)
        case "vehiclephysicsprofileasset":
            content = _read_profile(keys)
        case _ if not type_name or "Speed_Max" in keys:
            # An open quote or bracket that swallowed the key is the better explanation.
            problem = 'the Type is missing or unknown. For a vehicle, write "Type Vehicle".'
            raise (*root.notes.faults, FileError(path, problem, typed.line_of("Type") or 1))[0]
        case _:
            return None
    return Asset(
        (metadata or root).guid("GUID"), keys.integer("ID", 0) or None, content, root.notes
    )


def _read_redirector(keys: Section) -> Redirector:
    target = keys.guid("TargetVehicle")
    if target is None:
        problem = "a redirector needs a TargetVehicle. Give the vehicle's GUID."
        raise FileError(keys.notes.path, problem, keys.line_of("TargetVehicle") or 1)
    return Redirector(target, keys.colour("SpawnPaintColor"), keys.colour("LoadPaintColor"))


def _read_profile(keys: Section) -> PhysicsProfile:
    values: dict[str, Any] = read_numbers(keys, PhysicsProfile)
    for key in ("wheel_friction_forward", "wheel_friction_sideways"):
        if curve := keys.section(key):
            values[key] = Friction(**read_numbers(curve, Friction))
    for key in ("wheel_drive_model", "wheel_brake_model"):
        values[key] = keys.choice(key, get_args(WheelSet), None)
    return PhysicsProfile(**values)
