"""Horizontal motion that walls stop, for every motion model."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.state import DYNAMICS, WALL_EVENT, BodyArrays, BodyState, ChassisParams
from motorpool.sim.world.cliffs import keep_off_cliffs, may_meet_cliff
from motorpool.sim.world.layout import NOTHING, Capsule, Terrain
from motorpool.sim.world.sweep import SHORES, sweep_capsule

_SLIDES = 4
_BRACED_SUBSTEPS = 6
_ESCAPE_METRES = 0.25
_CLEARANCE = 1e-7
# How far a turn or the ground may raise a roof in one substep.
_ROOF_PLAY = 0.05


@kernel
def rise_of(body: BodyState, params: ChassisParams) -> float:
    """On a ramp the nose is higher than the middle, and clears the lip of what it leads to."""
    return abs(body.slope_ahead) * params.half_length + abs(body.slope_right) * params.half_width


@inlined
def capsule_of(body: BodyState, params: ChassisParams) -> tuple[float, Capsule]:
    """The height of the swept volume's underside, and its shape."""
    radius = params.obstacle_radius
    ahead = max(params.half_length - radius, 0.0)
    step = min(params.step_height, 0.5 * params.height)
    shape = (body.heading_x * ahead, body.heading_z * ahead, radius, params.height - step)
    return body.y - body.hang - params.ride_height + step + rise_of(body, params), shape


@kernel
def hit_wall(arrays: BodyArrays, slot: int, normal_x: float, normal_z: float, what: int) -> None:
    hit_solid(arrays, slot, (normal_x, 0.0, normal_z), what)


@kernel
def hit_solid(arrays: BodyArrays, slot: int, normal: Triple, what: int) -> None:
    """Remove the velocity into a solid. A hard enough hit costs more speed, and is reported."""
    body, tuning, counters = arrays.bodies[slot], arrays.tuning[0], arrays.counters[0]
    normal_x, normal_y, normal_z = normal
    if normal_x != 0.0 or normal_z != 0.0:
        body.brace_x, body.brace_z = normal_x, normal_z
        body.braced_until = counters.substep + _BRACED_SUBSTEPS
    speed = -(body.vx * normal_x + body.vz * normal_z + body.vy * normal_y)
    if speed <= 0.0:
        return
    if normal_y != 0.0:
        body.vy += speed * normal_y
    body.vx += speed * normal_x
    body.vz += speed * normal_z
    if speed < tuning.wall_contact_min_speed or counters.substep < body.wall_quiet_until:
        return
    body.wall_quiet_until = counters.substep + tuning.wall_cooldown_substeps
    body.vx *= 1.0 - tuning.wall_contact_speed_loss
    body.vz *= 1.0 - tuning.wall_contact_speed_loss
    known = counters.events
    report(arrays, WALL_EVENT, slot, what, speed, normal_x, normal_z)
    if counters.events > known:
        arrays.events[known].normal_y = normal_y


@kernel
def report(
    arrays: BodyArrays,
    kind: int,
    slot: int,
    other: int,
    speed: float,
    normal_x: float,
    normal_z: float,
) -> None:
    counters, body = arrays.counters[0], arrays.bodies[slot]
    if counters.events == len(arrays.events):
        counters.dropped_events += 1
        return
    event = arrays.events[counters.events]
    counters.events += 1
    event.kind, event.slot, event.other, event.speed = kind, slot, other, speed
    event.x, event.y, event.z = body.x, body.y, body.z
    event.normal_x, event.normal_y, event.normal_z = normal_x, 0.0, normal_z


@kernel
def mask_of(params: ChassisParams) -> int:
    if params.obstacle_radius == 0.0:
        return 0
    return params.obstacle_mask if params.grounded else params.obstacle_mask | SHORES


@kernel
def take_push(body: BodyState, dx: float, dz: float) -> tuple[float, float]:
    move = dx + body.push_x, dz + body.push_z
    body.push_x = body.push_z = 0.0
    return move


@inlined
def slide(arrays: BodyArrays, terrain: Terrain, slot: int, dx: float, dz: float, mask: int) -> None:
    """A body that is inside a wall first leaves it, in a move of its own.

    If it is wedged and can't, it still makes its move, so long as that takes it no deeper.
    """
    body, params = arrays.bodies[slot], arrays.params[slot]
    bottom, capsule = capsule_of(body, params)
    roof = body.y - body.hang - params.ride_height + params.height - _ROOF_PLAY
    if body.model == DYNAMICS:
        # It has risen already, and no ceiling has yet had its say.
        roof -= max(body.vy, 0.0) * arrays.tuning[0].dt
    zone = terrain.zones[body.zone]
    hills, blocks = zone.height_grid if mask & 1 else 0, terrain.grids[zone.cliff_grid]
    escape, leaving, later_x, later_z = _ESCAPE_METRES, False, 0.0, 0.0
    tries = _SLIDES
    while True:
        start, move = (body.x, bottom, body.z), (dx, 0.0, dz)
        hit = sweep_capsule(terrain, body.zone, start, move, capsule, mask, escape, roof)
        if hills and may_meet_cliff(blocks, terrain.surface_ids, start, move, capsule):
            foot, grid = (body.x, body.y - params.ride_height, body.z), terrain.grids[hills]
            hit = keep_off_cliffs(hit, grid, terrain.heights, foot, move, params.step_height)
        fraction, normal_x, normal_z, depth, what = hit
        body.x += dx * fraction
        body.z += dz * fraction
        tries -= 1
        if what != NOTHING:
            hit_wall(arrays, slot, normal_x, normal_z, what)
            if tries == _SLIDES - 1 and fraction == 0.0 and depth > 0.0:
                leaving, later_x, later_z, dx, dz = True, dx, dz, 0.0, 0.0
            dx *= 1.0 - fraction
            dz *= 1.0 - fraction
            outward = depth + _CLEARANCE - (dx * normal_x + dz * normal_z)
            dx += outward * normal_x
            dz += outward * normal_z
        if what == NOTHING or tries == 0:
            if not leaving:
                return
            escape, leaving, dx, dz, tries = 0.0, False, later_x, later_z, _SLIDES
