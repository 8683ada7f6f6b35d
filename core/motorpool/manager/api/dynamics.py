"""The manager's rules for what is done through `vehicle.dynamics`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from motorpool.common.vectors import Quat, Vec3
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.api.vehicles import Vehicles
from motorpool.manager.rules.teleporting import restore_motion
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.dynamics.api.host_interface import Owner

IN_DYNAMICS = (
    "from a controller, a block or a step event, which may change only vehicle.dynamics. "
    "Put the call off with ctx.after(0, ...)."
)
"""Why the gate is closed while such code runs."""


class ManagedOwner(Owner):
    def __init__(
        self,
        state: WorldState,
        vehicles: Vehicles,
        follow_step: Callable[[Sequence[object], list[int]], None],
    ) -> None:
        super().__init__(state.sim)
        self._state, self._gate, self._vehicle_table = state, state.gate, state.vehicle_table
        self._vehicles, self._follow_step = vehicles, follow_step

    def admit(self, what: str) -> None:
        inside = self._gate.closed_because is IN_DYNAMICS
        (self._gate.check_thread if inside else self._gate.enter)(f"dynamics.{what}")

    def vehicle(self, slot: int) -> Vehicle:
        return self._vehicle_table.by_slot[slot]

    def reposition(self, slot: int, position: Vec3, rotation: Quat) -> None:
        self._vehicles.teleport(self.vehicle(slot), position, rotation=rotation)

    def set_state(self, slot: int, state: bytes) -> None:
        self._gate.enter("dynamics.set_state")
        with self._state.pipeline.one_action("dynamics.set_state"):
            restore_motion(self._state, self.vehicle(slot), state)

    def single_step(self, slot: int) -> None:
        self._gate.enter("dynamics.single_step")
        self._follow_step(self.sim.single_step(slot), [])
