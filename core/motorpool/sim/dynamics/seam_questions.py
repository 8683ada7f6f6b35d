"""What seams are asked about a dynamics body, before its step uses their answers."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.dynamics.body_ground_contact import CORNER_REACH, corner_of
from motorpool.sim.dynamics.part_records import WheelRecord
from motorpool.sim.dynamics.state import (
    FIRST_CORNER_PROBE,
    FIRST_WHEEL_PROBE,
    NO_PROBE,
    DynamicsArrays,
    Probe,
    Rig,
)
from motorpool.sim.dynamics.suspension import tread_of
from motorpool.sim.maths.vectors import frame_of, plus, to_world
from motorpool.sim.planar.ground_contact import probe_height
from motorpool.sim.planar.motion import ask_sweep
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import CONTROL, MOVE, BodyArrays, BodyState, ChassisParams


@inlined
def write_questions(arrays: BodyArrays, dynamics: DynamicsArrays, slot: int, stages: int) -> None:
    """In the same stages as a planar body does."""
    body, params, seam = arrays.bodies[slot], arrays.params[slot], arrays.seams[slot]
    dt = arrays.tuning[0].dt
    if stages & CONTROL:
        ask_sweep(body, params, seam, dt)
    if stages & MOVE and seam.first_probe != NO_PROBE:
        rig, first = dynamics.rigs[slot], seam.first_probe
        place_probes(body, params, rig, dynamics.wheels, dynamics.probes, first, dt)


@kernel
def place_probes(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    wheels: Rows[WheelRecord],
    probes: Rows[Probe],
    first: int,
    dt: float,
) -> None:
    """The points to look down from: over the middle, each corner of the hull, and each wheel."""
    frame, reach = frame_of(body), probe_height(body, params, dt) - body.y
    centre = plus((body.x, body.y, body.z), frame[1], rig.cog_height)
    for index in range(FIRST_WHEEL_PROBE + rig.wheel_count):
        (x, y, z), up = (body.x, body.y - body.hang, body.z), reach
        if index >= FIRST_WHEEL_PROBE:
            wheel = wheels[rig.first_wheel + index - FIRST_WHEEL_PROBE]
            x, y, z = plus(centre, tread_of(rig, wheel, frame), 1.0)
        elif index >= FIRST_CORNER_PROBE:
            arm = to_world(frame, corner_of(params, rig, index - FIRST_CORNER_PROBE))
            (x, y, z), up = plus(centre, arm, 1.0), CORNER_REACH
        probe = probes[first + index]
        probe.x, probe.y, probe.z = x, y + up, z
