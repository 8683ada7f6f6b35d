"""Areas in which vehicles can't be damaged, picked, siphoned or claimed."""

from math import dist

from motorpool import (
    Context,
    DamageEvent,
    LockpickEvent,
    LockToggleEvent,
    SiphonEvent,
    TireDamageEvent,
    Vehicle,
    hookimpl,
)

Harm = DamageEvent | TireDamageEvent | LockpickEvent | SiphonEvent | LockToggleEvent


@hookimpl
def before_damage(event: DamageEvent, ctx: Context) -> None:
    protect(event, ctx)


@hookimpl
def before_tire_damage(event: TireDamageEvent, ctx: Context) -> None:
    protect(event, ctx)


@hookimpl
def before_lockpick(event: LockpickEvent, ctx: Context) -> None:
    protect(event, ctx)


@hookimpl
def before_siphon(event: SiphonEvent, ctx: Context) -> None:
    if event.player not in (None, event.vehicle.owner):
        protect(event, ctx)


@hookimpl
def before_lock_toggle(event: LockToggleEvent, ctx: Context) -> None:
    # Whoever turns a lock becomes the owner.
    if event.vehicle.owner not in (None, event.player):
        protect(event, ctx)


def protect(event: Harm, ctx: Context) -> None:
    area = area_around(event.vehicle, ctx)
    if area is not None:
        event.cancel(ctx.text(event.player, "protected", area=area))


def area_around(vehicle: Vehicle, ctx: Context) -> str | None:
    x, _, z = vehicle.position
    for area in ctx.config["areas"]:
        inside = dist((x, z), (area["x"], area["z"])) <= area["radius"]
        if inside and area["zone"] in ("", vehicle.zone):
            return str(area["name"])
    return None
