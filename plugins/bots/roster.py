"""Keeps each squad at strength. The store lists every squad's vehicles, so restarts add none."""

from __future__ import annotations

from math import atan2
from typing import TYPE_CHECKING

from motorpool import MotorpoolError, SpawnRefused

from .steering import Squad, let_go, somewhere_in, take_wheel

if TYPE_CHECKING:
    from motorpool import Context, Vehicle

# For one squad in one round, so that a large one never stalls a tick.
SPAWNS_A_ROUND = 128
CHECKS_A_ROUND = 64

TRIES_FOR_A_PLACE = 8
# Enough to clear a kerb, and too little to reach a roof.
HEADROOM = 1.0


def is_free(vehicle: Vehicle) -> bool:
    """A bot yields to a player at the wheel, and stays put once somebody owns it."""
    return vehicle.driver is None and vehicle.owner is None and not vehicle.exploded


def muster(ctx: Context, name: str, squad: Squad) -> None:
    """Take up the vehicles that a squad has already, and dismiss those that no longer fit."""
    members = list(filter(None, map(ctx.vehicles.get, ctx.store.get(name, ()))))
    fitting = [v for v in members if (v.kind.name, v.zone) == (squad["kind"], squad["zone"])]
    kept = fitting[: squad["count"]]
    ctx.store[name] = [vehicle.id for vehicle in kept]
    for vehicle in filter(is_free, kept):
        take_wheel(ctx, squad, vehicle.id, vehicle.position.x, vehicle.position.z)
    dismiss(ctx, sorted({vehicle.id for vehicle in members} - set(ctx.store[name])))


def dismiss(ctx: Context, ids: list[int]) -> None:
    """One that a player sits in, or owns, stays as an ordinary vehicle."""
    for vehicle in map(ctx.vehicles.get, ids):
        if vehicle is not None and vehicle.empty and vehicle.owner is None:
            ctx.vehicles.destroy(vehicle, reason="bot dismissed")


def look_after(ctx: Context, name: str, squad: Squad) -> None:
    """Check on the next few members, round robin."""
    members, first = ctx.store[name], squad["next_check"]
    turn, driven = members[first : first + CHECKS_A_ROUND], set(squad["ids"])
    squad["next_check"] = first + CHECKS_A_ROUND if first + CHECKS_A_ROUND < len(members) else 0
    for id in turn:
        vehicle = ctx.vehicles.get(id)
        exploded_at = vehicle and vehicle.exploded_at
        if exploded_at is not None and ctx.now >= exploded_at + ctx.config["replace_seconds"]:
            assert vehicle is not None
            ctx.vehicles.destroy(vehicle, reason="bot replaced")
        if vehicle is None or not vehicle.exists:
            members.remove(id)
            let_go(squad, id)
        elif not is_free(vehicle):
            let_go(squad, id)
        else:
            if id not in driven:
                take_wheel(ctx, squad, id, vehicle.position.x, vehicle.position.z)
            if ctx.config["upkeep"]:
                _top_up(ctx, vehicle)


def _top_up(ctx: Context, vehicle: Vehicle) -> None:
    kind = vehicle.kind
    if vehicle.fuel < kind.max_fuel / 2:
        ctx.vehicles.refuel(vehicle, kind.max_fuel)
    if vehicle.exists and 0 < vehicle.health < kind.max_health / 2:
        ctx.vehicles.repair(vehicle, kind.max_health)


def recruit(ctx: Context, name: str, squad: Squad) -> None:
    for _ in range(min(squad["count"] - len(ctx.store[name]), SPAWNS_A_ROUND)):
        try:
            vehicle = _spawn(ctx, squad, len(ctx.store[name]))
        except MotorpoolError as error:
            problem = str(error.outcome.reason if isinstance(error, SpawnRefused) else error)
            if problem != squad["shortage"]:
                ctx.log.warning("The squad %s is short of bots. %s", name, problem)
            squad["shortage"] = problem
            return
        if vehicle is not None and vehicle.exists:
            ctx.store[name].append(vehicle.id)
            if is_free(vehicle):
                take_wheel(ctx, squad, vehicle.id, vehicle.position.x, vehicle.position.z)


def _spawn(ctx: Context, squad: Squad, number: int) -> Vehicle | None:
    kind, zone = ctx.vehicles.kind(squad["kind"]), squad["zone"]
    room = kind.body.length
    for attempt in range(TRIES_FOR_A_PLACE):
        if squad["route"]:
            share = ctx.random.random() if attempt else number / squad["count"]
            x, z, yaw = _along(squad["route"], share)
        else:
            (x, z), yaw = somewhere_in(ctx, squad["area"]), ctx.random.uniform(-3.14, 3.14)
        ground = ctx.world.ground_height(x, z, below=squad["height"] + HEADROOM, zone=zone)
        y = squad["height"] if ground is None or not kind.handling.grounded else ground
        middle, sky = (x, y + HEADROOM, z), (x, y + HEADROOM + kind.body.height, z)
        if not ctx.vehicles.near((x, y, z), room + HEADROOM, zone=zone) and (
            kind.model == "rail" or ctx.world.is_clear(middle, sky, radius=HEADROOM / 2, zone=zone)
        ):
            return ctx.vehicles.spawn(kind, position=(x, y, z), yaw=yaw, zone=zone)
    return None


def _along(route: list[tuple[float, float]], share: float) -> tuple[float, float, float]:
    """The place and heading at a share of the way round a route."""
    leg, part = divmod(share * len(route), 1)
    (x, z), (next_x, next_z) = route[int(leg)], route[(int(leg) + 1) % len(route)]
    # Rounded, because the last digit of an arc tangent differs between systems.
    yaw = round(atan2(next_x - x, next_z - z), 3)
    return x + (next_x - x) * part, z + (next_z - z) * part, yaw
