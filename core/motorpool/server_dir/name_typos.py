"""Warns of misspelt plugin names in settings, and of two versions of one plugin."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache

from motorpool.common.errors import FileError, closest
from motorpool.common.toml_read import TomlFile
from motorpool.server_dir.files import OwnerFiles, config_file
from motorpool.server_dir.settings import SETTINGS_FILE, parse_settings

_CONFIG_FILE = re.compile(config_file("([^/]+)"))
# What downloads and backups add to a name. A bare number is left alone: "race2" may be a sequel.
_EDITION = re.compile(
    r"([-_ .]?v?\d+(\.\d+)+.*|[-_ .](v\d+|main|master|old|new|bak|backup|orig)| \(?\d+\)?)$"
)
# Each save of a plugin asks again, and a map of some hundred boxes takes over a tick to parse.
_parsed = lru_cache(maxsize=2)(parse_settings)


def misspelt_names(files: OwnerFiles, plugins: Collection[str]) -> list[str]:
    """Warnings for names close to a plugin's. Others may be those of removed plugins."""
    configured = [found[1] for file in files.files if (found := _CONFIG_FILE.fullmatch(file))]
    typos = [
        FileError(config_file(name), _problem(name, meant, "Rename the file."))
        for name, meant in _near_misses(configured, plugins)
    ]
    try:
        data = files.get(SETTINGS_FILE)
        settings = _parsed(data).plugins
    except FileError:
        return list(map(str, typos))  # That mistake is reported by itself.
    for key, effect in (("disabled", "is still on"), ("sandboxed", "runs outside the sandbox")):
        for name, meant in _near_misses(getattr(settings, key), plugins):
            problem = _problem(name, meant, f"That one {effect}.")
            typos.append(TomlFile(data, SETTINGS_FILE).error(("plugins", key), problem))
    return list(map(str, typos))


def duplicates(running: Collection[str]) -> list[str]:
    """A warning for each group of plugins whose names differ only in a version."""
    groups: dict[str, list[str]] = {}
    for name in sorted(running):
        groups.setdefault(_EDITION.sub("", name.casefold()), []).append(name)
    return [
        f"{' and '.join(names)} look like versions of one plugin, and each of them runs. "
        "Take out the old one with `motorpool plugins remove NAME`."
        for names in groups.values()
        if len(names) > 1
    ]


def _near_misses(typed: Collection[str], plugins: Collection[str]) -> list[tuple[str, str]]:
    spelt, known = {name.casefold() for name in typed}, {name.casefold() for name in plugins}
    unnamed = [name for name in plugins if name.casefold() not in spelt]
    unknown = [name for name in typed if name.casefold() not in known]
    return [(name, meant) for name in unknown if (meant := closest(name, unnamed))]


def _problem(name: str, meant: str, fix: str) -> str:
    return f'there is no plugin "{name}". Did you mean "{meant}"? {fix}'
