"""Every hook is documented, is fired by the real manager, and survives a destroy from inside."""

import contextlib
from pathlib import Path

import pytest

from motorpool import MotorpoolError
from motorpool_hookspecs import hooks
from support.puppet import HOOKS, Puppet

DOCS = Path(__file__).parents[2] / "docs"
WALL = "[[zones.main.boxes]]\ncenter = [100, 1, 5]\nsize = [40, 4, 1]\n[zones.sea]\nwater_level = 9"
# The host fires these, to one plugin alone.
LIFECYCLE = ["on_config", "on_load", "on_start", "on_unload"]


def crash(server, kind, position):
    server.vehicles.set_velocity(server.vehicles.spawn(kind, position=position), (0, 0, 8))
    server.tick(20)


def tow(server, car):
    server.vehicles.exit(car.driver)
    server.vehicles.tow(server.vehicles.spawn("truck", position=(0, 0, 7)), car)


def vacant(action):
    return lambda s, car, ada: (s.vehicles.exit(ada), action(s, car, ada))


# Each is played with ada at the wheel of her locked, dented, half-full car.
ACTIONS = {
    "spawn": lambda s, car, ada: s.vehicles.spawn("kart", position=(9, 0, 0)),
    "damage": lambda s, car, ada: s.vehicles.damage(car, 999, can_repair=False),
    "tire_damage": lambda s, car, ada: s.vehicles.damage_tire(car, 0),
    "repair": lambda s, car, ada: s.vehicles.repair(car, 5),
    "enter": vacant(lambda s, car, ada: s.vehicles.enter(car, ada)),
    "exit": lambda s, car, ada: s.vehicles.exit(ada),
    "swap": lambda s, car, ada: s.vehicles.swap(ada, 1),
    "lockpick": vacant(lambda s, car, ada: s.vehicles.lockpick(car, ada)),
    "carjack": vacant(lambda s, car, ada: s.vehicles.carjack(car, ada)),
    "siphon": vacant(lambda s, car, ada: s.vehicles.siphon(car, ada, 5)),
    "lock_toggle": lambda s, car, ada: s.vehicles.toggle_lock(ada),
    "refuel": lambda s, car, ada: s.vehicles.refuel(car, 5),
    "paint": lambda s, car, ada: s.vehicles.paint(car, "#010203"),
    "skin": lambda s, car, ada: s.vehicles.set_skin(car, 1),
    "tire_change": lambda s, car, ada: s.vehicles.change_tire(car, 0, fitted=False),
    "tow": lambda s, car, ada: tow(s, car),
    "unhook": lambda s, car, ada: (tow(s, car), s.vehicles.unhook(car, player=ada)),
    "battery_change": lambda s, car, ada: s.vehicles.charge_battery(car),
    "teleport": lambda s, car, ada: s.vehicles.teleport(car, (50, 0, 0)),
    "drown": lambda s, car, ada: (s.vehicles.teleport(car, (0, 0, 0), zone="sea"), s.tick()),
    "transfer": lambda s, car, ada: s.vehicles.set_lock(car, False),
    "trunk_change": lambda s, car, ada: s.vehicles.set_trunk(car, [{"id": 7}], player=ada),
    "join": lambda s, car, ada: s.players.join("bob"),
    "chat": lambda s, car, ada: s.players.chat(ada, "hello"),
}
PLAYS = {
    **{f"{when}_{name}": play for name, play in ACTIONS.items() for when in ("before", "after")},
    "before_admit": vacant(lambda s, car, ada: s.vehicles.enter(car, ada)),
    "on_vehicle_change": lambda s, car, ada: s.vehicles.plant(car, "flag"),
    "on_tick": lambda s, car, ada: s.tick(),
    "on_refused": lambda s, car, ada: s.vehicles.enter(car, ada),
    "on_pre_destroy": lambda s, car, ada: s.vehicles.destroy(car),
    "after_destroy": lambda s, car, ada: s.vehicles.destroy(car),
    "on_explode": lambda s, car, ada: (s.vehicles.damage(car, 999), s.advance(4)),
    "on_uproot": ACTIONS["damage"],
    "on_switch": lambda s, car, ada: s.vehicles.switch(car, "headlights", True),
    "on_horn": lambda s, car, ada: s.vehicles.horn(car),
    "on_wall_contact": lambda s, car, ada: crash(s, "sedan", (100, 0, 0)),
    "on_vehicle_contact": lambda s, car, ada: crash(s, "sedan", (0, 0, -6)),
    "on_impact": lambda s, car, ada: crash(s, "coupe", (100, 0, 0)),
    "on_mail": lambda s, car, ada: s.plugins.context("puppet").mail(ada, "hello"),
    "on_leave": lambda s, car, ada: s.players.leave(ada),
    "on_death": ACTIONS["damage"],
    "on_revive": lambda s, car, ada: (s.players.kill(ada), s.players.revive(ada)),
    "on_register": lambda s, car, ada: s.vehicles.register(s.entities.spawn("ox"), "kart"),
    "on_unregister": vacant(
        lambda s, car, ada: (s.vehicles.register(ada, "kart"), s.players.kill(ada))
    ),
    "on_zone_enter": lambda s, car, ada: s.entities.spawn("ox"),
}
# Travel takes a second server, as in community/test_travel.py.
WORLD_HOOKS = [hook for hook in HOOKS if hook not in (*LIFECYCLE, "before_travel", "after_travel")]


