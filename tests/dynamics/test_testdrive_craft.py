"""`motorpool testdrive` on boats, aircraft and trailers."""

import csv
import json
from math import pi, sqrt, tan
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from motorpool_cli.app import main
from support.plugins import write
from support.rigs import G

ROAD = {"acceleration", "braking", "skid_pad"}
PLANE = """
based_on = "plane"
body = { mass = 900 }
wings = [{ area = 18, span = 12, max_lift = 1.6, drag = 0.035, efficiency = 0.8 }]
flight = { max_bank = 0.6, assists = false }
"""
TRAILER = """
based_on = "trailer"
hitch = { offset = 5 }
axles = [{ offset = -1.5, track = 2 }]
"""


def run(folder, toml, *arguments, status=0):
    write(folder / "vehicles/mine.toml", toml)
    done = CliRunner().invoke(main, ["-C", str(folder), "testdrive", "mine", *arguments])
    assert done.exit_code == status, (done.output, done.exception)
    return done.output


def figures(folder, toml, *arguments):
    found = json.loads(run(folder, toml, *arguments, "--json"))
    return {name: each for name, each in found.items() if name not in ("kind", "csv", "plot")}


def test_a_planes_figures_follow_from_its_wing(tmp_path):
    found = figures(tmp_path, PLANE)
    flight, induced = found["flight"], 1 / (pi * 0.8 * 12**2 / 18)

    assert set(found) == {"flight", *ROAD}
    assert flight["stall_speed"] == pytest.approx(sqrt(2 * 900 * G / (1.225 * 18 * 1.6)), rel=0.02)
    assert flight["glide_ratio"] == pytest.approx(0.5 / sqrt(0.035 * induced), rel=0.02)
    assert flight["turn_rate"] == pytest.approx(G * tan(0.6) / flight["top_speed"], rel=0.03)
    # Its propeller gives at most 4 m/s², and drag takes some of that.
    assert 1 < flight["take_off_run"] / (flight["take_off_speed"] ** 2 / (2 * 4)) < 1.6
    assert flight["stall_speed"] < flight["take_off_speed"] < flight["best_climb_speed"]
    assert 2 < flight["best_climb"] < 4 / G * flight["best_climb_speed"]


def test_an_amphibian_gets_both_sets_of_figures_and_plots(tmp_path):
    found = figures(tmp_path, 'based_on = "sedan"\nhull = { length = 4, width = 1.5 }')
    water = found["water"]

    assert set(found) == {"water", *ROAD}
    assert water["draught"] == pytest.approx(1200 / (1000 * 4 * 1.5), rel=0.02)
    assert 2 < water["top_speed"] < found["acceleration"]["top_speed"] / 4
    assert 8 < water["turning_circle"] < 30 and 0 < water["heel"] < 0.3
    with open(tmp_path / "data/testdrives/mine.csv", newline="") as file:
        last = {row["test"]: row for row in csv.DictReader(file)}
    assert float(last["float"]["height"]) == pytest.approx(-water["draught"], abs=0.002)
    plot = ElementTree.parse(tmp_path / "data/testdrives/mine.svg")
    assert len(plot.findall(".//{*}polyline")) == 7


@pytest.mark.parametrize(("kind", "part"), [("helicopter", "rotor"), ("blimp", "envelope")])
def test_a_hovering_kind_climbs_and_sinks_as_its_keys_say(tmp_path, kind, part):
    keys = "handling = { max_speed = 10 }\n" + part + " = { climb_rate = 3, sink_rate = 4 }"
    hover = figures(tmp_path, f'based_on = "{kind}"\n{keys}')["hover"]

    measured = hover["climb"], hover["sink_rate"], hover["top_speed"]
    assert measured == pytest.approx((3, 4, 10), rel=0.05)
    assert hover["drift"] < 0.1 and hover["stopping_distance"] > 5


def test_a_trailer_cuts_the_corner_by_its_geometry_and_slows_its_truck(tmp_path):
    write(tmp_path / "vehicles/lorry.toml", 'based_on = "truck"\nmodel = "dynamics"')
    found = figures(tmp_path, TRAILER, "--truck", "lorry", "--radius", "15")
    towing, overhang = found["towing"], 6.6 / 2 - 1.9

    assert set(found) == {"towing"}
    assert towing["off_tracking"] == pytest.approx(
        15 - sqrt(15**2 + overhang**2 - 6.5**2), rel=0.04
    )
    assert towing["seconds_to_50_kmh"] > 1.1 * towing["seconds_to_50_kmh_alone"]
    assert towing["sway"] > 0.002 and towing["sway_seconds"] < 5


@pytest.mark.parametrize(
    ("toml", "verdict"),
    [
        ('based_on = "boat"\nbody = { mass = 20000 }', "It sinks."),
        ('based_on = "boat"\nbody = { mass = 2500, width = 1, cog_height = 1.3 }', "capsizes"),
        ('based_on = "helicopter"\nrotor = { thrust = 5000 }', "It does not lift off."),
        pytest.param(
            'based_on = "plane"\npropeller = { thrust = 0 }',
            "it does not take off",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_kind_that_fails_is_told_so(tmp_path, toml, verdict):
    assert verdict in run(tmp_path, toml)


def test_a_truck_needs_a_hook(tmp_path):
    assert "has_hook = true" in run(tmp_path, TRAILER, "--truck", "kart", status=1)
