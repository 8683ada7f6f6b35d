"""In a community, each server's copy of all entries, for the players whose data is elsewhere.

The copies meet in `ctx.shared`. Of two for the same player and sort, the later one counts.
"""

from typing import Any

from motorpool import Context

EXCHANGE_SECONDS = 2
_ASKED_AT_ONCE = 100

Copies = dict[str, dict[str, Any]]


def find(ctx: Context, sort: str, id: str) -> Any:
    """The entry, or None."""
    return ctx.store.get("copies", {}).get(f"{sort} {id}", {}).get("entry")


def note(ctx: Context, sort: str, id: str, entry: Any, address: str | None) -> None:
    """Put a player on a list, or with no entry take them off it."""
    _list(ctx, sort, id, entry, address)
    if ctx.server:
        copies = ctx.store.setdefault("copies", {})
        # Later than the one that it replaces, even if this machine's clock is behind.
        at = max(ctx.time, copies.get(f"{sort} {id}", {}).get("at", 0) + 0.001)
        copies[f"{sort} {id}"] = {"at": at, "entry": entry, "address": address}
        ctx.state["is_sent"] = False


def _list(ctx: Context, sort: str, id: str, entry: Any, address: str | None) -> None:
    if entry:
        ctx.store.setdefault(sort, {})[id] = address
    else:
        ctx.store.get(sort, {}).pop(id, None)


def begin(ctx: Context) -> None:
    """Entries from before the server joined its community have no copies yet."""
    copies = ctx.store.get("copies", {})
    listed = [(sort, id) for sort in ("ban", "mute", "whitelist") for id in ctx.store.get(sort, {})]
    ctx.state.update(is_sent=False, is_busy=False, seen=None)
    ctx.state["lacking"] = [(sort, id) for sort, id in listed if f"{sort} {id}" not in copies]
    ctx.every(EXCHANGE_SECONDS, exchange)


async def exchange(ctx: Context) -> None:
    state = ctx.state
    for sort, id in state["lacking"][:_ASKED_AT_ONCE]:
        ctx.mail(ctx.players.named(id), {"sort": sort})
    del state["lacking"][:_ASKED_AT_ONCE]
    if state["is_busy"]:
        return
    state["is_busy"] = True
    try:
        if not state["is_sent"]:
            state["is_sent"] = True
            await ctx.shared.update("copies", lambda old: old | _later(_own(ctx), old), {})
            await ctx.shared.update("changes", lambda count: count + 1, 0)
        # The count is small, and the copies are only fetched when it has risen.
        if (count := await ctx.shared.get("changes")) != state["seen"]:
            for key, copy in _later(await ctx.shared.get("copies", {}), _own(ctx)).items():
                ctx.store.setdefault("copies", {})[key] = copy
                sort, _, id = key.partition(" ")
                _list(ctx, sort, id, copy["entry"], copy["address"])
            state["seen"] = count
    finally:
        state["is_busy"] = False


def _own(ctx: Context) -> Copies:
    copies: Copies = ctx.store.get("copies", {})
    return copies


def _later(these: Copies, than: Copies) -> Copies:
    return {k: copy for k, copy in these.items() if k not in than or copy["at"] > than[k]["at"]}
