"""Finds the files of a kind's `mesh`, and keeps what was made of them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from motorpool.common.errors import FileError
from motorpool.common.text import excerpt, printable
from motorpool.common.toml_read import TomlFile, fold_key

MAX_MESH_BYTES = 8 << 20
TOO_LARGE = f"the mesh is over {MAX_MESH_BYTES >> 20} MiB. Simplify it, or shrink its textures."
MISSING = "the file is missing. Add it, or correct the kind's mesh."


@dataclass(frozen=True, eq=False)
class KindMesh:
    """`download` is what clients are sent, and `files` are what it was made of."""

    download: bytes
    files: dict[str, bytes]


def mesh_path(file: TomlFile, folder: str, root: str) -> str | None:
    """Where the mesh is that a kind's file in `folder` names. It must lie under `root`."""
    name = next((value for key, value in file.table.items() if fold_key(key) == "mesh"), None)
    if not name or not isinstance(name, str):
        return None
    path = posixpath.normpath(posixpath.join(folder, name.replace("\\", "/")))
    if not path.startswith(f"{root}/") or ":" in name or printable(name) != name:
        problem = f"is not a relative path within {root}/. Put the file there."
    elif not re.search(r"\.gl(b|tf)$", path, re.IGNORECASE):
        problem = "is not a .glb or .gltf file. Export it as glTF 2.0."
    else:
        return path
    raise file.error(["mesh"], f'mesh: "{excerpt(name)}" {problem}')


def load_mesh(read: Callable[[str], bytes], path: str, previous: KindMesh | None) -> KindMesh:
    """Raises `FileError`. While its files are unchanged, the result is `previous` itself."""
    files: dict[str, bytes] = {}

    def remember(name: str) -> bytes:
        files[name] = read(name)
        if len(files[name]) > MAX_MESH_BYTES:
            raise FileError(name, TOO_LARGE)
        return files[name]

    if previous and all(remember(name) == data for name, data in previous.files.items()):
        return previous

    from motorpool.assets.mesh_parts import convert_mesh

    files.clear()
    return KindMesh(convert_mesh(remember, path, MAX_MESH_BYTES), files)
