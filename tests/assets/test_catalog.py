import subprocess
import sys

import pytest

from motorpool.assets.catalog import Catalog
from motorpool.assets.kind import Kind, derive_guid
from motorpool.common.errors import MotorpoolError
from motorpool.sim.specs import BodySpec
from support.rigs import HATCH

GUID = "0123456789abcdef0123456789abcdef"
VAN = f"GUID {GUID}\nType Vehicle\nID 7\nSpeed_Max 10\nHealth 300\n"


def load(files, previous=None):
    return Catalog({f"vehicles/{path}": text.encode() for path, text in files.items()}, previous)


def kind(catalog, name):
    return catalog.resolve(name).kind


def problems(catalog):
    return "\n".join(map(str, catalog.problems))


def test_the_built_in_kinds():
    catalog = Catalog()
    names = "blimp boat coupe helicopter kart plane police sedan trailer train truck"
    assert " ".join(each.name for each in catalog) == names
    sedan = kind(catalog, "SEDAN")
    assert (sedan.model, sedan.seats, sedan.max_health, sedan.max_fuel) == ("planar", 4, 1000, 1000)
    assert kind(catalog, "truck").has_hook
    assert kind(catalog, "train").rail.cars > 1
    assert kind(catalog, "coupe").model == "dynamics"
    assert (catalog.source_of(sedan), catalog.problems) == ("built-in", [])


def test_derived_guids_never_change_because_saves_hold_them():
    assert Kind(name="Sedan").guid == "bbefb396452d63f496ca250e85b43c79"


def test_loading_kinds_needs_no_numpy():
    code = (
        "import sys, motorpool.assets.catalog as c; c.Catalog(); assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_toml_kind_reads_and_hashes_alike_however_it_is_saved(encoding):
    hatch = kind(load({"h.toml": HATCH}), "hatch")
    assert (hatch.body.mass, hatch.wheel_count, hatch.axles[1].driven) == (1100, 4, False)
    saved = ("# Küb\n" + HATCH).replace("\n", "\r\n").replace("mass", "Mass").encode(encoding)
    assert kind(Catalog({"vehicles/a b/H.TOML": saved}), "hatch").content_hash == hatch.content_hash
    heavier = kind(load({"h.toml": HATCH.replace("1100", "1101")}), "hatch")
    assert heavier.content_hash != hatch.content_hash


def test_a_pasted_name_is_the_same_kind_as_a_typed_one():
    assert Kind(name="Ku\u0308b\u00a0van ") == Kind(name="Küb van")


def test_the_file_gives_the_name_and_the_engine_gives_defaults():
    catalog = load({"Ferry.toml": 'engine = "Boat"', "tram.toml": 'model = "rail"', "x.toml": ""})
    assert not kind(catalog, "ferry").handling.grounded
    assert kind(catalog, "tram").engine == "train"
    assert kind(catalog, "x") == Kind(name="x")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("health = 5", 'Did you mean "max_health"?'),
        ("seats = 0", ">= 1"),
        ("[[axles]]\n" * 17, "over 16 entries"),
        ('guid = "abc"', "32 hex digits"),
        ('name = "a\\nb"', "printable"),
        ("name = 5", "text in quotes"),
        ("spawn_fuel = [5, 1]", "lower number first"),
        ('default_paints = ["red"]', "#rrggbb"),
        ('based_on = "sedna"', 'Did you mean "sedan"?'),
        ("based_on = true", "based_on"),
        ("engine = [1]", "engine"),
        ("seats = ", "not valid TOML"),
    ],
)
def test_one_bad_file_is_reported_by_line_and_the_rest_load(line, words):
    catalog = load({"bad.toml": f"# a kind\n{line}", "good.toml": ""})
    assert problems(catalog).startswith("vehicles/bad.toml:2: ")
    assert words in problems(catalog)
    assert len(catalog) == len(Catalog()) + 1


def test_spawn_ranges_are_never_empty_and_never_pass_the_maximum():
    small = Kind(name="a", max_fuel=10, spawn_fuel=(50, 90), spawn_health=(0, 0))
    assert (small.spawn_fuel, small.spawn_health) == ((10, 11), (1, 2))


@pytest.mark.parametrize(
    ("path", "good", "edits"),
    [
        ("van.toml", "max_health = 300", ["max_health = ", "max_health = -1", "", "\ufeff"]),
        ("van/van.dat", VAN, ["", "GUID 01", VAN + "Health 3oo", VAN + 'Exit "2']),
    ],
)
def test_a_file_that_breaks_keeps_its_last_good_kind(path, good, edits):
    catalog = load({path: good})
    for edit in edits:
        catalog = load({path: edit}, catalog)
        assert kind(catalog, "van").max_health == 300
        assert problems(catalog).count("last good version") == len(catalog.problems) == 1
        assert list(Catalog(catalog.files)) == list(catalog)
    catalog = load({path: good.replace("300", "400")}, catalog)
    assert (kind(catalog, "van").max_health, catalog.problems) == (400, [])
    assert list(load({}, catalog)) == list(Catalog())


