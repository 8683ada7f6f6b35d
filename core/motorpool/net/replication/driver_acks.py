"""Builds the acknowledgement that tells each driver their own vehicle's state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from motorpool.engine.engine import Engine
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.net.replication.page_physics import state_for_page
from motorpool.protocol.exact_state import MOST_MEMBERS, ExactState
from motorpool.protocol.frames import Dashboard
from motorpool.sim.simulation import Simulation

# How a client predicts: in Python at a revision of the protocol, with the page's module, or not.
Predictor = int | Literal["wasm"] | None


def acknowledgements(
    engine: Engine, predicts: Mapping[Player, Predictor]
) -> dict[Player, tuple[Dashboard, bytes]]:
    """Return each driver's dashboard, with the exact state if their client predicts."""
    driven = {player: player.vehicle for player in predicts if player.vehicle and player.seat == 0}
    if not driven:
        return {}
    sim, acks = engine.sim, {}
    gauges = sim.gauges([vehicle._slot for vehicle in driven.values()])
    dials = zip(gauges.rpm.tolist(), gauges.gear.clip(-128, 127).tolist(), strict=True)
    for (player, car), (rpm, gear) in zip(driven.items(), dials, strict=True):
        motion = car.motion.input_tick or 0, car.forward_speed, rpm, gear
        dashboard = Dashboard(engine.clock.tick, car.id, *motion, car.fuel, car.health, car.battery)
        acks[player] = dashboard, _exact_state(sim, car, predicts[player])
    return acks


def _exact_state(sim: Simulation, vehicle: Vehicle, predictor: Predictor) -> bytes:
    if predictor is None:
        return b""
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
