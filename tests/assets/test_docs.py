import re
from pathlib import Path

from motorpool.assets.catalog import Catalog
from motorpool.assets.kind import Battery, Invulnerable, Kind
from motorpool.sim.specs import Chassis
from support.gltf import toy_car

PAGE = (Path(__file__).parents[2] / "docs" / "vehicles.md").read_text(encoding="utf-8")


def test_the_examples_load():
    examples = re.findall(r"```toml\n# (\S+\.toml)(?:.*)\n([^`]*)```", PAGE)
    files = {path: text.encode() for path, text in examples}
    files["vehicles/camper.glb"] = toy_car().glb()
    catalog = Catalog({**files, "vehicles/Police/Police.dat": b"Type Vehicle\nID 33"})
    assert (catalog.resolve("van").kind.seats, catalog.resolve(33).kind.seats) == (6, 2)
    assert catalog.problems == []


def test_every_key_and_built_in_kind_is_on_the_page():
    keys = {*Kind.__struct_fields__, *Battery.__struct_fields__, *Invulnerable.__struct_fields__}
    assert keys - set(Chassis.__struct_fields__) <= set(re.findall(r"`\[?(\w+)\]?`", PAGE))
    for kind in Catalog():
        row = f"| `{kind.name}` | {kind.model} | {kind.seats} | {kind.max_health:,} |"
        assert f"{row} {kind.max_fuel:,} |" in PAGE
