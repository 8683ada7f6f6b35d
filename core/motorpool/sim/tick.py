"""The one compiled call that moves every awake body."""

from __future__ import annotations

from motorpool.sim.bodies.poses import follow_carrier
from motorpool.sim.bodies.sleep import fall_asleep, halt, next_in_load, next_trailer, root_of
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.contacts.grid import note_move
from motorpool.sim.contacts.pairs import find_pairs
from motorpool.sim.contacts.response import resolve_contacts
from motorpool.sim.dynamics.impacts import feel_vehicles
from motorpool.sim.dynamics.motion import step_dynamics
from motorpool.sim.dynamics.seam_questions import write_questions
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.planar.motion import step_planar
from motorpool.sim.rail.motion import follow_locomotive, step_rail
from motorpool.sim.solids.boxes import pose_of
from motorpool.sim.solids.rule import keep_out_of_solids
from motorpool.sim.state import (
    COLLIDE,
    DYNAMICS,
    NOBODY,
    OWN_SWEEP,
    RAIL,
    SETTLE,
    TRAIN_CAR,
    BodyArrays,
    BodyState,
    SimCounters,
)
from motorpool.sim.trailers.joint import hold_back
from motorpool.sim.water import wade
from motorpool.sim.world.layout import Terrain

# Sums of tick lengths fall a rounding error short of whole substeps.
SUBSTEP_ROUNDING = 1e-9


@kernel
def take_substeps(counters: SimCounters, owed: float) -> int:
    """The whole substeps in `owed`. The rest is kept for the next tick."""
    substeps = int(owed + SUBSTEP_ROUNDING)
    counters.owed_substeps = max(owed - substeps, 0.0)
    return substeps


@kernel
def advance(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, substeps: int, stages: int
) -> None:
    pairs_are_stale = True
    for left in range(substeps, 0, -1):
        pairs_are_stale = collide_bodies(arrays, terrain, dynamics, left, stages, pairs_are_stale)
        step_bodies(arrays, terrain, dynamics, 0, arrays.counters[0].awake, stages)
        end_substep(arrays, left, stages)


@kernel
def collide_bodies(
    arrays: BodyArrays,
    terrain: Terrain,
    dynamics: DynamicsArrays,
    left: int,
    stages: int,
    pairs_are_stale: bool,
) -> bool:
    """Begin a substep, of which `left` remain. Returns whether the next must find pairs again."""
    tuning = arrays.tuning[0]
    if stages & COLLIDE and tuning.vehicle_contacts:
        if pairs_are_stale:
            find_pairs(arrays, terrain, dynamics, left * tuning.dt)
        known = arrays.counters[0].events
        pairs_are_stale = resolve_contacts(arrays, dynamics.rigs)
        feel_vehicles(arrays, dynamics.rigs, known)
    return pairs_are_stale


@kernel
def step_bodies(
    arrays: BodyArrays,
    terrain: Terrain,
    dynamics: DynamicsArrays,
    first: int,
    end: int,
    stages: int,
) -> None:
    """Step these places of the awake list in turn. Threads do so at once: see `threads.plan`."""
    for index in range(first, end):
        root = slot = arrays.awake[index]
        body = arrays.bodies[root]
        if body.carrier != NOBODY:
            continue
        # Each trailer is stepped after what tows it.
        while slot != NOBODY:
            step_body(arrays, terrain, dynamics, slot, stages)
            if body.first_follower == NOBODY:
                break
            if slot != root and stages & SETTLE:
                hold_back(arrays, dynamics.hitches[slot], slot, root)
            slot = next_trailer(arrays.bodies, root, slot)
        if body.first_follower != NOBODY and stages & SETTLE:
            move_load(arrays, terrain, root)


@kernel
def end_substep(arrays: BodyArrays, left: int, stages: int) -> None:
    if stages & SETTLE:
        arrays.counters[0].substep += 1
        if left == 1:
            retire_resting(arrays)


@inlined
def step_body(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, slot: int, stages: int
) -> None:
    body, tuning = arrays.bodies[slot], arrays.tuning[0]
    x, y, z, qx, qy, qz = body.x, body.y, body.z, body.qx, body.qy, body.qz
    was = pose_of(body), body.road_position

    # Each motion model's substep. It returns whether the body has reason to stay awake.
    # Only the planar model has stages, so the others run whole, in the last.
    if body.frozen and not hold_frozen(body):
        busy = False
    elif body.model == RAIL:
        busy = stages & SETTLE != 0 and step_rail(arrays, terrain, slot)
    elif body.model == DYNAMICS:
        if stages & OWN_SWEEP:
            write_questions(arrays, dynamics, slot, stages)
        busy = stages & SETTLE != 0 and step_dynamics(arrays, terrain, dynamics, slot)
    else:
        busy = step_planar(arrays, terrain, slot, stages)
    if body.frozen:
        body.x, body.z = x, z
        hold_frozen(body)
    keep_out_of_solids(arrays, terrain, dynamics.rigs, slot, was, stages)
    level = terrain.zones[body.zone].water_level
    if (body.y - body.hang < level or body.submerged) and body.model != RAIL and stages & SETTLE:
        wade(arrays, slot, level)

    shift = abs(body.x - x) + abs(body.y - y) + abs(body.z - z)
    shift += 2.0 * (abs(body.qx - qx) + abs(body.qy - qy) + abs(body.qz - qz))
    if busy or shift > tuning.sleep_speed * tuning.dt:
        body.rest_seconds = 0.0
    elif stages & SETTLE:
        body.rest_seconds += tuning.dt
    if shift > 0.0:
        note_move(arrays, slot)


@kernel
def hold_frozen(body: BodyState) -> bool:
    """Stop all its motion but a fall. Returns whether it has yet to come down on the ground."""
    falling = min(body.vy, 0.0) if body.airborne else 0.0
    halt(body)
    body.vy = falling
    return body.model != RAIL and (body.airborne or body.just_placed)


@kernel
def move_load(arrays: BodyArrays, terrain: Terrain, root: int) -> None:
    """Bring along all that is rigid with `root` or with one of its trailers."""
    slot = next_in_load(arrays.bodies, root, root)
    while slot != NOBODY:
        body = arrays.bodies[slot]
        carrier = arrays.bodies[body.carrier]
        if body.model == TRAIN_CAR and carrier.track != NOBODY and carrier.carrier == NOBODY:
            follow_locomotive(terrain, body, arrays.params[slot], carrier)
        elif not body.hitched:
            follow_carrier(body, carrier)
            if arrays.strides[slot].lift > 0.0:
                body.y += arrays.strides[slot].lift
                arrays.strides[slot].lift = 0.0
        note_move(arrays, slot)
        slot = next_in_load(arrays.bodies, root, slot)


@kernel
def retire_resting(arrays: BodyArrays) -> None:
    # Backward, because each sleeper's place is taken by the last in the list.
    for index in range(arrays.counters[0].awake - 1, -1, -1):
        slot = arrays.awake[index]
        root = arrays.bodies[root_of(arrays.bodies, slot)]
        if root.rest_seconds > arrays.tuning[0].sleep_seconds:
            fall_asleep(arrays, slot)
