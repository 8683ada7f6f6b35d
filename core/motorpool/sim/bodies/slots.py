"""Hands out slots. A slot is the row that a body has in each of the simulation's arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common.errors import MotorpoolError
from motorpool.sim.record_arrays import Array, raw
from motorpool.sim.state import BodyArrays


class SlotAllocator:
    """Every slot below `end` is in use, apart from those in `free`."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.end = 0
        # An ordered set, so that any slot can be claimed at once. It is taken from the end.
        self.free: dict[int, None] = {}

    def __contains__(self, slot: int) -> bool:
        return 0 <= slot < self.end and slot not in self.free

    def checked(self, slots: ArrayLike, arrays: BodyArrays) -> Array:
        """Kernels check no index, so a batch's slots are checked here."""
        array = np.asarray(slots).reshape(-1)
        if not len(array):
            return np.empty(0, np.int64)
        if array.dtype.kind in "iu":
            array = array.astype(np.int64)
            # Read as unsigned, a negative slot is too large.
            in_range = array.view(np.uint64).max() < self.end
            if in_range and (not self.free or raw(arrays.nodes)["cell"][array].all()):
                return array
        raise MotorpoolError("One of these slots holds no vehicle.")

    def why_full(self) -> str:
        return (
            f"There is room for only {self.capacity:,} vehicles. "
            "Raise max_vehicles under [sim] in motorpool.toml."
        )

    def claim(self, slot: int | None) -> int:
        """Take the given slot, or with None the one that was freed last."""
        if slot is None and self.free:
            return self.free.popitem()[0]
        slot = self.end if slot is None else slot
        if not 0 <= slot < self.capacity:
            raise MotorpoolError(self.why_full())
        if slot < self.end and slot not in self.free:
            raise MotorpoolError(f"Slot {slot} already holds a vehicle.")
        self.free.pop(slot, None)
        self.free.update(dict.fromkeys(range(self.end, slot)))
        self.end = max(self.end, slot + 1)
        return slot
