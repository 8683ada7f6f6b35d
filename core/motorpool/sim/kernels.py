"""Compiles the kernels, or loads them from the cache. Nothing else brings numba in."""

from __future__ import annotations

import hashlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any

from motorpool.sim.jit import MARKED, Function, call_back

log = logging.getLogger("motorpool.sim")

# Kernels allocate nothing, so they need no runtime, and array arguments are not reference counted.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OPTIONS["no_rewrites"] = True  # They are for array expressions.
_COMPLETE = "complete"
_COMPILING = "Compiling the simulation, once only: %s (%d of %d)."
# These hold no kernel or record, and still have a say in the compiled code.
_SHAPE_KERNELS = ("jit.py", "prefetch.py", "shortcuts.py", "specs.py")
_lock = threading.Lock()
_compiled: dict[Callable[..., Any], Any] = {}


def _entry_points() -> list[tuple[str, Callable[..., Any], tuple[Any, ...]]]:
    """Each kernel that Python calls compiled: a label, and arguments of the only types it takes."""
    import numpy as np

    from motorpool.sim import deltas, drivers, inputs, tick
    from motorpool.sim.dynamics.state import new_garage
    from motorpool.sim.records import numbers, table
    from motorpool.sim.settings import SimSettings
    from motorpool.sim.state import new_fleet
    from motorpool.sim.world import World, sweep

    fleet = new_fleet(SimSettings(max_vehicles=1, max_train_cars=0))
    terrain = World({}, {}, lambda path: b"").terrain
    slots, floats, flags = numbers(int, 1), numbers(float, 1), numbers(bool, 1)
    point = (0.0, 0.0, 0.0)
    sheet, copy = deltas.new_sheet(1), deltas.new_copy(1)
    view, data = table(deltas.View, 1), numbers(np.uint8, 1)
    return [
        ("sending", deltas.encode, (sheet, view, sheet.listings, copy, slots, slots, data)),
        ("receiving", deltas.decode, (data, view, copy)),
        ("inputs", inputs.accept_inputs, (fleet, slots, floats, floats, flags, flags)),
        ("drivers", drivers.drive_toward, (fleet, slots, floats, floats, floats, slots)),
        ("walls", sweep.path_is_clear, (terrain, 0, point, point, 0.0)),
        ("motion", tick.advance, (fleet, terrain, new_garage(1), 0, 0)),
    ]


def is_loaded() -> bool:
    return bool(_compiled)


def is_cached() -> bool:
    """Whether `warm_up` will be quick."""
    folder = _cache_folder()
    return is_loaded() or (folder is not None and (folder / _COMPLETE).exists())


def compiled(function: Function) -> Function:
    """The compiled twin of an entry point, once `warm_up` has run."""
    twin: Function = _compiled[function]
    return twin


def warm_up() -> None:
    """Compile or load every kernel. After this, nothing is ever compiled."""
    with _lock:
        if _compiled:
            return
        import numba

        from motorpool.sim.shortcuts import in_a_hurry

        entries = _entry_points()
        twins = _twins({function for _, function, _ in entries})
        folder = _cache_folder()
        ready = {}
        for done, (label, function, arguments) in enumerate(entries):
            if not is_cached():
                # A program that has not set up logging shows warnings alone.
                level = logging.INFO if log.hasHandlers() else logging.WARNING
                log.log(level, _COMPILING, label, done + 1, len(entries))
            ready[function] = twin = twins[function]
            if folder is not None:
                _cache_in(folder, twin)
            with in_a_hurry():
                twin.compile(tuple(numba.typeof(argument) for argument in arguments))
            twin.disable_compile()
        if folder is not None:
            (folder / _COMPLETE).touch()
        _compiled.update(ready)


def _twins(entries: set[Callable[..., Any]]) -> dict[Callable[..., Any], Any]:
    """Copy each kernel into a namespace where the kernels that it names are the copies."""
    import numba

    from motorpool.sim.shortcuts import inner_pipeline

    namespaces: dict[str, dict[str, Any]] = {}
    twins: dict[Callable[..., Any], Any] = {call_back: _compiled_call_back()}
    for function, inline in MARKED.items():
        namespace = namespaces.setdefault(function.__module__, dict(function.__globals__))
        copy = FunctionType(function.__code__, namespace, None, function.__defaults__)
        options: dict[str, Any] = {"forceinline": inline}
        if function not in entries:
            options |= {"no_cpython_wrapper": True, "pipeline_class": inner_pipeline()}
        twins[function] = numba.njit(**_OPTIONS, **options)(copy)
        _ignore_literals(twins[function])
    for namespace in namespaces.values():
        for name, value in namespace.items():
            if isinstance(value, FunctionType) and value in twins:
                namespace[name] = twins[value]
    return twins


def _ignore_literals(twin: Any) -> None:
    """numba would compile a kernel again for each constant that a caller passes to it."""
    import numba

    typed, plain = twin.get_call_template, numba.types.unliteral
    twin.get_call_template = lambda args, keywords: typed(tuple(map(plain, args)), keywords)


def _compiled_call_back() -> Any:
    """The address is a number at run time, so that the kernels that use it can be cached."""
    import numba
    from llvmlite import ir

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.FunctionType(ir.VoidType(), [ir.IntType(64)]).as_pointer()
        builder.call(builder.inttoptr(arguments[0], pointer), [arguments[1]])
        return context.get_dummy_value()

    def typed(context: Any, address: Any, message: Any) -> Any:
        return numba.void(numba.int64, numba.int64), generate

    return numba.extending.intrinsic(typed)


def _cache_in(folder: Path, twin: Any) -> None:
    import numba

    # numba reads the setting here alone, so other users of numba keep their own folder.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        twin.enable_caching()
    finally:
        numba.config.CACHE_DIR = theirs


@cache
def _cache_folder() -> Path | None:
    """A writable folder for exactly these sources, as numba's own check sees only one file."""
    package = Path(__file__).parent
    target = [os.environ.get(f"NUMBA_CPU_{name}") for name in ("NAME", "FEATURES")]
    digest = hashlib.sha256(repr((sys.version, version("numba"), str(package), target)).encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.name in _SHAPE_KERNELS or b"motorpool.sim.jit" in source or b"@record" in source:
            digest.update(source)
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    root = os.environ.get("MOTORPOOL_CACHE") or os.path.join(home, "motorpool")
    folder = Path(os.path.expanduser(root), f"kernels-{digest.hexdigest()[:20]}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder
