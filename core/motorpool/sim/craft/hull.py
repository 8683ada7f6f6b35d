"""A hull in water: displacement, drag, and the rudder and propeller at its stern."""

from __future__ import annotations

from math import sqrt

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.controls import added
from motorpool.sim.craft.state import Craft, Load
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, cross, dot, plus, scaled, to_world, velocity_at
from motorpool.sim.planar.handling import set_steer_angle
from motorpool.sim.state import BodyState, ChassisParams

# Sideways motion fades at this rate at rest, and faster by these for each length that it travels
# ahead, and each width sideways.
_SIDE_DAMPING, _KEEL, _BROADSIDE = 1.0, 1.5, 1.0
_RUDDER, _MOST_RUDDER, _STERN = 1.0, 0.7, 0.45
# Hull and rudder turn it about as wheels would that were this many lengths apart.
_TURNING_LENGTHS = 1.5
# This share of the drag at top speed is there at any pace above `_CREEP`, so that a drift ends.
_STEADY_DRAG, _CREEP = 0.2, 0.5
_SKEG = 0.05
_STILL = 0.002


@kernel
def float_hull(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    craft: Craft,
    frame: Frame,
    level: float,
    thrust: float,
) -> Load:
    right, up, ahead = frame
    depth = level - body.y - up[1] * rig.cog_height
    load, speed = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0)), abs(rig.forward_speed)
    # On its side a column still has a thickness, or it would go under all at once.
    rise = max(abs(up[1]) * craft.column_height, min(craft.column_x, 0.5 * craft.column_height))
    top = max(craft.hull_speed * craft.speed_scale, _CREEP)
    for column in range(4):
        x = craft.column_x if column & 1 else -craft.column_x
        z = craft.column_z if column & 2 else -craft.column_z
        middle = to_world(frame, (x, 0.5 * craft.column_height - rig.cog_height, z))
        under = clamp(0.5 + (depth - middle[1]) / rise, 0.0, 1.0) * craft.column_height
        if under == 0.0:
            continue
        arm = plus(middle, up, 0.5 * (under - craft.column_height) * (1.0 if up[1] > 0.0 else -1.0))
        wet = min(under / craft.draught, 1.0)
        velocity, mass = velocity_at(body, arm), 0.25 * rig.mass * wet
        side, along = dot(velocity, right), dot(velocity, ahead)
        sideways = _KEEL * speed / craft.hull_length + _BROADSIDE * abs(side) / params.half_width
        forward = _STEADY_DRAG / (abs(along) + _CREEP)
        forward += (1.0 - _STEADY_DRAG) * abs(along) / (top * top)
        forward *= craft.hull_drag / rig.mass
        force = scaled(right, -mass * side * min(_SIDE_DAMPING + sideways, craft.most_damping))
        force = plus(force, ahead, -mass * along * min(forward, craft.most_damping))
        heave = -mass * velocity[1] * min(craft.heave_damping, craft.most_damping)
        force = plus(force, (0.0, 1.0, 0.0), craft.column_lift * under + heave)
        load = added(load, (force, cross(arm, force)))
        craft.afloat = True

    useful = craft.hull_cornering * _TURNING_LENGTHS * craft.hull_length / (speed * speed + 1e-9)
    # It turns as tightly as `[handling]` says that wheels would, if that doesn't capsize it.
    wheels = _TURNING_LENGTHS * craft.hull_length / params.wheelbase
    set_steer_angle(body, params, rig.forward_speed, craft.steering_scale * wheels)
    most = abs(body.steer) * min(useful, _MOST_RUDDER)
    body.steer_angle = clamp(body.steer_angle, -most, most)
    scale = 1.0 / sqrt(1.0 + body.steer_angle * body.steer_angle)
    blade = scaled(plus(right, ahead, body.steer_angle), scale)
    arm = to_world(frame, (0.0, -rig.cog_height, -_STERN * craft.hull_length))
    # Rudder and propeller hang below the keel, so they can back a beached boat off.
    stern_wet = clamp(1.0 + (depth - arm[1]) / (_SKEG * craft.hull_length), 0.0, 1.0)
    bite = min(_RUDDER * speed / craft.hull_length, 0.5 * craft.most_damping)
    force = scaled(blade, -rig.mass * bite * dot(velocity_at(body, arm), blade))
    force = scaled(plus(force, plus(ahead, right, -body.steer_angle), thrust * scale), stern_wet)
    return added(load, (force, cross(arm, force)))


@kernel
def is_bobbing(body: BodyState, craft: Craft) -> bool:
    """A hull settles too slowly for the usual test of rest, and would fall asleep with a list."""
    return craft.afloat and abs(body.vy) + abs(body.wx) + abs(body.wz) > _STILL
