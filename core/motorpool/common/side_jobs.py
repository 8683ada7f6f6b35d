"""Slow work on a thread that the process doesn't wait for when it stops."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def on_a_thread(name: str, work: Callable[[], T]) -> Future[T]:
    """Start `work`. The server's thread polls the future, as callbacks would run on this one."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=f"motorpool-{name}", daemon=True).start()
    return future
