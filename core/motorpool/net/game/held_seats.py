"""The operations for a player whose seat is held while their connection is gone."""

from __future__ import annotations

from collections.abc import Sequence

from motorpool.engine.engine import Engine
from motorpool.sim.maths.scalars import clamp

# Below this speed, in m/s, braking fades out, so that it never turns into reversing.
_CRAWL = 2.0


def halt(engine: Engine, players: Sequence[str]) -> None:
    """Brake whatever these players drive, for one tick. An aircraft is left to its assists."""
    for id in players:
        if (player := engine.manager.player_table.online.get(id)) and (car := player.vehicle):
            speed, kind = car.forward_speed, car.kind
            drive = 0.0 if kind.flies else clamp(-speed / _CRAWL, -1.0, 1.0)
            # At speed, a handbrake would spin a car whose wheels are simulated.
            handbrake = kind.model != "dynamics" or kind.flies or abs(speed) < _CRAWL
            if abs(speed) < _CRAWL and not kind.hull:
                drive = 0.0
            engine.manager.vehicles.set_input(car, drive=drive, handbrake=handbrake, player=player)


def resume(engine: Engine, player: str) -> None:
    """Let a new connection number its inputs afresh."""
    found = engine.manager.player_table.online.get(player)
    if found and found.vehicle and found.seat == 0:
        engine.sim.reset_input(found.vehicle._slot)
