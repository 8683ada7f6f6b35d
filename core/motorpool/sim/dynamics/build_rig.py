"""Turns a chassis into the records of a rig and its wheels, standing at rest."""

from __future__ import annotations

from math import fsum, tau

from motorpool.sim.bodies.chassis_params import wheel_sides, yaw_inertia_of
from motorpool.sim.dynamics.derived_defaults import drag_of
from motorpool.sim.dynamics.part_records import DRIVE, WheelRecord
from motorpool.sim.dynamics.specs import TireSpec
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.specs import Axle, Chassis, drives_wheels, is_craft

# Mass is gathered toward the middle, so a car turns more easily than a solid box would.
_BOX_SHARE = 0.8
_WHEEL_MASS_SHARE = 0.04
_LEAST_LOAD_SHARE = 0.05
# Brake torques, as shares of the torque that would slow it at 1 g.
_BRAKES, _HANDBRAKE = 1.5, 1.0
# The floor's ends rise by this much for each metre that they overhang the wheels.
_APPROACH_SLOPE = 0.4
_STEERING_AID_GRIP = 1.25
# An aircraft is tall and stands on three wheels, so it may taxi at only this share of gravity.
_TAXI_CORNERING = 0.3
# A boat slides on this share of the friction of a dry body, and so can back off a shore.
_WET_KEEL = 0.5
# A step diverges where `spring * dt² + 2 * damper * dt` passes four times the mass that it moves.
_STIFFEST = 3.0
# The most of a slip that the treads may cancel in one step, and how fast they take up force.
_FIRMEST_TREAD, _TREAD_RELAXATION = 1.6, 0.25


def fit(chassis: Chassis, dt: float, gravity: float) -> tuple[Rig, list[WheelRecord]]:
    rig = _rig(chassis, gravity)
    set_substeps(rig, chassis.dynamics.substeps, dt)
    places = [(chassis.axles[number], side) for number, side in wheel_sides(chassis)]
    offsets = [axle.offset for axle, _ in places]
    shares = _load_shares(offsets)
    if chassis.hitch and places and max(offsets) <= 0.0:
        # The hitch bears a share too.
        shares = _load_shares([*offsets, chassis.hitch.reach(chassis.body)])[:-1]
    wheels = [
        _wheel(chassis, axle, side, share * rig.mass, gravity)
        for (axle, side), share in zip(places, shares, strict=True)
    ]
    for index, (wheel, (_, side)) in enumerate(zip(wheels, places, strict=True)):
        wheel.partner, wheel.arm_y = index - side, -rig.cog_height
    _fit_brakes(chassis, wheels)
    _fit_treads(rig, wheels, shares, chassis.dynamics.tire_impulse_ratio / dt)
    _settle_struts(rig, wheels, chassis.dynamics.suspension.bump_travel, dt)
    return rig, wheels


def set_substeps(rig: Rig, count: int, dt: float) -> None:
    rig.substeps, rig.pass_seconds = count, dt / count
    rig.tire_relaxation = _TREAD_RELAXATION / count


def fit_tire(wheel: WheelRecord, tire: TireSpec) -> None:
    """Give a wheel this friction curve. A slip-angle tire keeps its cornering stiffness."""
    if wheel.slip_per_speed:
        wheel.slip_per_speed *= wheel.adherent_slip / wheel.adherent_friction
        wheel.slip_per_speed *= tire.adherent_friction / tire.adherent_slip
    for name in tire.__struct_fields__:
        if name in WheelRecord.__annotations__:
            setattr(wheel, name, getattr(tire, name))


