"""Vehicles, players and entities as callers see them. Every attribute is read-only."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from copy import deepcopy
from math import ceil
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Never, Protocol, TypeVar
from zlib import crc32

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import ORIGIN, Quat, Vec3
from motorpool.manager.state.records import PLAIN_FIELDS

if TYPE_CHECKING:
    from motorpool.assets.kind import Kind
    from motorpool.common.clock import Clock
    from motorpool.common.screen_item import ScreenItem
    from motorpool.manager.state.energy import Energy
    from motorpool.manager.state.records import Group, PlantedRecord, TrunkItem, VehicleRecord
    from motorpool.sim.bodies.read import MotionState
    from motorpool.sim.dynamics.api.vehicle_base import VehicleBase
    from motorpool.sim.simulation import Simulation
    from motorpool.sim.wheels import WheelState

# The vehicle, its transform, and one for what is planted on each of up to 19 cars.
NET_IDS_PER_VEHICLE = 21
FULL_HEALTH = 100
KEPT_MESSAGES = 100

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class _ReadOnly(Protocol[T_co]):
    def __get__(self, vehicle: Vehicle, owner: type) -> T_co: ...
    def __set__(self, vehicle: Vehicle, value: Never) -> None: ...


class _Rows(Protocol):
    """What a vehicle reads from the `VehicleTable` that holds it."""

    sim: Simulation
    clock: Clock
    energy: Energy
    live: dict[int, Vehicle]
    admits: Callable[[Vehicle, Player], bool]

    def player(self, id: str) -> Player: ...


class Planted(NamedTuple):
    """A thing fixed to a vehicle, at `offset` in the frame of car number `car`."""

    id: int
    car: int
    offset: Vec3
    data: Any


def planted_from(record: PlantedRecord) -> Planted:
    return Planted(record.id, record.car, record.offset, deepcopy(record.data))


class _Gone:
    """Takes the place of each part of a destroyed vehicle, and raises at any use.

    So reads of a live one need no check, and no `__getattr__`, which would slow every one of them.
    """

    __slots__ = ("_id",)

    def __init__(self, id: int) -> None:
        self._id = id

    def refuse(self, *_: object) -> Never:
        raise MotorpoolError(
            f"Vehicle {self._id} is gone: it was destroyed, or its kind was removed. "
            "Check vehicle.exists, or keep its id and look it up with vehicles.get(id)."
        )

    __getattr__ = __getitem__ = __iter__ = __bool__ = __index__ = __hash__ = __mul__ = refuse


class Vehicle:
    """One vehicle. Once it is destroyed, only `id` and `exists` can be read."""

    __slots__ = (
        "_entity",
        "_id",
        "_kind",
        "_listed",
        "_record",
        "_seats",
        "_slot",
        "_towing",
        "_vehicle_table",
    )

    # For type checkers. The properties are made below, and read the record.
    health: _ReadOnly[int]
    locked: _ReadOnly[bool]
    paint: _ReadOnly[str | None]
    trunk: _ReadOnly[tuple[TrunkItem, ...]]
    skin: _ReadOnly[int]
    mythic: _ReadOnly[int]
    headlights: _ReadOnly[bool]
    taillights: _ReadOnly[bool]
    sirens: _ReadOnly[bool]
    blimp: _ReadOnly[bool]

    def __init__(self, vehicle_table: _Rows, record: VehicleRecord, kind: Kind, slot: int) -> None:
        self._id = record.id
        self._vehicle_table = vehicle_table
        self._record = record
        self._kind = kind
        self._slot = slot
        self._listed = True
        self._seats: list[Player | None] = [None] * kind.seats
        self._towing: Vehicle | None = None
        self._entity: Entity | None = None

    def __hash__(self) -> int:
        """Hash by id, so that a set of vehicles has the same order in a replay."""
        return self._id

    def __repr__(self) -> str:
        return f"<Vehicle {self._id} {self._kind.name if self._listed else '(gone)'}>"

    @property
    def id(self) -> int:
        """Its number, which is never used again for another vehicle."""
        return self._id

    @property
    def exists(self) -> bool:
        """False from the moment that its destruction begins."""
        return self._listed

    @property
    def net_id(self) -> int:
        """The first of the block of network ids that it holds while it exists."""
        return self._slot * NET_IDS_PER_VEHICLE + 1

    @property
    def kind(self) -> Kind:
        return self._kind if self._listed else _unless_gone(self._kind)

    @property
    def zone(self) -> str:
        return self._vehicle_table.sim.zone(self._slot)

    @property
    def position(self) -> Vec3:
        """The middle of its footprint, at ground level."""
        return self._vehicle_table.sim.position(self._slot)

    @property
    def rotation(self) -> Quat:
        return self._vehicle_table.sim.rotation(self._slot)

    @property
    def velocity(self) -> Vec3:
        return self._vehicle_table.sim.velocity(self._slot)

    @property
    def yaw(self) -> float:
        return self._vehicle_table.sim.yaw(self._slot)

    @property
    def yaw_rate(self) -> float:
        return self._vehicle_table.sim.yaw_rate(self._slot)

    @property
    def speed(self) -> float:
        """Its speed over the ground in m/s, which is never negative."""
        return self._vehicle_table.sim.speed(self._slot)

    @property
    def forward_speed(self) -> float:
        """Its speed along its heading in m/s, which is negative in reverse."""
        return self._vehicle_table.sim.forward_speed(self._slot)

    @property
    def asleep(self) -> bool:
        return self._vehicle_table.sim.is_asleep(self._slot)

    @property
    def motion(self) -> MotionState:
        """The integrator's state: smoothed axes, drift, surface, locomotion and more."""
        return self._vehicle_table.sim.motion_state(self._slot)

    @property
    def wheels(self) -> tuple[WheelState, ...]:
        """The state of each wheel: axle by axle, left first."""
        return self._vehicle_table.sim.wheels(self._slot)

    @property
    def dynamics(self) -> VehicleBase | None:
        """Its controller, if its model is "dynamics". A reload replaces it, so don't keep it."""
        if self._kind.model != "dynamics":
            return None
        return self._vehicle_table.sim.dynamics.scripts.controller(self._slot)

    @property
    def road_position(self) -> float:
        """How far along its track a train is."""
        return self._vehicle_table.sim.road_position(self._slot)

    @property
    def cars(self) -> list[tuple[Vec3, Quat]]:
        """Its own position and rotation, then those of each car behind it if it is a train."""
        return self._vehicle_table.sim.car_poses(self._slot)

    @property
    def exploded(self) -> bool:
        return self._record.exploded_at is not None

    @property
    def drowned(self) -> bool:
        """Whether water has stopped its engine. It runs again once it is out."""
        return self._record.drowned

    @property
    def exploded_at(self) -> float | None:
        """The server time at which it became a wreck."""
        return self._record.exploded_at

    @property
    def fuel(self) -> int:
        """The fuel in its tank, rounded up to whole units."""
        return _whole_units(self._vehicle_table.energy.fuel[self._slot])

    @property
    def battery(self) -> int:
        """Its charge: 0 if it has no battery, 1 if that is flat, and 10,000 if it is full."""
        return _whole_units(self._vehicle_table.energy.battery[self._slot])

    @property
    def battery_item(self) -> str | None:
        """The GUID of the battery that is fitted."""
        item = self._record.battery_item or self._kind.battery.default_item
        return item if self.battery else None

    @property
    def tires(self) -> tuple[bool, ...]:
        """Whether each wheel has its tire."""
        lost = self._record.lost_tires
        return tuple(not lost >> index & 1 for index in range(self._kind.wheel_count))

    @property
    def owner(self) -> Player | None:
        owner = self._record.owner
        return None if owner is None else self._vehicle_table.player(owner)

    @property
    def group(self) -> Group | None:
        """The group that its lock admits."""
        return self._record.group

    @property
    def passengers(self) -> tuple[Player | None, ...]:
        """One entry for each seat, None if it is empty. The driver is first."""
        return tuple(self._seats)

    @property
    def driver(self) -> Player | None:
        return self._seats[0]

    @property
    def empty(self) -> bool:
        return not any(self._seats)

    @property
    def entity(self) -> Entity | None:
        """The entity that is registered as this vehicle, if one is."""
        return _unless_gone(self._entity)

    @property
    def turrets(self) -> tuple[bytes, ...]:
        """Each turret's state, which only the game can interpret."""
        return self._record.turrets

    @property
    def natural(self) -> bool:
        """Whether it came from a spawn point. Only such vehicles decay and respawn."""
        return self._record.natural

    @property
    def idle_seconds(self) -> float:
        """Server time since anyone sat in it, towed it, damaged it or looked after it."""
        in_use = any(self._seats) or self._record.towed_by is not None
        return 0.0 if in_use else self._vehicle_table.clock.now - self._record.last_active

    @property
    def towing(self) -> Vehicle | None:
        return _unless_gone(self._towing)

    @property
    def towed_by(self) -> Vehicle | None:
        tower = self._record.towed_by
        return None if tower is None else self._vehicle_table.live.get(tower)

    @property
    def planted(self) -> tuple[Planted, ...]:
        """Copies of the things fixed to it. To change one, uproot it and plant it again."""
        return tuple(map(planted_from, self._record.planted))

    def admits(self, player: Player) -> bool:
        """Whether its lock lets the player in: see `before_admit`. A towed one admits nobody."""
        return self._vehicle_table.admits(self, player)


