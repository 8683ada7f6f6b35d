"""The events of `on_*` hooks. They report; nothing in them can be changed or cancelled."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from motorpool_hookspecs.base import Event, hook

if TYPE_CHECKING:
    from motorpool import Entity, Kind, Outcome, Planted, Player, Vec3, Vehicle


class LoadEvent(Event):
    """The plugin loaded. `reloaded` is true if this version replaces a running one."""

    reloaded: bool


class UnloadEvent(Event):
    """`reason` is "reload", "disable", "remove", "dependency", "quarantine" or "shutdown"."""

    reason: str


class ConfigEvent(Event):
    """The plugin's settings changed. `keys` names those that have a new value."""

    keys: tuple[str, ...]


@hook("on_mail", "A `ctx.mail` has reached the player's data. Only the plugin itself gets this.")
class MailEvent(Event):
    """A message that this plugin sent with `ctx.mail`. `ctx.data(player)` is on this server."""

    player: Player
    message: Any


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


@hook(
    "on_pre_destroy",
    "A vehicle is about to go. It is empty and unlisted, but still readable.",
    unturned="OnPreDestroyVehicle",
)
@hook(
    "after_destroy",
    "A vehicle is gone. Once the call that destroyed it ends, only its `id` can be read.",
)
class DestroyEvent(Event):
    """A vehicle leaves the world. If `stored`, a plugin keeps a snapshot of it, cargo and all."""

    _client_fields = ("vehicle", "player", "reason")

    vehicle: Vehicle
    player: Player | None
    reason: str
    stored: bool


@hook("on_explode", "A vehicle exploded. Its blast is dealt next, through `before_damage`.")
class ExplodeEvent(Event):
    """A vehicle became a wreck. `player` and `origin` are those of the damage that doomed it."""

    _client_fields = ("vehicle", "player", "origin", "position")

    vehicle: Vehicle
    player: Player | None
    origin: str
    position: Vec3


@hook("on_uproot", "A planted thing came off a vehicle or a train car.")
class UprootEvent(Event):
    """A planted thing came off. `reason` is "requested", "explode", "destroy" or "kind_changed"."""

    _client_fields = ("vehicle", "planted", "reason")

    vehicle: Vehicle
    planted: Planted
    reason: str


@hook("on_vehicle_change", "A vehicle changed in a way that has no hook of its own.")
class VehicleChangeEvent(Event):
    """`attribute` has a new value: "locked", "turrets", "planted", "towing" or "drowned"."""

    vehicle: Vehicle
    attribute: str


@hook("on_switch", "Lights, sirens or a blimp's lift went on or off.")
class SwitchEvent(Event):
    """`switch` is "headlights", "taillights", "sirens" or "blimp", and `on` its new state."""

    _client_fields = ("vehicle", "player", "switch", "on")

    vehicle: Vehicle
    player: Player | None
    switch: str
    on: bool


@hook("on_horn", "A horn sounded.")
class HornEvent(Event):
    """A horn sounded."""

    _client_fields = ("vehicle", "player")

    vehicle: Vehicle
    player: Player | None


@hook("on_wall_contact", "A vehicle hit a wall. Grinding along one fires once a cooldown.")
class WallContactEvent(Event):
    """A vehicle hit `what` at `speed` m/s, measured into the wall."""

    vehicle: Vehicle
    speed: float
    position: Vec3
    normal: Vec3
    what: str


@hook("on_vehicle_contact", "Two vehicles began to touch.")
class VehicleContactEvent(Event):
    """Two vehicles met at a closing speed of `magnitude` m/s. `vehicle` has the lower id."""

    vehicle: Vehicle
    other: Vehicle
    magnitude: float


@hook(
    "on_impact",
    "A dynamics vehicle struck something head-on enough, and fast enough, to be no scrape.",
)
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


@hook("on_leave", "A player went offline.")
class LeaveEvent(Event):
    """A player went offline."""

    _client_fields = ("player", "reason")

    player: Player
    reason: str


@hook("on_death", "A player died.")
class DeathEvent(Event):
    """A player died."""

    _client_fields = ("player", "cause")

    player: Player
    cause: str


@hook("on_revive", "A dead player came back to life. One who joins again is alive without this.")
class ReviveEvent(Event):
    """A dead player came back to life."""

    _client_fields = ("player",)

    player: Player


@hook("on_register", "An entity or a player became a vehicle, or a vehicle of another kind.")
@hook(
    "on_unregister", "An entity or a player stopped being a vehicle, and has its own motion back."
)
class RegisterEvent(Event):
    """`entity` is, or was until now, the vehicle `vehicle`, of this `kind`."""

    entity: Entity
    vehicle: Vehicle
    kind: Kind


@hook("on_zone_enter", "A player or an entity appeared in a zone, or came from another.")
class ZoneEnterEvent(Event):
    """A player or an entity came into `zone`. `previous` is None if it has just appeared."""

    entity: Entity
    zone: str
    previous: str | None
