"""Reads the main thread's stack: whose code is running, and whether a stop there is safe."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, TypeVar

import motorpool_hookspecs
from motorpool.host.loading.importer import PASS_THROUGH, PluginPackage, package_of

F = TypeVar("F", bound=Callable[..., Any])
Runner = Callable[[Callable[..., Any], tuple[Any, ...]], Any]

OUR_CODE = tuple(
    f"{Path(file).parents[up] / '_'}"[:-1]
    for file, up in ((__file__, 2), (motorpool_hookspecs.__file__, 0))
)
_call_sites: set[CodeType] = set()


def call_site(function: F) -> F:
    """Mark a function that calls plugin code, and catches whatever that raises."""
    _call_sites.add(function.__code__)
    return function


def _run_as_plugin(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    return function(*args)


def runner_file(plugin: str) -> str:
    """The file that a stack dump gives for the frame of a plugin's runner."""
    return f"<plugin {plugin}>"


def runner_for(plugin: str) -> Runner:
    """Calls a function in a frame that counts as the plugin's own.

    So even a bare `time.sleep` can be stopped, and a bare `os.abort` is traced to the plugin.
    """
    return FunctionType(_run_as_plugin.__code__.replace(co_filename=runner_file(plugin)), globals())


def is_runner(frame: FrameType) -> bool:
    return frame.f_code.co_name == _run_as_plugin.__name__ and frame.f_globals is globals()


def frame_of(thread: int) -> FrameType | None:
    """Another thread's innermost frame, from which it is then safe to walk outwards.

    Python 3.11 may collect garbage while it makes a frame's object. That lets the other thread run
    on and free the frame, so they are all made here, with the collector off.
    """
    collects = gc.isenabled()
    gc.disable()
    try:
        return next(iter(list(outwards(sys._current_frames().get(thread)))), None)
    finally:
        if collects:
            gc.enable()


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def stoppable_frames(innermost: FrameType | None) -> list[FrameType]:
    """The frames that a stop would unwind, or none while our own code is at work for the plugin."""
    frames: list[FrameType] = []
    for frame in outwards(innermost):
        code = frame.f_code
        if code in _call_sites:
            return frames
        if code not in PASS_THROUGH and code.co_filename.startswith(OUR_CODE):
            # Where we call back into a plugin, such as for a sort key, it may raise anyway.
            return frames if any(map(package_of, frames)) else []
        frames.append(frame)
    return []


def library_call(frames: list[FrameType]) -> FrameType | None:
    """The frame of the library function that the plugin called, if that is where it is now."""
    call = None
    for frame in frames:
        if package_of(frame) or is_runner(frame) or frame.f_code in PASS_THROUGH:
            break
        call = frame
    return call


def is_logging(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "logging"


def service_calls(
    innermost: FrameType | None, caller: PluginPackage | None
) -> list[tuple[FrameType, PluginPackage]]:
    """Each frame at which the running call passed into another plugin's code, outermost first."""
    frames = list(takewhile(lambda frame: frame.f_code not in _call_sites, outwards(innermost)))
    calls = []
    for frame in reversed(frames):
        if (package := package_of(frame)) and package is not caller:
            calls.append((frame, caller := package))
    return calls


def trace_nothing(frame: FrameType, event: str, arg: Any) -> None:
    """With this as the thread's tracer, only frames that have an `f_trace` are traced."""


def is_at_a_debuggers_prompt(frame: FrameType | None) -> bool:
    return any(each.f_globals.get("__name__") in ("bdb", "pdb") for each in outwards(frame))


def is_being_debugged(frame: FrameType | None) -> bool:
    """Of a tracer, this sees only the calling thread's."""
    monitoring = getattr(sys, "monitoring", None)
    if "pydevd" in sys.modules or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)):
        return True
    tracer = sys.gettrace()
    if tracer is None or tracer is trace_nothing:
        return is_at_a_debuggers_prompt(frame)
    return not type(getattr(tracer, "__self__", tracer)).__module__.startswith("coverage")
