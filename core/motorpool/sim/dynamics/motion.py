"""One substep of a dynamics body: ground, controls, driveline, forces, and then the move."""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.poses import set_rotation, set_rotation_from_slopes
from motorpool.sim.bodies.sleep import halt
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.response import note_touch
from motorpool.sim.contacts.walls import mask_of, report, slide, take_push
from motorpool.sim.craft.controls import read_axes
from motorpool.sim.craft.forces import push_craft
from motorpool.sim.craft.hull import is_bobbing
from motorpool.sim.dynamics.body import apply_forces, glance_off, note_motion, note_tilt, spun
from motorpool.sim.dynamics.body_ground_contact import find_corners, find_stops, meet_ground
from motorpool.sim.dynamics.driveline.driver_aids import (
    read_input,
    steer_tracks,
    steer_wheels,
    work_blocks,
    work_pedals,
)
from motorpool.sim.dynamics.driveline.solver import call_script, solve
from motorpool.sim.dynamics.impacts import feel_wall
from motorpool.sim.dynamics.riding import (
    follow_decks,
    grip_decks,
    keep_near,
    load_decks,
    press_vehicles,
    put_off_load,
    take_up_load,
)
from motorpool.sim.dynamics.state import (
    AFTER_BLOCKS,
    BEFORE_BLOCKS,
    COMPLETED,
    NO_PROBE,
    PRE_STEP,
    DynamicsArrays,
    Probe,
    Rig,
    Runs,
    runs_of,
)
from motorpool.sim.dynamics.suspension import find_contacts, share_loads
from motorpool.sim.dynamics.tires import aim_tire, set_brakes
from motorpool.sim.dynamics.vehicle_contacts import find_vehicles, is_searching
from motorpool.sim.maths.scalars import approach
from motorpool.sim.maths.vectors import Frame, dot, frame_of, plus
from motorpool.sim.planar.ground_contact import (
    floor_under,
    headroom_of,
    probe_height,
    tilt_to_plane,
)
from motorpool.sim.planar.handling import hold_envelope
from motorpool.sim.planar.motion import follow_own_sweep
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import (
    IMPACT_EVENT,
    MAX_MULTIPLIER,
    NOBODY,
    OWN_GROUND,
    OWN_HANDLING,
    OWN_SWEEP,
    BodyArrays,
    BodyState,
    ChassisParams,
)
from motorpool.sim.trailers.joint import bear_trailer, follow_brakes, lower_stand, pull_trailer
from motorpool.sim.world.ground import highest_ground, mapped_surface
from motorpool.sim.world.layout import Terrain

# A level body that is put down within this of the ground is laid on it.
_LAID_METRES = 0.1
_LEVEL = 1.0 - 1e-9
# A vehicle stays awake while its engine or a wheel is this far from rest, in rad/s.
_RESTING_SPIN = 1.0


