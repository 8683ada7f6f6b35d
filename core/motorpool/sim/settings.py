"""The `[sim]`, `[zones]` and `[surfaces]` tables. Importing this loads neither numpy nor numba."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import force_setattr

from motorpool.common.vectors import Vec3
from motorpool.sim.specs import Distance, Fraction, Layers, PositiveRate, Speed

MAX_ZONES = 256

Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Extent = Annotated[float, Meta(ge=0.001, le=2e6)]
Multiplier = Annotated[float, Meta(ge=0, le=100)]
Point = tuple[Coordinate, Coordinate, Coordinate]
# A Point in the file, and a Vec3 once it is read.
if TYPE_CHECKING:
    Position = Vec3
else:
    Position = Point
Area = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Angle = Annotated[float, Meta(ge=-1e3, le=1e3)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]
Name = Annotated[str, Meta(max_length=255)]


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class DriverTuning(_Table, frozen=True, kw_only=True):
    """How "go to this point" becomes steer and drive."""

    full_steer_angle: Annotated[float, Meta(ge=0.01, le=3.2)] = 0.5
    arrive_radius: Distance = 3.0
    corner_speed: PositiveRate = 6.0
    braking_share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    stuck_speed: Speed = 0.5
    stuck_seconds: Annotated[float, Meta(ge=0.01, le=3600)] = 1.0
    reverse_seconds: Annotated[float, Meta(ge=0.01, le=3600)] = 1.5


class SimSettings(_Table, frozen=True, kw_only=True):
    """The `[sim]` table, in metres and seconds."""

    tick_hz: Annotated[int, Meta(ge=1, le=1000)] = 20
    substep_hz: Annotated[int, Meta(ge=20, le=2000)] = 60
    max_substeps_per_tick: Annotated[int, Meta(ge=1, le=2000)] = 8
    max_vehicles: Annotated[int, Meta(ge=1, le=100_000)] = 1024
    max_train_cars: Annotated[int, Meta(ge=0, le=100_000)] = 2048
    input_stale_ticks: Annotated[int, Meta(ge=1, le=1_000_000)] = 10
    max_input_ahead_ticks: Annotated[int, Meta(ge=1, le=0xFFFFFFFF)] = 300
    inputs_per_second: Annotated[float, Meta(ge=0.001, le=100_000)] = 60.0
    input_burst: Annotated[int, Meta(ge=1, le=100_000)] = 90
    state_send_rate_hz: Annotated[float, Meta(ge=-1e3, le=1e3)] = 20.0
    resync_distance: Annotated[float, Meta(ge=0, le=1e6)] = 2.0
    speed_envelope_slack: Annotated[float, Meta(ge=1, le=100)] = 1.25
    ground_vehicles: bool = True
    gravity: Annotated[float, Meta(ge=0.01, le=1000)] = 9.81
    wall_contact_cooldown_seconds: Seconds = 0.25
    wall_contact_min_speed: Speed = 1.0
    wall_contact_speed_loss: Fraction = 0.25
    vehicle_contacts: bool = True
    vehicle_contact_min_speed: Speed = 0.1
    vehicle_contact_release_seconds: Seconds = 0.25
    restitution: Fraction = 0.2
    sleep_speed: Annotated[float, Meta(ge=0.001, le=1)] = 0.02
    sleep_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 0.5
    driver_tuning: DriverTuning = DriverTuning()

    def __post_init__(self) -> None:
        if self.substep_hz > self.tick_hz * self.max_substeps_per_tick:
            raise ValueError(
                f"substep_hz = {self.substep_hz} needs more than max_substeps_per_tick = "
                f"{self.max_substeps_per_tick} substeps at tick_hz = {self.tick_hz}, so every "
                "tick would lose time. Raise max_substeps_per_tick, or lower substep_hz"
            )


class SurfaceSpec(_Table, frozen=True, kw_only=True):
    """A `[surfaces.NAME]` table. `drag` is added rolling resistance, as a share of weight."""

    id: Annotated[int, Meta(ge=1, le=255)]
    speed: Multiplier = 1.0
    acceleration: Multiplier = 1.0
    grip: Multiplier = 1.0
    steering: Multiplier = 1.0
    drag: Multiplier = 0.0


class BoxSpec(_Table, frozen=True, kw_only=True):
    """A solid box: its sides are walls, and its top is ground. `size` is full extents."""

    center: Point
    size: tuple[Extent, Extent, Extent]
    yaw: Angle = 0.0
    name: Name = "box"
    layer: Layers = 1
    surface: str | None = None


class HeightmapSpec(_Table, frozen=True, kw_only=True):
    """A grey image stretched over `area`, or the zone's bounds. Black is `low`, white `high`."""

    file: str
    low: Coordinate = 0.0
    high: Coordinate = 20.0
    area: Area | None = None


class SurfaceMapSpec(_Table, frozen=True, kw_only=True):
    """A PNG whose grey levels or palette indices are surface ids, laid out as a heightmap is."""

    file: str
    area: Area | None = None


class MeshSpec(_Table, frozen=True, kw_only=True):
    """An OBJ or glTF file. Steep triangles are walls, and the rest are ground."""

    file: str
    offset: Point = (0.0, 0.0, 0.0)
    scale: Extent = 1.0
    name: Name = "mesh"
    layer: Layers = 1
    surface: str | None = None
    # What is unset isn't sent, and released clients refuse a key that they don't know.
    mirror: Literal["x", "z"] | UnsetType = UNSET


class TrackSpec(_Table, frozen=True, kw_only=True):
    """A railway through `points`: a curve if `smooth`, and a circuit if `loop`."""

    points: Annotated[tuple[Point, ...], Meta(min_length=2, max_length=10_000)]
    name: Name = ""
    loop: bool = False
    smooth: bool = True


class SpawnPoint(_Table, frozen=True, kw_only=True):
    """Where vehicles appear. `table` names a spawn table or a kind."""

    position: Position
    yaw: Angle = 0.0
    table: Name = ""

    def __post_init__(self) -> None:
        force_setattr(self, "position", Vec3(*self.position))


class ZoneSpec(_Table, frozen=True, kw_only=True):
    """A `[zones.NAME]` table. A map file is given by its path alone, or by a table."""

    bounds: Area | None = None
    boxes: Annotated[tuple[BoxSpec, ...], Meta(max_length=100_000)] = ()
    heightmap: HeightmapSpec | str | None = None
    mesh: MeshSpec | str | None = None
    surfaces: SurfaceMapSpec | str | None = None
    tracks: Annotated[tuple[TrackSpec, ...], Meta(max_length=256)] = ()
    spawn_points: Annotated[tuple[SpawnPoint, ...], Meta(max_length=100_000)] = ()
    # Unset rather than None, for the same reason as a mesh's `mirror`.
    water_level: Coordinate | UnsetType = UNSET

    def __post_init__(self) -> None:
        _check_area("bounds", self.bounds)
        names = [track.name or str(number) for number, track in enumerate(self.tracks, 1)]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'tracks has two called "{name}". Rename one')
        for key, image in (("heightmap", self.heightmap), ("surfaces", self.surfaces)):
            if image is None:
                continue
            area = None if isinstance(image, str) else image.area
            _check_area(f"{key}.area", area)
            if area is None and self.bounds is None:
                raise ValueError(f"{key} has nothing to cover. Set bounds, or {key}.area")


def _check_area(key: str, area: Area | None) -> None:
    if area is not None and min(area[2] - area[0], area[3] - area[1]) < 1:
        raise ValueError(f"{key} is under 1 m across. Write it as [min x, min z, max x, max z]")
