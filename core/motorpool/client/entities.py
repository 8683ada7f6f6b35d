"""The client's copies of vehicles and players. Each is updated for as long as it is in view."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Planted
from motorpool.manager.state.records import DEFAULTS, REPLICATED_FIELDS
from motorpool.sim import sheet
from motorpool.sim.maths.rotation import yaw_of
from motorpool.sim.record_arrays import Array


class Pose(NamedTuple):
    position: Vec3
    rotation: Quat

    @property
    def yaw(self) -> float:
        return yaw_of(self.rotation)

    def _toward(self, other: Pose, share: float) -> Pose:
        # A quaternion and its opposite are one rotation, so this takes the shorter way.
        turns = list(zip(self.rotation, other.rotation, strict=True))
        sign = 1 if sum(a * b for a, b in turns) >= 0 else -1
        ends = zip(self.position, other.position, strict=True)
        position = Vec3(*(a + (b - a) * share for a, b in ends))
        return Pose(position, _unit([a + (sign * b - a) * share for a, b in turns]))


def pose_from(row: Array) -> Pose:
    values = row[: sheet.ROAD].tolist()
    position = Vec3(*(value / sheet.POSITION_SCALE for value in values[: sheet.ROTATION]))
    return Pose(position, _unit(values[sheet.ROTATION :]))


def _unit(parts: list[float]) -> Quat:
    size = sum(part * part for part in parts) ** 0.5
    return Quat(*(part / size for part in parts)) if size else Quat(0.0, 0.0, 0.0, 1.0)


class RemoteObject:
    """An object that takes its annotated fields from a message, and ignores any others."""

    id: Any

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def _update(self, fields: Mapping[str, Any]) -> None:
        vars(self).update({name: fields[name] for name in type(self).__annotations__})


class RemotePlayer(RemoteObject):
    """Someone online. `vehicle` is an id."""

    id: str
    name: str
    zone: str
    health: int
    alive: bool
    vehicle: int | None
    seat: int | None


class Body(RemoteObject):
    """Something with a place, as of the latest batch."""

    def __init__(self, slot: int, row: Array, size: Array) -> None:
        self._slot, self._row, self._size = slot, row, size
        # The tick of its first batch, while it is in view.
        self._since: int | None = None

    @property
    def pose(self) -> Pose:
        return pose_from(self._row)

    @property
    def position(self) -> Vec3:
        return self.pose.position

    @property
    def rotation(self) -> Quat:
        return self.pose.rotation

    @property
    def yaw(self) -> float:
        return self.pose.yaw

    def _freeze(self) -> None:
        self._row, self._size, self._since = self._row.copy(), self._size.copy(), None


class Figure(Body):
    """A player on foot, or a plugin's entity."""

    id: str
    name: str


class RemoteWheel(NamedTuple):
    """One wheel. `compression` runs from 0 at full droop to 1 at the stop."""

    compression: float
    surface: int


class _Column:
    def __init__(self, column: int, scale: int) -> None:
        self._column, self._scale = column, scale

    def __get__(self, body: Body, _: type) -> float:
        return int(body._row[self._column]) / self._scale


class RemoteVehicle(Body):
    """A vehicle as a client sees it. It names players and vehicles by id, and its kind by name."""

    id: int
    kind: str
    health: int
    exploded: bool
    drowned: bool
    locked: bool
    owner: str | None
    group: str | None
    passengers: list[str | None]
    tires: list[bool]
    paint: str | None
    skin: int
    mythic: int
    headlights: bool
    taillights: bool
    sirens: bool
    blimp: bool
    towing: int | None
    towed_by: int | None
    track: str | None
    locomotion: int
    entity: str | None

    road_position = _Column(sheet.ROAD, sheet.POSITION_SCALE)
    speed = _Column(sheet.SPEED, sheet.SPEED_SCALE)
    forward_speed = _Column(sheet.FORWARD_SPEED, sheet.SPEED_SCALE)
    steer_angle = _Column(sheet.STEER_ANGLE, sheet.STEER_SCALE)
    drive = _Column(sheet.DRIVE, sheet.DRIVE_SCALE)

    def __init__(self, slot: int, row: Array, size: Array) -> None:
        super().__init__(slot, row, size)
        self.planted: tuple[Planted, ...] = ()

    def _update(self, fields: Mapping[str, Any]) -> None:
        # A server that is older than a field doesn't send it.
        names = (*REPLICATED_FIELDS, "drowned")
        replicated = {name: fields.get(name, DEFAULTS[name]) for name in names}
        super()._update({**fields, **replicated})
        vars(self).update(replicated)

    @property
    def fuel(self) -> int:
        return int(self._row[sheet.FUEL])

    @property
    def battery(self) -> int:
        return int(self._row[sheet.BATTERY])

    @property
    def detailed(self) -> bool:
        """Whether it is near enough for its gear, engine and wheels to be sent."""
        return bool(self._size[0] > sheet.GEAR)

    @property
    def gear(self) -> int:
        """Its gear, which is 1 unless it is `detailed`."""
        return int(self._row[sheet.GEAR]) if self.detailed else 1

    @property
    def rpm_share(self) -> float:
        """Engine speed, from 0 at idle to 1 at the limiter. It is 0 unless it is `detailed`."""
        return int(self._row[sheet.RPM_SHARE]) / sheet.RPM_SCALE if self.detailed else 0.0

    @property
    def wheels(self) -> list[RemoteWheel]:
        """Its wheels, which are at full droop unless it is `detailed`."""
        sent = self._row[sheet.WHEELS : self._size[0]].tolist()
        steps = sheet.COMPRESSION_STEPS
        values = sent + [0] * (len(self.tires) - len(sent))
        return [RemoteWheel(value % steps / (steps - 1), value // steps) for value in values]
