"""The protocol's binary frames and constants. docs/protocol.md explains them."""

from __future__ import annotations

import struct
import zlib
from typing import Any, NamedTuple

import msgspec
import numpy as np

from motorpool.common.errors import MotorpoolError

VERSION = 1
# Counts the additions that one side may use only if the other knows them.
REVISION = 3
PATH = "/play"
MESSAGE, BATCH, ACK, INPUT, FAR_BATCH = ord("{"), 1, 2, 3, 4
MAX_CLIENT_FRAME = 8 * 1024
MAX_EXACT_BYTES = 16 << 20
VEHICLES_A_MESSAGE = 50
STATES_A_FAR_BATCH = 3
AXIS_SCALE = 127

BATCH_HEAD = struct.Struct("<BIQHHI")
_ACK = struct.Struct("<BQQIffbHHH")
_INPUT, _FLIGHT_INPUT = struct.Struct("<BIQbb?B"), struct.Struct("<BIQbb?Bbbb")


def message(type: str, /, **fields: Any) -> bytes:
    return msgspec.json.encode({"type": type, **fields})


class Input(NamedTuple):
    """A driver's controls for one tick. The axes are in steps of 1 / `AXIS_SCALE`."""

    number: int
    tick: int
    steer: int
    drive: int
    handbrake: bool
    flags: int
    pitch: int = 0
    roll: int = 0
    lift: int = 0

    @property
    def fields(self) -> tuple[int, ...]:
        """What is sent and recorded. The axes of flight are left out while they are centred."""
        return self if self.pitch or self.roll or self.lift else self[:-3]

    def pack(self) -> bytes:
        return (_FLIGHT_INPUT if self.fields is self else _INPUT).pack(INPUT, *self.fields)

    @classmethod
    def unpack(cls, frame: bytes) -> Input:
        for layout in (_INPUT, _FLIGHT_INPUT):
            if len(frame) == layout.size:
                return cls(*layout.unpack(frame)[1:])
        raise ValueError(f"an input has {_INPUT.size} or {_FLIGHT_INPUT.size} bytes")

    @property
    def controls(self) -> tuple[float, float, bool, int]:
        return self.steer / AXIS_SCALE, self.drive / AXIS_SCALE, self.handbrake, self.flags

    @property
    def flight(self) -> tuple[float, float, float]:
        return self.pitch / AXIS_SCALE, self.roll / AXIS_SCALE, self.lift / AXIS_SCALE


class Dashboard(NamedTuple):
    """What a driver is told after a tick. `speed` is negative in reverse."""

    tick: int
    vehicle: int
    input_number: int
    speed: float
    rpm: float
    gear: int
    fuel: int
    health: int
    battery: int


class Acks:
    """Packs or unpacks a stream of acknowledgements. Each state is XORed with the last one."""

    def __init__(self) -> None:
        self._last = b""

    def pack(self, dashboard: Dashboard, exact: bytes) -> bytes:
        head = _ACK.pack(ACK, *dashboard)
        if not exact:
            return head
        difference, self._last = self._against_last(exact), exact
        return head + zlib.compress(difference, 1)

    def unpack(self, frame: bytes) -> tuple[Dashboard, bytes]:
        dashboard = Dashboard(*_ACK.unpack_from(frame)[1:])
        if len(frame) == _ACK.size:
            return dashboard, b""
        inflater = zlib.decompressobj()
        difference = inflater.decompress(frame[_ACK.size :], MAX_EXACT_BYTES)
        if not inflater.eof:
            limit = MAX_EXACT_BYTES >> 20
            raise MotorpoolError(f"The server sent a state that is damaged, or over {limit} MiB.")
        self._last = self._against_last(difference)
        return dashboard, self._last

    def _against_last(self, data: bytes) -> bytes:
        last = self._last[: len(data)].ljust(len(data), b"\0")
        return (np.frombuffer(data, np.uint8) ^ np.frombuffer(last, np.uint8)).tobytes()
