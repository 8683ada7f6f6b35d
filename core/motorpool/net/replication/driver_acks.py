"""Builds the acknowledgement that tells a driver their own vehicle's state."""

from __future__ import annotations

from typing import Literal

from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.net.replication.page_physics import state_for_page
from motorpool.protocol.exact_state import MOST_MEMBERS, ExactState
from motorpool.protocol.frames import Dashboard
from motorpool.sim.sheet import read_dials
from motorpool.sim.simulation import Simulation
from motorpool.sim.state import DYNAMICS, NO_TICK

# How a client predicts: in Python at a revision of the protocol, with the page's module, or not.
Predictor = int | Literal["wasm"] | None


def acknowledgement(engine: Engine, car: Vehicle, predictor: Predictor) -> tuple[Dashboard, bytes]:
    """Return its driver's dashboard, with the exact state if their client predicts."""
    sim, slot = engine.sim, car._slot
    body, gear, rpm = sim.dynamics.arrays.bodies[slot], 0, 0.0
    if body.model == DYNAMICS:
        gear, rpm, _ = read_dials(sim.dynamics.pools.views, body, slot)
        gear = min(max(gear, -128), 127)
    number = 0 if body.input_tick == NO_TICK else body.input_tick
    motion = number, sim.forward_speed(slot), rpm, gear
    dashboard = Dashboard(engine.clock.tick, car._id, *motion, car.fuel, car.health, car.battery)
    return dashboard, b"" if predictor is None else _exact_state(sim, car, predictor)


def _exact_state(sim: Simulation, vehicle: Vehicle, predictor: Predictor) -> bytes:
    if predictor == "wasm":
        return state_for_page(sim, vehicle._slot)
    members = _combination(vehicle) if predictor else [vehicle]
    state = ExactState.of(sim, [(one.id, one.kind.name, one._slot) for one in members])
    return state.pack() if predictor else state.pack_lone()


def _combination(vehicle: Vehicle) -> list[Vehicle]:
    """The vehicle, and then what it tows. Nobody drives one that is towed."""
    members = [vehicle]
    while len(members) < MOST_MEMBERS and (load := members[-1].towing):
        members.append(load)
    return members
