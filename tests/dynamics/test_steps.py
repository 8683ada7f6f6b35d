"""Step events, as a plugin subscribes to them."""

import pytest

from motorpool import MotorpoolError
from support.plugins import run_plugin, write
from support.rigs import drive

EVENTS = [
    "pre_dynamics_step",
    "before_update_blocks",
    "before_integration_step",
    "dynamics_step_completed",
    "pre_visual_update",
]
GOVERNOR = """
def govern(vehicle, ctx):
    if vehicle.dynamics.speed > {limit}:
        vehicle.dynamics.data["input", "throttle"] = 0

@hookimpl
def on_start(ctx):
    for vehicle in ctx.vehicles:
        ctx.on_step(vehicle, "before_update_blocks", govern, vehicle)
"""


@pytest.fixture
def ctx(server):
    return run_plugin(server, "addon", "")


@pytest.fixture
def car(server):
    return server.vehicles.spawn("coupe")


def test_the_five_events_come_in_order(server, ctx, car):
    heard = []
    for event in reversed(EVENTS):
        ctx.on_step(car, event, heard.append, event)
    drive(server, car, 0.05, drive=1)
    steps = round(0.05 / car.dynamics.step_seconds)
    assert heard == EVENTS[:4] * steps + EVENTS[4:]


def test_a_sleeping_car_has_frames_and_no_steps(server, ctx, car):
    heard = []
    for event in EVENTS:
        ctx.on_step(car, event, heard.append, event)
    server.tick(2)
    assert heard == ["pre_visual_update"] * 2


def test_an_add_on_governs_a_standard_car_and_follows_reloads(server, car):
    for limit in (4, 8):
        run_plugin(server, "governor", GOVERNOR.format(limit=limit))
        drive(server, car, 3, drive=1)
        assert car.speed == pytest.approx(limit, abs=0.5)
    server.plugins.disable("governor")
    drive(server, car, 2, drive=1)
    assert car.speed > 12


def test_a_subscription_ends_with_a_cancel_or_its_vehicle(server, ctx, car):
    heard = []
    once = ctx.on_step(car, "pre_dynamics_step", lambda: (heard.append(1), once.cancel()))
    lasting = ctx.on_step(car, "pre_visual_update", heard.append, 2)
    drive(server, car, 0.1, drive=1)
    assert (heard, once.active, lasting.active) == ([1, 2, 2], False, True)

    server.vehicles.destroy(car)
    drive(server, server.vehicles.spawn("coupe"), 0.1, drive=1)
    assert (heard, lasting.active) == ([1, 2, 2], False)


def test_a_subscription_lasts_while_the_owner_tunes_the_kind(server, ctx, car):
    heard = []
    ctx.on_step(car, "pre_visual_update", heard.append, 1)
    write(server.folder / "vehicles/coupe.toml", 'based_on = "coupe"\n[body]\nmass = 2000')
    server.plugins.scan()
    server.tick()
    assert (car.kind.body.mass, heard) == (2000, [1])


def test_a_failing_subscriber_is_quarantined_and_the_car_drives_on(server, ctx, car):
    ctx.on_step(car, "before_integration_step", lambda: 1 / 0)
    drive(server, car, 2, drive=1)
    assert server.plugins["addon"].state == "quarantined"
    assert "before_integration_step" in server.plugins["addon"].error
    assert car.speed > 5


def test_wrong_subscriptions_are_named(server, ctx, car):
    with pytest.raises(MotorpoolError, match='Did you mean "pre_dynamics_step"'):
        ctx.on_step(car, "pre_dynamic_step", print)
    with pytest.raises(MotorpoolError, match="sedan has no step events"):
        ctx.on_step(server.vehicles.spawn("sedan", position=(9, 0, 0)), EVENTS[0], print)
    with pytest.raises(MotorpoolError, match="without its brackets"):
        ctx.on_step(car, EVENTS[0], None)
    with pytest.raises(MotorpoolError, match="Subscribe once"):
        for _ in range(257):
            ctx.on_step(car, EVENTS[0], print)
