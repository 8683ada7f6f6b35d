"""Finding players."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Player
from motorpool.manager.state.vehicle_bounds import distance
from motorpool.manager.state.world_state import WorldState

# Farther than this, there may be many more vehicles than players.
_NEARBY = 50.0


def near(
    state: WorldState, position: Sequence[float], radius: float, *, zone: str | None = None
) -> list[Player]:
    """The online players within `radius` of a position, seated or on foot, in order of id."""
    state.gate.check_thread("players.near")
    centre, zone = validation.vector(position, "position"), state.check_zone(zone)
    reach = validation.non_negative(radius, "radius")
    candidates = list(state.player_table.online.values())
    if reach <= _NEARBY:
        # A plugin may ask this for each player, so it must not measure to each of the others.
        candidates = [
            p for p in candidates if p._vehicle is None and abs(p._position[0] - centre[0]) <= reach
        ]
        for slot in state.sim.near(zone, centre, reach):
            candidates += [p for p in state.vehicle_table.by_slot[slot]._seats if p and p._present]
    found = [p for p in candidates if p.zone == zone and distance(p.position, centre) <= reach]
    return sorted(found, key=lambda player: player._id)
