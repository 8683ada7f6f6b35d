"""Unity's Euler degrees, which turn about the fixed Z, X, then Y axes, to quaternions and back."""

from __future__ import annotations

import math

from motorpool.common.vectors import UPRIGHT, Quat, Vec3

# Below this, the nose points straight up or down, and roll can't be told from yaw.
_POLE = 1e-7


def to_quaternion(degrees: Vec3) -> Quat:
    """Upright if an angle is not finite."""
    if not all(map(math.isfinite, degrees)):
        return UPRIGHT
    halves = [math.radians(angle) / 2 for angle in degrees]
    (sx, sy, sz), (cx, cy, cz) = map(math.sin, halves), map(math.cos, halves)
    return Quat(
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    )


def to_euler(rotation: Quat) -> Vec3:
    """Each angle is from 0 up to 360, as the game stores it."""
    x, y, z, w = rotation
    forward_x, forward_z = 2 * (x * z + w * y), w * w - x * x - y * y + z * z
    level = math.hypot(forward_x, forward_z)
    pitch = math.atan2(2 * (w * x - y * z), level)
    if level > _POLE:
        yaw = math.atan2(forward_x, forward_z)
        roll = math.atan2(2 * (x * y + w * z), w * w - x * x + y * y - z * z)
    else:
        yaw, roll = math.atan2(2 * (w * y - x * z), w * w + x * x - y * y - z * z), 0.0
    # The remainder of a tiny negative angle rounds to 360 itself, hence the second one.
    return Vec3(*(math.degrees(angle) % 360.0 % 360.0 for angle in (pitch, yaw, roll)))
