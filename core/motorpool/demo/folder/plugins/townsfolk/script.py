"""The deeds. Each is an ordinary call, and the log tells what really came of it."""

from typing import Any

from motorpool import Context, Outcome

from .stage import Scene

BEHIND_THE_BARRIER, THE_SQUARE = (90, -22), (8, -14)


def get_in(ctx: Context, scene: Scene) -> None:
    tell(ctx, "Rosa enters her sedan", ctx.vehicles.enter(scene.car, scene.rosa))
    ctx.state["goal"] = BEHIND_THE_BARRIER


def shoot_truck(ctx: Context, scene: Scene) -> None:
    outcome = ctx.vehicles.damage(scene.truck, 200, player=scene.finn, origin="useable_gun")
    tell(ctx, "Finn shoots Rosa's truck for 200 damage", outcome)


def report_speed(ctx: Context, scene: Scene) -> None:
    if scene.car.driver is scene.rosa:
        others = sum(other.speed > 1 for other in ctx.vehicles if other is not scene.car)
        speed = scene.car.speed * 3.6
        ctx.log.info("Rosa drives at %.0f km/h. Other vehicles on the move: %d.", speed, others)


def siphon(ctx: Context, scene: Scene) -> None:
    outcome = ctx.vehicles.siphon(scene.truck, scene.finn, 250)
    tell(ctx, "Finn siphons 250 fuel from the truck", outcome)


def carjack(ctx: Context, scene: Scene) -> None:
    tell(ctx, "Finn carjacks the truck", ctx.vehicles.carjack(scene.truck, scene.finn))


def flee(ctx: Context, scene: Scene) -> None:
    if scene.car.driver is scene.rosa:
        ctx.state["goal"] = THE_SQUARE
        ctx.log.info("Rosa drives to the square.")


def shoot_car(ctx: Context, scene: Scene) -> None:
    outcome = ctx.vehicles.damage(scene.car, 200, player=scene.finn, origin="useable_gun")
    tell(ctx, "Finn shoots Rosa's sedan for 200 damage", outcome)


def shoot_coupe(ctx: Context, scene: Scene) -> None:
    if scene.coupe.locked:
        outcome = ctx.vehicles.damage(scene.coupe, 200, player=scene.finn, origin="useable_gun")
        tell(ctx, "Finn shoots Rosa's locked coupe for 200 damage", outcome)


def get_out(ctx: Context, scene: Scene) -> None:
    ctx.state["goal"] = None
    if scene.rosa.vehicle:
        tell(ctx, "Rosa gets out", ctx.vehicles.exit(scene.rosa))


# Each deed, and the least time in seconds that it takes.
SCRIPT = (
    (get_in, 1.5),
    (report_speed, 0),
    (shoot_truck, 0),
    (siphon, 0),
    (siphon, 0),
    (carjack, 2),
    (flee, 14),
    (shoot_car, 0),
    (shoot_coupe, 0),
    (get_out, 0),
)


def tell(ctx: Context, deed: str, outcome: Outcome[Any]) -> None:
    changes = [
        f"{entry.plugin} changed {field} from {old} to {new}"
        for entry in outcome.trace
        for field, (old, new) in entry.changes.items()
    ]
    if outcome:
        ctx.log.info("%s.", ": ".join(filter(None, [deed, ", ".join(changes)])))
    else:
        refuser = outcome.cancelled_by or "the server"
        ctx.log.info('%s: %s refused. "%s"', deed, refuser, outcome.reason)
