"""The dynamics model's records. A `Rig` is one vehicle, and points at its parts in the pools."""

from __future__ import annotations

from typing import Any, NamedTuple

from motorpool.sim.compile.markers import inlined
from motorpool.sim.craft.state import Craft
from motorpool.sim.dynamics.part_records import BlockRecord, ShaftRecord, WheelRecord
from motorpool.sim.record_arrays import Record, Rows, numbers, record, table
from motorpool.sim.trailers.state import Hitch

# The moments at which a step calls Python, as bits of `Rig.calls`.
PRE_STEP, BEFORE_BLOCKS, AFTER_BLOCKS, COMPLETED, UPSTREAM, DOWNSTREAM = 1, 2, 4, 8, 16, 32
HIT_GROUND, HIT_WALL, HIT_VEHICLE = range(3)
MAX_WHEELS = 62
HULL_CORNERS = 8
# A body's probes are its middle, its corners and its wheels. `NO_PROBE` leaves it to the map.
NO_PROBE, FIRST_CORNER_PROBE, FIRST_WHEEL_PROBE = -1, 1, 1 + HULL_CORNERS
# The most points at which one hull is kept out of other vehicles in a step.
_HULL_MEETINGS = 256


@record
class Rig(Record):
    """One vehicle. Its state starts at `wheel_count`: what is before belongs to this process."""

    first_wheel: int
    first_block: int
    first_shaft: int
    first_number: int
    callback: int  # The address through which a step calls Python.
    calls: int
    own_vx: float  # While it is laden, its velocity from before, and in its step the rest.
    own_vy: float
    own_vz: float
    own_wx: float
    own_wy: float
    own_wz: float
    impact_pending: bool  # Until Python has read it.
    impact_reported: bool
    is_laden: bool  # From when a rider presses on it in a substep, until its own step.
    is_craft: bool  # Whether its rows of `crafts` and `hitches` are in use.
    is_trailer: bool
    wheel_count: int
    block_count: int
    number_count: int
    engine: int  # The blocks that the gauges show, or -1.
    gearbox: int
    mass: float
    pitch_inertia: float
    yaw_inertia: float
    roll_inertia: float
    cog_height: float
    clearance: float  # Of the floor's corners.
    drag: float
    downforce: float
    body_friction: float
    load_burn: float  # The share of the full rate of fuel that goes with the engine's load.
    damper_limit: float
    wheelbase: float
    pivot_z: float  # Where the centre of a slow turn lies along the body.
    ackermann: float
    steer_lock: float
    steering_grip: float  # The cornering, in m/s², that the steering aid allows. 0 is no aid.
    tire_relaxation: float  # The share of its force that a tire takes up as deflection each pass.
    side_deflection_rate: float
    sleep_velocity: float
    pass_seconds: float
    substeps: int
    impact_threshold: float
    impact_min_speed: float
    impact_interval: float
    impact_interval_random: float
    balances: bool  # A two-wheeler is held up, as by its rider.
    advanced_damper: bool
    contact_angle_matters: bool
    relaxed_sleep: bool
    auto_hold: bool
    has_abs: bool
    has_traction_control: bool
    has_stability_control: bool
    follows_input: bool
    inhibit_sleep: bool
    wheels_asleep: bool
    resync: bool  # The velocity was set from outside, so wheels and engine must catch up.
    paused: bool
    powered: bool
    abs_on: bool
    traction_engaged: bool
    stability_engaged: bool
    impact_hard: bool
    drag_hard: bool
    parked: bool  # Left at rest with nobody driving. Its brakes hold even when it is struck.
    steer_input: float
    throttle_input: float
    brake_input: float
    handbrake_input: float
    clutch_input: float
    manual_gear: int
    gear_mode: int
    gear_shift: int
    key: int
    differential_lock: int
    driveline_lock: int
    abs_override: int
    traction_override: int
    stability_override: int
    auto_shift_override: int
    traction_limit: float
    power_scale: float
    fuel_used: float  # In seconds at full power, since it was last taken.
    time: float
    steps: int
    forward_speed: float
    side_speed: float
    grounded_wheels: int
    lift: float  # How far the body must rise in this step to leave the ground that it is in.
    last_vx: float  # As the latest step left it. A paused vehicle resumes with this.
    last_vy: float
    last_vz: float
    last_wx: float
    last_wy: float
    last_wz: float
    acceleration_x: float
    acceleration_y: float
    acceleration_z: float
    spin_up_x: float
    spin_up_y: float
    spin_up_z: float
    next_impact_time: float
    impact_with: int
    impact_x: float  # These and the drag's are in the body's frame.
    impact_y: float
    impact_z: float
    impact_vx: float
    impact_vy: float
    impact_vz: float
    drag_until: float
    drag_x: float
    drag_y: float
    drag_z: float
    drag_vx: float
    drag_vy: float
    drag_vz: float


