"""The commands. They take whole names, since a name may be of someone who has never joined."""

import re
from collections.abc import Callable
from math import ceil

from motorpool import CommandError, Context, Player

from . import entries
from .durations import moment, span, split_duration
from .entries import Entry, Sort

PAGE_SIZE = 20
LONGEST_REASON = 300
PAST = {"ban": "banned", "mute": "muted", "whitelist": "on the whitelist"}


def ban(ctx: Context, caller: Player | None, player: str, *duration_and_reason: str) -> str:
    """Keep a player out, for a time such as 30m, 2h or 7d, or until unban."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+){3}", player) and not ctx.players.get(player):
        raise CommandError("Give a player's name. Their ban covers their address too.")
    target, reply = punish(ctx, caller, "ban", player, duration_and_reason)
    if ctx.config["ban_addresses"] and ctx.store["ban"].get(target.id):
        reply += " The ban covers their address too."
    return reply


def mute(ctx: Context, caller: Player | None, player: str, *duration_and_reason: str) -> str:
    """Keep a player from chatting, for a time or until unmute. Their commands still work."""
    return punish(ctx, caller, "mute", player, duration_and_reason)[1]


def unban(ctx: Context, caller: Player | None, player: str) -> str:
    """End a ban."""
    return f"{lift(ctx, caller, 'ban', player).name} is no longer banned."


def unmute(ctx: Context, caller: Player | None, player: str) -> str:
    """End a mute."""
    return f"{lift(ctx, caller, 'mute', player).name} is no longer muted."


def bans(ctx: Context, page: int = 1) -> str:
    """List who is banned."""
    return listing(ctx, "ban", page)


def mutes(ctx: Context, page: int = 1) -> str:
    """List who is muted."""
    return listing(ctx, "mute", page)


def whitelist_list(ctx: Context, page: int = 1) -> str:
    """Say whether the whitelist is on, and who is on it."""
    state = "on" if ctx.store.get("whitelist_on") else "off"
    return f"The whitelist is {state}.\n{listing(ctx, 'whitelist', page)}"


def whitelist_on(ctx: Context) -> str:
    """Let only staff and those on the whitelist join."""
    ctx.store["whitelist_on"] = True
    return "The whitelist is on. Those who are online stay until they leave."


def whitelist_off(ctx: Context) -> str:
    """Let everyone join. The list is kept."""
    ctx.store["whitelist_on"] = False
    return "The whitelist is off."


def whitelist_add(
    ctx: Context, caller: Player | None, name: str, duration: str | None = None
) -> str:
    """Put a player on the whitelist, for a time or until they are removed."""
    seconds, rest = split_duration((duration,) if duration else ())
    if rest:
        raise CommandError('That is no duration. Put a name of "two words" in quotes.')
    target = target_of(ctx, caller, name)
    entry = entries.add(ctx, "whitelist", target, caller, seconds)
    off = "" if ctx.store.get("whitelist_on") else " It is off until you type `whitelist on`."
    return f"{target.name} is on the whitelist {term(ctx, None, entry)}.{off}"


def whitelist_remove(ctx: Context, caller: Player | None, name: str) -> str:
    """Take a player off the whitelist."""
    return f"{lift(ctx, caller, 'whitelist', name).name} is no longer on the whitelist."


BY_NAME: dict[str, Callable[..., str]] = {
    "ban": ban,
    "unban": unban,
    "bans": bans,
    "mute": mute,
    "unmute": unmute,
    "mutes": mutes,
    "whitelist list": whitelist_list,
    "whitelist on": whitelist_on,
    "whitelist off": whitelist_off,
    "whitelist add": whitelist_add,
    "whitelist remove": whitelist_remove,
}


def punish(
    ctx: Context, caller: Player | None, sort: Sort, name: str, words: tuple[str, ...]
) -> tuple[Player, str]:
    seconds, reason = split_duration(words)
    if len(reason) > LONGEST_REASON:
        raise CommandError(f"A reason has at most {LONGEST_REASON} characters.")
    is_stranger = ctx.players.get(name) is None
    target = target_of(ctx, caller, name)
    if target is caller:
        raise CommandError(f"You can't {sort} yourself.")
    check_author(ctx, caller, target, entries.find(ctx, sort, target))
    entry = entries.add(ctx, sort, target, caller, seconds, reason)
    reply = describe(ctx, sort, target, entry)
    ctx.log.info("%s", reply)
    if is_stranger:
        reply += " Nobody has joined under that name, so check its spelling."
    return target, reply


def lift(ctx: Context, caller: Player | None, sort: Sort, name: str) -> Player:
    target = ctx.players.find(name)
    if (entry := entries.find(ctx, sort, target)) is None:
        raise CommandError(f"{target.name} is not {PAST[sort]}.")
    target_of(ctx, caller, target.id)
    if sort != "whitelist":
        if target is caller:
            raise CommandError(f"You can't un{sort} yourself.")
        check_author(ctx, caller, target, entry)
    entries.remove(ctx, sort, target)
    ctx.log.info("%s is no longer %s, by %s.", target.name, PAST[sort], entries.name_of(caller))
    return target


def target_of(ctx: Context, caller: Player | None, name: str) -> Player:
    target = caller if caller and name.casefold() == "me" else ctx.players.named(name)
    if ctx.outranks(target, caller):
        raise CommandError(f"{target.name} outranks you.")
    return target


def check_author(ctx: Context, caller: Player | None, target: Player, entry: Entry | None) -> None:
    """Staff can't undo or shorten what a player above them has decided."""
    if entry and entry["by_id"] and ctx.outranks(ctx.players.named(entry["by_id"]), caller):
        raise CommandError(f"{entry['by']} decided that for {target.name}, and outranks you.")


def listing(ctx: Context, sort: Sort, page: int) -> str:
    found = [(p, e) for p in entries.holders(ctx, sort) if (e := entries.find(ctx, sort, p))]
    if not found:
        return f"Nobody is {PAST[sort]}."
    pages = ceil(len(found) / PAGE_SIZE)
    if not 1 <= page <= pages:
        raise CommandError(f"There is no page {page}. The last is {pages}.")
    shown = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    lines = [describe(ctx, sort, player, entry) for player, entry in shown]
    return "\n".join([*lines, f"Page {page} of {pages}."] if pages > 1 else lines)


def describe(ctx: Context, sort: Sort, player: Player, entry: Entry) -> str:
    verb = "whitelisted" if sort == "whitelist" else PAST[sort]
    why = f": {entry['reason'].removesuffix('.')}" if entry["reason"] else ""
    return f"{player.name} was {verb} by {entry['by']} {term(ctx, None, entry)}{why}."


def notice(ctx: Context, player: Player, key: str, entry: Entry) -> str:
    """What the player is told: until when, and why."""
    parts = [ctx.text(player, key, term=term(ctx, player, entry))]
    if entry["reason"]:
        parts.append(ctx.text(player, "reason", reason=entry["reason"].removesuffix(".")))
    if key != "muted" and ctx.config["appeal"]:
        parts.append(ctx.config["appeal"][:LONGEST_REASON])
    return " ".join(parts)


def term(ctx: Context, reader: Player | None, entry: Entry) -> str:
    if (until := entry["until"]) is None:
        return ctx.text(reader, "lasting")
    return ctx.text(reader, "until", time=moment(until), left=span(until - ctx.time))
