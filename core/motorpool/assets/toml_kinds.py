"""Loads kinds from TOML files, which may build on other kinds."""

from __future__ import annotations

import functools
from collections.abc import Callable
from importlib import resources
from posixpath import dirname
from typing import Any

import msgspec
from msgspec.structs import replace

from motorpool.assets.engine_defaults import (
    DYNAMICS_HANDLING,
    DYNAMICS_TABLES,
    ENGINE_DEFAULTS,
    own_axles,
)
from motorpool.assets.files import ROOT, is_toml
from motorpool.assets.identity import BUILT_IN, AssetEntry, kind_entry
from motorpool.assets.index import Index
from motorpool.assets.kind import Kind, fold
from motorpool.assets.last_good_files import LastGoodFiles
from motorpool.assets.mesh_files import mesh_path
from motorpool.common.errors import FileError, MotorpoolError
from motorpool.common.settings_validator import convert
from motorpool.common.toml_read import TomlFile

MAX_BASE_DEPTH = 16


@functools.cache
def built_in_kinds() -> tuple[AssetEntry[Kind], ...]:
    folder = resources.files("motorpool.assets") / "builtin"
    names = sorted(file.name for file in folder.iterdir() if is_toml(file.name))
    files = (TomlFile((folder / name).read_bytes(), name) for name in names)
    return tuple(kind_entry(BUILT_IN, _read_kind(file, None)) for file in files)


class TomlKinds:
    """`based_on` may name another TOML kind, or whatever `others()` finds."""

    def __init__(self, sources: LastGoodFiles, others: Callable[[], Index]) -> None:
        self._sources = sources
        self._others = others
        self._loaded: dict[str, Kind | None] = {}
        self._loading: list[str] = []
        self._versions = {path: self._parse(path) for path in sources.paths if is_toml(path)}
        self._paths: dict[str, str] = {}
        for path, versions in self._versions.items():
            for _, file in versions:
                self._paths.setdefault(fold(_name(file)), path)
        self.replaced: list[Kind] = []
        self.builds_on_others = False
        self.kinds = [
            kind_entry(path, kind) for path in self._versions if (kind := self._load(path))
        ]

    def _parse(self, path: str) -> list[tuple[bytes, TomlFile]]:
        versions = self._sources.versions(path)
        parsed = []
        for data in versions:
            try:
                parsed.append((data, TomlFile(data, path)))
            except FileError as error:
                self._sources.report(error, kept=data is not versions[-1])
        return parsed

    def _load(self, path: str) -> Kind | None:
        if path not in self._loaded:
            self._loading.append(path)
            self._loaded[path] = self._first_good(path)
            self._loading.pop()
        return self._loaded[path]

    def _first_good(self, path: str) -> Kind | None:
        kind, errors = None, []
        for data, file in self._versions[path]:
            try:
                base = self._base_of(file)
                kind = _with_mesh(_read_kind(file, base), file, dirname(path), ROOT)
            except FileError as error:
                errors.append(error)
                continue
            self._sources.good[path] = data
            if base and _replaces(file, base):
                self.replaced.append(base)
            break
        if errors:
            self._sources.report(errors[0], kept=kind is not None)
        return kind

    def _base_of(self, file: TomlFile) -> Kind | None:
        wanted = _peek(file, "based_on")
        if not isinstance(wanted, str | int):
            return None
        if kind := self._toml_kind(str(wanted), file):
            return kind
        self.builds_on_others = True
        try:
            base = self._others().resolve(wanted).kind
        except MotorpoolError as error:
            raise file.error(["based_on"], f"based_on: {error}") from None
        # The base may itself be adjusted by a file of its name.
        adjusted = self._toml_kind(base.name, file)
        return adjusted if adjusted and base in self.replaced else base

    def _toml_kind(self, name: str, asking: TomlFile) -> Kind | None:
        path = self._paths.get(fold(name))
        if path is None or path == asking.path:
            return None
        if path in self._loading or len(self._loading) > MAX_BASE_DEPTH:
            problem = f"based_on leads in a circle, or through over {MAX_BASE_DEPTH} kinds."
            raise asking.error(["based_on"], f"{problem} Base it on another kind.")
        kind = self._load(path)
        if kind is None:
            raise asking.error(["based_on"], f"based_on names {path}, which is broken. Fix it.")
        # The name may have been that of an older version of the file.
        return kind if fold(kind.name) == fold(name) else None


def kind_from(file: TomlFile, resolve: Callable[[str | int], Kind], folder: str, root: str) -> Kind:
    """A kind from outside `vehicles/`. `resolve` finds the one that it is based on.

    Its mesh is relative to `folder`, and lies under `root`.
    """
    wanted = _peek(file, "based_on")
    kind = _read_kind(file, resolve(wanted) if isinstance(wanted, str | int) else None)
    return _with_mesh(kind, file, folder, root)


def _with_mesh(kind: Kind, file: TomlFile, folder: str, root: str) -> Kind:
    """The path is made whole, so that it also holds for the kinds that are based on this one."""
    if _peek(file, "mesh") is None:
        return kind
    return replace(kind, mesh=mesh_path(file, folder, root))


def _read_kind(file: TomlFile, base: Kind | None) -> Kind:
    defaults: dict[str, Any]
    if base is None:
        implied = "train" if str(_peek(file, "model")).casefold() == "rail" else "car"
        engine: Any = fold(str(_peek(file, "engine") or implied))
        defaults = {"engine": implied, **ENGINE_DEFAULTS.get(engine, {}), "name": _name(file)}
        if str(_peek(file, "model")).casefold() == "dynamics":
            defaults["handling"] = DYNAMICS_HANDLING | defaults.get("handling", {})
    elif _replaces(file, base):
        defaults = msgspec.to_builtins(base)
    else:
        identity = {"name": _name(file), "display_name": "", "guid": "", "legacy_id": None}
        defaults = msgspec.to_builtins(base) | identity
    part = next((name for name in DYNAMICS_TABLES if _peek(file, name) not in (None, [])), None)
    if part:
        defaults["model"] = "dynamics"
    kind = convert(file, Kind, defaults)
    if part and kind.model != "dynamics":
        problem = f'model is "{kind.model}", but only the dynamics model has {part}.'
        raise file.error(["model"], f"{problem} Leave model out.")
    # Wheels that were sized from the base's body are sized anew.
    inherits = base is not None and base.axles != (own_axles(base) or ())
    sized = _peek(file, "axles") is None and not inherits
    return replace(kind, axles=axles) if sized and (axles := own_axles(kind)) else kind


def _replaces(file: TomlFile, base: Kind) -> bool:
    """A file that is named as its base adjusts that kind, and any other makes a new one."""
    return fold(_name(file)) == fold(base.name)


def _name(file: TomlFile) -> str:
    name = _peek(file, "name")
    return name if isinstance(name, str) else file.path.rpartition("/")[2].rpartition(".")[0]


def _peek(file: TomlFile, wanted: str) -> object:
    values = (v for key, v in file.table.items() if key.casefold().replace("-", "_") == wanted)
    return next(values, None)
