"""The Python side of boats and aircraft: which model moves them, and their controls."""

from __future__ import annotations

from functools import lru_cache
from math import inf

import numpy as np
from msgspec.structs import replace

from motorpool.sim.bodies.sleep import wake
from motorpool.sim.dynamics.pools import Pools
from motorpool.sim.inputs import hold_axes
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.specs import Chassis
from motorpool.sim.state import BodyArrays
from motorpool.sim.world.layout import Zone


def moving_in(zone: Zone, chassis: Chassis) -> Chassis:
    """A planar kind with a hull is a dynamics body in a zone that has water."""
    floats = chassis.model == "planar" and chassis.hull and zone.water_level > -inf
    return _as_dynamics(chassis) if floats else chassis


@lru_cache(maxsize=1024)
def _as_dynamics(chassis: Chassis) -> Chassis:
    return replace(chassis, model="dynamics")


class Crafts:
    """Every method passes over a body that is no craft."""

    def __init__(self, arrays: BodyArrays, pools: Pools) -> None:
        self.slots: set[int] = set()
        self._arrays, self.pools = arrays, pools

    def hold_axes(self, slot: int, axes: Triple) -> None:
        if slot in self.slots:
            hold_axes(self._arrays, self.pools.views.crafts[slot], slot, axes)

    def hold_many(self, slots: Array, axes: Array) -> None:
        """`hold_axes`, with a row of `axes` for each slot."""
        if not self.slots:
            return
        crafts, wanted = raw(self.pools.arrays.crafts), raw(self.pools.arrays.rigs)["is_craft"]
        slots, axes = slots[wanted[slots]], np.clip(axes[wanted[slots]], -1.0, 1.0)
        for name, values in zip(("held_pitch", "held_roll", "held_lift"), axes.T, strict=True):
            crafts[name][slots] = values
        crafts["held_steps"][slots] = self._arrays.tuning[0].input_stale_substeps + 1
        for slot in slots[axes.any(axis=1)].tolist():
            wake(self._arrays, slot)

    def set_crew(self, slot: int, *, manned: bool, floating: bool) -> None:
        """Say whether it has a pilot, and whether its envelope's switch is on."""
        if slot not in self.slots:
            return
        craft = self.pools.views.crafts[slot]
        floating &= craft.envelope_sink_rate > 0.0
        if craft.manned and not manned:
            craft.running = False
        if floating != craft.floating:
            craft.lifting_off = floating
            wake(self._arrays, slot)
        craft.manned, craft.floating = manned, floating