@pytest.fixture
def stage(start):
    server = start(WALL)
    ada = server.players.join("ada")
    car = server.vehicles.spawn("sedan", owner=ada, fuel=500, health=500, battery=5000)
    server.vehicles.enter(car, ada)
    server.vehicles.plant(car, "sign")
    return server, car, ada


@pytest.mark.parametrize("hook", HOOKS)
def test_every_hook_has_docs(hook):
    assert getattr(hooks, hook).__doc__
    assert any(f"`{hook}`" in page.read_text("utf-8") for page in DOCS.glob("*.md"))


def test_every_before_has_an_after():
    assert {hook.replace("before_", "after_") for hook in HOOKS} - set(HOOKS) == {"after_admit"}


def test_the_host_fires_the_lifecycle_hooks(server):
    puppet = Puppet(server, manifest="[config]\nsize = 1")
    server.plugins.configure("puppet", {"size": 2})
    server.plugins.disable("puppet")
    assert sorted(puppet.take()) == LIFECYCLE


@pytest.mark.parametrize("hook", WORLD_HOOKS)
def test_the_manager_fires_each_hook_and_survives_a_destroy_from_inside_it(stage, hook):
    server, _, ada = stage
    puppet = Puppet(server)
    puppet.once(hook, lambda event: server.vehicles.destroy_all())
    assert hook in PLAYS, "Add a play that fires this hook."
    PLAYS[hook](*stage)

    event = puppet.events(hook)[0]
    assert type(event).__name__ == getattr(hooks, hook).__annotations__["event"].partition(".")[2]
    assert set(type(event).__annotations__) == {name for name in vars(event) if name[0] != "_"}
    if hook.startswith("before_") and hook != "before_spawn" and "vehicle" in vars(event):
        afters = puppet.events(hook.replace("before_", "after_"))
        assert event not in afters and puppet.events("on_refused")
    gone = [event.vehicle.id for event in puppet.events("on_pre_destroy")]
    assert 1 in gone and len(gone) == len(set(gone))
    assert (ada.vehicle, ada.seat, puppet.error) == (None, None, None)
    server.advance(5)
    server.save()


@pytest.mark.parametrize("action", ACTIONS)
def test_a_cancelled_action_changes_nothing(stage, action):
    server, car, ada = stage
    puppet, seen = Puppet(server), []

    def world():
        vehicle_table = [
            (server.vehicles.snapshot(v), v.passengers, v.towing) for v in server.vehicles
        ]
        return vehicle_table, car.velocity, ada.position, list(server.players)

    puppet.on(f"before_{action}", lambda event: (seen.append(world()), event.cancel("No.")))
    with contextlib.suppress(MotorpoolError):
        ACTIONS[action](*stage)
    assert seen == [world()] and not puppet.events(f"after_{action}")
    [refusal] = puppet.events("on_refused")
    assert (refusal.action, refusal.outcome.cancelled_by) == (action, "puppet")
