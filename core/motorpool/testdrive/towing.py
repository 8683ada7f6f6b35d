"""The tests of a trailer, behind a truck."""

from __future__ import annotations

from math import cos, hypot
from statistics import fmean
from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.rules.towing import way_of_towing
from motorpool.sim.maths.rotation import rotate
from motorpool.sim.maths.scalars import clamp
from motorpool.testdrive.driver import LONGEST_SECONDS, Driver
from motorpool.testdrive.manoeuvres import OVERTURNED, STOPPED, accelerate
from motorpool.testdrive.section import KMH, Section, angle, panel, seconds, speed

# So slowly that the tires hardly slip.
_TURNING_SPEED = 2.0
_STEERING_GAIN, _THROTTLE_GAIN, _THROTTLE_TRIM = 1.0, 0.5, 0.2
_RADIUS_TOLERANCE, _STEADY_ANGLE, _STEADY_SECONDS = 0.002, 2e-4, 3.0
_PUSH_SPEED, _SWAY_SECONDS = 1.0, 20.0
# Sway has died away once it stays under this share of its first swing.
_SETTLED_SHARE = 0.1


class Towing(NamedTuple):
    truck: str
    radius: float
    off_tracking: float | None
    top_speed: float
    top_speed_alone: float
    seconds_to_50_kmh: float | None
    seconds_to_50_kmh_alone: float | None
    sway: float
    sway_seconds: float | None
    overturned: bool


def tow(engine: Engine, kind: Kind, truck: Kind, radius: float) -> Section:
    if way_of_towing(truck, kind) != "trailer":
        raise MotorpoolError(
            f"A {truck.name} can't pull a trailer. Give --truck a road kind with `has_hook = true`."
        )
    alone = accelerate(solo := Driver(engine, truck, "truck_alone"))
    circle = Driver(engine, truck, "off_tracking")
    off_tracking = _off_tracking(circle, circle.hitch(kind), radius)
    run = Driver(engine, truck, "towing")
    trailer = run.hitch(kind)
    loaded, pulling = accelerate(run), run.samples
    sway, settled, overturned = _sway(run, trailer)
    swaying = [sample._replace(test="sway") for sample in run.samples]
    result = Towing(
        *(truck.name, radius, off_tracking, loaded.top_speed, alone.top_speed),
        *(loaded.seconds_to_50_kmh, alone.seconds_to_50_kmh, sway, settled, overturned),
    )
    panels = [
        panel("The truck alone", solo.samples, "time", "speed"),
        panel("With the trailer", pulling, "time", "speed"),
        panel("Slow turn", circle.samples, "distance", "hitch_angle"),
        panel("Sway at top speed", swaying, "time", "hitch_angle"),
    ]
    samples = solo.samples + circle.samples + pulling + swaying
    return Section(
        f"Behind the {truck.name}", {"towing": result}, _figures(result), panels, samples
    )


def _off_tracking(driver: Driver, trailer: Vehicle, radius: float) -> float | None:
    """How far inside the truck's rear axle the trailer's runs, in a slow and steady turn."""
    truck, steer, trim = driver.vehicle, 0.0, 0.0
    while driver.now.time < LONGEST_SECONDS:
        short, wide = _TURNING_SPEED - driver.now.speed, 1.0
        if driver.now.speed > STOPPED:
            wide = clamp(1.0 - radius / _axle_radius(truck, truck), -1.0, 1.0)
            steer = clamp(steer + _STEERING_GAIN * wide * max(steer, 0.05) * driver.dt, 0.0, 1.0)
        trim = clamp(trim + _THROTTLE_TRIM * short * driver.dt, 0.0, 1.0)
        driver.hold(steer, max(trim + _THROTTLE_GAIN * short, 0.0))
        angles = [sample.hitch_angle for sample in driver.last(_STEADY_SECONDS)]
        if abs(wide) < _RADIUS_TOLERANCE and max(angles) - min(angles) < _STEADY_ANGLE:
            assert trailer.kind.hitch is not None
            if abs(angles[-1]) > trailer.kind.hitch.max_angle - _RADIUS_TOLERANCE:
                return None  # It is folded against its stop, and dragged.
            return _axle_radius(truck, truck) - _axle_radius(trailer, truck)
    return None


def _axle_radius(vehicle: Vehicle, truck: Vehicle) -> float:
    """How far the middle of its unsteered axles is from the point that the truck turns about."""
    fixed = [axle.offset for axle in vehicle.kind.axles if not axle.steer_max]
    ahead = rotate(vehicle.rotation, (0.0, 0.0, fmean(fixed or [0.0])))
    rate = truck.yaw_rate or 1e-9
    x = truck.position.x + truck.velocity.z / rate - vehicle.position.x - ahead.x
    z = truck.position.z - truck.velocity.x / rate - vehicle.position.z - ahead.z
    return hypot(x, z)


def _sway(driver: Driver, trailer: Vehicle) -> tuple[float, float | None, bool]:
    """Push it sideways. Its widest swing, when that died away, and whether it turned over."""
    driver.start_the_clock()
    driver.push(trailer, _PUSH_SPEED)
    overturned = False
    while driver.now.time < _SWAY_SECONDS:
        driver.hold(0.0, 1.0)
        overturned |= rotate(trailer.rotation, (0.0, 1.0, 0.0)).y < cos(OVERTURNED)
    widest = max(abs(sample.hitch_angle) for sample in driver.samples)
    last = max(s.time for s in driver.samples if abs(s.hitch_angle) >= _SETTLED_SHARE * widest)
    settled = last < _SWAY_SECONDS - _STEADY_SECONDS and not overturned
    return widest, last if settled else None, overturned


def _figures(result: Towing) -> list[tuple[str, str]]:
    if result.top_speed < KMH:
        return [("It does not move.", "Check its axles, or name a stronger truck with --truck.")]
    tracking = "it did not hold the circle. Try a larger --radius."
    if result.off_tracking is not None:
        side = "inside" if result.off_tracking >= 0 else "outside"
        tracking = f"{abs(result.off_tracking):.2f} m {side} the truck's rear axle"
    sway = "it keeps swaying. Move its axles back, or lengthen its drawbar."
    if result.overturned:
        sway = "it turns over. Lower `cog_height`, or move its axles back."
    elif result.sway_seconds is not None:
        sway = f"{angle(result.sway)}, dying away in {seconds(result.sway_seconds)}"
    to_50, alone = seconds(result.seconds_to_50_kmh), seconds(result.seconds_to_50_kmh_alone)
    return [
        (f"Off-tracking, radius {result.radius:g} m", tracking),
        ("0 to 50 km/h", f"{to_50}; alone, {alone}"),
        ("Top speed", f"{speed(result.top_speed)}; alone, {speed(result.top_speed_alone)}"),
        ("Sway at top speed", sway),
    ]
