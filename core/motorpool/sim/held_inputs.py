"""Takes input for one body or for many, from a driver or from the autopilot."""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite, nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motorpool.sim.autopilot import drive_toward
from motorpool.sim.bodies.control import column
from motorpool.sim.bodies.slots import SlotAllocator
from motorpool.sim.craft.model import Crafts
from motorpool.sim.inputs import LAST_TICK, accept_drivers, accept_input, accept_inputs
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.record_arrays import Array, views
from motorpool.sim.state import NO_TICK, BodyArrays

Kernel = Callable[..., Any]

_CENTRED = (0.0, 0.0, 0.0)


class HeldInputs:
    """`compiled` gives the version of a kernel to run."""

    def __init__(
        self,
        arrays: BodyArrays,
        slots: SlotAllocator,
        crafts: Crafts,
        compiled: Callable[[Kernel], Kernel],
    ) -> None:
        self._arrays, self._views = arrays, views(arrays)
        self._slots, self._crafts, self._compiled = slots, crafts, compiled

    def set_input(
        self,
        slot: int,
        steer: float,
        drive: float,
        handbrake: bool,
        flags: int,
        tick: int | None,
        flight: Triple = _CENTRED,
    ) -> bool:
        """Hold this input, and return whether it was accepted.

        `tick` is its sequence number, and `flight` its pitch, roll and lift.
        """
        if slot not in self._slots or not (tick is None or 0 <= tick <= LAST_TICK):
            return False
        if flight != _CENTRED and not all(map(isfinite, flight)):
            return False
        tick = NO_TICK if tick is None else tick
        taken = accept_input(self._views, slot, steer, drive, bool(handbrake), flags & 0xFF, tick)
        if taken and slot in self._crafts.slots:
            self._crafts.hold_axes(slot, flight)
        return taken

    def set_inputs(
        self,
        slots: ArrayLike,
        steer: ArrayLike,
        drive: ArrayLike,
        handbrake: ArrayLike = False,
        *flight: ArrayLike,
    ) -> Array:
        """`set_input` for many bodies, and whether each was accepted. `flight` is all three."""
        checked = self._slots.checked(slots, self._arrays)
        count = len(checked)
        axes = column(steer, float, count), column(drive, float, count)
        accepted = np.zeros(count, bool)
        if count:
            brakes = column(handbrake, bool, count)
            stick = np.array([column(axis, float, count) for axis in flight or _CENTRED]).T
            axes[0][~np.isfinite(stick).all(axis=1)] = nan
            self._compiled(accept_inputs)(self._arrays, checked, *axes, brakes, accepted)
            self._crafts.hold_many(checked[accepted], stick[accepted])
        return accepted

    def set_drivers(self, rows: list[int], axis_steps: int) -> None:
        """`set_input` for bodies that are known to exist. `accept_drivers` gives the layout."""
        if rows:
            accept, dynamics = self._compiled(accept_drivers), self._crafts.pools.arrays
            accept(self._arrays, dynamics, np.array(rows, np.int64), axis_steps)

    def drive_toward(
        self, slots: ArrayLike, x: ArrayLike, z: ArrayLike, pace: ArrayLike = 1.0
    ) -> Array:
        """Steer bodies toward points, at a share of top speed. Call it at least every few ticks.

        Returns a status from `autopilot` for each: DRIVING, ARRIVED, BACKING_OUT or REFUSED.
        """
        checked = self._slots.checked(slots, self._arrays)
        xs, zs, paces = (column(values, float, len(checked)) for values in (x, z, pace))
        statuses: Any = np.zeros(len(checked), np.int64)
        if len(checked):
            self._compiled(drive_toward)(self._arrays, checked, xs, zs, paces, statuses)
        return np.asarray(statuses)

    def reset_input(self, slot: int) -> None:
        """Clear the held input and its sequence number, for a new driver."""
        body = self._views.bodies[slot]
        body.held_steer = body.held_drive = body.stuck_seconds = body.detour_side = 0.0
        body.held_handbrake = False
        body.input_tick, body.input_expires, body.flags = NO_TICK, 0, 0
        self._crafts.hold_axes(slot, _CENTRED)
