"""An imported vehicle does what its keys say, and the import names the keys that do nothing."""

import colorsys
import math

import pytest
from pytest import approx

from motorpool import Server
from motorpool.assets.catalog import Catalog
from support.corpus import corpus_asset_files, needs_corpus
from support.rigs import Car, built_in

BASICS = "Type Vehicle\nSpeed_Max 12\nSpeed_Min -5\nSteer_Max 40\nSteer_Min 20\n"
GEARS = "ReverseGearRatio 14\nForwardGearRatios\n[\n14\n9\n]\n"
LISTED = 'DefaultPaintColors\n[\n"#ff00ff"\n]\n'
RANDOM = """DefaultPaintColor_Mode RandomHueOrGrayscale
DefaultPaintColor_Configuration
{
    MinSaturation 0.4
    MaxSaturation 0.6
    MinValue 0.5
    MaxValue 0.8
    GrayscaleChance 0.25
}
"""
TRACK, STEERED = "SteeringMode CrawlerTrack", "SteeringMode SteeringAngle"
either_model = pytest.mark.parametrize("gears", ["", GEARS], ids=["planar", "dynamics"])


def wheels(*entries):
    blocks = (f"{{\nWheelColliderPath T\nIsColliderPowered true\n{one}\n}}\n" for one in entries)
    return f"WheelConfigurations\n[\n{''.join(blocks)}]\n"


def catalog_with(keys):
    return Catalog({"vehicles/Mod/Mod.dat": (BASICS + keys).encode()})


def kind_with(keys):
    catalog = catalog_with(keys)
    assert catalog.problems == []
    return catalog.resolve("Mod").kind


@pytest.fixture
def importing(owner):
    def start(keys):
        owner("import", owner.has("Mod/Mod.dat", BASICS + keys))
        return Server(owner.folder)

    return start


def test_a_vehicle_without_a_horn_refuses_it(importing):
    with importing("has_horn False") as server:
        silent, sedan = server.vehicles.spawn("Mod"), server.vehicles.spawn("sedan")
        assert server.vehicles.horn(silent).reason == "This vehicle has no horn."
        assert server.vehicles.horn(sedan)


def test_random_paint_keeps_to_its_ranges(importing):
    with importing(LISTED + RANDOM) as server:
        paints = [server.vehicles.spawn("Mod", position=(9 * n, 0, 0)).paint for n in range(200)]
        assert server.vehicles.spawn("Mod", paint="#123456").paint == "#123456"
    shades = [colorsys.rgb_to_hsv(*(c / 255 for c in bytes.fromhex(p[1:]))) for p in paints]
    coloured = [(hue, saturation) for hue, saturation, _ in shades if saturation]
    assert len(coloured) == approx(150, abs=40)
    assert all(0.49 < value < 0.81 for _, _, value in shades)
    assert all(0.39 < saturation < 0.61 for _, saturation in coloured)
    assert {int(hue * 4) for hue, _ in coloured} == {0, 1, 2, 3}


def test_the_paint_mode_decides_whether_the_list_is_used():
    assert kind_with(LISTED).default_paints == ("#ff00ff",)
    assert kind_with(LISTED + "DefaultPaintColor_Mode None").default_paints == ()
    [problem] = catalog_with("DefaultPaintColor_Mode RandomHueOrGrayscale").problems
    assert (problem.line, "Add a DefaultPaintColor_Configuration" in str(problem)) == (6, True)


@either_model
@pytest.mark.parametrize(("count", "steer"), [(2, 1), (4, -1), (12, 1)])
def test_a_crawler_turns_on_the_spot_and_then_rests(gears, count, steer):
    tank = Car(kind_with(gears + wheels(*[TRACK] * count))).drive(1.5, steer=steer)
    assert tank.kind.model == ("dynamics" if gears else "planar")
    assert not any(axle.steer_max for axle in tank.kind.axles)
    assert tank.yaw_rate == approx(0.9 * steer, abs=0.05)
    assert math.hypot(tank.position.x, tank.position.z) < 0.1
    assert tank.wait(4).sim.awake_count == 0


@either_model
@pytest.mark.parametrize("drive", [1, -1])
def test_a_crawler_steers_on_the_move_and_straightens(gears, drive):
    tank = Car(kind_with(gears + wheels(*[TRACK] * 8))).drive(6, drive=drive)
    assert abs(tank.position.x) < 0.01
    assert 0.3 < tank.drive(3, steer=1, drive=drive).yaw_rate < 0.95
    assert (tank.speed > 4, tank.up.y > 0.95) == (True, True)
    assert tank.drive(2, drive=drive).yaw_rate == approx(0, abs=0.02)


@either_model
def test_a_crawler_turns_less_at_speed_if_its_asset_says_so(gears):
    keys = gears + wheels(*[TRACK] * 8) + "CrawlerTrackSteering_MaxSpeedScale 0.1"
    tank = Car(kind_with(keys), speed=15).drive(2, steer=1, drive=1)
    assert tank.yaw_rate == approx(0.9 * (1 - 0.9 * tank.speed / 15), abs=0.05)


@either_model
def test_a_crawler_with_a_dead_engine_stands_still(importing, gears):
    with importing(gears + wheels(*[TRACK] * 4)) as server:
        tanks = [server.vehicles.spawn("Mod", position=(n, 0, 0), fuel=n) for n in (0, 50)]
        for _ in range(20):
            server.vehicles.set_inputs(tanks, steer=1, drive=0)
            server.tick()
        assert [tank.yaw_rate for tank in tanks] == approx([0, 0.9], abs=0.05)


def test_a_half_track_keeps_its_steered_wheels():
    kind = kind_with(wheels(STEERED, STEERED, *[TRACK] * 4))
    assert [axle.steer_max for axle in kind.axles] == [math.radians(30), 0, 0]
    assert kind.handling.pivot_rate > 0


@either_model
def test_the_old_crawler_flag_which_bicycles_have_steers_nothing(gears):
    assert Car(kind_with(gears + "Crawler")).drive(1, steer=1).yaw_rate == approx(0, abs=1e-3)


def test_steering_has_the_assets_speed_and_each_wheels_multiplier():
    rear = f"{STEERED}\nSteeringAngleMultiplier -0.5"
    kind = kind_with("Steering_Angle_Turn_Speed 60\n" + wheels(STEERED, STEERED, rear, rear))
    assert [math.degrees(axle.steer_max) for axle in kind.axles] == approx([30, -15])
    assert kind.handling.steer_rate == 2


def test_the_import_names_the_keys_that_have_no_effect(owner):
    keys = "Has_Horn false\nTraction\nLift 3\nHelth 5\nTurret_0_Yaw_Min 1\nCam_Follow_Distance 6"
    said = owner("import", owner.has("Mod/Mod.dat", BASICS + keys))
    assert "have no effect here: Helth, Traction, Turret_#_Yaw_Min." in said


def test_kinds_that_use_no_newer_key_keep_the_hashes_that_recordings_hold():
    assert built_in("coupe").content_hash == "8cc8eeb18249dd53610d246251f9bb4e5b05238e"
    assert kind_with(GEARS).content_hash == "9e30fd2ee5f131b5e7d3e36c8d128923fd86079a"
    assert kind_with(GEARS + "Has_Horn false").content_hash != kind_with(GEARS).content_hash


@needs_corpus
def test_the_games_own_hatchback_has_random_paint():
    paint = Catalog(corpus_asset_files()).resolve("Hatchback").kind.random_paint
    assert (paint.saturation, paint.value, paint.grayscale_chance) == (
        (0.15, 0.7),
        (0.15, 0.9),
        0.1,
    )
