"""Turns a chassis's craft tables into a `Craft`, and works out what they leave out."""

from __future__ import annotations

from math import fsum, pi, sqrt, tau

from motorpool.sim.craft.propeller import full_thrust
from motorpool.sim.craft.rotor import ROTOR_TILT
from motorpool.sim.craft.specs import AIR_DENSITY, WATER_DENSITY, HullSpec, PropellerSpec
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.derived_defaults import STANDARD_GRAVITY
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.specs import Chassis, drives_wheels

# An unassisted plane is trimmed for this share of its top speed.
_CRUISING_SHARE = 0.75
_ASPECT_RATIO = 7.5
_SIDE_SHARE = 0.5
_LIGHT_PLANE_METRES = 8.0
# Drag at top speed takes this share of the thrust, so that the top speed is reached.
_DRAG_SHARE = 0.8
_ROTOR_THRUST = 1.7
_ROTOR_TURN_RATE, _ENVELOPE_TURN_RATE = 1.2, 0.35
# Columns this share of the hull's size from its middle right it as the whole box would.
_COLUMN_SHARE = 1 / sqrt(12.0)
# A hull that doesn't plane, such as an amphibian's, stays near this Froude number.
_FROUDE = 0.6
_HEAVE_DAMPING_RATIO = 0.7
# A boat corners at this share of gravity, or of what would capsize it.
_CORNERING, _CAPSIZE_SHARE = 0.5, 0.4


def craft_of(chassis: Chassis, rig: Rig, dt: float, gravity: float) -> Craft:
    flight = chassis.flight
    craft = Craft(has_assists=flight.assists, max_bank=flight.max_bank)
    top = top_speed_of(chassis)
    if chassis.wings:
        _fit_wings(craft, chassis, gravity)
    craft.propeller_thrust, craft.propeller_power = propeller_of(chassis)
    craft.propeller_in_water = not chassis.flies
    if chassis.hull:
        _fit_hull(craft, chassis, chassis.hull, rig, dt, gravity)
    if envelope := chassis.envelope:
        craft.climb_rate, craft.envelope_sink_rate = envelope.climb_rate, envelope.sink_rate
        craft.turn_rate = flight.turn_rate or _ENVELOPE_TURN_RATE
        craft.air_damping = _DRAG_SHARE * full_thrust(craft, top) / (rig.mass * top)
    if rotor := chassis.rotor:
        usual = _ROTOR_THRUST * rig.mass * gravity
        craft.rotor_thrust = usual if rotor.thrust is None else rotor.thrust
        craft.climb_rate, craft.rotor_sink_rate = rotor.climb_rate, rotor.sink_rate
        craft.turn_rate = flight.turn_rate or _ROTOR_TURN_RATE
        pull = 0.5 * full_thrust(craft, top) / rig.mass or ROTOR_TILT * gravity
        craft.air_damping = _DRAG_SHARE * pull / top
    craft.air_damping = min(craft.air_damping, 0.5 / dt)
    return craft


def top_speed_of(chassis: Chassis) -> float:
    """The speed that its propeller or rotor is sized for."""
    top = max(chassis.handling.max_speed, 1.0)
    return top if chassis.flies else _hull_speed(chassis, top)


def span_of(chassis: Chassis) -> float:
    """From tip to tip of its widest wing."""
    pairs = zip(chassis.wings, _wing_areas(chassis, STANDARD_GRAVITY), strict=True)
    return max(wing.span or sqrt(_ASPECT_RATIO * area) for wing, area in pairs)


def propeller_of(chassis: Chassis) -> tuple[float, float]:
    """The thrust at rest, and the power that becomes thrust at speed."""
    if chassis.rotor and not (chassis.wings or chassis.propeller):
        return 0.0, 0.0
    spec, top = chassis.propeller or PropellerSpec(), top_speed_of(chassis)
    thrust = chassis.body.mass * chassis.handling.acceleration
    thrust = thrust if spec.thrust is None else spec.thrust
    return thrust, thrust * top if spec.power is None else spec.power * spec.efficiency


