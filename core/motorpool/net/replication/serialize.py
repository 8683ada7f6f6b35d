"""Vehicles, players, kinds and events, as the plain data that clients are sent."""

from __future__ import annotations

from collections.abc import Callable
from math import tau
from statistics import fmean
from typing import Any

from motorpool.assets.catalog import Catalog
from motorpool.assets.kind import Kind
from motorpool.assets.mesh_files import KindMesh
from motorpool.manager.api.vehicle_and_player import Entity, Planted, Player, Vehicle
from motorpool.manager.state.records import REPLICATED_FIELDS, VehicleRecord
from motorpool.protocol.frames import message
from motorpool.sim.bodies.chassis_params import wheel_sides
from motorpool.sim.craft.sizing import span_of
from motorpool.sim.dynamics.derived_defaults import STANDARD_GRAVITY
from motorpool.sim.specs import is_trailer

_OF_RECORD = (
    *("id", "health", "locked", "owner", "paint", "towed_by", "track", "drowned"),
    *REPLICATED_FIELDS,
)
_OF_KIND = (
    *("name", "display_name", "guid", "model", "engine", "profile_hash", "seats", "max_health"),
    *("max_fuel", "can_be_locked", "paintable", "has_headlights", "has_sirens", "has_hook"),
    *("has_horn", "power", "flies"),
)
_PARTS = ("rotor", "envelope", "hull")


def vehicle_fields(vehicle: Vehicle, record: VehicleRecord) -> dict[str, Any]:
    return {
        **{name: getattr(record, name) for name in _OF_RECORD},
        "kind": vehicle.kind.name,
        "exploded": vehicle.exploded,
        "owner_name": vehicle.owner.name if vehicle.owner else None,
        # As text, because JavaScript would round a Steam group's number.
        "group": None if record.group is None else str(record.group),
        "passengers": [plain(player) for player in vehicle.passengers],
        "tires": vehicle.tires,
        "towing": plain(vehicle.towing),
        "entity": plain(vehicle.entity),
        "locomotion": vehicle.motion.locomotion,
    }


def player_fields(player: Player) -> dict[str, Any]:
    names = ("id", "name", "zone", "health", "alive", "vehicle", "seat")
    return {name: plain(getattr(player, name)) for name in names}


class KindList:
    """The `kinds` message, encoded on first use. Kinds never change, so any thread may read it."""

    def __init__(self, catalog: Catalog) -> None:
        self.kinds = list(catalog)
        self._meshes = [catalog.mesh_of(kind) for kind in self.kinds]
        self._encoded: dict[bool, bytes] = {}

    def message(self, address_of: Callable[[KindMesh], str], with_specs: bool) -> bytes:
        if with_specs not in self._encoded:
            kinds = [
                _kind_fields(kind)
                | {"mesh": address_of(mesh) if mesh else None}
                | ({"spec": kind} if with_specs else {})
                for kind, mesh in zip(self.kinds, self._meshes, strict=True)
            ]
            self._encoded[with_specs] = message("kinds", kinds=kinds)
        return self._encoded[with_specs]


def _kind_fields(kind: Kind) -> dict[str, Any]:
    axles = [(kind.axles[index], side) for index, side in wheel_sides(kind)]
    lock = max((abs(axle.steer_max) for axle in kind.axles), default=0.0)
    return {
        **{name: getattr(kind, name) for name in _OF_KIND},
        **{name: getattr(kind.body, name) for name in ("length", "width", "height")},
        "kind_hash": kind.content_hash,
        "max_speed": kind.handling.max_speed,
        "wheels": [(side * axle.track / 2, axle.offset, axle.wheel_radius) for axle, side in axles],
        "cars": kind.rail.cars if kind.model == "rail" else 1,
        "car_length": kind.rail.car_length,
        **{f"has_{part}": getattr(kind, part) is not None for part in _PARTS},
        "has_assists": kind.flight.assists,
        "wing_span": span_of(kind) if kind.wings else None,
        "hitch": kind.hitch.reach(kind.body) if kind.hitch and is_trailer(kind) else None,
        "deck": kind.deck.sized(kind.body)._asdict() if kind.deck else None,
        "wheel_steering": [axle.steer_max / lock if lock else 0.0 for axle, _ in axles],
        "suspension": _suspension(kind) if kind.model == "dynamics" and axles else None,
        # With no wheel that steers, only tracks can turn a vehicle that has an engine.
        "is_tracked": kind.handling.skid_steering
        or (kind.engine == "car" and len(axles) > 4 and not lock and not kind.hitch),
        "turret_count": len(kind.turrets),
    }


def _suspension(kind: Kind) -> dict[str, float]:
    """Of an average wheel: how far it has risen at rest, and how far it can."""
    struts, weight = kind.dynamics.suspension, kind.body.mass * STANDARD_GRAVITY
    usual = STANDARD_GRAVITY / (tau * struts.frequency) ** 2
    sag = fmean(weight / kind.wheel_count / a.spring if a.spring else usual for a in kind.axles)
    return {"sag": sag, "travel": sag + struts.bump_travel}


def plain(value: Any) -> Any:
    if isinstance(value, Vehicle | Entity | Planted):
        return value.id
    if isinstance(value, Kind):
        return value.name
    if isinstance(value, tuple):
        return [float(part) for part in value]
    # No other object is for clients.
    return value if isinstance(value, str | int | float) else None
