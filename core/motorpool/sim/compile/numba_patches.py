"""Shortens the first compile by skipping needless work. It overrides private parts of numba."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.untyped_passes import GenericRewrites, IRProcessing

_RARE_COLLECTION = (20_000, 20, 50)
_NEEDLESS_PASSES = {
    *("WithLifting", "InlineClosureLikes", "RewriteDynamicRaises", "MakeFunctionToJitFunction"),
    *("InlineInlinables", "FindLiterallyCalls", "LiteralUnroll", "InlineOverloads"),
    *("LiteralPropagationSubPipelinePass", "NoPythonSupportedFeatureValidation"),
    # It marks where each value dies, which matters only to reference counts.
    "IRLegalization",
}


class _Unlinked(JITCodeLibrary):  # type: ignore[misc]
    """Skips linking, optimising and assembling: an entry point does those for all that it calls."""

    _finalized: bool

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def finalize(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """There is no machine code to tell where its Python environment is."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else super().codegen


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]

    def finalize(self) -> None:
        """Link each kernel once, and after its callers, or it would be dropped as unused."""
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            if library not in callees_first:
                for callee in library._linking_libraries if type(library) is _Unlinked else ():
                    visit(callee)
                callees_first[library] = None

        for library in self._linking_libraries:
            visit(library)
        self._linking_libraries = list(reversed(callees_first))
        super().finalize()


class KernelCompiler(Compiler):  # type: ignore[misc]
    """numba's pipeline, less the passes for what no kernel uses."""

    _library: type[Any] = _EntryLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self._library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        passes = [each for each in pipeline.passes if each[0].__name__ not in _NEEDLESS_PASSES]
        # Of all rewrites, this group pays: a tuple's constant index then compiles no overload.
        after = [kind for kind, _ in passes].index(IRProcessing) + 1
        pipeline.passes = [*passes[:after], (GenericRewrites, "constant indices"), *passes[after:]]
        return [pipeline]


class InnerCompiler(KernelCompiler):
    """The pipeline for kernels that only other kernels call."""

    _library = _Unlinked


def ignore_literals(dispatcher: Any) -> None:
    """Compile a kernel once, and not again for each constant that a caller passes to it."""
    typed, plain = dispatcher.get_call_template, numba.types.unliteral
    dispatcher.get_call_template = lambda args, named: typed(tuple(map(plain, args)), named)


@contextmanager
def rare_gc() -> Iterator[None]:
    """Collect garbage less often, because numba makes millions of objects."""
    thresholds = gc.get_threshold()
    gc.set_threshold(*_RARE_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
