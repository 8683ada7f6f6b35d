"""Players store their vehicles, and take them out again anywhere.

The world and `ctx.data` are saved together, so a crash can't lose or duplicate a vehicle.
"""

from typing import Any

from motorpool import Context, MailEvent, Player, Vehicle, hookimpl

PARKED_SPEED = 1.0


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.command("garage", show, everyone=True)
    ctx.command("garage store", store, everyone=True)
    ctx.command("garage take", take, everyone=True)
    # Other servers can't read this one's ctx.store, so there the move can't wait for each player.
    if ctx.server and ctx.store:
        ctx.every(0.1, move_old_garages)


@hookimpl
def on_start(ctx: Context) -> None:
    for place in ctx.circles("places"):
        ctx.ui.marker(place, label="place", color="blue")
        ctx.ui.prompt("browse", browse, position=place, key="q")


@hookimpl
def on_config(ctx: Context) -> None:
    ctx.ui.clear()
    on_start(ctx)


def show(ctx: Context, caller: Player) -> str:
    """List the vehicles in your garage, and open the menu."""
    if commands_for(caller, ctx):
        ctx.ui.start(caller, browse)
    return "\n".join(rows_for(caller, ctx)) or ctx.text(caller, "empty")


async def browse(player: Player, ctx: Context) -> str | None:
    commands = commands_for(player, ctx)
    if not commands:
        raise ctx.error(player, "empty")
    label = await ctx.ui.menu(player, "title", list(commands))
    if label is None:
        return None
    if label not in commands_for(player, ctx):
        raise ctx.error(player, "changed")
    # As the player's own command, so that the menu obeys their permissions.
    return ctx.execute(f"garage:{commands[label]}", player)


def commands_for(player: Player, ctx: Context) -> dict[str, str]:
    """The menu's labels, and the command that each one stands for."""
    commands = {}
    if (vehicle := ctx.vehicles.looked_at(player)) and vehicle.owner is player:
        commands[ctx.text(player, "put_away", kind=vehicle.kind)] = "garage store"
    return commands | {row: f"garage take {n}" for n, row in enumerate(rows_for(player, ctx), 1)}


def rows_for(player: Player, ctx: Context) -> list[str]:
    return [
        ctx.text(player, "row", number=n, kind=s["kind_name"], health=s["health"], fuel=s["fuel"])
        for n, s in enumerate(garage_of(player, ctx), 1)
    ]


def store(ctx: Context, caller: Player) -> str:
    """Put away the vehicle that you sit in, or face."""
    vehicle = ctx.vehicles.looked_at(caller)
    if vehicle is None:
        raise ctx.error(caller, "no_vehicle")
    if objection := objection_to(vehicle, caller):
        raise ctx.error(caller, objection)
    garage = garage_of(caller, ctx)
    slots = int(ctx.limit(caller, "garage.slots", ctx.config["slots"]))
    if len(garage) >= slots:
        raise ctx.error(caller, "full", slots=slots)
    if caller.vehicle is vehicle:
        # First, so that the snapshot has whatever other plugins note when a drive ends.
        ctx.vehicles.eject(caller)
        if not vehicle.exists:
            raise ctx.error(caller, "no_vehicle")
    snapshot = ctx.vehicles.snapshot(vehicle, data=True)
    ctx.vehicles.destroy(vehicle, reason="garage", player=caller, stored=True)
    garage.append(snapshot)
    return ctx.text(caller, "stored", kind=snapshot["kind_name"])


def take(ctx: Context, caller: Player, number: int = 1) -> str:
    """Bring a vehicle out, at the nearest free spot, and get in."""
    garage = garage_of(caller, ctx)
    if not 1 <= number <= len(garage):
        raise ctx.error(caller, "no_such", number=number)
    if caller.vehicle is not None:
        raise ctx.error(caller, "seated")
    snapshot, yaw, zone = garage[number - 1], caller.yaw, caller.zone
    spot = ctx.vehicles.free_spot(
        snapshot["kind"], caller.position, yaw=yaw, zone=zone, ignore=caller
    )
    if spot is None:
        raise ctx.error(caller, "no_room")
    # A refused spawn raises: the caller reads why, and the vehicle stays in the garage.
    vehicle = ctx.vehicles.spawn(snapshot, position=spot, yaw=yaw, zone=zone, player=caller)
    del garage[number - 1]
    ctx.vehicles.enter(vehicle, caller, force=True)
    return ctx.text(caller, "taken", kind=snapshot["kind_name"])


def garage_of(player: Player, ctx: Context) -> list[dict[str, Any]]:
    """The snapshots of a player's stored vehicles."""
    move_old_garage(ctx, player)
    garage: list[dict[str, Any]] = ctx.data(player).setdefault("vehicles", [])
    return garage


def move_old_garage(ctx: Context, player: Player) -> None:
    """Version 1.0 kept the snapshots in ctx.store."""
    if player.id in ctx.store:
        ctx.mail(player, ctx.store.pop(player.id))


def move_old_garages(ctx: Context) -> None:
    for id in list(ctx.store)[:10]:
        move_old_garage(ctx, ctx.players.named(id))


@hookimpl
def on_mail(event: MailEvent, ctx: Context) -> None:
    garage_of(event.player, ctx).extend(event.message)


def objection_to(vehicle: Vehicle, player: Player) -> str | None:
    if vehicle.owner is not player:
        return "not_yours"
    if vehicle.health == 0 or vehicle.kind.engine == "train":
        return "unfit"
    has_others = any(passenger not in (None, player) for passenger in vehicle.passengers)
    return "in_use" if has_others or vehicle.speed > PARKED_SPEED else None
