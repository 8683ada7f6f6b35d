"""Says at once what is wrong with a saved map, which the server only loads when it starts."""

from __future__ import annotations

import logging
import threading
from typing import Self

from motorpool.admin.start_check import ask_a_new_process
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.server_dir.settings import Settings, map_files, mesh_buffers

log = logging.getLogger("motorpool.server")

_POLL_SECONDS = 0.25


class MapWatcher:
    """Polls the few map files, which may lie anywhere, and the settings that describe the map."""

    def __init__(self, persistent: PersistentEngine) -> None:
        self._engine, self._folder = persistent.engine, persistent.folder
        self._closing = threading.Event()
        self._named: object = None
        self._buffers: list[str] = []
        self._checked = self._look(self._engine.settings)

    def __enter__(self) -> Self:
        threading.Thread(target=self._work, name="motorpool-map-watcher", daemon=True).start()
        return self

    def __exit__(self, *raised: object) -> None:
        self._closing.set()

    def _work(self) -> None:
        seen = self._checked
        while not self._closing.wait(_POLL_SECONDS):
            before, seen = seen, self._look(self._engine.settings_on_disk)
            if seen != before or seen == self._checked:
                continue
            problems = ask_a_new_process(self._folder, None)
            if self._closing.is_set() or self._look(self._engine.settings_on_disk) != seen:
                continue
            self._checked = seen
            for problem in problems:
                log.error("%s The server won't start again until that is mended.", problem)
            if not problems:
                log.info("The map has changed, and has no mistakes. It applies after a restart.")

    def _look(self, settings: Settings) -> object:
        named = settings.zones, settings.surfaces, list(map(self._stamp, map_files(settings)))
        if named != self._named:
            self._named, self._buffers = named, mesh_buffers(settings, self._folder.read_map)
        return named, list(map(self._stamp, self._buffers))

    def _stamp(self, name: str) -> tuple[int, int, int] | None:
        try:
            status = self._folder.locate_map(name).stat()
        except (OSError, ValueError):
            return None
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns
