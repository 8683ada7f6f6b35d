"""A kind's glTF `mesh`: what is made of it, and what is said when it is wrong."""

import base64
import io
import json
import os
import zipfile
from unittest.mock import Mock

import pytest
from PIL import Image

from motorpool.assets import mesh_parts
from motorpool.assets.catalog import Catalog
from motorpool.assets.files import read_asset_files
from support.gltf import Gltf, block, toy_car
from support.plugins import write, write_plugin
from support.recording import CONFINABLE

TOML = b'seats = 2\nmesh = "toy.glb"\n'
ADDS_TOY = "@hookimpl\ndef on_load(ctx): ctx.add_kind('toy', file='kinds/toy.toml')"


def catalog_with(mesh, toml=TOML, previous=None):
    return Catalog({"vehicles/toy.toml": toml, "vehicles/toy.glb": mesh}, previous)


def sent(catalog, name="toy"):
    mesh = catalog.mesh_of(catalog.resolve(name).kind)
    return mesh and json.loads(mesh.download)


def roof_of(mesh):
    return mesh["parts"][0]["groups"][1]["colors"][0]


def changed(**parts):
    file = toy_car()
    file.update(parts)
    return file.glb()


def test_names_say_what_moves_and_what_is_painted():
    body, *wheels, rotor = sent(catalog_with(toy_car().glb()))["parts"]
    assert [group["material"] for group in body["groups"]] == ["paint", None]
    assert body["groups"][1]["colors"] == [0x00FF00] * 12
    # One unit long without the rotor, and with glTF's left, which is +X, on the left.
    assert [wheel["pivot"] for wheel in wheels] == [
        [x, 0.075, z] for z in (0.3, -0.3) for x in (-0.2, 0.2)
    ]
    for wheel in wheels:
        assert (wheel["moves"], wheel["groups"][0]["material"]) == ("wheel", "tire")
        assert wheel["radius"] == pytest.approx(0.075)
    assert (rotor["moves"], rotor["pivot"]) == ("rotor", [0, 0.4, 0])


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("wheel-front-left", "wheel"),
        ("FrontWheel2", "wheel"),
        ("SteeringWheel", None),
        ("wheelbarrow", None),
        ("TAIL_ROTOR", "tail_rotor"),
        ("Propeller.001", "propeller"),
    ],
)
def test_a_name_counts_by_its_words(name, moves):
    file = toy_car()
    file["nodes"][1]["name"], file["scenes"] = name, [{"nodes": [0, 1]}]
    assert sent(catalog_with(file.glb()))["parts"][-1]["moves"] == moves


def test_empty_nodes_mark_the_seats():
    file = toy_car()
    file["nodes"] += [
        {"name": f"seat_{n}", "translation": [x, 0.6, 0]} for n, x in ((1, -1), (0, 1))
    ]
    file["scenes"][0]["nodes"] += [8, 9]
    assert sent(catalog_with(file.glb()))["seats"] == [[-0.5, 0.3, 0], [0.5, 0.3, 0]]


