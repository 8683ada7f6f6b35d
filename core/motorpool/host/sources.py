"""Reads plugins into memory, whole, so that a load never sees half of an edit."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from motorpool.common.errors import FileError

Origin = Literal["folder", "file", "zip", "bundled", "pip"]

ENTRY = "__init__.py"
MANIFEST = "plugin.toml"
ENTRY_POINT_GROUP = "motorpool"
MAX_PLUGIN_BYTES = 32 * 1024 * 1024
MAX_PLUGIN_FILES = 2000
MAX_PLUGIN_DEPTH = 16

_SOURCE_SUFFIXES = (".py", ".toml")


class PluginSource(Struct, frozen=True):
    """One version of a plugin as plain data. Two are equal if they would run the same."""

    name: str
    origin: Origin
    path: str
    # The path as messages show it: relative to the server folder where it lies inside.
    shown: str
    files: dict[str, bytes] = {}
    # Why it couldn't be read.
    problem: str | None = None
    # What an installed package calls itself, and its distribution's version.
    import_name: str | None = None
    version: str | None = None

    def path_of(self, file: str) -> str:
        return self.path if self.is_one_file else os.path.join(self.path, *file.split("/"))

    def show(self, file: str) -> str:
        return self.shown if self.is_one_file else f"{self.shown}/{file}"

    @property
    def is_one_file(self) -> bool:
        return self.path.lower().endswith(".py")


def read_plugins(folder: Path, origin: Origin | None = None) -> dict[str, PluginSource]:
    """Every plugin in `folder`. Of two with one name, a folder beats a file, and a file a zip."""
    found: dict[str, PluginSource] = {}
    for path in sorted(_entries(folder), key=lambda path: (path.is_file(), path.name.casefold())):
        if not _looks_like_a_plugin(path) or plugin_name(path) in found:
            continue
        shown = f"{folder.name}/{path.name}" if origin is None else str(path)
        source = read_plugin(path, shown, origin)
        # A folder that holds no code, such as one left behind with only caches, is no plugin.
        if source.files or source.problem:
            found[source.name] = source
    return dict(sorted(found.items()))


def read_plugin(path: Path, shown: str | None = None, origin: Origin | None = None) -> PluginSource:
    """The plugin at `path`: a package folder, a single .py file or a .zip."""
    shown = shown or str(path)
    path = Path(os.path.abspath(path))
    form: Origin = "folder" if path.is_dir() else "zip" if path.suffix.lower() == ".zip" else "file"
    files: dict[str, bytes] = {}
    problem = None
    try:
        if form == "folder":
            files = read_tree(path, shown, _SOURCE_SUFFIXES)
        elif form == "zip":
            from motorpool.host.archives import unpack

            files = {n: data for n, data in unpack(path, shown).items() if not is_test_file(n)}
        else:
            files = {ENTRY: _read_within(path, shown, MAX_PLUGIN_BYTES)}
    except FileError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{shown}: can't be read: {error.strerror}. Check the path and its permissions."
    return PluginSource(plugin_name(path), origin or form, str(path), shown, files, problem)


def read_tree(
    root: Path, shown: str, suffixes: tuple[str, ...] = ("",), *, with_tests: bool = False
) -> dict[str, bytes]:
    """A plugin folder's files by relative path, without caches and editors' droppings."""
    files: dict[str, bytes] = {}
    room = MAX_PLUGIN_BYTES
    for name, path in _walk(root, "", {root.resolve()}, with_tests):
        if not name.lower().endswith(suffixes):
            continue
        if len(files) >= MAX_PLUGIN_FILES:
            raise too_many_files(shown)
        try:
            data = _read_within(path, shown, room)
        except FileNotFoundError:
            continue  # Deleted since it was listed; the next scan sees the result.
        room -= len(data)
        files[canonical(name)] = data
    return files


def canonical(file: str) -> str:
    """A file's name as the host looks it up: the names that it fixes match in any case."""
    folder, slash, name = file.rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    if name.lower() in (ENTRY, MANIFEST):
        name = name.lower()
    elif f".{suffix.lower()}" in _SOURCE_SUFFIXES:
        name = f"{stem}{dot}{suffix.lower()}"
    return f"{folder}{slash}{name}"


def plugin_name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def is_test_file(file: str) -> bool:
    return file.lower().startswith("tests/")


def is_clutter(name: str) -> bool:
    return name.startswith((".", "#")) or name in ("__pycache__", "__MACOSX")


def too_large(shown: str) -> FileError:
    limit = MAX_PLUGIN_BYTES >> 20
    return FileError(shown, f"the plugin is over {limit} MiB. Keep large data outside it.")


def too_many_files(shown: str) -> FileError:
    return FileError(shown, f"the plugin has over {MAX_PLUGIN_FILES} files. Remove some.")


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problem = f"can't be listed: {error.strerror}. Check its permissions."
        raise FileError(folder, problem) from None


def _looks_like_a_plugin(path: Path) -> bool:
    name = path.name.lower()
    if is_clutter(name) or name.startswith("_") or name in ("tests", "conftest.py"):
        return False
    return path.is_dir() or (path.is_file() and name.endswith((".py", ".zip")))


def _walk(
    folder: Path, prefix: str, seen: set[Path], with_tests: bool
) -> Iterator[tuple[str, Path]]:
    for path in sorted(_entries(folder)):
        name = prefix + path.name
        if is_clutter(path.name):
            continue
        if path.is_file():
            yield name, path
        elif (
            path.is_dir()
            and (with_tests or not is_test_file(f"{name}/"))
            and name.count("/") < MAX_PLUGIN_DEPTH
            and path.resolve() not in seen
            and not (path / "pyvenv.cfg").exists()
        ):
            seen.add(path.resolve())
            yield from _walk(path, f"{name}/", seen, with_tests)


def _read_within(path: Path, shown: str, room: int) -> bytes:
    if path.stat().st_size > room:
        raise too_large(shown)
    return path.read_bytes()
