"""Finds a deep pile, and parks its vehicles in rows, at a cost in proportion to their number.

Contacts would part it from the rim inward, and test every pair in it for minutes.
"""

from __future__ import annotations

from math import inf

from motorpool.sim.bodies.poses import follow_carrier, set_rotation
from motorpool.sim.bodies.sleep import halt, next_in_load, root_of, wake
from motorpool.sim.compile.markers import kernel
from motorpool.sim.contacts.boxes import extent, height_above, may_touch, sweep_boxes
from motorpool.sim.contacts.grid import bucket_of, cell_index, cell_key, note_move, refile
from motorpool.sim.contacts.parking import find_bays, floor_below, is_wall_between, probe_of
from motorpool.sim.dynamics.body import note_placed
from motorpool.sim.dynamics.state import DynamicsArrays
from motorpool.sim.maths.scalars import length
from motorpool.sim.state import DYNAMICS, NOBODY, RAIL, BodyArrays, BodyState, ChassisParams
from motorpool.sim.world.layout import Terrain

EXCUSED = -1.0
"""The `reach` of a body in a pile. It has no contacts for the rest of the tick."""

# Contacts part a heap of up to this many vehicles.
_MOST_IN_A_HEAP = 32
# Vehicles that only lean on each other overlap by less, and one on top is higher than this.
_OVERLAP_METRES = 0.1
_SUNKEN_SHARE = 0.75
_GAP_METRES = 0.5
# Vehicles up to this many times as long and wide as the smallest share its rows.
_ALIKE = 1.25
_LEVEL = (0.0, 0.0, 0.0, 1.0)


@kernel
def part_pile(arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, slot: int) -> bool:
    """Deal with the pile that a body is buried in. Returns False if it is only a small heap."""
    count = gather_pile(arrays, terrain, root_of(arrays.bodies, slot))
    is_pile = count > _MOST_IN_A_HEAP
    if is_pile:
        # A kernel can't ask a seam where its walls and ground are.
        may_park = not arrays.seam_zones[arrays.bodies[slot].zone]
        for index in range(count):
            root = arrays.pile[index].root
            file_load(arrays, root, True)
            arrays.pile[index].is_waiting = may_park and measure(arrays, dynamics, index)
        while park_smallest(arrays, terrain, dynamics, count):
            pass
    for index in range(count):
        root = part = arrays.pile[index].root
        arrays.pile[root].is_listed = False
        while is_pile and part != NOBODY:
            if arrays.bodies[part].awake_index != NOBODY:
                arrays.nodes[part].reach = EXCUSED
            part = next_in_load(arrays.bodies, root, part)
    return is_pile


@kernel
def gather_pile(arrays: BodyArrays, terrain: Terrain, first: int) -> int:
    """List all that overlap `first`, directly or through others, and return how many.

    Once they are too many for a heap they leave the grid, so that later searches get shorter.
    """
    arrays.pile[0].root, arrays.pile[first].is_listed = first, True
    count, done, unfiled = 1, 0, 0
    while done < count:
        root = part = arrays.pile[done].root
        while part != NOBODY:
            count = list_overlapping(arrays, terrain, part, count)
            part = next_in_load(arrays.bodies, root, part)
        done += 1
        while count > max(unfiled, _MOST_IN_A_HEAP):
            file_load(arrays, arrays.pile[unfiled].root, False)
            unfiled += 1
    return count


@kernel
def list_overlapping(arrays: BodyArrays, terrain: Terrain, slot: int, count: int) -> int:
    bodies, params = arrays.bodies, arrays.params
    body, span = bodies[slot], params[slot].radius + arrays.counters[0].largest_radius
    for column in range(cell_index(body.x - span), cell_index(body.x + span) + 1):
        for row in range(cell_index(body.z - span), cell_index(body.z + span) + 1):
            key = cell_key(body.zone, column, row)
            link = arrays.buckets[bucket_of(key, len(arrays.buckets))]
            while link:
                other, link = link - 1, arrays.nodes[link - 1].following
                root = root_of(bodies, other)
                if (
                    arrays.nodes[other].cell == key
                    and not arrays.pile[root].is_listed
                    and overlaps(body, params[slot], bodies[other], params[other])
                    and may_touch(bodies, params, slot, other)
                    and not is_wall_between(terrain, body, params[slot], bodies[other])
                ):
                    arrays.pile[count].root, arrays.pile[root].is_listed = root, True
                    count += 1
    return count


@kernel
def overlaps(a: BodyState, a_params: ChassisParams, b: BodyState, b_params: ChassisParams) -> bool:
    if sweep_boxes(a, a_params, b, b_params, 0.0, 0.0)[1] >= -_OVERLAP_METRES:
        return False
    # One that stands on another, or on its deck, is not in it.
    above = height_above(a, b)
    return -_SUNKEN_SHARE * b_params.bed_height < above < _SUNKEN_SHARE * a_params.bed_height


