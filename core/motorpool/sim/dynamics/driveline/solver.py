"""Solves a driveline: state flows from the wheels to the engine, then torque flows back.

A Python block is stored as a gear, a differential or a source. That stand-in runs first, so the
block starts from values that pass straight through, and the vehicle drives on if its code fails.
"""

from __future__ import annotations

from motorpool.sim.compile.markers import call_back, inlined, kernel
from motorpool.sim.dynamics.driveline.engines import run_engine, run_motor
from motorpool.sim.dynamics.driveline.transmission import (
    clutch_upstream,
    differential_downstream,
    differential_upstream,
    gear_upstream,
    gearbox_downstream,
    gearbox_upstream,
    propeller_downstream,
    propeller_upstream,
)
from motorpool.sim.dynamics.part_records import (
    CLUTCH,
    CONVERTER,
    DIFFERENTIAL,
    ENGINE,
    GEAR,
    GEARBOX,
    MOTOR,
    OWN_SOURCE,
    PROPELLER,
)
from motorpool.sim.dynamics.state import DOWNSTREAM, UPSTREAM, Rig, Runs
from motorpool.sim.dynamics.tires import wheel_downstream, wheel_upstream


@kernel
def call_script(rig: Rig, slot: int, moment: int, block: int) -> None:
    if rig.calls & moment:
        call_back(rig.callback, slot << 16 | block << 8 | moment)


@inlined
def solve(rig: Rig, runs: Runs, slot: int) -> None:
    wheels, blocks, shafts, numbers = runs
    seconds = rig.pass_seconds
    for _ in range(rig.substeps):
        for index in range(len(wheels)):
            wheel_upstream(wheels[index], shafts[index], seconds)
        for index in range(len(blocks) - 1, -1, -1):
            block = blocks[index]
            shaft, output = shafts[len(wheels) + index], shafts[block.first_output]
            if block.kind == DIFFERENTIAL:
                differential_upstream(block, shaft, output, shafts[block.second_output])
            elif block.kind == GEARBOX:
                gearbox_upstream(rig, block, numbers, shaft, output)
            elif block.kind == CLUTCH or block.kind == CONVERTER:
                clutch_upstream(rig, block, blocks[block.source], shaft, output)
            elif block.kind == PROPELLER:
                propeller_upstream(block, shaft)
            elif block.kind == GEAR:
                gear_upstream(block.ratio, shaft, output)
            call_script(rig, slot, block.calls & UPSTREAM, index)
        for index in range(len(blocks)):
            block = blocks[index]
            shaft, output = shafts[len(wheels) + index], shafts[block.first_output]
            if block.kind == DIFFERENTIAL:
                differential_downstream(block, shaft, output, shafts[block.second_output], seconds)
            elif block.kind == GEARBOX:
                gearbox_downstream(block, shaft, output, seconds)
            elif block.kind == ENGINE:
                run_engine(rig, block, output, numbers)
            elif block.kind == MOTOR:
                run_motor(rig, block, output)
            elif block.kind == PROPELLER:
                propeller_downstream(block, shaft, seconds)
            else:
                output.torque = 0.0 if block.kind == OWN_SOURCE else shaft.torque * block.ratio
            call_script(rig, slot, block.calls & DOWNSTREAM, index)
        for index in range(len(wheels)):
            wheel_downstream(rig, wheels[index], shafts[index].torque)
        rig.resync = False
