"""Scales damage by its origin and the vehicle's kind, and scales repairs."""

from collections.abc import Mapping

from motorpool import Context, DamageEvent, RepairEvent, hookimpl


@hookimpl
def before_damage(event: DamageEvent, ctx: Context) -> None:
    by_origin = factor_for(event.origin, ctx.config["by_origin"])
    by_kind = factor_for(event.vehicle.kind.name, ctx.config["by_kind"])
    event.amount = round(event.amount * ctx.config["factor"] * by_origin * by_kind)


@hookimpl
def before_repair(event: RepairEvent, ctx: Context) -> None:
    event.amount = round(event.amount * ctx.config["repair_factor"])


def factor_for(name: str, factors: Mapping[str, float]) -> float:
    return next((factor for key, factor in factors.items() if key.lower() == name.lower()), 1.0)