for _name in ("health", "locked", "paint", "trunk", *PLAIN_FIELDS):
    _property = property(attrgetter(f"_record.{_name}"), doc="")
    # Names it in the error for an assignment.
    _property.__set_name__(Vehicle, _name)  # type: ignore[attr-defined]
    setattr(Vehicle, _name, _property)


def _whole_units(level: float) -> int:
    # Many small burns add up to a rounding error over a whole number.
    return ceil(level - 1e-9)


def _unless_gone(part: T) -> T:
    return part.refuse() if isinstance(part, _Gone) else part


def invalidate(vehicle: Vehicle) -> None:
    """Make every attribute but `id` and `exists` raise."""
    gone = _Gone(vehicle._id)
    for name in Vehicle.__slots__:
        if name not in ("_id", "_listed"):
            setattr(vehicle, name, gone)


class Entity:
    """Something that stands in the world. While it is in a vehicle, or is one, that moves it."""

    __slots__ = ("_id", "_name", "_position", "_present", "_vehicle", "_yaw", "_zone")

    def __init__(self, id: str, name: str, zone: str) -> None:
        self._id = id
        self._name = name
        self._zone = zone
        self._position = ORIGIN
        self._yaw = 0.0
        self._vehicle: Vehicle | None = None
        self._present = False

    def __hash__(self) -> int:
        """Hash by id, so that a set of players has the same order in a replay."""
        return crc32(self._id.encode())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._id}>"

    @property
    def id(self) -> str:
        """Its permanent id, such as "local:ada", "steam:7656…", or "entity:7"."""
        return self._id

    @property
    def name(self) -> str:
        return self._name

    @property
    def zone(self) -> str:
        return self._zone if self._vehicle is None else self._vehicle.zone

    @property
    def position(self) -> Vec3:
        return self._position if self._vehicle is None else self._vehicle.position

    @property
    def yaw(self) -> float:
        return self._yaw if self._vehicle is None else self._vehicle.yaw

    @property
    def vehicle(self) -> Vehicle | None:
        """The vehicle that it sits in, or is registered as."""
        return self._vehicle

    @property
    def registered(self) -> bool:
        """Whether it is itself a vehicle, so that the sim has authority over its motion."""
        return self._vehicle is not None and self._vehicle.entity is self


