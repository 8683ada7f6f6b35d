"""What the page predicts with: the server's module, and rows of the simulation's own tables.

The page copies these rows into the module's memory as they are, so it knows no record's layout.
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from motorpool.assets.kind import Kind
from motorpool.common.vectors import ORIGIN
from motorpool.manager.rules.footing import KERB
from motorpool.manager.rules.walking import RADIUS, STEEPEST
from motorpool.net.http.downloads import Downloads
from motorpool.protocol.exact_state import MOST_NEIGHBOURS, proxy_chassis
from motorpool.protocol.frames import message
from motorpool.sim.bodies.sleep import next_in_load
from motorpool.sim.compile.workers import wasm_module
from motorpool.sim.dynamics.pools import Image
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.record_arrays import raw, row_bytes
from motorpool.sim.settings import SimSettings
from motorpool.sim.simulation import Simulation
from motorpool.sim.state import NOBODY
from motorpool.sim.world import SimWorld

MOST_BODIES = 48
MOST_TERRAIN_BYTES = 256 << 20
_STATE_TABLES = (
    *("slots", "arrays.counters", "arrays.bodies", "arrays.params"),
    *("dynamics.rigs", "dynamics.crafts", "dynamics.hitches"),
    *(f"dynamics.{pool}" for pool in Image._fields[1:]),
)
_LENGTH = struct.Struct("<I")


class PagePhysics:
    """Builds the `physics` message. It shares only the terrain, so any one thread may use it."""

    def __init__(self, world: SimWorld, settings: SimSettings, downloads: Downloads) -> None:
        slots = MOST_BODIES + MOST_NEIGHBOURS
        self._world = world
        self._settings = replace(settings, max_vehicles=slots, max_train_cars=0)
        self.is_offered = sum(raw(table).nbytes for table in world.terrain) <= MOST_TERRAIN_BYTES
        self._module = downloads.publish(wasm_module, "application/wasm")
        self._terrain = downloads.publish(lambda: _joined(map(_bytes_of, world.terrain)))
        self._latest: tuple[Sequence[Kind], bytes] | None = None

    def message(self, kinds: Sequence[Kind]) -> bytes:
        if self._latest is None or self._latest[0] is not kinds:
            self._latest = kinds, message("physics", **self._fields(kinds))
        return self._latest[1]

    def _fields(self, kinds: Sequence[Kind]) -> dict[str, Any]:
        sim = Simulation(self._settings, self._world)
        groups: dict[str, Any] = {
            "arrays": sim.arrays,
            "dynamics": sim.dynamics.pools.arrays,
            "terrain": self._world.terrain,
        }
        return {
            "module": self._module.url,
            "terrain": self._terrain.url,
            "tables": {
                f"{group}.{name}": (table.itemsize, len(table))
                for group, tables in groups.items()
                for name, table in tables._asdict().items()
            },
            "state_tables": _STATE_TABLES,
            "tuning": _bytes_of(sim.arrays.tuning),
            "substeps_a_tick": sim.settings.substep_hz / sim.settings.tick_hz,
            "input_stale_ticks": sim.settings.input_stale_ticks,
            "most_neighbours": MOST_NEIGHBOURS,
            "proxies": {kind.name: _proxy_rows(sim, kind) for kind in kinds},
            "walker": {"radius": RADIUS, "kerb": KERB, "steepest": STEEPEST},
        }


def state_for_page(sim: Simulation, root: int) -> bytes:
    """A body and all its load, or nothing if Python has a say in how they move."""
    bodies, slots = sim.dynamics.arrays.bodies, [root]
    while (slot := next_in_load(bodies, root, slots[-1])) != NOBODY:
        slots.append(slot)
    is_scripted = any(map(sim.dynamics.scripts.is_scripted, slots))
    has_seam = sim.seams and any(seam.zone in (None, bodies[root].zone) for seam in sim.seams)
    if is_scripted or has_seam or len(slots) > MOST_BODIES or bodies[root].carrier != NOBODY:
        return b""
    return rows_of(sim, slots)


def rows_of(sim: Simulation, slots: list[int]) -> bytes:
    """These bodies' rows of each of `_STATE_TABLES`."""
    arrays, pools, rigged = sim.dynamics.arrays, sim.dynamics.pools, sim.dynamics.chassis
    parts = [array("q", slots).tobytes(), bytes(arrays.counters[0])]
    parts += (b"".join([rows[slot] for slot in slots]) for rows in (arrays.bodies, arrays.params))
    if not rigged.keys().isdisjoint(slots):
        rigs, crafts, hitches = (
            [_copy_of(rows, slot, slot in rigged) for slot in slots]
            for rows in (pools.views.rigs, pools.views.crafts, pools.views.hitches)
        )
        for rig in rigs:
            rig.callback = 0  # An address in this process is no client's business.
        runs = (pools.read(slot)[1:] for slot in slots if slot in rigged)
        parts += map(b"".join, (rigs, crafts, hitches, *zip(*runs, strict=True)))
    return _joined(parts)


def _copy_of(rows: Any, slot: int, is_used: bool) -> Any:
    """A train's cars have slots past the end of these tables."""
    layout = type(rows[0])
    return layout.from_buffer_copy(rows[slot]) if is_used else layout()


def _proxy_rows(sim: Simulation, kind: Kind) -> list[bytes]:
    zone = sim.world.zone_names[0]
    slot = sim.add(0, proxy_chassis(kind), zone=zone, position=ORIGIN, rotation=from_yaw(0.0))
    rows = [row_bytes(table)[slot].tobytes() for table in (sim.arrays.bodies, sim.arrays.params)]
    sim.remove(slot)
    return rows


def _bytes_of(table: Any) -> bytes:
    return raw(table).view(np.uint8).tobytes()


def _joined(parts: Iterable[bytes]) -> bytes:
    """Each part after its length."""
    return b"".join([_LENGTH.pack(len(part)) + part for part in parts])
