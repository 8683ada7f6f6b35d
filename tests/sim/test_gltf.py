"""glTF meshes. `blender/` holds one scene, which Blender 5.0 exported as glTF and as OBJ."""

import contextlib
import hashlib
import random
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from motorpool.common.errors import FileError
from motorpool.sim.world.files import MAX_TRIANGLES, buffer_files, read_triangles
from support.gltf import Gltf
from support.yard import Yard, world

BLENDER = Path(__file__).parent / "blender"
CORNERS = [[1, 0, 0], [0, 2, 0], [0, 0, 3]]
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1]]
QUARTER_TURN = [0, 0.70710677, 0, 0.70710677]


def reader(files):
    def read(path):
        if path not in files:
            raise FileNotFoundError(2, "No such file or directory")
        return files[path]

    return read


def triangles(file, path="map.glb", **others):
    data = file.glb() if isinstance(file, Gltf) else file
    return read_triangles(reader({path: data, **others}), path).tolist()


def from_blender(name):
    return read_triangles(lambda path: (BLENDER / path).read_bytes(), name)


def test_blenders_gltf_is_where_its_obj_is():
    """It has mirrored and sheared children, instances, a shape key, a skin and a second scene."""
    ours, theirs = (np.sort(from_blender(name), axis=1) for name in ("yard.glb", "yard.obj"))
    misses = np.abs(ours[:, None] - theirs).max(axis=(2, 3))
    assert len(ours) == len(theirs)
    assert max(misses.min(axis=0).max(), misses.min(axis=1).max()) < 1e-5


def test_the_triangles_are_the_same_on_every_platform():
    digest = hashlib.sha256(from_blender("yard.glb").astype("<f8").tobytes()).hexdigest()
    assert digest[:16] == "48d564d48de3e26e"


def test_a_car_stands_on_a_gltf_floor_and_stops_at_its_wall():
    file = Gltf()
    file.mesh(file.accessor(SQUARE), mode=6)
    floor = {"mesh": 0, "translation": [-10, 1, -10], "scale": [20, 1, 40]}
    upright = [-0.70710677, 0, 0, 0.70710677]
    wall = {"mesh": 0, "translation": [-10, 1, 20], "rotation": upright, "scale": [20, 1, 4]}
    file["nodes"] = [{"children": [1, 2, 3]}, floor, wall, {"mesh": 0, "scale": [0, 0, 0]}]
    sim = Yard(world({"m.glb": file.glb()}, mesh="m.glb"))
    car = sim.put((0, 1, 0))
    sim.drive(car, 80)
    assert sim.position(car) == approx((0, 1, 17.9), abs=0.2)


@pytest.mark.parametrize(
    ("path", "save"),
    [
        ("MAP.GLB", Gltf.glb),
        ("map.gltf", Gltf.glb),
        ("map.glTF", Gltf.text),
        ("map.gltf", lambda file: b"\xef\xbb\xbf" + file.text().replace(b"\n", b"\r\n")),
        ("map.gltf", lambda file: file.text().decode().encode("utf-16")),
        ("map.gltf", lambda file: file.text().replace(b'"count": 3', b'"count": 3.0')),
    ],
)
def test_each_way_of_saving(path, save):
    assert triangles(save(Gltf(*CORNERS)), path) == [CORNERS]


@pytest.mark.parametrize(
    ("path", "uri", "found"),
    [
        ("maps/a.gltf", "my%20t%C3%B3wn.bin", "maps/my tówn.bin"),
        ("maps/a.gltf", "my tówn.BIN", "maps/my tówn.BIN"),
        ("maps\\a.gltf", ".\\data\\a.bin", "maps/data/a.bin"),
        ("maps/a.gltf", "../shared/a.bin", "shared/a.bin"),
        ("../maps/a.gltf", "a.bin", "../maps/a.bin"),
        ("C:\\maps\\a.gltf", "a.bin", "C:/maps/a.bin"),
    ],
)
def test_a_buffer_is_found_from_its_mesh(path, uri, found):
    file = Gltf(*CORNERS)
    assert triangles(file.text(uri), path, **{found: file.buffer}) == [CORNERS]
    assert buffer_files(reader({path: file.text(uri)}), path) == [found]


@pytest.mark.parametrize("path", ["maps/a.gltf", "/maps/a.gltf", "../a.gltf"])
@pytest.mark.parametrize(
    "uri",
    [
        *("../../a.bin", "%2E%2E%2F..%5Ca.bin", "x/../../../a.bin", "/a.bin", "\\\\host\\a.bin"),
        *("C:/a.bin", "x/C:a.bin", "https://example.invalid/a.bin", "file:///a.bin"),
        *("../motorpool.toml", "data/motorpool.db", "a%00.bin", " "),
    ],
)
def test_a_buffer_elsewhere_is_never_asked_for(path, uri):
    read = {path: Gltf(*CORNERS).text(uri)}.__getitem__
    with pytest.raises(FileError, match=r"its buffer .* is not a"):
        read_triangles(read, path)
    assert buffer_files(read, path) == []


