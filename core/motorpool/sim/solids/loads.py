"""Stops a carrier whose rigid load would meet a solid.

A load that is towed behind rides up over the ground, as if its hook were a hinge. Otherwise no
truck could start up a ramp, which swings its load down into the road.
"""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.sleep import halt, next_in_load
from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.walls import hit_solid, mask_of
from motorpool.sim.maths.rotation import Triple, multiply, turned
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import dot, plus, scaled
from motorpool.sim.solids.boxes import Box, Pose, axis_of, box_at, ground_below, pose_of, put_at
from motorpool.sim.solids.ceilings import depth_gained, underside_of
from motorpool.sim.solids.crossing import crossing
from motorpool.sim.specs import ALL_LAYERS
from motorpool.sim.state import DYNAMICS, NOBODY, RAIL, TRAIN_CAR, BodyArrays, ChassisParams
from motorpool.sim.world.layout import MAX_GROUND_SLOPE, NOTHING, TERRAIN, Hit, Terrain
from motorpool.sim.world.sweep import sweep_capsule
from motorpool.sim.world.trace import trace

Obstacle = tuple[Triple, int]
"""A solid's unit normal, and what it is."""

_UP, _STILL = (0.0, 1.0, 0.0), (0.0, 0.0, 0.0)
_FREE = (_UP, NOTHING)
_ROUNDING = 1e-9
# A towed load may dip into the ground by this share of its step, as its carrier pitches.
_DIP = 0.9
# The friction of a slung load on the ground.
_DRAG = 0.6


@kernel
def sweep_box(
    terrain: Terrain, zone_index: int, params: ChassisParams, box: Box, move: Triple, escape: float
) -> Hit:
    """Sweep the capsule that `walls.capsule_of` would give a body in this box."""
    (x, y, z), frame = box
    rise = abs(frame[2][1]) * params.half_length + abs(frame[0][1]) * params.half_width
    step, top = min(params.step_height, 0.5 * params.height), y + 0.5 * params.height
    axis_x, axis_z = axis_of(frame, params)
    capsule = (axis_x, axis_z, params.obstacle_radius, params.height - step)
    start, mask = (x, top + rise - capsule[3], z), mask_of(params) & ALL_LAYERS
    return sweep_capsule(terrain, zone_index, start, move, capsule, mask, escape, top - _ROUNDING)


@kernel
def obstacle_to(
    terrain: Terrain, zone_index: int, params: ChassisParams, was: Box, box: Box
) -> Obstacle:
    """What a box meets between two places. It may stay as deep in a solid as it began."""
    move = plus(box[0], was[0], -1.0)
    depth, index = depth_gained(terrain, zone_index, params, was, box, 0.0)
    if depth > 0.0:
        return underside_of(terrain.floors[index]), terrain.floors[index].what
    _, normal, what = crossing(terrain, zone_index, was[0], move, mask_of(params))
    if what != NOTHING:
        return normal, what
    higher = (plus(was[0], _UP, max(move[1], 0.0)), was[1])
    hit = sweep_box(terrain, zone_index, params, higher, (move[0], 0.0, move[2]), 0.0)
    if hit[4] == NOTHING:
        # A sweep doesn't turn, so what a turn swings into shows only as depth.
        hit = sweep_box(terrain, zone_index, params, box, _STILL, inf)
        if hit[3] == 0.0 or (
            hit[3] <= sweep_box(terrain, zone_index, params, was, _STILL, inf)[3] + _ROUNDING
        ):
            return _FREE
    return (hit[1], 0.0, hit[2]), hit[4]


