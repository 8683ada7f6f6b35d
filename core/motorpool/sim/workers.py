"""Fills the cache from other processes, which take the compiler's memory with them as they end."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

# A worker must import the very files that its parent did, so it takes the parent's path.
_WORKER = f"""
import sys
sys.path[:] = sys.argv[3:]
from {__name__} import work
work(sys.argv[1], sys.argv[2])
"""
# The two halves take about as long as each other.
_HALVES = ("step_dynamics decode accept_inputs drive_toward", "advance encode path_is_clear")


def fill_cache(folder: Path, starting: Callable[[str], None]) -> None:
    """Tells `starting` each kernel's name. What a worker fails at is simply left out."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    shares = _HALVES if (cores or 1) > 1 else (" ".join(_HALVES),)
    # In a frozen program, the executable is that program and no interpreter.
    if not sys.executable or getattr(sys, "frozen", False):
        return
    with suppress(OSError), ExitStack() as exits:
        readers = []
        for share in shares:
            worker = subprocess.Popen(
                [sys.executable, "-c", _WORKER, str(folder), share, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                # Ctrl-C is for the parent to answer.
                start_new_session=True,
            )
            exits.enter_context(worker)
            exits.callback(worker.kill)
            readers.append(threading.Thread(target=_relay, args=(worker, starting), daemon=True))
            readers[-1].start()
        for reader in readers:
            reader.join()


def _relay(worker: subprocess.Popen[str], starting: Callable[[str], None]) -> None:
    with suppress(ValueError):  # The pipe was closed, on the way out.
        for line in worker.stdout or ():
            starting(line.strip())


def work(folder: str, share: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from motorpool.sim.twins import Twins

    twins = Twins(Path(folder))
    functions = [function for function in twins.entries if function.__name__ in share.split()]
    twins.make(functions, lambda name: print(name, flush=True))
    # Taking the compiler's objects apart would keep the parent waiting.
    os._exit(0)


def _end_with_parent() -> None:
    """However the parent ends, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
