"""The world and traffic that the benchmarks share. Its density is the same at every size."""

from __future__ import annotations

import io
import json
import sys
from math import ceil, inf, sqrt
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import numpy as np
import tomlkit
from PIL import Image

from motorpool.common.vectors import Vec3
from motorpool.sim.maths.rotation import from_yaw, sin_cos
from motorpool.sim.record_arrays import Array
from motorpool.sim.settings import BoxSpec, HeightmapSpec, SimSettings, SurfaceSpec, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.specs import Chassis
from motorpool.sim.world import SimWorld

MOTORPOOL = [sys.executable, "-m", "motorpool_cli"]

SPACING = 25.0
"""Metres between vehicles at the start. There is a building for every four."""

SAMPLE_METRES = 4.0
HILL_HEIGHT = 8.0
SURFACES = {"ice": SurfaceSpec(id=1, grip=0.25, acceleration=0.6)}


def side_of(count: int) -> float:
    return ceil(sqrt(count)) * SPACING


def hills(count: int) -> Array:
    """Heights in metres, row by row along z, over a square of `side_of(count)` from the origin."""
    steps = range(int(side_of(count) / SAMPLE_METRES) + 1)
    along_x = np.array([sin_cos(step * SAMPLE_METRES / 31)[0] for step in steps])
    along_z = np.array([sin_cos(step * SAMPLE_METRES / 23)[0] for step in steps])
    heights: Array = (np.outer(along_z, along_x) + 1) * (HILL_HEIGHT / 2)
    return heights


def zone_and_files(count: int) -> tuple[ZoneSpec, dict[str, bytes]]:
    """Hills, patches of ice and buildings, with room for `count` vehicles."""
    side, heights, random = side_of(count), hills(count), Random(1)
    blocks = range(ceil(sqrt(count)) // 2)
    boxes = tuple(
        BoxSpec(
            center=((2 * column + 1) * SPACING, HILL_HEIGHT / 2, (2 * row + 1) * SPACING),
            size=(4 + 8 * random.random(), HILL_HEIGHT + 6, 4 + 8 * random.random()),
            yaw=3 * random.random(),
        )
        for row in blocks
        for column in blocks
    )
    files = {
        "hills.png": heightmap_png(heights),
        "ice.png": _png((heights < 0.1 * HILL_HEIGHT).astype(np.uint8)),
    }
    heightmap = HeightmapSpec(file="hills.png", high=HILL_HEIGHT)
    zone = ZoneSpec(bounds=(0, 0, side, side), boxes=boxes, heightmap=heightmap, surfaces="ice.png")
    return zone, files


class Traffic:
    """`count` parked vehicles. After `steer`, each heads for a goal of its own."""

    def __init__(
        self,
        count: int,
        chassis: Chassis | None = None,
        more_boxes: tuple[BoxSpec, ...] = (),
        threads: int = 1,
    ) -> None:
        zone, files = zone_and_files(count)
        zone = msgspec.structs.replace(zone, boxes=zone.boxes + more_boxes)
        world = SimWorld({"main": zone}, SURFACES, files.__getitem__)
        self.sim = Simulation(SimSettings(max_vehicles=count), world, threads=threads)
        self.slots = np.arange(count)
        self._side = side_of(count)
        self._random = np.random.default_rng(1)
        self._goals = self._random.random((2, count)) * self._side
        for index in range(count):
            row, column = divmod(index, ceil(sqrt(count)))
            x, z = (column + 0.5) * SPACING, (row + 0.5) * SPACING
            position = Vec3(x, self.sim.ground_height("main", x, 0.0, z) or 0.0, z)
            rotation = from_yaw(6.28 * self._random.random())
            self.sim.add(
                index, chassis or Chassis(), zone="main", position=position, rotation=rotation
            )

    def steer(self) -> None:
        """One tick's input for all. One that arrives or gets stuck takes a new goal."""
        done = self.sim.drive_toward(self.slots, *self._goals).nonzero()[0]
        self._goals[:, done] = self._random.random((2, len(done))) * self._side


def write_bot_world(folder: Path, count: int) -> None:
    """A server's folder in which `count` bots drive about."""
    side = side_of(count)
    squad = {"count": count, "area": [0, 0, side, side], "height": HILL_HEIGHT}
    (folder / "config").mkdir()
    (folder / "config/bots.toml").write_text(tomlkit.dumps({"squads": {"traffic": squad}}))
    zone, files = zone_and_files(count)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    settings = msgspec.to_builtins({"zones": {"main": zone}, "surfaces": SURFACES})
    (folder / "motorpool.toml").write_text(tomlkit.dumps(_without_none(settings)))


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return list(map(_without_none, value)) if isinstance(value, list | tuple) else value


def run_command(folder: str | Path) -> list[str]:
    """A real server on a free port."""
    return [*MOTORPOOL, "-C", str(folder), "run", "--port", "0"]


def report(
    figures: dict[str, float],
    *,
    least: dict[str, float] | None = None,
    most: dict[str, float] | None = None,
) -> int:
    """Print the figures, as JSON with `--json`. Returns 1 if any is past its limit."""
    least, most = least or {}, most or {}
    if "--json" in sys.argv:
        print(json.dumps(figures))
    else:
        notes = {name: f"  (at least {limit:g})" for name, limit in least.items()}
        notes |= {name: f"  (at most {limit:g})" for name, limit in most.items()}
        for name, value in figures.items():
            print(f"{name:32}{value:12.5g}{notes.get(name, '')}")
    within = (least.get(name, -inf) <= figures[name] <= most.get(name, inf) for name in figures)
    return int(not all(within))


def heightmap_png(heights: Array) -> bytes:
    return _png((heights * (65535 / HILL_HEIGHT)).astype(np.uint16))


def _png(pixels: Array) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    return stream.getvalue()
