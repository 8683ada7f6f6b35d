"""Writes the demo's files, once each."""

from __future__ import annotations

from pathlib import Path

from motorpool.common.errors import FileError
from motorpool.common.files import in_any_case, replace_file, shipped
from motorpool.demo.landscape import heightmap_png, surfaces_png

MARKER = ".motorpool-demo"

_TEMPLATE = Path(__file__).with_name("folder")
_SERVER_ENTRIES = ("motorpool.toml", "permissions.toml", "plugins", "config", "vehicles", "data")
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
    files = {name: data for name, data in _demo_files().items() if name not in written}
    for name, data in files.items():
        if not (folder / name).exists():
            replace_file(folder / name, data)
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


def _demo_files() -> dict[str, bytes]:
    samples = _files_in(shipped("sample_plugins"))
    return {
        **{f"plugins/{name}": data for name, data in samples.items() if name != "README.md"},
        **_files_in(_TEMPLATE),
        # Earlier maps had other names, so that settings never meet an image of another scale.
        "maps/land.png": heightmap_png(),
        "maps/land_surfaces.png": surfaces_png(),
    }


def _files_in(root: Path) -> dict[str, bytes]:
    names = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (root / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }
