"""The events of `on_*` hooks. They report; nothing in them can be changed or cancelled."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from motorpool_hookspecs.base import Event

if TYPE_CHECKING:
    from motorpool import Entity, Kind, Outcome, Planted, Player, Vec3, Vehicle


class LoadEvent(Event):
    """`reloaded` is true if this version replaces a running one."""

    reloaded: bool


class UnloadEvent(Event):
    """`reason` is "reload", "disable", "remove", "dependency", "quarantine" or "shutdown"."""

    reason: str


class ConfigEvent(Event):
    """`keys` are the settings whose values changed."""

    keys: tuple[str, ...]


class TickEvent(Event):
    """Tick number `tick` moved the world on by `dt` seconds, to server time `now`."""

    tick: int
    dt: float
    now: float


class RefusedEvent(Event):
    """The manager or a plugin refused `action`, such as "enter"."""

    action: str
    outcome: Outcome[Any]
    vehicle: Vehicle | None
    player: Player | None


class DestroyEvent(Event):
    """A vehicle leaves the world for good."""

    vehicle: Vehicle
    player: Player | None
    reason: str


class ExplodeEvent(Event):
    """A vehicle became a wreck. `player` and `origin` are those of the damage that doomed it."""

    vehicle: Vehicle
    player: Player | None
    origin: str
    position: Vec3


class UprootEvent(Event):
    """A planted thing came off. `reason` is "requested", "explode", "destroy" or "kind_changed"."""

    vehicle: Vehicle
    planted: Planted
    reason: str


class SwitchEvent(Event):
    """`switch` is "headlights", "taillights", "sirens" or "blimp", and `on` its new state."""

    vehicle: Vehicle
    player: Player | None
    switch: str
    on: bool


class HornEvent(Event):
    """A horn sounded."""

    vehicle: Vehicle
    player: Player | None


class WallContactEvent(Event):
    """A vehicle hit `what` at `speed` m/s, measured into the wall."""

    vehicle: Vehicle
    speed: float
    position: Vec3
    normal: Vec3
    what: str


class VehicleContactEvent(Event):
    """Two vehicles met at a closing speed of `magnitude` m/s. `vehicle` has the lower id."""

    vehicle: Vehicle
    other: Vehicle
    magnitude: float


class ImpactEvent(Event):
    """`what` is "ground", "wall" or "vehicle". `position` and `velocity` are in the body's frame.

    `hard` is false on a surface that has drag, such as mud.
    """

    vehicle: Vehicle
    speed: float
    position: Vec3
    velocity: Vec3
    hard: bool
    what: str


class LeaveEvent(Event):
    """A player went offline."""

    player: Player
    reason: str


class DeathEvent(Event):
    """A player died."""

    player: Player
    cause: str


class ReviveEvent(Event):
    """A dead player came back to life."""

    player: Player


class RegisterEvent(Event):
    """`entity` is, or was until now, the vehicle `vehicle`, of this `kind`."""

    entity: Entity
    vehicle: Vehicle
    kind: Kind


class ZoneEnterEvent(Event):
    """A player or an entity came into `zone`. `previous` is None if it has just appeared."""

    entity: Entity
    zone: str
    previous: str | None
