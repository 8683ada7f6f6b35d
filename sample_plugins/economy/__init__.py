"""Gives players money. To use it, another plugin requires this one and calls `ctx.use("bank")`."""

from motorpool import Context, MailEvent, Player, hookimpl, hookspec


@hookspec
def on_balance_change(player: Player, change: int, balance: int) -> None:
    """A player gained or lost money. Any plugin that requires economy may handle this."""


class Bank:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def balance(self, player: Player) -> int:
        """In a community, this needs `ctx.has_data(player)`."""
        ctx = self._ctx
        if player.id in ctx.store and ctx.has_data(player):
            add_old_balance(ctx, player, ctx.store.pop(player.id))
        return int(ctx.data(player).get("balance", ctx.config["starting_balance"]))

    def add(self, player: Player, change: int) -> None:
        """Change a balance. Raises CommandError if the player can't afford a negative change."""
        ctx = self._ctx
        if not ctx.has_data(player):
            if change < 0:
                raise ctx.error(None, "elsewhere", player=player)
            ctx.mail(player, {"change": change})
            return
        balance = self.balance(player)
        if change < 0 and balance + change < 0:
            raise ctx.error(player, "too_poor", amount=-change, balance=balance)
        ctx.data(player)["balance"] = balance + change
        ctx.hook.on_balance_change(player=player, change=change, balance=balance + change)


@hookimpl
def on_mail(event: MailEvent, ctx: Context) -> None:
    """This runs on whichever server has the player's data, and once for each message."""
    player, message = event.player, event.message
    if "old_balance" in message:
        add_old_balance(ctx, player, message["old_balance"])
        return
    Bank(ctx).add(player, message["change"])
    if "payer" in message:
        ctx.tell(player, "received", player=message["payer"], amount=message["change"])


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.provide("bank", Bank(ctx))
    ctx.command("balance", balance, everyone=True)
    ctx.command("pay", pay, everyone=True)
    ctx.command("economy grant", grant)
    # Other servers can't read this one's ctx.store, so there the move can't wait for each player.
    if ctx.server and ctx.store:
        ctx.every(0.1, move_old_balances)


def balance(ctx: Context, caller: Player) -> str:
    """Show how much money you have."""
    return ctx.text(caller, "balance", amount=Bank(ctx).balance(caller))


def pay(ctx: Context, caller: Player, player: Player, amount: int) -> str:
    """Give some of your money to another player."""
    if amount <= 0:
        raise ctx.error(caller, "not_positive")
    Bank(ctx).add(caller, -amount)
    ctx.mail(player, {"change": amount, "payer": caller.name})
    return ctx.text(caller, "paid", player=player, amount=amount)


def grant(ctx: Context, caller: Player | None, player: Player, amount: int) -> str:
    """Create money for a player, or take some with a negative amount."""
    Bank(ctx).add(player, amount)
    if not ctx.has_data(player):
        return ctx.text(caller, "sent", player=player, amount=amount)
    return ctx.text(caller, "granted", player=player, amount=Bank(ctx).balance(player))


def add_old_balance(ctx: Context, player: Player, balance: int) -> None:
    """Version 1.0 kept balances in ctx.store. The player may since have earned more elsewhere."""
    data, start = ctx.data(player), ctx.config["starting_balance"]
    data["balance"] = data.get("balance", start) + balance - start


def move_old_balances(ctx: Context) -> None:
    for id in list(ctx.store)[:50]:
        ctx.mail(ctx.players.named(id), {"old_balance": ctx.store.pop(id)})