def _rig(chassis: Chassis, gravity: float) -> Rig:
    body, spec, axles = chassis.body, chassis.dynamics, chassis.axles
    offsets = [axle.offset for axle in axles] or [0.0]
    fixed = [axle.offset for axle in axles if not axle.steer_max] or offsets
    overhang = body.length / 2 - min(max(offsets), -min(offsets))
    clearance = max(_APPROACH_SLOPE * overhang, spec.suspension.bump_travel) if axles else 0.0
    box, tall = _BOX_SHARE * body.mass / 12, body.height * body.height
    lock = max((abs(axle.steer_max) for axle in axles), default=0.0)
    cornering = _STEERING_AID_GRIP * spec.tire.peak_friction if spec.aids.steering else 0.0
    # A craft's engine burns at one rate, unless it drives wheels too.
    propelled = is_craft(chassis) and not drives_wheels(chassis)
    if propelled and chassis.flies:
        cornering = _TAXI_CORNERING
    return Rig(
        wheel_count=chassis.wheel_count,
        mass=body.mass,
        yaw_inertia=yaw_inertia_of(body),
        pitch_inertia=body.pitch_inertia or box * (body.length * body.length + tall),
        roll_inertia=body.roll_inertia or box * (body.width * body.width + tall),
        cog_height=body.cog_height,
        clearance=min(clearance, body.height / 2),
        drag=drag_of(chassis),
        downforce=spec.downforce,
        body_friction=spec.body_friction * (_WET_KEEL if propelled and not chassis.flies else 1.0),
        load_burn=0.0 if propelled else 1.0 - spec.idle_burn,
        damper_limit=body.mass * gravity * spec.suspension.damper_limit,
        wheelbase=max(offsets) - min(offsets),
        pivot_z=fsum(fixed) / len(fixed),
        ackermann=spec.ackermann,
        steer_lock=lock,
        steering_grip=cornering * gravity if lock > 0.0 else 0.0,
        side_deflection_rate=spec.tire_side_deflection_rate or 0.0,
        sleep_velocity=spec.wheel_sleep_velocity,
        impact_threshold=spec.impacts.threshold,
        impact_min_speed=spec.impacts.min_speed,
        impact_interval=spec.impacts.interval,
        impact_interval_random=spec.impacts.interval_random,
        balances=bool(axles) and not any(axle.track for axle in axles),
        advanced_damper=spec.suspension.advanced_damper,
        contact_angle_matters=spec.contact_angle_affects_tire_force,
        relaxed_sleep=spec.sleep_criteria == "relaxed",
        auto_hold=spec.brakes.auto_hold,
        has_abs=spec.aids.abs,
        has_traction_control=spec.aids.traction_control,
        has_stability_control=spec.aids.stability_control,
        gear_mode=DRIVE,
        traction_limit=1.0,
        grounded_wheels=chassis.wheel_count,
        resync=True,
        parked=True,
    )


def _load_shares(offsets: list[float]) -> list[float]:
    """The most even shares of the weight that balance about the centre of mass."""
    count = len(offsets)
    mean = fsum(offsets) / (count or 1)
    spread = fsum((offset - mean) * (offset - mean) for offset in offsets)
    tilt = mean / spread if spread > 1e-9 else 0.0
    shares = [max(1 / count - tilt * (z - mean), _LEAST_LOAD_SHARE / count) for z in offsets]
    return [share / fsum(shares) for share in shares]


