"""Turns held controls into a frame for each tick, and feeds the prediction the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from motorpool.client.clock_sync import ClockSync
from motorpool.client.prediction import Prediction
from motorpool.common import validation
from motorpool.protocol import frames

# An input is sent this long before the slowest recent ping would have had to be.
_SAFETY_SECONDS = 0.1
_PING_SECONDS = 0.25
_WALK_SECONDS = 0.1
_MOST_PINGS = 64


class InputSender:
    def __init__(self, tick_hz: int, inputs_per_second: float, revision: int) -> None:
        # The tick that an input sent now is in good time for.
        self.clock = ClockSync(tick_hz, max, 1 + _SAFETY_SECONDS * tick_hz)
        self.latency: float | None = None
        self._ticks_an_input = -int(-tick_hz // inputs_per_second)
        self._controls, self._flight = (0, 0, False, 0), (0, 0, 0)
        # An older server has nothing that flies, and closes the connection at a longer frame.
        self._sends_flight = revision > 0
        self._walk: dict[str, Any] | None = None
        self._number = self._input_tick = self._ping = 0
        self._pings: dict[int, float] = {}
        self._ping_due = self._walk_due = 0.0

    def drive(
        self, steer: float, drive: float, handbrake: bool, flags: int, flight: Iterable[float]
    ) -> None:
        axes = _axis(steer, "steer"), _axis(drive, "drive")
        pitch, roll, lift = map(_axis, flight, ("pitch", "roll", "lift"))
        self._controls = (*axes, bool(handbrake), validation.whole(flags, "flags", 0, 255))
        if self._sends_flight:
            self._flight = pitch, roll, lift

    def walk(self, x: float, z: float, yaw: float | None) -> None:
        yaw = None if yaw is None else validation.bounded(yaw, "yaw")
        walk = {"x": validation.bounded(x, "x"), "z": validation.bounded(z, "z"), "yaw": yaw}
        if walk != self._walk:
            self._walk, self._walk_due = walk, 0.0

    def note_pong(self, now: float, id: int, tick: int) -> None:
        if (sent := self._pings.pop(id, None)) is not None:
            self.latency = now - sent
            self.clock.note(now, tick, sent)

    def frames(
        self, now: float, *, driving: bool, prediction: Prediction | None
    ) -> Iterator[bytes]:
        if now >= self._ping_due and len(self._pings) < _MOST_PINGS:
            self._ping, self._ping_due = self._ping + 1, now + _PING_SECONDS
            self._pings[self._ping] = now
            yield frames.message("ping", id=self._ping)
        if self._walk is not None and now >= self._walk_due:
            walk, self._walk_due = self._walk, now + _WALK_SECONDS
            self._walk = walk if walk["x"] or walk["z"] else None
            yield frames.message("walk", **walk)
        tick = int(self.clock.tick(now))
        if driving and self.latency is not None and self._is_due(tick):
            self._number, self._input_tick = self._number + 1, tick
            due = tick if prediction else 0
            given = frames.Input(self._number, due, *self._controls, *self._flight)
            if prediction:
                prediction._advance(given)
            yield given.pack()

    def _is_due(self, tick: int) -> bool:
        # When the server has lost time, its ticks are behind the inputs sent, and those are late.
        return tick >= self._input_tick + self._ticks_an_input or tick < self._input_tick - 1


def _axis(value: float, name: str) -> int:
    return round(min(max(validation.number(value, name), -1.0), 1.0) * frames.AXIS_SCALE)
