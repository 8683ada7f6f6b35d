"""Operations on a folder whose server is not running. Listings run no plugin."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import msgspec

from motorpool.common.audit import COMMAND_LINE
from motorpool.common.errors import MotorpoolError
from motorpool.history.file_changes import audited_edit
from motorpool.host.diagnostics.static_check import foresee_load
from motorpool.host.loading.dependencies import needs_disabled, unmet
from motorpool.host.loading.manifest import manifest_error
from motorpool.host.loading.sources import PluginSource
from motorpool.host.plugin_info import plugin_row
from motorpool.host.plugin_state import PluginSlot, PluginVersion
from motorpool.plugin_api.config import read_config
from motorpool.server_dir.files import Folder, OwnerFiles, plugin_named
from motorpool.server_dir.plugin_status_file import lasting_statuses, read_statuses, write_statuses
from motorpool.server_dir.settings import (
    SETTINGS_FILE,
    Settings,
    disabled_among,
    parse_settings,
    with_toggle,
)

# These pass hooks, so the plugins run for as long as they take.
_WITH_PLUGINS = {"exec", "vehicles.spawn", "vehicles.destroy"}
Row = dict[str, Any]


def perform_offline(folder: Folder, operation: str, arguments: dict[str, Any]) -> Any:
    if operation in _ON_FILES:
        return _as_json(_ON_FILES[operation](folder, **arguments))
    if operation == "vehicles.list" and not folder.data.exists():
        # Only looking must not leave a database in whatever folder it was typed in.
        parse_settings(folder.read_settings().get(SETTINGS_FILE))
        return []
    from motorpool.admin.backup_commands import BackupCommands
    from motorpool.admin.operations import offer_operations
    from motorpool.engine.persistent_engine import PersistentEngine
    from motorpool.engine.upkeep_commands import add_upkeep_command
    from motorpool.history.history import History
    from motorpool.logs import command_logs

    # What a plugin prints must not end up in the command's JSON.
    with (
        redirect_stdout(sys.stderr),
        command_logs(),
        PersistentEngine(folder.path, run_plugins=False) as persistent,
    ):
        offer_operations(persistent)
        BackupCommands(persistent, ticking=False)
        # It is there so that it can be scheduled.
        add_upkeep_command(persistent.engine, "restart", _no_restart)
        persistent.engine.inbox.register("save", persistent.save, changes=False)
        History(persistent)
        if operation in _WITH_PLUGINS:
            persistent.engine.start()
        result = persistent.engine.inbox.perform_as(COMMAND_LINE, operation, **_as_json(arguments))
        return _as_json(persistent.wait_without_ticks(result))


def _no_restart(*seconds: str) -> None:
    """Count down, save, and start a running server again."""
    raise MotorpoolError("No server is running in this folder. `motorpool run` starts one.")


def _as_json(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def list_plugins(folder: Folder, files: OwnerFiles | None = None) -> list[Row]:
    """A row for each plugin. One that is on, with no known fault, has the state "enabled"."""
    files, sources = files or folder.read_settings(), folder.read_plugins()
    settings = parse_settings(files.get(SETTINGS_FILE))
    plugins = {name: _foresee(name, sources, files, settings) for name in sources}
    for name, status in lasting_statuses(folder.data, sources, files).items():
        if (plugin := plugins[name]).load:
            plugin.state, plugin.load, plugin.error = status.state, None, status.error
            if status.state == "failed":
                plugin.error += "\nThat was in the last run. The next tries it again."
    while any([_drop_if_unmet(plugin, plugins) for plugin in plugins.values()]):  # noqa: C419
        pass
    rows = [plugin_row(plugin, plugins) for plugin in plugins.values()]
    return [{**row, "state": "enabled"} if row["state"] == "running" else row for row in rows]


def plugin_status(folder: Folder, name: str) -> Row:
    rows = {row["name"]: row for row in list_plugins(folder)}
    return rows[plugin_named(name, rows)]


def toggle(folder: Folder, name: str, *, enabled: bool) -> Row:
    name = plugin_named(name, folder.read_plugins())
    with audited_edit(folder, f"plugins {'enable' if enabled else 'disable'} {name}"):
        before = folder.read_settings().get(SETTINGS_FILE)
        if (after := with_toggle(before, name, enabled=enabled)) != before:
            folder.write(SETTINGS_FILE, after)
        statuses = read_statuses(folder.data)
        statuses.pop(name, None)
        write_statuses(folder.data, statuses)
    return plugin_status(folder, name)


def no_profile(folder: Folder) -> None:
    raise MotorpoolError(
        f"No server is running in {folder.path}, so there is nothing to time. "
        "Start one with `motorpool run`."
    )


def list_kinds(folder: Folder) -> list[Row]:
    from motorpool.assets.catalog import Catalog
    from motorpool.logs import command_logs, log

    catalog = Catalog(folder.read(["vehicles"]).vehicles or {})
    with command_logs():
        for problem in catalog.problems:
            log.warning("%s", problem)
    return catalog.rows()


def _foresee(
    name: str, sources: Mapping[str, PluginSource], files: OwnerFiles, settings: Settings
) -> PluginSlot:
    source = sources[name]
    plugin = PluginSlot(source)
    plugin.sandbox = settings.plugins.sandbox_terms(name)
    if disabled_among(settings, [name]):
        plugin.state = "disabled"
        return plugin
    try:
        # Compiling our own on every listing would only slow it.
        if source.origin != "bundled":
            foresee_load(source, sources, sandboxed=plugin.sandbox is not None)
    except MotorpoolError as error:
        plugin.error = str(error)
        return plugin
    config = read_config(plugin.name, plugin.manifest.schema, files)
    plugin.settings_error = "\n".join(config.problems) or None
    if config.given is not None:
        plugin.state, plugin.load = "running", PluginVersion(plugin, source, plugin.manifest)
    return plugin


def _drop_if_unmet(plugin: PluginSlot, plugins: dict[str, PluginSlot]) -> bool:
    problem = plugin.load and unmet(plugin.name, plugin.manifest, plugins)
    if problem:
        plugin.state = "disabled" if needs_disabled(plugin, plugins) else "failed"
        plugin.load = None
        plugin.error = str(manifest_error(plugin.source, "requires", problem))
    return bool(problem)


# These need no world, and so neither numpy nor the folder's lock. Each takes the folder first.
_ON_FILES: dict[str, Callable[..., Any]] = {
    "plugins.list": list_plugins,
    "plugins.enable": partial(toggle, enabled=True),
    "plugins.disable": partial(toggle, enabled=False),
    "plugins.reload": plugin_status,
    "plugins.profile": no_profile,
    "plugins.ranking": no_profile,
    "vehicles.kinds": list_kinds,
}
