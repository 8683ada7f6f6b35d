import json
from math import dist

import pytest

from motorpool import Server

SQUARE = [[0, 0], [0, 80], [80, 80], [80, 0]]


def muster(server, **squad):
    server.plugins.configure("bots", {"squads.test": squad})
    server.tick(4)
    assert server.plugins["bots"].error is None
    return list(server.vehicles)


def trail(server, vehicle, seconds):
    """Where it is, four times a second."""
    return [server.advance(0.25) or vehicle.position[::2] for _ in range(4 * seconds)]


def test_nothing_spawns_until_there_is_a_squad(server):
    server.advance(3)

    assert len(server.vehicles) == 0
    assert "config/bots.toml" in server.execute("bots")


def test_wanderers_roam_their_area(server):
    bot, *_ = muster(server, count=3, area=[100, 100, 200, 200])
    places = trail(server, bot, 60)

    assert all(85 < part < 215 for place in places for part in place)
    assert sum(map(dist, places, places[1:])) > 250
    assert server.execute("bots") == "test: wander, 3 of 3 sedan"


@pytest.mark.parametrize("kind", ["sedan", "coupe"])
def test_a_patrol_goes_round_its_route_in_order(server, kind):
    (bot,) = muster(server, behaviour="patrol", route=SQUARE, kind=kind)
    places = trail(server, bot, 60)

    near = [n for place in places for n, corner in enumerate(SQUARE) if dist(place, corner) < 10]
    visits = [n for n, before in zip(near, [None, *near], strict=False) if n != before]
    assert visits[:6] == [0, 1, 2, 3, 0, 1]


def test_a_chaser_follows_a_player_in_sight_and_stops_short(server):
    (bot,) = muster(server, behaviour="chase", sight=1000, reach=15, pace=0.3)
    ada = server.players.join("ada", position=(300, 0, 0))
    server.advance(70)

    assert 3 < dist(bot.position, ada.position) < 15 and bot.speed == 0
    server.players.leave(ada)
    server.advance(4)
    assert bot.speed > 2


def test_a_bot_backs_out_from_a_wall_and_gets_round_it(tmp_path):
    wall = "[zones.main]\nboxes = [{ center = [0, 1, 30], size = [12, 2, 1] }]"
    (tmp_path / "motorpool.toml").write_text(wall)
    with Server(tmp_path, seed=0) as server:
        (bot,) = muster(server, behaviour="patrol", route=SQUARE)
        assert any(z > 60 for _, z in trail(server, bot, 30))
        assert bot.health < 1000


def test_a_bot_yields_to_a_player_at_the_wheel_and_carries_on_after(server):
    (bot,) = muster(server)
    ada = server.players.join("ada", position=bot.position)
    server.vehicles.enter(bot, ada)
    server.advance(4)
    assert bot.speed == 0

    server.vehicles.exit(ada)
    server.advance(3)
    assert bot.speed > 2


def test_losses_are_made_good(server):
    server.plugins.configure("bots", {"replace_seconds": 3})
    removed, wrecked, dry = muster(server, count=3)
    server.vehicles.destroy(removed)
    server.vehicles.damage(wrecked, 5000, can_repair=False)
    server.vehicles.siphon(dry, None, 1000)
    server.advance(7)

    assert [(bot.id, bot.speed > 1) for bot in server.vehicles] == [(3, True), (4, True), (5, True)]


def test_reloads_and_restarts_add_no_bot(tmp_path):
    with Server(tmp_path) as server:
        muster(server, count=4)
        server.plugins.reload("bots")
        server.advance(2)
    with Server(tmp_path) as server:
        server.advance(2)
        assert [bot.id for bot in server.vehicles] == [1, 2, 3, 4]
        assert any(bot.motion.drive for bot in server.vehicles)


def test_a_kind_from_another_plugin_may_come_and_go(tmp_path, caplog):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "vans.py").write_text(
        "from motorpool import hookimpl\n@hookimpl\ndef on_load(ctx): ctx.add_kind('van')"
    )
    with Server(tmp_path) as server:
        muster(server, count=2, kind="van")
        server.plugins.disable("vans")
        server.advance(3)
    with Server(tmp_path) as server:
        server.advance(3)
        server.plugins.enable("vans")
        server.advance(3)
        assert [(bot.id, bot.motion.drive != 0) for bot in server.vehicles] == [
            (1, True),
            (2, True),
        ]
    caplog.clear()
    with Server(tmp_path) as server:
        server.advance(3)
        assert (server.execute("bots"), caplog.text) == ("test: wander, 2 of 2 van", "")


def test_a_smaller_squad_dismisses_all_but_a_bot_with_a_passenger(server):
    first, _, taxi = muster(server, count=3)
    server.vehicles.enter(taxi, server.players.join("ada", position=taxi.position), seat=1)

    assert muster(server, count=1) == [first, taxi]


def test_a_large_squad_comes_and_goes_a_few_at_a_time_even_through_a_restart(tmp_path):
    with Server(tmp_path) as server:
        assert len(muster(server, count=100)) < 100
        server.advance(1)
        assert len(server.vehicles) == 100
        (tmp_path / "config" / "bots.toml").unlink()
        server.plugins.scan()
        assert len(server.vehicles) > 0
    with Server(tmp_path) as server:
        server.advance(1)
        assert len(server.vehicles) == 0


@pytest.mark.parametrize(
    ("squad", "advice"),
    [
        ({"kind": "sedna"}, 'Did you mean "sedan"?'),
        ({"behaviour": "dance"}, "Use wander, patrol or chase"),
        ({"behaviour": "patrol"}, "needs a route"),
        ({"cuont": 3}, "Its keys are: count"),
        ({"area": [9, 9, 0, 0]}, "Its area is empty"),
    ],
)
def test_a_slip_is_reported_and_the_squad_drives_on(server, caplog, squad, advice):
    bots = muster(server, count=2)
    muster(server, **squad)
    server.advance(3)

    assert list(server.vehicles) == bots and all(bot.speed > 1 for bot in bots)
    assert advice in caplog.text and advice in server.execute("bots")


def test_a_full_server_is_reported_once(tmp_path, caplog):
    (tmp_path / "motorpool.toml").write_text("[sim]\nmax_vehicles = 2")
    with Server(tmp_path) as server:
        muster(server, count=3)
        server.advance(5)

    assert caplog.text.count("short of bots") == 1


def test_the_same_seed_gives_the_same_traffic_from_plain_state(tmp_path_factory):
    runs = []
    for _ in range(2):
        with Server(tmp_path_factory.mktemp("run"), seed=7) as server:
            bots = muster(server, count=30, area=[0, 0, 99, 99])
            server.advance(20)
            state = json.dumps(server.plugins.context("bots").state)
            runs.append((state, server.vehicles.positions(bots).tolist()))

    assert runs[0] == runs[1]
