"""The driver's vehicle and what it tows, run ahead of the server on the server's own kernels."""

from __future__ import annotations

from heapq import nsmallest
from importlib.metadata import version
from math import dist
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from motorpool.assets.kind import Kind
from motorpool.client.entities import Pose
from motorpool.client.mirror import Mirror
from motorpool.client.nearby_bodies import NeighbourSource
from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import ORIGIN, Vec3
from motorpool.protocol.exact_state import MOST_MEMBERS, MOST_NEIGHBOURS, ExactState, proxy_chassis
from motorpool.protocol.frames import Dashboard, Input
from motorpool.sim.events import VehicleContact
from motorpool.sim.maths.rotation import from_yaw
from motorpool.sim.settings import SimSettings, SurfaceSpec, ZoneSpec
from motorpool.sim.simulation import Simulation
from motorpool.sim.world import SimWorld

_OWN = 0
_NEIGHBOUR_RADIUS = 50.0
_MOST_CARS = 19
_FURTHEST_SECONDS = 2.0
# What is shown catches up with a correction at this rate, unless that is a jump.
_FADE_A_SECOND = 0.001
_JUMP_METRES = 5.0


class _Geometry(Struct):
    sim: SimSettings
    zones: dict[str, ZoneSpec]
    surfaces: dict[str, SurfaceSpec]
    files: dict[str, bytes]


