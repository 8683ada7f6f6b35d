"""The Python that takes part in a step: controllers, their blocks, and step subscribers.

The kernel calls back for the vehicles that have any, at the moments that they use.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from motorpool.common.errors import MotorpoolError
from motorpool.common.json_values import plain_copy
from motorpool.sim.compile.markers import Callback
from motorpool.sim.dynamics import part_records
from motorpool.sim.dynamics.api.block import Block
from motorpool.sim.dynamics.api.controller_binding import (
    FRAME,
    ControllerBinding,
    Model,
    Runner,
    overrides,
    unguarded,
)
from motorpool.sim.dynamics.api.vehicle_base import VehicleBase
from motorpool.sim.dynamics.driveline.graph import Layout
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.pools import Image, image_of
from motorpool.sim.dynamics.state import DOWNSTREAM, UPSTREAM, Rig

# A controller's `state`, and what it has published on the bus.
_Kept = tuple[dict[str, Any], dict[str, int]]


def assembled(rig: Rig, wheels: list[WheelRecord], layout: Layout) -> Image:
    """The vehicle with this driveline in place of any other."""
    records = [block._record for block in layout.blocks]
    kinds = [record.kind for record in records]
    rig.engine = 0 if records else -1
    rig.gearbox = kinds.index(part_records.GEARBOX) if part_records.GEARBOX in kinds else -1
    rig.resync = True
    for index, wheel in enumerate(wheels):
        wheel.driven = index in layout.driven
    return image_of(rig, wheels, records, layout.numbers)


class Scripts:
    """The controllers of all dynamics bodies, and the callback that reaches them in a step."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.bindings: dict[int, ControllerBinding] = {}
        # The slots with work to do after every tick.
        self.framed: set[int] = set()
        self._raised: BaseException | None = None
        receiver = self._receive()
        next(receiver)
        self._callback = Callback(receiver.send)
        self._address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def binding(self, slot: int) -> ControllerBinding:
        """A body's binding. It is made on first use, so most vehicles never have one."""
        if slot not in self.bindings:
            binding = ControllerBinding(self.model, slot, VehicleBase, self.framed)
            self.bindings[slot] = binding
            binding.parts.rig.callback = self._address
            layout = binding.wire(VehicleBase(), unguarded)
            # A restored state may hold a driveline whose controller is not here.
            if layout and len(layout.blocks) == len(binding.parts.blocks):
                binding.blocks = layout.blocks
            binding.bind()
        return self.bindings[slot]

    def controller(self, slot: int) -> VehicleBase:
        controller: VehicleBase = self.binding(slot).controller
        return controller

    def is_scripted(self, slot: int) -> bool:
        """Whether Python takes part in this body's steps."""
        binding = self.bindings.get(slot)
        return binding is not None and bool(binding.parts.rig.calls or slot in self.framed)

    def attach(self, slot: int, make: Callable[[], VehicleBase], run: Runner = unguarded) -> bool:
        """Replace the controller, keeping its `state`. If this one fails, the standard one drives.

        All of the controller's code is called through `run`.
        """
        self.model.check_idle("attach")
        binding, attached = self.binding(slot), False
        binding.finalize()
        try:
            controller, error = run("__init__", make)
            attached = error is None and self._install(binding, controller, run)
        finally:
            if not attached:
                self._install(binding, VehicleBase(), unguarded)
        return attached

    def _install(self, binding: ControllerBinding, controller: VehicleBase, run: Runner) -> bool:
        self.model.refit(binding.slot)
        layout = binding.wire(controller, run)
        if layout is None:
            return False
        for block in layout.blocks:
            up = overrides(block, Block, "compute_state_upstream")
            down = overrides(block, Block, "evaluate_torque_downstream")
            block._record.calls = UPSTREAM * up | DOWNSTREAM * down
        rig, wheels = binding.parts.rig, list(binding.parts.wheels)  # type: ignore[call-overload]
        self.model.pools.write(binding.slot, assembled(Rig.from_buffer_copy(rig), wheels, layout))
        binding.blocks = layout.blocks
        binding.bind()
        return binding.start()

    @contextmanager
    def keeping_state(self, slot: int) -> Iterator[None]:
        """Carry a controller's `state` over a change of chassis."""
        binding = self.bindings.get(slot)
        yield
        if binding and binding.state and slot in self.model.chassis:
            self.binding(slot).state = binding.state

    def forget(self, slot: int) -> None:
        if slot in self.bindings:
            try:
                self.bindings[slot].finalize()
            finally:
                self.bindings.pop(slot).close()

    def rebind(self) -> None:
        for binding in self.bindings.values():
            binding.bind()

    def get_state(self, slot: int) -> bytes:
        binding = self.bindings.get(slot)
        if binding is None or not (binding.state or binding.published):
            return b""
        try:
            state = plain_copy(binding.state, "state")
        except MotorpoolError:
            state = {}  # One plugin's mistake must not stop a snapshot of the world.
        return msgspec.json.encode((state, binding.published))

    def set_state(self, slot: int, image: Image, rest: bytes) -> None:
        pools, binding = self.model.pools, self.bindings.get(slot)
        try:
            state, published = msgspec.json.decode(rest or b"[{},{}]", type=_Kept)
        except (msgspec.DecodeError, RecursionError):
            raise MotorpoolError("This state is damaged, or from another version.") from None
        if binding and len(binding.parts.blocks) != image.counts[1]:
            if type(binding.controller) is not VehicleBase:
                raise MotorpoolError("This state is from a vehicle with another driveline.")
            binding.release_blocks()
        pools.write(slot, image)
        if binding or state or published:
            binding = self.binding(slot)
            binding.bind()
            binding.state.clear()
            binding.state.update(state)
            binding.published = published

    def around(self, step: Callable[..., object], *args: object) -> None:
        """Run a step. What unguarded code raised can't cross the kernel, so it is raised after."""
        self.model.stepping = True
        try:
            step(*args)
        finally:
            self.model.stepping = False
            raised, self._raised = self._raised, None
        if raised is not None:
            raise raised

    def end_frame(self) -> None:
        for slot in sorted(self.framed):
            self.around(self.bindings[slot].call, FRAME)

    def _receive(self) -> Generator[None, int, None]:
        # A generator, because it resumes inside its `try`: a Ctrl-C that came during the kernel
        # is raised on entry to Python, and from a function's first line it would be lost.
        while True:
            try:
                while True:
                    message = yield
                    self.bindings[message >> 16].call(message & 0xFFFF)
            except GeneratorExit:
                return
            except BaseException as error:
                self._raised = self._raised or error