@kernel
def step_dynamics(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, slot: int
) -> bool:
    body, params, tuning = arrays.bodies[slot], arrays.params[slot], arrays.tuning[0]
    rig, dt = dynamics.rigs[slot], tuning.dt
    runs = runs_of(dynamics, rig)
    wheels, blocks, shafts, _ = runs
    if rig.paused:
        halt(body)
        return False
    if rig.is_laden:
        put_off_load(body, rig)
    call_script(rig, slot, PRE_STEP, 0)
    reach = min(probe_height(body, params, dt) - body.y, headroom_of(params))
    seam, probes = arrays.seams[slot], dynamics.probes
    answered = seam.answered if tuning.has_seams else 0
    first = seam.first_probe if answered & OWN_GROUND else NO_PROBE
    floor = find_footing(terrain, body, params, rig, reach, probes, first)
    frame = frame_of(body)
    reach = min(reach, headroom_of(params) * max(frame[1][1], 0.0))
    find_contacts(terrain, body, rig, wheels, frame, reach, probes, first, dt)
    velocity, meetings, met, riding = (body.vx, body.vy, body.vz), dynamics.meetings, 0, 0
    if is_searching(arrays, slot):
        met = find_vehicles(arrays, dynamics, slot, wheels)
    if met:
        riding, under = follow_decks(arrays.bodies, dynamics.rigs, slot, wheels, meetings, dt)
        velocity = plus(velocity, under, -1.0)
    share_loads(rig, wheels, frame[1])
    rig.side_speed, rig.forward_speed = dot(velocity, frame[0]), dot(velocity, frame[2])

    read_input(body, rig, arrays.counters[0].substep)
    if rig.is_craft:
        read_axes(body, dynamics.crafts[slot], seam, answered & OWN_HANDLING)
    if body.hitched:
        follow_brakes(body, rig, arrays.bodies[body.carrier], dynamics.rigs[body.carrier])
    call_script(rig, slot, BEFORE_BLOCKS, 0)
    surface = terrain.surfaces[body.surface]
    rig.powered, rig.power_scale = body.powered, surface.acceleration * body.acceleration_scale
    speed, steering = body.speed_scale, surface.steering * body.steering_scale
    if answered & OWN_HANDLING:
        speed, steering = speed * seam.speed, steering * seam.steering
        rig.power_scale *= seam.acceleration
        for index in range(len(wheels)):
            wheels[index].ground_grip *= seam.grip
    body.steer = approach(body.steer, rig.steer_input, params.steer_rate * dt)
    steer_wheels(body, rig, wheels, steering)
    skid_rate = steer_tracks(body, params, rig, wheels, steering)
    throttle = work_pedals(body, params, rig, wheels, shafts, surface.speed * speed, dt)
    work_blocks(rig, blocks, throttle)
    call_script(rig, slot, AFTER_BLOCKS, 0)

    for index in range(len(wheels)):
        aim_tire(body, rig, wheels[index], frame, skid_rate)
    if riding:
        grip_decks(body, rig, wheels, meetings, skid_rate, dt)
    set_brakes(rig, wheels, shafts)
    if rig.is_craft:
        level = terrain.zones[body.zone].water_level
        push_craft(body, params, rig, dynamics.crafts[slot], blocks, frame, tuning, floor, level)
    solve(rig, runs, slot)
    apply_forces(body, rig, wheels, frame, tuning.gravity, dt)
    if rig.is_laden:
        take_up_load(body, rig)
    if riding:
        load_decks(arrays.bodies, dynamics.rigs, wheels, meetings, dt)
    if body.first_follower != NOBODY and arrays.bodies[body.first_follower].hitched:
        bear_trailer(body, params, rig, dynamics.hitches[body.first_follower])
    touching = find_stops(body, wheels, dynamics.contacts, riding, dt)
    if rig.is_trailer and not body.hitched:
        hitch = dynamics.hitches[slot]
        touching = lower_stand(body, rig, hitch, wheels, dynamics.contacts, touching, dt)
    elif body.hitched:
        tower, hitch = body.carrier, dynamics.hitches[slot]
        pull_trailer(
            body, rig, hitch, arrays.bodies[tower], arrays.params[tower], dynamics.rigs[tower], dt
        )
    # On all its wheels, with travel to spare, the hull is clear of the ground.
    if touching or met or rig.grounded_wheels < max(len(wheels), 3):
        contacts = dynamics.contacts
        touching = find_corners(
            terrain, body, params, rig, frame, contacts, touching, probes, first, dt
        )
        meet_ground(body, rig, frame, contacts, touching, dt)
    on_ground = touching
    if met:
        touching = meet_vehicles(arrays, dynamics, slot, frame, (touching, met))
    body.airborne = touching + rig.grounded_wheels == 0
    if rig.is_craft and dynamics.crafts[slot].afloat:
        body.airborne = False
    if not body.hitched:
        # What is carried goes as fast as its carrier may.
        scale = MAX_MULTIPLIER if riding or touching > on_ground else max(speed, 1.0)
        hold_envelope(body, params, scale, tuning, arrays.counters[0])
    move(arrays, terrain, slot, rig, frame, answered)

    rig.time += dt
    rig.steps += 1
    if rig.impact_pending and not rig.impact_reported:
        rig.impact_pending = rig.impact_reported = arrays.counters[0].events < len(arrays.events)
        report(arrays, IMPACT_EVENT, slot, slot, 0.0, 0.0, 0.0)
    busy = is_busy(body, rig, runs) or (rig.is_craft and is_bobbing(body, dynamics.crafts[slot]))
    rig.inhibit_sleep = False
    call_script(rig, slot, COMPLETED, 0)
    return busy