def test_a_missing_or_stale_buffer_is_named():
    text = Gltf(*CORNERS).text("a.bin")
    with pytest.raises(FileError, match=r"^a\.bin: it can't be read.*vertices of a\.gltf"):
        triangles(text, "a.gltf")
    with pytest.raises(FileError, match="cut short or from another export"):
        triangles(text, "a.gltf", **{"a.bin": bytes(8)})


def test_a_child_is_scaled_turned_and_moved_and_then_goes_with_its_parent():
    file = Gltf(*CORNERS)
    child = {"mesh": 0, "scale": [2, 1, 1], "rotation": QUARTER_TURN, "translation": [0, 0, 10]}
    swap_x_and_y = [0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 100, 0, 0, 1]
    file["nodes"] = [{"matrix": swap_x_and_y, "children": [1]}, child]
    assert triangles(file) == [[[100, 0, 8], [102, 0, 10], [100, 3, 10]]]


def test_a_deep_hierarchy():
    file = Gltf(*CORNERS)
    file["nodes"] = [{"children": [n + 1], "translation": [0, 1, 0]} for n in range(2000)]
    file["nodes"].append({"mesh": 0})
    assert triangles(file)[0][0] == [1, 2000, 0]


def test_only_the_default_scene_counts():
    file = Gltf(*CORNERS)
    file["nodes"] = [{"mesh": 0, "translation": [x, 0, 0]} for x in (10, 20, 30)]
    file["scenes"] = [{"nodes": [0]}, {"nodes": [1]}]

    def shown():
        return [triangle[1][0] for triangle in triangles(file)]

    assert shown() == [10]
    file["scene"] = 1
    assert shown() == [20]
    del file["scenes"], file["scene"]
    file["nodes"][0]["children"] = [2]
    assert shown() == [10, 40, 20]


@pytest.mark.parametrize("dtype", [None, "u1", "u2", "u4"])
@pytest.mark.parametrize(
    ("mode", "faces"),
    [
        (4, ["012", "345"]),
        (5, ["012", "123", "234", "345"]),
        (6, ["012", "023", "034", "045"]),
    ],
)
def test_lists_strips_and_fans(mode, faces, dtype):
    file, points = Gltf(), [[n, n * n, 0] for n in range(6)]
    if dtype is None:
        file.mesh(file.accessor(points), mode=mode)
    else:
        backwards = file.accessor([5, 4, 3, 2, 1, 0], dtype)
        file.mesh(file.accessor(points[::-1]), mode=mode, indices=backwards)
    assert triangles(file) == [[points[int(n)] for n in face] for face in faces]


def test_interleaved_vertices():
    file = Gltf()
    data = np.array([[9, 9, *corner] for corner in CORNERS], "<f4").tobytes()
    file.mesh(file.accessor(SQUARE[:3], bufferView=file.view(data, byteStride=20), byteOffset=8))
    assert triangles(file) == [CORNERS]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
@pytest.mark.parametrize("normalized", [False, True])
def test_quantised_vertices(dtype, normalized):
    file, low, high = Gltf(), np.iinfo(dtype).min, np.iinfo(dtype).max
    file["extensionsRequired"] = ["KHR_mesh_quantization"]
    padded = file.accessor([[low, 51, high, 0]] * 3, dtype, type="VEC3", normalized=normalized)
    file["bufferViews"][0]["byteStride"] = 4 * np.dtype(dtype).itemsize
    file.mesh(padded)
    corner = [-(low < 0), 51 / high, 1] if normalized else [low, 51, high]
    assert triangles(file) == [[corner] * 3]


def sparse(places, base=True):
    file = Gltf(*CORNERS)
    file["accessors"][0]["sparse"] = {
        "count": 2,
        "indices": {"bufferView": file.view(bytes(places)), "componentType": 5121},
        "values": {"bufferView": file.view(np.array([[7] * 3, [8] * 3], "<f4").tobytes())},
    }
    if not base:
        del file["accessors"][0]["bufferView"]
    return file


def test_sparse_vertices():
    assert triangles(sparse([0, 2])) == [[[7] * 3, CORNERS[1], [8] * 3]]
    assert triangles(sparse([0, 1], base=False)) == [[[7] * 3, [8] * 3, [0] * 3]]


def test_a_nodes_weights_replace_its_meshs():
    file = Gltf()
    file.mesh(file.accessor(CORNERS), targets=[{"POSITION": file.accessor([[0, 8, 0]] * 3)}])
    file["meshes"][0]["weights"] = [0.5]
    file["nodes"] = [{"mesh": 0, "children": [1]}, {"mesh": 0, "weights": [0.25]}]
    assert [triangle[0][1] for triangle in triangles(file)] == [4, 2]


