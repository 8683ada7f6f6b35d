import math
import random
from collections import Counter

import pytest

from motorpool.assets.catalog import Catalog
from motorpool.assets.unturned.assets import read_asset
from motorpool.common.errors import MotorpoolError
from support.corpus import CORPUS, corpus_asset_files, expected, needs_corpus


@pytest.fixture(scope="module")
def corpus():
    return Catalog(corpus_asset_files())


def load(**assets):
    return Catalog({f"vehicles/{name}/{name}.dat": text.encode() for name, text in assets.items()})


def vehicle(text, **others):
    return load(V=f"Type Vehicle\n{text}", **others).resolve("V").kind


def draws(catalog, table, count=600):
    chance = random.Random(1)
    drawn = (catalog.draw(table, chance) for _ in range(count))
    return Counter(found and found.kind.name for found in drawn)


@needs_corpus
@pytest.mark.parametrize("row", expected("assets", "vehicle"), ids=lambda row: row["path"])
def test_every_real_vehicle_loads_with_its_values(corpus, row):
    [kind] = [each for each in corpus if corpus.source_of(each) == f"vehicles/{row['path']}"]
    assert corpus.resolve(kind.name).kind is corpus.find(kind.guid, kind.name) is kind
    assert row["guid"] in (kind.guid, None)
    assert (kind.legacy_id, kind.display_name) == (row["id"], row["name"])
    assert (kind.engine, kind.unturned.engine) == (row["engine"].lower(), row["engine_raw"])
    assert (kind.max_fuel, kind.max_health) == (row["fuel"], row["health"])
    for key in ("speed_min", "speed_max", "steer_min", "steer_max", "fuel", "health"):
        assert getattr(kind.unturned, key) == row[key]
    assert kind.handling.max_speed == row["speed_max"] * (1 if kind.model == "rail" else 1.25)


@needs_corpus
def test_real_tables_redirectors_and_profiles(corpus):
    for row in expected("assets", "spawn_table") + expected("assets", "physics_profile"):
        asset = read_asset((CORPUS / "assets" / row["path"]).read_bytes(), row["path"])
        assert (asset.guid, asset.legacy_id) == (row["guid"], row["id"])
        if "entries" in row:
            links = asset.content.children
            assert [{k: getattr(link, k) for k in row["entries"][0]} for link in links] == row[
                "entries"
            ]
    for row in expected("assets", "redirector"):
        assert corpus.by_legacy_id(row["id"]).kind is corpus.find(row["guid"])
        assert corpus.find(row["guid"]).guid == row["target_guid"]
    assert corpus.resolve("hatchback_black")[1:] == (None, "#353535")
    assert corpus.resolve(52)[1:] == ("#437c44", "#437c44")
    bike = corpus.resolve("Husqvarna_Black").kind
    assert (bike.carjack_multiplier, bike.unturned.profile.wheel_friction_forward.stiffness) == (
        4,
        5.2,
    )
    assert bike.profile_hash and not corpus.resolve("Tank").kind.profile_hash
    police = draws(corpus, "pei_police")
    assert police["Police"] == pytest.approx(400, abs=40)
    assert police["Police"] + police["Dirtbike_Police"] == 600
    assert set(draws(corpus, "Prison_German")) == {"Police_German", "SWAT_Truck"}


@needs_corpus
def test_real_clashes_name_both_files(corpus):
    warnings = [str(problem) for problem in corpus.problems if "shares" in problem.problem]
    pairs = [
        ("old/Frost_ZIS/Frost_ZIS.dat", "current/Frost_ZIS/Frost_ZIS.dat"),
        ("CarExperimentation.asset", "mustang_black.dat"),
        ("Husqvarna_orange.dat", "Husqvarna_Black.dat"),
    ]
    for warning, pair in zip(warnings, pairs, strict=True):
        assert all(name in warning for name in pair)
    assert corpus.resolve(36900).kind.name == "Husqvarna_Black"
    with pytest.raises(MotorpoolError, match="Police, Police_German"):
        corpus.resolve("Police Car")


