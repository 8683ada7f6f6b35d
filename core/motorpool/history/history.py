"""Keeps actions for the live feed and `motorpool why`, and rows for `motorpool audit`."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import compress, islice, takewhile
from typing import Any

from msgspec import to_builtins
from msgspec.json import encode

from motorpool.common import validation
from motorpool.common.rotating_files import MEGABYTE
from motorpool.common.write_queue import WriteQueue
from motorpool.engine.persistent_engine import PersistentEngine
from motorpool.history.archive import ArchiveWriter, is_archived, last_archived
from motorpool.history.audit_log import AuditWriter, read_audit
from motorpool.history.collector import ActionCollector
from motorpool.history.entries import HistoryEntry
from motorpool.history.file_changes import FileChanges
from motorpool.history.format import row_of
from motorpool.history.log_files import HistoryReader, HistoryWriter, last_number
from motorpool.history.query import Query
from motorpool.history.search import search
from motorpool.history.secret_filter import SecretFilter

FEED_LENGTH = 1000
MAX_ROWS = 1000

Rows = list[dict[str, Any]]


class History:
    """Adds the "history" and "audit" operations. Make it before any plugin runs."""

    def __init__(self, persistent: PersistentEngine) -> None:
        engine, data = persistent.engine, persistent.folder.data
        settings, self._data = engine.settings.recorder, data
        self.audit = ActionCollector(engine)
        self._feed: deque[HistoryEntry] = deque(maxlen=FEED_LENGTH)
        self.audit.listeners.append(self._feed.extend)
        room = int(settings.history_mb * MEGABYTE)
        self._writer = HistoryWriter(data, room)
        archive_room = int(settings.player_history_mb * MEGABYTE)
        self._archive = ArchiveWriter(data, settings.player_history_days, archive_room)
        self._archives = bool(archive_room and settings.player_history_days)
        # The first release kept no archive, so its files may hold what belongs there.
        self._catching_up = not self._archive.path.exists()
        self.secret_filter = SecretFilter(engine)
        engine.services.commands.secret_settings = self.secret_filter.declared
        self._write_queue = WriteQueue("history", self._write, fetch=self.audit.collect)
        self._searches = ThreadPoolExecutor(1, "motorpool-search")
        if room:
            self.audit.last_number = max(last_number(data), last_archived(data))
            self.audit.listeners.append(self._write_queue.put_all)
            self._write_queue.start()
        engine.audit.listeners.append(AuditWriter(data, self.secret_filter.text).write)
        engine.files.observers.append(changes := FileChanges(data, engine.audit))
        changes.was_read(engine.contents)
        engine.inbox.register("history", self._history, changes=False)
        engine.inbox.register("audit", self._audit_rows, changes=False)
        persistent.on_close(self.close)

    def after(self, after: int = 0, limit: int = 100) -> Rows:
        """The latest `limit` actions of this run with a number above `after`, oldest first."""
        after, limit = validation.whole(after, "after"), validation.whole(limit, "limit")
        self.audit.collect()
        newer = takewhile(lambda action: action.number > after, reversed(self._feed.copy()))
        return [row_of(action.decoded()) for action in islice(newer, limit)][::-1]

    def _history(self, after: int = 0, limit: int = 100, **filters: Any) -> Rows | Future[Rows]:
        """The feed; or, given any of a `Query`'s filters, a search of the disk off the tick."""
        if not filters:
            return self.after(after, limit)
        query, limit = Query.of(**filters), validation.whole(limit, "limit", 0, MAX_ROWS)

        def rows() -> Rows:
            self._write_queue.flush()
            return list(map(row_of, search(self._data, query, limit)))

        return self._searches.submit(rows)

    def _audit_rows(self, limit: int = 100, **filters: Any) -> Future[Rows]:
        limit = validation.whole(limit, "limit", 0, MAX_ROWS)
        return self._searches.submit(
            lambda: to_builtins(read_audit(self._data, limit=limit, **filters))
        )

    def _write(self, actions: list[HistoryEntry | None]) -> None:
        entries = list(filter(None, actions))
        lines = self.secret_filter.json_lines(list(map(encode, entries)))
        if self._archives and self._catching_up:
            self._catching_up = False
            earlier = filter(is_archived, HistoryReader(self._data).newest_first())
            self._archive.write([(each, encode(each)) for each in earlier][::-1])
        self._writer.write(lines)
        if self._archives:
            self._archive.write(
                list(compress(zip(entries, lines, strict=True), map(is_archived, entries)))
            )

    def close(self) -> None:
        self._searches.shutdown()
        if self._write_queue.close():
            self._writer.close()
            self._archive.close()
