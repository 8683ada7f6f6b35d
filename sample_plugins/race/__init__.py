"""Kart races round a circuit. The race is in `ctx.state`, so a reload only has to draw it again."""

from contextlib import suppress
from functools import partial
from math import atan2, ceil
from typing import Any

import motorpool as mp
from motorpool import Context, Player, hookimpl

COUNTDOWN, KEPT_LAPS = 3, 1000
Laps = dict[str, list[Any]]  # Each player's best [seconds, name, vehicle], by id.
Racer = dict[str, Any]  # Made in add_racer. `ctx.state` is for plain data, not our own classes.


@hookimpl
def on_start(ctx: Context) -> None:
    ctx.every(0.1, step)
    if not ctx.state.get("racers"):
        end_race(ctx)  # A server that was killed in mid-race has left its karts behind.
    draw_course(ctx)
    for key in [key for key in ctx.store if key.startswith("best laps")]:
        ctx.task(move_old_board(key, ctx))
    for racer in ctx.state["racers"].values():
        equip(ctx, racer)
    step(ctx)


@hookimpl
def on_config(ctx: Context) -> None:
    end_race(ctx)
    draw_course(ctx)


@hookimpl
def on_unload(event: mp.UnloadEvent, ctx: Context) -> None:
    if event.reason != "reload":
        end_race(ctx)


@hookimpl
def after_teleport(event: mp.TeleportEvent, ctx: Context) -> None:
    if event.vehicle.id in ctx.state.get("racers", {}):
        send_home(ctx, ctx.state["racers"][event.vehicle.id], "out")


@hookimpl
def before_lock_toggle(event: mp.LockToggleEvent, ctx: Context) -> None:
    if event.vehicle.id in ctx.state.get("racers", {}):  # Whoever locks a vehicle owns it.
        event.cancel(ctx.text(event.player, "borrowed"))


@hookimpl
def before_travel(event: mp.TravelEvent, ctx: Context) -> None:
    if event.vehicle and event.vehicle.id in ctx.state.get("racers", {}):
        event.cancel(ctx.text(event.player, "borrowed"))


def circles(ctx: Context, setting: str) -> list[mp.Circle]:
    return [circle for circle in ctx.circles(setting) if circle.zone == ctx.world.zones[0]]


def draw_course(ctx: Context) -> None:
    ctx.ui.clear()
    for area in ctx.state.get("areas", []):
        area.remove()
    lobbies = circles(ctx, "lobby")
    rings = circles(ctx, "checkpoints")
    if len(lobbies) != 1 or len({ring.center for ring in rings}) < 3:
        raise mp.MotorpoolError("Give config/race.toml one lobby, and three checkpoints or more.")
    lobby = lobbies[0]
    ctx.ui.marker(lobby, color="cyan", label="race")
    ctx.ui.prompt("join", join, position=lobby)
    ctx.ui.route([ring.center for ring in [*rings, rings[0]]], color="white")
    board = ctx.ui.table("best_laps", [], columns=["driver", "vehicle", "time"], to=[])
    near = ctx.area(lobby.center, radius=lobby.radius + 4, on_enter=show_board, on_leave=show_board)
    gates = [ctx.area(ring.center, radius=ring.radius, on_enter=pass_ring) for ring in rings]
    ctx.state.update(lobby=lobby.center, board=board, areas=[near, *gates])


def join(player: Player, ctx: Context) -> None:
    if not ctx.state["racers"]:
        ctx.state.update(starts=ctx.now + ctx.config["lobby_seconds"] + COUNTDOWN, count=None)
    if ctx.state["count"] is not None or not free_slots(ctx):
        raise ctx.error(player, "under_way")
    kart = add_racer(ctx, free_slots(ctx)[0], player)
    ctx.players.move(player, kart.position)  # This takes them out of any other vehicle.
    ctx.vehicles.enter(kart, player, force=True)
    ctx.broadcast("joined", player=player)
    ctx.tell(player, "rules")


