import re
from pathlib import Path
from random import Random

import msgspec
import msgspec.inspect as shapes
import numpy as np
import pytest

from motorpool.common.errors import FileError
from motorpool.common.settings_validator import convert
from motorpool.common.toml_read import TomlFile
from motorpool.sim import settings, specs
from motorpool.sim.settings import SimSettings, SurfaceSpec, ZoneSpec
from motorpool.sim.world import SimWorld
from support.yard import Yard, obj, png, train, world

PAGE = Path(__file__).parents[2] / "docs" / "worlds.md"
GLB = Path(__file__).parent / "blender" / "yard.glb"
TABLES = [
    shape
    for shape in vars(settings).values()
    if isinstance(shape, type) and issubclass(shape, msgspec.Struct)
] + [specs.BodySpec, specs.Handling, specs.Rail]


class File(msgspec.Struct, forbid_unknown_fields=True):
    sim: SimSettings = SimSettings()
    zones: dict[str, ZoneSpec] = {}
    surfaces: dict[str, SurfaceSpec] = {}


def load(text, shape=File):
    return convert(TomlFile(text.encode(), "motorpool.toml"), shape)


def test_the_examples_load_and_can_be_driven_in():
    page = PAGE.read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n# (\S+)\n([^`]*)```", page)
    assert len(examples) == page.count("```toml")
    file = load("".join(text for name, text in examples if name == "motorpool.toml"))
    (kind,) = (load(text, specs.Chassis) for name, text in examples if name != "motorpool.toml")
    mesh = obj([(0, 0, 0), (1, 0, 0), (0, 0, 1)])
    files = {".obj": mesh, ".glb": GLB.read_bytes(), ".png": png([[0, 1]] * 2)}
    ground = SimWorld(file.zones, file.surfaces, lambda path: files[Path(path).suffix])
    sim = Yard(ground, **msgspec.structs.asdict(file.sim))
    for slot in (sim.put(kind=kind), sim.put(kind=train())):
        sim.drive(slot, 10)
        assert sim.speed(slot) > 0


def test_every_key_is_on_the_page_and_each_listed_default_is_true():
    page = PAGE.read_text(encoding="utf-8")
    assert {key for table in TABLES for key in table.__struct_fields__} <= set(
        re.findall(r"\w+", page)
    )
    for table in (SimSettings, settings.DriverTuning, specs.Handling):
        for key, value in msgspec.structs.asdict(table()).items():
            if key != "driver_tuning":
                shown = str(value).lower() if isinstance(value, bool) else f"{value:,g}"
                assert f"| `{key}` | {shown} |" in page


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[sim]\nmax_vehicles = 1_000_000_000", ":2: sim.max_vehicles: .* <= 100000"),
        ("[sim]\nsubstep_hz = 1000", ":2: .*every tick would lose time"),
        ("[sim]\ngravity = nan", ":2: .*finite"),
        ("[zones.a]\nbounds = [5, 5, -5, -5]", ":2: .*min x, min z, max x, max z"),
        ("[zones.a]\nbounds = [0, 0, 1e-320, 5]", ":2: .*under 1 m across"),
        ("[zones.a]\nheightmap = 'h.png'", ":2: .*nothing to cover"),
        (
            "[zones.a]\n" + "[[zones.a.tracks]]\nname='x'\npoints=[[0,0,0],[1,1,1]]\n" * 2,
            "two called",
        ),
    ],
)
def test_a_bad_setting_is_explained(text, problem):
    with pytest.raises(FileError, match=problem):
        load(text)


def extremes(table, random):
    """A table's numbers, each left out or at one end of its range, or barely above zero."""
    values = {}
    for field in shapes.type_info(table).fields:
        shape = field.type.types[0] if isinstance(field.type, shapes.UnionType) else field.type
        if isinstance(shape, shapes.FloatType | shapes.IntType):
            assert shape.le is not None, f"{field.name} has no upper bound"
            ends = [shape.le, 5e-324 if shape.ge is None else shape.ge]
            if isinstance(shape, shapes.FloatType) and ends[1] <= 0:
                ends.append(5e-324)
            if random.random() < 0.6:
                values[field.name] = random.choice(ends)
    return values


@pytest.mark.parametrize("seed", range(4))
def test_no_value_that_an_owner_can_type_breaks_the_simulation(seed):
    random = Random(seed)
    for _ in range(30):
        keys = extremes(SimSettings, random)
        keys |= {"max_vehicles": 8, "max_train_cars": 200, "max_substeps_per_tick": 2000}
        keys["tick_hz"] = max(keys.get("tick_hz", 20), keys.get("substep_hz", 60) // 20)
        ground = world(
            {"h": png([[0, 255, 9], [40, 0, 200]])},
            {"odd": SurfaceSpec(**{**extremes(SurfaceSpec, random), "id": 1})},
            bounds=random.choice([(0, 0, 1, 1), (-1e6, -1e6, 1e6, 1e6), (-40, -40, 40, 40)]),
            heightmap=settings.HeightmapSpec(file="h", **extremes(settings.HeightmapSpec, random)),
            boxes=(settings.BoxSpec(center=(0, 0, 9), size=(random.choice([1e-3, 9, 2e6]),) * 3),),
            tracks=(
                settings.TrackSpec(
                    points=((0, 0, 0), (0, 9, 0), (0, 9, random.choice([0, 1e6]))),
                    loop=random.random() < 0.5,
                ),
            ),
        )
        tuning = settings.DriverTuning(**extremes(settings.DriverTuning, random))
        sim = Yard(ground, driver_tuning=tuning, **keys)
        for slot in range(8):
            kind = specs.Chassis(
                model=random.choice(["planar", "planar", "rail"]),
                body=specs.BodySpec(**extremes(specs.BodySpec, random)),
                handling=specs.Handling(**extremes(specs.Handling, random)),
                rail=specs.Rail(**extremes(specs.Rail, random)),
                axles=tuple(specs.Axle(**extremes(specs.Axle, random)) for _ in range(slot % 3)),
            )
            sim.put((slot, 0, 0), kind, yaw=slot, velocity=(3, 0, 9))
            sim.set_surface(slot, slot % 2)
            sim.set_multipliers(
                slot, speed=random.choice([0, 1, 100]), grip=random.choice([0, 100])
            )
        for _ in range(10):
            sim.set_inputs(range(4), 1, [1, 1, -1, 0])
            sim.drive_toward(range(4, 8), 500, -20)
            sim.step()
        assert np.isfinite(sim.poses(range(8))).all()
        assert np.isfinite([w.angular_velocity for s in range(8) for w in sim.wheels(s)]).all()
