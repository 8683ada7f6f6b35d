"""The actions that plugins can change or cancel. Each class is the whole declaration of one.

Its two hooks, its export from `motorpool` and its broadcast follow from it: see `ActionEvent`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from motorpool.common import validation
from motorpool.common.trunk import TrunkItem, trunk_items
from motorpool_hookspecs.base import ActionEvent, may_change

if TYPE_CHECKING:
    from motorpool import Kind, Player, Quat, Vec3, Vehicle

FULL_BATTERY = 10_000


def _battery_charge(value: Any, name: str) -> int:
    return min(validation.amount(value, name), FULL_BATTERY)


def _optional_color(value: Any, name: str) -> str | None:
    return None if value is None else validation.color(value, name)


class SpawnEvent(ActionEvent):
    """A new vehicle. `vehicle` is None until `after_spawn`."""

    _before = "A vehicle is about to spawn. Vehicles that load from a save don't pass here."
    _after = "A vehicle spawned."
    _client_fields = (
        *("vehicle", "player", "kind", "zone", "position", "yaw", "rotation", "fuel", "health"),
        *("paint", "owner", "natural"),
    )

    vehicle: Vehicle | None
    player: Player | None
    kind: Kind
    zone: str
    position: Vec3 = may_change(validation.vector)
    yaw: float = may_change(validation.bounded)
    rotation: Quat
    fuel: int = may_change(validation.amount)
    health: int = may_change(validation.amount)
    paint: str | None = may_change(_optional_color)
    owner: Player | None
    natural: bool


class DamageEvent(ActionEvent):
    """Damage to the body. `amount` comes after `times` and armour; `source` is what dealt it."""

    _before = "A vehicle is about to be damaged, by any route: weapons, crashes, blasts or decay."
    _after = "A vehicle lost `amount` health. At 0 its fuse is lit."
    _unturned = "onDamageVehicleRequested"
    _client_fields = ("vehicle", "player", "amount", "times", "can_repair", "origin", "source")

    vehicle: Vehicle
    player: Player | None
    amount: int = may_change(validation.amount)
    times: float
    can_repair: bool = may_change(validation.flag)
    origin: str
    source: Vehicle | str | None


class TireDamageEvent(ActionEvent):
    """The loss of the tire on wheel `index`."""

    _before = "An intact tire is about to be destroyed."
    _after = "A tire was destroyed."
    _unturned = "onDamageTireRequested"
    _client_fields = ("vehicle", "player", "index", "origin")

    vehicle: Vehicle
    player: Player | None
    index: int
    origin: str


class RepairEvent(ActionEvent):
    """Health given back. `amount` comes after `times`."""

    _before = "A damaged vehicle is about to be repaired."
    _after = "A vehicle gained `amount` health, and its fuse is out."
    _unturned = "onRepairVehicleRequested"
    _client_fields = ("vehicle", "player", "amount", "times")

    vehicle: Vehicle
    player: Player | None
    amount: int = may_change(validation.amount)
    times: float


class EnterEvent(ActionEvent):
    """A player takes a seat. Seat 0 is the driver's."""

    _before = "A player is about to take a free seat."
    _after = "A player took a seat."
    _unturned = "onEnterVehicleRequested"
    _client_fields = ("vehicle", "player", "seat")

    vehicle: Vehicle
    player: Player
    seat: int = may_change(validation.index)


class ExitEvent(ActionEvent):
    """A player leaves a seat for `position`. `cause` is "requested" unless it was forced.

    `velocity` is what they leave with, at first the vehicle's. The server doesn't move them by it.
    """

    _before = "A player asks to get out. Forced exits skip this hook."
    _after = (
        'A player got out. `cause` is "requested", "death", "disconnect", "destroy", "explode", '
        '"eject", "teleport" or "kind_changed".'
    )
    _unturned = "onExitVehicleRequested"
    _client_fields = ("vehicle", "player", "seat", "position", "yaw", "velocity", "cause")

    vehicle: Vehicle
    player: Player
    seat: int
    position: Vec3 = may_change(validation.vector)
    yaw: float = may_change(validation.bounded)
    velocity: Vec3 = may_change(validation.vector)
    cause: str


