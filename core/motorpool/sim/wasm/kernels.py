"""What the page calls beside `advance`. They do what `Simulation` does in Python on the server."""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.poses import set_rotation
from motorpool.sim.bodies.sleep import wake
from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.grid import note_move
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.inputs import accept_input, hold_axes
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.planar.handling import set_steer_angle
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import DYNAMICS, IMPACT_EVENT, NO_TICK, NOBODY, TRAIN_CAR, BodyArrays
from motorpool.sim.tick import take_substeps
from motorpool.sim.world.ground import probe_ground
from motorpool.sim.world.layout import Terrain


@kernel
def adopt_bodies(arrays: BodyArrays, dynamics: DynamicsArrays, slots: Rows[int]) -> None:
    """Take up rows that were copied from these `slots` of the server to the first of each table."""
    counters = arrays.counters[0]
    counters.awake = counters.pairs = counters.pairs_until = 0
    wheels = blocks = numbers = 0
    for slot in range(len(slots)):
        body, rig = arrays.bodies[slot], dynamics.rigs[slot]
        body.carrier = place_in(slots, body.carrier)
        body.first_follower = place_in(slots, body.first_follower)
        body.next_follower = place_in(slots, body.next_follower)
        if body.awake_index != NOBODY:
            body.awake_index, arrays.awake[counters.awake] = counters.awake, slot
            counters.awake += 1
        note_move(arrays, slot)
        rig.first_wheel, rig.first_block, rig.first_number = wheels, blocks, numbers
        rig.first_shaft = wheels + blocks
        wheels += rig.wheel_count
        blocks += rig.block_count
        numbers += rig.number_count


@kernel
def place_in(slots: Rows[int], slot: int) -> int:
    for place in range(len(slots)):
        if slots[place] == slot:
            return place
    return NOBODY


@kernel
def adopt_neighbour(arrays: BodyArrays, slot: int, steer_angle: float, drive: float) -> None:
    """Take up a planar body whose pose has been written. Its driver holds these controls."""
    body, params = arrays.bodies[slot], arrays.params[slot]
    body.zone, body.base_height = arrays.bodies[0].zone, body.y
    set_rotation(body, (body.qx, body.qy, body.qz, body.qw))
    note_move(arrays, slot)
    if body.vx != 0.0 or body.vy != 0.0 or body.vz != 0.0:
        speed = body.vx * body.heading_x + body.vz * body.heading_z
        body.steer, body.drive = 1.0, drive
        set_steer_angle(body, params, speed, 1.0)
        body.steer = clamp(steer_angle / body.steer_angle, -1.0, 1.0) if body.steer_angle else 0.0
        accept_input(arrays, slot, body.steer, drive, False, 0, NO_TICK)
        wake(arrays, slot)


@kernel
def hold_input(
    arrays: BodyArrays,
    dynamics: DynamicsArrays,
    slot: int,
    steer: float,
    drive: float,
    handbrake: bool,
    flight: Triple,
) -> None:
    accept_input(arrays, slot, steer, drive, handbrake, 0, NO_TICK)
    if dynamics.rigs[slot].is_craft:
        hold_axes(arrays, dynamics.crafts[slot], slot, flight)


@kernel
def begin_tick(arrays: BodyArrays, dynamics: DynamicsArrays, substeps_a_tick: float) -> int:
    """Drop the last tick's events, and return how many substeps this one has."""
    counters = arrays.counters[0]
    for index in range(counters.events):
        if arrays.events[index].kind == IMPACT_EVENT:
            rig = dynamics.rigs[arrays.events[index].slot]
            rig.impact_pending = rig.impact_reported = False
    counters.events = 0
    return take_substeps(counters, counters.owed_substeps + substeps_a_tick)


@kernel
def read_body(arrays: BodyArrays, dynamics: DynamicsArrays, slot: int, out: Rows[float]) -> int:
    """Write what the page draws, in the order of its `readBody`. Returns how many numbers."""
    body, rig = arrays.bodies[slot], dynamics.rigs[slot]
    out[0] = 0.0 if body.model == TRAIN_CAR else float(body.entity_id)
    out[1], out[2], out[3] = body.x, body.y, body.z
    out[4], out[5], out[6], out[7] = body.qx, body.qy, body.qz, body.qw
    out[8], out[9] = body.road_position, body.vx * body.heading_x + body.vz * body.heading_z
    out[10], out[11] = body.steer_angle, body.drive
    wheels = rig.wheel_count if body.model == DYNAMICS else 0
    for index in range(wheels):
        wheel = dynamics.wheels[rig.first_wheel + index]
        out[12 + index] = wheel.depth / wheel.travel
    return 12 + wheels


@kernel
def ground_under(terrain: Terrain, zone: int, point: Triple) -> float:
    ground = probe_ground(terrain, zone, point[0], point[1], point[2], inf)
    return ground[1] if ground[0] else -inf