@needs_corpus
def test_real_vehicles_get_a_fitting_chassis(corpus):
    kinds = {kind.name: kind for kind in corpus}
    wheels = {"Police": 4, "Firetruck": 6, "Bicycle": 2, "Tank": 4, "Otter": 3}
    assert {name: kinds[name].wheel_count for name in wheels} == wheels
    police = kinds["Police"]
    assert [(axle.driven, axle.steer_max) for axle in police.axles] == [
        (True, math.radians(21)),
        (False, 0),
    ]
    assert (police.unturned.gears.forward_ratios, police.has_sirens) == ((14, 8.75), True)
    assert kinds["Tank"].default_paints == ("#475e83", "#a69884", "#437c44", "#495631")
    assert (kinds["Armored_Train"].seats, kinds["Armored_Train"].rail.cars) == (5, 1)
    assert (kinds["Bicycle"].power, kinds["Bicycle"].explosion_damages) == ("stamina", False)
    assert not kinds["Runabout"].handling.grounded


def test_zero_capacities_still_give_a_vehicle_that_drives():
    kind = vehicle("Health 0\nFuel 0\nSpeed_Max 8")
    assert (kind.max_health, kind.max_fuel, kind.unturned.health) == (1000, 1000, 0)
    assert kind.spawn_fuel is kind.spawn_health is None


def test_newer_steering_keys_replace_the_old_ones():
    handling = vehicle(
        "Steer_Max 9\nSteer_Min 9\nSteering_Angle_Max 40\nSteering_Angle_FullSpeed_Factor 0.25"
    ).handling
    assert handling.steer_at_rest == math.radians(40)
    assert handling.steer_at_max_speed == math.radians(10)


@pytest.mark.parametrize(
    ("keys", "mass"),
    [("Root_Mass 1.5\nRoot_Mass_Multiplier 9", 1800), ("Root_Mass 900", 900), ("Root_Mass 0", 20)],
)
def test_a_profile_sets_the_mass_and_the_driven_wheels(keys, mass):
    profile = f"GUID {'a' * 32}\nType SDG.Unturned.VehiclePhysicsProfileAsset\n{keys}"
    kind = vehicle(f"Physics_Profile {'a' * 32}", P=f"{profile}\nWheel_Drive_Model Front")
    assert (kind.body.mass, [axle.driven for axle in kind.axles]) == (mass, [True, False])


def test_other_assets_pass_in_silence_and_mistakes_do_not():
    catalog = load(A="Type Gun\nID x", B="\nType Vehicel\nSpeed_Max 1", C="Type Vehicle\nFuel x")
    assert [(problem.path, problem.line) for problem in catalog.problems] == [
        ("vehicles/B/B.dat", 2),
        ("vehicles/C/C.dat", 2),
    ]
    assert catalog.resolve("C").kind.unturned.fuel is None


def test_roots_join_their_parent_and_an_override_displaces_the_rest():
    assets = {name: f"Type Vehicle\nID {id}" for id, name in enumerate("ABC", 1)}
    table = "Type Spawn\nID {0}\nTables 1\nTable_0_Asset_ID {0}\nTable_0_Weight 10\n"
    assets["Parent"] = table.format(1)
    assets["Mod"] = table.format(2) + "Roots 1\nRoot_0_Spawn_ID 1\nRoot_0_Weight 30"
    assert draws(load(**assets), 1)["B"] == pytest.approx(450, abs=40)
    assets["Over"] = table.format(3) + "Roots\n[\n{\nLegacySpawnId 1\nIsOverride true\n}\n]"
    assert set(draws(load(**assets), "1")) == {"C"}


def test_a_draw_descends_through_at_most_32_tables():
    table = "Type Spawn\nID {}\nTables 2000000000\nTable_0_{} {}\nTable_0_Weight 1"
    assets = {f"T{id}": table.format(id, "Spawn_ID", id - 1) for id in range(2, 34)}
    catalog = load(V="Type Vehicle\nID 1", T1=table.format(1, "Asset_ID", 1), **assets)
    assert (draws(catalog, 32, 1), draws(catalog, 33, 1)) == ({"V": 1}, {None: 1})
    assert (draws(catalog, "none", 1), catalog.has_table("none")) == ({None: 1}, False)


def test_spaces_at_the_ends_of_lines_give_the_same_kind():
    text = b"Type Vehicle\nEngine Boat\nSpeed_Max 12\nFuel 50\n"
    clean, padded = (
        Catalog({"vehicles/Skiff/Skiff.dat": data}).resolve("Skiff").kind
        for data in (text, text.replace(b"\n", b"  \n"))
    )
    assert padded.content_hash == clean.content_hash
