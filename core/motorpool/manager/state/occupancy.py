"""Who is in which area, and the crossings by which that changes. Areas are known by number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from motorpool.common.vectors import Vec3
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.state.vehicle_table import VehicleTable
from motorpool.sim.areas.shapes import Shape
from motorpool.sim.areas.tracker import AreaTracker, Found, Move
from motorpool.sim.maths.scalars import length

Mover = int | str
"""A vehicle's id, or a player's."""
Change = tuple[float, bool, int, Mover]
"""The share of the tick that had passed, whether it leads in, the area, and who crossed."""

# With more new shapes than this, it is quicker to look at every vehicle than around each shape.
_MANY_SHAPES = 64
_NOWHERE: frozenset[int] = frozenset()


class Occupancy:
    """`inside` is all that a snapshot needs: the rest follows from it and from the world.

    A driver is inside with their vehicle, so that getting in or out there changes nothing.
    """

    def __init__(self, table: VehicleTable) -> None:
        self.inside: dict[int, set[Mover]] = {}
        self.areas_of: defaultdict[Mover, set[int]] = defaultdict(set)
        self._table, self._sim = table, table.sim
        self._new_shapes: dict[int, Shape | None] = {}
        # The zone and position at which each player on foot was last tested.
        self._tested: dict[str, tuple[str, Vec3]] = {}
        self._unplaced = table.player_table.unplaced
        self._steps: dict[str, tuple[str, Vec3, Vec3]] = {}
        self._walked: list[Change] = []
        self._check_all = False

    def set_shape(self, number: int, shape: Shape) -> None:
        """Add an area, or change its shape, from the next tick on."""
        self.inside.setdefault(number, set())
        self._new_shapes[number] = shape

    def remove(self, number: int) -> None:
        for mover in self.inside.pop(number, ()):
            self.areas_of[mover].discard(number)
        self._new_shapes[number] = None
        if not self.inside:
            self._sim.areas = None
            for kept in (self.areas_of, self._new_shapes, self._tested, self._steps):
                kept.clear()

    def restore(self, number: int, movers: Iterable[Mover]) -> None:
        for mover in movers:
            self.apply(True, number, mover)
            if isinstance(mover, str):
                self._unplaced.add(mover)
        self._check_all = True

    def apply(self, entering: bool, number: int, mover: Mover) -> bool:
        """Put a mover in an area, or take it out. False if it was so already."""
        inside = self.inside[number]
        if entering == (mover in inside):
            return False
        if entering:
            inside.add(mover)
            self.areas_of[mover].add(number)
        else:
            inside.remove(mover)
            self.areas_of[mover].remove(number)
        return True

    def note_step(self, player: Player, start: Vec3) -> None:
        """The player has just walked here from `start`. Any other move of theirs is a jump."""
        if self.inside:
            self._steps[player._id] = player._zone, start, player._position
            self._unplaced.add(player._id)

    def before_step(self) -> list[Change]:
        """What has changed since the last step by other means than motion, in order."""
        tracker, slots = self._take_new_shapes()
        by_slot = self._table.by_slot
        wanted: dict[Mover, set[int]] = {}
        if slots := [slot for slot in slots if slot in by_slot]:
            tracker.restart_paths(slots)
            wanted = {by_slot[slot]._id: set() for slot in slots}
            for _, _, number, id in tracker.holding_bodies(slots):
                wanted[id].add(number)
            drivers = (by_slot[slot]._seats[0] for slot in slots)
            self._unplaced.update(driver._id for driver in drivers if driver)
        if self._unplaced:
            self._place_players(tracker, wanted)
        if not wanted:
            return []
        changes: list[Change] = []
        for mover, areas in wanted.items():
            had = self.areas_of.get(mover, _NOWHERE)
            changes += [(0.0, number in areas, number, mover) for number in areas ^ had]
        return sorted(changes, key=_order)

    def during_step(self) -> list[Found] | list[Change]:
        """The crossings of all that drove or walked, in order."""
        driven = self._sim.areas.crossings if self._sim.areas else []
        walked, self._walked = self._walked, []
        return sorted([*driven, *walked], key=_order) if walked else sorted(driven)

    def _take_new_shapes(self) -> tuple[AreaTracker, Iterable[int]]:
        """The tracker with its shapes up to date, and the slots whose areas may have changed."""
        sim, table, new = self._sim, self._table, self._new_shapes
        everyone = sim.areas is None or self._check_all or len(new) > _MANY_SHAPES
        tracker = sim.areas = sim.areas or AreaTracker(sim.arrays, table.capacity)
        slots, tracker.jumped, self._check_all = tracker.jumped, set(), False
        if everyone or new:
            self._unplaced.update(table.player_table.online)
        for number, shape in new.items():
            if shape is None:
                tracker.remove(number)
                continue
            tracker.put(number, shape)
            self._tested.clear()
            if not everyone:
                slots.update(self._slots_around(shape))
                were_inside = (id for id in self.inside[number] if isinstance(id, int))
                slots.update(table.live[id]._slot for id in were_inside)
        new.clear()
        return tracker, table.by_slot if everyone else slots

    def _slots_around(self, shape: Shape) -> list[int]:
        zone, center = self._sim.world.zone_names[shape.zone], Vec3(shape.x, shape.y, shape.z)
        # Half as much again takes in the corners of a box.
        return self._sim.near(zone, center, length(1.5 * shape.reach, shape.half_height) + 1.0)

    def _place_players(self, tracker: AreaTracker, wanted: dict[Mover, set[int]]) -> None:
        """Add to `wanted` the areas of each player whose areas may have changed."""
        online, areas_of = self._table.player_table.online, self.areas_of
        zone_index = self._sim.world.zone_index
        ids: list[str] = []
        points: list[Move] = []
        walks: list[Move] = []
        for id in self._unplaced:
            if (player := online.get(id)) is None:
                self._tested.pop(id, None)
                wanted[id] = set()
                continue
            if (vehicle := player._vehicle) is not None:
                self._tested.pop(id, None)
                wanted[id] = (
                    set() if player._seat else wanted.get(vehicle._id, areas_of[vehicle._id])
                )
                continue
            zone, end = place = player._zone, player._position
            step = self._steps.get(id)
            start = step[1] if step and (step[0], step[2]) == place else end
            if start != end:
                walks.append((start, end, zone_index(zone), len(ids)))
            if self._tested.get(id) != (zone, start):
                points.append((start, start, zone_index(zone), len(ids)))
                wanted[id] = set()
            self._tested[id] = place
            ids.append(id)
        self._unplaced.clear()
        self._steps.clear()
        for _, _, number, index in tracker.search(points, swept=False) if points else ():
            wanted[ids[index]].add(number)
        found = tracker.search(walks, swept=True) if walks else []
        self._walked = [(share, entering, number, ids[i]) for share, entering, number, i in found]


def _order(change: Change) -> tuple[float, bool, int, bool, Mover]:
    """Vehicles come before players, so that a vehicle's crossing stands for its driver's too."""
    share, entering, number, mover = change
    return share, entering, number, isinstance(mover, str), mover
