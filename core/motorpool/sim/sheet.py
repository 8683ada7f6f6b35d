"""A sheet: the motion of all that clients can see, as a row of whole numbers for each slot."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

import numpy as np

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.specs import RPM
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Record, Rows, numbers, record, table
from motorpool.sim.state import NOBODY, BodyArrays, BodyState

# The columns of a row, and their steps in one unit. docs/protocol.md gives the units.
POSITION, ROTATION, ROAD, SPEED, FORWARD_SPEED, STEER_ANGLE, DRIVE = 0, 3, 7, 8, 9, 10, 11
FUEL, BATTERY, GEAR, RPM_SHARE, WHEELS = 12, 13, 14, 15, 16
WIDTH = 48
POSITION_SCALE, ROTATION_SCALE, SPEED_SCALE = 256, 2048, 4
STEER_SCALE, DRIVE_SCALE, RPM_SCALE, COMPRESSION_STEPS = 64, 8, 127, 16
# Values stay within this, so that a change of one fits 32 bits.
MAX_VALUE = 2**30 - 1
_LIMIT = float(MAX_VALUE)


@record
class Listing(Record):
    """What is in a slot. The first four are the stamps of sheets."""

    since: int  # When it came.
    description: int  # When it last came, went, was resized or was described anew.
    resized: int
    stamp: int  # When its row last changed.
    size: int  # The columns of its row, or zero if there is nothing.
    zone: int
    x: float
    z: float
    speed: int  # As in its row.


class Sheet(NamedTuple):
    listings: Rows[Listing]
    rows: Rows[int]


def new_sheet(slots: int) -> Sheet:
    return Sheet(table(Listing, slots), numbers(np.int32, slots * WIDTH))


@inlined
def whole(value: float) -> int:
    return round(clamp(value, -_LIMIT, _LIMIT))


@inlined
def read_dials(dynamics: DynamicsArrays, body: BodyState, slot: int) -> tuple[int, float, float]:
    """The gear, the rpm, and its share of the way from idle to the limiter. Or else zeros."""
    rig = dynamics.rigs[slot]
    if rig.block_count == 0:
        return 0, 0.0, 0.0
    engine = dynamics.blocks[rig.first_block]
    gear = dynamics.blocks[rig.first_block + rig.gearbox].gear if rig.gearbox >= 0 else 0
    speed, idle = abs(engine.speed), engine.idle_speed
    # A sleeper is not stepped, so its engine has not heard that it was switched on or off.
    if body.awake_index == NOBODY and not rig.paused:
        speed = idle if body.powered and rig.key >= 0 and not engine.stalled else 0.0
    span = engine.max_speed - idle
    return gear, speed / RPM, clamp((speed - idle) / span, 0.0, 1.0) if span > 0.0 else 0.0


@kernel
def write_vehicles(
    arrays: BodyArrays,
    dynamics: DynamicsArrays,
    slots: Rows[int],
    fuel: Rows[float],
    battery: Rows[float],
    sheet: Sheet,
    first: int,
    stamp: int,
) -> None:
    """Update these bodies' rows, whose slots in the sheet are `first` further on."""
    for index in range(len(slots)):
        slot = slots[index]
        body, listing = arrays.bodies[slot], sheet.listings[first + slot]
        gear, _, rpm_share = read_dials(dynamics, body, slot)
        values = (
            body.x * POSITION_SCALE,
            body.y * POSITION_SCALE,
            body.z * POSITION_SCALE,
            body.qx * ROTATION_SCALE,
            body.qy * ROTATION_SCALE,
            body.qz * ROTATION_SCALE,
            body.qw * ROTATION_SCALE,
            body.road_position * POSITION_SCALE,
            sqrt(body.vx * body.vx + body.vz * body.vz) * SPEED_SCALE,
            (body.vx * body.heading_x + body.vz * body.heading_z) * SPEED_SCALE,
            body.steer_angle * STEER_SCALE,
            body.drive * DRIVE_SCALE,
            fuel[index],
            battery[index],
            float(gear),
            rpm_share * RPM_SCALE,
        )
        at = (first + slot) * WIDTH
        for column in range(listing.size):
            is_wheel = column >= WHEELS
            value = whole(_wheel(dynamics, body, slot, column) if is_wheel else values[column])
            if sheet.rows[at + column] != value:
                sheet.rows[at + column], listing.stamp = value, stamp
        listing.zone, listing.x, listing.z = body.zone, body.x, body.z
        listing.speed = sheet.rows[at + SPEED]


@inlined
def _wheel(dynamics: DynamicsArrays, body: BodyState, slot: int, column: int) -> float:
    rig = dynamics.rigs[slot]
    if column - WHEELS >= rig.wheel_count:
        # Wheels that are not simulated one by one all stand on the body's surface.
        return body.surface * COMPRESSION_STEPS
    wheel = dynamics.wheels[rig.first_wheel + column - WHEELS]
    compression = clamp(wheel.depth / wheel.travel, 0.0, 1.0)
    return wheel.surface * COMPRESSION_STEPS + compression * (COMPRESSION_STEPS - 1)
