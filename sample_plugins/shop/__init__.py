"""Players buy vehicles with the economy plugin's money."""

from economy import Bank

from motorpool import CommandError, Context, Kind, Player, SpawnRefused, hookimpl


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.command("shop", show, everyone=True)
    ctx.command("shop buy", buy, everyone=True)


def show(ctx: Context, caller: Player | None) -> str:
    """List what is for sale."""
    rows = [ctx.text(caller, "offer", **offer) for offer in ctx.config["offers"]]
    return "\n".join(rows) or ctx.text(caller, "closed")


def buy(ctx: Context, caller: Player, kind: Kind) -> str:
    """Buy a vehicle. It arrives where you stand, locked to you."""
    prices = {offer["kind"].lower(): offer["price"] for offer in ctx.config["offers"]}
    price = prices.get(kind.name.lower())
    if price is None:
        raise CommandError(ctx.text(caller, "not_sold", kind=kind))
    if caller.vehicle is not None:
        raise CommandError(ctx.text(caller, "seated"))
    bank: Bank = ctx.use("bank")
    bank.add(caller, -price)
    try:
        ctx.vehicles.spawn(
            kind,
            position=caller.position,
            yaw=caller.yaw,
            zone=caller.zone,
            owner=caller,
            player=caller,
        )
    except SpawnRefused:
        bank.add(caller, price)
        raise
    return ctx.text(caller, "bought", kind=kind, price=price)
