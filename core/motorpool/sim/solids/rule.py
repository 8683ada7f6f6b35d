"""What follows each body's substep: its middle, its roof and its loads are kept out of solids."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.walls import mask_of
from motorpool.sim.dynamics.impacts import feel_solid
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.record_arrays import Rows
from motorpool.sim.solids.boxes import Pose, box_at, pose_of
from motorpool.sim.solids.ceilings import stop_at_ceiling
from motorpool.sim.solids.crossing import stop_crossing
from motorpool.sim.solids.loads import stop_for_loads
from motorpool.sim.solids.open_ground import may_meet_solid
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
    pose, _ = was
    near = may_meet_solid(arrays, terrain, slot, pose)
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
