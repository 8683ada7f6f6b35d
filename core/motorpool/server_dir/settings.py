"""The schema of `motorpool.toml`, in which every key is optional."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from motorpool.common.errors import FileError
from motorpool.common.settings_validator import convert
from motorpool.common.toml_edit import with_value
from motorpool.common.toml_read import TomlFile
from motorpool.host.settings import HostSettings
from motorpool.manager.settings import VehicleSettings
from motorpool.server_dir.schedules import MAX_SCHEDULES, Schedule
from motorpool.sim.settings import SimSettings, SurfaceSpec, ZoneSpec

SETTINGS_FILE = "motorpool.toml"
URL_VARIABLE = "MOTORPOOL_DATABASE_URL"
SERVER_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"
SERVER_NAME_ADVICE = 'like "town": up to 40 letters, digits, - and _'


class ServerSettings(Struct, frozen=True, kw_only=True):
    """The `[server]` table."""

    name: Annotated[str, Meta(max_length=100)] = "motorpool"
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8640
    language: Annotated[str, Meta(min_length=2, max_length=35)] = "en"
    save_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 1.0
    # Not in `[sim]`, which clients are sent. With 0, the number suits the machine.
    threads: Annotated[int, Meta(ge=0, le=64)] = 0


class DatabaseSettings(Struct, frozen=True, kw_only=True):
    """The `[database]` table. Without it, a server keeps to its own SQLite file."""

    url: Annotated[str, Meta(max_length=2000)] = ""
    server: str = ""

    @property
    def name(self) -> str:
        return self.server.casefold()

    def find_url(self) -> str:
        """The environment's comes first, so that the file need hold no password."""
        if not (url := os.environ.get(URL_VARIABLE, "").strip() or self.url):
            problem = f"[database] has no url. Add one, or set the variable {URL_VARIABLE}."
            raise FileError(SETTINGS_FILE, problem)
        return url


class RecorderSettings(Struct, frozen=True, kw_only=True):
    """The `[recorder]` table. A size of 0 turns that part off."""

    history_mb: Annotated[float, Meta(ge=0, le=1024)] = 16.0
    player_history_days: Annotated[float, Meta(ge=0, le=36_500)] = 30.0
    player_history_mb: Annotated[float, Meta(ge=0, le=100_000)] = 256.0
    rolling_mb: Annotated[float, Meta(ge=0, le=1_000_000)] = 256.0
    snapshot_seconds: Annotated[float, Meta(ge=1, le=86_400)] = 60.0


class BackupSettings(Struct, frozen=True, kw_only=True):
    """The `[backups]` table. With `keep` at 0, no backup is ever deleted."""

    keep: Annotated[int, Meta(ge=0, le=100_000)] = 14


class SharingSettings(Struct, frozen=True, kw_only=True):
    """The `[sharing]` table. Each catalogue is a URL, or a path that starts at the folder."""

    catalogues: Annotated[tuple[str, ...], Meta(max_length=20)] = ()


class RconSettings(Struct, frozen=True, kw_only=True):
    """The `[rcon]` table. With no password, nothing listens."""

    password: Annotated[str, Meta(max_length=1000)] = ""
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 27015


class NetworkSettings(Struct, frozen=True, kw_only=True):
    """The `[network]` table: who may connect, what they see, and how far they reach."""

    password: Annotated[str, Meta(max_length=1000)] = ""
    max_players: Annotated[int, Meta(ge=0, le=4096)] = 64
    max_watchers: Annotated[int, Meta(ge=0, le=4096)] = 16
    max_per_address: Annotated[int, Meta(ge=1)] = 16
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    public_url: Annotated[str, Meta(max_length=200)] = ""
    invite_hours: Annotated[float, Meta(gt=0, le=8760)] = 48.0
    send_hz: Annotated[float, Meta(ge=0.1, le=1000)] = 12.5
    view_distance: Annotated[float, Meta(ge=10, le=1e7)] = 1000.0
    detail_distance: Annotated[float, Meta(ge=0, le=1e7)] = 300.0
    far_distance: Annotated[float, Meta(ge=50, le=1e7)] = 200.0
    walk_speed: Annotated[float, Meta(ge=0, le=100)] = 5.0
    reach: Annotated[float, Meta(ge=0, le=1e7)] = 7.0
    max_amount: Annotated[int, Meta(ge=0, le=65535)] = 100
    keep_seat_seconds: Annotated[float, Meta(ge=0, le=600)] = 20.0


