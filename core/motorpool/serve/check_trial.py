"""A program that starts a copy of a server, with no port and no tick, for `motorpool check`.

Its arguments are the server folder, and a scratch folder that holds the setup and any database.
"""

from __future__ import annotations

import logging
import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path, PureWindowsPath

import msgspec

from motorpool.admin.check import REPORT, SETUP, Report, Setup
from motorpool.admin.install_trial import copied_plugin, copy_loose_files
from motorpool.admin.schedule_commands import doomed_schedules
from motorpool.common.errors import FileError
from motorpool.common.toml_edit import with_value
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.engine.upkeep_commands import add_idle_upkeep_commands
from motorpool.host.plugin_info import PluginInfo
from motorpool.net.http.server import WebServer
from motorpool.serve.run import attach
from motorpool.serve.shutdown import Stop
from motorpool.server_dir.files import Folder
from motorpool.server_dir.plugin_files import write_tree
from motorpool.server_dir.plugin_status_file import STATUS_FILE
from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings
from motorpool.sim.world.files import buffer_files


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


def run_trial(folder: Folder, setup: Setup, scratch: Path) -> Report:
    _copy(folder, setup, scratch)
    os.chdir(scratch)
    with PersistentEngine(scratch, seed=0, run_plugins=False, alone=True) as persistent:
        engine, warnings = persistent.engine, _Warnings()
        attach(persistent, WebServer(engine.inbox), Stop(), ExitStack(), None)
        add_idle_upkeep_commands(engine)
        logging.getLogger("motorpool.server").addHandler(warnings)
        engine.start()
        plugins = [PluginInfo(plugin) for plugin in engine.host.plugins.values()]
        doomed = doomed_schedules(engine, setup.files)
        return Report(
            {plugin.name: plugin.error for plugin in plugins if plugin.state != "disabled"},
            [*warnings.lines, *map(str, doomed)],
        )


def _copy(folder: Folder, setup: Setup, scratch: Path) -> None:
    """Plugins may write beside their code, or in the folder, and must not find the real one."""
    copy_loose_files(folder, scratch)
    contents, copy = folder.read(["plugins", "vehicles"]), Folder(scratch)
    write_tree(scratch, contents.vehicles or {})
    copy.locate("plugins").mkdir(exist_ok=True)
    host = parse_settings(setup.files.get(SETTINGS_FILE)).plugins
    for source in (contents.plugins or {}).values():
        with suppress(OSError):
            if copied_plugin(source, scratch, host).origin == "zip":
                shutil.copy(source.path, scratch / "plugins")
    with suppress(OSError):
        shutil.copy(folder.data / STATUS_FILE, copy.data)
    for name, data in setup.files.files.items():
        copy.write(name, _with_maps(folder, copy, data, setup) if name == SETTINGS_FILE else data)


def _with_maps(folder: Folder, copy: Folder, data: bytes, setup: Setup) -> bytes:
    """The settings with the whole path of each map file, or with bare zones if the map is wrong."""
    for name, zone in parse_settings(data).zones.items():
        for part in ("heightmap", "mesh", "surfaces", "boxes", "tracks"):
            spec, at = getattr(zone, part), ["zones", name, part]
            if spec and not setup.map_is_sound:
                data = with_value(data, SETTINGS_FILE, at, None)
            elif spec and not isinstance(spec, tuple):
                file, at = (spec, at) if isinstance(spec, str) else (spec.file, [*at, "file"])
                if not _copy_with_buffers(folder, copy, file):
                    data = with_value(data, SETTINGS_FILE, at, str(folder.locate_map(file)))
    return data if setup.map_is_sound else with_value(data, SETTINGS_FILE, ["surfaces"], None)


def _copy_with_buffers(folder: Folder, copy: Folder, file: str) -> bool:
    """Under its whole path, a mesh would be refused a buffer that lies in a folder above it."""
    buffers = buffer_files(folder.read_map, file)
    if not buffers or os.path.isabs(file) or ".." in PureWindowsPath(file).parts:
        return False
    for name in (file, *buffers):
        with suppress(OSError, FileError):
            copy.write(name, folder.read_map(name))
    return True


def main(folder: str, scratch: str) -> None:
    setup = msgspec.msgpack.decode(Path(scratch, SETUP).read_bytes(), type=Setup)
    report = run_trial(Folder(folder), setup, Path(scratch))
    Path(scratch, REPORT).write_bytes(msgspec.json.encode(report))
    # A plugin's threads must not keep the process.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