class Player(Entity):
    """A person, online or not. The same object serves all of their sessions."""

    __slots__ = ("_group", "_health", "_language", "_messages", "_screen_of", "_seat")

    def __init__(self, id: str, name: str, zone: str) -> None:
        super().__init__(id, name, zone)
        self._group: Group | None = None
        self._language: str | None = None
        self._health = FULL_HEALTH
        self._seat: int | None = None
        self._messages: deque[tuple[str, str | None]] = deque(maxlen=KEPT_MESSAGES)
        self._screen_of: Callable[[Player], list[ScreenItem]] = lambda player: []

    @property
    def online(self) -> bool:
        return self._present

    @property
    def alive(self) -> bool:
        return self._health > 0

    @property
    def health(self) -> int:
        return self._health

    @property
    def group(self) -> Group | None:
        """Their team, whose locks admit them. Permission groups are another matter."""
        return self._group

    @property
    def language(self) -> str | None:
        """A code such as "de" or "pt-br"; None for the server's own."""
        return self._language

    @property
    def seat(self) -> int | None:
        return self._seat

    @property
    def messages(self) -> list[str]:
        """The last 100 things that they were told since they joined, oldest first."""
        return [text for text, _ in self._messages]

    @property
    def message_colors(self) -> list[str | None]:
        """The colour of each of `messages`, as "#rrggbb" or None."""
        return [color for _, color in self._messages]

    @property
    def screen(self) -> list[ScreenItem]:
        """A copy of what plugins show them now, in their language, oldest first."""
        return self._screen_of(self)
