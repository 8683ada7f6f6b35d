"""Compiles the kernels in child processes, which use two cores and free their memory on exit."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, Queue

from motorpool.common.cores import usable_cores
from motorpool.common.errors import MotorpoolError
from motorpool.common.files import replace_file
from motorpool.sim.compile.cache import open_cache

log = logging.getLogger("motorpool.sim")

STALL_SECONDS = 300.0
"""How long the workers may go without starting a kernel. All of them take about a minute."""
_PARENT_CHECK_SECONDS = 0.1

# A worker must import the very files that its parent did, so it takes the parent's path.
_WORKER = f"""
import sys
sys.path[:] = sys.argv[3:]
from {__name__} import work
work(sys.argv[1], sys.argv[2])
"""
# The two halves take about as long as each other.
_HALVES = (
    "step_dynamics wake_stacked decode accept_inputs drive_toward file_shapes trace_bodies"
    " encode path_is_clear find_crossings burn_energy accept_drivers",
    "step_bodies collide_bodies advance advance_together work dismiss write_vehicles",
)
WASM_FILE = "simulation.wasm"


def fill_cache(folder: Path, starting: Callable[[str], None]) -> None:
    """Compile into `folder`, passing each kernel's name to `starting`. Failures are left out."""
    _run_workers(folder, _HALVES if usable_cores() > 1 else (" ".join(_HALVES),), starting)


def wasm_module() -> bytes:
    """The page's module. The first call on a machine makes it, which takes some seconds."""
    from filelock import FileLock

    with ExitStack() as exits:
        folder = open_cache() or Path(exits.enter_context(tempfile.TemporaryDirectory()))
        exits.enter_context(FileLock(folder / "wasm.lock", timeout=STALL_SECONDS))
        if not (folder / WASM_FILE).exists():
            log.info("Compiling the simulation for the web page, once only.")
            _run_workers(folder, (WASM_FILE,), lambda name: None)
        if not (folder / WASM_FILE).exists():
            raise MotorpoolError(
                "The simulation couldn't be compiled for the web page, so steering there will lag. "
                f"Check the free memory and the free space in {folder}, and restart the server."
            )
        return (folder / WASM_FILE).read_bytes()


def _run_workers(folder: Path, shares: Sequence[str], starting: Callable[[str], None]) -> None:
    # In a frozen program, the executable is that program and no interpreter.
    if not sys.executable or getattr(sys, "frozen", False):
        return
    names: Queue[str | None] = Queue()
    with suppress(OSError), ExitStack() as exits:
        for share in shares:
            worker = subprocess.Popen(
                [sys.executable, "-c", _WORKER, str(folder), share, *map(str, sys.path)],
                # On Windows, importing numpy hangs while any thread reads a piped stdin.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                errors="replace",
                # Ctrl-C is for the parent to answer.
                start_new_session=True,
            )
            exits.enter_context(worker)
            exits.callback(worker.kill)
            threading.Thread(target=_relay, args=(worker, names), daemon=True).start()
        try:
            for _ in shares:
                while name := names.get(timeout=STALL_SECONDS):
                    starting(name)
        except Empty:
            log.warning(
                "The compiler's process made no progress for %.0f s, and was stopped. "
                "Compiling in this process instead.",
                STALL_SECONDS,
            )


def _relay(worker: subprocess.Popen[str], names: Queue[str | None]) -> None:
    """Pass on each name, and then None."""
    with suppress(ValueError):  # The pipe was closed, on the way out.
        for line in worker.stdout or ():
            if name := line.strip():
                names.put(name)
    names.put(None)


def work(folder: str, share: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if share == WASM_FILE:
        from motorpool.sim.wasm.linking import make_module

        replace_file(Path(folder, share), make_module(Path(folder), _send))
    else:
        from motorpool.sim.compile.numba_build import CompiledKernels

        kernels = CompiledKernels(Path(folder))
        kernels.make([each for each in kernels.entries if each.__name__ in share.split()], _send)
    # Taking the compiler's objects apart would keep the parent waiting.
    os._exit(0)


def _send(line: str) -> None:
    # One write, so that the two threads' lines never mix.
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _end_with_parent() -> None:
    """However the parent ends, its end of the pipe closes, and the next write fails."""
    with suppress(OSError):
        while True:
            _send("")
            time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(1)
