"""The functions that a plugin hands to `ctx`, to be called later."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from types import CoroutineType, FrameType, FunctionType, MethodType
from typing import Any

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.host.plugin_state import PluginVersion

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def check_function(what: str, function: Any, *, allow_async: bool = False) -> None:
    if type(function) is FunctionType and not function.__code__.co_flags & _SUSPENDS:
        return
    if not callable(function):
        discard(function)
        raise validation.wrong(f"What {what} runs", "a function, without its brackets", function)
    if inspect.isasyncgenfunction(function) or inspect.isgeneratorfunction(function):
        raise MotorpoolError(f"{what} can't take a function that yields: it would never run.")
    if not allow_async and inspect.iscoroutinefunction(function):
        raise MotorpoolError(f"{what} takes a plain def: one that is async never runs.")


def discard(value: object) -> None:
    """If this is a coroutine that has not begun, keep Python from warning that it never ran."""
    if type(value) is CoroutineType and inspect.getcoroutinestate(value) == inspect.CORO_CREATED:
        value.close()


def as_it_is(coroutine: Any) -> Any:
    """Hands a coroutine that a lambda returned to what expects to call a function."""
    return coroutine


def is_async(function: Any) -> bool:
    """Whether this is an `async def` itself. Unlike `inspect`, it runs none of a plugin's code."""
    while type(function) in (partial, MethodType):
        function = function.func if type(function) is partial else function.__func__
    return type(function) is FunctionType and bool(
        function.__code__.co_flags & inspect.CO_COROUTINE
    )


def name_of(function: Callable[..., Any]) -> str:
    """A callable's name, as the profile shows it."""
    function = function.func if type(function) is partial else function
    # Another callable's attributes are a plugin's code, which would run here unguarded.
    is_routine = type(function) is FunctionType or inspect.isroutine(function)
    return function.__name__ if is_routine else type(function).__name__


def line_of(frame: FrameType) -> str:
    return f"{frame.f_code.co_qualname}:{frame.f_lineno}"


def with_ctx(
    function: Callable[..., Any], args: tuple[Any, ...], load: PluginVersion
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """Fill a def's `ctx` parameter, so that a timer's own arguments can stay plain data."""
    is_method = type(function) is MethodType
    plain = getattr(function, "__func__", None) if is_method else function
    while type(plain) is FunctionType and "__wrapped__" in plain.__dict__:
        plain = plain.__dict__["__wrapped__"]
    if type(plain) is not FunctionType or load.scope is None:
        return function, args
    ctx, code = load.scope.ctx, plain.__code__
    names = code.co_varnames[is_method : code.co_argcount + code.co_kwonlyargcount]
    if "ctx" not in names or id(ctx) in map(id, args):
        return function, args
    place = names.index("ctx")
    if place < code.co_argcount - is_method and place <= len(args):
        return function, (*args[:place], ctx, *args[place:])
    return partial(function, ctx=ctx), args


def around_argument(
    function: Callable[..., Any], load: PluginVersion
) -> tuple[Callable[..., Any], tuple[Any, ...], tuple[Any, ...]]:
    """For a callback of one argument that is called often: what goes before and after that."""
    function, args = with_ctx(function, (None,), load)
    place = args.index(None)
    return function, args[:place], args[place + 1 :]
