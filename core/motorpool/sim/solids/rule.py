"""What follows each body's substep: its middle, its roof and its loads are kept out of solids."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.walls import mask_of, rise_of
from motorpool.sim.dynamics.impacts import feel_solid
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.record_arrays import Rows
from motorpool.sim.solids.boxes import Pose, box_at, pose_of
from motorpool.sim.solids.ceilings import stop_at_ceiling
from motorpool.sim.solids.crossing import stop_crossing
from motorpool.sim.solids.loads import stop_for_loads
from motorpool.sim.state import (
    CONTROL,
    DYNAMICS,
    MOVE,
    NOBODY,
    OWN_GROUND,
    OWN_SWEEP,
    RAIL,
    SETTLE,
    BodyArrays,
    Stride,
)
from motorpool.sim.world.index import cell_at
from motorpool.sim.world.layout import Terrain


@inlined
def keep_out_of_solids(
    arrays: BodyArrays,
    terrain: Terrain,
    rigs: Rows[Rig],
    slot: int,
    was: tuple[Pose, float],
    stages: int,
) -> None:
    """`was` is the body's pose and road position before these stages."""
    replaced = 0
    if not (stages & CONTROL and stages & SETTLE):
        stride = arrays.strides[slot]
        was = across_stages(stride, was, stages, arrays.seams[slot].answered)
        replaced = stride.replaced
        if not stages & SETTLE or replaced & OWN_SWEEP:
            return
    near = may_meet_solid(arrays, terrain, slot, was[0])
    if near or arrays.bodies[slot].first_follower != NOBODY:
        stop_at_solids(arrays, terrain, rigs, slot, was, near, replaced & OWN_GROUND != 0)


@kernel
def across_stages(
    stride: Stride, was: tuple[Pose, float], stages: int, answered: int
) -> tuple[Pose, float]:
    """Seams split a substep into calls. Keep where it began, and which seams answered in it."""
    if stages & CONTROL:
        (position, rotation), stride.road_position = was
        stride.x, stride.y, stride.z = position
        stride.qx, stride.qy, stride.qz, stride.qw = rotation
        stride.replaced = 0
    if stages & MOVE:
        stride.replaced |= stages & answered & OWN_SWEEP
    if stages & SETTLE:
        stride.replaced |= stages & answered & OWN_GROUND
    rotation = (stride.qx, stride.qy, stride.qz, stride.qw)
    return ((stride.x, stride.y, stride.z), rotation), stride.road_position


@inlined
def may_meet_solid(arrays: BodyArrays, terrain: Terrain, slot: int, pose: Pose) -> bool:
    """False if no floor is high enough to matter, and no wall can have been missed."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    zone, (x, y, z) = terrain.zones[body.zone], pose[0]
    quarter = 0.25 * params.height
    if zone.floor_grid:
        under_middle = min(y, body.y) - body.hang - params.ride_height + quarter
        if terrain.grids[zone.floor_grid].peak > under_middle:
            return True
    if not zone.wall_grid:
        return False
    if (
        body.airborne
        or body.hang > 0.0
        or abs(body.y - y) > quarter
        or body.braced_until > arrays.counters[0].substep
    ):
        return True
    # The capsule has swept the middle's path, unless a tilt has raised it above the middle.
    if params.step_height + rise_of(body, params) < 0.5 * params.height:
        return False
    grid = terrain.grids[zone.wall_grid]
    reach = abs(body.x - x) + abs(body.z - z) + 2.0 * quarter
    first_column, first_row = cell_at(grid, body.x - reach, body.z - reach)
    last_column, last_row = cell_at(grid, body.x + reach, body.z + reach)
    for row in range(first_row, last_row + 1):
        line = grid.first + row * grid.columns
        if terrain.cells[line + first_column] != terrain.cells[line + last_column + 1]:
            return True
    return False


@kernel
def stop_at_solids(
    arrays: BodyArrays,
    terrain: Terrain,
    rigs: Rows[Rig],
    slot: int,
    was: tuple[Pose, float],
    near: bool,
    own_ground: bool,
) -> None:
    body, params, (pose, road_position) = arrays.bodies[slot], arrays.params[slot], was
    velocity = (body.vx, body.vy, body.vz)
    if near and body.model != RAIL and mask_of(params):
        start, box = box_at(pose, params), box_at(pose_of(body), params)
        middle = stop_crossing(arrays, terrain, slot, start[0], box, own_ground)
        stop_at_ceiling(arrays, terrain, slot, pose, start, (middle, box[1]))
    if body.first_follower != NOBODY and stop_for_loads(arrays, terrain, slot, pose, own_ground):
        body.road_position = road_position
    if body.model == DYNAMICS:
        feel_solid(body, params, rigs[slot], velocity)
