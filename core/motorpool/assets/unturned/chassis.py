"""Turns a vehicle asset into a `Kind`, filling in what only the Unity prefab knows."""

from __future__ import annotations

import math
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from motorpool.assets.engine_defaults import ENGINE_DEFAULTS, own_axles
from motorpool.assets.kind import MAX_SEATS, Kind
from motorpool.assets.unturned.values import Gears, PhysicsProfile, UnturnedValues, UnturnedWheel
from motorpool.assets.unturned.vehicles import VehicleKeys
from motorpool.sim.craft.specs import WingSpec
from motorpool.sim.dynamics.derived_defaults import STANDARD_GRAVITY
from motorpool.sim.dynamics.specs import MAX_GEARS, RPM, AidsSpec, Dynamics, EngineSpec, GearboxSpec
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.specs import Axle, BodySpec, Handling

SPEED_SCALE = 1.25
STEER_SCALE = 0.75
MAX_SPEED = 250.0
MAX_STEER_DEGREES = 75.0
MAX_WHEELS = 8
STOCK_BRAKE = 32.0
STOCK_LIFT = 5.0
WING_SCALE_RANGE = (0.7, 2.0)
# Stock prefabs weigh about 1 in Unity's units, while some mods give real kilograms.
LEAST_REAL_MASS = 50.0
MASS_RANGE = (20.0, 200_000.0)
FORCE_SCALE_RANGE = (0.25, 4.0)
WHEELBASE_SHARE = 0.62
TRACK_SHARE = 0.83
TRAIN_CARS = 3
# In rad/s. The asset's steering torque has no real unit, so it can't give this.
CRAWLER_PIVOT_RATE = 0.9
STEER_RATE_RANGE = (0.1, 1000.0)

_BIKE = {"seats": 2, "body": {"mass": 200.0, "length": 2.1, "width": 0.8, "height": 1.2}}
_LORRY = {"body": {"mass": 6000.0, "length": 7.0, "width": 2.4, "height": 2.8}}
_SIRENS = re.compile("police|ambulance|fire_?truck|swat", re.IGNORECASE)
_HOOK = re.compile(r"(?<![a-z])tow(?![a-z])|tow_?truck|skycrane", re.IGNORECASE)
# The wheels' true size is in the Unity bundle, so top speed may be out of reach on ours. The final
# drive then gives way, until top speed needs this share of the engine's.
_MOST_REVS = 0.95


def build_kind(keys: VehicleKeys, profile: PhysicsProfile | None, **identity: Any) -> Kind:
    """`identity` holds the name, and the display name, GUID and legacy id where there are any."""
    values = replace(keys.values, profile=profile)
    tuning = profile or PhysicsProfile()
    engine = keys.fields["engine"]
    wheels = _fitted_wheels(values.wheels, tuning) if engine == "car" else []
    shape = _BIKE if len(wheels) == 2 else _LORRY if len(wheels) > 4 else {}
    stock = msgspec.convert({**ENGINE_DEFAULTS[engine], **shape, **identity}, Kind)
    handling = _handling(stock, values, tuning)
    if engine == "car" and any(wheel.crawler for wheel in values.wheels):
        handling = _with_tracks(handling, wheels, keys.crawler_speed_scale)
    gunners = max((seat + 1 for seat, _ in keys.fields["turrets"]), default=0)
    carjack = _product(values.carjack_force_multiplier, tuning.carjack_force_multiplier)
    rail = stock.rail
    if engine == "train" and (values.train_car_length or 0.0) >= 1.0:
        rail = replace(rail, cars=TRAIN_CARS, car_length=min(values.train_car_length or 0.0, 100.0))
    axles = _axles(wheels, keys.steering_multipliers, stock.body, handling.steer_at_rest)
    mass = _mass(stock.body, tuning)
    if engine == "plane":
        stock = replace(stock, wings=(_wing(mass, handling.max_speed, values.lift),))
    if values.gears and axles:
        geared = _geared_dynamics(values.gears, handling.max_speed, axles[0].wheel_radius)
        stock = replace(stock, model="dynamics", dynamics=geared)
    return replace(
        stock,
        **keys.fields,
        seats=min(max(stock.seats, gunners), MAX_SEATS),
        carjack_multiplier=clamp(carjack, 0.0, 1000.0),
        has_sirens=bool(_SIRENS.search(stock.name)),
        has_hook=bool(_HOOK.search(stock.name)),
        body=replace(stock.body, mass=mass),
        handling=handling,
        axles=own_axles(stock) or axles,
        rail=rail,
        unturned=values,
    )


def _handling(stock: Kind, values: UnturnedValues, profile: PhysicsProfile) -> Handling:
    speed = (values.speed_max or 0.0) * (1.0 if stock.model == "rail" else SPEED_SCALE)
    at_rest = values.steering_angle_max
    if at_rest is None:
        at_rest = (values.steer_max or 0.0) * STEER_SCALE
    factor = values.steering_angle_fullspeed_factor
    at_speed = (values.steer_min or 0.0) if factor is None else factor * at_rest
    thrust = _product(values.engine_force_multiplier, profile.motor_torque_multiplier)
    brake = _product((values.brake or STOCK_BRAKE) / STOCK_BRAKE, profile.brake_torque_multiplier)
    steer_rate = stock.handling.steer_rate
    if values.steering_angle_turn_speed is not None and at_rest > 0.0:
        steer_rate = clamp(values.steering_angle_turn_speed / at_rest, *STEER_RATE_RANGE)
    return replace(
        stock.handling,
        steer_rate=steer_rate,
        max_speed=clamp(speed, 0.0, MAX_SPEED),
        max_reverse_speed=min(abs(values.speed_min or 0.0), MAX_SPEED),
        steer_at_rest=math.radians(clamp(at_rest, 0.0, MAX_STEER_DEGREES)),
        steer_at_max_speed=math.radians(clamp(at_speed, 0.0, MAX_STEER_DEGREES)),
        acceleration=stock.handling.acceleration * clamp(thrust, *FORCE_SCALE_RANGE),
        braking=stock.handling.braking * clamp(brake, *FORCE_SCALE_RANGE),
    )


