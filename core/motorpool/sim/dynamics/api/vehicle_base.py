"""`VehicleBase`: the controller of a dynamics vehicle, with all that it can read and change."""

from __future__ import annotations

from math import ceil
from typing import Any, NamedTuple, TypeVar

from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.sim.bodies.chassis_params import wheel_sides
from motorpool.sim.dynamics.api.block import Block, Wheel, within
from motorpool.sim.dynamics.api.controller_binding import ControllerBinding
from motorpool.sim.dynamics.api.data_bus import DataBus
from motorpool.sim.dynamics.api.standard_blocks import Driveline, changed
from motorpool.sim.dynamics.build_rig import fit_tire, set_substeps
from motorpool.sim.dynamics.driveline.graph import Wiring
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.specs import TireSpec
from motorpool.sim.dynamics.wheel_states import wheel_states
from motorpool.sim.maths.rotation import Quadruple, Triple, atan2
from motorpool.sim.maths.scalars import length
from motorpool.sim.maths.vectors import frame_of, to_local
from motorpool.sim.state import MAX_MULTIPLIER
from motorpool.sim.wheels import WheelState

Wanted = TypeVar("Wanted")


class BodyDrag(NamedTuple):
    """Where the body is scraping along something, and how fast, in its own frame."""

    position: Vec3
    velocity: Vec3
    hard: bool


class BlockState(NamedTuple):
    """The shaft into a block or a wheel, or the shaft out of a source."""

    name: str
    momentum: float
    inertia: float
    reaction: float
    torque: float


class SolverState(NamedTuple):
    step: int
    time: float
    blocks: tuple[BlockState, ...]