@kernel
def obstacle_to_load(
    arrays: BodyArrays, terrain: Terrain, slot: int, root: int, own_ground: bool
) -> Obstacle:
    """What a load would meet in following `root`. This sets the lift that it follows with."""
    bodies, params, stride = arrays.bodies, arrays.params[slot], arrays.strides[slot]
    offset, rotation, member, lifted = _STILL, (0.0, 0.0, 0.0, 1.0), slot, 0.0
    stride.lift = 0.0
    while member != root:
        link = bodies[member]
        if link.model == TRAIN_CAR or link.hitched:
            return _FREE
        held = (link.carried_qx, link.carried_qy, link.carried_qz, link.carried_qw)
        offset = plus((link.carried_x, link.carried_y, link.carried_z), turned(held, offset), 1.0)
        rotation, lifted = multiply(held, rotation), lifted + arrays.strides[member].lift
        member = link.carrier
    (position, turn), zone = pose_of(bodies[root]), bodies[root].zone
    position = plus(plus(position, turned(turn, offset), 1.0), _UP, lifted)
    middle, frame = box_at((position, multiply(turn, rotation)), params)
    was, behind = box_at(pose_of(bodies[slot]), params), length(offset[0], offset[2])
    most = dip = 0.0
    if behind > arrays.params[root].half_length:
        most, dip = MAX_GROUND_SLOPE * behind, _DIP * min(params.step_height, 0.5 * params.height)

    eye = (middle[0], max(middle[1], was[0][1]), middle[2])
    height, lowest = ground_below(terrain, zone, eye)[0], terrain.zones[zone].lowest
    if height == -inf and was[0][1] > lowest:
        height = lowest
    lift = 0.0 if own_ground else max(height - dip - middle[1] + 0.5 * params.height, 0.0)
    if lift > most:
        lift = most
        before = max(ground_below(terrain, zone, was[0])[0], min(lowest, height))
        if middle[1] + lift - height < was[0][1] - before - _ROUNDING:
            what = trace(terrain, zone, eye, (0.0, height - eye[1] - 1.0, 0.0), 0.0, ALL_LAYERS)[2]
            return _UP, TERRAIN if what == NOTHING else what
    met = obstacle_to(terrain, zone, params, was, (plus(middle, _UP, lift), frame))
    level = was[0][1] - middle[1]
    if met[1] != NOTHING and lift < level <= most:
        # Its tail is still over a ledge that its middle has left.
        lift = level
        met = obstacle_to(terrain, zone, params, was, (plus(middle, _UP, lift), frame))
    stride.lift = lift
    return met


@kernel
def rest_on_load(arrays: BodyArrays, root: int, pose: Pose, what: int) -> None:
    """A load has come down on the ground. Its carrier may still turn above it, and it drags."""
    body = arrays.bodies[root]
    load, params = arrays.bodies[body.first_follower], arrays.params[body.first_follower]
    hanging = (load.carried_x, load.carried_y, load.carried_z)
    held = (load.carried_qx, load.carried_qy, load.carried_qz, load.carried_qw)
    middle = plus(hanging, turned(held, _UP), 0.5 * params.height)
    lowered = turned(pose[1], middle)[1] - turned(pose_of(body)[1], middle)[1]
    body.y = max(body.y, pose[0][1] + lowered + _ROUNDING)
    hit_solid(arrays, root, _UP, what)
    speed, tuning = length(body.vx, body.vz), arrays.tuning[0]
    kept = max(1.0 - _DRAG * tuning.gravity * tuning.dt / (speed + _ROUNDING), 0.0)
    body.vx, body.vz = body.vx * kept, body.vz * kept


@kernel
def stop_for_loads(
    arrays: BodyArrays, terrain: Terrain, root: int, pose: Pose, own_ground: bool
) -> bool:
    """Let `root` keep its move from `pose`, or else slide without turning, or else stay there.

    Its loads have yet to follow it. Returns whether it had to stay.
    """
    body, params = arrays.bodies[root], arrays.params[root]
    for attempt in range(3):
        normal, what = _FREE
        if attempt == 1:
            was, box = box_at(pose, params), box_at(pose_of(body), params)
            normal, what = obstacle_to(terrain, body.zone, params, was, box)
        slot = next_in_load(arrays.bodies, root, root)
        while slot != NOBODY:
            met = obstacle_to_load(arrays, terrain, slot, root, own_ground)
            if what == NOTHING:
                normal, what = met
            slot = next_in_load(arrays.bodies, root, slot)
        if attempt == 2 or (what == NOTHING and not (attempt and body.model == RAIL)):
            return attempt == 2
        move = plus((body.x, body.y, body.z), pose[0], -1.0)
        if attempt == 0 and body.model == DYNAMICS and normal[1] == 1.0:
            rest_on_load(arrays, root, pose, what)
            continue
        move = plus(move, normal, -min(dot(move, normal), 0.0))
        put_at(body, (plus(pose[0], scaled(move, 1.0 - attempt), 1.0), pose[1]))
        if attempt:
            halt(body)
        else:
            hit_solid(arrays, root, normal, what)
            body.wx = body.wy = body.wz = 0.0
    return True
