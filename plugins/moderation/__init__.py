"""Bans, mutes and a whitelist. Each command needs the permission `moderation.NAME`."""

from motorpool import ChatEvent, Context, JoinEvent, MailEvent, Player, hookimpl

from . import commands, copies, entries
from .commands import notice

# Passes the whitelist, and a ban of someone else at the same address.
EXEMPT = "moderation.exempt"


@hookimpl
def on_load(ctx: Context) -> None:
    for name, command in commands.BY_NAME.items():
        ctx.command(name, command)
    if ctx.server:
        copies.begin(ctx)


@hookimpl
def on_mail(event: MailEvent, ctx: Context) -> None:
    """A message with no entry only asks for a copy of the one that there is."""
    player, sort = event.player, event.message["sort"]
    entries.keep(ctx, sort, player, entry := event.message.get("entry", ctx.data(player).get(sort)))
    if "entry" not in event.message:
        return
    if sort == "ban" and entry:
        ctx.players.leave(player, reason=notice(ctx, player, "banned", entry))
    elif sort == "mute" and entry:
        ctx.players.tell(player, notice(ctx, player, "muted", entry))
    elif sort == "mute":
        ctx.tell(player, "unmuted")


@hookimpl
def before_join(event: JoinEvent, ctx: Context) -> None:
    player = event.player
    if ban := entries.find(ctx, "ban", player):
        event.cancel(notice(ctx, player, "banned", ban))
    elif ctx.allowed(player, EXEMPT):
        return
    elif ban := ban_of_address(ctx, player, event.address):
        event.cancel(notice(ctx, player, "address_banned", ban))
    elif ctx.store.get("whitelist_on") and not entries.find(ctx, "whitelist", player):
        event.cancel(ctx.text(player, "not_listed"))


@hookimpl
def after_join(event: JoinEvent, ctx: Context) -> None:
    if event.address is not None:
        ctx.data(event.player)["address"] = event.address


@hookimpl
def before_chat(event: ChatEvent, ctx: Context) -> None:
    if mute := entries.find(ctx, "mute", event.player):
        event.cancel(notice(ctx, event.player, "muted", mute))


def ban_of_address(ctx: Context, player: Player, address: str | None) -> entries.Entry | None:
    if address is None or not ctx.config["ban_addresses"]:
        return None
    for banned in entries.holders(ctx, "ban", address):
        ban = entries.find(ctx, "ban", banned)
        if ban and not (ban["by_id"] and ctx.outranks(player, ctx.players.named(ban["by_id"]))):
            return ban
    return None