class SwapEvent(ActionEvent):
    """A player moves to another seat."""

    _before = "A player is about to move to another seat. If two trade seats, it runs for each."
    _after = "A player changed seats."
    _unturned = "onSwapSeatRequested"
    _client_fields = ("vehicle", "player", "from_seat", "to_seat")

    vehicle: Vehicle
    player: Player
    from_seat: int
    to_seat: int = may_change(validation.index)


class LockpickEvent(ActionEvent):
    """A lock is picked, which clears the owner and group."""

    _before = "The lock of an empty vehicle is about to be picked."
    _after = "A lock was picked."
    _unturned = "onVehicleLockpicked"
    _client_fields = ("vehicle", "player")

    vehicle: Vehicle
    player: Player | None


class CarjackEvent(ActionEvent):
    """An empty vehicle is shoved. `force` already includes the kind's multiplier."""

    _before = "An empty vehicle is about to be shoved."
    _after = "A vehicle was shoved."
    _unturned = "onVehicleCarjacked"
    _client_fields = ("vehicle", "player", "force", "torque")

    vehicle: Vehicle
    player: Player | None
    force: Vec3 = may_change(validation.vector)
    torque: Vec3 = may_change(validation.vector)


class SiphonEvent(ActionEvent):
    """Fuel is drawn from the tank."""

    _before = "Fuel is about to be drawn. The amount is clamped to the tank afterwards."
    _after = "`amount` fuel was drawn."
    _unturned = "onSiphonVehicleRequested"
    _client_fields = ("vehicle", "player", "amount")

    vehicle: Vehicle
    player: Player | None
    amount: int = may_change(validation.amount)


class LockToggleEvent(ActionEvent):
    """The driver locks or unlocks. `locked` is the new state."""

    _before = "The driver is about to lock or unlock, and so become the owner."
    _after = "The driver locked or unlocked."
    _unturned = "OnToggleVehicleLockRequested"
    _client_fields = ("vehicle", "player", "locked")

    vehicle: Vehicle
    player: Player
    locked: bool


class RefuelEvent(ActionEvent):
    """Fuel is put in the tank."""

    _before = "Fuel is about to be added. The amount is clamped to the room in the tank afterwards."
    _after = "`amount` fuel was added."
    _client_fields = ("vehicle", "player", "amount")

    vehicle: Vehicle
    player: Player | None
    amount: int = may_change(validation.amount)


class PaintEvent(ActionEvent):
    """A new colour, as "#rrggbb"."""

    _before = "A vehicle is about to be painted."
    _after = "A vehicle was painted."
    _client_fields = ("vehicle", "player", "color")

    vehicle: Vehicle
    player: Player | None
    color: str = may_change(validation.color)


class SkinEvent(ActionEvent):
    """A new skin and mythic effect. 0 means none."""

    _before = "A vehicle's skin is about to change."
    _after = "A vehicle's skin changed."
    _client_fields = ("vehicle", "player", "skin", "mythic")

    vehicle: Vehicle
    player: Player | None
    skin: int = may_change(validation.item_id)
    mythic: int = may_change(validation.item_id)


class TireChangeEvent(ActionEvent):
    """A tire is fitted to wheel `index`, or taken off it."""

    _before = "A tire is about to be fitted or taken off."
    _after = "A tire was fitted or taken off."
    _client_fields = ("vehicle", "player", "index", "fitted")

    vehicle: Vehicle
    player: Player | None
    index: int
    fitted: bool


class TowEvent(ActionEvent):
    """`vehicle` hooks `target`."""

    _before = "One vehicle is about to hook another. Releasing it fires nothing."
    _after = "One vehicle hooked another."
    _client_fields = ("vehicle", "player", "target")

    vehicle: Vehicle
    player: Player | None
    target: Vehicle


