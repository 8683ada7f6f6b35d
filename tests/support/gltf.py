"""Writes glTF files for tests."""

import base64
import json
import struct
from itertools import product

import numpy as np

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}


class Gltf(dict):
    """A file's JSON, with one buffer. Its scene shows node 0, which shows mesh 0."""

    def __init__(self, *corners):
        super().__init__(asset={"version": "2.0"}, scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}])
        self.update(meshes=[], accessors=[], bufferViews=[])
        self.buffer = b""
        if corners:
            self.mesh(self.accessor(corners))

    def view(self, data, **keys):
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data + bytes(-len(data) % 4)
        return self._add("bufferViews", place | keys)

    def accessor(self, values, dtype="f4", **keys):
        array = np.array(values, f"<{dtype}")
        shape = "SCALAR" if array.ndim == 1 else f"VEC{array.shape[1]}"
        form = {"componentType": COMPONENTS[dtype], "count": len(array), "type": shape}
        return self._add("accessors", {"bufferView": self.view(array.tobytes())} | form | keys)

    def mesh(self, position, **keys):
        return self._add("meshes", {"primitives": [{"attributes": {"POSITION": position}} | keys]})

    def text(self, uri=None):
        """With no `uri`, the buffer is embedded."""
        uri = (
            uri or f"data:application/octet-stream;base64,{base64.b64encode(self.buffer).decode()}"
        )
        buffers = [{"byteLength": len(self.buffer), "uri": uri}]
        return json.dumps({"buffers": buffers} | self, indent=1).encode()

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.buffer)}]} | self).encode()
        parts = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.buffer)
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in parts)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _add(self, name, part):
        self[name].append(part)
        return len(self[name]) - 1


def block(center, size):
    """The corners of a box's twelve triangles."""
    points = np.array(list(product((-0.5, 0.5), repeat=3))) * size + center
    faces = "0132 4675 0451 2376 0264 1573"
    return [points[int(face[at])] for face in faces.split() for at in (0, 1, 2, 0, 2, 3)]


def toy_car(roof=(0.0, 1.0, 0.0)):
    """Two units long, with a painted body, a roof of this colour, four wheels and a rotor."""
    file = Gltf()
    file["materials"] = [
        {"name": "CarPaint.001"},
        {"pbrMetallicRoughness": {"baseColorFactor": [*roof, 1]}},
        {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}},
    ]
    file.mesh(file.accessor(block((0, 0.3, 0), (0.8, 0.3, 2))), material=0)
    file.mesh(file.accessor(block((0, 0.6, -0.2), (0.7, 0.3, 1))), material=1)
    file.mesh(file.accessor(block((0, 0, 0), (0.1, 0.3, 0.3))), material=2)
    file.mesh(file.accessor(block((0, 0, 0), (0.1, 0.02, 3))), material=2)
    places = {"FL": (0.4, 0.6), "FR": (-0.4, 0.6), "RL": (0.4, -0.6), "RR": (-0.4, -0.6)}
    file["nodes"] = [
        {"name": "Body", "mesh": 0},
        {"name": "Roof", "mesh": 1},
        *(
            {"name": f"Wheel_{n}", "mesh": 2, "translation": [x, 0.15, z]}
            for n, (x, z) in places.items()
        ),
        {"name": "MainRotor", "translation": [0, 0.8, 0], "children": [7]},
        {"name": "Blades", "mesh": 3},
    ]
    file["scenes"] = [{"nodes": list(range(7))}]
    return file
