"""One substep of a planar body: controls, then walls, then ground."""

from __future__ import annotations

from math import pi, tau

from motorpool.sim.inputs import live_input
from motorpool.sim.jit import inlined, kernel
from motorpool.sim.planar.handling import apply_controls, hold_envelope, smooth_axes
from motorpool.sim.poses import set_rotation_from_slopes
from motorpool.sim.rotation import sin_cos
from motorpool.sim.state import BodyState, Fleet
from motorpool.sim.walls import travel
from motorpool.sim.world.layout import Terrain


@kernel
def turn(body: BodyState, dt: float) -> None:
    if body.wy != 0.0:
        body.yaw += body.wy * dt
        while abs(body.yaw) > pi:
            body.yaw -= tau if body.yaw > 0.0 else -tau
        body.heading_x, body.heading_z = sin_cos(body.yaw)


@inlined
def step_planar(fleet: Fleet, terrain: Terrain, slot: int) -> bool:
    body, build = fleet.bodies[slot], fleet.builds[slot]
    tuning, tally = fleet.tuning[0], fleet.tally[0]
    dt = tuning.dt
    steer, drive, handbrake = live_input(body, tally.substep)
    smooth_axes(body, build, steer, drive, dt)
    surface = terrain.surfaces[body.surface]
    speed = body.speed_scale * surface.speed
    scales = (
        speed * (1.0 - body.flat_share * (1.0 - build.flat_tire_speed)),
        body.acceleration_scale * surface.acceleration,
        body.grip_scale * surface.grip * (1.0 - body.flat_share * (1.0 - build.flat_tire_grip)),
        body.steering_scale * surface.steering,
    )
    apply_controls(body, build, handbrake, scales, surface.drag * tuning.gravity, dt)
    hold_envelope(body, build, speed, tuning, tally)
    turn(body, dt)
    travel(fleet, terrain, slot, body.vx * dt, body.vz * dt)
    body.vy -= tuning.gravity * dt
    body.y += body.vy * dt
    body.airborne = body.y > body.base_height
    if not body.airborne:
        body.y, body.vy = body.base_height, 0.0
    set_rotation_from_slopes(body)
    return body.airborne or body.steer != 0.0 or body.drive != 0.0
