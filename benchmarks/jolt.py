"""The peer of `dynamics.py`: Jolt's wheeled vehicles, through `culverin` (Python 3.12 or later)."""

from __future__ import annotations

from collections.abc import Sequence

import culverin
import numpy as np

from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.dynamics.derived_defaults import sizing_of
from motorpool.sim.record_arrays import Array
from motorpool.sim.settings import SimSettings
from motorpool.sim.specs import Chassis

# Jolt's strut hangs from its mount. At rest the wheel's hub is about this far below that.
_STRUT_METRES = 0.35
_FLOOR_CLEARANCE = 0.3


class JoltCars:
    """Cars of the chassis's mass, box, wheels, torque and gears, on a square of heights."""

    def __init__(
        self, chassis: Chassis, heights: Array, spacing: float, poses: Sequence[tuple[Vec3, Quat]]
    ) -> None:
        # That is one worker, beside the calling thread. It has no fewer.
        self._world = world = culverin.PhysicsWorld(settings={"num_threads": 1})
        samples = heights.astype(np.float32).tobytes()
        world.create_heightfield(
            (0, 0, 0), (0, 0, 0, 1), (spacing, 1, spacing), samples, len(heights), friction=1.0
        )
        body, sizing = chassis.body, sizing_of(chassis)
        middle = body.cog_height + _FLOOR_CLEARANCE / 2
        half = (body.width / 2, middle - _FLOOR_CLEARANCE, body.length / 2)
        wheels = [
            {
                "pos": (
                    side * axle.track / 2,
                    axle.wheel_radius + _STRUT_METRES - middle,
                    axle.offset,
                ),
                "radius": axle.wheel_radius,
            }
            for axle in chassis.axles
            for side in (-1, 1)
        ]
        engine = culverin.Engine(max_torque=sizing.torque)
        gearbox = culverin.Automatic(differential_ratio=sizing.final_drive)
        gearbox.ratios = list(sizing.ratios)
        self._bodies = [
            world.create_body(
                pos=(x, y + middle, z),
                rot=tuple(rotation),
                size=half,
                shape=culverin.SHAPE_BOX,
                mass=body.mass,
            )
            for (x, y, z), rotation in poses
        ]
        self._cars = [
            world.create_vehicle(handle, wheels, "RWD", engine, gearbox) for handle in self._bodies
        ]
        world.step(0.0)  # Builds the broad phase.

    def set_inputs(self, steer: Array, drive: Array) -> None:
        # Its right is -x, where ours is +x.
        for car, right, forward in zip(self._cars, (-steer).tolist(), drive.tolist(), strict=True):
            car.set_input(forward=forward, right=right)

    def tick(self) -> None:
        settings = SimSettings()
        for _ in range(settings.substep_hz // settings.tick_hz):
            self._world.step(1 / settings.substep_hz)

    def poses(self) -> Array:
        """A row for each car: position, quaternion and velocity."""
        world = self._world
        readers = (world.get_position, world.get_rotation, world.get_velocity)
        return np.array([[n for read in readers for n in read(body)] for body in self._bodies])
