"""Works out the figures that a kind leaves out, from its mass, wheels and `[handling]`."""

from __future__ import annotations

from typing import NamedTuple

from motorpool.sim.dynamics.specs import RPM
from motorpool.sim.specs import Chassis, drives_wheels, is_craft

_GEARS = (3.6, 2.3, 1.65, 1.25, 1.0)
# Half of air's density, times a car's drag coefficient and the share of its box that it fills.
_DRAG_PER_AREA = 0.5 * 1.2 * 0.33 * 0.85
# At top speed the engine turns at this share of its limit, with this much torque in hand.
_CRUISING_SHARE, _RESERVE = 0.88, 1.4
_MOTOR_CORNER = 0.4
STANDARD_GRAVITY = 9.81


class Sizing(NamedTuple):
    """`torque` and `power` are those of one source that drives the whole vehicle."""

    ratios: tuple[float, ...]
    final_drive: float
    torque: float
    power: float
    max_speed: float


def drag_of(chassis: Chassis) -> float:
    stated = chassis.dynamics.drag
    if stated is None and (chassis.flies or (is_craft(chassis) and not drives_wheels(chassis))):
        return 0.0  # Its hull, wings, rotor or envelope have their own.
    return _DRAG_PER_AREA * chassis.body.width * chassis.body.height if stated is None else stated


def sizing_of(chassis: Chassis) -> Sizing:
    """Gear for `max_speed` in top gear, and find the torque for `acceleration` in first."""
    spec, mass = chassis.dynamics, chassis.body.mass
    radii = [axle.wheel_radius for axle in chassis.axles if axle.driven]
    radius = max(radii or [axle.wheel_radius for axle in chassis.axles] or [1.0])
    top = min(max(chassis.handling.max_speed, 1.0), 500.0)
    limit = RPM * (spec.motor.max_rpm if spec.motor else spec.engine.rpm_range[1])
    ratios = spec.gearbox.ratios or ((1.0,) if spec.motor else _GEARS)
    final_drive = spec.final_drive or _CRUISING_SHARE * limit * radius / (top * ratios[-1])
    rolling = spec.tire.rolling_resistance * mass * STANDARD_GRAVITY
    cruising = _RESERVE * (drag_of(chassis) * top * top + rolling)
    force = max(mass * chassis.handling.acceleration / ratios[0], cruising / ratios[-1], 1e-3)
    torque = force * radius / final_drive
    power = max(_MOTOR_CORNER * torque * limit, cruising * top)
    return Sizing(ratios, final_drive, torque, power, limit)
