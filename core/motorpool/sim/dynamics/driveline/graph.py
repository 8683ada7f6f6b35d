"""The graph of a driveline: joining its blocks, checking it, and laying it out flat."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from motorpool.common.errors import MotorpoolError
from motorpool.sim.bodies.chassis_params import wheel_sides
from motorpool.sim.dynamics.api.block import Block, Wheel
from motorpool.sim.dynamics.api.standard_blocks import (
    Clutch,
    Differential,
    Driveline,
    ElectricMotor,
    Engine,
    Gear,
    Gearbox,
    Propeller,
    TorqueConverter,
)
from motorpool.sim.dynamics.derived_defaults import sizing_of
from motorpool.sim.specs import Chassis

MAX_BLOCKS = 128

Part = Block | Wheel


class Layout(NamedTuple):
    """Each block stands before those that it drives, and its record is filled in."""

    blocks: list[Block]
    numbers: list[float]
    driven: list[int]


class Wiring:
    """Parts are known by identity, because a subclass may define equality."""

    def __init__(self, chassis: Chassis, wheels: Sequence[Wheel]) -> None:
        self._chassis = chassis
        self._wheels = wheels
        self._blocks: dict[int, Block] = {}
        self._outputs: dict[int, list[Part]] = {}
        self._drivers: dict[int, Block] = {}

    def connect(self, *chain: Part) -> None:
        for part in chain:
            self._admit(part)
        for driver, driven in pairwise(chain):
            if not isinstance(driver, Block):
                raise MotorpoolError(
                    f"{driver} has no output. Name the block that drives it first."
                )
            if isinstance(driven, Block) and not driven.input_count:
                raise MotorpoolError(f"{self._name(driven)} has no input. Name it first.")
            if id(driven) in self._drivers:
                raise MotorpoolError(
                    f"{self._name(driven)} is already driven by "
                    f"{self._name(self._drivers[id(driven)])}. An input takes one shaft."
                )
            if len(self._outputs[id(driver)]) == driver.output_count:
                raise MotorpoolError(
                    f"{self._name(driver)} has no free output for {self._name(driven)}. "
                    "Split the shaft with a Differential."
                )
            self._outputs[id(driver)].append(driven)
            self._drivers[id(driven)] = driver

    def insert(self, block: Block, after: Block) -> None:
        outputs = self._outputs.get(id(after))
        if not outputs:
            raise MotorpoolError(f"{after!r} drives nothing yet. Connect it before you insert.")
        self._admit(block)
        driven, *others = outputs
        outputs.clear()
        del self._drivers[id(driven)]
        self.connect(after, block, driven)
        outputs += others

    def add_standard(self) -> Driveline | None:
        """The source, clutch and gearbox of the kind's tables, geared to its driven axles."""
        chassis, tables = self._chassis, self._chassis.dynamics
        axles: dict[int, list[Wheel]] = {}
        for wheel, (number, _) in zip(self._wheels, wheel_sides(chassis), strict=True):
            if chassis.axles[number].driven:
                axles.setdefault(number, []).append(wheel)
        if not axles:
            return None
        clutch = TorqueConverter() if tables.clutch.type == "converter" else Clutch()
        line = Driveline(Engine(), clutch, Gearbox())
        if tables.motor:
            line = Driveline(ElectricMotor(), None, Gearbox())
        rest = self._drive(list(axles.values()), sizing_of(chassis).final_drive)
        self.connect(*(block for block in line if block), rest)
        return line

    def _drive(self, axles: list[list[Wheel]], ratio: float) -> Block:
        """The block that shares its torque among these axles."""
        block: Block
        if len(axles) > 1:
            even = {"split": 1 / len(axles)} if len(axles) > 2 else {}
            block = Differential(ratio, between_axles=True, **even)
            driven: Sequence[Part] = (self._drive(axles[:1], 1.0), self._drive(axles[1:], 1.0))
        else:
            driven = axles[0]
            block = Differential(ratio) if len(driven) == 2 else Gear(ratio)
        for part in driven:
            self.connect(block, part)
        return block

    def lay_out(self, others: Iterable[object] = ()) -> Layout:
        """Check the graph, with any blocks among `others` that were never connected."""
        for other in others:
            if isinstance(other, Block):
                self._admit(other)
        for block in self._blocks.values():
            self._check(block)
        order = [block for block in self._blocks.values() if not block.input_count]
        for block in order:
            order += [part for part in self._outputs[id(block)] if isinstance(part, Block)]
        shafts = {id(part): index for index, part in enumerate([*self._wheels, *order])}
        numbers: list[float] = []
        for index, block in enumerate(order):
            record, outputs = block._record, self._outputs[id(block)]
            record.source = self._drivers[id(block)]._record.source if block.input_count else index
            ends = outputs or [block]
            record.first_output, record.second_output = (shafts[id(ends[at])] for at in (0, -1))
            block.outputs = tuple(part.input for part in outputs)
            own = block._fill(self._chassis, order[record.source]._record)
            record.first_number, record.number_count = len(numbers), len(own)
            numbers += own
        driven = [wheel.index for wheel in self._wheels if id(wheel) in self._drivers]
        return Layout(order, numbers, driven)

    def _check(self, block: Block) -> None:
        path = [block]
        while (driver := self._drivers.get(id(path[-1]))) is not None and len(path) <= MAX_BLOCKS:
            if driver is block:
                names = " → ".join(self._name(each) for each in [block, *reversed(path)])
                raise MotorpoolError(f"The driveline has a loop: {names}. Start it at an engine.")
            path.append(driver)
        if block.input_count and len(path) == 1:
            raise MotorpoolError(
                f"The input of {self._name(block)} is loose. Connect a block to it."
            )
        if (taken := len(self._outputs[id(block)])) < block.output_count:
            raise MotorpoolError(
                f"Output {taken} of {self._name(block)} is loose. Connect it to a block or a wheel."
            )

    def _admit(self, part: object) -> None:
        if any(part is wheel for wheel in self._wheels) or id(part) in self._blocks:
            return
        if not isinstance(part, Block):
            raise MotorpoolError(
                f"Only a block or one of self.wheels can be connected, not {part!r:.80}."
            )
        if "controller" in vars(part):
            raise MotorpoolError(f"This {part!r} is in use. Make each block in on_initialize.")
        shapes = ((1, 0),) if isinstance(part, Propeller) else ((0, 1), (1, 1), (1, 2))
        if (part.input_count, part.output_count) not in shapes:
            raise MotorpoolError(
                f"{part!r} must have one input and one or two outputs, or no input and one output."
            )
        if len(self._blocks) == MAX_BLOCKS:
            raise MotorpoolError(f"A driveline has at most {MAX_BLOCKS} blocks. Remove some.")
        self._blocks[id(part)], self._outputs[id(part)] = part, []

    def _name(self, part: Part) -> str:
        """Blocks of one class are numbered in the order in which they were first connected."""
        same = [id(block) for block in self._blocks.values() if type(block) is type(part)]
        return f"{part!r} {same.index(id(part)) + 1}" if len(same) > 1 else repr(part)
