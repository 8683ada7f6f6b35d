"""What a controller needs from the simulation, and from the server that runs it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from motorpool.common.errors import MotorpoolError
from motorpool.common.vectors import Quat, Vec3
from motorpool.sim.events import Event
from motorpool.sim.settings import SimSettings
from motorpool.sim.state import BodyArrays
from motorpool.sim.world import SimWorld


class NoVehicle(MotorpoolError):
    """A body outside a server was asked for its vehicle."""


class Bodies(Protocol):
    """The part of `Simulation` that the dynamics model uses."""

    settings: SimSettings
    world: SimWorld
    arrays: BodyArrays

    def zone(self, slot: int) -> str: ...
    def wake(self, slot: int) -> None: ...
    def is_asleep(self, slot: int) -> bool: ...
    def teleport(self, slot: int, position: Vec3, rotation: Quat, zone: str) -> None: ...
    def get_body_state(self, slot: int) -> bytes: ...
    def set_body_state(self, slot: int, data: bytes) -> None: ...
    def single_step(self, slot: int) -> Sequence[Event]: ...


class Owner:
    """Makes the changes that a controller asks for. A server's subclass applies its rules first."""

    def __init__(self, sim: Bodies) -> None:
        self.sim = sim

    def admit(self, what: str) -> None:
        """Raise if the vehicle may not be changed now."""

    def vehicle(self, slot: int) -> object:
        raise NoVehicle("This simulation has no server, so its bodies are not vehicles.")

    def reposition(self, slot: int, position: Vec3, rotation: Quat) -> None:
        self.sim.teleport(slot, position, rotation, self.sim.zone(slot))
        self.sim.wake(slot)

    def set_state(self, slot: int, state: bytes) -> None:
        self.sim.set_body_state(slot, state)

    def single_step(self, slot: int) -> None:
        self.sim.single_step(slot)
