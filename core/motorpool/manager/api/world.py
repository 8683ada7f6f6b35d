"""`server.world` and `ctx.world`: the map, with the ground and walls that seams supply."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.common import validation
from motorpool.manager.api.facade import Facade
from motorpool.sim.settings import SpawnPoint


class World(Facade):
    """The map's zones, ground and walls. Where `zone` is left out, the first zone is meant."""

    @property
    def zones(self) -> tuple[str, ...]:
        return self._state.sim.world.zone_names

    def bounds(self, zone: str | None = None) -> tuple[float, float, float, float] | None:
        """The zone's min x, min z, max x and max z; None if it is unbounded."""
        return self._state.sim.world.specs[self._state.check_zone(zone)].bounds

    def spawn_points(self, zone: str | None = None) -> tuple[SpawnPoint, ...]:
        """The zone's spawn points. Each has a `position`, a `yaw` and the name of a `table`."""
        return self._state.sim.world.spawn_points(self._state.check_zone(zone))

    def tracks(self, zone: str | None = None) -> list[str]:
        return list(self._state.sim.world.tracks(self._state.check_zone(zone)))

    def ground_height(
        self,
        x: float,
        z: float,
        *,
        below: float = validation.MAX_COMPONENT,
        zone: str | None = None,
    ) -> float | None:
        """The highest ground under the height `below`; None where there is no geometry."""
        place = (
            validation.bounded(x, "x"),
            validation.bounded(below, "below"),
            validation.bounded(z, "z"),
        )
        return self._state.sim.ground_height(self._state.check_zone(zone), *place)

    def is_clear(
        self,
        start: Sequence[float],
        end: Sequence[float],
        *,
        radius: float = 0.05,
        zone: str | None = None,
    ) -> bool:
        """Whether a ball can pass from `start` to `end` with no wall, bound or hill in its way."""
        ends = validation.vector(start, "start"), validation.vector(end, "end")
        size = validation.bounded(validation.non_negative(radius, "radius"), "radius")
        return self._state.sim.is_clear(self._state.check_zone(zone), *ends, size)
