"""A body's box in the world, and putting a body back where its box was."""

from __future__ import annotations

from motorpool.sim.bodies.poses import set_rotation
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Quadruple, Triple, turned
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import Frame, dot, plus
from motorpool.sim.state import BodyState, ChassisParams
from motorpool.sim.world.ground import highest_ground
from motorpool.sim.world.layout import Terrain

Pose = tuple[Triple, Quadruple]
"""A body's position and rotation."""

Box = tuple[Triple, Frame]
"""The middle of a body's box, and its axes."""


@kernel
def pose_of(body: BodyState) -> Pose:
    return (body.x, body.y, body.z), (body.qx, body.qy, body.qz, body.qw)


@kernel
def put_at(body: BodyState, pose: Pose) -> None:
    body.x, body.y, body.z = pose[0]
    set_rotation(body, pose[1])


@inlined
def middle_at(pose: Pose, params: ChassisParams) -> Triple:
    (x, y, z), rotation = pose
    up = turned(rotation, (0.0, 1.0, 0.0))
    return plus((x, y - params.ride_height, z), up, 0.5 * params.height)


@kernel
def box_at(pose: Pose, params: ChassisParams) -> Box:
    _, rotation = pose
    up = turned(rotation, (0.0, 1.0, 0.0))
    frame = (turned(rotation, (1.0, 0.0, 0.0)), up, turned(rotation, (0.0, 0.0, 1.0)))
    return middle_at(pose, params), frame


@kernel
def reach_along(frame: Frame, params: ChassisParams, height: float, way: Triple) -> float:
    """How far a box of this height reaches from its middle, times the length of `way`."""
    level = (
        abs(dot(frame[0], way)) * params.half_width + abs(dot(frame[2], way)) * params.half_length
    )
    return level + 0.5 * height * abs(dot(frame[1], way))


@kernel
def axis_of(frame: Frame, params: ChassisParams) -> tuple[float, float]:
    """Half of the level line within the capsule that walls stop."""
    x, _, z = frame[2]
    scale = max(params.half_length - params.obstacle_radius, 0.0) / (length(x, z) + 1e-12)
    return x * scale, z * scale


@kernel
def ground_below(terrain: Terrain, zone_index: int, point: Triple) -> Triple:
    """The height, or minus infinity, and the rise along x and z. Rare callers share this copy."""
    height, slope_x, slope_z, _ = highest_ground(terrain, zone_index, point[0], point[1], point[2])
    return height, slope_x, slope_z
