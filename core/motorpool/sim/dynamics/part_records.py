"""The records of wheels, shafts and blocks. Each holds its own settings, which may change."""

from __future__ import annotations

from motorpool.sim.record_arrays import Record, record

ENGINE, MOTOR, CLUTCH, CONVERTER, GEAR, GEARBOX, DIFFERENTIAL, OWN_SOURCE, PROPELLER = range(9)
OPEN, LOCKED, VISCOUS, LIMITED_SLIP = range(4)
MANUAL, PARK, REVERSE, NEUTRAL, DRIVE = range(5)
AS_CONFIGURED, FORCED_ON, FORCED_OFF = range(3)
UNLIMITED = 1e30


@record
class WheelRecord(Record):
    """A wheel with its strut and tire. `ahead` and `side` are the axes of the contact patch.

    The fields before `partner` are its settings.
    """

    x: float  # From the centre of mass.
    z: float
    hub_height: float
    radius: float
    full_radius: float  # With air in it.
    flat_radius: float  # As a share of that.
    inertia: float
    spring: float
    damper: float
    anti_roll: float  # Newtons per metre of difference from its partner.
    sag: float
    travel: float
    static_load: float
    steer_max: float
    max_brake: float
    max_handbrake: float
    adherent_slip: float
    peak_slip: float
    limit_slip: float
    adherent_friction: float
    peak_friction: float
    limit_friction: float
    slip_per_speed: float  # Stretches the curve with speed, for a slip-angle tire. Else 0.
    rolling_resistance: float
    friction_multiplier: float
    flat_grip: float
    flat_resistance: float
    tread_damping: float
    sidewall_damping: float
    partner: int
    surface: int
    driven: bool
    intact: bool
    grounded: bool
    sliding: bool
    abs_engaged: bool
    steer_angle: float
    brake_torque: float
    handbrake_torque: float
    added_brake_torque: float
    lasting_brake_torque: float  # Added between ticks, for this many steps.
    lasting_brake_steps: int
    speed: float
    depth: float  # Negative in the air.
    last_depth: float
    contact_speed: float
    damper_force: float
    load: float
    ground_grip: float
    ground_drag: float
    lean: float  # The sine of the contact angle.
    distance: float
    arm_x: float  # From the centre of mass to the contact, about the world's axes.
    arm_y: float
    arm_z: float
    normal_x: float
    normal_y: float
    normal_z: float
    ahead_x: float
    ahead_y: float
    ahead_z: float
    ground_ahead: float  # The hub's velocity over the ground.
    ground_side: float
    grip_load: float  # Times friction, this is the most force that the tire can give.
    curve_scale: float
    firmness_ahead: float
    firmness_side: float
    side_damping: float
    abs_speed: float  # The spin below which the brake lets go.
    service_torque: float
    holding_torque: float
    held_ahead: float  # The force stored in the tread's deflection.
    held_side: float
    force_ahead: float
    force_side: float
    force_slope: float
    force_limit: float
    mean_ahead: float  # The tire's force, over the passes of a step.
    mean_side: float
    braking: float  # The torque that the brakes really gave.


@record
class ShaftRecord(Record):
    """A block's input. The first four fields flow toward the engine, and `torque` flows back.

    Under a drive torque T for t seconds, the shaft reaches
    `(momentum + (T + reaction) * t) / inertia`. A clutch further on slips past `capacity`.
    """

    momentum: float
    inertia: float
    reaction: float
    capacity: float
    torque: float


@record
class BlockRecord(Record):
    """Any block. Speeds are in rad/s. Blocks are stored with each one before those it drives."""

    kind: int
    first_output: int  # Shafts are numbered wheels first, then blocks.
    second_output: int
    source: int  # The engine or motor that drives this block.
    first_number: int  # An engine's curve, or a gearbox's ratios, reverse first.
    number_count: int
    # Engines and motors.
    throttle: float
    speed: float
    inertia: float
    torque: float
    load: float
    fuel_power: float  # What combustion gives, before friction.
    idle_speed: float
    max_speed: float
    max_torque: float
    max_power: float
    friction: float
    grams_per_joule: float
    # Clutches and converters.
    engagement: float
    lock: float
    lock_speed: float
    idle_lock: float
    stall_ratio: float
    # Gears and gearboxes.
    ratio: float
    gear: int
    wanted_gear: int
    mode: int
    up_speed: float
    down_speed: float
    coasting_share: float  # Both thresholds fall to this share as the throttle closes.
    shift_seconds: float
    shift_interval: float
    since_shift: float
    shift_from: float
    # Differentials.
    coupling: int
    split: float
    viscosity: float
    preload: float
    power_lock: float
    coast_lock: float
    transfer: float
    lock_override: int
    calls: int  # Which of its two passes Python takes part in.
    between_axles: bool
    blends: bool
    auto_shift: bool
    shifts_itself: bool
    can_stall: bool
    stalled: bool
    working: bool
    limiting: bool
