"""Fuzzes one of our parsers with atheris: `python benchmarks/fuzz.py TARGET [SECONDS]`.

A parser may refuse its input with a MotorpoolError. Any other exception, or an input that takes
ten seconds, is a find: libFuzzer stops, and saves the input in the current folder.
"""

from __future__ import annotations

import contextlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["motorpool"], enable_loader_override=False):
    from fuzz_targets import TARGETS

    from motorpool import MotorpoolError


def fuzz(parse: Callable[[bytes], object], seeds: list[bytes], seconds: int) -> None:
    def one_input(data: bytes) -> None:
        with contextlib.suppress(MotorpoolError):
            parse(data)

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        options = [f"-max_total_time={seconds}", "-timeout=10", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], corpus, *options], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}.")
    parse, seeds = TARGETS[sys.argv[1]]
    fuzz(parse, seeds(), int(sys.argv[2]) if len(sys.argv) > 2 else 180)
