"""Removes vehicles that nobody uses, after warning their owners."""

from motorpool import Context, Vehicle, hookimpl

SWEEP_SECONDS = 5


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.every(SWEEP_SECONDS, sweep)
    ctx.command("despawner clear", announce_clearing)


def sweep(ctx: Context) -> None:
    warning = ctx.config["warning_seconds"]
    due = {}
    for vehicle in ctx.vehicles:
        if not vehicle.exists or vehicle.idle_seconds < ctx.config["idle_seconds"] - warning:
            continue
        if not is_removable(vehicle, ctx):
            continue
        due[vehicle.id] = ctx.state.get(vehicle.id, ctx.now + warning)
        if vehicle.id not in ctx.state:
            tell_owner(vehicle, "warning", ctx)
        if ctx.now >= due[vehicle.id] and vehicle.idle_seconds >= ctx.config["idle_seconds"]:
            tell_owner(vehicle, "removed", ctx)
            ctx.vehicles.destroy(vehicle, reason="despawner")
    # A vehicle that was used meanwhile drops out, and gets a new warning next time.
    ctx.state.clear()
    ctx.state.update(due)


def announce_clearing(ctx: Context, seconds: float = 30) -> None:
    """Warn everyone, and then remove the empty vehicles."""
    ctx.after(seconds, clear)
    ctx.broadcast("countdown", seconds=seconds)


def clear(ctx: Context) -> None:
    removed = [
        ctx.vehicles.destroy(vehicle, reason="despawner")
        for vehicle in ctx.vehicles
        if vehicle.exists and is_removable(vehicle, ctx)
    ]
    ctx.broadcast("cleared", count=len(removed))


def is_removable(vehicle: Vehicle, ctx: Context) -> bool:
    spared = vehicle.locked and ctx.config["spare_locked"]
    return vehicle.empty and vehicle.kind.engine != "train" and not spared


def tell_owner(vehicle: Vehicle, message: str, ctx: Context) -> None:
    if vehicle.owner is not None:
        ctx.tell(vehicle.owner, message, kind=vehicle.kind, seconds=ctx.config["warning_seconds"])