class Prediction:
    """Simulates the vehicle that you drive, so that it answers your controls at once.

    `correction` is how far the latest acknowledgement moved the vehicle, in metres.
    Set `neighbours` to a source of your own, or to None to predict as if alone.
    """

    def __init__(self, geometry: dict[str, Any], mirror: Mirror) -> None:
        if (theirs := geometry["release"]) != version("motorpool"):
            raise MotorpoolError(
                f"Prediction needs the server's release of motorpool, which is {theirs}. "
                "Install that, or connect without predict."
            )
        given = msgspec.convert(geometry, _Geometry)
        slots = MOST_MEMBERS + MOST_NEIGHBOURS
        settings = replace(given.sim, max_vehicles=slots, max_train_cars=_MOST_CARS)
        self._sim = Simulation(
            settings, SimWorld(given.zones, given.surfaces, given.files.__getitem__)
        )
        self.neighbours: NeighbourSource | None = None
        self.vehicle: int | None = None
        self.tick = 0
        self.correction = self.largest_correction = 0.0
        self._mirror = mirror
        self._kinds: dict[str, Kind] = {}
        # The id and kind in each of the first slots. Each tows the next.
        self._members: list[tuple[int, Kind]] = []
        self._inputs: dict[int, Input] = {}
        self._proxies: list[int] = []
        self._acknowledged = 0
        self._first_crash: int | None = None
        self._previous: list[Pose] = []
        self._draw_offset = ORIGIN

    @property
    def pose(self) -> Pose:
        """The predicted pose at `tick`, which is ahead of the server."""
        return self._pose_of(_OWN)

    @property
    def velocity(self) -> Vec3:
        return self._sim.velocity(_OWN)

    def _pose_of(self, slot: int) -> Pose:
        return Pose(self._sim.position(slot), self._sim.rotation(slot))

    def _poses(self) -> list[Pose]:
        return [self._pose_of(slot) for slot in range(len(self._members))]

    def _slot_of(self, id: int | str) -> int | None:
        return next((slot for slot, member in enumerate(self._members) if member[0] == id), None)

    def _smooth_pose(self, slot: int, tick: float) -> Pose:
        """For drawing: within the last tick, with corrections spread out."""
        share = min(max(tick - self.tick + 1, 0.0), 1.0)
        position, rotation = self._previous[slot]._toward(self._pose_of(slot), share)
        return Pose(
            Vec3(*(a + b for a, b in zip(position, self._draw_offset, strict=True))), rotation
        )

    def _kind_named(self, name: str) -> Kind:
        fields = self._mirror.kinds[name]
        if fields["kind_hash"] not in self._kinds:
            self._kinds[fields["kind_hash"]] = msgspec.convert(fields["spec"], Kind)
        return self._kinds[fields["kind_hash"]]

    def _advance(self, given: Input) -> None:
        """Run on to the tick of an input that is being sent."""
        self._inputs[given.tick] = given
        hz = self._sim.settings.tick_hz
        # With no word from the server, the vehicle waits for it.
        self._run_to(min(given.tick, self._acknowledged + int(_FURTHEST_SECONDS * hz)))
        self._draw_offset = Vec3(*(part * _FADE_A_SECOND ** (1 / hz) for part in self._draw_offset))

    def _reconcile(self, dashboard: Dashboard, state: ExactState) -> None:
        """Go back to the server's state, and play the inputs that it has yet to reach."""
        members = [(one.id, self._kind_named(one.kind)) for one in state.members]
        same_vehicle = self.vehicle is not None and members[_OWN] == self._members[_OWN]
        # This state is from after a crash, and the mirror's neighbour is still from before it.
        if same_vehicle and self._mirror.tick < dashboard.tick == self._first_crash:
            return
        if not same_vehicle:
            self._stop()
        expected, until = self.pose.position, self.tick
        self._set_members(members)
        self.vehicle = dashboard.vehicle
        state.restore(self._sim)
        self.tick = self._acknowledged = dashboard.tick
        self._previous, self._first_crash = self._poses(), None
        self._inputs = {tick: one for tick, one in self._inputs.items() if tick > self.tick}
        self._place_neighbours(dashboard.vehicle)
        self._run_to(until)
        if same_vehicle and until >= dashboard.tick:
            self._note_correction(expected)

    def _set_members(self, members: list[tuple[int, Kind]]) -> None:
        """Leave only these bodies in the simulation."""
        sim = self._sim
        while self._proxies:
            sim.remove(self._proxies.pop())
        if members == self._members:
            return
        for slot in reversed(range(len(self._members))):
            sim.remove(slot)
        zone = sim.world.zone_names[0]
        for slot, (id, kind) in enumerate(members):
            sim.add(id, kind, zone=zone, position=ORIGIN, rotation=from_yaw(0.0), slot=slot)
        self._members = members

    def _stop(self) -> None:
        self._set_members([])
        self.vehicle, self.tick, self._draw_offset = None, 0, ORIGIN

    def _run_to(self, tick: int) -> None:
        while self.tick < tick:
            self.tick += 1
            if given := self._inputs.get(self.tick):
                self._sim.set_input(_OWN, *given.controls, None, given.flight)
            self._previous = self._poses()
            if any(isinstance(event, VehicleContact) for event in self._sim.step()):
                self._first_crash = self._first_crash or self.tick

    def _note_correction(self, expected: Vec3) -> None:
        position = self.pose.position
        self.correction = dist(expected, position)
        self.largest_correction = max(self.largest_correction, self.correction)
        parts = zip(self._draw_offset, expected, position, strict=True)
        offset = Vec3(*(offset + was - now for offset, was, now in parts))
        self._draw_offset = offset if dist(offset, ORIGIN) < _JUMP_METRES else ORIGIN

    def _place_neighbours(self, own: int) -> None:
        if self.neighbours is None:
            return
        sim, here, zone = self._sim, self.pose.position, self._sim.zone(_OWN)
        found = self.neighbours(own, zone, here.x, here.z, _NEIGHBOUR_RADIUS, self.tick)
        others = (one for one in found if self._slot_of(one.id) is None)
        for one in nsmallest(MOST_NEIGHBOURS, others, lambda one: dist(one.position, here)):
            chassis = proxy_chassis(self._kind_named(one.kind))
            slot = sim.add(one.id, chassis, zone=zone, position=one.position, rotation=one.rotation)
            sim.set_velocity(slot, one.velocity)
            self._proxies.append(slot)
