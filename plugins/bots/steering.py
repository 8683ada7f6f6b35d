"""Steers a whole squad at once. Python runs for a bot only when it needs a new goal.

A squad is a dict of its settings, plus one list for each name in `COLUMNS`, with an item for each
bot that is being driven. They are plain lists, so that reloads and recordings can keep them.
"""

from typing import Any

from motorpool import Context

Squad = dict[str, Any]

# A bot's goal is at `x` and `z`. On a route, `leg` is the index of that point.
COLUMNS = ("ids", "x", "z", "leg", "gives_up_at")


def take_wheel(ctx: Context, squad: Squad, id: int, x: float, z: float) -> None:
    """Start driving a bot that is at x, z. On a route, it heads for the point after the nearest."""
    gaps = [(px - x) * (px - x) + (pz - z) * (pz - z) for px, pz in squad["route"]]
    nearest = gaps.index(min(gaps)) if gaps else 0
    for column, value in zip(COLUMNS, (id, x, z, nearest, 0.0), strict=True):
        squad[column].append(value)
    next_goal(ctx, squad, -1)


def let_go(squad: Squad, id: int) -> None:
    if id in squad["ids"]:
        row = squad["ids"].index(id)
        for column in COLUMNS:
            del squad[column][row]


def next_goal(ctx: Context, squad: Squad, row: int) -> None:
    if route := squad["route"]:
        squad["leg"][row] = leg = (squad["leg"][row] + 1) % len(route)
        squad["x"][row], squad["z"][row] = route[leg]
    else:
        squad["x"][row], squad["z"][row] = somewhere_in(ctx, squad["area"])
    squad["gives_up_at"][row] = ctx.now + squad["patience"]


def somewhere_in(ctx: Context, area: tuple[float, ...]) -> tuple[float, float]:
    return ctx.random.uniform(area[0], area[2]), ctx.random.uniform(area[1], area[3])


def steer(ctx: Context, squad: Squad) -> None:
    if squad["route"] or squad["behaviour"] == "chase":
        done = _patrol_or_chase(ctx, squad)
    else:
        done = ctx.vehicles.drive_toward(squad["ids"], squad["x"], squad["z"], pace=squad["pace"])
    for row in done.nonzero()[0].tolist():
        next_goal(ctx, squad, row)


def _patrol_or_chase(ctx: Context, squad: Squad) -> Any:
    """Steer, and return whether each bot needs a new goal."""
    import numpy as np

    ids, x, z, pace = squad["ids"], np.array(squad["x"]), np.array(squad["z"]), squad["pace"]
    here = ctx.vehicles.positions(ids)
    # Turning for the next point early keeps a patrol from stopping at each.
    done = _squared(x - here[:, 0], z - here[:, 2]) <= squad["reach"] ** 2
    chasing = np.zeros(len(ids), bool)
    if squad["behaviour"] == "chase" and (quarry := _quarry(ctx, squad)):
        prey = np.array(quarry)
        gaps = _squared(prey[:, 0] - here[:, :1], prey[:, 1] - here[:, 2:])
        nearest, gap = prey[gaps.argmin(axis=1)], gaps.min(axis=1)
        chasing = gap <= squad["sight"] ** 2
        x, z = np.where(chasing, nearest[:, 0], x), np.where(chasing, nearest[:, 1], z)
        pace = np.where(chasing & (gap <= squad["reach"] ** 2), 0.0, pace)
    return (done | ctx.vehicles.drive_toward(ids, x, z, pace=pace)) & ~chasing


def give_up_hopeless_goals(ctx: Context, squad: Squad) -> None:
    """Give a new goal to each bot that has run out of time: its goal may be inside a building."""
    now = ctx.now
    for row in [row for row, time in enumerate(squad["gives_up_at"]) if time <= now]:
        next_goal(ctx, squad, row)


def _quarry(ctx: Context, squad: Squad) -> list[tuple[float, float]]:
    west, south, east, north = squad["area"]
    places = [p.position for p in ctx.players if p.alive and p.zone == squad["zone"]]
    return [
        (x, z)
        for x, _, z in places
        if not squad["fenced"] or (west <= x <= east and south <= z <= north)
    ]


def _squared(dx: Any, dz: Any) -> Any:
    return dx * dx + dz * dz