@inlined
def find_footing(
    terrain: Terrain,
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    reach: float,
    probes: Rows[Probe],
    first: int,
) -> float:
    """Return the ground's height under the middle, and lift out a body that is buried in it."""
    if first == NO_PROBE:
        from_y = body.y - body.hang + reach
        height, slope_x, slope_z, surface = highest_ground(
            terrain, body.zone, body.x, from_y, body.z
        )
    else:
        probe = probes[first]
        height, slope_x, slope_z, surface = probe.ground, probe.slope_x, probe.slope_z, 0
    if not body.surface_pinned:
        body.surface = surface if surface else mapped_surface(terrain, body.zone, body.x, body.z)
    placed, upright = body.just_placed, frame_of(body)[1][1]
    floor = floor_under(body, params, terrain.zones[body.zone], height)
    if placed and upright > _LEVEL and height > -inf and body.y < floor + _LAID_METRES:
        body.y = max(body.y, floor)
        tilt_to_plane(body, slope_x, slope_z)
        set_rotation_from_slopes(body)
    elif body.y + upright * rig.cog_height < floor - _LAID_METRES:
        body.y, body.vy = floor + body.hang, max(body.vy, 0.0)
    return floor


@inlined
def meet_vehicles(
    arrays: BodyArrays, dynamics: DynamicsArrays, slot: int, frame: Frame, counts: tuple[int, int]
) -> int:
    """`counts` are those of the contacts with the ground and the meetings. Returns all contacts."""
    bodies, rigs, tuning = arrays.bodies, dynamics.rigs, arrays.tuning[0]
    meetings, contacts = dynamics.meetings, dynamics.contacts
    count, hit, speed = keep_near(bodies, rigs, slot, meetings, contacts, counts, tuning.dt)
    if count > counts[0]:
        both = (counts[0], count)
        press_vehicles(bodies, rigs, slot, frame, dynamics.wheels, meetings, contacts, both, tuning)
    if hit != NOBODY and speed >= rigs[slot].impact_min_speed:
        note_touch(arrays, slot, hit, speed, 0.0, 0.0)
    return count


@inlined
def move(
    arrays: BodyArrays, terrain: Terrain, slot: int, rig: Rig, frame: Frame, answered: int
) -> None:
    """Turn about the centre of mass, and travel as far as walls allow."""
    body, params, dt = arrays.bodies[slot], arrays.params[slot], arrays.tuning[0].dt
    set_rotation(body, spun(body, dt))
    turned = frame_of(body)
    note_tilt(body, params, rig, turned)
    was, up, height = frame[1], turned[1], rig.cog_height
    body.y += body.vy * dt + (was[1] - up[1]) * height + rig.lift
    rig.lift = 0.0
    before, known = (body.vx, body.vy, body.vz), arrays.counters[0].events
    dx, dz = body.vx * dt + (was[0] - up[0]) * height, body.vz * dt + (was[2] - up[2]) * height
    (dx, dz), mask = take_push(body, dx, dz), mask_of(params)
    if answered & OWN_SWEEP:
        # The seam was asked before this step's forces, so what they add waits for the next.
        asked = arrays.seams[slot]
        body.push_x, body.push_z = dx - asked.move_x, dz - asked.move_z
        (dx, dz), mask = follow_own_sweep(arrays, slot, asked.move_x, asked.move_z), 0
    slide(arrays, terrain, slot, dx, dz, mask)
    x, z = body.vx - before[0], body.vz - before[2]
    if x != 0.0 or z != 0.0:
        # A reported hit also costs speed along the wall, so the change is not the normal.
        if arrays.counters[0].events > known:
            x, z = arrays.events[known].normal_x, arrays.events[known].normal_z
        feel_wall(body, params, rig, before, x, z)
        glance_off(body, params, before, dt)
    note_motion(body, rig, turned, dt)


@inlined
def is_busy(body: BodyState, rig: Rig, runs: Runs) -> bool:
    wheels, blocks, _, _ = runs
    if body.airborne or body.steer != 0.0 or rig.throttle_input != 0.0 or rig.inhibit_sleep:
        return True
    spin = 0.0
    for index in range(len(wheels)):
        spin = max(spin, abs(wheels[index].speed))
    if rig.engine >= 0:
        engine = blocks[rig.engine]
        spin = max(spin, abs(engine.speed) - (engine.idle_speed if engine.working else 0.0))
    return spin > _RESTING_SPIN
