"""The baked world, as kernels read it. All zones share each array."""

from __future__ import annotations

from typing import NamedTuple

from motorpool.sim.record_arrays import Record, Rows, record

MAX_GROUND_SLOPE = 1.2
"""Rise per metre, about 50 degrees. Anything steeper is a wall."""

CLIFF_BLOCK_METRES = 16.0
"""The least size of a block in a zone's `cliff_grid`."""

# What a sweep can hit. Boxes and meshes follow, in the order of `World.obstacle_names`.
NOTHING, BOUNDS, TERRAIN, BUFFERS, SEAM = -1, 0, 1, 2, 3
BUILT_IN_OBSTACLES = ("bounds", "terrain", "buffers", "obstacle")

Capsule = tuple[float, float, float, float]
"""Half of the level axis as x and z, the radius around it, and the height above it."""

Hit = tuple[float, float, float, float, int]
"""The share of the move made, the wall's normal as x and z, the depth to leave, and what it is."""

MISS = (1.0, 0.0, 0.0, 0.0, NOTHING)


@record
class Zone(Record):
    min_x: float  # The bounds, which may be infinite.
    min_z: float
    max_x: float
    max_z: float
    lowest: float  # Where a body lands when it drives off all geometry.
    height_grid: int  # Indices of `grids`. The first of those is empty.
    surface_grid: int
    wall_grid: int
    floor_grid: int
    cliff_grid: int  # Blocks of the heightmap, marked in `surface_ids` if a cliff may be near.
    water_level: float  # Minus infinity in a dry zone.


@record
class Grid(Record):
    """A rectangle of samples or cells, stored row by row from `first` in some other array."""

    x: float
    z: float
    columns_per_metre: float
    rows_per_metre: float
    columns: int
    rows: int
    first: int
    low: float  # Of a heightmap: the height of level 0, and of each level above it.
    metres_per_level: float
    peak: float  # Of a grid of floors: no underside is higher.
    finer: int  # Of a plain grid of shapes: how many wrapping grids follow it. See `filing`.
    wraps: bool


@record
class Surface(Record):
    """A `SurfaceSpec`. Ids without one are neutral."""

    speed: float
    acceleration: float
    grip: float
    steering: float
    drag: float


@record
class Wall(Record):
    """A solid box, or a steep triangle inside one. Its corners a, b and c rise in that order."""

    x: float
    z: float
    along_x: float
    along_z: float
    half_along: float
    half_across: float
    low: float
    high: float
    layer: int
    what: int
    solid: bool
    a_x: float
    a_z: float
    b_x: float
    b_y: float
    b_z: float
    c_x: float
    c_z: float


@record
class Floor(Record):
    """A triangle to stand on. `u` and `v` turn an offset from its corner into edge shares."""

    x: float
    y: float
    z: float
    u_x: float
    u_z: float
    v_x: float
    v_z: float
    slope_x: float
    slope_z: float
    surface: int
    thickness: float  # From below it is a ceiling, this much lower: a box's height, or else zero.
    layer: int
    what: int


@record
class Track(Record):
    first: int
    count: int
    length: float
    loop: bool


@record
class TrackPoint(Record):
    distance: float
    x: float
    y: float
    z: float


class Terrain(NamedTuple):
    """In `cells`, each cell's entry is where its list of walls or floors starts, in `cells` too.

    In a grid of floors, each cell's peak comes between those entries and the lists.
    """

    zones: Rows[Zone]
    grids: Rows[Grid]
    surfaces: Rows[Surface]
    heights: Rows[int]
    surface_ids: Rows[int]
    cells: Rows[int]
    walls: Rows[Wall]
    floors: Rows[Floor]
    tracks: Rows[Track]
    track_points: Rows[TrackPoint]