@record
class Contact(Record):
    """Scratch: a point of the hull, or a strut at its stop, that may meet the ground."""

    arm_x: float
    arm_y: float
    arm_z: float
    normal_x: float
    normal_y: float
    normal_z: float
    gap: float
    friction: float
    impulse: float
    rub_x: float
    rub_y: float
    rub_z: float
    ground_vx: float  # These are zero unless what it meets is a vehicle.
    ground_vy: float
    ground_vz: float
    ease: float  # The most speed that a unit impulse gives that vehicle.
    meeting: int
    hard: bool


@record
class Meeting(Record):
    """Scratch: a wheel or a point of the hull, and the vehicle that it faces."""

    other: int
    mover: int  # The body that takes the other's blows.
    arm_x: float
    arm_y: float
    arm_z: float
    lever_x: float  # The same point, from the mover's centre of mass.
    lever_y: float
    lever_z: float
    normal_x: float
    normal_y: float
    normal_z: float
    gap: float
    ground_vx: float
    ground_vy: float
    ground_vz: float
    ease: float
    sway_x: float
    sway_y: float
    sway_z: float
    tread_damping: float  # The wheel's own, while it is softened.
    sidewall_damping: float
    is_free: bool
    has_moved: bool


@record
class Probe(Record):
    """Scratch: a point from which a seam is asked to look down, and the ground that it finds."""

    x: float
    y: float
    z: float
    ground: float
    slope_x: float
    slope_z: float


class DynamicsArrays(NamedTuple):
    """Every array of the dynamics model. The pools and probes grow, so no view of them lasts."""

    rigs: Rows[Rig]
    wheels: Rows[WheelRecord]
    blocks: Rows[BlockRecord]
    shafts: Rows[ShaftRecord]
    numbers: Rows[float]
    contacts: Rows[Contact]
    crafts: Rows[Craft]
    hitches: Rows[Hitch]
    meetings: Rows[Meeting]
    probes: Rows[Probe]


class Parts(NamedTuple):
    """One vehicle's records in `DynamicsArrays`."""

    rig: Rig
    wheels: Rows[WheelRecord]
    blocks: Rows[BlockRecord]
    shafts: Rows[ShaftRecord]
    numbers: Rows[float]


def new_dynamics_arrays(slots: int) -> DynamicsArrays:
    return DynamicsArrays(
        rigs=table(Rig, slots),
        wheels=table(WheelRecord, 0),
        blocks=table(BlockRecord, 0),
        shafts=table(ShaftRecord, 0),
        numbers=numbers(float, 0),
        contacts=table(Contact, MAX_WHEELS + HULL_CORNERS + 1 + _HULL_MEETINGS),
        crafts=table(Craft, slots),
        hitches=table(Hitch, slots),
        probes=table(Probe, 0),
        meetings=table(Meeting, MAX_WHEELS + _HULL_MEETINGS),
    )


Runs = tuple[Rows[WheelRecord], Rows[BlockRecord], Rows[ShaftRecord], Rows[float]]


@inlined
def runs_of(dynamics: Any, rig: Rig) -> Runs:
    return (
        dynamics.wheels[rig.first_wheel : rig.first_wheel + rig.wheel_count],
        dynamics.blocks[rig.first_block : rig.first_block + rig.block_count],
        dynamics.shafts[rig.first_shaft : rig.first_shaft + rig.wheel_count + rig.block_count],
        dynamics.numbers[rig.first_number : rig.first_number + rig.number_count],
    )
