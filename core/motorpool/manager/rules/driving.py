"""Steering, pushing and moving vehicles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from math import inf, nan
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motorpool.common import validation
from motorpool.manager.api.vehicle_and_player import Vehicle
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.autopilot import ARRIVED
from motorpool.sim.bodies.control import column
from motorpool.sim.record_arrays import Array


def set_inputs(
    state: WorldState,
    vehicles: Iterable[Vehicle | int],
    *,
    steer: ArrayLike = 0.0,
    drive: ArrayLike = 0.0,
    handbrake: ArrayLike = False,
    pitch: ArrayLike = 0.0,
    roll: ArrayLike = 0.0,
    lift: ArrayLike = 0.0,
) -> Array:
    """`set_input` for many vehicles, or ids, in one call. Returns whether each was accepted."""
    state.gate.enter("vehicles.set_inputs")
    exists, *rows = _batch(state, vehicles, steer, drive, handbrake, pitch, roll, lift)
    return _for_each(exists, state.sim.set_inputs(*rows))


def drive_toward(
    state: WorldState,
    vehicles: Iterable[Vehicle | int],
    x: ArrayLike,
    z: ArrayLike,
    *,
    pace: ArrayLike = 1.0,
) -> Array:
    """Turn "go there" into input for many vehicles, or ids, backing out where one is stuck.

    Call it every few ticks. `pace` is a share of top speed. Returns whether each has arrived.
    """
    state.gate.enter("vehicles.drive_toward")
    exists, *rows = _batch(state, vehicles, x, z, pace)
    return _for_each(exists, state.sim.drive_toward(*rows) == ARRIVED)


def positions(state: WorldState, vehicles: Iterable[Vehicle | int]) -> Array:
    """A row of x, y and z for each vehicle, or id. It is NaN for one that is gone."""
    state.gate.check_thread("vehicles.positions")
    exists, slots = _batch(state, vehicles)
    places = np.full((len(exists), 3), nan)
    places[exists] = state.sim.poses(slots)[:, :3]
    return places


def set_velocity(state: WorldState, vehicle: Vehicle, velocity: Sequence[float]) -> None:
    state.sim.set_velocity(_slot(state, vehicle), validation.vector(velocity, "velocity"))


def apply_impulse(
    state: WorldState, vehicle: Vehicle, dvx: float, dvz: float, spin: float = 0.0
) -> None:
    """Add to a vehicle's velocity and its yaw rate, whatever its mass."""
    change = validation.bounded(dvx, "dvx"), validation.bounded(dvz, "dvz")
    state.sim.apply_impulse(_slot(state, vehicle), *change, validation.bounded(spin, "spin"))


def notify_contact(state: WorldState, vehicle: Vehicle, other: Vehicle, magnitude: float) -> None:
    """Report a contact for the next tick's `on_vehicle_contact`. A senseless one is dropped."""
    state.gate.enter("vehicles.notify_contact")
    live = state.vehicle_table.live
    if all(type(one) is Vehicle and live.get(one.id) is one for one in (vehicle, other)):
        state.sim.notify_contact(vehicle._slot, other._slot, as_float(magnitude, "magnitude"))


def set_multipliers(
    state: WorldState,
    vehicle: Vehicle,
    *,
    speed: float | None = None,
    acceleration: float | None = None,
    grip: float | None = None,
    steering: float | None = None,
) -> None:
    """Scale handling, as for a boost or mud, until it is set again or the server stops."""
    given = {"speed": speed, "acceleration": acceleration, "grip": grip, "steering": steering}
    scales = {k: validation.non_negative(v, k) for k, v in given.items() if v is not None}
    state.sim.set_multipliers(_slot(state, vehicle), **scales)


def set_surface(state: WorldState, vehicle: Vehicle, surface: int | None) -> None:
    """Pin the id of the surface that it drives on. None goes back to the map's."""
    id = None if surface is None else validation.whole(surface, "surface", 0, 255)
    state.sim.set_surface(_slot(state, vehicle), id)


def set_locomotion(state: WorldState, vehicle: Vehicle, locomotion: int) -> None:
    """Set a byte that clients receive and the server never reads."""
    value = validation.whole(locomotion, "locomotion", 0, 255)
    state.sim.set_locomotion(_slot(state, vehicle), value)
    state.vehicle_table.touch(vehicle.id)


def _slot(state: WorldState, vehicle: Vehicle) -> int:
    state.gate.enter("A call that moves a vehicle")
    return state.check_vehicle(vehicle)._slot


def _batch(state: WorldState, vehicles: Iterable[Vehicle | int], *values: ArrayLike) -> list[Any]:
    """Whether each exists; then the slots of those that do, and their part of each value."""
    if type(vehicles) is not list:
        if not isinstance(vehicles, Iterable):
            raise validation.wrong("vehicles", "a list of vehicles, or of their ids", vehicles)
        vehicles = list(vehicles)
    slots = state.vehicle_table.slots_of(vehicles, partial(_id_of, state))
    exists = slots >= 0
    if 0 < len(slots) == np.count_nonzero(exists):
        return [exists, slots, *values]
    return [exists, slots[exists], *(column(v, float, len(slots))[exists] for v in values)]


def _for_each(exists: Array, flags: Array) -> Array:
    """The flags of those that exist, with False in the place of each that doesn't."""
    if len(flags) == len(exists):
        return flags
    spread = np.zeros(len(exists), bool)
    spread[exists] = flags
    return spread


def _id_of(state: WorldState, vehicle: Any) -> int:
    if type(vehicle) is Vehicle and not vehicle._listed:
        return 0
    return int(vehicle) if isinstance(vehicle, np.integer) else state.check_vehicle(vehicle)._id


def as_float(value: Any, name: str) -> float:
    """Any number will do: the sim drops one that isn't finite."""
    if type(value) is float:
        return value
    if not isinstance(value, Real):
        raise validation.wrong(name, "a number", value)
    try:
        return float(value)
    except OverflowError:
        return inf
