"""Holds the controls of one vehicle, and notes what it does in each tick."""

from __future__ import annotations

from collections.abc import Callable
from math import asin, atan2, hypot, remainder, tau
from statistics import fmean
from typing import Literal, NamedTuple

from motorpool.assets.kind import Kind
from motorpool.common.errors import MotorpoolError
from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.sim.dynamics.api.data_bus import MILLI
from motorpool.sim.maths.rotation import rotate
from motorpool.sim.maths.scalars import clamp
from motorpool.testdrive.ground import LAND, WATER, WATER_LEVEL

Place = Literal["land", "water", "air"]

LONGEST_SECONDS = 180.0
# The air is as dense up here as on the ground, and no test lasts long enough to come down.
_STARTS = {"land": (LAND, 0.0), "water": (WATER, WATER_LEVEL), "air": (LAND, 50_000.0)}
_FORCED_ON, _FORCED_OFF, _KEY_OFF = 1, 2, -1
# Motion is steady when nothing changes by more than this share, or this amount, in so long.
_STEADY_SHARE, _STEADY_AMOUNT, _STEADY_SECONDS = 0.003, 0.002, 4.0


class Sample(NamedTuple):
    """A row of the CSV, in SI units. Accelerations are along and across the path.

    Speed and distance are level, and height is from where the test began.
    """

    test: str
    time: float
    distance: float
    speed: float
    steer: float
    drive: float
    acceleration: float
    lateral_acceleration: float
    yaw_rate: float
    sideslip: float
    roll: float
    gear: int
    rpm: float
    height: float
    climb: float
    pitch: float
    pitch_input: float
    lift_input: float
    hitch_angle: float


