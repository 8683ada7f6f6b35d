"""One substep of a planar body: controls, then walls, then ground."""

from __future__ import annotations

from math import inf, pi, tau

from motorpool.sim.bodies.poses import set_rotation_from_slopes
from motorpool.sim.compile.markers import inlined, kernel, prefetch
from motorpool.sim.contacts.walls import capsule_of, hit_wall, mask_of, slide, take_push
from motorpool.sim.inputs import live_input
from motorpool.sim.maths.rotation import sin_cos
from motorpool.sim.planar.ground_contact import (
    fall_or_stand,
    floor_under,
    ground_for,
    probe_height,
    tilt_to_plane,
    tilt_to_probes,
)
from motorpool.sim.planar.handling import apply_controls, hold_envelope, smooth_axes
from motorpool.sim.state import (
    CONTROL,
    MOVE,
    OWN_ANY,
    OWN_GROUND,
    OWN_HANDLING,
    OWN_SWEEP,
    SETTLE,
    BodyArrays,
    BodyState,
    ChassisParams,
    SeamRecord,
)
from motorpool.sim.world.ground import mapped_surface, prefetch_ground
from motorpool.sim.world.layout import SEAM, Terrain

# A game's sweep is asked once, so the slide waits for the next substep, and starts this far out.
_SEAM_SKIN = 0.005
_LOOK_AHEAD = 2


@inlined
def step_planar(arrays: BodyArrays, terrain: Terrain, slot: int, stages: int) -> bool:
    """Run the given stages. Before a stage that the game answers for, write down the question."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    dt = arrays.tuning[0].dt
    prefetch_coming(arrays, terrain, body.awake_index)
    if stages & OWN_ANY:
        stages &= ~OWN_ANY | arrays.seams[slot].answered
    if stages & CONTROL:
        control(arrays, terrain, slot, stages)
        if stages & OWN_SWEEP:
            ask_sweep(body, params, arrays.seams[slot], dt)
    if stages & MOVE:
        dx, dz = take_push(body, body.vx * dt, body.vz * dt)
        mask = mask_of(params)
        if stages & OWN_SWEEP:
            dx, dz = follow_own_sweep(arrays, slot, dx, dz)
            mask = 0
        slide(arrays, terrain, slot, dx, dz, mask)
        if stages & OWN_GROUND:
            arrays.seams[slot].from_y = probe_height(body, params, dt)
    if stages & SETTLE:
        settle(arrays, terrain, slot, stages)
    return body.airborne or body.steer != 0.0 or body.drive != 0.0


@inlined
def prefetch_coming(arrays: BodyArrays, terrain: Terrain, index: int) -> None:
    """Ask for the records of a body further down the awake list, and a nearer one's ground."""
    if index + 2 * _LOOK_AHEAD < arrays.counters[0].awake:
        slot = arrays.awake[index + 2 * _LOOK_AHEAD]
        prefetch(arrays.bodies, slot)
        prefetch(arrays.params, slot)
        prefetch(arrays.nodes, slot)
        body = arrays.bodies[arrays.awake[index + _LOOK_AHEAD]]
        prefetch_ground(terrain, body.zone, body.x, body.z)


@inlined
def control(arrays: BodyArrays, terrain: Terrain, slot: int, stages: int) -> None:
    body, params = arrays.bodies[slot], arrays.params[slot]
    tuning, counters = arrays.tuning[0], arrays.counters[0]
    steer, drive, handbrake = live_input(body, counters.substep)
    smooth_axes(body, params, steer, drive, tuning.dt)
    surface = terrain.surfaces[body.surface]
    speed, acceleration = surface.speed, surface.acceleration
    grip, steering = surface.grip, surface.steering
    if stages & OWN_HANDLING:
        seam = arrays.seams[slot]
        speed, acceleration = speed * seam.speed, acceleration * seam.acceleration
        grip, steering = grip * seam.grip, steering * seam.steering
    speed *= body.speed_scale
    scales = (
        speed * (1.0 - body.flat_share * (1.0 - params.flat_tire_speed)),
        acceleration * body.acceleration_scale,
        grip * body.grip_scale * (1.0 - body.flat_share * (1.0 - params.flat_tire_grip)),
        steering * body.steering_scale,
    )
    apply_controls(body, params, handbrake, scales, surface.drag * tuning.gravity, tuning.dt)
    hold_envelope(body, params, speed, tuning, counters)
    turn(body, tuning.dt)


@kernel
def turn(body: BodyState, dt: float) -> None:
    if body.wy != 0.0:
        body.yaw += body.wy * dt
        while abs(body.yaw) > pi:
            body.yaw -= tau if body.yaw > 0.0 else -tau
        body.heading_x, body.heading_z = sin_cos(body.yaw)


@kernel
def ask_sweep(body: BodyState, params: ChassisParams, seam: SeamRecord, dt: float) -> None:
    seam.bottom, capsule = capsule_of(body, params)
    seam.axis_x, seam.axis_z, seam.radius, seam.height = capsule
    seam.move_x, seam.move_z = body.vx * dt + body.push_x, body.vz * dt + body.push_z
    seam.fraction = 1.0


@kernel
def follow_own_sweep(arrays: BodyArrays, slot: int, dx: float, dz: float) -> tuple[float, float]:
    """Cut the move short where the game's sweep says, and keep the slide for the next substep."""
    body, seam = arrays.bodies[slot], arrays.seams[slot]
    if seam.fraction < 1.0:
        hit_wall(arrays, slot, seam.normal_x, seam.normal_z, SEAM)
        rest_x, rest_z = dx * (1.0 - seam.fraction), dz * (1.0 - seam.fraction)
        outward = _SEAM_SKIN - min(rest_x * seam.normal_x + rest_z * seam.normal_z, 0.0)
        body.push_x = rest_x + outward * seam.normal_x
        body.push_z = rest_z + outward * seam.normal_z
    return dx * seam.fraction, dz * seam.fraction


@inlined
def settle(arrays: BodyArrays, terrain: Terrain, slot: int, stages: int) -> None:
    body, params, tuning = arrays.bodies[slot], arrays.params[slot], arrays.tuning[0]
    height, slope_x, slope_z, surface = -inf, 0.0, 0.0, 0
    if params.grounded and stages & OWN_GROUND:
        seam = arrays.seams[slot]
        height, slope_x, slope_z = seam.ground, seam.slope_x, seam.slope_z
    elif params.grounded or body.y > body.base_height:
        height, slope_x, slope_z, surface = ground_for(terrain, body, params, tuning.dt)
    if not body.surface_pinned:
        body.surface = surface if surface else mapped_surface(terrain, body.zone, body.x, body.z)
    in_flight = body.slope_ahead, body.slope_right
    if height == -inf or stages & OWN_GROUND or not params.grounded:
        tilt_to_plane(body, slope_x, slope_z)
    else:
        height = tilt_to_probes(terrain, body, params, (height, slope_x, slope_z))
    floor = floor_under(body, params, terrain.zones[body.zone], height if params.grounded else -inf)
    floor = max(floor, height + params.ride_height)
    fall_or_stand(body, floor, body.vx * slope_x + body.vz * slope_z, tuning)
    if body.airborne:
        body.slope_ahead, body.slope_right = in_flight
    set_rotation_from_slopes(body)
