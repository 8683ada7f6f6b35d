"""The folder in which compiled kernels are kept between starts."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

# These hold no kernel or record, and still have a say in the compiled code.
_SHAPE_KERNELS = ("markers.py", "intrinsics.py", "numba_patches.py", "linking.py", "specs.py")
_KEY_DIGITS = 20
_UNUSED_SECONDS = 31 * 24 * 3600


def open_cache() -> Path | None:
    """A writable folder for exactly these sources, marked as used. Long unused ones are removed."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    root = os.environ.get("MOTORPOOL_CACHE") or os.path.join(home, "motorpool")
    folder = Path(os.path.expanduser(root), f"kernels-{_key()}").absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        os.utime(folder)
    except OSError:
        return None
    for other in folder.parent.glob("kernels-" + "[0-9a-f]" * _KEY_DIGITS):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(other)
    return folder


def empty_cache(folder: Path) -> None:
    for path in folder.rglob("*.nb[ci]"):
        path.unlink(missing_ok=True)


def _key() -> str:
    """A hash of every kernel's source, because numba's own check sees only one file."""
    package = Path(__file__).parents[1]
    target = [os.environ.get(f"NUMBA_CPU_{name}") for name in ("NAME", "FEATURES")]
    digest = hashlib.sha256(repr((sys.version, version("numba"), str(package), target)).encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if (
            path.name in _SHAPE_KERNELS
            or b"motorpool.sim.compile.markers" in source
            or b"@record" in source
        ):
            digest.update(source)
    return digest.hexdigest()[:_KEY_DIGITS]
