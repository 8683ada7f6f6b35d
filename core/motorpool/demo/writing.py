"""Writes the demo's files, once each."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from motorpool.common.errors import FileError
from motorpool.common.files import in_any_case, replace_file, shipped
from motorpool.demo import landscape
from motorpool.demo.plan import FOLDER

MARKER = ".motorpool-demo"

_SETTINGS = "motorpool.toml"
# Earlier maps had other names, so that settings never meet an image of another scale.
_MAP = "maps/valley"
# A folder from an earlier version keeps its own map and samples, which these would not suit.
_NOT_FOR_EARLIER_FOLDERS = (_MAP, "config/raid_window.toml")
_TREES_HEADING = "    # The trees.\n"
_SERVER_ENTRIES = (_SETTINGS, "permissions.toml", "plugins", "config", "vehicles", "data")
_MARKER_HEADING = "# `motorpool demo` wrote these. Remove a line and its file to get it afresh."


def write_demo(folder: Path) -> None:
    """Fill `folder` with the demo. What the owner has since edited or removed stays that way."""
    marker = folder / MARKER
    if marker.is_file():
        written = set(marker.read_text("utf-8-sig", "replace").splitlines()) - {_MARKER_HEADING}
    else:
        _refuse_a_server(folder)
        written = set()
        # First, so that a demo that was cut short is still known to be one.
        _note(marker, written)
    files = {name: make for name, make in _demo_files().items() if name not in written}
    if _SETTINGS in written and not any(name.startswith(_MAP) for name in written):
        files = {n: make for n, make in files.items() if not n.startswith(_NOT_FOR_EARLIER_FOLDERS)}
    for name, make in files.items():
        if not (folder / name).exists():
            replace_file(folder / name, make())
    if files:
        _note(marker, written | set(files))


def _refuse_a_server(folder: Path) -> None:
    for name in _SERVER_ENTRIES:
        entry = in_any_case(folder, name)
        if entry.is_file() or (entry.is_dir() and any(entry.iterdir())):
            raise FileError(
                folder,
                f"this is a server folder already (it has {entry.name}), and the demo would "
                "change it. Start it with `motorpool run`, or give the demo a new folder with -C.",
            )


def _note(marker: Path, names: set[str]) -> None:
    replace_file(marker, "\n".join([_MARKER_HEADING, *sorted(names), ""]).encode())


def _demo_files() -> dict[str, Callable[[], bytes]]:
    samples = _files_in(shipped("sample_plugins"))
    return {
        **{f"plugins/{name}": read for name, read in samples.items() if name != "README.md"},
        **_files_in(FOLDER),
        _SETTINGS: _settings_with_trees,
        f"{_MAP}.png": landscape.heightmap_png,
        f"{_MAP}_surfaces.png": landscape.surfaces_png,
        f"{_MAP}_ramp.obj": landscape.ramp_obj,
    }


def _settings_with_trees() -> bytes:
    trees = "".join(
        f'    {{ name = "tree", center = [{x}, {y + tall / 2:g}, {z}], size = [1, {tall}, 1] }},\n'
        for x, y, z, tall in landscape.trees()
    )
    text = (FOLDER / _SETTINGS).read_text("utf-8")
    return text.replace(_TREES_HEADING, _TREES_HEADING + trees).encode()


def _files_in(root: Path) -> dict[str, Callable[[], bytes]]:
    names = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (root / name).read_bytes
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }
