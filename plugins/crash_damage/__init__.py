"""Damages vehicles that hit a wall or each other, and aircraft that land hard."""

from motorpool import (
    Context,
    ImpactEvent,
    Player,
    Vehicle,
    VehicleContactEvent,
    WallContactEvent,
    hookimpl,
)


@hookimpl
def on_wall_contact(event: WallContactEvent, ctx: Context) -> None:
    if ctx.config["walls"]:
        dent(ctx, event.vehicle, event.speed, event.what, event.vehicle.driver)


@hookimpl
def on_impact(event: ImpactEvent, ctx: Context) -> None:
    if ctx.config["landings"] and event.what == "ground" and event.vehicle.kind.flies:
        dent(ctx, event.vehicle, event.speed, event.what, event.vehicle.driver)


@hookimpl
def on_vehicle_contact(event: VehicleContactEvent, ctx: Context) -> None:
    if not ctx.config["vehicles"] or event.magnitude < ctx.config["min_speed"]:
        return
    first, second = event.vehicle, event.other
    # The lighter vehicle takes the larger share of the change in speed. A wall would give it all.
    share = (second_mass := mass(second)) / (mass(first) + second_mass)
    # Read the drivers now, because a hook on the first damage may destroy either vehicle.
    drivers = first.driver, second.driver
    dent(ctx, first, event.magnitude * share, second, drivers[1])
    dent(ctx, second, event.magnitude * (1 - share), first, drivers[0])


def mass(vehicle: Vehicle) -> float:
    kind = vehicle.kind
    return kind.body.mass * (kind.rail.cars if kind.model == "rail" else 1)


def dent(
    ctx: Context, vehicle: Vehicle, speed: float, hit: Vehicle | str, culprit: Player | None
) -> None:
    config = ctx.config
    if speed < config["min_speed"] or not vehicle.exists or not vehicle.health:
        return
    kind = vehicle.kind
    amount = config["damage_per_speed"] * min(speed, config["max_speed"])
    amount *= kind.crash_damage_multiplier
    if amount < 1 or kind.invulnerable.crashes:
        return
    origin = "vehicle_collision_self_damage" if isinstance(hit, str) else "vehicle_bumper"
    ctx.vehicles.damage(vehicle, amount, player=culprit, origin=origin, source=hit)
