"""A folder's kinds on endless flat land and water. Nothing is locked or saved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import tomlkit

from motorpool.common.toml_read import TomlFile, fold_key
from motorpool.engine.engine import Engine
from motorpool.host.loading.dependencies import with_requirements
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_state import PluginSlot
from motorpool.server_dir.files import Folder, FolderContents, MemoryFiles, OwnerFiles
from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings
from motorpool.storage.rows import SavedWorld

LAND, WATER = "main", "water"
WATER_LEVEL = 250.0
"""Deeper than the tallest body, so that nothing runs aground."""

_KEPT_TABLES = ("sim", "plugins")


@contextmanager
def proving_ground(folder: Folder) -> Iterator[Engine]:
    """An engine without the folder's world, or the plugins that have no part in its kinds."""
    found = folder.read()
    assert found.settings is not None and found.plugins is not None
    settings, plugins = _without_world(found.settings), _adding_kinds(found.plugins)
    files = MemoryFiles(folder, FolderContents(settings, plugins, found.vehicles))
    engine = Engine(files, SavedWorld(), seed=0)
    try:
        engine.start()
        yield engine
    finally:
        engine.stop()


def _without_world(owners: OwnerFiles) -> OwnerFiles:
    data = owners.get(SETTINGS_FILE)
    # Checked as it stands, so that a mistake is reported at its own line.
    parse_settings(data)
    table = TomlFile(data, SETTINGS_FILE).table
    kept = {key: value for key, value in table.items() if fold_key(key) in _KEPT_TABLES}
    kept["zones"] = {LAND: {}, WATER: {"water_level": WATER_LEVEL}}
    return owners.with_file(SETTINGS_FILE, tomlkit.dumps(kept).encode())


def _adding_kinds(sources: dict[str, PluginSource]) -> dict[str, PluginSource]:
    """The plugins that add kinds, and those they require. Others might disturb the test."""
    adding = [n for n in sources if any(b"add_kind" in data for data in sources[n].files.values())]
    wanted = with_requirements(adding, {name: PluginSlot(one) for name, one in sources.items()})
    return {name: source for name, source in sources.items() if name in wanted}
