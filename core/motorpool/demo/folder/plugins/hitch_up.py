"""Hitches a truck and a trailer that spawn points have put one behind the other."""

from motorpool import Context, SpawnEvent, hookimpl

NEAR_METRES = 10


@hookimpl
def after_spawn(event: SpawnEvent, ctx: Context) -> None:
    new = event.vehicle
    if new and new.natural and (new.kind.hitch or new.kind.name == "truck"):
        parked = [each for each in ctx.vehicles.near(new.position, NEAR_METRES) if each.empty]
        for truck in (each for each in parked if each.natural and each.kind.name == "truck"):
            for trailer in (each for each in parked if each.natural and each.kind.hitch):
                ctx.vehicles.tow(truck, trailer)  # It is refused if either is out of place.
