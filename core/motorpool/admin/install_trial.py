"""A program that starts some plugins, with those that they affect, on a copy of the owner's world.

Its arguments are the server folder, the file to report in, and the plugins' names. What lies beside
that file takes the place of the server's own: any plugin in `plugins/`, and `TRIAL_SETTINGS`.
"""

from __future__ import annotations

import logging
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from motorpool.admin.database_copy import read_any_copy
from motorpool.admin.plugin_install import TRIAL_SETTINGS
from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.host.diagnostics.load_status import Health, health_of
from motorpool.host.loading.dependencies import with_requirements
from motorpool.host.loading.read_plugins import read_plugins
from motorpool.host.loading.sources import MAX_TEXT_DATA_BYTES, PluginSource
from motorpool.host.plugin_state import PluginSlot
from motorpool.host.settings import HostSettings
from motorpool.server_dir.files import Folder, MemoryFiles
from motorpool.server_dir.plugin_status_file import lasting_statuses
from motorpool.server_dir.settings import (
    SETTINGS_FILE,
    DatabaseSettings,
    disabled_among,
    parse_settings,
    with_toggle,
)
from motorpool.storage.database import DATABASE_FILE, Database, back_up
from motorpool.storage.rows import SavedWorld


def run_trial(folder: Folder, names: Sequence[str], scratch: Path) -> dict[str, Health]:
    """The health of the plugins, and then of each that requires one of them."""
    contents = folder.read()
    assert contents.settings is not None and contents.plugins is not None
    settings, sources = contents.settings, contents.plugins
    given = scratch / TRIAL_SETTINGS
    data = given.read_bytes() if given.exists() else settings.get(SETTINGS_FILE)
    statuses = lasting_statuses(folder.data, sources, settings)
    off = {other for other, status in statuses.items() if status.state == "quarantined"}
    off.update(disabled_among(parse_settings(data), list(sources)))
    plugins = {other: PluginSlot(source) for other, source in sources.items()}
    # An install also replaces a plugin whose name differs in letter case.
    replaced = {other for other in sources if other.casefold() in map(str.casefold, names)}
    judged = [*names] + [
        other
        for other in sorted(sources.keys() - off - replaced)
        if replaced & with_requirements([other], plugins)
        or plugins[other].manifest.required.keys() & names
    ]
    if new := read_plugins(scratch / "plugins"):
        plugins = {other: plugin for other, plugin in plugins.items() if other not in replaced}
        plugins |= {name: PluginSlot(source) for name, source in new.items()}
    # A plugin may use the service of one that it doesn't require, or a file of the owner's.
    code = (it for name in names if name in plugins for it in plugins[name].source.files.values())
    uses = any(b".use(" in it for it in code)
    family = sorted(with_requirements([*judged, *(plugins.keys() - off if uses else ())], plugins))
    copy_loose_files(folder, scratch)
    host = parse_settings(data).plugins
    copies = {other: copied_plugin(plugins[other].source, scratch, host) for other in family}
    for name in names:
        data = with_toggle(data, name, enabled=True)
    contents = replace(contents, settings=settings.with_file(SETTINGS_FILE, data))
    files = MemoryFiles(folder, replace(contents, plugins=copies))
    engine = Engine(files, _saved_world(folder, parse_settings(data).database, scratch), seed=0)
    engine.start()
    health = health_of(engine.host.plugins)
    engine.stop()
    return {other: health[other] for other in judged if other in health}


def copy_loose_files(folder: Folder, scratch: Path) -> None:
    for file in folder.path.iterdir():
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= MAX_TEXT_DATA_BYTES:
                shutil.copy(file, scratch)


def copied_plugin(source: PluginSource, scratch: Path, host: HostSettings) -> PluginSource:
    """Copy a plugin to the scratch folder, since it may write beside its code."""
    copy = scratch / "plugins" / Path(source.path).name
    if source.origin not in ("folder", "file") or copy.exists():
        return source
    with suppress(OSError):
        copy.parent.mkdir(exist_ok=True)
        if source.origin == "file":
            shutil.copy(source.path, copy)
        else:
            # A copy of what a link leads to would be readable from the sandbox.
            keep_links = host.sandbox_terms(source.name) is not None
            shutil.copytree(source.path, copy, keep_links, shutil.ignore_patterns(".git", ".venv"))
    return replace(source, path=str(copy))


def _saved_world(folder: Folder, community: DatabaseSettings, scratch: Path) -> SavedWorld:
    """A copy of the saved world, or an empty one if the database is missing or damaged."""
    with suppress(MotorpoolError):
        if community.server:
            read_any_copy(community, folder.data, scratch)
        else:
            back_up(folder.data / DATABASE_FILE, scratch / DATABASE_FILE)
        return Database(scratch / DATABASE_FILE).read()
    return SavedWorld()


def main(folder: str, report: str, *names: str) -> None:
    logging.disable()
    try:
        result: object = run_trial(Folder(folder), names, Path(report).parent)
    except MotorpoolError as error:
        result = str(error)
    Path(report).write_bytes(msgspec.json.encode(result))
    # A plugin's threads must not keep the process.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
