"""Tracks which files are being saved, from watchdog's events. Those are only hints."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from motorpool.host.loading.sources import (
    canonical,
    is_clutter,
    is_data_file,
    is_source_file,
    is_test_file,
)
from motorpool.server_dir.files import AREAS, PERMISSIONS_FILE, Area, Folder
from motorpool.server_dir.plugin_writes import is_own_write
from motorpool.server_dir.settings import SETTINGS_FILE

log = logging.getLogger("motorpool.server")

# A writer that says nothing for this long has died, or its close was missed.
_LONGEST_WRITE_SECONDS = 10.0
# A plugin may write its own files in every tick, and each hint costs a reading of all plugins.
_OWN_WRITE_SECONDS = 0.5
_FOLDERS: dict[str, Area] = {"plugins": "plugins", "config": "settings", "vehicles": "vehicles"}
_SUFFIXES = (".py", ".toml", ".zip", ".dat", ".asset", ".glb", ".gltf", ".bin")
# Not opens and reads, which our own reading would raise without end.
_WANTED: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileClosedEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent, events.EventsLostEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class FolderPart(NamedTuple):
    """What changes as one: a plugin, a settings file, or (with no name) a whole area."""

    area: Area
    name: str = ""
    # A file in a plugin's folder, unless it is code. It delays the plugin only if it has changed.
    file: str = ""


class _Watch(NamedTuple):
    path: Path
    # Where it appears in the server folder; a link's target lies elsewhere.
    seen_as: str
    inode: int


class FileEvents:
    """Watches a folder. Each event sets `arrived`. Only one thread may call `look_at_roots`."""

    def __init__(self, folder: Folder) -> None:
        self.arrived = threading.Event()
        # False where the system refuses to watch, so that only polling finds edits.
        self.complete = True
        self._folder = folder
        self._lock = threading.Lock()
        self._touched: dict[FolderPart, float] = {}
        self._writers: dict[str, tuple[FolderPart, float]] = {}
        self._own_write_at = 0.0
        self._roots: dict[str, tuple[int, int] | None] = {}
        self._watches: dict[_Watch, Callable[[], None]] = {}
        # Their folder was deleted. One made in its place often gets the same inode.
        self._ended: set[_Watch] = set()
        self._observer = Observer()
        self._reports_closes = "Inotify" in type(self._observer).__name__
        self._observer.start()

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def being_written(self) -> set[FolderPart]:
        """The parts with a file that was written to, and is not yet closed."""
        since = time.monotonic() - _LONGEST_WRITE_SECONDS
        with self._lock:
            self._writers = {path: it for path, it in self._writers.items() if it[1] > since}
            return {part for part, _ in self._writers.values()}

    def touched_since(self, moment: float) -> set[FolderPart]:
        with self._lock:
            return {part for part, at in self._touched.items() if at >= moment}

    def forget_before(self, moment: float) -> None:
        with self._lock:
            self._touched = {part: at for part, at in self._touched.items() if at >= moment}

    def look_at_roots(self) -> set[Area]:
        """The areas whose folder has gained or lost an entry, which events tell late or never.

        A root that was replaced goes silent, a new link isn't watched, and a move out of a
        folder is reported half a second late.
        """
        roots = {name: _stamp(self._folder.locate(name)) for name in _FOLDERS}
        changed = {_FOLDERS[name] for name in roots if roots[name] != self._roots.get(name, ())}
        self._roots = roots
        with self._lock:
            ended, self._ended = self._ended, set()
        if changed or ended:
            self._rewatch(ended)
        return set(AREAS) if ended else changed

    def _rewatch(self, ended: set[_Watch]) -> None:
        wanted = set(self._places())
        for watch in self._watches.keys() - (wanted - ended):
            with suppress(KeyError, OSError):
                self._watches.pop(watch)()
        for watch in wanted - self._watches.keys():
            is_tree = bool(watch.seen_as) and watch.path.is_dir()
            place = watch.path if watch.path.is_dir() else watch.path.parent
            handler = _Handler(partial(self._note, watch))
            try:
                made = self._observer.schedule(
                    handler, str(place), recursive=is_tree, event_filter=_WANTED
                )
            except FileNotFoundError:
                continue
            except OSError as error:
                if self.complete:
                    log.warning("%s can't be watched: %s. It is polled instead.", place, error)
                self.complete = False
            else:
                # Linked files may share one watch of their folder, so theirs stays.
                drop = partial(self._observer.remove_handler_for_watch, handler, made)
                self._watches[watch] = partial(self._observer.unschedule, made) if is_tree else drop

    def _places(self) -> Iterator[_Watch]:
        names = ["", *_FOLDERS]
        with suppress(OSError):
            plugins = self._folder.locate("plugins")
            names += [f"plugins/{path.name}" for path in plugins.iterdir() if path.is_symlink()]
        for name in names:
            path = Path(os.path.realpath(self._folder.locate(name)))
            if stamp := _stamp(path):
                yield _Watch(path, name, stamp[0] if path.is_dir() else 0)

    def _note(self, watch: _Watch, event: events.FileSystemEvent) -> None:
        with self._lock:
            now = time.monotonic()
            if isinstance(event, events.DirDeletedEvent) and event.src_path == str(watch.path):
                self._ended.add(watch)
            if isinstance(event, events.EventsLostEvent):
                self._touched.update({FolderPart(area): now for area in AREAS})
                self._writers.clear()
                self.arrived.set()
            for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
                if (part := _part_at(watch, Path(path), event.is_directory)) is None:
                    continue
                if part.file and is_own_write(path):
                    if now - self._own_write_at > _OWN_WRITE_SECONDS:
                        self._touched[part] = self._own_write_at = now
                        self.arrived.set()
                    self._writers.pop(path, None)
                    continue
                self._touched[part] = now
                if isinstance(event, events.FileModifiedEvent) and self._reports_closes:
                    self._writers[path] = (part, now)
                elif not isinstance(event, events.FileCreatedEvent):
                    self._writers.pop(path, None)
                self.arrived.set()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, note: Callable[[events.FileSystemEvent], None]) -> None:
        self._note = note

    def dispatch(self, event: events.FileSystemEvent) -> None:
        self._note(event)


def _part_at(watch: _Watch, path: Path, is_folder: bool) -> FolderPart | None:
    if not path.is_relative_to(watch.path):
        return None
    steps = (Path(watch.seen_as) / path.relative_to(watch.path)).parts
    folded = "/".join(steps).casefold()
    if folded in (SETTINGS_FILE, PERMISSIONS_FILE):
        return FolderPart("settings", folded)
    area = _FOLDERS.get(folded.partition("/")[0])
    if area is None or any(map(is_clutter, steps)):
        return None
    if area == "plugins" and len(steps) > 2:
        return _part_of_plugin(steps[1], "/".join(steps[2:]), is_folder)
    if not (is_folder or folded.endswith(_SUFFIXES)):
        return None
    if area == "vehicles" or len(steps) == 1:
        return FolderPart(area)
    if area == "settings":
        return FolderPart(area, "" if is_folder else folded)
    return FolderPart(area, steps[1] if is_folder else Path(steps[1]).stem)


def _part_of_plugin(plugin: str, file: str, is_folder: bool) -> FolderPart | None:
    if is_test_file(f"{file}/"):
        return None
    if is_folder or file.lower().endswith(".py"):
        return FolderPart("plugins", plugin)
    if is_source_file(file) or is_data_file(file):
        return FolderPart("plugins", plugin, canonical(file))
    return None


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
