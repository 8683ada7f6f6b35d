"""The one compiled call that moves every awake body."""

from __future__ import annotations

from motorpool.sim.grid import note_move
from motorpool.sim.jit import kernel
from motorpool.sim.planar.motion import step_planar
from motorpool.sim.poses import follow_carrier
from motorpool.sim.sleep import fall_asleep, next_in_load, root_of
from motorpool.sim.state import NOBODY, RAIL, Fleet
from motorpool.sim.world.layout import Terrain


@kernel
def advance(fleet: Fleet, terrain: Terrain, substeps: int) -> None:
    tally, tuning = fleet.tally[0], fleet.tuning[0]
    for _ in range(substeps):
        for index in range(tally.awake):
            slot = fleet.awake[index]
            body = fleet.bodies[slot]
            if body.carrier != NOBODY:
                continue
            x, y, z, qx, qy, qz = body.x, body.y, body.z, body.qx, body.qy, body.qz

            # Each motion model's substep. It returns whether the body has reason to stay awake.
            if body.model == RAIL:
                busy = False
            else:
                busy = step_planar(fleet, terrain, slot)

            shift = abs(body.x - x) + abs(body.y - y) + abs(body.z - z)
            shift += 2.0 * (abs(body.qx - qx) + abs(body.qy - qy) + abs(body.qz - qz))
            if busy or shift > tuning.sleep_speed * tuning.dt:
                body.rest_seconds = 0.0
            else:
                body.rest_seconds += tuning.dt
            if shift > 0.0:
                note_move(fleet, slot)
            if body.first_follower != NOBODY:
                move_load(fleet, terrain, slot)
        tally.substep += 1
        retire_resting(fleet)


@kernel
def move_load(fleet: Fleet, terrain: Terrain, root: int) -> None:
    """Bring along all that `root` carries."""
    slot = next_in_load(fleet.bodies, root, root)
    while slot != NOBODY:
        body = fleet.bodies[slot]
        follow_carrier(body, fleet.bodies[body.carrier])
        note_move(fleet, slot)
        slot = next_in_load(fleet.bodies, root, slot)


@kernel
def retire_resting(fleet: Fleet) -> None:
    # Backward, because each sleeper's place is taken by the last in the list.
    for index in range(fleet.tally[0].awake - 1, -1, -1):
        slot = fleet.awake[index]
        if fleet.bodies[root_of(fleet.bodies, slot)].rest_seconds > fleet.tuning[0].sleep_seconds:
            fall_asleep(fleet, slot)
