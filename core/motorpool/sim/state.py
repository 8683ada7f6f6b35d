"""The records that every motion model shares, in metres, seconds, radians and kilograms."""

from __future__ import annotations

from typing import Any, NamedTuple

from motorpool.sim.record_arrays import Record, Rows, numbers, record, table
from motorpool.sim.settings import MAX_ZONES, SimSettings

NOBODY = -1
NO_TICK = -1
PLANAR, RAIL, DYNAMICS, TRAIN_CAR = 0, 1, 2, 3
WALL_EVENT, VEHICLE_EVENT, IMPACT_EVENT, WATER_EVENT = 0, 1, 2, 3
# Among the events that `threads` logs: a body has changed its cell, or is yet to be stepped.
CELL_ENTRY, DEFERRED_ENTRY = 4, 5
POSE_FIELDS = 11
MAX_MULTIPLIER = 100.0

# The stages of a substep. They run in one call unless the game has seams to ask between them.
COLLIDE, CONTROL, MOVE, SETTLE = 1, 2, 4, 8
WHOLE = COLLIDE | CONTROL | MOVE | SETTLE
OWN_HANDLING, OWN_SWEEP, OWN_GROUND = 16, 32, 64
OWN_ANY = OWN_HANDLING | OWN_SWEEP | OWN_GROUND


@record
class BodyState(Record):
    """All that changes about one vehicle. The first `POSE_FIELDS` are its saved pose."""

    x: float  # The middle of the footprint, at ground level.
    y: float
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    vx: float
    vy: float
    vz: float
    road_position: float
    wx: float  # Angular velocity about the world's axes: `wy` is the yaw rate.
    wy: float
    wz: float
    yaw: float  # Every model keeps these three in step with the quaternion.
    heading_x: float
    heading_z: float
    inverse_mass: float
    inverse_yaw_inertia: float
    push_x: float  # A shift that contacts ask for. Its move makes it, so that walls stop it.
    push_z: float
    base_height: float  # The floor wherever there is no geometry.
    slope_ahead: float  # Rise per metre toward the nose, and toward the right.
    slope_right: float
    hang: float  # How far an overturned body reaches below `y`.
    held_steer: float
    held_drive: float
    steer: float  # The smoothed axes.
    drive: float
    steer_angle: float
    drift: float  # The sideways share of the speed, from 0 to 1.
    speed_scale: float
    acceleration_scale: float
    grip_scale: float
    steering_scale: float
    flat_share: float  # The share of tires lost, and those lost on the right less the left.
    flat_bias: float
    rest_seconds: float
    model: int
    zone: int
    surface: int
    input_expires: int  # The substep at which the held input goes stale.
    carrier: int
    first_follower: int
    next_follower: int
    awake_index: int
    held_handbrake: bool
    powered: bool
    airborne: bool
    just_placed: bool
    surface_pinned: bool
    frozen: bool  # These three lie in what was padding, so that older snapshots still fit.
    hitched: bool  # It rolls behind its carrier as a trailer, and is no rigid load.
    submerged: bool
    entity_id: int
    input_tick: int
    flags: int
    locomotion: int
    tires: int
    wall_quiet_until: int  # Substeps before which a contact raises no new event.
    braced_until: int  # Until then a wall, with this normal, is behind it in contacts.
    brace_x: float
    brace_z: float
    track: int
    stuck_seconds: float
    since_stuck: float
    detour_side: float  # 1 or -1 while a driver works around an obstacle, or else 0.
    driver_substep: int
    carried_x: float  # The pose in the carrier's frame.
    carried_y: float
    carried_z: float
    carried_qx: float
    carried_qy: float
    carried_qz: float
    carried_qw: float


NEW_BODY = BodyState(
    **dict.fromkeys(("carrier", "first_follower", "next_follower", "awake_index", "track"), NOBODY),
    **dict.fromkeys(("speed_scale", "acceleration_scale", "grip_scale", "steering_scale"), 1.0),
    input_tick=NO_TICK,
    tires=-1,
    powered=True,
)


@record
class ChassisParams(Record):
    """What a body's chassis says, in the form that kernels read. See `specs`."""

    half_length: float
    half_width: float
    height: float
    radius: float  # Of a circle around the footprint, and any ramp.
    cog_height: float
    bed_height: float  # With no deck, this is `height`, and the two lengths are zero.
    cab_length: float
    ramp_length: float
    obstacle_radius: float
    step_height: float
    ride_height: float
    wheelbase: float
    max_speed: float
    max_reverse_speed: float
    acceleration: float
    braking: float
    steer_at_rest: float
    steer_at_max_speed: float
    coasting: float
    drag: float
    grip: float
    handbrake: float
    handbrake_grip: float
    steer_rate: float
    drive_rate: float
    pivot_rate: float
    pivot_share_at_max_speed: float
    flat_tire_speed: float
    flat_tire_grip: float
    flat_tire_pull: float
    least_speed: float  # That the autopilot keeps to in the air.
    intake_height: float  # Water above this drowns it.
    cars: int
    layer: int
    contact_mask: int
    obstacle_mask: int
    grounded: bool
    skid_steering: bool
    has_hull: bool


