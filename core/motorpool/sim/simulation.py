"""The simulation: bodies in numbered slots, stepped by one compiled call a tick."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from hashlib import sha256
from math import inf, isfinite, sqrt
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common.errors import MotorpoolError
from motorpool.common.validation import bounded, number
from motorpool.common.vectors import Quat, Vec3
from motorpool.sim import old_snapshots, snapshots, state, world_queries
from motorpool.sim.areas.tracker import AreaTracker
from motorpool.sim.bodies import control, multipliers, read
from motorpool.sim.bodies.carriers import discard, followers, link, unlink
from motorpool.sim.bodies.chassis_params import params_of, yaw_inertia_of
from motorpool.sim.bodies.control import limited
from motorpool.sim.bodies.poses import hold_in_place, set_rotation
from motorpool.sim.bodies.sleep import halt, mover_of, next_in_load, root_of, wake
from motorpool.sim.bodies.slots import SlotAllocator
from motorpool.sim.compile import loader
from motorpool.sim.contacts.grid import note_move
from motorpool.sim.craft.model import moving_in
from motorpool.sim.dynamics.model import DynamicsModel
from motorpool.sim.events import Event, VehicleContact
from motorpool.sim.held_inputs import HeldInputs, Kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import length
from motorpool.sim.models import MotionModel
from motorpool.sim.overrides import Seam
from motorpool.sim.rail.model import RailModel
from motorpool.sim.record_arrays import Array, raw, row_bytes, views
from motorpool.sim.settings import SimSettings
from motorpool.sim.snapshots import BODY_BYTES
from motorpool.sim.specs import Chassis, is_trailer
from motorpool.sim.state import NOBODY
from motorpool.sim.stepping import Stepper
from motorpool.sim.tick import move_load
from motorpool.sim.trailers.model import Trailers
from motorpool.sim.wheels import WheelState
from motorpool.sim.world import SimWorld
from motorpool.sim.world.ground import probe_ground

_MODEL_TAGS = {"planar": state.PLANAR, "rail": state.RAIL, "dynamics": state.DYNAMICS}
_RESTING_GAP = 0.25
# Poses are read very often, and unpacking their bytes is quicker than reading each field.
_ROTATION, _VELOCITY = (vars(state.BodyState)[name].offset for name in ("qx", "vx"))
_three, _four = Struct("3d").unpack_from, Struct("4d").unpack_from
_new = tuple.__new__


class Counters(NamedTuple):
    """Totals since the start, of the times that a limit was reached."""

    dropped_seconds: float
    envelope_clamps: int
    dropped_events: int
    dropped_pairs: int


class Simulation:
    """All bodies and the world that they move in. `arrays` is for kernels and batch work."""

    def __init__(
        self,
        settings: SimSettings,
        world: SimWorld,
        *,
        threads: int = 1,
        while_compiling: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.settings = settings
        self.world = world
        self.arrays = state.new_body_arrays(settings)
        self.seams: tuple[Seam, ...] = ()
        self.areas: AreaTracker | None = None
        self._while_compiling = while_compiling
        self._views = views(self.arrays)
        self._bodies = self._views.bodies
        self._body_bytes = raw(self.arrays.bodies).view(np.uint8).data
        self._counters = self._views.counters[0]
        self._multipliers = multipliers.Multipliers(self._bodies)
        self._chassis: dict[int, Chassis] = {}
        self._slots = SlotAllocator(settings.max_vehicles)
        car_cells = raw(self.arrays.nodes)["cell"][settings.max_vehicles :]
        self._trains = RailModel(self._views, world, car_cells)
        self.dynamics: DynamicsModel = DynamicsModel(self._views, self)
        self.crafts, self.trailers = self.dynamics.crafts, Trailers(self.dynamics)
        self.stepper = Stepper(self.dynamics, threads, lambda kernel: self._compiled(kernel))
        inputs = HeldInputs(
            self.arrays, self._slots, self.crafts, lambda kernel: self._compiled(kernel)
        )
        self.set_input, self.set_inputs = inputs.set_input, inputs.set_inputs
        self.set_drivers = inputs.set_drivers
        self.drive_toward, self.reset_input = inputs.drive_toward, inputs.reset_input
        planar = MotionModel(self._views)
        self._models = {
            state.PLANAR: planar,
            state.RAIL: self._trains,
            state.DYNAMICS: self.dynamics,
        }

    def __len__(self) -> int:
        return len(self._chassis)

    # Adding, placing and removing bodies

    def why_no_room(self, chassis: Chassis, replacing: int | None = None) -> str | None:
        """Why a body of this chassis can't be added, or given to the slot `replacing`."""
        if replacing is None and len(self) >= self.settings.max_vehicles:
            return self._slots.why_full()
        return self._trains.why_no_room(chassis, replacing)

    def add(
        self,
        entity_id: int,
        chassis: Chassis,
        *,
        zone: str,
        position: Vec3,
        rotation: Quat,
        road_position: float = 0.0,
        track: str | None = None,
        slot: int | None = None,
    ) -> int:
        """Add a sleeping body at exactly this pose, and return its slot.

        A train is laid on `track`, or else the nearest: at `road_position`, or if that is zero, at
        the point nearest to `position`.
        """
        zone_index = self.world.zone_index(zone)
        self._check_room(chassis)
        slot = self._slots.claim(slot)
        self._bodies[slot] = state.NEW_BODY
        body = self._bodies[slot]
        body.entity_id, body.road_position = entity_id, road_position
        self._put(slot, position, rotation, zone_index)
        self._trains.choose_track(slot, chassis, track)
        self._join_model(slot, chassis)
        self._note_jump(slot)
        return slot

    def remove(self, slot: int) -> None:
        self.dynamics.check_idle("remove")
        self.dynamics.wake_stacked(slot)
        self._model(slot).remove(slot)
        for follower in followers(self._views, slot):
            self.set_carried(follower, None)
        discard(self._views, slot)
        del self._chassis[slot]
        self._multipliers.modified.pop(slot, None)
        self._slots.free[slot] = None
        self.stepper.notified = [each for each in self.stepper.notified if slot not in each[:2]]

    def reshape(self, slot: int, chassis: Chassis) -> None:
        """Give a body another chassis. It keeps its pose, velocity and input."""
        self._check_room(chassis, replacing=slot)
        self.dynamics.wake_stacked(slot)
        body = self._bodies[slot]
        hitched, body.hitched = body.hitched, False
        with self.dynamics.scripts.keeping_state(slot):
            self._model(slot).remove(slot)
            self._trains.choose_track(slot, chassis, self.track(slot))
            self._join_model(slot, chassis)
        if hitched and is_trailer(chassis):
            self.trailers.hitch(slot)

    def wake(self, slot: int) -> None:
        wake(self._views, slot)

    def teleport(self, slot: int, position: Vec3, rotation: Quat, zone: str) -> None:
        """Put a body down at rest, with all that it carries. A sleeping body stays asleep."""
        zone_index = self.world.zone_index(zone)
        self.dynamics.wake_stacked(slot)
        self.set_carried(slot, None)
        body = self._bodies[slot]
        halt(body)
        member = slot
        while (member := next_in_load(self._bodies, slot, member)) != NOBODY:
            self._bodies[member].base_height += position[1] - body.y
        self._put(slot, position, rotation, zone_index)
        body.road_position = 0.0
        self._trains.choose_track(slot, self._chassis[slot], None)
        self._placed(slot)
        self._follow_zone(slot)

    def is_far_from(self, slot: int, position: Vec3, zone: str) -> bool:
        """Whether a place is over `resync_distance` away, or in another zone."""
        body = self._bodies[slot]
        dx, dy, dz = position[0] - body.x, position[1] - body.y, position[2] - body.z
        far = length(length(dx, dz), dy) > self.settings.resync_distance
        return bool(far or self.world.zone_index(zone) != body.zone)

    def displace(self, slot: int, dx: float, dz: float) -> None:
        """Shift a body exactly, through any wall, and change nothing else about it."""
        dx, dz = bounded(dx, "dx"), bounded(dz, "dz")
        slot = root_of(self._bodies, slot)
        self.dynamics.wake_stacked(slot)
        body = self._bodies[slot]
        body.x += dx
        body.z += dz
        if body.model == state.RAIL:
            body.road_position += dx * body.heading_x + dz * body.heading_z
        self._placed(slot)
        self.wake(slot)

    def set_carried(self, slot: int, by_slot: int | None, *, hitched: bool = False) -> None:
        """Fix a body to a carrier where it is now, or let it go. If `hitched`, it is a trailer."""
        body = self._bodies[slot]
        above = NOBODY if by_slot is None else by_slot
        while above != NOBODY:
            if above == slot:
                raise MotorpoolError("A vehicle can't carry itself, or what carries it.")
            above = self._bodies[above].carrier
        if body.carrier != NOBODY:
            unlink(self._views, slot)
            body.wx = body.wz = 0.0
            if body.hitched:
                self.trailers.unhitch(slot)
            self._model(slot).placed(slot)
            self._follow_zone(slot)
            if not self.is_asleep(slot) or body.y != body.base_height:
                self.wake(slot)
        if by_slot is not None:
            hold_in_place(body, self._bodies[by_slot])
            link(self._views, slot, by_slot)
            if by_slot in self.crafts.slots or self._chassis[by_slot].deck:
                # One that was saved in the air or on a deck must not take that for its floor.
                body.base_height = min(body.base_height, self._bodies[by_slot].base_height)
            if hitched:
                self.trailers.hitch(slot)

    def shift_load(self, slot: int, offset: Triple) -> None:
        """Put a rigid load at an offset in its carrier's frame, facing as that does."""
        body = self._bodies[slot]
        body.carried_x, body.carried_y, body.carried_z = offset
        body.carried_qx, body.carried_qy, body.carried_qz, body.carried_qw = 0.0, 0.0, 0.0, 1.0
        move_load(self._views, self.world.views, body.carrier)
        self._note_jump(slot)

    # Stepping

    def step(self, seconds: float | None = None) -> Sequence[Event]:
        """Advance one tick, or by `seconds`, and return what happened in order."""
        scripts, stepper = self.dynamics.scripts, self.stepper
        stepper.step(seconds, self.seams)
        if self.areas is not None:
            self.areas.follow_step(self._slots.end)
        if scripts.framed:
            scripts.end_frame()
        return stepper.take_events() if self._counters.events or stepper.notified else ()

    def single_step(self, slot: int) -> Sequence[Event]:
        """Advance one paused dynamics body by a substep, and return what happened."""
        if not self._bodies[slot].frozen:
            self.dynamics.single_step(slot, self.seams)
            self._note_jump(slot)
        return self.stepper.take_events()

    def notify_contact(self, a: int, b: int, magnitude: float) -> None:
        """Report an outside contact in the next step. One with invalid values is dropped."""
        known = a != b and a in self._chassis and b in self._chassis
        if known and isfinite(magnitude) and magnitude >= 0:
            self.stepper.notified.append(self.stepper.contact(a, b, magnitude))

    def set_seams(self, seams: Sequence[Seam]) -> None:
        """Let plugins supply handling, sweeps or ground. Bodies wake if their ground changes."""
        changed = set(seams).symmetric_difference(self.seams)
        zones = {seam.zone for seam in changed if seam.name == "ground"}
        self.seams = tuple(seams)
        replaced = {seam.zone for seam in seams if seam.name != "handling"}
        for zone in range(len(self.world.zone_names)):
            self._views.seam_zones[zone] = zone in replaced or None in replaced
        for slot in sorted(self._chassis) if zones else ():
            if None in zones or self._bodies[slot].zone in zones:
                self.wake(slot)

    @property
    def counters(self) -> Counters:
        return Counters(*(getattr(self._counters, name) for name in Counters._fields))

    @property
    def awake_count(self) -> int:
        return self._counters.awake

    @property
    def substep(self) -> int:
        return self._counters.substep

    # Reading bodies

    def position(self, slot: int) -> Vec3:
        return _new(Vec3, _three(self._body_bytes, slot * BODY_BYTES))

    def rotation(self, slot: int) -> Quat:
        return _new(Quat, _four(self._body_bytes, slot * BODY_BYTES + _ROTATION))

    def velocity(self, slot: int) -> Vec3:
        return _new(Vec3, _three(self._body_bytes, slot * BODY_BYTES + _VELOCITY))

    def yaw(self, slot: int) -> float:
        return self._bodies[slot].yaw

    def yaw_rate(self, slot: int) -> float:
        return self._bodies[slot].wy

    def speed(self, slot: int) -> float:
        """The horizontal speed in m/s. Climbing and falling add nothing."""
        body = self._bodies[slot]
        return sqrt(body.vx * body.vx + body.vz * body.vz)

    def forward_speed(self, slot: int) -> float:
        body = self._bodies[slot]
        return body.vx * body.heading_x + body.vz * body.heading_z

    def zone(self, slot: int) -> str:
        return self.world.zone_names[self._bodies[slot].zone]

    def is_asleep(self, slot: int) -> bool:
        return self._bodies[slot].awake_index == NOBODY

    def track(self, slot: int) -> str | None:
        """The name of a train's track. An unnamed one is known by its number in the zone."""
        track = self._bodies[slot].track
        return None if track == NOBODY else self.world.track_names[track]

    def base_height(self, slot: int) -> float:
        """The height at which a body stands wherever there is no geometry."""
        return self._bodies[slot].base_height

    def road_position(self, slot: int) -> float:
        return self._bodies[slot].road_position

    def carrier(self, slot: int) -> int | None:
        carrier = self._bodies[slot].carrier
        return None if carrier == NOBODY else carrier

    def car_poses(self, slot: int) -> list[tuple[Vec3, Quat]]:
        """The body's own pose, then that of each car behind it if it is a train."""
        cars = (slot, *self._trains.cars(slot))
        return [(self.position(car), self.rotation(car)) for car in cars]

    def wheels(self, slot: int) -> tuple[WheelState, ...]:
        return self._model(slot).wheels(slot, self._chassis[slot])

    def motion_state(self, slot: int) -> read.MotionState:
        return read.motion_state(self._bodies[slot], self._counters.substep)

    def poses(self, slots: ArrayLike) -> Array:
        """A row for each slot: position, quaternion, velocity and road position."""
        floats = row_bytes(self.arrays.bodies).view(np.float64)
        return floats[np.asarray(slots, np.int64), : state.POSE_FIELDS]

    def take_moved(self) -> Array:
        """The slots that were added or changed pose since the last call, in order."""
        moved = raw(self.arrays.moved)[: self._slots.end]
        slots = moved.nonzero()[0]
        moved[slots] = False
        return slots

    def near(self, zone: str, position: Vec3, radius: float) -> list[int]:
        """The slots whose position is within `radius`, by entity id."""
        used = raw(self.arrays.bodies)[: self._slots.end]
        slots = read.near(self._views, used, self.world.zone_index(zone), position, radius)
        return [slot for slot in slots if slot in self._chassis]

    # Asking about the world

    def has_own_ground(self, slot: int) -> bool:
        return world_queries.seam_in(self.seams, "ground", self._bodies[slot].zone) is not None

    def ground_height(self, zone: str, x: float, from_y: float, z: float) -> float | None:
        """The height of the ground under a point, or None where there is no geometry."""
        index = self.world.zone_index(zone)
        return world_queries.ground_height(self.world, self.seams, index, (x, from_y, z))

    def is_on_a_slope(self, slot: int) -> bool:
        body = self._bodies[slot]
        from_y = body.y + self._views.params[slot].step_height
        return probe_ground(self.world.views, body.zone, body.x, from_y, body.z, inf)[3] < 1.0

    def is_clear(self, zone: str, start: Vec3, end: Vec3, radius: float) -> bool:
        """Whether a ball can pass from `start` to `end`, with no solid or bound in its way."""
        index = self.world.zone_index(zone)
        (ax, ay, az), (bx, by, bz) = map(float, start), map(float, end)
        path = (index, (ax, ay, az), (bx, by, bz), float(radius))
        return world_queries.is_clear(self.world, self.seams, *path)

    # Powering and pushing bodies

    def set_powered(self, slot: int, powered: bool) -> None:
        body = self._bodies[slot]
        body.powered = powered
        if not powered:
            body.drive = 0.0
        elif body.held_drive and body.input_expires > self._counters.substep:
            self.wake(slot)

    def wake_if_adrift(self, slot: int, *, submerged: bool = False) -> None:
        """Wake a body that air or water may move. `submerged` says that it was, when saved."""
        body, zone = self._bodies[slot], self.zone(slot)
        body.submerged |= submerged
        level = self.world.views.zones[body.zone].water_level
        adrift = body.submerged or body.y < level
        if (slot in self.crafts.slots or level > -inf) and not adrift:
            ground = self.ground_height(zone, body.x, body.y + _RESTING_GAP, body.z)
            adrift = body.y > (body.base_height if ground is None else ground) + _RESTING_GAP
        if adrift:
            self.wake(slot)

    def stand_here(self, slot: int) -> None:
        """In a zone with no geometry at all, make a body's present height its floor."""
        body, zone = self._bodies[slot], self.world.specs[self.zone(slot)]
        if not (zone.heightmap or zone.mesh or zone.boxes):
            body.base_height = body.y

    def set_tires(self, slot: int, mask: int) -> None:
        """Set which tires are intact: bit `i` of `mask` is set if wheel `i` is."""
        control.set_tires(self._bodies[slot], self._chassis[slot], mask)
        self._model(slot).tires_changed(slot)

    def set_multipliers(
        self,
        slot: int,
        *,
        speed: float | None = None,
        acceleration: float | None = None,
        grip: float | None = None,
        steering: float | None = None,
    ) -> None:
        """Scale a body's handling, on top of its surface's. One left out keeps its value."""
        given = speed, acceleration, grip, steering
        rows = zip(multipliers.NAMES, self._multipliers.own(slot), given, strict=True)
        own = [old if new is None else number(new, name) for name, old, new in rows]
        self._multipliers.set_own(slot, own)

    def modify(self, slot: int, factors: Sequence[float] | None, frozen: bool) -> None:
        """Scale the four multipliers further, or with None no longer; and freeze or thaw a body.

        A frozen body stops dead. It takes no input and no push, but it comes down to the ground.
        """
        self._multipliers.set_factors(slot, factors)
        body = self._bodies[slot]
        if frozen != body.frozen:
            body.frozen = frozen
            if body.carrier == NOBODY:
                halt(body)
                body.steer = body.drive = 0.0
                self._model(slot).placed(slot)
            if not frozen and not body.just_placed:
                self.wake(slot)

    def set_surface(self, slot: int, surface: int | None) -> None:
        """Pin the body's surface id, whatever it stands on. None goes back to the map's."""
        body = self._bodies[slot]
        body.surface, body.surface_pinned = (surface or 0) & 0xFF, surface is not None

    def set_locomotion(self, slot: int, locomotion: int) -> None:
        self._bodies[slot].locomotion = locomotion & 0xFF

    def set_velocity(self, slot: int, velocity: Vec3) -> None:
        body = self._bodies[slot]
        if body.frozen:
            return
        body.vx, body.vy, body.vz = limited(velocity)
        self._model(slot).placed(slot)
        if any(velocity):
            self.wake(slot)

    def shove(self, slot: int, force: Vec3, torque: Vec3) -> None:
        """Push as a carjack does: 100 of force adds 1 m/s, and 50 of torque adds 1 rad/s."""
        velocity = limited(force, control.SHOVE_SPEED_PER_FORCE)
        self._kick(slot, velocity, limited(torque, control.SHOVE_SPIN_PER_TORQUE))

    def righting_torque(self, slot: int, force: Vec3) -> Vec3 | None:
        """The twist that lands an overturned dynamics body on its wheels, under this shove."""
        return control.righting_torque(self._bodies[slot], force, self.settings.gravity)

    def apply_impulse(self, slot: int, dvx: float, dvz: float, dspin: float) -> None:
        self._kick(slot, limited((dvx, 0.0, dvz)), limited((0.0, dspin, 0.0)))

    # Exact state

    def snapshot(self) -> dict[str, Any]:
        """Bytes and plain data from which `restore` continues bit for bit."""
        return snapshots.encode_arrays(self.arrays, self.settings) | {
            "free": list(self._slots.free),
            "next_slot": self._slots.end,
            "notified": [list(contact) for contact in self.stepper.notified],
            "modified": [[slot, *both] for slot, both in self._multipliers.modified.items()],
            "models": [self._model(slot).get_state(slot) for slot in sorted(self._chassis)],
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from a snapshot. First `add` the same chassis in the same slots."""
        slots = sorted(self._chassis)
        snapshot, new_crafts = old_snapshots.with_new_crafts(self.dynamics, snapshot)
        snapshots.restore_arrays(self.arrays, self.settings, self.world, slots, snapshot)
        self._slots.free, self._slots.end = dict.fromkeys(snapshot["free"]), snapshot["next_slot"]
        self.stepper.notified = [VehicleContact(*contact) for contact in snapshot["notified"]]
        modified = snapshot.get("modified", ())
        self._multipliers.modified = {slot: (own, factors) for slot, own, factors in modified}
        for slot, data in zip(slots, snapshot["models"], strict=True):
            if slot in new_crafts:
                old_snapshots.carry_on(self.dynamics, slot, data)
            else:
                self._model(slot).set_state(slot, data)

    def state_hash(self) -> str:
        """A digest of every body, equal wherever two runs agree to the bit."""
        digest = sha256(row_bytes(self.arrays.bodies)[snapshots.used_slots(self.arrays)].data)
        # No other model keeps any state of its own.
        for slot in sorted(self.dynamics.chassis):
            digest.update(self.dynamics.get_state(slot))
        return digest.hexdigest()

    def get_body_state(self, slot: int, *, modified: bool = False) -> bytes:
        """One body's exact state, for `set_body_state` in any simulation of the same world.

        What `modify` did is left out, unless `modified`.
        """
        body = self._bodies[slot]
        if not modified and slot in self._multipliers.modified:
            body = state.BodyState.from_buffer_copy(body)
            multipliers.write(body, self._multipliers.own(slot))
            body.frozen = False
        shared = snapshots.encode_body(body, self._counters.substep)
        return shared + self._model(slot).get_state(slot)

    def place_in_state(self, slot: int, data: bytes) -> tuple[str, Vec3, float]:
        """The zone, position and yaw that `set_body_state` would give a body."""
        body = self._decoded(slot, data)
        return self.world.zone_names[body.zone], Vec3(body.x, body.y, body.z), body.yaw

    def set_body_state(self, slot: int, data: bytes) -> None:
        """Overwrite a body of the same chassis. It keeps its id, carrier, load and modifiers."""
        body = self._decoded(slot, data)
        if body.model != self._bodies[slot].model:
            self._bodies[slot].zone = body.zone
            self.reshape(slot, self._chassis[slot])
        self._model(slot).set_state(slot, data[BODY_BYTES:])
        self.dynamics.wake_stacked(slot)
        frozen = self._bodies[slot].frozen
        snapshots.restore_body(self._views, slot, body)
        if slot in self._multipliers.modified:
            self._multipliers.set_own(slot, multipliers.read(body))
            self.modify(slot, self._multipliers.modified[slot][1], frozen)
        self._moved(slot)

    def _decoded(self, slot: int, data: bytes) -> state.BodyState:
        body = state.BodyState.from_buffer_copy(data[:BODY_BYTES].ljust(BODY_BYTES, b"\xff"))
        return snapshots.decode_body(data, self._model_in(slot, body.zone), self.world)

    def _model_in(self, slot: int, zone: int) -> int:
        zones = self.world.views.zones
        return _MODEL_TAGS[moving_in(zones[zone % len(zones)], self._chassis[slot]).model]

    def _check_room(self, chassis: Chassis, replacing: int | None = None) -> None:
        if problem := self.why_no_room(chassis, replacing):
            raise MotorpoolError(problem)
        self.dynamics.check_room(chassis)

    def _join_model(self, slot: int, chassis: Chassis) -> None:
        body = self._bodies[slot]
        self._chassis[slot] = chassis
        chassis = moving_in(self.world.views.zones[body.zone], chassis)
        self._views.params[slot] = params = params_of(chassis)
        self._views.params[slot].grounded &= self.settings.ground_vehicles
        self._counters.largest_radius = max(self._counters.largest_radius, params.radius)
        body.model = _MODEL_TAGS[chassis.model]
        body.inverse_mass = 1 / chassis.body.mass
        body.inverse_yaw_inertia = 1 / yaw_inertia_of(chassis.body)
        body.wx = body.wz = 0.0
        self._model(slot).add(slot, chassis)
        if body.model == state.RAIL:
            self._moved(slot)

    def _follow_zone(self, slot: int) -> None:
        """A boat changes its model between a zone with water and one without."""
        body = self._bodies[slot]
        if body.model != self._model_in(slot, body.zone):
            self.reshape(slot, self._chassis[slot])

    def _put(self, slot: int, position: Vec3, rotation: Quat, zone_index: int) -> None:
        body = self._bodies[slot]
        body.x, body.y, body.z = position
        body.zone, body.base_height = zone_index, body.y
        if (zone := self.world.views.zones[zone_index]).water_level > -inf:
            body.base_height = min(body.y, zone.lowest)  # Nothing keeps its height over water.
        body.slope_ahead = body.slope_right = 0.0
        body.just_placed, body.airborne = True, False
        set_rotation(body, rotation)
        note_move(self._views, slot)

    def _placed(self, slot: int) -> None:
        self._model(slot).placed(slot)
        self._moved(slot)

    def _moved(self, slot: int) -> None:
        note_move(self._views, slot)
        self.trailers.bring_along(slot)
        move_load(self._views, self.world.views, slot)
        self._note_jump(slot)

    def _note_jump(self, slot: int) -> None:
        member = slot
        while self.areas is not None and member != NOBODY:
            self.areas.jumped.add(member)
            member = next_in_load(self._bodies, slot, member)

    def _model(self, slot: int) -> MotionModel:
        return self._models[self._bodies[slot].model]

    def _kick(self, slot: int, velocity: Triple, spin: Triple) -> None:
        slot = mover_of(self._bodies, slot)
        if not self._bodies[slot].frozen:
            self._model(slot).kick(slot, velocity, spin)

    def _compiled(self, function: Kernel) -> Kernel:
        if not loader.is_loaded():
            with self._while_compiling():
                loader.warm_up()
        return loader.compiled(function)