class UnhookEvent(ActionEvent):
    """`vehicle` is taken off the hook that tows it."""

    _before = "A towed vehicle is about to be unhooked, as by its owner."
    _after = "A towed vehicle was unhooked."
    _client_fields = ("vehicle", "player")

    vehicle: Vehicle
    player: Player | None


class DrownEvent(ActionEvent):
    """Water closes over the engine of `vehicle`, which `player` drives. Cancelled, it runs on."""

    _before = "A vehicle has gone under water, and its engine is about to stop."
    _after = "A vehicle drowned. It has no power until it is out of the water."
    _client_fields = ("vehicle", "player")

    vehicle: Vehicle
    player: Player | None


class BatteryChangeEvent(ActionEvent):
    """A battery is charged, fitted or taken out. `charge` is its new level, out of 10,000."""

    _before = "A battery is about to be charged, fitted or taken out."
    _after = "A battery was charged, fitted or taken out."
    _client_fields = ("vehicle", "player", "charge")

    vehicle: Vehicle
    player: Player | None
    charge: int = may_change(_battery_charge)


class TeleportEvent(ActionEvent):
    """A vehicle is put at `position` in `zone`, with its passengers and whatever it tows.

    `cause` is "teleport", "displace", "set_state", "resync" for a registered entity moved far, or
    "buried" for a saved vehicle that the map has grown over.
    """

    _before = "A vehicle is about to be put somewhere else. It is still where it was."
    _after = "A vehicle was put somewhere else."

    vehicle: Vehicle
    player: Player | None
    zone: str
    position: Vec3 = may_change(validation.vector)
    yaw: float = may_change(validation.bounded)
    cause: str


class TransferEvent(ActionEvent):
    """A vehicle passes from the owner `previous` to `owner` and `group`. Each may be None.

    `cause` is "set_lock", "lock_toggle", "lockpick" or "link".
    """

    _before = "A vehicle's owner or group is about to change. A cancel also refuses the cause."
    _after = "A vehicle's owner or group changed."

    vehicle: Vehicle
    player: Player | None
    previous: Player | None
    owner: Player | None
    group: str | int | None
    cause: str


class TrunkChangeEvent(ActionEvent):
    """The trunk held `previous`, and comes to hold `items`."""

    _before = "A trunk's contents are about to be replaced."
    _after = "A trunk's contents were replaced."

    vehicle: Vehicle
    player: Player | None
    previous: tuple[TrunkItem, ...]
    items: tuple[TrunkItem, ...] = may_change(trunk_items)


class AdmitEvent(ActionEvent):
    """Whether a lock admits a player. At first `admitted` is true for the owner and the group.

    `purpose` is the action that asks, such as "enter"; or None for `vehicle.admits(player)`.
    """

    _before = "A lock is asked about a player. Set `admitted` to share a key, or to withhold one."

    vehicle: Vehicle
    player: Player
    purpose: str | None
    admitted: bool = may_change(validation.flag)


class JoinEvent(ActionEvent):
    """A player comes online at `position`.

    `address` is a keyed hash of their network address, or None if the server sees only a proxy's
    or its own.
    """

    _before = "A player is about to come online. A cancel turns them away."
    _after = "A player came online."
    # Everyone hears of a join, even those who may not see where it was.
    _client_fields = ("player",)

    player: Player
    position: Vec3 = may_change(validation.vector)
    address: str | None = None


class TravelEvent(ActionEvent):
    """A player leaves for the community's server `server`, with the `vehicle` that they drive.

    Whatever that tows goes too.
    """

    _before = "A player is about to leave for another server. A cancel keeps them here."
    _after = "A player's vehicle has left for another server, and they go offline next."

    player: Player
    vehicle: Vehicle | None
    server: str


class ChatEvent(ActionEvent):
    """A player says something to everyone. Commands are not chat."""

    _before = "A player is about to say something to everyone."
    _after = "A player said something."
    _client_fields = ("player", "text")

    player: Player
    text: str = may_change(validation.text)