class VehicleBase:
    """The controller at `vehicle.dynamics`. To write your own, register a subclass as a kind.

    Each vehicle has an instance. A step calls only the methods that you override.
    """

    ctx: Any
    """The `Context` of the plugin that added the kind. It is set before `on_initialize`."""
    _binding_or_none: ControllerBinding | None = None

    def on_initialize(self) -> None:
        """Make and connect the blocks."""
        self.add_standard_driveline()

    def on_finalize(self) -> None:
        """Called when the vehicle is destroyed, or its plugin is unloaded."""

    def do_update_blocks(self) -> None:
        """Called before each step, to change the controls that are set on blocks and wheels."""

    def do_update_data(self) -> None:
        """Called after each step, to publish values on the data bus."""

    def on_update(self) -> None:
        """Called after each tick, also while the vehicle sleeps."""

    def get_internal_object(self, type: type[Wanted]) -> Wanted | None:
        """The first block of this type, counting from the engine."""
        return next((block for block in self._binding.blocks if isinstance(block, type)), None)

    @property
    def vehicle(self) -> Any:
        """The `Vehicle` that this controller drives."""
        return self._binding.model.owner.vehicle(self._binding.slot)

    @property
    def kind(self) -> Any:
        """The vehicle's `Kind`."""
        return self._binding.chassis

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """The wheels, in the order of the kind's axles, with the left one first."""
        return self._binding.wheels

    @property
    def state(self) -> dict[str, Any]:
        """Plain data that lasts through reloads, and that `get_state` and recordings capture."""
        return self._binding.state

    @property
    def initialized(self) -> bool:
        return self._binding_or_none is not None and self._binding_or_none.initialized

    def connect(self, *chain: Block | Wheel) -> None:
        """Make each part drive the next, from its first free output."""
        self._wiring("connect").connect(*chain)

    def insert(self, block: Block, *, after: Block) -> None:
        """Put a block into the shaft that leaves another."""
        self._wiring("insert").insert(block, after)

    def add_standard_driveline(self) -> Driveline | None:
        """Build what the kind's tables describe. None if no axle is driven."""
        return self._wiring("add_standard_driveline").add_standard()

    @property
    def data(self) -> DataBus:
        return DataBus(self)

    @property
    def wheel_count(self) -> int:
        return len(self._binding.wheels)

    @property
    def wheel_state(self) -> tuple[WheelState, ...]:
        return wheel_states(self._binding.body, self._binding.parts, self._binding.chassis)

    @property
    def speed(self) -> float:
        """The forward speed in m/s, which is negative in reverse."""
        return self._local_velocity()[2]

    @property
    def speed_angle(self) -> float:
        """The angle from the nose to the direction of travel, in radians. Right is positive."""
        side, _, ahead = self._local_velocity()
        moving = length(side, ahead) > self._binding.parts.rig.sleep_velocity
        return atan2(side, ahead) if moving else 0.0

    @property
    def local_acceleration(self) -> Vec3:
        rig = self._binding.parts.rig
        return Vec3(rig.acceleration_x, rig.acceleration_y, rig.acceleration_z)

    @property
    def local_angular_acceleration(self) -> Vec3:
        rig = self._binding.parts.rig
        return Vec3(rig.spin_up_x, rig.spin_up_y, rig.spin_up_z)

    @property
    def body_drag(self) -> BodyDrag | None:
        rig = self._binding.parts.rig
        if rig.time >= rig.drag_until:
            return None
        velocity = Vec3(rig.drag_vx, rig.drag_vy, rig.drag_vz)
        return BodyDrag(Vec3(rig.drag_x, rig.drag_y, rig.drag_z), velocity, rig.drag_hard)

    @property
    def step_seconds(self) -> float:
        return self._binding.model.arrays.tuning[0].dt

    @property
    def substep_seconds(self) -> float:
        """The length of one pass of the solver."""
        return self._binding.parts.rig.pass_seconds

    @property
    def solver_substeps(self) -> int:
        return self._binding.parts.rig.substeps

    @solver_substeps.setter
    def solver_substeps(self, count: int) -> None:
        count = validation.whole(count, "solver_substeps", 1, 20)
        self._binding.model.check_idle("solver_substeps")
        self._change("solver_substeps")
        set_substeps(self._binding.parts.rig, count, self.step_seconds)

    @property
    def paused(self) -> bool:
        """Whether the vehicle is frozen in place. It resumes at the speed that it had."""
        return self._binding.parts.rig.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        paused = validation.flag(paused, "paused")
        self._binding.model.check_idle("paused")
        self._change("paused")
        self._binding.model.set_paused(self._binding.slot, paused)

    def single_step(self) -> None:
        """Move a paused vehicle on by one step."""
        self._change("single_step")
        self._binding.model.owner.single_step(self._binding.slot)

    def reposition(self, position: Triple, rotation: Quadruple) -> None:
        """Put the vehicle down at rest."""
        place = validation.vector(position, "position"), validation.rotation(rotation)
        self._binding.model.check_idle("reposition")
        self._binding.model.owner.reposition(self._binding.slot, *place)

    @property
    def wheels_asleep(self) -> bool:
        return self._binding.parts.rig.wheels_asleep

    def inhibit_wheel_sleep(self) -> None:
        """Keep the wheels, and the vehicle, awake for the next step."""
        self._change("inhibit_wheel_sleep")
        self._binding.parts.rig.inhibit_sleep = True

    def get_wheel_index(self, axle: int, position: int = 0) -> int:
        """The index of a wheel on an axle. `position` is 0 for the left, and more for the right."""
        axle = validation.whole(axle, "axle", 0, self.get_axle_count() - 1)
        found = [i for i, (on, _) in enumerate(wheel_sides(self._binding.chassis)) if on == axle]
        return found[min(validation.whole(position, "position"), len(found) - 1)]

    def get_axle_count(self) -> int:
        return len(self._binding.chassis.axles)

    def get_wheel_local_position(self, index: int) -> Vec3:
        """The position of a wheel's hub at rest, in the vehicle's frame."""
        wheel = self._wheel(index)
        return Vec3(wheel.x, wheel.hub_height, wheel.z)

    def get_wheel_radius(self, index: int) -> float:
        return self._wheel(index).radius

    def set_wheel_radius(self, index: int, radius: float) -> None:
        """Set a wheel's radius when inflated. Its inertia and its hub stay as they are."""
        wheel = self._wheel(index)
        radius = within(radius, "radius", 0.1 * wheel.hub_height, 4 * wheel.hub_height)
        self._change("set_wheel_radius")
        wheel.full_radius = radius
        self._binding.model.tires_changed(self._binding.slot)

    def get_wheel_tire_friction(self, index: int) -> TireSpec:
        wheel = self._wheel(index)
        held = [name for name in TireSpec.__struct_fields__ if hasattr(wheel, name)]
        return TireSpec(**{name: getattr(wheel, name) for name in held})

    def set_wheel_tire_friction(
        self, index: int, friction: TireSpec | None = None, **settings: Any
    ) -> None:
        """Set a tire's friction from a curve, from keys of `[dynamics.tire]`, or from both."""
        if not isinstance(friction, TireSpec | None):
            raise validation.wrong("friction", "a curve from get_wheel_tire_friction", friction)
        tire = changed(friction or self.get_wheel_tire_friction(index), settings, "The tire")
        self._change("set_wheel_tire_friction")
        fit_tire(self._wheel(index), tire)
        self._binding.model.tires_changed(self._binding.slot)

    def set_wheel_tire_friction_multiplier(self, index: int, multiplier: float) -> None:
        wheel, multiplier = self._wheel(index), within(multiplier, "multiplier", 0, MAX_MULTIPLIER)
        self._change("set_wheel_tire_friction_multiplier")
        wheel.friction_multiplier = multiplier

    def get_wheel_angular_velocity_for_slip(self, index: int, slip: float) -> float:
        wheel = self._wheel(index)
        return (wheel.ground_ahead + validation.number(slip, "slip")) / wheel.radius

    def get_wheel_peak_slip(self, index: int) -> float:
        """The slip in m/s at which a tire grips best. A slip-angle tire's grows with speed."""
        return self._wheel(index).peak_slip * self._wheel(index).curve_scale

    def get_wheel_adherent_slip(self, index: int) -> float:
        return self._wheel(index).adherent_slip * self._wheel(index).curve_scale

    def add_wheel_brake_torque(self, index: int, torque: float) -> None:
        """Brake a wheel harder during this step, or if called between ticks, the next tick."""
        wheel, torque = self._wheel(index), within(torque, "torque", 0.0, 1e12)
        self._change("add_wheel_brake_torque")
        model = self._binding.model
        a_tick = ceil(model.sim.settings.substep_hz / model.sim.settings.tick_hz)
        if model.stepping:
            wheel.added_brake_torque += torque
        else:
            wheel.lasting_brake_torque += torque
            wheel.lasting_brake_steps = a_tick

    def get_state(self) -> bytes:
        """All that the vehicle's motion depends on, for `set_state` on one of the same kind."""
        return self._binding.model.sim.get_body_state(self._binding.slot)

    def set_state(self, state: bytes) -> None:
        if not isinstance(state, bytes):
            raise validation.wrong("state", "bytes from get_state", state)
        self._binding.model.check_idle("set_state")
        self._binding.model.owner.set_state(self._binding.slot, state)

    def get_solver_state(self) -> SolverState:
        """The shaft of each wheel and then of each block, after the solver's latest pass."""
        binding = self._binding
        shafts = [(repr(wheel), wheel.input) for wheel in binding.wheels]
        shafts += [(repr(b), b.input if b.input_count else b.outputs[0]) for b in binding.blocks]
        states = (BlockState(n, s.momentum, s.inertia, s.reaction, s.torque) for n, s in shafts)
        return SolverState(binding.parts.rig.steps, binding.parts.rig.time, tuple(states))

    @property
    def _binding(self) -> ControllerBinding:
        if self._binding_or_none is None:
            raise MotorpoolError(
                "This controller has no vehicle: it is too early, or the vehicle was destroyed or "
                "reloaded. Set up in on_initialize, and read vehicle.dynamics afresh each time."
            )
        return self._binding_or_none

    def _change(self, what: str) -> None:
        """Admit a change, and wake the vehicle so that it takes effect."""
        binding, model = self._binding, self._binding.model
        model.owner.admit(what)
        # What a controller does in each step must not keep its vehicle from falling asleep.
        under_way = model.stepping and not model.sim.is_asleep(binding.slot)
        if not under_way and binding.wiring is None:
            model.sim.wake(binding.slot)

    def _wheel(self, index: int) -> WheelRecord:
        wheels = self._binding.parts.wheels
        return wheels[validation.whole(index, "The wheel's index", 0, len(wheels) - 1)]

    def _local_velocity(self) -> Triple:
        body, rig = self._binding.body, self._binding.parts.rig
        held = (rig.last_vx, rig.last_vy, rig.last_vz)
        return to_local(frame_of(body), held if rig.paused else (body.vx, body.vy, body.vz))

    def _wiring(self, what: str) -> Wiring:
        if self._binding.wiring is None:
            raise MotorpoolError(f"{what} can only be called in on_initialize.")
        return self._binding.wiring
