"""Fuzzes one of our parsers with atheris: `python benchmarks/fuzz.py TARGET [SECONDS | FILE]`.

A parser may refuse its input with a MotorpoolError. Any other exception, a logged traceback, or an
input that takes a minute, is a find: libFuzzer stops, and saves the input in the current folder.
Name that file to run it again.
"""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import atheris

# numba compiles the kernels from their bytecode, so that must stay as it is.
_HOME = Path(find_spec("motorpool").origin).parent
_KERNELS = [
    ".".join(path.relative_to(_HOME.parent).with_suffix("").parts)
    for path in _HOME.glob("sim/**/*.py")
    if path.parent.name != "gltf"
]

with atheris.instrument_imports(["motorpool"], _KERNELS, enable_loader_override=False):
    from fuzz_targets import TARGETS

    from motorpool import MotorpoolError


class Faults(logging.Handler):
    """A server logs a fault of its own, or of a bundled plugin, and runs on."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.found: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        details = getattr(record, "details", "")
        if record.exc_info or str(_HOME.parents[1] / "plugins") in details:
            self.found.append(f"{self.format(record)}\n{details}")


def fuzz(parse: Callable[[bytes], object], seeds: Callable[[], list[bytes]], until: str) -> None:
    def one_input(data: bytes) -> None:
        with contextlib.suppress(MotorpoolError):
            parse(data)
        assert not faults.found, faults.found[0]

    logging.root.addHandler(faults := Faults())
    options = ["-timeout=60", "-print_final_stats=1", f"-artifact_prefix={Path.cwd()}{os.sep}"]
    given = (
        ["corpus", f"-max_total_time={until}"] if until.isdecimal() else [os.path.abspath(until)]
    )
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        corpus = Path("corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], *given, *options], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}.")
    fuzz(*TARGETS[sys.argv[1]], sys.argv[2] if len(sys.argv) > 2 else "180")