class Driver:
    def __init__(self, engine: Engine, kind: Kind, test: str, place: Place = "land") -> None:
        """An aircraft has its assists on, and in the air a plane is at its top speed."""
        self._engine, self._test = engine, test
        self._vehicles = engine.manager.vehicles
        self._plugins = [engine.services.kinds.plugin_behind(kind)]
        self.dt, self.gravity = engine.clock.dt, engine.settings.sim.gravity
        for earlier in list(self._vehicles):
            self._vehicles.destroy(earlier)
        zone, self._start_height = _STARTS[place]
        self.vehicle = self._vehicles.spawn(
            kind.name, position=(0, self._start_height, 0), zone=zone
        )
        self._check_plugins()
        self.samples = [Sample(test, *[0] * (len(Sample._fields) - 1))]
        if kind.flies:
            self.set_assists(True)
        if place == "air" and kind.envelope:
            self.set_floating(True)
        elif place == "air" and not kind.rotor:
            speed = kind.handling.max_speed
            self._vehicles.set_velocity(self.vehicle, (0, 0, speed))
            self.samples = [self.now._replace(speed=speed)]

    @property
    def now(self) -> Sample:
        return self.samples[-1]

    def last(self, seconds: float) -> list[Sample]:
        return self.samples[-self._engine.clock.ticks_in(seconds) - 1 :]

    def start_the_clock(self) -> None:
        self.samples = [self.now._replace(time=0.0, distance=0.0)]

    def mean(self, field: str, seconds: float = _STEADY_SECONDS) -> float:
        return fmean(getattr(sample, field) for sample in self.last(seconds))

    def set_assists(self, on: bool) -> None:
        self._set_data("settings", "flight_assists_override", _FORCED_ON if on else _FORCED_OFF)

    def set_floating(self, on: bool) -> None:
        self._vehicles.switch(self.vehicle, "blimp", on)

    def stop_engine(self) -> None:
        self._set_data("input", "key", _KEY_OFF)

    def hitch(self, kind: Kind) -> Vehicle:
        """Put a trailer on the hook."""
        assert kind.hitch is not None
        behind = self.vehicle.kind.body.length / 2 + kind.hitch.reach(kind.body)
        trailer = self._vehicles.spawn(kind.name, position=(0, 0, -behind))
        self._plugins.append(self._engine.services.kinds.plugin_behind(kind))
        if not (outcome := self._vehicles.tow(self.vehicle, trailer)):
            raise MotorpoolError(f"The {kind.name} could not be hitched. {outcome.reason}")
        return trailer

    def push(self, vehicle: Vehicle, east: float) -> None:
        self._vehicles.apply_impulse(vehicle, east, 0.0)

    def hold_for(self, seconds: float, steer: float = 0.0, drive: float = 0.0) -> None:
        for _ in range(self._engine.clock.ticks_in(seconds)):
            self.hold(steer, drive)

    def hold_until(
        self, is_done: Callable[[], object], steer: float = 0.0, drive: float = 0.0, **axes: float
    ) -> bool:
        """Returns False if time ran out first."""
        for _ in range(self._engine.clock.ticks_in(LONGEST_SECONDS)):
            self.hold(steer, drive, **axes)
            if is_done():
                return True
        return False

    def settle(self, steer: float = 0.0, drive: float = 0.0, **axes: float) -> bool:
        """Hold the controls until its motion is steady. Returns False if it never is."""
        earliest = self.now.time + _STEADY_SECONDS
        return self.hold_until(lambda: self._is_steady(earliest), steer, drive, **axes)

    def _is_steady(self, earliest: float) -> bool:
        if self.now.time < earliest:
            return False
        recent = self.last(_STEADY_SECONDS)
        for field in ("speed", "climb", "yaw_rate", "roll", "hitch_angle"):
            values = [getattr(sample, field) for sample in recent]
            if max(values) - min(values) > _STEADY_SHARE * abs(values[-1]) + _STEADY_AMOUNT:
                return False
        return True

    def hold(self, steer: float, drive: float, *, pitch: float = 0.0, lift: float = 0.0) -> None:
        """Run one tick."""
        vehicle, before, was = self.vehicle, self.now, self.vehicle.velocity
        steer, drive = clamp(steer, -1.0, 1.0), clamp(drive, -1.0, 1.0)
        if vehicle.fuel < vehicle.kind.max_fuel / 2:
            self._vehicles.refuel(vehicle, vehicle.kind.max_fuel)
        self._vehicles.set_input(vehicle, steer=steer, drive=drive, pitch=pitch, lift=lift)
        self._engine.tick()
        self._check_plugins()

        velocity, right = vehicle.velocity, rotate(vehicle.rotation, (1.0, 0.0, 0.0))
        speed = hypot(velocity.x, velocity.z)
        sideways = velocity.x * right.x + velocity.z * right.z
        swing = (velocity.x * was.z - velocity.z * was.x) / speed if speed else 0.0
        data = vehicle.dynamics.data if vehicle.dynamics else None
        ahead, trailer = rotate(vehicle.rotation, (0.0, 0.0, 1.0)), vehicle.towing
        self.samples.append(
            Sample(
                test=self._test,
                time=len(self.samples) * self.dt,
                distance=before.distance + (before.speed + speed) / 2 * self.dt,
                speed=speed,
                steer=steer,
                drive=drive,
                acceleration=(speed - before.speed) / self.dt,
                lateral_acceleration=swing / self.dt,
                yaw_rate=vehicle.yaw_rate,
                sideslip=atan2(sideways, vehicle.forward_speed),
                roll=-asin(clamp(right.y, -1.0, 1.0)),
                gear=data["vehicle", "gearbox_gear"] if data else 0,
                rpm=data["vehicle", "engine_rpm"] / MILLI if data else 0.0,
                height=vehicle.position.y - self._start_height,
                climb=velocity.y,
                pitch=asin(clamp(ahead.y, -1.0, 1.0)),
                pitch_input=pitch,
                lift_input=lift,
                hitch_angle=remainder(vehicle.yaw - trailer.yaw, tau) if trailer else 0.0,
            )
        )

    def _set_data(self, channel: str, name: str, value: int) -> None:
        assert self.vehicle.dynamics is not None
        self.vehicle.dynamics.data[channel, name] = value

    def _check_plugins(self) -> None:
        """Figures from a controller that has failed would mislead."""
        failure = next((each.error for each in self._plugins if each and each.error), None)
        if failure or not self.vehicle.exists:
            failure = failure or "A plugin removed the vehicle."
            raise MotorpoolError(f"The test drive was cut short. {failure}")
