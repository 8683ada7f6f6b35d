"""Trigonometry and rotations that give the same bits everywhere, in Python and in kernels.

System `sin` and `atan` differ between platforms, which would break replay. These use only the
operations that IEEE 754 rounds exactly.
"""

from __future__ import annotations

from math import floor, pi, sqrt, tau

from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.compile.markers import inlined, kernel

Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]

# Half of pi in two parts. The first has 33 bits, so its small multiples are exact.
_QUARTER_TURN_HIGH = 1.57079632673412561417
_QUARTER_TURN_LOW = 6.07710050650619224932e-11


@inlined
def sin_cos(angle: float) -> tuple[float, float]:
    if abs(angle) > 1e6:
        angle %= tau
    quarters = floor(angle * (2 / pi) + 0.5)
    x = angle - quarters * _QUARTER_TURN_HIGH - quarters * _QUARTER_TURN_LOW
    s = x * x
    # Taylor series, which reach double precision within an eighth of a turn.
    odd = 1 / 362880 - s * (1 / 39916800 - s * (1 / 6227020800 - s * (1 / 1307674368000)))
    sine = x - x * s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * odd)))
    even = 1 / 3628800 - s * (1 / 479001600 - s * (1 / 87178291200 - s * (1 / 20922789888000)))
    cosine = 1.0 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * (1 / 40320 - s * even))))
    if quarters & 1:
        sine, cosine = cosine, -sine
    if quarters & 2:
        return -sine, -cosine
    return sine, cosine


@inlined
def atan2(y: float, x: float) -> float:
    steep = abs(y) > abs(x)
    if not steep and x == 0.0:
        return 0.0
    t = abs(x / y) if steep else abs(y / x)
    # Halving the angle twice brings the series within double precision.
    t /= 1.0 + sqrt(1.0 + t * t)
    t /= 1.0 + sqrt(1.0 + t * t)
    s = t * t
    tail = 1 / 11 - s * (1 / 13 - s * (1 / 15 - s * (1 / 17 - s * (1 / 19 - s * (1 / 21)))))
    angle = 4.0 * (t - t * s * (1 / 3 - s * (1 / 5 - s * (1 / 7 - s * (1 / 9 - s * tail)))))
    if steep:
        angle = pi / 2 - angle
    if x < 0.0:
        angle = pi - angle
    return -angle if y < 0.0 else angle


@kernel
def multiply(a: Quadruple, b: Quadruple) -> Quadruple:
    """The rotation `b`, then `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


@kernel
def turned(rotation: Quadruple, vector: Triple) -> Triple:
    qx, qy, qz, qw = rotation
    x, y, z = vector
    tx, ty, tz = 2.0 * (qy * z - qz * y), 2.0 * (qz * x - qx * z), 2.0 * (qx * y - qy * x)
    return (
        x + qw * tx + qy * tz - qz * ty,
        y + qw * ty + qz * tx - qx * tz,
        z + qw * tz + qx * ty - qy * tx,
    )


@inlined
def yaw_of(rotation: Quadruple) -> float:
    """Where the nose points, seen from above, from -pi to pi."""
    x, y, z, w = rotation
    return atan2(2.0 * (x * z + w * y), w * w + z * z - x * x - y * y)


def from_yaw(yaw: float) -> Quat:
    sine, cosine = sin_cos(yaw / 2)
    return Quat(0.0, sine, 0.0, cosine)


def rotate(rotation: Quadruple, vector: Triple) -> Vec3:
    return Vec3(*turned(rotation, vector))