def free_slots(ctx: Context) -> list[int]:
    taken = [racer["slot"] for racer in ctx.state["racers"].values()]
    return [slot for slot in range(ctx.config["grid"]) if slot not in taken]


def add_racer(ctx: Context, slot: int, player: Player | None) -> mp.Vehicle:
    """Put a kart on the grid, which is two abreast. A racer with no player is a bot."""
    rings = circles(ctx, "checkpoints")
    ahead = (rings[0].center - rings[-1].center).normalized()
    row, column = divmod(slot, 2)
    spot = rings[0].center - ahead * (rings[0].radius + 7 * row)
    spot += ahead.cross((0, 1, 0)) * (3 - 6 * column)
    yaw = round(atan2(ahead.x, ahead.z), 3)  # The last digit of atan2 differs between systems.
    spot = ctx.vehicles.free_spot(ctx.config["kind"], spot, yaw=yaw) or spot
    kart = ctx.vehicles.spawn(ctx.config["kind"], position=spot, yaw=yaw, locked=True)
    ctx.store["karts"].append(kart.id)
    name = player.name if player else f"Bot {slot + 1}"
    racer: Racer = {"name": name, "player": player, "kart": kart, "slot": slot}
    racer.update(rings_passed=0, lap=1, lap_began=ctx.state["starts"])
    ctx.state["racers"][kart.id] = racer
    equip(ctx, racer)
    return kart


def equip(ctx: Context, racer: Racer) -> None:
    """Hold a kart until the start, and give its driver a HUD. A reload ends both."""
    starts = ctx.state["starts"]
    if racer["kart"].exists and ctx.now < starts:
        ctx.modify(racer["kart"], frozen=True, seconds=starts - ctx.now)
    if player := racer["player"]:
        racer["ring"] = ctx.ui.marker(goal(ctx, racer), color="cyan", label="checkpoint", to=player)
        racer["timer"] = ctx.ui.timer("starts_in", until=starts, to=player)
        racer["table"] = ctx.ui.table("positions", [], anchor="top_right", to=player)


def goal(ctx: Context, racer: Racer) -> mp.Circle:
    rings = circles(ctx, "checkpoints")
    passed: int = racer["rings_passed"]
    return rings[(passed + 1) % len(rings)]


def step(ctx: Context) -> None:
    if not ctx.state["racers"]:
        return
    for racer in list(ctx.state["racers"].values()):
        kart = racer["kart"]
        if not kart.exists or kart.exploded or kart.driver is not racer["player"]:
            send_home(ctx, racer, "out")
        elif racer["player"] is None and ctx.now >= ctx.state["starts"]:
            ring = goal(ctx, racer)
            pace = ctx.config["bot_pace"] * (1 - 0.03 * racer["slot"])
            ctx.vehicles.drive_toward([kart], ring.x, ring.z, pace=pace)
    players = [racer["player"] for racer in ctx.state["racers"].values() if racer["player"]]
    deadline = ctx.state["starts"] + ctx.config["laps"] * ctx.config["lap_seconds"]
    if not players or ctx.now > deadline:
        end_race(ctx)
    else:
        count_down(ctx, players)
        update_huds(ctx)


def count_down(ctx: Context, players: list[Player]) -> None:
    count = max(ceil(ctx.state["starts"] - ctx.now), 0)
    if count > COUNTDOWN or count == ctx.state["count"]:
        return
    if ctx.state["count"] is None and ctx.config["bots"]:
        with suppress(mp.SpawnRefused):  # A full server races with fewer bots.
            for slot in free_slots(ctx):
                add_racer(ctx, slot, None)
    ctx.state["count"] = count
    ctx.ui.banner(count or "go", seconds=0.9, color="gold", to=players)