def textured(uri):
    file = Gltf(*[(0, 0, 0), (0, 1, 1), (1, 0, 1)] * 2)
    places = [(0.25, 0.5)] * 3 + [(1.75, 0.5)] * 3
    primitive = file["meshes"][0]["primitives"][0]
    primitive["attributes"]["TEXCOORD_0"], primitive["material"] = file.accessor(places), 0
    file["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    file.update(textures=[{"source": 0}], images=[{"uri": uri}])
    return file.glb()


def test_a_texture_gives_each_triangle_a_colour_but_only_if_it_is_embedded():
    Image.frombytes("RGB", (2, 1), bytes.fromhex("102030 ff8000")).save(png := io.BytesIO(), "PNG")
    embedded = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    for uri, colors in ((embedded, [0x102030, 0xFF8000]), ("palette.png", [0xFFFFFF] * 2)):
        assert sent(catalog_with(textured(uri)))["parts"][0]["groups"][0]["colors"] == colors


@pytest.mark.parametrize(
    ("mesh", "told"),
    [
        (toy_car().glb()[:200], "it is cut short"),
        (b"solid cube", "neither a .glb nor whole, valid JSON"),
        (changed(materials=[]), "it refers to materials[0], which it lacks"),
        (changed(scenes=[{"nodes": [6]}]), "its scene has no body"),
        (changed(extensionsUsed=["KHR_draco_mesh_compression"]), "compressed with Draco"),
        (toy_car().text("https://example.invalid/toy.bin"), "is not a relative path"),
        (textured("data:image/png;base64,AAAA"), "images[0] is not a whole PNG or JPEG"),
        (Gltf((0, 0, 0), (1, 0, 0), (0, 1, 0)).glb(), "it has no length along Z"),
        (Gltf(*block(0, 1) * 1667).glb(), "it has over 20,000 triangles"),
        (changed(nodes=[{"mesh": 0}] * 1001, scenes=[]), "it has over 1,000 objects"),
        (bytes((8 << 20) + 1), "the mesh is over 8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_mesh_is_named_and_its_kind_loads_without_it(tmp_path, mesh, told):
    write(tmp_path / "vehicles/toy.toml", TOML.decode()).with_suffix(".glb").write_bytes(mesh)
    catalog = Catalog(read_asset_files(tmp_path))
    (problem,) = catalog.problems
    assert (problem.path, sent(catalog)) == ("vehicles/toy.glb", None)
    assert told in problem.problem


@pytest.mark.parametrize("name", ["../toy.glb", "/toy.glb", "https://a.invalid/toy.glb", "toy.obj"])
def test_a_mesh_is_a_gltf_file_within_the_folder(name):
    (problem,) = catalog_with(b"", f"seats = 2\nmesh = '{name}'".encode()).problems
    assert str(problem).startswith(f'vehicles/toy.toml:2: mesh: "{name}" is not a ')


def test_only_the_files_that_a_kind_names_are_read_and_its_heirs_share_them(tmp_path):
    file, home = toy_car(), tmp_path / "vehicles"
    write(home / "toys/toy.toml", 'mesh = "art/toy.gltf"')
    write(home / "toys/art/toy.gltf", file.text("toy.bin").decode())
    (home / "toys/art/toy.bin").write_bytes(file.buffer)
    write(home / "toys/art/draft.glb", "unused")
    write(home / "heir.toml", 'based_on = "toy"')
    write(home / "plain.toml", 'based_on = "toy"\nmesh = ""')
    write(home / "lost.toml", 'mesh = "lost.glb"')
    files = read_asset_files(tmp_path)
    assert "vehicles/toys/art/draft.glb" not in files
    catalog = Catalog(files)
    assert sent(catalog) == sent(catalog, "heir") == sent(catalog_with(file.glb()))
    assert sent(catalog, "plain") is None
    (problem,) = catalog.problems
    assert str(problem).startswith("vehicles/lost.glb: the file is missing.")


def test_the_last_good_mesh_stays_while_it_or_its_kind_is_broken():
    good = catalog_with(toy_car().glb())
    for broken in (
        catalog_with(b"glTF", previous=good),
        Catalog({"vehicles/toy.toml": b"["}, good),
    ):
        (problem,) = broken.problems
        assert problem.problem.endswith("The last good version is still in use.")
        assert sent(broken) == sent(Catalog(broken.files)) == sent(good)


def test_a_mesh_changes_no_hash():
    with_mesh, without = catalog_with(toy_car().glb()), catalog_with(b"", b"seats = 2")
    assert with_mesh.resolve("toy").kind.content_hash == without.resolve("toy").kind.content_hash


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=CONFINABLE)])
def test_a_plugin_ships_a_mesh_and_a_new_one_reloads_it(server, sandbox, caplog):
    if sandbox:
        write(server.folder / "motorpool.toml", "[plugins]\nsandboxed = ['toys']")
    code = f"{ADDS_TOY}; import os; assert (os.getpid() != {os.getpid()}) == {sandbox}"
    home = write_plugin(server.folder, "toys", code, files={"kinds/toy.toml": TOML.decode()})

    def roof_after(mesh):
        (home / "kinds/toy.glb").write_bytes(mesh)
        server.plugins.scan()
        assert server.plugins["toys"].state == "running"
        return roof_of(sent(server._engine.manager.catalog))

    assert roof_after(toy_car().glb()) == 0x00FF00
    assert roof_after(toy_car(roof=(0, 0, 1)).glb()) == 0x0000FF
    assert roof_after(b"glTF") == 0x0000FF
    assert "plugins/toys/kinds/toy.glb: it is cut short" in caplog.text


def test_a_plugins_kinds_share_one_reading_of_a_mesh(server, monkeypatch):
    convert = Mock(wraps=mesh_parts.convert_mesh)
    monkeypatch.setattr(mesh_parts, "convert_mesh", convert)
    code = f"{ADDS_TOY}; ctx.add_kind('heir', based_on='toy')"
    home = write_plugin(server.folder, "toys", code, files={"kinds/toy.toml": TOML.decode()})
    (home / "kinds/toy.glb").write_bytes(toy_car().glb())
    server.plugins.scan()
    assert sent(server._engine.manager.catalog, "heir") and convert.call_count == 1


def test_a_zipped_plugin_ships_a_mesh(server):
    with zipfile.ZipFile(server.folder / "toys.zip", "w") as archive:
        code = "@hookimpl\ndef on_load(ctx): ctx.add_kind('toy', mesh='toy.glb')"
        archive.writestr("__init__.py", f"from motorpool import hookimpl\n{code}")
        archive.writestr("toy.glb", toy_car().glb())
    server.plugins.load(server.folder / "toys.zip")
    assert roof_of(sent(server._engine.manager.catalog)) == 0x00FF00
