from datetime import datetime, timedelta
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[1]


def window(opens_in, closes_in):
    """Its ends are so many hours from now."""
    now = datetime.now()
    ends = {"opens": opens_in, "closes": closes_in}
    return {key: (now + timedelta(hours=hours)).time() for key, hours in ends.items()}


# At any hour, one of each pair runs past midnight.
@pytest.mark.parametrize(
    ("ends", "is_open"), [((-1, 1), True), ((2, 1), True), ((1, -1), False), ((1, 2), False)]
)
def test_raids_work_only_inside_the_window(server, ends, is_open):
    server.plugins.load(PLUGIN, window(*ends))
    server.finish_background()
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan", owner=ada)

    assert server.vehicles.damage(car, 10, player=ada)
    assert server.vehicles.damage(car, 10, origin="crash")
    assert server.vehicles.damage(car, 10, player=bob).ok is is_open
    assert server.vehicles.damage_tire(car, 0, player=bob).ok is is_open
    assert server.vehicles.lockpick(car, bob).ok is is_open


def test_an_action_that_is_left_out_works_at_any_hour(server):
    server.plugins.load(PLUGIN, {**window(1, 2), "actions": ["damage"]})
    server.finish_background()
    ada, bob = server.players.join("ada"), server.players.join("bob")
    car = server.vehicles.spawn("sedan", owner=ada)

    assert not server.vehicles.damage(car, 10, player=bob)
    assert server.vehicles.lockpick(car, bob)


def test_everyone_hears_when_it_opens_and_closes(server):
    ada = server.players.join("ada")
    server.plugins.load(PLUGIN, window(-1, 1))
    server.finish_background()
    server.plugins.configure("raid_window", window(1, 2))
    server.finish_background()

    opened, closed = ada.messages
    assert opened.startswith("The raid window is open until")
    assert closed.startswith("Locked vehicles are protected until")
