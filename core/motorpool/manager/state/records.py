"""Vehicles and players as plain data. The database holds these, so a field's meaning is fixed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, get_type_hints

from msgspec import Struct, structs

from motorpool.common import validation
from motorpool.common.trunk import TrunkItem as TrunkItem
from motorpool.common.vectors import ORIGIN, UPRIGHT, Quat, Vec3
from motorpool_hookspecs import actions

Group = str | int

NO_BATTERY, FLAT_BATTERY, FULL_BATTERY = 0, 1, actions.FULL_BATTERY
# In place of fuel, health or charge: roll it by the kind's ranges and the server's chances.
ROLL = -1


class Plain(NamedTuple):
    """Marks a field of `VehicleRecord` that is handed in and out as it is.

    It becomes a `Vehicle` property, a spawn option and part of a snapshot. `check(value, name)`
    tests it on a spawn and on a load. With `replicated`, clients are sent it too.
    """

    check: Callable[[Any, str], Any]
    replicated: bool = False


class PlantedRecord(Struct, frozen=True, kw_only=True):
    id: int
    car: int
    offset: Vec3
    data: Any


class Motion(Struct, frozen=True, kw_only=True):
    """The part of a vehicle that changes every tick. While it is live, arrays hold the values."""

    position: Vec3 = ORIGIN
    rotation: Quat = UPRIGHT
    velocity: Vec3 = ORIGIN
    road_position: float = 0.0
    fuel: float = 0.0
    battery: float = FULL_BATTERY


class VehicleRecord(Struct, kw_only=True, omit_defaults=True):
    """All that is saved of a vehicle, apart from its `Motion`. Times are server time."""

    id: int
    # A save finds its kind by GUID, and by `legacy_id` if it came from a file without one.
    guid: str
    kind: str = ""
    legacy_id: int | None = None
    zone: str
    track: str | None = None
    health: int
    battery_item: str | None = None
    # Bit `i` is set if wheel `i` has no tire, so that wheels added to a kind come with one.
    lost_tires: int = 0
    owner: str | None = None
    group: Group | None = None
    locked: bool = False
    skin: Annotated[int, Plain(validation.item_id, replicated=True)] = 0
    mythic: Annotated[int, Plain(validation.item_id, replicated=True)] = 0
    paint: str | None = None
    headlights: Annotated[bool, Plain(validation.flag, replicated=True)] = False
    taillights: Annotated[bool, Plain(validation.flag, replicated=True)] = False
    sirens: Annotated[bool, Plain(validation.flag, replicated=True)] = False
    blimp: Annotated[bool, Plain(validation.flag, replicated=True)] = False
    turrets: tuple[bytes, ...] = ()
    trunk: tuple[TrunkItem, ...] = ()
    natural: bool = False
    last_active: float = 0.0
    fuse_ends: float | None = None
    # Who dealt the last blow, and how.
    doomed_by: tuple[str | None, str] | None = None
    exploded_at: float | None = None
    towed_by: int | None = None
    drowned: bool = False
    planted: tuple[PlantedRecord, ...] = ()
    last_planted_id: int = 0
    # The Unturned record that it came from, and the fields that the server has changed, each as
    # [before, after]. From these an export gives back the bytes of all that play left alone.
    imported: bytes | None = None
    adjusted: dict[str, Any] = {}


PLAIN_FIELDS: dict[str, Plain] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(VehicleRecord, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}
REPLICATED_FIELDS = tuple(name for name, field in PLAIN_FIELDS.items() if field.replicated)
DEFAULTS = {field.name: field.default for field in structs.fields(VehicleRecord)}


class SavedVehicle(Struct, frozen=True):
    record: VehicleRecord
    motion: Motion


class PlayerRecord(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    group: Group | None = None
    language: str | None = None
    zone: str = ""
    position: Vec3 = ORIGIN
    yaw: float = 0.0
