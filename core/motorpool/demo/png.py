"""Encodes PNGs without compression, since each build of zlib compresses in its own way."""

from __future__ import annotations

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_GREY, _INDEXED = 0, 3
_STORED_BLOCK = 0xFFFF


def grey_png(levels: NDArray[np.float64]) -> bytes:
    return _png([row.tobytes() for row in np.rint(levels).astype(">u2")], 16, _GREY)


def indexed_png(indices: NDArray[np.uint8], palette: bytes) -> bytes:
    return _png([row.tobytes() for row in indices], 8, _INDEXED, b"PLTE" + palette)


def _png(rows: list[bytes], bits: int, colour_type: int, *more_chunks: bytes) -> bytes:
    """A square image."""
    pixels = b"".join(b"\0" + row for row in rows)
    stored = b"\x78\x01"
    for start in range(0, len(pixels), _STORED_BLOCK):
        block, is_last = pixels[start : start + _STORED_BLOCK], start + _STORED_BLOCK >= len(pixels)
        stored += struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF) + block
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(rows), len(rows), bits, colour_type, 0, 0, 0),
        *more_chunks,
        b"IDAT" + stored + struct.pack(">I", zlib.adler32(pixels)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
