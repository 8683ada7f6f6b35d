"""The tests of a kind with a hull."""

from __future__ import annotations

from typing import NamedTuple

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.sim.maths.rotation import rotate
from motorpool.testdrive.driver import Driver
from motorpool.testdrive.manoeuvres import turn
from motorpool.testdrive.section import Section, angle, panel, speed

# Past this lean, as a cosine, it is on its side.
_UPRIGHT = 0.35
# A hull that was put down level would balance, however top-heavy it is.
_NUDGE_SPEED = 0.1
_SINKING_SPEED = 0.02
_SLOW_THROTTLE = 0.25


class Water(NamedTuple):
    """`mishap` is "sinks" or "capsizes" at rest, or "capsizes_under_way"."""

    mishap: str | None
    draught: float | None = None
    freeboard: float | None = None
    top_speed: float | None = None
    turning_circle: float | None = None
    turning_speed: float | None = None
    heel: float | None = None
    slow_turning_circle: float | None = None


def sail(engine: Engine, kind: Kind) -> Section:
    rest = Driver(engine, kind, "float", "water")
    water = _float(rest)
    panels, samples = [panel("Afloat", rest.samples, "time", "height")], rest.samples
    if not water.mishap:
        run = Driver(engine, kind, "water_speed", "water")
        run.settle(drive=1.0)
        water = water._replace(top_speed=run.mean("speed"))
        panels.append(panel("On water: acceleration", run.samples, "time", "speed"))
        straight = len(run.samples)
        circle = turn(run)
        if _is_over(run) or run.vehicle.drowned:
            water = water._replace(mishap="capsizes_under_way")
        elif circle:
            water = water._replace(
                turning_circle=2 * circle.radius, turning_speed=circle.speed, heel=-circle.roll
            )
        turning = [sample._replace(test="water_turn") for sample in run.samples[straight:]]
        panels.append(panel("On water: heel at full steer", turning, "time", "roll"))
        slow = Driver(engine, kind, "slow_water_turn", "water")
        if circle := turn(slow, _SLOW_THROTTLE):
            water = water._replace(slow_turning_circle=2 * circle.radius)
        samples = samples + run.samples[:straight] + turning + slow.samples
    return Section("On water", {"water": water}, _figures(water), panels, samples)


def _float(driver: Driver) -> Water:
    kind = driver.vehicle.kind
    assert kind.hull is not None
    driver.hold_for(2.0)
    driver.push(driver.vehicle, _NUDGE_SPEED)
    driver.settle()
    draught, side = -driver.mean("height"), kind.hull.height or kind.body.height
    if _is_over(driver) and driver.now.climb > -_SINKING_SPEED:
        return Water("capsizes")
    return Water(None, draught, side - draught) if draught < side else Water("sinks")


def _is_over(driver: Driver) -> bool:
    return rotate(driver.vehicle.rotation, (0.0, 1.0, 0.0)).y < _UPRIGHT


def _figures(water: Water) -> list[tuple[str, str]]:
    advice = "Lower `cog_height`, or widen the hull."
    if water.mishap == "sinks":
        return [("It sinks.", "Lower its mass, or enlarge the hull.")]
    if water.mishap == "capsizes":
        return [("It capsizes at rest.", advice)]
    turning = "it does not turn"
    if water.turning_circle is not None:
        turning = f"{water.turning_circle:.1f} m across, at {speed(water.turning_speed)}"
    figures = [
        ("Draught", f"{water.draught:.3f} m, with {water.freeboard:.2f} m of hull above water"),
        ("Top speed", speed(water.top_speed)),
        ("It capsizes under way.", advice) if water.mishap else ("Turning circle", turning),
    ]
    if water.heel is not None:
        side = "outward" if water.heel > 0 else "inward"
        figures.append(("Heel in that turn", f"{angle(abs(water.heel))} {side}"))
    if water.slow_turning_circle is not None:
        figures.append(("Turning at 1/4 throttle", f"{water.slow_turning_circle:.1f} m across"))
    return figures
