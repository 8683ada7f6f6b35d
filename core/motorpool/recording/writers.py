"""Writes recordings: the `--record` file, and the rolling files in `data/recordings/`."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable
from io import FileIO
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec.msgpack import encode

from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.files import writing
from motorpool.common.rotating_files import PARTS, RotatingFiles, create_private, write_all
from motorpool.recording.file_format import FILE_SET, HEAD, SIGNATURE, SNAPSHOT, TICKS, framed
from motorpool.recording.schema import FileSet, Head, Tick

log = logging.getLogger("motorpool.recorder")

_TICKS_A_FRAME = 256
_RETRY_SECONDS = 30.0


class Keyframe(NamedTuple):
    """A point from which a replay can start."""

    tick: int
    file_set: FileSet
    snapshot: bytes


def rolling_series(data: Path) -> RotatingFiles:
    return RotatingFiles(data / "recordings" / "rolling", ".part")


class RecordingWriters:
    """Writes frames on the write queue's thread. Each rolling file is a recording by itself."""

    def __init__(
        self,
        head: Head,
        map_files: dict[str, bytes],
        wipe: Callable[[bytes], bytes],
        data: Path,
        room: int,
        file: Path | None,
    ) -> None:
        self.wants_snapshot = False
        self._head, self._map_files, self._wipe = head, map_files, wipe
        self._series, self._room, self._path = rolling_series(data), room, file
        self._whole = None if file is None else _create(file)
        self._part: FileIO | None = None
        self._file_set_in_part: FileSet | None = None
        # Where the newest part's ticks begin, and when it is next worth trying for a part.
        self._opening_bytes = 0
        self._retry_at = 0.0
        self._failing = self._asked = False

    def write(self, items: list[Keyframe | Tick | None]) -> None:
        for _, group in groupby(items, type):
            run = list(group)
            try:
                if ticks := [item for item in run if isinstance(item, Tick)]:
                    for start in range(0, len(ticks), _TICKS_A_FRAME):
                        self._write_ticks(ticks[start : start + _TICKS_A_FRAME])
                elif run[0] is None:
                    raise MotorpoolError("the disk can't keep up")
                for item in run:
                    if isinstance(item, Keyframe):
                        self._write_keyframe(item)
            except Exception as error:
                self._end_whole(error)
                self._end_part(error)
        self._ask_for_snapshot_if_due()

    def close(self) -> None:
        self._end_whole(None)
        self._end_part(None)

    def _write_ticks(self, ticks: list[Tick]) -> None:
        first, last = ticks[0].number - ticks[0].ran, ticks[-1].number
        frame = self._frame(TICKS, first, last, list(map(encode, ticks)))
        self._append(self._whole, frame, self._end_whole)
        self._append(self._part, frame, self._end_part)

    def _write_keyframe(self, key: Keyframe) -> None:
        self._asked = False
        snapshot = self._frame(SNAPSHOT, key.tick, key.tick, [key.snapshot])
        if self._whole is not None and not self._whole.tell():
            self._append(self._whole, self._opening(key) + snapshot, self._end_whole)
        if not self._room:
            return
        if self._part is None or self._part_is_full():
            self._end_part(None)
            opening = self._opening(key) + snapshot
            try:
                self._part = self._series.begin(self._room)
                write_all(self._part, opening)
                self._opening_bytes, self._failing = len(opening), False
            except OSError as error:
                self._end_part(error)
        else:
            file_set = b"" if key.file_set is self._file_set_in_part else self._file_set(key)
            self._append(self._part, file_set + snapshot, self._end_part)
        self._file_set_in_part = key.file_set

    def _part_is_full(self) -> bool:
        """Whether to start the next rolling file. One with a huge map still gets some ticks."""
        share = self._room // PARTS
        full = max(share, self._opening_bytes + share // 2)
        return self._part is not None and self._part.tell() >= full

    def _ask_for_snapshot_if_due(self) -> None:
        lost = self._part is None and time.monotonic() >= self._retry_at
        if self._room and not self._asked and (lost or self._part_is_full()):
            self.wants_snapshot = self._asked = True

    def _opening(self, key: Keyframe) -> bytes:
        head = self._frame(HEAD, key.tick, key.tick, [encode(self._head), encode(self._map_files)])
        return SIGNATURE + head + self._file_set(key)

    def _file_set(self, key: Keyframe) -> bytes:
        return self._frame(FILE_SET, key.tick, key.tick, [encode(key.file_set)])

    def _frame(self, kind: bytes, first: int, last: int, records: list[bytes]) -> bytes:
        return framed(kind, first, last, list(map(self._wipe, records)))

    @staticmethod
    def _append(file: FileIO | None, data: bytes, end: Callable[[Exception], None]) -> None:
        try:
            if file is not None:
                write_all(file, data)
        except OSError as error:
            end(error)

    def _end_whole(self, error: Exception | None) -> None:
        if self._whole is not None:
            if error is not None:
                log.error("%s ends here: %s. The server runs on.", self._path, _cause(error))
            with contextlib.suppress(OSError):
                self._whole.close()
            self._whole = None

    def _end_part(self, error: Exception | None) -> None:
        if self._part is not None:
            with contextlib.suppress(OSError):
                self._part.close()
            self._part = None
        if error is not None and self._room:
            if not self._failing:
                problem = "%s can't be written: %s. The server runs on, and will try again."
                log.warning(problem, self._series.folder, _cause(error))
            self._failing, self._retry_at = True, time.monotonic() + _RETRY_SECONDS


def check_replaceable(path: Path) -> None:
    """Refuse to overwrite a file that is no recording, such as the owner's settings."""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if file.read(len(SIGNATURE))[:-2] != SIGNATURE[:-2]:
                    raise FileError(path, "this file is no recording, so it stays. Name another.")


def _create(path: Path) -> FileIO:
    check_replaceable(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return create_private(path)


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