class Settings(Struct, frozen=True, kw_only=True):
    server: ServerSettings = field(default_factory=ServerSettings)
    database: DatabaseSettings = field(default_factory=DatabaseSettings)
    rcon: RconSettings = field(default_factory=RconSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    plugins: HostSettings = field(default_factory=HostSettings)
    vehicles: VehicleSettings = field(default_factory=VehicleSettings)
    recorder: RecorderSettings = field(default_factory=RecorderSettings)
    backups: BackupSettings = field(default_factory=BackupSettings)
    sharing: SharingSettings = field(default_factory=SharingSettings)
    schedule: Annotated[tuple[Schedule, ...], Meta(max_length=MAX_SCHEDULES)] = ()
    sim: SimSettings = field(default_factory=SimSettings)
    zones: dict[str, ZoneSpec] = {}
    surfaces: dict[str, SurfaceSpec] = {}


def parse_settings(data: bytes) -> Settings:
    file = TomlFile(data, SETTINGS_FILE)
    settings = convert(file, Settings)
    _check_network(settings.network, file)
    _check_database(settings.database, file)
    return settings


def _check_database(database: DatabaseSettings, file: TomlFile) -> None:
    if database.url and not is_postgres_url(database.url):
        problem = 'url must be like "postgresql://USER@HOST/DATABASE". For SQLite, leave it out.'
        raise file.error(("database", "url"), problem)
    if (database.url or database.server) and not re.fullmatch(SERVER_NAME, database.name):
        problem = f"server must name this one among the others, {SERVER_NAME_ADVICE}."
        place = "database", "server" if database.server else "url"
        raise file.error(place, problem)


def is_postgres_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))


def _check_network(network: NetworkSettings, file: TomlFile) -> None:
    for proxy in network.trusted_proxies:
        try:
            ip_network(proxy, strict=False)
        except ValueError:
            problem = f'"{proxy}" is no address. Write one like "127.0.0.1" or "10.0.0.0/8".'
            raise file.error(("network", "trusted_proxies"), problem) from None
    if network.public_url and not re.fullmatch(r"https?://[^\s?#]+", network.public_url):
        problem = 'public_url must be the address of the page, like "https://cars.example.org".'
        raise file.error(("network", "public_url"), problem)


def address_of(host: str, port: int) -> str:
    """The address at which a browser on this machine finds a server."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def needs_restart(old: Settings, new: Settings) -> bool:
    """Whether they differ in more than what a running server applies."""
    live = ("disabled", "sandboxed", "allow_network", "allow_unconfined", "sandbox_memory_mb")
    plugins = replace(new.plugins, **{key: getattr(old.plugins, key) for key in live})
    tables = {name: getattr(old, name) for name in ("backups", "schedule", "sharing")}
    return replace(new, plugins=plugins, **tables) != old


def map_files(settings: Settings) -> list[str]:
    """The files that the zones name."""
    specs = [
        s for zone in settings.zones.values() for s in (zone.heightmap, zone.mesh, zone.surfaces)
    ]
    return [spec if isinstance(spec, str) else spec.file for spec in specs if spec]


def mesh_buffers(settings: Settings, read: Callable[[str], bytes]) -> list[str]:
    """The files that the zones' glTF meshes name in turn."""
    from motorpool.sim.world.files import buffer_files

    specs = [zone.mesh for zone in settings.zones.values() if zone.mesh]
    meshes = dict.fromkeys(spec if isinstance(spec, str) else spec.file for spec in specs)
    return [name for mesh in meshes for name in buffer_files(read, mesh)]


def with_toggle(data: bytes, plugin: str, *, enabled: bool) -> bytes:
    """The file with `plugin` taken off, or put on, its list of disabled plugins."""
    return with_listed(data, "disabled", plugin, listed=not enabled)


def with_listed(data: bytes, key: str, plugin: str, *, listed: bool) -> bytes:
    """The file with `plugin` put on, or taken off, a list under `[plugins]`, in any letter case."""
    before = getattr(parse_settings(data).plugins, key)
    others = [name for name in before if name.casefold() != plugin.casefold()]
    if (len(others) < len(before)) == listed:
        return data
    return with_value(data, SETTINGS_FILE, ("plugins", key), [*others, *[plugin] * listed])


def disabled_among(settings: Settings, plugins: list[str]) -> list[str]:
    """Those of `plugins` that the settings disable, matching names in any letter case."""
    disabled = {name.casefold() for name in settings.plugins.disabled}
    return [name for name in plugins if name.casefold() in disabled]
