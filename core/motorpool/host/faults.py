"""Turns what a plugin raised into words: the file, the line, the cause and, if known, the fix."""

from __future__ import annotations

import dis
import re
import signal
import traceback
from collections.abc import Iterable
from types import TracebackType

from motorpool.common.errors import FileError, MotorpoolError, did_you_mean
from motorpool.host.budget import PluginTimeout
from motorpool.host.discovery import PluginMistakes
from motorpool.host.importer import PACKAGE_PREFIX, package_of
from motorpool.host.manifest import install_hint

_MAX_CAUSE = 600
_TRACEBACK_FRAMES = 12
_PRIVATE_NAME = re.compile(rf"{PACKAGE_PREFIX}\d+_")


def describe(error: BaseException, shown: str, limit: float, others: Iterable[str] = ()) -> str:
    """`shown` stands in for the place if no plugin's line is to blame. `others` are plugins."""
    place = _place_of(error)
    if place is None and isinstance(error, FileError | PluginMistakes):
        return str(error)
    return f"{place or shown}: {_PRIVATE_NAME.sub('', _cause_of(error, limit, others))}"


def plugin_traceback(error: BaseException) -> str:
    """The traceback from the first plugin's frame down; empty if it has none."""
    entry = next((entry for entry in _entries(error) if package_of(entry.tb_frame)), None)
    if entry is None:
        return ""
    frames = [f for f in traceback.extract_tb(entry) if "importlib._bootstrap" not in f.filename]
    if isinstance(error, PluginTimeout):
        frames = [frame for frame in frames if not frame.filename.endswith("budget.py")]
    return "".join(traceback.format_list(frames[-_TRACEBACK_FRAMES:])).rstrip()


def is_ctrl_c(error: BaseException) -> bool:
    """Whether a KeyboardInterrupt came from the keyboard, and not from a plugin's `raise`."""
    if type(error) is not KeyboardInterrupt:
        return False
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return False
    last = _entries(error)[-1]
    return dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] != "RAISE_VARARGS"


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _place_of(error: BaseException) -> str | None:
    for entry in reversed(_entries(error)):
        if package := package_of(entry.tb_frame):
            # A backward jump belongs to no line, and that is where loops are stopped.
            line = entry.tb_lineno or entry.tb_frame.f_code.co_firstlineno
            return f"{package.show(entry.tb_frame.f_globals.get('__name__', ''))}:{line}"
    return None


def _cause_of(error: BaseException, limit: float, others: Iterable[str]) -> str:
    if isinstance(error, PluginTimeout):
        return (
            f"stopped after {limit * 1000:g} ms, its time budget. "
            "Use ctx.after to wait, and ctx.background for slow work."
        )
    try:
        text = str(error)[:_MAX_CAUSE]
    except BaseException:
        text = "(its __str__ failed too)"
    if isinstance(error, MotorpoolError):
        return text
    cause = f"{type(error).__name__}: {text}" if text else type(error).__name__
    return cause + _fix_for(error, others)


def _fix_for(error: BaseException, others: Iterable[str]) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        missing = error.name.partition(".")[0]
        if missing in others:
            return f'. To import that plugin, add requires = ["{missing}"] to plugin.toml.'
        return "" if missing.startswith(PACKAGE_PREFIX) else f". {install_hint(missing)}"
    if type(error) is AttributeError and error.name and error.obj is not None:
        public = [name for name in object.__dir__(error.obj) if name[0] != "_"]
        return f".{did_you_mean(error.name, public)}".rstrip(".")
    if type(error) is ImportError and error.name == "motorpool":
        import motorpool

        wanted = re.search(r"'(\w+)'", str(error))
        return f".{did_you_mean(wanted[1], motorpool.__all__)}" if wanted else ""
    return ""
