"""Where log records go, and how they look. No text in one can forge a line or drive a terminal."""

from __future__ import annotations

import logging
import re
import sys
import textwrap
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

from motorpool.common.text import printable
from motorpool.host.importer import PACKAGE_PREFIX

log = logging.getLogger("motorpool.server")

LOG_FILE = "logs/server.log"
MAX_FILE_BYTES = 5 * 1024 * 1024
OLDER_FILES = 5

_MAX_TEXT = 8000
_NAME_PREFIX = re.compile(rf"^(motorpool\.plugins\.|motorpool\.|{PACKAGE_PREFIX}\d+_)")


def server_logs(data: Path) -> AbstractContextManager[None]:
    """To stderr and to rotating files."""
    file = _Files(data / LOG_FILE, "a", MAX_FILE_BYTES, OLDER_FILES, "utf-8", delay=True)
    file.setFormatter(_Format(datefmt="%Y-%m-%d %H:%M:%S"))
    return _logging_to([_Stderr("%H:%M:%S"), file], logging.INFO)


def command_logs() -> AbstractContextManager[None]:
    """For a single command: only what went wrong, to stderr."""
    return _logging_to([_Stderr(None)], logging.WARNING)


@contextmanager
def _logging_to(handlers: list[logging.Handler], level: int) -> Iterator[None]:
    root = logging.getLogger()
    level_before = root.level
    root.setLevel(level)
    for handler in handlers:
        root.addHandler(handler)
    try:
        yield
    finally:
        root.setLevel(level_before)
        for handler in handlers:
            root.removeHandler(handler)
            with suppress(OSError):
                handler.close()


class _Format(logging.Formatter):
    """One line for each record. A traceback, or the record's `details`, is indented below it."""

    def format(self, record: logging.LogRecord) -> str:
        try:
            message = record.getMessage()
        except Exception as error:
            message = f"{record.msg!r} doesn't fit its arguments (line {record.lineno}): {error}"
        line = f"{record.levelname:7} {_NAME_PREFIX.sub('', record.name)}: {_cut(message)}"
        if self.datefmt:
            line = f"{self.formatTime(record, self.datefmt)} {line}"
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        below = "\n".join(filter(None, [str(getattr(record, "details", "")), trace]))
        indented = textwrap.indent(printable(_cut(below), multiline=True), "    ")
        return "\n".join(filter(None, [printable(line), indented]))


def _cut(text: str) -> str:
    half = _MAX_TEXT // 2
    return text if len(text) <= _MAX_TEXT else f"{text[:half]} [...] {text[-half:]}"


class _Stderr(logging.Handler):
    def __init__(self, time_format: str | None) -> None:
        super().__init__()
        self.setFormatter(_Format(datefmt=time_format))

    def emit(self, record: logging.LogRecord) -> None:
        # A terminal that has gone away is no reason to stop the server.
        with suppress(OSError, ValueError):
            if sys.stderr is not None:
                sys.stderr.write(f"{self.format(record)}\n")
                sys.stderr.flush()


class _Files(RotatingFileHandler):
    """Opened by the first record, so that a server which is refused the folder leaves it alone."""

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        return super()._open()

    def handleError(self, record: logging.LogRecord) -> None:
        """The record is on stderr too, and saving reports a full disk."""
