"""Every kind of vehicle that a server knows."""

from __future__ import annotations

import copy
import functools
import random
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

import msgspec

from motorpool.assets.files import ROOT
from motorpool.assets.identity import PLUGIN, AssetEntry, clashes, kind_entry, with_unique_names
from motorpool.assets.index import Index
from motorpool.assets.kind import Kind, Resolved, fold, parse_guid
from motorpool.assets.last_good_files import LastGoodFiles
from motorpool.assets.mesh_files import MISSING, KindMesh, load_mesh
from motorpool.assets.spawn_tables import SpawnTables
from motorpool.assets.toml_kinds import TomlKinds, built_in_kinds
from motorpool.assets.unturned.folders import UnturnedAssets
from motorpool.common.errors import FileError, MotorpoolError

_LISTED = (
    "name",
    "guid",
    "legacy_id",
    "max_health",
    "max_fuel",
    "display_name",
    "model",
    "engine",
    "seats",
)


class Catalog:
    """The built-in kinds and those in `files`. It never changes, and no file makes it raise.

    With `previous`, a file that has become broken or empty keeps its last good version, and
    the plugins' kinds stay.
    """

    def __init__(
        self, files: Mapping[str, bytes] = MappingProxyType({}), previous: Catalog | None = None
    ) -> None:
        self._plugin_meshes: Mapping[str, KindMesh] = previous._plugin_meshes if previous else {}
        self._read(files, previous, previous._registered if previous else [])

    def _read(
        self,
        files: Mapping[str, bytes],
        previous: Catalog | None,
        registered: list[AssetEntry[Kind]],
    ) -> None:
        self._given = files
        self._sources: LastGoodFiles = LastGoodFiles(files, previous._sources if previous else None)
        self._unturned = unturned = UnturnedAssets(self._sources)
        bases = with_unique_names([*unturned.kinds, *registered, *built_in_kinds()])
        toml = TomlKinds(self._sources, functools.cache(lambda: self._index_of(bases)))
        replaced = {id(kind) for kind in toml.replaced}
        gone = {entry.source for entry in bases if id(entry.content) in replaced}
        self._owned = [*toml.kinds, *(e for e in unturned.kinds if e.source not in gone)]
        self._tables = SpawnTables(unturned.tables)
        self._builds_on_others = toml.builds_on_others
        self._meshes: dict[str, KindMesh] = self._load_meshes(
            toml.kinds, previous._meshes if previous else {}
        )
        self._arrange(registered)

    def _load_meshes(
        self, kinds: list[AssetEntry[Kind]], old: Mapping[str, KindMesh]
    ) -> dict[str, KindMesh]:
        """A mesh is only for show, so a kind loads without one that is broken."""
        sources, meshes = self._sources, {}
        told = {problem.path for problem in sources.problems}
        named = [(entry.content.mesh, entry.source) for entry in kinds if entry.content.mesh]
        # A broken TOML file names no mesh, so that of its last good version has not been read.
        told |= {path for path, source in named if source in told and not sources.newest(path)}

        def read(path: str) -> bytes:
            if (data := sources.newest(path)) is None:
                raise FileError(path, MISSING)
            return data

        for path in sorted({path for path, _ in named if path.startswith(f"{ROOT}/")}):
            try:
                meshes[path] = load_mesh(read, path, old.get(path))
            except FileError as error:
                if error.path not in told:
                    sources.report(error, kept=path in old)
                if path not in old:
                    continue
                meshes[path] = old[path]
            sources.good |= meshes[path].files
        return meshes

    def __iter__(self) -> Iterator[Kind]:
        return iter(self._sorted)

    def __len__(self) -> int:
        return len(self._sorted)

    @property
    def files(self) -> Mapping[str, bytes]:
        """The version of each file that is in use: `Catalog(files)` has the same kinds."""
        return MappingProxyType(self._sources.good)

    def resolve(self, name: str | int) -> Resolved:
        """The kind with this GUID, name, legacy id or display name, tried in that order."""
        return self._index.resolve(name)

    def get(self, name: str | int) -> Resolved | None:
        """Like `resolve`, but None where that would raise for the name."""
        return self._index.get(name)

    def find(self, guid: str, name: str | None = None) -> Kind | None:
        """The kind of a saved vehicle. `name` chooses among kinds that share the GUID."""
        guid = parse_guid(guid) or ""
        named = self._index.by_name.get(fold(name or ""))
        found = named if named and named.kind.guid == guid else self._index.by_guid.get(guid)
        return found.kind if found else None

    def by_legacy_id(self, id: int) -> Resolved | None:
        return self._index.by_legacy_id.get(id)

    def source_of(self, kind: Kind) -> str:
        """The path of the kind's file, or "built-in", or "plugin"."""
        if fold(kind.name) not in self._source_by_name:
            raise MotorpoolError(f'The kind "{kind.name}" is no longer installed.')
        return self._source_by_name[fold(kind.name)]

    def mesh_of(self, kind: Kind) -> KindMesh | None:
        """None if the kind names no mesh, or one that could not be read."""
        return self._meshes.get(kind.mesh or "") or self._plugin_meshes.get(kind.mesh or "")

    def rows(self) -> list[dict[str, object]]:
        """The kinds as `motorpool vehicles kinds` lists them."""
        return [
            {name: getattr(kind, name) for name in _LISTED} | {"source": self.source_of(kind)}
            for kind in self
        ]

    def broken_file_for(self, kind: Kind) -> str | None:
        """A TOML file that is named for this kind, and would adjust or shadow it if it loaded."""
        name, good = f"/{fold(kind.name)}.toml", self._sources.good
        paths = (problem.path for problem in self._sources.problems)
        return next((at for at in paths if at not in good and fold(at).endswith(name)), None)

    def has_table(self, table: str | int) -> bool:
        return self._tables.find(table) is not None

    def draw(self, table: str | int, random: random.Random) -> Resolved | None:
        """Draw from a spawn table. None if it, or what the draw lands on, is not installed."""
        return self._tables.draw(table, random, self._index)

    def with_kinds(
        self, extra: Iterable[Kind], meshes: Mapping[str, KindMesh] = MappingProxyType({})
    ) -> Catalog:
        """A copy whose plugin kinds are `extra`. They rank below files and above built-ins."""
        catalog = copy.copy(self)
        catalog._plugin_meshes = meshes
        registered = [kind_entry(PLUGIN, _checked(kind)) for kind in extra]
        if self._builds_on_others and registered != self._registered:
            catalog._read(self._given, self, registered)
        else:
            catalog._arrange(registered)
        return catalog

    def _arrange(self, registered: list[AssetEntry[Kind]]) -> None:
        unturned = self._unturned
        self._registered: list[AssetEntry[Kind]] = registered
        kinds = with_unique_names([*self._owned, *registered, *built_in_kinds()])
        self._index = index = self._index_of(kinds)
        # The saved vehicles of a shadowed kind go to the kind that has its name.
        for entry in registered:
            index.by_guid.setdefault(entry.content.guid, index.by_name[fold(entry.name)])
        self._sorted = sorted((entry.content for entry in kinds), key=lambda kind: fold(kind.name))
        self._source_by_name = {fold(entry.content.name): entry.source for entry in kinds}
        problems = [
            *self._sources.problems,
            *clashes([*kinds, *unturned.redirectors, *unturned.tables, *unturned.profiles]),
            *(
                FileError(entry.source, f"its target {target} is missing. Add that vehicle.")
                for entry in unturned.redirectors
                if (target := entry.content.target) not in self._index.by_guid
            ),
        ]
        self.problems = sorted(problems, key=lambda error: (error.path, error.line or 0))

    def _index_of(self, kinds: list[AssetEntry[Kind]]) -> Index:
        return Index([entry.content for entry in kinds], self._unturned.redirectors)


def _checked(kind: Kind) -> Kind:
    """Constructors skip the range checks that files get. JSON also turns away NaN."""
    if not isinstance(kind, Kind):
        raise MotorpoolError(f"Expected a Kind, not a {type(kind).__name__}.")
    try:
        return msgspec.json.decode(msgspec.json.encode(kind), type=Kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise MotorpoolError(f'The kind "{kind.name}" is not valid: {error}.') from None
