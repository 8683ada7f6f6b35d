"""`motorpool testdrive`."""

import csv
import json
from math import sqrt
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from motorpool import Server
from motorpool_cli.app import main
from support.plugins import write, write_plugin
from support.rigs import HATCH, G

FLAT_TIRE = """
[dynamics]
drag = 0
[dynamics.tire]
adherent_friction = 0.6
peak_friction = 0.6
limit_friction = 0.6
"""
STEADY = """
class Steady(VehicleBase):
    def do_update_blocks(self):
        {}

@hookimpl
def on_load(ctx):
    ctx.add_kind("steady", Steady, based_on="coupe", handling={{"max_speed": ctx.use("pace")}})
"""


def run(folder, *arguments, status=0):
    done = CliRunner().invoke(main, ["-C", str(folder), "testdrive", *arguments])
    assert done.exit_code == status, (done.output, done.exception)
    assert not isinstance(done.exception, Exception)
    return done


def figures(folder, *arguments):
    return json.loads(run(folder, *arguments, "--json").stdout)


def test_the_figures_follow_from_the_tires_friction(tmp_path):
    write(tmp_path / "vehicles/hatch.toml", HATCH + FLAT_TIRE)
    found = figures(tmp_path, "hatch", "--radius", "20")

    assert found["braking"]["distance"] == pytest.approx((100 / 3.6) ** 2 / (1.2 * G), rel=0.05)
    assert 0.9 * 0.6 * G < found["skid_pad"]["lateral_acceleration"] < 0.6 * G
    assert found["skid_pad"]["speed"] == pytest.approx(sqrt(0.6 * G * 20), rel=0.06)
    assert found["skid_pad"]["limit"] == "traction"


def test_it_prints_figures_and_writes_a_table_and_a_plot(tmp_path):
    write(tmp_path / "vehicles/van.toml", 'name = "a/b"\ndisplay_name = "<b>&"\nbased_on = "truck"')
    text = run(tmp_path, "A/B").stdout
    assert "79 km/h (22.0 m/s)" in text
    assert "not reached" in text

    with open(tmp_path / "data/testdrives/a_b.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["test"] for row in rows} == {"acceleration", "braking", "skid_pad"}
    assert max(float(row["speed"]) for row in rows) == pytest.approx(22, abs=0.1)
    plot = ElementTree.parse(tmp_path / "data/testdrives/a_b.svg")
    assert plot.find("{*}title").text == "Test drive: <b>&"
    assert len(plot.findall(".//{*}polyline")) == 4


def test_a_tall_car_is_limited_by_rollover(tmp_path):
    write(
        tmp_path / "vehicles/tall.toml",
        HATCH.replace("0.55", "1.2").replace("driven = true", "")
        + "driven = true\n[dynamics.differential]\ntype = 'locked'",
    )
    assert figures(tmp_path, "hatch")["skid_pad"]["limit"] == "rollover"


def test_a_kind_that_cannot_move_is_told_why(tmp_path):
    write(tmp_path / "vehicles/cart.toml", HATCH.replace("driven = true", ""))
    assert "driven = true" in run(tmp_path, "hatch", "--out", str(tmp_path / "out")).stdout
    assert (tmp_path / "out/hatch.svg").exists()


def test_it_leaves_a_live_server_its_world_and_its_plugins_alone(tmp_path):
    write(tmp_path / "motorpool.toml", "[zones.main]\nbounds = [-9, -9, 9, 9]")
    write_plugin(tmp_path, "veto", "@hookimpl\ndef before_spawn(event): event.cancel('No.')")
    with Server(tmp_path) as server:
        assert figures(tmp_path, "kart")["acceleration"]["top_speed"] == pytest.approx(20)
        assert len(server.vehicles) == 0


def test_a_plugins_kind_is_driven_by_its_controller_unless_that_fails(tmp_path):
    write_plugin(tmp_path, "pace", '@hookimpl\ndef on_load(ctx): ctx.provide("pace", 25)')
    braking = "self.add_wheel_brake_torque(2, 1e5 * (self.speed > 16))"
    write_plugin(tmp_path, "steady", STEADY.format(braking), 'requires = ["pace"]')
    assert figures(tmp_path, "steady")["acceleration"]["top_speed"] == pytest.approx(16, abs=1)

    write_plugin(tmp_path, "steady", STEADY.format("1 / 0"), 'requires = ["pace"]')
    assert "steady/__init__.py:4: ZeroDivisionError" in run(tmp_path, "steady", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["cuope"], 1, 'Did you mean "coupe"'),
        (["train"], 1, "runs on rails"),
        (["coupe", "--radius", "0"], 2, "--radius"),
        (["coupe", "--radius", "nan"], 1, "radius"),
    ],
)
def test_a_wrong_call_is_named(tmp_path, arguments, status, complaint):
    assert complaint in run(tmp_path, *arguments, status=status).stderr