@kernel
def file_load(arrays: BodyArrays, root: int, filed: bool) -> None:
    """Put a vehicle and its load into the grid, or take them out."""
    part = root
    while part != NOBODY:
        if filed:
            note_move(arrays, part)
        else:
            refile(arrays, part, 0)
        part = next_in_load(arrays.bodies, root, part)


@kernel
def measure(arrays: BodyArrays, dynamics: DynamicsArrays, index: int) -> bool:
    """Note the size of the bay that a vehicle and its load need. Returns whether they may move."""
    entry = arrays.pile[index]
    part, root = entry.root, arrays.bodies[entry.root]
    x, z = root.heading_x, root.heading_z
    entry.width = entry.length = 0.0
    while part != NOBODY:
        body, params = arrays.bodies[part], arrays.params[part]
        is_paused = body.model == DYNAMICS and dynamics.rigs[part].paused
        if body.frozen or is_paused or root.model == RAIL:
            return False
        dx, dz = body.x - root.x, body.z - root.z
        aside = abs(dx * z - dz * x) + extent(body, params, z, -x)
        ahead = abs(dx * x + dz * z) + extent(body, params, x, z) + params.ramp_length
        entry.width = max(entry.width, 2.0 * aside + _GAP_METRES)
        entry.length = max(entry.length, 2.0 * ahead + _GAP_METRES)
        part = next_in_load(arrays.bodies, entry.root, part)
    return True


@kernel
def park_smallest(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, count: int
) -> bool:
    """Park the smallest that wait, all of them or none. Returns False if none was waiting."""
    size = choose_smallest(arrays, count)
    middle, wanted = middle_of_chosen(arrays, count)
    if wanted == 0:
        return False
    for index in range(count):
        if arrays.pile[index].is_chosen:
            file_load(arrays, arrays.pile[index].root, False)
    has_room, bay = find_bays(arrays, terrain, middle, size, wanted), 0
    for index in range(count):
        if arrays.pile[index].is_chosen:
            if has_room:
                while not arrays.bays[bay].is_free:
                    bay += 1
                park(arrays, terrain, dynamics, arrays.pile[index].root, bay)
                bay += 1
            file_load(arrays, arrays.pile[index].root, True)
    return True


@kernel
def choose_smallest(arrays: BodyArrays, count: int) -> tuple[float, float]:
    """Choose the smallest that waits and those like it. Returns a width and length that fit all."""
    least_width = least_length = inf
    for index in range(count):
        entry = arrays.pile[index]
        if entry.is_waiting and entry.width * entry.length < least_width * least_length:
            least_width, least_length = entry.width, entry.length
    wide = long = 0.0
    for index in range(count):
        entry = arrays.pile[index]
        is_alike = entry.width <= _ALIKE * least_width and entry.length <= _ALIKE * least_length
        entry.is_chosen = entry.is_waiting and is_alike
        if entry.is_chosen:
            entry.is_waiting = False
            wide, long = max(wide, entry.width), max(long, entry.length)
    return wide, long


@kernel
def middle_of_chosen(arrays: BodyArrays, count: int) -> tuple[int, int]:
    """The one that is nearest to their mean, which itself may be behind a wall; and how many."""
    chosen, x, z = 0, 0.0, 0.0
    for index in range(count):
        if arrays.pile[index].is_chosen:
            body = arrays.bodies[arrays.pile[index].root]
            chosen, x, z = chosen + 1, x + body.x, z + body.z
    middle, least = arrays.pile[0].root, inf
    for index in range(count):
        if arrays.pile[index].is_chosen:
            body = arrays.bodies[arrays.pile[index].root]
            distance = length(body.x - x / chosen, body.z - z / chosen)
            if distance < least:
                middle, least = arrays.pile[index].root, distance
    return middle, chosen


@kernel
def park(
    arrays: BodyArrays, terrain: Terrain, dynamics: DynamicsArrays, root: int, index: int
) -> None:
    """Put a vehicle down at rest in a bay, as high above the ground as it was."""
    body, params, bay = arrays.bodies[root], arrays.params[root], arrays.bays[index]
    zone = terrain.zones[body.zone]
    was = floor_below(terrain, body, params, probe_of(body, params))
    floor = floor_below(terrain, body, params, (bay.x, bay.level + params.step_height, bay.z))
    if was < zone.water_level:
        body.y = max(body.y - body.hang, floor)
    else:
        body.y = floor + max(body.y - body.hang - was, 0.0)
    body.x, body.z, body.slope_ahead, body.slope_right = bay.x, bay.z, 0.0, 0.0
    body.just_placed, body.airborne = True, False
    set_rotation(body, _LEVEL)
    halt(body)
    wake(arrays, root)
    part = root
    while part != NOBODY:
        body = arrays.bodies[part]
        if part != root:
            follow_carrier(body, arrays.bodies[body.carrier])
        if body.model == DYNAMICS:
            rig, craft = dynamics.rigs[part], dynamics.crafts[part]
            note_placed(body, arrays.params[part], rig, craft, zone.lowest)
        part = next_in_load(arrays.bodies, root, part)