def _wheel(chassis: Chassis, axle: Axle, side: int, mass: float, gravity: float) -> WheelRecord:
    """`mass` is what this wheel carries at rest."""
    struts, tire = chassis.dynamics.suspension, axle.tire or chassis.dynamics.tire
    pulse, radius = tau * struts.frequency, axle.wheel_radius
    spring = axle.spring or mass * pulse * pulse
    bar = struts.anti_roll_share * spring if side else 0.0
    if side and axle.anti_roll is not None:
        bar = axle.anti_roll / max(axle.track * axle.track, 1e-6)
    if tire.vertical_rate:
        # The tire is a second spring, under the strut in bounce and under strut and bar in roll.
        rolling = 1 / (1 / (spring + 2 * bar) + 1 / tire.vertical_rate)
        spring = 1 / (1 / spring + 1 / tire.vertical_rate)
        bar = (rolling - spring) / 2
    wheel = WheelRecord(
        x=side * axle.track / 2,
        z=axle.offset,
        arm_x=side * axle.track / 2,
        arm_z=axle.offset,
        hub_height=radius,
        radius=radius,
        full_radius=radius,
        inertia=axle.wheel_inertia or _WHEEL_MASS_SHARE * mass * radius * radius,
        spring=spring,
        damper=2 * struts.damping_ratio * mass * pulse if axle.damper is None else axle.damper,
        anti_roll=bar,
        static_load=mass * gravity,
        load=mass * gravity,
        steer_max=axle.steer_max,
        friction_multiplier=1.0,
        flat_grip=chassis.handling.flat_tire_grip,
        ground_grip=1.0,
        curve_scale=1.0,
        normal_y=1.0,
        ahead_z=1.0,
        intact=True,
        grounded=True,
    )
    fit_tire(wheel, tire)
    if axle.cornering_stiffness:
        stiffness = axle.cornering_stiffness / (2 if side else 1)
        wheel.slip_per_speed = tire.adherent_friction * wheel.load / tire.adherent_slip / stiffness
    return wheel


def _fit_brakes(chassis: Chassis, wheels: list[WheelRecord]) -> None:
    brakes = chassis.dynamics.brakes
    stopping = fsum(wheel.static_load * wheel.radius for wheel in wheels)
    service = _BRAKES * stopping if brakes.torque is None else brakes.torque
    hand = _HANDBRAKE * stopping if brakes.handbrake_torque is None else brakes.handbrake_torque
    front = [wheel for wheel in wheels if wheel.z > 0.0] or wheels
    rear = [wheel for wheel in wheels if wheel.z <= 0.0] or wheels
    for wheel in front:
        wheel.max_brake += service * brakes.bias / len(front)
    for wheel in rear:
        wheel.max_brake += service * (1.0 - brakes.bias) / len(rear)
        wheel.max_handbrake = hand / len(rear)


def _fit_treads(rig: Rig, wheels: list[WheelRecord], shares: list[float], rate: float) -> None:
    """Make the treads as firm as the body's lightest way of moving allows."""
    pairs = list(zip(wheels, shares, strict=True))
    tall = rig.cog_height * rig.cog_height
    wide = 2 * fsum(share * wheel.x * wheel.x for wheel, share in pairs) / rig.yaw_inertia
    long = 2 * fsum(share * wheel.z * wheel.z for wheel, share in pairs) / rig.yaw_inertia
    ease_ahead = max(1 / rig.mass + tall / rig.pitch_inertia, wide)
    ease_side = max(1 / rig.mass + tall / rig.roll_inertia, long)
    for wheel, share in pairs:
        wheel.tread_damping = _FIRMEST_TREAD * rate * share / ease_ahead
        wheel.sidewall_damping = _FIRMEST_TREAD * rate * share / ease_side


def _settle_struts(rig: Rig, wheels: list[WheelRecord], bump_travel: float, dt: float) -> None:
    """Soften struts that are too stiff for the step, and preload them to stand at ride height."""
    bounce = roll = 0.0
    for wheel in wheels:
        stiffness = wheel.spring * dt * dt + 2 * wheel.damper * dt
        bounce += stiffness * (1 / rig.mass + wheel.z * wheel.z / rig.pitch_inertia)
        roll += (stiffness + 2 * wheel.anti_roll * dt * dt) * wheel.x * wheel.x / rig.roll_inertia
    softer = _STIFFEST / max(bounce, 2 * roll, _STIFFEST)
    for wheel in wheels:
        wheel.spring *= softer
        wheel.damper *= softer
        wheel.anti_roll *= softer
        wheel.sag = wheel.depth = wheel.last_depth = wheel.static_load / wheel.spring
        wheel.travel = wheel.sag + bump_travel
