"""The arithmetic and the limits of what is done to a body from outside: shoves and lost tires."""

from __future__ import annotations

import struct
from contextlib import suppress
from math import fsum

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common.errors import MotorpoolError
from motorpool.common.validation import number
from motorpool.common.vectors import Vec3
from motorpool.sim.bodies.chassis_params import wheel_sides
from motorpool.sim.dynamics.body import UPRIGHT
from motorpool.sim.maths.rotation import Triple, atan2
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.maths.vectors import cross, frame_of, scaled
from motorpool.sim.record_arrays import Array
from motorpool.sim.specs import Chassis
from motorpool.sim.state import DYNAMICS, BodyState

# A shove ignores mass, so that one jack lifts a kart and a truck alike.
SHOVE_SPEED_PER_FORCE = 0.01
SHOVE_SPIN_PER_TORQUE = 0.02
_MAX_KICK = 1000.0
_FLAT_ON_ITS_ROOF, _SHORTEST_FLIGHT = 0.9, 0.5


def limited(vector: Triple, scale: float = 1.0) -> Triple:
    x, y, z = (
        clamp(number(part, "a velocity, force or spin") * scale, -_MAX_KICK, _MAX_KICK)
        for part in vector
    )
    return x, y, z


def column(values: ArrayLike, dtype: type, count: int) -> Array:
    """One value for each of `count` bodies, in the exact form that kernels take."""
    if dtype is float and isinstance(values, list):
        # Several times as fast as numpy, which is left to make sense of any other list.
        with suppress(struct.error):
            return np.frombuffer(bytearray(struct.Struct(f"{count}d").pack(*values)))
    array: Array = np.empty(count, dtype)
    try:
        array[:] = values
    except (TypeError, ValueError):
        raise MotorpoolError(f"Give one number, or one for each of the {count} vehicles.") from None
    return array


def set_tires(body: BodyState, chassis: Chassis, mask: int) -> None:
    sides = [side for _, side in wheel_sides(chassis)]
    lost = [side for index, side in enumerate(sides) if not mask >> index & 1]
    body.tires = mask
    body.flat_share = len(lost) / (len(sides) or 1)
    body.flat_bias = 2 * fsum(lost) / (len(sides) or 1)


def righting_torque(body: BodyState, force: Vec3, gravity: float) -> Vec3 | None:
    _, up, ahead = frame_of(body)
    if body.model != DYNAMICS or up[1] > UPRIGHT or force[1] <= 0.0:
        return None
    # Flat on its roof, any level axis would do, and it rolls most easily.
    axis = ahead if up[1] < -_FLAT_ON_ITS_ROOF else cross(up, (0.0, 1.0, 0.0))
    angle = atan2(length(up[0], up[2]), up[1])
    flight = 2 * force[1] * SHOVE_SPEED_PER_FORCE / gravity
    spin = angle / max(flight, _SHORTEST_FLIGHT) / length(axis[0], axis[2])
    return Vec3(*scaled((axis[0], 0.0, axis[2]), spin / SHOVE_SPIN_PER_TORQUE))
