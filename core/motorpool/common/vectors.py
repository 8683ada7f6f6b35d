"""Vectors and rotations. Y is up, yaw 0 faces +Z, and positive yaw turns toward +X."""

from typing import NamedTuple


class Vec3(NamedTuple):
    """A point or direction in metres."""

    x: float
    y: float
    z: float


class Quat(NamedTuple):
    """A unit quaternion. A yaw of `a` is `(0, sin(a/2), 0, cos(a/2))`."""

    x: float
    y: float
    z: float
    w: float


ORIGIN = Vec3(0.0, 0.0, 0.0)
UPRIGHT = Quat(0.0, 0.0, 0.0, 1.0)
