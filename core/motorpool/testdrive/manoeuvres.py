"""The tests that most kinds share. A figure that was never reached is None."""

from __future__ import annotations

from itertools import pairwise
from math import sqrt
from statistics import fmean
from typing import Literal, NamedTuple

from motorpool.sim.maths.scalars import clamp
from motorpool.testdrive.driver import LONGEST_SECONDS, Driver, Sample
from motorpool.testdrive.section import KMH

STOPPED = 0.2
# It has reached its top speed when it gains less than this in so many seconds.
_LEAST_GAIN, _GAIN_SECONDS = 0.05, 3.0
_BRAKING_SHARE_OF_TOP = 0.9
# On the pad, the aim rises by this many m/s² of cornering a second.
_CORNERING_RAMP = 0.15
_STEERING_GAIN, _THROTTLE_GAIN, _THROTTLE_TRIM = 2.0, 0.5, 0.2
_RADIUS_TOLERANCE, _STEADY_SECONDS, _LOST_SECONDS = 0.05, 1.0, 8.0
_SPUN, OVERTURNED, _FALLEN_BEHIND = 0.5, 1.2, 5.0
_LEAST_TURN_RATE = 1e-3

Limit = Literal["understeer", "oversteer", "rollover", "traction", "power"]


class Acceleration(NamedTuple):
    top_speed: float
    seconds_to_50_kmh: float | None
    seconds_to_100_kmh: float | None
    seconds_to_400_m: float | None


class Braking(NamedTuple):
    from_speed: float
    distance: float | None
    deceleration: float | None


class SkidPad(NamedTuple):
    radius: float
    lateral_acceleration: float | None
    speed: float | None
    limit: Limit


class Turn(NamedTuple):
    speed: float
    radius: float
    rate: float
    roll: float
    """Positive when it leans into the turn."""


def accelerate(driver: Driver) -> Acceleration:
    """Full throttle from rest, until it gains no more speed."""

    def is_done() -> bool:
        gaining = driver.now.speed - driver.last(_GAIN_SECONDS)[0].speed > _LEAST_GAIN
        far_enough = driver.now.distance >= 400 or driver.now.speed < STOPPED
        return driver.now.time > _GAIN_SECONDS and far_enough and not gaining

    while driver.now.time < LONGEST_SECONDS and not is_done():
        driver.hold(0.0, 1.0)
    samples = driver.samples
    return Acceleration(
        max(sample.speed for sample in samples),
        _time_to(samples, "speed", 50 * KMH),
        _time_to(samples, "speed", 100 * KMH),
        _time_to(samples, "distance", 400.0),
    )


def brake(driver: Driver, top_speed: float) -> Braking:
    """Full brakes from 100 km/h, or from a little under its top speed."""
    start = min(100 * KMH, _BRAKING_SHARE_OF_TOP * top_speed)
    while driver.now.speed < start and driver.now.time < LONGEST_SECONDS:
        driver.hold(0.0, 1.0)
    driver.start_the_clock()
    speed = driver.now.speed
    # Held any longer, the brake would become reverse.
    while driver.vehicle.forward_speed > STOPPED and driver.now.time < LONGEST_SECONDS:
        driver.hold(0.0, -1.0)
    if driver.vehicle.forward_speed > STOPPED or not driver.now.distance:
        return Braking(speed, None, None)
    deceleration = speed * speed / (2 * driver.now.distance)
    # A tick overshoots the speed a little, so the distance is scaled back to it.
    return Braking(start, start * start / (2 * deceleration), deceleration)


def circle(driver: Driver, radius: float) -> SkidPad:
    """Hold a circle at a slowly rising speed, and find the most cornering that was steady."""
    steer = trim = held_at = 0.0
    best: tuple[float, float] | None = None
    limit: Limit | None = None
    while limit is None:
        now = driver.now
        wanted = sqrt(_CORNERING_RAMP * (now.time + 1.0) * radius)
        if now.speed > STOPPED:
            wide = clamp(1.0 - now.yaw_rate * radius / now.speed, -1.0, 1.0)
            # In proportion to the steer, so that it suits any lock, wheelbase and radius.
            steer = clamp(steer + _STEERING_GAIN * wide * max(steer, 0.05) * driver.dt, 0.0, 1.0)
        trim = clamp(trim + _THROTTLE_TRIM * (wanted - now.speed) * driver.dt, 0.0, 1.0)
        driver.hold(steer, max(trim + _THROTTLE_GAIN * (wanted - now.speed), 0.0))
        if steady := _steady(driver.last(_STEADY_SECONDS), radius):
            best, held_at = max(best or steady, steady), now.time
        patience = _LOST_SECONDS if best else 2 * _LOST_SECONDS
        limit = _limit(driver, wanted, lost=now.time - held_at > patience)
    lateral, speed = best or (None, None)
    return SkidPad(radius, lateral, speed, limit)


def turn(driver: Driver, throttle: float = 1.0) -> Turn | None:
    """Full steer, until the turn is steady."""
    driver.settle(1.0, throttle)
    speed, lateral = driver.mean("speed"), abs(driver.mean("lateral_acceleration"))
    if speed < STOPPED or lateral < _LEAST_TURN_RATE * speed:
        return None
    return Turn(speed, speed * speed / lateral, lateral / speed, driver.mean("roll"))


def _steady(samples: list[Sample], radius: float) -> tuple[float, float] | None:
    """The mean cornering and speed, if it kept to the circle."""
    lateral, speed = fmean(s.lateral_acceleration for s in samples), fmean(s.speed for s in samples)
    on_circle = abs(lateral * radius - speed * speed) < _RADIUS_TOLERANCE * speed * speed
    return (lateral, speed) if on_circle and speed > STOPPED else None


def _limit(driver: Driver, wanted: float, *, lost: bool) -> Limit | None:
    now, dynamics = driver.now, driver.vehicle.dynamics
    if abs(now.roll) > OVERTURNED:
        return "rollover"
    if now.sideslip < -_SPUN and now.speed > _FALLEN_BEHIND:
        return "oversteer"
    if lost and now.speed > STOPPED:
        return "understeer" if now.steer == 1.0 else "oversteer"
    if wanted - now.speed > _FALLEN_BEHIND or now.time > LONGEST_SECONDS:
        spinning = dynamics is not None and dynamics.data["vehicle", "tcs_engaged"]
        return "understeer" if now.steer == 1.0 else "traction" if spinning else "power"
    return None


def _time_to(samples: list[Sample], field: str, value: float) -> float | None:
    for before, after in pairwise(samples):
        low, high = getattr(before, field), getattr(after, field)
        if low < value <= high:
            return float(before.time + (after.time - before.time) * (value - low) / (high - low))
    return None
