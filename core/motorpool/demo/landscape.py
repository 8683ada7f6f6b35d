"""The demo's map images, in the same bytes on every system.

So the arithmetic is + - * / and square roots alone, which round alike everywhere, and the PNGs
are not compressed, since each build of zlib does that in its own way. The sizes here match
`folder/motorpool.toml`.
"""

from __future__ import annotations

import struct
import tomllib
import zlib
from collections.abc import Sequence
from itertools import pairwise
from math import fsum, sqrt
from pathlib import Path

# The surfaces cover the whole zone, and the heights only its middle, as the rest is level.
HALF_SIDE, HILLS_HALF_SIDE = 512, 240
# With these, the town's height of 0 is exactly one of the image's levels.
LOWEST, HIGHEST = -4.0, 16.0
RING_RADIUS, ROAD_HALF_WIDTH = 80, 7
PLAZA_HALF_SIDE = 28
RAILWAY_RADIUS = 220
CIRCUIT_HALF_WIDTH = 9
# Each is x, z and radius, and a hill's height.
ICE_RINK = (-46, 168, 32)
BASINS = ((-125, -88, 56), (-160, -52, 38))
HILLS = (
    (98, 112, 54, 13.0),
    (148, 52, 44, 8.0),
    (44, 158, 36, 6.0),
    (-96, 116, 54, 15.0),
    (-152, 56, 42, 7.0),
    (108, -104, 54, 11.0),
    (0, -150, 46, 6.0),
)
# Each is a line of x and z, and its half width.
RUNWAY = ([(256, -10), (256, 280)], 12)
AIRFIELD_ROAD = ([(200, 0), (256, 0)], ROAD_HALF_WIDTH)
SLIPWAY = ([(-72, -36), (-100, -54)], 4)
ROAD, ICE, GRASS = 0, 1, 2

_PALETTE = bytes([90, 90, 96, 190, 225, 240, 96, 140, 80])
_HEIGHT_STEP, _SURFACE_STEP = 4, 2
_GREY, _INDEXED = 0, 3
_STORED_BLOCK = 0xFFFF
# The higher this is, the narrower are the shores and the wider is the lake's flat bed.
_SHORE_STEEPNESS = 1.6


def heightmap_png() -> bytes:
    places = range(-HILLS_HALF_SIDE, HILLS_HALF_SIDE + 1, _HEIGHT_STEP)
    scale = 0xFFFF / (HIGHEST - LOWEST)
    levels = [[round((_height(x, z) - LOWEST) * scale) for x in places] for z in places]
    return _png([struct.pack(f">{len(row)}H", *row) for row in levels], 16, _GREY)


def surfaces_png() -> bytes:
    middles = range(-HALF_SIDE + _SURFACE_STEP // 2, HALF_SIDE, _SURFACE_STEP)
    race = tomllib.loads((Path(__file__).parent / "folder/config/race.toml").read_text("utf-8"))
    corners = [(point["x"], point["z"]) for point in race["checkpoints"]]
    roads = (([*corners, corners[0]], CIRCUIT_HALF_WIDTH), RUNWAY, AIRFIELD_ROAD, SLIPWAY)
    town = [middle for middle in middles if abs(middle) < RAILWAY_RADIUS]
    # The south road ends at the start line.
    cells = {(x, z): _surface(x, z, corners[0][1]) for x in town for z in town}
    for line, half_width in roads:
        cells |= dict.fromkeys(_paved(line, half_width, middles), ROAD)
    return _png([bytes(cells.get((x, z), GRASS) for x in middles) for z in middles], 8, _INDEXED)


def _paved(
    line: Sequence[tuple[float, float]], half_width: float, middles: range
) -> set[tuple[int, int]]:
    """The cells within `half_width` of a line."""
    cells = set()
    for (x0, z0), (x1, z1) in pairwise(line):
        dx, dz = x1 - x0, z1 - z0
        for x in (x for x in middles if abs(2 * x - x0 - x1) < abs(dx) + 2 * half_width):
            for z in (z for z in middles if abs(2 * z - z0 - z1) < abs(dz) + 2 * half_width):
                along = min(max(((x - x0) * dx + (z - z0) * dz) / (dx * dx + dz * dz), 0), 1)
                east, north = x - x0 - along * dx, z - z0 - along * dz
                if east * east + north * north < half_width * half_width:
                    cells.add((x, z))
    return cells


def _height(x: int, z: int) -> float:
    height = 0.0
    for *circle, top in HILLS:
        inside = _inside(x, z, circle)
        height += top * inside * inside
    deep = min(_SHORE_STEEPNESS * fsum(_inside(x, z, basin) for basin in BASINS), 1.0)
    return min(height + LOWEST * deep * deep * (3 - 2 * deep), HIGHEST)


def _inside(x: int, z: int, circle: Sequence[float]) -> float:
    """1 at a circle's middle, and 0 from its edge outward."""
    east, north, radius = x - circle[0], z - circle[1], circle[2]
    return max(1 - (east * east + north * north) / (radius * radius), 0.0)


def _surface(x: int, z: int, road_end: float) -> int:
    if _inside(x, z, ICE_RINK):
        return ICE
    from_middle = sqrt(x * x + z * z)
    on_ring = abs(from_middle - RING_RADIUS) < ROAD_HALF_WIDTH
    on_axis = min(abs(x), abs(z)) < ROAD_HALF_WIDTH
    on_spoke = on_axis and from_middle < RAILWAY_RADIUS - 12 and z > road_end
    return ROAD if on_ring or on_spoke or max(abs(x), abs(z)) < PLAZA_HALF_SIDE else GRASS


def _png(rows: list[bytes], bits: int, colour_type: int) -> bytes:
    """A square image."""
    pixels = b"".join(b"\0" + row for row in rows)
    stored = b"\x78\x01"
    for start in range(0, len(pixels), _STORED_BLOCK):
        block, is_last = pixels[start : start + _STORED_BLOCK], start + _STORED_BLOCK >= len(pixels)
        stored += struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF) + block
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", len(rows), len(rows), bits, colour_type, 0, 0, 0),
        *([b"PLTE" + _PALETTE] if colour_type == _INDEXED else []),
        b"IDAT" + stored + struct.pack(">I", zlib.adler32(pixels)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
