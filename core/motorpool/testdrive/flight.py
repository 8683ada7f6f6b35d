"""The tests of a kind with wings. Each figure comes from its motion, as in a flight test."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import degrees, hypot, sqrt
from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.testdrive.driver import Driver, Place, Sample
from motorpool.testdrive.manoeuvres import STOPPED, turn
from motorpool.testdrive.plot import PlotPanel
from motorpool.testdrive.section import KMH, Section, angle, panel, speed

_CLEAR_METRES = 15.0
# The stick comes fully back in this time.
_STALL_SECONDS = 60.0
# Flight is level if it sinks by less than this share of its speed.
_LEVEL_SLOPE = 0.005


class Flight(NamedTuple):
    take_off_run: float | None = None
    take_off_speed: float | None = None
    water_take_off_run: float | None = None
    stall_speed: float | None = None
    best_climb: float | None = None
    best_climb_speed: float | None = None
    glide_ratio: float | None = None
    glide_speed: float | None = None
    top_speed: float | None = None
    turn_radius: float | None = None
    turn_rate: float | None = None
    bank: float | None = None


class _Forces(NamedTuple):
    """All but its weight, as shares of its weight: across the path, and along it."""

    speed: float
    lift: float
    push: float


def fly(engine: Engine, kind: Kind) -> Section:
    drivers: list[Driver] = []

    def start(test: str, place: Place = "air") -> Driver:
        drivers.append(Driver(engine, kind, test, place))
        return drivers[-1]

    level = start("level_flight")
    level.settle(drive=1.0)
    is_level = level.mean("climb") > -_LEVEL_SLOPE * level.mean("speed")
    flight = Flight(top_speed=level.mean("speed") if is_level else None)
    panels = [panel("Level flight", level.samples, "time", "speed")]
    if is_level and (circle := turn(start("turn"))):
        flight = flight._replace(turn_radius=circle.radius, turn_rate=circle.rate, bank=circle.roll)
    # A rotor or an envelope takes off, climbs and comes down in its own way.
    if not (kind.rotor or kind.envelope):
        run, leaving = _take_off(runway := start("take_off", "land"))
        climbs, glides = _climbs(start("climb")), _glides(start("glide"))
        climb_speed, climb = max(climbs, key=lambda point: point[1], default=(None, None))
        glide_speed, glide = max(glides, key=lambda point: point[1], default=(None, None))
        flight = flight._replace(
            take_off_run=run,
            take_off_speed=leaving,
            water_take_off_run=_take_off(start("water_take_off", "water"))[0]
            if kind.hull
            else None,
            stall_speed=_stall_speed(start("stall")),
            best_climb=climb,
            best_climb_speed=climb_speed,
            glide_ratio=glide,
            glide_speed=glide_speed,
        )
        panels += [
            panel("Take-off", runway.samples, "distance", "height"),
            PlotPanel("Climb at full power", "km/h", "m/s", [(v / KMH, y) for v, y in climbs]),
            PlotPanel("Glide", "km/h", "glide ratio", [(v / KMH, y) for v, y in glides]),
        ]
    samples = [sample for driver in drivers for sample in driver.samples]
    return Section("On its wings", {"flight": flight}, _figures(kind, flight), panels, samples)


def _take_off(driver: Driver) -> tuple[float | None, float | None]:
    """Full throttle and pitch. The distance and speed at which it last touched, if it got clear."""
    touched = driver.now

    def is_clear() -> bool:
        nonlocal touched
        if not driver.vehicle.motion.airborne:
            touched = driver.now
        return driver.now.height > _CLEAR_METRES

    if not driver.hold_until(is_clear, drive=1.0, pitch=1.0):
        return None, None
    return touched.distance, touched.speed


def _climbs(driver: Driver) -> list[tuple[float, float]]:
    """The rate of climb that its spare power gives at each speed, as a full climb slows it."""
    driver.settle(drive=1.0)
    driver.start_the_clock()
    driver.settle(drive=1.0, pitch=1.0)
    return [(each.speed, each.speed * each.push) for each in _forces(driver)]


def _glides(driver: Driver) -> list[tuple[float, float]]:
    """Lift over drag at each speed, as it slows with its engine off and settles into a glide."""
    driver.stop_engine()
    driver.hold_for(1.0)
    driver.start_the_clock()
    driver.settle()
    return [(each.speed, -each.lift / each.push) for each in _forces(driver) if each.push < 0]


def _stall_speed(driver: Driver) -> float | None:
    """The least speed at which the wing can carry the weight, as the stick comes slowly back."""
    driver.stop_engine()
    driver.set_assists(False)  # They would keep it from stalling.
    while (pitch := driver.now.time / _STALL_SECONDS) < 1.0:
        driver.hold(0.0, 0.0, pitch=pitch)
    speeds = (each.speed / sqrt(each.lift) for each in _forces(driver) if each.lift > 0)
    return min(speeds, default=None)


def _forces(driver: Driver) -> Iterator[_Forces]:
    for before, after in pairwise(driver.samples):
        ahead, up = (before.speed + after.speed) / 2, (before.climb + after.climb) / 2
        if _is_upright(before, after) and (airspeed := hypot(ahead, up)) > STOPPED:
            forward = after.acceleration / driver.gravity
            upward = 1 + (after.climb - before.climb) / driver.dt / driver.gravity
            across, along = upward * ahead - forward * up, forward * ahead + upward * up
            yield _Forces(airspeed, across / airspeed, along / airspeed)


def _is_upright(*samples: Sample) -> bool:
    """Whether it flies nose first. At the top of a loop, its level speed says too little."""
    return all(abs(each.sideslip) < 1 and each.speed > abs(each.climb) / 4 for each in samples)


def _figures(kind: Kind, flight: Flight) -> list[tuple[str, str]]:
    def run(metres: float | None) -> str:
        return "it does not take off" if metres is None else f"{metres:.0f} m"

    figures = []
    if not (kind.rotor or kind.envelope):
        leaving = f", leaving at {speed(flight.take_off_speed)}" if flight.take_off_speed else ""
        figures.append(("Take-off run", run(flight.take_off_run) + leaving))
        if kind.hull:
            figures.append(("Take-off run on water", run(flight.water_take_off_run)))
        climb, glide = "it does not climb", "it does not glide"
        if flight.best_climb is not None and flight.best_climb > 0:
            climb = f"{flight.best_climb:.1f} m/s at {speed(flight.best_climb_speed)}"
        if flight.glide_ratio is not None:
            glide = f"{flight.glide_ratio:.1f} to 1 at {speed(flight.glide_speed)}"
        stall = speed(flight.stall_speed, "its wings give no lift")
        figures += [("Stall speed", stall), ("Best climb", climb), ("Glide ratio", glide)]
    advice = "it can't hold its height. Give it more wing area, power or `max_speed`."
    figures.append(("Top speed", speed(flight.top_speed, advice)))
    if flight.turn_rate is not None and flight.bank is not None:
        rate = f"{degrees(flight.turn_rate):.1f} degrees a second, banked {angle(flight.bank)}"
        figures.append(("Turn at full throttle", f"radius {flight.turn_radius:.0f} m, {rate}"))
    return figures
