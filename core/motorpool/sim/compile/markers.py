"""Marks functions as kernels, without importing numba.

A kernel stays an ordinary function, and Python can call it on `record_arrays.views` with the same
result to the bit. `loader` compiles copies when something first moves. A kernel allocates nothing,
and calls other kernels by bare name. Every file that imports this module is part of the cache key.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)

MARKED: dict[Callable[..., Any], bool] = {}
"""Every kernel, and whether it is inlined."""


def kernel(function: Function) -> Function:
    MARKED[function] = False
    return function


def inlined(function: Function) -> Function:
    """A kernel that LLVM always inlines: for hot ones, as a call passes values through memory."""
    MARKED[function] = True
    return function


def call_back(address: int, message: int) -> None:
    """Call the `Callback` at `address`. This is how a kernel reaches Python."""
    Callback(address)(message)


def prefetch(rows: object, index: int) -> None:
    """When compiled, ask the processor to cache a row. An index out of range is harmless."""
