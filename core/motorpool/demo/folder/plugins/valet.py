"""Keeps visitors driving: finds each newcomer a car, fills tanks, and fetches the stranded."""

from contextlib import suppress

import motorpool as mp
from motorpool import Context, Player, hookimpl

KIND = "sedan"
SQUARE, SQUARE_RADIUS = (0, 0, 0), 12
AHEAD, DOOR = (0, 0, 5), (-1.5, 0, 0)
NEAR_METRES, STRANDED_METRES = 8, 70
LEAST_FUEL_SHARE = 0.75
IDLE_SECONDS = 120


@hookimpl
def on_start(ctx: Context) -> None:
    ctx.state.setdefault("waiting", {})
    ctx.every(0.5, serve)
    ctx.every(10, take_back)
    ctx.every(1, offer_lift, ctx.ui.prompt("Back to the square", fetch, to=[]))


@hookimpl
def before_spawn(event: mp.SpawnEvent) -> None:
    if event.natural:
        event.fuel = max(event.fuel, round(LEAST_FUEL_SHARE * event.kind.max_fuel))


@hookimpl
def after_join(event: mp.JoinEvent, ctx: Context) -> None:
    ctx.state.setdefault("waiting", {})[event.player.id] = event.player


@hookimpl
def after_enter(event: mp.EnterEvent, ctx: Context) -> None:
    ctx.state.get("waiting", {}).pop(event.player.id, None)


def serve(ctx: Context) -> None:
    for player in list(ctx.state["waiting"].values()):
        if not player.online or player.position.distance(SQUARE) > SQUARE_RADIUS:
            del ctx.state["waiting"][player.id]
        elif not any(map(is_free, ctx.vehicles.near(player.position, NEAR_METRES))):
            bring_car(ctx, player)


def is_free(car: mp.Vehicle) -> bool:
    return car.empty and not car.locked and car.fuel > 0 and car.speed < 1


def bring_car(ctx: Context, player: Player) -> None:
    spot = ctx.vehicles.free_spot(KIND, player.position + AHEAD)
    if spot is not None:
        with suppress(mp.SpawnRefused):
            ctx.data(ctx.vehicles.spawn(KIND, position=spot))["lent"] = True
            if spot.distance(player.position) >= NEAR_METRES:  # The square is crowded.
                ctx.players.move(player, spot + DOOR)


def offer_lift(ctx: Context, prompt: mp.Element) -> None:
    walkers = [player for player in ctx.players if player.vehicle is None]
    prompt.update(to=[one for one in walkers if one.position.distance(SQUARE) > STRANDED_METRES])


def fetch(player: Player, ctx: Context) -> None:
    ctx.players.move(player, SQUARE, yaw=0)
    ctx.state["waiting"][player.id] = player


def take_back(ctx: Context) -> None:
    """Abandoned cars would fill the cap under which `respawn` works."""
    for car in ctx.vehicles:
        is_abandoned = car.empty and not car.owner and car.idle_seconds > IDLE_SECONDS
        if is_abandoned and ctx.data(car).get("lent") and not ctx.players.near(car.position, 30):
            ctx.vehicles.destroy(car, reason="abandoned")
