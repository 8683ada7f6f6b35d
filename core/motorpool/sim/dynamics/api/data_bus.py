"""The data bus: a vehicle's controls, gauges and settings, as whole numbers under two names."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.sim.dynamics.api.block import within
from motorpool.sim.dynamics.api.controller_binding import ControllerBinding
from motorpool.sim.dynamics.part_records import CLUTCH, CONVERTER, BlockRecord
from motorpool.sim.dynamics.specs import MAX_GEARS, RPM

FULL, MILLI = 10_000, 1000
MAX_PUBLISHED = 256
_LARGEST = 1e15
_FUEL_GRAMS_PER_LITRE = 745.0

# Each id's field of the rig or the craft, its range, and the value that stands for 1.
_OVERRIDE = (0, 2, 1)
_WRITABLE: dict[str, dict[str, tuple[str, int, int, int]]] = {
    "input": {
        "steer": ("steer_input", -FULL, FULL, FULL),
        "throttle": ("throttle_input", 0, FULL, FULL),
        "brake": ("brake_input", 0, FULL, FULL),
        "handbrake": ("handbrake_input", 0, FULL, FULL),
        "clutch": ("clutch_input", 0, FULL, FULL),
        "manual_gear": ("manual_gear", -1, MAX_GEARS, 1),
        "automatic_gear": ("gear_mode", 0, 9, 1),
        "gear_shift": ("gear_shift", -MAX_GEARS, MAX_GEARS, 1),
        "key": ("key", -1, 1, 1),
        "pitch": ("pitch_input", -FULL, FULL, FULL),
        "roll": ("roll_input", -FULL, FULL, FULL),
        "lift": ("lift_input", -FULL, FULL, FULL),
    },
    "settings": {
        "differential_lock": ("differential_lock", *_OVERRIDE),
        "driveline_lock": ("driveline_lock", *_OVERRIDE),
        "abs_override": ("abs_override", *_OVERRIDE),
        "tcs_override": ("traction_override", *_OVERRIDE),
        "esc_override": ("stability_override", *_OVERRIDE),
        "auto_shift_override": ("auto_shift_override", *_OVERRIDE),
        "flight_assists_override": ("assists_override", *_OVERRIDE),
    },
}


class _Controller(Protocol):
    @property
    def _binding(self) -> ControllerBinding: ...
    @property
    def speed(self) -> float: ...
    def _change(self, what: str) -> None: ...


class _Readings:
    """What the "vehicle" channel is worked out from, in plain units."""

    def __init__(self, vehicle: _Controller) -> None:
        self.binding = vehicle._binding
        self.body = self.binding.body
        self.rig = self.binding.parts.rig
        blocks = self.binding.parts.blocks
        self.engine = blocks[self.rig.engine] if self.rig.engine >= 0 else BlockRecord()
        self.box = blocks[self.rig.gearbox] if self.rig.gearbox >= 0 else BlockRecord()
        self.speed = vehicle.speed

    def clutch(self) -> tuple[float, float]:
        _, wheels, blocks, shafts, _ = self.binding.parts
        for index in range(len(blocks)):
            if blocks[index].kind in (CLUTCH, CONVERTER):
                return blocks[index].lock, shafts[len(wheels) + index].torque
        return 0.0, 0.0

    def running(self) -> bool:
        on = self.body.powered and self.rig.key >= 0
        return on and self.rig.engine >= 0 and not self.engine.stalled

    def engine_rpm(self) -> float:
        if self.binding.model.sim.is_asleep(self.binding.slot) and not self.rig.paused:
            return self.engine.idle_speed / RPM * self.running()
        return self.engine.speed / RPM

    def fuel_rate(self) -> float:
        return self.engine.fuel_power * self.engine.grams_per_joule * self.running()

    def consumption(self) -> float:
        speed = abs(self.speed)
        return self.fuel_rate() / _FUEL_GRAMS_PER_LITRE * 1e5 / speed if speed > 1.0 else 0.0


_GAUGES: dict[str, tuple[int, Callable[[_Readings], float]]] = {
    "speed": (MILLI, lambda now: now.speed),
    "engine_rpm": (MILLI, _Readings.engine_rpm),
    "engine_torque": (MILLI, lambda now: now.engine.torque),
    "engine_power": (MILLI, lambda now: now.engine.torque * now.engine.speed / 1000),
    "engine_load": (MILLI, lambda now: now.engine.load),
    "engine_fuel_rate": (MILLI, _Readings.fuel_rate),
    "fuel_consumption": (MILLI, _Readings.consumption),
    "clutch_lock": (MILLI, lambda now: now.clutch()[0]),
    "clutch_torque": (MILLI, lambda now: now.clutch()[1]),
    "transmission_rpm": (MILLI, lambda now: now.box.speed / RPM),
    "aided_steer": (FULL, lambda now: now.body.steer_angle / (now.rig.steer_lock or 1.0)),
    "gearbox_gear": (1, lambda now: now.box.gear),
    "gearbox_mode": (1, lambda now: now.rig.gear_mode),
    "gearbox_shifting": (1, lambda now: now.box.since_shift < now.box.shift_seconds),
    "engine_working": (1, _Readings.running),
    "engine_stalled": (1, lambda now: now.engine.stalled),
    "engine_starting": (1, lambda now: now.rig.key > 0),
    "engine_limiter": (1, lambda now: now.engine.limiting),
    "abs_engaged": (1, lambda now: any(w._record.abs_engaged for w in now.binding.wheels)),
    "tcs_engaged": (1, lambda now: now.rig.traction_engaged),
    "esc_engaged": (1, lambda now: now.rig.stability_engaged),
}
IDS = {"vehicle": tuple(_GAUGES), **{name: tuple(ids) for name, ids in _WRITABLE.items()}}


class DataBus:
    """`data["input", "throttle"] = 10000`. A controller may add ids to the "vehicle" channel."""

    __slots__ = ("_vehicle",)

    def __init__(self, vehicle: _Controller) -> None:
        self._vehicle = vehicle

    def __getitem__(self, address: tuple[str, str]) -> int:
        binding, (channel, name) = self._vehicle._binding, _split(address)
        if channel != "vehicle":
            field, _, _, scale = _entry(channel, name)
            return round(float(getattr(_holder(binding, field), field)) * scale)
        if name in binding.published:
            return binding.published[name]
        if name not in _GAUGES:
            raise _unknown(channel, name, [*_GAUGES, *binding.published])
        scale, read = _GAUGES[name]
        return round(read(_Readings(self._vehicle)) * scale)

    def __setitem__(self, address: tuple[str, str], value: int) -> None:
        binding, (channel, name) = self._vehicle._binding, _split(address)
        if channel == "vehicle":
            if not (binding.model.stepping or binding.wiring):
                raise MotorpoolError('The "vehicle" channel is written in do_update_data alone.')
            if name not in binding.published and len(binding.published) == MAX_PUBLISHED:
                raise MotorpoolError(f"A vehicle may publish at most {MAX_PUBLISHED} ids.")
            number = round(within(value, name, -_LARGEST, _LARGEST))
            binding.published[validation.word(name, "id")] = number
            return
        field, low, high, scale = _entry(channel, name)
        number = min(max(round(validation.number(value, name)), low), high)
        if number != self[address]:
            self._vehicle._change("data")
            setattr(_holder(binding, field), field, number / scale if scale > 1 else number)


def _holder(binding: ControllerBinding, field: str) -> object:
    rig = binding.parts.rig
    return rig if hasattr(rig, field) else binding.model.pools.views.crafts[binding.slot]


def _split(address: tuple[str, str]) -> tuple[str, str]:
    match address:
        case (str(channel), str(name)):
            if channel not in IDS:
                hint = did_you_mean(channel, IDS, f"There are: {', '.join(IDS)}.")
                raise MotorpoolError(f'The data bus has no channel "{channel}".{hint}')
            return channel, name
    raise validation.wrong(
        "A bus address", 'a channel and an id, such as ("input", "brake")', address
    )


def _entry(channel: str, name: str) -> tuple[str, int, int, int]:
    if name not in _WRITABLE[channel]:
        raise _unknown(channel, name, list(_WRITABLE[channel]))
    return _WRITABLE[channel][name]


def _unknown(channel: str, name: str, known: list[str]) -> MotorpoolError:
    hint = did_you_mean(name, known, f"There are: {', '.join(known)}.")
    return MotorpoolError(f'The "{channel}" channel has no id "{name}".{hint}')
