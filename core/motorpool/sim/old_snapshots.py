"""Takes up the aircraft and boats of a snapshot from version 1 of the sim, which had no craft.

Such a body was planar there, or else a dynamics car with no part for air or water. It keeps what
the models share, and so its pose, velocity, input and links. The rest is that of a new body.
"""

from __future__ import annotations

from ctypes import sizeof
from typing import Any

import numpy as np

from motorpool.sim.bodies.sleep import wake
from motorpool.sim.dynamics.model import DynamicsModel
from motorpool.sim.dynamics.pools import parse_image
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.record_arrays import dtype_of
from motorpool.sim.state import DYNAMICS, PLANAR, BodyState


def with_new_crafts(
    dynamics: DynamicsModel, snapshot: dict[str, Any]
) -> tuple[dict[str, Any], set[int]]:
    """A snapshot whose bodies fit the ones that were just added, and the slots for `carry_on`."""
    if snapshot.get("version", 1) > 1 or not dynamics.crafts.slots:
        return snapshot, set()
    slots, added = np.frombuffer(snapshot["slots"], np.int64), dynamics.arrays.bodies
    bodies = np.frombuffer(bytearray(snapshot["bodies"]), dtype_of(BodyState))
    for row, slot in zip(bodies, slots.tolist(), strict=True):
        if slot in dynamics.crafts.slots and row["model"] in (PLANAR, DYNAMICS):
            for name in ("model", "inverse_mass", "inverse_yaw_inertia"):
                row[name] = getattr(added[slot], name)
    return snapshot | {"bodies": bodies.tobytes()}, set(dynamics.crafts.slots)


def carry_on(dynamics: DynamicsModel, slot: int, state: bytes) -> None:
    """In place of `set_state`. Of a dynamics car's, only its controller's part and a pause fit."""
    body, old = dynamics.arrays.bodies[slot], Rig()
    if state:
        image, rest = parse_image(state, int.from_bytes(state[:8], "little"))
        old = Rig.from_buffer_copy(image.rig.rjust(sizeof(Rig), b"\0"))
        dynamics.scripts.set_state(slot, dynamics.pools.read(slot), rest)
    if old.paused:
        body.vx, body.vy, body.vz = old.last_vx, old.last_vy, old.last_vz
        body.wx, body.wy, body.wz = old.last_wx, old.last_wy, old.last_wz
    dynamics.placed(slot)
    # It may have slept where its new model can't rest, such as in mid-air.
    wake(dynamics.arrays, slot)
    dynamics.set_paused(slot, old.paused)
