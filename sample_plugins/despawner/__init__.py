"""Removes vehicles that nobody uses, after warning their owners.

`ctx.state` holds each warned vehicle's deadline. `ctx.data` lists what an offline owner has lost.
"""

from motorpool import Context, JoinEvent, MailEvent, Vehicle, hookimpl

SWEEP_SECONDS = 5


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.every(SWEEP_SECONDS, sweep)
    ctx.command("despawner clear", announce_clearing)


@hookimpl
def after_join(event: JoinEvent, ctx: Context) -> None:
    # Version 1.0 kept the list in ctx.store.
    lost = ctx.store.pop(event.player.id, []) + ctx.data(event.player).pop("lost", [])
    for kind in lost:
        ctx.tell(event.player, "removed_while_away", kind=kind)
    # The player missed any warning while offline, so forget it and let the next sweep warn again.
    for vehicle in ctx.vehicles.owned_by(event.player):
        ctx.state.pop(vehicle.id, None)


@hookimpl
def on_mail(event: MailEvent, ctx: Context) -> None:
    """In a community, the owner may be online on another server."""
    if event.player.online:
        ctx.tell(event.player, "removed_while_away", kind=event.message)
    else:
        ctx.data(event.player).setdefault("lost", []).append(event.message)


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
            remove(vehicle, ctx)
    # Forget vehicles that were used since their warning, so that they get a new one next time.
    ctx.state.clear()
    ctx.state.update(due)


def announce_clearing(ctx: Context, seconds: float = 30) -> None:
    """Warn everyone, and then remove the empty vehicles."""
    ctx.after(seconds, clear)
    ctx.broadcast("countdown", seconds=seconds)


def clear(ctx: Context) -> None:
    count = 0
    for vehicle in ctx.vehicles:
        if is_removable(vehicle, ctx):
            remove(vehicle, ctx)
            count += 1
    ctx.broadcast("cleared", count=count)


def remove(vehicle: Vehicle, ctx: Context) -> None:
    if vehicle.owner is not None and not vehicle.owner.online:
        ctx.mail(vehicle.owner, vehicle.kind.name)
    ctx.vehicles.destroy(vehicle, reason="despawner")


def is_removable(vehicle: Vehicle, ctx: Context) -> bool:
    spared = vehicle.locked and ctx.config["spare_locked"]
    in_use = not vehicle.empty or vehicle.towed_by is not None
    return not in_use and vehicle.kind.engine != "train" and not spared


def tell_owner(vehicle: Vehicle, message: str, ctx: Context) -> None:
    if vehicle.owner is not None:
        ctx.tell(vehicle.owner, message, kind=vehicle.kind, seconds=ctx.config["warning_seconds"])
