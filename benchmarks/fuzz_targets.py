"""What `fuzz.py` feeds: for each parser, a function of bytes, and valid inputs to start from."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fuzz_recordings import playing, reading, recording_seeds
from fuzz_sandbox import message_seeds, messages
from fuzz_server import frame_seeds, frames, packet_seeds, packets

from motorpool.assets.catalog import Catalog
from motorpool.assets.unturned.config import read_config
from motorpool.assets.unturned.saves import LevelSave, UnturnedVehicle, filled_in, write_save
from motorpool.assets.unturned.spawns import read_vehicles_dat
from motorpool.sim.world.files import read_triangles
from motorpool.sim.world.gltf import scene  # noqa: F401 (atheris traces only what is imported here)

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
BLENDER_FILE = Path(__file__).resolve().parents[1] / "tests" / "sim" / "blender" / "yard.glb"
LARGEST_SEED_BYTES = 4096


def real_files(folder: str, *patterns: str) -> list[bytes]:
    found = (path for pattern in patterns for path in sorted((CORPUS / folder).rglob(pattern)))
    return [path.read_bytes()[:LARGEST_SEED_BYTES] for path in found]


def dat(data: bytes) -> None:
    Catalog({"vehicles/Car/Car.dat": data})


def config(data: bytes) -> None:
    read_config(data, "Config.json" if data.lstrip().startswith(b"{") else "Config.txt")


def save(data: bytes) -> None:
    content = read_vehicles_dat(data, "Vehicles.dat")
    if isinstance(content, LevelSave):
        write_save(filled_in(content))


def save_seeds() -> list[bytes]:
    ours = write_save(filled_in(LevelSave(17, (UnturnedVehicle(guid="ab" * 16),))))
    return [ours, *real_files("saves", "*.dat")]


def gltf(data: bytes) -> None:
    read_triangles(lambda path: data if path == "map.gltf" else _blender_parts()[1], "map.gltf")


@cache
def _blender_parts() -> tuple[bytes, bytes]:
    """A .glb file's JSON and its buffer. Apart, the JSON can change its length."""
    data = BLENDER_FILE.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    return data[20:end], data[end + 8 :]


def gltf_seeds() -> list[bytes]:
    text, buffer = _blender_parts()
    uris = b"map.bin", b"data:application/gltf-buffer;base64," + b64encode(buffer)
    named = [text.replace(b'"buffers":[{', b'"buffers":[{"uri":"%s",' % uri) for uri in uris]
    return [BLENDER_FILE.read_bytes(), *named]


TARGETS: dict[str, tuple[Callable[[bytes], object], Callable[[], list[bytes]]]] = {
    "dat": (dat, lambda: [b"Type Vehicle\nID 1\n", *real_files("assets", "*.dat", "*.asset")]),
    "config": (config, lambda: [b'{"Vehicles": {}}', *real_files(".", "Config*")]),
    "save": (save, save_seeds),
    "gltf": (gltf, gltf_seeds),
    "wire": (frames, frame_seeds),
    "rcon": (packets, packet_seeds),
    "sandbox": (messages, message_seeds),
    "recording": (reading, recording_seeds),
    # Each input builds an engine, and all of the seeds would take minutes.
    "replay": (playing, lambda: recording_seeds()[::16]),
}
