"""Scales damage by its origin and the vehicle's kind, and scales repairs."""

from motorpool import Context, DamageEvent, Kind, RepairEvent, hookimpl


@hookimpl
def before_damage(event: DamageEvent, ctx: Context) -> None:
    by_origin, by_kind = origin_factor(event.origin, ctx), kind_factor(event.vehicle.kind, ctx)
    event.amount = round(event.amount * ctx.config["factor"] * by_origin * by_kind)


@hookimpl
def before_repair(event: RepairEvent, ctx: Context) -> None:
    event.amount = round(event.amount * ctx.config["repair_factor"])


def origin_factor(origin: str, ctx: Context) -> float:
    for name, factor in ctx.config["by_origin"].items():
        if name.lower() == origin:
            return float(factor)
    return 1.0


def kind_factor(kind: Kind, ctx: Context) -> float:
    for name, factor in ctx.config["by_kind"].items():
        # Skip factors of 1, or the default would hide one set under another name of the kind.
        if factor != 1 and ctx.vehicles.get_kind(name) == kind:
            return float(factor)
    return 1.0
