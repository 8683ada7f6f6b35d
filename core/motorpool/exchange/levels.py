"""A level's save: which of its vehicles are new here, and the world as such a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import count

from msgspec.structs import replace

from motorpool.assets.catalog import Catalog
from motorpool.assets.unturned.binary import pack_f32
from motorpool.assets.unturned.saves import LevelSave, filled_in, write_save
from motorpool.exchange.records import Stored, from_unturned, has_place, original_of, to_unturned
from motorpool.exchange.report import Report, counted, listed
from motorpool.manager.adjustments import note_adjustment
from motorpool.manager.records import SavedVehicle


def arrivals(
    path: str, save: LevelSave, world: Sequence[SavedVehicle], catalog: Catalog, report: Report
) -> list[SavedVehicle]:
    """The vehicles of `save` that are not in `world`: as it imported them, or would export them."""
    originals = list(filter(None, (original_of(saved.record) for saved in world)))
    here = Counter(map(_identity, originals)) | Counter(map(_identity, _as_stored(world)))
    new = []
    for stored in filled_in(save):
        here[_identity(stored)] -= 1
        if here[_identity(stored)] < 0:
            new.append(stored)
    line = f"{path}: {counted(len(new), 'vehicle')} from a version {save.version} save."
    if again := len(save.vehicles) - len(new):
        line += f" Skipped {again:,} already here."
    report.done.append(line)
    if owners := {stored.owner for stored in new if stored.owner}:
        report.done.append(
            f"{counted(len(owners), 'owner')}, offline. "
            "`motorpool players link` hands their vehicles to players here."
        )
    if missing := [_asset(stored) for stored in new if not _is_installed(stored, catalog)]:
        report.notes.append(
            f"{counted(len(missing), 'vehicle')} will be dormant until you import the asset "
            f"folders of these kinds: {listed(missing)}."
        )
    if lost := [stored.instance_id for stored in new if not has_place(stored)]:
        report.notes.append(f"No usable position, so put at 0, 0, 0: instance {listed(lost)}.")
    vehicles = [from_unturned(stored) for stored in new]
    taken = {stored.instance_id for stored in originals}
    for stored, saved in zip(new, vehicles, strict=True):
        if stored.instance_id in taken:
            note_adjustment(saved.record, "instance_id", stored.instance_id, None)
    return vehicles


def level_file(world: Sequence[SavedVehicle], catalog: Catalog, report: Report) -> bytes:
    """Version 17, in order of id."""
    whole = [saved for saved in world if saved.record.exploded_at is None]
    records = [saved.record for saved in whole if saved.record.guid]
    by_id = {saved.record.id: one for saved, one in zip(world, _as_stored(world), strict=True)}
    stored = [by_id[record.id] for record in records]
    data = write_save(stored)
    report.done.append(f"{counted(len(stored), 'vehicle')}, as a version 17 save.")
    kinds = (catalog.find(record.guid, record.kind) for record in records if not record.imported)
    ownerless = [r.id for r, s in zip(records, stored, strict=True) if r.owner and not s.owner]
    notes: dict[str, Sequence[object]] = {
        "Wrecks are left out, as in the game: vehicle {}.": [
            saved.record.id for saved in world if saved.record.exploded_at is not None
        ],
        "Left out for want of a GUID: vehicles with legacy id {}. Import their assets first.": [
            saved.record.legacy_id for saved in whole if not saved.record.guid
        ],
        "The game will drop vehicles of kinds that it doesn't have: {}.": [
            kind.name for kind in kinds if kind and not kind.unturned
        ],
        "Unowned and unlocked, since the owner has no Steam ID: vehicle {}.": ownerless,
        "Planted things are not in this format: vehicle {}.": [r.id for r in records if r.planted],
    }
    if len(zones := {record.zone for record in records}) > 1:
        notes["The format has no zones, so these share one map: {}."] = sorted(zones)
    report.notes += [text.format(listed(which)) for text, which in notes.items() if which]
    return data


def _as_stored(world: Sequence[SavedVehicle]) -> list[Stored]:
    """One without an instance id goes by its own id, if no imported vehicle has that."""
    vehicles = [to_unturned(saved) for saved in world]
    imported = {stored.instance_id for stored in vehicles}
    in_use = imported | {saved.record.id for saved in world}
    spare = (id for id in count(1) if id not in in_use)
    for place, saved in enumerate(world):
        if vehicles[place].instance_id is None:
            id = next(spare) if saved.record.id in imported else saved.record.id
            vehicles[place] = replace(vehicles[place], instance_id=id)
    return vehicles


def _identity(stored: Stored) -> Hashable:
    """Instance ids repeat from map to map, so the owner or the place must agree as well."""
    place = b"".join(map(pack_f32, stored.position))
    return _asset(stored), stored.instance_id, stored.owner or place


def _asset(stored: Stored) -> str:
    return stored.guid or f"legacy id {stored.legacy_id}"


def _is_installed(stored: Stored, catalog: Catalog) -> bool:
    found = (
        catalog.find(stored.guid) if stored.guid else catalog.by_legacy_id(stored.legacy_id or 0)
    )
    return found is not None
