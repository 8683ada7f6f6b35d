"""Turns the LLVM code of the server's own kernels into one WebAssembly module, with no linker.

Each export takes the addresses for its result and its error, and then its arguments. An array is
seven of them: two null pointers, its length, its row's size, its address, and those two again.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import binding

from motorpool.sim import tick
from motorpool.sim.compile.intrinsics import symbol_of
from motorpool.sim.compile.numba_build import LINKED, CompiledKernels, Entries
from motorpool.sim.record_arrays import numbers
from motorpool.sim.wasm import kernels
from motorpool.sim.world.clear_path import path_is_clear

_TRIPLE = "wasm32-unknown-unknown"
_EDITS = (
    (r'"target-(cpu|features)"="[^"]*"', ""),
    (r"(?m)^.*call void @llvm\.prefetch.*$", ""),
    (r"(?m)(call .*)@sqrt\(", r"\1@llvm.sqrt.f64("),
)


def make_module(folder: Path, starting: Callable[[str], None]) -> bytes:
    """`folder` holds the server's compiled kernels, whose code is used as it is."""
    servers = CompiledKernels(folder)
    servers.make((*LINKED, tick.advance, path_is_clear), starting)
    pages = CompiledKernels(None, _page_entries(*servers.entries[tick.advance][:3]))
    pages.make(pages.entries, starting)

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(_TRIPLE).create_target_machine(codemodel="default")
    # Pointers keep their 64-bit alignment, so that the offsets in optimised code still hold.
    layout = str(machine.target_data).replace("p:32:32", "p:32:64")
    exports = {
        symbol_of(function) if function in LINKED else function.__name__: dispatcher
        for function, dispatcher in (servers.ready | pages.ready).items()
    }
    module, *others = (_retargeted(name, each, layout) for name, each in exports.items())
    for other in others:
        module.link_in(other)
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    return bytes(machine.emit_object(module))


def _page_entries(arrays: Any, terrain: Any, dynamics: Any) -> Entries:
    point = (0.0, 0.0, 0.0)
    return {
        kernels.adopt_bodies: (arrays, dynamics, numbers(int, 1)),
        kernels.adopt_neighbour: (arrays, 0, 0.0, 0.0),
        kernels.hold_input: (arrays, dynamics, 0, 0.0, 0.0, False, point),
        kernels.begin_tick: (arrays, dynamics, 0.0),
        kernels.read_body: (arrays, dynamics, 0, numbers(float, 1)),
        kernels.ground_under: (terrain, 0, point),
    }


def _retargeted(name: str, dispatcher: Any, layout: str) -> Any:
    """A kernel's module, in which it is exported as `name`, and all else is private."""
    (compiled,) = dispatcher.overloads.values()
    module = compiled.library._get_module_for_linking().clone()
    module.triple, module.data_layout = _TRIPLE, layout
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "internal"
    entry = module.get_function(compiled.fndesc.llvm_func_name)
    entry.name, entry.linkage = name, "external"
    code = str(module)
    export = rf"(?m)^(define .* @{name}\(.*\)[^{{!]*)", rf'\1"wasm-export-name"="{name}" '
    for pattern, replacement in (*_EDITS, export):
        code = re.sub(pattern, replacement, code)
    return binding.parse_assembly(code)
