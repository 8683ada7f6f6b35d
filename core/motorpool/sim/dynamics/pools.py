"""Allocates each vehicle's wheels, blocks and shafts in shared arrays, and copies them out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from motorpool.common.errors import MotorpoolError
from motorpool.sim.dynamics.part_records import (
    ENGINE,
    GEARBOX,
    BlockRecord,
    ShaftRecord,
    WheelRecord,
)
from motorpool.sim.dynamics.state import MAX_WHEELS, Parts, Probe, Rig, new_dynamics_arrays, runs_of
from motorpool.sim.record_arrays import dtype_of, raw, table, views

_POOLS = ("wheels", "blocks", "shafts", "numbers")
_FIRSTS = ("first_wheel", "first_block", "first_shaft", "first_number")
_ROW_BYTES = (*(dtype_of(layout).itemsize for layout in (WheelRecord, BlockRecord, ShaftRecord)), 8)
_LOCAL_BYTES: int = vars(Rig)["wheel_count"].offset
_RIG_BYTES = dtype_of(Rig).itemsize
_STATE_BYTES = _RIG_BYTES - _LOCAL_BYTES


class Image(NamedTuple):
    """A whole vehicle: its rig from `wheel_count` on, and its run in each pool."""

    rig: bytes
    wheels: bytes
    blocks: bytes
    shafts: bytes
    numbers: bytes

    @property
    def counts(self) -> list[int]:
        return [len(run) // size for run, size in zip(self[1:], _ROW_BYTES, strict=True)]


def counts_of(rig: Rig) -> list[int]:
    return [rig.wheel_count, rig.block_count, rig.wheel_count + rig.block_count, rig.number_count]


def image_of(
    rig: Rig, wheels: list[WheelRecord], blocks: list[BlockRecord], numbers: list[float]
) -> Image:
    rig.block_count, rig.number_count = len(blocks), len(numbers)
    return Image(
        bytes(rig)[_LOCAL_BYTES:],
        b"".join(map(bytes, wheels)),
        b"".join(map(bytes, blocks)),
        bytes(ShaftRecord(inertia=1.0)) * (len(wheels) + len(blocks)),
        np.array(numbers, float).tobytes(),
    )


def parse_image(data: bytes, wheel_count: int) -> tuple[Image, bytes]:
    """The image at the start of `data`, and the rest. Kernels check no index, so this does."""
    rig = Rig.from_buffer_copy(bytes(_LOCAL_BYTES) + data[:_STATE_BYTES].ljust(_STATE_BYTES))
    counts, runs, at = counts_of(rig), [data[:_STATE_BYTES]], _STATE_BYTES
    for count, size in zip(counts, _ROW_BYTES, strict=True):
        runs.append(data[at : at + count * size])
        at += count * size
    image = Image(*runs)
    fits = min(counts) >= 0 and at <= len(data) and rig.wheel_count == wheel_count <= MAX_WHEELS
    if not (fits and all(low <= value < high for low, value, high in _indices(rig, image))):
        raise MotorpoolError("This state is from another kind of vehicle, world or version.")
    return image, data[at:]


def _indices(rig: Rig, image: Image) -> Iterator[tuple[int, int, int]]:
    yield 1, rig.substeps, 21
    yield -1, rig.engine, rig.block_count
    yield -1, rig.gearbox, rig.block_count
    yield 0, rig.impact_with, 3
    for wheel in (WheelRecord * rig.wheel_count).from_buffer_copy(image.wheels):
        yield 0, wheel.partner, rig.wheel_count
    for block in (BlockRecord * rig.block_count).from_buffer_copy(image.blocks):
        yield 0, block.first_output, rig.wheel_count + rig.block_count
        yield 0, block.second_output, rig.wheel_count + rig.block_count
        yield 0, block.source, rig.block_count
        yield {ENGINE: 4, GEARBOX: 3}.get(block.kind, 0), block.number_count, rig.number_count + 1
        yield 0, block.first_number, rig.number_count - block.number_count + 1


class Pools:
    """`arrays` is for kernels and `views` for Python. Both are replaced when a pool grows."""

    def __init__(self, slots: int, on_growth: Callable[[], None]) -> None:
        self.arrays = new_dynamics_arrays(slots)
        self._on_growth = on_growth
        self._used = [0] * len(_POOLS)
        self._free: dict[tuple[int, int], list[int]] = {}
        self._make_views()

    def parts(self, slot: int) -> Parts:
        """One vehicle's records. They are valid until the next vehicle is added or changed."""
        rig = self.views.rigs[slot]
        return Parts(rig, *runs_of(self.views, rig))

    def read(self, slot: int) -> Image:
        rig = self.views.rigs[slot]
        runs = (
            bytes(memory[(start := getattr(rig, first) * size) : start + count * size])
            for memory, first, count, size in zip(
                self._memory, _FIRSTS, counts_of(rig), _ROW_BYTES, strict=True
            )
        )
        return Image(bytes(rig)[_LOCAL_BYTES:], *runs)

    def write(self, slot: int, image: Image) -> None:
        rig, counts, grown = self.views.rigs[slot], image.counts, self.arrays
        for pool, (held, count) in enumerate(zip(counts_of(rig), counts, strict=True)):
            first = getattr(rig, _FIRSTS[pool])
            if held != count:
                if held:
                    self._free.setdefault((pool, held), []).append(first)
                setattr(rig, _FIRSTS[pool], first := self._take(pool, count) if count else 0)
            start, run = first * _ROW_BYTES[pool], image[pool + 1]
            self._memory[pool][start : start + len(run)] = run
        self._rigs[slot * _RIG_BYTES + _LOCAL_BYTES : (slot + 1) * _RIG_BYTES] = image.rig
        if grown is not self.arrays:
            self._on_growth()

    def release(self, slot: int) -> None:
        self.write(slot, Image(bytes(_STATE_BYTES), b"", b"", b"", b""))

    def reserve_probes(self, count: int) -> None:
        if count > len(self.arrays.probes):
            self.arrays = self.arrays._replace(probes=table(Probe, 2 * count))
            self._make_views()

    def _take(self, pool: int, count: int) -> int:
        if free := self._free.get((pool, count)):
            return free.pop()
        first = self._used[pool]
        self._used[pool] += count
        old = raw(getattr(self.arrays, _POOLS[pool]))
        if self._used[pool] > len(old):
            new = np.zeros(2 * self._used[pool], old.dtype)
            new.view(np.uint8)[: old.nbytes] = old.view(np.uint8)
            self.arrays = self.arrays._replace(**{_POOLS[pool]: new})
            self._make_views()
        return first

    def _make_views(self) -> None:
        self.views = views(self.arrays)
        self._rigs, *self._memory = (
            raw(getattr(self.arrays, name)).view(np.uint8).data for name in ("rigs", *_POOLS)
        )
