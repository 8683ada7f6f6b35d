"""Reads a server folder into plain data, which is all of it that the engine ever sees."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from motorpool.common.errors import FileError, MotorpoolError, did_you_mean
from motorpool.common.files import in_any_case, replace_file, shipped
from motorpool.common.tomlfile import read_limited
from motorpool.folder.settings import SETTINGS_FILE
from motorpool.host.sources import PluginSource, plugin_name, read_plugin, read_plugins

Area = Literal["settings", "plugins", "vehicles"]

AREAS: tuple[Area, ...] = ("settings", "plugins", "vehicles")
PERMISSIONS_FILE = "permissions.toml"


class UnknownPlugin(MotorpoolError, KeyError):
    """Also a KeyError, since `server.plugins[name]` raises it."""

    __str__ = MotorpoolError.__str__


class OwnerFiles(Struct, frozen=True):
    """`motorpool.toml`, `permissions.toml` and all under `config/`, by path in lower case."""

    files: dict[str, bytes] = {}
    unreadable: dict[str, str] = {}

    def get(self, name: str) -> bytes:
        """A missing file reads as empty."""
        if name.casefold() in self.unreadable:
            raise FileError(name, self.unreadable[name.casefold()])
        return self.files.get(name.casefold(), b"")

    def with_file(self, name: str, data: bytes) -> OwnerFiles:
        return OwnerFiles({**self.files, name.casefold(): data}, self.unreadable)


class FolderContents(Struct, frozen=True):
    """An area that wasn't read is None."""

    settings: OwnerFiles | None = None
    plugins: dict[str, PluginSource] | None = None
    vehicles: dict[str, bytes] | None = None


class Files(Protocol):
    """Where an engine gets its files: a folder, or a recording of one."""

    def read(self, areas: Collection[Area] = AREAS) -> FolderContents: ...
    def read_map(self, name: str) -> bytes: ...
    def write(self, name: str, data: bytes) -> None: ...


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.abspath(path))
        # Plugins that lie elsewhere, as a test's does. They shadow any of the same name.
        self.linked_plugins: dict[str, Path] = {}
        # A watcher's way to stand between the disk and whoever reads.
        self.read_through: Callable[[Collection[Area]], FolderContents] | None = None

    @property
    def data(self) -> Path:
        return self.locate("data")

    def locate(self, name: str) -> Path:
        """Where a path such as "config/shop.toml" is, in whatever letter case it was saved."""
        path = self.path
        for part in name.replace("\\", "/").split("/"):
            path = in_any_case(path, part)
        return path

    def read(self, areas: Collection[Area] = AREAS) -> FolderContents:
        return (self.read_through or self.read_disk)(areas)

    def read_disk(self, areas: Collection[Area]) -> FolderContents:
        return FolderContents(
            self.read_settings() if "settings" in areas else None,
            self.read_plugins() if "plugins" in areas else None,
            self._read_vehicles() if "vehicles" in areas else None,
        )

    def read_settings(self) -> OwnerFiles:
        config = self.locate("config")
        below = [*config.glob("*.*"), *config.glob("*/*/*.*")]
        tomls = [p for p in below if p.suffix.lower() == ".toml" and not p.name.startswith(".")]
        found = OwnerFiles({}, {})
        for path in [self.locate(SETTINGS_FILE), self.locate(PERMISSIONS_FILE), *sorted(tomls)]:
            name = path.relative_to(self.path).as_posix().casefold()
            try:
                found.files[name] = read_limited(path)
            except FileError as error:
                found.unreadable[name] = error.problem
        return found

    def read_plugins(self) -> dict[str, PluginSource]:
        """The owner's shadow those from outside."""
        own = read_plugins(self.locate("plugins"))
        linked = {name: read_plugin(path) for name, path in self.linked_plugins.items()}
        return dict(sorted({**self.outside_plugins, **own, **linked}.items()))

    def link_plugin(self, path: Path) -> str:
        self.linked_plugins[plugin_name(path)] = path
        return plugin_name(path)

    def read_map(self, name: str) -> bytes:
        from motorpool.sim.world.files import MAX_FILE_BYTES

        path = Path(name) if os.path.isabs(name) else self.locate(name)
        return read_limited(path, name, limit=MAX_FILE_BYTES, must_exist=True)

    def write(self, name: str, data: bytes) -> None:
        replace_file(self.locate(name), data)

    def _read_vehicles(self) -> dict[str, bytes]:
        from motorpool.assets.files import read_asset_files

        return read_asset_files(self.path)

    @cached_property
    def outside_plugins(self) -> dict[str, PluginSource]:
        """The bundled ones, under those that pip installed.

        Read once: pip replaces files one by one, and a running server would see halves.
        """
        from motorpool.host.installed import read_installed

        return {**_bundled(), **read_installed()}


def config_file(plugin: str) -> str:
    return f"config/{plugin}.toml"


def plugin_named(name: str, known: Collection[str]) -> str:
    """The plugin that `name` means, in any letter case."""
    if name in known:
        return name
    for candidate in known:
        if candidate.casefold() == str(name).casefold():
            return candidate
    hint = did_you_mean(str(name), known, "`motorpool plugins list` shows them all.")
    raise UnknownPlugin(f'There is no plugin "{name}".{hint}')


@cache
def _bundled() -> dict[str, PluginSource]:
    return read_plugins(shipped("plugins"), "bundled")