def _hull_speed(chassis: Chassis, top: float) -> float:
    if chassis.hull and chassis.hull.max_speed:
        return chassis.hull.max_speed
    slow = _FROUDE * sqrt(STANDARD_GRAVITY * chassis.body.length)
    return min(slow, top) if drives_wheels(chassis) and not chassis.flies else top


def _wing_areas(chassis: Chassis, gravity: float) -> list[float]:
    share = chassis.body.mass * gravity / len(chassis.wings)
    return [wing.area or wing.usual_area(share, top_speed_of(chassis)) for wing in chassis.wings]


def _fit_wings(craft: Craft, chassis: Chassis, gravity: float) -> None:
    """Wings add up to one, whose coefficients are theirs weighted by area."""
    body, wings, top = chassis.body, chassis.wings, top_speed_of(chassis)
    weight = body.mass * gravity
    areas = _wing_areas(chassis, gravity)
    aspects = [
        wing.span * wing.span / area if wing.span else _ASPECT_RATIO
        for wing, area in zip(wings, areas, strict=True)
    ]
    craft.wing_area = fsum(areas)

    def mean(values: list[float]) -> float:
        return fsum(a * value for a, value in zip(areas, values, strict=True)) / craft.wing_area

    max_lift = mean([wing.max_lift for wing in wings])
    craft.wing_lift = mean([wing.lift for wing in wings])
    craft.wing_drag = mean([wing.drag for wing in wings])
    # Both are Prandtl's lifting-line results.
    slope = mean([tau * aspect / (aspect + 2) for aspect in aspects])
    craft.induced_drag = mean(
        [1 / (pi * wing.efficiency * aspect) for wing, aspect in zip(wings, aspects, strict=True)]
    )
    # However stubby, it stalls within an eighth of a turn.
    craft.lift_slope = max(slope, (max_lift - craft.wing_lift) / (pi / 4))
    craft.stall_angle = (max_lift - craft.wing_lift) / craft.lift_slope
    craft.stall_speed = sqrt(2 * weight / (AIR_DENSITY * craft.wing_area * max_lift))
    craft.ground_authority = min(sqrt(_LIGHT_PLANE_METRES / body.length), 1.0)
    craft.tail_length = body.length / 2
    craft.side_area = _SIDE_SHARE * body.length * body.height
    pace = min(craft.stall_speed / (_CRUISING_SHARE * top), _CRUISING_SHARE)
    craft.trim_angle = (max_lift * pace * pace - craft.wing_lift) / craft.lift_slope


def _fit_hull(
    craft: Craft, chassis: Chassis, hull: HullSpec, rig: Rig, dt: float, gravity: float
) -> None:
    body = chassis.body
    length, width = hull.length or body.length, hull.width or body.width
    x, z = craft.column_x, craft.column_z = _COLUMN_SHARE * width, _COLUMN_SHARE * length
    craft.column_height, craft.hull_length = hull.height or body.height, length
    # How much more easily the columns move the body than a push at its centre would.
    tall = rig.cog_height * rig.cog_height
    turning = z * z / min(rig.pitch_inertia, rig.yaw_inertia) + (x * x + tall) / rig.roll_inertia
    ease = 1.0 + rig.mass * turning
    # A hull that is too stiff for the step floats a few millimetres deeper.
    craft.draught = max(rig.mass / (WATER_DENSITY * length * width), ease * gravity * dt * dt)
    craft.column_lift = rig.mass * gravity / (4 * craft.draught)
    craft.most_damping = 0.7 / (ease * dt)
    craft.heave_damping = 2 * _HEAVE_DAMPING_RATIO * sqrt(gravity / craft.draught)
    craft.hull_speed = _hull_speed(chassis, max(chassis.handling.max_speed, 1.0))
    # One with no engine still drifts to a stop.
    craft.hull_drag = max(_DRAG_SHARE * full_thrust(craft, craft.hull_speed), 0.5 * rig.mass)
    craft.hull_cornering = gravity * min(_CORNERING, _CAPSIZE_SHARE * x / rig.cog_height)
