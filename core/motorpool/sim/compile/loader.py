"""Loads the compiled kernels, compiling them first if need be. It imports numba on demand."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from motorpool.sim.compile import markers
from motorpool.sim.compile.cache import empty_cache, open_cache
from motorpool.sim.compile.workers import STALL_SECONDS, fill_cache
from motorpool.sim.record_arrays import view

if TYPE_CHECKING:
    from motorpool.sim.compile.numba_build import CompiledKernels

log = logging.getLogger("motorpool.sim")

_REPORT_SECONDS = 3.0
_lock = threading.Lock()
_compiled: dict[Callable[..., Any], Any] = {}


@dataclass
class Progress:
    """How far a compile has come. Any thread may read it."""

    # "waiting" is for another process, which compiles into the same cache.
    step: Literal["waiting", "compiling"] = "compiling"
    begun: set[str] = field(default_factory=set)
    since: float = field(default_factory=time.monotonic)

    @property
    def parts(self) -> tuple[int, int]:
        """How many kernels have been started, and how many there are."""
        return len(self.begun), len(markers.MARKED)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since

    def __str__(self) -> str:
        if self.step == "waiting":
            return "Waiting for another process to compile the simulation"
        return "Compiling the simulation, once only: {} of {} parts".format(*self.parts)


def is_loaded() -> bool:
    return bool(_compiled)


def compiled(function: markers.Function) -> markers.Function:
    """The compiled version of an entry point, once `warm_up` has run."""
    dispatcher: markers.Function = _compiled[function]
    return dispatcher


def run(function: Callable[..., int], *args: Any) -> int:
    """Until something has moved, run it uncompiled, which spares a quiet server the compiler."""
    if _compiled:
        count: int = _compiled[function](*args)
        return count
    return function(*(view(arg) if isinstance(arg, np.ndarray) else arg for arg in args))


def warm_up(before_compiling: Callable[[Progress], None] = lambda progress: None) -> None:
    """Compile or load every kernel. After this, nothing is ever compiled.

    `before_compiling` is called only if the cache doesn't hold them all.
    """
    with _lock:
        if _compiled:
            return
        from motorpool.sim.compile.numba_build import CompiledKernels

        folder = open_cache()
        kernels = CompiledKernels(folder)
        if folder is None:
            log.warning("Set MOTORPOOL_CACHE to a writable folder, or every start has to compile.")
        if folder is None or not _loads(kernels):
            before_compiling(progress := Progress())
            if folder is None or not _fills(kernels, folder, progress):
                # Without the cache, which may be what failed: its disk can be full.
                kernels = CompiledKernels(None)
                with _compiling(progress) as starting:
                    kernels.make(kernels.entries, starting)
        _compiled.update(kernels.ready)


def _loads(kernels: CompiledKernels, damaged: Callable[[], None] = lambda: None) -> bool:
    try:
        return kernels.load()
    except Exception:  # Unpickling a damaged file can raise anything.
        damaged()
        return False


def _fills(kernels: CompiledKernels, folder: Path, progress: Progress) -> bool:
    """Of several processes that start at once, one compiles and the others load its work."""
    from filelock import FileLock

    # The lock's timeout is an OSError too: its holder may have been suspended.
    with suppress(OSError), ExitStack() as exits:
        progress.step = "waiting"
        with _reporting(progress):
            exits.enter_context(FileLock(folder / "lock", timeout=2 * STALL_SECONDS))
        if not _loads(kernels, damaged=lambda: empty_cache(folder)):
            with _compiling(progress) as starting:
                fill_cache(folder, starting)
    return _loads(kernels)


@contextmanager
def _compiling(progress: Progress) -> Iterator[Callable[[str], None]]:
    """Gives what to call with each kernel's name as its turn comes."""
    progress.step, progress.begun = "compiling", set()
    with _reporting(progress, at_once=True):
        yield progress.begun.add


@contextmanager
def _reporting(progress: Progress, at_once: bool = False) -> Iterator[None]:
    """Log it every few seconds, from a thread, as the compiler is silent for long spells."""
    # A program that has not set up logging shows warnings alone.
    level = logging.INFO if log.hasHandlers() else logging.WARNING
    over = threading.Event()

    def keep_reporting() -> None:
        while not over.wait(_REPORT_SECONDS):
            log.log(level, "%s (%.0f s).", progress, progress.seconds)

    if at_once:
        log.log(level, "%s.", progress)
    reporter = threading.Thread(target=keep_reporting, name="motorpool-progress", daemon=True)
    reporter.start()
    try:
        yield
    finally:
        over.set()
        reporter.join()