def _wing(mass: float, max_speed: float, lift: float | None) -> WingSpec:
    """`Lift` has no real unit, so it scales the wing that the stock planes' value stands for."""
    area = WingSpec().usual_area(mass * STANDARD_GRAVITY, max_speed)
    share = clamp((lift or STOCK_LIFT) / STOCK_LIFT, *WING_SCALE_RANGE)
    return WingSpec(area=clamp(area * share, 0.01, 1e5))


def _with_tracks(handling: Handling, wheels: list[UnturnedWheel], speed_scale: float) -> Handling:
    """A half-track keeps its steered wheels too."""
    if not any(wheel.steered for wheel in wheels):
        handling = replace(handling, steer_at_rest=0.0, steer_at_max_speed=0.0)
    return replace(
        handling,
        skid_steering=True,
        pivot_rate=CRAWLER_PIVOT_RATE,
        pivot_share_at_max_speed=clamp(speed_scale, 0.0, FORCE_SCALE_RANGE[1]),
    )


def _geared_dynamics(gears: Gears, max_speed: float, wheel_radius: float) -> Dynamics:
    """The asset's ratios, engine speeds and shifts. Its torque has no real unit, and is unused."""
    ratios = sorted((_ratio(ratio) for ratio in gears.forward_ratios[:MAX_GEARS]), reverse=True)
    limiter = clamp(gears.max_rpm, 100.0, 100_000.0)
    idle = clamp(gears.idle_rpm, 0.1 * limiter, 0.5 * limiter)
    up = clamp(gears.shift_up_rpm, 1.2 * idle, _MOST_REVS * limiter)
    reach = _MOST_REVS * limiter * RPM * wheel_radius / ratios[-1]
    return Dynamics(
        final_drive=clamp(reach / max(max_speed, 1.0), 0.01, 1.0),
        idle_burn=1.0,  # The game burns fuel at one rate.
        ackermann=1.0,
        engine=EngineSpec(idle_rpm=idle, limiter_rpm=limiter),
        gearbox=GearboxSpec(
            ratios=tuple(ratios),
            reverse_ratio=_ratio(gears.reverse_ratio),
            shift_up_rpm=up,
            shift_down_rpm=clamp(gears.shift_down_rpm, idle, 0.9 * up),
            shift_seconds=clamp(gears.shift_duration, 0.0, 60.0),
            shift_interval=clamp(gears.shift_interval, 0.0, 60.0),
        ),
        aids=AidsSpec(steering=True, stability_control=True),
    )


def _ratio(ratio: float) -> float:
    return clamp(abs(ratio), 0.01, 1000.0)


def _mass(stock: BodySpec, profile: PhysicsProfile) -> float:
    if profile.root_mass is None:
        return clamp(_product(stock.mass, profile.root_mass_multiplier), *MASS_RANGE)
    unit = 1.0 if profile.root_mass >= LEAST_REAL_MASS else stock.mass
    return clamp(profile.root_mass * unit, *MASS_RANGE)


def _fitted_wheels(
    listed: tuple[UnturnedWheel, ...], profile: PhysicsProfile
) -> list[UnturnedWheel]:
    wheels = list(listed[:MAX_WHEELS])
    if len(wheels) == 2 and all(wheel.crawler for wheel in wheels):
        wheels *= 2  # Two tracks lie side by side, and make no bike.
    if len(wheels) < 2:
        wheels = [UnturnedWheel(steered=index < 2, powered=index >= 2) for index in range(4)]
    if profile.wheel_drive_model is None:
        return wheels
    return [
        replace(wheel, powered=profile.wheel_drive_model in ("all", "rear" if i > 1 else "front"))
        for i, wheel in enumerate(wheels)
    ]


def _axles(
    wheels: list[UnturnedWheel], multipliers: tuple[float, ...], body: BodySpec, steer: float
) -> tuple[Axle, ...]:
    """Pair the wheels off from the front. Two make a bike, and an odd one goes at the front."""
    singles = 2 if len(wheels) == 2 else len(wheels) % 2
    groups = [[wheel] for wheel in wheels[:singles]]
    groups += [wheels[index : index + 2] for index in range(singles, len(wheels), 2)]
    none_steered = not any(wheel.steered for wheel in wheels)
    none_powered = not any(wheel.powered for wheel in wheels)
    axles = []
    left_to_pair = iter(multipliers)
    for index, group in enumerate(groups):
        offset = body.length * WHEELBASE_SHARE * (0.5 - index / (len(groups) - 1))
        steered = index == 0 if none_steered else any(wheel.steered for wheel in group)
        # The axle's place, which is a guess, decides the sign.
        lock = steer * max([abs(next(left_to_pair, 1.0)) for _ in group])
        lock = min(lock, math.radians(MAX_STEER_DEGREES))
        axles.append(
            Axle(
                offset=offset,
                track=body.width * TRACK_SHARE if len(group) == 2 else 0.0,
                # Behind the centre, wheels turn the other way to turn the vehicle the same way.
                steer_max=(lock if offset >= 0 else -lock) if steered else 0.0,
                driven=none_powered or any(wheel.powered for wheel in group),
            )
        )
    return tuple(axles)


def _product(*factors: float | None) -> float:
    return math.prod((factor for factor in factors if factor is not None), start=1.0)
