"""Reads the files under `vehicles/` as plain bytes, from which a catalog is built."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from motorpool.assets.mesh_files import MAX_MESH_BYTES, TOO_LARGE, mesh_path
from motorpool.assets.unturned.dat import MAX_DAT_BYTES
from motorpool.common.errors import FileError
from motorpool.common.files import walk_once
from motorpool.common.text import printable
from motorpool.common.toml_read import TomlFile

ROOT = "vehicles"
LANGUAGE_FILE = "english.dat"
MAX_FILE_BYTES = MAX_DAT_BYTES
MAX_TOTAL_BYTES = 64 * 1024 * 1024
MAX_FILES = 20_000
MAX_ENTRIES = 200_000
MAX_DEPTH = 16
_FILE_TOO_LARGE = f"the file is over {MAX_FILE_BYTES >> 20} MiB. Make it smaller."

# What could not be read travels as content, so that a recording holds that too.
_UNREAD = b"\0\0unread\0"


class _LimitReached(Exception):
    """A folder holds too much. The argument is the limit, in words."""


def read_asset_files(folder: Path) -> dict[str, bytes]:
    """The kinds and assets of the server in `folder`, keyed as `vehicles/...`. Never raises."""
    files: dict[Path, bytes] = {}
    total = 0

    def skip(path: Path, problem: str) -> None:
        files[path] = _UNREAD + problem.encode()

    def skip_unreadable(error: OSError, path: Path | None = None) -> None:
        if not isinstance(error, FileNotFoundError):
            problem = f"can't be read: {error.strerror}. Check it and its permissions."
            skip(path or Path(error.filename), problem)

    def read(path: Path, most: int, too_large: str) -> None:
        nonlocal total
        if len(files) >= MAX_FILES:
            raise _LimitReached(f"{MAX_FILES:,} asset files")
        try:
            with path.open("rb") as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, most) + 1)
        except OSError as error:
            skip_unreadable(error, path)
            return
        if (total := total + len(data)) > MAX_TOTAL_BYTES:
            raise _LimitReached(f"{MAX_TOTAL_BYTES >> 20} MiB of asset files")
        files[path] = data
        if len(data) > most:
            skip(path, too_large)

    def read_mesh(name: str) -> bytes:
        path = folder / name
        if path not in files and name.startswith(f"{ROOT}/") and os.path.isfile(path):
            read(path, MAX_MESH_BYTES, TOO_LARGE)
        return files.get(path, b"")

    root = folder / ROOT
    try:
        for path in _wanted_files(root, skip, skip_unreadable):
            read(path, MAX_FILE_BYTES, _FILE_TOO_LARGE)
        # Only those that a kind names, so that a model's source files may lie there too.
        for path in [path for path in files if is_toml(path.name)]:
            _read_mesh_of(path.relative_to(folder).as_posix(), files[path], read_mesh)
    except _LimitReached as limit:
        skip(root, f"holds over {limit}, and the rest are not read. Remove what isn't used.")
    return {printable(path.relative_to(folder).as_posix()): data for path, data in files.items()}


def _read_mesh_of(path: str, toml: bytes, read: Callable[[str], bytes]) -> None:
    # Without the zeros, UTF-16 can be searched too.
    if b"mesh" not in toml.replace(b"\0", b"").lower():
        return

    from motorpool.sim.world.files import buffer_files

    # The catalog reports what is wrong.
    with suppress(FileError):
        if mesh := mesh_path(TomlFile(toml, path), posixpath.dirname(path), ROOT):
            for name in (mesh, *buffer_files(read, mesh)):
                read(name)


def why_unread(data: bytes) -> str | None:
    """The reason, if `data` stands for a file or folder that could not be read."""
    return data[len(_UNREAD) :].decode(errors="replace") if data.startswith(_UNREAD) else None


def is_toml(name: str) -> bool:
    return name.lower().endswith(".toml")


def pick_assets(folder_name: str, names: Iterable[str]) -> list[str]:
    """Which of a folder's files the game would load."""
    ordered = sorted(names)
    for wanted in (f"{folder_name}.asset", f"{folder_name}.dat", "Asset.dat"):
        for name in ordered:
            if name.lower() == wanted.lower():
                return [name]
    return [name for name in ordered if name.lower().endswith(".asset")]


def _wanted_files(
    root: Path, skip: Callable[[Path, str], None], onerror: Callable[[OSError], None]
) -> Iterator[Path]:
    entries = 0
    for place, folders, names in walk_once(root, onerror):
        if (entries := entries + len(folders) + len(names)) > MAX_ENTRIES:
            raise _LimitReached(f"{MAX_ENTRIES:,} files and folders")
        if len(place.parts) - len(root.parts) > MAX_DEPTH:
            skip(place, f"is over {MAX_DEPTH} folders deep, and is not read. Move it up.")
            folders.clear()
            continue
        # Dot files are editors' own, and reading a pipe would hang.
        folders[:] = [name for name in folders if not name.startswith(".")]
        names = [n for n in names if not n.startswith(".") and os.path.isfile(place / n)]
        wanted = pick_assets(place.name, names)
        if wanted:
            wanted += [name for name in names if name.lower() == LANGUAGE_FILE]
        yield from map(place.joinpath, sorted([*wanted, *filter(is_toml, names)]))
