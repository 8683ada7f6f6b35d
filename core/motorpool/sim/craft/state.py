"""The record of a boat or an aircraft. A part that it lacks has zeros."""

from __future__ import annotations

from motorpool.sim.maths.rotation import Triple
from motorpool.sim.record_arrays import Record, record

Load = tuple[Triple, Triple]
"""A force, and a moment about the centre of mass, both about the world's axes."""


@record
class Craft(Record):
    # The hull is four upright columns, at (±x, ±z).
    column_x: float
    column_z: float
    column_height: float
    column_lift: float  # Newtons for each metre under water.
    draught: float
    hull_length: float
    hull_speed: float
    hull_drag: float  # At that speed.
    hull_cornering: float  # The most that the rudder asks for, in m/s².
    heave_damping: float  # Per second, like the next.
    most_damping: float  # Any more would overshoot in one step.
    # All wings, as one.
    wing_area: float
    wing_lift: float
    lift_slope: float
    stall_angle: float
    stall_speed: float
    wing_drag: float
    induced_drag: float
    side_area: float
    trim_angle: float
    tail_length: float
    ground_authority: float  # Or a long plane's tail would lift its nose at a walking pace.
    propeller_thrust: float
    propeller_power: float  # What is left for thrust.
    rotor_thrust: float
    rotor_sink_rate: float
    envelope_sink_rate: float
    air_damping: float  # Of a rotor or an envelope moving level, per second.
    climb_rate: float
    turn_rate: float
    max_bank: float
    propeller_in_water: bool
    has_assists: bool
    # The rest is state.
    manned: bool
    floating: bool
    running: bool  # It burns fuel to stay up or to climb, with or without a pilot.
    afloat: bool
    lifting_off: bool  # Its envelope was just switched on.
    assists_override: int
    held_steps: int  # Until the held axes go stale.
    held_pitch: float
    held_roll: float
    held_lift: float
    pitch_input: float
    roll_input: float
    lift_input: float
    held_height: float
    bearing: float  # The share of its weight that a rotor still bears after touching down.
    speed_scale: float  # The body's multipliers and its seams', but not those of the ground below.
    power_scale: float
    steering_scale: float
