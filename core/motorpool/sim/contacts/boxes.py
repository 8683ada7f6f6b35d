"""The narrow phase: when and where two moving boxes meet."""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.sleep import root_of
from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.scalars import clamp
from motorpool.sim.record_arrays import Rows
from motorpool.sim.state import BodyState, ChassisParams

Meeting = tuple[float, float, float, float, bool]
"""The share of the move at which they meet (above 1 if they don't), the gap now along the normal
from the first to the second, that normal's x and z, and whether it is a face of the first."""

# Two faces count as flush while their ends are within this of being equally deep.
_FLUSH_METRES = 0.04


@kernel
def may_touch(bodies: Rows[BodyState], params: Rows[ChassisParams], a: int, b: int) -> bool:
    first, second = params[a], params[b]
    if not (first.layer & second.contact_mask and second.layer & first.contact_mask):
        return False
    return root_of(bodies, a) != root_of(bodies, b)


@kernel
def extent(body: BodyState, params: ChassisParams, x: float, z: float) -> float:
    """Half the box's size along a unit direction."""
    ahead = x * body.heading_x + z * body.heading_z
    aside = x * body.heading_z - z * body.heading_x
    return abs(ahead) * params.half_length + abs(aside) * params.half_width


@kernel
def rise_toward(body: BodyState, dx: float, dz: float) -> float:
    ahead = dx * body.heading_x + dz * body.heading_z
    return ahead * body.slope_ahead + (dx * body.heading_z - dz * body.heading_x) * body.slope_right


@inlined
def height_above(a: BodyState, b: BodyState) -> float:
    """How far the underside of `b` is above that of `a`, less the slope that they stand on."""
    dx, dz = b.x - a.x, b.z - a.z
    return b.y - b.hang - a.y + a.hang - 0.5 * (rise_toward(a, dx, dz) + rise_toward(b, dx, dz))


@inlined
def sweep_boxes(
    a: BodyState,
    a_params: ChassisParams,
    b: BodyState,
    b_params: ChassisParams,
    move_x: float,
    move_z: float,
) -> Meeting:
    """Separating axes over time, as `b` makes `move` relative to `a`."""
    apart = (2.0, 0.0, 0.0, 0.0, False)
    dx, dz = b.x - a.x, b.z - a.z
    meeting, last_in, first_out = apart, -inf, 1.0
    for axis in range(4):
        owner = a if axis < 2 else b
        x, z = (
            (owner.heading_x, owner.heading_z) if axis & 1 else (owner.heading_z, -owner.heading_x)
        )
        if dx * x + dz * z < 0.0:
            x, z = -x, -z
        span = extent(a, a_params, x, z) + extent(b, b_params, x, z)
        gap, closing = dx * x + dz * z - span, -(move_x * x + move_z * z)
        if gap > 0.0 and gap > closing:
            return apart
        if closing != 0.0:
            first_out = min(first_out, (gap + 2.0 * span if closing > 0.0 else gap) / closing)
        # Axes that already overlap rank by depth, below any that has yet to.
        entry = gap / closing if gap > 0.0 else gap
        if entry > last_in:
            last_in, meeting = entry, (max(entry, 0.0), gap, x, z, axis < 2)
    above = height_above(a, b)
    if last_in > first_out or above >= a_params.height or -above >= b_params.height:
        return apart
    return meeting


@kernel
def touch_point(
    face: BodyState,
    face_params: ChassisParams,
    other: BodyState,
    other_params: ChassisParams,
    offset: tuple[float, float],
    normal: tuple[float, float],
) -> tuple[float, float]:
    """Where `other`, at `offset`, touches the face with this normal, from the first's middle."""
    nx, nz = normal
    ux, uz = other.heading_x, other.heading_z
    depth, half = other_params.half_length, other_params.half_width
    if abs(ux * nx + uz * nz) < abs(uz * nx - ux * nz):
        ux, uz, depth, half = uz, -ux, half, depth
    if ux * nx + uz * nz > 0.0:
        ux, uz = -ux, -uz
    # The edge of `other` that faces it, measured along the face and cut to the face's ends.
    middle = (offset[0] + ux * depth) * nz - (offset[1] + uz * depth) * nx
    run, lean = uz * nz + ux * nx, uz * nx - ux * nz
    limit = extent(face, face_params, nz, -nx)
    low = clamp(middle - abs(run) * half, -limit, limit)
    high = clamp(middle + abs(run) * half, -limit, limit)
    along = 0.5 * (low + high)
    if abs(lean / run) * (high - low) > _FLUSH_METRES:
        along = low if lean / run > 0.0 else high
    out = extent(face, face_params, nx, nz)
    return nx * out + nz * along, nz * out - nx * along
