"""The propeller of a plane, a blimp or a boat."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.driveline.driver_aids import governor
from motorpool.sim.dynamics.part_records import PROPELLER, BlockRecord
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import length
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams


@kernel
def full_thrust(craft: Craft, speed: float) -> float:
    """The lesser of the thrust at rest and power over speed, with the corner rounded."""
    thrust, power = craft.propeller_thrust, craft.propeller_power
    needed = thrust * speed
    return thrust * power / (sqrt(length(power * power, needed * needed)) + 1e-9)


@kernel
def thrust_of(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    craft: Craft,
    blocks: Rows[BlockRecord],
    drive: float,
) -> float:
    """`Propeller` blocks, if the driveline has any, take the place of `drive`."""
    share, geared = 0.0, False
    for index in range(len(blocks)):
        if blocks[index].kind == PROPELLER:
            share, geared = share + blocks[index].load, True
    if not geared and body.powered and rig.key >= 0:
        share = drive * craft.power_scale
        if drive * rig.forward_speed >= 0.0:
            share *= governor(params, rig, craft.speed_scale)
    return share * full_thrust(craft, rig.forward_speed)
