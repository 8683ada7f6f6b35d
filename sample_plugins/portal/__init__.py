"""Whoever drives or walks into a portal goes to another server, with what they drive."""

import math
from functools import partial

from motorpool import AreaEvent, Context, Player, TravelEvent, hookimpl


@hookimpl
def on_load(ctx: Context) -> None:
    ctx.command("travel", travel)


@hookimpl
def on_start(ctx: Context) -> None:
    ctx.state["areas"] = []
    for portal in ctx.circles("portals"):
        # So that all servers can have the same settings.
        if (server := portal.name.casefold()) != ctx.server:
            ctx.ui.marker(portal, label="sign", values={"server": portal.name}, color="purple")
            enter = partial(go_through, ctx, server)
            area = ctx.area(portal.center, radius=portal.radius, zone=portal.zone, on_enter=enter)
            ctx.state["areas"].append(area)


@hookimpl
def on_config(ctx: Context) -> None:
    ctx.ui.clear()
    for area in ctx.state["areas"]:
        area.remove()
    on_start(ctx)


@hookimpl
def before_travel(event: TravelEvent, ctx: Context) -> None:
    vehicle, player = event.vehicle, event.player
    while vehicle is not None:
        if vehicle.owner not in (None, player):
            event.cancel(ctx.text(player, "not_yours", owner=vehicle.owner, kind=vehicle.kind))
        vehicle = vehicle.towing


@hookimpl
def after_travel(event: TravelEvent, ctx: Context) -> None:
    # So that they come back facing away from the portal.
    player = event.player
    if player.vehicle is None:
        ctx.players.move(player, player.position, yaw=player.yaw + math.pi)


async def go_through(ctx: Context, server: str, event: AreaEvent) -> None:
    # Someone who comes back appears where they left, inside the portal, and has not crossed it.
    if event.crossed and event.player is not None:
        await ctx.travel(event.player, server)


async def travel(ctx: Context, caller: Player, server: str) -> None:
    """Go to another server from anywhere, with the vehicle that you drive."""
    await ctx.travel(caller, server)
