"""Finds where a heightmap is too steep to drive up."""

from __future__ import annotations

from motorpool.sim.compile.markers import inlined, kernel
from motorpool.sim.maths.rotation import Triple
from motorpool.sim.maths.scalars import clamp, length
from motorpool.sim.record_arrays import Rows
from motorpool.sim.world.ground import sample_heights
from motorpool.sim.world.index import place_at
from motorpool.sim.world.layout import (
    CLIFF_BLOCK_METRES,
    MAX_GROUND_SLOPE,
    TERRAIN,
    Capsule,
    Grid,
    Hit,
)

_MAX_STEPS = 63.0
_ROUNDING = 1e-6


@inlined
def may_meet_cliff(
    blocks: Grid, marks: Rows[int], start: Triple, move: Triple, capsule: Capsule
) -> bool:
    reach = abs(capsule[0]) + abs(capsule[1]) + capsule[2] + abs(move[0]) + abs(move[2])
    return reach >= CLIFF_BLOCK_METRES or marks[place_at(blocks, start[0], start[2])] != 0


@kernel
def steps_over(grid: Grid, distance: float) -> int:
    """Two looks for each sample crossed, so that no ridge fits between them."""
    samples = distance * max(grid.columns_per_metre, grid.rows_per_metre)
    return int(clamp(2.0 * samples, 0.0, _MAX_STEPS)) + 1


@kernel
def slope_climbed(move: Triple, slope_x: float, slope_z: float) -> float:
    """How steep the ground is, or zero if the move leads down or along it."""
    slope = length(slope_x, slope_z)
    return slope if move[0] * slope_x + move[2] * slope_z > _ROUNDING * slope else 0.0


@inlined
def sweep_cliffs(
    best: Hit,
    grid: Grid,
    heights: Rows[int],
    start: Triple,
    move: Triple,
    capsule: Capsule,
    steepest: float,
) -> Hit:
    """Stop a move where its leading edge would enter ground that is steeper than `steepest`."""
    distance = length(move[0], move[2])
    if distance == 0.0:
        return best
    end = 1.0 if capsule[0] * move[0] + capsule[1] * move[2] >= 0.0 else -1.0
    steps = steps_over(grid, distance)
    for step in range(steps):
        share = (step + 1) / steps
        stretch = share + capsule[2] / distance
        x = start[0] + end * capsule[0] + move[0] * stretch
        z = start[2] + end * capsule[1] + move[2] * stretch
        height, slope_x, slope_z = sample_heights(grid, heights, x, z)
        if height > start[1] + move[1] * share and step < best[0] * steps:
            slope = slope_climbed(move, slope_x, slope_z)
            if slope > steepest:
                return step / steps, -slope_x / slope, -slope_z / slope, 0.0, TERRAIN
    return best


@inlined
def keep_off_cliffs(
    best: Hit, grid: Grid, heights: Rows[int], foot: Triple, move: Triple, step_height: float
) -> Hit:
    """Stop a body's middle short of a cliff that it has turned or slid against.

    The ground under the middle sets its height, so there it would be lifted to the top.
    """
    steps = steps_over(grid, abs(move[0]) + abs(move[2]))
    for step in range(steps):
        share = (step + 1) / steps
        x, z = foot[0] + move[0] * share, foot[2] + move[2] * share
        height, slope_x, slope_z = sample_heights(grid, heights, x, z)
        slope = slope_climbed(move, slope_x, slope_z) if height > foot[1] else 0.0
        if slope > MAX_GROUND_SLOPE and step < best[0] * steps:
            # A steep bank that ends within a step is only a kerb.
            ahead = step_height / (MAX_GROUND_SLOPE * slope)
            beyond = sample_heights(grid, heights, x + slope_x * ahead, z + slope_z * ahead)[0]
            if max(height, beyond) > foot[1] + step_height:
                return step / steps, -slope_x / slope, -slope_z / slope, 0.0, TERRAIN
    return best
