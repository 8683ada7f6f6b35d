"""The tests of a kind with a rotor or an envelope."""

from __future__ import annotations

from math import hypot
from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.testdrive.driver import Driver
from motorpool.testdrive.manoeuvres import STOPPED
from motorpool.testdrive.section import Section, panel, speed

_COMING_TO_REST_SECONDS, _DRIFT_SECONDS = 5.0, 30.0
_LEAST_CLIMB = 0.01


class Hover(NamedTuple):
    climb: float | None
    top_speed: float | None
    sink_at_top_speed: float | None
    stopping_distance: float | None
    drift: float | None
    sink_rate: float


def hover(engine: Engine, kind: Kind) -> Section:
    rise = Driver(engine, kind, "lift_off")
    if kind.envelope:
        rise.set_floating(True)
    rise.settle(lift=1.0)
    climb = rise.mean("climb") if rise.mean("climb") > _LEAST_CLIMB else None
    panels = [panel("Lift-off", rise.samples, "time", "height")]
    samples, top_speed, losing, stopping, drift = rise.samples, None, None, None, None
    if climb:
        run = Driver(engine, kind, "hover", "air")
        run.settle(drive=1.0)
        top_speed, losing = run.mean("speed"), -run.mean("climb")
        stopping, drift = _let_go(run)
        samples = samples + run.samples
        panels += [
            panel("Full speed, then let go", run.samples, "time", "speed"),
            panel("Height meanwhile", run.samples, "time", "height"),
        ]
    fall = Driver(engine, kind, "sink", "air")
    fall.stop_engine()
    if kind.envelope:
        fall.set_floating(False)
    fall.settle()
    panels.append(panel("Without power", fall.samples, "time", "climb"))
    result = Hover(climb, top_speed, losing, stopping, drift, -fall.mean("climb"))
    figures = _figures(kind, result)
    return Section("Hovering", {"hover": result}, figures, panels, samples + fall.samples)


def _let_go(driver: Driver) -> tuple[float | None, float | None]:
    """How far it goes before it hovers, and how far it then strays."""
    start = driver.now.distance
    if not driver.hold_until(lambda: hypot(driver.now.speed, driver.now.climb) < STOPPED):
        return None, None
    driver.hold_for(_COMING_TO_REST_SECONDS)
    stopping, place, drift = driver.now.distance - start, driver.vehicle.position, 0.0
    for _ in range(round(_DRIFT_SECONDS / driver.dt)):
        driver.hold(0.0, 0.0)
        drift = max(drift, driver.vehicle.position.distance(place))
    return stopping, drift


def _figures(kind: Kind, result: Hover) -> list[tuple[str, str]]:
    name = "Sink rate, switched off" if kind.envelope else "Sink rate without power"
    sinking = (name, f"{result.sink_rate:.1f} m/s")
    if result.climb is None:
        return [("It does not lift off.", "A rotor's `thrust` must be above the weight."), sinking]
    stops = drifts = "it does not come to a hover"
    if result.drift is not None:
        stops = f"it hovers after {result.stopping_distance:.0f} m"
        drifts = f"{result.drift:.2f} m in {_DRIFT_SECONDS:g} s"
    top = speed(result.top_speed)
    if (losing := result.sink_at_top_speed or 0.0) > STOPPED:
        top += f", but sinking at {losing:.1f} m/s"
    return [
        ("Climb", f"{result.climb:.1f} m/s"),
        ("Top speed", top),
        ("Let go at top speed", stops),
        ("Drift in that hover", drifts),
        sinking,
    ]
