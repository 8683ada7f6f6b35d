"""Spawns and removes each squad's bots. Their ids are stored, so a restart adds no more."""

from collections.abc import Collection
from math import atan2, cos, sin

from motorpool import Context, MotorpoolError, SpawnRefused, Vehicle

from .steering import Squad, let_go, somewhere_in, take_wheel

_SQUAD = "squad:"

# Work is spread over ticks, so that a large squad doesn't exceed the plugin's time limit.
SPAWNS_A_TICK = 8
CHECKS_A_TICK = 32

TRIES_FOR_A_PLACE = 8
# How far above a squad's height to look for ground, in metres: over a kerb, but under a roof.
HEADROOM = 1.0
# A plane that appears in the air starts at this share of its top speed.
CRUISING_SHARE = 0.75


def is_free(vehicle: Vehicle) -> bool:
    """Whether the plugin may drive this bot: it has no driver, no owner, and is not a wreck."""
    return vehicle.driver is None and vehicle.owner is None and not vehicle.exploded


def members_of(ctx: Context, name: str) -> list[int]:
    members: list[int] = ctx.store.setdefault(_SQUAD + name, [])
    return members


def disband_all_but(ctx: Context, names: Collection[str]) -> None:
    for key in list(ctx.store):
        if key.startswith(_SQUAD) and key.removeprefix(_SQUAD) not in names:
            dismiss(ctx, ctx.store.pop(key))


def muster(ctx: Context, name: str, squad: Squad) -> None:
    """Keep the vehicles that a squad has already, and dismiss those that no longer fit."""
    members = list(filter(None, map(ctx.vehicles.get, members_of(ctx, name))))
    fitting = [v.id for v in members if (v.kind.name, v.zone) == (squad["kind"], squad["zone"])]
    ctx.store[_SQUAD + name] = kept = fitting[: squad["count"]]
    dismiss(ctx, sorted({vehicle.id for vehicle in members} - set(kept)))


def dismiss(ctx: Context, ids: list[int]) -> None:
    if ids:
        ctx.store.setdefault("dismissed", []).extend(ids)


def remove_dismissed(ctx: Context) -> None:
    """Destroy dismissed bots, a few in each tick, except those that a player sits in or owns."""
    if not (dismissed := ctx.store.get("dismissed")):
        return
    turn = dismissed[:SPAWNS_A_TICK]
    del dismissed[:SPAWNS_A_TICK]
    ctx.after(0, remove_dismissed)
    for vehicle in map(ctx.vehicles.get, turn):
        if vehicle is not None and vehicle.empty and vehicle.owner is None:
            ctx.vehicles.destroy(vehicle, reason="bot dismissed")


def make_round(ctx: Context, name: str) -> None:
    """Check a squad's bots and then spawn the missing ones, a few in each tick."""
    ctx.state["on_round"].remove(name)
    squad = ctx.state["squads"].get(name)
    # While the kind is missing, its bots are saved but hidden, and must not be replaced.
    if squad is None or ctx.vehicles.get_kind(squad["kind"]) is None:
        return
    if look_after(ctx, name, squad) or recruit(ctx, name, squad):
        begin_round(ctx, name)
    else:
        squad["next_check"] = 0


def begin_round(ctx: Context, name: str) -> None:
    if name not in ctx.state["on_round"]:
        ctx.state["on_round"].append(name)
        ctx.after(0, make_round, name)


def look_after(ctx: Context, name: str, squad: Squad) -> bool:
    """Check, service or drop the squad's next few bots. Return whether more are left to check."""
    members, first = members_of(ctx, name), squad["next_check"]
    turn = members[first : first + CHECKS_A_TICK]
    ids, upkeep = squad["ids"], ctx.config["upkeep"]
    undriven = set(turn).difference(ids) if len(ids) < len(members) else set()
    squad["next_check"] += len(turn)
    for id in turn:
        vehicle = ctx.vehicles.get(id)
        if vehicle is not None and is_free(vehicle):
            if id in undriven:
                take_wheel(ctx, squad, id, vehicle.position.x, vehicle.position.z)
            kind = vehicle.kind
            is_low = vehicle.fuel < kind.max_fuel / 2 or vehicle.health < kind.max_health / 2
            if kind.envelope or (upkeep and is_low):
                _service(ctx, vehicle, upkeep)
            continue
        if vehicle is not None and _is_old_wreck(ctx, vehicle):
            ctx.vehicles.destroy(vehicle, reason="bot replaced")
        if vehicle is None or not vehicle.exists:
            members.remove(id)
            squad["next_check"] -= 1
        if id not in undriven:
            let_go(squad, id)
    return bool(squad["next_check"] < len(members))


def _is_old_wreck(ctx: Context, vehicle: Vehicle) -> bool:
    since = vehicle.exploded_at
    return since is not None and ctx.now >= since + ctx.config["replace_seconds"]


def _service(ctx: Context, vehicle: Vehicle, upkeep: bool) -> None:
    """A hook on any of these actions may destroy the vehicle."""
    kind = vehicle.kind
    if kind.envelope and not vehicle.blimp:
        ctx.vehicles.switch(vehicle, "blimp", True)
    if upkeep and vehicle.exists and vehicle.fuel < kind.max_fuel / 2:
        ctx.vehicles.refuel(vehicle, kind.max_fuel)
    if upkeep and vehicle.exists and 0 < vehicle.health < kind.max_health / 2:
        ctx.vehicles.repair(vehicle, kind.max_health)


def recruit(ctx: Context, name: str, squad: Squad) -> bool:
    """Spawn a few of the squad's missing bots. Return whether any was spawned."""
    members = members_of(ctx, name)
    before = len(members)
    for _ in range(min(squad["count"] - before, SPAWNS_A_TICK)):
        try:
            vehicle = _spawn(ctx, squad, len(members))
        except MotorpoolError as error:
            problem = str(error.outcome.reason if isinstance(error, SpawnRefused) else error)
            if problem != squad["shortage"]:
                ctx.log.warning("The squad %s is short of bots. %s", name, problem)
            squad["shortage"] = problem
            return False
        if vehicle is not None and vehicle.exists:
            members.append(vehicle.id)
            if is_free(vehicle):
                take_wheel(ctx, squad, vehicle.id, vehicle.position.x, vehicle.position.z)
    return len(members) > before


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
            vehicle = ctx.vehicles.spawn(
                kind, position=(x, y, z), yaw=yaw, zone=zone, paint=squad["paint"]
            )
            if vehicle.exists and kind.wings and y > (ground or 0.0) + HEADROOM:
                speed = kind.handling.max_speed * CRUISING_SHARE
                ctx.vehicles.set_velocity(vehicle, (speed * sin(yaw), 0.0, speed * cos(yaw)))
            return vehicle
    return None


def _along(route: list[tuple[float, float]], share: float) -> tuple[float, float, float]:
    """Return x, z and yaw at a fraction `share` of the way round a route."""
    leg, part = divmod(share * len(route), 1)
    (x, z), (next_x, next_z) = route[int(leg)], route[(int(leg) + 1) % len(route)]
    # Rounded, because the last digit of an arc tangent differs between systems.
    yaw = round(atan2(next_x - x, next_z - z), 3)
    return x + (next_x - x) * part, z + (next_z - z) * part, yaw
