"""Gathers a tick's collisions, harmful or not, for the clients that make a sound of them."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import nlargest
from math import dist, hypot
from typing import Any

from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.manager import Manager
from motorpool.net.replication.client_view import Viewpoint
from motorpool.protocol.frames import message
from motorpool.sim.events import Impact, VehicleContact, WallContact

_EARSHOT = 150.0
_LEAST_SPEED = 0.5
_MOST_A_TICK, _MOST_A_MESSAGE = 32, 4


class CrashFeed:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._speeds: dict[Vehicle, float] = {}
        self._crashes: list[tuple[int, tuple[float, float], dict[str, Any]]] = []
        self.is_wanted = False
        manager.contact_listeners.append(self._note)

    def collect(self) -> None:
        """End the tick. `message_for` then tells of its hardest crashes."""
        speeds, self._speeds, self._crashes = self._speeds, {}, []
        for vehicle in nlargest(_MOST_A_TICK, speeds, key=speeds.__getitem__):
            if vehicle.exists:
                (x, _, z), zone = vehicle.position, self._manager.sim.world.zone_index(vehicle.zone)
                fields = {"vehicle": vehicle.id, "speed": round(speeds[vehicle], 1)}
                self._crashes.append((zone, (x, z), fields))

    def __bool__(self) -> bool:
        return bool(self._crashes)

    def message_for(self, viewpoint: Viewpoint) -> list[bytes]:
        own_zone, ear = viewpoint.zone, viewpoint[1:]
        near = [
            fields
            for zone, place, fields in self._crashes
            if zone == own_zone and dist(place, ear) <= _EARSHOT
        ]
        return [message("crashes", crashes=near[:_MOST_A_MESSAGE])] if near else []

    def _note(self, contacts: Sequence[object]) -> None:
        for contact in contacts if self.is_wanted else ():
            match contact:
                case WallContact(slot, speed) | VehicleContact(slot, _, speed):
                    pass
                case Impact(slot, _, velocity):
                    speed = hypot(*velocity)
                case _:
                    continue
            vehicle = self._manager.vehicle_table.by_slot[slot]
            if speed > self._speeds.get(vehicle, _LEAST_SPEED):
                self._speeds[vehicle] = speed
