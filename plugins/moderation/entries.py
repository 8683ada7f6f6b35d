"""Bans, mutes and places on the whitelist.

Each is an entry in `ctx.data(player)`. `ctx.store` lists who has one, with any banned address.
A change goes by mail, since the player's data may be on another server.
"""

from typing import Any, Literal

from motorpool import Context, Player

from . import copies

Sort = Literal["ban", "mute", "whitelist"]
Entry = dict[str, Any]


def add(
    ctx: Context,
    sort: Sort,
    player: Player,
    by: Player | None,
    seconds: float | None = None,
    reason: str = "",
) -> Entry:
    now = ctx.time
    entry = {
        "reason": reason,
        "by": name_of(by),
        "by_id": by.id if by else None,
        "since": now,
        "until": None if seconds is None else now + seconds,
    }
    _send(ctx, sort, player, entry)
    return entry


def name_of(caller: Player | None) -> str:
    return caller.name if caller else "the console"


def remove(ctx: Context, sort: Sort, player: Player) -> None:
    _send(ctx, sort, player, None)


def _send(ctx: Context, sort: Sort, player: Player, entry: Entry | None) -> None:
    if not ctx.has_data(player):
        copies.note(ctx, sort, player.id, entry, None)
    ctx.mail(player, {"sort": sort, "entry": entry})


def keep(ctx: Context, sort: Sort, player: Player, entry: Entry | None) -> None:
    """Set or remove an entry, where the player's data is."""
    data = ctx.data(player)
    if entry:
        data[sort] = entry
    else:
        data.pop(sort, None)
    copies.note(ctx, sort, player.id, entry, data.get("address") if sort == "ban" else None)


def find(ctx: Context, sort: Sort, player: Player) -> Entry | None:
    """The entry that is in force. One that has run out is removed."""
    is_here = ctx.has_data(player)
    entry: Entry | None = (
        ctx.data(player).get(sort) if is_here else copies.find(ctx, sort, player.id)
    )
    if entry and entry["until"] is not None and entry["until"] <= ctx.time:
        if is_here:
            keep(ctx, sort, player, None)
        return None
    return entry


def holders(ctx: Context, sort: Sort, address: str | None = None) -> list[Player]:
    """Who has an entry, the newest first. Some may have run out."""
    listed = ctx.store.get(sort, {})
    ids = [id for id, theirs in listed.items() if address in (None, theirs)]
    return [ctx.players.named(id) for id in reversed(ids)]
