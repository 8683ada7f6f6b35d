"""The blocks that run compiled. Each takes the keys of its table, and the kind's for the rest."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple, TypeVar

import msgspec

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError, did_you_mean
from motorpool.sim.craft.sizing import propeller_of
from motorpool.sim.craft.specs import PropellerSpec
from motorpool.sim.dynamics import part_records
from motorpool.sim.dynamics.api.block import Block, Field, within
from motorpool.sim.dynamics.derived_defaults import sizing_of
from motorpool.sim.dynamics.part_records import BlockRecord
from motorpool.sim.dynamics.specs import RPM, MotorSpec
from motorpool.sim.specs import Chassis, is_craft

Spec = TypeVar("Spec", bound=msgspec.Struct)

# A petrol engine's torque as a share of its peak, against the way from idle to the limiter.
_CURVE = ((0.0, 0.65), (0.25, 0.9), (0.6, 1.0), (0.85, 0.95), (1.0, 0.82))
# These scale with a source's peak torque.
_ENGINE_INERTIA, _MOTOR_INERTIA, _ENGINE_FRICTION, _CLUTCH_CAPACITY = 8e-4, 1e-4, 0.1, 1.6
# These are shares of the way from idle to the limiter.
_LOCKED_AT, _SHIFT_UP_AT, _SHIFT_DOWN_AT = 0.25, 0.92, 0.45
_COASTING_SHIFTS = 0.45
_SPIN_UP_SECONDS = 0.5
_COUPLINGS = {
    "open": part_records.OPEN,
    "locked": part_records.LOCKED,
    "viscous": part_records.VISCOUS,
}


def changed(spec: Spec, settings: dict[str, Any], what: str) -> Spec:
    """A table with these keys replaced, checked as a file would be."""
    for key in settings:
        if key not in spec.__struct_fields__:
            hint = did_you_mean(key, spec.__struct_fields__)
            raise MotorpoolError(f'{what} has no setting "{key}".{hint}')
    try:
        return msgspec.convert(msgspec.structs.asdict(spec) | settings, type(spec))
    except msgspec.ValidationError as error:
        raise MotorpoolError(f"{what} has a wrong setting: {error}.") from None


def _part_way(source: BlockRecord, share: float) -> float:
    return source.idle_speed + (source.max_speed - source.idle_speed) * share


def _gear_ratio(ratio: float) -> float:
    if not 1e-3 <= abs(validation.number(ratio, "ratio")) <= 1e4:
        raise validation.wrong("ratio", "from 0.001 to 10,000, or the negative of that", ratio)
    return float(ratio)


class _Standard(Block):
    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    def _spec(self, stated: Spec) -> Spec:
        return changed(stated, self._settings, repr(self)) if self._settings else stated


class Engine(_Standard):
    """`[dynamics.engine]`. `torque` is net, and `load` runs from 0 to 1."""

    input_count = 0
    throttle = Field("throttle", (0.0, 1.0))
    torque = Field("torque")
    load = Field("load")

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        spec, record = self._spec(chassis.dynamics.engine), self._record
        record.kind, record.working, record.can_stall = part_records.ENGINE, True, spec.can_stall
        record.idle_speed, record.max_speed = (rpm * RPM for rpm in spec.rpm_range)
        peak = sizing_of(chassis).torque
        curve = [(rpm * RPM, torque) for rpm, torque in spec.torque_curve or ()]
        curve = curve or [(_part_way(record, way), share * peak) for way, share in _CURVE]
        record.speed = record.idle_speed
        record.max_torque = peak = max(torque for _, torque in curve)
        record.max_power = max(speed * torque for speed, torque in curve)
        record.inertia = spec.inertia or _ENGINE_INERTIA * peak
        record.friction = _ENGINE_FRICTION * peak if spec.friction is None else spec.friction
        record.grams_per_joule = spec.grams_per_kwh / 3.6e6
        return [number for point in curve for number in point]


class ElectricMotor(_Standard):
    """`[dynamics.motor]`. A negative `throttle` turns it backward."""

    input_count = 0
    throttle = Field("throttle", (-1.0, 1.0))
    torque = Field("torque")
    load = Field("load")

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        spec, record = self._spec(chassis.dynamics.motor or MotorSpec()), self._record
        dynamics = msgspec.structs.replace(chassis.dynamics, motor=spec)
        sizing = sizing_of(msgspec.structs.replace(chassis, dynamics=dynamics))
        record.kind, record.working, record.friction = part_records.MOTOR, True, spec.regeneration
        record.max_speed, record.max_torque = sizing.max_speed, spec.max_torque or sizing.torque
        record.max_power = spec.max_power or sizing.power * record.max_torque / sizing.torque
        record.inertia = spec.inertia or _MOTOR_INERTIA * record.max_torque
        return []


class Clutch(_Standard):
    """`[dynamics.clutch]`, as a disc. `engagement` is 1 with the pedal up."""

    _kind: ClassVar[int] = part_records.CLUTCH
    engagement = Field("engagement", (0.0, 1.0))
    lock = Field("lock")

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        spec, record = self._spec(chassis.dynamics.clutch), self._record
        record.kind = self._kind
        record.idle_lock, record.stall_ratio = spec.idle_lock, spec.stall_ratio
        record.max_torque = spec.capacity or _CLUTCH_CAPACITY * source.max_torque
        record.lock_speed = spec.lock_rpm * RPM if spec.lock_rpm else _part_way(source, _LOCKED_AT)
        if not source.idle_speed and not spec.lock_rpm:
            record.idle_lock = 1.0  # What can't idle needs no help to pull away.
        return []


class TorqueConverter(Clutch):
    """`[dynamics.clutch]`, as a converter."""

    _kind = part_records.CONVERTER


class Gear(Block):
    """A fixed ratio. A negative one reverses the shaft."""

    def __init__(self, ratio: float) -> None:
        self.ratio = ratio

    @property
    def ratio(self) -> float:
        return self._record.ratio

    @ratio.setter
    def ratio(self, ratio: float) -> None:
        self._record.ratio = _gear_ratio(ratio)


class Gearbox(_Standard):
    """`[dynamics.gearbox]`. Gear -1 is reverse, and 0 is neutral."""

    ratio = Field("ratio")

    @property
    def gear(self) -> int:
        """Set it in `do_update_blocks` to override the driver for that step."""
        return self._record.gear

    @gear.setter
    def gear(self, gear: int) -> None:
        top = self._record.number_count - 2
        self._record.wanted_gear = validation.whole(gear, "gear", -1, top)
        self._record.mode = part_records.MANUAL

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        spec, record = self._spec(chassis.dynamics.gearbox), self._record
        ratios = spec.ratios or sizing_of(chassis).ratios
        record.kind, record.blends = part_records.GEARBOX, spec.type == "automatic"
        record.auto_shift, record.shift_interval = spec.auto_shift, spec.shift_interval
        record.shift_seconds = record.since_shift = spec.shift_seconds
        record.up_speed = (spec.shift_up_rpm or 0.0) * RPM or _part_way(source, _SHIFT_UP_AT)
        record.down_speed = (spec.shift_down_rpm or 0.0) * RPM or _part_way(source, _SHIFT_DOWN_AT)
        record.coasting_share = (
            1.0 if spec.shift_up_rpm or spec.shift_down_rpm else _COASTING_SHIFTS
        )
        return [-(spec.reverse_ratio or ratios[0]), 0.0, *ratios]


class Differential(_Standard):
    """`[dynamics.differential]`, or `[dynamics.center_differential]` if it is `between_axles`."""

    output_count = 2

    def __init__(self, ratio: float = 1.0, *, between_axles: bool = False, **settings: Any) -> None:
        super().__init__(**settings)
        self._record.ratio = _gear_ratio(ratio)
        self._record.between_axles = validation.flag(between_axles, "between_axles")

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        tables, record = chassis.dynamics, self._record
        spec = self._spec(
            tables.center_differential if record.between_axles else tables.differential
        )
        record.kind = part_records.DIFFERENTIAL
        record.coupling = _COUPLINGS.get(spec.type, part_records.LIMITED_SLIP)
        for name in ("split", "viscosity", "preload", "power_lock", "coast_lock"):
            setattr(record, name, getattr(spec, name))
        return []


class Propeller(Block):
    """The kind's `[propeller]`, as the end of a driveline. At `rpm` it takes its full power."""

    output_count = 0
    load = Field("load")

    def __init__(self, rpm: float = 2400.0) -> None:
        self._record.max_speed = within(rpm, "rpm", 10.0, 100_000.0) * RPM

    def _fill(self, chassis: Chassis, source: BlockRecord) -> list[float]:
        record, power = self._record, propeller_of(chassis)[1]
        if not (is_craft(chassis) and power):
            raise MotorpoolError(
                "This kind has no propeller. Give it [hull], [[wings]] or [envelope]."
            )
        efficiency = (chassis.propeller or PropellerSpec()).efficiency
        record.kind = part_records.PROPELLER
        record.max_torque = power / (efficiency * record.max_speed)
        record.inertia = _SPIN_UP_SECONDS * record.max_torque / record.max_speed
        return []


class Driveline(NamedTuple):
    """The main blocks of a standard driveline. A motor has no clutch."""

    source: Engine | ElectricMotor
    clutch: Clutch | None
    gearbox: Gearbox
