"""Other players' locked vehicles can be attacked or towed only at set hours."""

from datetime import datetime, time

from motorpool import Context, Harm, hookimpl

LOOK_SECONDS = 10


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.protect(refusal, ["damage", "tire_damage", "lockpick", "tow"])
    ctx.every(LOOK_SECONDS, look_at_the_clock)
    look_at_the_clock(ctx)


@hookimpl
def on_config(ctx: Context) -> None:
    look_at_the_clock(ctx)


def look_at_the_clock(ctx: Context) -> None:
    # A recording holds the results of background work, so a replay sees the same hours.
    ctx.background(time_of_day, then=follow_the_clock)


def time_of_day() -> str:
    return datetime.now().time().isoformat()


def follow_the_clock(reading: str, ctx: Context) -> None:
    now, opens, closes = time.fromisoformat(reading), ctx.config["opens"], ctx.config["closes"]
    is_open = opens <= now < closes if opens < closes else not closes <= now < opens
    if is_open != ctx.state.get("open", False):
        ctx.state["open"] = is_open
        ctx.broadcast("opened" if is_open else "closed", **hours(ctx))


def refusal(harm: Harm, ctx: Context) -> str | None:
    is_raid = harm.vehicle.locked and harm.by_stranger and harm.action in ctx.config["actions"]
    if is_raid and not ctx.state.get("open", False):
        return ctx.text(harm.player, "closed", **hours(ctx))
    return None


def hours(ctx: Context) -> dict[str, str]:
    return {key: f"{ctx.config[key]:%H:%M}" for key in ("opens", "closes")}
