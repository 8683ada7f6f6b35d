"""A kind of vehicle: the schema of `vehicles/*.toml`, and the public `vehicle.kind`."""

from __future__ import annotations

import colorsys
import copy
import functools
import hashlib
import re
import unicodedata
from random import Random
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from motorpool.assets.unturned.values import UnturnedValues
from motorpool.common.text import printable
from motorpool.sim.specs import Chassis, Fraction, NonNegative

EngineType = Literal["car", "plane", "helicopter", "blimp", "boat", "train"]
BatteryMode = Literal["none", "burn", "charge"]
U8 = Annotated[int, Meta(ge=0, le=255)]
U16 = Annotated[int, Meta(ge=0, le=65535)]
Bound = Annotated[int, Meta(ge=0, le=65536)]

MAX_NAME_LENGTH = 255
MAX_SEATS = 255
MAX_AXLES = 16
# Recordings and clients hold kinds' hashes, so a key added since counts only where it is set.
_ADDED_KEYS = {
    *("has_horn", "random_paint", "pivot_share_at_max_speed", "skid_steering", "deck"),
    *("hull", "wings", "rotor", "envelope", "propeller", "flight", "hitch"),
}


class Battery(Struct, frozen=True, kw_only=True):
    """What charges and drains the battery. Rates are per second, out of a full 10,000."""

    burn_rate: NonNegative = 20.0
    charge_rate: NonNegative = 20.0
    driving: BatteryMode = "charge"
    empty: BatteryMode = "none"
    headlights: BatteryMode = "burn"
    sirens: BatteryMode = "burn"
    spawn_charge_multiplier: NonNegative = 1.0
    default_item: str = "098b13be34a7411db7736b7f866ada69"
    can_spawn_with: bool = True
    can_steal: bool = True

    def __post_init__(self) -> None:
        force_setattr(self, "default_item", _guid("default_item", self.default_item))


class Invulnerable(Struct, frozen=True, kw_only=True):
    """The sources of damage that do nothing."""

    weapons: bool = False
    explosions: bool = False
    environment: bool = False
    crashes: bool = False
    tires: bool = False


class RandomPaint(Struct, frozen=True, kw_only=True):
    """Any hue, or by `grayscale_chance` a grey. `saturation` and `value` are HSV ranges."""

    saturation: tuple[Fraction, Fraction] = (0.0, 1.0)
    value: tuple[Fraction, Fraction] = (0.0, 1.0)
    grayscale_chance: Fraction = 0.0

    def roll(self, random: Random) -> str:
        """A colour, as `#rrggbb`."""
        grey = random.random() < self.grayscale_chance
        saturation = 0.0 if grey else random.uniform(*self.saturation)
        channels = colorsys.hsv_to_rgb(random.random(), saturation, random.uniform(*self.value))
        return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)


class Kind(Chassis, frozen=True, kw_only=True, dict=True):
    """All that vehicles of one kind share.

    `spawn_fuel` and `spawn_health` are never empty and never pass the maximum, so
    `random.randrange(*kind.spawn_fuel)` is always valid.
    """

    name: str
    display_name: str = ""
    guid: str = ""
    legacy_id: Annotated[int, Meta(ge=1, le=65535)] | None = None
    based_on: str | int | None = None
    controller: str | None = None
    engine: EngineType = "car"
    seats: Annotated[int, Meta(ge=1, le=MAX_SEATS)] = 4
    max_health: Annotated[int, Meta(ge=1, le=65535)] = 1000
    max_fuel: U16 = 1000
    spawn_fuel: tuple[Bound, Bound] | None = None
    spawn_health: tuple[Bound, Bound] | None = None
    fuel_burn_rate: NonNegative = 2.05
    power: Literal["fuel", "battery", "stamina"] = "fuel"
    battery: Battery = msgspec.field(default_factory=Battery)
    invulnerable: Invulnerable = Invulnerable()
    can_be_locked: bool = True
    can_repair_while_seated: bool = False
    explosion_damages: bool = True
    passenger_explosion_armor: NonNegative = 1.0
    crash_damage_multiplier: NonNegative = 1.0
    carjack_multiplier: NonNegative = 1.0
    exit_distance: NonNegative = 2.0
    trunk: tuple[U8, U8] = (0, 0)
    turrets: Annotated[tuple[tuple[U8, U16], ...], Meta(max_length=255)] = ()
    tire_item: U16 = 1451
    paintable: bool = True
    default_paints: tuple[str, ...] = ()
    has_headlights: bool = True
    has_sirens: bool = False
    has_hook: bool = False
    physics_profile: str | None = None
    unturned: UnturnedValues | None = None
    has_horn: bool = True
    random_paint: RandomPaint | None = None
    mesh: str | None = None

    def __post_init__(self) -> None:
        if len(self.axles) > MAX_AXLES:
            raise ValueError(f"axles has over {MAX_AXLES} entries. Remove some")
        name = _label("name", self.name)
        tidied = {
            "name": name,
            "display_name": _label("display_name", self.display_name or name),
            "guid": _guid("guid", self.guid) if self.guid else derive_guid(name),
            "spawn_fuel": _span("spawn_fuel", self.spawn_fuel, 0, self.max_fuel),
            "spawn_health": _span("spawn_health", self.spawn_health, 1, self.max_health),
            "default_paints": tuple(_paint(paint) for paint in self.default_paints),
        }
        if self.physics_profile is not None:
            tidied["physics_profile"] = _guid("physics_profile", self.physics_profile)
        for field, value in tidied.items():
            force_setattr(self, field, value)

    def __repr__(self) -> str:
        return f"<Kind {self.name}>"

    @property
    def spawn_paint(self) -> str | None:
        """The paint of the redirector by which this kind was named, if it was named by one.

        It is no field, so that the kind equals, and hashes like, itself by any other name.
        """
        return vars(self).get("spawn_paint")

    @property
    def content_hash(self) -> str:
        """Hex digits that change with any value but `mesh`, and never with the file's layout."""
        return _digest(self)

    @property
    def profile_hash(self) -> str:
        """The same for the physics profile; empty if there is none."""
        return _digest(self.unturned.profile) if self.unturned and self.unturned.profile else ""


