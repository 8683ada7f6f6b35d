"""Serves clients of revision 0 that predict. Their simulation has no water, flight or trailers."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import UNSET
from msgspec.structs import replace

from motorpool.assets.kind import Kind
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.net.game.session import Session
from motorpool.protocol import messages
from motorpool.protocol.codes import Reason
from motorpool.sim.settings import MeshSpec, ZoneSpec
from motorpool.sim.specs import Chassis, is_trailer
from motorpool.sim.world.files import is_gltf

_UNKNOWN_TABLES = ("deck", "hull", "wings", "rotor", "envelope", "propeller", "flight", "hitch")


def unreadable_map(zones: Mapping[str, ZoneSpec]) -> Reason | None:
    for name, zone in zones.items():
        mesh = MeshSpec(file=zone.mesh) if isinstance(zone.mesh, str) else zone.mesh
        if mesh and (is_gltf(mesh.file) or mesh.mirror is not UNSET):
            return _too_old(f'on the mesh of the zone "{name}"')
    return None


def unpredictable_drive(engine: Engine, session: Session) -> Reason | None:
    """Why the client can't go on, if its player is at controls that it can't predict."""
    player = session.player
    return _unpredictable(engine, player.vehicle) if player and player.seat == 0 else None


def unpredictable_request(
    engine: Engine, player: Player, request: messages.Request
) -> Reason | None:
    """Why to refuse a request, if it would put the player at such controls."""
    if isinstance(request, messages.Swap) and request.seat == 0:
        return _unpredictable(engine, player.vehicle)
    if isinstance(request, messages.Enter):
        vehicle = engine.manager.vehicles.get(request.vehicle)
        if vehicle and not vehicle.driver and not request.seat:
            return _unpredictable(engine, vehicle)
    return None


def with_whole_hash(engine: Engine, request: messages.Request) -> messages.Request:
    """The client hashes a kind without the tables that it doesn't know. That is no mismatch."""
    if isinstance(request, messages.Enter):
        vehicle = engine.manager.vehicles.get(request.vehicle)
        if vehicle and request.kind_hash == _as_known(vehicle.kind).content_hash:
            return replace(request, kind_hash=vehicle.kind.content_hash)
    return request


def _as_known(kind: Kind) -> Kind:
    bare = Chassis()
    return replace(kind, **{name: getattr(bare, name) for name in _UNKNOWN_TABLES})


def _unpredictable(engine: Engine, vehicle: Vehicle | None) -> Reason | None:
    if vehicle and (vehicle._slot in engine.sim.crafts.slots or is_trailer(vehicle.kind)):
        return _too_old(f"the {vehicle.kind.display_name} here")
    return None


def _too_old(what: str) -> Reason:
    fix = "Update it, or connect without predict."
    return Reason("wrong_version", f"Your motorpool is too old to predict {what}. {fix}")
