"""The little-endian values that Unturned's binary files are made of."""

from __future__ import annotations

import math
import struct

from motorpool.common.errors import FileError
from motorpool.common.vectors import Vec3

MAX_BINARY_BYTES = 32 * 1024 * 1024
_F32_PAYLOAD = 0x7FFFFF
_PAYLOAD_SHIFT = 29


class BinaryError(FileError):
    """A fault at a byte offset."""

    def __init__(self, path: str, offset: int, cause: str) -> None:
        fix = "Check that it is a whole Vehicles.dat, or restore it from a backup."
        super().__init__(path, f"at byte {offset}: {cause}. {fix}")
        self.args = (path, offset, cause)
        self.offset = offset
        self.cause = cause


class Reader:
    """`place` says what is being read, for errors."""

    def __init__(self, data: bytes, path: str) -> None:
        if len(data) > MAX_BINARY_BYTES:
            cause = f"the file is over {MAX_BINARY_BYTES >> 20} MiB"
            raise BinaryError(path, MAX_BINARY_BYTES, cause)
        self._data = data
        self._path = path
        self._at = 0
        self.place = "the header"

    def take(self, size: int) -> bytes:
        taken = self._data[self._at : self._at + size]
        if len(taken) < size:
            raise self.error(f"the file ends in {self.place}")
        self._at += size
        return taken

    def uint(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def version(self, newest: int, of: str) -> int:
        version = self.uint(1)
        if not 1 <= version <= newest:
            raise self.error(f"{of} has a version from 1 to {newest}, not {version}", back=1)
        return version

    def count(self, size: int, what: str, least_bytes_each: int) -> int:
        """A count of things, which must be able to fit in the rest of the file."""
        count = self.uint(size)
        left = len(self._data) - self._at
        if count * least_bytes_each > left:
            cause = (
                f"{self.place} counts {count} {what}, which need at least "
                f"{count * least_bytes_each} bytes, but the file ends at byte {len(self._data)}"
            )
            raise self.error(cause, back=size)
        return count

    def f32(self) -> float:
        stored = self.take(4)
        value: float = struct.unpack("<f", stored)[0]
        if math.isnan(value):
            # Widening a NaN in hardware may alter its bits, so they are moved by hand.
            bits = int.from_bytes(stored, "little")
            wide = bits >> 31 << 63 | 0x7FF << 52 | (bits & _F32_PAYLOAD) << _PAYLOAD_SHIFT
            value = struct.unpack("<d", wide.to_bytes(8, "little"))[0]
        return value

    def vec(self) -> Vec3:
        return Vec3(self.f32(), self.f32(), self.f32())

    def blob(self) -> bytes:
        return self.take(self.uint(2))

    def guid(self) -> str:
        if (size := self.uint(2)) != 16:
            raise self.error(f"a GUID in {self.place} is {size} bytes long, not 16", back=2)
        return _reordered(self.take(16)).hex()

    def text(self) -> str:
        return self.take(self.uint(1)).decode(errors="replace")

    def finish(self) -> None:
        if left := len(self._data) - self._at:
            raise self.error(f"the content ends here, but {left} more bytes follow")

    def error(self, cause: str, back: int = 0) -> BinaryError:
        return BinaryError(self._path, self._at - back, cause)


def pack_uint(value: int, size: int, what: str) -> bytes:
    if not 0 <= value < 1 << 8 * size:
        raise ValueError(f"{what} is {value}, outside 0 to {(1 << 8 * size) - 1}")
    return value.to_bytes(size, "little")


def pack_f32(value: float) -> bytes:
    if math.isnan(value):
        wide = int.from_bytes(struct.pack("<d", value), "little")
        payload = wide >> _PAYLOAD_SHIFT & _F32_PAYLOAD or 1 << 22
        return (wide >> 63 << 31 | 0xFF << 23 | payload).to_bytes(4, "little")
    try:
        return struct.pack("<f", value)
    except OverflowError:
        return struct.pack("<f", math.copysign(math.inf, value))


def pack_blob(data: bytes, what: str) -> bytes:
    return pack_uint(len(data), 2, f"the length of {what}") + data


def pack_guid(guid: str) -> bytes:
    return pack_blob(_reordered(bytes.fromhex(guid)), "a GUID")


def _reordered(guid: bytes) -> bytes:
    """To or from .NET's order, in which the first three groups are little-endian."""
    if len(guid) != 16:
        raise ValueError("a GUID must have 32 hex digits")
    return guid[3::-1] + guid[5:3:-1] + guid[7:5:-1] + guid[8:]
