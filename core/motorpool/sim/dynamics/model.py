"""The Python side of the dynamics model: it adds, places, pauses and removes bodies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Vec3
from motorpool.sim.bodies.sleep import halt, wake
from motorpool.sim.compile import loader
from motorpool.sim.contacts.grid import note_move
from motorpool.sim.contacts.stacks import wake_stacked
from motorpool.sim.craft.model import Crafts
from motorpool.sim.craft.sizing import craft_of
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.api.block import Wheel
from motorpool.sim.dynamics.api.host_interface import Bodies, Owner
from motorpool.sim.dynamics.api.python_callbacks import Scripts, assembled
from motorpool.sim.dynamics.body import note_placed, remember_velocity
from motorpool.sim.dynamics.build_rig import fit, set_substeps
from motorpool.sim.dynamics.driveline.graph import Wiring
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.pools import Image, Pools, parse_image
from motorpool.sim.dynamics.state import MAX_WHEELS
from motorpool.sim.dynamics.wheel_states import wheel_states
from motorpool.sim.events import Impact
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.models import MotionModel
from motorpool.sim.overrides import Seam, step_with
from motorpool.sim.record_arrays import Array, raw, row_bytes
from motorpool.sim.specs import Chassis, is_craft, is_trailer
from motorpool.sim.state import NOBODY, BodyArrays
from motorpool.sim.tick import move_load, step_body
from motorpool.sim.trailers.state import Hitch
from motorpool.sim.wheels import WheelState

_WHEEL_SETTINGS = tuple(takewhile("partner".__ne__, WheelRecord.__annotations__))
_STALL_MARGIN = 1.6
_BALL_HEIGHT = 0.5
_STRUCK = ("ground", "wall", "vehicle")
# Nothing moves a paused body. This is a power of two, so that scaling back is exact.
_PAUSED_WEIGHT = 2.0**40


@lru_cache(maxsize=1024)
def _standard(chassis: Chassis, dt: float, gravity: float) -> Image:
    rig, wheels = fit(chassis, dt, gravity)
    wiring = Wiring(chassis, [Wheel(*numbered) for numbered in enumerate(wheels)])
    wiring.add_standard()
    return assembled(rig, wheels, wiring.lay_out())


class DynamicsModel(MotionModel):
    """The model at `Simulation.dynamics`. Controllers and step events are under `scripts`."""

    def __init__(self, arrays: BodyArrays, sim: Bodies) -> None:
        super().__init__(arrays)
        self.sim = sim
        self.chassis: dict[int, Chassis] = {}
        self.owner = Owner(sim)
        self.stepping = False
        self.scripts: Scripts = Scripts(self)
        self.pools = Pools(sim.settings.max_vehicles, self.scripts.rebind)
        self.crafts = Crafts(arrays, self.pools)

    def check_idle(self, what: str) -> None:
        if self.stepping:
            raise MotorpoolError(f"{what} can't be called during a dynamics step.")

    def check_room(self, chassis: Chassis) -> None:
        self.check_idle("add")
        if chassis.model == "dynamics" and chassis.wheel_count > MAX_WHEELS:
            raise MotorpoolError(f"A dynamics vehicle has at most {MAX_WHEELS} wheels.")

    def add(self, slot: int, chassis: Chassis) -> None:
        tuning = self.arrays.tuning[0]
        self.chassis[slot] = chassis
        self.arrays.params[slot].ride_height = 0.0
        self.pools.write(slot, _standard(chassis, tuning.dt, tuning.gravity))
        self._add_parts(slot, chassis)
        self.tires_changed(slot, waking=False)
        self.placed(slot)

    def _add_parts(self, slot: int, chassis: Chassis) -> None:
        tuning, params, views = self.arrays.tuning[0], self.arrays.params[slot], self.pools.views
        rig = views.rigs[slot]
        rig.is_craft, rig.is_trailer = is_craft(chassis), is_trailer(chassis)
        if rig.is_craft:
            self.crafts.slots.add(slot)
            views.crafts[slot] = craft = craft_of(chassis, rig, tuning.dt, tuning.gravity)
            params.grounded, params.has_hull = True, chassis.hull is not None
            params.intake_height = max(params.intake_height, craft.column_height)
            params.least_speed = 0.0 if chassis.rotor else _STALL_MARGIN * craft.stall_speed
        if hitch := chassis.hitch:
            height = hitch.height or min(chassis.body.cog_height, _BALL_HEIGHT)
            views.hitches[slot] = Hitch(hitch.reach(chassis.body), height, hitch.max_angle)

    def _part_rows(self, slot: int) -> list[Array]:
        """The bytes of the records that a craft or a trailer has beside its rig."""
        arrays, rig = self.pools.arrays, self.pools.views.rigs[slot]
        tables = ((rig.is_craft, arrays.crafts), (rig.is_trailer, arrays.hitches))
        return [row_bytes(table)[slot] for used, table in tables if used]

    def refit(self, slot: int) -> None:
        """Undo what was done to the wheels' settings and the solver's."""
        tuning, parts = self.arrays.tuning[0], self.pools.parts(slot)
        rig, wheels = fit(self.chassis[slot], tuning.dt, tuning.gravity)
        set_substeps(parts.rig, rig.substeps, tuning.dt)
        for index, wheel in enumerate(wheels):
            for name in _WHEEL_SETTINGS:
                setattr(parts.wheels[index], name, getattr(wheel, name))
        self.tires_changed(slot, waking=False)

    def remove(self, slot: int) -> None:
        self.scripts.forget(slot)
        self.set_paused(slot, False)
        self.pools.release(slot)
        self.crafts.slots.discard(slot)
        self.pools.views.rigs[slot].is_craft, self.pools.views.crafts[slot] = False, Craft()
        self.arrays.bodies[slot].hang = 0.0
        del self.chassis[slot]

    def placed(self, slot: int) -> None:
        body, views = self.arrays.bodies[slot], self.pools.views
        lowest = self.sim.world.views.zones[body.zone].lowest
        note_placed(body, self.arrays.params[slot], views.rigs[slot], views.crafts[slot], lowest)

    def tires_changed(self, slot: int, waking: bool = True) -> None:
        mask = self.arrays.bodies[slot].tires
        wheels = self.pools.parts(slot).wheels
        for index in range(len(wheels)):
            wheel = wheels[index]
            wheel.intact = bool(mask >> index & 1)
            radius = wheel.full_radius * (1.0 if wheel.intact else wheel.flat_radius)
            # One that has never moved stays asleep, so that loading a world wakes nothing.
            if radius != wheel.radius and waking and not self.arrays.bodies[slot].just_placed:
                wake(self.arrays, slot)
            wheel.radius = radius

    def get_state(self, slot: int) -> bytes:
        parts = map(bytes, self._part_rows(slot))
        return b"".join((*self.pools.read(slot), *parts, self.scripts.get_state(slot)))

    def set_state(self, slot: int, state: bytes) -> None:
        self.check_idle("set_state")
        image, rest = parse_image(state, self.chassis[slot].wheel_count)
        rows = self._part_rows(slot)
        size = sum(map(len, rows))
        if len(rest) < size:
            raise MotorpoolError("This state is from another kind of vehicle, world or version.")
        self.scripts.set_state(slot, image, rest[size:])
        for row in rows:
            row[:], rest = memoryview(rest[: len(row)]), rest[len(row) :]

    def kick(self, slot: int, velocity: Triple, spin: Triple) -> None:
        body, rig = self.arrays.bodies[slot], self.pools.views.rigs[slot]
        if not rig.paused:
            super().kick(slot, velocity, spin)
            body.wx += spin[0]
            body.wz += spin[2]

    def wheels(self, slot: int, chassis: Chassis) -> tuple[WheelState, ...]:
        return wheel_states(self.arrays.bodies[slot], self.pools.parts(slot), chassis)

    def park(self, slot: int) -> None:
        """Put the brakes on until it is driven. The other models soon stop by themselves."""
        if slot in self.chassis:
            self.pools.views.rigs[slot].parked = True

    def wake_stacked(self, slot: int) -> None:
        """Wake what rests on or under a body of any model, before it is moved or removed."""
        if self.chassis and self.arrays.tuning[0].vehicle_contacts:
            if loader.is_loaded():
                loader.compiled(wake_stacked)(self.sim.arrays, self.pools.arrays.rigs, slot)
            else:
                wake_stacked(self.arrays, self.pools.views.rigs, slot)

    def set_paused(self, slot: int, paused: bool) -> None:
        """A paused body stands as still as a wall, and later resumes at the speed that it had."""
        body, rig = self.arrays.bodies[slot], self.pools.views.rigs[slot]
        if paused == rig.paused:
            return
        rig.paused, weight = paused, _PAUSED_WEIGHT if paused else 1 / _PAUSED_WEIGHT
        body.inverse_mass /= weight
        body.inverse_yaw_inertia /= weight
        if paused:
            remember_velocity(body, rig)
            halt(body)
        else:
            body.vx, body.vy, body.vz = rig.last_vx, rig.last_vy, rig.last_vz
            body.wx, body.wy, body.wz = rig.last_wx, rig.last_wy, rig.last_wz
            wake(self.arrays, slot)

    def single_step(self, slot: int, seams: Sequence[Seam]) -> None:
        """One substep of a paused body, now. It runs uncompiled, with the same result."""
        self.check_idle("single_step")
        if not self.pools.views.rigs[slot].paused:
            raise MotorpoolError("single_step is for a paused vehicle. Set paused = True first.")
        if self.arrays.bodies[slot].carrier != NOBODY:
            return
        terrain = self.sim.world.views

        def run(stages: int) -> None:
            self.scripts.around(step_body, self.arrays, terrain, self.pools.views, slot, stages)

        self.set_paused(slot, False)
        # No pairs are found for this step, so it must look for vehicles under it itself.
        if self.arrays.tuning[0].vehicle_contacts:
            self.arrays.nodes[slot].pushed_in = self.arrays.counters[0].substep + 1
        try:
            step_with(seams, self.sim.arrays, self.pools, np.array([slot]), run)
        finally:
            self.set_paused(slot, True)
            raw(self.pools.arrays.rigs)["is_laden"] = False  # What it stands on takes no step.
            note_move(self.arrays, slot)
            move_load(self.arrays, terrain, slot)

    def take_impact(self, slot: int) -> Impact:
        rig = self.pools.views.rigs[slot]
        rig.impact_pending = rig.impact_reported = False
        position = Vec3(rig.impact_x, rig.impact_y, rig.impact_z)
        velocity = Vec3(rig.impact_vx, rig.impact_vy, rig.impact_vz)
        return Impact(slot, position, velocity, rig.impact_hard, _STRUCK[rig.impact_with])