def test_the_resolver_tries_guid_name_id_then_display_name():
    catalog = load(
        {
            "a.toml": f'guid = "{GUID}"\nlegacy_id = 7\ndisplay_name = "kart"',
            "b.toml": f'name = "{GUID}"\ndisplay_name = "8"',
            "7.toml": 'legacy_id = 8\ndisplay_name = "Cafe\u0301 Racer"',
        }
    )
    asked = ["01234567-89AB-CDEF-0123-456789ABCDEF", GUID, "7", 7, "8", "kart", " CAFÉ racer"]
    assert [kind(catalog, name).name for name in asked] == ["a", "a", "7", "a", "7", "kart", "7"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("twin", "any of: a, b"),
        ("truk", 'mean "truck"'),
        (9, "id 9"),
        (None, "text"),
        ("", "lists"),
    ],
)
def test_a_name_that_is_unknown_or_tied_is_explained(name, words):
    catalog = load({"a.toml": 'display_name = "Twin"', "b.toml": 'display_name = "Twin"'})
    with pytest.raises(MotorpoolError, match=words):
        catalog.resolve(name)


@pytest.mark.parametrize("files", [{"sedan.toml": "max_health = 300"}, {"Sedan/Sedan.dat": VAN}])
def test_saved_vehicles_follow_the_kind_that_shadows_a_built_in(files):
    catalog = load(files)
    assert catalog.find(kind(Catalog(), "sedan").guid, "sedan").max_health == 300
    assert (len(catalog), catalog.problems) == (len(Catalog()), [])


def test_the_loser_of_a_shared_guid_comes_back_as_itself():
    files = {"b/Van/Van.dat": VAN.replace("300", "200"), "a/Van/Van.dat": VAN}
    loser = kind(load(files), "b/Van")
    assert kind(load(files), GUID).max_health == 300
    assert load(files).find(loser.guid, loser.name).max_health == 200
    del files["a/Van/Van.dat"]
    assert load(files).find(loser.guid, loser.name).name == "Van"


def test_files_that_differ_only_in_letter_case_all_load():
    catalog = load({"van.toml": "seats = 1", "Van.toml": "seats = 2", "VAN.toml": "seats = 3"})
    assert len(catalog) == len(Catalog()) + 3
    assert all(catalog.find(each.guid, each.name) is each for each in catalog)


def test_based_on_adjusts_a_kind_of_the_same_name_or_makes_a_new_one():
    catalog = load(
        {
            "Van/Van.dat": VAN,
            "van.toml": 'based_on = "Van"\nseats = 9\n[body]\nwidth = 2.5',
            "bus.toml": "based_on = 7\n[body]\nlength = 11",
            "a.toml": 'based_on = "bus"\nmax_health = 5',
        }
    )
    van, bus = catalog.find(GUID), kind(catalog, "bus")
    assert (van.name, van.seats, van.max_health, van.handling.max_speed) == ("Van", 9, 300, 12.5)
    assert (bus.seats, bus.body.width, bus.body.length) == (9, 2.5, 11)
    assert (bus.guid, bus.legacy_id, bus.display_name) == (derive_guid("bus"), None, "bus")
    assert kind(catalog, "a").body == bus.body
    assert (len(catalog), catalog.problems) == (len(Catalog()) + 3, [])


def test_based_on_cannot_loop_or_run_on_for_ever():
    assert "circle" in problems(load({"a.toml": 'based_on = "b"', "b.toml": 'based_on = "a"'}))
    chain = {f"k{i}.toml": f'based_on = "k{i + 1}"' for i in range(400)}
    assert "over 16 kinds" in problems(load(chain))


def test_plugin_kinds_rank_between_files_and_built_ins():
    plain = load({"van.toml": "seats = 7"})
    extra = [Kind(name="van", guid=GUID), Kind(name="kart", seats=2), Kind(name="ufo")]
    catalog = plain.with_kinds(extra)
    assert catalog.find(GUID) is kind(plain, "van")
    assert (kind(catalog, "van").seats, kind(catalog, "kart").seats) == (7, 2)
    assert catalog.source_of(kind(catalog, "ufo")) == "plugin"
    assert list(catalog.with_kinds([])) == list(plain)
    for bad in (Kind(name="a", seats=0), Kind(name="a", body=BodySpec(mass=float("nan"))), "a"):
        with pytest.raises(MotorpoolError):
            plain.with_kinds([bad])
