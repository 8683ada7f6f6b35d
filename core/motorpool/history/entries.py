"""An action as plain data: what was asked, what each plugin did to it, and how it ended.

Recordings hold these as arrays: add fields last, with a default.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from msgspec import Raw, Struct, json, msgpack
from msgspec.structs import replace


class PluginEffect(Struct, array_like=True, gc=False):
    """What one plugin did. `changes` maps a field to its values before and after."""

    plugin: str
    changes: dict[str, list[Any]]
    cancelled: bool
    error: str | None


_TRACE_DECODER = json.Decoder(list[PluginEffect])


@lru_cache(maxsize=256)
def _as_msgpack(trace: bytes) -> Raw:
    """The same few traces come again and again."""
    return Raw(msgpack.encode(_TRACE_DECODER.decode(trace)))


class Cause(Struct, array_like=True, gc=False):
    """An event that was being handled when an action was asked for."""

    event: str
    vehicle: int | None
    player: str | None
    values: dict[str, Any]


class HistoryEntry(Struct, array_like=True, gc=False):
    """One action. In `values` a player is an id, a kind a name, a vehicle `{"vehicle": id}`."""

    number: int
    tick: int
    # Seconds since 1970.
    time: float
    action: str
    vehicle: int | None
    player: str | None
    # The plugin that asked for it, and in which hook, timer or command; or else the request.
    by: str | None
    via: str | None
    # Outermost first.
    causes: list[Cause]
    values: dict[str, Any]
    # The collector may give this as `Raw` JSON, which only a JSON encoder and `decoded` can read.
    trace: list[PluginEffect]
    ok: bool
    reason: str | None
    cancelled_by: str | None
    # The values that ended up other than they went in.
    result: dict[str, Any]
    # The vehicle's owner when the action ended.
    owner: str | None = None
    # For an explosion or a destruction: the health that each player had taken from the vehicle.
    damaged_by: dict[str, int] | None = None

    def decoded(self) -> HistoryEntry:
        trace: object = self.trace
        return replace(self, trace=_TRACE_DECODER.decode(trace)) if type(trace) is Raw else self

    def for_msgpack(self) -> HistoryEntry:
        """Encodes as `decoded()` does, but its trace may be `Raw` MessagePack."""
        trace: object = self.trace
        return replace(self, trace=_as_msgpack(bytes(trace))) if type(trace) is Raw else self

    @property
    def owners(self) -> set[str]:
        """Whose vehicle it was, or became."""
        named = (self.owner, self.values.get("owner"), self.values.get("previous"))
        return {owner for owner in named if isinstance(owner, str)}

    @property
    def players(self) -> set[str]:
        """Who did it, is named in it, or did the damage that led to it."""
        named = (
            self.player,
            *map(self.values.get, ("owner", "previous")),
            *(self.damaged_by or ()),
        )
        return {player for player in named if isinstance(player, str)}

    @property
    def plugins(self) -> list[str]:
        """The plugins that changed, refused or failed on the action, then the one that asked."""
        touched = [effect.plugin for effect in self.trace]
        return touched if self.by in (None, *touched) else [*touched, str(self.by)]

    def involves(self, vehicle: int) -> bool:
        return self.vehicle == vehicle or {"vehicle": vehicle} in self.values.values()