def instanced(file, **attributes):
    file["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    return file


def test_gpu_instances_are_placed_within_their_node():
    file = Gltf(*CORNERS)
    file["nodes"][0]["scale"] = [1, 1, 10]
    turns = file.accessor([[0, 0, 0, 127], [0, 90, 0, 90]], "i1", normalized=True)
    instanced(file, TRANSLATION=file.accessor([[0, 0, 1], [0, 5, 0]]), ROTATION=turns)
    assert [triangle[0] for triangle in triangles(file)] == [[1, 0, 10], [0, 5, -10]]


def test_what_is_not_solid_is_ignored():
    file = Gltf(*CORNERS)
    file["meshes"][0]["primitives"] += [
        *({"attributes": {"POSITION": 0}, "mode": mode} for mode in range(4)),
        {"attributes": {"NORMAL": 0}},
    ]
    file["images"] = [{"uri": "missing.png"}, {"uri": "https://example.invalid/a.png"}]
    file["extensionsRequired"] = ["KHR_texture_basisu", "KHR_lights_punctual", "KHR_materials_ior"]
    file["buffers"] = [{"byteLength": 36}, {"byteLength": 1, "uri": "textures.bin"}]
    assert triangles(file) == [CORNERS]


def changed(*place, **keys):
    part = file = Gltf(*CORNERS)
    for step in place:
        part = part[step]
    part.update(keys)
    return file


def indexed(indices, dtype):
    file = Gltf()
    file.mesh(file.accessor(CORNERS), indices=file.accessor(indices, dtype))
    return file


def many_instances():
    file = Gltf(*CORNERS)
    file["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 4_000_000_000})
    return instanced(file, SCALE=1)


def many_copies():
    file = changed("accessors", 0, count=3 * (MAX_TRIANGLES // 100 + 1))
    return file | {"nodes": [{"mesh": 0}] * 100, "scenes": []}


REFUSED = {
    "Draco.*Compression": changed(extensionsRequired=["KHR_draco_mesh_compression"]),
    "meshopt.*Gltfpack": changed(extensionsUsed=["EXT_meshopt_compression"]),
    'needs the extension "ACME_voxels"': changed(extensionsRequired=["ACME_voxels"]),
    r"glTF 1\.0": changed(asset={"version": "1.0"}, nodes={}),
    "scene has no faces": changed("meshes", 0, "primitives", 0, mode=1),
    r"scenes\[3\], which it lacks": changed(scene=3),
    r"nodes\[0\] .* its own ancestor": changed("nodes", 0, children=[0]),
    r"nodes\[1\] has two parents": changed(nodes=[{"children": [1, 1]}, {}]),
    r"\$\.nodes\[0\]\.mesh": changed("nodes", 0, mesh=-1),
    '"Barn" has a vertex': changed("nodes", 0, name="Barn", scale=[1e308] * 3),
    r"nodes\[0\] has a vertex": Gltf(*CORNERS[:2], [0, np.nan, 0]),
    "4 corners": Gltf(*SQUARE),
    "has 3 elements, and number 3 is used": indexed([0, 1, 3], "u2"),
    "not as unsigned": indexed([0, 1, -1], "i2"),
    "not a VEC3": changed("accessors", 0, type="VEC2"),
    "doesn't fit": changed("accessors", 0, byteOffset=4),
    "out of order": sparse([2, 0]),
    "out of range": sparse([0, 3]),
    "how many instances": instanced(indexed([0] * 6, "u1"), SCALE=0, TRANSLATION=1),
    "over 500,000 triangles": changed("accessors", 0, count=3_000_000_000),
    "500,000 triangles, counting": many_instances(),
    "counting every instance": changed(**many_copies()),
    "over 100,000 nodes": changed(nodes=[{}] * 100_001),
    "too many parts": b"[" + b"{}," * 1_000_001,
    "cut short": Gltf(*CORNERS).glb()[:-1],
    "nested too deeply": b'{"extras":' + b"[" * 100_000,
    "3: it is neither": b'{\r\n"asset": {"version": "2.0"},\r\n}',
    "1: it is neither": b"",
    "not valid base64": Gltf(*CORNERS).text("data:;base64,A"),
}


@pytest.mark.parametrize("problem", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(problem):
    with pytest.raises(FileError, match=rf"^map\.glb:.*{problem}"):
        triangles(REFUSED[problem])


def test_a_damaged_file_is_read_or_refused():
    whole, chance = (BLENDER / "yard.glb").read_bytes(), random.Random(1)
    digits = [place for place, byte in enumerate(whole) if byte in b"0123456789"]
    for _ in range(200):
        data = bytearray(whole)
        for place in chance.sample(digits, 3):
            data[place] = chance.choice(b"0123456789")
        with contextlib.suppress(FileError):
            assert np.isfinite(triangles(bytes(data))).all()
