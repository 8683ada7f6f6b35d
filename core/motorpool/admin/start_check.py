"""Finds the mistakes that would stop a server from starting. It runs no plugin.

As a program, it checks a folder for that folder's running server, whose ticks it then can't slow.
"""

from __future__ import annotations

import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from motorpool.admin.database_copy import read_any_copy
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.toml_mistakes import all_mistakes
from motorpool.common.toml_read import TomlFile
from motorpool.permissions.rules import Rules
from motorpool.server_dir.files import PERMISSIONS_FILE, Folder, OwnerFiles
from motorpool.server_dir.plugin_access import mended_settings
from motorpool.server_dir.settings import SETTINGS_FILE, Settings, parse_settings
from motorpool.sim.settings import SurfaceSpec, ZoneSpec
from motorpool.sim.world import SimWorld

_PATIENCE_SECONDS = 100


class Listening(NamedTuple):
    """The ports that a running server holds, and whether --port overrides its settings."""

    ports: list[int]
    port_is_fixed: bool


class CheckedSettings(NamedTuple):
    # Without their wrong lines, so that what depends on them can be checked too.
    files: OwnerFiles
    settings: Settings
    mistakes: list[FileError]


def check_settings(folder: Folder) -> CheckedSettings:
    """Check `motorpool.toml` and `permissions.toml`."""
    files, mistakes = folder.read_settings(), []
    menders: dict[str, Callable[[bytes], tuple[bytes | None, list[FileError]]]] = {
        SETTINGS_FILE: lambda data: mended_settings(data, folder),
        PERMISSIONS_FILE: lambda data: all_mistakes(data, PERMISSIONS_FILE, Rules),
    }
    for name, mend in menders.items():
        try:
            mended, found = mend(files.get(name))
        except FileError as error:
            mended, found = None, [error]
        mistakes += found
        unreadable = {file: why for file, why in files.unreadable.items() if file != name}
        files = OwnerFiles({**files.files, name: mended or b""}, unreadable)
    return CheckedSettings(files, parse_settings(files.get(SETTINGS_FILE)), mistakes)


def map_mistakes(folder: Folder, checked: CheckedSettings) -> list[FileError]:
    settings, file = checked.settings, TomlFile(checked.files.get(SETTINGS_FILE), SETTINGS_FILE)

    def bake(
        at: tuple[str, ...], zones: dict[str, ZoneSpec], surfaces: dict[str, SurfaceSpec]
    ) -> Iterator[FileError]:
        try:
            SimWorld(zones, surfaces, folder.read_map)
        except MotorpoolError as error:
            yield error if isinstance(error, FileError) else file.error(at, str(error))

    if not (whole := list(bake(("zones",), settings.zones, settings.surfaces))):
        return []
    # Baking stops at the first mistake, so each part is now baked alone.
    found = list(bake(("surfaces",), {}, settings.surfaces))
    # With ids of their own, or a clash would be blamed on every part.
    surfaces = {
        n: replace(it, id=id)
        for id, (n, it) in zip(range(256), settings.surfaces.items(), strict=False)
    }
    for name, zone in settings.zones.items():
        for part in ("heightmap", "mesh", "surfaces", "boxes", "tracks"):
            if value := getattr(zone, part):
                alone = ZoneSpec(bounds=zone.bounds, **{part: value})
                found += bake(("zones", name, part), {name: alone}, surfaces)
    return list({str(error): error for error in found}.values()) or whole


def address_mistakes(checked: CheckedSettings, listening: Listening | None) -> Iterator[FileError]:
    """Whether a port is free is only asked for a restart, and only of one that is new to it."""
    server, rcon = checked.settings.server, checked.settings.rcon
    wanted = {"server": (server.host, 0 if listening and listening.port_is_fixed else server.port)}
    wanted |= {"rcon": (rcon.host, rcon.port)} if rcon.password else {}
    file = TomlFile(checked.files.get(SETTINGS_FILE), SETTINGS_FILE)
    if rcon.password and rcon.port and wanted["server"] == wanted["rcon"]:
        yield file.error(("rcon", "port"), "RCON has the game's port. Give it another.")
    for table, (host, port) in wanted.items():
        if cause := _cannot_listen(host, 0):
            problem = f"the server can't listen on \"{host}\": {cause}. Give one of this machine's"
            yield file.error((table, "host"), f'{problem} addresses, or "0.0.0.0" for all.')
        elif listening and port not in listening.ports and (cause := _cannot_listen(host, port)):
            problem = f"the server can't listen on port {port}: {cause}. Give another."
            yield file.error((table, "port"), problem)


def _cannot_listen(host: str, port: int) -> str | None:
    cause = "that host is unknown"
    try:
        found = socket.getaddrinfo(host or None, port, 0, socket.SOCK_STREAM, 0, socket.AI_PASSIVE)
    except (OSError, ValueError):
        return cause
    for family, kind, _, _, address in found:
        try:
            with socket.socket(family, kind) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
                probe.bind(address)
            return None
        except OSError as error:
            cause = str(error.strerror).lower()
    return cause


def ask_a_new_process(folder: Folder, listening: Listening | None) -> list[str]:
    """What would stop a restart of the server that is `listening`. With None, the map's mistakes.

    A new process also shows whether the motorpool that is installed now can be imported.
    """
    command = [
        sys.executable,
        "-P",
        "-m",
        __name__,
        str(folder.path),
        msgspec.json.encode(listening).decode(),
    ]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
        return msgspec.json.decode(done.stdout, type=list[str])
    except msgspec.MsgspecError:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = type(error).__name__
    return [f"The folder can't be checked ({cause}). `motorpool check` says more."]


def main(path: str, ports: str) -> None:
    logging.disable()
    folder, listening = Folder(path), msgspec.json.decode(ports, type=Listening | None)
    checked = check_settings(folder)
    mistakes: list[MotorpoolError] = [*map_mistakes(folder, checked)]
    if listening is not None:
        mistakes = [*checked.mistakes, *mistakes, *address_mistakes(checked, listening)]
        with tempfile.TemporaryDirectory(prefix="motorpool-check-") as scratch:
            try:
                read_any_copy(checked.settings.database, folder.data, Path(scratch))
            except MotorpoolError as error:
                mistakes.append(error)
    sys.stdout.buffer.write(msgspec.json.encode(list(map(str, mistakes))))


if __name__ == "__main__":
    main(*sys.argv[1:])
