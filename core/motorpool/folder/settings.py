"""`motorpool.toml`: every key is optional."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta, Struct, field

from motorpool.common.tomledit import with_value
from motorpool.common.tomlfile import TomlFile
from motorpool.host.settings import HostSettings
from motorpool.manager.settings import VehicleSettings
from motorpool.sim.settings import SimSettings, SurfaceSpec, ZoneSpec

SETTINGS_FILE = "motorpool.toml"


class ServerSettings(Struct, frozen=True, kw_only=True):
    """The `[server]` table."""

    name: Annotated[str, Meta(max_length=100)] = "motorpool"
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8640
    language: Annotated[str, Meta(min_length=2, max_length=35)] = "en"
    save_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 1.0


class RecorderSettings(Struct, frozen=True, kw_only=True):
    """The `[recorder]` table. A size of 0 turns that part off."""

    history_mb: Annotated[float, Meta(ge=0, le=1024)] = 16.0
    rolling_mb: Annotated[float, Meta(ge=0, le=1_000_000)] = 256.0
    snapshot_seconds: Annotated[float, Meta(ge=1, le=86_400)] = 60.0


class RconSettings(Struct, frozen=True, kw_only=True):
    """The `[rcon]` table. With no password, nothing listens."""

    password: Annotated[str, Meta(max_length=1000)] = ""
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 27015


class Settings(Struct, frozen=True, kw_only=True):
    server: ServerSettings = field(default_factory=ServerSettings)
    rcon: RconSettings = field(default_factory=RconSettings)
    plugins: HostSettings = field(default_factory=HostSettings)
    vehicles: VehicleSettings = field(default_factory=VehicleSettings)
    recorder: RecorderSettings = field(default_factory=RecorderSettings)
    sim: SimSettings = field(default_factory=SimSettings)
    zones: dict[str, ZoneSpec] = {}
    surfaces: dict[str, SurfaceSpec] = {}


def parse_settings(data: bytes) -> Settings:
    return TomlFile(data, SETTINGS_FILE).convert(Settings)


def with_toggle(data: bytes, plugin: str, *, enabled: bool) -> bytes:
    """The file with `plugin` taken off, or put on, its list of disabled plugins."""
    before = parse_settings(data).plugins.disabled
    others = [name for name in before if name.casefold() != plugin.casefold()]
    if (len(others) == len(before)) == enabled:
        return data
    after = others if enabled else [*others, plugin]
    return with_value(data, SETTINGS_FILE, ("plugins", "disabled"), after)


def disabled_among(settings: Settings, plugins: list[str]) -> list[str]:
    """Owners type the list by hand too, so its names match in any letter case."""
    disabled = {name.casefold() for name in settings.plugins.disabled}
    return [name for name in plugins if name.casefold() in disabled]
