"""Adds up the forces on a craft's parts, whichever it has, and gives them to its body."""

from __future__ import annotations

from motorpool.sim.compile.markers import kernel
from motorpool.sim.craft.controls import added, drive_of, is_assisted, is_supported
from motorpool.sim.craft.envelope import fly_envelope
from motorpool.sim.craft.hull import float_hull
from motorpool.sim.craft.propeller import thrust_of
from motorpool.sim.craft.rotor import fly_rotor
from motorpool.sim.craft.state import Craft
from motorpool.sim.craft.wings import airflow, fly_wings
from motorpool.sim.dynamics.body_ground_contact import apply_impulse
from motorpool.sim.dynamics.part_records import BlockRecord
from motorpool.sim.dynamics.state import Rig
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.maths.vectors import Frame, plus, scaled
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams, Tuning

# A blimp that is let go reverses its propeller by this much for each m/s, up to this share.
_BLIMP_BRAKE, _MOST_BLIMP_BRAKE = 0.5, 0.6
# A plane backs up on this share of its thrust. More would sit it on its tail.
_PLANE_REVERSE = 0.25


@kernel
def push_craft(
    body: BodyState,
    params: ChassisParams,
    rig: Rig,
    craft: Craft,
    blocks: Rows[BlockRecord],
    frame: Frame,
    tuning: Tuning,
    floor: float,
    water_level: float,
) -> None:
    height, drive = body.y - max(floor, water_level), drive_of(rig)
    throttle = drive
    if craft.floating and drive == 0.0 and is_assisted(craft):
        throttle = clamp(-_BLIMP_BRAKE * rig.forward_speed, -_MOST_BLIMP_BRAKE, _MOST_BLIMP_BRAKE)
    elif craft.wing_area:
        throttle = max(drive, -_PLANE_REVERSE if is_supported(body, rig) else 0.0)
    thrust = thrust_of(body, params, rig, craft, blocks, throttle)
    in_water = thrust if craft.propeller_in_water else 0.0
    load = (scaled(frame[2], thrust - in_water), (0.0, 0.0, 0.0))
    craft.afloat = False
    if craft.column_lift and body.y - craft.hull_length - craft.column_height < water_level:
        load = added(load, float_hull(body, params, rig, craft, frame, water_level, in_water))
    if craft.envelope_sink_rate:
        load = added(load, fly_envelope(body, rig, craft, frame, tuning, height, water_level))
    if craft.wing_area:
        air = airflow(body, rig, craft, frame, tuning.dt)
        load = (plus(load[0], air[0], 1.0), load[1])
        # A rotor or a floating envelope decides the attitude, and the wings go along.
        if not (craft.rotor_sink_rate or craft.floating):
            load = added(load, fly_wings(body, rig, craft, frame, tuning, air, load[0], height))
    if craft.rotor_sink_rate:
        rotor = fly_rotor(body, params, rig, craft, frame, tuning, drive, load[0], height)
        load = added(load, rotor)
    if craft.running or thrust != 0.0:
        rig.fuel_used += tuning.dt
    apply_impulse(body, rig, frame, scaled(load[0], tuning.dt), scaled(load[1], tuning.dt))
