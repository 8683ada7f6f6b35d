"""`server.vehicles` and `ctx.vehicles`: a list of its methods, and the rule behind each."""

from __future__ import annotations

from collections.abc import Iterator

from motorpool.assets.kind import Kind
from motorpool.common import validation
from motorpool.manager.api.facade import Facade, action, method
from motorpool.manager.api.vehicle_and_player import Player, Vehicle
from motorpool.manager.rules import (
    attachments,
    destruction,
    driving,
    entities,
    free_spot,
    fuel,
    locks,
    paint_and_tires,
    queries,
    seats,
    spawn_options,
    spawning,
    switches,
    teleporting,
    towing,
    trunks,
)
from motorpool.manager.rules import damage as health
from motorpool.manager.state.world_state import WorldState
from motorpool.sim.simulation import Counters


class Vehicles(Facade):
    """Every vehicle, and all that can be done to one.

    A refusal by the rules or by a plugin is an `Outcome`. A wrong call raises a `MotorpoolError`.
    """

    _label = "vehicles"

    near = method(queries.near)
    owned_by = method(queries.owned_by)
    looked_at = method(queries.looked_at)
    free_spot = method(free_spot.free_spot)
    kind = method(queries.kind)
    get_kind = method(queries.get_kind)
    draw = method(queries.draw)

    spawn = action(spawning.spawn)
    snapshot = method(spawn_options.snapshot)

    destroy = action(destruction.destroy)
    destroy_all = action(destruction.destroy_all)

    set_inputs = method(driving.set_inputs)
    drive_toward = method(driving.drive_toward)
    positions = method(driving.positions)
    teleport = action(teleporting.teleport)
    set_velocity = method(driving.set_velocity)
    apply_impulse = method(driving.apply_impulse)
    displace = action(teleporting.displace)
    notify_contact = method(driving.notify_contact)
    set_multipliers = method(driving.set_multipliers)
    set_surface = method(driving.set_surface)
    set_locomotion = method(driving.set_locomotion)

    enter = action(seats.enter)
    exit = action(seats.exit)
    eject = action(seats.eject)
    swap = action(seats.swap)

    damage = action(health.damage)
    repair = action(health.repair)

    siphon = action(fuel.siphon)
    refuel = action(fuel.refuel)
    set_fuel = action(fuel.set_fuel)
    charge_battery = action(fuel.charge_battery)
    set_battery = action(fuel.set_battery)

    toggle_lock = action(locks.toggle_lock)
    set_lock = action(locks.set_lock)
    lockpick = action(locks.lockpick)
    carjack = action(locks.carjack)

    paint = action(paint_and_tires.paint)
    set_skin = action(paint_and_tires.set_skin)
    damage_tire = action(paint_and_tires.damage_tire)
    change_tire = action(paint_and_tires.change_tire)
    set_turret = action(paint_and_tires.set_turret)

    switch = action(switches.switch)
    horn = action(switches.horn)

    tow = action(towing.tow)
    release = action(towing.release)
    unhook = action(towing.unhook)

    set_trunk = action(trunks.set_trunk)
    plant = action(attachments.plant)
    uproot = action(attachments.uproot)
    locate = method(attachments.locate)

    register = action(entities.register)
    unregister = action(entities.unregister)

    def __init__(self, state: WorldState) -> None:
        super().__init__(state)
        # `ctx` and `Server` check their own arguments with these.
        self._vehicle, self._player = state.check_vehicle, state.check_player
        self._instigator = state.check_instigator

    def __len__(self) -> int:
        self._state.gate.check_thread("len(vehicles)")
        return len(self._state.vehicle_table.live)

    def __iter__(self) -> Iterator[Vehicle]:
        """Iterate in order of id, wrecks included. It is safe to spawn and destroy on the way."""
        self._state.gate.check_thread("vehicles")
        return iter(self._state.vehicle_table)

    def __contains__(self, vehicle: object) -> bool:
        return type(vehicle) is Vehicle and self.get(vehicle.id) is vehicle

    def get(self, id: int) -> Vehicle | None:
        """The vehicle with this id; None if it is gone or dormant."""
        self._state.gate.check_thread("vehicles.get")
        return self._state.vehicle_table.live.get(id)

    @property
    def kinds(self) -> list[Kind]:
        """Every kind, by name."""
        return list(self._state.catalog)

    @property
    def counters(self) -> Counters:
        """How often the sim's limits were reached."""
        return self._state.sim.counters

    # Written here because it runs for every vehicle on every tick, and `method` adds a call.
    def set_input(
        self,
        vehicle: Vehicle,
        *,
        steer: float = 0.0,
        drive: float = 0.0,
        handbrake: bool = False,
        flags: int = 0,
        tick: int | None = None,
        player: Player | None = None,
        pitch: float = 0.0,
        roll: float = 0.0,
        lift: float = 0.0,
    ) -> bool:
        """Hold this input until it is replaced or goes stale. True if it was accepted.

        Axes are clamped to [-1, 1]. Input is dropped if the vehicle is gone, `player` isn't its
        driver, an axis isn't finite, or `tick` is stale or too far ahead. In an aircraft, `pitch`
        raises the nose, `roll` lowers the side that `steer` turns to, and `lift` climbs.
        """
        state = self._state
        state.gate.enter("vehicles.set_input")
        if type(vehicle) is Vehicle and not vehicle._listed:
            return False
        slot = state.check_vehicle(vehicle)._slot
        if player is not None and vehicle._seats[0] is not player:
            return False
        if tick is not None and type(tick) is not int:
            tick = validation.index(tick, "tick")
        flags = validation.whole(flags, "flags", 0, 255) if flags else 0
        axes = driving.as_float(steer, "steer"), driving.as_float(drive, "drive")
        if not (type(pitch) is type(roll) is type(lift) is float):
            names = "pitch", "roll", "lift"
            pitch, roll, lift = map(driving.as_float, (pitch, roll, lift), names)
        return state.sim.set_input(slot, *axes, handbrake, flags, tick, (pitch, roll, lift))
