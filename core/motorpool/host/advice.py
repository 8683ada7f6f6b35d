"""The fix for errors that modders often meet, and whose own words give none."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterable
from types import MappingProxyType

import motorpool
from motorpool.common.errors import did_you_mean
from motorpool.host.manifest import install_hint
from motorpool.host.sources import PluginSource

_NO_SETTER = re.compile(r"property '\w+' of '(\w+)' object has no setter")


def fix_for(error: BaseException, source: PluginSource, plugins: Iterable[str]) -> str:
    """A sentence, or none."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _for_missing_module(error.name, source, plugins)
    if type(error) is AttributeError:
        return _for_attribute(error)
    if type(error) is ImportError and error.name == "motorpool":
        wanted = re.search(r"'(\w+)'", str(error))
        return did_you_mean(wanted[1], motorpool.__all__).strip() if wanted else ""
    return ""


def _for_missing_module(name: str, source: PluginSource, plugins: Iterable[str]) -> str:
    """pip comes last: a stranger's package may well have the name that was meant otherwise."""
    if "." in name:
        return "Check its spelling, and that the file is there."
    if any(file == f"{name}.py" or file.startswith(f"{name}/") for file in source.files):
        return f"It is part of this plugin, so import it with a dot: from . import {name}"
    if name in plugins:
        return f'To import that plugin, add requires = ["{name}"] to plugin.toml.'
    if name in sys.stdlib_module_names:
        return "It belongs to Python, but this Python comes without it."
    return f"Check that pip knows it by that name. {install_hint(name)}"


def _for_attribute(error: AttributeError) -> str:
    if not error.name:
        return _for_read_only(error)
    if error.obj is None:
        return _for_none(error, error.name)
    if type(error.obj) in (dict, MappingProxyType) and error.name in error.obj:  # type: ignore[operator]
        return f'Write ["{error.name}"] in place of .{error.name}.'
    public = [name for name in object.__dir__(error.obj) if name[0] != "_"]
    return did_you_mean(error.name, public).strip()


def _for_read_only(error: AttributeError) -> str:
    found = _NO_SETTER.fullmatch(next((a for a in error.args if type(a) is str), ""))
    if found is None or found[1] not in motorpool.__all__:
        return ""
    if found[1] == "Context":
        return "Change what it holds, and don't replace it."
    return "It is read-only: make changes by calls to ctx.vehicles and ctx.players."


def _for_none(error: AttributeError, name: str) -> str:
    last = traceback.extract_tb(error.__traceback__, limit=-1)
    line = (last[0].line or "")[:200] if last else ""
    holders = set(re.findall(rf"(?<![\w.])(\w[\w.]*)\.{re.escape(name)}\b", line))
    return f"{holders.pop()} is None here, so check for that first." if len(holders) == 1 else ""
