"""Server time: it counts ticks, stands still while the server is down, and never goes back."""

import time
from collections.abc import Callable
from math import ceil


class Clock:
    """The number of ticks run since the world began."""

    __slots__ = ("hz", "tick", "wall")

    def __init__(self, hz: float, seconds: float = 0.0) -> None:
        self.hz = hz
        self.tick = round(seconds * hz)
        # The wall clock as plugins read it. A recorder and a replay each put their own here.
        self.wall: Callable[[], float] = lambda: time.time()

    @property
    def now(self) -> float:
        return self.tick / self.hz

    @property
    def dt(self) -> float:
        return 1 / self.hz

    def ticks_in(self, seconds: float) -> int:
        """The fewest ticks that last `seconds`. Rounding noise doesn't cost an extra one."""
        return ceil(seconds * self.hz - 5e-7)
