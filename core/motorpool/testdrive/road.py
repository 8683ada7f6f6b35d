"""Acceleration, braking and the skid pad: on land, or in the air for a kind that only hovers."""

from __future__ import annotations

from math import degrees, inf

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.sim.specs import drives_wheels
from motorpool.testdrive.driver import Driver, Place, Sample
from motorpool.testdrive.manoeuvres import Acceleration, Braking, SkidPad, accelerate, brake, circle
from motorpool.testdrive.plot import PlotPanel
from motorpool.testdrive.section import KMH, G, Section, seconds, speed

_FALLING_SPEED = 1.0


def drive_on_road(engine: Engine, kind: Kind, radius: float) -> Section:
    hovers = kind.flies and (kind.rotor or kind.envelope) and not drives_wheels(kind)
    place: Place = "air" if hovers else "land"
    acceleration = accelerate(run := Driver(engine, kind, "acceleration", place))
    braking = brake(stop := Driver(engine, kind, "braking", place), acceleration.top_speed)
    skid_pad = circle(pad := Driver(engine, kind, "skid_pad", place), radius)
    title = "In level flight" if hovers else "On land"
    if kind.hull and kind.model == "planar":
        title = "In a zone with no water"
    figures = _figures(acceleration, braking, skid_pad)
    panels = _panels(kind, run.samples, stop.samples, pad.samples, skid_pad.speed or inf)
    fell = hovers and run.now.climb < -_FALLING_SPEED
    if fell or (acceleration.top_speed < KMH and (kind.hull or kind.flies)):
        figures, panels = [], []  # Its other sections say what it does.
    results = {"acceleration": acceleration, "braking": braking, "skid_pad": skid_pad}
    return Section(title, results, figures, panels, run.samples + stop.samples + pad.samples)


def _figures(run: Acceleration, stop: Braking, pad: SkidPad) -> list[tuple[str, str]]:
    stopped, cornered = "it did not stop", "it did not hold the circle"
    if stop.distance is not None and stop.deceleration is not None:
        stopped = f"{stop.distance:.1f} m ({stop.deceleration / G:.2f} g)"
    if pad.lateral_acceleration is not None and pad.speed is not None:
        cornered = f"{pad.lateral_acceleration / G:.2f} g at {pad.speed / KMH:.0f} km/h"
    if run.top_speed < KMH:
        return [("It does not move.", "Give an axle `driven = true`, or check its controller.")]
    return [
        ("0 to 50 km/h", seconds(run.seconds_to_50_kmh)),
        ("0 to 100 km/h", seconds(run.seconds_to_100_kmh)),
        ("Standing 400 m", seconds(run.seconds_to_400_m)),
        ("Top speed", speed(run.top_speed)),
        (f"Braking from {stop.from_speed / KMH:.0f} km/h", stopped),
        (f"Skid pad, radius {pad.radius:g} m", f"{cornered}, limited by {pad.limit}"),
    ]


def _panels(
    kind: Kind, run: list[Sample], stop: list[Sample], pad: list[Sample], limit: float
) -> list[PlotPanel]:
    # What follows the limit is a slide, which would only scribble over the curve.
    pad = pad[: next((i for i, s in enumerate(pad) if s.speed > limit), len(pad)) + 1]
    steer = [(s.lateral_acceleration / G, s.steer) for s in pad]
    slip = [(s.lateral_acceleration / G, degrees(s.sideslip)) for s in pad]
    roll = [(s.lateral_acceleration / G, degrees(s.roll)) for s in pad]
    panels = [
        PlotPanel("Acceleration", "seconds", "km/h", [(s.time, s.speed / KMH) for s in run]),
        PlotPanel("Braking", "metres", "km/h", [(s.distance, s.speed / KMH) for s in stop]),
        PlotPanel("Skid pad: steering", "lateral g", "share of full steer", steer),
        PlotPanel("Skid pad: sideslip", "lateral g", "degrees", slip),
    ]
    if kind.model == "dynamics" and (drives_wheels(kind) or not kind.flies):
        panels += [
            PlotPanel("Engine speed", "km/h", "rpm", [(s.speed / KMH, s.rpm) for s in run[1:]]),
            PlotPanel("Skid pad: roll", "lateral g", "degrees", roll),
        ]
    return panels
