"""Compiles a copy of each kernel with numba. Importing this module imports numba."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import event

from motorpool.sim import autopilot, delta_codec, energy, inputs, tick
from motorpool.sim.areas import search, shapes
from motorpool.sim.compile import intrinsics
from motorpool.sim.compile.markers import MARKED, call_back, prefetch
from motorpool.sim.compile.numba_patches import (
    InnerCompiler,
    KernelCompiler,
    ignore_literals,
    rare_gc,
)
from motorpool.sim.contacts.stacks import wake_stacked
from motorpool.sim.dynamics.motion import step_dynamics
from motorpool.sim.dynamics.state import new_dynamics_arrays
from motorpool.sim.record_arrays import numbers, table
from motorpool.sim.settings import SimSettings
from motorpool.sim.sheet import new_sheet, write_vehicles
from motorpool.sim.state import new_body_arrays
from motorpool.sim.threads import batches, locks
from motorpool.sim.threads.state import new_team
from motorpool.sim.world import SimWorld, clear_path

Kernel = Callable[..., Any]
Entries = dict[Kernel, tuple[Any, ...]]

# Kernels allocate nothing, so they need no runtime, and array arguments are not reference counted.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OPTIONS["no_rewrites"] = True  # They are for array expressions.
_NEVER_CALLED = 1

LINKED: tuple[Kernel, ...] = (step_dynamics, tick.step_bodies, tick.collide_bodies)
"""The large entry points that only kernels call, and by symbol."""


class _NotCached(Exception):
    pass


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Tells `starting` the name of each of our kernels that numba sets out to compile."""

    def __init__(self, starting: Callable[[str], None]) -> None:
        self._starting = starting

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        if (function.__module__ or "").startswith("motorpool.sim."):
            self._starting(f"{function.__module__}.{function.__name__}")

    def on_end(self, compiling: Any) -> None:
        pass


class CompiledKernels:
    """The entry points, kept in `folder` if there is one. Those made so far are in `ready`."""

    def __init__(self, folder: Path | None, entries: Entries | None = None) -> None:
        self.entries = entries or _entry_points()
        self.ready: dict[Kernel, Any] = {}
        self._dispatchers = _dispatchers(self.entries)
        if folder is not None:
            for function in self.entries:
                _cache_in(folder, self._dispatchers[function])
        # For a process that compiles a caller alone, and so never runs it.
        for function in LINKED:
            binding.add_symbol(intrinsics.symbol_of(function), _NEVER_CALLED)

    def load(self) -> bool:
        """Compile nothing, and return whether the cache held them all."""

        def refuse(name: str) -> None:
            raise _NotCached

        with suppress(_NotCached):
            self.make(self.entries, refuse)
        return len(self.ready) == len(self.entries)

    def make(self, functions: Iterable[Kernel], starting: Callable[[str], None]) -> None:
        with event.install_listener("numba:compile", _CompileListener(starting)), rare_gc():
            for function in (each for each in functions if each not in self.ready):
                dispatcher = self._dispatchers[function]
                dispatcher.compile(tuple(map(numba.typeof, self.entries[function])))
                dispatcher.disable_compile()
                if function in LINKED:
                    (code,) = dispatcher.overloads.values()
                    address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
                    binding.add_symbol(intrinsics.symbol_of(function), address)
                self.ready[function] = dispatcher


def _entry_points() -> Entries:
    """Each kernel that is compiled whole, with arguments of the only types that it takes."""
    arrays = new_body_arrays(SimSettings(max_vehicles=1, max_train_cars=0))
    terrain = SimWorld({}, {}, lambda path: b"").terrain
    slots, floats, flags = numbers(int, 1), numbers(float, 1), numbers(bool, 1)
    point = (0.0, 0.0, 0.0)
    sheet, scratch, batch = new_sheet(1), delta_codec.new_scratch(1), table(delta_codec.Batch, 1)
    viewer = table(delta_codec.View, 1), batch, numbers(np.uint8, 1)
    dynamics, team = new_dynamics_arrays(1), new_team(arrays, 1)
    balls, listings = table(shapes.Shape, 1), table(search.CellEntry, 1)
    paths, crossings = table(search.Path, 1), table(search.Crossing, 1)
    return {
        # The linked ones are first, because a caller is bound to them as it loads.
        step_dynamics: (arrays, terrain, dynamics, 0),
        tick.step_bodies: (arrays, terrain, dynamics, 0, 0, 0),
        tick.collide_bodies: (arrays, terrain, dynamics, 0, 0, True),
        tick.advance: (arrays, terrain, dynamics, 0, 0),
        batches.advance_together: (arrays, arrays, terrain, dynamics, team, 0, 0),
        batches.work: (arrays, terrain, dynamics, team, 0),
        batches.dismiss: (team,),
        wake_stacked: (arrays, dynamics.rigs, 0),
        write_vehicles: (arrays, dynamics, slots, floats, floats, sheet, 0, 0),
        delta_codec.encode: (sheet.listings, (sheet.rows,) * 3, *viewer, scratch),
        delta_codec.decode: (scratch.out, batch, delta_codec.new_copy(1)),
        inputs.accept_inputs: (arrays, slots, floats, floats, flags, flags),
        inputs.accept_drivers: (arrays, dynamics, slots, 0),
        autopilot.drive_toward: (arrays, slots, floats, floats, floats, slots),
        clear_path.path_is_clear: (terrain, 0, point, point, 0.0),
        search.file_shapes: (balls, 0, slots, listings),
        search.trace_bodies: (arrays.bodies, flags, 0, floats, paths),
        search.find_crossings: (balls, slots, listings, 0, paths, 0, True, crossings),
        energy.burn_energy: (
            *(arrays.bodies, dynamics.rigs, dynamics.crafts, table(energy.Supply, 1)),
            *(slots, slots, 0, 0.0, (0.0, 0.0), flags, slots),
        ),
    }


def _dispatchers(entries: Container[Kernel]) -> dict[Kernel, Any]:
    """Copy each kernel into a namespace where the kernels that it names are the copies."""
    namespaces: dict[str, dict[str, Any]] = {}
    kernels: dict[Kernel, Any] = {}
    for function, inline in MARKED.items():
        namespace = namespaces.setdefault(function.__module__, dict(function.__globals__))
        copy = FunctionType(function.__code__, namespace, None, function.__defaults__)
        options: dict[str, Any] = {"forceinline": inline, "pipeline_class": KernelCompiler}
        options["no_cpython_wrapper"] = function in LINKED or function not in entries
        if function not in entries:
            options["pipeline_class"] = InnerCompiler
        kernels[function] = numba.njit(**_OPTIONS, **options)(copy)
        ignore_literals(kernels[function])
    replaced: dict[Kernel, Any] = {function: intrinsics.linked(function) for function in LINKED}
    for function in (prefetch, call_back, locks.acquire, locks.release):
        replaced[function] = getattr(intrinsics, function.__name__)
    callees = kernels | {old: numba.extending.intrinsic(new) for old, new in replaced.items()}
    for namespace in namespaces.values():
        for name, value in namespace.items():
            if isinstance(value, FunctionType) and value in callees:
                namespace[name] = callees[value]
    return kernels


def _cache_in(folder: Path, dispatcher: Any) -> None:
    # numba reads the setting here alone, so other users of numba keep their own folder.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = theirs
