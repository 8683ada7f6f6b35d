"""The two players and Rosa's three vehicles. The store holds their ids, so restarts add none."""

from contextlib import suppress
from typing import NamedTuple

from motorpool import Context, JoinRefused, Player, SpawnRefused, Vehicle

EAST = 1.571
PLAYERS = {"Rosa": (30, 0, -18), "Finn": (38, 0, -10)}
VEHICLES = {"sedan": (30, 0, -22), "truck": (38, 0, -13), "coupe": (18, 0, -25)}
# It stands just outside the safe zone, for visitors to pick its lock.
LOCKED = "coupe"


class Scene(NamedTuple):
    rosa: Player
    finn: Player
    car: Vehicle
    truck: Vehicle
    coupe: Vehicle


def current_scene(ctx: Context) -> Scene | None:
    """None if someone or something is missing, or a visitor has borrowed a vehicle."""
    rosa, finn = (actor(ctx, name) for name in PLAYERS)
    car, truck, coupe = (ctx.vehicles.get(ctx.store.get(kind, 0)) for kind in VEHICLES)
    if not (rosa and finn and car and truck and coupe):
        return None
    borrowed = any(rider not in (None, rosa) for rider in (*car.passengers, *truck.passengers))
    return None if borrowed else Scene(rosa, finn, car, truck, coupe)


def actor(ctx: Context, name: str) -> Player | None:
    player = ctx.players.get(name)
    return player if player and player.id in ctx.state["cast"] else None


def set_stage(ctx: Context) -> None:
    for name, place in PLAYERS.items():
        if player := actor(ctx, name):
            ctx.players.revive(player)
            ctx.players.move(player, place)
        else:
            with suppress(JoinRefused):
                ctx.state["cast"][ctx.players.join(name, position=place).id] = True
    if rosa := actor(ctx, "Rosa"):
        for kind in VEHICLES:
            with suppress(SpawnRefused):
                park(ctx, kind, rosa)


def park(ctx: Context, kind: str, owner: Player) -> None:
    vehicle = ctx.vehicles.get(ctx.store.get(kind, 0))
    if vehicle and vehicle.exploded:
        ctx.vehicles.destroy(vehicle)
    if vehicle is None or not vehicle.exists:
        vehicle = ctx.vehicles.spawn(kind, position=VEHICLES[kind], yaw=EAST)
        ctx.store[kind] = vehicle.id
    if vehicle.exists and vehicle.empty:
        ctx.vehicles.teleport(vehicle, VEHICLES[kind], yaw=EAST)
        ctx.vehicles.set_lock(vehicle, kind == LOCKED, owner=owner)
        if vehicle.fuel < vehicle.kind.max_fuel:
            ctx.vehicles.refuel(vehicle, vehicle.kind.max_fuel)
        if vehicle.health < vehicle.kind.max_health:
            ctx.vehicles.repair(vehicle, vehicle.kind.max_health)


def clear_stage(ctx: Context) -> None:
    for name in PLAYERS:
        if player := actor(ctx, name):
            ctx.players.leave(player)
    ctx.state["cast"].clear()
