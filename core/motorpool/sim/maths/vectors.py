"""Vectors as plain triples, and a rigid body's frame."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.state import BodyState

Frame = tuple[Triple, Triple, Triple]
"""A body's right, up and ahead, about the world's axes."""


@kernel
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def scaled(a: Triple, factor: float) -> Triple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def plus(a: Triple, b: Triple, factor: float) -> Triple:
    """`a + b * factor`."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inlined
def frame_of(body: BodyState) -> Frame:
    x, y, z, w = body.qx, body.qy, body.qz, body.qw
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)),
        (2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)),
        (2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)),
    )


@kernel
def to_world(frame: Frame, local: Triple) -> Triple:
    return plus(plus(scaled(frame[0], local[0]), frame[1], local[1]), frame[2], local[2])


@kernel
def to_local(frame: Frame, vector: Triple) -> Triple:
    return dot(frame[0], vector), dot(frame[1], vector), dot(frame[2], vector)


@kernel
def velocity_at(body: BodyState, arm: Triple) -> Triple:
    """Of the point at `arm` from the centre of mass."""
    return plus((body.vx, body.vy, body.vz), cross((body.wx, body.wy, body.wz), arm), 1.0)