class Resolved(NamedTuple):
    """A kind, with the paints of the redirector that led to it."""

    kind: Kind
    spawn_paint: str | None = None
    load_paint: str | None = None

    def as_named(self) -> Kind:
        """The kind for a plugin to keep, which spawns as the name that led to it does."""
        if self.spawn_paint is None:
            return self.kind
        kind = copy.copy(self.kind)
        vars(kind)["spawn_paint"] = self.spawn_paint
        return kind


def fold(name: str) -> str:
    """The form in which names are compared."""
    return as_typed(name).casefold()


def derive_guid(name: str) -> str:
    """The GUID of a kind that states none. Saves hold these, so the recipe can never change."""
    text = f"motorpool:kind:{fold(name)}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def parse_guid(text: str) -> str | None:
    """32 lower-case hex digits, or None if `text` is no GUID."""
    if len(text) < 32:
        return None
    digits = text.strip().strip("{}()").replace("-", "").lower()
    return digits if re.fullmatch("[0-9a-f]{32}", digits) else None


def parse_colour(text: str) -> str | None:
    """`#rrggbb`, or None if `text` is no colour."""
    digits = text.strip().removeprefix("#").lower()
    return f"#{digits}" if re.fullmatch("[0-9a-f]{6}", digits) else None


def as_typed(text: str) -> str:
    """macOS stores accents decomposed, and web pages add hard spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip()


# These messages open with the key, which is how a file's error finds its line.
def _label(key: str, text: str) -> str:
    text = as_typed(text)
    if not 0 < len(text) <= MAX_NAME_LENGTH or printable(text) != text:
        raise ValueError(f"{key} must be one line of 1 to {MAX_NAME_LENGTH} printable characters")
    return text


def _guid(key: str, text: str) -> str:
    guid = parse_guid(text)
    if guid is None:
        raise ValueError(f"{key} is not a GUID. Give 32 hex digits, or leave it out")
    return guid


def _paint(text: str) -> str:
    colour = parse_colour(text)
    if colour is None:
        raise ValueError(f'default_paints holds "{text[:40]}". Write each colour as "#rrggbb"')
    return colour


def _span(key: str, span: tuple[int, int] | None, least: int, most: int) -> tuple[int, int] | None:
    if span is None:
        return None
    if span[0] > span[1]:
        raise ValueError(f"{key} runs backwards. Put the lower number first")
    low = min(max(span[0], least), most)
    return low, min(max(span[1], low + 1), most + 1)


def _digest(value: Struct) -> str:
    data = msgspec.json.encode(_hashed_fields(value))
    return hashlib.sha256(data).hexdigest()[:40]


def _hashed_fields(table: Struct) -> dict[str, object]:
    fields = msgspec.structs.asdict(table)
    # It changes only how a kind looks, and clients that don't know the key must agree on the hash.
    fields.pop("mesh", None)
    for name in _ADDED_KEYS & fields.keys():
        if fields[name] == _defaults(type(table))[name]:
            del fields[name]
    return {k: _hashed_fields(v) if isinstance(v, Struct) else v for k, v in fields.items()}


@functools.cache
def _defaults(table: type[Struct]) -> dict[str, object]:
    return {field.name: field.default for field in msgspec.structs.fields(table)}
