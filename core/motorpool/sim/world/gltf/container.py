"""Opens a .gltf or .glb file: its JSON, and the buffers that hold its numbers."""

from __future__ import annotations

import base64
import posixpath
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

import msgspec

from motorpool.common.errors import FileError
from motorpool.common.text import decode_text, excerpt
from motorpool.sim.world.gltf.schema import Damaged, Document, Header, item

T = TypeVar("T")

# A few bytes of JSON can ask for a hundred of memory, so its values are counted before it is read.
MAX_JSON_OBJECTS = 1_000_000
_MAX_JSON_VALUES = 8 * MAX_JSON_OBJECTS

_GLB_HEADER, _CHUNK_HEADER = struct.Struct("<4sII"), struct.Struct("<I4s")
# Predicting clients are sent every buffer, so a map must not name the server's own files.
_BUFFER_ENDINGS = (".bin", ".glbin", ".glbuf")
_MESHOPT = 'meshopt. Export it with "Use Gltfpack" and any meshopt compression turned off'
_COMPRESSIONS = {
    "KHR_draco_mesh_compression": 'Draco. Export it with "Compression", under "Data", turned off',
    "EXT_meshopt_compression": _MESHOPT,
    "KHR_meshopt_compression": _MESHOPT,
}
# The extensions that are read, and those that move no triangle.
_ACCEPTED = re.compile(
    "KHR_mesh_quantization|EXT_mesh_gpu_instancing"
    "|.*_(materials?|textures?|techniques|lights|animation|audio|node)_.*"
)


class Container:
    """Reads a buffer only when it is needed, so one that holds just textures may be missing."""

    def __init__(self, read: Callable[[str], bytes], path: str, max_bytes: int) -> None:
        self.path, self._read, self._max_bytes = path, read, max_bytes
        data = read(path)
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
        self._json = _checked(text, path)
        self.document = self.decode(Document)
        self._buffers: dict[int, bytes] = {}
        self._files: dict[str, bytes] = {}
        self._bytes_read = 0

    def decode(self, part: type[T]) -> T:
        return _decode(self._json, part, self.path)

    def buffer_files(self) -> Iterator[str]:
        for uri in dict.fromkeys(buffer.uri for buffer in self.document.buffers):
            if uri is not None and not _is_embedded(uri):
                with suppress(FileError):
                    yield self._locate(uri)

    def buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            self._buffers[index] = self._load(index)
        return self._buffers[index]

    def _load(self, index: int) -> bytes:
        uri = item(self.document.buffers, index, "buffers").uri
        if uri is None:
            if index or self._binary is None:
                raise Damaged(f"buffers[{index}] has no data")
            return self._binary
        data = embedded_bytes(uri, f"buffers[{index}]")
        return self._file(self._locate(uri)) if data is None else data

    def _file(self, name: str) -> bytes:
        if name not in self._files:
            try:
                self._files[name] = self._read(name)
            except FileError as error:
                told = f"{error.problem} It holds the vertices of {self.path}."
                raise FileError(name, told) from None
            self._bytes_read += len(self._files[name])
            if self._bytes_read > self._max_bytes:
                limit = f"{self._max_bytes >> 20} MB"
                raise FileError(self.path, f"its .bin files hold over {limit}. Simplify it.")
        return self._files[name]

    def _locate(self, uri: str) -> str:
        """A buffer's path, in the same terms as the mesh's own."""
        name = posixpath.normpath(unquote(uri.strip()).replace("\\", "/"))
        path = posixpath.join(posixpath.dirname(self.path.replace("\\", "/")), name)
        path = posixpath.normpath(path)
        # The owner may keep a mesh outside the folder, and its buffers then lie beside it or below.
        if _leads_out(name) and (_leads_out(path) or ":" in name):
            problem = "is not a relative path within the server's folder"
        elif re.search("[\x00-\x1f]", name) or not name.lower().endswith(_BUFFER_ENDINGS):
            problem = "is not a .bin file"
        else:
            return path
        fix = "Export it as a .glb, or with its .bin file beside it."
        raise FileError(self.path, f'its buffer "{excerpt(uri)}" {problem}. {fix}')


def embedded_bytes(uri: str, name: str) -> bytes | None:
    """What a data URI holds, or None for any other."""
    if not _is_embedded(uri):
        return None
    form, _, text = uri.partition(",")
    data = unquote_to_bytes(text)
    try:
        # Surplus padding is ignored, and some programs write none.
        return base64.b64decode(data + b"==") if form.lower().endswith(";base64") else data
    except ValueError:
        raise Damaged(f"{name} is not valid base64") from None


def _is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def _leads_out(path: str) -> bool:
    """A colon marks a URL, or a drive on Windows."""
    return path.startswith(("/", "../")) or ":" in path


def _chunks(data: bytes) -> tuple[bytes, bytes | None]:
    """A .glb file's JSON, and its binary part if it has one."""
    if len(data) < _GLB_HEADER.size:
        raise Damaged("it is cut short")
    _, version, length = _GLB_HEADER.unpack_from(data)
    if version != 2:
        raise Damaged(f"it is a .glb of version {version}, and only glTF 2.0 is read")
    if length > len(data):
        raise Damaged(f"it is cut short, at {len(data):,} of its {length:,} bytes")
    chunks, end = {}, _GLB_HEADER.size
    # The format puts these two first, and any others belong to extensions.
    for _ in range(2):
        if (start := end + _CHUNK_HEADER.size) <= length:
            size, kind = _CHUNK_HEADER.unpack_from(data, end)
            if (end := start + size) > length:
                raise Damaged("a chunk runs past its end")
            chunks[kind] = data[start:end]
    if b"JSON" not in chunks:
        raise Damaged("it has no JSON chunk")
    return chunks[b"JSON"].rstrip(b"\0"), chunks.get(b"BIN\0")


def _checked(data: bytes, path: str) -> bytes:
    """The JSON in UTF-8, if it is of a size and a version that can be read."""
    if data.count(b"{") > MAX_JSON_OBJECTS or data.count(b",") > _MAX_JSON_VALUES:
        raise FileError(path, "its JSON has too many parts. Join some of its objects.")
    # Only names can be outside ASCII.
    text = decode_text(data, path, errors="replace").encode()
    header = _decode(text, Header, path)
    if str(header.asset.version).partition(".")[0] != "2":
        version = excerpt(str(header.asset.version))
        raise Damaged(f"it is glTF {version}, and only glTF 2.0 is read")
    for name in (*header.extensions_required, *header.extensions_used):
        if name in _COMPRESSIONS:
            raise FileError(path, f"it is compressed with {_COMPRESSIONS[name]}.")
    for name in header.extensions_required:
        if not _ACCEPTED.fullmatch(name[:100]):
            told = f'it needs the extension "{excerpt(name)}", which motorpool lacks.'
            raise FileError(path, f"{told} Export it without that.")
    return text


def _decode(text: bytes, part: type[T], path: str) -> T:
    try:
        # The format lets a whole number be written as 3.0.
        return msgspec.json.decode(text, type=part, strict=False)
    except msgspec.ValidationError as error:
        raise Damaged(f"it is not valid glTF ({excerpt(str(error), 200)})") from None
    except RecursionError:
        raise Damaged("its JSON is nested too deeply") from None
    except msgspec.DecodeError as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        line = text.count(b"\n", 0, int(place[1]) if place else None) + 1
        problem = "it is neither a .glb nor whole, valid JSON. Export it again as glTF 2.0."
        raise FileError(path, problem, line) from None