@record
class Tuning(Record):
    """`SimSettings`, in the form that kernels read."""

    dt: float
    gravity: float
    speed_envelope_slack: float
    wall_contact_min_speed: float
    wall_contact_speed_loss: float
    vehicle_contact_min_speed: float
    restitution: float
    sleep_speed: float
    sleep_seconds: float
    full_steer_angle: float
    arrive_radius: float
    corner_speed: float
    braking_share: float
    stuck_speed: float
    stuck_seconds: float
    reverse_seconds: float
    input_stale_substeps: int
    wall_cooldown_substeps: int
    touch_substeps: int
    max_input_ahead_ticks: int
    vehicle_contacts: bool
    has_seams: bool  # Whether seams answer in the substep that is under way.


@record
class SimCounters(Record):
    """The clock, the lengths of the lists, and the counters."""

    substep: int
    owed_substeps: float
    largest_radius: float
    longest_reach: float
    pairs_until: int  # The substep up to which `pairs` holds all that could touch.
    awake: int
    events: int
    pairs: int
    dropped_seconds: float
    envelope_clamps: int
    dropped_events: int
    dropped_pairs: int


@record
class Node(Record):
    """A body's place in the spatial index. Links are slots plus one, so that zero ends a list."""

    cell: int
    previous: int
    following: int
    x: float
    z: float
    reach: float  # How far from its middle it can touch in this tick: 0 if asleep, -1 in a pile.
    pushed_in: int  # The latest substep, plus one, in which a contact pushed or bore it.
    searches_in: int  # The substep in which it looks for its pairs anew.


@record
class Pair(Record):
    """Two bodies that may touch."""

    a: int
    b: int


@record
class ContactPair(Record):
    """A pair that has touched, in a hash table keyed on the pair."""

    key: int
    until: int  # The substep at which it counts as apart again.


@record
class PileEntry(Record):
    """A vehicle in the pile that is being parted. It means nothing outside `part_pile`."""

    root: int
    width: float  # Of the bay that it needs.
    length: float
    is_waiting: bool
    is_chosen: bool
    is_listed: bool  # This one is about the body whose slot is the row's index.


@record
class Bay(Record):
    """A place to park a vehicle of that pile. Links are indexes plus one."""

    column: int
    row: int
    x: float
    z: float
    level: float
    first: int  # The rows are also a hash table's buckets, and these two chain its bays.
    following: int
    is_wet: bool
    is_done: bool
    is_free: bool


@record
class EventRecord(Record):
    kind: int
    slot: int
    other: int  # The second body, or what was hit.
    speed: float
    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float


@record
class Stride(Record):
    """What `solids` notes about a body within one substep."""

    x: float  # Where it began, if seams split the substep.
    y: float
    z: float
    qx: float
    qy: float
    qz: float
    qw: float
    road_position: float
    replaced: int  # The `OWN_*` bits of the seams that have stood in for the map.
    lift: float  # How far the ground holds a load above its place on its carrier.


@record
class SeamRecord(Record):
    """What the game's seams are asked about one body in this substep, and what they answer."""

    answered: int  # The `OWN_*` bits of the seams that answer for it.
    first_probe: int  # A dynamics body asks about the ground at many points, from this one on.
    speed: float
    acceleration: float
    grip: float
    steering: float
    bottom: float
    axis_x: float
    axis_z: float
    radius: float
    height: float
    move_x: float
    move_z: float
    fraction: float
    normal_x: float
    normal_z: float
    from_y: float
    ground: float
    slope_x: float
    slope_z: float


class BodyArrays(NamedTuple):
    """Every array that kernels change. `tuning` and `counters` have one row."""

    tuning: Rows[Tuning]
    counters: Rows[SimCounters]
    bodies: Rows[BodyState]
    params: Rows[ChassisParams]
    nodes: Rows[Node]
    buckets: Rows[int]
    awake: Rows[int]
    moved: Rows[bool]
    pairs: Rows[Pair]
    touches: Rows[ContactPair]
    events: Rows[EventRecord]
    strides: Rows[Stride]
    seams: Rows[SeamRecord]
    seam_zones: Rows[bool]  # Whether a seam stands in for a zone's walls or ground.
    pile: Rows[PileEntry]
    bays: Rows[Bay]


def new_body_arrays(settings: SimSettings) -> BodyArrays:
    """Slots from `max_vehicles` on hold the cars behind locomotives."""
    slots = settings.max_vehicles + settings.max_train_cars
    buckets = 1 << (4 * slots).bit_length()
    return BodyArrays(
        tuning=_tuning(settings),
        counters=table(SimCounters, 1),
        bodies=table(BodyState, slots),
        params=table(ChassisParams, slots),
        nodes=table(Node, slots),
        buckets=numbers(int, buckets),
        awake=numbers(int, slots),
        moved=numbers(bool, slots),
        pairs=table(Pair, 32 * slots + 32768),
        touches=table(ContactPair, buckets),
        events=table(EventRecord, 8 * slots),
        strides=table(Stride, slots),
        seams=table(SeamRecord, slots),
        seam_zones=numbers(bool, MAX_ZONES),
        pile=table(PileEntry, slots),
        bays=table(Bay, buckets),
    )


def _tuning(settings: SimSettings) -> Any:
    hz = settings.substep_hz
    derived = {
        "dt": 1 / hz,
        "has_seams": False,
        "input_stale_substeps": -(-settings.input_stale_ticks * hz // settings.tick_hz),
        "wall_cooldown_substeps": round(settings.wall_contact_cooldown_seconds * hz),
        "touch_substeps": round(settings.vehicle_contact_release_seconds * hz) + 1,
    }
    tuning = table(Tuning, 1)
    for name in Tuning.__annotations__:
        source = settings if hasattr(settings, name) else settings.driver_tuning
        tuning[0][name] = derived[name] if name in derived else getattr(source, name)
    return tuning
