"""Finds a kind by its GUID, name, legacy id or display name."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.assets.identity import AssetEntry
from motorpool.assets.kind import Kind, Resolved, derive_guid, fold, parse_guid
from motorpool.assets.unturned.assets import Redirector
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.common.text import excerpt


class Index:
    """Kinds must have unique names. Of those that share anything else, the first wins."""

    def __init__(
        self, kinds: Sequence[Kind], redirectors: Sequence[AssetEntry[Redirector]]
    ) -> None:
        self.by_name = {fold(kind.name): Resolved(kind) for kind in kinds}
        self.by_guid: dict[str, Resolved] = {}
        self.by_legacy_id: dict[int, Resolved] = {}
        self._by_display_name: dict[str, list[Kind]] = {}
        self._names = [kind.name for kind in kinds]
        for kind in kinds:
            self._add(Resolved(kind), kind.guid, kind.legacy_id)
            self._by_display_name.setdefault(fold(kind.display_name), []).append(kind)
        # Vehicles saved under a built-in kind, or before their file stated a GUID, hold this one.
        for kind in kinds:
            self.by_guid.setdefault(derive_guid(kind.name), Resolved(kind))
        targets = dict(self.by_guid)
        for entry in redirectors:
            if target := targets.get(entry.content.target):
                found = Resolved(target.kind, entry.content.spawn_paint, entry.content.load_paint)
                self._add(found, entry.guid, entry.legacy_id)
                self.by_name.setdefault(fold(entry.name), found)
                self._names.append(entry.name)
        # Plugins ask for a kind by its own name again and again, and parsing one is slow.
        self._by_exact_name: dict[str, Resolved | None] = {}
        self._by_exact_name = {name: self.get(name) for name in self._names}

    def resolve(self, name: str | int) -> Resolved:
        if found := self.get(name):
            return found
        if isinstance(name, int):
            shown = name if name.bit_length() < 64 else "that large"
            raise MotorpoolError(f"There is no vehicle kind with the legacy id {shown}.")
        if candidates := self._by_display_name.get(fold(name)):
            names = ", ".join(sorted(kind.name for kind in candidates))
            raise MotorpoolError(
                f'"{excerpt(name)}" could be any of: {names}. Use one of these names.'
            )
        known = [kinds[0].display_name for kinds in self._by_display_name.values()] + self._names
        hint = did_you_mean(name, known, "`motorpool vehicles kinds` lists them.")
        raise MotorpoolError(f'There is no vehicle kind "{excerpt(name)}".{hint}')

    def get(self, name: str | int) -> Resolved | None:
        """The kind with this name. None if there is none, or it is several kinds' display name."""
        if type(name) is str and (found := self._by_exact_name.get(name)):
            return found
        if isinstance(name, bool) or not isinstance(name, str | int):
            given = type(name).__name__
            raise MotorpoolError(f"A kind is named by text or a legacy id, not by a {given}.")
        if isinstance(name, int):
            return self.by_legacy_id.get(name)
        folded = fold(name)
        displayed = self._by_display_name.get(folded, [])
        return (
            self.by_guid.get(parse_guid(name) or "")
            or self.by_name.get(folded)
            or self.by_legacy_id.get(parse_legacy_id(folded))
            or (Resolved(displayed[0]) if len(displayed) == 1 else None)
        )

    def _add(self, found: Resolved, guid: str | None, legacy_id: int | None) -> None:
        if guid:
            self.by_guid.setdefault(guid, found)
        if legacy_id:
            self.by_legacy_id.setdefault(legacy_id, found)


def parse_legacy_id(text: str) -> int:
    """0, which is nobody's id, unless `text` is one."""
    return int(text) if text.isdecimal() and len(text) <= 5 else 0
