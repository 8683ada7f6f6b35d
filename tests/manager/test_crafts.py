"""Boats and aircraft on a whole server: their controls, hooks, fuel, damage and saves."""

import math
import re
from pathlib import Path

import pytest

from motorpool.assets.catalog import Catalog
from motorpool.sim.craft.specs import FlightSpec, HullSpec, PropellerSpec, RotorSpec, WingSpec
from motorpool.sim.specs import HitchSpec
from support.corpus import corpus_asset_files, needs_corpus
from support.driving import listen
from support.plugins import run_plugin
from support.rigs import Car, drive, kind_of, sea

LAKE = "[zones.main]\nwater_level = 10\n[zones.dry]"
PAGE = (Path(__file__).parents[2] / "docs" / "craft.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("example", re.findall(r"```python\n([^`]*)```", PAGE), ids=lambda _: "")
def test_the_manuals_examples_run(server, example):
    exec(example, {"server": server})


@pytest.mark.parametrize(
    "table", [HullSpec, WingSpec, PropellerSpec, RotorSpec, FlightSpec, HitchSpec]
)
def test_every_key_is_in_the_manual(table):
    assert set(table.__struct_fields__) <= set(re.findall(r"`(\w+)`", PAGE))


def test_a_helicopter_burns_fuel_to_hover_and_comes_down_hard_when_it_ends(server):
    heard = listen(server, "before_damage")
    craft = server.vehicles.spawn("helicopter", fuel=60)
    drive(server, craft, 6, lift=1)
    server.advance(4)
    height = craft.position.y
    server.advance(3)
    assert craft.position.y == pytest.approx(height, abs=0.2)
    assert 0 < craft.fuel < 10
    server.advance(12)
    assert (craft.fuel, craft.position.y) == (0, pytest.approx(0, abs=0.03))
    (landing,) = heard
    assert (landing.source, landing.origin) == ("ground", "vehicle_collision_self_damage")
    assert craft.health == craft.kind.max_health - landing.amount


def test_a_rotor_burns_at_the_full_rate_though_its_kind_also_drives_wheels(server, define):
    define("gyro", "fuel_burn_rate = 4\n[rotor]")
    gyro = server.vehicles.spawn("gyro")
    drive(server, gyro, 10, lift=1)
    assert gyro.fuel == pytest.approx(960, abs=1)


def test_wheels_are_sized_for_a_kind_that_gains_wings_unless_it_has_its_own():
    assert kind_of('based_on = "boat"\n[[wings]]').wheel_count == 3
    assert kind_of('based_on = "sedan"\n[[wings]]').wheel_count == 4
    assert kind_of('based_on = "plane"\n[body]\nlength = 14').axles[0].offset == pytest.approx(4.2)


def test_a_plugin_can_spare_a_plane_that_is_flown_into_the_ground(server):
    def crash():
        craft = server.vehicles.spawn("plane", position=(500 * len(server.vehicles), 30, 0))
        server.vehicles.set_velocity(craft, (0, 0, 40))
        drive(server, craft, 5, drive=1, pitch=-1)
        return craft.kind.max_health - craft.health

    assert crash() > 0
    run_plugin(server, "soft", "@hookimpl\ndef before_damage(event): event.cancel()")
    assert crash() == 0


def test_a_helicopter_hovers_for_its_pilot_and_stops_when_they_leave(server, ada):
    craft = server.vehicles.spawn("helicopter")
    assert server.vehicles.enter(craft, ada)
    drive(server, craft, 4, lift=1)
    server.advance(10)
    assert craft.position.y > 15
    assert server.vehicles.exit(ada)
    server.advance(8)
    assert craft.position.y < 0.1


def test_the_switch_floats_a_blimp_through_restarts_without_its_rising(start):
    server = start()
    blimp = server.vehicles.spawn("blimp")
    assert server.vehicles.switch(blimp, "blimp", True)
    drive(server, blimp, 5, lift=1)
    server.advance(8)
    height = blimp.position.y
    for _ in range(2):
        server = start()
        server.advance(5)
    (blimp,) = server.vehicles
    assert blimp.position.y == pytest.approx(height, abs=0.05)
    assert server.vehicles.switch(blimp, "blimp", False)
    server.advance(15)
    assert (blimp.position.y, blimp.health) == (pytest.approx(0, abs=0.03), 2000)


def test_a_plane_that_was_saved_in_flight_glides_down_whole(start):
    server = start()
    drive(server, server.vehicles.spawn("plane"), 12, drive=1, pitch=1)
    server = start()
    (plane,) = server.vehicles
    assert plane.position.y > 20
    server.advance(40)
    assert (plane.position.y, plane.health) == (pytest.approx(0, abs=0.1), 600)


def test_many_aircraft_take_their_axes_in_one_call(server):
    crafts = [
        server.vehicles.spawn(kind, position=(30 * i, 0, 0))
        for i, kind in enumerate(("helicopter", "helicopter", "sedan", "helicopter"))
    ]
    for _ in range(40):
        taken = server.vehicles.set_inputs(crafts, lift=[1, 0, 1, math.nan])
        server.tick()
    assert taken.tolist() == [True, True, True, False]
    assert [craft.position.y > 1 for craft in crafts] == [True, False, False, False]


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_car_drowns_once_and_runs_again_when_it_is_out(start, kind):
    server = start(LAKE)
    heard = listen(server, "after_drown", "on_vehicle_change")
    car = server.vehicles.spawn(kind, position=(0, 11, 0))
    server.advance(8)
    assert car.position.y < 1
    drive(server, car, 2, drive=1)
    assert (car.drowned, car.speed < 0.01, [e.vehicle for e in heard]) == (True, True, [car])

    server = start(LAKE)
    heard = server.plugins.context("after_drown_on_vehicle_change").state["heard"] = []
    server.advance(1)
    (car,) = server.vehicles
    assert (car.drowned, heard) == (True, [])
    server.vehicles.teleport(car, (0, 0, 0), zone="dry")
    drive(server, car, 2, drive=1)
    assert (car.drowned, [event.attribute for event in heard]) == (False, ["drowned"])
    assert car.speed > 3


def test_a_plugin_can_keep_an_engine_running_under_water(start):
    server = start(LAKE)
    run_plugin(server, "snorkel", "@hookimpl\ndef before_drown(event): event.cancel()")
    car = server.vehicles.spawn("sedan")
    drive(server, car, 3, drive=1)
    assert not car.drowned
    assert 1 < car.speed < 4


def test_a_world_that_gains_water_floats_its_boats_and_drowns_its_cars(start):
    server = start()
    boat, car = (
        server.vehicles.spawn(k, position=(9 * i, 0, 0)).id for i, k in enumerate(("boat", "sedan"))
    )
    server = start(LAKE)
    server.advance(15)
    boat, car = map(server.vehicles.get, (boat, car))
    assert (boat.position.y, boat.drowned) == (pytest.approx(10 - 0.9 / 11, abs=0.005), False)
    assert car.drowned


PILOT = """
from motorpool import Block, VehicleBase
from motorpool.blocks import Engine, Propeller

class Limiter(Block):
    def evaluate_torque_downstream(self):
        self.outputs[0].torque = min(self.input.torque, self.controller.state["most"])

class Drone(VehicleBase):
    def on_initialize(self):
        self.state["most"] = 1e9
        self.propeller = Propeller(rpm=2400)
        engine = Engine(torque_curve=[[700, 400], [2700, 600]], inertia=1)
        self.connect(engine, Limiter(), self.propeller)

    def do_update_blocks(self):
        self.data["input", "pitch"] = 10000 if self.vehicle.position.y < 40 else 0

@hookimpl
def on_load(ctx):
    ctx.add_kind("drone", Drone, based_on="plane")
"""


def test_python_flies_a_plane_and_its_block_drives_the_propeller(server):
    run_plugin(server, "pilot", PILOT)
    drone = server.vehicles.spawn("drone")
    drive(server, drone, 35, drive=1)
    assert drone.position.y == pytest.approx(45, abs=6)
    assert drone.dynamics.propeller.rpm > 1000
    drone.dynamics.state["most"] = 0
    drive(server, drone, 60, drive=1)
    assert drone.position.y < 20


@pytest.mark.parametrize("table", ["[[wings]]", "[rotor]", "[envelope]", "[hitch]"])
def test_a_part_implies_the_dynamics_model_and_refuses_another(table):
    assert kind_of(table).model == kind_of(f'based_on = "sedan"\n{table}').model == "dynamics"
    (problem,) = Catalog(
        {"vehicles/a.toml": f'seats = 2\nmodel = "planar"\n{table}'.encode()}
    ).problems
    assert "a.toml" in str(problem) and "Leave model out" in str(problem)


def test_an_aircraft_that_asks_for_the_planar_model_keeps_its_height():
    craft = Car(kind_of('engine = "helicopter"\nmodel = "planar"'), at=(0, 30, 0)).drive(3, drive=1)
    assert (craft.position.y, craft.kind.flies) == (30, False)
    assert craft.speed > 5


@needs_corpus
@pytest.mark.parametrize(
    "name", ["Otter", "Fighter_Jet", "Hummingbird_Police", "Blimp", "Runabout", "Wood_Boat"]
)
def test_imported_craft_get_under_way_and_reach_their_assets_speed(name):
    kind = Catalog(corpus_asset_files()).resolve(name).kind
    craft = Car(kind, sea(0.0), at=(0, 0, 0)) if kind.hull else Car(kind)
    craft.sim.crafts.set_crew(craft.slot, manned=True, floating=True)
    craft.drive(15, drive=1, lift=1).drive(40, drive=1)
    assert craft.speed == pytest.approx(kind.handling.max_speed, rel=0.05)
    assert -0.2 < craft.position.y < 0 if kind.hull else craft.position.y > 20
    assert craft.events == []