def update_huds(ctx: Context) -> None:
    def progress(racer: Racer) -> tuple[int, float]:
        return racer["rings_passed"], -goal(ctx, racer).center.distance(racer["kart"].position)

    racers = sorted(ctx.state["racers"].values(), key=progress, reverse=True)
    rows = list(ctx.state["results"])
    for racer in racers:
        rows.append([len(rows) + 1, racer["name"], None])
    for row, racer in enumerate(racers, start=len(ctx.state["results"])):
        if racer["player"]:
            ring = goal(ctx, racer)
            racer["ring"].update(position=ring.center, radius=ring.radius)
            racer["table"].update(rows=rows, highlight=row)
            if ctx.now >= ctx.state["starts"]:
                lap = {"lap": racer["lap"], "laps": ctx.config["laps"]}
                racer["timer"].update(label="lap", values=lap, until=None, since=racer["lap_began"])


def pass_ring(event: mp.AreaEvent, ctx: Context) -> None:
    racer = ctx.state["racers"].get(event.vehicle.id) if event.vehicle else None
    if racer and event.crossed and event.area.center == goal(ctx, racer).center:
        racer["rings_passed"] += 1
        ctx.vehicles.set_fuel(racer["kart"], racer["kart"].kind.max_fuel)
        if racer["rings_passed"] % len(circles(ctx, "checkpoints")) == 0:
            end_lap(ctx, racer, event.time)
        update_huds(ctx)  # So that the ring moves on at once.


def end_lap(ctx: Context, racer: Racer, now: float) -> None:
    if player := racer["player"]:
        seconds = now - racer["lap_began"]
        ctx.tell(player, "lap_time", time=clock(seconds))
        lap = [seconds, player.name, racer["kart"].kind.display_name]
        ctx.shared.update(board_key(ctx), partial(with_laps, {player.id: lap}), {})
    racer["lap"] += 1
    racer["lap_began"] = now
    if racer["lap"] > ctx.config["laps"]:
        place = len(ctx.state["results"]) + 1
        time = clock(now - ctx.state["starts"])
        ctx.state["results"].append([place, racer["name"], time])
        send_home(ctx, racer, "finished", place=place)
        if player:
            ctx.broadcast("result", place=place, name=player, time=time, color="gold")


def board_key(ctx: Context) -> str:
    """Every course has its own board, which all servers share."""
    course = " ".join(f"{ring.x:g},{ring.z:g}" for ring in circles(ctx, "checkpoints"))
    return f"best laps {course}"[:1000]


def with_laps(new: Laps, old: Laps) -> Laps:
    best = old | {id: min(lap, old.get(id, lap)) for id, lap in new.items()}
    return dict(sorted(best.items(), key=lambda item: item[1])[:KEPT_LAPS])


async def move_old_board(key: str, ctx: Context) -> None:
    """Version 1.0 kept the boards in ctx.store."""
    await ctx.shared.update(key[:1000], partial(with_laps, ctx.store[key]), {})
    del ctx.store[key]


async def show_board(event: mp.AreaEvent, ctx: Context) -> None:
    laps = sorted((await ctx.shared.get(board_key(ctx), {})).values())[:10]
    rows = [[name, vehicle, clock(seconds)] for seconds, name, vehicle in laps]
    ctx.state["board"].update(rows=rows, to=event.area.players if rows else [])


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"


def send_home(ctx: Context, racer: Racer, message: str, **values: object) -> None:
    """Take back a racer's kart, and put its player back at the lobby."""
    ctx.state["racers"].pop(racer["kart"].id, None)
    if racer["kart"].exists:
        ctx.vehicles.destroy(racer["kart"], reason="race over")
    if player := racer["player"]:
        ctx.ui.clear(player)
        if player.online:
            ctx.players.move(player, ctx.state["lobby"])
            ctx.ui.banner(message, values=values, seconds=5, to=player)


def end_race(ctx: Context) -> None:
    for racer in list(ctx.state.get("racers", {}).values()):
        send_home(ctx, racer, "out")
    for kart_id in ctx.store.get("karts", []):
        if kart := ctx.vehicles.get(kart_id):
            ctx.vehicles.destroy(kart, reason="race over")
    ctx.store["karts"] = []
    ctx.state.update(racers={}, results=[])
