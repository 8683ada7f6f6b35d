"""Where everything on the demo's map lies. A point is x, y and z, in metres.

The circuit follows the race's checkpoints, and the railway its track, as `folder` gives them.
"""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from motorpool.demo.fields import Points, curve

FOLDER = Path(__file__).with_name("folder")
ROAD, ICE, GRASS, SAND, DIRT, PAVEMENT, ROCK, MARKING, KERB = range(9)


class Road(NamedTuple):
    line: Points
    half_width: float
    surface: int = ROAD


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / name).read_text("utf-8"))


ZONE = _read("motorpool.toml")["zones"]["main"]
TOWN_RADIUS, RING_RADIUS, STREET_HALF_WIDTH = 100, 80, 6
# Each is min x, min z, max x and max z.
SQUARE = (-32, -28, 34, 28)
APRON = (128, -52, 168, 26)
AIRFIELD = (100, -130, 215, 330)
# Each is x, z and radius, and a hill's height.
ICE_RINK = (58, 138, 27)
BASINS = ((-178, -52, 70), (-196, -122, 58))
HILLS = (
    (-128, 160, 105, 27),
    (-200, 205, 70, 24),
    (-215, 75, 55, 12),
    (-62, 128, 42, 8),
    (58, 225, 46, 11),
    (-186, -92, 24, 8),  # The island.
    (-20, -205, 60, 7),
    (44, -152, 26, 5),
    (290, 110, 85, 20),
    (270, -150, 95, 16),
)
# The ramp stands across the north road. Each pair is a z and the height there. A car takes off
# only from an edge, but a slow one would tip onto its roof from a high one.
RAMP_HALF_WIDTH = 5
RAMP = ((116, 0), (120, 0.3), (124, 0.9), (128, 1.7), (133, 2.8), (133, 1.8), (147, 0))

_CORNERS = [(ring["x"], ring["z"]) for ring in _read("config/race.toml")["checkpoints"]]
# The circuit climbs from its start straight to its far side.
CIRCUIT = Road(curve([(x, max(-z - 130, 0) / 14, z) for x, z in _CORNERS], loop=True), 7)
START_LINE = _CORNERS[0]
# From the jump's landing strip, over the top and down to the west road.
_HILL_BENDS = (
    *((0, 0, 215), (-4, 0, 245), (-28, 1, 264), (-60, 4, 254), (-76, 9, 222), (-82, 15, 188)),
    *((-104, 21, 164), (-134, 24, 166), (-166, 21, 164), (-186, 16, 138), (-174, 11, 108)),
    *((-150, 7, 86), (-146, 3, 54), (-134, 1, 22), (-108, 0, 3), (-80, 0, 0)),
)
HILL_ROAD = Road(curve(_HILL_BENDS), 5.5)
RUNWAY = Road([(178, 0, -50), (178, 0, 250)], 12)
SLIPWAY = Road([(-76, 0, -24), (-112, 0, -36), (-120, -0.6, -38.7), (-136, -3, -44)], 4.5, PAVEMENT)
RAILWAY = Road(curve(ZONE["tracks"][0]["points"], loop=True), 8)
ROADS = (
    Road([(0, 0, 135), (0, 0, 215)], 11, DIRT),
    SLIPWAY,
    HILL_ROAD,
    Road([(-80, 0, 0), (130, 0, 0)], STREET_HALF_WIDTH),
    Road([(0, 0, _CORNERS[0][1]), (0, 0, 128)], STREET_HALF_WIDTH),
    RUNWAY,
    CIRCUIT,
)
