import math

import pytest

from motorpool import MotorpoolError
from support.puppet import Puppet


def test_times_and_armour_apply_before_the_hook_and_never_to_repair(start):
    server = start("[vehicles]\narmor_multiplier = 0.5")
    puppet, car = Puppet(server), server.vehicles.spawn("sedan")
    puppet.on("before_damage", lambda event: setattr(event, "amount", event.amount + 100))
    outcome = server.vehicles.damage(car, 33, times=3)
    assert outcome.trace[0].changes == {"amount": (49, 149)}
    assert server.vehicles.repair(car, 10, times=2).event.amount == 20
    assert car.health == 1000 - 149 + 20


def test_amounts_are_what_took_effect(server, car):
    assert "no repair" in server.vehicles.repair(car, 5).reason
    assert server.vehicles.damage(car, 100, times=0.29).event.amount == 29
    assert server.vehicles.repair(car, 500).event.amount == 29
    assert server.vehicles.damage(car, 1e200, times=1e200).event.amount == 1000


def test_damage_below_one_does_nothing_unless_a_plugin_raises_it(server, car, puppet):
    assert not server.vehicles.damage(car, 0.9)
    assert puppet.take() == ["before_damage", "on_refused"]
    puppet.sets("before_damage", amount=7)
    assert server.vehicles.damage(car, 0.9) and car.health == 993


@pytest.mark.parametrize("amount", [-1, math.nan, math.inf, "5", None, True])
def test_a_senseless_amount_raises_and_is_a_plugins_error(server, car, puppet, amount):
    for action in (server.vehicles.damage, server.vehicles.repair, server.vehicles.refuel):
        with pytest.raises(MotorpoolError, match="amount must be"):
            action(car, amount)
    puppet.sets("before_damage", amount=amount)
    assert "amount must be" in server.vehicles.damage(car, 10).trace[0].error
    assert car.health == 990


@pytest.mark.parametrize(
    ("flags", "stopped"),
    [
        ("weapons", {"punch"}),
        ("explosions", {"rocket_explosion"}),
        ("environment", {"lightning"}),
        ("crashes", {"vehicle_bumper"}),
        ("weapons explosions environment", None),
    ],
)
def test_invulnerability_is_checked_before_plugins(server, define, puppet, flags, stopped):
    define("tank", "[invulnerable]\n" + "".join(f"{flag} = true\n" for flag in flags.split()))
    tank = server.vehicles.spawn("tank")
    origins = {"punch", "rocket_explosion", "lightning", "vehicle_bumper", "unknown"}
    refused = {origin for origin in origins if not server.vehicles.damage(tank, 1, origin=origin)}
    assert refused == (stopped or origins)
    assert {event.origin for event in puppet.events("before_damage")} == origins - refused


def test_zero_health_lights_a_four_second_fuse(server, car, ada, puppet):
    server.vehicles.enter(car, ada)
    server.vehicles.damage(car, 1000, player=ada, origin="punch")
    assert "no health" in server.vehicles.damage(car, 1).reason
    server.tick(79)
    assert not car.exploded
    puppet.take()
    server.tick()
    [explosion] = puppet.events("on_explode")
    assert (explosion.vehicle, explosion.player, explosion.origin) == (car, ada, "punch")
    assert puppet.take() == ["after_exit", "on_explode", "on_death"]
    assert (car.exploded, car.exploded_at, car.empty, ada.alive) == (True, 4.0, True, False)
    assert "wreck" in server.vehicles.repair(car, 1).reason


def test_a_repair_puts_the_fuse_out_and_a_new_one_burns_in_full(server, car):
    server.vehicles.damage(car, 1000)
    server.advance(3)
    server.vehicles.repair(car, 1)
    server.vehicles.damage(car, 1)
    server.advance(3)
    assert not car.exploded
    server.advance(1)
    assert car.exploded


def test_a_fuse_burns_on_after_a_restart(start):
    server = start()
    server.vehicles.damage(server.vehicles.spawn("sedan"), 1000, player=server.players.join("ada"))
    server.advance(3)
    server = start()
    puppet = Puppet(server)
    server.advance(1)
    assert [event.player.name for event in puppet.events("on_explode")] == ["ada"]


def test_a_blast_falls_off_with_distance_and_passes_the_damage_hook(server, car, puppet):
    others = [server.vehicles.spawn("truck", position=(x, 0, 0)) for x in (4, -6, 9)]
    near, far = (server.players.join(f"at {z}", position=(0, 0, z)) for z in (3, 6))
    server.vehicles.damage(car, 1000, can_repair=False, player=far)
    assert [2000 - other.health for other in others] == [250, 125, 0]
    assert (near.alive, far.health) == (False, 50)
    blows = [(e.origin, e.source, e.player, e.can_repair) for e in puppet.events("before_damage")]
    assert blows[1:] == [("vehicle_explosion", car, far, False)] * 2


def test_a_harmless_explosion_only_ejects(server, define, ada, car):
    define("toy", "explosion_damages = false")
    toy = server.vehicles.spawn("toy", position=(3, 0, 0))
    server.vehicles.enter(toy, ada)
    server.vehicles.damage(toy, 1000, can_repair=False)
    assert (toy.exploded, ada.vehicle, ada.health, car.health) == (True, None, 100, 1000)


def test_a_chain_of_1000_wrecks_does_not_recurse(server, puppet):
    line = [server.vehicles.spawn("kart", position=(5 * n, 0, 0), health=9) for n in range(1000)]
    server.vehicles.damage(line[0], 9, can_repair=False)
    assert [event.vehicle for event in puppet.events("on_explode")] == line
    assert puppet.error is None


def test_nor_does_a_chain_that_a_plugin_makes(server, puppet):
    line = [server.vehicles.spawn("kart", position=(20 * n, 0, 0)) for n in range(100)]

    def blow_up_the_next(event):
        if following := server.vehicles.get(event.vehicle.id + 1):
            server.vehicles.damage(following, 300, can_repair=False)

    puppet.on("on_explode", blow_up_the_next)
    server.vehicles.damage(line[0], 300, can_repair=False)
    assert all(kart.exploded for kart in line)


def test_hooks_nest_32_deep_and_then_get_a_clear_error(server, car, puppet):
    puppet.on("after_damage", lambda event: server.vehicles.damage(car, 1))
    assert server.vehicles.damage(car, 1)
    assert car.health == 1000 - 32
    assert "32 nested actions" in puppet.error
    puppet.reactions.clear()
    assert server.vehicles.damage(car, 1)


def test_tires_burst_and_are_replaced(server, car, ada, bob, puppet):
    assert server.vehicles.damage_tire(car, 1, player=ada, origin="useable_gun")
    assert car.tires == tuple(wheel.intact for wheel in car.wheels) == (True, False, True, True)
    for index, reason in ((1, "no tire"), (4, "no wheel"), (-1, "no wheel")):
        assert reason in server.vehicles.damage_tire(car, index).reason
    assert len(puppet.events("before_tire_damage")) == 1
    server.vehicles.enter(car, bob)
    assert "driving" in server.vehicles.change_tire(car, 1, player=ada).reason
    server.vehicles.exit(bob)
    assert server.vehicles.change_tire(car, 1, player=ada) and all(car.tires)
    train = server.vehicles.spawn("train", position=(50, 0, 0))
    assert not server.vehicles.damage_tire(train, 0)
