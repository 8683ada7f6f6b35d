"""Holds one player's driving and walking until the tick that each is for, which hides jitter."""

from __future__ import annotations

from collections import deque

from motorpool.protocol.frames import Input
from motorpool.protocol.messages import Walk


class InputQueue:
    """`walk_ticks` is how long a walk lasts if no other follows it."""

    def __init__(self, walk_ticks: int) -> None:
        self._walk_ticks = walk_ticks
        self._waiting: deque[Input | Walk] = deque()
        self._walk: Walk | None = None
        self._walks_until = 0

    def add(self, item: Input | Walk) -> None:
        self._waiting.append(item)

    def clear(self) -> None:
        self._waiting.clear()

    def take(self, tick: int) -> tuple[Input | None, Walk | None]:
        """The latest input that has come due for this tick, and the walk that holds in it."""
        due = None
        while self._waiting and self._waiting[0].tick <= tick:
            if isinstance(item := self._waiting.popleft(), Input):
                due = item
            else:
                self._walk = item
                self._walks_until = tick + (self._walk_ticks if item.x or item.z else 1)
        return due, self._walk if tick < self._walks_until else None
