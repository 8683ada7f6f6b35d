"""Lays a planar body on the ground, or lets it fall."""

from __future__ import annotations

from math import inf

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.state import BodyState, ChassisParams, Tuning
from motorpool.sim.world.ground import highest_ground
from motorpool.sim.world.layout import MAX_GROUND_SLOPE, Terrain, Zone

# A body keeps to ground that drops away by this speed or less, as its springs would.
_CLING_SPEED = 3.0
# Probes stay this far inside the footprint, so that none lands on a wall beside it.
_PROBE_INSET = 0.8
# How far a probe's ground may bend from the plane under the middle, for each metre out.
_PROBE_BEND = 0.6
_UNDER_ROOF = 0.95

Footing = tuple[float, float, float]
"""The ground's height, or minus infinity, and its rise along x and along z."""


@kernel
def probe_height(body: BodyState, params: ChassisParams, dt: float) -> float:
    """Where probes start: above anything climbed in this substep, and below any bridge."""
    climb = min(length(body.vx, body.vz) * dt * MAX_GROUND_SLOPE, 0.5 * params.height)
    return body.y - params.ride_height + max(body.vy, 0.0) * dt + params.step_height + climb


@kernel
def headroom_of(params: ChassisParams) -> float:
    """A probe from any higher above the body's underside could start over a ceiling."""
    return _UNDER_ROOF * params.height


@inlined
def ground_for(
    terrain: Terrain, body: BodyState, params: ChassisParams, dt: float
) -> tuple[float, float, float, int]:
    """The `highest_ground` under the middle that is no ceiling, and can bear this body."""
    foot = body.y - params.ride_height
    from_y = probe_height(body, params, dt)
    roof = foot + headroom_of(params)
    while True:
        height, slope_x, slope_z, surface = highest_ground(
            terrain, body.zone, body.x, from_y, body.z
        )
        # A fast body may climb by more than its height, but not onto what it was under.
        if from_y <= roof or height - (body.vx * slope_x + body.vz * slope_z) * dt <= roof:
            break
        from_y = roof
    if params.grounded:
        return height, slope_x, slope_z, surface
    # One that keeps its height has been thrown up, and may come down on a roof.
    bears = body.base_height - params.ride_height < height <= from_y
    return height if bears else -inf, 0.0, 0.0, 0


@kernel
def tilt_to_plane(body: BodyState, slope_x: float, slope_z: float) -> None:
    body.slope_ahead = slope_x * body.heading_x + slope_z * body.heading_z
    body.slope_right = slope_x * body.heading_z - slope_z * body.heading_x


@inlined
def tilt_to_probes(
    terrain: Terrain, body: BodyState, params: ChassisParams, footing: Footing
) -> float:
    """Set the slopes from probes at the nose, tail and sides. Returns the height to stand at."""
    height, slope_x, slope_z = footing
    ahead = min(0.5 * params.wheelbase, _PROBE_INSET * params.half_length)
    aside = _PROBE_INSET * params.half_width
    nose = tail = right = left = 0.0
    for probe in range(4):
        out = ahead if probe < 2 else aside
        way = -out if probe & 1 else out
        dx = way * (body.heading_x if probe < 2 else body.heading_z)
        dz = way * (body.heading_z if probe < 2 else -body.heading_x)
        expected = height + slope_x * dx + slope_z * dz
        reach = params.step_height + _PROBE_BEND * out
        from_y = expected + min(reach, headroom_of(params))
        found = highest_ground(terrain, body.zone, body.x + dx, from_y, body.z + dz)[0]
        # Over an edge, or against a cliff, this end stays in the plane under the middle.
        nose, tail, right = tail, right, left
        left = found if abs(found - expected) <= reach else expected
    body.slope_ahead = (nose - tail) / (2.0 * ahead)
    body.slope_right = (right - left) / (2.0 * aside)
    return max(height, min(nose, tail))


@kernel
def floor_under(body: BodyState, params: ChassisParams, zone: Zone, height: float) -> float:
    """The height at which the body stands, given the ground's."""
    placed, body.just_placed = body.just_placed, False
    if height == -inf:
        return body.base_height
    # One that was put down on geometry has no height of its own to go back to.
    lowest = min(zone.lowest, height) if placed else height
    body.base_height = min(body.base_height, lowest + params.ride_height)
    return height + params.ride_height


@kernel
def fall_or_stand(body: BodyState, floor: float, climb_rate: float, tuning: Tuning) -> None:
    body.vy -= tuning.gravity * tuning.dt
    body.y += body.vy * tuning.dt
    cling = 0.0 if body.airborne else _CLING_SPEED * tuning.dt
    body.airborne = body.y > floor + cling
    if not body.airborne:
        limit = length(body.vx, body.vz) * MAX_GROUND_SLOPE
        body.y, body.vy = floor, clamp(climb_rate, -limit, limit)
