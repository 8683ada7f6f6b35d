"""Reads a server's plugins, without taking what a plugin writes for a new version of it."""

from __future__ import annotations

import logging
import os
import threading
import time
from pathlib import Path

from motorpool.host.loading.read_plugins import read_plugin
from motorpool.host.loading.sources import Origin, PluginSource
from motorpool.server_dir.plugin_writes import OwnWrites

log = logging.getLogger("motorpool.host")

# What another program writes can't be traced to a plugin. So a data file stops counting after
# this many changes in a row, each within a minute of the last; sooner if the plugin runs programs.
_CHANGES, _CHANGES_WITH_PROGRAMS, _ROW_SECONDS = 100, 4, 60.0


class PluginReader:
    """Reads plugins, for both the watcher's thread and the server's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._folders: dict[Path, _PluginFolder] = {}

    def read(
        self, path: Path, shown: str | None = None, origin: Origin | None = None
    ) -> PluginSource:
        with self._lock:
            known = self._folders.pop(path, None)
            if not os.path.isdir(path):
                return read_plugin(path, shown, origin)
            if known is None or known.identity != _identity(path):
                known = _PluginFolder(path)
                # Nobody reads a folder that has been removed, so it is forgotten here.
                self._folders = {at: it for at, it in self._folders.items() if os.path.isdir(at)}
            self._folders[path] = known
            finished = known.writes.finished()
            source = known.version_for(read_plugin(path, shown, origin))
            known.writes.release(finished)
            return source


class _PluginFolder:
    def __init__(self, path: Path) -> None:
        self.identity = _identity(path)
        self.writes = OwnWrites(str(path))
        self._version: PluginSource | None = None
        self._seen: dict[str, bytes | int] = {}
        # Data files that appeared after the plugin had started a program.
        self._outputs: set[str] = set()
        # For each data file: its changes in a row, and when the last was.
        self._rows: dict[str, tuple[int, float]] = {}

    def version_for(self, found: PluginSource) -> PluginSource:
        """The same version as before, unless somebody other than a plugin has changed a file."""
        old, before, self._seen = self._version, self._seen, found.data | found.files
        if old is None or (old.shown, old.problem) != (found.shown, found.problem):
            return self._adopt(found)
        changed = {file for file, _ in before.items() ^ self._seen.items()}
        if self.writes.starts_programs:
            self._outputs |= found.data.keys() - before.keys()
        edits = [file for file in changed - self._outputs if file not in self.writes]
        if [file for file in edits if file not in found.data or not self._loops(found, file)]:
            return self._adopt(found)
        return old

    def _adopt(self, version: PluginSource) -> PluginSource:
        self._version = version
        self.writes.expect(version)
        return version

    def _loops(self, source: PluginSource, file: str) -> bool:
        now, (count, last) = time.monotonic(), self._rows.get(file, (0, 0.0))
        count = count + 1 if now - last < _ROW_SECONDS else 1
        self._rows[file] = count, now
        limit = _CHANGES_WITH_PROGRAMS if self.writes.starts_programs else _CHANGES
        if count == limit + 1:
            log.warning(
                "%s keeps changing, so it no longer reloads %s. Use `plugins reload %s`.",
                *(source.show(file), source.name, source.name),
            )
        return count > limit


def _identity(path: Path) -> tuple[str, int] | None:
    """A folder's real path and inode, which change when an install replaces it."""
    try:
        return os.path.realpath(path), path.stat().st_ino
    except OSError:
        return None
