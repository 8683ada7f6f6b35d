"""A kind built from the Cessna 172P's published figures, beside JSBSim's model of that aircraft."""

import math

import jsbsim
import pytest

from support.rigs import Car, G, kind_of

POUND, FOOT, KNOT, HORSEPOWER, AIR = 0.45359237, 0.3048, 1852 / 3600, 745.7, 1.225
# At its greatest weight, at sea level. None is a figure of glide or climb.
POUNDS, RATED_HORSEPOWER = 2400, 160
MASS, POWER = POUNDS * POUND, RATED_HORSEPOWER * HORSEPOWER
AREA, SPAN = 174 * FOOT**2, 36 * FOOT
STALL_SPEED, LIFT_OFF_SPEED, TOP_SPEED = 51 * KNOT, 55 * KNOT, 123 * KNOT
GROUND_ROLL = 890 * FOOT
KNOTS_TRIED = (65, 75, 85, 95)


def cessna():
    """Its drag follows from its top speed, and its thrust from its take-off run."""
    usual = kind_of('engine = "plane"\n[propeller]')
    induced = AREA / (math.pi * usual.wings[0].efficiency * SPAN**2)

    def pressure(speed):
        return AIR * speed**2 * AREA / 2

    weight, top = MASS * G, pressure(TOP_SPEED)
    drag = usual.propeller.efficiency * POWER / TOP_SPEED / top - induced * (weight / top) ** 2
    resistance = (
        usual.dynamics.tire.rolling_resistance * weight + drag * pressure(LIFT_OFF_SPEED) / 2
    )
    thrust = MASS * LIFT_OFF_SPEED**2 / (2 * GROUND_ROLL) + resistance
    return kind_of(
        f'engine = "plane"\n[body]\nmass = {MASS}\n[handling]\nmax_speed = {TOP_SPEED}\n'
        f"[[wings]]\narea = {AREA}\nspan = {SPAN}\ndrag = {drag}\n"
        f"max_lift = {weight / pressure(STALL_SPEED)}\n"
        f"[propeller]\npower = {POWER}\nthrust = {thrust}"
    )


def ours(knots, powered):
    """The rate of climb and the level speed, once pitch has settled it at an airspeed."""
    craft, stick = Car(cessna(), at=(0, 2000, 0), speed=knots * KNOT), 0.0
    for _ in range(160):
        excess = craft.airspeed - knots * KNOT
        stick += 0.004 * excess
        craft.drive(0.25, drive=float(powered), pitch=stick + 0.1 * excess)
    assert craft.airspeed == pytest.approx(knots * KNOT, rel=0.01)
    return craft.velocity.y, craft.speed


def theirs(knots, powered):
    """The same. At full throttle its engine makes about 230 hp, so it is held to its rating."""
    model = jsbsim.FGFDMExec(None)
    model.set_debug_level(0)
    model.load_model("c172p")
    for seat, pounds in ((1, 260), (2, 130), (3, 130)):
        model[f"inertia/pointmass-weight-lbs[{seat}]"] = pounds
    model["ic/terrain-elevation-ft"], model["ic/h-sl-ft"] = -3000, 0 if powered else 600
    model["ic/vc-kts"] = knots
    model.run_ic()
    if powered:
        model["propulsion/set-running"] = -1
    model["fcs/mixture-cmd-norm"] = throttle = float(powered)
    dt, attitude, trim = model.get_delta_t(), 0.08 if powered else -0.02, 0.0
    for _ in range(round(45 / dt)):
        excess = model["velocities/vc-kts"] - knots
        attitude += 0.002 * excess * dt
        too_high = model["attitude/theta-rad"] - attitude - 0.015 * excess
        trim += 2 * too_high * dt
        model["fcs/elevator-cmd-norm"] = 4 * too_high + trim + 1.5 * model["velocities/q-rad_sec"]
        model["fcs/aileron-cmd-norm"] = (
            -2 * model["attitude/phi-rad"] - model["velocities/p-rad_sec"]
        )
        model["fcs/rudder-cmd-norm"] = -4 * model["aero/beta-rad"]
        throttle += 0.006 * dt * powered * (RATED_HORSEPOWER - model["propulsion/engine/power-hp"])
        model["fcs/throttle-cmd-norm"] = throttle = min(throttle, 1.0)
        model.run()
    assert model["inertia/weight-lbs"] == pytest.approx(POUNDS, rel=0.001)
    assert model["velocities/vc-kts"] == pytest.approx(knots, rel=0.01)
    return model["velocities/h-dot-fps"] * FOOT, model["velocities/vg-fps"] * FOOT


def best_glide(fly):
    return max(level / -climb for climb, level in (fly(knots, False) for knots in KNOTS_TRIED))


def best_climb(fly):
    return max(fly(knots, True)[0] for knots in KNOTS_TRIED)


@pytest.mark.parametrize("figure", [best_glide, best_climb])
def test_it_flies_as_jsbsims_does(figure):
    assert figure(ours) == pytest.approx(figure(theirs), rel=0.15)
