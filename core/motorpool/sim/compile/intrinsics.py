"""LLVM code for what a kernel can't say in Python. Each replaces a function when compiling."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

_LINE_BYTES = 64
_READ, _KEEP_CLOSE, _DATA = 0, 3, 1
_WAIT = 1
_RESULTS = {"bool": types.boolean, "None": types.void}


def prefetch(typing: Any, rows: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        array = context.make_array(rows)(context, builder, arguments[0])
        row = builder.bitcast(builder.gep(array.data, [arguments[1]]), byte_pointer)
        shape = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], shape)
        size = context.get_abi_sizeof(context.get_data_type(rows.dtype))
        for offset in range(0, size, _LINE_BYTES):
            line = builder.gep(row, [word(offset)])
            builder.call(function, [line, word(_READ), word(_KEEP_CLOSE), word(_DATA)])

    return types.void(rows, types.intp), generate


def call_back(typing: Any, address: Any, message: Any) -> Any:
    """The address is a number at run time, so that the kernels that use it can be cached."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.FunctionType(ir.VoidType(), [ir.IntType(64)]).as_pointer()
        builder.call(builder.inttoptr(arguments[0], pointer), [arguments[1]])

    return types.void(types.int64, types.int64), generate


def acquire(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        shape = ir.FunctionType(word, [cgutils.voidptr_t, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "PyThread_acquire_lock")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), word(_WAIT)])

    return types.void(types.int64), generate


def release(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        function = cgutils.get_or_insert_function(builder.module, shape, "PyThread_release_lock")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t)])

    return types.void(types.int64), generate


def symbol_of(kernel: Callable[..., Any]) -> str:
    return f"motorpool_{kernel.__name__}"


def linked(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Calls a kernel by its symbol, so that it compiles once, and side by side with its callers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        kind = convention.get_function_type(*shape)
        function = cgutils.get_or_insert_function(builder.module, kind, symbol_of(kernel))
        status, result = convention.call_function(builder, function, *shape, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def call(typing: Any, *arguments: Any) -> Any:
        return _RESULTS[own.return_annotation](*map(types.unliteral, arguments)), generate

    # numba would pack the arguments of a signature with a star into a tuple.
    own = signature(kernel)
    parameters = [Parameter("typing", Parameter.POSITIONAL_OR_KEYWORD), *own.parameters.values()]
    vars(call)["__signature__"] = own.replace(parameters=parameters)
    return call
