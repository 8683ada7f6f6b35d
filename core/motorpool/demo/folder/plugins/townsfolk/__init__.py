"""Rosa drives and Finn makes trouble, round after round. Their deeds are in `script.py`."""

from motorpool import Context, DamageEvent, LeaveEvent, UnloadEvent, hookimpl

from .script import SCRIPT
from .stage import clear_stage, current_scene, set_stage

FIRST_STEP_SECONDS = 0.8
STEER_SECONDS = 0.1


@hookimpl
def on_start(ctx: Context) -> None:
    ctx.state.setdefault("cast", {})
    begin_round(ctx, FIRST_STEP_SECONDS)
    ctx.every(STEER_SECONDS, steer)


@hookimpl
def on_unload(event: UnloadEvent, ctx: Context) -> None:
    if event.reason != "reload":
        clear_stage(ctx)


@hookimpl
def on_leave(event: LeaveEvent, ctx: Context) -> None:
    # A person may take the name now, and must not be moved about.
    ctx.state["cast"].pop(event.player.id, None)


@hookimpl
def after_damage(event: DamageEvent, ctx: Context) -> None:
    scene = current_scene(ctx)
    if scene and event.vehicle is scene.car and isinstance(event.source, str):
        ctx.state["goal"] = None
        ctx.log.info("Rosa hits the %s: %d damage, by crash_damage.", event.source, event.amount)


def begin_round(ctx: Context, step_seconds: float) -> None:
    ctx.state["goal"] = None
    ctx.after(step_seconds, play, 0, step_seconds)
    set_stage(ctx)


def play(ctx: Context, step: int, step_seconds: float) -> None:
    scene = current_scene(ctx)
    if scene is None or step >= len(SCRIPT):
        pause, step_seconds = ctx.config["pause_seconds"], ctx.config["step_seconds"]
        ctx.after(max(pause, 0), begin_round, max(step_seconds, 0))
        return
    deed, least_seconds = SCRIPT[step]
    ctx.after(max(step_seconds, least_seconds), play, step + 1, step_seconds)
    deed(ctx, scene)


def steer(ctx: Context) -> None:
    scene = current_scene(ctx) if ctx.state["goal"] else None
    if scene and scene.car.driver is scene.rosa:
        ctx.vehicles.drive_toward([scene.car], *ctx.state["goal"])
