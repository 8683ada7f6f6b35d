"""The files behind a catalog, each read at its last good version."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from motorpool.assets.files import why_unread
from motorpool.common.errors import FileError

T = TypeVar("T")


class LastGoodFiles:
    """Remembers what each file gave, so that a reload parses only what changed."""

    def __init__(self, files: Mapping[str, bytes], previous: LastGoodFiles | None = None) -> None:
        self.problems: list[FileError] = []
        self.good: dict[str, bytes] = {}
        self._parsed: dict[str, Any] = {}
        self._old_good = previous.good if previous else {}
        self._old_parsed = previous._parsed if previous else {}
        self._files: dict[str, bytes] = {}
        unread = set()
        for path, data in files.items():
            if problem := why_unread(data):
                self.problems.append(FileError(path, problem))
                unread.add(path)
            else:
                self._files[path] = data
        # What can't be read just now is not gone.
        prefixes = tuple(f"{path}/" for path in unread)
        for path, data in self._old_good.items():
            if path in unread or path.startswith(prefixes):
                self._files.setdefault(path, data)
        self.paths = sorted(self._files, key=lambda path: (path.casefold(), path))

    def versions(self, path: str) -> list[bytes]:
        """The contents to try, best first. Editors empty a file for a moment as they save it."""
        new, old = self._files[path], self._old_good.get(path)
        if old is None or old == new:
            return [new]
        if new.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):
            return [new, old]
        self.report(FileError(path, "the file is empty. Fill it in, or delete it."), kept=True)
        return [old]

    def newest(self, path: str) -> bytes | None:
        return self._files.get(path)

    def report(self, error: FileError, *, kept: bool) -> None:
        suffix = " The last good version is still in use." if kept else ""
        self.problems.append(FileError(error.path, error.problem + suffix, error.line))

    def parse(
        self,
        path: str,
        parser: Callable[[bytes, str], T],
        faults: Callable[[T], list[FileError]] = lambda _: [],
    ) -> T | None:
        """Run a pure `parser`. An edit that adds to the file's `faults` counts as broken too."""
        versions = self.versions(path)
        for data in versions:
            has_fallback = data is not versions[-1]
            try:
                unchanged = path in self._old_parsed and data == self._old_good[path]
                parsed: T = self._old_parsed[path] if unchanged else parser(data, path)
                if has_fallback:
                    known = {fault.problem for fault in faults(self._old_parsed[path])}
                    for fault in faults(parsed):
                        if fault.problem not in known:
                            raise fault
            except FileError as error:
                self.report(error, kept=has_fallback)
            else:
                self.good[path], self._parsed[path] = data, parsed
                return parsed
        return None
